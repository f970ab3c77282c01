//! Breaks prose at spaces, so that it fits the terminal. Without one, lines stay whole.

use console::Term;
use textwrap::{Options, WordSplitter};

use super::printable;

/// Longer lines are hard to read, however wide the terminal is.
const WIDEST: usize = 120;

/// `text` as it fits after an `indent`, which every line but the first is given.
pub fn wrapped(text: &str, indent: &str) -> String {
    within(text, Term::stdout().size_checked().map(|(_, columns)| usize::from(columns).min(WIDEST)), indent)
}

fn within(text: &str, width: Option<usize>, indent: &str) -> String {
    let room = width.map_or(usize::MAX, |width| width.saturating_sub(indent.len()));
    // A path or an address stays whole, so that it can be copied.
    let options = Options::new(room).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&printable(text), options).join(&format!("\n{indent}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_breaks_at_spaces_and_only_in_a_terminal() {
        assert_eq!(within("one two three\nfour", Some(9), "  "), "one two\n  three\n  four");
        assert_eq!(within("unbreakable \u{1b}[2Jword", Some(0), ""), "unbreakable\nword");
        assert_eq!(within("one two three", None, "  "), "one two three");
    }
}
