//! Splits one row of delimited text into cells.
//!
//! Well-formed rows read as RFC 4180 says; a test holds that to the `csv` crate. That crate cannot be
//! the reader, as it accepts anything: an unclosed quote swallows the rest of the file without a word,
//! and in an unquoted TSV a cell that merely starts with a quote swallows the rows up to the next one.

use std::borrow::Cow;

/// A row is split no further once it has more cells than this.
pub(super) const MAX_CELLS: usize = 1_000_000;

/// How a table is written.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub quotes: Quotes,
    /// The number of columns, once it is known.
    pub width: usize,
}

/// What a quote at the start of a cell means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quotes {
    /// It opens a quoted cell.
    Always,
    /// It is text.
    Never,
    /// It is text, unless the row only makes sense with a quoted cell.
    WhereNeeded,
}

/// Where a cell's content lies in its row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    start: usize,
    end: usize,
    pub quoted: bool,
}

impl Span {
    /// The cell's text. Spaces round it count only inside quotes.
    pub fn text(self, row: &str) -> Cow<'_, str> {
        let text = &row[self.start..self.end];
        match self.quoted {
            true if text.contains('"') => text.replace("\"\"", "\"").into(),
            true => text.into(),
            false => text.trim().into(),
        }
    }
}

/// A row that was split.
#[derive(Debug)]
pub(super) struct Row {
    /// Its bytes, with the line end.
    pub length: usize,
    /// Whether it is known to be one line.
    pub is_one_line: bool,
    /// What is wrong with its quotes. The row is then its first line.
    pub fault: Option<&'static str>,
}

impl Dialect {
    /// Splits the first row of `text` into `cells`. Gives nothing if the row may go on past `text`.
    pub fn split(self, text: &str, ended: bool, cells: &mut Vec<Span>) -> Option<Row> {
        let bytes = text.as_bytes();
        cells.clear();
        let mut start = 0;
        let mut end = bytes.len();
        let mut has_quote = false;
        for at in memchr::memchr3_iter(self.delimiter, b'\n', b'\r', bytes) {
            if bytes[at] != self.delimiter {
                end = at;
                break;
            }
            has_quote |= self.opening_quote(bytes, start).is_some();
            cells.push(Span { start, end: at, quoted: false });
            start = at + 1;
            if cells.len() > MAX_CELLS {
                if !has_quote {
                    return Some(Row { length: start, is_one_line: true, fault: None });
                }
                // The delimiters may all lie inside quotes.
                end = memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(end, |length| at + length);
                break;
            }
        }
        has_quote |= self.opening_quote(bytes, start).is_some();
        cells.push(Span { start, end, quoted: false });
        let line = Row { length: past_line_end(bytes, end, ended)?, is_one_line: true, fault: None };
        if !has_quote || self.quotes == Quotes::Never {
            return Some(line);
        }
        let unquoted = cells.len();
        let outcome = self.split_quoted(bytes, ended, cells)?;
        let stray = self.quotes == Quotes::WhereNeeded
            && !outcome.is_ok_and(|length| self.needs_quotes(&text[..length], &cells[unquoted..]));
        match outcome {
            Ok(length) if !stray => {
                cells.drain(..unquoted);
                Some(Row { length, is_one_line: false, fault: None })
            }
            _ => {
                cells.truncate(unquoted);
                let fault = if stray { None } else { outcome.err() };
                Some(Row { fault, ..line })
            }
        }
    }

    fn opening_quote(self, bytes: &[u8], start: usize) -> Option<usize> {
        let at = self.past_spaces(bytes, start);
        (bytes.get(at) == Some(&b'"')).then_some(at)
    }

    fn past_spaces(self, bytes: &[u8], at: usize) -> usize {
        at + bytes[at..].iter().take_while(|&&byte| byte == b' ' && self.delimiter != b' ').count()
    }

    /// Appends the cells as read with quotes, and gives the row's length.
    fn split_quoted(
        self,
        bytes: &[u8],
        ended: bool,
        cells: &mut Vec<Span>,
    ) -> Option<Result<usize, &'static str>> {
        let mut at = 0;
        let most = cells.len() + MAX_CELLS;
        loop {
            if cells.len() > most {
                return Some(Ok(at));
            }
            if let Some(open) = self.opening_quote(bytes, at) {
                at = open + 1;
                loop {
                    let Some(found) = memchr::memchr(b'"', &bytes[at..]) else {
                        // An unquoted file need not be read to its end to learn that a quote is stray.
                        let hopeless = self.quotes == Quotes::WhereNeeded && self.is_grid(bytes, 2);
                        return (ended || hopeless)
                            .then_some(Err("a quote opens a cell and is never closed"));
                    };
                    at += found + 1;
                    if bytes.get(at) != Some(&b'"') {
                        break;
                    }
                    at += 1;
                }
                cells.push(Span { start: open + 1, end: at - 1, quoted: true });
                at = self.past_spaces(bytes, at);
            } else {
                let length =
                    memchr::memchr3(self.delimiter, b'\n', b'\r', &bytes[at..]).unwrap_or(bytes.len() - at);
                cells.push(Span { start: at, end: at + length, quoted: false });
                at += length;
            }
            match bytes.get(at) {
                Some(&byte) if byte == self.delimiter => at += 1,
                Some(b'\n' | b'\r') | None => return past_line_end(bytes, at, ended).map(Ok),
                Some(_) => return Some(Err("a quote opens a cell, and the next quote does not end it")),
            }
        }
    }

    /// Whether a writer that quotes only where it must would have written `row` for these cells.
    fn needs_quotes(self, row: &str, cells: &[Span]) -> bool {
        // Spreadsheets quote a cell with a comma whatever the delimiter.
        let needs = |cell: &Span| {
            let text = &row[cell.start..cell.end];
            text.is_empty() || text.contains([char::from(self.delimiter), ',', '"', '\n', '\r'])
        };
        let lines = row.lines().count();
        (self.width == 0 || cells.len() == self.width)
            && cells.iter().any(|cell| cell.quoted && needs(cell))
            && !(lines > 1 && self.is_grid(row.as_bytes(), lines))
    }

    /// Whether the first `lines` lines are each a whole row by themselves.
    fn is_grid(self, bytes: &[u8], lines: usize) -> bool {
        let whole = |line: &[u8]| memchr::memchr_iter(self.delimiter, line).count() + 1 == self.width;
        self.width > 1
            && bytes.split(|&byte| byte == b'\n').take(lines).filter(|line| whole(line)).count() == lines
    }
}

fn past_line_end(bytes: &[u8], at: usize, ended: bool) -> Option<usize> {
    match &bytes[at..] {
        [b'\r', b'\n', ..] => Some(at + 2),
        [] | [b'\r'] if !ended => None,
        [] => Some(at),
        _ => Some(at + 1),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rows(mut text: &str, dialect: Dialect) -> Vec<Vec<String>> {
        let mut rows = Vec::new();
        let mut cells = Vec::new();
        while !text.is_empty() {
            let row = dialect.split(text, true, &mut cells).unwrap();
            assert_eq!(row.fault, None);
            rows.push(cells.iter().map(|cell| cell.text(text).into_owned()).collect());
            text = &text[row.length..];
        }
        rows
    }

    #[test]
    fn stray_quotes_in_unquoted_tsv_are_text_and_needed_ones_are_not() {
        let text = "1\t\"open\n2\tclose\"\n3\t\"Heroes\"\n4\t\"A\" side\n5\t\"two\nlines\"\n6\t\"say \"\"hi\"\"\"\n7\t\"";
        let rows = rows(text, Dialect { delimiter: b'\t', quotes: Quotes::WhereNeeded, width: 2 });
        let second: Vec<_> = rows.iter().map(|row| &row[1]).collect();
        assert_eq!(
            second,
            ["\"open", "close\"", "\"Heroes\"", "\"A\" side", "two\nlines", "say \"hi\"", "\""]
        );
    }

    proptest! {
        #[test]
        fn what_the_csv_crate_writes_is_read_back(
            table in prop::collection::vec(prop::collection::vec("[a\",;é]([a\",\r\n ]{0,4}[b\"])?|", 3), 1..5),
            crlf: bool,
        ) {
            let end = if crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
            let mut writer = csv::WriterBuilder::new().terminator(end).from_writer(Vec::new());
            for row in table.iter() { writer.write_record(row).unwrap(); }
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            prop_assert_eq!(rows(&text, Dialect { delimiter: b',', quotes: Quotes::Always, width: 3 }), table);
        }

        #[test]
        fn a_row_is_the_same_wherever_a_block_ends(text in "[a\", \r\n]{1,20}", cut in 0usize..20) {
            let dialect = Dialect { delimiter: b',', quotes: Quotes::Always, width: 0 };
            let whole = dialect.split(&text, true, &mut Vec::new()).unwrap();
            if let Some(early) = dialect.split(&text[..cut.min(text.len())], false, &mut Vec::new()) {
                prop_assert_eq!((early.length, early.fault), (whole.length, whole.fault));
            }
        }
    }
}
