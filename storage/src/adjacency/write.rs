//! Adding and removing edges. A batch is sorted first, so that each block it touches is rewritten once.

use foldhash::HashMap;

use crate::disk::keys::{self, Block, Signature};
use crate::disk::values;
use crate::{Direction, EdgeRef, Error, NodeRef, Result, View};

/// The most neighbours in a block. Tests use few, to reach splits with small graphs.
const BLOCK_SIZE: usize = if cfg!(test) { 3 } else { 256 };

/// By how much the count of each kind of edge changes.
pub(crate) type CountChanges = HashMap<Signature, i64>;

/// Cuts ascending `neighbors` into blocks of even size, of which the last is `last`.
pub(crate) fn cut(last: Block, neighbors: &[NodeRef]) -> impl Iterator<Item = (Block, Vec<u8>)> {
    let size = neighbors.len().div_ceil(neighbors.len().div_ceil(BLOCK_SIZE).max(1)).max(1);
    neighbors.chunks(size).map(move |part| {
        let end = part[part.len() - 1];
        let block = if Some(&end) == neighbors.last() { last } else { Block { bound: end, ..last } };
        (block, values::pack(part.iter().copied()))
    })
}

impl View {
    /// Puts each pair in its blocks or takes it out, and counts it as one edge. Returns how many that changed.
    pub(crate) fn set_edges(&mut self, edges: &[EdgeRef], present: bool) -> Result<usize> {
        // Each end of an edge is written as the block that would hold it alone.
        let mut ends = Vec::with_capacity(edges.len() * 2);
        for &EdgeRef { source, kind, target } in edges {
            for (node, direction, bound) in
                [(source, Direction::Out, target), (target, Direction::In, source)]
            {
                ends.push(Block { node, direction, kind, neighbor_kind: self.head(bound)?.kind, bound });
            }
        }
        ends.sort_unstable();
        ends.dedup();
        let mut counts = CountChanges::default();
        for run in ends.chunk_by(|a, b| Block { bound: b.bound, ..*a } == *b) {
            let (first, growth) = (run[0], self.edit_run(run, present)?);
            if first.direction == Direction::Out {
                *counts.entry((self.head(first.node)?.kind, first.kind, first.neighbor_kind)).or_default() +=
                    growth;
            }
        }
        self.change_counts(&counts)?;
        Ok(counts.values().sum::<i64>().unsigned_abs() as usize)
    }

    /// Returns by how much the run grew.
    fn edit_run(&mut self, mut ends: &[Block], present: bool) -> Result<i64> {
        let mut growth = 0;
        while let Some(&first) = ends.first() {
            let (block, mut neighbors) = match self.blocks(first, Block::RUN).next()? {
                Some((key, packed)) => (Block::parse(key)?, values::unpack(packed)?),
                None => (Block { bound: Block::LAST, ..first }, Vec::new()),
            };
            let (here, later) = ends.split_at(ends.partition_point(|end| end.bound <= block.bound));
            ends = later;
            let before = neighbors.len();
            if present {
                neighbors.extend(here.iter().map(|end| end.bound));
                neighbors.sort();
                neighbors.dedup();
            } else {
                neighbors.retain(|neighbor| here.binary_search_by_key(neighbor, |end| end.bound).is_err());
            }
            if neighbors.len() == before {
                continue;
            }
            growth += neighbors.len() as i64 - before as i64;
            if neighbors.is_empty() {
                self.keyspace.delete(block.key());
            }
            for (block, packed) in cut(block, &neighbors) {
                self.keyspace.put(block.key(), packed);
            }
        }
        Ok(growth)
    }

    pub(crate) fn change_counts(&mut self, changes: &CountChanges) -> Result<()> {
        for (&signature, &change) in changes.iter().filter(|(_, change)| **change != 0) {
            let key = keys::edge_count(signature);
            let count: u64 = self.keyspace.get(&key, |bytes| values::decode(bytes))?.unwrap_or(0);
            match count
                .checked_add_signed(change)
                .ok_or_else(|| Error::corrupt("an edge count is too low"))?
            {
                0 => self.keyspace.delete(key),
                count => self.keyspace.put(key, values::encode(&count)),
            }
        }
        Ok(())
    }
}
