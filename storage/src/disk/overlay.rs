//! The keys that have changed since the last checkpoint, in memory.
//!
//! It is a B+ tree whose clones share their nodes, so each view has its own at no cost, and a write copies one path.
//! Nothing is ever removed: a deletion is an entry too, as it must hide a stored key.

use std::cmp::Ordering;
use std::sync::Arc;

/// The most entries or children of a node.
const WIDTH: usize = if cfg!(test) { 3 } else { 16 };

/// A key's latest value, or its deletion.
#[derive(Clone)]
pub(crate) struct Entry {
    /// The key and then the value.
    bytes: Arc<[u8]>,
    prefix: u64,
    key_len: u32,
    is_deleted: bool,
    commit: u64,
}

/// A key with its first bytes as a number, which decides most comparisons without a cache miss.
#[derive(Clone, Copy)]
struct Key<'a> {
    prefix: u64,
    bytes: &'a [u8],
}

impl<'a> Key<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let mut prefix = [0; 8];
        let len = bytes.len().min(8);
        prefix[..len].copy_from_slice(&bytes[..len]);
        Self { prefix: u64::from_be_bytes(prefix), bytes }
    }
}

impl Entry {
    /// No value deletes the key. `commit` is the number of the commit that makes the change.
    pub fn new(key: &[u8], value: Option<&[u8]>, commit: u64) -> Self {
        Self {
            bytes: [key, value.unwrap_or_default()].concat().into(),
            prefix: Key::new(key).prefix,
            key_len: key.len() as u32,
            is_deleted: value.is_none(),
            commit,
        }
    }

    pub fn key(&self) -> &[u8] {
        &self.bytes[..self.key_len as usize]
    }

    pub fn value(&self) -> Option<&[u8]> {
        if self.is_deleted { None } else { Some(&self.bytes[self.key_len as usize..]) }
    }

    /// The bytes of the key and the value.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    fn compare(&self, key: Key<'_>) -> Ordering {
        self.prefix.cmp(&key.prefix).then_with(|| self.key().cmp(key.bytes))
    }
}

#[derive(Clone)]
enum Node {
    Leaf(Vec<Entry>),
    Branch(Vec<Child>),
}

#[derive(Clone)]
struct Child {
    /// Its key is the least that belongs here, except in a first child. Its commit is the latest of any entry below.
    floor: Entry,
    node: Arc<Node>,
}

impl Child {
    fn new(node: Node) -> Self {
        let floor = match &node {
            Node::Leaf(entries) => Entry::new(entries[0].key(), None, node.latest_commit()),
            Node::Branch(children) => Entry { commit: node.latest_commit(), ..children[0].floor.clone() },
        };
        Self { floor, node: Arc::new(node) }
    }
}

fn child_for(children: &[Child], key: Key<'_>) -> usize {
    children[1..].partition_point(|child| child.floor.compare(key).is_le())
}

impl Node {
    fn latest_commit(&self) -> u64 {
        match self {
            Self::Leaf(entries) => entries.iter().map(|entry| entry.commit).max(),
            Self::Branch(children) => children.iter().map(|child| child.floor.commit).max(),
        }
        .unwrap_or(0)
    }

    /// Returns the upper half of this node, if it has become too wide.
    fn insert(&mut self, key: Key<'_>, entry: Entry) -> Option<Self> {
        match self {
            Self::Leaf(entries) => {
                match entries.binary_search_by(|other| other.compare(key)) {
                    Ok(at) => entries[at] = entry,
                    Err(at) => entries.insert(at, entry),
                }
                (entries.len() > WIDTH).then(|| Self::Leaf(entries.split_off(entries.len() / 2)))
            }
            Self::Branch(children) => {
                let at = child_for(children, key);
                children[at].floor.commit = entry.commit;
                let upper = Arc::make_mut(&mut children[at].node).insert(key, entry)?;
                children.insert(at + 1, Child::new(upper));
                (children.len() > WIDTH).then(|| Self::Branch(children.split_off(children.len() / 2)))
            }
        }
    }

    /// The first entry past `key`, or at it if `is_included`, and the rest of its leaf.
    fn leaf_from(&self, key: Key<'_>, is_included: bool) -> &[Entry] {
        match self {
            Self::Leaf(entries) => {
                let is_before = if is_included { Ordering::is_lt } else { Ordering::is_le };
                &entries[entries.partition_point(|entry| is_before(entry.compare(key)))..]
            }
            Self::Branch(children) => children[child_for(children, key)..]
                .iter()
                .map(|child| child.node.leaf_from(key, is_included))
                .find(|entries| !entries.is_empty())
                .unwrap_or_default(),
        }
    }

    fn collect_after<'a>(&'a self, commit: u64, found: &mut Vec<&'a Entry>) {
        match self {
            Self::Leaf(entries) => found.extend(entries.iter().filter(|entry| entry.commit > commit)),
            Self::Branch(children) => {
                for child in children.iter().filter(|child| child.floor.commit > commit) {
                    child.node.collect_after(commit, found);
                }
            }
        }
    }
}

#[derive(Clone)]
pub(crate) struct Overlay(Arc<Node>);

impl Overlay {
    pub fn new() -> Self {
        Self(Arc::new(Node::Leaf(Vec::new())))
    }

    /// Sets or deletes `key`. `commit` is no less than that of any earlier call.
    pub fn set(&mut self, key: &[u8], value: Option<&[u8]>, commit: u64) {
        let root = Arc::make_mut(&mut self.0);
        if let Some(upper) = root.insert(Key::new(key), Entry::new(key, value, commit)) {
            let lower = std::mem::replace(root, Node::Leaf(Vec::new()));
            *root = Node::Branch(vec![Child::new(lower), Child::new(upper)]);
        }
    }

    pub fn get(&self, key: &[u8]) -> Option<&Entry> {
        let key = Key::new(key);
        let mut node = &*self.0;
        loop {
            match node {
                Node::Branch(children) => node = &children[child_for(children, key)].node,
                Node::Leaf(entries) => {
                    return entries.binary_search_by(|entry| entry.compare(key)).ok().map(|at| &entries[at]);
                }
            }
        }
    }

    /// The first entry at or past `key`, and some that follow it.
    pub fn entries_from(&self, key: &[u8]) -> &[Entry] {
        self.0.leaf_from(Key::new(key), true)
    }

    /// The first entry past `key`, and some that follow it.
    pub fn entries_past(&self, key: &[u8]) -> &[Entry] {
        self.0.leaf_from(Key::new(key), false)
    }

    /// What commits later than `commit` have changed, in key order. It costs in proportion to that.
    pub fn changed_after(&self, commit: u64) -> Vec<&Entry> {
        let mut found = Vec::new();
        self.0.collect_after(commit, &mut found);
        found
    }
}
