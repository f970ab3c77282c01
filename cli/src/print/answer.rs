//! ASK for people: each quotation over its source and the link that led to it, and then the answer.

use std::io::{self, Write};

use clewdb::{Output, Row, Value};
use console::style;

use super::wrap::wrapped;

const INDENT: &str = "    ";

pub fn write(out: &mut impl Write, output: &Output, answer: &str) -> io::Result<()> {
    let (cited, read): (Vec<_>, Vec<_>) = output.rows().partition(|row| row["cited"] == Value::Bool(true));
    let mut quotations = Vec::new();
    for (number, row) in (1..).zip(&cited) {
        let text = row["text"].to_string();
        writeln!(out, "{:4}{}", format!("[{number}]"), wrapped(&text, INDENT))?;
        let origin = format!("{}: {}", source(row), row["link"]);
        writeln!(out, "{INDENT}{}", style(wrapped(origin.trim_end_matches(": "), INDENT)).dim())?;
        if !quotations.contains(&text) {
            quotations.push(text);
        }
    }
    if !read.is_empty() {
        let sources = read.iter().map(source).collect::<Vec<_>>().join(", ");
        writeln!(out, "{}", style(wrapped(&format!("Also read: {sources}"), INDENT)).dim())?;
    }
    // With no model the answer is the quotations, which need not stand twice.
    if answer != quotations.join(" ") {
        writeln!(out, "\n{}", style(wrapped(answer, "")).bold())?;
    }
    Ok(())
}

fn source(row: &Row<'_>) -> String {
    let name = if row["document"].is_null() { &row["id"] } else { &row["document"] };
    row["page"].as_i64().map_or_else(|| name.to_string(), |page| format!("{name}, page {page}"))
}
