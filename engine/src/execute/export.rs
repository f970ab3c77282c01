//! `EXPORT`, and which part of the graph it shows for a pipeline's rows or an answer's evidence.

use std::path::{Path, PathBuf};

use clewdb_query::{Arg, Assignment, Pipeline};
use clewdb_storage::{NodeSet, View};

use super::Execution;
use crate::formats::export::{Destination, Shown, Subgraph};
use crate::formats::{ReadOptions, inputs};
use crate::operators::Bounds;
use crate::operators::{Field, Filter, RowKind, Rows};
use crate::scope::Scope;
use crate::{Answer, Error, Output, Result};

impl<'a> Execution<'a> {
    /// Writes the rows of `pipeline`, or without one the whole graph.
    pub(super) fn export(
        &self,
        pipeline: Option<&Pipeline>,
        to: &Arg,
        with: &[Assignment],
    ) -> Result<Output> {
        if pipeline.is_none() {
            self.session.outside_transaction("EXPORT")?;
        }
        self.read(|scope| {
            let file = self.destination(scope, to, with)?;
            match pipeline {
                None => write_graph(file, &Subgraph::new(scope.view, scope.view.nodes(None)?)),
                Some(pipeline) => write_rows(file, scope, self.runner(scope).rows(pipeline)?),
            }
        })
    }

    /// The file that `EXPORT TO to WITH with` writes.
    pub(super) fn destination(
        &self,
        scope: Scope<'_>,
        to: &Arg,
        with: &[Assignment],
    ) -> Result<Destination<'a>> {
        self.may_use_files("EXPORT")?;
        let path = PathBuf::from(self.binder.string(to)?);
        let options = ReadOptions::new(&self.binder.settings(scope.settings.clone(), with)?.files)?;
        let open = |path: &Path| {
            inputs::refuse_to_replace(scope.view, path)?;
            Destination::new(path, &options, self.job)
        };
        open(&path).map_err(|error| error.at(to.span.clone()))
    }
}

pub(super) fn write_rows(file: Destination<'_>, scope: Scope<'_>, rows: Rows) -> Result<Output> {
    if file.needs_graph() {
        return write_graph(file, &graph_of_rows(scope.view, &rows)?);
    }
    let output = rows.into_output(scope)?;
    file.rows(&output)?;
    Ok(Output::counts([("rows", output.rows().len())]))
}

fn write_graph(file: Destination<'_>, graph: &Subgraph<'_>) -> Result<Output> {
    Ok(Output::counts([("nodes", graph.nodes.len()), ("edges", file.graph(graph)?)]))
}

/// Edge rows with their ends; or node rows with the nodes that led to them, and the edges among those. It shows no
/// more of them than the rows' `WHERE` and `RETURN` allow.
fn graph_of_rows<'a>(view: &'a View, rows: &Rows) -> Result<Subgraph<'a>> {
    if let RowKind::Records { noun, .. } = rows.kind {
        return Err(Error::invalid(format!("{noun} cannot be written as a graph"))
            .with_help("export them to .csv, .jsonl or .parquet"));
    }
    let mut edges = rows.edges();
    for row in &rows.rows {
        edges.extend(row.numbered_edges(view)?);
    }
    edges.sort_unstable();
    edges.dedup();
    let own = rows.nodes();
    let ends = edges.iter().flat_map(|edge| [edge.pair.source, edge.pair.target]);
    let mut seen = NodeSet::new(view);
    let mut graph =
        Subgraph::new(view, own.iter().copied().chain(ends).filter(|&node| seen.insert(node)).collect());

    if rows.is_filtered && rows.kind == RowKind::Nodes {
        // The nodes that only led to the rows have not passed the condition. Those on the way may have failed it.
        graph.outlined = graph.nodes[own.len()..].iter().copied().collect();
        graph.names_outlined = !rows.is_multi_hop;
    }
    graph.is_filtered = rows.is_filtered;
    if rows.kind == RowKind::Edges {
        graph.edges = Some(rows.edges());
    } else if rows.has_filtered_edges {
        graph.edges = Some(edges);
    }
    for column in rows.columns.clone().unwrap_or_else(|| rows.default_columns()) {
        if let Field::NodeValues(computed) = column.field {
            graph.computed.push((column.name, computed));
        }
    }
    if let Some(columns) = rows.columns.as_ref().filter(|_| !rows.returns_all) {
        let mut shown = Shown::default();
        for column in columns {
            match (&column.field, &rows.kind) {
                (Field::OfEdge(field), _) => shown.of_edges.push(Field::clone(field)),
                (Field::OfSource(field), _) => shown.of_sources.push(Field::clone(field)),
                (Field::OfTarget(field), _) => shown.of_targets.push(Field::clone(field)),
                (field, RowKind::Edges) => shown.of_edges.push(field.clone()),
                (field, _) => shown.of_nodes.push(field.clone()),
            }
        }
        graph.shown = Some(shown);
    }
    Ok(graph)
}

/// What was read, its documents, the nodes through which it was found, and the edges among those. Of a node that
/// fails the question's `filter` it shows at most the name.
pub(super) fn graph_of_evidence<'a>(
    view: &'a View,
    answer: &Answer,
    filter: Option<&Filter>,
) -> Result<Subgraph<'a>> {
    let mut nodes = answer.read.clone();
    nodes.extend(answer.links.iter().flat_map(|edge| [edge.source, edge.target]));
    for document in answer.evidence.iter().flat_map(|evidence| &evidence.document) {
        nodes.extend(view.find(document)?);
    }
    let mut seen = NodeSet::new(view);
    nodes.retain(|&node| seen.insert(node));
    let Some(filter) = filter else { return Ok(Subgraph::new(view, nodes)) };

    let bounds = Bounds::new(view, Some(filter));
    let mut graph = Subgraph { is_filtered: true, ..Subgraph::new(view, Vec::new()) };
    for node in nodes {
        let mut is_admitted = true;
        let mut is_pooled = false;
        if let Some(bounds) = bounds {
            is_admitted = bounds.admits(view, node)?;
            is_pooled = bounds.is_pooled(view, node)?;
        }
        if !is_admitted {
            continue;
        }
        if is_pooled || !filter.accepts(view, node)? {
            graph.outlined.insert(node);
        }
        graph.nodes.push(node);
    }
    Ok(graph)
}
