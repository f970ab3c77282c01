//! Loads a graph of any size as one commit.
//!
//! Nodes and edges are sorted outside memory and written as SST files, which RocksDB ingests in one step together
//! with the counters and the index manifest. Only the ids stay in memory.

mod edges;
mod sorter;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crossbeam::channel::{self, RecvTimeoutError};
use foldhash::HashMap;

use self::sorter::{Keyed, Sorter};
use crate::disk::keys;
use crate::disk::values::{self, Record};
use crate::text::builder::SegmentWriter;
use crate::text::index::Stored;
use crate::{Direction, EdgeRef, Error, Hop, Node, NodeKind, NodeRef, Properties, Result, Transaction, View};

/// What a load did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Loaded {
    /// Nodes that the graph did not have.
    pub new_nodes: u64,
    /// Nodes that the graph had, and that were replaced.
    pub replaced_nodes: u64,
    /// Nodes that were given again within the load.
    pub repeated_nodes: u64,
    /// Edges that the graph did not have.
    pub new_edges: u64,
    /// Edges that the graph had, or that were given again within the load.
    pub repeated_edges: u64,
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

#[derive(Clone, Copy)]
struct Known {
    node: NodeRef,
    /// Whether the load has had the node itself, and not only a mention of its id.
    given: bool,
}

/// A load in progress. Dropping it changes nothing.
pub struct Bulk {
    transaction: Transaction,
    ids: HashMap<Box<str>, Known>,
    kinds: Kinds,
    records: Sorter<Keyed>,
    ends: Sorter<u128>,
    edge_properties: Sorter<Keyed>,
    /// How many records and edges were given. They also order the versions of one node or edge.
    given_records: u64,
    given_edges: u64,
    repeated_nodes: u64,
}

impl Bulk {
    /// Starts a load on a transaction that has changed no node or edge.
    pub fn new(transaction: Transaction) -> Self {
        let scratch = transaction.view.keyspace.rocks().folder.scratch();
        Self {
            transaction,
            ids: HashMap::default(),
            kinds: Kinds::default(),
            records: Sorter::new(scratch.clone()),
            ends: Sorter::new(scratch.clone()),
            edge_properties: Sorter::new(scratch),
            given_records: 0,
            given_edges: 0,
            repeated_nodes: 0,
        }
    }

    /// The graph as it was before the load.
    pub fn view(&self) -> &View {
        self.transaction.view()
    }

    /// The node with this id, in the graph or so far in the load.
    #[inline]
    pub fn find(&mut self, id: &str) -> Result<Option<NodeRef>> {
        if let Some(known) = self.ids.get(id) {
            return Ok(Some(known.node));
        }
        let stored = if self.view().first_new_node == 0 { None } else { self.view().find(id)? };
        self.ids.extend(stored.map(|node| (id.into(), Known { node, given: false })));
        Ok(stored)
    }

    /// Creates a node, or replaces the one with its id.
    pub fn node(&mut self, node: &Node) -> Result<NodeRef> {
        self.put(node, true)
    }

    /// The node with this id, which is created bare if there is none. [`Self::node`] may fill it in later.
    pub fn ensure_node(&mut self, id: &str) -> Result<NodeRef> {
        self.find(id)?.map_or_else(|| self.put(&Node::new(id), false), Ok)
    }

    fn put(&mut self, node: &Node, given: bool) -> Result<NodeRef> {
        let (kind, value) = self.transaction.encode(node)?;
        let number = self.find(&node.id)?.map_or_else(|| self.transaction.new_node(), Ok)?;
        let before = self.ids.insert(node.id.as_str().into(), Known { node: number, given });
        self.repeated_nodes += u64::from(before.is_some_and(|known| known.given));
        match number.0.checked_sub(self.view().first_new_node) {
            Some(new) if before.is_some() => self.kinds.new[new as usize] = kind,
            Some(_) => self.kinds.new.push(kind),
            None => drop(self.kinds.replaced.insert(number, kind)),
        }
        self.transaction.view.vectors.rewrite(number, Some((kind, &node.name, &node.text)));
        self.given_records += 1;
        self.records.push(Keyed { key: number.0.into(), sequence: self.given_records, value })?;
        Ok(number)
    }

    /// Creates an edge. Properties, if it has any, replace those of an earlier version.
    pub fn edge(
        &mut self,
        source: NodeRef,
        kind: &str,
        target: NodeRef,
        properties: &Properties,
    ) -> Result<()> {
        let kind = self.transaction.edge_kind(kind)?;
        self.given_edges += 1;
        if !properties.is_empty() {
            let (key, value) =
                (edges::end(source, Direction::Out, kind, target), Transaction::encode_edge(properties)?);
            self.edge_properties.push(Keyed { key, sequence: self.given_edges, value })?;
        }
        self.push_ends(EdgeRef { source, kind, target })
    }

    fn push_ends(&mut self, EdgeRef { source, kind, target }: EdgeRef) -> Result<()> {
        self.ends.push(edges::end(source, Direction::Out, kind, target))?;
        self.ends.push(edges::end(target, Direction::In, kind, source))
    }

    /// Writes and commits the load. `go_on` is told the share that is done, several times a second, and may stop it.
    pub fn finish(mut self, mut go_on: impl FnMut(f64) -> bool) -> Result<Loaded> {
        let mut replaced: Vec<_> = self.kinds.replaced.keys().copied().collect();
        replaced.sort_unstable();
        for &node in &replaced {
            // Neighbours file an edge under this node's type, so giving its edges again moves them.
            if self.kinds.of(self.view(), node)? != self.view().head(node)?.kind {
                self.view()
                    .edges(node, Hop::default())?
                    .into_iter()
                    .try_for_each(|edge| self.push_ends(edge))?;
            }
        }
        self.transaction.fold()?;
        let Self { mut transaction, ids, kinds, records, ends, edge_properties, .. } = self;
        let (view, pulses) = (transaction.view(), [Pulse::default(), Pulse::default()]);
        let (nodes, edges) = crossbeam::scope(|scope| {
            let ([node_pulse, edge_pulse], kinds) = (&pulses, &kinds);
            // Nothing is sent: the channel closes when both threads have dropped their ends.
            let (running, finished) = channel::bounded::<()>(0);
            let also_running = running.clone();
            let nodes = scope.spawn(move |_| {
                let _running = running;
                write_nodes(view, records, node_pulse)
            });
            let edges = scope.spawn(move |_| {
                let _running = also_running;
                let ids = write_ids(view, ids)?;
                let (blocks, counts) = edges::write_blocks(view, kinds, ends, edge_pulse)?;
                Ok::<_, Error>((
                    [ids, blocks, edges::write_properties(view, edge_properties, edge_pulse)?],
                    counts,
                ))
            });
            while finished.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                let share =
                    |pulse: &Pulse, total: u64| (pulse.done.load(Relaxed) + 1) as f64 / (total + 1) as f64;
                if !go_on(
                    share(node_pulse, self.given_records)
                        .min(share(edge_pulse, 2 * self.given_edges))
                        .min(1.0),
                ) {
                    pulses.iter().for_each(|pulse| pulse.stop.store(true, Relaxed));
                }
            }
            Ok((nodes.join()?, edges.join()?))
        })
        .flatten()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let ((records, segments), (files, counts)) = (nodes?, edges?);

        transaction.view.index.extend(segments, &replaced);
        transaction.view.change_counts(&counts)?;
        transaction.commit_with(files.into_iter().chain([records]).flatten().collect())?;
        let new_edges = counts.values().sum::<i64>().unsigned_abs();
        Ok(Loaded {
            new_nodes: kinds.new.len() as u64,
            replaced_nodes: replaced.len() as u64,
            repeated_nodes: self.repeated_nodes,
            new_edges,
            repeated_edges: self.given_edges - new_edges,
        })
    }
}

fn write_nodes(view: &View, records: Sorter<Keyed>, pulse: &Pulse) -> Result<(Option<PathBuf>, Vec<Stored>)> {
    let (mut records, rocks) = (records.finish()?, view.keyspace.rocks());
    let (mut file, mut segments) = (rocks.sorted_file("nodes"), SegmentWriter::new(rocks));
    while let Some(Keyed { key, value, .. }) = records.next_latest()? {
        let (node, record) = (NodeRef(key as u32), values::decode::<Record<'_>>(&value)?);
        file.set(&keys::node(node), Some(&value))?;
        segments.add(node, record.head(), record.text)?;
        pulse.advance(1)?;
    }
    Ok((file.finish()?, segments.finish()?))
}

fn write_ids(view: &View, ids: HashMap<Box<str>, Known>) -> Result<Option<PathBuf>> {
    let mut new: Vec<_> = ids.into_iter().filter(|(_, known)| known.node.0 >= view.first_new_node).collect();
    new.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let mut file = view.keyspace.rocks().sorted_file("ids");
    for (id, known) in new {
        file.set(&keys::id(&id), Some(&values::encode(&known.node.0)))?;
    }
    file.finish()
}
