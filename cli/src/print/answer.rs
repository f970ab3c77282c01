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
        let text = marked_text(row);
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
    if !answer.split_whitespace().eq(quotations.iter().flat_map(|text| text.split_whitespace())) {
        writeln!(out, "\n{}", style(wrapped(answer, "")).bold())?;
    }
    Ok(())
}

fn write_quotation(out: &mut impl Write, mark: &str, row: &Row<'_>) -> io::Result<()> {
    writeln!(out, "{mark:4}{}", wrapped(&marked_text(row), INDENT))?;
    let origin = format!("{}: {}", place(row), row["link"]);
    writeln!(out, "{INDENT}{}", style(wrapped(origin.trim_end_matches(": "), INDENT)).dim())
}

fn source(row: &Row<'_>) -> String {
    let name = if row["document"].is_null() { &row["id"] } else { &row["document"] };
    row["page"].as_i64().map_or_else(|| name.to_string(), |page| format!("{name}, page {page}"))
}

fn marked_text(row: &Row<'_>) -> String {
    let marks = ["date", "status"].into_iter().filter_map(|column| row[column].as_str());
    marks.map(|mark| format!("[{mark}] ")).chain([row["text"].to_string()]).collect()
}

/// The source with its line and section.
fn place(row: &Row<'_>) -> String {
    let mut place = source(row);
    if let Some(line) = row["line"].as_i64() {
        place += &format!(":{line}");
    } else if let Some(anchor) = row["anchor"].as_str() {
        place += &format!("#{anchor}");
    }
    if let Some(section) = row["section"].as_str() {
        place += &format!(" ({section})");
    }
    place
}
