//! Finds nodes by the words of their short string properties.
//!
//! Nothing is stored for this. A segment's nodes of one type are read when they are first asked for, and the result
//! stays in memory with the segment. A node that changes leaves its segment, so a commit costs only what it changed.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError};

use crate::disk::values;
use crate::text::corpus::Part;
use crate::text::property_words::{DocsByValue, PropertyValue, PropertyWords, short_strings};
use crate::{NodeKind, NodeRef, Properties, Result, View};

/// Of more nodes than this, so many are read first. If none of them has a short string, the rest are not read.
const SAMPLE: usize = 1024;

impl View {
    /// The short string values that hold an indexed `term`, each with the ascending nodes of type `kind` that have it.
    pub fn property_values(&self, term: &str, kind: NodeKind) -> Result<Vec<(PropertyValue, Vec<NodeRef>)>> {
        let mut found = BTreeMap::<_, Vec<NodeRef>>::new();
        for part in &self.index.corpus()?.parts {
            let words = self.property_words(part, kind)?;
            for (value, docs) in words.holding(term) {
                let live = docs.iter().filter(|&&doc| part.is_live(doc));
                found.entry(value.clone()).or_default().extend(live.map(|&doc| part.segment.node(doc)));
            }
        }
        found.retain(|_, nodes| !nodes.is_empty());
        found.values_mut().for_each(|nodes| nodes.sort());
        Ok(found.into_iter().collect())
    }

    /// A node's properties, without its text.
    pub fn node_properties(&self, node: NodeRef) -> Result<Properties> {
        self.keyspace.record(node, |record| values::decode_properties(record.properties))
    }

    fn property_words(&self, part: &Part, kind: NodeKind) -> Result<Arc<PropertyWords>> {
        let mut cache = part.segment.property_words.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(words) = cache.get(&kind)
            && !words.unread.iter().any(|&doc| part.is_live(doc))
        {
            return Ok(words.clone());
        }
        let words = Arc::new(self.read_property_words(part, kind)?);
        cache.insert(kind, words.clone());
        Ok(words)
    }

    fn read_property_words(&self, part: &Part, kind: NodeKind) -> Result<PropertyWords> {
        let segment = &part.segment;
        let of_kind = (0..segment.docs()).filter(|&doc| segment.shape(doc).kind == kind);
        let (docs, unread): (Vec<_>, Vec<_>) = of_kind.partition(|&doc| part.is_live(doc));
        let read = |step: usize| -> Result<_> {
            let mut by_value = DocsByValue::default();
            for &doc in docs.iter().step_by(step) {
                for value in short_strings(&self.node_properties(segment.node(doc))?) {
                    by_value.entry(value).or_default().push(doc);
                }
            }
            Ok(by_value)
        };
        let step = docs.len().div_ceil(SAMPLE).max(1);
        let mut by_value = read(step)?;
        if step > 1 && !by_value.is_empty() {
            by_value = read(1)?;
        }
        Ok(PropertyWords::new(by_value, unread))
    }
}
