//! Finds a source's files and reads them as documents: one for a text file, one for each record of a
//! JSON file or a table. What cannot be read is reported with its reason, and the rest goes on.

use std::path::Path;

use clewdb_storage::{Properties, Value};

use super::Document;
use super::markdown::{self, first_heading};
use super::readers::{Converted, Reader};
use crate::formats::folder::File;
use crate::formats::{
    Format, Place, ReadOptions, Record, Records, Text, as_text, composed, extension, find_column, official,
    rereadable,
};
use crate::job::Job;
use crate::{Code, Error, Result};

const ID: &[&str] = &["id", "doc_id", "document_id"];
const TITLE: &[&str] = &["title"];
const TEXT: &[&str] =
    &["text", "content", "contents", "body", "page_content", "passage", "paragraph_text", "abstract"];

/// What reading a file gives, as it goes.
pub(super) enum Loaded<'a> {
    /// The document has no source yet, and its id no prefix.
    Document(Document, Place<'a>),
    /// A question's paragraph, which other questions may repeat. Its id follows from its content.
    Paragraph(Document, Place<'a>),
    /// A file or a record that gave no document. `id` is the record's, if it could be read.
    Skipped { cause: Error, id: Option<String> },
    /// Something that was guessed or passed over.
    Note(String),
}

/// The columns that the user named, in place of the usual ones.
#[derive(Clone, Default)]
pub(super) struct Columns {
    pub id: Option<String>,
    pub title: Option<String>,
    pub text: Option<String>,
}

impl Columns {
    fn find(&self, columns: &[String]) -> [Option<usize>; 3] {
        [(&self.id, ID), (&self.title, TITLE), (&self.text, TEXT)].map(|(given, usual)| {
            given.as_deref().map_or_else(|| find_column(columns, usual), |name| find_column(columns, &[name]))
        })
    }
}

/// Reads `file` into `take`, or what a model has `described` it as. Fails only when `take` does, or the job stops.
pub(super) fn read(
    file: &File,
    described: Option<Result<Converted>>,
    options: &ReadOptions,
    columns: &Columns,
    job: &Job,
    take: &mut dyn FnMut(Loaded) -> Result<()>,
) -> Result<()> {
    let format = options.format_of(&file.path);
    let converted = |Converted { title, text, notes }| {
        (Document { title, text: tidy(text), ..Document::default() }, notes)
    };
    let read = match (&file.fault, described, Reader::of(&file.path, options)) {
        (Some(fault), ..) => Err(fault.clone()),
        (_, Some(described), _) => described.map(converted),
        (.., Some(reader)) => reader.read(&file.path, options, job)?.map(converted),
        _ if matches!(format, Some(Format::Table | Format::Json | Format::JsonLines | Format::Parquet)) => {
            let cause = records(file, options, columns, take)?;
            return cause.map_or(Ok(()), |cause| take(Loaded::Skipped { cause, id: None }));
        }
        _ => plain(file, options, format == Some(Format::Markdown)),
    };
    let (document, notes) = match read {
        Ok(read) => read,
        Err(cause) => return take(Loaded::Skipped { cause, id: None }),
    };
    notes.into_iter().try_for_each(|note| take(Loaded::Note(note)))?;
    let name = file.name.rsplit('/').next().unwrap_or_default();
    let stem = Path::new(name.strip_suffix(".gz").unwrap_or(name)).file_stem();
    let title = document.title.or_else(|| Some(stem?.to_string_lossy().into_owned()));
    take(Loaded::Document(Document { id: file.name.clone(), title, ..document }, Place::file(&file.path)))
}

fn plain(file: &File, options: &ReadOptions, is_markdown: bool) -> Result<(Document, Vec<String>)> {
    let place = Place::file(&file.path);
    let mut input = Text::open(&file.path, options)?;
    if input.rest().starts_with("%PDF-") {
        return Err(place.error("this is a PDF file, not text").with_help("end its name in .pdf"));
    }
    let mut text = tidy(input.read_all()?);
    let mut notes = Vec::from_iter(input.note());
    let mut properties = Properties::new();
    match markdown::front_matter(&text).filter(|_| is_markdown || extension(&file.path) == "txt") {
        Some(Ok((fields, length))) => {
            text.drain(..length);
            properties = fields;
        }
        Some(Err(cause)) => {
            notes.push(format!("{place}: the front matter is not valid YAML and was read as text: {cause}"))
        }
        None => {}
    }
    if text.trim().is_empty() {
        return Err(place.error("the file is empty"));
    }
    // In a script or a configuration file, `# …` is a comment.
    let has_headings = is_markdown || ["txt", "text", ""].contains(&extension(&file.path).as_str());
    let title =
        take_title(&mut properties).or_else(|| first_heading(&text, is_markdown).filter(|_| has_headings));
    Ok((Document { title, text, properties, ..Document::default() }, notes))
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

/// Gives what stopped the reading, if anything did.
fn records(
    file: &File,
    options: &ReadOptions,
    columns: &Columns,
    take: &mut dyn FnMut(Loaded) -> Result<()>,
) -> Result<Option<Error>> {
    let known = |names: &[String]| columns.find(names).iter().flatten().count();
    let opened = Records::open(&file.path, options, &known).and_then(|records| {
        // Any table can be read as documents, so one with no known name has its header on top.
        let on_top = ReadOptions { header_line: Some(1), ..options.clone() };
        if records.lacks_header() && options.header_line.is_none() {
            rereadable(&file.path).map_err(|error| error.with_help("add WITH header_line = 1"))?;
            Records::open(&file.path, &on_top, &known)
        } else {
            Ok(records)
        }
    });
    let mut records = match opened {
        Ok(records) => records,
        Err(cause) => return Ok(Some(cause)),
    };
    let (mut rows, mut found, mut absent) = (0, None, [&columns.id, &columns.title].map(Option::as_ref));
    let stop = loop {
        let mut record = match records.next() {
            Ok(Some(Ok(record))) => record,
            Ok(Some(Err(cause))) => {
                rows += 1;
                take(Loaded::Skipped { cause, id: None })?;
                continue;
            }
            Ok(None) => {
                break (rows == 0).then(|| Place::file(&file.path).error("the file holds no records"));
            }
            Err(cause) => break Some(cause),
        };
        rows += 1;
        found = found.filter(|&(shape, _)| shape == record.shape());
        let (_, roles) = *found.get_or_insert_with(|| (record.shape(), columns.find(record.columns())));
        absent = [0, 1].map(|role| absent[role].filter(|_| roles[role].is_none()));
        match roles[2].map_or_else(|| official::context(&record), |_| Ok(None)) {
            Ok(None) => {}
            Ok(Some(context)) => {
                for official::Paragraph { id, title, text } in context.paragraphs {
                    if !text.is_empty() {
                        let title = Some(title).filter(|title| !title.is_empty());
                        take(Loaded::Paragraph(
                            Document { id, title, text, ..Document::default() },
                            record.place(),
                        ))?;
                    }
                }
                continue;
            }
            Err(cause) => {
                take(Loaded::Skipped { cause, id: None })?;
                continue;
            }
        }
        let id = match roles[0].map(|column| record.text(column)).transpose() {
            Ok(Some(id)) if !id.is_empty() => id.into_owned(),
            Ok(_) => format!("{}#{rows}", file.name),
            Err(cause) => {
                take(Loaded::Skipped { cause, id: None })?;
                continue;
            }
        };
        match document(&mut record, roles, columns) {
            Ok(document) => take(Loaded::Document(Document { id, ..document }, record.place()))?,
            Err(cause) => take(Loaded::Skipped { cause, id: Some(id) })?,
        }
    };
    for (name, role) in absent.into_iter().zip(["id", "title"]).filter_map(|(name, role)| Some((name?, role)))
    {
        take(Loaded::Note(format!("{}: no record has the {role}_column {name:?}", Place::file(&file.path))))?;
    }
    records.notes().into_iter().try_for_each(|note| take(Loaded::Note(note)))?;
    Ok(stop)
}

fn document(record: &mut Record, roles: [Option<usize>; 3], columns: &Columns) -> Result<Document> {
    let [_, title, text] = roles;
    let title = title
        .map(|column| record.take_text(column))
        .transpose()?
        .map(|title| composed(title.trim()).into_owned());
    let others = (0..record.columns().len()).filter(|column| !roles.contains(&Some(*column)));
    let text = match text {
        Some(column) => record.take_text(column)?,
        // A table's row with no passage reads as one "name: value" line for each cell.
        None if matches!(record, Record::Row(_)) && columns.text.is_none() => {
            let cells = others.clone().map(|column| Ok((&record.columns()[column], record.text(column)?)));
            let cells = cells.collect::<Result<Vec<_>>>()?;
            cells
                .iter()
                .filter(|(_, cell)| !cell.is_empty())
                .map(|(name, cell)| format!("{name}: {cell}\n"))
                .collect()
        }
        None => {
            let fields = record.columns().join(", ");
            return Err(Error::new(
                Code::BadInput,
                format!("{}: the record has no text field, only {fields}", record.place()),
            )
            .with_help("name the field: WITH text_column = \"…\""));
        }
    };
    if text.trim().is_empty() {
        return Err(record.place().error("the record's text is empty"));
    }
    let mut properties = Properties::new();
    for column in others {
        match record.take(column)? {
            Value::Null => {}
            value => drop(properties.insert(record.columns()[column].clone(), value)),
        }
    }
    let text = tidy(text);
    let title = title.filter(|title| !title.is_empty()).or_else(|| first_heading(&text, false));
    Ok(Document { title, text, properties, ..Document::default() })
}

/// Makes a text the same whichever system saved it: line feeds, and accents joined to their letters.
fn tidy(mut text: String) -> String {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    match composed(&text) {
        std::borrow::Cow::Owned(joined) => joined,
        std::borrow::Cow::Borrowed(_) => text,
    }
}
