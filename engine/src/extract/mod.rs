//! Documents in, a graph out: load, chunk, extract, merge.

pub(crate) mod builtin;
pub(crate) mod chunk;
mod document;
pub(crate) mod facts;
pub(crate) mod graph;
mod load;
mod markdown;
pub(crate) mod sentence;

pub(crate) use document::Document;
