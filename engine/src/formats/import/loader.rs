//! The passes of an import: first the nodes of all files, then their edges, so that the order of the files never
//! matters. Only a file that holds both is read twice.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::builder::{Builder, Positions};
use super::counter::RowCounter;
use super::file::GraphFile;
use super::input::Input;
use super::layout::Holds;
use super::rdf::Triples;
use super::{Options, rdf_syntax};
use crate::Result;
use crate::formats::header::HeaderFile;
use crate::job::Job;

pub(super) struct Loader<'a> {
    pub builder: Builder<'a>,
    pub counter: RowCounter<'a>,
    options: &'a Options,
    job: &'a Job,
    /// For each part of the statement, the last file that held only a header.
    headers: HashMap<Holds, Arc<HeaderFile>>,
    /// The header files that a later file took its columns from.
    used_headers: HashSet<PathBuf>,
}

impl<'a> Loader<'a> {
    pub fn new(builder: Builder<'a>, options: &'a Options, job: &'a Job) -> Self {
        let counter = RowCounter::new(job, options.skip_bad_rows);
        Self { builder, counter, options, job, headers: HashMap::default(), used_headers: HashSet::default() }
    }

    pub fn load(&mut self, inputs: &mut [Input]) -> Result<()> {
        let mut triples = Triples::default();
        for input in inputs.iter_mut().filter(|input| input.holds != Holds::Edges) {
            match rdf_syntax::of(input, &self.options.read)? {
                Some(syntax) => self.read_triples(input, syntax, &mut triples)?,
                None => self.load_nodes(input)?,
            }
        }
        triples.load(&mut self.builder.bulk, &mut self.builder.merger, &mut self.counter)?;
        for input in inputs.iter_mut().filter(|input| input.has_edges) {
            self.load_edges(input)?;
        }
        for input in inputs.iter().filter(|input| input.is_empty) {
            if !self.used_headers.contains(&input.path) {
                self.job.warn(format!("{} holds no rows", input.path.display()));
            }
        }
        self.counter.warn_of_unnamed_skips();
        Ok(())
    }

    fn read_triples(
        &mut self,
        input: &mut Input,
        syntax: oxrdfio::RdfFormat,
        triples: &mut Triples,
    ) -> Result<()> {
        let transaction = self.builder.bulk.transaction();
        let count = triples.read(&input.path, syntax, &self.options.read, transaction, &mut self.counter)?;
        input.detected = vec![syntax.name().to_owned(), format!("{count} triples")];
        Ok(())
    }

    fn load_nodes(&mut self, input: &mut Input) -> Result<()> {
        let mut file = self.open(input)?;
        if file.holds_only_edges() {
            input.has_edges = true;
            return Ok(());
        }
        let mut positions = Positions::default();
        file.read(&mut self.counter, |row| match row.node_columns() {
            Some(columns) => {
                let position = Positions::of(&row.record, columns);
                let node = self.builder.add_node(&mut row.record, columns)?;
                positions.insert(position, node);
                Ok(())
            }
            None => {
                input.has_edges = true;
                Ok(())
            }
        })?;
        input.positions = positions;
        input.was_read = true;
        if !input.has_edges {
            file.report(input, self.job);
        }
        Ok(())
    }

    fn load_edges(&mut self, input: &mut Input) -> Result<()> {
        let mut file = self.open(input)?;
        file.read(&mut self.counter, |row| match row.node_columns() {
            Some(_) => Ok(()),
            None => self.builder.add_edge(row, input),
        })?;
        file.report(input, self.job);
        Ok(())
    }

    /// A file that holds only a header lends it to the files after it, up to one that has its own.
    fn open(&mut self, input: &mut Input) -> Result<GraphFile<'a>> {
        if input.was_opened {
            return GraphFile::open(input, self.options);
        }
        input.was_opened = true;
        input.header = self.headers.remove(&input.holds);
        let file = GraphFile::open(input, self.options)?;
        if let Some(header) = file.header_for_next_file() {
            if header.path != input.path {
                self.used_headers.insert(header.path.clone());
            }
            self.headers.insert(input.holds, header);
        }
        Ok(file)
    }
}
