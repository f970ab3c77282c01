//! The fields of a row, and which of them a name stands for.

use std::sync::Arc;

use super::{Computed, NodeValues, Property, RowKind, Rows};
use crate::{Code, Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Field {
    Id,
    Type,
    Labels,
    /// The property `labels`, as issue trackers and front matter have one, or else the node's labels.
    LabelsOrProperty,
    Name,
    /// The node's text or, for a document, its kept text.
    Text,
    /// The text in the node's record, which is empty for a document.
    StoredText,
    Snippet,
    Degree,
    Score,
    Reached,
    Edges,
    Source,
    Target,
    /// All the properties, as a map.
    Properties,
    Property(Property),
    /// A computed field, by a name that a property may have too. A row that has both is an error.
    Ambiguous(&'static str, Box<Field>),
    /// A field of the edges that led to a node.
    OfEdge(Box<Field>),
    /// A field of the node that an edge leaves.
    OfSource(Box<Field>),
    /// A field of the node that an edge enters.
    OfTarget(Box<Field>),
    /// What an algorithm has worked out.
    NodeValues(NodeValues),
    /// The value at this index of a record.
    Column(usize),
    Computed(Arc<Computed>),
}

impl Field {
    /// What `path` means for rows like these. A name that is no field of theirs is a property.
    pub fn resolve(path: &[String], rows: &Rows) -> Result<Self> {
        let name = path.join(".");
        if let Some(column) = rows.columns.iter().flatten().find(|column| column.name == name) {
            return Ok(column.field.clone());
        }
        if let Some(computed) = rows.computed.iter().find(|computed| computed.name == name) {
            return Ok(Self::NodeValues(computed.clone()));
        }
        let words: Vec<_> = path.iter().map(String::as_str).collect();
        Ok(match (&rows.kind, &words[..]) {
            (RowKind::Records { noun, columns }, _) => {
                let exact = columns.iter().position(|column| *column == name);
                let found =
                    exact.or_else(|| columns.iter().position(|column| column.eq_ignore_ascii_case(&name)));
                return found.map(Self::Column).ok_or_else(|| {
                    Error::new(Code::UnknownField, format!("{noun} have no field {name:?}"))
                        .with_help(format!("these rows hold only {}", columns.join(", ")))
                });
            }
            (RowKind::Edges, ["edge", _, ..]) => Self::of_edge(&words[1..]),
            (RowKind::Edges, _) => Self::of_edge(&words),
            (_, ["edge", _, ..]) if rows.linked => Self::OfEdge(Self::of_edge(&words[1..]).into()),
            (_, ["edge", _, ..]) => {
                let error = Error::new(
                    Code::UnknownField,
                    format!("no edge led to these rows, so there is no {name}"),
                );
                return Err(error.with_help("use it after NEIGHBORS or PATH, or on EDGES"));
            }
            (_, ["score"]) if rows.terms.is_some() => Self::Ambiguous("score", Self::Score.into()),
            (_, ["node", "score"]) if rows.terms.is_some() => Self::Score,
            (_, ["reached"]) if rows.linked => Self::Reached,
            (_, ["edges"]) if rows.linked || rows.trace.is_some() => Self::Edges,
            _ => Self::of_node(&words),
        })
    }

    fn of_node(path: &[&str]) -> Self {
        match path {
            ["id"] => Self::Id,
            ["type"] => Self::Type,
            ["labels"] => Self::LabelsOrProperty,
            ["node", "labels"] => Self::Labels,
            ["name"] => Self::Name,
            ["text"] => Self::Text,
            ["snippet"] => Self::Ambiguous("snippet", Self::Snippet.into()),
            ["degree"] => Self::Ambiguous("degree", Self::Degree.into()),
            ["node", "snippet"] => Self::Snippet,
            ["node", "degree"] => Self::Degree,
            _ => Self::property(path),
        }
    }

    fn of_edge(path: &[&str]) -> Self {
        match path {
            ["source"] => Self::Source,
            ["type"] => Self::Type,
            ["target"] => Self::Target,
            ["source", rest @ ..] => Self::OfSource(Self::of_node(rest).into()),
            ["target", rest @ ..] => Self::OfTarget(Self::of_node(rest).into()),
            _ => Self::property(path),
        }
    }

    fn property(path: &[&str]) -> Self {
        match path {
            ["properties"] => Self::Properties,
            ["properties", rest @ ..] => Self::Property(Property::exact(rest)),
            _ => Self::Property(Property::in_any_case(path)),
        }
    }

    /// Itself or, if it is computed, the fields that it is computed from.
    pub fn inputs(&self) -> Vec<&Self> {
        match self {
            Self::Computed(computed) => {
                computed.inputs.iter().flat_map(|(_, input)| input.inputs()).collect()
            }
            _ => vec![self],
        }
    }

    /// Whether it reads an `edge.x`.
    pub fn sees_edges(&self) -> bool {
        match self {
            Self::Computed(computed) => computed.inputs.iter().any(|(_, input)| input.sees_edges()),
            _ => matches!(self, Self::OfEdge(_)),
        }
    }

    /// Whether its value is a string in every row.
    pub fn is_text(&self) -> bool {
        match self {
            Self::OfEdge(inner) | Self::OfSource(inner) | Self::OfTarget(inner) => inner.is_text(),
            _ => {
                matches!(self, Self::Id | Self::Type | Self::Name | Self::Text | Self::Source | Self::Target)
            }
        }
    }

    /// The property that it reads, of a node or of an edge.
    pub fn as_property(&self) -> Option<&Property> {
        match self {
            Self::Property(property) => Some(property),
            Self::OfEdge(inner) | Self::OfSource(inner) | Self::OfTarget(inner) => inner.as_property(),
            _ => None,
        }
    }
}
