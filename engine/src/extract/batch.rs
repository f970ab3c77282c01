//! Commits documents a batch at a time, each batch whole, and only what differs from the graph.

use std::path::{Path, PathBuf};

use clewdb_storage::{Store, Transaction};

use super::{Document, graph, sources};
use crate::job::Job;
use crate::settings::Settings;
use crate::{Code, Error, Output, Result};

/// How much text one commit takes. Larger batches are faster, and lose more to an interruption.
const BATCH_BYTES: usize = 8 << 20;

/// What a statement did to the documents.
#[derive(Default)]
pub(super) struct Summary {
    added: usize,
    replaced: usize,
    unchanged: usize,
    removed: usize,
    /// Files and records that gave no document.
    pub skipped: usize,
    /// Those of the added and replaced documents.
    chunks: usize,
}

pub(super) struct Batch<'a> {
    store: &'a Store,
    settings: &'a Settings,
    job: &'a Job,
    /// Each with the name of its file.
    documents: Vec<(Document, String)>,
    bytes: usize,
    /// The sources that the statement reads. A document may move between them.
    reading: &'a [String],
    /// Documents that seem to have moved. That is certain only when all has been read.
    moving: Vec<(Document, String)>,
    pub summary: Summary,
}

impl<'a> Batch<'a> {
    pub fn new(store: &'a Store, settings: &'a Settings, job: &'a Job, reading: &'a [String]) -> Self {
        let (documents, moving, summary) = Default::default();
        Self { store, settings, job, documents, bytes: 0, reading, moving, summary }
    }

    /// Adds a document whose id the statement has not had before.
    pub fn add(&mut self, document: Document, file: &str) -> Result<()> {
        // Each document has a cost of its own, however short it is.
        self.bytes += document.text.len() + 64;
        self.documents.push((document, file.to_owned()));
        if self.bytes < BATCH_BYTES { self.job.check() } else { self.commit(self.store.begin()?, None) }
    }

    /// Commits the rest, and removes the documents that `gone` lists by source and id.
    pub fn finish(
        mut self,
        gone: impl FnOnce(&Transaction) -> Result<Vec<(String, String)>>,
    ) -> Result<Output> {
        let transaction = self.store.begin()?;
        let gone = gone(&transaction)?;
        self.documents.append(&mut self.moving);
        self.commit(transaction, Some(gone))?;
        let Summary { added, replaced, unchanged, removed, skipped, chunks } = self.summary;
        Ok(Output::counts([
            ("added", added),
            ("replaced", replaced),
            ("unchanged", unchanged),
            ("removed", removed),
            ("skipped", skipped),
            ("chunks", chunks),
        ]))
    }

    /// `gone` comes with the last batch.
    fn commit(&mut self, mut transaction: Transaction, gone: Option<Vec<(String, String)>>) -> Result<()> {
        let Summary { added, replaced, unchanged, .. } = self.summary;
        let done = added + replaced + unchanged;
        self.job.progress(
            "extracting documents",
            done as u64,
            gone.as_ref().map(|_| (done + self.documents.len()) as u64),
        )?;
        let (mut put, mut refiled) = (Vec::new(), false);
        for (mut document, mut file) in std::mem::take(&mut self.documents) {
            let Some(old) = graph::stored(transaction.view(), &document.id)? else {
                sources::put(&mut transaction, &document.source, &document.id, &file);
                self.summary.added += 1;
                put.push(document);
                continue;
            };
            let holder = &old.document.source;
            let old_file = sources::file(transaction.view(), holder, &document.id)?.unwrap_or_default();
            if *holder != document.source {
                if location(holder, &old_file) == location(&document.source, &file) {
                    // The same file, reached by itself and through its folder, belongs to the folder.
                    if holder.len() < document.source.len() {
                        (document.source, file) = (holder.clone(), old_file.clone());
                    }
                } else if !self.reading.contains(holder) {
                    return Err(held_elsewhere(&document, holder));
                } else if gone.is_none() {
                    self.moving.push((document, file));
                    continue;
                }
            }
            if (holder, &old_file) != (&document.source, &file) {
                sources::delete(&mut transaction, holder, &document.id);
                sources::put(&mut transaction, &document.source, &document.id, &file);
                refiled = true;
            }
            let is_there = transaction.view().find(&document.id)?.is_some();
            if old.document == document && old.chunk_size == self.settings.chunk_size && is_there {
                self.summary.unchanged += 1;
            } else {
                self.summary.replaced += 1;
                put.push(document);
            }
        }
        let mut remove = Vec::new();
        for (source, id) in gone.into_iter().flatten() {
            sources::delete(&mut transaction, &source, &id);
            remove.push(id);
        }
        self.bytes = 0;
        if put.is_empty() && remove.is_empty() && !refiled {
            return Ok(());
        }
        self.summary.removed += remove.len();
        self.summary.chunks += graph::apply(&mut transaction, &put, &remove, self.settings.chunk_size)?;
        self.job.check()?;
        Ok(transaction.commit()?)
    }
}

/// Where the file lies, for a source that is a path.
fn location(source: &str, file: &str) -> PathBuf {
    let source = Path::new(source);
    if source.ends_with(file) { source.to_owned() } else { source.join(file) }
}

fn held_elsewhere(document: &Document, holder: &str) -> Error {
    let (new, old) = (sources::describe(&document.source), sources::describe(holder));
    Error::new(
        Code::Conflict,
        format!("{new} has a document {:?}, and {old} already holds that id", document.id),
    )
    .with_help(
        "name a source with AS, which goes before its ids; or FORGET the earlier document or its SOURCE",
    )
}
