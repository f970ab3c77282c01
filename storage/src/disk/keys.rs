//! Every key: a tag byte and then big-endian numbers, so that byte order is numeric order.
//!
//! The small catalogue tags come first and stand together. A bulk load writes one file for all of them and one
//! for each large tag, and RocksDB ingests fastest when those files do not overlap.

use crate::{Direction, EdgeKind, EdgeRef, Error, NodeKind, NodeRef, Result};

pub(crate) const FORMAT: &[u8] = &[0x01, b'f'];
pub(crate) const MANIFEST: &[u8] = &[0x01, b'm'];
pub(crate) const STATE: &[u8] = &[0x01, b's'];
pub(crate) const VECTORS: &[u8] = &[0x01, b'v'];
pub(crate) const NODE_KINDS: u8 = 0x02;
pub(crate) const EDGE_KINDS: u8 = 0x03;
pub(crate) const EDGE_COUNTS: u8 = 0x04;
const TABLES: u8 = 0x05;
pub(crate) const IDS: u8 = 0x10;
pub(crate) const NODES: u8 = 0x11;
pub(crate) const BLOCKS: u8 = 0x12;
pub(crate) const EDGE_PROPERTIES: u8 = 0x13;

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

pub(crate) fn edge_properties(edge: EdgeRef) -> [u8; 13] {
    join(
        EDGE_PROPERTIES,
        &[&edge.source.0.to_be_bytes(), &edge.kind.0.to_be_bytes(), &edge.target.0.to_be_bytes()],
    )
}

pub(crate) fn parse_edge_properties(key: &[u8]) -> Result<EdgeRef> {
    let key = fixed::<13>(key)?;
    let [source, kind, target] = [0, 1, 2].map(|at| u32::from_be_bytes(key[1..].as_chunks().0[at]));
    Ok(EdgeRef { source: NodeRef(source), kind: EdgeKind(kind), target: NodeRef(target) })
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
