//! The statements that move a graph or documents between files and the database.

use std::path::PathBuf;

use clewdb_query::{Arg, Assignment, Pipeline};
use clewdb_storage::{NodeSet, Store};

use super::{Execution, Runner};
use crate::extract::{self, catalog, sync};
use crate::formats::export::{Destination, Subgraph};
use crate::formats::{ReadOptions, import};
use crate::operators::{RowKind, Rows, Scope};
use crate::settings::Settings;
use crate::{Error, Output, Result};

impl Execution<'_> {
    /// The store and the settings for a `statement` that makes its own commits.
    fn loading(&self, statement: &str, with: &[Assignment]) -> Result<(&Store, Settings)> {
        let (store, settings) = self.session.outside_transaction(statement)?;
        Ok((store, self.binder.settings(settings, with)?))
    }

    pub(super) fn paths(&self, paths: &[Arg]) -> Result<Vec<PathBuf>> {
        self.binder.each(paths, |path| Ok(path.into()))
    }

    pub(super) fn import(&self, [graphs, nodes, edges]: [&[Arg]; 3], with: &[Assignment]) -> Result<Output> {
        let (store, settings) = self.loading("IMPORT", with)?;
        let files = import::Files {
            graphs: self.paths(graphs)?,
            nodes: self.paths(nodes)?,
            edges: self.paths(edges)?,
        };
        self.embedding(store, &settings, || import::import(store, &files, &settings, self.job))
    }

    /// Writes the rows of `pipeline`, or without one the whole graph.
    pub(super) fn export(
        &self,
        pipeline: Option<&Pipeline>,
        to: &Arg,
        with: &[Assignment],
    ) -> Result<Output> {
        let path = PathBuf::from(self.binder.string(to)?);
        if pipeline.is_none() {
            self.session.outside_transaction("EXPORT")?;
        }
        self.read_at_length(|scope| {
            let format = ReadOptions::new(&self.binder.settings(scope.settings.clone(), with)?)?.format;
            let file =
                Destination::new(&path, format, self.job).map_err(|error| error.at(to.span.clone()))?;
            let graph =
                match pipeline.map(|pipeline| Runner::new(scope, self.binder).rows(pipeline)).transpose()? {
                    None => Subgraph { view: scope.view, nodes: scope.view.nodes(None)?, edges: None },
                    Some(rows) if file.needs_graph() => subgraph(scope, &rows)?,
                    Some(rows) => {
                        let output = rows.into_output(scope)?;
                        file.rows(&output)?;
                        return Ok(Output::counts([("rows", output.rows().len())]));
                    }
                };
            Ok(Output::counts([("nodes", graph.nodes.len()), ("edges", file.graph(&graph)?)]))
        })
    }

    fn extracting(
        &self,
        store: &Store,
        settings: &Settings,
        run: impl FnOnce() -> Result<Output>,
    ) -> Result<Output> {
        if settings.dry_run { run() } else { self.embedding(store, settings, run) }
    }

    pub(super) fn extract(
        &self,
        paths: &[Arg],
        name: Option<&Arg>,
        map: Option<&Arg>,
        with: &[Assignment],
    ) -> Result<Output> {
        let (store, settings) = self.loading("EXTRACT", with)?;
        let name = name.map(|name| self.binder.string(name)).transpose()?;
        let request = sync::Request { paths: self.paths(paths)?, name, properties: self.binder.map(map)? };
        self.extracting(store, &settings, || sync::extract(store, &request, &settings, self.job))
    }

    pub(super) fn extract_text(
        &self,
        text: &Arg,
        id: &Arg,
        map: Option<&Arg>,
        with: &[Assignment],
    ) -> Result<Output> {
        let (store, settings) = self.loading("EXTRACT", with)?;
        let document =
            extract::inline(&self.binder.string(id)?, &self.binder.string(text)?, self.binder.map(map)?)?;
        self.extracting(store, &settings, || sync::extract_text(store, document, &settings, self.job))
    }

    pub(super) fn extract_documents(&self, documents: &[Arg], with: &[Assignment]) -> Result<Output> {
        let (store, settings) = self.loading("EXTRACT", with)?;
        let ids = self.binder.each(documents, |id| Ok(id.to_owned()))?;
        let ids = (!documents.is_empty()).then_some(ids);
        self.extracting(store, &settings, || sync::extract_kept(store, ids, &settings, self.job))
    }

    pub(super) fn forget(&self, documents: &[Arg], with: &[Assignment]) -> Result<Output> {
        let (store, _) = self.loading("FORGET", with)?;
        catalog::forget(store, &self.binder.each(documents, |id| Ok(id.to_owned()))?, self.job)
            .inspect(|_| self.embed_written())
    }

    pub(super) fn forget_source(&self, source: &Arg, with: &[Assignment]) -> Result<Output> {
        let (store, _) = self.loading("FORGET", with)?;
        catalog::forget_source(store, &self.binder.string(source)?, self.job)
            .inspect(|_| self.embed_written())
    }
}

/// Edge rows with their ends; or node rows with the nodes that led to them, and all edges among those.
fn subgraph<'a>(scope: Scope<'a>, rows: &Rows) -> Result<Subgraph<'a>> {
    if matches!(rows.kind, RowKind::Counts(_)) {
        return Err(Error::invalid("counts cannot be written as a graph")
            .with_help("export them to .csv, .jsonl or .parquet"));
    }
    let edges = rows.edges();
    let ends = edges
        .iter()
        .chain(rows.rows.iter().flat_map(|row| &row.edges))
        .flat_map(|edge| [edge.source, edge.target]);
    let mut seen = NodeSet::new(scope.view);
    let nodes = rows.nodes().into_iter().chain(ends).filter(|&node| seen.insert(node)).collect();
    Ok(Subgraph { view: scope.view, nodes, edges: (rows.kind == RowKind::Edges).then_some(edges) })
}
