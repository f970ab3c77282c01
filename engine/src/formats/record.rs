//! One record of any file: named cells, and the place it came from.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use clewdb_storage::{Properties, Value};

use super::element::Element;
use super::table::Table;
use crate::{Code, Error, Result};

/// A float holds every whole number below this.
const EXACT_BELOW: f64 = 9e15;

/// A file, or a line or row of it.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    path: &'a Path,
    unit: &'static str,
    /// From 1. Zero means the whole file.
    number: u64,
}

impl<'a> Place<'a> {
    pub fn file(path: &'a Path) -> Self {
        Self::line(path, 0)
    }

    pub fn line(path: &'a Path, number: u64) -> Self {
        Self { path, unit: "line", number }
    }

    pub fn row(path: &'a Path, number: u64) -> Self {
        Self { path, unit: "row", number }
    }

    pub fn path(self) -> &'a Path {
        self.path
    }

    pub fn number(self) -> u64 {
        self.number
    }

    pub fn at(self, number: u64) -> Self {
        Self { number, ..self }
    }

    pub fn below(self, lines: u64) -> Self {
        self.at(self.number + lines)
    }

    pub fn whole(self) -> Self {
        self.at(0)
    }

    /// A fault in what stands here.
    pub fn error(self, message: impl fmt::Display) -> Error {
        Error::new(Code::BadInput, format!("{self}: {message}"))
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        if self.number > 0 { write!(f, ", {} {}", self.unit, self.number) } else { Ok(()) }
    }
}

/// The cells of a record from a format that has types of its own.
#[derive(Default)]
pub(crate) struct Fields {
    names: Vec<String>,
    values: Vec<Value>,
    section: String,
    /// The header as a sheet writes it. Empty in other formats.
    header: Vec<String>,
    /// The record's place in a JSON file's list of nodes, from 0.
    pub(super) position: Option<i64>,
    shape: u64,
}

impl Fields {
    pub(super) fn set(&mut self, fields: impl Iterator<Item = (String, Value)>) {
        self.values.clear();
        for (name, value) in fields {
            if self.names.get(self.values.len()) != Some(&name) {
                self.names.truncate(self.values.len());
                self.names.push(name);
                self.shape += 1;
            }
            self.values.push(value);
        }
        if self.names.len() != self.values.len() {
            self.names.truncate(self.values.len());
            self.shape += 1;
        }
    }

    pub(super) fn set_element(&mut self, element: Element) {
        self.enter(element.section);
        self.set(element.fields.into_iter());
    }

    pub(super) fn enter(&mut self, section: &str) {
        if self.section != section {
            section.clone_into(&mut self.section);
            self.shape += 1;
        }
    }

    pub(super) fn enter_sheet(&mut self, name: &str, header: &[String]) {
        self.enter(name);
        self.header = header.to_vec();
    }
}

/// A row of a table, or an object or element of another file.
pub(crate) enum Record<'a> {
    Row(&'a Table),
    Fields(&'a mut Fields, Place<'a>),
}

impl Record<'_> {
    pub fn place(&self) -> Place<'_> {
        match self {
            Self::Row(table) => table.place(),
            Self::Fields(_, place) => *place,
        }
    }

    pub fn columns(&self) -> &[String] {
        match self {
            Self::Row(table) => &table.columns,
            Self::Fields(fields, _) => &fields.names,
        }
    }

    /// Changes when the columns or the section do, so that what follows from them can be kept meanwhile.
    pub fn shape(&self) -> u64 {
        if let Self::Fields(fields, _) = self { fields.shape } else { 0 }
    }

    /// The name of the list that holds the record, such as `links`. Empty in a flat file.
    pub fn section(&self) -> &str {
        if let Self::Fields(fields, _) = self { &fields.section } else { "" }
    }

    /// The names as a table's header writes them. Nothing in a format that has no headers.
    pub(super) fn header(&self) -> Option<&[String]> {
        match self {
            Self::Row(table) => Some(&table.header),
            Self::Fields(fields, _) if fields.header.is_empty() => None,
            Self::Fields(fields, _) => Some(&fields.header),
        }
    }

    /// Its place in a JSON file's list of nodes, from 0.
    pub(super) fn position(&self) -> Option<i64> {
        if let Self::Fields(fields, _) = self { fields.position } else { None }
    }

    /// The value under exactly this name, in a format that has types of its own. Null if there is none.
    pub(super) fn member(&self, name: &str) -> &Value {
        let column = self.columns().iter().position(|column| column == name);
        column.and_then(|column| self.peek(column)).unwrap_or(&Value::Null)
    }

    /// Takes all values, in a format that has types of its own.
    pub(super) fn take_all(&mut self) -> Properties {
        let Self::Fields(fields, _) = self else { return Properties::new() };
        fields.names.iter().cloned().zip(fields.values.iter_mut().map(std::mem::take)).collect()
    }

    /// A cell as an id, a name or a passage: exactly as written, so `007` is not `7`. Null is empty.
    pub fn text(&self, column: usize) -> Result<Cow<'_, str>> {
        let text = match self {
            Self::Row(table) if !table.is_json(column) => return Ok(table.cell(column)),
            Self::Row(table) => as_text(&table.value(column)?).map(|text| text.into_owned().into()),
            Self::Fields(fields, place) => match fields.values[column] {
                // Two such ids could have become one.
                Value::Float(number) if number.abs() >= EXACT_BELOW => {
                    let message =
                        format!("the number in {:?} is too long to keep its digits", fields.names[column]);
                    return Err(place.error(message).with_help("write it as a string"));
                }
                ref value => as_text(value),
            },
        };
        text.ok_or_else(|| {
            self.place().error(format!("{:?} must be text, not a list or a map", self.columns()[column]))
        })
    }

    /// A cell's value, in a format that has types of its own.
    pub fn peek(&self, column: usize) -> Option<&Value> {
        if let Self::Fields(fields, _) = self { fields.values.get(column) } else { None }
    }

    /// Takes a cell's value. An empty cell is null.
    pub fn take(&mut self, column: usize) -> Result<Value> {
        match self {
            Self::Row(table) => table.value(column),
            Self::Fields(fields, _) => Ok(std::mem::take(&mut fields.values[column])),
        }
    }

    /// Takes a cell as a passage. A list of strings gives them one after the other.
    pub fn take_text(&mut self, column: usize) -> Result<String> {
        if let Self::Fields(fields, _) = self {
            match &mut fields.values[column] {
                Value::String(text) => return Ok(std::mem::take(text)),
                Value::List(items) if items.iter().all(|item| item.as_str().is_some()) => {
                    return Ok(items
                        .iter()
                        .filter_map(Value::as_str)
                        .map(str::trim)
                        .collect::<Vec<_>>()
                        .join(" "));
                }
                _ => {}
            }
        }
        self.text(column).map(Cow::into_owned)
    }

    /// Takes a cell as ids: a list, one id, or a list written as text, such as `[7, 9]` or `['a', 'b']`.
    pub fn take_ids(&mut self, column: usize) -> Result<Vec<String>> {
        let value = match self {
            Self::Row(table) if !table.is_json(column) => table.cell(column).into_owned().into(),
            _ => self.take(column)?,
        };
        let items = match value {
            Value::List(items) => items,
            Value::String(text) if text.starts_with('[') && text.ends_with(']') => {
                match super::json::value(&text) {
                    Ok(Value::List(items)) => items,
                    _ => python_list(&text[1..text.len() - 1]),
                }
            }
            single => vec![single],
        };
        let ids: Option<Vec<String>> = items.iter().map(|item| as_text(item).map(Cow::into_owned)).collect();
        let mut ids = ids.ok_or_else(|| {
            self.place().error(format!("{:?} must be one value, or a list of them", self.columns()[column]))
        })?;
        ids.retain(|id| !id.is_empty());
        Ok(ids)
    }
}

/// The items between the brackets of a list as Python prints it.
fn python_list(mut rest: &str) -> Vec<Value> {
    let mut items = Vec::new();
    loop {
        rest = rest.trim_start_matches([',', ';', ' ', '\n']);
        let (item, after) = match rest.chars().next() {
            None => return items,
            Some(quote @ ('\'' | '"')) => rest[1..].split_once(quote).unwrap_or((&rest[1..], "")),
            Some(_) => {
                rest.split_once([',', ';']).map_or((rest.trim(), ""), |(item, after)| (item.trim(), after))
            }
        };
        items.push(item.into());
        rest = after;
    }
}

/// A single value as text. Nothing for a list or a map.
pub(crate) fn as_text(value: &Value) -> Option<Cow<'_, str>> {
    Some(match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        // Data frames turn whole numbers into floats as soon as one is missing.
        Value::Float(number) if number.fract() == 0.0 && number.abs() < EXACT_BELOW => {
            (*number as i64).to_string().into()
        }
        Value::List(_) | Value::Map(_) => return None,
        other => other.to_string().into(),
    })
}

/// The column with the first of `names` that is present. Case, spaces, `_` and `-` make no difference.
pub(crate) fn find_column(columns: &[String], names: &[&str]) -> Option<usize> {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| !matches!(c, ' ' | '_' | '-')).flat_map(char::to_lowercase)
    }
    names.iter().find_map(|name| {
        let exact = columns.iter().position(|column| column == name);
        exact.or_else(|| columns.iter().position(|column| letters(column).eq(letters(name))))
    })
}
