//! Adds rows to the bulk load, and finds the nodes that an edge names.

use clewdb_storage::{Bulk, NodeRef, Value};
use foldhash::HashMap;

use super::file::Row;
use super::input::Input;
use super::layout::{EdgeColumns, Holds, Key, Layout, NodeColumns};
use super::merge::{Merger, NodeRow, stored_at};
use super::{Options, rows};
use crate::formats::Record;
use crate::formats::element::REFERENCES;
use crate::{Code, Error, Result};

pub(super) struct Builder<'a> {
    pub bulk: Bulk,
    pub merger: Merger,
    options: &'a Options,
    has_nodes: bool,
    /// What edges may call a node instead of its id. Nothing stands for several nodes.
    aliases: HashMap<String, Option<NodeRef>>,
}

/// How the ends of an edge are found.
#[derive(Clone, Copy)]
struct Ends<'a> {
    positions: &'a Positions,
    /// Whether a missing node is created.
    creates: bool,
}

impl<'a> Builder<'a> {
    pub fn new(bulk: Bulk, options: &'a Options) -> Self {
        let merger = Merger::new(&options.node_kind);
        Self { bulk, merger, options, has_nodes: false, aliases: HashMap::default() }
    }

    pub fn add_node(&mut self, record: &mut Record, columns: &NodeColumns) -> Result<NodeRef> {
        self.has_nodes = true;
        let alias = rows::alias(record, columns)?;
        let row = rows::node(record, columns)?;
        let node = self.merger.add(&mut self.bulk, row, record.place())?;
        if let Some(alias) = alias {
            let holder = self.aliases.entry(alias).or_insert(Some(node));
            if *holder != Some(node) {
                *holder = None;
            }
        }
        Ok(node)
    }

    pub fn add_edge(&mut self, row: &mut Row, input: &Input) -> Result<()> {
        let record = &mut row.record;
        let mut ends = Ends { positions: &input.positions, creates: false };
        match row.layout {
            Layout::Nodes(_) => Ok(()),
            Layout::Joined(nodes, edge) => {
                for node in nodes.iter() {
                    self.add_node_once(record, node)?;
                }
                self.link(record, edge, ends, false)
            }
            Layout::Edges(edge) | Layout::Mixed(_, edge) => {
                // With no nodes given anywhere, the edges are triples, which bring their own.
                let is_triple = input.holds == Holds::Either
                    && !self.has_nodes
                    && !matches!(record.section(), "edges" | "links");
                ends.creates = is_triple || self.options.create_nodes || record.section() == REFERENCES;
                self.link(record, edge, ends, is_triple || row.lacks_header)
            }
        }
    }

    /// For a file that describes a node again with each of its edges.
    fn add_node_once(&mut self, record: &mut Record, columns: &NodeColumns) -> Result<()> {
        let found = self.bulk.find(&rows::id(record, &columns.id)?)?;
        if !found.is_some_and(|node| self.merger.has(node)) {
            self.add_node(record, columns)?;
        }
        Ok(())
    }

    /// A row is an edge of its own, unless it `is_triple` and has no other columns: a fact that may be said again.
    fn link(
        &mut self,
        record: &mut Record,
        columns: &EdgeColumns,
        ends: Ends,
        is_triple: bool,
    ) -> Result<()> {
        let properties = rows::edge_properties(record, columns)?;
        let kind = match columns.kind {
            Some(column) => record.text(column)?,
            None => "".into(),
        };
        let kind = if kind.is_empty() { self.options.edge_kind.as_str() } else { &kind };
        if ends.creates {
            // A row that is skipped must not leave its first node behind.
            rows::id(record, &columns.target)?;
        }
        let source = self.end(record, &columns.source, ends)?;
        let target = self.end(record, &columns.target, ends)?;
        let added = if is_triple && columns.properties.is_empty() && columns.id.is_none() {
            self.bulk.triple(source, kind, target)
        } else {
            self.bulk.edge(source, kind, target, &properties)
        };
        added.map_err(|cause| stored_at(record.place(), cause))
    }

    fn end(&mut self, record: &Record, key: &Key, ends: Ends) -> Result<NodeRef> {
        if let Some(node) = ends.positions.find(record, key) {
            return Ok(node);
        }
        let id = rows::id(record, key)?;
        if let Some(node) = self.bulk.find(&id)? {
            return Ok(node);
        }
        match self.aliases.get(&*id) {
            Some(Some(node)) => Ok(*node),
            Some(None) => {
                let error = record.place().error(format!("the edge names {id:?}, which fits several nodes"));
                Err(error.with_help("give the node's id instead"))
            }
            None if ends.creates => {
                self.merger.add(&mut self.bulk, NodeRow::new(id.into_owned()), record.place())
            }
            None => {
                let message = format!("{}: the edge names {id:?}, and there is no such node", record.place());
                Err(Error::new(Code::UnknownNode, message)
                    .with_help("import the node too, or use WITH missing_nodes = \"create\""))
            }
        }
    }
}

/// The nodes of a JSON file by their place in its list. D3's links name them so, unless ids are numbers too.
#[derive(Default)]
pub(super) struct Positions {
    nodes: HashMap<i64, NodeRef>,
    has_numeric_ids: bool,
}

pub(super) struct Position {
    index: i64,
    has_numeric_id: bool,
}

impl Positions {
    pub fn of(record: &Record, columns: &NodeColumns) -> Option<Position> {
        let index = record.position()?;
        let has_numeric_id = match record.peek(columns.id.column)? {
            // A name such as "1984" only stands in for an id.
            Value::String(id) => columns.name != Some(columns.id.column) && id.parse::<i64>().is_ok(),
            id => id.as_f64().is_some(),
        };
        Some(Position { index, has_numeric_id })
    }

    pub fn insert(&mut self, position: Option<Position>, node: NodeRef) {
        if let Some(position) = position {
            self.has_numeric_ids |= position.has_numeric_id;
            self.nodes.insert(position.index, node);
        }
    }

    fn find(&self, record: &Record, key: &Key) -> Option<NodeRef> {
        if self.nodes.is_empty() || self.has_numeric_ids {
            return None;
        }
        self.nodes.get(&record.peek(key.column)?.as_i64()?).copied()
    }
}
