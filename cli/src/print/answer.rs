//! ASK for people: each quotation over its source and the link that led to it, and then the answer.
//! Where nothing is cited, the answer comes first and the nearest passages follow.

use std::io::{self, Write};

use clewdb::{Output, Row, Value};
use console::style;

use super::wrap::wrapped;

const INDENT: &str = "    ";

pub fn write(out: &mut impl Write, output: &Output, answer: &str) -> io::Result<()> {
    let (cited, read): (Vec<_>, Vec<_>) = output.rows().partition(|row| row["cited"] == Value::Bool(true));
    if cited.is_empty() {
        writeln!(out, "{}", style(wrapped(answer, "")).bold())?;
        if !read.is_empty() {
            writeln!(out, "\nThe nearest passages:")?;
        }
        return read.iter().try_for_each(|row| write_quotation(out, "-", row));
    }
    let mut quotations = Vec::new();
    for (number, row) in (1..).zip(&cited) {
        write_quotation(out, &format!("[{number}]"), row)?;
        let text = row["text"].to_string();
        if !quotations.contains(&text) {
            quotations.push(text);
        }
    }
    if !read.is_empty() {
        let mut sources = Vec::new();
        for source in read.iter().map(source) {
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        let sources = sources.join(", ");
        writeln!(out, "{}", style(wrapped(&format!("Also read: {sources}"), INDENT)).dim())?;
    }
    // With no model the answer is the quotations, which need not stand twice.
    if answer != quotations.join(" ") {
        writeln!(out, "\n{}", style(wrapped(answer, "")).bold())?;
    }
    Ok(())
}

fn write_quotation(out: &mut impl Write, mark: &str, row: &Row<'_>) -> io::Result<()> {
    writeln!(out, "{mark:4}{}", wrapped(&row["text"].to_string(), INDENT))?;
    let origin = format!("{}: {}", source(row), row["link"]);
    writeln!(out, "{INDENT}{}", style(wrapped(origin.trim_end_matches(": "), INDENT)).dim())
}

fn source(row: &Row<'_>) -> String {
    let name = if row["document"].is_null() { &row["id"] } else { &row["document"] };
    row["page"].as_i64().map_or_else(|| name.to_string(), |page| format!("{name}, page {page}"))
}
