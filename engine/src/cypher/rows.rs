//! Between the pipe's rows and Cypher's.

use foldhash::HashSet;

use super::plan::Plan;
use super::run::Table;
use crate::Result;
use crate::expr::{Context, Datum, Frame, Types, Variable};
use crate::operators::{Item, RowKind, Rows};

/// What a query's result becomes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A table of values.
    Table,
    /// The distinct nodes or edges, if it is one column of those, so that any step of the pipe can follow.
    ForSteps,
}

/// Declares the variables that the pipe's rows give: `node` and, if they are ranked, `score`; `edge`; or their columns.
pub(super) fn input(rows: &Rows, frame: &mut Frame) -> Table {
    let is_ranked = rows.terms.is_some();
    let columns = match &rows.kind {
        RowKind::Nodes if is_ranked => vec![("node", Types::NODE), ("score", Types::FLOAT)],
        RowKind::Nodes => vec![("node", Types::NODE)],
        RowKind::Edges => vec![("edge", Types::EDGE)],
        RowKind::Records { columns, .. } => columns.iter().map(|name| (name.as_str(), Types::ANY)).collect(),
    };
    let mut table = Table::default();
    for (name, types) in columns {
        let variable = Variable { is_never_null: types != Types::ANY, ..frame.new_variable(types) };
        frame.variables.insert(name.to_owned(), variable);
        table.width += 1;
    }
    for row in &rows.rows {
        match row.item {
            Item::Node(node) if is_ranked => table.push(&[Datum::Node(node), Datum::Float(row.score.into())]),
            Item::Node(node) => table.push(&[Datum::Node(node)]),
            Item::Edge(edge) => table.push(&[Datum::Edge(edge)]),
            Item::Record(at) => table.push(&rows.records[at].iter().map(Datum::from).collect::<Vec<_>>()),
        }
    }
    table
}

/// `values` holds the rows one after another.
pub(super) fn output(context: &Context<'_>, plan: &Plan, values: &[Datum], shape: Shape) -> Result<Rows> {
    if let (Shape::ForSteps, [(_, types)]) = (shape, &plan.columns[..]) {
        let mut seen = HashSet::default();
        let given = || values.iter().filter(|value| !value.is_null());
        let are_all = |wanted| {
            *types == wanted || given().next().is_some() && given().all(|value| value.types() == wanted)
        };
        let distinct = given().filter(|value| seen.insert(*value));
        if are_all(Types::NODE) {
            return Ok(Rows::of_nodes(distinct.filter_map(Datum::as_node)));
        } else if are_all(Types::EDGE) {
            return Ok(Rows::of_edges(distinct.filter_map(Datum::as_edge)));
        }
    }
    let mut kept = context.keep();
    let mut records = Vec::new();
    for row in values.chunks(plan.columns.len().max(1)) {
        records.push(row.iter().map(|value| context.shown(value, &mut kept)).collect::<Result<_>>()?);
    }
    Ok(Rows::of_records("results", plan.columns.iter().map(|(name, _)| name.clone()).collect(), records))
}
