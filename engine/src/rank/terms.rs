//! The terms of a question with their weights, and which of them a text holds.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use clewdb_storage::analyzer::{self, Form, Term, Token};
use foldhash::HashMap;

use crate::text::finder::TermFinder;

/// A question is ranked by at most this many terms, its rarest.
pub(crate) const MAX_TERMS: usize = 64;
const MAX_SHOWN: usize = 6;
/// Two terms are a pair if the second comes at most this many words after the first.
const PAIR_REACH: usize = 3;
/// Words that begin with this many letters in common may be forms of one word that stemming leaves apart.
const SHARED_LETTERS: usize = 5;

/// Some of the terms of one question, by their numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TermSet(u64);

impl TermSet {
    pub fn of(term: usize) -> Self {
        Self(1 << term)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let term = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(term)
        })
    }

    /// The sum of `weights`, which are by term, over these terms.
    pub fn sum(self, weights: &[f32]) -> f32 {
        self.iter().map(|term| weights[term]).sum()
    }
}

impl BitOr for TermSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for TermSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for TermSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for TermSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<TermSet> for TermSet {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::default(), BitOr::bitor)
    }
}

/// What a question asks for, where its opening words tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Wanted {
    #[default]
    Anything,
    Number,
    Name,
    /// Where something is defined in source code.
    Definition,
}

impl Wanted {
    /// Whether a text has such a thing, beside the question's own words.
    pub fn is_in(self, found: &Found) -> bool {
        match self {
            Self::Anything | Self::Definition => false,
            Self::Number => found.numbers > 0,
            Self::Name => found.capitals > 0,
        }
    }
}

/// The terms of one question, as one collection of texts sees them.
#[derive(Debug, Default)]
pub(crate) struct Terms {
    /// By term: as the index has it, and as the question writes it.
    pub searched: Vec<Term>,
    pub spellings: Vec<String>,
    /// By term, its rarity. Little is left of it for a word such as "my" or "should".
    pub weights: Vec<f32>,
    /// By term, its weight times how much the texts that hold it repeat it, as they do with their topics.
    pub topic_weights: Vec<f32>,
    /// By term, those that follow it closely in the question, and those that follow it at once.
    pub followers: Vec<TermSet>,
    pub neighbors: Vec<TermSet>,
    /// The terms that are written as a name, a number or an identifier.
    pub names: TermSet,
    /// Terms such as "my" or "should".
    pub function_words: TermSet,
    /// Terms such as `max_wal_size`, whose words are terms too.
    pub compounds: TermSet,
    /// The terms that no text holds.
    pub unknown: TermSet,
    pub wanted: Wanted,
    /// What it may mean as the name of a definition in source code, as it is written.
    pub identifiers: Vec<String>,
    /// The weight of the terms in the text that holds most of them.
    pub best_cover: f32,
    /// How many texts the collection has.
    pub texts: f32,
}

impl Terms {
    /// Notes which terms follow which in `question`.
    pub fn find_pairs(&mut self, question: &str) {
        let count = self.searched.len();
        let mut followers = vec![TermSet::default(); count];
        let mut neighbors = vec![TermSet::default(); count];
        Matcher::new(self).each_word(question, |word| {
            if let Some((before, distance)) = word.pair {
                followers[before] |= word.exact;
                if distance == 1 {
                    neighbors[before] |= word.exact;
                }
            }
        });
        (self.followers, self.neighbors) = (followers, neighbors);
    }

    pub fn all(&self) -> TermSet {
        (0..self.searched.len()).map(TermSet::of).collect()
    }

    /// The few of `terms` that are worth showing as a reason, in the question's order and spelling.
    pub fn most_telling(&self, terms: TermSet) -> Vec<String> {
        let terms = terms - self.compounds;
        let content = terms - self.function_words;
        let mut shown = Vec::from_iter(if content.is_empty() { terms } else { content }.iter());
        shown.sort_by(|&a, &b| self.weights[b].total_cmp(&self.weights[a]));
        shown.truncate(MAX_SHOWN);
        shown.sort_unstable();
        shown.into_iter().map(|term| self.spellings[term].clone()).collect()
    }

    /// The weight of `terms`, as a share of the most that any text holds.
    pub fn cover(&self, terms: TermSet) -> f32 {
        terms.sum(&self.weights) / self.best_cover
    }

    /// The weight of `terms`, as a share of the whole question's.
    pub fn share(&self, terms: TermSet) -> f32 {
        terms.sum(&self.weights) / self.all().sum(&self.weights).max(f32::EPSILON)
    }
}

/// What one text has of the question.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Found {
    pub terms: TermSet,
    /// The terms that it has in another form, such as "director" for "directed".
    pub related: TermSet,
    /// The terms that stand close to another as they do in the question, and those that stand next to it.
    pub paired: TermSet,
    pub adjacent: TermSet,
    /// How many words it has, and how many of those are terms.
    pub words: usize,
    pub matches: usize,
    /// How many of its other words are numbers, and how many have a capital without being the first.
    pub numbers: usize,
    pub capitals: usize,
}

/// One word of a text.
struct Word<'a> {
    text: &'a str,
    exact: TermSet,
    related: TermSet,
    /// If it is a term that closely follows another: that one, and how many words back it is.
    pair: Option<(usize, usize)>,
}

/// Finds a question's terms in texts. Each spelling is looked up once.
pub(crate) struct Matcher {
    finder: TermFinder,
    stems: Vec<String>,
    /// The terms that several words stand for together, as an alias may, with those words.
    phrases: Vec<(usize, Vec<Term>)>,
    known: HashMap<Box<str>, (TermSet, TermSet)>,
}

impl Matcher {
    pub fn new(terms: &Terms) -> Self {
        let mut phrases = Vec::new();
        for (number, term) in terms.searched.iter().enumerate() {
            for form in &term.forms {
                if let Form::All(stems) = form {
                    phrases.push((number, stems.iter().cloned().map(Term::from).collect()));
                }
            }
        }
        let stems = terms.searched.iter().map(|term| term.stem.clone()).collect();
        Self { finder: TermFinder::new(&terms.searched), stems, phrases, known: HashMap::default() }
    }

    pub fn find(&mut self, terms: &Terms, text: &str) -> Found {
        let mut found = Found::default();
        let in_compounds = self.each_word(text, |word| {
            found.words += 1;
            found.related |= word.related;
            if word.exact.is_empty() {
                let initial = word.text.chars().next().unwrap_or_default();
                found.numbers += usize::from(initial.is_numeric());
                found.capitals += usize::from(initial.is_uppercase() && found.words > 1);
                return;
            }
            found.terms |= word.exact;
            found.matches += 1;
            let Some((before, distance)) = word.pair else { return };
            if !(terms.followers[before] & word.exact).is_empty() {
                found.paired |= TermSet::of(before) | word.exact;
            }
            if distance == 1 && !(terms.neighbors[before] & word.exact).is_empty() {
                found.adjacent |= TermSet::of(before) | word.exact;
            }
        });
        found.terms |= in_compounds | self.in_phrases(text);
        found.related = found.related - found.terms;
        found
    }

    fn in_phrases(&self, text: &str) -> TermSet {
        let is_held = |words: &[Term]| {
            let finder = TermFinder::new(words);
            let mut held = vec![false; words.len()];
            analyzer::words(text, |bytes| {
                finder.find(&text[bytes]).into_iter().for_each(|word| held[word] = true)
            });
            !held.contains(&false)
        };
        self.phrases.iter().filter(|(_, words)| is_held(words)).map(|&(term, _)| TermSet::of(term)).collect()
    }

    /// Also gives the terms that the compounds of `text` are.
    fn each_word(&mut self, text: &str, mut visit: impl FnMut(Word<'_>)) -> TermSet {
        let mut position = 0;
        let mut in_compounds = TermSet::default();
        let mut latest: Option<(usize, usize)> = None;
        analyzer::tokens(text, |bytes, token| {
            let text = &text[bytes];
            let (exact, related) = self.look_up(text);
            if token == Token::Compound {
                in_compounds |= exact;
                return;
            }
            let mut pair = None;
            if let Some(term) = exact.iter().next() {
                let before = latest.replace((term, position)).filter(|&(before, _)| before != term);
                pair = before.map(|(before, at)| (before, position - at)).filter(|pair| pair.1 <= PAIR_REACH);
            }
            position += 1;
            visit(Word { text, exact, related, pair });
        });
        in_compounds
    }

    /// The term that `word` is, if any, and those that it is related to.
    fn look_up(&mut self, word: &str) -> (TermSet, TermSet) {
        if !self.finder.may_match(word) {
            return Default::default();
        }
        if let Some(&known) = self.known.get(word) {
            return known;
        }
        let stem = analyzer::term(word);
        let exact = self.finder.find(word).into_iter().map(TermSet::of).collect();
        let related = (0..self.stems.len()).filter(|&term| are_related(&self.stems[term], &stem));
        let related = related.map(TermSet::of).collect::<TermSet>() - exact;
        self.known.insert(word.into(), (exact, related));
        (exact, related)
    }
}

/// Codes and numbers that begin alike are different things, so only words of letters are related.
fn are_related(a: &str, b: &str) -> bool {
    let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    if shared < SHARED_LETTERS - 1 {
        return false;
    }
    let shorter = a.chars().count().min(b.chars().count());
    (shared == shorter || shared >= SHARED_LETTERS.max(shorter - 3))
        && a.chars().chain(b.chars()).all(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(question: &str, text: &str) -> [Vec<String>; 4] {
        let mut terms =
            Terms { searched: analyzer::search_terms(question, Default::default()), ..Terms::default() };
        terms.find_pairs(question);
        let found = Matcher::new(&terms).find(&terms, text);
        [found.terms, found.related, found.paired, found.adjacent]
            .map(|set| set.iter().map(|term| terms.searched[term].stem.clone()).collect())
    }

    #[test]
    fn a_term_is_found_in_any_case_accent_and_ending() {
        let [terms, ..] = find("die cafe fishing owl", "Dying CAFÉS fished");
        assert_eq!(terms, ["die", "cafe", "fish"]);
    }

    #[test]
    fn words_that_begin_alike_are_related_and_codes_are_not() {
        let [terms, related, ..] = find("directed INV20419", "The director paid INV20418");
        assert_eq!((terms.len(), related), (0, vec!["direct".to_owned()]));
    }

    #[test]
    fn terms_pair_up_only_in_the_order_of_the_question() {
        let [_, _, paired, adjacent] =
            find("max_wal_size of tide mills", "size of the wal, max_wal, tide and mill");
        assert_eq!(paired, ["max", "wal", "tide", "mill"]);
        assert_eq!(adjacent, ["max", "wal"]);
    }
}
