//! Text as a row of words, each with its letter case and the punctuation before it.
//!
//! The words are those of the text index, so the index finds every text that spells a name. They are also
//! kept folded and joined in one string, so that the key of any run of words is a slice of it:
//! "Brontë's  Café" has the key `bronte s cafe`.

use std::ops::{Deref, Range};

use clewdb_storage::analyzer::{self, Languages};

use super::lexicon::{self, Class};

/// How a word is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Lower,
    /// Holds a capital letter: "Paris", "iPhone", "3M".
    Capital,
    /// Starts with a digit.
    Number,
    /// In a script without capitals.
    Caseless,
}

/// What stands between a word and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    Space,
    /// A hyphen, an ampersand or the stop of an abbreviation: both words belong to one name.
    Joint,
    Apostrophe,
    Comma,
    Quote,
    Open,
    Close,
    Other,
    /// The word starts a sentence, a heading, an item of a list or a cell of a table.
    Sentence,
}

#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub bytes: Range<usize>,
    folded: Range<usize>,
    pub shape: Shape,
    pub gap: Gap,
    pub class: Class,
}

impl Word {
    /// Whether it has a capital that its place in a sentence or a heading would not explain alone.
    pub fn is_proper(&self) -> bool {
        self.shape == Shape::Capital && self.class != Class::Function
    }

    /// Whether it is a common noun, a verb or the like.
    pub fn is_common(&self) -> bool {
        self.shape == Shape::Lower && self.class == Class::Open
    }
}

/// A text and its words. In a script without spaces, each character is a word.
pub(crate) struct Words<'a> {
    text: &'a str,
    folded: String,
    words: Vec<Word>,
}

impl<'a> Words<'a> {
    pub fn new(text: &'a str) -> Self {
        let folded = String::with_capacity(text.len());
        let words = Vec::with_capacity(text.len() / 5);
        let mut all = Self { text, folded, words };
        // The index announces a pair of unspaced characters just before the second of them.
        let mut unspaced = false;
        analyzer::words(text, |bytes| match all.words.last() {
            Some(last) if bytes.start < last.bytes.end => unspaced = true,
            _ => all.push(bytes, std::mem::take(&mut unspaced)),
        });
        all
    }

    /// The same for a text in these `languages`, whose function words are no part of a name, whatever their capitals.
    pub fn in_languages(text: &'a str, languages: Languages) -> Self {
        let mut all = Self::new(text);
        if languages.is_empty() {
            return all;
        }
        for word in &mut all.words {
            if languages.has_function_word(&text[word.bytes.clone()].to_lowercase()) {
                word.shape = Shape::Lower;
                if word.class != Class::Particle {
                    word.class = Class::Function;
                }
            }
        }
        all
    }

    fn push(&mut self, bytes: Range<usize>, unspaced: bool) {
        let written = &self.text[bytes.clone()];
        if !self.words.is_empty() && !unspaced {
            self.folded.push(' ');
        }
        let start = self.folded.len();
        let capital = if written.is_ascii() {
            self.folded.push_str(written);
            self.folded[start..].make_ascii_lowercase();
            written.bytes().any(|byte| byte.is_ascii_uppercase())
        } else {
            self.folded.extend(analyzer::fold(written).split(' '));
            written.contains(char::is_uppercase)
        };
        let shape = match written.chars().next() {
            _ if capital => Shape::Capital,
            Some(first) if first.is_lowercase() => Shape::Lower,
            Some(first) if first.is_numeric() => Shape::Number,
            _ => Shape::Caseless,
        };
        let class = lexicon::class(&self.folded[start..]);
        let gap = self.gap_before(&bytes, shape, class);
        self.words.push(Word { bytes, folded: start..self.folded.len(), shape, gap, class });
    }

    fn gap_before(&self, word: &Range<usize>, shape: Shape, class: Class) -> Gap {
        let Some(last) = self.words.last() else { return Gap::Sentence };
        let between = &self.text[last.bytes.end..word.start];
        if between == " " {
            return Gap::Space;
        }
        if let Some((_, next_line)) = between.split_once('\n') {
            // One line break alone only wraps the text, unless it ends a heading.
            let line = self.text[..last.bytes.end].rsplit('\n').next().unwrap_or_default();
            if next_line.contains(['\n', '#', '-', '*', '|', '>']) || line.starts_with('#') {
                return Gap::Sentence;
            }
        }
        let marks = between.trim();
        let tight = !between.contains(char::is_whitespace);
        if marks == "." {
            let initial = last.shape == Shape::Capital && self.is_letter(self.words.len() - 1);
            let another_initial = word.len() == 1 && self.text[word.end..].starts_with('.');
            let opens_sentence = class == Class::Function && !tight && !another_initial;
            let abbreviated = initial || last.class == Class::Abbreviation;
            if (abbreviated && !opens_sentence) || (tight && shape != Shape::Capital) {
                return Gap::Joint;
            }
        }
        let has = |kind: &[char]| marks.contains(kind);
        match marks {
            "" => Gap::Space,
            "-" | "‐" | "‑" | "&" | "·" => Gap::Joint,
            "–" | "_" | "\\_" if tight => Gap::Joint,
            // "TCP/IP" is one name, and "Ada/Ivo" are two.
            "/" if tight && !self.text[last.bytes.clone()].contains(char::is_lowercase) => Gap::Joint,
            "'" | "’" if tight => Gap::Apostrophe,
            _ if has(&['(', '（']) => Gap::Open,
            _ if has(&['。', '！', '？', '।', '|']) => Gap::Sentence,
            _ if has(&['.', '!', '?']) && !has(&[',']) && shape != Shape::Lower => Gap::Sentence,
            _ if has(&[')', '）']) => Gap::Close,
            _ if has(&[',']) => Gap::Comma,
            _ if has(&['"', '“', '”', '\'', '‘', '’', '`', '«', '»', '*', '[']) => Gap::Quote,
            _ => Gap::Other,
        }
    }

    /// The folded form of one word; empty past the end.
    pub fn word(&self, at: usize) -> &str {
        self.words.get(at).map_or("", |word| &self.folded[word.folded.clone()])
    }

    /// Whether a word is a single character, such as an initial.
    pub fn is_letter(&self, at: usize) -> bool {
        self.word(at).chars().nth(1).is_none()
    }

    /// The gap before a word. The end of the text ends a sentence.
    pub fn gap(&self, at: usize) -> Gap {
        self.words.get(at).map_or(Gap::Sentence, |word| word.gap)
    }

    /// The key that a run of words has as a name.
    pub fn key(&self, run: Range<usize>) -> &str {
        self.ends(run).map_or("", |(first, last)| &self.folded[first.folded.start..last.folded.end])
    }

    /// A run of words as the text writes it.
    pub fn written(&self, run: Range<usize>) -> &'a str {
        self.ends(run).map_or("", |(first, last)| &self.text[first.bytes.start..last.bytes.end])
    }

    fn ends(&self, run: Range<usize>) -> Option<(&Word, &Word)> {
        self.words[run.clone()].first().zip(self.words[run].last())
    }

    /// The key of the whole text.
    pub fn into_key(self) -> String {
        self.folded
    }
}

impl Deref for Words<'_> {
    type Target = [Word];

    fn deref(&self) -> &[Word] {
        &self.words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_ignores_case_accents_and_punctuation() {
        assert_eq!(Words::new("Brontë's  Café!").into_key(), "bronte s cafe");
        assert_eq!(Words::new("A股 平安银行").into_key(), "a 股 平安银行");
    }

    #[test]
    fn the_stop_of_an_initial_ends_no_sentence() {
        let words = Words::new("Dr. J. A. Vane left the U.S. He sailed.\n# Tides\nThey\nturn");
        let starts = (0..words.len()).filter(|&at| words.gap(at) == Gap::Sentence).map(|at| words.word(at));
        assert_eq!(starts.collect::<Vec<_>>(), ["dr", "he", "tides", "they"]);
    }
}
