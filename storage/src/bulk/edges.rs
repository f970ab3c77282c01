//! Writes a load's edges as sorted files, merged with those that their nodes already have.

use std::collections::VecDeque;
use std::path::PathBuf;

use super::sorter::{Keyed, Sorter};
use super::{Kinds, Pulse};
use crate::adjacency::write::{CountChanges, cut};
use crate::disk::keys::{self, Block};
use crate::disk::values;
use crate::{Direction, EdgeKind, EdgeRef, NodeKind, NodeRef, Result, View};

/// One end of an edge as a number that sorts as blocks do, but for the neighbour's type: that may yet change.
pub(super) fn end(node: NodeRef, direction: Direction, kind: EdgeKind, neighbor: NodeRef) -> u128 {
    let is_in = u128::from(direction == Direction::In);
    u128::from(node.0) << 96 | is_in << 64 | u128::from(kind.0) << 32 | u128::from(neighbor.0)
}

fn parse_end(end: u128) -> (NodeRef, Direction, EdgeKind, NodeRef) {
    let direction = if (end >> 64) & 1 == 0 { Direction::Out } else { Direction::In };
    (NodeRef((end >> 96) as u32), direction, EdgeKind((end >> 32) as u32), NodeRef(end as u32))
}

pub(super) fn write_blocks(
    view: &View,
    kinds: &Kinds,
    ends: Sorter<u128>,
    pulse: &Pulse,
) -> Result<(Option<PathBuf>, CountChanges)> {
    let (mut ends, mut file) = (ends.finish()?, view.keyspace.rocks().sorted_file("blocks"));
    let (mut counts, mut neighbors, mut run) = (CountChanges::default(), Vec::new(), Vec::new());
    // Each turn rewrites all of one node's edges of one direction and type.
    while let Some(&first) = ends.peek() {
        let (node, direction, kind, _) = parse_end(first);
        let group = Block { kind, ..Block::first(node, direction) };
        neighbors.clear();
        while ends.peek().is_some_and(|end| end >> 32 == first >> 32) {
            let Some(end) = ends.next()? else { break };
            neighbors.push((NodeKind(0), NodeRef(end as u32)));
        }
        pulse.advance(neighbors.len() as u64)?;

        // A file's keys must ascend, so the old blocks' deletions are interleaved with the new blocks.
        let mut outdated = VecDeque::new();
        if node.0 < view.first_new_node {
            let mut blocks = view.blocks(group, Block::KIND);
            while let Some((key, packed)) = blocks.next()? {
                let block = Block::parse(key)?;
                values::unpack_into(packed, &mut run)?;
                neighbors.extend(run.iter().map(|&neighbor| (NodeKind(0), neighbor)));
                if direction == Direction::Out {
                    *counts.entry((view.head(node)?.kind, kind, block.neighbor_kind)).or_default() -=
                        run.len() as i64;
                }
                outdated.push_back(block);
            }
        }
        for (neighbor_kind, neighbor) in &mut neighbors {
            *neighbor_kind = kinds.of(view, *neighbor)?;
        }
        neighbors.sort_unstable();
        neighbors.dedup();
        for same_kind in neighbors.chunk_by(|a, b| a.0 == b.0) {
            let neighbor_kind = same_kind[0].0;
            if direction == Direction::Out {
                *counts.entry((kinds.of(view, node)?, kind, neighbor_kind)).or_default() +=
                    same_kind.len() as i64;
            }
            run.clear();
            run.extend(same_kind.iter().map(|&(_, neighbor)| neighbor));
            for (block, packed) in cut(Block { neighbor_kind, bound: Block::LAST, ..group }, &run) {
                while let Some(old) = outdated.pop_front_if(|old| *old <= block) {
                    if old != block {
                        file.set(&old.key(), None)?;
                    }
                }
                file.set(&block.key(), Some(&packed))?;
            }
        }
        outdated.into_iter().try_for_each(|old| file.set(&old.key(), None))?;
    }
    Ok((file.finish()?, counts))
}

/// `properties` are keyed by each edge's outgoing [`end`].
pub(super) fn write_properties(
    view: &View,
    properties: Sorter<Keyed>,
    pulse: &Pulse,
) -> Result<Option<PathBuf>> {
    let (mut properties, mut file) =
        (properties.finish()?, view.keyspace.rocks().sorted_file("edge-properties"));
    while let Some(Keyed { key, value, .. }) = properties.next_latest()? {
        let (source, _, kind, target) = parse_end(key);
        file.set(&keys::edge_properties(EdgeRef { source, kind, target }), Some(&value))?;
        pulse.advance(0)?;
    }
    file.finish()
}
