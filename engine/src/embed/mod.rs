//! Meaning, beside words: [`fill`] gives every node a vector, and a [`Query`] compares a text with them.

mod fill;
mod query;

pub(crate) use self::fill::{Shelf, fill, prepare};
pub(crate) use self::query::Query;

/// What is embedded of a node.
fn wording(node: &clewdb_storage::Node) -> String {
    if node.text.is_empty() { node.name.clone() } else { format!("{}\n{}", node.name, node.text) }
}
