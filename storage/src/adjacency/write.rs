//! Adding and removing edges. A batch is sorted first, so that each block it touches is rewritten once.

use foldhash::{HashMap, HashSet};

use crate::disk::keys::{self, Block, Signature};
use crate::disk::values;
use crate::{Direction, EdgeRef, Error, Hop, NodeKind, NodeRef, Result, View};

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

/// Splits ascending ends of edges by the run that they belong to.
fn runs_of(ends: &[Block]) -> impl Iterator<Item = &[Block]> {
    ends.chunk_by(|a, b| Block { bound: b.bound, ..*a } == *b)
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
        for run in runs_of(&ends) {
            let (first, growth) = (run[0], self.edit_run(run, present)?);
            if first.direction == Direction::Out {
                *counts.entry((self.head(first.node)?.kind, first.kind, first.neighbor_kind)).or_default() +=
                    growth;
            }
        }
        self.change_counts(&counts)?;
        Ok(counts.values().sum::<i64>().unsigned_abs() as usize)
    }

    /// Neighbours file an edge under a node's type, so a new type moves the far end of each of its edges.
    /// `old_kinds` has the types that are still on file. `check` may stop it.
    pub(crate) fn refile(
        &mut self,
        old_kinds: &HashMap<NodeRef, NodeKind>,
        mut check: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        if old_kinds.is_empty() {
            return Ok(());
        }
        let mut pairs = Vec::new();
        for &node in old_kinds.keys() {
            check()?;
            pairs.extend(self.edges(node, Hop::default())?);
        }
        pairs.sort_unstable();
        pairs.dedup();
        let (mut leaving, mut arriving) = (Vec::new(), Vec::new());
        let mut counts = CountChanges::default();
        for pair @ EdgeRef { source, kind, target } in pairs {
            let (new_source, new_target) = (self.head(source)?.kind, self.head(target)?.kind);
            let old_source = old_kinds.get(&source).copied().unwrap_or(new_source);
            let old_target = old_kinds.get(&target).copied().unwrap_or(new_target);
            for (node, direction, bound, old, new) in [
                (source, Direction::Out, target, old_target, new_target),
                (target, Direction::In, source, old_source, new_source),
            ] {
                if old != new {
                    leaving.push(Block { node, direction, kind, neighbor_kind: old, bound });
                    arriving.push(Block { node, direction, kind, neighbor_kind: new, bound });
                }
            }
            let edges = self.edge_numbers(pair)?.len() as i64;
            *counts.entry((old_source, kind, old_target)).or_default() -= edges;
            *counts.entry((new_source, kind, new_target)).or_default() += edges;
        }
        self.move_ends(leaving, arriving, check)?;
        self.change_counts(&counts)
    }

    fn move_ends(
        &mut self,
        mut leaving: Vec<Block>,
        mut arriving: Vec<Block>,
        mut check: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        leaving.sort_unstable();
        for run in runs_of(&leaving) {
            check()?;
            self.edit_run(run, false)?;
        }
        // The counts say which sorts of run exist at all. Any other needs no lookup, which is most of the cost.
        let mut existing = HashSet::default();
        for count in self.edge_counts()? {
            existing.extend([
                (Direction::Out, count.kind, count.target),
                (Direction::In, count.kind, count.source),
            ]);
        }
        arriving.sort_unstable();
        for run in runs_of(&arriving) {
            check()?;
            if existing.contains(&(run[0].direction, run[0].kind, run[0].neighbor_kind)) {
                self.edit_run(run, true)?;
                continue;
            }
            let neighbors = Vec::from_iter(run.iter().map(|end| end.bound));
            for (block, packed) in cut(Block { bound: Block::LAST, ..run[0] }, &neighbors) {
                self.keyspace.put(block.key(), packed);
            }
        }
        Ok(())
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
