//! From the names that users write to storage's numbers and back, with the nearest name when one is unknown.

use clewdb_storage::{Bm25, EdgeKind, EdgeRef, NodeKind, NodeRef, NumberedEdge, View};

use crate::{Code, Edge, Error, Result};

pub(crate) fn node(view: &View, id: &str) -> Result<NodeRef> {
    if let Some(node) = view.find(id)? {
        return Ok(node);
    }
    // The commonest slip is a node's name, or its id in another case, where its id belongs.
    let mut heads = Vec::new();
    for hit in view.scorer(&view.search_terms(id)?, Bm25::default())?.top(20, None)? {
        heads.push(view.head(hit.node)?);
    }
    let named = clewdb_query::nearest(id, heads.iter().flat_map(|head| [head.id, head.name]));
    let meant = heads.iter().find(|head| named == Some(head.id) || named == Some(head.name));
    let error = Error::new(Code::UnknownNode, format!("this graph has no node {id:?}"));
    Err(error.with_help(match meant {
        Some(head) => format!("did you mean {:?}? SEARCH finds a node's id by its name", head.id),
        None => "SEARCH finds a node's id by its name".to_owned(),
    }))
}

pub(crate) fn node_kind(view: &View, name: &str) -> Result<NodeKind> {
    view.node_kind(name).ok_or_else(|| {
        let error = Error::new(Code::UnknownNodeType, format!("this graph has no node type {name:?}"));
        error.suggest(name, view.node_kinds().map(|(_, name)| name), "SCHEMA lists them all")
    })
}

pub(crate) fn edge_kind(view: &View, name: &str) -> Result<EdgeKind> {
    view.edge_kind(name).ok_or_else(|| {
        let error = Error::new(Code::UnknownEdgeType, format!("this graph has no edge type {name:?}"));
        error.suggest(name, view.edge_kinds().map(|(_, name)| name), "SCHEMA lists them all")
    })
}

/// An edge by names, without its properties.
pub(crate) fn edge_names(view: &View, edge: EdgeRef) -> Result<Edge> {
    Ok(Edge::new(view.head(edge.source)?.id, view.edge_kind_name(edge.kind), view.head(edge.target)?.id))
}

/// All that is stored for an edge.
pub(crate) fn edge(view: &View, edge: NumberedEdge) -> Result<Edge> {
    let mut whole = edge_names(view, edge.pair)?;
    whole.properties = view.properties_of(edge)?;
    Ok(whole)
}
