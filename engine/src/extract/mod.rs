//! Documents in, a graph out.
//!
//! [`sync`] loads a source's files, and `batch` keeps those that differ from the graph. A `recipe` chunks them and
//! has the [`builtin`] extractor, a model or the program find each chunk's [`facts`], which [`graph`] merges.

mod batch;
pub(crate) mod builtin;
pub(crate) mod catalog;
pub(crate) mod chunk;
mod document;
mod extractor;
pub(crate) mod facts;
pub(crate) mod graph;
mod llm;
mod load;
mod markdown;
mod ontology;
pub(crate) mod origin;
mod readers;
mod rebuild;
mod recipe;
pub(crate) mod sentence;
mod skips;
pub(crate) mod sources;
mod summary;
pub(crate) mod sync;
mod tally;
mod vocabulary;

pub(crate) use document::Document;
pub use extractor::{Extraction, Extractor, Passage};
pub(crate) use load::inline;
pub(crate) use rebuild::{Corpus, Rebuild};
