//! Loads a graph of any size as one commit.
//!
//! Nodes and edges wait outside memory and are written as SST files, which RocksDB ingests in one step together
//! with the counters and the index manifest. Only the ids stay in memory.

mod edges;
mod matching;
mod nodes;
mod sorter;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use compact_str::CompactString;
use crossbeam::channel::{self, RecvTimeoutError};
use foldhash::HashMap;
use tempfile::TempPath;

use self::edges::{EdgeWriter, Reason};
use self::nodes::{NodeLog, WrittenNodes};
use self::sorter::{Keyed, Sorter};
use crate::disk::keys;
use crate::disk::values;
use crate::{Direction, EdgeRef, Error, Hop, Node, NodeKind, NodeRef, Properties, Result, Transaction, View};

/// What a load did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Loaded {
    /// Nodes that the graph did not have.
    pub new_nodes: u64,
    /// Nodes that the graph had, and that were replaced.
    pub replaced_nodes: u64,
    /// Edges that the graph did not have.
    pub new_edges: u64,
    /// Rows that added no edge, as the graph or the load had theirs already.
    pub repeated_edges: u64,
    /// Stored edges that made way for the load's.
    pub replaced_edges: u64,
}

/// The node types as they will be after the load.
#[derive(Default)]
struct Kinds {
    /// Of the new nodes, from the first.
    new: Vec<NodeKind>,
    replaced: HashMap<NodeRef, NodeKind>,
}

impl Kinds {
    #[inline]
    fn of(&self, view: &View, node: NodeRef) -> Result<NodeKind> {
        match node.0.checked_sub(view.first_new_node) {
            Some(new) => Ok(self.new[new as usize]),
            None => self.replaced.get(&node).copied().map_or_else(|| Ok(view.head(node)?.kind), Ok),
        }
    }
}

/// How the writing threads report progress, and learn that they should stop.
#[derive(Default)]
struct Pulse {
    done: AtomicU64,
    stop: AtomicBool,
}

impl Pulse {
    fn advance(&self, work: u64) -> Result<()> {
        // Each pulse has one writer, so a plain load and store will do.
        self.done.store(self.done.load(Relaxed) + work, Relaxed);
        if self.stop.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// A load in progress. Dropping it changes nothing.
pub struct Bulk {
    transaction: Transaction,
    /// A short id lies in the table itself, which saves a cache miss for each end of each edge.
    ids: HashMap<CompactString, NodeRef>,
    kinds: Kinds,
    nodes: NodeLog,
    ends: Sorter<u128>,
    edge_properties: Sorter<Keyed>,
    /// How many edges were given. It also orders the rows of one pair.
    given_edges: u64,
    replace_edges: bool,
}

impl Bulk {
    /// Starts a load on a transaction that has changed no node or edge. With `replace_edges`, each pair that the
    /// load names loses the edges that it had.
    pub fn new(transaction: Transaction, replace_edges: bool) -> Self {
        let scratch = transaction.view.keyspace.rocks().folder.scratch();
        Self {
            ids: HashMap::default(),
            kinds: Kinds::default(),
            nodes: NodeLog::new(&transaction.view),
            ends: Sorter::new(scratch.clone()),
            edge_properties: Sorter::new(scratch),
            given_edges: 0,
            replace_edges,
            transaction,
        }
    }

    /// The graph as it was before the load.
    pub fn view(&self) -> &View {
        self.transaction.view()
    }

    /// The node with this id, in the graph or so far in the load.
    #[inline]
    pub fn find(&mut self, id: &str) -> Result<Option<NodeRef>> {
        if let Some(&node) = self.ids.get(id) {
            return Ok(Some(node));
        }
        let stored = if self.view().first_new_node == 0 { None } else { self.view().find(id)? };
        self.ids.extend(stored.map(|node| (id.into(), node)));
        Ok(stored)
    }

    /// A node that [`Self::find`] gave, as the load has it so far.
    pub fn current(&self, node: NodeRef) -> Result<Node> {
        let view = self.view();
        match self.nodes.get(node, |record, labels| view.whole_node(&values::decode(record)?, labels))? {
            Some(loaded) => Ok(loaded),
            None => view.node(node),
        }
    }

    /// Creates a node, or replaces the one with its id.
    pub fn node(&mut self, node: &Node) -> Result<NodeRef> {
        let encoded = self.transaction.encode(node)?;
        let kind = encoded.kind;
        let number = match self.find(&node.id)? {
            Some(number) => {
                match number.0.checked_sub(self.view().first_new_node) {
                    Some(new) => self.kinds.new[new as usize] = kind,
                    None => _ = self.kinds.replaced.insert(number, kind),
                }
                number
            }
            None => {
                let number = self.transaction.new_node()?;
                self.ids.insert(node.id.as_str().into(), number);
                self.kinds.new.push(kind);
                number
            }
        };
        self.transaction.view.vectors.rewrite(number, Some((kind, &node.name, &node.text)));
        self.nodes.put(number, &encoded)?;
        Ok(number)
    }

    /// Adds an edge, unless the pair has a stored one for this row: one with its id, which is then updated, or one
    /// with equal properties that no other row stands for.
    pub fn edge(
        &mut self,
        source: NodeRef,
        kind: &str,
        target: NodeRef,
        properties: &Properties,
    ) -> Result<()> {
        let pair = EdgeRef { source, kind: self.transaction.edge_kind(kind)?, target };
        self.given_edges += 1;
        if properties.is_empty() {
            return self.push_ends(pair, Reason::BareRow);
        }
        let value = Transaction::encode_edge(properties)?;
        let key = edges::end(pair, Direction::Out);
        self.edge_properties.push(Keyed { key, sequence: self.given_edges, value })?;
        self.push_ends(pair, Reason::Row)
    }

    /// Adds an edge, unless the pair has one.
    pub fn triple(&mut self, source: NodeRef, kind: &str, target: NodeRef) -> Result<()> {
        let pair = EdgeRef { source, kind: self.transaction.edge_kind(kind)?, target };
        self.given_edges += 1;
        self.push_ends(pair, Reason::Triple)
    }

    #[inline]
    fn push_ends(&mut self, pair: EdgeRef, reason: Reason) -> Result<()> {
        self.ends.push(edges::end(pair, Direction::Out) | reason as u128)?;
        self.ends.push(edges::end(pair, Direction::In))
    }

    /// The transaction that the load commits, for the side tables that go with it.
    pub fn transaction(&mut self) -> &mut Transaction {
        &mut self.transaction
    }

    /// Writes and commits the load. `go_on` is told the share that is done, several times a second and just before
    /// the commit, and may stop it.
    pub fn finish(mut self, mut go_on: impl FnMut(f64) -> bool) -> Result<Loaded> {
        let replaced = self.nodes.replaced();
        for &node in &replaced {
            // Neighbours file an edge under this node's type, so giving its edges again moves them.
            if self.kinds.of(self.view(), node)? != self.view().head(node)?.kind {
                for pair in self.view().edges(node, Hop::default())? {
                    self.push_ends(pair, Reason::Refiled)?;
                }
            }
        }
        self.transaction.fold(|| true)?;
        let Self { mut transaction, ids, kinds, nodes, ends, edge_properties, given_edges, replace_edges } =
            self;
        let given_nodes = (kinds.new.len() + replaced.len()) as u64;
        let is_dry_run = transaction.is_dry_run;
        let (view, pulses) = (transaction.view(), [Pulse::default(), Pulse::default()]);
        let (nodes, edges) = crossbeam::scope(|scope| {
            let ([node_pulse, edge_pulse], kinds) = (&pulses, &kinds);
            // Nothing is sent: the channel closes when both threads have dropped their ends.
            let (running, finished) = channel::bounded::<()>(0);
            let also_running = running.clone();
            let nodes = scope.spawn(move |_| {
                let _running = running;
                // Their text index would be written to the cache, ahead of the commit.
                if is_dry_run { Ok(WrittenNodes::default()) } else { nodes.write(view, node_pulse) }
            });
            let edges = scope.spawn(move |_| {
                let _running = also_running;
                let ids = write_ids(view, ids)?;
                let mut written =
                    EdgeWriter::new(view, kinds, edge_properties, replace_edges)?.write(ends, edge_pulse)?;
                written.files.extend(ids);
                Ok::<_, Error>(written)
            });
            while finished.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                let share =
                    |pulse: &Pulse, total: u64| (pulse.done.load(Relaxed) + 1) as f64 / (total + 1) as f64;
                if !go_on(share(node_pulse, given_nodes).min(share(edge_pulse, 2 * given_edges)).min(1.0)) {
                    pulses.iter().for_each(|pulse| pulse.stop.store(true, Relaxed));
                }
            }
            Ok((nodes.join()?, edges.join()?))
        })
        .flatten()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let (nodes, edges) = (nodes?, edges?);
        if !go_on(1.0) {
            return Err(Error::Cancelled);
        }

        let view = &mut transaction.view;
        view.index.extend(nodes.segments, &replaced);
        view.change_counts(&edges.counts)?;
        for (kind, change) in edges.parallel_counts {
            view.count_parallel(kind, change)?;
        }
        for ((label, kind), change) in nodes.label_counts {
            view.count_label(label, kind, change)?;
        }
        transaction.commit_with(nodes.files.into_iter().chain(edges.files).collect())?;
        Ok(Loaded {
            new_nodes: kinds.new.len() as u64,
            replaced_nodes: replaced.len() as u64,
            new_edges: edges.added,
            repeated_edges: given_edges - edges.added,
            replaced_edges: edges.removed,
        })
    }
}

fn write_ids(view: &View, ids: HashMap<CompactString, NodeRef>) -> Result<Option<TempPath>> {
    let mut new: Vec<_> = ids.into_iter().filter(|(_, node)| node.0 >= view.first_new_node).collect();
    new.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let mut file = view.keyspace.rocks().sorted_file();
    for (id, node) in new {
        file.set(&keys::id(&id), Some(&values::encode(&node.0)))?;
    }
    file.finish()
}
