//! Commits documents a batch at a time, each batch whole, and only what differs from the graph.
//!
//! A batch is compared with the latest commit, then read, which may take a model hours, and only then written. The
//! write lock is held for that last step alone.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clewdb_storage::{self as storage, Store, View};

use super::graph::{self, Reading};
use super::recipe::Recipe;
use super::{Document, sources};
use crate::job::Job;
use crate::models::cache;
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

/// A document that is not in the graph as it should be.
struct Pending {
    document: Document,
    file: String,
    standing: Standing,
}

/// How a document compares with the graph. They are read in this order, so that old failures hold up nothing new.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    New,
    Changed,
    /// Some of its chunks have failed.
    Incomplete,
    /// The same, but from another file.
    Refiled,
    Unchanged,
    /// It seems to have moved from another source. That is certain only when all has been read.
    Moving,
}

/// Lists the documents to remove, by source and id.
type Gone<'a> = &'a mut dyn FnMut(&View) -> Result<Vec<(String, String)>>;

pub(super) struct Batch<'a> {
    store: &'a Store,
    recipe: &'a Recipe<'a>,
    job: &'a Job,
    /// Each with the name of its file.
    documents: Vec<(Document, String)>,
    bytes: usize,
    /// The sources that the statement reads. A document may move between them.
    reading: &'a [String],
    moving: Vec<(Document, String)>,
    /// Whether the documents are the graph's own, so that one which is missing was forgotten meanwhile.
    pub only_replaces: bool,
    pub summary: Summary,
}

impl<'a> Batch<'a> {
    pub fn new(
        store: &'a Store,
        recipe: &'a Recipe<'a>,
        job: &'a Job,
        reading: &'a [String],
    ) -> Result<Self> {
        if store.is_read_only() && !recipe.asker.is_dry() {
            return Err(storage::Error::ReadOnly.into());
        }
        let (documents, moving, summary) = Default::default();
        Ok(Self { store, recipe, job, documents, bytes: 0, reading, moving, only_replaces: false, summary })
    }

    /// Adds a document whose id the statement has not had before.
    pub fn add(&mut self, document: Document, file: &str) -> Result<()> {
        // Each document has a cost of its own, however short it is.
        self.bytes += document.text.len() + 64;
        self.documents.push((document, file.to_owned()));
        if self.bytes < BATCH_BYTES { self.job.check() } else { self.flush(None) }
    }

    /// Commits the rest, and removes the documents that are `gone`.
    pub fn finish(mut self, gone: Gone<'_>) -> Result<Output> {
        self.documents.append(&mut self.moving);
        self.flush(Some(gone))?;
        let Summary { added, replaced, unchanged, removed, skipped, chunks } = self.summary;
        let mut counts = vec![
            ("added", added),
            ("replaced", replaced),
            ("unchanged", unchanged),
            ("removed", removed),
            ("skipped", skipped),
            ("chunks", chunks),
        ];
        if self.recipe.asker.is_dry() {
            let cost = self.recipe.asker.estimate();
            counts.extend([("calls", cost.calls), ("cached_calls", cost.cached)]);
            counts.extend([
                ("prompt_tokens", cost.prompt_tokens),
                ("completion_tokens", cost.completion_tokens),
            ]);
            self.job.warn("this was a dry run: nothing was sent or changed, and the tokens are estimates");
        }
        let (names, counts): (Vec<_>, _) =
            counts.into_iter().map(|(name, count)| (name, count.into())).unzip();
        Ok(self.recipe.report(Output::table(names, vec![counts])))
    }

    fn latest(&self) -> Result<Option<Arc<View>>> {
        match self.store.view() {
            Err(storage::Error::Missing(_)) => Ok(None),
            view => Ok(Some(view?)),
        }
    }

    /// `gone` comes with the last batch.
    fn flush(&mut self, gone: Option<Gone<'_>>) -> Result<()> {
        let Summary { added, replaced, unchanged, .. } = self.summary;
        let done = added + replaced + unchanged;
        let total = gone.is_some().then_some((done + self.documents.len()) as u64);
        self.job.progress("extracting documents", done as u64, total)?;
        let pending = self.compare(gone.is_some())?;
        let to_read = pending.iter().take_while(|one| one.standing < Standing::Refiled);
        let (readings, stop) = self.recipe.read(&to_read.map(|one| &one.document).collect::<Vec<_>>())?;
        let unfinished = readings.iter().filter(|reading| reading.is_none()).count();
        for (one, reading) in pending.iter().zip(&readings) {
            let Summary { added, replaced, chunks, .. } = &mut self.summary;
            *(if one.standing == Standing::New { added } else { replaced }) += usize::from(reading.is_some());
            *chunks += reading.as_ref().map_or(0, |reading| reading.chunks.len());
        }
        if self.recipe.asker.is_dry() {
            if let Some((gone, view)) = gone.zip(self.latest()?) {
                self.summary.removed = gone(&view)?.len();
            }
            return stop.map_or(Ok(()), Err);
        }
        // What was finished before a stop is committed all the same. A run that will resume removes nothing yet, so
        // that a document which was only renamed still finds its replies in the cache.
        let gone = gone.filter(|_| stop.as_ref().is_none_or(|stop| stop.code() == Code::Model));
        self.commit(pending, readings, gone, stop.is_some())?;
        stop.map_or(Ok(()), |stop| Err(self.explain(stop, unfinished)))
    }

    fn compare(&mut self, is_last: bool) -> Result<Vec<Pending>> {
        let (view, mut pending) = (self.latest()?, Vec::new());
        self.bytes = 0;
        for (document, file) in std::mem::take(&mut self.documents) {
            let mut one = Pending { document, file, standing: Standing::New };
            if let Some(view) = &view {
                self.judge(view, &mut one, is_last)?;
            }
            self.summary.unchanged +=
                usize::from(matches!(one.standing, Standing::Unchanged | Standing::Refiled));
            match one.standing {
                Standing::Unchanged => {}
                Standing::Moving => self.moving.push((one.document, one.file)),
                _ => pending.push(one),
            }
        }
        // New and changed documents keep the order of their files.
        pending.sort_by_key(|one| one.standing.max(Standing::Changed));
        Ok(pending)
    }

    /// Sets a document's standing, and gives the source that holds its id.
    fn judge(&self, view: &View, one: &mut Pending, is_last: bool) -> Result<Option<String>> {
        let Pending { document, file, standing } = one;
        let Some(old) = graph::stored(view, &document.id)? else { return Ok(None) };
        let holder = &old.document.source;
        let old_file = sources::file(view, holder, &document.id)?.unwrap_or_default();
        if *holder != document.source && location(holder, &old_file) == location(&document.source, file) {
            // The same file, reached by itself and through its folder, belongs to the folder.
            if holder.len() < document.source.len() {
                (document.source, *file) = (holder.clone(), old_file.clone());
            }
        } else if *holder != document.source && !self.reading.contains(holder) {
            return Err(held_elsewhere(document, holder));
        } else if *holder != document.source && !is_last {
            *standing = Standing::Moving;
            return Ok(None);
        }
        let is_same = old.document == *document && old.recipe == self.recipe.fingerprint;
        *standing = match is_same && view.find(&document.id)?.is_some() {
            false => Standing::Changed,
            true if old.failed > 0 => Standing::Incomplete,
            true if old_file != *file => Standing::Refiled,
            true => Standing::Unchanged,
        };
        Ok(Some(old.document.source))
    }

    fn commit(
        &mut self,
        mut pending: Vec<Pending>,
        readings: Vec<Option<Reading>>,
        gone: Option<Gone<'_>>,
        is_stopping: bool,
    ) -> Result<()> {
        let (mut tx, mut readings, mut put, mut refiled) =
            (self.store.begin()?, readings.into_iter(), Vec::new(), false);
        let gone = gone.map_or(Ok(Vec::new()), |gone| gone(tx.view()))?;
        for one in &mut pending {
            // Another writer may have come in between.
            let (reading, holder) = (readings.next(), self.judge(tx.view(), one, true)?);
            match reading {
                Some(None) => continue,
                _ if (self.only_replaces || reading.is_none()) && !is_kept(tx.view(), one)? => continue,
                reading => put.extend(reading.flatten().map(|reading| (&one.document, reading))),
            }
            holder.iter().for_each(|holder| sources::delete(&mut tx, holder, &one.document.id));
            sources::put(&mut tx, &one.document.source, &one.document.id, &one.file);
            refiled = true;
        }
        if !refiled && gone.is_empty() {
            return Ok(());
        }
        gone.iter().for_each(|(source, id)| sources::delete(&mut tx, source, id));
        let remove: Vec<_> = gone.into_iter().map(|(_, id)| id).collect();
        self.summary.removed += remove.len();
        super::origin::record(&mut tx, self.recipe.fingerprint, self.recipe.settings);
        graph::write(&mut tx, put, &remove)?;
        cache::purge(&mut tx, &remove)?;
        if !is_stopping {
            self.job.check()?;
        }
        Ok(tx.commit()?)
    }

    /// Says how far a run has come that stops on `error`.
    fn explain(&self, error: Error, unfinished: usize) -> Error {
        let done = self.summary.added + self.summary.replaced;
        let message =
            format!("{} (documents committed: {done}, left: at least {unfinished})", error.message());
        let resume = "the same statement resumes, and pays for no reply twice";
        let help = error.help().map_or(resume.to_owned(), |help| format!("{help}; {resume}"));
        Error::new(error.code(), message).with_help(help)
    }
}

/// Whether the graph has this very version.
fn is_kept(view: &View, one: &Pending) -> Result<bool> {
    Ok(graph::stored(view, &one.document.id)?.is_some_and(|old| old.document == one.document))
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
