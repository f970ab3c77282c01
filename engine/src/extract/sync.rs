//! EXTRACT: brings the graph in line with its sources. What is new is added, what changed is replaced,
//! and what left a source is removed, but never on the word of a file that could not be read.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::path::PathBuf;

use clewdb_storage::{Properties, Store, View};
use foldhash::{HashMap, HashSet};

use super::batch::Batch;
use super::load::{self, Columns, Loaded};
use super::readers::{Converted, media};
use super::recipe::Recipe;
use super::skips::{self, Skips};
use super::{Document, catalog, graph, sources};
use crate::formats::folder::{self, File};
use crate::formats::{Place, ReadOptions};
use crate::job::Job;
use crate::settings::{Settings, unless_auto};
use crate::{Code, Error, Output, Result};

/// What `EXTRACT FROM` names.
pub(crate) struct Request {
    pub paths: Vec<PathBuf>,
    /// With a name, all the paths are one source.
    pub name: Option<String>,
    /// For every document.
    pub properties: Properties,
}

impl Request {
    fn prefixed(&self, id: String) -> String {
        self.name.as_ref().map(|name| format!("{name}/{id}")).unwrap_or(id)
    }
}

#[derive(Default)]
struct Source {
    name: String,
    files: Vec<File>,
    documents: usize,
    /// The files and folders that were not wholly read, and whose earlier documents therefore stay.
    unread: HashSet<String>,
    first_fault: Option<Error>,
}

/// Where the statement met a document.
struct Met {
    source: usize,
    place: String,
    content: u64,
}

struct Sync<'a> {
    request: &'a Request,
    options: ReadOptions,
    columns: Columns,
    job: &'a Job,
    batch: Batch<'a>,
    met: HashMap<String, Met>,
    /// The ids of records that were skipped.
    spared: HashSet<String>,
    skips: Skips,
    /// The words for each image and recording.
    described: HashMap<PathBuf, Result<Converted>>,
}

/// `EXTRACT FROM`.
pub(crate) fn extract(store: &Store, request: &Request, settings: &Settings, job: &Job) -> Result<Output> {
    let mut sources = list(store, request, &settings.exclude)?;
    let names: Vec<String> = sources.iter().map(|source| source.name.clone()).collect();
    let [id, title, text] =
        [&settings.id_column, &settings.title_column, &settings.text_column].map(|name| unless_auto(name));
    let recipe = Recipe::new(settings, job, settings.dry_run)?;
    let files = sources.iter().flat_map(|source| &source.files).filter(|file| file.fault.is_none());
    let files = files.map(|file| (file.path.as_path(), request.prefixed(file.name.clone())));
    let mut sync = Sync {
        request,
        options: ReadOptions::new(settings)?,
        columns: Columns { id, title, text },
        job,
        batch: Batch::new(store, &recipe, job, &names)?,
        described: media::describe(files, &recipe.asker, settings, job)?,
        met: HashMap::default(),
        spared: HashSet::default(),
        skips: Skips::default(),
    };
    let (files, mut done) = (sources.iter().map(|source| source.files.len() as u64).sum(), 0);
    for (number, source) in sources.iter_mut().enumerate() {
        for file in std::mem::take(&mut source.files) {
            job.progress("reading files", done, Some(files))?;
            sync.read(&file, source, number)?;
            done += 1;
        }
    }
    let Sync { batch, met, spared, skips, .. } = sync;
    if met.is_empty() {
        return Err(sources
            .first()
            .map_or_else(|| Error::invalid("there is no path to extract from"), is_empty));
    }
    let mut emptied = None;
    let output = batch.finish(&mut |view| {
        let mut gone = Vec::new();
        for source in &sources {
            let left = missing(view, source, |id| met.contains_key(id))?;
            if source.documents == 0 && !left.is_empty() {
                emptied = Some(source);
                continue;
            }
            let unread = |file: &str| {
                let folders = file.match_indices('/').map(|(end, _)| &file[..end]);
                folders.chain(["", file]).any(|name| source.unread.contains(name))
            };
            let left = left.into_iter().filter(|(id, file)| !spared.contains(id) && !unread(file));
            gone.extend(left.map(|(id, _)| (source.name.clone(), id)));
        }
        Ok(gone)
    })?;
    emptied.map_or(Ok(skips.report(output, job)), |source| Err(is_empty(source)))
}

/// `EXTRACT TEXT`.
pub(crate) fn extract_text(
    store: &Store,
    document: Document,
    settings: &Settings,
    job: &Job,
) -> Result<Output> {
    let recipe = Recipe::new(settings, job, settings.dry_run)?;
    let mut batch = Batch::new(store, &recipe, job, &[])?;
    batch.add(document, "")?;
    batch.finish(&mut |_| Ok(Vec::new()))
}

/// `EXTRACT DOCUMENTS`: reads the kept text of these documents, or of all, under the present settings.
pub(crate) fn extract_kept(
    store: &Store,
    ids: Option<Vec<String>>,
    settings: &Settings,
    job: &Job,
) -> Result<Output> {
    let (view, recipe) = (store.view()?, Recipe::new(settings, job, settings.dry_run)?);
    let stored: Result<Vec<_>> = match ids {
        Some(ids) => BTreeSet::from_iter(ids).iter().map(|id| catalog::find(&view, id)).collect(),
        None => graph::all_stored(&view).collect(),
    };
    let documents =
        stored?.into_iter().map(|one| sources::filed(&view, one.document)).collect::<Result<Vec<_>>>()?;
    // A view may hold the write lock.
    drop(view);
    let mut batch = Batch::new(store, &recipe, job, &[])?;
    batch.only_replaces = true;
    documents.into_iter().try_for_each(|(document, file)| batch.add(document, &file))?;
    batch.finish(&mut |_| Ok(Vec::new()))
}

/// Finds all files first, so that a wrong path stops the statement before it changes anything.
fn list(store: &Store, request: &Request, exclude: &[String]) -> Result<Vec<Source>> {
    if request.name.as_ref().is_some_and(|name| name.is_empty() || name.contains('\0')) {
        return Err(Error::invalid("a source's name must be text, and not empty"));
    }
    let (mut sources, mut paths) = (Vec::<Source>::new(), HashSet::default());
    for path in request.paths.iter().filter(|path| paths.insert(sources::of_path(path))) {
        let name = request.name.clone().unwrap_or_else(|| sources::of_path(path));
        let mut files = folder::files(path, exclude, store.path()).map_err(|error| match error.code() {
            Code::Io => {
                error.with_help("check the path; FORGET SOURCE drops the documents of a source that is gone")
            }
            _ => error,
        })?;
        skips::mark_assets(&mut files);
        if files.is_empty() {
            return Err(is_empty(&Source {
                name,
                first_fault: Some(Place::file(path).error("the folder holds no files")),
                ..Source::default()
            }));
        }
        match sources.last_mut().filter(|source| source.name == name) {
            Some(source) => source.files.extend(files),
            None => sources.push(Source { name, files, ..Source::default() }),
        }
    }
    Ok(sources)
}

fn missing(view: &View, source: &Source, is_met: impl Fn(&str) -> bool) -> Result<Vec<(String, String)>> {
    let mut documents = sources::documents(view, &source.name)?;
    documents.retain(|(id, _)| !is_met(id));
    Ok(documents)
}

fn is_empty(source: &Source) -> Error {
    let cause = source.first_fault.as_ref().map(|fault| format!(": {fault}")).unwrap_or_default();
    let code = source.first_fault.as_ref().map_or(Code::BadInput, Error::code);
    Error::new(code, format!("{} gives no documents{cause}", sources::describe(&source.name)))
        .with_help("any that it gave before are kept; FORGET SOURCE drops them")
}

impl Sync<'_> {
    fn read(&mut self, file: &File, source: &mut Source, number: usize) -> Result<()> {
        let (options, columns, mut skipped) = (self.options.clone(), self.columns.clone(), 0);
        let described = self.described.get(&file.path).cloned();
        load::read(file, described, &options, &columns, self.job, &mut |loaded| {
            match loaded {
                Loaded::Paragraph(document, _)
                    if self.met.contains_key(&self.request.prefixed(document.id.clone())) =>
                {
                    source.documents += 1;
                }
                Loaded::Document(document, place) | Loaded::Paragraph(document, place) => {
                    source.documents += 1;
                    return self.add(
                        Document { source: source.name.clone(), ..document },
                        file,
                        number,
                        place,
                    );
                }
                Loaded::Note(note) => self.job.warn(note),
                Loaded::Skipped { cause, id } => {
                    skipped += 1;
                    self.skips.add(file, &cause, skipped);
                    match id {
                        Some(id) => self.spared.insert(self.request.prefixed(id)),
                        None => source.unread.insert(file.name.clone()),
                    };
                    source.first_fault.get_or_insert(cause);
                }
            }
            self.job.check()
        })?;
        self.batch.summary.skipped += skipped;
        Ok(())
    }

    fn add(&mut self, mut document: Document, file: &File, source: usize, place: Place) -> Result<()> {
        document.id = self.request.prefixed(document.id);
        document.properties.extend(self.request.properties.clone());
        let content = self.met.hasher().hash_one((&document.title, &document.text));
        let Some(earlier) = self.met.get(&document.id) else {
            self.met.insert(document.id.clone(), Met { source, place: place.to_string(), content });
            return self.batch.add(document, &file.name);
        };
        if (earlier.source, earlier.content) != (source, content) {
            let message = format!("{} and {place} both have a document {:?}", earlier.place, document.id);
            let help = "give each its own id, or extract them as two sources, each with a name after AS";
            return Err(Error::new(Code::Conflict, message).with_help(help));
        }
        self.job.warn(format!("skipped {place}: it repeats {}", earlier.place));
        self.batch.summary.skipped += 1;
        Ok(())
    }
}
