//! Lists the files of an import.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clewdb_storage::Value;
use foldhash::HashSet;
use percent_encoding::percent_decode_str;

use super::Files;
use super::builder::Positions;
use super::layout::Holds;
use crate::Result;
use crate::formats::folder::{self, File};
use crate::formats::header::HeaderFile;
use crate::formats::{Format, Place, extension};
use crate::job::Job;
use crate::settings::FileSettings;

/// A file to load, and what is known of it so far.
pub(super) struct Input {
    pub path: PathBuf,
    pub holds: Holds,
    /// The columns that the names of its folders give.
    pub partition: Vec<(String, Value)>,
    /// The header that an earlier file offers it.
    pub header: Option<Arc<HeaderFile>>,
    pub positions: Positions,
    pub has_edges: bool,
    pub is_empty: bool,
    pub was_opened: bool,
    /// Whether it has been read to its end, so that its faults have been counted.
    pub was_read: bool,
    /// Its format, and the layouts of its first records.
    pub detected: Vec<String>,
}

pub(super) fn list(files: &Files, settings: &FileSettings, database: &Path, job: &Job) -> Result<Vec<Input>> {
    let parts = [(&files.graphs, Holds::Either), (&files.nodes, Holds::Nodes), (&files.edges, Holds::Edges)];
    let mut inputs = Vec::new();
    let mut listed = HashSet::default();
    for (paths, holds) in parts {
        for path in paths {
            let files = graph_files(path, settings, database, job)?;
            let partitions = partitions(&files);
            for (File { path, .. }, partition) in files.into_iter().zip(partitions) {
                // A file that is named twice would give each of its edges twice.
                if listed.insert((path.canonicalize().unwrap_or_else(|_| path.clone()), holds)) {
                    inputs.push(Input::new(path, holds, partition));
                }
            }
        }
    }
    Ok(inputs)
}

impl Input {
    fn new(path: PathBuf, holds: Holds, partition: Vec<(String, Value)>) -> Self {
        Self {
            path,
            holds,
            partition,
            header: None,
            positions: Positions::default(),
            has_edges: holds == Holds::Edges,
            is_empty: false,
            was_opened: false,
            was_read: false,
            detected: Vec::new(),
        }
    }
}

/// The file at `path`, or the graph files in that folder.
fn graph_files(path: &Path, settings: &FileSettings, database: &Path, job: &Job) -> Result<Vec<File>> {
    let mut files = folder::files(path, settings, database, job)?;
    if !path.is_dir() {
        return Ok(files);
    }
    if files.iter().any(|file| file.name.split('/').any(|part| part == "_delta_log")) {
        let error =
            Place::file(path).error("the folder holds a Delta table, whose files include deleted rows");
        return Err(error.with_help("write the table as plain Parquet"));
    }
    files.retain(|file| !is_job_marker(&file.path));
    // Beside other data, a text file is a README; alone, it holds triples.
    let has_data = files.iter().any(|file| holds_data(&file.path));
    let mut chosen = Vec::new();
    for file in files {
        if let Some(fault) = file.fault {
            return Err(fault);
        }
        if holds_data(&file.path) || !has_data && extension(&file.path) == "txt" {
            chosen.push(file);
        } else {
            job.warn(format!("passed over {}, which is not named like a graph file", file.path.display()));
        }
    }
    if chosen.is_empty() {
        let help =
            "IMPORT reads CSV, TSV, XLSX, JSON, Parquet, GraphML, GEXF, OBO and RDF; EXTRACT reads documents";
        return Err(Place::file(path).error("the folder holds no graph files").with_help(help));
    }
    put_headers_first(&mut chosen);
    Ok(chosen)
}

fn holds_data(path: &Path) -> bool {
    let format = Format::of(path).or_else(|| Format::of_magic(path));
    format.is_some_and(|format| !matches!(format, Format::Markdown | Format::Html))
}

/// What Spark, Dask and Databricks write beside their data, and for a partition without rows.
fn is_job_marker(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    matches!(&*name, "_SUCCESS" | "_metadata" | "_common_metadata")
        || name.starts_with("_started_")
        || name.starts_with("_committed_")
        || name.starts_with("part-") && path.metadata().is_ok_and(|file| file.len() == 0)
}

/// Sorts `people_header.csv` before `people.csv`, and `header.csv` before the rest of its folder.
fn put_headers_first(files: &mut [File]) {
    if !files.iter().any(|file| file.name.to_lowercase().contains("header")) {
        return;
    }
    files.sort_by_cached_key(|file| {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let mut words: Vec<String> = name.split(['_', '-', '.', ' ']).map(str::to_owned).collect();
        let is_header = |word: &String| matches!(word.as_str(), "header" | "headers");
        let is_data = !words.iter().any(is_header);
        words.retain(|word| !is_header(word) && word != "gz" && Format::named(word).is_none());
        (file.path.parent().map(Path::to_owned), words, is_data)
    });
}

/// For each file, the columns that Spark and pandas moved into the names of its folders, as in `year=2020/`.
fn partitions(files: &[File]) -> Vec<Vec<(String, Value)>> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut partitions = Vec::new();
    let mut text_columns = HashSet::default();
    for file in files {
        let folders = file.name.rsplit_once('/').map_or("", |(folders, _)| folders);
        let mut partition = Vec::new();
        for (name, value) in folders.split('/').filter_map(|folder| folder.split_once('=')) {
            if value == "__HIVE_DEFAULT_PARTITION__" {
                partition.push((decoded(name), Value::Null));
                continue;
            }
            if !value.parse::<i64>().is_ok_and(|number| number.to_string() == value) {
                text_columns.insert(decoded(name));
            }
            partition.push((decoded(name), decoded(value).into()));
        }
        partitions.push(partition);
    }
    for (name, value) in partitions.iter_mut().flatten() {
        if !text_columns.contains(name) {
            *value = value.as_str().and_then(|digits| digits.parse::<i64>().ok()).into();
        }
    }
    partitions
}
