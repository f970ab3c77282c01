//! A bound query: steps that read and fill the slots of one row, and the changes between them.

use std::cell::Cell;
use std::ops::Range;

use clewdb_query::cypher::{Shortest, SubqueryKind};

use super::Explained;
use crate::expr::aggregate::Aggregate;
use crate::expr::{Datum, Expr, Key, Label, Names, Slot, Types, Walk};

pub(super) struct Plan {
    pub body: Body,
    pub columns: Vec<(String, Types)>,
    pub subqueries: Vec<(SubqueryKind, Body)>,
    pub names: Names,
    /// How many slots a row has.
    pub width: usize,
}

/// The sides of a `UNION`, or a lone query.
pub(super) struct Body {
    pub sides: Vec<Side>,
    pub is_distinct: bool,
}

#[derive(Default)]
pub(super) struct Side {
    /// Each change, after the steps that give its rows. It is made for all of them before the next steps run.
    pub writes: Vec<(Vec<Step>, Update)>,
    pub steps: Vec<Step>,
    pub columns: Vec<Slot>,
    /// In a `COUNT` subquery, the slot that says how many rows each stands for.
    pub weight: Option<Slot>,
}

pub(super) struct Step {
    pub op: Op,
    /// Only for `EXPLAIN`: what it does, and how many rows it has given.
    pub explained: Option<(String, Cell<usize>)>,
}

pub(super) enum Op {
    Scan(Scan),
    Expand(Expand),
    Paths(Paths),
    Filter(Expr),
    Project(Vec<(Slot, Expr)>),
    Unwind(Slot, Expr),
    /// Where the steps give no row, it gives one in which these slots are null.
    Optional(Vec<Step>, Range<Slot>),
    Distinct(Vec<Slot>),
    Group(Grouping),
    Sort(Sort),
    Page {
        skip: usize,
        limit: Option<usize>,
    },
}

/// Gives a row for each node of a label, or each that a seek finds.
pub(super) struct Scan {
    pub node: Slot,
    pub label: Option<Label>,
    pub seek: Option<Seek>,
}

/// A way to find fewer nodes. The condition that it comes from is still tested.
#[derive(Clone)]
pub(super) enum Seek {
    /// The ends of the edge in this slot.
    Ends(Slot),
    /// `id(n) IN list`.
    Ids(Expr),
    OneOf(Key, Expr),
    Between(Key, Option<Expr>, Option<Expr>),
    Prefix(Key, Expr),
    /// All nodes, in the order of an index. `run` counts the distinct values, and is 0 for a node that is out of order.
    InOrder {
        key: Key,
        descends: bool,
        run: Slot,
    },
}

/// One edge of a pattern, as it is followed.
pub(super) struct Follow {
    pub from: Slot,
    pub edge: Slot,
    pub to: Slot,
    /// Whether `to` has its node already, so that only edges to that one count.
    pub is_to_bound: bool,
    pub walks: Vec<Walk>,
    pub is_undirected: bool,
    /// A label that `to` must have.
    pub label: Option<Label>,
    /// The slots of the edges that the pattern has used, since it may use none twice.
    pub unlike: Vec<Slot>,
}

/// Gives a row for each edge.
pub(super) struct Expand {
    pub follow: Follow,
    /// A bound node that must also have an edge to `to`. The two sorted lists of neighbours are intersected.
    pub meets: Option<(Slot, Walk)>,
    /// Whether it gives only one row, with the number of edges in the slot of `to`.
    pub counts: bool,
}

/// Gives a row for each path of a variable length.
pub(super) struct Paths {
    pub follow: Follow,
    pub fewest: usize,
    pub most: usize,
    /// Whether it is followed from the pattern's right to its left.
    pub is_reversed: bool,
    /// Conditions for every edge of a path, and for every node, each with the slot in which it expects that.
    pub edge_tests: Vec<(Slot, Expr)>,
    pub node_tests: Vec<(Slot, Expr)>,
    /// Whether anything reads the list of edges.
    pub lists_edges: bool,
    pub search: Search,
}

pub(super) enum Search {
    EveryPath,
    /// One row for each node that is reached, where no later step can tell that from one for each path.
    EveryEnd,
    Shortest {
        which: Shortest,
        /// The walks from the far end.
        back: Vec<Walk>,
        /// Steps that a path must pass to count.
        tests: Vec<Step>,
    },
}

pub(super) struct Grouping {
    pub keys: Vec<(Slot, Expr)>,
    pub aggregations: Vec<Aggregation>,
    /// The slot that says how many rows each stands for, if all aggregates are `count(*)`.
    pub weight: Option<Slot>,
}

pub(super) struct Aggregation {
    pub slot: Slot,
    pub function: Aggregate,
    /// Empty for `count(*)`.
    pub arguments: Vec<Expr>,
    pub is_distinct: bool,
}

pub(super) struct Sort {
    /// Each key, and whether it descends.
    pub keys: Vec<(Expr, bool)>,
    /// The slots that later steps read.
    pub kept: Vec<Slot>,
    /// How many rows are wanted.
    pub limit: usize,
    /// The slot of [`Seek::InOrder`], if the rows come in the order of the first key.
    pub run: Option<Slot>,
}

pub(super) enum Update {
    Create(Vec<New>),
    Merge { steps: Vec<Step>, create: Vec<New>, on_create: Vec<Change>, on_match: Vec<Change> },
    Set(Vec<Change>),
    Delete { detaches: bool, targets: Vec<Expr> },
}

/// What fills a slot in `CREATE`.
pub(super) struct New {
    pub slot: Slot,
    pub made: Made,
    pub properties: Option<Expr>,
    pub span: Range<usize>,
}

pub(super) enum Made {
    Node { labels: Vec<String> },
    Edge { source: Slot, kind: String, target: Slot },
    Path(Expr),
}

/// A change to the node or edge that `target` gives.
pub(super) struct Change {
    pub target: Expr,
    pub edit: Edit,
}

pub(super) enum Edit {
    Properties { map: Expr, keeps_others: bool },
    Labels { labels: Vec<String>, adds: bool },
}

impl Plan {
    pub fn blank_row(&self) -> Vec<Datum> {
        vec![Datum::Null; self.width]
    }

    pub fn explained(&self) -> Vec<Explained> {
        let mut lines = Vec::new();
        for side in &self.body.sides {
            explain(&side.steps, 0, &mut lines);
        }
        for side in self.subqueries.iter().flat_map(|(_, body)| &body.sides) {
            let rows =
                side.steps.last().and_then(|step| step.explained.as_ref()).map_or(0, |(_, rows)| rows.get());
            lines.push(Explained { depth: 0, text: "subquery".to_owned(), rows });
            explain(&side.steps, 1, &mut lines);
        }
        lines
    }
}

fn explain(steps: &[Step], depth: usize, lines: &mut Vec<Explained>) {
    for Step { op, explained } in steps {
        let Some((text, rows)) = explained else { continue };
        let how = match op {
            Op::Expand(Expand { counts: true, .. }) => ", only counting",
            Op::Expand(Expand { meets: Some(_), .. }) => ", intersecting neighbours",
            Op::Paths(Paths { search: Search::EveryEnd, .. }) => ", each end once",
            Op::Scan(Scan { seek: Some(Seek::InOrder { .. }), .. }) => " in the order of an index",
            _ => "",
        };
        lines.push(Explained { depth, text: format!("{text}{how}"), rows: rows.get() });
        if let Op::Optional(inner, _) = op {
            explain(inner, depth + 1, lines);
        }
    }
}
