//! Writes, in two halves. Planning checks everything against a view and changes nothing, so a statement that is
//! refused leaves its transaction as it was. Applying can fail only in storage.

use clewdb_query::MAX_NESTING;
use clewdb_storage::{EdgeRef, NodeRef, Transaction, View};

use super::{RowKind, Rows, Scope, lookup};
use crate::{Code, Edge, Error, Node, Properties, Result, Value};

/// A checked write.
pub(crate) enum Write {
    PutNodes(Vec<Node>),
    PutEdge(NodeRef, String, NodeRef, Properties),
    UpdateEdges(Vec<(EdgeRef, Properties)>),
    DeleteNodes(Vec<NodeRef>),
    DeleteEdges(Vec<EdgeRef>),
}

/// How many nodes and edges a write touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Changes {
    pub nodes: usize,
    pub edges: usize,
}

/// Refuses what could not be written out as JSON and read back.
pub(crate) fn check_value(value: &Value, depth: usize) -> Result<()> {
    match value {
        _ if depth > MAX_NESTING => {
            Err(Error::new(Code::Limit, format!("a value nests more than {MAX_NESTING} deep")))
        }
        Value::Float(number) if !number.is_finite() => {
            Err(Error::invalid(format!("{number} is not a number that Clew can hold"))
                .with_help("use null instead"))
        }
        Value::List(items) => items.iter().try_for_each(|item| check_value(item, depth + 1)),
        Value::Map(entries) => entries.values().try_for_each(|item| check_value(item, depth + 1)),
        _ => Ok(()),
    }
}

fn check_name(name: &str, what: &str) -> Result<()> {
    if name.is_empty() { Err(Error::invalid(format!("{what} cannot be empty"))) } else { Ok(()) }
}

/// Lays `changes` over `properties`. Null removes one, so no null is ever stored.
fn merge(properties: &mut Properties, changes: Properties) -> Result<()> {
    changes.values().try_for_each(|value| check_value(value, 0))?;
    properties.extend(changes);
    properties.retain(|_, value| !value.is_null());
    Ok(())
}

/// Takes a node's own `field` out of `changes`. Null stands for its `default`.
pub(crate) fn take_field(changes: &mut Properties, field: &str, default: &str) -> Result<Option<String>> {
    match changes.remove(field) {
        None => Ok(None),
        Some(Value::Null) => Ok(Some(default.to_owned())),
        Some(Value::String(text)) => Ok(Some(text)),
        Some(other) => Err(Error::invalid(format!("a node's {field} must be a string, not {other}"))
            .with_help("put it in quotes")),
    }
}

impl Write {
    pub fn put_node(mut node: Node) -> Result<Self> {
        check_name(&node.id, "a node's id")?;
        check_name(&node.kind, "a node's type")?;
        let properties = std::mem::take(&mut node.properties);
        merge(&mut node.properties, properties)?;
        Ok(Self::PutNodes(vec![node]))
    }

    pub fn put_edge(source: NodeRef, kind: String, target: NodeRef, given: Properties) -> Result<Self> {
        check_name(&kind, "an edge's type")?;
        let mut properties = Properties::new();
        merge(&mut properties, given)?;
        Ok(Self::PutEdge(source, kind, target, properties))
    }

    pub fn delete_edge(view: &View, edge: EdgeRef) -> Result<Self> {
        if view.has_edge(edge)? {
            return Ok(Self::DeleteEdges(vec![edge]));
        }
        let Edge { source, kind, target, .. } = lookup::edge_names(view, edge)?;
        let error =
            Error::new(Code::UnknownEdge, format!("this graph has no edge {source:?} {kind} {target:?}"));
        Err(error.with_help(format!("EDGES OF {source:?} lists that node's edges")))
    }

    /// `| DELETE`.
    pub fn delete(rows: &Rows) -> Result<Self> {
        match rows.kind {
            RowKind::Edges => Ok(Self::DeleteEdges(rows.edges())),
            _ => rows.nodes_for("DELETE").map(Self::DeleteNodes),
        }
    }

    /// `| UPDATE`.
    pub fn update(scope: Scope<'_>, rows: &Rows, changes: &Properties) -> Result<Self> {
        let keys: &[_] = if rows.kind == RowKind::Edges { &["source", "type", "target"] } else { &["id"] };
        if let Some(key) = keys.iter().find(|&&key| changes.contains_key(key)) {
            let error = Error::invalid(format!("the {key} of {} cannot be updated", rows.noun()));
            return Err(error.with_help("PUT the new one and DELETE the old"));
        }
        let edge = |edge| {
            scope.job.check()?;
            let mut properties = scope.view.edge_properties(edge)?;
            merge(&mut properties, changes.clone())?;
            Ok((edge, properties))
        };
        let node = |node| {
            scope.job.check()?;
            let (mut node, mut changes) = (scope.view.node(node)?, changes.clone());
            node.kind = take_field(&mut changes, "type", Node::DEFAULT_KIND)?.unwrap_or(node.kind);
            node.name = take_field(&mut changes, "name", &node.id)?.unwrap_or(node.name);
            node.text = take_field(&mut changes, "text", "")?.unwrap_or(node.text);
            check_name(&node.kind, "a node's type")?;
            merge(&mut node.properties, changes)?;
            Ok(node)
        };
        match rows.kind {
            RowKind::Edges => {
                rows.edges().into_iter().map(edge).collect::<Result<_>>().map(Self::UpdateEdges)
            }
            _ => rows.nodes_for("UPDATE")?.into_iter().map(node).collect::<Result<_>>().map(Self::PutNodes),
        }
    }

    pub fn apply(self, transaction: &mut Transaction) -> Result<Changes> {
        let (nodes, edges) = match self {
            Self::PutNodes(nodes) => {
                nodes.iter().try_for_each(|node| transaction.put_node(node).map(drop))?;
                (nodes.len(), 0)
            }
            Self::PutEdge(source, kind, target, properties) => {
                let edge = EdgeRef { source, kind: transaction.edge_kind(&kind)?, target };
                transaction.add_edges(&[edge])?;
                transaction.set_edge_properties(edge, &properties)?;
                (0, 1)
            }
            Self::UpdateEdges(edges) => {
                edges
                    .iter()
                    .try_for_each(|(edge, properties)| transaction.set_edge_properties(*edge, properties))?;
                (0, edges.len())
            }
            Self::DeleteNodes(nodes) => (nodes.len(), transaction.delete_nodes(&nodes)?),
            Self::DeleteEdges(edges) => (0, transaction.delete_edges(&edges)?),
        };
        Ok(Changes { nodes, edges })
    }
}
