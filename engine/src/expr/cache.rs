//! What queries have read of one commit, decoded and kept in arrays by node, so that a join costs no further read.
//!
//! Readers share the cache of a commit. A statement that writes has its own, and tells it of each change.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use clewdb_storage::{Direction, EdgeCount, EdgeKind, EdgeRef, NodeKind, NodeRef, NumberedEdge};
use foldhash::HashMap;

use super::Datum;
use crate::Result;

/// Once the cache holds this much, it keeps nothing more.
const MOST_BYTES: usize = 512 << 20;
const PAGE: usize = 256;

/// A value for each node, set at most once. A page is allocated when the first of its nodes is set.
pub(super) struct ByNode<T>(Vec<OnceLock<Box<[OnceLock<T>]>>>);

impl<T> ByNode<T> {
    pub fn new(node_bound: u32) -> Self {
        Self((0..(node_bound as usize).div_ceil(PAGE)).map(|_| OnceLock::new()).collect())
    }

    #[inline]
    pub fn get(&self, NodeRef(node): NodeRef) -> Option<&T> {
        self.0.get(node as usize / PAGE)?.get()?[node as usize % PAGE].get()
    }

    fn forget(&mut self, NodeRef(node): NodeRef) {
        if let Some(page) = self.0.get_mut(node as usize / PAGE).and_then(OnceLock::get_mut) {
            page[node as usize % PAGE].take();
        }
    }
}

/// Those edges of a node that share a direction, a type and the type of their far ends.
#[derive(Clone)]
pub(crate) struct Group {
    pub kind: EdgeKind,
    pub neighbor_kind: NodeKind,
    /// Ascending, and repeated for parallel edges.
    pub neighbors: Vec<NodeRef>,
    /// The number of each edge; empty if all are 0.
    pub numbers: Vec<u32>,
}

impl Group {
    #[inline]
    pub fn edge(&self, node: NodeRef, direction: Direction, at: usize) -> NumberedEdge {
        let pair = EdgeRef::between(node, direction, self.kind, self.neighbors[at]);
        NumberedEdge { pair, number: self.numbers.get(at).copied().unwrap_or(0) }
    }
}

/// One property of the edges that leave a node, by ascending edge. None where they are too many to read at once.
pub(super) type EdgeValues = Option<Vec<(NumberedEdge, Datum)>>;

/// The nodes of a label, by the value of a property. After a write it may list a node under an old value too.
pub(super) type ByValue = BTreeMap<Datum, Vec<NodeRef>>;

pub(super) struct Shelf<K, T>(Mutex<HashMap<K, Arc<T>>>);

impl<K, T> Default for Shelf<K, T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, T> Shelf<K, T> {
    pub fn get(&self, key: &K) -> Option<Arc<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    pub fn get_or_insert(&self, key: K, make: impl FnOnce() -> T) -> Arc<T> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_insert_with(|| make().into())
            .clone()
    }

    /// Changes each value. One that a reader still holds is dropped instead.
    fn update(&mut self, mut change: impl FnMut(&K, &mut T)) {
        let values = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        values.retain(|key, value| Arc::get_mut(value).map(|value| change(key, value)).is_some());
    }
}

/// A label that is none stands for all nodes, and a type that is none for all edges.
#[derive(Default)]
pub(crate) struct Cache {
    pub(super) columns: Shelf<Arc<str>, ByNode<Datum>>,
    pub(super) edge_columns: Shelf<Arc<str>, ByNode<EdgeValues>>,
    pub(super) adjacency: Shelf<(Direction, Option<EdgeKind>), ByNode<Vec<Group>>>,
    pub(super) members: Shelf<Option<NodeKind>, Vec<NodeRef>>,
    pub(super) by_value: Shelf<(Option<NodeKind>, Arc<str>), ByValue>,
    pub(super) edge_counts: OnceLock<Vec<EdgeCount>>,
    bytes: AtomicUsize,
}

impl Cache {
    /// Counts `bytes` more, and says whether there was room for them.
    pub(super) fn has_room_for(&self, bytes: usize) -> bool {
        self.bytes.load(Relaxed) < MOST_BYTES && self.bytes.fetch_add(bytes, Relaxed) < MOST_BYTES
    }

    /// Keeps the `value` of a node, which takes so many `bytes`, if there is room.
    pub(super) fn keep<'a, T: Clone>(
        &self,
        values: &'a ByNode<T>,
        node: NodeRef,
        value: T,
        bytes: usize,
    ) -> Cow<'a, T> {
        let at = node.0 as usize;
        let Some(page) = values.0.get(at / PAGE) else { return Cow::Owned(value) };
        let page_bytes = if page.get().is_none() { PAGE * size_of::<OnceLock<T>>() } else { 0 };
        if !self.has_room_for(bytes + page_bytes) {
            return Cow::Owned(value);
        }
        let page = page.get_or_init(|| (0..PAGE).map(|_| OnceLock::new()).collect());
        Cow::Borrowed(page[at % PAGE].get_or_init(|| value))
    }

    /// A node was created with these labels.
    pub fn note_created(&mut self, node: NodeRef, labels: &[NodeKind]) {
        self.members.update(|label, nodes| {
            if label.is_none_or(|label| labels.contains(&label)) {
                nodes.push(node);
            }
        });
    }

    /// A node was created or changed. `property` reads it as it is now.
    pub fn note_written(
        &mut self,
        node: NodeRef,
        labels: &[NodeKind],
        mut property: impl FnMut(&str) -> Result<Datum>,
    ) -> Result<()> {
        self.columns.update(|_, column| column.forget(node));
        let mut outcome = Ok(());
        self.by_value.update(|(label, key), nodes| {
            if label.is_none_or(|label| labels.contains(&label)) {
                match property(key) {
                    Ok(Datum::Null) => {}
                    Ok(value) => nodes.entry(value).or_default().push(node),
                    Err(error) => outcome = Err(error),
                }
            }
        });
        outcome
    }

    /// A node's labels changed, and with them how its neighbours file it.
    pub fn note_relabelled(&mut self) {
        self.members = Shelf::default();
        self.adjacency = Shelf::default();
    }

    pub fn note_new_edge(&mut self, pair: EdgeRef) {
        self.adjacency.update(|(direction, _), groups| {
            groups.forget(if *direction == Direction::Out { pair.source } else { pair.target })
        });
    }
}
