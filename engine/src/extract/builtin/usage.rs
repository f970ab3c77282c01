//! How a document writes its words, which tells a name from a common word that only opens a sentence or a heading.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashSet;

use crate::extract::facts::Name;
use crate::text::lexicon::{self, Class};
use crate::text::words::{Gap, Shape, Words};

/// The words that follow a verb, as in "Returns the", and seldom a name that opens a sentence.
#[rustfmt::skip]
const AFTER_VERBS: [&str; 18] = [
    "a", "all", "an", "any", "each", "how", "if", "it", "its", "my", "our", "that", "the", "these", "this", "to", "whether",
    "your",
];

pub(super) struct Usage<'a> {
    texts: &'a [Words<'a>],
    /// The words that they write in lower case, and those that they give a capital inside a sentence.
    cases: OnceCell<[HashSet<&'a str>; 2]>,
}

impl<'a> Usage<'a> {
    pub fn of(texts: &'a [Words<'a>]) -> Self {
        Self { texts, cases: OnceCell::new() }
    }

    fn cases(&self) -> &[HashSet<&'a str>; 2] {
        self.cases.get_or_init(|| {
            let [mut lower, mut capital] = <[HashSet<&str>; 2]>::default();
            for words in self.texts {
                for (at, word) in words.iter().enumerate() {
                    let is_alone = || {
                        words[at - 1].shape == Shape::Lower
                            && !words.get(at + 1).is_some_and(|next| next.is_proper())
                    };
                    if word.is_common() {
                        lower.insert(words.word(at));
                    } else if word.shape == Shape::Capital && word.gap == Gap::Space && is_alone() {
                        capital.insert(words.word(at));
                    }
                }
            }
            [lower, capital]
        })
    }

    /// Whether a folded word is only ever a common one here.
    pub fn is_common(&self, word: &str) -> bool {
        let [lower, capital] = self.cases();
        lower.contains(word) && !capital.contains(word)
    }

    /// Whether the word at `at`, which stands alone and has its capital from its place, is a name all the same.
    pub fn is_name(&self, words: &Words, at: usize) -> bool {
        let word = words.word(at);
        if self.cases()[1].contains(word) {
            return true;
        }
        let is_inflected = word.len() > 5 && ["ing", "ly", "ed"].iter().any(|ending| word.ends_with(ending));
        let is_verb = words.gap(at + 1) == Gap::Space && AFTER_VERBS.contains(&words.word(at + 1));
        !(is_inflected || is_verb || self.is_common(word))
    }

    /// Whether a heading is one common word, which has its capital from its place.
    pub fn is_common_heading(&self, heading: &Name) -> bool {
        is_capitalised(&heading.spelling) && self.is_common(&heading.key)
    }
}

/// Whether these words name more than a part of their document, as "Examples", "Table 2" or "Monday" do.
pub(super) fn tells_subject(words: &Words, mut run: Range<usize>) -> bool {
    let is_signpost = |at: usize| lexicon::is_signpost(words.word(at)) || words[at].class == Class::Calendar;
    let is_small = |at: usize| words[at].class == Class::Function || words[at].shape == Shape::Number;
    !(run.clone().any(is_signpost) && run.all(|at| is_signpost(at) || is_small(at)))
}

/// Whether a word has one capital, at its start.
pub(super) fn is_capitalised(word: &str) -> bool {
    let mut letters = word.chars();
    letters.next().is_some_and(char::is_uppercase) && letters.all(char::is_lowercase)
}
