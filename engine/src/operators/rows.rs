//! The rows that flow through a pipeline.

use clewdb_storage::{EdgeRef, NodeKind, NodeRef, Scored};

use super::{Column, Filter};
use crate::{Error, Result, Value};

/// What a row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    Node(NodeRef),
    Edge(EdgeRef),
    /// A place in [`Rows::groups`].
    Group(usize),
}

impl Item {
    pub fn node(self) -> Option<NodeRef> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub item: Item,
    pub score: f32,
    /// How many incoming rows lead here.
    pub reached: u32,
    /// The edges by which they do.
    pub edges: Vec<EdgeRef>,
}

impl Row {
    pub fn new(item: Item) -> Self {
        Self { item, score: 0.0, reached: 0, edges: Vec::new() }
    }
}

impl From<NodeRef> for Row {
    fn from(node: NodeRef) -> Self {
        Self::new(Item::Node(node))
    }
}

impl From<Scored> for Row {
    fn from(Scored { node, score }: Scored) -> Self {
        Self { score, ..node.into() }
    }
}

/// What all the rows of one set stand for.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum RowKind {
    #[default]
    Nodes,
    Edges,
    /// The name is that of the field that was counted by.
    Counts(Option<String>),
}

#[derive(Clone, Default)]
pub(crate) struct Rows {
    pub kind: RowKind,
    pub rows: Vec<Row>,
    /// If the rows are ranked, the terms that ranked them.
    pub terms: Option<Vec<String>>,
    /// Whether the rows were reached by edges.
    pub linked: bool,
    /// How many rows there were before any cut, where the source knows and no step has dropped some since.
    pub total: Option<usize>,
    /// Each group's key and count.
    pub groups: Vec<(Value, usize)>,
    /// What `RETURN` chose. It applies at the end, so later steps still see whole rows.
    pub columns: Option<Vec<Column>>,
    /// The steps of the exploration that the rows began with.
    pub trace: Option<Value>,
}

impl Rows {
    pub fn of_nodes(nodes: impl IntoIterator<Item = impl Into<Row>>) -> Self {
        Self { rows: nodes.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn of_edges(edges: impl IntoIterator<Item = EdgeRef>) -> Self {
        let rows = edges.into_iter().map(|edge| Row::new(Item::Edge(edge))).collect();
        Self { kind: RowKind::Edges, rows, ..Self::default() }
    }

    /// The nodes among the rows, in order.
    pub fn nodes(&self) -> Vec<NodeRef> {
        self.rows.iter().filter_map(|row| row.item.node()).collect()
    }

    /// The edges among the rows, in order.
    pub fn edges(&self) -> Vec<EdgeRef> {
        self.rows
            .iter()
            .filter_map(|row| if let Item::Edge(edge) = row.item { Some(edge) } else { None })
            .collect()
    }

    pub fn noun(&self) -> &'static str {
        match self.kind {
            RowKind::Nodes => "nodes",
            RowKind::Edges => "edges",
            RowKind::Counts(_) => "counts",
        }
    }

    /// The nodes, for a `step` that can take nothing else.
    pub fn nodes_for(&self, step: &str) -> Result<Vec<NodeRef>> {
        if self.kind == RowKind::Nodes {
            return Ok(self.nodes());
        }
        let error = Error::invalid(format!("{step} takes nodes, but these rows are {}", self.noun()));
        Err(error.with_help("put it after a source of nodes, such as SEARCH, NODES or NEIGHBORS"))
    }
}

/// `LIMIT` and `OFFSET`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Page {
    pub limit: Option<usize>,
    pub offset: usize,
}

impl Page {
    /// How many rows it takes to fill the page.
    pub fn end(self) -> usize {
        self.limit.map_or(usize::MAX, |limit| limit.saturating_add(self.offset))
    }

    pub fn cut<T>(self, items: &mut Vec<T>) {
        items.truncate(self.end());
        items.drain(..self.offset.min(items.len()));
    }
}

/// `TYPE`, `WHERE`, `LIMIT` and `OFFSET`: which of a source's rows are wanted.
#[derive(Default)]
pub(crate) struct Selection {
    pub kinds: Option<Vec<NodeKind>>,
    pub filter: Option<Filter>,
    pub page: Page,
}
