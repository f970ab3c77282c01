//! A document's own nodes: itself, its chunks and their summaries.

use std::ops::Range;

use clewdb_storage::{EdgeRef, Node, Properties, Transaction, Value, View};

use super::{Change, taken};
use crate::Result;
use crate::base::schema;
use crate::base::schema::PAGE_END;
use crate::documents::Document;
use crate::documents::Stored;
use crate::documents::metadata;
use crate::documents::places;

/// The most bytes of a document's properties that each of its chunks repeats.
const REPEATED_BYTES: usize = 4096;

pub(super) struct DocumentNodes<'a> {
    pub document: &'a Document,
    pub name: String,
    pub ranges: Vec<Range<usize>>,
    pub old: Option<Stored>,
}

impl DocumentNodes<'_> {
    /// Writes the nodes, and adds the edges between them to `edges`. Its chunks are the first of `changes`.
    pub fn write(
        &self,
        tx: &mut Transaction,
        changes: &mut [Change],
        edges: &mut Vec<EdgeRef>,
    ) -> Result<()> {
        let Document { id, text, .. } = self.document;
        let mut whole = self
            .node(tx.view(), id.clone(), schema::DOCUMENT, &self.document.properties)?
            .with_name(&self.name);
        let was_extracted = |old: &Stored| whole.text == metadata::search_text(&old.document);
        if whole.text.is_empty() || self.old.as_ref().is_some_and(was_extracted) {
            whole.text = metadata::search_text(self.document);
        }
        let whole = tx.put_node(&whole)?;
        let part_of = tx.edge_kind(schema::PART_OF)?;
        let repeated = repeated_properties(&self.document.properties);
        let name = places::short_title(&self.name);
        let mut previous = None;
        let mut page = text.contains(PAGE_END).then_some(1);
        let mut read = 0;
        let first_new = tx.view().node_bound();
        let old_chunks = self.old.as_ref().map_or(0, |old| old.chunks);
        places::put(tx, self.document, &self.ranges, old_chunks);
        let put = |tx: &mut Transaction, node: &Node, was_extracted: bool| match tx.put_node(node)? {
            number if number.0 < first_new && !was_extracted => Err(taken(&node.id)),
            number => Ok(number),
        };
        for (index, (range, change)) in self.ranges.iter().zip(changes).enumerate() {
            page = page.map(|page| page + text[read..range.start].matches(PAGE_END).count());
            read = range.end;
            let part = |view: &View, own_id: String, kind: &str, text: &str| -> Result<Node> {
                let mut node = self.node(view, own_id, kind, &repeated)?.with_name(name).with_text(text);
                node.properties.extend(page.map(|page| (schema::PAGE.to_owned(), page.into())));
                Ok(node.with_property(schema::DOCUMENT, id.as_str()))
            };
            let node = part(tx.view(), change.id.clone(), schema::CHUNK, &text[range.clone()])?
                .with_property(schema::BYTE_START, range.start)
                .with_property(schema::BYTE_END, range.end);
            let chunk = put(tx, &node, index < old_chunks)?;
            change.node = Some(chunk);
            edges.push(EdgeRef { source: chunk, kind: part_of, target: whole });
            if let Some(previous) = previous.replace(chunk) {
                edges.push(EdgeRef { source: previous, kind: tx.edge_kind(schema::NEXT)?, target: chunk });
            }
            if let Some(summary) = &change.after.facts.summary {
                let node = part(tx.view(), schema::summary_id(&change.id), schema::SUMMARY, summary)?;
                let kind = tx.edge_kind(schema::HAS_SUMMARY)?;
                let target = put(tx, &node, change.before.facts.summary.is_some())?;
                edges.push(EdgeRef { source: chunk, kind, target });
            }
        }
        Ok(())
    }

    /// A node with these `properties` of the document, over whatever a user has given the node it replaces.
    fn node(&self, view: &View, id: String, kind: &str, properties: &Properties) -> Result<Node> {
        let mut node = Node::new(id);
        if let Some(old) = &self.old
            && let Some(existing) = view.find(&node.id)?
        {
            node = view.node(existing)?;
            node.properties.retain(|name, value| old.document.properties.get(name) != Some(value));
            node.properties.remove(schema::MORE_PROPERTIES);
            if node.properties.contains_key(schema::PAGE) && old.document.text.contains(PAGE_END) {
                node.properties.remove(schema::PAGE);
            }
        }
        node.properties.extend(properties.clone());
        Ok(node.with_kind(kind))
    }
}

/// The smallest of a document's properties, as many as fit.
fn repeated_properties(all: &Properties) -> Properties {
    let size = |name: &str, value: &Value| {
        name.len() + value.as_str().map_or_else(|| value.to_string().len(), str::len)
    };
    let mut by_size: Vec<_> = all.iter().map(|(name, value)| (size(name, value), name, value)).collect();
    by_size.sort_by_key(|&(size, ..)| size);
    let mut repeated = Properties::new();
    let mut bytes = 0;
    for (size, name, value) in by_size {
        bytes += size;
        if bytes > REPEATED_BYTES {
            repeated.insert(schema::MORE_PROPERTIES.to_owned(), true.into());
            break;
        }
        repeated.insert(name.clone(), value.clone());
    }
    repeated
}
