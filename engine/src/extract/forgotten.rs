//! What was forgotten from a source, so that EXTRACT does not bring it back.
//!
//! Only hashes are kept, since an id may say as much as a text. That of the id catches a document that has been
//! edited since, and that of the text one that has been renamed.

use clewdb_storage::{Transaction, View};
use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_128;

use super::sources;
use crate::Result;
use crate::base::stored;
use crate::base::stored::FORGOTTEN;
use crate::documents;
use crate::documents::Document;

#[derive(Default)]
pub(super) struct Forgotten(HashSet<String>);

fn id_hash(id: &str) -> String {
    format!("i{:032x}", xxh3_128(id.as_bytes()))
}

fn text_hash(document: &Document) -> String {
    format!("t{:032x}", document.text_hash())
}

impl Forgotten {
    pub fn load(view: &View, source: &str) -> Result<Self> {
        let prefix = stored::key(source, "");
        let hashes = FORGOTTEN.scan(view, &prefix).map(|row| Ok(row?.0[prefix.len()..].to_owned()));
        hashes.collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the document `id` was forgotten, and has not been brought back since.
    pub fn has_id(&self, view: &View, id: &str) -> Result<bool> {
        Ok(self.0.contains(&id_hash(id)) && documents::stored(view, id)?.is_none())
    }

    /// The same by its id or its text. A copy that was not forgotten with it stays.
    pub fn has(&self, view: &View, document: &Document) -> Result<bool> {
        if self.0.contains(&text_hash(document)) {
            let stored = documents::stored(view, &document.id)?;
            return Ok(stored.is_none_or(|stored| stored.document.text != document.text));
        }
        self.has_id(view, &document.id)
    }

    pub fn save(&self, tx: &mut Transaction, source: &str) {
        for hash in &self.0 {
            FORGOTTEN.put(tx, &stored::key(source, hash), &());
        }
    }

    /// Removes a source's list, and gives it.
    pub fn take(tx: &mut Transaction, source: &str) -> Result<Self> {
        let forgotten = Self::load(tx.view(), source)?;
        for hash in &forgotten.0 {
            FORGOTTEN.delete(tx, &stored::key(source, hash));
        }
        Ok(forgotten)
    }

    /// Adds a stored document to the list of its source.
    pub fn add(tx: &mut Transaction, document: &Document) -> Result<()> {
        let Document { id, source, .. } = document;
        let mut hashes = HashSet::from_iter([text_hash(document)]);
        let file = sources::file(tx.view(), source, id)?.unwrap_or_default();
        if !sources::is_row_number(id, &file) {
            hashes.insert(id_hash(id));
        }
        Self(hashes).save(tx, source);
        Ok(())
    }
}
