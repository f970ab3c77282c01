//! Decides the types of a table's columns from its first rows.

use super::cell::{Cast, Declared, Tally};

/// How a column's cells are read.
pub(super) struct Reading {
    pub cast: Cast,
    /// A guess to tell the user of if the column's values are used.
    pub doubt: Option<String>,
}

/// What is known of a column.
pub(super) struct Sample<'a> {
    pub name: &'a str,
    pub declared: Option<Cast>,
    pub tally: Tally,
}

/// `decimal` is the mark that the user named.
pub(super) fn infer(samples: Vec<Sample>, delimiter: u8, decimal: Option<char>) -> Vec<Reading> {
    let numeric = || samples.iter().filter(|sample| sample.is_numeric()).map(|sample| &sample.tally);
    let points = numeric().map(|tally| tally.points).sum();
    let commas = numeric().map(|tally| tally.commas).sum();
    let file_mark = commoner_mark(points, commas);
    samples.iter().map(|sample| sample.reading(delimiter, decimal, file_mark)).collect()
}

fn commoner_mark(points: usize, commas: usize) -> Option<char> {
    match points.cmp(&commas) {
        std::cmp::Ordering::Greater => Some('.'),
        std::cmp::Ordering::Less => Some(','),
        std::cmp::Ordering::Equal => None,
    }
}

impl Sample<'_> {
    fn is_declared_float(&self) -> bool {
        self.declared == Some(Cast::Declared(Declared::Float))
    }

    fn is_numeric(&self) -> bool {
        self.is_declared_float() || self.declared.is_none() && self.tally.is_numeric()
    }

    fn reading(&self, delimiter: u8, decimal: Option<char>, mut file_mark: Option<char>) -> Reading {
        let mut ambiguous = self.tally.ambiguous.as_deref();
        // Programs declare floats, and do not group their digits with points.
        if self.is_declared_float() && !ambiguous.is_some_and(|cell| cell.contains(',')) {
            ambiguous = None;
            file_mark = None;
        }
        let mark = decimal.or(commoner_mark(self.tally.points, self.tally.commas)).or(file_mark);
        if mark.is_some() || !self.is_numeric() {
            ambiguous = None;
        }
        let with_comma = ambiguous.filter(|cell| cell.contains(','));
        let mut reading = if self.declared.is_none() && self.tally.is_named_versions(self.name) {
            Reading { cast: Cast::Text, doubt: None }
        } else if with_comma.is_some() && delimiter != b',' || ambiguous.is_some() && delimiter == b';' {
            // Those who write decimal commas separate with semicolons, and seldom with commas.
            Reading { cast: Cast::Ambiguous, doubt: None }
        } else {
            self.reading_with(mark.unwrap_or('.'))
        };
        if let Some(cell) = with_comma {
            reading.doubt = Some(format!(
                "{cell:?} was read with a point as the decimal mark; if that is wrong, use WITH decimal = \",\""
            ));
        }
        reading
    }

    fn reading_with(&self, mark: char) -> Reading {
        let Self { name, declared, tally } = self;
        let cast = match declared {
            Some(Cast::Declared(Declared::Float)) => Cast::Float(mark),
            Some(declared) => declared.clone(),
            None if tally.is_numeric() => {
                if mark == '.'
                    && let Some((short, long)) = tally.telltale_versions()
                {
                    let doubt = format!(
                        "{short} and {long} look like versions, so all stay text; for numbers, head it {name}:float"
                    );
                    return Reading { cast: Cast::Text, doubt: Some(doubt) };
                }
                tally.number_cast(mark)
            }
            None if tally.is_truth() => Cast::Truth,
            None if tally.is_empty() => Cast::Unseen(mark),
            None => Cast::Text,
        };
        Reading { cast, doubt: None }
    }
}
