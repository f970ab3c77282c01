//! The page that `REPORT` writes: one HTML file that has no script and loads nothing. EVAL and TUNE fill it.

pub(crate) mod chart;

use std::path::Path;

use minijinja::value::Serde;
use serde::Serialize;

use self::chart::Figure;
use crate::formats::export::replace_file;
use crate::{Code, Error, Result};

#[derive(Serialize)]
pub(crate) struct Report {
    title: String,
    blocks: Vec<Block>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Block {
    Heading {
        text: String,
        note: String,
    },
    Text {
        text: String,
    },
    Figures {
        figures: Vec<Figure>,
    },
    /// Each column has its name and its CSS class.
    Table {
        columns: Vec<(String, &'static str)>,
        rows: Vec<Vec<String>>,
    },
}

/// A score as a report shows it.
pub(crate) fn score(score: f64) -> String {
    format!("{score:.3}")
}

/// `text`, cut to what fits a cell or a label.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

impl Report {
    /// Fails now, and not after a long run, if there is no place for the file.
    pub fn check(path: &Path) -> Result<()> {
        let is_html = ["html", "htm"]
            .iter()
            .any(|end| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(end)));
        if !is_html {
            return Err(Error::invalid(format!("{} is no name for a report", path.display()))
                .with_help("end it in .html"));
        }
        replace_file(path, |_| Err(Error::new(Code::Cancelled, "only a check")))
            .or_else(|error| if error.code() == Code::Cancelled { Ok(()) } else { Err(error) })
    }

    pub fn new(title: String) -> Self {
        Self { title, blocks: Vec::new() }
    }

    /// Starts a section. `note` says how to read it.
    pub fn heading(&mut self, text: &str, note: &str) {
        self.blocks.push(Block::Heading { text: text.to_owned(), note: note.to_owned() });
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Text { text: text.into() });
    }

    pub fn figures(&mut self, figures: impl IntoIterator<Item = Result<Figure>>) -> Result<()> {
        self.blocks.push(Block::Figures { figures: figures.into_iter().collect::<Result<_>>()? });
        Ok(())
    }

    /// Columns that are blank throughout are left out.
    pub fn table(
        &mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
        all: impl IntoIterator<Item = Vec<String>>,
    ) {
        let all = Vec::from_iter(all);
        let mut columns = Vec::new();
        let mut rows = vec![Vec::new(); all.len()];
        for (at, name) in
            names.into_iter().enumerate().filter(|(at, _)| all.iter().any(|row| !row[*at].is_empty()))
        {
            let is_number = all.iter().all(|row| row[at].is_empty() || row[at].parse::<f64>().is_ok());
            columns.push((name.into(), if is_number { "number" } else { "text" }));
            for (kept, row) in rows.iter_mut().zip(&all) {
                kept.push(row[at].clone());
            }
        }
        if rows.is_empty() { self.text("None.") } else { self.blocks.push(Block::Table { columns, rows }) }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        // The template's name turns on the escaping of every value.
        let page = minijinja::Environment::new().render_named_str(
            "page.html",
            include_str!("page.html"),
            Serde(self),
        );
        let page = page.map_err(|error| Error::io("write", path, error))?;
        replace_file(path, |out| {
            out.write_all(page.as_bytes()).map_err(|error| Error::io("write", path, error))
        })
    }
}
