//! Reads labels, properties and edges for a query, through the cache.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use clewdb_storage::{Direction, EdgeCount, EdgeKind, EdgeRef, Hop, NodeKind, NodeRef, NumberedEdge, View};
use foldhash::{HashMap, HashSet};

use super::cache::{ByNode, EdgeValues};
use super::{Cache, Datum, Group, node};
use crate::{Error, Properties, Result, Value};

/// The properties of a node's outgoing edges are read together, unless it has more than this many.
const MOST_EDGES_AT_ONCE: usize = 2048;

/// A property's name, by its number in [`Names`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Key(usize);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Label(usize);

/// The edges of one type, or of all, that point one way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Walk {
    pub direction: Direction,
    /// The number of the type's name, if it is only one.
    kind: Option<usize>,
}

/// The names that a query uses, numbered. They are looked up as it runs, since it may create them itself.
#[derive(Default)]
pub(crate) struct Names {
    names: Vec<Arc<str>>,
    numbers: HashMap<Arc<str>, usize>,
}

impl Names {
    fn number(&mut self, name: &str) -> usize {
        *self.numbers.entry(name.into()).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() - 1
        })
    }

    pub fn key(&mut self, name: &str) -> Key {
        Key(self.number(name))
    }

    pub fn label(&mut self, name: &str) -> Label {
        Label(self.number(name))
    }

    pub fn walk(&mut self, direction: Direction, kind: Option<&str>) -> Walk {
        Walk { direction, kind: kind.map(|name| self.number(name)) }
    }

    pub fn of_label(&self, label: Label) -> &str {
        &self.names[label.0]
    }

    pub fn of_key(&self, key: Key) -> &Arc<str> {
        &self.names[key.0]
    }
}

/// What one name stands for, in each of its uses.
#[derive(Default)]
struct Meanings {
    column: OnceCell<Arc<ByNode<Datum>>>,
    edge_column: OnceCell<Arc<ByNode<EdgeValues>>>,
    label: OnceCell<Option<LabelKinds>>,
    edge_kind: OnceCell<Option<EdgeKind>>,
    adjacency: [OnceCell<Arc<ByNode<Vec<Group>>>>; 2],
}

/// The types of the nodes that have a label.
pub(crate) struct LabelKinds {
    /// Every node of this type has it.
    pub kind: NodeKind,
    /// Some nodes of these types have it.
    pub others: Vec<NodeKind>,
}

pub(crate) struct Graph<'a> {
    pub view: &'a View,
    pub names: &'a Names,
    pub(super) cache: &'a Cache,
    /// The edges that the statement has deleted, which a row may still hold.
    pub deleted_edges: Option<&'a HashSet<NumberedEdge>>,
    /// One for each name, and a last one for edges of any type.
    meanings: Vec<Meanings>,
    /// By node type, the list of that label alone; and by edge type, its name.
    lone_labels: OnceCell<Vec<OnceCell<Datum>>>,
    type_names: OnceCell<Vec<OnceCell<Datum>>>,
}

fn deleted(what: &str) -> Error {
    Error::invalid(format!("this statement has deleted the {what}"))
        .with_help("name what you need with WITH, before DELETE")
}

impl<'a> Graph<'a> {
    pub fn new(view: &'a View, cache: &'a Cache, names: &'a Names) -> Self {
        let meanings = (0..=names.names.len()).map(|_| Meanings::default()).collect();
        Self {
            view,
            names,
            cache,
            deleted_edges: None,
            meanings,
            lone_labels: OnceCell::new(),
            type_names: OnceCell::new(),
        }
    }

    pub fn check_node(&self, node: NodeRef) -> Result<()> {
        if self.view.is_transaction() && !self.view.has_node(node)? { Err(deleted("node")) } else { Ok(()) }
    }

    pub fn check_edge(&self, edge: NumberedEdge) -> Result<()> {
        if self.deleted_edges.is_some_and(|edges| edges.contains(&edge)) {
            return Err(deleted("edge"));
        }
        self.check_node(edge.pair.source).and(self.check_node(edge.pair.target)).map_err(|_| deleted("edge"))
    }

    /// None if no node has ever had it.
    pub fn label(&self, Label(name): Label) -> Option<&LabelKinds> {
        let kinds = || {
            let kind = self.view.node_kind(&self.names.names[name])?;
            let others = self.view.label_counts().filter(|count| count.label == kind).map(|count| count.kind);
            Some(LabelKinds { kind, others: others.collect() })
        };
        self.meanings[name].label.get_or_init(kinds).as_ref()
    }

    pub fn has_label(&self, node: NodeRef, label: Label) -> Result<bool> {
        self.check_node(node)?;
        let Some(label) = self.label(label) else { return Ok(false) };
        Ok(self.view.has_label(node, label.kind)?)
    }

    pub fn labels(&self, node: NodeRef) -> Result<Datum> {
        self.check_node(node)?;
        let view = self.view;
        let kind = view.head(node)?.kind;
        let extra = view.extra_labels(node)?;
        let list = || {
            let names = [kind].into_iter().chain(extra.iter().copied()).map(|kind| view.node_kind_name(kind));
            names.filter(|name| *name != node::NO_LABEL).map(Datum::from).collect::<Datum>()
        };
        if !extra.is_empty() {
            return Ok(list());
        }
        let lists = self.lone_labels.get_or_init(|| vec![OnceCell::new(); view.node_kinds().count()]);
        Ok(lists[usize::from(kind.0)].get_or_init(list).clone())
    }

    pub fn type_name(&self, kind: EdgeKind) -> Datum {
        let names = self.type_names.get_or_init(|| vec![OnceCell::new(); self.view.edge_kinds().count()]);
        names[kind.0 as usize].get_or_init(|| self.view.edge_kind_name(kind).into()).clone()
    }

    #[inline]
    fn column(&self, key: Key) -> &ByNode<Datum> {
        let make = || ByNode::new(self.view.node_bound());
        self.meanings[key.0]
            .column
            .get_or_init(|| self.cache.columns.get_or_insert(self.names.of_key(key).clone(), make))
    }

    /// A node's property, if it has been read before.
    #[inline]
    pub(super) fn cached_property(&self, node: NodeRef, key: Key) -> Option<&Datum> {
        self.column(key).get(node)
    }

    pub fn property(&self, node: NodeRef, key: Key) -> Result<Datum> {
        if let Some(value) = self.cached_property(node, key) {
            return Ok(value.clone());
        }
        self.check_node(node)?;
        let value = Self::stored_property(self.view, node, self.names.of_key(key))?;
        let bytes = value.size().bytes;
        Ok(self.cache.keep(self.column(key), node, value, bytes).into_owned())
    }

    pub fn stored_property(view: &View, node: NodeRef, key: &str) -> Result<Datum> {
        match node::property_of_head(view.head(node)?, key) {
            Some(text) => Ok(text.into()),
            None => Ok((&node::property(view, view.node(node)?, key)?).into()),
        }
    }

    pub fn edge_property(&self, edge: NumberedEdge, key: Key) -> Result<Datum> {
        let name = self.names.of_key(key);
        let pick = |properties: &Properties| properties.get(&**name).map_or(Datum::Null, Datum::from);
        // A write may change one edge after another, and would read them all again each time.
        if self.view.is_transaction() {
            return Ok(pick(&self.properties(&Datum::Edge(edge))?));
        }
        let make = || ByNode::new(self.view.node_bound());
        let column = self.meanings[key.0]
            .edge_column
            .get_or_init(|| self.cache.edge_columns.get_or_insert(name.clone(), make));
        let source = edge.pair.source;
        let values = match column.get(source) {
            Some(values) => Cow::Borrowed(values),
            None if !self.cache.has_room_for(0) => Cow::Owned(None),
            None => {
                let edges = self.view.properties_from(source, MOST_EDGES_AT_ONCE)?;
                let values: EdgeValues =
                    edges.map(|edges| edges.iter().map(|(edge, all)| (*edge, pick(all))).collect());
                let bytes =
                    values.iter().flatten().map(|(edge, value)| size_of_val(edge) + value.size().bytes).sum();
                self.cache.keep(column, source, values, bytes)
            }
        };
        Ok(match &*values {
            Some(values) => values
                .binary_search_by_key(&edge, |(edge, _)| *edge)
                .map_or(Datum::Null, |at| values[at].1.clone()),
            None => pick(&self.view.properties_of(edge)?),
        })
    }

    /// All the properties of a node or an edge.
    pub fn properties(&self, owner: &Datum) -> Result<Properties> {
        match *owner {
            Datum::Node(node) => {
                self.check_node(node)?;
                node::properties(self.view, self.view.node(node)?)
            }
            Datum::Edge(edge) => {
                self.check_edge(edge)?;
                Ok(self.view.properties_of(edge)?)
            }
            _ => Ok(Properties::new()),
        }
    }

    /// The type that `walk` follows: none if the graph lacks it, and `Some(None)` for all.
    pub fn kind_of(&self, walk: Walk) -> Option<Option<EdgeKind>> {
        let Some(name) = walk.kind else { return Some(None) };
        self.meanings[name].edge_kind.get_or_init(|| self.view.edge_kind(&self.names.names[name])).map(Some)
    }

    pub fn adjacent(&self, node: NodeRef, walk: Walk) -> Result<Cow<'_, [Group]>> {
        let Some(kind) = self.kind_of(walk) else { return Ok(Cow::Owned(Vec::new())) };
        let make = || ByNode::new(self.view.node_bound());
        let lists = self.meanings[walk.kind.unwrap_or(self.names.names.len())].adjacency
            [walk.direction as usize]
            .get_or_init(|| self.cache.adjacency.get_or_insert((walk.direction, kind), make));
        if let Some(groups) = lists.get(node) {
            return Ok(Cow::Borrowed(groups));
        }
        let groups = self.stored_groups(node, walk.direction, kind)?;
        let bytes = groups
            .iter()
            .map(|group| size_of::<Group>() + 4 * (group.neighbors.len() + group.numbers.len()))
            .sum();
        Ok(match self.cache.keep(lists, node, groups, bytes) {
            Cow::Borrowed(groups) => Cow::Borrowed(groups),
            Cow::Owned(groups) => Cow::Owned(groups),
        })
    }

    fn stored_groups(
        &self,
        node: NodeRef,
        direction: Direction,
        kind: Option<EdgeKind>,
    ) -> Result<Vec<Group>> {
        let hop = Hop {
            direction: Some(direction),
            edge_kinds: kind.is_some().then_some(kind.as_slice()),
            node_kinds: None,
        };
        let mut groups = Vec::<Group>::new();
        self.view.runs(node, hop, |run, neighbors| match groups.last_mut() {
            Some(last) if (last.kind, last.neighbor_kind) == (run.kind, run.neighbor_kind) => {
                last.neighbors.extend(neighbors)
            }
            _ => groups.push(Group {
                kind: run.kind,
                neighbor_kind: run.neighbor_kind,
                neighbors: neighbors.to_vec(),
                numbers: Vec::new(),
            }),
        })?;
        if !groups.iter().any(|group| self.view.has_parallel_edges(group.kind)) {
            return Ok(groups);
        }
        let mut parallel = HashMap::default();
        self.view
            .parallel_pairs(node, hop, |pair, _, numbers| _ = parallel.insert(pair, numbers.to_vec()))?;
        for group in groups.iter_mut().filter(|_| !parallel.is_empty()) {
            for neighbor in std::mem::take(&mut group.neighbors) {
                let pair = EdgeRef::between(node, direction, group.kind, neighbor);
                group.numbers.extend(parallel.get(&pair).map_or(&[0][..], Vec::as_slice));
                group.neighbors.resize(group.numbers.len(), neighbor);
            }
        }
        Ok(groups)
    }

    pub fn edge_counts(&self) -> Result<&[EdgeCount]> {
        if let Some(counts) = self.cache.edge_counts.get() {
            return Ok(counts);
        }
        let counts = self.view.edge_counts()?;
        Ok(self.cache.edge_counts.get_or_init(|| counts))
    }

    /// `datum` as a cell of a result, in which nodes, edges and paths are maps.
    pub fn shown(&self, datum: &Datum) -> Result<Value> {
        fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
            Value::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
        }
        let id = |node| Ok::<_, Error>(Value::from(self.view.head(node)?.id));
        datum.to_value(&mut |other| {
            let properties = self.properties(other)?.into();
            Ok(match other {
                Datum::Node(node) => map([
                    ("id", id(*node)?),
                    ("labels", self.shown(&self.labels(*node)?)?),
                    ("properties", properties),
                ]),
                Datum::Edge(NumberedEdge { pair, .. }) => map([
                    ("source", id(pair.source)?),
                    ("type", self.view.edge_kind_name(pair.kind).into()),
                    ("target", id(pair.target)?),
                    ("properties", properties),
                ]),
                Datum::Path(path) => map([
                    ("nodes", self.shown(&path.nodes().into_iter().map(Datum::Node).collect())?),
                    ("edges", self.shown(&path.edges.iter().copied().map(Datum::Edge).collect())?),
                ]),
                number => number.as_f64().into(),
            })
        })
    }
}
