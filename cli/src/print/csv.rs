//! Rows as CSV. Null is an empty cell, and a list or map is JSON.

use std::io::{self, Write};

use clewdb::{Output, Value};

pub fn write(out: &mut impl Write, output: &Output) -> io::Result<()> {
    if output.columns().is_empty() {
        return Ok(());
    }
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(output.columns().iter().map(|name| inert(name))).map_err(cause)?;
    for row in output.rows() {
        writer.write_record(row.values().iter().map(cell)).map_err(cause)?;
    }
    writer.flush()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => inert(text),
        other => serde_json::json!(other).to_string(),
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn inert(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.to_owned() }
}

/// The error underneath, whose kind tells a closed pipe from a full disk.
fn cause(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
