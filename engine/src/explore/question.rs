//! A question, as search terms and as a row of words in which names can be looked up.

use std::ops::Range;

use clewdb_storage::analyzer::{self, Languages, Term};
use foldhash::HashMap;

use crate::Result;
use crate::operators::search_terms;
use crate::rank::terms::Wanted;
use crate::scope::Scope;
use crate::text::lexicon::Class;
use crate::text::words::{Gap, Shape, Words};

/// The most words of a name that a question is searched for.
const MAX_NAME_LENGTH: usize = 14;
/// How far into a question its question word is looked for.
const OPENING_WORDS: usize = 4;
/// The words that ask for a number after "how".
const MEASURES: [&str; 8] = ["big", "far", "large", "long", "many", "much", "often", "old"];
/// Function words of questions that never begin a name, and the parts of contractions such as "don't".
#[rustfmt::skip]
const SMALL_WORDS: [&str; 22] = [
    "am", "him", "me", "might", "must", "please", "shall", "us", "aren", "couldn", "didn", "doesn", "don", "isn",
    "shouldn", "wasn", "d", "ll", "m", "re", "t", "ve",
];

#[derive(Clone, Copy, Default)]
pub(crate) struct TermUse {
    /// Whether it is written as a name, a number or a part of an identifier.
    pub is_name: bool,
    pub is_function_word: bool,
}

pub(crate) struct Question<'a> {
    pub text: &'a str,
    pub words: Words<'a>,
    /// The distinct terms that SEARCH would use: those of its words, and those of its compounds.
    pub terms: Vec<Term>,
    pub compounds: Vec<Term>,
    /// The bytes of each use of a term, and its place in `terms`.
    uses: Vec<(Range<usize>, usize)>,
    /// Whether it gives names a capital. If not, lower case says nothing against a name.
    cased: bool,
}

impl<'a> Question<'a> {
    /// With its words as they are written, in English.
    pub fn new(text: &'a str) -> Self {
        Self::of_terms(text, analyzer::search_terms(text, Languages::default()), Languages::default())
    }

    /// With the forms that its words may have in the database, by language or by alias.
    pub fn put_to(scope: Scope<'_>, text: &'a str) -> Result<Self> {
        let languages = Languages::of_question(text) & scope.view.languages()?;
        Ok(Self::of_terms(text, search_terms(scope, text)?, languages))
    }

    fn of_terms(text: &'a str, terms: Vec<Term>, languages: Languages) -> Self {
        let words = Words::in_languages(text, languages);
        let (compounds, terms): (Vec<_>, Vec<_>) = terms.into_iter().partition(|term| term.is_compound);
        let numbers: HashMap<&str, usize> = terms.iter().map(|term| term.stem.as_str()).zip(0..).collect();
        let mut uses = Vec::new();
        analyzer::words(text, |bytes| {
            if let Some(&term) = numbers.get(analyzer::term(&text[bytes.clone()]).as_str()) {
                uses.push((bytes, term));
            }
        });
        let cased = words.iter().skip(1).any(|word| word.is_proper());
        Self { text, words, terms, compounds, uses, cased }
    }

    /// The stems of its terms.
    pub fn stems(&self) -> impl Iterator<Item = &String> {
        self.terms.iter().map(|term| &term.stem)
    }

    pub fn has_stem(&self, stem: &str) -> bool {
        self.stems().any(|asked| asked == stem)
    }

    /// A term as the question writes it.
    pub fn spelling(&self, term: usize) -> String {
        let written =
            self.uses.iter().find(|(_, used)| *used == term).map(|(bytes, _)| &self.text[bytes.clone()]);
        written.unwrap_or(&self.terms[term].stem).to_owned()
    }

    /// How the question uses each of its terms.
    pub fn term_uses(&self) -> Vec<TermUse> {
        let mut uses = vec![TermUse::default(); self.terms.len()];
        for (at, word) in self.words.iter().enumerate() {
            let follows_how =
                at > 0 && self.words.word(at - 1) == "how" && MEASURES.contains(&self.words.word(at));
            let is_function_word = word.class == Class::Function
                || SMALL_WORDS.contains(&self.words.word(at))
                || follows_how
                || self.defining_word() == Some(at);
            let is_capital =
                word.shape == Shape::Capital && word.gap != Gap::Sentence && !self.words.is_letter(at);
            let is_joined =
                self.text[..word.bytes.start].ends_with('_') || self.text[word.bytes.end..].starts_with('_');
            for term in self.terms_in(&(at..at + 1)) {
                uses[term].is_name |= is_capital || is_joined || word.shape == Shape::Number;
                uses[term].is_function_word = is_function_word && !uses[term].is_name;
            }
        }
        uses
    }

    /// The place of the "defined" in "Where is `parse` defined?", or of the like.
    fn defining_word(&self) -> Option<usize> {
        let last = self.words.len().checked_sub(1)?;
        let is_last = ["defined", "declared", "implemented", "definition"].contains(&self.words.word(last));
        let opens = |&at: &usize| {
            ["definition", "implementation"].contains(&self.words.word(at)) && self.words.word(at + 1) == "of"
        };
        (0..last.min(OPENING_WORDS + 1)).find(opens).or(is_last.then_some(last))
    }

    /// The words that may name a definition in source code: those written as code is, or any that it says is defined.
    pub fn identifiers(&self) -> Vec<String> {
        let defining = self.defining_word().map(|at| self.words.written(at..at + 1));
        let written = self.text.split(|c: char| !(c.is_alphanumeric() || "_`(".contains(c))).skip(1);
        let mut written = Vec::from_iter(written.filter(|&word| !word.is_empty() && Some(word) != defining));
        let is_code = |word: &&str| word.contains(['_', '`', '(']) || word.contains(char::is_uppercase);
        if defining.is_none() || written.iter().any(is_code) {
            written.retain(is_code);
        } else {
            written.retain(|word| !["is", "are", "the", "of", "function", "class", "method"].contains(word));
        }
        written.into_iter().map(|word| word.trim_matches(['`', '(']).to_owned()).collect()
    }

    pub fn wanted(&self) -> Wanted {
        if self.defining_word().is_some() {
            return Wanted::Definition;
        }
        for at in 0..self.words.len().min(OPENING_WORDS) {
            match (self.words.word(at), self.words.word(at + 1)) {
                ("when", _) if at == 0 => return Wanted::Number,
                ("who" | "whom" | "where", _) if at == 0 => return Wanted::Name,
                ("how", measure) if MEASURES.contains(&measure) => return Wanted::Number,
                ("what" | "which", "year" | "date" | "percentage" | "age") => return Wanted::Number,
                _ => {}
            }
        }
        Wanted::Anything
    }

    /// The terms that a run of words uses.
    pub fn terms_in(&self, run: &Range<usize>) -> impl Iterator<Item = usize> {
        let start = self.words[run.start].bytes.start;
        let end = self.words[run.end - 1].bytes.end;
        let later = &self.uses[self.uses.partition_point(|(bytes, _)| bytes.start < start)..];
        later.iter().take_while(move |(bytes, _)| bytes.end <= end).map(|(_, term)| *term)
    }

    /// Every run of words that is short enough for a name.
    pub fn all_runs(&self) -> impl Iterator<Item = Range<usize>> {
        let count = self.words.len();
        (0..count).flat_map(move |start| {
            (start + 1..=count.min(start + MAX_NAME_LENGTH)).map(move |end| start..end)
        })
    }

    /// Every run of words that might be a name.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        // Where names have capitals, none starts or ends with a small word, but for "the".
        let is_small = |at: usize| {
            self.cased && self.words[at].shape == Shape::Lower && analyzer::is_stop_word(self.words.word(at))
        };
        self.all_runs().filter(move |run| {
            (!is_small(run.start) || self.words.word(run.start) == "the")
                && (!is_small(run.end - 1) || self.words.word(run.end - 1) == "s")
        })
    }

    /// Whether a run of words is written as this question writes names.
    pub fn reads_as_name(&self, run: &Range<usize>) -> bool {
        let marked = |at: usize| match self.words[at].shape {
            Shape::Capital => at > 0 || self.words[at].is_proper(),
            shape => shape == Shape::Caseless,
        };
        !self.cased || run.clone().any(marked)
    }
}

/// Whether two terms are forms of one word that stemming leaves apart, such as "direct" and "director".
pub(crate) fn akin(a: &str, b: &str) -> bool {
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let short = a.len().min(b.len());
    let long = a.len().max(b.len());
    a == b || (shared >= 3 && shared == short && long <= short + 3) || (shared >= 4 && long <= shared + 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lower_case_counts_against_a_name_only_where_names_have_capitals() {
        assert!(!Question::new("Which ferry serves Marrow?").reads_as_name(&(1..2)));
        assert!(Question::new("Which ferry serves marrow?").reads_as_name(&(1..2)));
    }

    #[test]
    fn words_with_one_root_are_akin() {
        assert!(akin("direct", "director") && akin("writer", "written") && akin("act", "actor"));
        assert!(!akin("gene", "genre") && !akin("star", "starvation"));
    }
}
