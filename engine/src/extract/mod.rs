//! Documents in, a graph out.
//!
//! [`sync`] loads a source's files under the options that it remembers, and `compare` keeps those that differ from the
//! graph. A `recipe` chunks them and has the [`builtin`] extractor, a model or the program find each chunk's [`facts`],
//! which [`graph`] merges, a `batch` at a time.

mod batch;
pub(crate) mod builtin;
pub(crate) mod catalog;
pub(crate) mod chunk;
mod compare;
pub(crate) mod deletion;
mod extractor;
pub(crate) mod facts;
mod forgotten;
pub(crate) mod graph;
mod llm;
mod load;
mod media;
mod moves;
pub(crate) mod note;
mod ontology;
pub(crate) mod origin;
mod paid;
mod rebuild;
mod recipe;
mod records;
mod runtime;
mod scan;
mod secrets;
pub(crate) mod share;
mod skips;
mod source;
mod source_options;
pub(crate) mod sources;
mod summary;
pub(crate) mod sync;
mod tally;
mod vocabulary;
pub(crate) mod watched;

pub use extractor::{Extraction, Extractor, Passage};
pub(crate) use load::inline;
pub(crate) use rebuild::{Corpus, Rebuild};
pub(crate) use runtime::Runtime;
pub(crate) use source_options::StatementSettings;
