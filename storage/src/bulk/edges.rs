//! Writes a load's edges as sorted files, merged with those that their nodes already have.

use std::collections::{BTreeMap, VecDeque};

use tempfile::TempPath;

use super::matching::{self, PairEdge};
use super::sorter::{Keyed, Sorted, Sorter};
use super::{Kinds, Pulse};
use crate::adjacency::write::{CountChanges, cut};
use crate::disk::keys::{self, Block};
use crate::disk::rocks::SortedFile;
use crate::disk::values;
use crate::{Direction, EdgeKind, EdgeRef, Hop, NodeKind, NodeRef, NumberedEdge, Result, View};

/// Why a load names a pair.
#[derive(Clone, Copy)]
pub(super) enum Reason {
    /// One of its nodes gets another type, so its edges only move.
    Refiled,
    /// It must have an edge, however often that is said.
    Triple,
    /// A row without properties.
    BareRow,
    /// A row whose properties are sorted apart.
    Row,
}

/// One end of a pair as a number that sorts as blocks do, but for the neighbour's type: that may yet change. Its
/// lowest 32 bits are left for a [`Reason`].
pub(super) fn end(pair: EdgeRef, direction: Direction) -> u128 {
    let (node, is_in, neighbor) = match direction {
        Direction::Out => (pair.source, 0, pair.target),
        Direction::In => (pair.target, 1, pair.source),
    };
    u128::from(node.0) << 96 | is_in << 95 | u128::from(pair.kind.0) << 64 | u128::from(neighbor.0) << 32
}

fn parse_end(end: u128) -> (NodeRef, Direction, EdgeKind, NodeRef) {
    let direction = if (end >> 95) & 1 == 0 { Direction::Out } else { Direction::In };
    let kind = EdgeKind((end >> 64) as u32 & i32::MAX as u32);
    (NodeRef((end >> 96) as u32), direction, kind, NodeRef((end >> 32) as u32))
}

/// How often a load names one pair, for each [`Reason`].
#[derive(Default)]
struct Mentions([usize; 4]);

impl Mentions {
    fn of(&self, reason: Reason) -> usize {
        self.0[reason as usize]
    }
}

/// What writing the edges gives.
#[derive(Default)]
pub(super) struct WrittenEdges {
    pub files: Vec<TempPath>,
    pub counts: CountChanges,
    pub parallel_counts: BTreeMap<EdgeKind, i64>,
    pub added: u64,
    pub removed: u64,
}

pub(super) struct EdgeWriter<'a> {
    view: &'a View,
    kinds: &'a Kinds,
    /// Whether a pair's rows take the place of its stored edges.
    replace: bool,
    /// The rows' properties, by their outgoing [`end`].
    rows: Sorted<Keyed>,
    blocks: SortedFile<'a>,
    properties: SortedFile<'a>,
    /// The changed lists of edge numbers, by each [`end`]. An empty value deletes one.
    numbers: Sorter<Keyed>,
    /// Room for a group's neighbours with their types, and for one run of them. Reusing it saves two allocations a group.
    by_kind: Vec<(NodeKind, NodeRef)>,
    run: Vec<NodeRef>,
    written: WrittenEdges,
}

impl<'a> EdgeWriter<'a> {
    pub fn new(view: &'a View, kinds: &'a Kinds, rows: Sorter<Keyed>, replace: bool) -> Result<Self> {
        let rocks = view.keyspace.rocks();
        Ok(Self {
            view,
            kinds,
            replace,
            rows: rows.finish()?,
            blocks: rocks.sorted_file(),
            properties: rocks.sorted_file(),
            numbers: Sorter::new(rocks.folder.scratch()),
            by_kind: Vec::new(),
            run: Vec::new(),
            written: WrittenEdges::default(),
        })
    }

    pub fn write(mut self, ends: Sorter<u128>, pulse: &Pulse) -> Result<WrittenEdges> {
        let mut ends = ends.finish()?;
        let (mut group, mut neighbors) = (Vec::new(), Vec::new());
        // Each turn rewrites all of one node's edges of one direction and type.
        while let Some(&first) = ends.peek() {
            group.clear();
            while ends.peek().is_some_and(|end| end >> 64 == first >> 64) {
                group.extend(ends.next()?);
            }
            pulse.advance(group.len() as u64)?;
            let (node, direction, kind, _) = parse_end(first);
            let first_block = Block { kind, ..Block::first(node, direction) };
            let outdated = self.read_blocks(first_block, &mut neighbors)?;
            if direction == Direction::Out {
                self.write_pairs(first_block, &group, &neighbors)?;
            }
            neighbors.extend(group.iter().map(|&end| parse_end(end).3));
            self.write_blocks(first_block, &neighbors, outdated)?;
        }

        let mut numbers = self.numbers.finish()?;
        let mut file = self.view.keyspace.rocks().sorted_file();
        while let Some(Keyed { key, value, .. }) = numbers.next()? {
            let (node, direction, kind, neighbor) = parse_end(key);
            let key = keys::edge_numbers(EdgeRef::between(node, direction, kind, neighbor), direction);
            file.set(&key, (!value.is_empty()).then_some(&value))?;
            pulse.advance(0)?;
        }
        let files = [self.blocks.finish()?, self.properties.finish()?, file.finish()?];
        Ok(WrittenEdges { files: files.into_iter().flatten().collect(), ..self.written })
    }

    /// Gives the stored blocks of a group, puts their ascending neighbours in `neighbors`, and stops counting them.
    fn read_blocks(&mut self, group: Block, neighbors: &mut Vec<NodeRef>) -> Result<VecDeque<Block>> {
        let mut stored = VecDeque::new();
        neighbors.clear();
        if group.node.0 >= self.view.first_new_node {
            return Ok(stored);
        }
        let own_kind = self.view.head(group.node)?.kind;
        let mut blocks = self.view.blocks(group, Block::KIND);
        while let Some((key, packed)) = blocks.next()? {
            let block = Block::parse(key)?;
            let run = values::unpack(packed)?;
            if group.direction == Direction::Out {
                *self.written.counts.entry((own_kind, group.kind, block.neighbor_kind)).or_default() -=
                    run.len() as i64;
            }
            neighbors.extend(run);
            stored.push_back(block);
        }
        neighbors.sort();
        Ok(stored)
    }

    /// Writes the blocks of a group in place of the `outdated` ones, and counts each pair as one edge.
    fn write_blocks(
        &mut self,
        group: Block,
        neighbors: &[NodeRef],
        mut outdated: VecDeque<Block>,
    ) -> Result<()> {
        let (by_kind, run) = (&mut self.by_kind, &mut self.run);
        by_kind.clear();
        for &neighbor in neighbors {
            by_kind.push((self.kinds.of(self.view, neighbor)?, neighbor));
        }
        by_kind.sort_unstable();
        by_kind.dedup();
        for same_kind in by_kind.chunk_by(|a, b| a.0 == b.0) {
            let neighbor_kind = same_kind[0].0;
            if group.direction == Direction::Out {
                let signature = (self.kinds.of(self.view, group.node)?, group.kind, neighbor_kind);
                *self.written.counts.entry(signature).or_default() += same_kind.len() as i64;
            }
            run.clear();
            run.extend(same_kind.iter().map(|&(_, neighbor)| neighbor));
            for (block, packed) in cut(Block { neighbor_kind, bound: Block::LAST, ..group }, run) {
                // A file's keys must ascend, so the old blocks' deletions are interleaved with the new blocks.
                while let Some(old) = outdated.pop_front_if(|old| *old <= block) {
                    if old != block {
                        self.blocks.set(&old.key(), None)?;
                    }
                }
                self.blocks.set(&block.key(), Some(&packed))?;
            }
        }
        outdated.into_iter().try_for_each(|old| self.blocks.set(&old.key(), None))
    }

    /// Writes the edges within each pair that the outgoing `ends` name. `stored` are the targets before the load.
    fn write_pairs(&mut self, group: Block, ends: &[u128], stored: &[NodeRef]) -> Result<()> {
        if !stored.is_empty() && self.view.has_parallel_edges(group.kind) {
            self.recount_parallel_edges(group)?;
        }
        for same_pair in ends.chunk_by(|a, b| a >> 32 == b >> 32) {
            let target = parse_end(same_pair[0]).3;
            let mut mentions = Mentions::default();
            for &end in same_pair {
                mentions.0[end as u32 as usize] += 1;
            }
            let pair = EdgeRef { source: group.node, kind: group.kind, target };
            self.write_pair(pair, &mentions, stored.binary_search(&target).is_ok())?;
        }
        Ok(())
    }

    /// Moves the count of the edges that blocks do not show, from their nodes' old types to the new.
    fn recount_parallel_edges(&mut self, group: Block) -> Result<()> {
        let hop = Hop { direction: Some(Direction::Out), edge_kinds: Some(&[group.kind]), node_kinds: None };
        let mut pairs = Vec::new();
        self.view.parallel_pairs(group.node, hop, |pair, _, numbers| {
            pairs.push((pair, numbers.len() as i64 - 1))
        })?;
        for (pair, parallel) in pairs {
            let old = (self.view.head(pair.source)?.kind, pair.kind, self.view.head(pair.target)?.kind);
            *self.written.counts.entry(old).or_default() -= parallel;
            self.count(pair, parallel)?;
        }
        Ok(())
    }

    fn count(&mut self, pair: EdgeRef, change: i64) -> Result<()> {
        let signature =
            (self.kinds.of(self.view, pair.source)?, pair.kind, self.kinds.of(self.view, pair.target)?);
        *self.written.counts.entry(signature).or_default() += change;
        Ok(())
    }

    fn write_pair(&mut self, pair: EdgeRef, mentions: &Mentions, is_stored: bool) -> Result<()> {
        let with_properties = mentions.of(Reason::Row);
        let mut bare = mentions.of(Reason::BareRow);
        if with_properties + bare == 0 {
            bare = mentions.of(Reason::Triple).min(1);
        }
        // Most pairs are one row, and need no matching.
        match (with_properties, bare, is_stored) {
            (0, 0, _) => return Ok(()),
            (0, 1, true) if !self.replace => return Ok(()),
            (0, 1, false) | (1, 0, false) => {
                self.written.added += 1;
                if with_properties == 1
                    && let Some(row) = self.rows.next()?
                {
                    self.properties
                        .set(&keys::edge_properties(NumberedEdge { pair, number: 0 }), Some(&row.value))?;
                }
                return Ok(());
            }
            _ => {}
        }
        let mut rows = Vec::with_capacity(with_properties + bare);
        for _ in 0..with_properties {
            rows.extend(self.rows.next()?.map(|row| row.value));
        }
        rows.resize(with_properties + bare, Vec::new());
        let before = if is_stored { self.stored_edges(pair)? } else { Vec::new() };
        let mut after = if self.replace { Vec::new() } else { before.clone() };
        let kept = after.len();
        matching::merge(&mut after, rows)?;
        self.written.added += (after.len() - kept) as u64;
        self.written.removed += (before.len() - kept) as u64;
        self.write_difference(pair, &before, &after)
    }

    fn stored_edges(&self, pair: EdgeRef) -> Result<Vec<PairEdge>> {
        let mut edges = Vec::new();
        for edge in self.view.numbered(&[pair])? {
            let properties =
                self.view.keyspace.get(&keys::edge_properties(edge), |bytes| Ok(bytes.to_vec()))?;
            edges.push((edge.number, properties.unwrap_or_default()));
        }
        Ok(edges)
    }

    fn write_difference(&mut self, pair: EdgeRef, before: &[PairEdge], after: &[PairEdge]) -> Result<()> {
        // Each edge's old and new properties.
        let mut versions = BTreeMap::<u32, [&[u8]; 2]>::new();
        for (side, edges) in [before, after].into_iter().enumerate() {
            for (number, properties) in edges {
                versions.entry(*number).or_default()[side] = properties;
            }
        }
        for (number, [old, new]) in versions {
            if old != new {
                let key = keys::edge_properties(NumberedEdge { pair, number });
                self.properties.set(&key, (!new.is_empty()).then_some(new))?;
            }
        }

        // Its blocks count a new pair as edge 0.
        let numbers = |edges: &[PairEdge]| edges.iter().map(|&(number, _)| number).collect::<Vec<_>>();
        let old = if before.is_empty() { vec![0] } else { numbers(before) };
        let new = numbers(after);
        if old == new {
            return Ok(());
        }
        self.count(pair, new.len() as i64 - old.len() as i64)?;
        *self.written.parallel_counts.entry(pair.kind).or_default() +=
            i64::from(new != [0]) - i64::from(old != [0]);
        let value = if new == [0] { Vec::new() } else { values::pack_numbers(&new) };
        for direction in [Direction::Out, Direction::In] {
            self.numbers.push(Keyed { key: end(pair, direction), sequence: 0, value: value.clone() })?;
        }
        Ok(())
    }
}
