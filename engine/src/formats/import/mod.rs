//! IMPORT: loads graph files as one commit.
//!
//! `input` lists the files, and `loader` makes the passes over them. `file` gives a file's rows: `nested` flattens the
//! records of some tools, and `layout` says what the columns mean, by the names in `conventions`. `rows` reads those
//! columns, `merge` makes one node of its rows, and `builder` feeds the bulk load. RDF has no rows, and goes through `rdf`.

mod builder;
mod conventions;
mod counter;
mod file;
mod input;
mod layout;
mod loader;
mod merge;
mod neo4j;
mod nested;
mod rdf;
mod rdf_syntax;
mod rows;
mod vocabulary;

use std::path::PathBuf;

use clewdb_storage::{Bulk, Store};

use self::builder::Builder;
use self::layout::Mapping;
use self::loader::Loader;
use super::{ReadOptions, inputs};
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
            read: ReadOptions { is_graph: true, ..ReadOptions::new(settings)? },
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
    let mut inputs = input::list(files, settings, store.path(), job)?;
    let mut bulk = Bulk::new(store.begin()?, settings.replace_edges);
    inputs::record(bulk.transaction(), inputs.iter().map(|input| &*input.path));
    let mut loader = Loader::new(Builder::new(bulk, &options), &options, job);
    loader.load(&mut inputs)?;
    let Builder { bulk, merger, .. } = loader.builder;
    let finished =
        bulk.finish(|share| job.progress("writing the graph", (share * 100.0) as u64, Some(100)).is_ok());
    // Storage cannot tell the time limit from a request to stop.
    let loaded = finished.map_err(|cause| job.check().err().unwrap_or_else(|| cause.into()))?;
    let counts = [
        ("nodes", loaded.new_nodes),
        ("edges", loaded.new_edges),
        ("replaced_nodes", loaded.replaced_nodes),
        ("repeated_nodes", merger.repeated),
        ("repeated_edges", loaded.repeated_edges),
        ("replaced_edges", loaded.replaced_edges),
        ("skipped", loader.counter.skipped),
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
