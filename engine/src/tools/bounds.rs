//! What `WHERE` lets an agent read of a graph of documents.

use clewdb_storage::{Hop, NodeKind, NodeRef, View};

use crate::Result;
use crate::extract::graph::schema;
use crate::operators::Filter;

/// Documents and their parts must pass the condition, and an entity needs a chunk that does. Nodes of other types
/// stay in sight, since the way to a result may lead through them.
#[derive(Clone, Copy)]
pub(super) struct Bounds<'a> {
    filter: &'a Filter,
    chunk: NodeKind,
}

impl<'a> Bounds<'a> {
    pub fn new(view: &View, filter: Option<&'a Filter>) -> Option<Self> {
        Some(Self { filter: filter?, chunk: view.node_kind(schema::CHUNK)? })
    }

    pub fn admits(self, view: &View, node: NodeRef) -> Result<bool> {
        match view.node_kind_name(view.head(node)?.kind) {
            schema::CHUNK | schema::DOCUMENT | schema::SUMMARY => self.filter.accepts(view, node),
            schema::ENTITY => {
                for chunk in
                    view.neighbors(node, Hop { node_kinds: Some(&[self.chunk]), ..Hop::default() })?
                {
                    if self.filter.accepts(view, chunk)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            _ => Ok(true),
        }
    }

    /// Whether its text, and its relations to others of its kind, are pooled from chunks that may be out of bounds.
    pub fn is_pooled(self, view: &View, node: NodeRef) -> Result<bool> {
        Ok(view.node_kind_name(view.head(node)?.kind) == schema::ENTITY)
    }
}
