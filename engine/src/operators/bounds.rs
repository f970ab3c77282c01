//! What `WHERE` lets an agent read of a graph of documents.

use clewdb_storage::{Hop, NodeKind, NodeRef, View};

use super::Filter;
use crate::Result;
use crate::base::schema;

/// Documents and their parts must pass the condition, and an entity needs a chunk that does. Nodes of other types
/// stay in sight, since the way to a result may lead through them.
#[derive(Clone, Copy)]
pub(crate) struct Bounds<'a> {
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

    /// Whether an edge may be followed to `to`.
    pub fn admits_step(self, view: &View, from: NodeRef, to: NodeRef) -> Result<bool> {
        Ok(!(self.is_pooled(view, from)? && self.is_pooled(view, to)?) && self.admits(view, to)?)
    }

    /// Whether its text, and its relations to others of its kind, are pooled from chunks that may be out of bounds.
    pub fn is_pooled(self, view: &View, node: NodeRef) -> Result<bool> {
        Ok(view.node_kind_name(view.head(node)?.kind) == schema::ENTITY)
    }
}
