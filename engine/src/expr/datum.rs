//! The values in a row. Beside what can be stored they are nodes, edges and paths, and all are cheap to copy.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use clewdb_storage::{NodeRef, NumberedEdge};
use foldhash::HashSet;

use super::Types;
use crate::{Error, Properties, Result, Value};

/// A list shorter than this is searched item by item.
const SHORTEST_HASHED_LIST: usize = 24;

pub(crate) type Entries = BTreeMap<Arc<str>, Datum>;

#[derive(Clone, Debug, Default)]
pub(crate) enum Datum {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Arc<str>),
    List(Arc<List>),
    Map(Arc<Map>),
    Node(NodeRef),
    Edge(NumberedEdge),
    Path(Arc<Path>),
}

/// How large a value is, counting a shared part each time that it occurs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub bytes: usize,
    pub depth: usize,
}

impl Size {
    fn around<'a>(parts: impl Iterator<Item = &'a Datum>) -> Self {
        parts.map(Datum::size).fold(Self { bytes: size_of::<List>(), depth: 1 }, |whole, part| Self {
            bytes: whole.bytes.saturating_add(part.bytes),
            depth: whole.depth.max(part.depth + 1),
        })
    }
}

#[derive(Debug)]
pub(crate) struct List {
    items: Vec<Datum>,
    size: Size,
    was_searched: AtomicBool,
    set: OnceLock<Option<HashSet<Datum>>>,
}

impl List {
    /// Its items as a set, once a long list of simple values is searched for the second time.
    pub(super) fn as_set(&self) -> Option<&HashSet<Datum>> {
        if self.len() < SHORTEST_HASHED_LIST || !self.was_searched.swap(true, Relaxed) {
            return None;
        }
        let is_simple = |item: &Datum| match item {
            Datum::Null | Datum::List(_) | Datum::Map(_) => false,
            _ => item.as_f64().is_none_or(|number| !number.is_nan()),
        };
        self.set.get_or_init(|| self.iter().all(is_simple).then(|| self.iter().cloned().collect())).as_ref()
    }
}

impl Deref for List {
    type Target = [Datum];

    fn deref(&self) -> &[Datum] {
        &self.items
    }
}

#[derive(Debug)]
pub(crate) struct Map {
    entries: Entries,
    size: Size,
}

impl Deref for Map {
    type Target = Entries;

    fn deref(&self) -> &Entries {
        &self.entries
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Path {
    pub start: NodeRef,
    pub edges: Vec<NumberedEdge>,
}

impl Path {
    pub fn nodes(&self) -> Vec<NodeRef> {
        let mut nodes = vec![self.start];
        for (at, &edge) in self.edges.iter().enumerate() {
            nodes.push(edge.pair.far_end(nodes[at]));
        }
        nodes
    }
}

impl Datum {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_node(&self) -> Option<NodeRef> {
        if let Self::Node(node) = *self { Some(node) } else { None }
    }

    pub fn as_edge(&self) -> Option<NumberedEdge> {
        if let Self::Edge(edge) = *self { Some(edge) } else { None }
    }

    /// The items of a list. Any other value is its own only item.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    pub fn types(&self) -> Types {
        match self {
            Self::Null => Types::ANY,
            Self::Bool(_) => Types::BOOL,
            Self::Int(_) => Types::INT,
            Self::Float(_) => Types::FLOAT,
            Self::String(_) => Types::STRING,
            Self::List(_) => Types::LIST,
            Self::Map(_) => Types::MAP,
            Self::Node(_) => Types::NODE,
            Self::Edge(_) => Types::EDGE,
            Self::Path(_) => Types::PATH,
        }
    }

    pub fn size(&self) -> Size {
        let more = match self {
            Self::List(list) => return list.size,
            Self::Map(map) => return map.size,
            Self::String(text) => text.len(),
            Self::Path(path) => size_of_val(&path.edges[..]),
            _ => 0,
        };
        Size { bytes: size_of::<Self>() + more, depth: 0 }
    }

    /// About how much memory it costs to keep. What many rows share is counted for the first of them.
    pub fn kept_bytes(&self) -> usize {
        let holders = match self {
            Self::String(text) => Arc::strong_count(text),
            Self::List(list) => Arc::strong_count(list),
            Self::Map(map) => Arc::strong_count(map),
            _ => 1,
        };
        // The slot that it was copied from is a holder too.
        if holders <= 2 { self.size().bytes } else { size_of::<Self>() }
    }

    /// It as the value of a property.
    pub fn stored(&self) -> Result<Value> {
        self.to_value(&mut |other| match other {
            Self::Float(number) => {
                Err(Error::invalid(format!("{number} is not a number that Clew can hold"))
                    .with_help("use null instead"))
            }
            _ => Err(Error::invalid(format!("{} cannot be the value of a property", other.types()))
                .with_help("store its id")),
        })
    }

    /// It as a [`Value`]. `other` makes those of nodes, edges, paths, and floats that are not finite.
    pub(super) fn to_value(&self, other: &mut dyn FnMut(&Self) -> Result<Value>) -> Result<Value> {
        Ok(match self {
            Self::Null => Value::Null,
            Self::Bool(truth) => Value::Bool(*truth),
            Self::Int(number) => Value::Int(*number),
            Self::Float(number) if number.is_finite() => Value::Float(*number),
            Self::String(text) => Value::String(text.as_ref().to_owned()),
            Self::List(items) => {
                Value::List(items.iter().map(|item| item.to_value(other)).collect::<Result<_>>()?)
            }
            Self::Map(entries) => {
                let entries =
                    entries.iter().map(|(key, item)| Ok((key.as_ref().to_owned(), item.to_value(other)?)));
                Value::Map(entries.collect::<Result<_>>()?)
            }
            _ => return other(self),
        })
    }
}

impl From<&Value> for Datum {
    fn from(value: &Value) -> Self {
        match value {
            Value::Bool(truth) => Self::Bool(*truth),
            Value::Int(number) => Self::Int(*number),
            Value::Float(number) => Self::Float(*number),
            Value::String(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Self::from).collect(),
            Value::Map(entries) => entries.into(),
            _ => Self::Null,
        }
    }
}

impl From<&Properties> for Datum {
    fn from(entries: &Properties) -> Self {
        entries.iter().map(|(key, item)| (key.as_str().into(), item.into())).collect::<Entries>().into()
    }
}

impl From<Entries> for Datum {
    fn from(entries: Entries) -> Self {
        Self::Map(Map { size: Size::around(entries.values()), entries }.into())
    }
}

impl From<Vec<Self>> for Datum {
    fn from(items: Vec<Self>) -> Self {
        let size = Size::around(items.iter());
        Self::List(List { items, size, was_searched: false.into(), set: OnceLock::new() }.into())
    }
}

impl FromIterator<Self> for Datum {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl From<&str> for Datum {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Datum {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<usize> for Datum {
    fn from(count: usize) -> Self {
        Self::Int(count as i64)
    }
}

impl From<Option<bool>> for Datum {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(Self::Null, Self::Bool)
    }
}
