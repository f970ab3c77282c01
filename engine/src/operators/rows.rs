//! The rows that flow through a pipeline.

use std::borrow::Cow;

use clewdb_storage::analyzer::Term;
use clewdb_storage::{EdgeRef, NodeKind, NodeRef, NumberedEdge, Scored, View};
use foldhash::HashSet;

use super::{Column, Filter, NodeValues};
use crate::{Error, Result, Value};

/// What a row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Item {
    Node(NodeRef),
    Edge(NumberedEdge),
    /// An index into [`Rows::records`].
    Record(usize),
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
    /// The pairs by which they do.
    pub edges: Vec<EdgeRef>,
    /// The parallel edges of those pairs that a condition has refused, ascending.
    pub refused: Vec<NumberedEdge>,
}

impl Row {
    pub fn new(item: Item) -> Self {
        Self { item, score: 0.0, reached: 0, edges: Vec::new(), refused: Vec::new() }
    }

    /// Each edge that led here.
    pub fn numbered_edges(&self, view: &View) -> Result<Vec<NumberedEdge>> {
        let mut edges = view.numbered(&self.edges)?;
        edges.retain(|edge| self.refused.binary_search(edge).is_err());
        Ok(edges)
    }

    /// The pair of each edge that led here. Most graphs have no parallel edges, and are spared a second list.
    pub fn pair_of_each_edge(&self, view: &View) -> Result<Cow<'_, [EdgeRef]>> {
        if !self.edges.iter().any(|pair| view.has_parallel_edges(pair.kind)) {
            return Ok(Cow::Borrowed(&self.edges));
        }
        Ok(self.numbered_edges(view)?.iter().map(|edge| edge.pair).collect())
    }

    /// Adds the edges that led to the same item on the `other` side of a set operation.
    pub(super) fn merge_edges(&mut self, mut other: Self) {
        if other.edges.is_empty() {
            return;
        }
        let [ours, theirs] =
            [&self.edges, &other.edges].map(|edges| HashSet::from_iter(edges.iter().copied()));
        // An edge stays refused unless the other side has it.
        let has = |pairs: &HashSet<EdgeRef>, side: &Self, edge: &NumberedEdge| {
            pairs.contains(&edge.pair) && side.refused.binary_search(edge).is_err()
        };
        let mut refused = [&self.refused[..], &other.refused[..]].concat();
        refused.retain(|edge| !has(&ours, self, edge) && !has(&theirs, &other, edge));
        refused.sort_unstable();
        self.refused = refused;
        other.edges.retain(|edge| !ours.contains(edge));
        if !other.edges.is_empty() {
            self.reached += other.reached;
        }
        self.edges.append(&mut other.edges);
    }

    /// After one hop, counts the incoming rows from which an edge is left.
    pub(super) fn recount_reached(&mut self) {
        let far_end =
            |edge: &EdgeRef| if self.item == Item::Node(edge.target) { edge.source } else { edge.target };
        let mut starts: Vec<_> = self.edges.iter().map(far_end).collect();
        starts.sort_unstable();
        starts.dedup();
        self.reached = starts.len() as u32;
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
    /// Plain values, such as counts or the rows of `SHOW`.
    Records {
        /// What messages call them.
        noun: &'static str,
        columns: Vec<String>,
    },
}

#[derive(Clone, Default)]
pub(crate) struct Rows {
    pub kind: RowKind,
    pub rows: Vec<Row>,
    /// If the rows are ranked, the terms that ranked them.
    pub terms: Option<Vec<Term>>,
    /// Whether the rows were reached by edges.
    pub linked: bool,
    /// Whether a row's edges are only the last of several hops.
    pub is_multi_hop: bool,
    /// Whether a `WHERE` has chosen among the rows, or among those that led to them.
    pub is_filtered: bool,
    /// Whether a `WHERE` has chosen among the edges that led to the rows.
    pub has_filtered_edges: bool,
    /// How many rows there were before any cut, where the source knows and no step has dropped some since.
    pub total: Option<usize>,
    /// The values of rows that are neither nodes nor edges.
    pub records: Vec<Vec<Value>>,
    /// The fields that the source has worked out.
    pub computed: Vec<NodeValues>,
    /// What `RETURN` chose. It applies at the end, so later steps still see whole rows.
    pub columns: Option<Vec<Column>>,
    /// Whether `*` is among those columns.
    pub returns_all: bool,
    /// The steps of the exploration that the rows began with.
    pub trace: Option<Value>,
}

impl Rows {
    pub fn of_nodes(nodes: impl IntoIterator<Item = impl Into<Row>>) -> Self {
        Self { rows: nodes.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn of_edges(edges: impl IntoIterator<Item = NumberedEdge>) -> Self {
        let rows = edges.into_iter().map(|edge| Row::new(Item::Edge(edge))).collect();
        Self { kind: RowKind::Edges, rows, ..Self::default() }
    }

    pub fn of_records(noun: &'static str, columns: Vec<String>, records: Vec<Vec<Value>>) -> Self {
        let rows = (0..records.len()).map(|at| Row::new(Item::Record(at))).collect();
        Self { kind: RowKind::Records { noun, columns }, rows, records, ..Self::default() }
    }

    /// The columns and values of records that no step has touched.
    pub fn take_records(&mut self) -> (Vec<String>, Vec<Vec<Value>>) {
        let RowKind::Records { columns, .. } = std::mem::take(&mut self.kind) else {
            return Default::default();
        };
        (columns, std::mem::take(&mut self.records))
    }

    /// The nodes among the rows, in order.
    pub fn nodes(&self) -> Vec<NodeRef> {
        self.rows.iter().filter_map(|row| row.item.node()).collect()
    }

    /// The edges among the rows, in order.
    pub fn edges(&self) -> Vec<NumberedEdge> {
        self.rows
            .iter()
            .filter_map(|row| if let Item::Edge(edge) = row.item { Some(edge) } else { None })
            .collect()
    }

    pub fn noun(&self) -> &'static str {
        match self.kind {
            RowKind::Nodes => "nodes",
            RowKind::Edges => "edges",
            RowKind::Records { noun, .. } => noun,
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

impl Selection {
    /// Whether a node passes `TYPE` and `WHERE`.
    pub fn admits(&self, view: &View, node: NodeRef) -> Result<bool> {
        if let Some(kinds) = &self.kinds
            && !kinds.contains(&view.head(node)?.kind)
        {
            return Ok(false);
        }
        self.filter.as_ref().map_or(Ok(true), |filter| filter.accepts(view, node))
    }

    /// The nodes that have one of `labels`, or all. Indexes know only a node's type, so an extra label becomes the
    /// types that its nodes have, and a test of each such node.
    pub fn of_labels(view: &View, labels: Option<Vec<NodeKind>>) -> Self {
        let Some(labels) = labels else { return Self::default() };
        let mut kinds = labels.clone();
        for one in view.label_counts() {
            if labels.contains(&one.label) && !kinds.contains(&one.kind) {
                kinds.push(one.kind);
            }
        }
        let is_wider = kinds.len() > labels.len();
        let filter = is_wider.then(|| Filter::Any(labels.into_iter().map(Filter::HasLabel).collect()));
        Self { kinds: Some(kinds), filter, page: Page::default() }
    }

    /// The labels that it was made of.
    pub fn labels(&self) -> Option<Vec<NodeKind>> {
        self.filter.as_ref().and_then(Filter::required_labels).or_else(|| self.kinds.clone())
    }
}
