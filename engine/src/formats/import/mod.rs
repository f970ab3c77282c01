//! IMPORT: loads graph files as one commit. `layout` says what a record's columns mean, `rows` reads
//! them, `merge` makes one node of its rows, and `loader` feeds a bulk load.

mod layout;
mod loader;
mod merge;
mod rdf;
mod rows;
mod vocabulary;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clewdb_storage::{Bulk, Store};

use self::layout::{Holds, Mapping};
use self::loader::{Input, Loader};
use super::{Format, Place, ReadOptions, extension, folder, inputs};
use crate::job::Job;
use crate::settings::{BadRows, FileSettings, MissingNodes, unless_auto};
use crate::{Error, Output, Result, Value};

/// The files and folders of one import.
pub(crate) struct Files {
    pub graphs: Vec<PathBuf>,
    pub nodes: Vec<PathBuf>,
    pub edges: Vec<PathBuf>,
}

struct Options {
    read: ReadOptions,
    mapping: Mapping,
    /// The types of nodes and edges that have none.
    node_kind: String,
    edge_kind: String,
    skip_bad_rows: bool,
    create_nodes: bool,
}

impl Options {
    fn new(settings: &FileSettings) -> Result<Self> {
        if settings.node_type.is_empty() || settings.edge_type.is_empty() {
            return Err(Error::invalid("node_type and edge_type cannot be empty"));
        }
        Ok(Self {
            read: ReadOptions::new(settings)?,
            mapping: Mapping {
                id: unless_auto(&settings.id_column),
                kind: unless_auto(&settings.type_column),
                name: unless_auto(&settings.name_column),
                text: unless_auto(&settings.text_column),
                source: unless_auto(&settings.source_column),
                target: unless_auto(&settings.target_column),
                edge_kind: unless_auto(&settings.edge_type_column),
            },
            node_kind: settings.node_type.clone(),
            edge_kind: settings.edge_type.clone(),
            skip_bad_rows: settings.bad_rows == BadRows::Skip,
            create_nodes: settings.missing_nodes == MissingNodes::Create,
        })
    }
}

/// Loads the files, and gives a row of counts and a line for each file on what it was taken to be.
pub(crate) fn import(store: &Store, files: &Files, settings: &FileSettings, job: &Job) -> Result<Output> {
    if store.is_dry_run() && matches!(store.view(), Err(clewdb_storage::Error::Missing(_))) {
        return dry_run_on_empty(files, settings, job);
    }
    let options = Options::new(settings)?;
    let mut inputs = Vec::new();
    let mut listed = HashSet::new();
    for (paths, holds) in
        [(&files.graphs, Holds::Either), (&files.nodes, Holds::Nodes), (&files.edges, Holds::Edges)]
    {
        for path in paths {
            for path in graph_files(path, settings, store.path(), job)? {
                // A file that is named twice would give each of its edges twice.
                if listed.insert((path.canonicalize().unwrap_or_else(|_| path.clone()), holds)) {
                    inputs.push(Input::new(path, holds));
                }
            }
        }
    }
    let mut bulk = Bulk::new(store.begin()?, settings.replace_edges);
    inputs::record(bulk.transaction(), inputs.iter().map(|input| &*input.path));
    let mut loader = Loader::new(bulk, &options, job);
    loader.load(&mut inputs)?;
    let finished = loader
        .bulk
        .finish(|share| job.progress("writing the graph", (share * 100.0) as u64, Some(100)).is_ok());
    // Storage cannot tell the time limit from a request to stop.
    let loaded = finished.map_err(|cause| job.check().err().unwrap_or_else(|| cause.into()))?;
    let counts = [
        ("nodes", loaded.new_nodes),
        ("edges", loaded.new_edges),
        ("replaced_nodes", loaded.replaced_nodes),
        ("repeated_nodes", loader.merger.repeated),
        ("repeated_edges", loaded.repeated_edges),
        ("replaced_edges", loaded.replaced_edges),
        ("skipped", loader.skipped),
    ];
    let detected = inputs
        .iter()
        .map(|input| Value::from(format!("{}: {}", input.path.display(), input.detected.join(", "))));
    Ok(Output::counts(counts.map(|(name, count)| (name, count as usize)))
        .with("detected", detected.collect::<Vec<_>>()))
}

/// A dry run must not create the database, so an empty one in the temporary folder stands in.
fn dry_run_on_empty(files: &Files, settings: &FileSettings, job: &Job) -> Result<Output> {
    let folder = tempfile::tempdir()
        .map_err(|cause| Error::io("use scratch space in", &std::env::temp_dir(), cause))?;
    let empty = Store::open(folder.path(), false)?;
    empty.begin()?.commit()?;
    import(&empty.dry_run(), files, settings, job)
}

/// The file at `path`, or the graph files in that folder.
fn graph_files(path: &Path, settings: &FileSettings, database: &Path, job: &Job) -> Result<Vec<PathBuf>> {
    let files = folder::files(path, settings, database, job)?;
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let holds_data = |path: &Path| {
        Format::of(path).is_some_and(|format| ![Format::Markdown, Format::Html].contains(&format))
    };
    // Beside other data, a text file is a README; alone, it holds triples.
    let only_text = !files.iter().any(|file| holds_data(&file.path));
    let mut chosen = Vec::new();
    for file in files {
        file.fault.map_or(Ok(()), Err)?;
        if holds_data(&file.path) || only_text && extension(&file.path) == "txt" {
            chosen.push(file.path);
        } else {
            job.warn(format!("passed over {}, which is not named like a graph file", file.path.display()));
        }
    }
    if chosen.is_empty() {
        let help =
            "IMPORT reads CSV, TSV, JSON, JSON Lines, Parquet, GraphML and RDF; EXTRACT reads documents";
        return Err(Place::file(path).error("the folder holds no graph files").with_help(help));
    }
    Ok(chosen)
}
