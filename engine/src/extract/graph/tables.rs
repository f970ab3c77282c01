//! What is kept beside the graph: each document's source text, each chunk's facts, and the set of titles.
//! The rows are part of the disk format.

use clewdb_storage::{StoredValue, Table, Transaction, View};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::extract::Document;
use crate::extract::facts::{Facts, Name};

/// By document id.
const DOCUMENTS: Table<DocumentRow> = Table::new(16);
/// By chunk id.
pub(super) const CHUNKS: Table<ChunkRow> = Table::new(17);
/// By key, how many chunks are about it.
pub(super) const TITLES: Table<u64> = Table::new(18);

#[derive(Serialize, Deserialize)]
struct DocumentRow {
    source: String,
    title: Option<String>,
    text: String,
    properties: Vec<(String, StoredValue)>,
    recipe: u64,
    chunks: usize,
    failed: usize,
}

/// All that a chunk has put into the graph.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ChunkRow {
    pub facts: Facts,
    /// The titles that its text spells out and that are not among its facts.
    pub titles: Vec<Name>,
}

/// A document that is in the graph.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stored {
    pub document: Document,
    /// The fingerprint of the settings that it was read with.
    pub recipe: u64,
    pub chunks: usize,
    /// How many of its chunks the extractor failed on.
    pub failed: usize,
}

impl DocumentRow {
    fn into_stored(self, id: String) -> Stored {
        let Self { source, title, text, properties, recipe, chunks, failed } = self;
        let properties = properties.into_iter().map(|(name, value)| (name, value.into())).collect();
        Stored { document: Document { id, source, title, text, properties }, recipe, chunks, failed }
    }
}

/// The document with this id.
pub(crate) fn stored(view: &View, id: &str) -> Result<Option<Stored>> {
    Ok(DOCUMENTS.get(view, id)?.map(|row| row.into_stored(id.to_owned())))
}

/// Every document, in the order of their ids, read as the iterator goes.
pub(crate) fn all_stored(view: &View) -> impl Iterator<Item = Result<Stored>> {
    DOCUMENTS.scan(view, "").map(|entry| Ok(entry.map(|(id, row)| row.into_stored(id))?))
}

pub(super) fn put(tx: &mut Transaction, document: &Document, recipe: u64, chunks: usize, failed: usize) {
    let properties = document.properties.iter().map(|(name, value)| (name.clone(), value.into())).collect();
    let (source, title, text) = (document.source.clone(), document.title.clone(), document.text.clone());
    DOCUMENTS.put(tx, &document.id, &DocumentRow { source, title, text, properties, recipe, chunks, failed });
}

pub(super) fn delete(tx: &mut Transaction, id: &str) {
    DOCUMENTS.delete(tx, id);
}
