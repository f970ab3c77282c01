//! Writes CSV that a spreadsheet opens without running any of it, and that IMPORT reads back exactly.

use std::borrow::Cow;
use std::io::{self, Write};

use clewdb_storage::Value;

use super::sheet::{Column, GRAPH_FIELDS, Kind};
use crate::Output;
use crate::formats::cell::{is_formula, names_versions};
use crate::text::unicode::composed;

/// The reader joins separate accents to their letters, and takes a file with many control characters for binary.
pub(super) fn carries(text: &str) -> bool {
    matches!(composed(text), Cow::Borrowed(_)) && !text.contains(|c: char| c < ' ' && !c.is_whitespace())
}

/// With `typed`, a name has a type after it where the cells alone would mislead, as in `zip:string`.
pub(super) fn header(out: &mut dyn Write, columns: &[Column], typed: bool) -> io::Result<()> {
    let has_commas = columns.iter().any(|column| column.has_commas);
    let names = columns.iter().map(|column| {
        let suffix = match column.kind() {
            Kind::Json if typed => ":json",
            Kind::Float if typed && (has_commas || names_versions(&column.name)) => ":float",
            Kind::String if typed && column.misleading && !GRAPH_FIELDS.contains(&column.name.as_str()) => {
                ":string"
            }
            _ => "",
        };
        inert(format!("{}{suffix}", column.name).into())
    });
    line(out, names)
}

pub(super) fn row(out: &mut dyn Write, columns: &[Column], cells: &[Value], typed: bool) -> io::Result<()> {
    let cells = columns.iter().zip(cells).map(|(column, value)| match value {
        Value::Null => "".into(),
        Value::String(text) if !typed => inert(text.into()),
        Value::String(_) => inert(column.spell(value)),
        _ => column.spell(value),
    });
    line(out, cells)
}

impl Output {
    /// The rows under a header, as `clew --format csv` prints them. Null is an empty cell, and a list or a map is JSON.
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        if !self.columns().is_empty() {
            line(out, self.columns().iter().map(|name| inert(name.into())))?;
        }
        for row in self.rows() {
            let cells = row.values().iter().map(|value| match value {
                Value::Null => "".into(),
                Value::String(text) => inert(text.into()),
                other => serde_json::json!(other).to_string().into(),
            });
            line(out, cells)?;
        }
        Ok(())
    }
}

fn inert(text: Cow<str>) -> Cow<str> {
    if is_formula(&text) { format!("'{text}").into() } else { text }
}

fn line<'a>(out: &mut dyn Write, cells: impl ExactSizeIterator<Item = Cow<'a, str>>) -> io::Result<()> {
    let alone = cells.len() == 1;
    for (at, cell) in cells.enumerate() {
        out.write_all(if at == 0 { b"" } else { b"," })?;
        // Some spreadsheets split at semicolons and tabs, where a formula could then begin.
        if cell.contains([',', '"', '\n', '\r', ';', '\t'])
            || cell.trim().len() < cell.len()
            || alone && cell.is_empty()
        {
            write!(out, "\"{}\"", cell.replace('"', "\"\""))?;
        } else {
            out.write_all(cell.as_bytes())?;
        }
    }
    out.write_all(b"\n")
}
