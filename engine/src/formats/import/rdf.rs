//! Loads RDF as a property graph. A resource is a node whose id is its IRI; a triple that points at a
//! resource is an edge, and one that points at a literal is a property.
//!
//! A subject's triples may lie anywhere in any of the files. They are dealt into piles by subject, on
//! disk once they are many, and each pile is then grouped in memory.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use clewdb_storage::{Bulk, Value};
use foldhash::HashMap;
use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, Term};
use oxrdfio::{RdfFormat, RdfParseError, RdfParser};
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use super::merge::{Merger, NodeRow};
use super::vocabulary::{Vocabulary, local_name};
use crate::formats::cell::Declared;
use crate::formats::{Place, Text, graphml, number};
use crate::{Error, Result};

const PILES: u64 = 64;
const PILE_IN_MEMORY: usize = 1 << 20;
const NAMES: &[&str] = &["label", "prefLabel", "name", "title"];
const TEXTS: &[&str] = &["comment", "description", "definition", "abstract"];

#[derive(Serialize, Deserialize)]
enum Object {
    Resource(String),
    /// A resource that gives the subject a label, by its number among the classes.
    Class(usize),
    /// With whether it is in a language other than English.
    Literal(Value, bool),
}

/// The triples read so far.
#[derive(Default)]
pub(super) struct Triples {
    piles: BTreeMap<u64, BufWriter<SpooledTempFile>>,
    /// By the name of a file, which several may share, how many blank nodes there have been.
    blanks: HashMap<String, usize>,
    /// The predicates that point at resources, those that point at literals, and the classes.
    links: Vocabulary,
    attributes: Vocabulary,
    classes: Vocabulary,
    /// The files read, for messages.
    files: Vec<PathBuf>,
}

/// A subject, the number of its file, the number of its predicate among the links or the attributes, and an object.
type Triple = (String, usize, usize, Object);

impl Triples {
    /// Reads a file, calling `tick` for each triple, and returns how many there were.
    pub fn read(
        &mut self,
        path: &Path,
        text: &mut Text,
        format: RdfFormat,
        tick: &mut dyn FnMut() -> Result<()>,
    ) -> Result<u64> {
        let file = self.files.len();
        self.files.push(path.to_owned());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let escaped: String = name
            .bytes()
            .map(|b| {
                if b.is_ascii_graphic() && !b"\"#%<>?[\\]^`{|}".contains(&b) {
                    char::from(b).into()
                } else {
                    format!("%{b:02X}")
                }
            })
            .collect();
        let parser = RdfParser::from_format(format).with_base_iri(format!("file:///{escaped}"));
        let parser = parser.map_err(|cause| Place::file(path).error(cause))?;
        // Blank nodes are numbered, as the parser names the anonymous ones at random.
        let (mut numbers, blanks) = (HashMap::default(), self.blanks.entry(name.to_string()).or_default());
        let mut blank = |label: String| {
            let number = *numbers.entry(label).or_insert(*blanks + 1);
            *blanks = number.max(*blanks);
            format!("_:{name}#{number}")
        };
        let (mut count, mut fault, has_parsed) = (0, None, Cell::new(false));
        for quad in parser.for_reader(ByLine { text: &mut *text, has_parsed: &has_parsed }) {
            let Ok(quad) = quad.map_err(|cause| fault = Some(cause)) else { break };
            let subject = match quad.subject {
                oxrdf::NamedOrBlankNode::NamedNode(iri) => iri.into_string(),
                oxrdf::NamedOrBlankNode::BlankNode(node) => blank(node.into_string()),
            };
            let object = match quad.object {
                Term::NamedNode(iri) if quad.predicate == rdf::TYPE => {
                    Object::Class(self.classes.number(iri.as_str()))
                }
                Term::NamedNode(iri) => Object::Resource(iri.into_string()),
                Term::BlankNode(node) => Object::Resource(blank(node.into_string())),
                Term::Literal(text) => {
                    Object::Literal(value(&text), text.language().is_some_and(|tag| !tag.starts_with("en")))
                }
            };
            let predicate = match object {
                Object::Literal(..) => self.attributes.number(quad.predicate.as_str()),
                _ => self.links.number(quad.predicate.as_str()),
            };
            let pile = self.piles.entry(xxhash_rust::xxh3::xxh3_64(subject.as_bytes()) % PILES);
            let pile = pile.or_insert_with(|| BufWriter::new(SpooledTempFile::new(PILE_IN_MEMORY)));
            serde_json::to_writer(pile, &(subject, file, predicate, object)).map_err(scratch)?;
            count += 1;
            has_parsed.set(true);
            tick()?;
        }
        match fault {
            None if count == 0 => Err(Place::file(path).error("the file holds no triples")),
            None => Ok(count),
            Some(RdfParseError::Io(cause)) => {
                Err(graphml::unwrapped(&cause).unwrap_or_else(|| Error::io("read", path, cause)))
            }
            Some(RdfParseError::Syntax(cause)) => {
                let line = cause.location().map_or(text.place().number(), |at| at.start.line + 1);
                Err(Place::line(path, line).error(format!("this is not valid {}: {cause}", format.name())))
            }
        }
    }

    /// Loads all that was read.
    pub fn load(
        mut self,
        bulk: &mut Bulk,
        merger: &mut Merger,
        tick: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let mut piles = std::mem::take(&mut self.piles);
        let attributes = self.attributes.names("property", bulk.transaction())?;
        let classes = self.classes.names("label", bulk.transaction())?;
        for pile in piles.values_mut() {
            let mut subjects = BTreeMap::<String, (usize, Vec<(usize, Object)>)>::new();
            for triple in triples(pile)? {
                let (subject, file, predicate, object) = triple?;
                subjects.entry(subject).or_insert((file, Vec::new())).1.push((predicate, object));
            }
            for (id, (file, facts)) in subjects {
                // A subject with nothing but links adds edges to a node that is there, and leaves it as it is.
                if facts.iter().any(|(_, object)| !matches!(object, Object::Resource(_)))
                    || bulk.find(&id)?.is_none()
                {
                    let row = self.describe(resource(id), facts, &attributes, &classes);
                    merger.add(bulk, row, Place::file(&self.files[file]))?;
                }
                tick()?;
            }
        }
        let links = self.links.names("edge", bulk.transaction())?;
        for pile in piles.values_mut() {
            for triple in triples(pile)? {
                let (subject, file, predicate, object) = triple?;
                let object = match object {
                    Object::Resource(iri) => iri,
                    Object::Class(class) => self.classes.iri(class).to_owned(),
                    Object::Literal(..) => continue,
                };
                let mut node = |id: String| match bulk.find(&id)? {
                    Some(node) => Ok(node),
                    None => merger.add(bulk, resource(id), Place::file(&self.files[file])),
                };
                let (source, target) = (node(subject)?, node(object)?);
                bulk.triple(source, &links[predicate], target)?;
                tick()?;
            }
        }
        Ok(())
    }

    /// Adds a subject's classes and literals to its `row`, under their short names.
    fn describe(
        &self,
        mut row: NodeRow,
        facts: Vec<(usize, Object)>,
        attributes: &[String],
        classes: &[String],
    ) -> NodeRow {
        let mut literals = BTreeMap::<usize, Vec<(bool, Value)>>::new();
        for (predicate, object) in facts {
            match object {
                // OWL gives every individual this class as well as its real one.
                Object::Class(class) if !self.classes.iri(class).ends_with("#NamedIndividual") => {
                    row.labels.push(classes[class].clone());
                }
                Object::Literal(value, is_foreign) => {
                    literals.entry(predicate).or_default().push((is_foreign, value))
                }
                _ => {}
            }
        }
        let mut take = |wanted: &[&str]| {
            let is_named = |predicate: usize, name: &str| local_name(self.attributes.iri(predicate)) == name;
            let predicate =
                wanted.iter().find_map(|name| literals.keys().copied().find(|&one| is_named(one, name)))?;
            let values = literals.get_mut(&predicate)?;
            let english = values.iter().position(|(is_foreign, _)| !is_foreign).unwrap_or(0);
            Some(values.remove(english).1.to_string())
        };
        row.name = take(NAMES);
        row.text = take(TEXTS);
        for (predicate, values) in literals {
            let mut values: Vec<Value> = values.into_iter().map(|(_, value)| value).collect();
            values.dedup();
            let value = if values.len() > 1 { Some(values.into()) } else { values.pop() };
            if let Some(value) = value {
                row.properties.insert(attributes[predicate].clone(), value);
            }
        }
        row
    }
}

/// A resource of which nothing is said.
fn resource(iri: String) -> NodeRow {
    NodeRow { default_name: Some(local_name(&iri).to_owned()), ..NodeRow::new(iri) }
}

/// Hands the XML parser a line at a time, so that the text's position is the place of its errors.
struct ByLine<'a> {
    text: &'a mut Text,
    /// Whether a triple has ended since the last line.
    has_parsed: &'a Cell<bool>,
}

impl std::io::Read for ByLine<'_> {
    fn read(&mut self, into: &mut [u8]) -> std::io::Result<usize> {
        if self.has_parsed.take() {
            self.text.start_record();
        }
        let ahead = std::io::BufRead::fill_buf(self.text)?;
        let most = ahead.len().min(into.len());
        let line = ahead[..most].iter().skip(1).position(|&byte| byte == b'\n').map_or(most, |at| at + 1);
        self.text.read(&mut into[..line])
    }
}

fn triples(pile: &mut BufWriter<SpooledTempFile>) -> Result<impl Iterator<Item = Result<Triple>>> {
    pile.flush().and_then(|()| pile.rewind()).map_err(scratch)?;
    let triples = serde_json::Deserializer::from_reader(BufReader::new(pile.get_mut())).into_iter();
    Ok(triples.map(|triple| triple.map_err(scratch)))
}

fn scratch(cause: impl std::fmt::Display) -> Error {
    Error::io("use scratch space in", &std::env::temp_dir(), cause)
}

fn value(literal: &Literal) -> Value {
    let kind = match literal.datatype() {
        xsd::INTEGER
        | xsd::INT
        | xsd::LONG
        | xsd::SHORT
        | xsd::NON_NEGATIVE_INTEGER
        | xsd::POSITIVE_INTEGER => Declared::Int,
        xsd::DECIMAL if number::exact_float(literal.value().trim()).is_some() => Declared::Float,
        xsd::DOUBLE | xsd::FLOAT => Declared::Float,
        xsd::BOOLEAN => Declared::Bool,
        _ => Declared::String,
    };
    // RDF allows a literal that does not fit its type, and what it says is still worth keeping.
    kind.parse(literal.value())
        .ok()
        .filter(|value| !value.is_null())
        .unwrap_or_else(|| literal.value().into())
}
