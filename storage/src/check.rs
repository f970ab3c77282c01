//! Verifies that the parts of a commit agree with each other. It reads every key, so RocksDB's checksums run too.
//!
//! Two large sets are compared by the sums of their members' hashes, which takes no memory.

use xxhash_rust::xxh3::xxh3_64;

use crate::adjacency::write::CountChanges;
use crate::disk::keys::{self, Block};
use crate::disk::values::{self, Record};
use crate::text::check::Expected;
use crate::{Direction, EdgeRef, Error, NodeRef, Result, View};

/// Fails with the `fault` unless all is `well`.
pub(crate) fn ensure(well: bool, fault: impl FnOnce() -> String) -> Result<()> {
    if well { Ok(()) } else { Err(Error::Corrupt(fault())) }
}

impl View {
    /// Fails with [`Error::Corrupt`] at the first fault. `go_on` is told the keys read so far, and may stop it.
    pub fn check(&self, mut go_on: impl FnMut(u64) -> bool) -> Result<()> {
        let (mut cursor, mut read) = (self.keyspace.everything(), 0);
        let (mut text, mut edges) = (Expected::default(), Edges::default());
        let (mut ids, mut records) = (0usize, 0usize);
        while let Some((key, value)) = cursor.next()? {
            read += 1;
            if !go_on(read) {
                return Err(Error::Cancelled);
            }
            match key[0] {
                keys::IDS => {
                    let head = self.head(NodeRef(values::decode(value)?))?;
                    ensure(head.id.as_bytes() == &key[1..], || {
                        format!("another id leads to the node {:?}", head.id)
                    })?;
                    ids += 1;
                }
                keys::NODES => {
                    let (node, record) = (keys::parse_node(key)?, values::decode::<Record<'_>>(value)?);
                    let is_known =
                        node.0 < self.next_node && usize::from(record.kind) < self.node_kinds.all().len();
                    ensure(is_known && self.head(node)? == record.head(), || {
                        format!("the text index and the record disagree about the node {:?}", record.id)
                    })?;
                    values::decode_properties(record.properties)?;
                    text.add(node, &record)?;
                    records += 1;
                }
                keys::BLOCKS => edges.add(self, Block::parse(key)?, &values::unpack(value)?)?,
                keys::EDGE_PROPERTIES => {
                    values::decode_properties(value)?;
                    ensure(self.has_edge(keys::parse_edge_properties(key)?)?, || {
                        "a missing edge has properties".into()
                    })?;
                }
                _ => {}
            }
        }
        let indexed = self.nodes(None)?.len();
        ensure(ids == records && indexed == records, || {
            format!("{records} nodes have {ids} ids, and {indexed} are indexed")
        })?;
        ensure(edges.balance == 0, || "an edge is stored at only one of its ends".into())?;
        let stored =
            self.edge_counts()?.into_iter().map(|one| ((one.source, one.kind, one.target), one.count as i64));
        ensure(stored.collect::<CountChanges>() == edges.counts, || "the counts of edges are wrong".into())?;
        text.verify(self)?;
        self.vectors.verify(self)
    }
}

#[derive(Default)]
struct Edges {
    counts: CountChanges,
    /// Each edge's hash is added at one end and subtracted at the other.
    balance: u64,
    previous: Option<Block>,
}

impl Edges {
    fn add(&mut self, view: &View, block: Block, neighbors: &[NodeRef]) -> Result<()> {
        let head = view.head(block.node)?;
        let fault = || format!("the edges of the node {:?} are misfiled", head.id);
        let floor = self
            .previous
            .replace(block)
            .filter(|&previous| Block { bound: block.bound, ..previous } == block);
        let within = neighbors.first().is_some_and(|&first| floor.is_none_or(|floor| floor.bound < first))
            && neighbors.last().is_some_and(|&last| last <= block.bound);
        let is_known = (block.kind.0 as usize) < view.edge_kinds.all().len();
        ensure(within && is_known && neighbors.is_sorted_by(|a, b| a < b), fault)?;
        for &neighbor in neighbors {
            ensure(view.head(neighbor)?.kind == block.neighbor_kind, fault)?;
            let hash = xxh3_64(&keys::edge_properties(EdgeRef::between(
                block.node,
                block.direction,
                block.kind,
                neighbor,
            )));
            self.balance = self.balance.wrapping_add(if block.direction == Direction::Out {
                hash
            } else {
                hash.wrapping_neg()
            });
        }
        if block.direction == Direction::Out {
            *self.counts.entry((head.kind, block.kind, block.neighbor_kind)).or_default() +=
                neighbors.len() as i64;
        }
        Ok(())
    }
}
