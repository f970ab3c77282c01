//! Changes that become one commit, or nothing. They are held in memory, laid over a view of the latest commit.

use foldhash::HashMap;
use tempfile::TempPath;

use crate::adjacency::parallel::next_number;
use crate::disk::keys;
use crate::disk::lock::PATIENCE;
use crate::disk::rocks_writer::RocksWriter;
use crate::disk::values::{self, Record, State};
use crate::error::stop_unless;
use crate::turn::Turn;
use crate::{EdgeKind, EdgeRef, Error, Hop, Node, NodeKind, NodeRef, NumberedEdge, Properties, Result, View};

/// The largest node, or set of edge properties, in bytes.
const LARGEST_RECORD: usize = 512 << 20;
/// The longest id or type name, in bytes. They are parts of keys, which RocksDB keeps in memory.
const LONGEST_NAME: usize = 64 << 10;

/// The one running write. Dropping it rolls back, which is the only thing to do after a method has failed.
pub struct Transaction {
    pub(crate) view: View,
    turn: Turn,
    sync: bool,
    /// Whether committing only rolls it back.
    pub(crate) is_dry_run: bool,
}

/// A node as it is stored.
pub(crate) struct Encoded {
    pub kind: NodeKind,
    pub extra_labels: Vec<NodeKind>,
    pub record: Vec<u8>,
}

fn within(limit: usize, len: usize, what: &str) -> Result<()> {
    if len <= limit {
        Ok(())
    } else {
        Err(Error::Limit(format!("{what} has {len} bytes; the limit is {limit}")))
    }
}

impl Transaction {
    pub(crate) fn new(turn: Turn, is_dry_run: bool) -> Self {
        let view = View { is_transaction: true, ..turn.view().copy() };
        Self { view, turn, sync: true, is_dry_run }
    }

    /// Fails if an id or a type's name is too long to be stored. `what` says which it is.
    pub fn check_name(name: &str, what: &str) -> Result<()> {
        within(LONGEST_NAME, name.len(), what)
    }

    /// The graph with this transaction's changes.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// The number of an edge type, which is added if it is new.
    pub fn edge_kind(&mut self, name: &str) -> Result<EdgeKind> {
        Self::check_name(name, "an edge type")?;
        let View { edge_kinds, keyspace, .. } = &mut self.view;
        edge_kinds.intern(name, i32::MAX as usize, keyspace).map(EdgeKind)
    }

    /// Checks `node` against the limits, and numbers its labels. One that is repeated counts once.
    pub(crate) fn encode(&mut self, node: &Node) -> Result<Encoded> {
        let Node { id, name, text, .. } = node;
        let properties = values::encode_properties(&node.properties);
        Self::check_name(id, "a node's id")?;
        within(LARGEST_RECORD, name.len() + text.len() + properties.len(), "a node")?;
        let kind = self.node_kind(&node.kind)?;
        let mut extra_labels = Vec::new();
        for label in &node.extra_labels {
            let label = self.node_kind(label)?;
            if label != kind && !extra_labels.contains(&label) {
                extra_labels.push(label);
            }
        }
        let record = values::encode(&Record { kind: kind.0, id, name, text, properties: &properties });
        Ok(Encoded { kind, extra_labels, record })
    }

    pub(crate) fn node_kind(&mut self, name: &str) -> Result<NodeKind> {
        Self::check_name(name, "a node type")?;
        let View { node_kinds, keyspace, .. } = &mut self.view;
        Ok(NodeKind(node_kinds.intern(name, u16::MAX.into(), keyspace)? as u16))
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
        let mut old_kinds = HashMap::default();
        let number = self.put_record(node, &mut old_kinds)?;
        self.view.refile(&old_kinds, || Ok(()))?;
        Ok(number)
    }

    /// [`Self::put_node`] for many, which is much faster where their types change. `go_on` is asked often, and may
    /// stop it.
    pub fn put_nodes(&mut self, nodes: &[Node], go_on: impl FnMut() -> bool) -> Result<()> {
        let mut check = stop_unless(go_on);
        let mut old_kinds = HashMap::default();
        for node in nodes {
            check()?;
            self.put_record(node, &mut old_kinds)?;
        }
        self.view.refile(&old_kinds, check)
    }

    /// Writes all of a node but its edges. If its type changes, `old_kinds` gets the one that they are filed under.
    fn put_record(&mut self, node: &Node, old_kinds: &mut HashMap<NodeRef, NodeKind>) -> Result<NodeRef> {
        let Encoded { kind, extra_labels, record } = self.encode(node)?;
        let number = match self.view.find(&node.id)? {
            Some(number) => {
                let old_kind = self.view.head(number)?.kind;
                self.view.set_indexed(number, false)?;
                self.view.remove_labels(number, old_kind)?;
                if old_kind != kind {
                    old_kinds.entry(number).or_insert(old_kind);
                }
                number
            }
            None => {
                let number = self.new_node()?;
                self.view.keyspace.put(keys::id(&node.id), values::encode(&number.0));
                number
            }
        };
        self.view.index.put(number, &values::decode(&record)?);
        self.view.vectors.rewrite(number, Some((kind, &node.name, &node.text)));
        self.view.keyspace.put(keys::node(number), record);
        self.view.add_labels(number, kind, &extra_labels)?;
        self.view.set_indexed(number, true)?;
        Ok(number)
    }

    /// Replaces the node `number`, whose id may change to one that no other node has. Its edges stay.
    pub fn replace_node(&mut self, number: NodeRef, node: &Node) -> Result<()> {
        let old_id = self.view.head(number)?.id;
        if old_id != node.id {
            let old_key = keys::id(old_id);
            self.view.keyspace.delete(old_key);
            self.view.keyspace.put(keys::id(&node.id), values::encode(&number.0));
        }
        self.put_node(node).map(drop)
    }

    /// Deletes distinct nodes and all their edges. Returns how many edges that was.
    pub fn delete_nodes(&mut self, nodes: &[NodeRef]) -> Result<usize> {
        let mut edges = Vec::new();
        for &node in nodes {
            edges.extend(self.view.edges(node, Hop::default())?);
        }
        let deleted = self.delete_edges(&edges)?;
        for &node in nodes {
            self.view.set_indexed(node, false)?;
            self.view.remove_labels(node, self.view.head(node)?.kind)?;
            let id = keys::id(self.view.head(node)?.id);
            self.view.keyspace.delete(id);
            self.view.keyspace.delete(keys::node(node));
            self.view.index.delete(node);
            self.view.vectors.rewrite(node, None);
        }
        Ok(deleted)
    }

    /// Gives an edge to each of the pairs that have none, and returns how many. The others stay as they are.
    ///
    /// One call for many edges is much faster than a call for each.
    pub fn add_edges(&mut self, edges: &[EdgeRef]) -> Result<usize> {
        self.view.set_edges(edges, true)
    }

    /// Adds an edge without properties, beside any that the pair has.
    pub fn add_parallel_edge(&mut self, pair: EdgeRef) -> Result<NumberedEdge> {
        if self.add_edges(&[pair])? == 1 {
            return Ok(NumberedEdge { pair, number: 0 });
        }
        let mut numbers = self.view.edge_numbers(pair)?;
        let number = next_number(&numbers)?;
        numbers.push(number);
        self.view.set_edge_numbers(pair, &numbers)?;
        Ok(NumberedEdge { pair, number })
    }

    /// Replaces the properties of an edge that exists.
    pub fn set_properties_of(&mut self, edge: NumberedEdge, properties: &Properties) -> Result<()> {
        let (key, keyspace) = (keys::edge_properties(edge), &mut self.view.keyspace);
        if !properties.is_empty() {
            keyspace.put(key, Self::encode_edge(properties)?);
        } else if keyspace.get(&key, |_| Ok(()))?.is_some() {
            keyspace.delete(key);
        }
        Ok(())
    }

    /// Replaces the properties of a pair's [first edge](View::first_edge).
    pub fn set_edge_properties(&mut self, pair: EdgeRef, properties: &Properties) -> Result<()> {
        self.set_properties_of(self.view.first_edge(pair)?, properties)
    }

    /// Deletes every edge of these pairs, and returns how many there were.
    pub fn delete_edges(&mut self, pairs: &[EdgeRef]) -> Result<usize> {
        let mut parallel = 0;
        for &pair in pairs {
            let numbers = self.view.edge_numbers(pair)?;
            for &number in &numbers {
                self.set_properties_of(NumberedEdge { pair, number }, &Properties::new())?;
            }
            self.view.set_edge_numbers(pair, &[0])?;
            parallel += numbers.len() - 1;
        }
        Ok(parallel + self.view.set_edges(pairs, false)?)
    }

    /// Deletes these edges, which exist, and leaves those parallel to them.
    pub fn delete_numbered_edges(&mut self, edges: &[NumberedEdge]) -> Result<()> {
        let mut edges = edges.to_vec();
        edges.sort_unstable();
        let mut emptied = Vec::new();
        for going in edges.chunk_by(|a, b| a.pair == b.pair) {
            let pair = going[0].pair;
            let mut numbers = self.view.edge_numbers(pair)?;
            numbers.retain(|&number| going.binary_search(&NumberedEdge { pair, number }).is_err());
            if numbers.is_empty() {
                emptied.push(pair);
                continue;
            }
            for &edge in going {
                self.set_properties_of(edge, &Properties::new())?;
            }
            self.view.set_edge_numbers(pair, &numbers)?;
        }
        self.delete_edges(&emptied)?;
        Ok(())
    }

    /// Indexes the written nodes for good, if they are many. A search indexes the rest anew after each write, so
    /// call this before searching in a transaction that will write again.
    /// `go_on` is asked often, and may stop it.
    pub fn settle(&mut self, go_on: impl FnMut() -> bool) -> Result<()> {
        if self.view.index.is_due() { self.fold(go_on) } else { Ok(()) }
    }

    pub(crate) fn fold(&mut self, go_on: impl FnMut() -> bool) -> Result<()> {
        // Folding may write to the cache, ahead of the commit.
        if !self.is_dry_run {
            self.view.index = self.view.index.folded(&self.view.keyspace, stop_unless(go_on))?;
        }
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

    /// Commits the sorted files of a load too.
    pub(crate) fn commit_with(mut self, loaded: Vec<TempPath>) -> Result<()> {
        if self.is_dry_run {
            return Ok(());
        }
        self.end_commit()?;
        self.turn.commit(self.view, loaded, self.sync)
    }

    /// Commits straight to RocksDB, and gives its writer.
    pub(crate) fn commit_as_checkpoint(mut self) -> Result<RocksWriter> {
        self.end_commit()?;
        let rocks = self.turn.checkpoint(&self.view, Vec::new(), PATIENCE)?;
        // A checkpoint passes over a sweep that fails, and a compaction must not.
        self.view.files().sweep(&rocks)?;
        Ok(rocks)
    }

    /// Makes the view that of the next commit.
    fn end_commit(&mut self) -> Result<()> {
        self.settle(|| true)?;
        let View { keyspace, index, vectors, next_node, .. } = &mut self.view;
        let dirty = values::pack(index.dirty());
        let state = State { commits: keyspace.commits() + 1, next_node: *next_node, dirty };
        keyspace.put(keys::STATE, values::encode(&state));
        if let Some(manifest) = index.take_new_manifest() {
            keyspace.put(keys::MANIFEST, values::encode(&manifest));
        }
        vectors.save(keyspace);
        keyspace.end_commit();
        self.view.first_new_node = self.view.next_node;
        self.view.is_transaction = false;
        Ok(())
    }
}
