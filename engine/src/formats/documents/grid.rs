//! Keeps the cells of a table in their columns where some span several rows or columns.

/// In how many columns spans are followed, and how many bytes of a cell are repeated below it.
const MAX_COLUMNS: usize = 64;
const MAX_REPEAT_LENGTH: usize = 200;

#[derive(Default)]
pub(super) struct Grid {
    /// By column, the latest cell.
    above: Vec<Cell>,
    column: usize,
    open: Cell,
}

#[derive(Clone, Default)]
struct Cell {
    text: String,
    /// How many further columns and rows it takes.
    more_columns: usize,
    more_rows: usize,
}

impl Grid {
    pub fn set_span(&mut self, columns: usize, rows: usize) {
        self.open.more_columns = columns.clamp(1, MAX_COLUMNS) - 1;
        self.open.more_rows = rows.saturating_sub(1);
    }

    pub fn add_word(&mut self, word: &str, after_space: bool) {
        let text = &mut self.open.text;
        if text.len() + word.len() < MAX_REPEAT_LENGTH {
            if after_space && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(word);
        }
    }

    /// Ends the open cell, and says how many further columns it takes.
    pub fn close_cell(&mut self) -> usize {
        let cell = std::mem::take(&mut self.open);
        let start = self.column;
        let more_columns = cell.more_columns;
        self.column += 1 + more_columns;
        if self.column <= MAX_COLUMNS {
            self.above.resize(self.above.len().max(self.column), Cell::default());
            self.above[start..self.column].fill(Cell { more_rows: cell.more_rows, ..Cell::default() });
            self.above[start] = cell;
        }
        more_columns
    }

    pub fn text_above(&self) -> String {
        self.above.get(self.column).map(|cell| cell.text.clone()).unwrap_or_default()
    }

    /// The text of the cell above, if that reaches down into the next column of this row.
    pub fn next_spanned(&mut self) -> Option<String> {
        let cell = self.above.get_mut(self.column).filter(|cell| cell.more_rows > 0)?;
        cell.more_rows -= 1;
        self.column += 1;
        Some(cell.text.clone())
    }

    pub fn end_row(&mut self) {
        // A short row has not reached these.
        for cell in self.above.iter_mut().skip(self.column) {
            cell.more_rows = cell.more_rows.saturating_sub(1);
        }
        self.column = 0;
    }
}
