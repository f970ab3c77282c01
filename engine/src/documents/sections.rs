//! Reads a stored document back: its outline, or one of its sections.

use clewdb_storage::{View, analyzer};

use super::{Document, find};
use crate::text::outline::{Outline, spell_path};
use crate::{Error, Output, Result, Value};

const COLUMNS: [&str; 6] = ["section", "level", "anchor", "line", "byte_start", "byte_end"];

/// A document with its outline.
pub(crate) struct Sections {
    pub document: Document,
    pub outline: Outline,
}

impl Sections {
    pub fn of(view: &View, id: &str) -> Result<Self> {
        let document = find(view, id)?.document;
        Ok(Self { outline: Outline::of(&document.text, &document.layout), document })
    }

    pub fn path(&self, section: usize) -> String {
        spell_path(&self.outline.path(Some(section)))
    }

    pub fn text(&self, section: usize) -> &str {
        self.document.text[self.outline.sections[section].bytes.clone()].trim_end()
    }

    /// The line of the file that a section starts on, from 1.
    pub fn line(&self, section: usize) -> Option<usize> {
        self.document.layout.first_line.map(|first| first + self.outline.sections[section].line + 1)
    }

    /// The sections with this anchor or title, or whose path ends so. There is at least one.
    pub fn named(&self, name: &str) -> Result<Vec<usize>> {
        let sections = &self.outline.sections;
        let wanted = analyzer::fold(name.trim());
        let is_named = |&place: &usize| {
            let path = analyzer::fold(&self.path(place));
            path.strip_suffix(&wanted).is_some_and(|outer| outer.is_empty() || outer.ends_with(" > "))
                || sections[place].anchor.as_deref() == Some(name.trim_start_matches('#'))
        };
        let found = Vec::from_iter((0..sections.len()).filter(is_named));
        if found.is_empty() {
            let error = Error::invalid(format!("{:?} has no section {name:?}", self.document.id));
            let titles = sections.iter().map(|section| section.title.as_str());
            return Err(error.suggest(name, titles, "SHOW OUTLINE OF the document lists them all"));
        }
        Ok(found)
    }

    fn row(&self, place: usize) -> Vec<Value> {
        let section = &self.outline.sections[place];
        vec![
            self.path(place).into(),
            self.outline.lineage(Some(place)).count().into(),
            section.anchor.clone().into(),
            self.line(place).into(),
            section.bytes.start.into(),
            (section.bytes.start + self.text(place).len()).into(),
        ]
    }

    /// `SHOW OUTLINE`.
    pub fn show_outline(&self) -> Output {
        Output::table(COLUMNS, (0..self.outline.sections.len()).map(|place| self.row(place)).collect())
    }

    /// `SHOW SECTION`.
    pub fn show(&self, name: &str) -> Result<Output> {
        let row = |place| [self.row(place), vec![self.text(place).into()]].concat();
        Ok(Output::table(
            COLUMNS.into_iter().chain(["text"]),
            self.named(name)?.into_iter().map(row).collect(),
        ))
    }
}
