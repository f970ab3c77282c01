//! Documents in, a graph out: load, chunk, extract, merge.

pub(crate) mod chunk;
mod document;
mod load;
mod markdown;
pub(crate) mod sentence;

pub(crate) use document::Document;
