//! Which documents each source holds, so that EXTRACT can drop those that have left it.
//!
//! A source is named by `AS`, or else by the full path of its file or folder. The documents of
//! `EXTRACT TEXT` share the source with the empty name.

use std::path::Path;
use std::sync::Arc;

use clewdb_storage::{Store, Transaction, View};

use crate::Result;
use crate::base::stored::key;
use crate::base::stored::{FORGOTTEN, SOURCE_OPTIONS, SOURCE_PATHS, SOURCES};
use crate::documents::Document;

/// The latest commit, or none before the first write.
pub(super) fn latest(store: &Store) -> Result<Option<Arc<View>>> {
    match store.view() {
        Err(clewdb_storage::Error::Missing(_)) => Ok(None),
        view => Ok(Some(view?)),
    }
}

/// The source that a path stands for, however it is spelled, and even if it is gone.
pub(super) fn of_path(path: &Path) -> String {
    let full = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = full
        .ancestors()
        .find_map(|there| Some(there.canonicalize().ok()?.join(full.strip_prefix(there).ok()?)));
    resolved.unwrap_or(full).components().collect::<std::path::PathBuf>().to_string_lossy().into_owned()
}

/// A source, for messages.
pub(super) fn describe(source: &str) -> String {
    if source.is_empty() { "EXTRACT TEXT".to_owned() } else { format!("the source {source:?}") }
}

/// The ids of a source's documents, each with the name of its file.
pub(super) fn documents(view: &View, source: &str) -> Result<Vec<(String, String)>> {
    let prefix = key(source, "");
    SOURCES
        .scan(view, &prefix)
        .map(|entry| Ok(entry.map(|(key, file)| (key[prefix.len()..].to_owned(), file))?))
        .collect()
}

/// The name of the file that a source has a document from.
pub(super) fn file(view: &View, source: &str, id: &str) -> Result<Option<String>> {
    Ok(SOURCES.get(view, &key(source, id))?)
}

/// A stored document with the name of its file.
pub(super) fn filed(view: &View, document: Document) -> Result<(Document, String)> {
    let file = file(view, &document.source, &document.id)?.unwrap_or_default();
    Ok((document, file))
}

/// Every source that holds a document, in order.
pub(crate) fn all(view: &View) -> Result<Vec<String>> {
    let mut names = Vec::new();
    let mut from = String::new();
    while let Some(key) = SOURCES.first_key_from(view, &from)? {
        let name = key.split('\0').next().unwrap_or_default();
        from = format!("{name}\u{1}");
        names.push(name.to_owned());
    }
    Ok(names)
}

/// Whether a source holds a document, or remembers anything.
pub(super) fn exists(view: &View, source: &str) -> Result<bool> {
    let prefix = key(source, "");
    Ok(SOURCES.scan(view, &prefix).next().transpose()?.is_some()
        || FORGOTTEN.scan(view, &prefix).next().transpose()?.is_some()
        || SOURCE_OPTIONS.get(view, source)?.is_some()
        || SOURCE_PATHS.get(view, source)?.is_some())
}

/// Whether `id` is that of a record without one of its own, which changes when a row is put before it.
pub(super) fn is_row_number(id: &str, file: &str) -> bool {
    id.rsplit_once('#')
        .is_some_and(|(start, row)| !file.is_empty() && start.ends_with(file) && row.parse::<u64>().is_ok())
}

pub(super) fn put(transaction: &mut Transaction, source: &str, id: &str, file: &String) {
    SOURCES.put(transaction, &key(source, id), file);
}

pub(super) fn delete(transaction: &mut Transaction, source: &str, id: &str) {
    SOURCES.delete(transaction, &key(source, id));
}
