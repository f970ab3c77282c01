//! Finds a table's delimiter and its header, below any title or comment rows.
//!
//! The caller knows which column names it expects, and that is far better evidence than the shape of
//! the rows: the header is the early row with the most known names, under whichever delimiter.

use std::cmp::Reverse;
use std::path::PathBuf;

use super::cell::{Cast, is_formula};
use super::split::{Dialect, MAX_CELLS, Quotes};
use super::{Place, ReadOptions, decode};
use crate::Result;
use crate::text::unicode::composed;

const DELIMITERS: [u8; 4] = *b"\t|;,";
pub(super) const EARLY_ROWS: usize = 100;

/// Where a table starts, and how it is written.
pub(super) struct Header {
    pub dialect: Dialect,
    /// The columns' names: `1`, `2` and so on in a table without a header.
    pub names: Vec<String>,
    pub origin: Origin,
    /// The rows above it that hold anything.
    pub rows_above: usize,
    /// The offset of the first row of data.
    pub data_start: usize,
}

/// Where the columns' names come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    OwnRow,
    HeaderFile,
    Numbering,
}

/// A file that holds only a header, as neo4j-admin takes one for the files after it.
#[derive(Debug)]
pub(crate) struct HeaderFile {
    pub path: PathBuf,
    pub names: Vec<String>,
    pub delimiter: u8,
}

/// Scores column names by how many the caller can use; zero for a row that is no header of its tables.
pub(crate) type Recognise<'a> = &'a dyn Fn(&[String]) -> usize;

/// One of the first rows that hold anything.
#[derive(Default)]
pub(super) struct EarlyRow {
    pub line: u64,
    /// Without the empty ones at the end.
    pub cells: Vec<String>,
    pub follows_blank: bool,
    /// Its offsets in the text.
    pub start: usize,
    pub end: usize,
    pub is_quoted: bool,
}

/// Orders the rows that could be the header.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    score: usize,
    is_no_comment: bool,
    line: Reverse<u64>,
    width: usize,
}

impl EarlyRow {
    fn is_comment(&self) -> bool {
        ["#", "//", "```", "sep="].iter().any(|mark| self.cells[0].starts_with(mark))
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn names(&self) -> Vec<String> {
        let mut names = self.cells.clone();
        // `#id` and `# source` are headers that double as comments.
        if let Some(name) = names[0].strip_prefix('#').filter(|name| !name.is_empty()) {
            names[0] = name.trim().to_owned();
        }
        names
    }

    /// Its score as a header, in which `id:int` counts as `id`.
    fn known(&self, recognise: Recognise) -> usize {
        let names: Vec<String> = self.names().iter().map(|name| Cast::declared(name).0.to_owned()).collect();
        recognise(&names)
    }
}

/// The early rows as one delimiter splits them.
struct Split {
    delimiter: u8,
    rows: Vec<EarlyRow>,
}

/// Finds the header in the start of a file. Gives nothing if there are no rows.
pub(super) fn find(text: &str, ended: bool, options: &ReadOptions, recognise: Recognise) -> Option<Header> {
    let splits: Vec<Split> =
        delimiters(options).iter().map(|&delimiter| Split::new(text, ended, delimiter, options)).collect();
    let candidates = splits.iter().filter_map(|split| {
        let (rank, at) = best_row(&split.rows, options, recognise)?;
        Some((rank, split, at))
    });
    // Under a header file with neo4j-admin's tags or types, one known word is a cell that happens to be that word.
    let is_tagged = |file: &HeaderFile| file.names.iter().any(|name| name.contains(':'));
    let least_score = if options.header_file.as_deref().is_some_and(is_tagged) { 2 } else { 1 };
    if let Some((rank, split, at)) = candidates.max_by(|a, b| a.0.cmp(&b.0))
        && rank.score >= least_score
    {
        return Some(split.with_header_at(at, options));
    }
    if let Some(file) = &options.header_file
        && let Some(split) = splits.iter().find(|split| split.delimiter == file.delimiter)
        && let Some(header) = split.without_header(file.names.clone(), Origin::HeaderFile, options)
        && split.rows[header.rows_above].cells.len() <= file.names.len()
    {
        return Some(header);
    }
    // No names are known, so the delimiter is the one that makes the most rows equally wide.
    let shapes = splits.iter().rev().filter_map(|split| Some((split, split.usual_width()?)));
    let (split, (width, _)) = shapes.max_by_key(|&(_, (width, rows))| (width > 1, rows))?;
    if options.always_has_header && options.header_line.is_none() {
        let at = split.rows.iter().position(|row| !row.is_comment() && row.cells.len() >= width)?;
        return Some(split.with_header_at(at, options));
    }
    split.without_header(numbered(width), Origin::Numbering, options)
}

/// Whether the first row has too many cells under some delimiter, so that it is no use reading on to its end.
pub(super) fn starts_too_wide(text: &str, options: &ReadOptions) -> bool {
    let mut spans = Vec::new();
    delimiters(options).iter().any(|&delimiter| {
        dialect(delimiter, options, true).split(text, false, &mut spans).is_some() && spans.len() > MAX_CELLS
    })
}

fn delimiters(options: &ReadOptions) -> &[u8] {
    options.delimiter.as_ref().map_or(&DELIMITERS, std::slice::from_ref)
}

pub(super) fn numbered(width: usize) -> Vec<String> {
    (1..=width).map(|number| number.to_string()).collect()
}

/// The row that is most likely the header, if any has a known name.
pub(super) fn best_row(
    rows: &[EarlyRow],
    options: &ReadOptions,
    recognise: Recognise,
) -> Option<(Rank, usize)> {
    let mut best = None;
    for (at, row) in rows.iter().enumerate() {
        let score = match options.header_line {
            Some(line) if line == row.line => row.cells.len() + row.known(recognise),
            Some(_) => 0,
            None => row.known(recognise),
        };
        if score == 0 || options.header_line.is_none() && is_data(rows, at, score, recognise) {
            continue;
        }
        let rank =
            Rank { score, is_no_comment: !row.is_comment(), line: Reverse(row.line), width: row.cells.len() };
        best = best.max(Some((rank, at)));
    }
    best
}

/// Whether a row with known names only goes on with a table that began above it, and happens to hold those words.
fn is_data(rows: &[EarlyRow], at: usize, score: usize, recognise: Recognise) -> bool {
    let row = &rows[at];
    if score == 1
        && rows[..at].iter().any(|above| !above.is_comment() && above.cells.len() >= row.cells.len())
    {
        return true;
    }
    let block_start = rows[..=at].iter().rposition(|row| row.follows_blank).unwrap_or(0);
    let block = rows[block_start..at].iter();
    let alike: Vec<&EarlyRow> =
        block.filter(|above| !above.is_comment() && above.filled() >= row.filled()).collect();
    let Some(first) = alike.first() else { return false };
    let has_header_above = first.known(recognise) > 0;
    // Notes such as `Exported,2024-05-01` are as wide as a table of two columns.
    if row.filled() <= 2 {
        return has_header_above && alike.len() > 1;
    }
    let repeats_a_cell =
        first.cells.iter().zip(&row.cells).any(|(above, cell)| above == cell && !cell.is_empty());
    has_header_above || alike.len() > 1 || repeats_a_cell
}

impl Split {
    fn new(text: &str, ended: bool, delimiter: u8, options: &ReadOptions) -> Self {
        let dialect = dialect(delimiter, options, true);
        let mut rows = Vec::new();
        let mut spans = Vec::new();
        let mut start = 0;
        let mut line = 1;
        let mut follows_blank = false;
        while start < text.len() && (rows.len() < EARLY_ROWS || Some(line) <= options.header_line) {
            let rest = &text[start..];
            let Some(row) = dialect.split(rest, ended, &mut spans) else { break };
            if spans.len() > MAX_CELLS {
                break;
            }
            let mut cells: Vec<String> = spans.iter().map(|span| span.text(rest).trim().to_owned()).collect();
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
            let end = start + row.length;
            let is_blank = cells.is_empty();
            if !is_blank {
                let is_quoted = spans.iter().any(|span| span.quoted);
                rows.push(EarlyRow { line, cells, follows_blank, start, end, is_quoted });
            }
            follows_blank = is_blank;
            line += decode::line_breaks(&rest[..row.length]);
            start = end;
        }
        Self { delimiter, rows }
    }

    /// The width that most rows have, and how many have it. One cell counts only if no row has more.
    fn usual_width(&self) -> Option<(usize, usize)> {
        let widths = self.rows.iter().filter(|row| !row.is_comment()).map(|row| row.cells.len());
        let counted =
            widths.map(|width| (width, self.rows.iter().filter(|row| row.cells.len() == width).count()));
        counted.rev().max_by_key(|&(width, rows)| (width > 1, rows))
    }

    fn with_header_at(&self, at: usize, options: &ReadOptions) -> Header {
        let row = &self.rows[at];
        let dialect = dialect(self.delimiter, options, row.is_quoted);
        Header { dialect, names: row.names(), origin: Origin::OwnRow, rows_above: at, data_start: row.end }
    }

    /// Without a header to tell titles from data, only comments are passed over.
    fn without_header(&self, names: Vec<String>, origin: Origin, options: &ReadOptions) -> Option<Header> {
        let at = self.rows.iter().position(|row| !row.is_comment())?;
        let dialect = dialect(self.delimiter, options, self.rows[at..].iter().all(|row| row.is_quoted));
        Some(Header { dialect, names, origin, rows_above: at, data_start: self.rows[at].start })
    }
}

fn dialect(delimiter: u8, options: &ReadOptions, is_quoted: bool) -> Dialect {
    let quotes = match options.quotes {
        Some(false) => Quotes::Never,
        None if !matches!(delimiter, b',' | b';') && !is_quoted => Quotes::WhereNeeded,
        _ => Quotes::Always,
    };
    Dialect { delimiter, quotes, width: 0 }
}

/// The columns' names as records give them, and the types that the header declares.
pub(super) fn columns(header: &[String], file: Place) -> Result<(Vec<String>, Vec<Option<Cast>>)> {
    let is_capitalised = is_capitalised(header);
    let mut names = Vec::new();
    let mut casts = Vec::new();
    let mut seen = foldhash::HashSet::default();
    for (written, number) in header.iter().zip(1..) {
        let written = composed(written.strip_prefix('\'').filter(|name| is_formula(name)).unwrap_or(written));
        let (name, cast) = Cast::declared(&written);
        let name = match name {
            "" => format!("column_{number}"),
            name if is_capitalised && !is_camel_case(name) => name.to_lowercase(),
            // Gremlin escapes a colon that starts no type.
            name => name.replace("\\:", ":"),
        };
        // From this column on, APOC lists the properties of edges, which may be named like those of nodes.
        if name == "_start" && seen.contains("_labels") {
            seen.clear();
        }
        if !seen.insert(name.clone()) && !name.starts_with(':') {
            return Err(file.error(format!("two columns are named {name:?}")).with_help("rename one"));
        }
        names.push(name);
        casts.push(cast);
    }
    Ok((names, casts))
}

/// Whether every name starts with a capital, which is then the header's style and not part of the names.
fn is_capitalised(names: &[String]) -> bool {
    !names.iter().any(|name| name.starts_with(char::is_lowercase) || name.contains([':', '~']))
}

fn is_camel_case(name: &str) -> bool {
    let mut pairs = name.chars().zip(name.chars().skip(1));
    pairs.any(|(first, second)| first.is_lowercase() && second.is_uppercase())
}
