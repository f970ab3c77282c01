//! The fields of a row, and how each is read.

use std::borrow::Cow;

use clewdb_storage::{EdgeRef, Hop, NodeRef, View};

use super::rows::Row;
use super::{Item, RowKind, Rows, lookup, snippet};
use crate::{Code, Error, Node, Properties, Result, Value};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Field {
    Id,
    Type,
    Name,
    Text,
    Snippet,
    Degree,
    Score,
    Reached,
    Edges,
    Source,
    Target,
    /// A path into the properties; the empty one is all of them.
    Property(Vec<String>),
    /// A field of the edges that led to a node.
    OfEdge(Box<Field>),
    GroupKey,
    Count,
}

impl Field {
    /// What `path` means for rows like these. A name that is no field of theirs is a property.
    pub fn resolve(path: &[String], rows: &Rows) -> Result<Self> {
        let name = path.join(".");
        if let Some(column) = rows.columns.iter().flatten().find(|column| column.name == name) {
            return Ok(column.field.clone());
        }
        let words: Vec<_> = path.iter().map(String::as_str).collect();
        Ok(match (&rows.kind, &words[..]) {
            (RowKind::Counts(_), ["count"]) => Self::Count,
            (RowKind::Counts(Some(key)), _) if *key == name => Self::GroupKey,
            (RowKind::Counts(key), _) => {
                let known = key.as_ref().map_or("count".to_owned(), |key| format!("{key} and count"));
                let error = Error::new(Code::UnknownField, format!("counts have no field {name:?}"));
                return Err(error.with_help(format!("after COUNT the rows hold only {known}")));
            }
            (RowKind::Edges, ["edge", _, ..]) => Self::of_edge(&path[1..]),
            (RowKind::Edges, _) => Self::of_edge(path),
            (_, ["edge", _, ..]) if rows.linked => Self::OfEdge(Self::of_edge(&path[1..]).into()),
            (_, ["edge", _, ..]) => {
                let error = Error::new(
                    Code::UnknownField,
                    format!("no edge led to these rows, so there is no {name}"),
                );
                return Err(error.with_help("use it after NEIGHBORS or PATH, or on EDGES"));
            }
            (_, ["id"]) => Self::Id,
            (_, ["type"]) => Self::Type,
            (_, ["name"]) => Self::Name,
            (_, ["text"]) => Self::Text,
            (_, ["snippet"]) => Self::Snippet,
            (_, ["degree"]) => Self::Degree,
            (_, ["score"]) if rows.terms.is_some() => Self::Score,
            (_, ["reached"]) if rows.linked => Self::Reached,
            (_, ["edges"]) if rows.linked => Self::Edges,
            _ => Self::property(path),
        })
    }

    fn of_edge(path: &[String]) -> Self {
        match path {
            [name] if name == "source" => Self::Source,
            [name] if name == "type" => Self::Type,
            [name] if name == "target" => Self::Target,
            _ => Self::property(path),
        }
    }

    fn property(path: &[String]) -> Self {
        Self::Property(path[usize::from(path.first().is_some_and(|first| first == "properties"))..].to_vec())
    }
}

/// Reads the fields of one row, fetching its record at most once.
pub(crate) struct Cells<'a> {
    view: &'a View,
    rows: &'a Rows,
    row: &'a Row,
    /// The edges that `edge.x` sees. A condition narrows them to one at a time.
    pub(super) edges: &'a [EdgeRef],
    record: Option<Node>,
}

impl<'a> Cells<'a> {
    pub fn new(view: &'a View, rows: &'a Rows, row: &'a Row) -> Self {
        Self { view, rows, row, edges: &row.edges, record: None }
    }

    pub fn get(&mut self, field: &Field) -> Result<Value> {
        match self.row.item {
            Item::Node(node) => self.of_node(node, field),
            Item::Edge(edge) => of_edge(self.view, edge, field),
            Item::Group(at) if *field == Field::Count => Ok(self.rows.groups[at].1.into()),
            Item::Group(at) => Ok(self.rows.groups[at].0.clone()),
        }
    }

    fn record(&mut self, node: NodeRef) -> Result<&Node> {
        let record = self.record.take().map_or_else(|| self.view.node(node), Ok)?;
        Ok(self.record.insert(record))
    }

    fn of_node(&mut self, node: NodeRef, field: &Field) -> Result<Value> {
        let (view, rows) = (self.view, self.rows);
        Ok(match field {
            Field::Id => view.head(node)?.id.into(),
            Field::Type => view.node_kind_name(view.head(node)?.kind).into(),
            Field::Name => view.head(node)?.name.into(),
            Field::Text => self.record(node)?.text.as_str().into(),
            Field::Snippet => {
                snippet::around(&self.record(node)?.text, rows.terms.as_deref().unwrap_or(&[]), 200).into()
            }
            Field::Degree => view.degree(node, Hop::default())?.into(),
            Field::Score => f64::from(self.row.score).into(),
            Field::Reached => self.row.reached.into(),
            Field::Edges => {
                self.row.edges.iter().map(|&edge| edge_value(view, edge)).collect::<Result<Vec<_>>>()?.into()
            }
            Field::Property(path) => property(Cow::Borrowed(&self.record(node)?.properties), path),
            Field::OfEdge(field) => match self.edges {
                [] => Value::Null,
                &[edge] => of_edge(view, edge, field)?,
                edges => {
                    edges.iter().map(|&edge| of_edge(view, edge, field)).collect::<Result<Vec<_>>>()?.into()
                }
            },
            Field::Source | Field::Target | Field::GroupKey | Field::Count => Value::Null,
        })
    }
}

fn of_edge(view: &View, edge: EdgeRef, field: &Field) -> Result<Value> {
    Ok(match field {
        Field::Source => view.head(edge.source)?.id.into(),
        Field::Type => view.edge_kind_name(edge.kind).into(),
        Field::Target => view.head(edge.target)?.id.into(),
        Field::Property(path) => property(Cow::Owned(view.edge_properties(edge)?), path),
        _ => Value::Null,
    })
}

fn edge_value(view: &View, edge: EdgeRef) -> Result<Value> {
    let (edge, mut map) = (lookup::edge_names(view, edge)?, Properties::new());
    for (name, text) in [("source", edge.source), ("target", edge.target), ("type", edge.kind)] {
        map.insert(name.to_owned(), text.into());
    }
    Ok(map.into())
}

fn property(properties: Cow<'_, Properties>, path: &[String]) -> Value {
    let Some((first, inner)) = path.split_first() else { return properties.into_owned().into() };
    let nested = properties
        .get(first)
        .and_then(|value| inner.iter().try_fold(value, |value, name| value.as_map()?.get(name)));
    // A column such as `address.city` is stored under its whole name.
    nested.or_else(|| properties.get(&path.join("."))).cloned().unwrap_or_default()
}
