//! Clew's storage: nodes, typed edges, a text index and vectors, all kept in RocksDB. It knows no language and no model.
//!
//! A [`Store`] is one folder. It hands out [`View`]s, each an unchanging picture of one commit, and one
//! [`Transaction`] at a time. [`Bulk`] loads graphs larger than memory. `docs/storage.md` has the byte layouts.

mod adjacency;
mod backup;
mod bulk;
mod check;
mod disk;
mod erasure;
mod error;
mod files;
mod indexes;
mod indexing;
mod labels;
mod latest;
mod migration;
mod model;
mod names;
mod property_vectors;
mod scopes;
mod search;
mod shared;
mod similarity;
mod store;
mod table;
mod text;
mod threads;
mod transaction;
mod turn;
mod upkeep;
mod value;
mod vectors;
mod view;

pub use adjacency::{Hop, NodeSet, Run};
pub use bulk::{Bulk, Loaded};
#[doc(hidden)]
pub use disk::fuzz::decode_as_everything;
pub use disk::trials::TrialFolder;
pub use disk::values::{StoredValue, digest};
pub use error::{Error, Result};
pub use labels::LabelCount;
pub use model::{
    Direction, Edge, EdgeKind, EdgeRef, Head, Node, NodeKind, NodeRef, NumberedEdge, PropertyIndex, Scored,
    ValueClass, edge_id,
};
pub use property_vectors::Similarities;
pub use search::bm25::{Bm25, Scorer, TermScores};
pub use store::Store;
pub use table::Table;
pub use text::analyzer;
pub use text::property_words::PropertyValue;
pub use threads::cores;
pub use transaction::Transaction;
pub use value::{Properties, Value};
pub use vectors::{Content, Space, Vector};
pub use view::{EdgeCount, View};

#[cfg(test)]
mod tests;
