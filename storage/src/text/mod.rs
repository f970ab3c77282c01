//! The text index: immutable segments, and a short list of nodes that changed since they were built.
//!
//! [`analyzer`] turns text into terms, and `builder` turns nodes into a `segment`: tantivy's `postings` and a few
//! columns, in one stored file. `index` says which segments make up a commit, and `corpus` is what is live in them.

pub mod analyzer;
pub(crate) mod builder;
pub(crate) mod check;
pub(crate) mod corpus;
pub(crate) mod index;
pub(crate) mod postings;
pub(crate) mod property_words;
pub(crate) mod segment;
mod vocabulary;
