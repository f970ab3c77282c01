//! An OWL or RDFS ontology, as far as extraction needs it: the names of classes and individuals, and their parents.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use oxrdf::vocab::{rdf, rdfs};
use oxrdf::{NamedOrBlankNode, Term as RdfTerm};
use oxrdfio::RdfParser;

use super::facts::Name;
use crate::Result;
use crate::formats::{Format, Place, ReadOptions, Text, xml};

/// The vocabularies of RDF, RDFS and OWL themselves, which say what kind of term something is.
const W3C: [&str; 3] = [
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "http://www.w3.org/2000/01/rdf-schema#",
    "http://www.w3.org/2002/07/owl#",
];

/// A class or an individual.
#[derive(Debug)]
pub(super) struct Term {
    pub name: Name,
    pub is_class: bool,
    /// A class's direct superclasses, or an individual's classes.
    pub parents: Vec<usize>,
    /// Every name that it goes by.
    pub labels: Vec<Name>,
}

#[derive(Default)]
pub(super) struct Ontology {
    pub terms: Vec<Term>,
    /// Changes with the file.
    pub digest: u64,
    /// Individuals and then classes, by the keys of their labels.
    keys: [BTreeMap<String, usize>; 2],
    similarity: f64,
    nearest: Mutex<HashMap<(bool, String), Option<usize>>>,
}

/// What the triples say of one IRI.
#[derive(Default)]
struct Subject {
    is_class: bool,
    is_individual: bool,
    is_property: bool,
    parents: BTreeSet<String>,
    /// The main ones first, and of those the English.
    labels: BTreeSet<(bool, bool, String)>,
}

impl Ontology {
    pub fn read(path: &Path, similarity: f64, options: &ReadOptions) -> Result<Self> {
        let options = ReadOptions { encoding: None, ..options.clone() };
        // The parser of RDF/XML expands entities without a bound.
        xml::check_entities(Text::open(path, &options)?, options.record_limit, || Ok(()))?;
        let text = Text::open(path, &options)?.read_all()?;
        let mut subjects = subjects(&text, Place::file(path))?;
        subjects.retain(|_, subject| !subject.is_property && (subject.is_class || subject.is_individual));
        if subjects.is_empty() {
            return Err(Place::file(path).error("the ontology has no classes and no individuals"));
        }
        let places: HashMap<&str, usize> = subjects.keys().map(String::as_str).zip(0..).collect();
        let digest = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
        let mut ontology = Self { digest, similarity, ..Self::default() };
        for (iri, Subject { is_class, parents, labels, .. }) in &subjects {
            let local = iri.rsplit(['#', '/', ':']).next().unwrap_or(iri);
            // A label such as "CreativeWork" is an identifier too.
            let spelled = |label: &str| if label == local { spaced(label) } else { label.to_owned() };
            let mut labels: Vec<_> =
                labels.iter().map(|(is_other, _, label)| (*is_other, spelled(label))).collect();
            labels.insert(labels.partition_point(|(is_other, _)| !is_other), (false, spaced(local)));
            let labels: Vec<_> =
                labels.iter().map(|(_, label)| Name::new(label)).chain([Name::new(local)]).collect();
            let parents = parents.iter().filter_map(|parent| places.get(parent.as_str()).copied()).collect();
            ontology.terms.push(Term { name: labels[0].clone(), is_class: *is_class, parents, labels });
        }
        // A term's main name goes before another's second.
        let main = ontology.terms.iter().zip(0..).map(|(term, at)| (term, &term.name, at));
        let all = ontology
            .terms
            .iter()
            .zip(0..)
            .flat_map(|(term, at)| term.labels.iter().map(move |name| (term, name, at)));
        for (term, name, at) in
            main.chain(all).filter(|(term, name, _)| term.name.is_usable() && name.is_usable())
        {
            ontology.keys[usize::from(term.is_class)].entry(name.key.clone()).or_insert(at);
        }
        Ok(ontology)
    }

    pub fn exactly(&self, is_class: bool, key: &str) -> Option<&Term> {
        self.keys[usize::from(is_class)].get(key).map(|&at| &self.terms[at])
    }

    /// The class or individual with this key, or else with the nearest that is similar enough. A class may be
    /// named in the singular or the plural.
    pub fn find(&self, is_class: bool, key: &str) -> Option<&Term> {
        if is_class {
            let singular = key.strip_suffix('s').unwrap_or(key);
            let class =
                [key, singular, &format!("{key}s")].into_iter().find_map(|key| self.exactly(true, key));
            if class.is_some() {
                return class;
            }
        }
        let keys = &self.keys[usize::from(is_class)];
        if keys.contains_key(key) || keys.is_empty() || key.is_empty() || self.similarity >= 1.0 {
            return self.exactly(is_class, key);
        }
        let memory = || self.nearest.lock().unwrap_or_else(PoisonError::into_inner);
        let asked = (is_class, key.to_owned());
        let known = memory().get(&asked).copied();
        let found = known.unwrap_or_else(|| {
            let in_reach = |candidate: &str| {
                candidate.len().min(key.len()) as f64
                    >= self.similarity * candidate.len().max(key.len()) as f64
            };
            let scored = keys
                .iter()
                .filter(|(candidate, _)| in_reach(candidate))
                .map(|(candidate, &at)| (strsim::normalized_levenshtein(candidate, key), candidate, at));
            let near = scored.filter(|(score, candidate, _)| {
                *score >= self.similarity && numerals(candidate).eq(numerals(key))
            });
            near.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(.., at)| at)
        });
        memory().insert(asked, found);
        found.map(|at| &self.terms[at])
    }
}

/// "Henry VII" is no misspelling of "Henry VIII", nor "Vitamin C" of "Vitamin D".
fn numerals(key: &str) -> impl Iterator<Item = &str> {
    let is_roman = |word: &str| word.chars().all(|c| "ivx".contains(c));
    key.split(' ').filter(move |word| word.len() == 1 || word.contains(char::is_numeric) || is_roman(word))
}

/// An identifier as words: `TideMill` and `Tide_Mill` are "Tide Mill".
fn spaced(identifier: &str) -> String {
    let mut words = String::new();
    let mut last = ' ';
    for c in identifier.chars() {
        if last.is_lowercase() && c.is_uppercase() {
            words.push(' ');
        }
        words.push(if c == '_' { ' ' } else { c });
        last = c;
    }
    words
}

fn subjects(text: &str, place: Place<'_>) -> Result<BTreeMap<String, Subject>> {
    // A file named `.owl` is as often Turtle as XML.
    let Format::Rdf(format) = Format::of_text(text) else {
        return Err(place
            .error("this is not an ontology")
            .with_help("give OWL or RDFS as Turtle, N-Triples or RDF/XML"));
    };
    let parser = RdfParser::from_format(format)
        .with_base_iri("file:///ontology")
        .map_err(|cause| place.error(cause))?;
    let mut subjects = BTreeMap::<String, Subject>::new();
    for quad in parser.for_slice(text) {
        let quad =
            quad.map_err(|cause| place.error(format!("this is not valid {}: {cause}", format.name())))?;
        let NamedOrBlankNode::NamedNode(iri) = quad.subject else { continue };
        let subject = subjects.entry(iri.into_string()).or_default();
        let is_type = quad.predicate == rdf::TYPE;
        let predicate = quad.predicate.as_str();
        match quad.object {
            RdfTerm::NamedNode(parent) if is_type || quad.predicate == rdfs::SUB_CLASS_OF => {
                subject.is_class |= !is_type;
                match W3C.iter().find_map(|vocabulary| parent.as_str().strip_prefix(vocabulary)) {
                    Some("Class") => subject.is_class = true,
                    Some("NamedIndividual") => subject.is_individual = true,
                    Some(other) => subject.is_property |= is_type && other.ends_with("Property"),
                    None => {
                        subject.is_individual |= is_type;
                        subject.parents.insert(parent.as_str().to_owned());
                        subjects.entry(parent.into_string()).or_default().is_class = true;
                    }
                }
            }
            RdfTerm::Literal(label) => {
                let ends = |names: &[&str]| names.iter().any(|name| predicate.ends_with(name));
                let is_other = ends(&["#altLabel", "#hasExactSynonym", "/alternateName"]);
                let is_foreign = label.language().is_some_and(|tag| !tag.starts_with("en"));
                if is_other || ends(&["#label", "#prefLabel", "/name"]) {
                    subject.labels.insert((is_other, is_foreign, label.value().to_owned()));
                }
            }
            _ => {}
        }
    }
    Ok(subjects)
}
