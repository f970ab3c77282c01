//! Reads CSV, TSV and their kin row by row. A cell is a slice of the text until someone wants its value.

use std::borrow::Cow;
use std::cell::OnceCell;

use clewdb_storage::Value;

use super::cell::{Cast, Declared, Tally, is_formula};
use super::decode::Text;
use super::header::{self, Recognise};
use super::split::{Dialect, Span};
use super::{Place, ReadOptions};
use crate::Result;
use crate::text::unicode::composed;

/// How much of a table decides the types of its columns.
const SAMPLE_BYTES: usize = 1 << 20;
const SAMPLE_ROWS: usize = 5000;

pub(crate) struct Table {
    pub text: Text,
    dialect: Dialect,
    pub columns: Vec<String>,
    /// Their names as the file writes them.
    header: Vec<String>,
    /// False if the file has no header.
    pub named: bool,
    casts: Vec<Cast>,
    /// For each column, a guess to tell the user of if its values are used.
    doubts: Vec<Option<String>>,
    warnings: Vec<OnceCell<String>>,
    notes: Vec<String>,
    comments: u64,
    /// The current row: its cells, its length and its line.
    cells: Vec<Span>,
    length: usize,
    line: u64,
}

impl Table {
    pub(super) fn open(mut text: Text, options: &ReadOptions, recognise: Recognise) -> Result<Self> {
        while text.rest().len() < SAMPLE_BYTES.min(options.record_limit) && text.more()? {}
        let header = loop {
            match header::find(text.rest(), text.ended(), options, recognise) {
                Some(header) => break header,
                None if text.more()? => {}
                None => return Err(text.place().whole().error("the file is empty")),
            }
        };
        let path = text.place().whole().to_string();
        let mut notes = Vec::new();
        if header.above > 0 && options.header_line.is_none() {
            notes.push(format!("{path}: passed over {} title or comment rows above the table", header.above));
        }
        let lower = is_capitalised(&header.names);
        let (mut columns, mut declared, mut seen) = (Vec::new(), Vec::new(), foldhash::HashSet::default());
        for (name, number) in header.names.iter().zip(1..) {
            let name = composed(name.strip_prefix('\'').filter(|name| is_formula(name)).unwrap_or(name));
            let (name, cast) =
                Cast::declared(&name).map_or((&*name, None), |(name, cast)| (name, Some(cast)));
            let name = match name {
                "" => format!("column_{number}"),
                name if lower && !is_camel_case(name) => name.to_lowercase(),
                name => name.to_owned(),
            };
            if !seen.insert(name.clone()) && !name.starts_with(':') {
                return Err(text
                    .place()
                    .whole()
                    .error(format!("two columns are named {name:?}"))
                    .with_help("rename one"));
            }
            columns.push(name);
            declared.push(cast);
        }
        text.advance(header.data);
        let mut table = Self {
            text,
            dialect: Dialect { width: columns.len(), ..header.dialect },
            named: header.named,
            header: header.names,
            casts: Vec::new(),
            doubts: Vec::new(),
            warnings: vec![OnceCell::new(); columns.len()],
            columns,
            notes,
            comments: 0,
            cells: Vec::new(),
            length: 0,
            line: 0,
        };
        table.infer(declared, options.decimal);
        Ok(table)
    }

    /// Decides each column's type from the rows at hand.
    fn infer(&mut self, declared: Vec<Option<Cast>>, decimal: Option<char>) {
        let mut tallies = vec![Tally::default(); self.columns.len()];
        let mut rest = self.text.rest();
        for _ in 0..SAMPLE_ROWS {
            let row = self.dialect.split(rest, self.text.ended(), &mut self.cells);
            let Some(row) = row.filter(|row| row.length > 0) else { break };
            tallies.iter_mut().zip(&self.cells).for_each(|(tally, cell)| tally.add(cell.text(rest).trim()));
            rest = &rest[row.length..];
        }
        let majority = |points: usize, commas: usize| {
            (points != commas).then_some(if points > commas { '.' } else { ',' })
        };
        let is_float = |declared: &Option<Cast>| *declared == Some(Cast::Declared(Declared::Float));
        let is_numeric = |tally: &Tally, declared: &Option<Cast>| {
            is_float(declared) || declared.is_none() && tally.is_numeric()
        };
        let numeric = || {
            tallies
                .iter()
                .zip(&declared)
                .filter(|(tally, declared)| is_numeric(tally, declared))
                .map(|(tally, _)| tally)
        };
        let of_file =
            majority(numeric().map(|tally| tally.points).sum(), numeric().map(|tally| tally.commas).sum());
        let delimiter = self.dialect.delimiter;
        for ((tally, declared), name) in tallies.iter().zip(declared).zip(&self.columns) {
            // Programs declare floats, and do not group their digits with points.
            let doubt = tally.doubt.as_ref().filter(|cell| !is_float(&declared) || cell.contains(','));
            let of_file = of_file.filter(|_| !is_float(&declared) || doubt.is_some());
            let mark = decimal.or(majority(tally.points, tally.commas)).or(of_file);
            let doubt = doubt.filter(|_| mark.is_none() && is_numeric(tally, &declared));
            let has_comma = doubt.is_some_and(|cell| cell.contains(','));
            let mark = mark.unwrap_or('.');
            let mut note = None;
            let cast = match declared {
                None if tally.is_named_versions(name) => Cast::Text,
                // Those who write decimal commas separate with semicolons, and seldom with commas.
                _ if has_comma && delimiter != b',' || doubt.is_some() && delimiter == b';' => {
                    Cast::Ambiguous
                }
                Some(Cast::Declared(Declared::Float)) => Cast::Float(mark),
                Some(declared) => declared,
                None if tally.is_numeric() => match tally.telltale_versions().filter(|_| mark == '.') {
                    Some((short, long)) => {
                        note = Some(format!(
                            "{short} and {long} look like versions, so all stay text; for numbers, head it {name}:float"
                        ));
                        Cast::Text
                    }
                    None => tally.number_cast(mark),
                },
                None if tally.is_truth() => Cast::Truth,
                None if tally.is_empty() => Cast::Unseen(mark),
                None => Cast::Text,
            };
            if let Some(cell) = doubt.filter(|_| has_comma) {
                note = Some(format!(
                    "{cell:?} was read with a point as the decimal mark; if that is wrong, use WITH decimal = \",\""
                ));
            }
            self.casts.push(cast);
            self.doubts.push(note);
        }
    }

    /// Moves to the next row that holds anything. The inner error is a fault of that row alone.
    pub fn advance(&mut self) -> Result<Option<Result<()>>> {
        loop {
            let Some(row) = self.dialect.split(self.text.rest(), self.text.ended(), &mut self.cells) else {
                self.text.more()?;
                continue;
            };
            if row.length == 0 {
                return Ok(None);
            }
            self.length = row.length;
            self.line = if row.plain {
                self.text.advance_lines(row.length, 1)
            } else {
                self.text.advance(row.length)
            };
            let line = self.text.behind(row.length);
            let filled =
                self.cells.iter().rposition(|cell| !cell.text(line).is_empty()).map_or(0, |last| last + 1);
            let (found, width) = (self.cells.len(), self.columns.len());
            let comment = || ["#", "//", "```"].iter().any(|mark| line.starts_with(mark));
            let repeats_header =
                || self.cells.iter().zip(&self.header).all(|(cell, name)| cell.text(line) == **name);
            if filled == 0 {
                continue;
            }
            if found != width && comment() || self.named && filled == width && width > 1 && repeats_header() {
                self.comments += 1;
                continue;
            }
            let error = match row.fault {
                Some(fault) => self.place().error(fault).with_help(
                    "write a quote inside a quoted cell twice, or use WITH quotes = \"off\" if the file quotes nothing",
                ),
                None if found < width || filled > width => {
                    let others = if self.named { "the header has" } else { "most rows have" };
                    let message = format!("the row has {found} cells, and {others} {width}");
                    let delimiter = char::from(self.dialect.delimiter);
                    self.place().error(message).with_help(format!("a cell that holds {delimiter:?} or a line break needs quotes"))
                }
                None => return Ok(Some(Ok(()))),
            };
            return Ok(Some(Err(error)));
        }
    }

    pub fn place(&self) -> Place<'_> {
        self.text.place().at(self.line)
    }

    pub fn cell(&self, column: usize) -> Cow<'_, str> {
        let text = self.cells[column].text(self.text.behind(self.length));
        // The apostrophe that keeps a spreadsheet from running a cell is not part of it.
        let text =
            if text.starts_with('\'') && is_formula(&text) { Cow::Owned(text[1..].to_owned()) } else { text };
        match composed(&text) {
            Cow::Owned(joined) if !self.is_json(column) => joined.into(),
            _ => text,
        }
    }

    pub fn is_json(&self, column: usize) -> bool {
        self.casts[column] == Cast::Declared(Declared::Json)
    }

    pub fn value(&self, column: usize) -> Result<Value> {
        let (cell, cast, name) = (self.cell(column), &self.casts[column], &self.columns[column]);
        if cell.is_empty() {
            return Ok(Value::Null);
        }
        let value =
            cast.apply(cell).map_err(|fault| self.place().error(format!("in column {name:?}, {fault}")))?;
        if let Some(doubt) = &self.doubts[column] {
            self.warnings[column]
                .get_or_init(|| format!("{}: in column {name:?}, {doubt}", self.place().whole()));
        } else if let Some(odd) = value.as_str().filter(|_| cast.is_inferred()) {
            let kind = if *cast == Cast::Truth { "true or false" } else { "numbers" };
            let note = || {
                format!("{}: column {name:?} holds {kind}, but {odd:?} and its like stay text", self.place())
            };
            self.warnings[column].get_or_init(note);
        }
        Ok(value)
    }

    pub fn describe(&self) -> String {
        match self.dialect.delimiter {
            b',' => "CSV".to_owned(),
            b'\t' => "TSV".to_owned(),
            other => format!("CSV with {:?}", char::from(other)),
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let comments = (self.comments > 0).then(|| {
            format!("{}: passed over {} comment or repeated header rows", self.place().whole(), self.comments)
        });
        let warnings = self.warnings.iter().filter_map(OnceCell::get);
        self.notes.iter().chain(warnings).cloned().chain(comments).collect()
    }
}

/// Whether every name starts with a capital, which is then the header's style and not part of the names.
fn is_capitalised(names: &[String]) -> bool {
    !names.iter().any(|name| name.starts_with(char::is_lowercase) || name.contains([':', '~']))
}

fn is_camel_case(name: &str) -> bool {
    name.chars()
        .zip(name.chars().skip(1))
        .any(|(first, second)| first.is_lowercase() && second.is_uppercase())
}
