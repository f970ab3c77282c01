//! A passage as one question sees it: its sentences, what each has of the question, and what surrounds it.

use std::sync::Arc;

use super::log_sum;
use super::sentence::WordFeatures;
use super::terms::{Found, TermSet, Terms};
use crate::base::stored::PlaceRow;
use crate::documents::status::Outdated;
use crate::text::structure::Sentence;

/// How far a sentence's score may lie below that of its passage's best, for it to be evidence too: always, and if it
/// beats the passage's rival.
const CLOSE: f32 = 1.2;
const FAR: f32 = 4.0;
/// The same for a sentence with no word of the question, where there are no vectors to speak for it.
const FAR_WITHOUT_TERMS: f32 = 3.0;
/// The sentences of a weak passage all score alike. It gives only this many, unless they reach this score.
const MAX_UNLIKELY: usize = 4;
const LIKELY: f32 = -4.5;

/// How much of a question the title of a section must be, for the question to ask for all of it.
const NAMING_SHARE: f32 = 0.6;

/// The text of a chunk, or of any other node.
#[derive(Clone, Debug)]
pub(crate) struct Passage {
    pub terms: Arc<Terms>,
    pub text: String,
    pub sentences: Vec<Sentence>,
    /// By sentence.
    pub found: Vec<Found>,
    pub place: PlaceRow,
    /// For each title in the path of its place. That of its document has none of the question here.
    pub sections: Vec<Found>,
    /// What its first sentences stand under, if that is in the chunk before.
    pub carried_heading: Option<Carried>,
    pub carried_header: Option<Carried>,
    /// Its own match, and those of the chunks just before and after it.
    pub own: Match,
    pub before: Match,
    pub after: Match,
    /// The terms of all chunks up to three away.
    pub nearby: TermSet,
    /// How many chunks of its document come before it.
    pub position: usize,
    pub document: Arc<Document>,
    /// How a cross-encoder scores it, above the lowest score that it gave.
    pub reranked: f32,
    /// By sentence, if it was embedded: its cosine with the question, where the nearest has 1 and the average one 0.
    pub closeness: Vec<Option<f32>>,
    /// By sentence.
    pub features: Vec<WordFeatures>,
    /// By sentence, how likely it is to be evidence, as a logarithm.
    pub scores: Vec<f32>,
    /// The score of the best sentence in a passage that comes a few places later.
    pub rival: f32,
    /// By sentence, whether an earlier passage has said the same.
    pub repeated: Vec<bool>,
}

/// A heading, or the header of a table, that goes on from an earlier chunk.
#[derive(Clone, Debug)]
pub(crate) struct Carried {
    pub text: String,
    pub terms: TermSet,
}

/// What the indexes say of a chunk.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Match {
    pub terms: TermSet,
    /// As a share of the best chunk's.
    pub bm25: f32,
    /// The cosine of its vector with the question's.
    pub cosine: Option<f32>,
    /// That cosine on a scale where the nearest chunk has 1 and the average one 0, which suits any model.
    pub nearness: f32,
    /// How far that cosine is above the average chunk's: as it is, and in standard deviations.
    pub margin: f32,
    pub z_score: f32,
}

/// What a passage's document has of the question.
#[derive(Debug, Default)]
pub(crate) struct Document {
    /// It tells documents apart within one question.
    pub number: usize,
    pub terms: TermSet,
    /// As a share of the best document's.
    pub bm25: f32,
    /// The scores of its best chunk.
    pub best_bm25: f32,
    pub best_nearness: f32,
    /// By term, its weight times its rarity within this document.
    pub local_weights: Vec<f32>,
    pub title: Found,
    /// The terms in its properties, with dates spelled out.
    pub properties: TermSet,
    /// The terms of those values that the question names in full, such as its source or its day.
    pub named_values: TermSet,
    /// How many documents link to it.
    pub backlinks: usize,
    pub outdated: Option<Outdated>,
    /// Whether it is out of date, and the question does not ask for it by its name or its status.
    pub is_demoted: bool,
}

impl Passage {
    /// How likely it is that one of its sentences is evidence, as a logarithm.
    pub fn evidence(&self) -> f32 {
        log_sum(self.scores.iter().copied()).max(-1e3)
    }

    pub fn best_score(&self) -> f32 {
        self.scores.iter().copied().fold(-1e3, f32::max)
    }

    /// The numbers of the sentences that are worth reading before later passages, best first.
    pub fn evidence_sentences(&self) -> Vec<usize> {
        let best = self.best_score();
        let least = self.rival.clamp(best - FAR, best - CLOSE);
        let is_close = |&at: &usize| {
            let Found { terms, related, .. } = self.found[at];
            let matches =
                self.own.cosine.is_some() || !((terms | related) - self.terms.function_words).is_empty();
            self.scores[at] >= if matches { least } else { least.max(best - FAR_WITHOUT_TERMS) }
        };
        let mut close: Vec<_> = (0..self.scores.len()).filter(is_close).collect();
        close.sort_by(|&a, &b| self.scores[b].total_cmp(&self.scores[a]));
        let likely = close.partition_point(|&at| self.scores[at] >= LIKELY);
        close.truncate(likely.max(MAX_UNLIKELY));
        close
    }

    /// Where `name` first stands, or else its last word.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.text.find(name).or_else(|| self.text.find(name.rsplit_once(' ')?.1))
    }

    /// The number of the first sentence with `name`.
    pub fn sentence_with(&self, name: &str) -> Option<usize> {
        let at = self.find(name)?;
        self.sentences.iter().position(|sentence| sentence.bytes.contains(&at))
    }

    /// The terms of a sentence, of what it stands under, and of its document's title and properties.
    pub fn terms_of(&self, at: usize) -> TermSet {
        self.found[at].terms | self.above(at) | self.implied()
    }

    pub fn sentence(&self, at: usize) -> &str {
        &self.text[self.sentences[at].bytes.clone()]
    }

    /// The terms of all its sentences.
    pub fn held(&self) -> TermSet {
        self.found.iter().map(|found| found.terms).collect()
    }

    /// The terms of its document's title and properties, which every sentence may rest on.
    pub fn implied(&self) -> TermSet {
        self.document.title.terms | self.document.properties
    }

    /// The terms of what a sentence stands under.
    pub fn above(&self, at: usize) -> TermSet {
        let sentence = &self.sentences[at];
        let heading = match (sentence.heading, &self.carried_heading) {
            (Some(heading), _) => self.found[heading].terms,
            (None, Some(carried)) if !sentence.is_title() => carried.terms,
            _ => TermSet::default(),
        };
        let heading = heading | self.sections.last().map(|section| section.terms).unwrap_or_default();
        let lead = match (self.header_of(at), sentence.lead) {
            (Some(header), _) => header.terms,
            (None, Some(lead)) => self.found[lead].terms,
            (None, None) => TermSet::default(),
        };
        heading | lead
    }

    /// The terms in the titles of all the sections that hold it.
    pub fn section_terms(&self) -> TermSet {
        self.sections.iter().map(|section| section.terms).collect()
    }

    /// The depth of the outermost of its sections that the question names, if it asks little else.
    pub fn named_section(&self) -> Option<usize> {
        let terms = &self.terms;
        let asked = terms.all() - terms.unknown - terms.function_words - self.document.title.terms;
        self.sections.iter().position(|title| {
            let is_whole = title.matches == title.words || !(title.terms & terms.compounds).is_empty();
            let share = (title.terms & asked).sum(&terms.weights) / asked.sum(&terms.weights);
            is_whole && share >= NAMING_SHARE && ((terms.names & asked) - title.terms).is_empty()
        })
    }

    /// The header of a row whose table began in an earlier chunk.
    pub fn header_of(&self, at: usize) -> Option<&Carried> {
        let header = self.carried_header.as_ref()?;
        (at == 0 || self.sentences[at].lead == Some(0)).then_some(header)
    }
}
