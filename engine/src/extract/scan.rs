//! Passes over the files of a statement's sources, and hands each document on once, unless it was forgotten.

use std::hash::BuildHasher;

use clewdb_storage::{Properties, Store, View};
use foldhash::{HashMap, HashSet};

use super::batch::Batch;
use super::forgotten::Forgotten;
use super::graph;
use super::load::{Loaded, Loader};
use super::media;
use super::recipe::Recipe;
use super::skips::Skips;
use super::source::Source;
use super::sync::Request;
use crate::documents::Document;
use crate::formats::Place;
use crate::formats::folder::{File, Listing};
use crate::job::Job;
use crate::{Code, Error, Result};

/// What the statement has found in one source.
#[derive(Default)]
pub(super) struct Contents {
    pub listing: Listing,
    pub forgotten: Forgotten,
    pub documents: usize,
    /// The files and folders that were not wholly read, and whose earlier documents therefore stay.
    pub unread: HashSet<String>,
    /// Those of them that the system failed to give.
    pub unreachable: HashSet<String>,
    pub first_fault: Option<Error>,
}

impl Contents {
    pub fn is_unread(&self, file: &str) -> bool {
        let folders = file.match_indices('/').map(|(end, _)| &file[..end]);
        folders.chain(["", file]).any(|name| self.unread.contains(name))
    }
}

/// Where the statement met a document.
pub(super) struct Met {
    source: usize,
    place: String,
    content: u64,
}

pub(super) struct Scan<'a> {
    store: &'a Store,
    request: &'a Request,
    job: &'a Job,
    pub batch: Batch<'a>,
    pub met: HashMap<String, Met>,
    /// The ids of records that were skipped.
    pub spared: HashSet<String>,
    pub skips: Skips,
    /// How many documents were passed over because they had been forgotten.
    pub forgotten: usize,
    files_read: u64,
    files: u64,
}

/// What the documents of one source get from it.
pub(super) struct SourceContext<'a> {
    pub number: usize,
    pub source: &'a Source,
    pub properties: Properties,
    pub recipe: usize,
}

impl<'a> Scan<'a> {
    /// `files` is how many the statement has in all.
    pub fn new(store: &'a Store, request: &'a Request, batch: Batch<'a>, files: u64, job: &'a Job) -> Self {
        Self {
            store,
            request,
            job,
            batch,
            met: HashMap::default(),
            spared: HashSet::default(),
            skips: Skips::default(),
            forgotten: 0,
            files_read: 0,
            files,
        }
    }

    pub fn read_source(
        &mut self,
        context: &SourceContext<'_>,
        contents: &mut Contents,
        recipe: &Recipe<'_>,
    ) -> Result<()> {
        let Listing { files: listed, left_out } = std::mem::take(&mut contents.listing);
        for file in &left_out {
            for reason in file.fault.iter() {
                self.skips.add(file, reason, 1);
            }
        }
        self.batch.summary.skipped += left_out.len();
        // A forgotten file is not even opened, since an image would go to a model.
        let mut files = Vec::with_capacity(listed.len());
        for file in listed {
            if self.request.share.is_some_and(|share| !share.reads(&file)) {
                continue;
            }
            let id = self.request.prefixed(file.name.clone());
            if file.is_named
                || !self.skips_forgotten(contents, |forgotten, view| forgotten.has_id(view, &id))?
            {
                files.push(file);
            }
        }
        let readable = files.iter().filter(|file| file.fault.is_none());
        let readable = readable.map(|file| (file.path.as_path(), self.request.prefixed(file.name.clone())));
        let mut described = media::describe(readable, &recipe.model_reader, recipe.settings, self.job)?;
        let loader = Loader::new(recipe.settings)?;
        for file in &files {
            self.job.progress("reading files", self.files_read, Some(self.files))?;
            let mut faults = 0;
            loader.read(file, described.remove(&file.path), self.job, &mut |loaded| {
                self.take(loaded, file, context, contents, &mut faults)
            })?;
            self.batch.summary.skipped += faults;
            self.files_read += 1;
        }
        Ok(())
    }

    /// Counts a document as skipped if `is_listed` finds it among the forgotten ones, and says whether it did.
    fn skips_forgotten(
        &mut self,
        contents: &mut Contents,
        is_listed: impl FnOnce(&Forgotten, &View) -> Result<bool>,
    ) -> Result<bool> {
        if contents.forgotten.is_empty() || !is_listed(&contents.forgotten, &*self.store.view()?)? {
            return Ok(false);
        }
        contents.documents += 1;
        self.forgotten += 1;
        self.batch.summary.skipped += 1;
        Ok(true)
    }

    /// `faults` counts those of `file`.
    fn take(
        &mut self,
        loaded: Loaded<'_>,
        file: &File,
        context: &SourceContext<'_>,
        contents: &mut Contents,
        faults: &mut usize,
    ) -> Result<()> {
        let cause = match loaded {
            Loaded::Paragraph(document, _)
                if self.met.contains_key(&self.request.prefixed(document.id.clone())) =>
            {
                contents.documents += 1;
                return self.job.check();
            }
            Loaded::Document(document, place) | Loaded::Paragraph(document, place) => {
                return self.add(document, place, file, context, contents);
            }
            Loaded::Note(note) => {
                self.job.warn(note);
                return self.job.check();
            }
            Loaded::Empty(cause) => cause,
            Loaded::Skipped { cause, id: Some(id) } => {
                self.spared.insert(self.request.prefixed(id));
                cause
            }
            Loaded::Skipped { cause, id: None } => {
                contents.unread.insert(file.name.clone());
                if cause.code() == Code::Io {
                    contents.unreachable.insert(file.name.clone());
                }
                cause
            }
        };
        *faults += 1;
        self.skips.add(file, &cause, *faults);
        contents.first_fault.get_or_insert(cause);
        self.job.check()
    }

    fn add(
        &mut self,
        mut document: Document,
        place: Place<'_>,
        file: &File,
        context: &SourceContext<'_>,
        contents: &mut Contents,
    ) -> Result<()> {
        if self.request.share.is_some_and(|share| !share.takes(file, &document.id)) {
            return self.job.check();
        }
        // To name a file is to ask for it, but not for each of its records.
        let is_asked_for = file.is_named && document.id == file.name;
        document.id = self.request.prefixed(document.id);
        if let Err(cause) = graph::check_id(&document.id) {
            if is_asked_for {
                return Err(cause);
            }
            self.job.warn(format!("skipped {place}: {cause}"));
            self.batch.summary.skipped += 1;
            contents.first_fault.get_or_insert(cause);
            return Ok(());
        }
        document.source.clone_from(&context.source.name);
        document.properties.extend(context.properties.clone());
        if !is_asked_for
            && self.skips_forgotten(contents, |forgotten, view| forgotten.has(view, &document))?
        {
            return self.job.check();
        }
        contents.documents += 1;
        let content = self.met.hasher().hash_one((&document.title, &document.text));
        let Some(earlier) = self.met.get(&document.id) else {
            self.met.insert(
                document.id.clone(),
                Met { source: context.number, place: place.to_string(), content },
            );
            return self.batch.add(document, &file.name, context.recipe);
        };
        if (earlier.source, earlier.content) != (context.number, content) {
            let message = format!("{} and {place} both have a document {:?}", earlier.place, document.id);
            let help = "give each its own id, or extract them as two sources, each with a name after AS";
            return Err(Error::new(Code::Conflict, message).with_help(help));
        }
        self.job.warn(format!("skipped {place}: it repeats {}", earlier.place));
        self.batch.summary.skipped += 1;
        Ok(())
    }
}
