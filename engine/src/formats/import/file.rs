//! Reads one file of an import as rows: flat records, each with the layout that says what its columns mean.

use std::sync::Arc;

use super::Options;
use super::counter::RowCounter;
use super::input::Input;
use super::layout::{Heading, Holds, Layout, Mapping, NodeColumns};
use super::nested::Nesting;
use crate::formats::header::HeaderFile;
use crate::formats::record::Fields;
use crate::formats::{Format, ReadOptions, Record, Records};
use crate::job::Job;
use crate::{Error, Result};

/// How many of a file's layouts the result describes.
const DESCRIBED_LAYOUTS: usize = 3;

pub(super) struct Row<'a> {
    pub record: Record<'a>,
    pub layout: &'a Layout,
    /// Whether it comes from a table without a header.
    pub lacks_header: bool,
}

impl<'a> Row<'a> {
    /// The columns of its node. Nothing if it is an edge.
    pub fn node_columns(&self) -> Option<&'a NodeColumns> {
        match self.layout {
            Layout::Nodes(node) => Some(node),
            Layout::Mixed(node, _) => {
                let has_id = self.record.text(node.id.column).is_ok_and(|id| !id.is_empty());
                has_id.then_some(node)
            }
            Layout::Edges(_) | Layout::Joined(..) => None,
        }
    }
}

pub(super) struct GraphFile<'a> {
    records: Records,
    interpreter: Interpreter<'a>,
}

/// Gives each record its layout.
struct Interpreter<'a> {
    holds: Holds,
    mapping: &'a Mapping,
    /// Whether all records have the same columns, so that one without a layout is no mere bad row.
    is_uniform: bool,
    lacks_header: bool,
    /// Whether the user did not say that it lacks one.
    is_guessed: bool,
    /// Whether the records that cannot be read have been counted by an earlier pass.
    was_read: bool,
    records: u64,
    /// The layout of the last record, with its shape and whether it was unfolded from another.
    current: Option<((u64, bool), Layout)>,
    descriptions: Vec<String>,
    nesting: Option<&'static str>,
}

impl<'a> GraphFile<'a> {
    pub fn open(input: &Input, options: &'a Options) -> Result<Self> {
        let read = ReadOptions {
            header_file: input.header.clone(),
            partition: input.partition.clone(),
            ..options.read.clone()
        };
        let known = |names: &[String]| Layout::known_columns(names, input.holds, &options.mapping);
        let records = Records::open(&input.path, &read, &known)?;
        let lacks_header = records.table().is_some_and(|table| !table.has_header);
        let interpreter = Interpreter {
            holds: input.holds,
            mapping: &options.mapping,
            is_uniform: records.columns().is_some(),
            lacks_header,
            is_guessed: lacks_header && read.header_line.is_none(),
            was_read: input.was_read,
            records: 0,
            current: None,
            descriptions: Vec::new(),
            nesting: None,
        };
        Ok(Self { records, interpreter })
    }

    /// Whether its columns show that no row is a node.
    pub fn holds_only_edges(&self) -> bool {
        let Some(columns) = self.records.columns() else { return false };
        let layout = Layout::of(&Heading::new(columns), self.interpreter.holds, self.interpreter.mapping);
        matches!(layout, Ok(Layout::Edges(_) | Layout::Joined(..)))
    }

    /// Its header, if it holds nothing else or has taken it from such a file.
    pub fn header_for_next_file(&self) -> Option<Arc<HeaderFile>> {
        self.records.table()?.header_file.clone()
    }

    /// Calls `add` for each row. A row that cannot be read, or that `add` refuses, is a bad row.
    pub fn read(
        &mut self,
        counter: &mut RowCounter,
        mut add: impl FnMut(&mut Row) -> Result<()>,
    ) -> Result<()> {
        let interpreter = &mut self.interpreter;
        let mut shape = None;
        let mut nestings = Vec::new();
        let mut flat = Fields::default();
        while let Some(record) = self.records.next()? {
            counter.count()?;
            interpreter.records += 1;
            let mut record = match record {
                Ok(record) => record,
                Err(fault) => {
                    interpreter.skip_unreadable(fault, counter)?;
                    continue;
                }
            };
            if shape != Some(record.shape()) {
                shape = Some(record.shape());
                nestings = Nesting::candidates(&record, interpreter.mapping);
            }
            let Some(nesting) = nestings.iter().find(|nesting| (nesting.fits)(&record)) else {
                interpreter.hand_on(record, false, counter, &mut add)?;
                continue;
            };
            interpreter.nesting = Some(nesting.name);
            for element in (nesting.unfold)(record.take_all()) {
                flat.set_element(element);
                interpreter.hand_on(Record::Fields(&mut flat, record.place()), true, counter, &mut add)?;
            }
        }
        Ok(())
    }

    /// After the last pass over the file, says how it was understood, and what was guessed or passed over.
    pub fn report(self, input: &mut Input, job: &Job) {
        let Interpreter { descriptions, nesting, records, is_guessed, .. } = self.interpreter;
        input.is_empty = records == 0;
        input.detected = vec![self.records.describe()];
        if let Some(name) = nesting {
            input.detected[0] += &format!(" ({name})");
        }
        input.detected.extend(descriptions);
        if is_guessed && Format::of(&input.path).is_some() {
            job.warn(format!(
                "{} has no known header, so its rows were read as triples; if the first is a header, \
                 use WITH source_column = \"…\", target_column = \"…\"",
                input.path.display()
            ));
        }
        for note in self.records.notes() {
            job.warn(note);
        }
    }
}

impl Interpreter<'_> {
    fn hand_on(
        &mut self,
        record: Record,
        is_unfolded: bool,
        counter: &mut RowCounter,
        add: &mut impl FnMut(&mut Row) -> Result<()>,
    ) -> Result<()> {
        let shape = (record.shape(), is_unfolded);
        let layout = match &self.current {
            Some((current, layout)) if *current == shape => layout,
            _ => match self.layout(&record) {
                Ok(layout) => &self.current.insert((shape, layout)).1,
                Err(fault) if self.is_uniform => return Err(fault),
                Err(fault) => return self.skip_unreadable(fault, counter),
            },
        };
        let mut row = Row { record, layout, lacks_header: self.lacks_header };
        match add(&mut row) {
            Ok(()) => Ok(()),
            Err(fault) if self.is_guessed && self.records == 1 => Err(no_header(&row.record, fault)),
            Err(fault) => counter.skip(fault),
        }
    }

    fn skip_unreadable(&self, fault: Error, counter: &mut RowCounter) -> Result<()> {
        if self.was_read { Ok(()) } else { counter.skip(fault) }
    }

    fn layout(&mut self, record: &Record) -> Result<Layout> {
        let holds = match (self.holds, Holds::of_section(record.section())) {
            (Holds::Either, holds) | (holds, Holds::Either) => holds,
            (stated, listed) if stated == listed => stated,
            _ => {
                let message = format!("{} holds a whole graph", record.place().whole());
                return Err(Error::invalid(message).with_help("load it with IMPORT FROM"));
            }
        };
        let layout = match Layout::of(&Heading::of(record), holds, self.mapping) {
            Ok(layout) => layout,
            Err(missing) if self.is_guessed => return Err(no_header(record, record.place().error(missing))),
            Err(missing) => {
                let help = format!("the columns are {}", record.columns().join(", "));
                return Err(record.place().error(missing).with_help(help));
            }
        };
        if self.descriptions.len() < DESCRIBED_LAYOUTS {
            let description = layout.describe(record.columns());
            if !self.descriptions.contains(&description) {
                self.descriptions.push(description);
            }
        }
        Ok(layout)
    }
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
