//! Edges, stored once at each end.
//!
//! A node's neighbours that share a direction, an edge type and a node type form a *run*. A run is cut into blocks
//! of sorted, packed numbers, so filters skip whole runs and a hub costs one read per few hundred neighbours.
//! Blocks are sets: a neighbour stands for a pair, and `parallel` says how many edges that is.

pub(crate) mod parallel;
mod set;
pub(crate) mod write;

pub use set::NodeSet;

use crate::disk::keys::{self, Block};
use crate::disk::keyspace::Cursor;
use crate::disk::values;
use crate::{Direction, EdgeKind, EdgeRef, Error, NodeKind, NodeRef, Result, View};

/// Which edges to follow. `None` allows all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hop<'a> {
    /// The way they point, seen from the start.
    pub direction: Option<Direction>,
    /// Their types.
    pub edge_kinds: Option<&'a [EdgeKind]>,
    /// The types of the nodes at their far ends.
    pub node_kinds: Option<&'a [NodeKind]>,
}

/// What a group of one node's edges have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Run {
    /// The way they point, seen from that node.
    pub direction: Direction,
    /// Their type.
    pub kind: EdgeKind,
    /// The type of the nodes at their far ends.
    pub neighbor_kind: NodeKind,
}

impl View {
    /// The blocks that share the first `prefix` bytes of `from`'s key, starting there.
    pub(crate) fn blocks(&self, from: Block, prefix: usize) -> Cursor<'_> {
        let key = from.key();
        if from.node.0 >= self.first_new_node {
            self.keyspace.changes_cursor(&key[..prefix], &key)
        } else {
            self.keyspace.cursor(&key[..prefix], &key)
        }
    }

    /// Shows `visit` the edges of `node` that `hop` allows, as ascending neighbours, a part of a run at a time.
    pub fn runs(&self, node: NodeRef, hop: Hop<'_>, mut visit: impl FnMut(Run, &[NodeRef])) -> Result<()> {
        let first = Block::first(node, hop.direction.unwrap_or(Direction::Out));
        let mut cursor = match (hop.direction, hop.edge_kinds) {
            (Some(_), Some(&[kind])) => self.blocks(Block { kind, ..first }, Block::KIND),
            (Some(_), _) => self.blocks(first, Block::DIRECTION),
            (None, _) => self.blocks(first, Block::NODE),
        };
        let mut neighbors = Vec::new();
        while let Some((key, packed)) = cursor.next()? {
            let block = Block::parse(key)?;
            let Block { direction, kind, neighbor_kind, .. } = block;
            if hop.edge_kinds.is_none_or(|kinds| kinds.contains(&kind))
                && hop.node_kinds.is_none_or(|kinds| kinds.contains(&neighbor_kind))
            {
                values::unpack_into(packed, &mut neighbors)?;
                visit(Run { direction, kind, neighbor_kind }, &neighbors);
            } else if block.bound != Block::LAST {
                cursor.seek(&Block { bound: Block::LAST, ..block }.key());
            }
        }
        Ok(())
    }

    /// [`Self::runs`] for each of the ascending `nodes`, in one pass over the edges.
    pub fn runs_of_all<E: From<Error>>(
        &self,
        nodes: &[NodeRef],
        hop: Hop<'_>,
        mut visit: impl FnMut(NodeRef, Run, &[NodeRef]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut cursor = self.keyspace.cursor(&[keys::BLOCKS], &[keys::BLOCKS]);
        let mut nodes = nodes.iter().copied().peekable();
        let mut neighbors = Vec::new();
        while let Some((key, packed)) = cursor.next()? {
            let Block { node, direction, kind, neighbor_kind, .. } = Block::parse(key)?;
            while nodes.next_if(|&wanted| wanted < node).is_some() {}
            let Some(&wanted) = nodes.peek() else { break };
            if wanted > node {
                cursor.seek(&Block::first(wanted, Direction::Out).key());
            } else if hop.direction.is_none_or(|wanted| wanted == direction)
                && hop.edge_kinds.is_none_or(|kinds| kinds.contains(&kind))
                && hop.node_kinds.is_none_or(|kinds| kinds.contains(&neighbor_kind))
            {
                values::unpack_into(packed, &mut neighbors)?;
                visit(node, Run { direction, kind, neighbor_kind }, &neighbors)?;
            }
        }
        Ok(())
    }

    /// The distinct nodes one hop from `node`, ascending.
    pub fn neighbors(&self, node: NodeRef, hop: Hop<'_>) -> Result<Vec<NodeRef>> {
        let mut found = Vec::new();
        self.runs(node, hop, |_, neighbors| found.extend_from_slice(neighbors))?;
        // The stable sort finds the ascending runs and only merges them.
        found.sort();
        found.dedup();
        Ok(found)
    }

    /// The pairs of `node` that `hop` allows. A loop is listed once.
    pub fn edges(&self, node: NodeRef, hop: Hop<'_>) -> Result<Vec<EdgeRef>> {
        let mut edges = Vec::new();
        self.runs(node, hop, |run, neighbors| {
            let seen_as_out =
                |other| other == node && hop.direction.is_none() && run.direction == Direction::In;
            let others = neighbors.iter().filter(|&&other| !seen_as_out(other));
            edges.extend(others.map(|&other| EdgeRef::between(node, run.direction, run.kind, other)));
        })?;
        Ok(edges)
    }

    /// How many edges of `node` `hop` allows. A loop counts at both its ends.
    pub fn degree(&self, node: NodeRef, hop: Hop<'_>) -> Result<usize> {
        let mut degree = 0;
        self.runs(node, hop, |_, neighbors| degree += neighbors.len())?;
        self.parallel_pairs(node, hop, |_, _, numbers| degree += numbers.len() - 1)?;
        Ok(degree)
    }

    /// Whether the pair has an edge.
    pub fn has_edge(&self, edge: EdgeRef) -> Result<bool> {
        let (first, neighbor_kind) =
            (Block::first(edge.source, Direction::Out), self.head(edge.target)?.kind);
        match self
            .blocks(Block { kind: edge.kind, neighbor_kind, bound: edge.target, ..first }, Block::RUN)
            .next()?
        {
            Some((_, packed)) => Ok(values::unpack(packed)?.binary_search(&edge.target).is_ok()),
            None => Ok(false),
        }
    }
}
