//! What a table's cell means: text, a number, a truth value or a list.
//!
//! A header may say (`age:int`). Otherwise the first rows decide for the whole column, so that a
//! column of postcodes stays text even where one of them has no leading zero.

use std::borrow::Cow;
use std::collections::BTreeSet;

use clewdb_storage::Value;

use super::json;
use super::number::exact_float;

pub(super) const TOTAL_ROW: &str = "the last row looks like a total, and was read like the others";

/// How a column's cells become values.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cast {
    Text,
    /// The first rows have nothing in the column, so each cell speaks for itself.
    Unseen(char),
    /// Numbers with this decimal mark. A cell that is no number stays text.
    Number(char),
    /// The same in a column that has signs, where `+49` is a number and no phone prefix.
    SignedNumber(char),
    /// Numbers such as `1,234` or `1.234`, with nothing to show what the mark is.
    Ambiguous,
    /// `true` and `false`. Any other cell stays text.
    Truth,
    /// A header said so, and a cell that does not fit is an error.
    Declared(Declared),
    /// The same for floats, with this decimal mark.
    Float(char),
    /// Items separated by semicolons.
    List(Declared),
}

/// A type that a header names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Declared {
    String,
    Int,
    Float,
    Bool,
    Json,
}

impl Cast {
    /// Splits a header such as `age:int` or `tags:String[]` into a name and a type, as neo4j-admin and Gremlin do.
    pub fn declared(header: &str) -> (&str, Option<Self>) {
        let before_options = header.split('{').next().unwrap_or(header);
        let Some((name, kind)) = before_options.rsplit_once(':') else { return (header, None) };
        if name.is_empty() || name.ends_with('\\') {
            return (header, None);
        }
        let kind = kind.trim();
        let cast = match Declared::named(kind.split(['[', '(']).next().unwrap_or(kind)) {
            Some(declared) if kind.ends_with("[]") => Self::List(declared),
            Some(declared) => Self::Declared(declared),
            None if kind.eq_ignore_ascii_case("vector") => Self::List(Declared::Float),
            // APOC's own columns, when it is asked for types.
            None if matches!(
                header,
                "_id:id" | "_labels:label" | "_start:id" | "_end:id" | "_type:label"
            ) =>
            {
                Self::Text
            }
            None => return (header, None),
        };
        (name.trim_end(), Some(cast))
    }

    /// Whether a cell that this cast leaves as text deserves a warning.
    pub fn is_inferred(&self) -> bool {
        matches!(self, Self::Number(_) | Self::SignedNumber(_) | Self::Truth)
    }

    /// The value of a cell that is not empty, or what is wrong with it.
    pub fn apply(&self, cell: Cow<str>) -> Result<Value, String> {
        let value = match self {
            Self::Text => None,
            Self::Number(_) | Self::SignedNumber(_) | Self::Truth | Self::Ambiguous if is_missing(&cell) => {
                Some(Value::Null)
            }
            Self::Number(mark) => number(&cell, *mark),
            Self::SignedNumber(mark) => number(without_plus(&cell), *mark),
            Self::Unseen(mark) => number(&cell, *mark).or_else(|| truth(&cell)),
            Self::Truth => truth(&cell),
            Self::Ambiguous if number(&cell, '.') == number(&cell, ',') => number(&cell, '.'),
            Self::Ambiguous => {
                let mark = if cell.contains(',') { "comma" } else { "point" };
                return Err(format!(
                    "{cell:?} may have a decimal {mark} or a thousands {mark}; say which WITH decimal = \",\" or \".\""
                ));
            }
            Self::Declared(kind) => Some(kind.parse(&cell)?),
            Self::Float(mark) => match number(&cell, *mark).as_ref().and_then(Value::as_f64) {
                Some(number) => Some(number.into()),
                None => Some(Declared::Float.parse(&cell)?),
            },
            Self::List(kind) => {
                let items = list_items(&cell).into_iter().map(|item| kind.parse(item.trim()));
                Some(Value::List(items.collect::<Result<_, _>>()?))
            }
        };
        Ok(value.unwrap_or_else(|| Value::String(cell.into_owned())))
    }
}

/// The parts between semicolons. Gremlin escapes one that is part of an item.
fn list_items(cell: &str) -> Vec<String> {
    let mut items = Vec::<String>::new();
    for part in cell.split(';') {
        match items.last_mut() {
            Some(last) if last.ends_with('\\') => {
                last.pop();
                last.push(';');
                last.push_str(part);
            }
            _ => items.push(part.to_owned()),
        }
    }
    items
}

impl Declared {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.trim().to_ascii_lowercase().as_str() {
            "int" | "long" | "short" | "byte" | "integer" => Self::Int,
            "float" | "double" => Self::Float,
            "bool" | "boolean" => Self::Bool,
            "json" => Self::Json,
            "string" | "char" | "date" | "time" | "datetime" | "localtime" | "localdatetime" | "duration"
            | "point" => Self::String,
            _ => return None,
        })
    }

    pub fn parse(self, cell: &str) -> Result<Value, String> {
        let (value, what) = match self {
            Self::String => return Ok(cell.into()),
            Self::Json => {
                return json::value(cell)
                    .map_err(|cause| format!("{:?} is not JSON: {cause}", format!("{cell:.60}")));
            }
            Self::Int | Self::Float if is_missing(cell) => return Ok(Value::Null),
            Self::Int => {
                let whole = cell.strip_suffix(".0").unwrap_or(cell);
                (whole.trim().parse().ok().map(Value::Int), "a whole number")
            }
            Self::Float => (cell.trim().replace(',', ".").parse().ok().map(json::float), "a number"),
            Self::Bool => {
                (truth(cell.trim()).or(cell.parse::<u8>().ok().map(|n| (n != 0).into())), "true or false")
            }
        };
        value.ok_or_else(|| format!("{cell:?} is not {what}, which the file declares it to be"))
    }
}

/// What the sampled cells of one column look like.
#[derive(Clone, Default)]
pub(super) struct Tally {
    cells: usize,
    truths: usize,
    numbers: usize,
    /// Digits that a number would not keep, such as `007` or `1.2.3`.
    codes: bool,
    /// Whether a whole number has a plus, as a phone number may, and whether a cell has a sign that only a number has.
    has_plus: bool,
    has_sign: bool,
    /// The cells that are two groups of digits round a point, as versions are.
    dotted: BTreeSet<String>,
    /// Cells that are numbers only with a decimal point, and only with a decimal comma.
    pub points: usize,
    pub commas: usize,
    /// A cell such as `1,234` or `1.234`, whose value depends on the mark.
    pub ambiguous: Option<String>,
}

impl Tally {
    pub fn add(&mut self, cell: &str) {
        if cell.is_empty() || is_missing(cell) {
            return;
        }
        self.cells += 1;
        self.truths += usize::from(truth(cell).is_some());
        if cell.split_once('.').is_some_and(|(major, minor)| is_digits(major) && is_digits(minor)) {
            self.dotted.insert(cell.to_owned());
        }
        let signed = cell;
        let cell = without_plus(signed);
        match (number(cell, '.'), number(cell, ',')) {
            (None, None) => {
                self.codes |= cell.split('.').count() != 2 && cell.split('.').all(is_digits);
                return;
            }
            (Some(_), None) => self.points += 1,
            (None, Some(_)) => self.commas += 1,
            (point, comma) if point != comma && self.ambiguous.is_none() => {
                self.ambiguous = Some(cell.to_owned())
            }
            _ => {}
        }
        self.numbers += 1;
        if signed.starts_with('+') && is_digits(cell) {
            self.has_plus = true;
        } else if signed.starts_with(['+', '-']) {
            self.has_sign = true;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.cells == 0
    }

    pub fn is_numeric(&self) -> bool {
        !self.codes && (self.has_sign || !self.has_plus) && self.numbers * 2 > self.cells
    }

    /// The cast for a column that [is numeric](Self::is_numeric).
    pub fn number_cast(&self, mark: char) -> Cast {
        if self.has_sign { Cast::SignedNumber(mark) } else { Cast::Number(mark) }
    }

    /// Whether the column, which has this name, is headed as one of versions and has one with a point.
    pub fn is_named_versions(&self, name: &str) -> bool {
        !self.dotted.is_empty() && names_versions(name)
    }

    /// Two cells that only versions would have side by side: `3.1` and `3.10`, or `3.9` and `3.10`. A column that has a
    /// sign, or a fraction such as `.05`, holds no versions.
    pub fn telltale_versions(&self) -> Option<(&str, &str)> {
        let is_fraction = |cell: &String| cell.split_once(".0").is_some_and(|(_, rest)| !rest.is_empty());
        if self.has_sign || self.dotted.iter().any(is_fraction) {
            return None;
        }
        self.dotted.iter().find_map(|later| {
            let same_number = self.dotted.get(later.strip_suffix('0')?);
            let previous = || self.dotted.get(&format!("{}.9", later.strip_suffix(".10")?));
            Some((same_number.or_else(previous)?.as_str(), later.as_str()))
        })
    }

    pub fn is_truth(&self) -> bool {
        self.truths * 2 > self.cells
    }
}

/// Whether `cell` could be read as anything but this very string, in some column.
pub(super) fn looks_typed(cell: &str) -> bool {
    let unsigned = without_plus(cell);
    truth(cell).is_some() || number(unsigned, '.').is_some() || number(unsigned, ',').is_some()
}

/// Whether `cell` would suggest that its file has decimal commas.
pub(super) fn suggests_commas(cell: &str) -> bool {
    number(cell.trim(), ',').is_some() && number(cell.trim(), '.').is_none()
}

/// Whether a spreadsheet would run `cell`, once any apostrophes in front are gone.
pub(super) fn is_formula(cell: &str) -> bool {
    cell.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// Whether a first cell is what spreadsheets put beside their sums.
pub(super) fn is_total(cell: &str) -> bool {
    ["total", "totals", "grand total"]
        .iter()
        .any(|word| cell.trim_end_matches(':').eq_ignore_ascii_case(word))
}

/// Whether a column's name, such as `python_version` or `AppVersion`, says that it holds versions.
pub(super) fn names_versions(name: &str) -> bool {
    let name = name.strip_suffix('s').unwrap_or(name);
    let last_word = name.rsplit([' ', '_', '-', '.']).next().unwrap_or(name);
    name.ends_with("Version")
        || ["version", "release", "revision"].iter().any(|word| last_word.eq_ignore_ascii_case(word))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn without_plus(cell: &str) -> &str {
    cell.strip_prefix('+').filter(|rest| !rest.starts_with('-')).unwrap_or(cell)
}

fn is_missing(cell: &str) -> bool {
    ["na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-"]
        .iter()
        .any(|mark| cell.eq_ignore_ascii_case(mark))
}

fn truth(cell: &str) -> Option<Value> {
    ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word)).map(|at| Value::Bool(at == 1))
}

/// Reads a number whose decimal mark is `mark`. Thousands may be grouped by the other mark or by spaces.
fn number(cell: &str, mark: char) -> Option<Value> {
    let unsigned = cell.strip_prefix('-').unwrap_or(cell);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
        return None;
    }
    let (whole, tail) = unsigned.split_at(unsigned.find([mark, 'e', 'E']).unwrap_or(unsigned.len()));
    let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    // `12e3` is as likely a code as a number; programs write `1.2e4` or `12e+3`.
    let code = tail.starts_with(['e', 'E']) && digits(&tail[1..]);
    if whole.len() > 1 && whole.starts_with('0') || code || tail.len() == 1 {
        return None;
    }
    let other = if mark == '.' { ',' } else { '.' };
    let grouping = [other, '\u{A0}', '\u{202F}', '\'', ' '];
    let mut plain = Cow::from(cell);
    if !digits(whole) {
        let mut groups = whole.split(whole.chars().find(|c| grouping.contains(c))?);
        let first = groups.next().filter(|first| (1..=3).contains(&first.len()) && digits(first));
        // Plain spaces group phone numbers too, so they count only before a fraction.
        if first.is_none()
            || !groups.all(|group| group.len() == 3 && digits(group))
            || whole.contains(' ') && tail.is_empty()
        {
            return None;
        }
        plain =
            format!("{}{}{tail}", &cell[..cell.len() - unsigned.len()], whole.replace(grouping, "")).into();
    }
    if tail.is_empty() {
        return plain.parse().ok().map(Value::Int);
    }
    if mark == ',' {
        plain = plain.replace(',', ".").into();
    }
    exact_float(&plain).map(Value::Float)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_with_either_mark_and_grouped_thousands() {
        let point = [
            ("-12", Value::Int(-12)),
            ("1,234.5", 1234.5.into()),
            ("1.5E+03", 1500.0.into()),
            (".5", 0.5.into()),
        ];
        let comma = [
            ("12,5", 12.5.into()),
            ("1.234.567", Value::Int(1_234_567)),
            ("-1\u{A0}234,5", (-1234.5).into()),
        ];
        for (cell, value) in point {
            assert_eq!(number(cell, '.'), Some(value));
        }
        for (cell, value) in comma {
            assert_eq!(number(cell, ','), Some(value));
        }
    }

    #[test]
    fn codes_dates_and_versions_are_not_numbers() {
        for cell in
            ["007", "12e3", "1.2.3", "31.01.2024", "2024-01-31", "555 123", "1.", "99999999999999999999", "-"]
        {
            assert!(!looks_typed(cell), "{cell}");
        }
    }
}
