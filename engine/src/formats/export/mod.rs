//! Writes a graph, a part of one, or a pipeline's rows to a file, whole or not at all.

mod csv;
mod drawing;
mod graphml;
#[cfg(feature = "parquet")]
mod parquet;
mod sheet;
mod subgraph;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clewdb_storage::{Direction, Edge, Hop, Node, NodeSet, Value};
use serde_json::json;

use self::sheet::{GRAPH_FIELDS, Row, Sheet, Walk};
use self::subgraph::Contents;
pub(crate) use self::subgraph::{Shown, Subgraph};
use super::{Format, ReadOptions};
use crate::job::Job;
use crate::{Code, Error, Output, Result};

type Out<'a> = &'a mut (dyn Write + Send);

const WRITTEN: [Format; 5] =
    [Format::JsonLines, Format::Table, Format::Parquet, Format::GraphMl, Format::Html];

/// A file to be written.
pub(crate) struct Destination<'a> {
    path: PathBuf,
    format: Format,
    job: &'a Job,
}

impl<'a> Destination<'a> {
    pub fn new(path: &Path, options: &ReadOptions, job: &'a Job) -> Result<Self> {
        // Tables are written with commas, which a name such as `.tsv` would belie.
        let is_misnamed = Format::of(path) == Some(Format::Table)
            && super::extension(path) != "csv"
            && (options.format.is_none() || options.format_is_fallback);
        let format = if is_misnamed { None } else { options.format_of(path) };
        match format {
            #[cfg(not(feature = "parquet"))]
            Some(Format::Parquet) => Err(super::left_out(path, "parquet")),
            Some(format) if WRITTEN.contains(&format) => Ok(Self { path: path.to_owned(), format, job }),
            _ => Err(Error::invalid(format!("cannot tell which format to write {} in", path.display()))
                .with_help("end the name in .jsonl, .csv, .parquet, .graphml or .html")),
        }
    }

    /// Whether the format can only hold a graph, and not plain rows.
    pub fn needs_graph(&self) -> bool {
        matches!(self.format, Format::GraphMl | Format::Html)
    }

    /// Writes nodes and edges so that IMPORT gives them back, and returns how many edges there were.
    pub fn graph(&self, graph: &Subgraph) -> Result<usize> {
        let contents = Contents::new(graph)?;
        let count = std::cell::Cell::new(0);
        let nodes: Walk<Node> =
            &|visit| self.each(&graph.nodes, "writing nodes", |&node| visit(contents.node(node)?));
        let edges: Walk<Edge> = &|visit| {
            count.set(0);
            self.edges(graph, &contents, &mut |edge| {
                count.set(count.get() + 1);
                visit(edge)
            })
        };
        let node_rows: Walk<Row> = &|visit| nodes(&mut |node| visit(sheet::node_row(node)));
        let edge_rows: Walk<Row> = &|visit| edges(&mut |edge| visit(sheet::edge_row(edge)));
        replace_file(&self.path, |out| match self.format {
            Format::JsonLines => self.json_lines(out, nodes, edges),
            Format::GraphMl => self.graphml(out, node_rows, edge_rows),
            Format::Html => self.drawing(out, nodes, edges),
            _ => {
                let rows: Walk<Row> = &|visit| node_rows(visit).and_then(|()| edge_rows(visit));
                self.table(out, &GRAPH_FIELDS, rows, true)
            }
        })?;
        Ok(count.get())
    }

    /// Writes a result's rows as they are. The format is none that [needs a graph](Self::needs_graph).
    pub fn rows(&self, output: &Output) -> Result<()> {
        let columns = output.columns();
        let rows: Vec<_> = output.rows().collect();
        let named = |values: &[Value]| -> Row {
            columns.iter().map(|name| name.clone().into()).zip(values.iter().cloned()).collect()
        };
        let named_rows: Walk<Row> =
            &|visit| self.each(&rows, "writing rows", |row| visit(named(row.values())));
        replace_file(&self.path, |out| match self.format {
            Format::JsonLines => self.each(&rows, "writing rows", |row| self.line(out, row)),
            _ => self.table(out, columns, named_rows, false),
        })
    }

    fn edges(
        &self,
        graph: &Subgraph,
        contents: &Contents,
        visit: &mut dyn FnMut(Edge) -> Result<()>,
    ) -> Result<()> {
        let view = graph.view;
        let mut whole = |edge| match contents.edge(edge)? {
            Some(edge) => visit(edge),
            None => Ok(()),
        };
        if let Some(edges) = &graph.edges {
            return self.each(edges, "writing edges", |&edge| whole(edge));
        }
        let mut within = NodeSet::new(view);
        for &node in &graph.nodes {
            within.insert(node);
        }
        self.each(&graph.nodes, "writing edges", |&node| {
            let mut pairs = view.edges(node, Hop { direction: Some(Direction::Out), ..Hop::default() })?;
            pairs.retain(|pair| within.contains(pair.target));
            view.numbered(&pairs)?.into_iter().try_for_each(&mut whole)
        })
    }

    fn json_lines(&self, out: Out, nodes: Walk<Node>, edges: Walk<Edge>) -> Result<()> {
        nodes(&mut |node| {
            let Node { id, kind, name, text, properties, .. } = &node;
            let mut line =
                json!({"id": id, "type": kind, "name": name, "text": text, "properties": properties});
            if !node.extra_labels.is_empty() {
                line["labels"] = node.labels().collect();
            }
            self.line(out, &line)
        })?;
        edges(&mut |Edge { source, kind, target, properties, .. }| {
            let line = json!({"source": source, "type": kind, "target": target, "properties": properties});
            self.line(out, &line)
        })
    }

    fn drawing(&self, out: Out, nodes: Walk<Node>, edges: Walk<Edge>) -> Result<()> {
        let nodes = gathered(nodes, drawing::MAX_NODES, "nodes")?;
        let edges = gathered(edges, drawing::MAX_EDGES, "edges")?;
        let title = self.path.file_stem().unwrap_or_default().to_string_lossy();
        self.written(drawing::write(out, &title, &nodes, &edges))
    }

    /// With `typed`, a CSV header declares the types that IMPORT could not tell from the cells.
    fn table(&self, out: Out, first: &[impl AsRef<str>], rows: Walk<Row>, typed: bool) -> Result<()> {
        let carries = if self.format == Format::Table { csv::carries } else { |_: &str| true };
        let sheet = surveyed(Sheet::new(first, carries), rows)?;
        #[cfg(feature = "parquet")]
        if self.format == Format::Parquet {
            let mut writer = self.written(parquet::ParquetWriter::new(out, &sheet.columns))?;
            rows(&mut |row| self.written(writer.row(sheet.arrange(row))))?;
            return self.written(writer.finish());
        }
        self.written(csv::header(out, &sheet.columns, typed))?;
        rows(&mut |row| self.written(csv::row(out, &sheet.columns, &sheet.arrange(row), typed)))
    }

    fn graphml(&self, out: Out, node_rows: Walk<Row>, edge_rows: Walk<Row>) -> Result<()> {
        let nodes = surveyed(Sheet::new(&graphml::NODE_FIELDS, graphml::carries), node_rows)?;
        let edges = surveyed(Sheet::new(&graphml::EDGE_FIELDS, graphml::carries), edge_rows)?;
        self.written(graphml::open(out, &nodes, &edges))?;
        for (element, sheet, rows) in [(graphml::NODE, &nodes, node_rows), (graphml::EDGE, &edges, edge_rows)]
        {
            rows(&mut |row| self.written(graphml::element(out, element, sheet, &sheet.arrange(row))))?;
        }
        self.written(graphml::close(out))
    }

    fn line(&self, out: Out, object: &impl serde::Serialize) -> Result<()> {
        self.written(serde_json::to_writer(&mut *out, object))?;
        self.written(out.write_all(b"\n"))
    }

    fn each<T>(
        &self,
        items: &[T],
        stage: &'static str,
        mut visit: impl FnMut(&T) -> Result<()>,
    ) -> Result<()> {
        for (done, item) in items.iter().enumerate() {
            if done.is_multiple_of(1024) {
                self.job.progress(stage, done as u64, Some(items.len() as u64))?;
            }
            visit(item)?;
        }
        Ok(())
    }

    fn written<T>(&self, outcome: Result<T, impl std::fmt::Display>) -> Result<T> {
        outcome.map_err(|cause| Error::io("write", &self.path, cause))
    }
}

/// Writes a new file beside `path`, packed if the name ends in `.gz`, and renames it once it is whole.
pub(crate) fn replace_file(path: &Path, write: impl FnOnce(Out) -> Result<()>) -> Result<()> {
    let failed = |cause: io::Error| Error::io("write", path, cause);
    // A link is followed, not replaced.
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
    let earlier = target.metadata().ok();
    if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
        return Err(Error::io("write", path, "it is not a regular file"));
    }
    let folder = target.parent().filter(|folder| folder.is_dir());
    let folder = folder.ok_or_else(|| Error::io("write", path, "its folder does not exist"))?;
    // Unlike a temporary file's, these permissions are those of any new file.
    let create = |path: &Path| std::fs::File::create_new(path);
    let file = tempfile::Builder::new().prefix(".clew-").make_in(folder, create).map_err(failed)?;
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
        let mut out =
            BufWriter::new(flate2::write::GzEncoder::new(file.as_file(), flate2::Compression::default()));
        write(&mut out)?;
        out.into_inner()
            .map_err(io::IntoInnerError::into_error)
            .and_then(|packer| packer.finish())
            .map_err(failed)?;
    } else {
        let mut out = BufWriter::with_capacity(1 << 16, file.as_file());
        write(&mut out)?;
        out.flush().map_err(failed)?;
    }
    if let Some(earlier) = earlier {
        file.as_file().set_permissions(earlier.permissions()).map_err(failed)?;
    }
    file.as_file().sync_all().map_err(failed)?;
    file.persist(&target).map(drop).map_err(|cause| failed(cause.error))
}

fn surveyed(mut sheet: Sheet, rows: Walk<Row>) -> Result<Sheet> {
    rows(&mut |row| {
        sheet.survey(&row);
        Ok(())
    })?;
    Ok(sheet)
}

fn gathered<T>(walk: Walk<T>, most: usize, what: &str) -> Result<Vec<T>> {
    let mut items = Vec::new();
    walk(&mut |item| {
        if items.len() == most {
            return Err(Error::new(Code::Limit, format!("a drawing holds at most {most} {what}")).with_help(
                "draw a part, such as NEIGHBORS OF \"id\" HOPS 2 LIMIT 500 | EXPORT TO \"part.html\"",
            ));
        }
        items.push(item);
        Ok(())
    })?;
    Ok(items)
}
