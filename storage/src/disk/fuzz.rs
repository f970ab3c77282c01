//! The fuzz target for stored keys and values.

use super::keys::{self, Block};
use super::values::{self, ManifestEntry, Record, SegmentContents, State, VectorManifest};

/// Reads `bytes` as each kind of key and value. Whatever is accepted must be written back as the same thing.
pub fn decode_as_everything(bytes: &[u8]) {
    if let Ok(nodes) = values::unpack(bytes) {
        assert_eq!(values::unpack(&values::pack(nodes.clone())).ok(), Some(nodes));
    }
    if let Ok(properties) = values::decode_properties(bytes) {
        let stored = values::encode_properties(&properties);
        assert!(
            values::decode_properties(&stored).is_ok_and(|again| values::encode_properties(&again) == stored)
        );
    }
    if let Ok(block) = Block::parse(bytes) {
        assert!(Block::parse(&block.key()).is_ok_and(|again| again == block));
    }
    let _ = (keys::parse_node(bytes), keys::parse_edge_count(bytes), keys::parse_edge_properties(bytes));
    let _ =
        (keys::parse_edge_numbers(bytes), keys::parse_parallel_count(bytes), keys::parse_label_count(bytes));
    let _ = (keys::parse_table_row(bytes), keys::parse_file_piece(bytes));
    let _ = (values::decode::<Record<'_>>(bytes), values::decode::<State>(bytes));
    let _ = (values::decode::<Vec<ManifestEntry>>(bytes), values::decode::<VectorManifest>(bytes));
    let _ = values::decode::<SegmentContents>(bytes);
}
