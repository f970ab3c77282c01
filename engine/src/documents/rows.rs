//! Documents to and from their [rows](crate::base::stored).

use std::collections::BTreeSet;

use clewdb_storage::{Node, Transaction, View};

use super::links::Link;
use super::{Document, metadata};
use crate::base::schema::{self, PAGE_END};
use crate::base::stored::{DOCUMENTS, DocumentRow, LAYOUTS, LINKS, LayoutRow, LinkRow, SOURCE_OPTIONS};
use crate::text::outline::{Definition, Layout};
use crate::{Code, Error, Result, Value};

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

impl Stored {
    fn new(view: &View, id: String, row: DocumentRow) -> Result<Self> {
        let DocumentRow { source, title, text, properties, recipe, chunks, failed } = row;
        let properties = properties.into_iter().map(|(name, value)| (name, value.into())).collect();
        let layout = LAYOUTS.get(view, &id)?.map(layout_of).unwrap_or_default();
        let document = Document { links: links_of(view, &id)?, layout, id, source, title, text, properties };
        Ok(Self { document, recipe, chunks: chunks as usize, failed: failed as usize })
    }

    /// Whether extraction gives its chunks this property, beside those of the document.
    pub(crate) fn sets_on_chunks(&self, name: &str) -> bool {
        [schema::DOCUMENT, schema::BYTE_START, schema::BYTE_END, schema::MORE_PROPERTIES].contains(&name)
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

pub(crate) fn set_source(tx: &mut Transaction, id: &str, source: &str) -> Result<()> {
    if let Some(row) = DOCUMENTS.get(tx.view(), id)? {
        DOCUMENTS.put(tx, id, &DocumentRow { source: source.to_owned(), ..row });
    }
    Ok(())
}

pub(crate) fn put(tx: &mut Transaction, document: &Document, recipe: u64, chunks: usize, failed: usize) {
    let properties = document.properties.iter().map(|(name, value)| (name.clone(), value.into())).collect();
    let source = document.source.clone();
    let title = document.title.clone();
    let text = document.text.clone();
    let chunks = chunks as u64;
    let failed = failed as u64;
    DOCUMENTS.put(tx, &document.id, &DocumentRow { source, title, text, properties, recipe, chunks, failed });
    if document.layout != Layout::default() {
        LAYOUTS.put(tx, &document.id, &layout_row(&document.layout));
    }
}

fn layout_row(layout: &Layout) -> LayoutRow {
    let definition = |definition: &Definition| {
        (definition.name.clone(), definition.lines.start as u64, definition.lines.end as u64)
    };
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

/// The stored document `id`.
pub(crate) fn find(view: &View, id: &str) -> Result<Stored> {
    if let Some(stored) = stored(view, id)? {
        return Ok(stored);
    }
    let known = all_stored(view).take(10_000).map(|stored| Ok(stored?.document.id));
    let known = known.collect::<Result<Vec<_>>>()?;
    let error = Error::new(Code::UnknownDocument, format!("there is no document {id:?}"));
    Err(error.suggest(id, known.iter().map(String::as_str), "SHOW DOCUMENTS lists them all"))
}

/// The links of the stored document `id`.
fn links_of(view: &View, id: &str) -> Result<BTreeSet<Link>> {
    let link = |row| match row {
        LinkRow::Path(path) => Link::Path(path),
        LinkRow::Note(name) => Link::Note(name),
    };
    Ok(LINKS.get(view, id)?.into_iter().flatten().map(link).collect())
}

/// The aliases that any source was read with.
pub(crate) fn aliases_of_sources(view: &View) -> Result<Vec<(String, String)>> {
    let mut pairs = Vec::new();
    for row in SOURCE_OPTIONS.scan(view, "") {
        for (_, value, _) in row?.1.settings.into_iter().filter(|(name, ..)| name == "aliases") {
            if let Value::Map(aliases) = value.into() {
                pairs.extend(aliases.into_iter().map(|(alias, meant)| (alias, meant.to_string())));
            }
        }
    }
    Ok(pairs)
}
