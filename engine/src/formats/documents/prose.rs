//! Writes the text of marked-up documents with the few marks of Markdown that chunking and titles look for.

use super::Converted;
use super::grid::Grid;
use crate::text::outline::{Layout, Outline};
use crate::text::sentence::list_mark;

/// How many times as long as the rest of a text its repeated cells may be.
const MAX_REPEATS: usize = 20;

#[derive(Default)]
pub(super) struct Prose {
    text: String,
    /// What must stand before the next word, if there is a next word: line breaks, a space, and a block's mark.
    breaks: usize,
    space: bool,
    mark: String,
    /// How many table cells are open. A row stays on one line, whatever blocks its cells hold.
    cells: usize,
    /// The cells of the outermost table.
    grid: Grid,
    /// How many bytes of the text repeat cells that span rows.
    repeated: usize,
    /// The anchors of headings, by their bytes in the text, and that of the heading which is being opened.
    anchors: Vec<(usize, String)>,
    anchor: Option<String>,
}

impl Prose {
    /// Adds running text, in which any white space is one space.
    pub fn words(&mut self, text: &str) {
        for (at, word) in text.split(char::is_whitespace).enumerate() {
            self.space |= at > 0;
            if !word.is_empty() {
                self.verbatim(&word.replace('\u{AD}', ""));
            }
        }
    }

    /// Adds a superscript, so that 10⁶ is not read as 106. The ending of "1st" stays joined.
    pub fn raised(&mut self, text: &str) {
        let inner = text.trim();
        let is_ending =
            self.text.ends_with(|c: char| c.is_ascii_digit()) && ["st", "nd", "rd", "th"].contains(&inner);
        if is_ending || !inner.contains(char::is_alphanumeric) {
            self.words(text);
        } else if inner.contains([' ', '+']) {
            self.words(&format!("^({inner})"));
        } else {
            self.words(&format!("^{}", text.trim_start()));
        }
    }

    pub fn verbatim(&mut self, text: &str) {
        if self.cells > 0 {
            self.grid.add_word(text, self.space);
        }
        if !self.text.is_empty() {
            self.text.push_str(if self.breaks == 0 && self.space { " " } else { &"\n\n"[..self.breaks] });
        }
        if let Some(anchor) = self.anchor.take()
            && self.mark.starts_with('#')
        {
            self.anchors.push((self.text.len(), anchor));
        }
        self.text.extend([self.mark.as_str(), text]);
        self.mark.clear();
        (self.breaks, self.space) = (0, false);
    }

    pub fn line(&mut self) {
        self.space = true;
        if self.cells == 0 {
            self.breaks = self.breaks.max(1);
        }
    }

    pub fn paragraph(&mut self) {
        self.line();
        // The first paragraph of a list's item stays with its mark.
        if self.cells == 0 && self.mark.is_empty() {
            self.breaks = 2;
        }
    }

    pub fn heading(&mut self, level: usize) {
        self.end_block();
        self.open(&("#".repeat(level.clamp(1, 6)) + " "));
    }

    /// Gives the heading that was just opened an anchor.
    pub fn anchor(&mut self, anchor: Option<&str>) {
        self.anchor = anchor.map(str::to_owned);
    }

    /// Opens an item of a list, with its number if it has one.
    pub fn item(&mut self, number: Option<&str>) {
        self.line();
        match number {
            Some(number) if self.cells > 0 => self.words(&format!("{number} ")),
            Some(number) if list_mark(&format!("{number} ")).is_some() => self.open(&format!("{number} ")),
            Some(number) => self.open(&format!("- {number} ")),
            None => self.open("- "),
        }
    }

    fn open(&mut self, mark: &str) {
        if self.cells == 0 {
            mark.clone_into(&mut self.mark);
        }
    }

    /// Ends an item or a row. One that had no text leaves no mark.
    pub fn end_line(&mut self) {
        self.open("");
        self.line();
    }

    /// Likewise, for a heading or a paragraph.
    pub fn end_block(&mut self) {
        self.end_line();
        self.paragraph();
    }

    pub fn open_cell(&mut self) {
        self.add_spanned_cells();
        self.mark.push_str("| ");
        self.space = true;
        self.cells += 1;
    }

    /// Says how many columns and rows the open cell takes.
    pub fn span(&mut self, columns: usize, rows: usize) {
        if self.cells == 1 {
            self.grid.set_span(columns, rows);
        }
    }

    /// Fills the open cell, which is merged with the one above.
    pub fn repeat_cell_above(&mut self) {
        if self.cells == 1 {
            self.repeat(&self.grid.text_above());
        }
    }

    pub fn close_cell(&mut self) {
        if self.cells == 1 {
            self.mark += &"| ".repeat(self.grid.close_cell());
        }
        self.cells = self.cells.saturating_sub(1);
    }

    pub fn end_row(&mut self) {
        if self.cells == 0 {
            self.add_spanned_cells();
            self.grid.end_row();
        }
        self.end_line();
    }

    pub fn end_table(&mut self) {
        if self.cells == 0 {
            self.grid = Grid::default();
        }
        self.end_block();
    }

    fn add_spanned_cells(&mut self) {
        while self.cells == 0
            && let Some(text) = self.grid.next_spanned()
        {
            self.mark.push_str("| ");
            self.space = true;
            self.repeat(&text);
        }
    }

    /// Repeats may make up most of a text, but a small file must not grow without bound.
    fn repeat(&mut self, text: &str) {
        if self.repeated <= MAX_REPEATS * (self.text.len() - self.repeated) {
            let before = self.text.len();
            self.words(text);
            self.repeated += self.text.len() - before;
        }
    }

    /// The text, with its first heading as the title.
    pub fn into_converted(self) -> Converted {
        let mut layout = Layout::default();
        let mut line = 0;
        let mut counted = 0;
        for (byte, anchor) in self.anchors {
            line += self.text[counted..byte].matches('\n').count();
            counted = byte;
            layout.anchors.push((line, anchor));
        }
        let title = Outline::of(&self.text, &layout).sections.into_iter().next().map(|first| first.title);
        Converted { title, text: self.text, layout, ..Converted::default() }
    }
}
