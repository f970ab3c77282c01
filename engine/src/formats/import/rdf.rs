//! Loads RDF as a property graph. A resource is a node whose id is its IRI; a triple that points at a
//! resource is an edge, and one that points at a literal is a property.
//!
//! A subject's triples may lie anywhere in any of the files. They are dealt into piles by subject, on
//! disk once they are many, and each pile is then grouped in memory.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{BufReader, BufWriter, Seek, Write};
use std::path::Path;

use clewdb_storage::{Bulk, Node, Properties, Value};
use foldhash::HashMap;
use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, Term};
use oxrdfio::{RdfFormat, RdfParseError, RdfParser};
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use super::rows::searchable;
use crate::formats::cell::Declared;
use crate::formats::{Place, Text, graphml};
use crate::{Error, Result};

const PILES: u64 = 64;
const PILE_IN_MEMORY: usize = 1 << 20;
const NAMES: &[&str] = &["label", "prefLabel", "name", "title"];
const TEXTS: &[&str] = &["comment", "description", "definition", "abstract"];

#[derive(Serialize, Deserialize)]
enum Object {
    Resource(String),
    /// A resource that gives the subject its type.
    Class(String),
    /// With whether it is in a language other than English.
    Literal(Value, bool),
}

/// The triples read so far.
#[derive(Default)]
pub(super) struct Triples {
    piles: BTreeMap<u64, BufWriter<SpooledTempFile>>,
    /// By the name of a file, which several may share, how many blank nodes there have been.
    blanks: HashMap<String, usize>,
}

impl Triples {
    /// Reads a file, calling `tick` for each triple, and returns how many there were.
    pub fn read(
        &mut self,
        path: &Path,
        text: &mut Text,
        format: RdfFormat,
        tick: &mut dyn FnMut() -> Result<()>,
    ) -> Result<u64> {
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
                Term::NamedNode(iri) if quad.predicate == rdf::TYPE => Object::Class(iri.into_string()),
                Term::NamedNode(iri) => Object::Resource(iri.into_string()),
                Term::BlankNode(node) => Object::Resource(blank(node.into_string())),
                Term::Literal(text) => {
                    Object::Literal(value(&text), text.language().is_some_and(|tag| !tag.starts_with("en")))
                }
            };
            let pile = self.piles.entry(xxhash_rust::xxh3::xxh3_64(subject.as_bytes()) % PILES);
            let pile = pile.or_insert_with(|| BufWriter::new(SpooledTempFile::new(PILE_IN_MEMORY)));
            serde_json::to_writer(pile, &(subject, local_name(quad.predicate.as_str()), object))
                .map_err(scratch)?;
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

    /// Loads all that was read. `kind` is the type of a resource that has no class.
    pub fn load(mut self, bulk: &mut Bulk, kind: &str, tick: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        for pile in self.piles.values_mut() {
            let mut subjects = BTreeMap::<String, Vec<(String, Object)>>::new();
            for triple in triples(pile)? {
                let (subject, predicate, object) = triple?;
                subjects.entry(subject).or_default().push((predicate, object));
            }
            for (id, facts) in subjects {
                // A subject with nothing but links adds edges to a node that is there, and leaves it as it is.
                if facts.iter().any(|(_, object)| !matches!(object, Object::Resource(_)))
                    || bulk.find(&id)?.is_none()
                {
                    bulk.node(&node(id, facts, kind))?;
                }
                tick()?;
            }
        }
        for pile in self.piles.values_mut() {
            for triple in triples(pile)? {
                let (subject, predicate, Object::Resource(object) | Object::Class(object)) = triple? else {
                    continue;
                };
                let target = match bulk.find(&object)? {
                    Some(target) => target,
                    None => bulk.node(&node(object, Vec::new(), kind))?,
                };
                let source = bulk.ensure_node(&subject)?;
                bulk.edge(source, &predicate, target, &Properties::new())?;
                tick()?;
            }
        }
        Ok(())
    }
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

fn triples(
    pile: &mut BufWriter<SpooledTempFile>,
) -> Result<impl Iterator<Item = Result<(String, String, Object)>>> {
    pile.flush().and_then(|()| pile.rewind()).map_err(scratch)?;
    let triples = serde_json::Deserializer::from_reader(BufReader::new(pile.get_mut())).into_iter();
    Ok(triples.map(|triple| triple.map_err(scratch)))
}

fn scratch(cause: impl std::fmt::Display) -> Error {
    Error::io("use scratch space in", &std::env::temp_dir(), cause)
}

fn node(id: String, facts: Vec<(String, Object)>, kind: &str) -> Node {
    let (mut class, mut literals) = (None, BTreeMap::<String, Vec<(bool, Value)>>::new());
    for (predicate, object) in facts {
        match object {
            // OWL gives every individual this class as well as its real one.
            Object::Class(iri) if !iri.ends_with("#NamedIndividual") => drop(class.get_or_insert(iri)),
            Object::Literal(value, foreign) => literals.entry(predicate).or_default().push((foreign, value)),
            _ => {}
        }
    }
    let mut take = |predicates: &[&str]| {
        let values = literals.get_mut(*predicates.iter().find(|name| literals.contains_key(**name))?)?;
        Some(values.remove(values.iter().position(|(foreign, _)| !foreign).unwrap_or(0)).1.to_string())
    };
    let (name, text) = (take(NAMES).unwrap_or_else(|| local_name(&id).to_owned()), take(TEXTS));
    let mut node = Node::new(id).with_name(name).with_kind(class.as_deref().map_or(kind, local_name));
    for (predicate, values) in literals {
        let mut values: Vec<Value> = values.into_iter().map(|(_, value)| value).collect();
        values.dedup();
        let value = if values.len() > 1 { Some(values.into()) } else { values.pop() };
        node.properties.extend(value.map(|value| (predicate, value)));
    }
    node.text = text.unwrap_or_else(|| searchable(&node));
    node
}

fn value(literal: &Literal) -> Value {
    let kind = match literal.datatype() {
        xsd::INTEGER
        | xsd::INT
        | xsd::LONG
        | xsd::SHORT
        | xsd::NON_NEGATIVE_INTEGER
        | xsd::POSITIVE_INTEGER => Declared::Int,
        xsd::DECIMAL | xsd::DOUBLE | xsd::FLOAT => Declared::Float,
        xsd::BOOLEAN => Declared::Bool,
        _ => Declared::String,
    };
    // RDF allows a literal that does not fit its type, and what it says is still worth keeping.
    kind.parse(literal.value())
        .ok()
        .filter(|value| !value.is_null())
        .unwrap_or_else(|| literal.value().into())
}

/// The last part of an IRI.
fn local_name(iri: &str) -> &str {
    let last = iri.rsplit(['#', '/']).find(|part| !part.is_empty()).unwrap_or(iri);
    if iri.starts_with("_:") { iri } else { last }
}
