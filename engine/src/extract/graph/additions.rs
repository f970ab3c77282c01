//! Keeps the properties, labels and edges that users add to extracted nodes with the text that they were added to.
//!
//! A chunk's id is its position and a document's is its file's name, so both can change while the text stays. The
//! additions are taken off such nodes before the new versions are written, and put on their heirs afterwards.

use std::collections::BTreeSet;

use clewdb_storage::{EdgeRef, Hop, Node, NodeRef, Properties, Transaction, View};
use foldhash::{HashMap, HashSet};

use super::heirs::heirs;
use super::tables::Contribution;
use super::{Reading, stored};
use crate::Result;
use crate::base::schema;
use crate::documents::Document;
use crate::documents::Stored;

#[derive(Default)]
pub(super) struct Additions {
    nodes: Vec<NodeAdditions>,
    /// By the id of each node that had any, the ids that its text has now.
    heirs: HashMap<String, Vec<String>>,
    edges: BTreeSet<EdgeRef>,
    /// The same edges by the ids of their ends, which outlast the nodes, with the properties of each parallel edge.
    edge_ends: Vec<(String, String, Vec<Properties>)>,
}

struct NodeAdditions {
    /// The node without them.
    bare: Node,
    properties: Properties,
    labels: Vec<String>,
}

impl Additions {
    /// Takes them off the stored documents that `put` replaces. `olds` has the earlier version of each.
    pub fn take(tx: &mut Transaction, put: &[(&Document, Reading)], olds: &[Option<Stored>]) -> Result<Self> {
        let mut additions = Self::default();
        let view = tx.view();
        let renamed: HashSet<&str> =
            put.iter().filter_map(|(_, reading)| reading.former_id.as_deref()).collect();
        for ((document, reading), old) in put.iter().zip(olds) {
            let texts: Vec<&str> =
                reading.chunks.iter().map(|(range, _)| &document.text[range.clone()]).collect();
            if let Some(former_id) = &reading.former_id
                && let Some(former) = stored(view, former_id)?
            {
                additions.collect(view, &former, Some(&document.id), &texts)?;
            }
            if let Some(old) = old
                && !renamed.contains(document.id.as_str())
            {
                if reading.former_id.is_some() {
                    // Another document has taken its id, and its own text is gone.
                    additions.collect(view, old, None, &[])?;
                } else {
                    additions.collect(view, old, Some(&document.id), &texts)?;
                }
            }
        }
        for &edge in &additions.edges {
            let [source, target] =
                [view.head(edge.source)?.id, view.head(edge.target)?.id].map(str::to_owned);
            additions.edge_ends.push((source, target, all_properties(view, edge)?));
        }
        tx.delete_edges(&Vec::from_iter(additions.edges.iter().copied()))?;
        for NodeAdditions { bare, .. } in &additions.nodes {
            tx.put_node(bare)?;
        }
        Ok(additions)
    }

    /// Notes what was added to `old`, which becomes the document `new_id` with chunks of these `texts`.
    fn collect(&mut self, view: &View, old: &Stored, new_id: Option<&str>, texts: &[&str]) -> Result<()> {
        let id = &old.document.id;
        let keeps_id = new_id == Some(id);
        if !keeps_id && self.collect_node(view, id, old)? {
            self.heirs.insert(id.clone(), Vec::from_iter(new_id.map(str::to_owned)));
        }
        let mut old_texts = Vec::with_capacity(old.chunks);
        let mut with_additions = Vec::new();
        for index in 0..old.chunks {
            let chunk = schema::chunk_id(id, index);
            let text = view.find(&chunk)?.map(|node| view.node(node)).transpose()?.map(|node| node.text);
            let stays = keeps_id && text.as_deref() == texts.get(index).copied();
            if !stays
                && self.collect_node(view, &chunk, old)?
                    | self.collect_node(view, &schema::summary_id(&chunk), old)?
            {
                with_additions.push(index);
            }
            old_texts.push(text.unwrap_or_default());
        }
        if with_additions.is_empty() {
            return Ok(());
        }
        let places = heirs(&Vec::from_iter(old_texts.iter().map(String::as_str)), texts);
        for index in with_additions {
            let chunk = schema::chunk_id(id, index);
            let chunks: Vec<String> =
                places[index].iter().filter_map(|&place| Some(schema::chunk_id(new_id?, place))).collect();
            self.heirs
                .insert(schema::summary_id(&chunk), chunks.iter().map(|id| schema::summary_id(id)).collect());
            self.heirs.insert(chunk, chunks);
        }
        Ok(())
    }

    /// Notes what was added to a node of the document `old`, and says whether there is anything.
    fn collect_node(&mut self, view: &View, id: &str, old: &Stored) -> Result<bool> {
        let Some(number) = view.find(id)? else { return Ok(false) };
        let mut node = view.node(number)?;
        let is_document = id == old.document.id;
        let properties: Properties = node
            .properties
            .extract_if(.., |name, value| {
                old.document.properties.get(name) != Some(value) && (is_document || !old.sets_on_chunks(name))
            })
            .collect();
        let labels = std::mem::take(&mut node.extra_labels);
        let mut has_any = !properties.is_empty() || !labels.is_empty();
        if has_any {
            self.nodes.push(NodeAdditions { bare: node, properties, labels });
        }
        let contribution = Contribution::of(view, id)?.unwrap_or_default();
        let names: HashSet<&str> =
            contribution.facts.names().chain(&contribution.titles).map(|name| name.key.as_str()).collect();
        for edge in view.edges(number, Hop::default())? {
            if !is_extracted(view, edge, &names)? {
                self.edges.insert(edge);
                has_any = true;
            }
        }
        Ok(has_any)
    }

    /// Puts them on the new versions. What was added to text that is gone goes with it.
    pub fn restore(self, tx: &mut Transaction) -> Result<()> {
        for NodeAdditions { bare, properties, labels } in &self.nodes {
            for number in self.heirs_of(tx.view(), &bare.id)? {
                let mut node = tx.view().node(number)?;
                node.extra_labels.extend_from_slice(labels);
                for (name, value) in properties {
                    node.properties.entry(name.clone()).or_insert_with(|| value.clone());
                }
                tx.put_node(&node)?;
            }
        }
        for (&old, (source, target, properties)) in self.edges.iter().zip(&self.edge_ends) {
            let targets = self.heirs_of(tx.view(), target)?;
            for source in self.heirs_of(tx.view(), source)? {
                for &target in &targets {
                    restore_edges(tx, EdgeRef { source, target, ..old }, properties)?;
                }
            }
        }
        Ok(())
    }

    /// A node whose text has not moved is its own heir.
    fn heirs_of(&self, view: &View, id: &String) -> Result<Vec<NodeRef>> {
        let mut nodes = Vec::new();
        for id in self.heirs.get(id).map_or(std::slice::from_ref(id), Vec::as_slice) {
            nodes.extend(view.find(id)?);
        }
        Ok(nodes)
    }
}

pub(super) fn all_properties(view: &View, pair: EdgeRef) -> Result<Vec<Properties>> {
    view.numbered(&[pair])?.into_iter().map(|edge| Ok(view.properties_of(edge)?)).collect()
}

/// Gives `pair` an edge with each of these properties. An equal or a bare one that it has already stands for one of
/// them, so that chunks which are split and joined again do not multiply their edges.
fn restore_edges(tx: &mut Transaction, pair: EdgeRef, all: &[Properties]) -> Result<()> {
    let mut present = Vec::new();
    if tx.view().has_edge(pair)? {
        for edge in tx.view().numbered(&[pair])? {
            present.push((edge, tx.view().properties_of(edge)?));
        }
    }
    for properties in all {
        let equal = present.iter().position(|(_, existing)| existing == properties);
        let edge = match equal.or_else(|| present.iter().position(|(_, existing)| existing.is_empty())) {
            Some(place) => present.swap_remove(place).0,
            None => tx.add_parallel_edge(pair)?,
        };
        tx.set_properties_of(edge, properties)?;
    }
    Ok(())
}

/// Whether extraction made `edge`, at a node whose facts have the entities with these `keys`.
fn is_extracted(view: &View, edge: EdgeRef, keys: &HashSet<&str>) -> Result<bool> {
    let source = view.head(edge.source)?.id;
    let target = view.head(edge.target)?.id;
    let Some((document, index)) = schema::chunk_place(source) else { return Ok(false) };
    Ok(match view.edge_kind_name(edge.kind) {
        schema::PART_OF => target == document,
        schema::NEXT => schema::chunk_place(target) == Some((document, index + 1)),
        schema::HAS_SUMMARY => target == schema::summary_id(source),
        schema::ABOUT | schema::MENTIONS => {
            schema::entity_key(target).is_some_and(|key| keys.contains(key))
                && all_properties(view, edge)? == [Properties::new()]
        }
        _ => false,
    })
}
