//! The text index: immutable segments, and a short list of nodes that changed since they were built.
//!
//! [`analyzer`] turns text into terms, and `builder` turns nodes into a `segment`: tantivy's `postings` and a few
//! columns, in one of the `files` that RocksDB stores and a cache maps. `index` says which segments make up a commit,
//! `corpus` is what is live in them, `holders` finds a term there, and `bm25` and `top` rank it.

pub mod analyzer;
pub(crate) mod bm25;
pub(crate) mod builder;
pub(crate) mod check;
mod corpus;
pub(crate) mod files;
mod holders;
pub(crate) mod index;
mod postings;
pub(crate) mod segment;
mod top;
mod vocabulary;
