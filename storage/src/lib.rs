//! Clew's storage: records, adjacency and a text index in RocksDB.

mod error;
mod model;
mod value;

pub use error::{Error, Result};
pub use model::{Direction, Edge, EdgeKind, EdgeRef, Head, Node, NodeKind, NodeRef};
pub use value::{Properties, Value};
