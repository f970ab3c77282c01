//! Nodes and edges: whole, as users write them, and as the small numbers that storage works with.

use crate::{Properties, Value};

/// A node with all that is stored for it. `name` and `text` are searchable.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// Unique in the graph.
    pub id: String,
    /// The node's type, which is its first label.
    pub kind: String,
    /// Its other labels.
    pub extra_labels: Vec<String>,
    /// What it is called.
    pub name: String,
    /// A description or a passage, of any length.
    pub text: String,
    /// Everything else.
    pub properties: Properties,
}

impl Node {
    /// The type of a node that was given none.
    pub const DEFAULT_KIND: &str = "node";

    /// A node of type `node`, named after its id.
    pub fn new(id: impl Into<String>) -> Self {
        let id = id.into();
        let (kind, name) = (Self::DEFAULT_KIND.to_owned(), id.clone());
        Self { id, kind, extra_labels: Vec::new(), name, text: String::new(), properties: Properties::new() }
    }

    /// Sets the type.
    pub fn with_kind(self, kind: impl Into<String>) -> Self {
        Self { kind: kind.into(), ..self }
    }

    /// Adds a label after those that it has.
    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        self.extra_labels.push(label.into());
        self
    }

    /// Its type, and then its other labels.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.kind).chain(&self.extra_labels).map(String::as_str)
    }

    /// Sets the name.
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets the text.
    pub fn with_text(self, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..self }
    }

    /// Sets one property.
    pub fn with_property(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.properties.insert(name.into(), value.into());
        self
    }
}

/// A directed edge. Several may share a source, a type and a target; the property `id` then tells them apart.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Edge {
    /// The id of the node it leaves.
    pub source: String,
    /// The edge's type.
    pub kind: String,
    /// The id of the node it enters.
    pub target: String,
    /// Its properties.
    pub properties: Properties,
}

impl Edge {
    /// An edge with no properties.
    pub fn new(source: impl Into<String>, kind: impl Into<String>, target: impl Into<String>) -> Self {
        Self {
            source: source.into(),
            kind: kind.into(),
            target: target.into(),
            properties: Properties::new(),
        }
    }

    /// Sets one property.
    pub fn with_property(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.properties.insert(name.into(), value.into());
        self
    }
}

/// The id among an edge's properties, as text, so that `7` from one file is `"7"` from another.
pub fn edge_id(properties: &Properties) -> Option<String> {
    properties.get("id").filter(|id| !id.is_null()).map(Value::to_string)
}

/// Which way an edge points, seen from one of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    /// Away from the node.
    Out,
    /// Toward the node.
    In,
}

impl Direction {
    /// The same edge, seen from its other end.
    pub fn reversed(self) -> Self {
        if self == Self::Out { Self::In } else { Self::Out }
    }
}

/// A node's number: dense, in order of creation, and never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeRef(pub u32);

/// The number of a node type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeKind(pub u16);

/// The number of an edge type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EdgeKind(pub u32);

/// A *pair*: the one or more parallel edges that share a source, a type and a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EdgeRef {
    /// The node it leaves.
    pub source: NodeRef,
    /// Its type.
    pub kind: EdgeKind,
    /// The node it enters.
    pub target: NodeRef,
}

impl EdgeRef {
    /// The edge that joins `node` to `other`, pointing in `direction` as seen from `node`.
    pub fn between(node: NodeRef, direction: Direction, kind: EdgeKind, other: NodeRef) -> Self {
        match direction {
            Direction::Out => Self { source: node, kind, target: other },
            Direction::In => Self { source: other, kind, target: node },
        }
    }

    /// The other end, given that `node` is one.
    pub fn far_end(self, node: NodeRef) -> NodeRef {
        if self.source == node { self.target } else { self.source }
    }
}

/// One edge of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NumberedEdge {
    /// Its source, type and target.
    pub pair: EdgeRef,
    /// Tells it from the pair's other edges. The first to be made has 0.
    pub number: u32,
}

/// The short part of a node, which is read without touching its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head<'a> {
    /// The node's id.
    pub id: &'a str,
    /// Its type.
    pub kind: NodeKind,
    /// Its name.
    pub name: &'a str,
}

/// A node and its score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    /// The node.
    pub node: NodeRef,
    /// Higher is better.
    pub score: f32,
}

/// An index on one property of the nodes that have one label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PropertyIndex {
    pub(crate) number: u32,
    /// Unique among the indexes.
    pub name: String,
    /// A node's type, or one of its other labels.
    pub label: NodeKind,
    /// The property. `name` stands for the node's name.
    pub property: String,
}

/// The parts of an index. Each node is in one. Their numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueClass {
    /// The node has the property only in another letter case, or has an empty name.
    Unsure = 0,
    /// True or false.
    Bool = 1,
    /// An integer or a float.
    Number = 2,
    /// Text.
    String = 3,
    /// A list or a map. These are in no order.
    Nested = 4,
    /// The node lacks the property.
    Missing = 5,
}

impl ValueClass {
    pub(crate) fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Missing,
            Value::Bool(_) => Self::Bool,
            Value::Int(_) | Value::Float(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::List(_) | Value::Map(_) => Self::Nested,
        }
    }
}
