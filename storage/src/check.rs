//! Verifies that the parts of a commit agree with each other. It reads every key, so RocksDB's checksums run too.
//!
//! Two large sets are compared by the sums of their members' hashes, which takes no memory.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

use crate::adjacency::write::CountChanges;
use crate::disk::keys::{self, Block};
use crate::disk::values::{self, Record};
use crate::error::ensure;
use crate::text::check::Expected;
use crate::{Direction, EdgeKind, EdgeRef, Error, NodeKind, NodeRef, NumberedEdge, Result, View, labels};

impl View {
    /// Fails with [`Error::Corrupt`] at the first fault. `go_on` is told the keys read so far, and may stop it.
    pub fn check(&self, mut go_on: impl FnMut(u64) -> bool) -> Result<()> {
        let (mut cursor, mut read) = (self.keyspace.everything(), 0);
        let (mut text, mut edges) = (Expected::default(), Edges::default());
        let mut extra_labels = ExtraLabels::default();
        let mut index_balance = 0u64;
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
                    if !self.indexes.is_empty() {
                        for key in self.index_keys(&self.indexes, node)? {
                            index_balance = index_balance.wrapping_add(xxh3_64(&key));
                        }
                    }
                    records += 1;
                }
                keys::BLOCKS => edges.add(self, Block::parse(key)?, &values::unpack(value)?)?,
                keys::EDGE_PROPERTIES => {
                    values::decode_properties(value)?;
                    edges.check_exists(self, keys::parse_edge_properties(key)?)?;
                }
                keys::EDGE_NUMBERS => edges.add_numbers(self, key, value)?,
                keys::NODE_LABELS => {
                    extra_labels.add(self, keys::parse_node(key)?, &labels::decode(value)?)?
                }
                keys::LABELLED_NODES => {
                    extra_labels.balance = extra_labels.balance.wrapping_sub(xxh3_64(key))
                }
                keys::INDEX_ENTRIES => index_balance = index_balance.wrapping_sub(xxh3_64(key)),
                _ => {}
            }
        }
        let indexed = self.nodes(None)?.len();
        ensure(ids == records && indexed == records, || {
            format!("{records} nodes have {ids} ids, and {indexed} are indexed")
        })?;
        ensure(edges.balance == 0, || "an edge is stored at only one of its ends".into())?;
        let stored = self
            .edge_counts()?
            .into_iter()
            .map(|group| ((group.source, group.kind, group.target), group.count as i64));
        ensure(stored.collect::<CountChanges>() == edges.counts, || "the counts of edges are wrong".into())?;
        ensure(*self.parallel_counts.all() == edges.parallel, || {
            "the counts of parallel edges are wrong".into()
        })?;
        ensure(extra_labels.balance == 0 && *self.label_counts.all() == extra_labels.counts, || {
            "the nodes' labels and their index disagree".into()
        })?;
        ensure(index_balance == 0, || "a property index and the nodes disagree".into())?;
        self.files().verify()?;
        text.verify(self.index.corpus()?)?;
        self.verify_vectors()
    }
}

#[derive(Default)]
struct Edges {
    counts: CountChanges,
    /// Each edge's hash is added at one end and subtracted at the other.
    balance: u64,
    previous: Option<Block>,
    parallel: BTreeMap<EdgeKind, u64>,
    /// The pair whose properties were last seen, and the numbers of its edges.
    last_pair: Option<(EdgeRef, Vec<u32>)>,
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
            let pair = EdgeRef::between(block.node, block.direction, block.kind, neighbor);
            self.weigh(&keys::edge_numbers(pair, Direction::Out), block.direction);
        }
        if block.direction == Direction::Out {
            *self.counts.entry((head.kind, block.kind, block.neighbor_kind)).or_default() +=
                neighbors.len() as i64;
        }
        Ok(())
    }

    fn weigh(&mut self, bytes: &[u8], direction: Direction) {
        self.balance = match direction {
            Direction::Out => self.balance.wrapping_add(xxh3_64(bytes)),
            Direction::In => self.balance.wrapping_sub(xxh3_64(bytes)),
        };
    }

    fn check_exists(&mut self, view: &View, NumberedEdge { pair, number }: NumberedEdge) -> Result<()> {
        let numbers = match self.last_pair.take() {
            Some((last, numbers)) if last == pair => numbers,
            _ if view.has_edge(pair)? => view.edge_numbers(pair)?,
            _ => Vec::new(),
        };
        ensure(numbers.binary_search(&number).is_ok(), || "a missing edge has properties".into())?;
        self.last_pair = Some((pair, numbers));
        Ok(())
    }

    fn add_numbers(&mut self, view: &View, key: &[u8], packed: &[u8]) -> Result<()> {
        let (pair, direction) = keys::parse_edge_numbers(key)?;
        let numbers = values::unpack_numbers(packed)?;
        let is_sound = !numbers.is_empty() && numbers != [0] && numbers.is_sorted_by(|a, b| a < b);
        ensure(is_sound && view.has_edge(pair)?, || "parallel edges are misfiled".into())?;
        self.weigh(&[&keys::edge_numbers(pair, Direction::Out), packed].concat(), direction);
        if direction == Direction::Out {
            let signature = (view.head(pair.source)?.kind, pair.kind, view.head(pair.target)?.kind);
            *self.counts.entry(signature).or_default() += numbers.len() as i64 - 1;
            *self.parallel.entry(pair.kind).or_default() += 1;
        }
        Ok(())
    }
}

#[derive(Default)]
struct ExtraLabels {
    counts: BTreeMap<(NodeKind, NodeKind), u64>,
    /// A hash is added for each label of a node, and subtracted for each node of a label.
    balance: u64,
}

impl ExtraLabels {
    fn add(&mut self, view: &View, node: NodeRef, labels: &[NodeKind]) -> Result<()> {
        let head = view.head(node)?;
        for &label in labels {
            let is_known = usize::from(label.0) < view.node_kinds.all().len();
            ensure(is_known && label != head.kind, || format!("the node {:?} has a wrong label", head.id))?;
            *self.counts.entry((label, head.kind)).or_default() += 1;
            self.balance = self.balance.wrapping_add(xxh3_64(&keys::labelled_node(label, node)));
        }
        Ok(())
    }
}
