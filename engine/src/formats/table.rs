//! Reads CSV, TSV and their kin row by row. A cell is a slice of the text until someone wants its value.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use clewdb_storage::Value;

use super::cell::{Cast, Declared, TOTAL_ROW, Tally, is_formula, is_total};
use super::decode::Text;
use super::header::{self, HeaderFile, Origin, Recognise};
use super::inference::{self, Reading, Sample};
use super::split::{Dialect, MAX_CELLS, Span};
use super::{Place, ReadOptions, as_text};
use crate::text::unicode::composed;
use crate::{Code, Error, Result};

/// How much of a table decides the types of its columns.
const SAMPLE_BYTES: usize = 1 << 20;
const SAMPLE_ROWS: usize = 5000;

pub(crate) struct Table {
    text: Text,
    dialect: Dialect,
    /// The file's own columns, and then those of its partition.
    pub columns: Vec<String>,
    /// The names of its own columns as the file writes them.
    pub header: Vec<String>,
    pub has_header: bool,
    /// The header, if the file holds nothing else or has taken it from such a file.
    pub header_file: Option<Arc<HeaderFile>>,
    readings: Vec<Reading>,
    partition: Vec<Value>,
    /// For each column, what to tell the user about the values that were used.
    warnings: Vec<OnceCell<String>>,
    title_rows: usize,
    comments: u64,
    ends_in_total: bool,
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
                None if header::starts_too_wide(text.rest(), options) => return Err(too_wide(text.place())),
                None if text.more()? => {}
                None => return Err(text.place().whole().error("the file is empty")),
            }
        };
        let (mut columns, declared) = header::columns(&header.names, text.place().whole())?;
        text.advance(header.data_start);
        let dialect = Dialect { width: columns.len(), ..header.dialect };
        let readings =
            inference::infer(sample(&text, dialect, &columns, declared), dialect.delimiter, options.decimal);
        let header_file = match header.origin {
            Origin::HeaderFile => options.header_file.clone(),
            Origin::OwnRow if text.ended() && text.rest().trim().is_empty() => Some(Arc::new(HeaderFile {
                path: text.place().path().to_owned(),
                names: header.names.clone(),
                delimiter: dialect.delimiter,
            })),
            _ => None,
        };
        let (partition_columns, partition): (Vec<_>, Vec<_>) =
            options.partition_beside(&columns).into_iter().unzip();
        columns.extend(partition_columns);
        Ok(Self {
            text,
            dialect,
            columns,
            header: header.names,
            has_header: header.origin != Origin::Numbering,
            header_file,
            warnings: vec![OnceCell::new(); readings.len()],
            readings,
            partition,
            title_rows: if options.header_line.is_none() { header.rows_above } else { 0 },
            comments: 0,
            ends_in_total: false,
            cells: Vec::new(),
            length: 0,
            line: 0,
        })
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
            self.line = if row.is_one_line {
                self.text.advance_lines(row.length, 1)
            } else {
                self.text.advance(row.length)
            };
            let found = self.cells.len();
            if found > MAX_CELLS {
                return Err(too_wide(self.place()));
            }
            let line = self.text.behind(row.length);
            let Some(last_filled) = self.cells.iter().rposition(|cell| !cell.text(line).is_empty()) else {
                continue;
            };
            let width = self.header.len();
            if found != width && is_comment(line) || last_filled + 1 == width && self.repeats_header(line) {
                self.comments += 1;
                continue;
            }
            if let Some(fault) = row.fault {
                let help = "write a quote inside a quoted cell twice, or use WITH quotes = \"off\" if the file quotes nothing";
                return Ok(Some(Err(self.place().error(fault).with_help(help))));
            }
            if found < width || last_filled >= width {
                return Ok(Some(Err(self.wrong_width())));
            }
            if self.text.ended() && self.text.rest().trim_start().is_empty() {
                self.ends_in_total = is_total(&self.cell(0));
            }
            return Ok(Some(Ok(())));
        }
    }

    fn repeats_header(&self, line: &str) -> bool {
        self.has_header
            && self.header.len() > 1
            && self.cells.iter().zip(&self.header).all(|(cell, name)| cell.text(line) == **name)
    }

    fn wrong_width(&self) -> Error {
        let others = match &self.header_file {
            Some(file) => format!("the header in {} has", file.path.display()),
            None if self.has_header => "the header has".to_owned(),
            None => "most rows have".to_owned(),
        };
        let message = format!("the row has {} cells, and {others} {}", self.cells.len(), self.header.len());
        let delimiter = char::from(self.dialect.delimiter);
        self.place()
            .error(message)
            .with_help(format!("a cell that holds {delimiter:?} or a line break needs quotes"))
    }

    pub fn place(&self) -> Place<'_> {
        self.text.place().at(self.line)
    }

    pub fn cell(&self, column: usize) -> Cow<'_, str> {
        if column >= self.dialect.width {
            return as_text(&self.partition[column - self.dialect.width]).unwrap_or_default();
        }
        let mut text = self.cells[column].text(self.text.behind(self.length));
        // The apostrophe that keeps a spreadsheet from running a cell is not part of it.
        if text.starts_with('\'') && is_formula(&text) {
            text = text[1..].to_owned().into();
        }
        match composed(&text) {
            Cow::Owned(joined) if !self.is_json(column) => joined.into(),
            _ => text,
        }
    }

    pub fn is_json(&self, column: usize) -> bool {
        matches!(self.readings.get(column), Some(Reading { cast: Cast::Declared(Declared::Json), .. }))
    }

    pub fn value(&self, column: usize) -> Result<Value> {
        let Some(Reading { cast, doubt }) = self.readings.get(column) else {
            return Ok(self.partition[column - self.dialect.width].clone());
        };
        let cell = self.cell(column);
        if cell.is_empty() {
            return Ok(Value::Null);
        }
        let name = &self.columns[column];
        let value =
            cast.apply(cell).map_err(|fault| self.place().error(format!("in column {name:?}, {fault}")))?;
        if let Some(doubt) = doubt {
            self.warnings[column]
                .get_or_init(|| format!("{}: in column {name:?}, {doubt}", self.place().whole()));
        } else if cast.is_inferred()
            && let Some(odd) = value.as_str()
        {
            let kind = if *cast == Cast::Truth { "true or false" } else { "numbers" };
            self.warnings[column].get_or_init(|| {
                format!("{}: column {name:?} holds {kind}, but {odd:?} and its like stay text", self.place())
            });
        }
        Ok(value)
    }

    pub fn describe(&self) -> String {
        let format = match self.dialect.delimiter {
            b',' => "CSV".to_owned(),
            b'\t' => "TSV".to_owned(),
            other => format!("CSV with {:?}", char::from(other)),
        };
        match &self.header_file {
            Some(file) if file.path != self.place().path() => {
                format!("{format} under the header in {}", file.path.display())
            }
            _ => format,
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let file = self.place().whole();
        let mut notes = Vec::new();
        if self.title_rows > 0 {
            notes.push(format!(
                "{file}: passed over {} title or comment rows above the table",
                self.title_rows
            ));
        }
        notes.extend(self.warnings.iter().filter_map(OnceCell::get).cloned());
        if self.comments > 0 {
            notes.push(format!("{file}: passed over {} comment or repeated header rows", self.comments));
        }
        if self.ends_in_total {
            notes.push(format!("{file}: {TOTAL_ROW}"));
        }
        notes
    }
}

/// What the rows at hand show of each column.
fn sample<'a>(
    text: &Text,
    dialect: Dialect,
    names: &'a [String],
    declared: Vec<Option<Cast>>,
) -> Vec<Sample<'a>> {
    let columns = names.iter().zip(declared);
    let mut samples: Vec<Sample> =
        columns.map(|(name, declared)| Sample { name, declared, tally: Tally::default() }).collect();
    let mut rest = text.rest();
    let mut cells = Vec::new();
    for _ in 0..SAMPLE_ROWS {
        let row = dialect.split(rest, text.ended(), &mut cells);
        let Some(row) = row.filter(|row| row.length > 0) else { break };
        for (sample, cell) in samples.iter_mut().zip(&cells) {
            sample.tally.add(cell.text(rest).trim());
        }
        rest = &rest[row.length..];
    }
    samples
}

fn is_comment(line: &str) -> bool {
    ["#", "//", "```"].iter().any(|mark| line.starts_with(mark))
}

fn too_wide(place: Place) -> Error {
    Error::new(Code::Limit, format!("{place}: a row has more than {MAX_CELLS} cells"))
        .with_help("look for missing line ends, or name the delimiter WITH delimiter")
}
