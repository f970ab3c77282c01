//! Finds a source's files and reads them as documents: one for a text file, one for each record of a
//! JSON file or a table. What cannot be read is reported with its reason, and the rest goes on.

use std::collections::BTreeSet;
use std::path::Path;

use clewdb_storage::Properties;

use super::records::{self, Columns};
use super::secrets::{self, TextKind};
use crate::documents::Document;
use crate::documents::metadata;
use crate::formats::documents::markdown::{self, first_heading};
use crate::formats::documents::{Converted, Reader};
use crate::formats::folder::File;
use crate::formats::{Format, Place, ReadOptions, Text, as_text, extension};
use crate::job::Job;
use crate::settings::Settings;
use crate::text::outline::{Definition, Layout};
use crate::text::unicode::tidy;
use crate::{Error, Result};

/// The extensions of code and configuration.
#[rustfmt::skip]
const CODE: &[&str] = &[
    "bash", "bat", "c", "cc", "cfg", "cjs", "clj", "cmake", "conf", "cpp", "cs", "css", "cts", "cxx", "dart", "ex", "exs",
    "fish", "go", "gradle", "h", "hh", "hpp", "hs", "ini", "java", "jl", "js", "jsx", "kt", "kts", "lua", "m", "mjs", "mk",
    "mts", "php", "pl", "pm", "properties", "proto", "ps1", "py", "pyi", "r", "rb", "rs", "scala", "scss", "sh", "sql",
    "svelte", "swift", "tf", "toml", "ts", "tsx", "vue", "yaml", "yml", "zig", "zsh",
];

/// What reading a file gives, as it goes.
pub(super) enum Loaded<'a> {
    /// The document has no source yet, and its id no prefix.
    Document(Document, Place<'a>),
    /// A question's paragraph, which other questions may repeat. Its id follows from its content.
    Paragraph(Document, Place<'a>),
    /// A file or a record that gave no document. `id` is the record's, if it could be read.
    Skipped { cause: Error, id: Option<String> },
    /// A file or a record that was read, and has no text. An earlier version of it goes.
    Empty(Error),
    /// Something that was guessed or passed over.
    Note(String),
}

/// Reads files under the settings of one source.
pub(super) struct Loader {
    options: ReadOptions,
    columns: Columns,
    reads_secrets: bool,
}

impl Loader {
    pub fn new(settings: &Settings) -> Result<Self> {
        let columns = Columns::new(settings);
        Ok(Self {
            options: ReadOptions::new(&settings.files)?,
            columns,
            reads_secrets: settings.files.read_secrets,
        })
    }

    /// Reads `file` into `take`, or what a model has `described` it as. Fails only when `take` does, or the job stops.
    pub fn read(
        &self,
        file: &File,
        described: Option<Result<Converted>>,
        job: &Job,
        take: &mut dyn FnMut(Loaded) -> Result<()>,
    ) -> Result<()> {
        let masks_secrets = !self.reads_secrets && !file.is_named;
        let kind = TextKind::of(&file.path);
        let mut is_masked = false;
        let mut has_ambiguous_date = false;
        read(file, described, &self.options, &self.columns, masks_secrets, job, &mut |mut loaded| {
            if let Loaded::Document(document, _) = &mut loaded {
                is_masked |= masks_secrets && secrets::mask(document, kind);
                has_ambiguous_date |= metadata::normalize_date(&mut document.properties).is_err();
            }
            take(loaded)
        })?;
        let place = Place::file(&file.path);
        if has_ambiguous_date {
            take(Loaded::Note(format!("{place}: {}", metadata::AMBIGUOUS_DATE)))?;
        }
        if is_masked {
            take(Loaded::Note(format!(
                "{place}: keys or passwords in it were masked; WITH read_secrets = true keeps them"
            )))?;
        }
        Ok(())
    }
}

fn read(
    file: &File,
    described: Option<Result<Converted>>,
    options: &ReadOptions,
    columns: &Columns,
    masks_secrets: bool,
    job: &Job,
    take: &mut dyn FnMut(Loaded) -> Result<()>,
) -> Result<()> {
    let format = options.format_of(&file.path);
    let place = Place::file(&file.path);
    let read = match (&file.fault, described, Reader::of(&file.path, options)) {
        (Some(fault), ..) => Err(fault.clone()),
        _ if is_blank(&file.path) => return take(Loaded::Empty(place.error("the file is empty"))),
        (_, Some(described), _) => described.map(|described| vec![described]),
        (.., Some(reader)) => reader.read(&file.path, options, job)?,
        _ if matches!(format, Some(Format::Table | Format::Json | Format::JsonLines | Format::Parquet)) => {
            let cause = records::read(file, options, columns, masks_secrets, take)?;
            if let Some(cause) = cause {
                take(Loaded::Skipped { cause, id: None })?;
            }
            return Ok(());
        }
        _ => plain(file, options, format == Some(Format::Markdown)).map(|text| vec![text]),
    };
    match read {
        Ok(all) => all.into_iter().try_for_each(|converted| hand_on(converted, file, take)),
        Err(cause) => take(Loaded::Skipped { cause, id: None }),
    }
}

fn hand_on(converted: Converted, file: &File, take: &mut dyn FnMut(Loaded) -> Result<()>) -> Result<()> {
    let Converted { title, text, mut properties, links, layout, number, notes } = converted;
    let place = Place::file(&file.path);
    for note in notes {
        take(Loaded::Note(note))?;
    }
    if text.trim().is_empty() {
        let what = number.map_or("the document".to_owned(), |number| format!("message {number}"));
        return take(Loaded::Empty(place.error(format!("{what} has no text"))));
    }
    let name = file.name.rsplit('/').next().unwrap_or_default();
    let stem = Path::new(name.strip_suffix(".gz").unwrap_or(name)).file_stem();
    let title = title.or_else(|| Some(stem?.to_string_lossy().into_owned()));
    let id = number.map_or_else(|| file.name.clone(), |number| format!("{}#{number}", file.name));
    let prose = if layout.definitions.is_some() { "" } else { &text };
    metadata::complete(&mut properties, prose, &file.name);
    let document = Document { id, title, text: tidy(text), properties, links, layout, ..Document::default() };
    take(Loaded::Document(document, place))
}

/// Whether a file has been emptied, but perhaps for the line break that an editor leaves. To the readers of most
/// formats it would look damaged.
fn is_blank(path: &Path) -> bool {
    let is_short = path.metadata().is_ok_and(|file| file.is_file() && file.len() <= 16);
    is_short && std::fs::read(path).is_ok_and(|bytes| bytes.trim_ascii().is_empty())
}

fn plain(file: &File, options: &ReadOptions, is_markdown: bool) -> Result<Converted> {
    let place = Place::file(&file.path);
    let mut input = Text::open(&file.path, options)?;
    if input.rest().starts_with("%PDF-") {
        return Err(place.error("this is a PDF file, not text").with_help("end its name in .pdf"));
    }
    let mut text = tidy(input.read_all()?);
    if !is_markdown && is_code(&file.path, &text) {
        return Ok(source_code(text, &file.path));
    }
    let mut notes = Vec::new();
    let mut properties = Properties::new();
    let mut first_line = 0;
    if is_markdown || extension(&file.path) == "txt" {
        match markdown::front_matter(&text) {
            Some(Ok((fields, length))) => {
                first_line = text.drain(..length).filter(|&c| c == '\n').count();
                properties = fields;
            }
            Some(Err(cause)) => {
                notes.push(format!("{place}: the front matter is not valid and was read as text: {cause}"))
            }
            None => {}
        }
    }
    if extension(&file.path) == "mdx" {
        text = markdown::without_components(&text);
    }
    let mut links = BTreeSet::new();
    if is_markdown {
        (text, links) = markdown::clean(&text);
        links.extend(properties.values().flat_map(markdown::links_in));
    }
    let title = take_title(&mut properties).or_else(|| first_heading(&text, is_markdown));
    let title = title.or_else(|| metadata::header_title(&text));
    let layout = Layout { first_line: Some(first_line), ..Layout::default() };
    Ok(Converted { title, text, properties, links, layout, number: None, notes })
}

fn is_code(path: &Path, text: &str) -> bool {
    CODE.contains(&extension(path).as_str())
        || text.starts_with("#!")
        || path.file_name().is_some_and(|name| name == "Makefile" || name == "Dockerfile")
}

fn source_code(text: String, path: &Path) -> Converted {
    let definitions = definitions(&text, path);
    let mut notes = Vec::new();
    if definitions.is_none() {
        notes.push(format!(
            "{}: it is too large to parse, and was read without its definitions",
            Place::file(path)
        ));
    }
    let layout = Layout {
        first_line: Some(0),
        definitions: Some(definitions.unwrap_or_default()),
        ..Layout::default()
    };
    Converted { text, layout, notes, ..Converted::default() }
}

#[cfg(feature = "code")]
fn definitions(code: &str, path: &Path) -> Option<Vec<Definition>> {
    crate::formats::documents::code::definitions(code, &extension(path))
}

#[cfg(not(feature = "code"))]
fn definitions(_: &str, _: &Path) -> Option<Vec<Definition>> {
    Some(Vec::new())
}

/// A document given as text, as `EXTRACT TEXT` does.
pub(crate) fn inline(id: &str, text: &str, mut properties: Properties) -> Result<Document> {
    if id.is_empty() || text.trim().is_empty() {
        return Err(
            Error::invalid("a document needs an id and some text").with_help("FORGET removes a document")
        );
    }
    let title = take_title(&mut properties).or_else(|| first_heading(text, false));
    Ok(Document { id: id.to_owned(), title, text: text.to_owned(), properties, ..Document::default() })
}

fn take_title(properties: &mut Properties) -> Option<String> {
    let key = properties.keys().find(|key| key.eq_ignore_ascii_case("title"))?.clone();
    let title = as_text(&properties[&key])?.trim().to_owned();
    properties.remove(&key);
    (!title.is_empty()).then_some(title)
}
