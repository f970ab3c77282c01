//! Word, PowerPoint and Excel files. Each is a ZIP archive of XML parts.

pub(super) mod docx;
mod numbering;
pub(super) mod pptx;
mod symbol;
pub(super) mod xlsx;

use std::io::Cursor;

use foldhash::HashMap;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, escape};
use zip::ZipArchive;

use super::{Converted, within};
use crate::formats::Place;
use crate::{Error, Result};

/// One step through a part's XML, with names stripped of their prefixes.
enum Step<'a> {
    Open(&'a str, &'a BytesStart<'a>),
    Close(&'a str),
    Text(&'a str),
}

struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// How many more bytes its parts may unpack to.
    limit: usize,
    /// Such as "DOCX".
    format: &'static str,
    place: Place<'a>,
}

impl<'a> Package<'a> {
    fn open(bytes: &'a [u8], limit: usize, format: &'static str, place: Place<'a>) -> Result<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| damaged(format, place))?;
        Ok(Self { archive, limit, format, place })
    }

    fn damaged(&self) -> Error {
        damaged(self.format, self.place)
    }

    fn part_names(&self) -> Vec<String> {
        let mut names: Vec<_> = self.archive.file_names().flatten().map(String::from).collect();
        names.sort();
        names
    }

    /// None if there is no such part.
    fn text(&mut self, name: &str) -> Result<Option<String>> {
        let part = match self.archive.by_name(name) {
            Ok(part) => within(part, self.limit, self.place)?,
            Err(zip::result::ZipError::FileNotFound) => return Ok(None),
            Err(_) => return Err(damaged(self.format, self.place)),
        };
        self.limit -= part.len();
        Ok(Some(encoding_rs::UTF_8.decode(&part).0.into_owned()))
    }

    /// Says whether there is such a part.
    fn walk(&mut self, name: &str, step: &mut dyn FnMut(Step<'_>)) -> Result<bool> {
        let Some(xml) = self.text(name)? else { return Ok(false) };
        walk(&xml, step).map_err(|cause| self.place.error(format!("{name} in it is damaged: {cause}")))?;
        Ok(true)
    }

    /// The names of the parts that the part `name` refers to, by their ids.
    fn related(&mut self, name: &str) -> Result<HashMap<String, String>> {
        let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
        let mut related = HashMap::default();
        self.walk(&format!("{folder}/_rels/{file}.rels"), &mut |step| {
            if let Step::Open("Relationship", element) = step {
                let target = attribute(element, "Target");
                let path = match target.strip_prefix('/') {
                    Some(absolute) => Some(absolute.to_owned()),
                    None => crate::documents::links::resolve(name, &target),
                };
                related.extend(path.map(|path| (attribute(element, "Id"), path)));
            }
        })?;
        Ok(related)
    }

    /// A document with `text`, with the facts in the metadata, and under its title there or else its first heading.
    fn converted(&mut self, heading: Option<String>, text: String) -> Result<Converted> {
        let (mut fields, mut open) = (HashMap::<String, String>::default(), None);
        self.walk("docProps/core.xml", &mut |step| match (step, &open) {
            (Step::Open(name, _), _) => open = Some(name.to_owned()),
            (Step::Text(text), Some(name)) => fields.entry(name.clone()).or_default().push_str(text),
            _ => open = None,
        })?;
        let field = |name: &str| fields.get(name).map(|value| value.trim()).filter(|value| !value.is_empty());
        let facts = [
            ("author", "creator"),
            ("created", "created"),
            ("description", "description"),
            ("tags", "keywords"),
        ];
        let properties =
            facts.into_iter().filter_map(|(fact, name)| Some((fact.to_owned(), field(name)?.into())));
        // PowerPoint gives every new file this title.
        let title = field("title").filter(|&title| title != "PowerPoint Presentation").map(str::to_owned);
        Ok(Converted {
            title: title.or(heading),
            text,
            properties: properties.collect(),
            ..Converted::default()
        })
    }
}

fn damaged(format: &str, place: Place<'_>) -> Error {
    place.error(format!("this is not a {format} file, or it is damaged or locked with a password"))
}

/// Empty if there is none. Of `id` and `r:id`, it gives the later.
fn attribute(element: &BytesStart<'_>, name: &str) -> String {
    let found =
        element.attributes().flatten().filter(|attribute| attribute.key.local_name().as_ref() == name).last();
    found.map(|attribute| attribute.value.into_owned()).unwrap_or_default()
}

fn number<T: std::str::FromStr>(element: &BytesStart<'_>, name: &str) -> Option<T> {
    attribute(element, name).parse().ok()
}

fn walk(xml: &str, step: &mut dyn FnMut(Step<'_>)) -> Result<(), Box<dyn std::error::Error>> {
    let mut reader = Reader::from_str(xml);
    let mut depth = 0;
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event()? {
            Event::Start(element) => {
                depth += 1;
                step(Step::Open(element.local_name().as_ref(), &element));
            }
            Event::End(element) => {
                depth -= 1;
                step(Step::Close(element.local_name().as_ref()));
            }
            Event::Text(text) => step(Step::Text(&text.xml10_content())),
            Event::CData(text) => step(Step::Text(&text.xml10_content())),
            Event::GeneralRef(name) => step(Step::Text(&escape::unescape(&format!("&{};", &*name))?)),
            Event::Eof if depth > 0 => return Err("it ends before its elements do".into()),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

#[cfg(test)]
fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for &(name, xml) in parts {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut archive, xml.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
