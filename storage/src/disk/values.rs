//! Every stored value. These structs are the disk format: changing one needs a new [`FORMAT`] and a migration.

use bincode::Options;
use serde::{Deserialize, Serialize};

use crate::{Error, Head, NodeKind, NodeRef, Properties, Result, Value};

/// The format that this release writes.
pub(crate) const FORMAT: u32 = 2;

fn options() -> impl Options {
    bincode::DefaultOptions::new().with_little_endian().with_varint_encoding().reject_trailing_bytes()
}

pub(crate) fn encode<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    options().serialize(value).expect("disk structs have known lengths, and a Vec takes any write")
}

/// A hash of `value` as it would be stored, and so the same on every machine and in every release.
pub fn digest<T: Serialize + ?Sized>(value: &T) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&encode(value))
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    options().deserialize(bytes).map_err(|error| Error::corrupt(format_args!("undecodable value: {error}")))
}

/// What changes with most commits.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State {
    /// How many commits there have been.
    pub commits: u64,
    pub next_node: u32,
    /// The packed nodes that were written or deleted since the manifest was.
    pub dirty: Vec<u8>,
}

/// One segment of the text index. The manifest is a list of these.
#[derive(Serialize, Deserialize)]
pub(crate) struct ManifestEntry {
    pub file: FileId,
    /// The packed nodes that the segment holds an outdated version of.
    pub dead: Vec<u8>,
}

/// The vectors' model, and their segments.
#[derive(Serialize, Deserialize)]
pub(crate) struct VectorManifest {
    pub model: String,
    pub fingerprint: u128,
    pub width: u32,
    pub segments: Vec<ManifestEntry>,
}

/// A stored file, named by its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileId {
    pub hash: u128,
    pub len: u64,
}

/// The table of contents at the end of a segment's file.
#[derive(Serialize, Deserialize)]
pub(crate) struct SegmentContents {
    /// Each section's name and length, in file order.
    pub sections: Vec<(String, u64)>,
    /// By node type.
    pub totals: Vec<Totals>,
}

/// How many nodes there are of one type, and their summed length in terms.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub nodes: u64,
    pub length: u64,
}

/// A node. Its properties stay encoded until someone asks for them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record<'a> {
    pub kind: u16,
    pub id: &'a str,
    pub name: &'a str,
    pub text: &'a str,
    pub properties: &'a [u8],
}

impl Record<'_> {
    pub fn kind(&self) -> NodeKind {
        NodeKind(self.kind)
    }

    pub fn head(&self) -> Head<'_> {
        Head { id: self.id, kind: self.kind(), name: self.name }
    }
}

/// A [`Value`] as it is stored. bincode cannot read the untagged form that `Value` has for JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredValue(Tagged);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Tagged {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(String),
    List(Vec<StoredValue>),
    Map(Vec<(String, StoredValue)>),
}

impl From<&Value> for StoredValue {
    fn from(value: &Value) -> Self {
        Self(match value {
            Value::Null => Tagged::Null,
            Value::Bool(truth) => Tagged::Bool(*truth),
            Value::Int(number) => Tagged::Int(*number),
            Value::Float(number) => Tagged::Float(*number),
            Value::String(text) => Tagged::String(text.clone()),
            Value::List(items) => Tagged::List(items.iter().map(Self::from).collect()),
            Value::Map(entries) => {
                Tagged::Map(entries.iter().map(|(name, item)| (name.clone(), item.into())).collect())
            }
        })
    }
}

impl From<StoredValue> for Value {
    fn from(stored: StoredValue) -> Self {
        match stored.0 {
            Tagged::Null => Self::Null,
            Tagged::Bool(truth) => Self::Bool(truth),
            Tagged::Int(number) => Self::Int(number),
            Tagged::Float(number) => Self::Float(number),
            Tagged::String(text) => Self::String(text),
            Tagged::List(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Tagged::Map(entries) => {
                Self::Map(entries.into_iter().map(|(name, item)| (name, item.into())).collect())
            }
        }
    }
}

/// No properties are no bytes.
pub(crate) fn encode_properties(properties: &Properties) -> Vec<u8> {
    if properties.is_empty() {
        return Vec::new();
    }
    encode(&properties.iter().map(|(name, value)| (name, StoredValue::from(value))).collect::<Vec<_>>())
}

pub(crate) fn decode_properties(bytes: &[u8]) -> Result<Properties> {
    if bytes.is_empty() {
        return Ok(Properties::new());
    }
    let entries: Vec<(String, StoredValue)> = decode(bytes)?;
    Ok(entries.into_iter().map(|(name, value)| (name, value.into())).collect())
}

/// Packs ascending nodes as the gaps between them, seven bits a byte.
pub(crate) fn pack(nodes: impl IntoIterator<Item = NodeRef>) -> Vec<u8> {
    let (mut bytes, mut previous) = (Vec::with_capacity(16), 0);
    for NodeRef(node) in nodes {
        let mut gap = node - previous;
        previous = node;
        while gap >= 0x80 {
            bytes.push(gap as u8 | 0x80);
            gap >>= 7;
        }
        bytes.push(gap as u8);
    }
    bytes
}

/// Replaces `nodes` with what [`pack`] was given.
pub(crate) fn unpack_into(bytes: &[u8], nodes: &mut Vec<NodeRef>) -> Result<()> {
    let malformed = || Error::corrupt("malformed list of nodes");
    nodes.clear();
    nodes.reserve(bytes.len());
    let (mut node, mut shift) = (0u64, 0);
    for &byte in bytes {
        node += u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            nodes.push(NodeRef(u32::try_from(node).map_err(|_| malformed())?));
            shift = 0;
        } else if shift < 28 {
            shift += 7;
        } else {
            return Err(malformed());
        }
    }
    if shift == 0 { Ok(()) } else { Err(malformed()) }
}

pub(crate) fn unpack(bytes: &[u8]) -> Result<Vec<NodeRef>> {
    let mut nodes = Vec::new();
    unpack_into(bytes, &mut nodes)?;
    Ok(nodes)
}

/// The ascending numbers of a pair's edges are packed as nodes are.
pub(crate) fn pack_numbers(numbers: &[u32]) -> Vec<u8> {
    pack(numbers.iter().copied().map(NodeRef))
}

pub(crate) fn unpack_numbers(bytes: &[u8]) -> Result<Vec<u32>> {
    Ok(unpack(bytes)?.into_iter().map(|NodeRef(number)| number).collect())
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_set, vec};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::tests::config(256))]

        #[test]
        fn packed_nodes_come_back(nodes in btree_set(any::<u32>(), 0..50)) {
            let nodes: Vec<_> = nodes.into_iter().map(NodeRef).collect();
            prop_assert_eq!(unpack(&pack(nodes.clone())).unwrap(), nodes);
        }

        #[test]
        fn any_bytes_unpack_in_order_or_are_called_damaged(bytes in vec(any::<u8>(), 0..40)) {
            match unpack(&bytes) {
                Ok(nodes) => prop_assert!(nodes.is_sorted()),
                Err(error) => prop_assert!(matches!(error, Error::Corrupt(_))),
            }
        }
    }
}
