//! Keeps the graph equal to what a fresh build of its documents would give, at the cost of what changed.
//!
//! A chunk's part of the graph follows from its own facts and from the set of titles, which are the names that any
//! chunk is about. Both are stored. So a change is a list of chunks, each with its old and its new facts: those of
//! the documents that come and go, and those that spell a title which comes or goes. Only the difference is
//! written, so whatever a user has added by hand stays as long as its nodes do.

mod check;
mod entities;
mod tables;
mod titles;

use std::ops::Range;

use clewdb_storage::{EdgeRef, Node, NodeRef, Properties, Transaction, View};

pub(crate) use self::check::check;
use self::tables::{CHUNKS, ChunkRow};
pub(crate) use self::tables::{Stored, all_stored, stored};
use super::facts::Facts;
use super::{Document, builtin, chunk};
use crate::{Code, Error, Result};

/// The node types, edge types and properties that extraction makes.
pub(crate) mod schema {
    pub const DOCUMENT: &str = "document";
    pub const CHUNK: &str = "chunk";
    pub const ENTITY: &str = "entity";
    pub const PART_OF: &str = "part_of";
    pub const NEXT: &str = "next";
    pub const ABOUT: &str = "about";
    pub const MENTIONS: &str = "mentions";
    pub const RELATED_TO: &str = "related_to";
    /// The properties of a relation: two lists of the same length.
    pub const PHRASES: &str = "phrases";
    pub const SUPPORT: &str = "chunks";
    /// Where a chunk lies in the text of its document.
    pub const BYTE_START: &str = "byte_start";
    pub const BYTE_END: &str = "byte_end";

    pub fn entity_id(key: &str) -> String {
        [ENTITY, ":", key].concat()
    }

    /// The key in an entity's id.
    pub fn entity_key(id: &str) -> Option<&str> {
        id.strip_prefix(ENTITY)?.strip_prefix(':')
    }

    /// Chunks count from 1.
    pub fn chunk_id(document: &str, index: usize) -> String {
        format!("{CHUNK}:{document}#{}", index + 1)
    }
}

/// A document as an extractor has read it.
pub(crate) struct Reading<'a> {
    pub document: &'a Document,
    pub chunk_size: usize,
    /// Each chunk's bytes and facts.
    pub chunks: Vec<(Range<usize>, Facts)>,
}

impl<'a> Reading<'a> {
    fn builtin(document: &'a Document, chunk_size: usize) -> Self {
        let Document { title, text, .. } = document;
        let ranges = chunk::chunks(text, chunk_size);
        let facts = builtin::facts(title.as_deref(), ranges.iter().map(|range| &text[range.clone()]));
        Self { document, chunk_size, chunks: ranges.into_iter().zip(facts).collect() }
    }
}

/// A chunk whose facts change. One that is new has none before, and one that goes has none after.
struct Change {
    id: String,
    /// None if a user has deleted it.
    node: Option<NodeRef>,
    before: ChunkRow,
    after: ChunkRow,
}

/// Adds or replaces the documents `put`, read by the built-in extractor, and removes those with the ids `remove`.
///
/// No id may occur twice among them. Returns how many chunks `put` has. Large batches are much the fastest.
pub(crate) fn apply(
    tx: &mut Transaction,
    put: &[Document],
    remove: &[String],
    chunk_size: usize,
) -> Result<usize> {
    let readings =
        in_parallel(put, |share| Ok(share.iter().map(|one| Reading::builtin(one, chunk_size)).collect()))?;
    let chunks = readings.iter().map(|reading| reading.chunks.len()).sum();
    write(tx, readings, remove).map(|()| chunks)
}

/// [`apply`], for documents that any extractor has read.
pub(crate) fn write(tx: &mut Transaction, readings: Vec<Reading<'_>>, remove: &[String]) -> Result<()> {
    let (mut changes, mut gone) = (Vec::new(), Vec::new());
    let olds = readings
        .iter()
        .map(|reading| replaced(tx.view(), &reading.document.id))
        .collect::<Result<Vec<_>>>()?;
    for id in remove {
        let Some(old) = stored(tx.view(), id)? else { continue };
        withdraw(tx.view(), id, 0..old.chunks, &mut changes, &mut gone)?;
        gone.extend(tx.view().find(id)?);
        tables::delete(tx, id);
    }
    for (reading, old) in readings.iter().zip(&olds) {
        let surplus = reading.chunks.len()..old.as_ref().map_or(0, |old| old.chunks);
        withdraw(tx.view(), &reading.document.id, surplus, &mut changes, &mut gone)?;
    }
    let withdrawn = changes.len();
    let (mut texts, mut outlines) = (Vec::new(), Vec::new());
    for (Reading { document, chunk_size, chunks }, old) in readings.into_iter().zip(olds) {
        let name = name_of(document, chunks.first().map(|(_, facts)| facts));
        let mut ranges = Vec::with_capacity(chunks.len());
        for (index, (range, facts)) in chunks.into_iter().enumerate() {
            let id = schema::chunk_id(&document.id, index);
            let was_there = old.as_ref().is_some_and(|old| index < old.chunks);
            let before =
                if was_there { CHUNKS.get(tx.view(), &id)?.unwrap_or_default() } else { ChunkRow::default() };
            changes.push(Change { id, node: None, before, after: ChunkRow { facts, titles: Vec::new() } });
            texts.push(&document.text[range.clone()]);
            ranges.push(range);
        }
        outlines.push(Outline { document, chunk_size, name, ranges, old });
    }

    // This searches the text index, which is cheap only before any node is written.
    titles::link(tx, &mut changes, withdrawn, &texts)?;

    let (mut edges, mut written) = (Vec::new(), changes[withdrawn..].iter_mut());
    for outline in &outlines {
        for (node, change) in outline.write(tx, &mut edges)?.into_iter().zip(written.by_ref()) {
            change.node = Some(node);
        }
    }
    changes[..withdrawn].iter().for_each(|change| CHUNKS.delete(tx, &change.id));
    changes[withdrawn..].iter().for_each(|change| CHUNKS.put(tx, &change.id, &change.after));
    tx.add_edges(&edges)?;
    gone.extend(entities::update(tx, &changes)?);
    tx.delete_nodes(&gone)?;
    Ok(())
}

/// The earlier version of the document `id`, or an error if the id belongs to something else.
fn replaced(view: &View, id: &str) -> Result<Option<Stored>> {
    let remedy = "give the source a name with AS, which goes before its ids";
    if let Some((prefix @ (schema::CHUNK | schema::ENTITY), _)) = id.split_once(':') {
        let message =
            format!("the document id {id:?} starts with \"{prefix}:\", which is kept for {prefix} nodes");
        return Err(Error::new(Code::Conflict, message).with_help(remedy));
    }
    let old = stored(view, id)?;
    if let (None, Some(node)) = (&old, view.find(id)?) {
        let kind = view.node_kind_name(view.head(node)?.kind);
        let message =
            format!("the document id {id:?} is taken by a node of type {kind:?} that was not extracted");
        return Err(Error::new(Code::Conflict, message).with_help(format!("{remedy}, or delete that node")));
    }
    Ok(old)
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
        let (node, before) = (view.find(&id)?, CHUNKS.get(view, &id)?.unwrap_or_default());
        gone.extend(node);
        changes.push(Change { id, node, before, after: ChunkRow::default() });
    }
    Ok(())
}

/// The name of a document and of its chunks: its title, else its subject, else its first words.
fn name_of(document: &Document, first: Option<&Facts>) -> String {
    let subject = first.and_then(|facts| facts.about.first()).map(|name| name.spelling.clone());
    document.title.clone().or(subject).unwrap_or_else(|| {
        let opening = &document.text[..document.text.floor_char_boundary(60)];
        opening.split_whitespace().take(5).collect::<Vec<_>>().join(" ") + "…"
    })
}

/// A document's own nodes.
struct Outline<'a> {
    document: &'a Document,
    chunk_size: usize,
    name: String,
    ranges: Vec<Range<usize>>,
    old: Option<Stored>,
}

impl Outline<'_> {
    /// Writes the nodes, adds the edges between them to `edges`, and returns the chunks.
    fn write(&self, tx: &mut Transaction, edges: &mut Vec<EdgeRef>) -> Result<Vec<NodeRef>> {
        let Document { id, text, .. } = self.document;
        tables::put(tx, self.document, self.chunk_size, self.ranges.len());
        let whole = self.node(tx.view(), id.clone(), schema::DOCUMENT)?;
        let (whole, part_of) = (tx.put_node(&whole)?, tx.edge_kind(schema::PART_OF)?);
        let mut chunks: Vec<NodeRef> = Vec::with_capacity(self.ranges.len());
        for (index, range) in self.ranges.iter().enumerate() {
            let node = self
                .node(tx.view(), schema::chunk_id(id, index), schema::CHUNK)?
                .with_text(&text[range.clone()])
                .with_property(schema::DOCUMENT, id.as_str())
                .with_property(schema::BYTE_START, range.start)
                .with_property(schema::BYTE_END, range.end);
            let chunk = tx.put_node(&node)?;
            edges.push(EdgeRef { source: chunk, kind: part_of, target: whole });
            if let Some(&previous) = chunks.last() {
                edges.push(EdgeRef { source: previous, kind: tx.edge_kind(schema::NEXT)?, target: chunk });
            }
            chunks.push(chunk);
        }
        Ok(chunks)
    }

    /// A node with the document's name and properties, over whatever a user has given the node it replaces.
    fn node(&self, view: &View, id: String, kind: &str) -> Result<Node> {
        let mut node = Node::new(id);
        if let Some(old) = &self.old
            && let Some(existing) = view.find(&node.id)?
        {
            node = view.node(existing)?;
            let inherited: &Properties = &old.document.properties;
            node.properties.retain(|name, value| inherited.get(name) != Some(value));
        }
        node.properties.extend(self.document.properties.clone());
        Ok(node.with_kind(kind).with_name(&self.name))
    }
}

/// Shares `items` out among the cores, and joins the results in order.
fn in_parallel<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a [T]) -> Result<Vec<R>> + Sync,
) -> Result<Vec<R>> {
    if items.len() < 64 {
        return work(items);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let parts = crossbeam::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(cores));
        let threads: Vec<_> = shares.map(|share| scope.spawn(|_| work(share))).collect();
        threads.into_iter().map(|thread| thread.join()).collect::<Result<Vec<_>, _>>()
    });
    let mut all = Vec::with_capacity(items.len());
    for part in parts.flatten().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
        all.extend(part?);
    }
    Ok(all)
}

#[cfg(test)]
mod tests;
