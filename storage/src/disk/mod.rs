//! Bytes on disk: how keys and values are encoded, and how RocksDB and the folder around it are opened.

pub(crate) mod counters;
pub(crate) mod folder;
pub(crate) mod fuzz;
pub(crate) mod keys;
pub(crate) mod keyspace;
pub(crate) mod rocks;
pub(crate) mod trials;
pub(crate) mod values;
