//! Short names for the predicates, the classes and the blank nodes of RDF files.

use std::path::Path;

use clewdb_storage::Transaction;
use foldhash::HashMap;
use oxrdf::vocab::rdf;

use crate::base::stored::RDF_NAMES;
use crate::{Error, Result};

/// The last part of an IRI.
pub(super) fn local_name(iri: &str) -> &str {
    let last = iri.rsplit(['#', '/']).find(|part| !part.is_empty()).unwrap_or(iri);
    if iri.starts_with("_:") { iri } else { last }
}

/// The last two parts of an IRI, as in `crew:member`.
fn qualified_name(iri: &str) -> String {
    let mut parts = iri.rsplit(['#', '/']).filter(|part| !part.is_empty());
    let local = parts.next().unwrap_or(iri);
    // The `0.1` of FOAF's namespace names nothing.
    match parts.find(|part| part.contains(char::is_alphabetic)) {
        Some(namespace) => format!("{namespace}:{local}"),
        None => iri.to_owned(),
    }
}

/// What the ids of a file's blank nodes start with: its name, and a number if another file has had that name.
pub(super) fn blank_scope(path: &Path, transaction: &mut Transaction) -> Result<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let full_path = path.canonicalize().map_err(|cause| Error::io("read", path, cause))?;
    let full_path = full_path.to_string_lossy().into_owned();
    let mut scope = name.to_string();
    let mut number = 1;
    while RDF_NAMES.get(transaction.view(), &key("blank", &scope))?.is_some_and(|holder| holder != full_path)
    {
        number += 1;
        scope = format!("{name}~{number}");
    }
    RDF_NAMES.put(transaction, &key("blank", &scope), &full_path);
    Ok(scope)
}

fn key(purpose: &str, name: &str) -> String {
    format!("{purpose}\0{name}")
}

/// The IRIs that serve one purpose, numbered as they are met.
#[derive(Default)]
pub(super) struct Vocabulary {
    numbers: HashMap<String, usize>,
    iris: Vec<String>,
}

impl Vocabulary {
    pub fn number(&mut self, iri: &str) -> usize {
        if let Some(&number) = self.numbers.get(iri) {
            return number;
        }
        self.numbers.insert(iri.to_owned(), self.iris.len());
        self.iris.push(iri.to_owned());
        self.iris.len() - 1
    }

    pub fn iri(&self, number: usize) -> &str {
        &self.iris[number]
    }

    /// By number, the shortest name that tells each from the others: its last part, its last two, or all of it. The
    /// names are stored under `purpose`, so that a later import gives the same IRI the same name, and no other.
    pub fn names(&self, purpose: &str, transaction: &mut Transaction) -> Result<Vec<String>> {
        let choices: Vec<_> = self
            .iris
            .iter()
            .map(|iri| [local_name(iri).to_owned(), qualified_name(iri), iri.clone()])
            .collect();
        let mut rivals = HashMap::<&str, usize>::default();
        for name in choices.iter().flat_map(|[local, qualified, _]| [local, qualified]) {
            *rivals.entry(name).or_default() += 1;
        }
        let mut names = Vec::new();
        for (iri, choices) in self.iris.iter().zip(&choices) {
            let mut stored = None;
            let mut free = None;
            for name in choices {
                match RDF_NAMES.get(transaction.view(), &key(purpose, name))? {
                    Some(holder) if holder == *iri => stored = Some(name),
                    None if rivals.get(name.as_str()) == Some(&1) || iri == rdf::TYPE.as_str() => {
                        free = free.or(Some(name))
                    }
                    _ => {}
                }
            }
            let name = stored.or(free).unwrap_or(iri);
            RDF_NAMES.put(transaction, &key(purpose, name), iri);
            names.push(name.clone());
        }
        Ok(names)
    }
}
