//! A node's labels after the first.
//!
//! The first label is the node's type, by which its edges are filed and its text is scored. The others are *extra
//! labels*. They are numbered as types are, and a graph that has none never reads their keys.

use crate::disk::{keys, values};
use crate::{NodeKind, NodeRef, Result, View};

/// How many nodes of one type have one extra label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LabelCount {
    /// The extra label.
    pub label: NodeKind,
    /// The nodes' type.
    pub kind: NodeKind,
    /// How many there are.
    pub count: u64,
}

pub(crate) fn encode(labels: &[NodeKind]) -> Vec<u8> {
    values::encode(&labels.iter().map(|label| label.0).collect::<Vec<_>>())
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Vec<NodeKind>> {
    Ok(values::decode::<Vec<u16>>(bytes)?.into_iter().map(NodeKind).collect())
}

impl View {
    /// The extra labels in use.
    pub fn label_counts(&self) -> impl Iterator<Item = LabelCount> {
        self.label_counts.all().iter().map(|(&(label, kind), &count)| LabelCount { label, kind, count })
    }

    /// A node's labels after its type, in the order in which they were given.
    pub fn extra_labels(&self, node: NodeRef) -> Result<Vec<NodeKind>> {
        if self.label_counts.all().is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.keyspace.get(&keys::node_labels(node), decode)?.unwrap_or_default())
    }

    /// Whether `label` is the node's type or one of its extra labels.
    pub fn has_label(&self, node: NodeRef, label: NodeKind) -> Result<bool> {
        let kind = self.head(node)?.kind;
        if !self.label_counts.all().contains_key(&(label, kind)) {
            return Ok(label == kind);
        }
        Ok(self.keyspace.get(&keys::labelled_node(label, node), |_| Ok(()))?.is_some())
    }

    /// How many nodes have `label`, as their type or beside it.
    pub fn label_count(&self, label: NodeKind) -> Result<u64> {
        let as_extra: u64 =
            self.label_counts().filter(|count| count.label == label).map(|count| count.count).sum();
        Ok(self.node_count(label)? + as_extra)
    }

    /// The nodes that have `label`, as their type or beside it, in order of creation.
    pub fn nodes_with_label(&self, label: NodeKind) -> Result<Vec<NodeRef>> {
        let mut nodes = self.nodes(Some(&[label]))?;
        let first = keys::labelled_node(label, NodeRef(0));
        let mut cursor = self.keyspace.cursor(&first[..3], &first);
        while let Some((key, _)) = cursor.next()? {
            nodes.push(keys::parse_node(&key[2..])?);
        }
        nodes.sort();
        Ok(nodes)
    }

    /// Takes away the extra labels of a node that is stored with the type `kind`.
    pub(crate) fn remove_labels(&mut self, node: NodeRef, kind: NodeKind) -> Result<()> {
        let labels = self.extra_labels(node)?;
        if !labels.is_empty() {
            self.keyspace.delete(keys::node_labels(node));
        }
        for label in labels {
            self.keyspace.delete(keys::labelled_node(label, node));
            self.count_label(label, kind, -1)?;
        }
        Ok(())
    }

    /// Gives extra labels to a node of type `kind` that has none.
    pub(crate) fn add_labels(&mut self, node: NodeRef, kind: NodeKind, labels: &[NodeKind]) -> Result<()> {
        if !labels.is_empty() {
            self.keyspace.put(keys::node_labels(node), encode(labels));
        }
        for &label in labels {
            self.keyspace.put(keys::labelled_node(label, node), Vec::new());
            self.count_label(label, kind, 1)?;
        }
        Ok(())
    }

    pub(crate) fn count_label(&mut self, label: NodeKind, kind: NodeKind, change: i64) -> Result<()> {
        self.label_counts.add((label, kind), change, &keys::label_count(label, kind), &mut self.keyspace)
    }
}
