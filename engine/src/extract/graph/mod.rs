//! Keeps the graph equal to what a fresh build of its documents would give, at the cost of what changed.
//!
//! A chunk's part of the graph follows from its own facts and from the set of titles, which are the names that any
//! chunk is about. Both are stored. So a change is a list of chunks, each with its old and its new facts: those of
//! the documents that come and go, and those that spell a title which comes or goes. Only the difference is
//! written, and whatever a user has added by hand follows its text.

mod additions;
mod check;
pub(crate) mod deleted;
mod details;
mod entities;
mod heirs;
mod links;
mod nodes;
mod relations;
mod tables;
mod titles;

use std::ops::Range;

use clewdb_storage::{NodeRef, Transaction, View};

use self::additions::Additions;
pub(crate) use self::check::check;
use self::nodes::DocumentNodes;
use self::tables::Contribution;
pub(crate) use self::tables::reading;
use super::facts::Facts;
use crate::base::schema;
use crate::base::stored::{CHUNKS, DOCUMENTS, LAYOUTS, PLACES, RULES_VERSIONS};
use crate::documents::Document;
use crate::documents::{self, Stored, status, stored};
use crate::job::Job;
use crate::{Code, Error, Result};

/// How many nodes or edges are deleted between two checks for a stop.
const DELETED_AT_ONCE: usize = 2048;

/// A document as an extractor has read it.
pub(crate) struct Reading {
    /// The fingerprint of the settings.
    pub recipe: u64,
    /// Each chunk's bytes and facts.
    pub chunks: Vec<(Range<usize>, Facts)>,
    /// How many of them lack facts, because the extractor failed.
    pub failed: usize,
    /// The id that the graph has the document under, if it was renamed.
    pub former_id: Option<String>,
}

/// A chunk whose facts change. One that is new has none before, and one that goes has none after.
struct Change {
    id: String,
    /// None if a user has deleted it.
    node: Option<NodeRef>,
    before: Contribution,
    after: Contribution,
}

/// Adds or replaces the documents `put`, and removes those with the ids `remove`.
///
/// No id may occur twice among them. Large batches are much the fastest.
pub(crate) fn write(
    tx: &mut Transaction,
    put: Vec<(&Document, Reading)>,
    remove: &[String],
    job: &Job,
) -> Result<()> {
    let mut changes = Vec::new();
    let mut gone = Vec::new();
    let olds =
        put.iter().map(|(document, _)| replaced(tx.view(), &document.id)).collect::<Result<Vec<_>>>()?;
    let removed =
        remove.iter().filter_map(|id| stored(tx.view(), id).transpose()).collect::<Result<Vec<_>>>()?;
    // Before the additions are taken, which would count these edges as a user's.
    let leaving = Vec::from_iter(olds.iter().flatten().chain(&removed).map(|old| &old.document));
    links::remove(tx, &leaving)?;
    for document in leaving {
        job.check()?;
        status::remove(tx, document);
        LAYOUTS.delete(tx, &document.id);
    }
    let additions = Additions::take(tx, &put, &olds)?;
    for old in &removed {
        job.check()?;
        let id = &old.document.id;
        withdraw(tx.view(), id, 0..old.chunks, &mut changes, &mut gone)?;
        gone.extend(tx.view().find(id)?);
        DOCUMENTS.delete(tx, id);
        RULES_VERSIONS.delete(tx, id);
    }
    for ((document, reading), old) in put.iter().zip(&olds) {
        let surplus = reading.chunks.len()..old.as_ref().map_or(0, |old| old.chunks);
        withdraw(tx.view(), &document.id, surplus, &mut changes, &mut gone)?;
    }
    let withdrawn = changes.len();
    let mut texts = Vec::new();
    let mut written = Vec::new();
    for ((document, Reading { recipe, chunks, failed, .. }), old) in put.into_iter().zip(olds) {
        let name = name_of(document, chunks.first().map(|(_, facts)| facts));
        documents::put(tx, document, recipe, chunks.len(), failed);
        status::add(tx, document);
        let mut ranges = Vec::with_capacity(chunks.len());
        for (index, (range, facts)) in chunks.into_iter().enumerate() {
            let id = schema::chunk_id(&document.id, index);
            let was_there = old.as_ref().is_some_and(|old| index < old.chunks);
            let before = if was_there {
                Contribution::of(tx.view(), &id)?.unwrap_or_default()
            } else {
                Contribution::default()
            };
            changes.push(Change {
                id,
                node: None,
                before,
                after: Contribution { facts, titles: Vec::new() },
            });
            texts.push(&document.text[range.clone()]);
            ranges.push(range);
        }
        written.push(DocumentNodes { document, name, ranges, old });
    }

    // This searches the text index, which is cheap only before any node is written.
    titles::link(tx, &mut changes, withdrawn, &texts)?;

    let mut edges = Vec::new();
    let mut first = withdrawn;
    for nodes in &written {
        job.check()?;
        nodes.write(tx, &mut changes[first..], &mut edges)?;
        first += nodes.ranges.len();
    }
    for Change { id, before, after, .. } in &changes {
        if before.facts.summary.is_some() && after.facts.summary.is_none() {
            gone.extend(tx.view().find(&schema::summary_id(id))?);
        }
    }
    for change in &changes[..withdrawn] {
        CHUNKS.delete(tx, &change.id);
        PLACES.delete(tx, &change.id);
    }
    for change in changes[withdrawn..].iter() {
        change.after.put(tx, &change.id);
    }
    tx.add_edges(&edges)?;
    gone.extend(entities::update(tx, &changes, job)?);
    details::update(tx, &changes)?;
    for batch in gone.chunks(DELETED_AT_ONCE) {
        job.check()?;
        tx.delete_nodes(batch)?;
    }
    links::add(tx, &Vec::from_iter(written.iter().map(|nodes| nodes.document)))?;
    additions.restore(tx)
}

const RENAME: &str = "give the source a name with AS, which goes before its ids";

/// Fails if a document may not have this id.
pub(crate) fn check_id(id: &str) -> Result<()> {
    if let Some((prefix @ (schema::CHUNK | schema::ENTITY | schema::SUMMARY), _)) = id.split_once(':') {
        let message =
            format!("the document id {id:?} starts with \"{prefix}:\", which is kept for {prefix} nodes");
        return Err(Error::new(Code::Conflict, message).with_help(RENAME));
    }
    Ok(())
}

/// The earlier version of the document `id`, or an error if the id belongs to something else.
fn replaced(view: &View, id: &str) -> Result<Option<Stored>> {
    check_id(id)?;
    let old = stored(view, id)?;
    if let (None, Some(node)) = (&old, view.find(id)?) {
        let kind = view.node_kind_name(view.head(node)?.kind);
        let message =
            format!("the document id {id:?} is taken by a node of type {kind:?} that was not extracted");
        return Err(Error::new(Code::Conflict, message).with_help(format!("{RENAME}, or delete that node")));
    }
    Ok(old)
}

/// Extraction would overwrite a user's node of this id, or delete it with the document.
fn taken(id: &str) -> Error {
    Error::new(
        Code::Conflict,
        format!("extraction needs the id {id:?}, and a node that was not extracted has it"),
    )
    .with_help("give that node an id that does not start with \"chunk:\", \"summary:\" or \"entity:\"")
}

/// Notes that these chunks of a document go.
fn withdraw(
    view: &View,
    document: &str,
    indexes: Range<usize>,
    changes: &mut Vec<Change>,
    gone: &mut Vec<NodeRef>,
) -> Result<()> {
    for id in indexes.map(|index| schema::chunk_id(document, index)) {
        let node = view.find(&id)?;
        let before = Contribution::of(view, &id)?.unwrap_or_default();
        gone.extend(node);
        changes.push(Change { id, node, before, after: Contribution::default() });
    }
    Ok(())
}

/// The name of a document and of its chunks: its title, else its subject, else its first words.
fn name_of(document: &Document, first: Option<&Facts>) -> String {
    let subject = first.and_then(|facts| facts.about.first()).map(|name| name.spelling.clone());
    document.title.clone().or(subject).unwrap_or_else(|| {
        let opening = &document.text[..document.text.floor_char_boundary(60)];
        let words = Vec::from_iter(opening.split_whitespace().take(5));
        let is_whole = document.text.split_whitespace().eq(words.iter().copied());
        words.join(" ") + if is_whole { "" } else { "…" }
    })
}

#[cfg(test)]
mod tests;
