//! Compares the documents that a statement has loaded with those in the graph: which are new, changed or renamed, and
//! which must be read.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use clewdb_storage::View;
use foldhash::{HashMap, HashSet};

use super::batch::Gone;
use super::graph::{self, Reading};
use super::recipe::Recipe;
use super::source::Source;
use super::source_options::StatementSettings;
use super::{paid, sources};
use crate::base::stored::RULES_VERSIONS;
use crate::documents;
use crate::documents::Document;
use crate::documents::RULES_VERSION;
use crate::documents::Stored;
use crate::formats::documents as readers;
use crate::job::Job;
use crate::{Code, Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    New,
    Changed,
    /// Some of its chunks have failed.
    Incomplete,
    /// The same, but from another file or by newer rules.
    Refiled,
    Unchanged,
    /// It seems to come from another source or another id. That is certain only when all has been loaded.
    Deferred,
}

impl Status {
    pub fn is_unchanged(self) -> bool {
        matches!(self, Self::Unchanged | Self::Refiled)
    }
}

/// A document on its way into the graph.
pub(super) struct Pending {
    pub document: Document,
    pub file: String,
    /// A place among the statement's recipes.
    pub recipe: usize,
    pub status: Status,
    /// Whether the graph has another text under its id.
    pub has_other_text: bool,
    /// The id that the graph has its text under, if it was renamed.
    pub former_id: Option<String>,
    pub reading: Option<Reading>,
}

impl Pending {
    pub fn new(document: Document, file: &str, recipe: usize) -> Self {
        let file = file.to_owned();
        Self {
            document,
            file,
            recipe,
            status: Status::New,
            has_other_text: false,
            former_id: None,
            reading: None,
        }
    }

    pub fn is_unread(&self) -> bool {
        self.reading.is_none() && matches!(self.status, Status::New | Status::Changed | Status::Incomplete)
    }

    pub fn is_row_number(&self) -> bool {
        sources::is_row_number(&self.document.id, &self.file)
    }

    /// Whether its id is a row's number, which another record had.
    fn has_shifted(&self) -> bool {
        self.has_other_text && self.is_row_number()
    }
}

pub(super) struct Comparer<'a> {
    recipes: &'a [Recipe<'a>],
    /// The sources that the statement reads. A document may move between them.
    sources: &'a [Source],
    statement: StatementSettings<'a>,
    /// The hashes of the texts that those had, once they are needed.
    known_texts: Option<HashSet<u128>>,
    /// How many documents keep a model's work although the settings differ, and how many edited ones lose it.
    protected: usize,
    downgraded: usize,
    /// The ids of those that keep a model's work although their files now give another text.
    outdated: Vec<String>,
}

impl<'a> Comparer<'a> {
    pub fn new(recipes: &'a [Recipe<'a>], sources: &'a [Source], statement: StatementSettings<'a>) -> Self {
        Self {
            recipes,
            sources,
            statement,
            known_texts: None,
            protected: 0,
            downgraded: 0,
            outdated: Vec::new(),
        }
    }

    /// Sets the status of each document, and its former id and its reading where the graph has them. `gone` comes
    /// with the last batch.
    pub fn compare(&mut self, view: &View, pending: &mut [Pending], gone: Option<Gone<'_>>) -> Result<()> {
        for incoming in pending.iter_mut() {
            incoming.status = self.status(view, incoming, gone.is_some())?;
        }
        let mut leaving: Vec<String> = pending
            .iter()
            .filter(|incoming| incoming.has_shifted())
            .map(|incoming| incoming.document.id.clone())
            .collect();
        if let Some(gone) = gone
            && pending.iter().any(|incoming| incoming.status == Status::New || incoming.has_shifted())
        {
            leaving.extend(gone(view)?.into_iter().map(|(_, id)| id));
        }
        find_former_ids(view, pending, leaving)?;
        for incoming in pending
            .iter_mut()
            .filter(|incoming| incoming.status == Status::Changed || incoming.former_id.is_some())
        {
            incoming.reading = self.paid_reading(view, incoming)?;
        }
        Ok(())
    }

    fn status(&mut self, view: &View, incoming: &mut Pending, is_last: bool) -> Result<Status> {
        let Some(old) = self.earlier_version(view, incoming)? else {
            let may_be_renamed = !is_last && self.known_texts(view)?.contains(&incoming.document.text_hash());
            return Ok(if may_be_renamed { Status::Deferred } else { Status::New });
        };
        let document = &incoming.document;
        if old.document.source != document.source && !is_last {
            return Ok(Status::Deferred);
        }
        incoming.has_other_text = old.document.text != document.text;
        let recipe = &self.recipes[incoming.recipe];
        let has_old_rules = RULES_VERSIONS.get(view, &document.id)?.unwrap_or(0) < RULES_VERSION;
        // Its text may differ only since the rules do, and that is no reason to pay a model again or lose its work.
        if (incoming.has_other_text || old.document.title != document.title)
            && has_old_rules
            && readers::converts(&incoming.file)
            && !self.statement.names("extractor")
            && paid::is_paid_for(view, &old, recipe, self.statement)?
        {
            self.outdated.push(document.id.clone());
            return Ok(Status::Unchanged);
        }
        if old.document != *document || view.find(&document.id)?.is_none() {
            return Ok(Status::Changed);
        }
        if paid::would_discard(view, &old, recipe, self.statement)? {
            self.protected += 1;
        } else if old.recipe != recipe.fingerprint || has_old_rules && !recipe.is_paid() {
            return Ok(Status::Changed);
        } else if old.failed > 0 {
            return Ok(Status::Incomplete);
        }
        let is_refiled =
            sources::file(view, &document.source, &document.id)?.unwrap_or_default() != incoming.file;
        Ok(if is_refiled || has_old_rules { Status::Refiled } else { Status::Unchanged })
    }

    /// The stored document with the same id. It is an error if a source that the statement does not read holds it.
    pub fn earlier_version(&self, view: &View, incoming: &mut Pending) -> Result<Option<Stored>> {
        let Pending { document, file, .. } = incoming;
        let Some(old) = documents::stored(view, &document.id)? else { return Ok(None) };
        let holder = &old.document.source;
        if *holder == document.source {
            return Ok(Some(old));
        }
        let old_file = sources::file(view, holder, &document.id)?.unwrap_or_default();
        if location(holder, &old_file) == location(&document.source, file) {
            // The same file, reached by itself and through its folder, belongs to the folder.
            if holder.len() < document.source.len() {
                (document.source, *file) = (holder.clone(), old_file);
            }
        } else if !self.sources.iter().any(|source| source.name == *holder) {
            return Err(held_elsewhere(document, holder));
        }
        Ok(Some(old))
    }

    fn known_texts(&mut self, view: &View) -> Result<&HashSet<u128>> {
        let mut hashes = HashSet::default();
        if self.known_texts.is_none() {
            for source in self.sources {
                for (id, _) in sources::documents(view, &source.name)? {
                    hashes.extend(documents::stored(view, &id)?.map(|stored| stored.document.text_hash()));
                }
            }
        }
        Ok(self.known_texts.get_or_insert(hashes))
    }

    /// The facts that a model gave for the same text, where only the document's id, title or properties differ.
    fn paid_reading(&mut self, view: &View, incoming: &Pending) -> Result<Option<Reading>> {
        let Some(old) =
            documents::stored(view, incoming.former_id.as_ref().unwrap_or(&incoming.document.id))?
        else {
            return Ok(None);
        };
        let recipe = &self.recipes[incoming.recipe];
        let is_protected = paid::would_discard(view, &old, recipe, self.statement)?;
        if old.document.text != incoming.document.text {
            self.downgraded += usize::from(is_protected && !recipe.is_paid());
            return Ok(None);
        }
        // A model is shown the title, and namesakes are told apart by the id or a property.
        let would_read_alike = old.recipe == recipe.fingerprint
            && old.failed == 0
            && recipe.settings.extraction.namesakes.is_empty()
            && (incoming.former_id.is_some() || old.document.title == incoming.document.title);
        self.protected += usize::from(is_protected);
        if is_protected || recipe.is_paid() && would_read_alike {
            graph::reading(view, &old)
        } else {
            Ok(None)
        }
    }

    pub fn warn(&self, job: &Job) {
        if self.protected > 0 {
            job.warn(format!(
                "{} documents keep the facts or summaries that a model gave them, although the model or the settings \
                 now differ; to read them again, give extractor or summaries after WITH",
                self.protected
            ));
        }
        if let Some(first) = self.outdated.first() {
            job.warn(format!(
                "{} documents, such as {first:?}, keep their earlier text and what a model made of it, although their \
                 files are edited or this release reads them differently; to read them again, give extractor after WITH",
                self.outdated.len()
            ));
        }
        if self.downgraded > 0 {
            job.warn(format!(
                "{} edited documents were read without a model, although one read their earlier text; name a model, \
                 and give extractor or summaries after WITH",
                self.downgraded
            ));
        }
    }
}

/// Pairs documents that have a new id with those of the same text among the ids that are `leaving`.
fn find_former_ids(view: &View, pending: &mut [Pending], leaving: Vec<String>) -> Result<()> {
    if leaving.is_empty() {
        return Ok(());
    }
    let mut by_text = HashMap::<u128, VecDeque<String>>::default();
    for id in leaving {
        if let Some(stored) = documents::stored(view, &id)? {
            by_text.entry(stored.document.text_hash()).or_default().push_back(id);
        }
    }
    for incoming in
        pending.iter_mut().filter(|incoming| incoming.status == Status::New || incoming.has_shifted())
    {
        incoming.former_id = by_text.get_mut(&incoming.document.text_hash()).and_then(VecDeque::pop_front);
    }
    Ok(())
}

/// Where the file lies, for a source that is a path.
fn location(source: &str, file: &str) -> PathBuf {
    let source = Path::new(source);
    if source.ends_with(file) { source.to_owned() } else { source.join(file) }
}

fn held_elsewhere(document: &Document, holder: &str) -> Error {
    let new = sources::describe(&document.source);
    let old = sources::describe(holder);
    let message = format!("{new} has a document {:?}, and {old} already holds that id", document.id);
    let mut help =
        "name a source with AS, which goes before its ids; or FORGET the earlier document or its SOURCE"
            .to_owned();
    if Path::new(holder).is_absolute() && !Path::new(holder).exists() {
        help += "; if it is the same source, edited since it moved, move it back and EXTRACT it there first";
    }
    Error::new(Code::Conflict, message).with_help(help)
}
