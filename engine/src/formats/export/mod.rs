//! Writes a graph, a part of one, or a pipeline's rows to a file, whole or not at all.

mod csv;
mod drawing;
mod graphml;
#[cfg(feature = "parquet")]
mod parquet;
mod sheet;

use std::io::{self, BufWriter, Write};
use std::path::Path;

use clewdb_storage::{Direction, Edge, EdgeRef, Hop, Node, NodeRef, NodeSet, Value, View};
use serde_json::json;

use self::sheet::{GRAPH_FIELDS, Row, Sheet, Walk};
use super::Format;
use crate::job::Job;
use crate::operators::lookup;
use crate::{Code, Error, Output, Result};

type Out<'a> = &'a mut (dyn Write + Send);

/// Some nodes of a graph, and edges between them.
pub(crate) struct Subgraph<'a> {
    pub view: &'a View,
    pub nodes: Vec<NodeRef>,
    /// Without a list, every edge that joins two of the nodes.
    pub edges: Option<Vec<EdgeRef>>,
}

/// A file to be written.
pub(crate) struct Destination<'a> {
    path: &'a Path,
    format: Format,
    job: &'a Job,
}

impl<'a> Destination<'a> {
    /// Takes the format from the file's name, unless one is given.
    pub fn new(path: &'a Path, format: Option<Format>, job: &'a Job) -> Result<Self> {
        let by_name =
            || Format::of(path).filter(|format| *format != Format::Table || super::extension(path) == "csv");
        match format.or_else(by_name) {
            #[cfg(not(feature = "parquet"))]
            Some(Format::Parquet) => Err(super::without_parquet()),
            Some(format) if !matches!(format, Format::Json | Format::Rdf(_) | Format::Markdown) => {
                Ok(Self { path, format, job })
            }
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
        let count = std::cell::Cell::new(0);
        let nodes: Walk<Node> =
            &|visit| self.each(&graph.nodes, "writing nodes", |&node| visit(graph.view.node(node)?));
        let edges: Walk<Edge> = &|visit| {
            count.set(0);
            self.edges(graph, &mut |edge| {
                count.set(count.get() + 1);
                visit(edge)
            })
        };
        let node_rows: Walk<Row> = &|visit| nodes(&mut |node| visit(sheet::node_row(node)));
        let edge_rows: Walk<Row> = &|visit| edges(&mut |edge| visit(sheet::edge_row(edge)));
        replace_file(self.path, |out| match self.format {
            Format::JsonLines => {
                nodes(&mut |Node { id, kind, name, text, properties, .. }| {
                    self.line(out, &json!({"id": id, "type": kind, "name": name, "text": text, "properties": properties}))
                })?;
                edges(&mut |Edge { source, kind, target, properties, .. }| {
                    self.line(
                        out,
                        &json!({"source": source, "type": kind, "target": target, "properties": properties}),
                    )
                })
            }
            Format::GraphMl => self.graphml(out, node_rows, edge_rows),
            Format::Html => {
                let nodes = gathered(nodes, drawing::MOST_NODES, "nodes")?;
                let title = self.path.file_stem().unwrap_or_default().to_string_lossy();
                self.written(drawing::write(
                    out,
                    &title,
                    &nodes,
                    &gathered(edges, drawing::MOST_EDGES, "edges")?,
                ))
            }
            _ => self.table(
                out,
                &GRAPH_FIELDS,
                &|visit| node_rows(visit).and_then(|()| edge_rows(visit)),
                true,
            ),
        })?;
        Ok(count.get())
    }

    /// Writes a result's rows as they are. The format is none that [needs a graph](Self::needs_graph).
    pub fn rows(&self, output: &Output) -> Result<()> {
        let (columns, rows) = (output.columns(), &output.rows().collect::<Vec<_>>());
        replace_file(self.path, |out| match self.format {
            Format::JsonLines => self.each(rows, "writing rows", |row| self.line(out, row)),
            _ => {
                let named = |row: &[Value]| {
                    columns.iter().map(|name| name.clone().into()).zip(row.iter().cloned()).collect()
                };
                self.table(
                    out,
                    columns,
                    &|visit| self.each(rows, "writing rows", |row| visit(named(row.values()))),
                    false,
                )
            }
        })
    }

    fn edges(&self, graph: &Subgraph, visit: &mut dyn FnMut(Edge) -> Result<()>) -> Result<()> {
        let view = graph.view;
        let mut whole = |edge| visit(lookup::edge(view, edge)?);
        if let Some(edges) = &graph.edges {
            return self.each(edges, "writing edges", |&edge| whole(edge));
        }
        let mut within = NodeSet::new(view);
        for &node in &graph.nodes {
            within.insert(node);
        }
        self.each(&graph.nodes, "writing edges", |&node| {
            let edges = view.edges(node, Hop { direction: Some(Direction::Out), ..Hop::default() })?;
            edges.into_iter().filter(|edge| within.contains(edge.target)).try_for_each(&mut whole)
        })
    }

    fn table(&self, out: Out, first: &[impl AsRef<str>], rows: Walk<Row>, typed: bool) -> Result<()> {
        let sheet = surveyed(
            Sheet::new(first, if self.format == Format::Table { csv::carries } else { |_| true }),
            rows,
        )?;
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
        items.chunks(1024).zip((0..).step_by(1024)).try_for_each(|(some, done)| {
            self.job.progress(stage, done, Some(items.len() as u64))?;
            some.iter().try_for_each(&mut visit)
        })
    }

    fn written<T>(&self, outcome: Result<T, impl std::fmt::Display>) -> Result<T> {
        outcome.map_err(|cause| Error::io("write", self.path, cause))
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
    earlier
        .map_or(Ok(()), |earlier| file.as_file().set_permissions(earlier.permissions()))
        .map_err(failed)?;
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
