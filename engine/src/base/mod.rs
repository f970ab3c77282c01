//! What every other module builds on: errors, results, stored rows and the names of the document graph.

pub(crate) mod error;
pub(crate) mod node;
pub(crate) mod output;
pub(crate) mod parallel;
pub(crate) mod schema;
pub(crate) mod stack;
pub(crate) mod stored;
