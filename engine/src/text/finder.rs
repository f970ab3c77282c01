//! Tells which of a query's terms a word of a text is, as the index would.

use clewdb_storage::analyzer::{self, Term};

/// Stemming is slow, so only words that begin like a term are stemmed.
pub(crate) struct TermFinder {
    terms: Vec<Term>,
    /// By their first byte, if that is ASCII.
    beginnings: Vec<(u8, Box<[u8]>)>,
    initials: u128,
}

impl TermFinder {
    pub fn new(terms: &[Term]) -> Self {
        let all = terms.iter().flat_map(Term::beginnings);
        let mut beginnings = Vec::from_iter(
            all.filter_map(|start| Some((*start.first().filter(|byte| byte.is_ascii())?, start.into()))),
        );
        beginnings.dedup();
        let initials = beginnings.iter().fold(0, |initials, (initial, _)| initials | 1 << initial);
        Self { terms: terms.to_vec(), beginnings, initials }
    }

    /// False only for a token that is certain to be no term.
    pub fn may_match(&self, token: &str) -> bool {
        let bytes = token.as_bytes();
        let initial = bytes[0].to_ascii_lowercase();
        if !bytes[1..].iter().all(u8::is_ascii_lowercase) || !initial.is_ascii() {
            // The parts of a word in camel case begin elsewhere, and folding changes what is not ASCII.
            let is_camel_case =
                bytes[1..].iter().any(u8::is_ascii_uppercase) && bytes.iter().any(u8::is_ascii_lowercase);
            let is_version = initial == b'v' && bytes.get(1).is_some_and(u8::is_ascii_digit);
            return !token.is_ascii() || is_camel_case || is_version || self.initials & 1 << initial != 0;
        }
        let begins = |(letter, start): &(u8, Box<[u8]>)| {
            *letter == initial
                && bytes.get(..start.len()).is_some_and(|written| written.eq_ignore_ascii_case(start))
        };
        self.initials & 1 << initial != 0 && self.beginnings.iter().any(begins)
    }

    /// The places of the terms that a word or compound is.
    pub fn find(&self, token: &str) -> Vec<usize> {
        if !self.may_match(token) {
            return Vec::new();
        }
        let indexed = analyzer::indexed_terms(token, &self.terms);
        let is_term =
            |&place: &usize| self.terms[place].equals().any(|form| indexed.iter().any(|term| term == form));
        (0..self.terms.len()).filter(is_term).collect()
    }
}
