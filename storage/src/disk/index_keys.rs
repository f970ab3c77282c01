//! The keys of property indexes: the index, the class of the value, its bytes, and the node.
//!
//! Byte order never contradicts the order of values, but values that differ may share their bytes: a long string is
//! cut, and an integer is rounded to a float. So whoever reads an index checks each node again.

use super::keys::INDEX_ENTRIES;
use super::values::{self, Record};
use crate::{Error, NodeKind, NodeRef, PropertyIndex, Result, Value, ValueClass};

/// The most bytes of a string in a key.
const LONGEST_STRING: usize = 128;

pub(crate) fn of_index(index: &PropertyIndex) -> Vec<u8> {
    [&[INDEX_ENTRIES][..], &index.number.to_be_bytes()].concat()
}

pub(crate) fn of_class(index: &PropertyIndex, class: ValueClass) -> Vec<u8> {
    let mut key = of_index(index);
    key.push(class as u8);
    key
}

/// What the keys of the nodes with this value start with.
pub(crate) fn of_value(index: &PropertyIndex, value: &Value) -> Vec<u8> {
    let mut key = of_class(index, ValueClass::of(value));
    if let Some(truth) = value.as_bool() {
        key.push(truth.into());
    } else if let Some(number) = value.as_f64() {
        // Adding zero turns -0.0 into 0.0.
        let bits = (number + 0.0).to_bits();
        key.extend(if number < 0.0 { !bits } else { bits | 1 << 63 }.to_be_bytes());
    } else if let Some(text) = value.as_str() {
        key.extend(text.bytes().take_while(|&byte| byte != 0).take(LONGEST_STRING).chain([0]));
    }
    key
}

/// A node's key in each of the `indexes` whose label it has.
pub(crate) fn of_node(
    indexes: &[PropertyIndex],
    node: NodeRef,
    record: &Record<'_>,
    extra_labels: &[NodeKind],
) -> Result<Vec<Vec<u8>>> {
    let has_label =
        |index: &&PropertyIndex| index.label == record.kind() || extra_labels.contains(&index.label);
    let mut indexes = indexes.iter().filter(has_label).peekable();
    if indexes.peek().is_none() {
        return Ok(Vec::new());
    }
    let properties = values::decode_properties(record.properties)?;
    let key = |index: &PropertyIndex| {
        let lowered = index.property.to_lowercase();
        let is_spelled_otherwise =
            || lowered == "name" || properties.keys().any(|name| name.to_lowercase() == lowered);
        let mut key = match (index.property.as_str(), properties.get(&index.property)) {
            ("name", _) if record.name.is_empty() => of_class(index, ValueClass::Unsure),
            ("name", _) => of_value(index, &record.name.into()),
            (_, Some(value)) => of_value(index, value),
            (_, None) if is_spelled_otherwise() => of_class(index, ValueClass::Unsure),
            (_, None) => of_class(index, ValueClass::Missing),
        };
        key.extend(node.0.to_be_bytes());
        key
    };
    Ok(indexes.map(key).collect())
}

/// All of a key before its node, and the node.
pub(crate) fn parse(key: &[u8]) -> Result<(&[u8], NodeRef)> {
    let (value, node) =
        key.split_last_chunk().ok_or_else(|| Error::corrupt("an index has a malformed key"))?;
    Ok((value, NodeRef(u32::from_be_bytes(*node))))
}
