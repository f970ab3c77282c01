//! One commit of the graph and its text index. Reading takes no lock, and later commits do not show.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use crate::disk::counters::Counters;
use crate::disk::keys;
use crate::disk::keyspace::Keyspace;
use crate::disk::values::{self, Record, State};
use crate::files::Files;
use crate::migration::migrate;
use crate::names::Names;
use crate::text::index::Index;
use crate::vectors::Vectors;
use crate::{EdgeKind, Error, Head, Node, NodeKind, NodeRef, PropertyIndex, Result};

/// The graph as of one commit, or as a [`Transaction`](crate::Transaction) has changed it.
pub struct View {
    pub(crate) keyspace: Keyspace,
    pub(crate) node_kinds: Arc<Names>,
    pub(crate) edge_kinds: Arc<Names>,
    /// By edge type, how many pairs have edges other than edge 0 alone.
    pub(crate) parallel_counts: Counters<EdgeKind>,
    /// By extra label and type, how many nodes have both.
    pub(crate) label_counts: Counters<(NodeKind, NodeKind)>,
    pub(crate) indexes: Arc<Vec<PropertyIndex>>,
    /// Whether some index has a node of [`crate::ValueClass::Unsure`]. A transaction does not keep it.
    pub(crate) has_unsure: OnceLock<bool>,
    /// What a reader has worked out of this commit. A copy starts without it.
    pub(crate) derived: OnceLock<Box<dyn Any + Send + Sync>>,
    /// The text index.
    pub(crate) index: Index,
    pub(crate) vectors: Vectors,
    pub(crate) next_node: u32,
    /// Nodes from here on were made by the running transaction, so RocksDB need not be asked about them.
    pub(crate) first_new_node: u32,
    pub(crate) is_transaction: bool,
    /// Whether it was loaded from an earlier format.
    pub(crate) is_migrated: bool,
}

/// How many edges of one type lead from one node type to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgeCount {
    /// The type of the nodes that they leave.
    pub source: NodeKind,
    /// Their own type.
    pub kind: EdgeKind,
    /// The type of the nodes that they enter.
    pub target: NodeKind,
    /// How many there are.
    pub count: u64,
}

fn load_indexes(keyspace: &Keyspace) -> Result<Vec<PropertyIndex>> {
    let mut indexes = Vec::new();
    let mut cursor = keyspace.cursor(&[keys::INDEXES], &[keys::INDEXES]);
    while let Some((key, value)) = cursor.next()? {
        let (name, label, property) = values::decode(value)?;
        indexes.push(PropertyIndex {
            number: keys::parse_index(key)?,
            name,
            label: NodeKind(label),
            property,
        });
    }
    Ok(indexes)
}

impl View {
    /// Reads the commit that `keyspace` holds, sharing the segments that `earlier` has open.
    pub(crate) fn load(mut keyspace: Keyspace, earlier: Option<&Self>) -> Result<Self> {
        let is_migrated = migrate(&mut keyspace)?;
        let state: State = keyspace.get(keys::STATE, |bytes| values::decode(bytes))?.unwrap_or_default();
        Ok(Self {
            node_kinds: Names::load(&keyspace, keys::NODE_KINDS)?,
            edge_kinds: Names::load(&keyspace, keys::EDGE_KINDS)?,
            parallel_counts: Counters::load(&keyspace, keys::PARALLEL_COUNTS, keys::parse_parallel_count)?,
            label_counts: Counters::load(&keyspace, keys::LABEL_COUNTS, keys::parse_label_count)?,
            indexes: load_indexes(&keyspace)?.into(),
            has_unsure: OnceLock::new(),
            derived: OnceLock::new(),
            index: if is_migrated {
                Index::of_records(&keyspace)?
            } else {
                Index::load(&keyspace, &values::unpack(&state.dirty)?, earlier.map(|view| &view.index))?
            },
            vectors: Vectors::load(&keyspace, earlier.map(|view| &view.vectors))?,
            next_node: state.next_node,
            first_new_node: state.next_node,
            is_transaction: false,
            is_migrated,
            keyspace,
        })
    }

    /// [`Self::load`] for a `keyspace` that is this one's with further commits. It reads only what they changed.
    pub(crate) fn advanced(&self, keyspace: Keyspace) -> Result<Self> {
        let mut view = self.copy();
        for change in keyspace.changed_after(self.commits()) {
            match (change.key(), change.value()) {
                (keys::STATE, Some(state)) => view.next_node = values::decode::<State>(state)?.next_node,
                (key @ [keys::NODES, ..], Some(record)) => {
                    view.index.put(keys::parse_node(key)?, &values::decode(record)?);
                }
                (key @ [keys::NODES, ..], None) => view.index.delete(keys::parse_node(key)?),
                (
                    keys::MANIFEST
                    | keys::VECTORS
                    | [
                        keys::NODE_KINDS
                        | keys::EDGE_KINDS
                        | keys::PARALLEL_COUNTS
                        | keys::LABEL_COUNTS
                        | keys::INDEXES,
                        ..,
                    ],
                    _,
                ) => return Self::load(keyspace.clone(), Some(self)),
                _ => {}
            }
        }
        Ok(Self { keyspace, first_new_node: view.next_node, ..view })
    }

    pub(crate) fn copy(&self) -> Self {
        Self {
            keyspace: self.keyspace.clone(),
            node_kinds: self.node_kinds.clone(),
            edge_kinds: self.edge_kinds.clone(),
            parallel_counts: self.parallel_counts.clone(),
            label_counts: self.label_counts.clone(),
            indexes: self.indexes.clone(),
            has_unsure: OnceLock::new(),
            derived: OnceLock::new(),
            index: self.index.clone(),
            vectors: self.vectors.clone(),
            ..*self
        }
    }

    /// How many commits there have been.
    pub(crate) fn commits(&self) -> u64 {
        self.keyspace.commits()
    }

    /// The stored files that this commit needs.
    pub(crate) fn files(&self) -> Files<'_> {
        Files { keyspace: &self.keyspace, listed: self.index.files().chain(self.vectors.files()).collect() }
    }

    /// Whether this is a running transaction's, so that other writers wait while it is read.
    pub fn is_transaction(&self) -> bool {
        self.is_transaction
    }

    /// The one value that lives as long as this commit's view, such as a cache. `make` is called by the first to ask.
    /// A transaction's view changes, so it has none.
    pub fn derived<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Option<&T> {
        if self.is_transaction { None } else { self.derived.get_or_init(|| Box::new(make())).downcast_ref() }
    }

    /// Whether the node has not been deleted.
    pub fn has_node(&self, node: NodeRef) -> Result<bool> {
        Ok(self.index.head(node)?.is_some())
    }

    /// The format version on disk. An earlier one stays until the first write.
    pub fn format(&self) -> u32 {
        if self.is_migrated { 1 } else { values::FORMAT }
    }

    /// Every node's number is below this.
    pub fn node_bound(&self) -> u32 {
        self.next_node
    }

    /// The node with this id.
    pub fn find(&self, id: &str) -> Result<Option<NodeRef>> {
        Ok(self.keyspace.get(&keys::id(id), |bytes| values::decode(bytes))?.map(NodeRef))
    }

    /// A node's id, type and name.
    pub fn head(&self, node: NodeRef) -> Result<Head<'_>> {
        self.index.head(node)?.ok_or_else(|| Error::missing_node(node))
    }

    /// All that is stored for a node.
    pub fn node(&self, node: NodeRef) -> Result<Node> {
        let extra_labels = self.extra_labels(node)?;
        self.keyspace.record(node, |record| self.whole_node(&record, &extra_labels))
    }

    pub(crate) fn whole_node(&self, record: &Record<'_>, extra_labels: &[NodeKind]) -> Result<Node> {
        Ok(Node {
            id: record.id.to_owned(),
            kind: self.node_kind_name(record.kind()).to_owned(),
            extra_labels: extra_labels.iter().map(|&label| self.node_kind_name(label).to_owned()).collect(),
            name: record.name.to_owned(),
            text: record.text.to_owned(),
            properties: values::decode_properties(record.properties)?,
        })
    }

    /// The nodes of these types, or all, in order of creation.
    pub fn nodes(&self, kinds: Option<&[NodeKind]>) -> Result<Vec<NodeRef>> {
        Ok(self.index.corpus()?.nodes(kinds))
    }

    /// How many nodes have this type.
    pub fn node_count(&self, kind: NodeKind) -> Result<u64> {
        Ok(self.index.corpus()?.totals(kind).nodes)
    }

    /// The edges that exist, counted by their own type and those of their ends.
    pub fn edge_counts(&self) -> Result<Vec<EdgeCount>> {
        let mut counts = Vec::new();
        let mut cursor = self.keyspace.cursor(&[keys::EDGE_COUNTS], &[keys::EDGE_COUNTS]);
        while let Some((key, count)) = cursor.next()? {
            let (source, kind, target) = keys::parse_edge_count(key)?;
            counts.push(EdgeCount { source, kind, target, count: values::decode(count)? });
        }
        Ok(counts)
    }

    /// The node type of this name, if a node has ever had it.
    pub fn node_kind(&self, name: &str) -> Option<NodeKind> {
        self.node_kinds.number(name).map(|number| NodeKind(number as u16))
    }

    /// The edge type of this name, if an edge has ever had it.
    pub fn edge_kind(&self, name: &str) -> Option<EdgeKind> {
        self.edge_kinds.number(name).map(EdgeKind)
    }

    /// Every node type that has been used, with its name.
    pub fn node_kinds(&self) -> impl Iterator<Item = (NodeKind, &str)> {
        self.node_kinds
            .all()
            .iter()
            .enumerate()
            .map(|(number, name)| (NodeKind(number as u16), name.as_str()))
    }

    /// Every edge type that has been used, with its name.
    pub fn edge_kinds(&self) -> impl Iterator<Item = (EdgeKind, &str)> {
        self.edge_kinds
            .all()
            .iter()
            .enumerate()
            .map(|(number, name)| (EdgeKind(number as u32), name.as_str()))
    }

    /// The name of a node type that came from this view.
    pub fn node_kind_name(&self, kind: NodeKind) -> &str {
        &self.node_kinds.all()[usize::from(kind.0)]
    }

    /// The name of an edge type that came from this view.
    pub fn edge_kind_name(&self, kind: EdgeKind) -> &str {
        &self.edge_kinds.all()[kind.0 as usize]
    }
}
