//! Lays rows out as typed columns, for the formats that must declare their columns first.
//!
//! A first pass over the rows finds each column's type. A column whose values differ in type, or that
//! the format could not give back as they are, holds JSON. So a graph that is exported and imported
//! again is the same graph.

use std::borrow::Cow;

use clewdb_storage::{Edge, Node, Properties, Value};
use foldhash::HashMap;

use crate::Result;
use crate::formats::cell::{looks_typed, suggests_commas};

/// A graph's table starts with these columns. A row without an id is an edge.
pub(super) const GRAPH_FIELDS: [&str; 6] = ["id", "type", "name", "text", "source", "target"];

/// The cells of a row that are not empty.
pub(super) type Row = Vec<(Cow<'static, str>, Value)>;

/// Gives every item to its argument, as often as it is called.
pub(super) type Walk<'a, T> = &'a dyn Fn(&mut dyn FnMut(T) -> Result<()>) -> Result<()>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Bool,
    Int,
    Float,
    String,
    Json,
}

pub(super) struct Column {
    pub name: String,
    kind: Option<Kind>,
    /// Whether one of its strings could pass for a number or a truth value.
    pub misleading: bool,
    /// Whether one could pass for a number with a decimal comma.
    pub has_commas: bool,
}

impl Column {
    pub fn kind(&self) -> Kind {
        self.kind.unwrap_or(Kind::String)
    }

    /// The text of one of its cells.
    pub fn spell<'a>(&self, value: &'a Value) -> Cow<'a, str> {
        match value {
            Value::String(text) if self.kind() != Kind::Json => text.into(),
            // `1e21` would be taken for a code.
            Value::Float(number) if number.abs() >= 1e16 => format!("{number:e}").replace('e', "e+").into(),
            other => serde_json::json!(other).to_string().into(),
        }
    }
}

pub(super) struct Sheet {
    pub columns: Vec<Column>,
    positions: HashMap<String, usize>,
    /// Whether the format gives a string back as it is.
    carries: fn(&str) -> bool,
}

impl Sheet {
    pub fn new(first: &[impl AsRef<str>], carries: fn(&str) -> bool) -> Self {
        let mut sheet = Self { columns: Vec::new(), positions: HashMap::default(), carries };
        for name in first {
            sheet.column(name.as_ref());
        }
        sheet
    }

    /// Takes note of a row that will be written.
    pub fn survey(&mut self, row: &Row) {
        for (name, value) in row {
            let kind = match value {
                Value::Null => continue,
                Value::Bool(_) => Kind::Bool,
                Value::Int(_) => Kind::Int,
                Value::Float(_) => Kind::Float,
                Value::String(text) if (self.carries)(text) => Kind::String,
                _ => Kind::Json,
            };
            let column = self.column(name);
            let is_mixed = column.kind.is_some_and(|so_far| so_far != kind);
            column.kind = Some(if is_mixed { Kind::Json } else { kind });
            if let Some(text) = value.as_str()
                && !column.has_commas
                && looks_typed(text)
            {
                column.misleading = true;
                column.has_commas = suggests_commas(text);
            }
        }
    }

    /// A surveyed row's values, in the order of the columns.
    pub fn arrange(&self, row: Row) -> Vec<Value> {
        let mut cells = vec![Value::Null; self.columns.len()];
        for (name, value) in row {
            if let Some(&at) = self.positions.get(&*name) {
                cells[at] = value;
            }
        }
        cells
    }

    fn column(&mut self, name: &str) -> &mut Column {
        let at = self.positions.get(name).copied().unwrap_or_else(|| {
            self.positions.insert(name.to_owned(), self.columns.len());
            self.columns.push(Column {
                name: name.to_owned(),
                kind: None,
                misleading: false,
                has_commas: false,
            });
            self.columns.len() - 1
        });
        &mut self.columns[at]
    }
}

pub(super) fn node_row(node: Node) -> Row {
    let labels = (!node.extra_labels.is_empty()).then(|| node.labels().collect::<Vec<_>>().into());
    let fields = [("id", node.id), ("type", node.kind), ("name", node.name), ("text", node.text)];
    let mut row = row(fields, node.properties);
    if let Some(labels) = labels {
        row.push(("labels".into(), labels));
    }
    row
}

pub(super) fn edge_row(edge: Edge) -> Row {
    row([("source", edge.source), ("type", edge.kind), ("target", edge.target)], edge.properties)
}

/// A property has a column of its name, or `properties.name` where a field has that name. What no
/// header or cell could spell goes into one column of JSON, `properties`.
fn row<const N: usize>(fields: [(&'static str, String); N], properties: Properties) -> Row {
    let mut row: Row = fields.into_iter().map(|(name, text)| (name.into(), text.into())).collect();
    let mut awkward = Properties::new();
    for (name, value) in properties {
        let plain = name.starts_with(char::is_alphanumeric)
            && !name.ends_with(' ')
            && name.chars().all(|c| c.is_alphanumeric() || " _-./()%".contains(c));
        if !plain || value.is_null() || value.as_str() == Some("") {
            awkward.insert(name, value);
        } else if GRAPH_FIELDS.contains(&name.as_str()) || name == "labels" || name.starts_with("properties")
        {
            row.push((format!("properties.{name}").into(), value));
        } else {
            row.push((name.into(), value));
        }
    }
    if !awkward.is_empty() {
        row.push(("properties".into(), awkward.into()));
    }
    row
}
