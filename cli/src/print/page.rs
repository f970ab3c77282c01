//! One result laid out for people: how it was reached, the rows, and last, nearest the prompt, the upshot.

use std::io::{self, Write};

use clewdb::{Output, Value};
use console::{measure_text_width, style};

use super::table::{self, cell};
use super::wrap::wrapped;
use super::{agents, answer, note, printable};

const SHORT_ROWS: usize = 40;
/// The fields of a trace that hold statements. They are printed whole and on one line, to be copied.
const STATEMENTS: [&str; 2] = ["statement", "alternatives"];

pub fn write(out: &mut impl Write, output: &Output, shorten: bool) -> io::Result<()> {
    let answer = output.field("answer");
    if let Some(agents) = output.field("trace").and_then(agents::of) {
        for agent in agents.iter() {
            agents::write(out, agent)?;
        }
    } else if answer.is_none()
        && let Some(trace) = output.field("trace")
    {
        section(out, "trace", trace)?;
        statements(out, trace)?;
    }
    let remarks = if answer.is_some() { Vec::new() } else { rows(out, output, shorten)? };
    let is_said = |name: &str| {
        ["trace", "answer", "edges", "total", "changes", "metrics_by_type", "skipped_files"].contains(&name)
    };
    let is_empty = |value: &Value| value.is_null() || value.as_list().is_some_and(<[_]>::is_empty);
    for (name, value) in output.fields().filter(|(name, value)| !is_said(name) && !is_empty(value)) {
        section(out, name, value)?;
    }
    if let Some(text) = answer {
        answer::write(out, output, &cell(text))?;
    }
    out.flush()?;
    for remark in remarks.iter() {
        note(style(remark).dim().for_stderr());
    }
    Ok(())
}

/// Draws the rows, and gives what must be said about those that are missing.
fn rows(out: &mut impl Write, output: &Output, shorten: bool) -> io::Result<Vec<String>> {
    let count = output.rows().len();
    let mut remarks = Vec::new();
    if count > 0 {
        let shown = if shorten { count.min(SHORT_ROWS) } else { count };
        let rows = output.rows().take(shown).map(|row| row.values());
        let drawing = table::draw(output.columns(), rows, shorten && count > 1);
        writeln!(out, "{}", drawing.text)?;
        if shown < count {
            remarks.push(format!("showing {shown} of {count} rows; `full` prints them all"));
        } else if drawing.shortened_a_cell {
            remarks.push("long cells are shortened; `full` prints them whole".to_owned());
        }
    }
    remarks.extend(output.field("total").map(|total| format!("this page holds {count} of {total} rows")));
    Ok(remarks)
}

fn section(out: &mut impl Write, name: &str, value: &Value) -> io::Result<()> {
    if let Some(text) = intervals(name, value) {
        return writeln!(out, "{text}");
    }
    outline(out, &format!("{name}:"), value, 0)
}

fn statements(out: &mut impl Write, trace: &Value) -> io::Result<()> {
    for agent in trace.as_list().unwrap_or_default() {
        for (field, label) in STATEMENTS.into_iter().zip(["read as:", "or else:"]) {
            let all = agent[field].as_list().unwrap_or(std::slice::from_ref(&agent[field]));
            for text in all.iter().filter_map(Value::as_str) {
                writeln!(out, "{} {}", style(label).dim(), printable(text))?;
            }
        }
    }
    Ok(())
}

/// Metrics, each a mean with its interval, as a table.
fn intervals(name: &str, value: &Value) -> Option<String> {
    let row = |(metric, interval): (&String, &Value)| {
        let part = |part: &str| interval.as_map()?.get(part).cloned();
        Some([metric.as_str().into(), part("mean")?, part("low")?, part("high")?])
    };
    let rows =
        value.as_map().filter(|metrics| !metrics.is_empty())?.iter().map(row).collect::<Option<Vec<_>>>()?;
    Some(table::draw(&[name, "mean", "low", "high"], rows.iter().map(|row| &row[..]), false).text)
}

/// Any value as an indented outline, with whatever holds no further structure on one line.
fn outline(out: &mut impl Write, label: &str, value: &Value, depth: usize) -> io::Result<()> {
    let is_deep = |value: &Value| match value {
        Value::List(items) => items.iter().any(|item| item.as_map().is_some()),
        other => other.as_map().is_some(),
    };
    let indent = "  ".repeat(depth);
    let mut line = |text: String| {
        let label = printable(label);
        let text = wrapped(&text, &format!("{indent}{}", " ".repeat(measure_text_width(&label) + 1)));
        writeln!(out, "{indent}{} {text}", style(label).dim())
    };
    match value {
        Value::Map(entries) => {
            let shown = entries.iter().filter(|(name, _)| !STATEMENTS.contains(&name.as_str()));
            let (deep, flat): (Vec<_>, Vec<_>) = shown.partition(|(_, value)| is_deep(value));
            line(flat.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("  "))?;
            deep.iter().try_for_each(|(name, value)| outline(out, &format!("{name}:"), value, depth + 1))
        }
        Value::List(items) if is_deep(value) => {
            line(String::new())?;
            (1..)
                .zip(items)
                .try_for_each(|(number, item)| outline(out, &format!("{number}."), item, depth + 1))
        }
        Value::List(items)
            if items.iter().all(|item| item.as_str().is_some_and(|text| text.contains(' '))) =>
        {
            line(String::new())?;
            items.iter().try_for_each(|item| {
                writeln!(out, "{indent}  {}", wrapped(&item.to_string(), &format!("{indent}    ")))
            })
        }
        _ => line(cell(value)),
    }
}
