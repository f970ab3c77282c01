//! Bytes on disk, and how processes share them.
//!
//! A small commit is appended to the `journal`. Every process reads `rocks` as it was at the last checkpoint, with the
//! journal's commits laid over it in an `overlay`; together they are a `keyspace`. Only a checkpoint or a compaction
//! opens the `rocks_writer`.

pub(crate) mod counters;
pub(crate) mod folder;
pub(crate) mod fuzz;
pub(crate) mod index_keys;
pub(crate) mod journal;
pub(crate) mod keys;
pub(crate) mod keyspace;
pub(crate) mod lock;
pub(crate) mod overlay;
pub(crate) mod rocks;
pub(crate) mod rocks_writer;
pub(crate) mod trials;
pub(crate) mod values;
