//! Property indexes. Each has one key for every node of its label, written in the same commit as the node.
//!
//! They give candidates: every node that matches, and maybe some that do not.

use crate::disk::{index_keys, keys};
use crate::{NodeKind, NodeRef, PropertyIndex, Result, Value, ValueClass, View};

impl View {
    /// The property indexes, from the oldest.
    pub fn indexes(&self) -> &[PropertyIndex] {
        &self.indexes
    }

    /// The index on this label and property, if there is one.
    pub fn index_on(&self, label: NodeKind, property: &str) -> Option<&PropertyIndex> {
        self.indexes.iter().find(|index| index.label == label && index.property == property)
    }

    /// Adds to `nodes` the candidates for a value from `low` to `high`, which are of one class. A bound that is
    /// none is the end of that class. Those of [`ValueClass::Unsure`] are candidates for any value.
    pub fn indexed_between(
        &self,
        index: &PropertyIndex,
        low: Option<&Value>,
        high: Option<&Value>,
        nodes: &mut Vec<NodeRef>,
    ) -> Result<()> {
        let class = index_keys::of_class(index, low.or(high).map_or(ValueClass::Missing, ValueClass::of));
        let key = |bound: Option<&Value>| {
            bound.map_or_else(|| class.clone(), |value| index_keys::of_value(index, value))
        };
        let from = key(low);
        let end = keys::past(&key(high));
        let mut cursor = self.keyspace.cursor(&class, &from);
        while let Some((key, _)) = cursor.next()?.filter(|(key, _)| *key < &end[..]) {
            nodes.push(index_keys::parse(key)?.1);
        }
        Ok(())
    }

    /// Shows `visit` the nodes whose value is of one `class`, in the order of their values, until it says no. It is
    /// also told whether the value surely differs from the one before.
    pub fn indexed_in_order<E: From<crate::Error>>(
        &self,
        index: &PropertyIndex,
        class: ValueClass,
        descends: bool,
        mut visit: impl FnMut(NodeRef, bool) -> Result<bool, E>,
    ) -> Result<bool, E> {
        if class == ValueClass::Unsure && !self.may_have_unsure()? {
            return Ok(true);
        }
        let mut previous = Vec::new();
        let mut visit = |key: &[u8]| {
            let (value, node) = index_keys::parse(key)?;
            let differs = previous != value;
            if differs {
                value.clone_into(&mut previous);
            }
            visit(node, differs)
        };
        let prefix = index_keys::of_class(index, class);
        if descends {
            return self.keyspace.keys_backward(&prefix, visit);
        }
        let mut cursor = self.keyspace.cursor(&prefix, &prefix);
        while let Some((key, _)) = cursor.next()? {
            if !visit(key)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Every lookup must ask for those nodes too, and most graphs have none.
    fn may_have_unsure(&self) -> Result<bool> {
        if let Some(&known) = self.has_unsure.get().or(self.is_transaction().then_some(&true)) {
            return Ok(known);
        }
        let mut is_found = false;
        for index in self.indexes.iter() {
            let prefix = index_keys::of_class(index, ValueClass::Unsure);
            is_found |= self.keyspace.cursor(&prefix, &prefix).next()?.is_some();
        }
        Ok(*self.has_unsure.get_or_init(|| is_found))
    }

    /// Adds a stored node to the indexes, or takes it out of them.
    pub(crate) fn set_indexed(&mut self, node: NodeRef, is_present: bool) -> Result<()> {
        if self.indexes.is_empty() {
            return Ok(());
        }
        for key in self.index_keys(&self.indexes, node)? {
            self.keyspace.set(&key, is_present.then_some(&[]));
        }
        Ok(())
    }

    pub(crate) fn index_keys(&self, indexes: &[PropertyIndex], node: NodeRef) -> Result<Vec<Vec<u8>>> {
        let extra_labels = self.extra_labels(node)?;
        self.keyspace.record(node, |record| index_keys::of_node(indexes, node, &record, &extra_labels))
    }
}
