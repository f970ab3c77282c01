//! SCHEMA: the types that a graph has, with their counts.

use std::collections::BTreeMap;

use clewdb_storage::View;

use crate::{Output, Result, Value};

/// The types in use, in name order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Schema {
    /// The node types.
    pub nodes: Vec<NodeCount>,
    /// The labels that nodes have beside their type, and how many have each in that way.
    pub labels: Vec<NodeCount>,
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
            if count > 0 {
                nodes.push(NodeCount { kind: name.to_owned(), count });
            }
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
        let mut labels = BTreeMap::<&str, usize>::new();
        for one in view.label_counts() {
            *labels.entry(view.node_kind_name(one.label)).or_default() += one.count as usize;
        }
        let labels =
            labels.into_iter().map(|(name, count)| NodeCount { kind: name.to_owned(), count }).collect();
        Ok(Self { nodes, labels, edges })
    }

    /// A warning for each described name that is nearly a type's. Others may be properties, or types still to come.
    pub(crate) fn misspelt_types(
        &self,
        descriptions: &BTreeMap<String, String>,
    ) -> impl Iterator<Item = String> {
        let node_types = self.nodes.iter().chain(&self.labels).map(|nodes| nodes.kind.as_str());
        let types = Vec::from_iter(node_types.chain(self.edges.iter().map(|edges| edges.kind.as_str())));
        descriptions.keys().filter_map(move |name| {
            if types.contains(&name.as_str()) {
                return None;
            }
            let meant = clewdb_query::nearest(name, types.iter().copied())?;
            Some(format!(
                "{name:?} is no type, so its description is only for a property; did you mean {meant:?}?"
            ))
        })
    }

    /// It has a column of descriptions if the user has given any.
    pub(crate) fn into_output(self, descriptions: &BTreeMap<String, String>) -> Output {
        let mut rows = Vec::new();
        for (what, counts) in [("node", self.nodes), ("label", self.labels)] {
            for NodeCount { kind, count } in counts {
                rows.push(vec![what.into(), Value::Null, kind.into(), Value::Null, count.into()]);
            }
        }
        for EdgeCount { kind, source, target, count } in self.edges {
            rows.push(vec!["edge".into(), source.into(), kind.into(), target.into(), count.into()]);
        }
        let mut columns = vec!["kind", "source", "type", "target", "count"];
        if !descriptions.is_empty() {
            columns.push("description");
            for row in &mut rows {
                row.push(row[2].as_str().and_then(|name| descriptions.get(name)).cloned().into());
            }
        }
        Output::table(columns, rows)
    }
}
