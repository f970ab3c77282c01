//! Whether a document is out of date: by its own status, or because another says that it supersedes it.
//!
//! A successor is filed under what it calls its predecessors, so the two may arrive in any order.

use std::sync::LazyLock;

use clewdb_storage::{Properties, Transaction, View};
use regex::Regex;

use crate::Result;
use crate::base::stored;
use crate::base::stored::SUCCESSORS;
use crate::documents::Document;
use crate::documents::metadata::{self, STATUS, SUPERSEDED_BY, SUPERSEDES};
use crate::text::pattern::compile;

#[rustfmt::skip]
const OUTDATED: [&str; 13] = [
    "abandoned", "declined", "deprecated", "obsolete", "obsoleted", "outdated", "rejected", "repealed", "replaced",
    "retired", "revoked", "superseded", "withdrawn",
];

/// Why a document no longer holds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Outdated {
    /// Such as "rejected", or "superseded by fees-2024.md".
    pub mark: String,
    /// What its successors are called.
    successors: Vec<String>,
}

impl Outdated {
    /// The status of the document with this id, title and properties, if it is out of date.
    pub fn of(view: &View, id: &str, title: &str, properties: &Properties) -> Result<Option<Self>> {
        let mut successors = metadata::texts(properties, SUPERSEDED_BY);
        let status = metadata::texts(properties, STATUS).into_iter().next().unwrap_or_default();
        let word = status.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
        let word = word.map(str::to_lowercase).filter(|word| OUTDATED.contains(&word.as_str()));
        if word.is_some()
            && let Some((_, name)) = status.split_once(" by ")
        {
            successors.push(name.to_owned());
        }
        if successors.is_empty() && SUCCESSORS.first_key_from(view, "")?.is_some() {
            for name in names(id, title) {
                let prefix = stored::key(&name, "");
                for row in SUCCESSORS.scan(view, &prefix) {
                    successors.push(row?.0[prefix.len()..].to_owned());
                }
            }
            successors.retain(|successor| successor != id);
        }
        let mark =
            successors.first().map(|successor| format!("superseded by {}", target(successor))).or(word);
        Ok(mark.map(|mark| Self { mark, successors }))
    }

    /// The word that its mark opens with.
    pub fn word(&self) -> &str {
        self.mark.split(' ').next().unwrap_or_default()
    }

    /// Whether the document `other`, with this title, is a successor of the document `id`, whose mark this is.
    pub fn is_superseded_by(&self, id: &str, other: &str, title: &str) -> bool {
        let names = names(other, title);
        self.successors.iter().flat_map(|successor| meant_by(successor, id)).any(|name| names.contains(&name))
    }
}

/// Files a document under what it supersedes.
pub(crate) fn add(tx: &mut Transaction, document: &Document) {
    for key in keys(document).iter() {
        SUCCESSORS.put(tx, key, &());
    }
}

pub(crate) fn remove(tx: &mut Transaction, document: &Document) {
    for key in keys(document).iter() {
        SUCCESSORS.delete(tx, key);
    }
}

fn keys(document: &Document) -> Vec<String> {
    let references = metadata::texts(&document.properties, SUPERSEDES);
    let names = references.iter().flat_map(|references| meant_by(references, &document.id));
    names.map(|name| stored::key(&name, &document.id)).collect()
}

/// What others may call a document: its id, its file's name, its title, or its number within its folder.
fn names(id: &str, title: &str) -> Vec<String> {
    let stem = metadata::file_stem(id).unwrap_or(id);
    let mut names = Vec::from([id, stem, title].map(str::to_lowercase));
    names.extend(numbered(stem, id));
    names
}

/// The [`names`] that `references` may mean, as the document `id` writes them.
fn meant_by(references: &str, id: &str) -> Vec<String> {
    let mut names = vec![references.to_lowercase()];
    for reference in references.split(',').map(target) {
        let stem = if reference.ends_with(char::is_numeric) { None } else { metadata::file_stem(reference) };
        names.push(stem.unwrap_or(reference).to_lowercase());
        // "ADR 5" means a number, and "fees-2023.md" only that file.
        static NUMBER: LazyLock<Regex> = LazyLock::new(|| compile(r"^(?:[A-Z]{2,5}[ -]?|#)?[0-9]+$"));
        if let Some(name) = numbered(reference, id)
            && NUMBER.is_match(reference)
        {
            names.push(name);
        }
    }
    names.retain(|name| !name.is_empty() && !name.contains('\0'));
    names
}

/// Where a reference leads, if it is written as a link.
fn target(reference: &str) -> &str {
    let link = reference.split_once("](").or_else(|| reference.split_once("[["));
    link.map_or(reference, |(_, rest)| rest.split([')', ']', '|', '#']).next().unwrap_or(rest)).trim()
}

/// The first number in `name`, with the folder of the document `id`.
fn numbered(name: &str, id: &str) -> Option<String> {
    let number: u32 =
        name.split(|c: char| !c.is_ascii_digit()).find(|part| !part.is_empty())?.parse().ok()?;
    Some(format!("{}#{number}", id.rsplit_once('/').map_or("", |(folder, _)| folder)))
}
