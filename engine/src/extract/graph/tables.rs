//! Documents and the facts of their chunks, to and from their [rows](crate::stored).

use clewdb_storage::{Node, Transaction, View};

use super::{Reading, links, schema};
use crate::Result;
use crate::extract::chunk::PAGE_END;
use crate::extract::facts::{Detail, Facts, Name, Relation};
use crate::extract::{Document, metadata};
use crate::stored::{CHUNKS, ChunkRow, DOCUMENTS, DocumentRow, LAYOUTS, LayoutRow};
use crate::text::outline::{Definition, Layout};

/// A document that is in the graph.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stored {
    pub document: Document,
    /// The fingerprint of the settings that it was read with.
    pub recipe: u64,
    pub chunks: usize,
    /// How many of its chunks the extractor failed on.
    pub failed: usize,
}

/// All that a chunk has put into the graph.
#[derive(Default)]
pub(super) struct Contribution {
    pub facts: Facts,
    /// The titles that its text spells out and that are not among its facts.
    pub titles: Vec<Name>,
}

impl Stored {
    fn new(view: &View, id: String, row: DocumentRow) -> Result<Self> {
        let DocumentRow { source, title, text, properties, recipe, chunks, failed } = row;
        let properties = properties.into_iter().map(|(name, value)| (name, value.into())).collect();
        let layout = LAYOUTS.get(view, &id)?.map(layout_of).unwrap_or_default();
        let document = Document { links: links::of(view, &id)?, layout, id, source, title, text, properties };
        Ok(Self { document, recipe, chunks: chunks as usize, failed: failed as usize })
    }

    /// Whether extraction gives its chunks this property, beside those of the document.
    pub(super) fn sets_on_chunks(&self, name: &str) -> bool {
        [schema::DOCUMENT, schema::BYTE_START, schema::BYTE_END].contains(&name)
            || name == schema::PAGE && self.document.text.contains(PAGE_END)
    }
}

/// The document with this id.
pub(crate) fn stored(view: &View, id: &str) -> Result<Option<Stored>> {
    DOCUMENTS.get(view, id)?.map(|row| Stored::new(view, id.to_owned(), row)).transpose()
}

/// Every document, in the order of their ids, read as the iterator goes.
pub(crate) fn all_stored(view: &View) -> impl Iterator<Item = Result<Stored>> {
    DOCUMENTS.scan(view, "").map(|entry| {
        let (id, row) = entry?;
        Stored::new(view, id, row)
    })
}

/// A stored document's chunks and their facts. None if a user has taken away a chunk or its place in the text.
pub(crate) fn reading(view: &View, stored: &Stored) -> Result<Option<Reading>> {
    let mut chunks = Vec::with_capacity(stored.chunks);
    for id in (0..stored.chunks).map(|index| schema::chunk_id(&stored.document.id, index)) {
        let Some((node, row)) = view.find(&id)?.zip(Contribution::of(view, &id)?) else { return Ok(None) };
        let properties = view.node(node)?.properties;
        let offset = |name| usize::try_from(properties.get(name)?.as_i64()?).ok();
        let Some((start, end)) = offset(schema::BYTE_START).zip(offset(schema::BYTE_END)) else {
            return Ok(None);
        };
        let follows = chunks.last().is_none_or(|(last, _): &(std::ops::Range<usize>, _)| last.end <= start);
        if !follows || stored.document.text.get(start..end).is_none() {
            return Ok(None);
        }
        chunks.push((start..end, row.facts));
    }
    Ok(Some(Reading { recipe: stored.recipe, chunks, failed: stored.failed, former_id: None }))
}

pub(crate) fn set_source(tx: &mut Transaction, id: &str, source: &str) -> Result<()> {
    if let Some(row) = DOCUMENTS.get(tx.view(), id)? {
        DOCUMENTS.put(tx, id, &DocumentRow { source: source.to_owned(), ..row });
    }
    Ok(())
}

pub(super) fn put(tx: &mut Transaction, document: &Document, recipe: u64, chunks: usize, failed: usize) {
    let properties = document.properties.iter().map(|(name, value)| (name.clone(), value.into())).collect();
    let (source, title, text) = (document.source.clone(), document.title.clone(), document.text.clone());
    let (chunks, failed) = (chunks as u64, failed as u64);
    DOCUMENTS.put(tx, &document.id, &DocumentRow { source, title, text, properties, recipe, chunks, failed });
    if document.layout != Layout::default() {
        LAYOUTS.put(tx, &document.id, &layout_row(&document.layout));
    }
}

fn layout_row(layout: &Layout) -> LayoutRow {
    let definition = |one: &Definition| (one.name.clone(), one.lines.start as u64, one.lines.end as u64);
    LayoutRow {
        first_line: layout.first_line.map(|line| line as u64),
        anchors: layout.anchors.iter().map(|(line, anchor)| (*line as u64, anchor.clone())).collect(),
        definitions: layout.definitions.as_ref().map(|all| all.iter().map(definition).collect()),
    }
}

fn layout_of(row: LayoutRow) -> Layout {
    let definition =
        |(name, start, end): (String, u64, u64)| Definition { name, lines: start as usize..end as usize };
    Layout {
        first_line: row.first_line.map(|line| line as usize),
        anchors: row.anchors.into_iter().map(|(line, anchor)| (line as usize, anchor)).collect(),
        definitions: row.definitions.map(|all| all.into_iter().map(definition).collect()),
    }
}

/// The text of a node. That of a document is kept beside it, and its node has only what else it is found by.
pub(crate) fn text_of(view: &View, node: &Node) -> Result<String> {
    if node.kind == schema::DOCUMENT
        && let Some(Stored { document, .. }) = stored(view, &node.id)?
        && (node.text.is_empty() || node.text == metadata::search_text(&document))
    {
        return Ok(document.text);
    }
    Ok(node.text.clone())
}

impl From<ChunkRow> for Contribution {
    fn from(row: ChunkRow) -> Self {
        let names =
            |names: Vec<_>| names.into_iter().map(|[key, spelling]: [_; 2]| Name { key, spelling }).collect();
        let relation = |[source, phrase, target]: [_; 3]| Relation { source, phrase, target };
        let detail = |[key, kind, description]: [_; 3]| Detail { key, kind, description };
        Self {
            facts: Facts {
                about: names(row.about),
                mentions: names(row.mentions),
                relations: row.relations.into_iter().map(relation).collect(),
                details: row.details.into_iter().map(detail).collect(),
                summary: row.summary,
            },
            titles: names(row.titles),
        }
    }
}

impl Contribution {
    /// That of the chunk `id`. One that was made by hand or imported has none.
    pub fn of(view: &View, id: &str) -> Result<Option<Self>> {
        Ok(CHUNKS.get(view, id)?.map(Self::from))
    }

    pub fn put(&self, tx: &mut Transaction, id: &str) {
        let Facts { about, mentions, relations, details, summary } = &self.facts;
        let names = |names: &[Name]| {
            names.iter().map(|name| [&name.key, &name.spelling].map(String::clone)).collect()
        };
        let relation = |one: &Relation| [&one.source, &one.phrase, &one.target].map(String::clone);
        let detail = |one: &Detail| [&one.key, &one.kind, &one.description].map(String::clone);
        let row = ChunkRow {
            about: names(about),
            mentions: names(mentions),
            relations: relations.iter().map(relation).collect(),
            details: details.iter().map(detail).collect(),
            summary: summary.clone(),
            titles: names(&self.titles),
        };
        CHUNKS.put(tx, id, &row);
    }
}
