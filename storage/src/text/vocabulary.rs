//! Gives each term of a segment a number. Each distinct spelling is folded and stemmed once.

use std::ops::Range;

use foldhash::HashMap;

use super::analyzer::{self, Language, Token};

/// Marks an entry that is a place in [`Vocabulary::split_words`], and no term's number.
const HAS_PARTS: u32 = 1 << 31;

#[derive(Default)]
pub(super) struct Vocabulary {
    pub terms: HashMap<String, u32>,
    /// Spellings of up to 16 bytes, padded with zeros: nearly all, and they compare without following a pointer.
    short: HashMap<[u64; 2], u32>,
    long: HashMap<Box<str>, u32>,
    /// The terms of each word that is indexed by its parts too.
    split_words: Vec<Box<[u32]>>,
    stems: HashMap<Language, HashMap<Box<str>, Box<[u32]>>>,
}

fn number(terms: &mut HashMap<String, u32>, term: String) -> u32 {
    let next = terms.len() as u32;
    *terms.entry(term).or_insert(next)
}

impl Vocabulary {
    pub fn number(&mut self, term: String) -> u32 {
        number(&mut self.terms, term)
    }

    /// Shows `visit` the terms of the token at these `bytes` of `text`.
    #[inline]
    pub fn terms_of(&mut self, text: &str, bytes: Range<usize>, token: Token, mut visit: impl FnMut(u32)) {
        let Self { short, long, terms, split_words, .. } = self;
        let (rest, len) = (&text.as_bytes()[bytes.start..], bytes.len());
        let mut learn = || {
            let spelling = &text[bytes.clone()];
            let whole = number(terms, analyzer::term(spelling));
            let parts = if token == Token::Word { analyzer::camel_parts(spelling) } else { Vec::new() };
            if parts.is_empty() {
                return whole;
            }
            let parts = parts.into_iter().map(|part| number(terms, analyzer::term(part)));
            split_words.push(parts.chain([whole]).collect());
            HAS_PARTS | (split_words.len() as u32 - 1)
        };
        let entry = if len > 16 {
            let spelling = &text[bytes.clone()];
            long.get(spelling).copied().unwrap_or_else(|| *long.entry(spelling.into()).or_insert(learn()))
        } else {
            let first = rest.first_chunk().copied();
            let first = first.unwrap_or_else(|| std::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
            let padded = u128::from_le_bytes(first) & (u128::MAX >> (128 - 8 * len));
            *short.entry([padded as u64, (padded >> 64) as u64]).or_insert_with(learn)
        };
        if entry & HAS_PARTS == 0 {
            visit(entry);
        } else {
            self.split_words[(entry ^ HAS_PARTS) as usize].iter().copied().for_each(visit);
        }
    }

    /// Shows `visit` the terms that `word` has in a `language`.
    pub fn stems_of(&mut self, language: Language, word: &str, visit: impl FnMut(u32)) {
        let known = self.stems.entry(language).or_default();
        if !known.contains_key(word) {
            let mut numbers = Vec::new();
            language.stems(word, |stem| numbers.push(number(&mut self.terms, stem)));
            known.insert(word.into(), numbers.into());
        }
        known[word].iter().copied().for_each(visit);
    }
}
