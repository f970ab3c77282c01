//! ASK for people: each quotation over its source and the link that led to it, and then the answer.

use std::io::{self, Write};

use clewdb::{Output, Row, Value};
use console::{Term, measure_text_width, style};

use super::printable;

const INDENT: &str = "    ";
/// Longer lines are hard to read, however wide the terminal is.
const WIDEST: usize = 120;

pub fn write(out: &mut impl Write, output: &Output, answer: &str) -> io::Result<()> {
    let width = Term::stdout().size_checked().map(|(_, columns)| usize::from(columns).min(WIDEST));
    let (cited, read): (Vec<_>, Vec<_>) = output.rows().partition(|row| row["cited"] == Value::Bool(true));
    let mut quotations = Vec::new();
    for (number, row) in (1..).zip(&cited) {
        let text = row["text"].to_string();
        writeln!(out, "{:4}{}", format!("[{number}]"), wrapped(&text, width, INDENT))?;
        let origin = format!("{}: {}", source(row), row["link"]);
        writeln!(out, "{INDENT}{}", style(wrapped(origin.trim_end_matches(": "), width, INDENT)).dim())?;
        if !quotations.contains(&text) {
            quotations.push(text);
        }
    }
    if !read.is_empty() {
        let sources = read.iter().map(source).collect::<Vec<_>>().join(", ");
        writeln!(out, "{}", style(wrapped(&format!("Also read: {sources}"), width, INDENT)).dim())?;
    }
    // With no model the answer is the quotations, which need not stand twice.
    if answer != quotations.join(" ") {
        writeln!(out, "\n{}", style(wrapped(answer, width, "")).bold())?;
    }
    Ok(())
}

fn source(row: &Row<'_>) -> String {
    let name = if row["document"].is_null() { &row["id"] } else { &row["document"] };
    row["page"].as_i64().map_or_else(|| name.to_string(), |page| format!("{name}, page {page}"))
}

/// Breaks `text` at spaces, so that it fits `width` after an `indent`, which every line but the first is given.
fn wrapped(text: &str, width: Option<usize>, indent: &str) -> String {
    let (room, mut lines) =
        (width.map_or(usize::MAX, |width| width.saturating_sub(indent.len())), Vec::new());
    for paragraph in printable(text).split('\n') {
        let (mut line, mut used) = (String::new(), 0);
        for word in paragraph.split_inclusive(' ') {
            if used > 0 && used + measure_text_width(word.trim_end()) > room {
                lines.push(std::mem::take(&mut line).trim_end().to_owned());
                used = 0;
            }
            line += word;
            used += measure_text_width(word);
        }
        lines.push(line);
    }
    lines.join(&format!("\n{indent}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_breaks_at_spaces_and_only_in_a_terminal() {
        assert_eq!(wrapped("one two three\nfour", Some(9), "  "), "one two\n  three\n  four");
        assert_eq!(wrapped("unbreakable \u{1b}[2Jword", Some(0), ""), "unbreakable\nword");
        assert_eq!(wrapped("one two three", None, "  "), "one two three");
    }
}
