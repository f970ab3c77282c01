//! An embedded graph database for retrieval.

mod error;
mod extract;
mod formats;

pub use clewdb_storage::{Direction, Edge, Node, Properties, Value};
pub use error::{Code, Error, Result};
