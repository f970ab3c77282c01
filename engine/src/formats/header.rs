//! Finds a table's delimiter and its header, below any title or comment rows.
//!
//! The caller knows which column names it expects, and that is far better evidence than the shape of
//! the rows: the header is the early row with the most known names, under whichever delimiter.

use std::cmp::Reverse;

use super::cell::Cast;
use super::split::{Dialect, Quotes};
use super::{ReadOptions, decode};

const DELIMITERS: [u8; 4] = [b'\t', b'|', b';', b','];
const EARLY_ROWS: usize = 100;

/// Where a table starts, and how it is written.
pub(super) struct Header {
    pub dialect: Dialect,
    /// The columns' names: `1`, `2` and so on in a table without a header.
    pub names: Vec<String>,
    pub named: bool,
    /// The rows above it that hold anything.
    pub above: usize,
    /// The offset of the first row of data.
    pub data: usize,
}

/// Scores column names by how many the caller can use; zero for a row that is no header of its tables.
pub(crate) type Recognise<'a> = &'a dyn Fn(&[String]) -> usize;

struct Early {
    line: u64,
    start: usize,
    end: usize,
    /// Without the empty ones at the end.
    cells: Vec<String>,
    quoted: bool,
}

impl Early {
    fn is_comment(&self) -> bool {
        ["#", "//", "```", "sep="].iter().any(|mark| self.cells[0].starts_with(mark))
    }

    fn names(&self) -> Vec<String> {
        let mut names = self.cells.clone();
        // `#id` and `# source` are headers that double as comments.
        if let Some(name) = names[0].strip_prefix('#').filter(|name| !name.is_empty()) {
            names[0] = name.trim().to_owned();
        }
        names
    }

    /// Its score as a header, in which `id:int` counts as `id`.
    fn known(&self, recognise: Recognise) -> usize {
        let bare = |name: &String| Cast::declared(name).map_or(name.as_str(), |(name, _)| name).to_owned();
        recognise(&self.names().iter().map(bare).collect::<Vec<_>>())
    }
}

/// Finds the header in the start of a file. Gives nothing if there are no rows.
pub(super) fn find(text: &str, ended: bool, options: &ReadOptions, recognise: Recognise) -> Option<Header> {
    let readings: Vec<(u8, Vec<Early>)> =
        (options.delimiter.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref))
            .iter()
            .map(|&delimiter| {
                (delimiter, early_rows(text, ended, dialect(delimiter, options, false), options.header_line))
            })
            .collect();
    let scored = readings.iter().flat_map(|(delimiter, rows)| {
        rows.iter().enumerate().filter_map(move |(at, row)| {
            let score = match options.header_line {
                Some(line) => usize::from(row.line == line) * (row.cells.len() + row.known(recognise)),
                None => row.known(recognise),
            };
            // One known word in a row like those above it is a cell that happens to be that word.
            let like_above =
                rows[..at].iter().any(|above| !above.is_comment() && above.cells.len() >= row.cells.len());
            let rank = (score, !row.is_comment(), Reverse(row.line), row.cells.len());
            (score > 1 || score == 1 && !like_above).then_some((rank, *delimiter, rows, at))
        })
    });
    if let Some((_, delimiter, rows, at)) = scored.max_by_key(|found| found.0) {
        let dialect = dialect(delimiter, options, rows[at].quoted);
        return Some(Header { dialect, names: rows[at].names(), named: true, above: at, data: rows[at].end });
    }
    // No names are known, so the delimiter is the one that makes the most rows equally wide.
    let shapes = readings.iter().rev().filter_map(|(delimiter, rows)| {
        let alike = |row: &Early| rows.iter().filter(|other| other.cells.len() == row.cells.len()).count();
        let data = rows.iter().enumerate().filter(|(_, row)| !row.is_comment());
        let (rank, Reverse(at)) =
            data.map(|(at, row)| ((row.cells.len() > 1, alike(row)), Reverse(at))).max()?;
        Some((rank, *delimiter, rows, at))
    });
    let (_, delimiter, rows, widest) = shapes.max_by_key(|shape| shape.0)?;
    if options.always_has_header && options.header_line.is_none() {
        let is_header = |row: &Early| !row.is_comment() && row.cells.len() >= rows[widest].cells.len();
        let at = rows.iter().position(is_header)?;
        let dialect = dialect(delimiter, options, rows[at].quoted);
        return Some(Header { dialect, names: rows[at].names(), named: true, above: at, data: rows[at].end });
    }
    // Without a header to tell titles from data, only comments are passed over.
    let at = rows.iter().position(|row| !row.is_comment())?;
    let names = (1..=rows[widest].cells.len()).map(|number| number.to_string()).collect();
    let dialect = dialect(delimiter, options, rows[at..].iter().all(|row| row.quoted));
    Some(Header { dialect, names, named: false, above: at, data: rows[at].start })
}

fn dialect(delimiter: u8, options: &ReadOptions, quoted_header: bool) -> Dialect {
    let quotes = match options.quotes {
        Some(false) => Quotes::Never,
        None if !matches!(delimiter, b',' | b';') && !quoted_header => Quotes::WhereNeeded,
        _ => Quotes::Always,
    };
    Dialect { delimiter, quotes, width: 0 }
}

fn early_rows(text: &str, ended: bool, mut dialect: Dialect, header_line: Option<u64>) -> Vec<Early> {
    if dialect.quotes == Quotes::WhereNeeded {
        dialect.quotes = Quotes::Always;
    }
    let (mut rows, mut spans) = (Vec::new(), Vec::new());
    let (mut start, mut line) = (0, 1);
    while start < text.len() && (rows.len() < EARLY_ROWS || header_line.is_some_and(|header| line <= header))
    {
        let rest = &text[start..];
        let Some(row) = dialect.split(rest, ended, &mut spans) else { break };
        let mut cells: Vec<String> = spans.iter().map(|span| span.text(rest).trim().to_owned()).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        if !cells.is_empty() {
            rows.push(Early {
                line,
                start,
                end: start + row.length,
                cells,
                quoted: spans.iter().any(|span| span.quoted),
            });
        }
        line += decode::line_breaks(&rest[..row.length]);
        start += row.length;
    }
    rows
}
