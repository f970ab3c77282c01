//! Draws values as a table that fits the terminal, if there is one.

use std::borrow::Cow;

use clewdb::Value;
use comfy_table::presets::UTF8_FULL_CONDENSED;
use comfy_table::{
    Attribute, Cell, CellAlignment, ColumnConstraint, ContentArrangement, ContentLineStyle, Table,
};

use super::printable;

const SHORT_CELL_CHARACTERS: usize = 400;
const SHORT_CELL_LINES: usize = 6;

/// Columns of measures, where more than a few digits are noise.
const MEASURES: [&str; 6] = ["score", "mean", "low", "high", "ms", "seconds"];

pub struct Drawing {
    pub text: String,
    pub shortened_a_cell: bool,
}

pub fn draw<'a>(
    columns: &[impl AsRef<str>],
    rows: impl Iterator<Item = &'a [Value]>,
    shorten: bool,
) -> Drawing {
    let lines = ContentLineStyle::new('│', '│', '│');
    let mut table = Table::new();
    table.load_style(UTF8_FULL_CONDENSED.header_lines(lines).content_lines(lines));
    table.set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(
        columns.iter().map(|name| Cell::new(printable(name.as_ref())).add_attribute(Attribute::Bold)),
    );
    let mut shortened_a_cell = false;
    for row in rows {
        table.add_row(row.iter().zip(columns).map(|(value, column)| {
            let text = match value {
                // PageRank's scores sum to 1, so those of a large graph are all small.
                Value::Float(number) if column.as_ref() == "score" && *number > 0.0 && *number < 0.01 => {
                    format!("{number:.*}", (2.0 - number.log10().floor()).min(12.0) as usize)
                }
                Value::Float(number) if MEASURES.contains(&column.as_ref()) => format!("{number:.3}"),
                _ => cell(value),
            };
            let cut = if shorten { short_length(&text) } else { None };
            shortened_a_cell |= cut.is_some();
            let text = cut.map_or(Cow::Borrowed(&*text), |cut| Cow::Owned(format!("{} …", &text[..cut])));
            let alignment = if value.as_f64().is_some() { CellAlignment::Right } else { CellAlignment::Left };
            Cell::new(printable(&text)).set_alignment(alignment)
        }));
    }
    // An id that is broken over two lines cannot be copied.
    let widths = table.column_max_content_widths();
    let room = table.width().unwrap_or(u16::MAX) / 3;
    for ((column, name), width) in table.column_iter_mut().zip(columns).zip(widths) {
        if name.as_ref() == "id" && width <= room {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    Drawing { text: table.to_string(), shortened_a_cell }
}

/// Where to cut a cell that is too long.
fn short_length(text: &str) -> Option<usize> {
    let by_characters = text.char_indices().nth(SHORT_CELL_CHARACTERS).map(|(at, _)| at);
    let by_lines = text.match_indices('\n').nth(SHORT_CELL_LINES - 1).map(|(at, _)| at);
    by_characters.into_iter().chain(by_lines).min()
}

/// A value for people: null is blank, and a list of edges is a line for each, as `a -type-> b`.
pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Map(entries) if entries.is_empty() => String::new(),
        Value::List(items) => items
            .iter()
            .map(edge)
            .collect::<Option<Vec<_>>>()
            .map_or_else(|| value.to_string(), |edges| edges.join("\n")),
        _ => edge(value).unwrap_or_else(|| value.to_string()),
    }
}

fn edge(value: &Value) -> Option<String> {
    let edge = value.as_map().filter(|edge| edge.len() == 3)?;
    Some(format!("{} -{}-> {}", edge.get("source")?, edge.get("type")?, edge.get("target")?))
}
