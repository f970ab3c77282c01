//! Writes the text of marked-up documents with the few marks of Markdown that chunking and titles look for.

use crate::text::sentence::is_heading;

#[derive(Default)]
pub(super) struct Prose {
    text: String,
    /// What must stand before the next word, if there is a next word: line breaks, a space, and a block's mark.
    breaks: usize,
    space: bool,
    mark: String,
    /// How many table cells are open. A row stays on one line, whatever blocks its cells hold.
    cells: usize,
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

    pub fn verbatim(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text.push_str(if self.breaks == 0 && self.space { " " } else { &"\n\n"[..self.breaks] });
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

    pub fn item(&mut self) {
        self.line();
        self.open("- ");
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
        self.mark.push_str("| ");
        self.space = true;
        self.cells += 1;
    }

    pub fn close_cell(&mut self) {
        self.cells = self.cells.saturating_sub(1);
    }

    /// The first heading, and all the text.
    pub fn finish(self) -> (Option<String>, String) {
        let mut in_code = false;
        let heading = self.text.lines().find(|line| {
            in_code ^= line.starts_with("```");
            !in_code && is_heading(line)
        });
        (heading.map(|line| line.trim_start_matches('#').trim().to_owned()), self.text)
    }
}
