//! Every key: a tag byte and then big-endian numbers, so that byte order is numeric order.
//!
//! The small catalogue tags come first and stand together. A bulk load writes one file for all of them and one
//! for each large tag, and RocksDB ingests fastest when those files do not overlap.

use crate::{Direction, EdgeKind, EdgeRef, Error, NodeKind, NodeRef, NumberedEdge, Result};

pub(crate) const FORMAT: &[u8] = &[0x01, b'f'];
pub(crate) const MANIFEST: &[u8] = &[0x01, b'm'];
pub(crate) const STATE: &[u8] = &[0x01, b's'];
pub(crate) const VECTORS: &[u8] = &[0x01, b'v'];
pub(crate) const NODE_KINDS: u8 = 0x02;
pub(crate) const EDGE_KINDS: u8 = 0x03;
pub(crate) const EDGE_COUNTS: u8 = 0x04;
const TABLES: u8 = 0x05;
pub(crate) const PARALLEL_COUNTS: u8 = 0x06;
pub(crate) const LABEL_COUNTS: u8 = 0x07;
pub(crate) const INDEXES: u8 = 0x08;
pub(crate) const IDS: u8 = 0x10;
pub(crate) const NODES: u8 = 0x11;
pub(crate) const BLOCKS: u8 = 0x12;
pub(crate) const EDGE_PROPERTIES: u8 = 0x13;
pub(crate) const EDGE_NUMBERS: u8 = 0x14;
pub(crate) const NODE_LABELS: u8 = 0x15;
pub(crate) const LABELLED_NODES: u8 = 0x16;
/// Their layout is in `index_keys`.
pub(crate) const INDEX_ENTRIES: u8 = 0x17;
/// Only the journal has these keys. A checkpoint moves their values to RocksDB's second column family.
pub(crate) const JOURNALED_FILES: u8 = 0xf0;

fn join<const N: usize>(tag: u8, parts: &[&[u8]]) -> [u8; N] {
    let mut key = [tag; N];
    let mut at = 1;
    for part in parts {
        key[at..at + part.len()].copy_from_slice(part);
        at += part.len();
    }
    key
}

fn fixed<const N: usize>(key: &[u8]) -> Result<[u8; N]> {
    key.try_into().map_err(|_| Error::corrupt(format_args!("malformed key {key:02x?}")))
}

/// The name of type `number`, under [`NODE_KINDS`] or [`EDGE_KINDS`].
pub(crate) fn kind_name(tag: u8, number: u32) -> [u8; 5] {
    join(tag, &[&number.to_be_bytes()])
}

/// Source type, edge type and target type: what edges are counted by.
pub(crate) type Signature = (NodeKind, EdgeKind, NodeKind);

pub(crate) fn edge_count((source, kind, target): Signature) -> [u8; 9] {
    join(EDGE_COUNTS, &[&source.0.to_be_bytes(), &kind.0.to_be_bytes(), &target.0.to_be_bytes()])
}

pub(crate) fn parse_edge_count(key: &[u8]) -> Result<Signature> {
    let [_, s0, s1, kind @ .., t0, t1] = fixed::<9>(key)?;
    let node_kind = |bytes| NodeKind(u16::from_be_bytes(bytes));
    Ok((node_kind([s0, s1]), EdgeKind(u32::from_be_bytes(kind)), node_kind([t0, t1])))
}

pub(crate) fn table_row(table: u8, key: &str) -> Vec<u8> {
    [&[TABLES, table], key.as_bytes()].concat()
}

pub(crate) fn parse_table_row(key: &[u8]) -> Result<&str> {
    let (table, row) = key.split_at(key.len().min(2));
    fixed::<2>(table)?;
    str::from_utf8(row).map_err(Error::corrupt)
}

pub(crate) fn id(id: &str) -> Vec<u8> {
    [&[IDS], id.as_bytes()].concat()
}

pub(crate) fn node(node: NodeRef) -> [u8; 5] {
    join(NODES, &[&node.0.to_be_bytes()])
}

pub(crate) fn parse_node(key: &[u8]) -> Result<NodeRef> {
    let [_, node @ ..] = fixed::<5>(key)?;
    Ok(NodeRef(u32::from_be_bytes(node)))
}

/// Edge 0 has no number in its key, as in format 1.
pub(crate) fn edge_properties(NumberedEdge { pair, number }: NumberedEdge) -> Vec<u8> {
    let parts = [pair.source.0, pair.kind.0, pair.target.0, number].map(u32::to_be_bytes);
    let parts = if number == 0 { &parts[..3] } else { &parts[..] };
    [&[EDGE_PROPERTIES], parts.as_flattened()].concat()
}

pub(crate) fn parse_edge_properties(key: &[u8]) -> Result<NumberedEdge> {
    let (pair, number) = key.split_at(key.len().min(13));
    let pair = fixed::<13>(pair)?;
    let [source, kind, target] = [0, 1, 2].map(|at| u32::from_be_bytes(pair[1..].as_chunks().0[at]));
    Ok(NumberedEdge {
        pair: EdgeRef { source: NodeRef(source), kind: EdgeKind(kind), target: NodeRef(target) },
        number: if number.is_empty() { 0 } else { u32::from_be_bytes(fixed(number)?) },
    })
}

pub(crate) fn parallel_count(kind: EdgeKind) -> [u8; 5] {
    join(PARALLEL_COUNTS, &[&kind.0.to_be_bytes()])
}

pub(crate) fn parse_parallel_count(key: &[u8]) -> Result<EdgeKind> {
    let [_, kind @ ..] = fixed::<5>(key)?;
    Ok(EdgeKind(u32::from_be_bytes(kind)))
}

/// The numbers of a pair's edges, filed under the end that sees them point in `direction`. The key's prefixes have
/// the lengths of a [`Block`]'s, up to [`Block::KIND`].
pub(crate) fn edge_numbers(pair: EdgeRef, direction: Direction) -> [u8; 14] {
    let (node, neighbor) = match direction {
        Direction::Out => (pair.source, pair.target),
        Direction::In => (pair.target, pair.source),
    };
    let direction = [u8::from(direction == Direction::In)];
    join(
        EDGE_NUMBERS,
        &[&node.0.to_be_bytes(), &direction, &pair.kind.0.to_be_bytes(), &neighbor.0.to_be_bytes()],
    )
}

pub(crate) fn parse_edge_numbers(key: &[u8]) -> Result<(EdgeRef, Direction)> {
    let [_, n0, n1, n2, n3, direction, e0, e1, e2, e3, neighbor @ ..] = fixed::<14>(key)?;
    let node = NodeRef(u32::from_be_bytes([n0, n1, n2, n3]));
    let direction = if direction == 0 { Direction::Out } else { Direction::In };
    let kind = EdgeKind(u32::from_be_bytes([e0, e1, e2, e3]));
    Ok((EdgeRef::between(node, direction, kind, NodeRef(u32::from_be_bytes(neighbor))), direction))
}

/// How many nodes of type `kind` have the extra `label`.
pub(crate) fn label_count(label: NodeKind, kind: NodeKind) -> [u8; 5] {
    join(LABEL_COUNTS, &[&label.0.to_be_bytes(), &kind.0.to_be_bytes()])
}

pub(crate) fn parse_label_count(key: &[u8]) -> Result<(NodeKind, NodeKind)> {
    let [_, l0, l1, kind @ ..] = fixed::<5>(key)?;
    Ok((NodeKind(u16::from_be_bytes([l0, l1])), NodeKind(u16::from_be_bytes(kind))))
}

/// [`parse_node`] reads it back.
pub(crate) fn node_labels(node: NodeRef) -> [u8; 5] {
    join(NODE_LABELS, &[&node.0.to_be_bytes()])
}

pub(crate) fn labelled_node(label: NodeKind, node: NodeRef) -> [u8; 7] {
    join(LABELLED_NODES, &[&label.0.to_be_bytes(), &node.0.to_be_bytes()])
}

pub(crate) fn index(number: u32) -> [u8; 5] {
    join(INDEXES, &[&number.to_be_bytes()])
}

pub(crate) fn parse_index(key: &[u8]) -> Result<u32> {
    let [_, number @ ..] = fixed::<5>(key)?;
    Ok(u32::from_be_bytes(number))
}

/// One block of a node's neighbours: those up to `bound` that share a direction, an edge type and a node type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Block {
    pub node: NodeRef,
    pub direction: Direction,
    pub kind: EdgeKind,
    pub neighbor_kind: NodeKind,
    pub bound: NodeRef,
}

impl Block {
    /// The last block of a run takes the largest bound, so one forward seek finds the block for any neighbour.
    pub const LAST: NodeRef = NodeRef(u32::MAX);

    // The lengths of the key's prefixes that end with each field.
    pub const NODE: usize = 5;
    pub const DIRECTION: usize = 6;
    pub const KIND: usize = 10;
    pub const RUN: usize = 12;

    /// The least block that `node` can have in `direction`.
    pub fn first(node: NodeRef, direction: Direction) -> Self {
        Self { node, direction, kind: EdgeKind(0), neighbor_kind: NodeKind(0), bound: NodeRef(0) }
    }

    pub fn key(self) -> [u8; 16] {
        let (node, kind, bound) =
            (self.node.0.to_be_bytes(), self.kind.0.to_be_bytes(), self.bound.0.to_be_bytes());
        let direction = [u8::from(self.direction == Direction::In)];
        join(BLOCKS, &[&node, &direction, &kind, &self.neighbor_kind.0.to_be_bytes(), &bound])
    }

    pub fn parse(key: &[u8]) -> Result<Self> {
        let [_, n0, n1, n2, n3, direction, e0, e1, e2, e3, k0, k1, bound @ ..] = fixed::<16>(key)?;
        Ok(Self {
            node: NodeRef(u32::from_be_bytes([n0, n1, n2, n3])),
            direction: if direction == 0 { Direction::Out } else { Direction::In },
            kind: EdgeKind(u32::from_be_bytes([e0, e1, e2, e3])),
            neighbor_kind: NodeKind(u16::from_be_bytes([k0, k1])),
            bound: NodeRef(u32::from_be_bytes(bound)),
        })
    }
}

pub(crate) fn journaled_file(hash: u128) -> [u8; 17] {
    join(JOURNALED_FILES, &[&hash.to_be_bytes()])
}

/// A piece of a file, in the second column family.
pub(crate) fn file_piece(hash: u128, piece: u32) -> Vec<u8> {
    [&hash.to_be_bytes()[..], &piece.to_be_bytes()].concat()
}

pub(crate) fn parse_file_piece(key: &[u8]) -> Result<(u128, u32)> {
    let [hash @ .., p0, p1, p2, p3] = fixed::<20>(key)?;
    Ok((u128::from_be_bytes(hash), u32::from_be_bytes([p0, p1, p2, p3])))
}

/// The least key above all that start with `prefix`. No tag is 0xff, so there always is one.
pub(crate) fn past(prefix: &[u8]) -> Vec<u8> {
    let kept = prefix.iter().rposition(|&byte| byte != 0xff).map_or(0, |last| last + 1);
    let mut key = prefix[..kept].to_vec();
    if let Some(last) = key.last_mut() {
        *last += 1;
    }
    key
}
