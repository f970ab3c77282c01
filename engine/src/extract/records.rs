//! Reads each record of a JSON file or a table as a document.

use clewdb_storage::{Properties, Value};

use super::load::Loaded;
use super::secrets;
use crate::documents::Document;
use crate::formats::documents::markdown::first_heading;
use crate::formats::folder::File;
use crate::formats::{Place, ReadOptions, Record, Records, as_text, find_column, official};
use crate::settings::{Settings, unless_auto};
use crate::text::unicode::composed;
use crate::text::unicode::tidy;
use crate::{Code, Error, Result};

const ID: &[&str] = &["id", "doc_id", "document_id"];
const TITLE: &[&str] = &["title"];
const TEXT: &[&str] =
    &["text", "content", "contents", "body", "page_content", "passage", "paragraph_text", "abstract"];

/// The columns that the user named, in place of the usual ones.
pub(super) struct Columns {
    id: Option<String>,
    title: Option<String>,
    text: Option<String>,
}

impl Columns {
    pub fn new(settings: &Settings) -> Self {
        let [id, title, text] =
            [&settings.files.id_column, &settings.files.title_column, &settings.files.text_column]
                .map(|name| unless_auto(name));
        Self { id, title, text }
    }

    fn find(&self, columns: &[String]) -> [Option<usize>; 3] {
        [(&self.id, ID), (&self.title, TITLE), (&self.text, TEXT)].map(|(given, usual)| {
            given.as_deref().map_or_else(|| find_column(columns, usual), |name| find_column(columns, &[name]))
        })
    }
}

/// Gives what stopped the reading, if anything did.
pub(super) fn read(
    file: &File,
    options: &ReadOptions,
    columns: &Columns,
    masks_secrets: bool,
    take: &mut dyn FnMut(Loaded) -> Result<()>,
) -> Result<Option<Error>> {
    let known = |names: &[String]| columns.find(names).iter().flatten().count();
    // Any table can be read as documents, so one with no known name still has a header.
    let options = ReadOptions { always_has_header: true, ..options.clone() };
    let mut records = match Records::open(&file.path, &options, &known) {
        Ok(records) => records,
        Err(cause) => return Ok(Some(cause)),
    };
    let mut rows = 0;
    let mut found = None;
    let mut absent = [&columns.id, &columns.title].map(Option::as_ref);
    let stop = loop {
        let mut record = match records.next() {
            Ok(Some(Ok(record))) => record,
            Ok(Some(Err(cause))) => {
                rows += 1;
                take(Loaded::Skipped { cause, id: None })?;
                continue;
            }
            Ok(None) if rows == 0 => {
                take(Loaded::Empty(Place::file(&file.path).error("the file holds no records")))?;
                break None;
            }
            Ok(None) => break None,
            Err(cause) => break Some(cause),
        };
        rows += 1;
        found = found.filter(|&(shape, _)| shape == record.shape());
        let (_, roles) = *found.get_or_insert_with(|| (record.shape(), columns.find(record.columns())));
        absent = [0, 1].map(|role| if roles[role].is_none() { absent[role] } else { None });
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
        match document(&mut record, roles, columns, masks_secrets) {
            Ok(document) if document.text.trim().is_empty() => {
                take(Loaded::Empty(record.place().error("the record's text is empty")))?
            }
            Ok(document) => take(Loaded::Document(Document { id, ..document }, record.place()))?,
            Err(cause) => take(Loaded::Skipped { cause, id: Some(id) })?,
        }
    };
    for (name, role) in absent.into_iter().zip(["id", "title"]).filter_map(|(name, role)| Some((name?, role)))
    {
        take(Loaded::Note(format!("{}: no record has the {role}_column {name:?}", Place::file(&file.path))))?;
    }
    for note in records.notes() {
        take(Loaded::Note(note))?;
    }
    Ok(stop)
}

fn document(
    record: &mut Record,
    roles: [Option<usize>; 3],
    columns: &Columns,
    masks_secrets: bool,
) -> Result<Document> {
    let [_, title, text] = roles;
    let title = title
        .map(|column| record.take_text(column))
        .transpose()?
        .map(|title| composed(title.trim()).into_owned());
    let others: Vec<_> =
        (0..record.columns().len()).filter(|column| !roles.contains(&Some(*column))).collect();
    let text = match (text, &columns.text) {
        (Some(column), Some(_)) => record.take_text(column)?,
        (Some(column), None) => all_passages(record, column, &others)?,
        (None, None) => field_lines(record, &others, masks_secrets)?,
        (None, Some(name)) => {
            let fields = record.columns().join(", ");
            let message = format!("{}: the record has no text field {name:?}, only {fields}", record.place());
            return Err(Error::new(Code::BadInput, message).with_help("check text_column"));
        }
    };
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

/// The text of the `main` column, and of the `others` that are named like a text too, such as an abstract beside a
/// body. They keep the order of the record.
fn all_passages(record: &mut Record, main: usize, others: &[usize]) -> Result<String> {
    let text = record.take_text(main)?;
    let mut passages = Vec::new();
    for &column in others {
        let is_passage = find_column(&record.columns()[column..=column], TEXT).is_some();
        if is_passage
            && let Ok(passage) = record.text(column)
            && !text.contains(passage.trim())
        {
            passages.push((column, passage.into_owned()));
        }
    }
    if passages.is_empty() {
        return Ok(text);
    }
    passages.push((main, text));
    passages.sort();
    Ok(Vec::from_iter(passages.iter().map(|(_, passage)| passage.trim())).join("\n\n"))
}

/// A record without a passage reads as one "name: value" line for each of these fields.
fn field_lines(record: &Record, fields: &[usize], masks_secrets: bool) -> Result<String> {
    let mut lines = String::new();
    for &column in fields {
        let name = &record.columns()[column];
        let mut value = match record.peek(column) {
            Some(value) => value.clone(),
            None => record.text(column)?.into_owned().into(),
        };
        if masks_secrets {
            secrets::mask_field(name, &mut value);
        }
        push_lines(&mut lines, name, &value);
    }
    Ok(lines)
}

fn push_lines(lines: &mut String, name: &str, value: &Value) {
    match value {
        Value::List(items) => items.iter().for_each(|item| push_lines(lines, name, item)),
        Value::Map(fields) => {
            fields.iter().for_each(|(field, value)| push_lines(lines, &format!("{name}.{field}"), value))
        }
        _ => {
            if let Some(text) = as_text(value).filter(|text| !text.is_empty()) {
                lines.extend([name, ": ", &text, "\n"]);
            }
        }
    }
}
