//! Feeds files to a bulk load: first the nodes of all of them, then the edges, so that their order
//! never matters. Only a file that holds both is read twice.

use std::path::PathBuf;

use clewdb_storage::{Bulk, NodeRef};

use super::layout::{EdgeColumns, Holds, Key, Layout, NodeColumns};
use super::merge::{Merger, NodeRow, stored_at};
use super::rdf::Triples;
use super::{Options, rows};
use crate::formats::{Format, Record, Records, Text, rereadable};
use crate::job::Job;
use crate::{Code, Error, Result};

/// How many skipped rows are named one by one.
const NAMED_SKIPS: u64 = 100;

/// A file to load, and what is known of it so far.
pub(super) struct Input {
    pub path: PathBuf,
    holds: Holds,
    has_edges: bool,
    /// Whether it has been read to its end, so that its faults have been counted.
    was_read: bool,
    /// Its format, and the layouts of its first records.
    pub detected: Vec<String>,
}

impl Input {
    pub fn new(path: PathBuf, holds: Holds) -> Self {
        Self { path, holds, has_edges: holds == Holds::Edges, was_read: false, detected: Vec::new() }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Nodes,
    Edges,
}

pub(super) struct Loader<'a> {
    pub bulk: Bulk,
    pub merger: Merger,
    pub skipped: u64,
    options: &'a Options,
    job: &'a Job,
    records: u64,
    has_nodes: bool,
}

impl<'a> Loader<'a> {
    pub fn new(bulk: Bulk, options: &'a Options, job: &'a Job) -> Self {
        Self {
            bulk,
            merger: Merger::new(&options.node_kind),
            skipped: 0,
            options,
            job,
            records: 0,
            has_nodes: false,
        }
    }

    pub fn load(&mut self, inputs: &mut [Input]) -> Result<()> {
        let mut triples = Triples::default();
        let (job, records) = (self.job, &mut 0);
        for input in inputs.iter_mut().filter(|input| input.holds != Holds::Edges) {
            match self.rdf_format(input)? {
                Some(format) => {
                    let mut text = Text::open(&input.path, &self.options.read)?;
                    let count = triples.read(&input.path, &mut text, format, &mut || tick(job, records))?;
                    input.detected = vec![format.name().to_owned(), format!("{count} triples")];
                }
                None => self.read(input, Pass::Nodes)?,
            }
        }
        triples.load(&mut self.bulk, &mut self.merger, &mut || tick(job, records))?;
        inputs
            .iter_mut()
            .filter(|input| input.has_edges)
            .try_for_each(|input| self.read(input, Pass::Edges))?;
        if self.skipped > NAMED_SKIPS {
            job.warn(format!("skipped {} more rows", self.skipped - NAMED_SKIPS));
        }
        Ok(())
    }

    fn rdf_format(&self, input: &Input) -> Result<Option<oxrdfio::RdfFormat>> {
        if input.holds != Holds::Either {
            return Ok(None);
        }
        let help = "save it as a file, or load it with IMPORT NODES FROM or EDGES FROM";
        rereadable(&input.path).map_err(|error| error.with_help(help))?;
        let named = self.options.read.format_of(&input.path);
        // `.owl` says nothing of the syntax.
        let format = match named.filter(|format| *format != Format::Rdf(oxrdfio::RdfFormat::RdfXml)) {
            Some(format) => format,
            None => match Format::of_text(Text::open(&input.path, &self.options.read)?.rest()) {
                sniffed @ Format::Rdf(_) => sniffed,
                sniffed => named.unwrap_or(sniffed),
            },
        };
        Ok(if let Format::Rdf(format) = format { Some(format) } else { None })
    }

    fn read(&mut self, input: &mut Input, pass: Pass) -> Result<()> {
        let (holds, mapping) = (input.holds, &self.options.mapping);
        let known = |names: &[String]| {
            let layout = Layout::of(names, holds, mapping, false).ok().filter(|_| names != ["1", "2", "3"]);
            layout.map_or(0, |layout| layout.known(names.len()))
        };
        let mut records = Records::open(&input.path, &self.options.read, &known)?;
        let uniform = records.is_uniform();
        let lacks_header = records.lacks_header();
        let guessed = lacks_header && self.options.read.header_line.is_none();
        if input.detected.is_empty() {
            input.detected.push(records.describe());
        }
        let (mut current, mut count, skipped) = (None, 0, self.skipped);
        while let Some(record) = records.next()? {
            tick(self.job, &mut self.records)?;
            count += 1;
            let mut record = match record {
                Ok(record) => record,
                Err(fault) => {
                    self.skip(fault, !input.was_read)?;
                    continue;
                }
            };
            let (_, layout) = match current.take().filter(|(shape, _)| *shape == record.shape()) {
                Some(same) => current.insert(same),
                None => match self.layout(&record, input, guessed) {
                    Ok(layout) => current.insert((record.shape(), layout)),
                    Err(fault) if uniform => return Err(fault),
                    Err(fault) => {
                        self.skip(fault, !input.was_read)?;
                        continue;
                    }
                },
            };
            let is_node = match &*layout {
                Layout::Nodes(_) => true,
                Layout::Mixed(node, _) => record.text(node.id.column).is_ok_and(|id| !id.is_empty()),
                Layout::Edges(_) | Layout::Joined(..) if uniform && pass == Pass::Nodes => {
                    (input.has_edges, self.skipped) = (true, skipped);
                    return Ok(());
                }
                Layout::Edges(_) | Layout::Joined(..) => false,
            };
            input.has_edges |= !is_node;
            // With no nodes given anywhere, the edges are triples, which bring their own.
            let is_triple =
                holds == Holds::Either && !self.has_nodes && !["edges", "links"].contains(&record.section());
            let outcome = match (&*layout, pass, is_node) {
                (Layout::Nodes(node) | Layout::Mixed(node, _), Pass::Nodes, true) => {
                    self.node(&mut record, node)
                }
                (Layout::Joined(ends, edge), Pass::Edges, _) => self.joined(&mut record, ends, edge),
                (Layout::Edges(edge) | Layout::Mixed(_, edge), Pass::Edges, false) => self.edge(
                    &mut record,
                    edge,
                    is_triple || self.options.create_nodes,
                    is_triple || lacks_header,
                ),
                _ => Ok(()),
            };
            match outcome {
                Err(fault) if guessed && count == 1 => return Err(no_header(&record, fault)),
                Err(fault) => self.skip(fault, true)?,
                Ok(()) => {}
            }
        }
        if count == 0 {
            self.job.warn(format!("{} holds no rows", input.path.display()));
        }
        input.was_read = true;
        if pass == Pass::Edges || !input.has_edges {
            records.notes().into_iter().for_each(|note| self.job.warn(note));
        }
        Ok(())
    }

    fn layout(&self, record: &Record, input: &mut Input, guessed: bool) -> Result<Layout> {
        let listed = match record.section() {
            "nodes" | "vertices" => Holds::Nodes,
            "links" | "edges" | "relationships" => Holds::Edges,
            _ => Holds::Either,
        };
        if ![listed, input.holds].contains(&Holds::Either) && listed != input.holds {
            let error = Error::invalid(format!("{} holds a whole graph", input.path.display()));
            return Err(error.with_help("load it with IMPORT FROM"));
        }
        let holds = if listed == Holds::Either { input.holds } else { listed };
        let layout = Layout::of(record.columns(), holds, &self.options.mapping, listed != Holds::Either)
            .map_err(|missing| {
                let fault = record.place().error(missing);
                if guessed {
                    no_header(record, fault)
                } else {
                    fault.with_help(format!("the columns are {}", record.columns().join(", ")))
                }
            })?;
        let described = layout.describe(record.columns());
        if input.detected.len() < 4 && !input.detected.contains(&described) {
            if guessed && Format::of(&input.path).is_some() {
                self.job.warn(format!(
                    "{} has no known header, so its rows were read as triples; if the first is a header, \
                     use WITH source_column = \"…\", target_column = \"…\"",
                    input.path.display()
                ));
            }
            input.detected.push(described);
        }
        Ok(layout)
    }

    fn node(&mut self, record: &mut Record, columns: &NodeColumns) -> Result<()> {
        self.has_nodes = true;
        let row = rows::node(record, columns)?;
        self.merger.add(&mut self.bulk, row, record.place()).map(drop)
    }

    fn joined(&mut self, record: &mut Record, ends: &[NodeColumns; 2], edge: &EdgeColumns) -> Result<()> {
        for end in ends {
            // The file describes a node again with each of its edges.
            if !self.bulk.find(&rows::id(record, &end.id)?)?.is_some_and(|node| self.merger.has(node)) {
                self.node(record, end)?;
            }
        }
        self.edge(record, edge, false, false)
    }

    /// A row is an edge of its own, unless it `is_triple` and has no other columns: a fact that may be said again.
    fn edge(
        &mut self,
        record: &mut Record,
        columns: &EdgeColumns,
        creates: bool,
        is_triple: bool,
    ) -> Result<()> {
        let properties = rows::edge_properties(record, columns)?;
        let kind =
            columns.kind.map(|column| record.text(column)).transpose()?.filter(|kind| !kind.is_empty());
        if creates {
            // A row that is skipped must not leave its first node behind.
            rows::id(record, &columns.target)?;
        }
        let source = self.end(record, &columns.source, creates)?;
        let target = self.end(record, &columns.target, creates)?;
        let kind = kind.as_deref().unwrap_or(&self.options.edge_kind);
        let added = if is_triple && columns.properties.is_empty() && columns.id.is_none() {
            self.bulk.triple(source, kind, target)
        } else {
            self.bulk.edge(source, kind, target, &properties)
        };
        added.map_err(|cause| stored_at(record.place(), cause))
    }

    fn end(&mut self, record: &Record, key: &Key, creates: bool) -> Result<NodeRef> {
        let id = rows::id(record, key)?;
        match self.bulk.find(&id)? {
            Some(node) => Ok(node),
            None if creates => self.merger.add(&mut self.bulk, NodeRow::new(id.into_owned()), record.place()),
            None => Err(Error::new(
                Code::UnknownNode,
                format!("{}: the edge names {id:?}, and there is no such node", record.place()),
            )
            .with_help("import the node too, or use WITH missing_nodes = \"create\"")),
        }
    }

    /// Passes over a bad row if the user allows that. Any other failure stops the import.
    fn skip(&mut self, fault: Error, is_new: bool) -> Result<()> {
        if !matches!(fault.code(), Code::BadInput | Code::UnknownNode) {
            return Err(fault);
        }
        if !self.options.skip_bad_rows {
            let others = fault.help().map(|help| format!("{help}; ")).unwrap_or_default();
            return Err(fault.with_help(format!(
                "{others}nothing was imported, and WITH bad_rows = \"skip\" passes over such rows"
            )));
        }
        self.skipped += u64::from(is_new);
        if is_new && self.skipped <= NAMED_SKIPS {
            self.job.warn(format!("skipped {}", fault.message()));
        }
        Ok(())
    }
}

fn tick(job: &Job, records: &mut u64) -> Result<()> {
    *records += 1;
    if records.is_multiple_of(4096) { job.progress("reading", *records, None) } else { Ok(()) }
}

/// The failure of the first row of a table in which no header was recognised, and which probably is one.
fn no_header(record: &Record, fault: Error) -> Error {
    let cells: Vec<_> = (0..record.columns().len())
        .map(|column| format!("{:.40}", record.text(column).unwrap_or_default()))
        .collect();
    let help = fault.help().map(|help| format!("; or {help}")).unwrap_or_default();
    fault.with_help(format!(
        "no known header was found, and the first row is {cells:?}: name the columns WITH id_column or \
         source_column and target_column, by number after header = false if there is no header{help}"
    ))
}
