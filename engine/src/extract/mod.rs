//! Documents in, a graph out: load, chunk, extract, merge.

mod batch;
pub(crate) mod builtin;
pub(crate) mod catalog;
pub(crate) mod chunk;
mod document;
pub(crate) mod facts;
pub(crate) mod graph;
mod load;
mod markdown;
pub(crate) mod sentence;
pub(crate) mod sources;
pub(crate) mod sync;

pub(crate) use document::Document;
pub(crate) use load::inline;
