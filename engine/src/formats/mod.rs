//! Files in and out. One reader serves IMPORT, EXTRACT and EVAL.
//!
//! Reading has three layers: `decode` turns bytes into text, a parser per format turns text into
//! [`Record`]s, and the caller says what the columns mean. All of it streams, and every record knows
//! its file and line.

mod cell;
mod decode;
pub(crate) mod documents;
mod element;
pub(crate) mod export;
pub(crate) mod folder;
mod gexf;
mod graphml;
mod header;
mod ignore_files;
pub(crate) mod import;
mod inference;
pub(crate) mod inputs;
mod json;
mod number;
mod obo;
pub(crate) mod official;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod reader;
mod record;
mod split;
mod table;
#[cfg(feature = "office")]
mod xlsx;
pub(crate) mod xml;

use std::io::Read;
use std::path::Path;

pub(crate) use decode::Text;
pub(crate) use options::ReadOptions;
pub(crate) use reader::Records;
pub(crate) use record::{Place, Record, as_text, find_column};

/// A kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Table,
    Json,
    JsonLines,
    Parquet,
    Xlsx,
    GraphMl,
    Gexf,
    Obo,
    Rdf(oxrdfio::RdfFormat),
    Markdown,
    Html,
}

impl Format {
    /// The format that a file's name promises.
    pub fn of(path: &Path) -> Option<Self> {
        Self::named(&extension(path))
    }

    /// The format with this usual extension.
    pub fn named(extension: &str) -> Option<Self> {
        Some(match extension {
            "csv" | "tsv" | "tab" | "psv" => Self::Table,
            "json" | "cyjs" => Self::Json,
            "jsonl" | "ndjson" => Self::JsonLines,
            "parquet" | "pq" => Self::Parquet,
            "xlsx" | "xlsm" => Self::Xlsx,
            "graphml" => Self::GraphMl,
            "gexf" => Self::Gexf,
            "obo" => Self::Obo,
            "md" | "markdown" | "mdx" => Self::Markdown,
            "html" | "htm" => Self::Html,
            "ttl" | "nt" | "nq" | "trig" | "n3" | "rdf" | "jsonld" => {
                Self::Rdf(oxrdfio::RdfFormat::from_extension(extension)?)
            }
            "owl" | "rdfs" => Self::Rdf(oxrdfio::RdfFormat::RdfXml),
            _ => return None,
        })
    }

    /// Parquet, if the file starts as that does. A pipe is left alone, as it would lose the bytes.
    fn of_magic(path: &Path) -> Option<Self> {
        if !path.is_file() {
            return None;
        }
        let mut magic = [0; 4];
        std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut magic)).ok()?;
        (magic == *b"PAR1").then_some(Self::Parquet)
    }

    /// The format of data that starts like this.
    pub fn of_text(start: &str) -> Self {
        let mut lines = start.lines().map(str::trim);
        let first = lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
        let opens = |marks: &[&str]| marks.iter().any(|mark| first.starts_with(mark));
        if opens(&["{", "[{", "[[", "[\""]) || first == "[" {
            Self::Json
        } else if opens(&["<"]) && start.contains("<graphml") {
            Self::GraphMl
        } else if opens(&["<"]) && start.contains("<gexf") {
            Self::Gexf
        } else if opens(&["format-version:"]) {
            Self::Obo
        } else if opens(&["<?xml", "<rdf:", "<!"]) {
            Self::Rdf(oxrdfio::RdfFormat::RdfXml)
        } else if opens(&["@prefix", "@base", "PREFIX ", "BASE "])
            || opens(&["<", "_:"]) && first.ends_with(['.', ';'])
        {
            Self::Rdf(oxrdfio::RdfFormat::Turtle)
        } else {
            Self::Table
        }
    }
}

/// Fails for a pipe or a device, where a second reading would silently go on from the end of the first.
pub(crate) fn rereadable(path: &Path) -> crate::Result<()> {
    match path.metadata() {
        Ok(file) if !file.is_file() => {
            Err(Place::file(path).error("this is no regular file, and cannot be read twice"))
        }
        _ => Ok(()),
    }
}

/// A file's extension in lower case, looking through `.gz`.
pub(crate) fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    name.rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
}

#[cfg(not(all(feature = "mail", feature = "office", feature = "parquet", feature = "pdf")))]
fn left_out(path: &Path, feature: &str) -> crate::Error {
    Place::file(path)
        .error("this build leaves out the code for this kind of file")
        .with_help(format!("build clewdb with the feature {feature:?}"))
}
