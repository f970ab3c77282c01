//! Loads RDF as a property graph. A resource is a node whose id is its IRI; a triple that points at a
//! resource is an edge, and one that points at a literal is a property.
//!
//! A subject's triples may lie anywhere in any of the files. They are dealt into piles by subject, on
//! disk once they are many, and each pile is then grouped in memory.

use std::collections::BTreeMap;
use std::io::{BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use clewdb_storage::{Bulk, Node, NodeRef, Transaction, Value};
use foldhash::HashMap;
use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, NamedNodeRef, NamedOrBlankNode, Term};
use oxrdfio::RdfFormat;
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use super::counter::RowCounter;
use super::merge::{Merger, NodeRow, searchable};
use super::rdf_syntax;
use super::vocabulary::{Vocabulary, blank_scope, local_name};
use crate::formats::cell::Declared;
use crate::formats::element::{one_or_list, with_other_names};
use crate::formats::{Place, ReadOptions, number};
use crate::{Error, Result};

const PILES: u64 = 64;
const PILE_IN_MEMORY: usize = 1 << 20;
/// The last parts of the predicates that give a name, other names, and a text.
const NAMES: &[&str] = &["label", "prefLabel", "name", "title"];
const OTHER_NAMES: &[&str] = &["altLabel", "hiddenLabel", "alternateName", "hasExactSynonym", "nick"];
const TEXTS: &[&str] = &["comment", "description", "definition", "abstract", "IAO_0000115"];

#[derive(Serialize, Deserialize)]
enum Object {
    Resource(String),
    /// A resource that gives the subject a label, by its number among the classes.
    Class(usize),
    Literal(Attribute),
}

#[derive(Serialize, Deserialize)]
struct Attribute(Value, Language);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Language {
    EnglishOrNone,
    Other,
}

/// A subject, the number of its file, the number of its predicate among the links or the attributes, and an object.
type Triple = (String, usize, usize, Object);
type Pile = BufWriter<SpooledTempFile>;
/// A subject's literals, by the numbers of their predicates.
type Literals = BTreeMap<usize, Vec<Attribute>>;

/// The triples read so far.
#[derive(Default)]
pub(super) struct Triples {
    piles: BTreeMap<u64, Pile>,
    /// The predicates that point at resources, those that point at literals, and the classes.
    links: Vocabulary,
    attributes: Vocabulary,
    classes: Vocabulary,
    /// The files read, for messages.
    files: Vec<PathBuf>,
}

/// The blank nodes of one file. They are numbered, as the parser names the anonymous ones at random.
struct Blanks {
    scope: String,
    numbers: HashMap<String, usize>,
}

impl Blanks {
    fn id(&mut self, resource: NamedOrBlankNode) -> String {
        match resource {
            NamedOrBlankNode::NamedNode(iri) => iri.into_string(),
            NamedOrBlankNode::BlankNode(node) => {
                let next = self.numbers.len() + 1;
                format!("_:{}#{}", self.scope, self.numbers.entry(node.into_string()).or_insert(next))
            }
        }
    }
}

impl Triples {
    /// Reads a file, and returns how many triples it has.
    pub fn read(
        &mut self,
        path: &Path,
        syntax: RdfFormat,
        options: &ReadOptions,
        transaction: &mut Transaction,
        counter: &mut RowCounter,
    ) -> Result<u64> {
        self.files.push(path.to_owned());
        let mut blanks = Blanks { scope: blank_scope(path, transaction)?, numbers: HashMap::default() };
        let mut count = 0;
        rdf_syntax::parse(path, syntax, options, counter, |quad| {
            count += 1;
            let subject = blanks.id(quad.subject);
            self.add(&subject, quad.predicate.as_ref(), quad.object, &mut blanks)
        })?;
        if count == 0 {
            return Err(Place::file(path).error("the file holds no triples"));
        }
        Ok(count)
    }

    fn add(
        &mut self,
        subject: &str,
        predicate: NamedNodeRef,
        object: Term,
        blanks: &mut Blanks,
    ) -> Result<()> {
        let object = match object {
            Term::NamedNode(iri) if predicate == rdf::TYPE => {
                Object::Class(self.classes.number(iri.as_str()))
            }
            Term::NamedNode(iri) => Object::Resource(iri.into_string()),
            Term::BlankNode(node) => Object::Resource(blanks.id(node.into())),
            Term::Literal(literal) => Object::Literal(attribute(&literal)),
            // An annotation's own resource stands for the triple.
            Term::Triple(triple) if predicate == rdf::REIFIES => return self.reify(subject, *triple, blanks),
            Term::Triple(triple) => {
                let statement = blanks.id(oxrdf::BlankNode::default().into());
                self.reify(&statement, *triple, blanks)?;
                Object::Resource(statement)
            }
        };
        let predicate = match object {
            Object::Literal(_) => self.attributes.number(predicate.as_str()),
            _ => self.links.number(predicate.as_str()),
        };
        let pile = self.piles.entry(xxhash_rust::xxh3::xxh3_64(subject.as_bytes()) % PILES);
        let pile = pile.or_insert_with(|| BufWriter::new(SpooledTempFile::new(PILE_IN_MEMORY)));
        serde_json::to_writer(pile, &(subject, self.files.len() - 1, predicate, object)).map_err(scratch)
    }

    /// Describes a triple that is itself spoken of, as RDF did before it had a syntax for that.
    fn reify(&mut self, statement: &str, triple: oxrdf::Triple, blanks: &mut Blanks) -> Result<()> {
        self.add(statement, rdf::SUBJECT, triple.subject.into(), blanks)?;
        self.add(statement, rdf::PREDICATE, triple.predicate.into(), blanks)?;
        self.add(statement, rdf::OBJECT, triple.object, blanks)
    }

    /// Loads all that was read.
    pub fn load(mut self, bulk: &mut Bulk, merger: &mut Merger, counter: &mut RowCounter) -> Result<()> {
        let mut piles: Vec<Pile> = std::mem::take(&mut self.piles).into_values().collect();
        self.load_nodes(&mut piles, bulk, merger, counter)?;
        self.load_edges(&mut piles, bulk, merger, counter)
    }

    fn load_nodes(
        &self,
        piles: &mut [Pile],
        bulk: &mut Bulk,
        merger: &mut Merger,
        counter: &mut RowCounter,
    ) -> Result<()> {
        let attributes = self.attributes.names("property", bulk.transaction())?;
        let classes = self.classes.names("label", bulk.transaction())?;
        for pile in piles {
            let mut subjects = BTreeMap::<String, (usize, Vec<(usize, Object)>)>::new();
            for triple in triples(pile)? {
                let (subject, file, predicate, object) = triple?;
                let (_, facts) = subjects.entry(subject).or_insert((file, Vec::new()));
                facts.push((predicate, object));
            }
            for (id, (file, facts)) in subjects {
                // A subject with nothing but links adds edges to a node that is there, and leaves it as it is.
                let has_only_links = facts.iter().all(|(_, object)| matches!(object, Object::Resource(_)));
                if !has_only_links || bulk.find(&id)?.is_none() {
                    let row = self.describe(resource(id), facts, &attributes, &classes);
                    merger.add(bulk, row, Place::file(&self.files[file]))?;
                }
                counter.count()?;
            }
        }
        Ok(())
    }

    fn load_edges(
        &self,
        piles: &mut [Pile],
        bulk: &mut Bulk,
        merger: &mut Merger,
        counter: &mut RowCounter,
    ) -> Result<()> {
        let links = self.links.names("edge", bulk.transaction())?;
        for pile in piles {
            for triple in triples(pile)? {
                let (subject, file, predicate, object) = triple?;
                let object = match object {
                    Object::Resource(iri) => iri,
                    Object::Class(class) => self.classes.iri(class).to_owned(),
                    Object::Literal(_) => continue,
                };
                let place = Place::file(&self.files[file]);
                let source = find_or_add(subject, place, bulk, merger)?;
                let target = find_or_add(object, place, bulk, merger)?;
                bulk.triple(source, &links[predicate], target)?;
                counter.count()?;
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
        let mut literals = Literals::new();
        for (predicate, object) in facts {
            match object {
                // OWL gives every individual this class as well as its real one.
                Object::Class(class) if !self.classes.iri(class).ends_with("#NamedIndividual") => {
                    row.labels.push(classes[class].clone());
                }
                Object::Literal(attribute) => literals.entry(predicate).or_default().push(attribute),
                _ => {}
            }
        }
        row.name = self.take_first(&mut literals, NAMES);
        let description = self.take_first(&mut literals, TEXTS);
        let mut other_names = Vec::new();
        for (predicate, literals) in literals {
            let mut values: Vec<Value> = literals.into_iter().map(|Attribute(value, _)| value).collect();
            values.dedup();
            let role = local_name(self.attributes.iri(predicate));
            if NAMES.contains(&role) || OTHER_NAMES.contains(&role) {
                other_names.extend(values.iter().map(Value::to_string));
            }
            if !values.is_empty() {
                row.properties.insert(attributes[predicate].clone(), one_or_list(values));
            }
        }
        row.text = text(&row, description, &other_names);
        row
    }

    /// Takes the value of the first of these predicates, in English if there is a choice.
    fn take_first(&self, literals: &mut Literals, wanted: &[&str]) -> Option<String> {
        let mut choices = Vec::new();
        for (&predicate, values) in literals.iter() {
            let role = local_name(self.attributes.iri(predicate));
            let Some(rank) = wanted.iter().position(|&name| name == role) else { continue };
            for (at, Attribute(_, language)) in values.iter().enumerate() {
                choices.push((*language == Language::Other, rank, predicate, at));
            }
        }
        let (_, _, predicate, at) = choices.into_iter().min()?;
        let Attribute(value, _) = literals.get_mut(&predicate)?.remove(at);
        Some(value.to_string())
    }
}

/// A text by which SEARCH finds the resource under all its names. Nothing if its properties will do.
fn text(row: &NodeRow, description: Option<String>, other_names: &[String]) -> Option<String> {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let last_part = local_name(&row.id);
    // With digits, it is a code that nobody searches for.
    let is_another_name = last_part.chars().all(|c| c.is_alphabetic() || matches!(c, '_' | '-'))
        && row.name.as_deref().is_some_and(|name| letters(name) != letters(last_part));
    let mut names = Vec::new();
    if is_another_name {
        names.push(last_part);
    }
    let text = match description {
        Some(description) => {
            names.extend(
                other_names.iter().map(String::as_str).filter(|name| row.name.as_deref() != Some(name)),
            );
            description
        }
        None if is_another_name => {
            let mut node = Node::new(&row.id).with_name(row.name.as_deref()?);
            node.properties = row.properties.clone();
            searchable(&node)
        }
        None => return None,
    };
    Some(with_other_names(&text, &names))
}

/// A resource of which nothing is said.
fn resource(iri: String) -> NodeRow {
    NodeRow { default_name: Some(local_name(&iri).to_owned()), ..NodeRow::new(iri) }
}

fn find_or_add(iri: String, place: Place, bulk: &mut Bulk, merger: &mut Merger) -> Result<NodeRef> {
    match bulk.find(&iri)? {
        Some(node) => Ok(node),
        None => merger.add(bulk, resource(iri), place),
    }
}

fn triples(pile: &mut Pile) -> Result<impl Iterator<Item = Result<Triple>>> {
    pile.flush().and_then(|()| pile.rewind()).map_err(scratch)?;
    let triples = serde_json::Deserializer::from_reader(BufReader::new(pile.get_mut())).into_iter();
    Ok(triples.map(|triple| triple.map_err(scratch)))
}

fn scratch(cause: impl std::fmt::Display) -> Error {
    Error::io("use scratch space in", &std::env::temp_dir(), cause)
}

fn attribute(literal: &Literal) -> Attribute {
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
    let value = match kind.parse(literal.value()) {
        // RDF allows a literal that does not fit its type, and what it says is still worth keeping.
        Ok(Value::Null) | Err(_) => literal.value().into(),
        Ok(value) => value,
    };
    let is_english = literal.language().is_none_or(|tag| tag.split('-').next() == Some("en"));
    Attribute(value, if is_english { Language::EnglishOrNone } else { Language::Other })
}
