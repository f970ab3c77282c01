//! Reads XML as tags and text, for the graph formats that are written in it.

use std::fmt::Display;

use foldhash::HashMap;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

use super::Place;
use super::decode::{Text, unwrapped};
use crate::{Code, Error, Result};

/// How many times its own length a file's entities may add, beyond the limit on a record.
const ENTITY_GROWTH: u64 = 4;
const MAX_DEPTH: usize = 10_000;

pub(super) enum Step {
    Open(Tag),
    Close(String),
    Text(String),
}

pub(super) struct Tag {
    /// Without its prefix.
    pub name: String,
    /// The attributes that have not been read.
    pub attributes: Vec<(String, String)>,
}

impl Tag {
    pub fn take(&mut self, name: &str) -> Option<String> {
        let at = self.attributes.iter().position(|(key, _)| key == name)?;
        Some(self.attributes.remove(at).1)
    }
}

pub(super) struct Xml {
    reader: Reader<Text>,
    buffer: Vec<u8>,
    root: &'static str,
    has_root: bool,
    depth: usize,
}

impl Xml {
    /// `root` is the element that the file must start with.
    pub fn open(text: Text, root: &'static str) -> Self {
        let mut reader = Reader::from_reader(text);
        reader.config_mut().expand_empty_elements = true;
        Self { reader, buffer: Vec::new(), root, has_root: false, depth: 0 }
    }

    pub fn place(&self) -> Place<'_> {
        self.reader.get_ref().place()
    }

    /// Starts the count towards the limit on a record again.
    pub fn start_record(&mut self) {
        self.reader.get_mut().start_record();
    }

    pub fn next(&mut self) -> Result<Option<Step>> {
        loop {
            self.buffer.clear();
            let event = self.reader.read_event_into(&mut self.buffer);
            let place = self.reader.get_ref().place();
            let step = match event.map_err(|cause| unreadable(place, &cause))? {
                Event::Start(element) => {
                    let tag = tag(&element).map_err(|cause| malformed(place, cause))?;
                    if !self.has_root && tag.name != self.root {
                        let message =
                            format!("the file starts with <{}>, not with <{}>", tag.name, self.root);
                        return Err(place.error(message));
                    }
                    self.has_root = true;
                    self.depth += 1;
                    if self.depth > MAX_DEPTH {
                        let message = format!("{place}: the file is nested more than {MAX_DEPTH} deep");
                        return Err(Error::new(Code::Limit, message).with_help("look for missing end tags"));
                    }
                    Step::Open(tag)
                }
                Event::End(element) => {
                    self.depth = self.depth.saturating_sub(1);
                    Step::Close(element.local_name().as_ref().to_owned())
                }
                Event::Text(text) => Step::Text(text.xml10_content().into_owned()),
                Event::CData(text) => Step::Text(text.xml10_content().into_owned()),
                Event::GeneralRef(name) => {
                    let reference = format!("&{};", &*name);
                    Step::Text(
                        escape::unescape(&reference).map_err(|cause| malformed(place, cause))?.into_owned(),
                    )
                }
                Event::Eof if self.depth > 0 => {
                    return Err(malformed(place, "the file ends before its elements do"));
                }
                Event::Eof if !self.has_root => {
                    return Err(place.whole().error(format!("the file holds no <{}>", self.root)));
                }
                Event::Eof => return Ok(None),
                _ => continue,
            };
            return Ok(Some(step));
        }
    }
}

fn tag(element: &BytesStart) -> quick_xml::Result<Tag> {
    let mut attributes = Vec::new();
    for attribute in element.attributes() {
        let attribute = attribute?;
        let name: &str = attribute.key.as_ref();
        if !name.starts_with("xmlns") {
            attributes
                .push((name.to_owned(), attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned()));
        }
    }
    Ok(Tag { name: element.local_name().as_ref().to_owned(), attributes })
}

fn unreadable(place: Place, cause: &quick_xml::Error) -> Error {
    if let quick_xml::Error::Io(inner) = cause
        && let Some(error) = unwrapped(inner)
    {
        return error;
    }
    malformed(place, cause)
}

fn malformed(place: Place, cause: impl Display) -> Error {
    place.error(format!("this is not well-formed XML: {cause}"))
}

/// Fails if the entities that a file declares would expand beyond `limit`, without expanding any. Other faults are left
/// to the file's parser. `check_cancelled` is called for each tag.
pub(crate) fn check_entities(
    text: Text,
    limit: usize,
    mut check_cancelled: impl FnMut() -> Result<()>,
) -> Result<()> {
    let mut reader = Reader::from_reader(text);
    let mut buffer = Vec::new();
    let mut lengths = HashMap::<String, u64>::default();
    let mut expanded = 0u64;
    loop {
        buffer.clear();
        reader.get_mut().start_record();
        let added = match reader.read_event_into(&mut buffer) {
            Ok(Event::DocType(doctype)) => declare_entities(&doctype, &mut lengths),
            Ok(Event::GeneralRef(name)) => lengths.get(&*name).copied().unwrap_or(0),
            Ok(Event::Start(element) | Event::Empty(element)) => {
                check_cancelled()?;
                expansion(&element, &lengths)
            }
            Ok(Event::Eof) | Err(_) => return Ok(()),
            Ok(_) => 0,
        };
        expanded = expanded.saturating_add(added);
        if expanded > limit as u64 + ENTITY_GROWTH * reader.buffer_position() {
            let place = reader.get_ref().place();
            let message = format!("{place}: the XML entities expand to more than {} MiB", limit >> 20);
            return Err(Error::new(Code::Limit, message).with_help("write them out, or raise max_record_mb"));
        }
    }
}

/// Notes the length of each entity, and gives their sum.
fn declare_entities(doctype: &str, lengths: &mut HashMap<String, u64>) -> u64 {
    let mut sum = 0u64;
    for declaration in doctype.split("<!ENTITY").skip(1) {
        let declaration = declaration.trim_start().trim_start_matches('%');
        let Some(name) = declaration.split_whitespace().next() else { continue };
        let length = expansion(declaration, lengths).saturating_add(declaration.len() as u64);
        lengths.insert(name.to_owned(), length);
        sum = sum.saturating_add(length);
    }
    sum
}

/// The length of what the entities in `text` stand for.
fn expansion(text: &str, lengths: &HashMap<String, u64>) -> u64 {
    let names = text.split('&').skip(1).filter_map(|rest| Some(rest.split_once(';')?.0));
    names.filter_map(|name| lengths.get(name).copied()).fold(0, u64::saturating_add)
}
