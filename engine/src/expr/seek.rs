//! Finds nodes by label and by the value of a property.
//!
//! It reads a stored index if there is one. Otherwise the first search of a commit reads the label's nodes once, and
//! sorts them in memory for the searches that follow.

use std::sync::Arc;

use clewdb_storage::{NodeKind, NodeRef, ValueClass};

use super::cache::ByValue;
use super::{Context, Datum, Key, node};
use crate::{Error, Result};

const BYTES_PER_NODE: usize = 100;
/// A range may hold most of a label, and with a LIMIT a plain scan then ends long before a sort would.
const MOST_SORTED_FOR_A_RANGE: usize = 200_000;

/// The values that a property must have.
pub(crate) enum Probe<'a> {
    OneOf(&'a [Datum]),
    /// Both bounds are included, and at least one is given.
    Between(Option<&'a Datum>, Option<&'a Datum>),
}

impl Context<'_> {
    /// The nodes that have `label`, or all, in order of creation.
    pub fn members(&self, label: Option<NodeKind>) -> Result<Arc<Vec<NodeRef>>> {
        let graph = &self.graph;
        if let Some(nodes) = graph.cache.members.get(&label) {
            return Ok(nodes);
        }
        let nodes = match label {
            Some(label) => graph.view.nodes_with_label(label)?,
            None => graph.view.nodes(None)?,
        };
        Ok(graph.cache.members.get_or_insert(label, || nodes))
    }

    /// Ascending nodes of `label`, among which are all whose property passes `probe`. The caller tests each again.
    pub fn candidates(&self, label: Option<NodeKind>, key: Key, probe: &Probe<'_>) -> Result<Vec<NodeRef>> {
        let view = self.graph.view;
        let name = self.graph.names.of_key(key);
        let is_ordered = |bound: &Datum| {
            matches!(bound, Datum::Bool(_) | Datum::Int(_) | Datum::Float(_) | Datum::String(_))
        };
        if let (Probe::OneOf(ids), "id") = (probe, &**name) {
            self.refuse_numbers_for_texts(label, ids)?;
        }
        let mut nodes = match (probe, label.and_then(|label| view.index_on(label, name))) {
            (Probe::OneOf(ids), _) if &**name == "id" && ids.iter().all(is_own_id) => {
                self.with_ids(label, ids)?
            }
            (Probe::Between(low, high), _) if !low.iter().chain(high).all(|bound| is_ordered(bound)) => {
                return Ok(self.members(label)?.to_vec());
            }
            (_, Some(index)) => self.in_index(index, probe)?,
            (_, None) => self.in_memory(label, key, probe)?,
        };
        nodes.sort_unstable();
        nodes.dedup();
        Ok(nodes)
    }

    /// An import keeps the id 7 as text. The number would miss that node, and `MERGE` would make a second.
    fn refuse_numbers_for_texts(&self, label: Option<NodeKind>, ids: &[Datum]) -> Result<()> {
        for id in ids {
            if let Datum::Int(number) = id
                && !self.with_ids(label, &[number.to_string().as_str().into()])?.is_empty()
            {
                let message = format!(
                    "the id of a node is the text \"{number}\", which the number {number} does not match"
                );
                return Err(Error::invalid(message).with_help("put it in quotes, or use toString"));
            }
        }
        Ok(())
    }

    /// Whether [`Self::candidates`] need not read every node of `label`.
    pub fn is_quick_to_seek(&self, label: Option<NodeKind>, key: Key) -> bool {
        let name = self.graph.names.of_key(key);
        &**name == "id"
            || label.is_some_and(|label| self.graph.view.index_on(label, name).is_some())
            || self.graph.cache.by_value.get(&(label, name.clone())).is_some()
    }

    /// The nodes of `label` whose id, as Clew stores it, is among `ids`.
    pub fn with_ids(&self, label: Option<NodeKind>, ids: &[Datum]) -> Result<Vec<NodeRef>> {
        let mut nodes = Vec::new();
        for id in ids.iter().filter_map(Datum::as_str) {
            self.tick(16)?;
            nodes.extend(self.graph.view.find(id)?);
        }
        nodes.sort_unstable();
        nodes.dedup();
        self.having_label(label, nodes)
    }

    pub fn having_label(&self, label: Option<NodeKind>, nodes: Vec<NodeRef>) -> Result<Vec<NodeRef>> {
        let Some(label) = label else { return Ok(nodes) };
        let mut kept = Vec::new();
        for node in nodes {
            if self.graph.view.has_label(node, label)? {
                kept.push(node);
            }
        }
        Ok(kept)
    }

    fn in_index(&self, index: &clewdb_storage::PropertyIndex, probe: &Probe<'_>) -> Result<Vec<NodeRef>> {
        let view = self.graph.view;
        let mut nodes = Vec::new();
        // Only a name is ever unsure for Cypher, which heeds the letter case of properties.
        if index.property == "name" {
            view.indexed_in_order(index, ValueClass::Unsure, false, |node, _| {
                nodes.push(node);
                self.tick(1).map(|()| true)
            })?;
        }
        let value = |datum: &Datum| self.graph.shown(datum);
        match *probe {
            Probe::OneOf(values) => {
                for wanted in values.iter().filter(|wanted| !wanted.is_null()) {
                    self.tick(16)?;
                    let wanted = value(wanted)?;
                    view.indexed_between(index, Some(&wanted), Some(&wanted), &mut nodes)?;
                }
            }
            Probe::Between(low, high) => {
                let low = low.map(value).transpose()?;
                let high = high.map(value).transpose()?;
                view.indexed_between(index, low.as_ref(), high.as_ref(), &mut nodes)?;
            }
        }
        Ok(nodes)
    }

    fn in_memory(&self, label: Option<NodeKind>, key: Key, probe: &Probe<'_>) -> Result<Vec<NodeRef>> {
        let is_wide = matches!(probe, Probe::Between(..));
        let Some(by_value) = self.by_value(label, key, is_wide)? else {
            return Ok(self.members(label)?.to_vec());
        };
        let mut nodes = Vec::new();
        match *probe {
            Probe::OneOf(values) => {
                nodes.extend(values.iter().filter_map(|value| by_value.get(value)).flatten())
            }
            Probe::Between(Some(low), high) => {
                let within =
                    |value: &Datum| value.rank() == low.rank() && high.is_none_or(|high| value <= high);
                nodes.extend(
                    by_value.range(low..).take_while(|(value, _)| within(value)).flat_map(|(_, nodes)| nodes),
                );
            }
            Probe::Between(None, Some(high)) => {
                let below =
                    by_value.range(..=high).rev().take_while(|(value, _)| value.rank() == high.rank());
                nodes.extend(below.flat_map(|(_, nodes)| nodes));
            }
            Probe::Between(None, None) => nodes.extend(by_value.values().flatten()),
        }
        // A write may have taken the label away since.
        if self.graph.view.is_transaction() { self.having_label(label, nodes) } else { Ok(nodes) }
    }

    /// None if the cache has no room for it, or if it is not worth making.
    fn by_value(&self, label: Option<NodeKind>, key: Key, is_wide: bool) -> Result<Option<Arc<ByValue>>> {
        let cache = self.graph.cache;
        let place = (label, self.graph.names.of_key(key).clone());
        if let Some(known) = cache.by_value.get(&place) {
            return Ok(Some(known));
        }
        let members = self.members(label)?;
        if is_wide && members.len() > MOST_SORTED_FOR_A_RANGE
            || !cache.has_room_for(members.len() * BYTES_PER_NODE)
        {
            return Ok(None);
        }
        let mut by_value = ByValue::new();
        for &node in members.iter() {
            self.tick(16)?;
            match self.graph.property(node, key)? {
                Datum::Null => {}
                _ if !cache.has_room_for(0) => return Ok(None),
                value => by_value.entry(value).or_default().push(node),
            }
        }
        Ok(Some(cache.by_value.get_or_insert(place, || by_value)))
    }
}

/// Whether a node whose property `id` has this value, if there is one, is stored under it.
fn is_own_id(id: &Datum) -> bool {
    id.is_null() || id.as_str().is_some_and(|id| !id.is_empty() && !node::is_made(id))
}
