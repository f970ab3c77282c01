//! SCHEMA: the types that a graph has, with their counts.

use clewdb_storage::View;

use crate::{Output, Result, Value};

/// The types in use, in name order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Schema {
    /// The node types.
    pub nodes: Vec<NodeCount>,
    /// The edge types, once for each pair of node types that they join.
    pub edges: Vec<EdgeCount>,
}

/// How many nodes have one type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct NodeCount {
    /// The type.
    pub kind: String,
    /// How many.
    pub count: usize,
}

/// How many edges of one type lead from one node type to another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct EdgeCount {
    /// The edges' type.
    pub kind: String,
    /// The type of the nodes that they leave.
    pub source: String,
    /// The type of the nodes that they enter.
    pub target: String,
    /// How many.
    pub count: usize,
}

impl Schema {
    pub(crate) fn of(view: &View) -> Result<Self> {
        let mut nodes = Vec::new();
        for (kind, name) in view.node_kinds() {
            let count = view.node_count(kind)? as usize;
            nodes.extend((count > 0).then(|| NodeCount { kind: name.to_owned(), count }));
        }
        let edges = view.edge_counts()?.into_iter().map(|edges| EdgeCount {
            kind: view.edge_kind_name(edges.kind).to_owned(),
            source: view.node_kind_name(edges.source).to_owned(),
            target: view.node_kind_name(edges.target).to_owned(),
            count: edges.count as usize,
        });
        let mut edges: Vec<_> = edges.collect();
        nodes.sort();
        edges.sort();
        Ok(Self { nodes, edges })
    }

    pub(crate) fn into_output(self) -> Output {
        let node = |NodeCount { kind, count }| {
            vec!["node".into(), Value::Null, kind.into(), Value::Null, count.into()]
        };
        let edge = |EdgeCount { kind, source, target, count }| {
            vec!["edge".into(), source.into(), kind.into(), target.into(), count.into()]
        };
        let rows = self.nodes.into_iter().map(node).chain(self.edges.into_iter().map(edge)).collect();
        Output::table(["kind", "source", "type", "target", "count"], rows)
    }
}
