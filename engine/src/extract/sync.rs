//! EXTRACT: brings the graph in line with its sources. What is new is added, what changed is replaced,
//! and what left a source is removed, but never on the word of a file that could not be read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clewdb_storage::{Properties, Store};
use foldhash::HashSet;

use super::Runtime;
use super::batch::Batch;
use super::forgotten::Forgotten;
use super::moves::MoveFinder;
use super::recipe::Recipe;
use super::scan::{Contents, Scan, SourceContext};
use super::share::Share;
use super::source::{Source, distinct_settings};
use super::source_options::StatementSettings;
use super::watched::WatchedFolder;
use super::{skips, sources};
use crate::documents;
use crate::documents::{Document, metadata};
use crate::formats::Place;
use crate::formats::folder::{self, Listing};
use crate::job::Job;
use crate::settings::Settings;
use crate::{Code, Error, Output, Result, Value};

/// What `EXTRACT FROM` names.
pub(crate) struct Request {
    pub paths: Vec<PathBuf>,
    /// With a name, all the paths are one source.
    pub name: Option<String>,
    /// For every document. Without any, a source has those that it was last given.
    pub properties: Option<Properties>,
    pub share: Option<Share>,
    /// Whether a [`WatchedFolder`] decides what an empty folder means.
    pub is_watched: bool,
}

impl Request {
    pub(super) fn prefixed(&self, id: String) -> String {
        self.name.as_ref().map(|name| format!("{name}/{id}")).unwrap_or(id)
    }
}

/// `EXTRACT FROM`.
pub(crate) fn extract(
    store: &Store,
    request: &Request,
    statement: StatementSettings<'_>,
    runtime: Runtime<'_>,
) -> Result<Output> {
    let (sources, mut contents) = list(store, request, statement, runtime.job)?;
    read(store, request, (&sources, &mut contents), &|| Ok(false), statement, runtime)
}

/// `EXTRACT FROM` a folder that is watched.
pub(crate) fn catch_up(
    store: &Store,
    folder: &mut WatchedFolder,
    statement: StatementSettings<'_>,
    runtime: Runtime<'_>,
) -> Result<Output> {
    let mut reading = folder.start()?;
    let request = Request {
        paths: vec![folder.path().to_owned()],
        name: None,
        properties: None,
        share: None,
        is_watched: true,
    };
    let (sources, mut contents) = list(store, &request, statement, runtime.job)?;
    let mut stored = HashSet::default();
    if let Some(view) = sources::latest(store)? {
        stored.extend(sources::documents(&view, &sources[0].name)?.into_iter().map(|(_, file)| file));
    }
    folder.skip_unchanged(&mut reading, &mut contents[0], &stored)?;
    let may_be_empty = || folder.check_in_place(&reading).map(|()| reading.may_be_empty);
    let output = read(store, &request, (&sources, &mut contents), &may_be_empty, statement, runtime)?;
    if !statement.values.run.dry_run {
        folder.finish(reading, &contents[0]);
    }
    Ok(output)
}

/// Reads the listed files. `may_be_empty` is asked before anything is removed, whether a source may lose all its documents.
fn read(
    store: &Store,
    request: &Request,
    (sources, contents): (&[Source], &mut [Contents]),
    may_be_empty: &dyn Fn() -> Result<bool>,
    statement: StatementSettings<'_>,
    runtime: Runtime<'_>,
) -> Result<Output> {
    let job = runtime.job;
    let (settings, places) = distinct_settings(sources);
    let recipes = recipes(settings, runtime)?;
    let batch = Batch::new(store, &recipes, sources, statement, job)?;
    let files = contents.iter().map(|contents| contents.listing.files.len() as u64).sum();
    let mut scan = Scan::new(store, request, batch, files, job);
    for (number, (source, contents)) in sources.iter().zip(&mut *contents).enumerate() {
        let context =
            SourceContext { number, source, properties: source.options.properties(), recipe: places[number] };
        scan.read_source(&context, contents, &recipes[context.recipe])?;
    }
    let Scan { batch, met, spared, skips, forgotten, .. } = scan;
    if request.share.is_some() {
        return batch.finish_share();
    }
    if contents.iter().all(|contents| contents.documents == 0) && !may_be_empty()? {
        let first = sources.first().ok_or_else(|| Error::invalid("there is no path to extract from"))?;
        return Err(gives_nothing(&first.name, contents[0].first_fault.as_ref()));
    }
    let mut emptied = None;
    let output = batch.finish(&mut |view| {
        let may_be_empty = may_be_empty()?;
        let mut gone = Vec::new();
        for (source, contents) in sources.iter().zip(&*contents) {
            let mut left = sources::documents(view, &source.name)?;
            left.retain(|(id, _)| !met.contains_key(id));
            if contents.documents == 0 && !left.is_empty() && !may_be_empty {
                emptied = Some(gives_nothing(&source.name, contents.first_fault.as_ref()));
                continue;
            }
            left.retain(|(id, file)| !spared.contains(id) && !contents.is_unread(file));
            gone.extend(left.into_iter().map(|(id, _)| (source.name.clone(), id)));
        }
        Ok(gone)
    })?;
    if let Some(error) = emptied {
        return Err(error);
    }
    if forgotten > 0 {
        job.warn(format!(
            "skipped {forgotten} forgotten documents; WITH restore_forgotten = true brings them back"
        ));
    }
    Ok(with_recalled(skips.report(output, job), sources, statement))
}

/// `EXTRACT TEXT`.
pub(crate) fn extract_text(
    store: &Store,
    mut document: Document,
    statement: StatementSettings<'_>,
    runtime: Runtime<'_>,
) -> Result<Output> {
    let job = runtime.job;
    if metadata::normalize_date(&mut document.properties).is_err() {
        job.warn(metadata::AMBIGUOUS_DATE);
    }
    let recipes = recipes(vec![statement.values], runtime)?;
    let mut batch = Batch::new(store, &recipes, &[], statement, job)?;
    batch.add(document, "", 0)?;
    batch.finish(&mut |_| Ok(Vec::new()))
}

/// `EXTRACT DOCUMENTS`: reads the kept text of these documents, or of all, each under the settings of its source.
pub(crate) fn extract_kept(
    store: &Store,
    ids: Option<Vec<String>>,
    statement: StatementSettings<'_>,
    runtime: Runtime<'_>,
) -> Result<Output> {
    let job = runtime.job;
    let view = store.view()?;
    let stored: Result<Vec<_>> = match &ids {
        Some(ids) => BTreeSet::from_iter(ids).into_iter().map(|id| documents::find(&view, id)).collect(),
        None => documents::all_stored(&view).collect(),
    };
    let mut by_source = BTreeMap::<String, Vec<(Document, String)>>::new();
    for record in stored? {
        by_source
            .entry(record.document.source.clone())
            .or_default()
            .push(sources::filed(&view, record.document)?);
    }
    let mut sources = Vec::new();
    for name in by_source.keys() {
        let mut source = Source::named(Some(&view), name.clone(), statement)?;
        // What is said of a few documents is not meant for their whole source.
        source.remembers &= ids.is_none();
        sources.push(source);
    }
    // A view keeps its files on the disk, even after they are merged away.
    drop(view);
    let (settings, places) = distinct_settings(&sources);
    let recipes = recipes(settings, runtime)?;
    let mut batch = Batch::new(store, &recipes, &sources, statement, job)?;
    batch.only_replaces = true;
    for (documents, recipe) in by_source.into_values().zip(places) {
        for (document, file) in documents {
            batch.add(document, &file, recipe)?;
        }
    }
    Ok(with_recalled(batch.finish(&mut |_| Ok(Vec::new()))?, &sources, statement))
}

fn recipes<'a>(settings: Vec<&'a Settings>, runtime: Runtime<'a>) -> Result<Vec<Recipe<'a>>> {
    settings.into_iter().map(|settings| Recipe::new(settings, runtime, settings.run.dry_run)).collect()
}

fn with_recalled(output: Output, sources: &[Source], statement: StatementSettings<'_>) -> Output {
    let recalled = sources.iter().filter_map(|source| source.recalled(statement));
    let recalled: Properties = recalled.map(|(name, settings)| (name, Value::from(settings))).collect();
    if recalled.is_empty() { output } else { output.with("remembered", recalled) }
}

/// Finds all files first, so that a wrong path stops the statement before it changes anything.
fn list(
    store: &Store,
    request: &Request,
    statement: StatementSettings<'_>,
    job: &Job,
) -> Result<(Vec<Source>, Vec<Contents>)> {
    if request.name.as_ref().is_some_and(|name| name.is_empty() || name.contains('\0')) {
        return Err(Error::invalid("a source's name must be text, and not empty"));
    }
    let mut sources = Vec::<Source>::new();
    let mut all_contents = Vec::<Contents>::new();
    let mut moves = MoveFinder::new(statement, job);
    let mut paths = HashSet::default();
    for path in request.paths.iter().filter(|path| paths.insert(sources::of_path(path))) {
        if request.name.is_none() || sources.is_empty() {
            let view = sources::latest(store)?;
            let mut source = match &request.name {
                Some(name) => Source::named(view.as_deref(), name.clone(), statement)?,
                None => Source::at(view.as_deref(), path, statement, &mut moves)?,
            };
            if let Some(properties) = &request.properties {
                source.options.set_properties(properties);
            }
            let forgotten = if let Some(view) = view
                && !source.settings.files.restore_forgotten
            {
                Forgotten::load(&view, &source.name)?
            } else {
                Forgotten::default()
            };
            sources.push(source);
            all_contents.push(Contents { forgotten, ..Contents::default() });
        }
        let last = sources.len() - 1;
        if request.name.is_some() {
            sources[last].paths.push(sources::of_path(path));
        }
        let listed = folder::list(path, &sources[last].settings.files, store.path(), job);
        let Listing { mut files, left_out } = listed.map_err(|error| match error.code() {
            Code::Io if error.help().is_none() => {
                error.with_help("check the path; FORGET SOURCE drops the documents of a source that is gone")
            }
            _ => error,
        })?;
        if files.is_empty() && !request.is_watched {
            let reason = left_out.into_iter().find_map(|file| file.fault);
            let reason = reason.unwrap_or_else(|| Place::file(path).error("the folder holds no files"));
            return Err(gives_nothing(&sources[last].name, Some(&reason)));
        }
        skips::mark_assets(&mut files);
        all_contents[last].listing.files.extend(files);
        all_contents[last].listing.left_out.extend(left_out);
    }
    Ok((sources, all_contents))
}

fn gives_nothing(source: &str, fault: Option<&Error>) -> Error {
    let cause = fault.map(|fault| format!(": {fault}")).unwrap_or_default();
    let code = fault.map_or(Code::BadInput, Error::code);
    Error::new(code, format!("{} gives no documents{cause}", sources::describe(source)))
        .with_help("any that it gave before are kept; FORGET SOURCE drops them")
}
