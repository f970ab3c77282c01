//! Positions in a script, for error messages.

/// Where a piece of text starts in its script.
#[derive(Clone, Default)]
pub struct Origin {
    pub name: Option<String>,
    lines_before: usize,
    columns_before: usize,
}

impl Origin {
    /// The start of the script with this name.
    pub fn start_of(name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..Self::default() }
    }

    /// The line and column, counted from 1, just past `text` if that starts here.
    pub fn position_after(&self, text: &str) -> (usize, usize) {
        let column = match text.rsplit_once('\n') {
            Some((_, last)) => last.chars().count(),
            None => self.columns_before + text.chars().count(),
        };
        (self.lines_before + text.matches('\n').count() + 1, column + 1)
    }

    pub fn advance(&mut self, text: &str) {
        let (line, column) = self.position_after(text);
        (self.lines_before, self.columns_before) = (line - 1, column - 1);
    }
}
