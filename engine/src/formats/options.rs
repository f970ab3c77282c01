//! What the user said about a file. Whatever is left open is detected.

use std::path::Path;
use std::sync::Arc;

use clewdb_storage::Value;
use encoding_rs::Encoding;

use super::Format;
use super::header::HeaderFile;
use crate::settings::{FileSettings, Quoting, unless_auto};
use crate::{Code, Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct ReadOptions {
    pub format: Option<Format>,
    /// Whether `format` is only for files whose names do not say.
    pub format_is_fallback: bool,
    pub encoding: Option<&'static Encoding>,
    pub delimiter: Option<u8>,
    pub decimal: Option<char>,
    pub quotes: Option<bool>,
    /// Zero for a table without a header.
    pub header_line: Option<u64>,
    /// Whether a table in which no name is known has a header all the same.
    pub always_has_header: bool,
    /// The header for a table that has none.
    pub header_file: Option<Arc<HeaderFile>>,
    /// Columns that every record has, from the names of the file's folders.
    pub partition: Vec<(String, Value)>,
    /// Whether the file holds a graph, so that JSON is searched for its nodes and edges.
    pub is_graph: bool,
    /// The most bytes in one record or document.
    pub record_limit: usize,
    /// The most bytes that a compressed file may unpack to.
    pub decompressed_limit: u64,
}

impl ReadOptions {
    pub fn new(settings: &FileSettings) -> Result<Self> {
        let formats = "an extension: csv, tsv, xlsx, json, jsonl, parquet, graphml, gexf, obo, ttl, nt, rdf, jsonld, md or html";
        let delimiter = |text: &str| match text.as_bytes() {
            b"tab" | b"\\t" => Some(b'\t'),
            &[mark] if !b"\"\r\n".contains(&mark) => Some(mark),
            _ => None,
        };
        let encoding = |label: &str| match label.to_ascii_lowercase().as_str() {
            "cp936" => Some(encoding_rs::GBK),
            label => Encoding::for_label_no_replacement(label.replace("latin-", "latin").as_bytes()),
        };
        Ok(Self {
            format: given("format", &settings.format, formats, |name| {
                Format::named(&name.to_ascii_lowercase())
            })?,
            format_is_fallback: settings.format_is_stored,
            encoding: given(
                "encoding",
                &settings.encoding,
                "a name such as utf-8, utf-16le, windows-1252 or gbk",
                encoding,
            )?,
            delimiter: given("delimiter", &settings.delimiter, "one ASCII character, or tab", delimiter)?,
            decimal: given("decimal", &settings.decimal, "\".\" or \",\"", |mark| {
                mark.parse().ok().filter(|mark| ['.', ','].contains(mark))
            })?,
            quotes: (settings.quotes != Quoting::Auto).then_some(settings.quotes == Quoting::On),
            always_has_header: false,
            header_file: None,
            partition: Vec::new(),
            is_graph: false,
            header_line: match (settings.header, settings.header_line) {
                (false, _) => Some(0),
                (true, 0) => None,
                (true, line) => Some(line as u64),
            },
            record_limit: settings.max_record_mb << 20,
            decompressed_limit: (settings.max_decompressed_mb as u64) << 20,
        })
    }

    /// The columns of the partition that the file does not have itself.
    pub(super) fn partition_beside(&self, columns: &[String]) -> Vec<(String, Value)> {
        self.partition.iter().filter(|(name, _)| !columns.contains(name)).cloned().collect()
    }

    /// The format of a file, by the setting and by its name.
    pub fn format_of(&self, path: &Path) -> Option<Format> {
        if self.format_is_fallback {
            Format::of(path).or(self.format)
        } else {
            self.format.or(Format::of(path))
        }
    }
}

#[cfg(test)]
impl Default for ReadOptions {
    fn default() -> Self {
        Self::new(&FileSettings::default()).unwrap()
    }
}

fn given<T>(name: &str, text: &str, takes: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let wrong = || {
        Error::new(Code::InvalidSetting, format!("{name} cannot be {text:?}"))
            .with_help(format!("it takes {takes}"))
    };
    unless_auto(text).map(|text| parse(&text).ok_or_else(wrong)).transpose()
}
