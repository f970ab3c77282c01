//! Commits documents a batch at a time, each batch whole, and only what differs from the graph.
//!
//! A batch is compared with the latest commit, then read, which may take a model hours, and only then written. The
//! write lock is held for that last step alone.

use clewdb_storage::{self as storage, Properties, Store, Transaction, View};
use foldhash::{HashMap, HashSet};

use super::compare::{Comparer, Pending, Status};
use super::graph::{self, Reading};
use super::recipe::Recipe;
use super::source::Source;
use super::source_options::StatementSettings;
use super::{moves, origin, sources};
use crate::base::stored::LAST_READS;
use crate::base::stored::RULES_VERSIONS;
use crate::documents::Document;
use crate::documents::RULES_VERSION;
use crate::job::Job;
use crate::models::cache;
use crate::{Code, Error, Output, Result, Value};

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
    /// The chunks of the added and replaced documents.
    chunks: usize,
    /// The old and the new id of each renamed document.
    renamed: Vec<(String, String)>,
    /// In a dry run, the id of each document that would change, and how.
    changes: Properties,
}

/// Lists the documents to remove, by source and id.
pub(super) type Gone<'a> = &'a mut dyn FnMut(&View) -> Result<Vec<(String, String)>>;

pub(super) struct Batch<'a> {
    store: &'a Store,
    recipes: &'a [Recipe<'a>],
    job: &'a Job,
    sources: &'a [Source],
    comparer: Comparer<'a>,
    is_dry: bool,
    documents: Vec<Pending>,
    bytes: usize,
    /// The documents that wait for the last batch.
    deferred: Vec<Pending>,
    /// Whether the documents are the graph's own, so that one which is missing was forgotten meanwhile.
    pub only_replaces: bool,
    pub summary: Summary,
}

impl<'a> Batch<'a> {
    /// `sources` are those that the statement reads. Their options are committed with their documents.
    pub fn new(
        store: &'a Store,
        recipes: &'a [Recipe<'a>],
        sources: &'a [Source],
        statement: StatementSettings<'a>,
        job: &'a Job,
    ) -> Result<Self> {
        let is_dry = statement.values.run.dry_run;
        if store.is_read_only() && !is_dry {
            return Err(storage::Error::ReadOnly.into());
        }
        Ok(Self {
            store,
            recipes,
            job,
            sources,
            comparer: Comparer::new(recipes, sources, statement),
            is_dry,
            documents: Vec::new(),
            bytes: 0,
            deferred: Vec::new(),
            only_replaces: false,
            summary: Summary::default(),
        })
    }

    /// Adds a document whose id the statement has not had before. `recipe` is a place among the batch's recipes.
    pub fn add(&mut self, document: Document, file: &str, recipe: usize) -> Result<()> {
        // Each document has a cost of its own, however short it is.
        self.bytes += document.text.len() + 64;
        self.documents.push(Pending::new(document, file, recipe));
        if self.bytes < BATCH_BYTES { self.job.check() } else { self.flush(None) }
    }

    /// Commits the rest, and removes the documents that are `gone`.
    pub fn finish(mut self, gone: Gone<'_>) -> Result<Output> {
        self.documents.append(&mut self.deferred);
        self.flush(Some(gone))?;
        self.into_output()
    }

    /// Commits the rest of one share. Only a run over the whole can tell what was removed or renamed.
    pub fn finish_share(mut self) -> Result<Output> {
        self.flush(None)?;
        self.into_output()
    }

    fn into_output(self) -> Result<Output> {
        self.comparer.warn(self.job);
        let Summary { added, replaced, unchanged, removed, skipped, chunks, mut renamed, changes } =
            self.summary;
        let mut counts = vec![
            ("added", added),
            ("replaced", replaced),
            ("unchanged", unchanged),
            ("removed", removed),
            ("skipped", skipped),
            ("chunks", chunks),
        ];
        if self.is_dry {
            let mut cost = crate::models::Usage::default();
            for recipe in self.recipes.iter() {
                cost += recipe.model_reader.estimate();
            }
            counts.extend([
                ("calls", cost.calls),
                ("cached_calls", cost.cached),
                ("prompt_tokens", cost.prompt_tokens),
                ("completion_tokens", cost.completion_tokens),
            ]);
            self.job.warn("nothing was sent, and the tokens are estimates");
        }
        let (names, counts): (Vec<_>, _) =
            counts.into_iter().map(|(name, count)| (name, count.into())).unzip();
        let mut output = Recipe::report(self.recipes, Output::table(names, vec![counts]));
        if !changes.is_empty() {
            output = output.with("would_change", changes);
        }
        renamed.extend(
            self.sources.iter().filter_map(|source| Some((source.name.clone(), source.moved_to.clone()?))),
        );
        let renamed: Properties = renamed.into_iter().map(|(old, new)| (old, Value::from(new))).collect();
        Ok(if renamed.is_empty() { output } else { output.with("renamed", renamed) })
    }

    /// `gone` comes with the last batch.
    fn flush(&mut self, mut gone: Option<Gone<'_>>) -> Result<()> {
        let Summary { added, replaced, unchanged, .. } = self.summary;
        let done = added + replaced + unchanged;
        let total = gone.is_some().then_some((done + self.documents.len()) as u64);
        self.job.progress("extracting documents", done as u64, total)?;
        self.bytes = 0;
        let mut pending = std::mem::take(&mut self.documents);
        if let Some(view) = sources::latest(self.store)? {
            self.comparer.compare(&view, &mut pending, gone.as_mut().map(|gone| &mut **gone as Gone<'_>))?;
        }
        self.summary.unchanged += pending.iter().filter(|incoming| incoming.status.is_unchanged()).count();
        self.deferred.extend(pending.extract_if(.., |incoming| incoming.status == Status::Deferred));
        pending.retain(|incoming| incoming.status != Status::Unchanged);
        // New and changed documents keep the order of their files, and old failures hold up nothing new.
        pending.sort_by_key(|incoming| incoming.status == Status::Incomplete);

        let stop = self.read(&mut pending)?;
        let unfinished = pending.iter().filter(|incoming| incoming.is_unread()).count();
        self.count(&pending);
        if self.is_dry {
            if let Some((gone, view)) = gone.zip(sources::latest(self.store)?) {
                let gone = gone(&view)?;
                self.summary.removed = gone.len();
                self.summary.changes.extend(gone.into_iter().map(|(_, id)| (id, "removed".into())));
            }
            return match stop {
                Some(stop) => Err(stop),
                None => Ok(()),
            };
        }
        // What was finished before a stop is committed all the same. A run that will resume removes nothing yet, so
        // that a document which was only renamed is still known as such.
        let will_resume = stop.as_ref().is_some_and(|stop| stop.code() != Code::Model);
        let gone = if will_resume { None } else { gone };
        self.commit(pending, gone, stop.is_some())?;
        if let Some(stop) = stop {
            return Err(self.explain(stop, unfinished));
        }
        Ok(())
    }

    /// Gives the documents their readings, and the error that stopped it early, if any.
    fn read(&self, pending: &mut [Pending]) -> Result<Option<Error>> {
        for (place, recipe) in self.recipes.iter().enumerate() {
            let unread: Vec<&mut Pending> = pending
                .iter_mut()
                .filter(|incoming| incoming.recipe == place && incoming.is_unread())
                .collect();
            let (readings, stop) =
                recipe.read(&Vec::from_iter(unread.iter().map(|incoming| &incoming.document)))?;
            for (incoming, reading) in unread.into_iter().zip(readings) {
                incoming.reading = reading;
            }
            if stop.is_some() {
                return Ok(stop);
            }
        }
        Ok(None)
    }

    fn count(&mut self, pending: &[Pending]) {
        for incoming in pending {
            let Some(reading) = &incoming.reading else { continue };
            self.summary.chunks += reading.chunks.len();
            let (count, change) = match incoming.status {
                Status::New => (&mut self.summary.added, "added"),
                _ => (&mut self.summary.replaced, "replaced"),
            };
            *count += 1;
            if self.is_dry {
                self.summary.changes.insert(incoming.document.id.clone(), change.into());
            }
            if let Some(former_id) = &incoming.former_id
                && !incoming.is_row_number()
            {
                self.summary.renamed.push((former_id.clone(), incoming.document.id.clone()));
            }
        }
    }

    fn commit(&mut self, mut pending: Vec<Pending>, gone: Option<Gone<'_>>, is_stopping: bool) -> Result<()> {
        let mut tx = self.store.begin()?;
        let is_last = gone.is_some() && !is_stopping;
        let mut gone = gone.map_or(Ok(Vec::new()), |gone| gone(tx.view()))?;
        let awaited: HashSet<&String> = pending
            .iter()
            .filter(|incoming| incoming.is_unread())
            .filter_map(|incoming| incoming.former_id.as_ref())
            .collect();
        gone.retain(|(_, id)| !awaited.contains(id));
        pending.retain(|incoming| !incoming.is_unread());
        let pending = self.file(&mut tx, pending)?;

        let mut is_changed = !pending.is_empty() || !gone.is_empty();
        // The options of a run that has failed altogether may be what made it fail.
        if is_last || !pending.is_empty() {
            for source in self.sources {
                is_changed |= source.save(&mut tx)?;
            }
        }
        for (source, id) in gone.iter() {
            sources::delete(&mut tx, source, id);
        }
        let remove: Vec<_> = gone.into_iter().map(|(_, id)| id).collect();
        self.summary.removed += remove.len();
        self.update_cache(&mut tx, &pending, &remove)?;
        // What was finished before a stop is written to its end.
        let unstoppable = Job::default();
        let job = if is_stopping { &unstoppable } else { self.job };
        self.write(&mut tx, pending, &remove, job)?;
        if is_last {
            for source in self.sources {
                if let Some(new_name) = &source.moved_to {
                    moves::rename_source(&mut tx, &source.name, new_name)?;
                    is_changed = true;
                }
                let name = source.moved_to.as_ref().unwrap_or(&source.name);
                if !self.only_replaces && sources::exists(tx.view(), name)? {
                    LAST_READS.put(&mut tx, name, &jiff::Timestamp::now().as_second());
                    is_changed = true;
                }
            }
        }
        if !is_changed {
            return Ok(());
        }
        job.stoppable(|go_on| tx.settle(go_on))?;
        Ok(tx.commit()?)
    }

    /// Files the documents under their sources, and gives those that are still to be written: another writer may
    /// have come in between.
    fn file(&self, tx: &mut Transaction, pending: Vec<Pending>) -> Result<Vec<Pending>> {
        let mut filed = Vec::with_capacity(pending.len());
        for mut incoming in pending {
            let old = self.comparer.earlier_version(tx.view(), &mut incoming)?;
            let is_kept = old.as_ref().is_some_and(|old| old.document == incoming.document);
            if (self.only_replaces || incoming.reading.is_none()) && !is_kept {
                continue;
            }
            if let Some(old) = old {
                sources::delete(tx, &old.document.source, &incoming.document.id);
            }
            sources::put(tx, &incoming.document.source, &incoming.document.id, &incoming.file);
            // Only its file can give a document the text and the facts of newer rules.
            if !self.only_replaces || incoming.file.is_empty() {
                RULES_VERSIONS.put(tx, &incoming.document.id, &RULES_VERSION);
            }
            filed.push(incoming);
        }
        Ok(filed)
    }

    fn write(
        &self,
        tx: &mut Transaction,
        mut pending: Vec<Pending>,
        remove: &[String],
        job: &Job,
    ) -> Result<()> {
        for recipe in self.recipes {
            origin::record(tx, recipe.fingerprint, recipe.settings, recipe.model);
        }
        let mut put = Vec::with_capacity(pending.len());
        for incoming in &mut pending {
            if let Some(reading) = incoming.reading.take() {
                put.push((&incoming.document, Reading { former_id: incoming.former_id.take(), ..reading }));
            }
        }
        graph::write(tx, put, remove, job)
    }

    /// Passes a renamed document its replies, and deletes those that quote text which is gone.
    fn update_cache(&self, tx: &mut Transaction, pending: &[Pending], remove: &[String]) -> Result<()> {
        let mut inherited = HashMap::<&str, HashSet<String>>::default();
        for incoming in pending {
            if let Some(former_id) = &incoming.former_id {
                inherited.insert(
                    &incoming.document.id,
                    cache::filed_under(tx.view(), former_id)?.into_iter().collect(),
                );
            }
        }
        for (document, keys) in &inherited {
            for key in keys.iter() {
                cache::file(tx, key, document);
            }
        }
        for incoming in pending.iter().filter(|incoming| incoming.has_other_text) {
            let id = incoming.document.id.as_str();
            let model_reader = &self.recipes[incoming.recipe].model_reader;
            let is_inherited = |key: &str| inherited.get(id).is_some_and(|keys| keys.contains(key));
            cache::retain(tx, id, |key| is_inherited(key) || model_reader.has_used(id, key))?;
        }
        cache::purge(tx, remove)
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
