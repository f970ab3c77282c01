//! Reads GraphML's nodes and edges as records.
//!
//! The attributes `id`, `source` and `target` become the columns `~id`, `~from` and `~to`, so that a
//! data key of the same name stays a property.

use std::io;

use clewdb_storage::Value;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

use super::cell::{Cast, Declared};
use super::decode::Text;
use super::record::Fields;
use crate::{Error, Result};

/// A declared attribute of nodes or edges.
struct Key {
    id: String,
    name: String,
    domain: String,
    kind: Declared,
    default: Option<String>,
}

/// A node or an edge whose end tag is still to come. Nodes may hold whole graphs.
struct Open {
    section: &'static str,
    line: u64,
    fields: Vec<(String, Value)>,
    fault: Option<Error>,
}

pub(super) struct GraphMl {
    reader: Reader<Text>,
    pub fields: Fields,
    pub line: u64,
    keys: Vec<Key>,
    open: Vec<Open>,
    /// The key of the `data` element being read, and its text so far.
    data: Option<(String, String)>,
    depth: usize,
    rooted: bool,
}

impl GraphMl {
    pub fn open(text: Text) -> Self {
        let mut reader = Reader::from_reader(text);
        reader.config_mut().expand_empty_elements = true;
        let (keys, open) = (Vec::new(), Vec::new());
        Self { reader, fields: Fields::default(), line: 1, keys, open, data: None, depth: 0, rooted: false }
    }

    fn text(&self) -> &Text {
        self.reader.get_ref()
    }

    /// The current record's cells and the text they came from.
    pub fn parts(&mut self) -> (&mut Fields, &Text) {
        (&mut self.fields, self.reader.get_ref())
    }

    /// Moves to the next node or edge. The inner error is a fault of that element alone.
    pub fn advance(&mut self) -> Result<Option<Result<()>>> {
        let mut buffer = Vec::new();
        self.reader.get_mut().start_record();
        loop {
            buffer.clear();
            let event = self.reader.read_event_into(&mut buffer).map_err(|cause| match &cause {
                quick_xml::Error::Io(inner) => unwrapped(inner).unwrap_or_else(|| self.malformed(&cause)),
                _ => self.malformed(&cause),
            })?;
            match event {
                Event::Start(element) => self.start(&element)?,
                Event::End(element) => {
                    self.depth = self.depth.saturating_sub(1);
                    match element.local_name().as_ref() {
                        "data" => self.end_data(),
                        "default" => {
                            if let (Some((_, text)), Some(key)) = (self.data.take(), self.keys.last_mut()) {
                                key.default = Some(text);
                            }
                        }
                        "node" | "edge" if self.data.is_none() => {
                            return Ok(self.open.pop().map(|open| self.finish(open)));
                        }
                        _ => {}
                    }
                }
                Event::Text(text) => self.append(&text.xml10_content()),
                Event::CData(text) => self.append(&text.xml10_content()),
                Event::GeneralRef(name) => {
                    let reference = format!("&{};", &*name);
                    self.append(&escape::unescape(&reference).map_err(|cause| self.malformed(&cause))?);
                }
                Event::Eof if self.depth > 0 => {
                    return Err(self.malformed(&"the file ends before its elements do"));
                }
                Event::Eof if !self.rooted => {
                    return Err(self.text().place().whole().error("the file holds no GraphML"));
                }
                Event::Eof => return Ok(None),
                _ => {}
            }
        }
    }

    fn start(&mut self, element: &BytesStart) -> Result<()> {
        let attribute = |name: &str| -> Result<Option<String>> {
            let Some(found) = element.try_get_attribute(name).map_err(|cause| self.malformed(&cause))? else {
                return Ok(None);
            };
            Ok(Some(
                found
                    .normalized_value(XmlVersion::Implicit1_0)
                    .map_err(|cause| self.malformed(&cause))?
                    .into_owned(),
            ))
        };
        let open = |section, names: &[(&str, &str)]| -> Result<Open> {
            let mut fields = Vec::new();
            for (name, column) in names {
                match attribute(name)? {
                    None if section == "edge" && ["id", "label"].contains(name) => {}
                    value => fields.push(((*column).to_owned(), value.into())),
                }
            }
            Ok(Open { section, line: self.text().place().number(), fields, fault: None })
        };
        match element.local_name().as_ref() {
            "graphml" => self.rooted = true,
            other if !self.rooted => {
                return Err(self
                    .text()
                    .place()
                    .error(format!("the file starts with <{other}>, not with <graphml>")));
            }
            _ if self.data.is_some() => {}
            "key" => {
                let id = attribute("id")?.unwrap_or_default();
                // yEd's drawing instructions have no name; the only text in them is the label.
                let drawing = attribute("yfiles.type")?.map(|_| "label".to_owned());
                let name = attribute("attr.name")?.or(drawing).unwrap_or_else(|| id.clone());
                let kind = attribute("clew:type")?.or(attribute("attr.type")?).unwrap_or_default();
                let kind = match Cast::declared(&format!("key:{kind}")) {
                    Some((_, Cast::Declared(kind))) if attribute("attr.list")?.is_none() => kind,
                    _ => Declared::String,
                };
                let domain = attribute("for")?.unwrap_or_else(|| "all".to_owned());
                self.keys.push(Key { id, name, domain, kind, default: None });
            }
            "node" => self.open.push(open("node", &[("id", "~id")])?),
            "edge" => {
                let attributes = [("source", "~from"), ("target", "~to"), ("id", "~id"), ("label", "label")];
                self.open.push(open("edge", &attributes)?)
            }
            "data" | "default" => self.data = Some((attribute("key")?.unwrap_or_default(), String::new())),
            "hyperedge" => {
                return Err(self
                    .text()
                    .place()
                    .error("a hyperedge cannot be imported")
                    .with_help("make it a node"));
            }
            _ => {}
        }
        self.depth += 1;
        Ok(())
    }

    fn append(&mut self, text: &str) {
        if let Some((_, data)) = &mut self.data {
            data.push_str(text);
        }
    }

    fn end_data(&mut self) {
        let (Some((id, text)), Some(open)) = (self.data.take(), self.open.last_mut()) else { return };
        let key =
            self.keys.iter().find(|key| key.id == id && [open.section, "all"].contains(&key.domain.as_str()));
        let (name, kind) = key.map_or((id, Declared::String), |key| (key.name.clone(), key.kind));
        match parse(kind, &text) {
            Ok(value) => {
                open.fields.retain(|(other, _)| *other != name);
                open.fields.push((name, value));
            }
            Err(fault) => {
                open.fault = Some(self.reader.get_ref().place().error(format!("in {name:?}, {fault}")))
            }
        }
    }

    fn finish(&mut self, mut open: Open) -> Result<()> {
        for key in self.keys.iter().filter(|key| [open.section, "all"].contains(&key.domain.as_str())) {
            if let Some(default) =
                key.default.as_ref().filter(|_| open.fields.iter().all(|(name, _)| *name != key.name))
            {
                let value = parse(key.kind, default)
                    .map_err(|fault| self.text().place().at(open.line).error(fault))?;
                open.fields.push((key.name.clone(), value));
            }
        }
        self.line = open.line;
        self.fields.enter(if open.section == "node" { "nodes" } else { "edges" });
        self.fields.set(open.fields.into_iter());
        open.fault.map_or(Ok(()), Err)
    }

    fn malformed(&self, cause: &dyn std::fmt::Display) -> Error {
        self.text().place().error(format!("this is not well-formed XML: {cause}"))
    }
}

/// Text that starts on a line of its own is indented to suit the file, and the indentation is dropped.
fn parse(kind: Declared, text: &str) -> std::result::Result<Value, String> {
    match kind {
        Declared::String if !text.trim_start_matches(' ').starts_with('\n') => Ok(text.into()),
        _ if text.trim().is_empty() => Ok(Value::Null),
        _ => kind.parse(text.trim()),
    }
}

/// The error that [`Text`] gave to a parser.
pub(super) fn unwrapped(error: &io::Error) -> Option<Error> {
    error.get_ref()?.downcast_ref::<Error>().cloned()
}
