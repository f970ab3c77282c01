//! What the typed reads return.

use std::ops::Deref;

use clewdb_storage::{NodeRef, View};

use crate::operators::Rows;
use crate::{Edge, Result, Value};

/// A node that a read found. [`Database::node`](crate::Database::node) has its text and properties.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Its id.
    pub id: String,
    /// Its type.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// Its score, if the read ranks.
    pub score: Option<f64>,
    /// The edges that led to it, without their properties.
    pub edges: Vec<Edge>,
}

/// Nodes in rank order. It derefs to a slice.
#[derive(Clone, Debug, PartialEq)]
pub struct Hits {
    hits: Vec<Hit>,
    total: Option<usize>,
    trace: Option<Value>,
    pub(super) warnings: Vec<String>,
}

impl Hits {
    pub(super) fn new(view: &View, rows: Rows) -> Result<Self> {
        let mut hits = Vec::with_capacity(rows.rows.len());
        // Most rows were reached from one node, whose id is then read once.
        let mut start: Option<(NodeRef, &str)> = None;
        for (row, node) in rows.rows.iter().filter_map(|row| Some((row, row.item.node()?))) {
            let head = view.head(node)?;
            let mut id = |end| match end {
                _ if end == node => Ok(head.id),
                _ if let Some((_, id)) = start.filter(|&(known, _)| known == end) => Ok(id),
                _ => view.head(end).map(|head| start.insert((end, head.id)).1),
            };
            let pairs = row.pair_of_each_edge(view)?;
            let mut edges = Vec::with_capacity(pairs.len());
            for edge in pairs.iter() {
                edges.push(Edge::new(id(edge.source)?, view.edge_kind_name(edge.kind), id(edge.target)?));
            }
            hits.push(Hit {
                id: head.id.to_owned(),
                kind: view.node_kind_name(head.kind).to_owned(),
                name: head.name.to_owned(),
                score: rows.terms.is_some().then_some(row.score.into()),
                edges,
            });
        }
        Ok(Self { hits, total: rows.total, trace: rows.trace, warnings: Vec::new() })
    }

    /// For nodes and neighbours, how many there are before `limit` and `offset`.
    pub fn total(&self) -> Option<usize> {
        self.total
    }

    /// After an exploration, the steps that it took, for each agent.
    pub fn trace(&self) -> Option<&Value> {
        self.trace.as_ref()
    }

    /// What the user should know, although the read succeeded.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Deref for Hits {
    type Target = [Hit];

    fn deref(&self) -> &[Hit] {
        &self.hits
    }
}

impl IntoIterator for Hits {
    type Item = Hit;
    type IntoIter = std::vec::IntoIter<Hit>;

    fn into_iter(self) -> Self::IntoIter {
        self.hits.into_iter()
    }
}

impl<'a> IntoIterator for &'a Hits {
    type Item = &'a Hit;
    type IntoIter = std::slice::Iter<'a, Hit>;

    fn into_iter(self) -> Self::IntoIter {
        self.hits.iter()
    }
}
