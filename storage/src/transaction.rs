//! Changes that become one commit, or nothing. They are held in memory, laid over a view of the latest commit.

use std::path::PathBuf;

use crate::disk::keys;
use crate::disk::values::{self, Record, State};
use crate::store::Turn;
use crate::{EdgeKind, EdgeRef, Error, Hop, Node, NodeKind, NodeRef, Properties, Result, View};

/// The largest node, or set of edge properties, in bytes.
const LARGEST_RECORD: usize = 512 << 20;
/// The longest id or type name, in bytes. They are parts of keys, which RocksDB keeps in memory.
const LONGEST_NAME: usize = 64 << 10;

/// The one running write. Dropping it rolls back, which is the only thing to do after a method has failed.
pub struct Transaction {
    pub(crate) view: View,
    turn: Turn,
    sync: bool,
}

fn within(limit: usize, len: usize, what: &str) -> Result<()> {
    if len <= limit {
        Ok(())
    } else {
        Err(Error::Limit(format!("{what} has {len} bytes; the limit is {limit}")))
    }
}

impl Transaction {
    pub(crate) fn new(latest: &View, turn: Turn) -> Self {
        Self { view: View { is_transaction: true, ..latest.renewed() }, turn, sync: true }
    }

    /// The graph with this transaction's changes.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// The number of an edge type, which is added if it is new.
    pub fn edge_kind(&mut self, name: &str) -> Result<EdgeKind> {
        within(LONGEST_NAME, name.len(), "an edge type")?;
        let View { edge_kinds, keyspace, .. } = &mut self.view;
        edge_kinds.intern(name, i32::MAX as usize, keyspace).map(EdgeKind)
    }

    /// Checks `node` against the limits, and gives its type and record.
    pub(crate) fn encode(&mut self, node: &Node) -> Result<(NodeKind, Vec<u8>)> {
        let Node { id, kind, name, text, properties } = node;
        let properties = values::encode_properties(properties);
        within(LONGEST_NAME, id.len(), "a node's id")?;
        within(LONGEST_NAME, kind.len(), "a node type")?;
        within(LARGEST_RECORD, name.len() + text.len() + properties.len(), "a node")?;
        let View { node_kinds, keyspace, .. } = &mut self.view;
        let kind = node_kinds.intern(kind, u16::MAX.into(), keyspace)? as u16;
        Ok((NodeKind(kind), values::encode(&Record { kind, id, name, text, properties: &properties })))
    }

    pub(crate) fn encode_edge(properties: &Properties) -> Result<Vec<u8>> {
        let bytes = values::encode_properties(properties);
        within(LARGEST_RECORD, bytes.len(), "an edge")?;
        Ok(bytes)
    }

    pub(crate) fn new_node(&mut self) -> Result<NodeRef> {
        // tantivy numbers documents with 31 bits, and the largest number marks a run's last block.
        if self.view.next_node >= i32::MAX as u32 {
            return Err(Error::Limit(format!(
                "a database can create at most {} nodes in its life",
                i32::MAX
            )));
        }
        self.view.next_node += 1;
        Ok(NodeRef(self.view.next_node - 1))
    }

    /// Creates a node, or replaces the one with its id. Its edges stay.
    pub fn put_node(&mut self, node: &Node) -> Result<NodeRef> {
        let (kind, record) = self.encode(node)?;
        let (number, refiled) = match self.view.find(&node.id)? {
            // Neighbours file an edge under this node's type, so a new type moves every edge.
            Some(number) if self.view.head(number)?.kind != kind => {
                (number, self.view.edges(number, Hop::default())?)
            }
            Some(number) => (number, Vec::new()),
            None => {
                let number = self.new_node()?;
                self.view.keyspace.put(keys::id(&node.id), values::encode(&number.0));
                (number, Vec::new())
            }
        };
        self.view.set_edges(&refiled, false)?;
        self.view.index.put(number, &values::decode(&record)?);
        self.view.vectors.rewrite(number, Some((kind, &node.name, &node.text)));
        self.view.keyspace.put(keys::node(number), record);
        self.view.set_edges(&refiled, true)?;
        Ok(number)
    }

    /// Deletes distinct nodes and all their edges. Returns how many edges that was.
    pub fn delete_nodes(&mut self, nodes: &[NodeRef]) -> Result<usize> {
        let mut edges = Vec::new();
        for &node in nodes {
            edges.extend(self.view.edges(node, Hop::default())?);
        }
        let deleted = self.delete_edges(&edges)?;
        for &node in nodes {
            let id = keys::id(self.view.head(node)?.id);
            self.view.keyspace.delete(id);
            self.view.keyspace.delete(keys::node(node));
            self.view.index.delete(node);
            self.view.vectors.rewrite(node, None);
        }
        Ok(deleted)
    }

    /// Creates the edges that do not exist yet, and returns how many. The others keep their properties.
    ///
    /// One call for many edges is much faster than a call for each.
    pub fn add_edges(&mut self, edges: &[EdgeRef]) -> Result<usize> {
        self.view.set_edges(edges, true)
    }

    /// Replaces the properties of an edge that exists.
    pub fn set_edge_properties(&mut self, edge: EdgeRef, properties: &Properties) -> Result<()> {
        let (key, keyspace) = (keys::edge_properties(edge), &mut self.view.keyspace);
        if !properties.is_empty() {
            keyspace.put(key, Self::encode_edge(properties)?);
        } else if keyspace.get(&key, |_| Ok(()))?.is_some() {
            keyspace.delete(key);
        }
        Ok(())
    }

    /// Deletes those of the edges that exist, and returns how many.
    pub fn delete_edges(&mut self, edges: &[EdgeRef]) -> Result<usize> {
        for &edge in edges {
            self.set_edge_properties(edge, &Properties::new())?;
        }
        self.view.set_edges(edges, false)
    }

    /// Indexes the written nodes for good, if they are many. A search indexes the rest anew after each write, so
    /// call this before searching in a transaction that will write again.
    pub fn settle(&mut self) -> Result<()> {
        if self.view.index.is_due() { self.fold() } else { Ok(()) }
    }

    pub(crate) fn fold(&mut self) -> Result<()> {
        self.view.index = self.view.index.folded(&self.view)?;
        Ok(())
    }

    /// With `sync` off, the commit does not wait for the disk: it survives a crash of the process, but maybe not
    /// one of the machine.
    pub fn set_sync(&mut self, sync: bool) {
        self.sync = sync;
    }

    /// Makes the changes visible to all, and returns once they are on the disk.
    pub fn commit(self) -> Result<()> {
        self.commit_with(Vec::new())
    }

    pub(crate) fn commit_with(mut self, files: Vec<PathBuf>) -> Result<()> {
        self.settle()?;
        let View { keyspace, index, vectors, commits, next_node, .. } = &mut self.view;
        *commits += 1;
        keyspace.put(
            keys::STATE,
            values::encode(&State {
                commits: *commits,
                next_node: *next_node,
                dirty: values::pack(index.dirty()),
            }),
        );
        let manifest = index.take_new_manifest();
        if let Some(manifest) = &manifest {
            keyspace.put(keys::MANIFEST, values::encode(manifest));
        }
        let has_new_files = vectors.save(keyspace) || manifest.is_some();
        let written = keyspace.commit(files, self.sync);
        self.turn.publish(written.map(|()| self.view.renewed()), self.sync)?;
        if has_new_files {
            // The commit stands whatever happens here, and the next sweep takes what this one misses.
            let _ = crate::text::files::sweep(self.view.keyspace.rocks(), &self.view.files());
        }
        Ok(())
    }
}
