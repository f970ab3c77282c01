//! What is known of a question before any of its interpretations is made.

use std::ops::Range;

use clewdb_storage::NodeKind;

use super::Kinds;
use super::conditions::{self, Condition};
use super::cues::{Cue, SURE, Schema};
use super::holders::Holders;
use super::meaning::Meaning;
use super::phrasing::{Phrasing, is_capital};
use super::vocabulary::Vocabulary;
use crate::Result;
use crate::embed::Query;
use crate::explore::Question;
use crate::rank::typed::TypedWeights;
use crate::scope::Scope;

pub(super) struct Context<'a> {
    pub scope: Scope<'a>,
    pub question: &'a Question<'a>,
    pub weights: &'a TypedWeights,
    /// The types to return.
    pub wanted: &'a [NodeKind],
    pub vocabulary: Vocabulary<'a>,
    pub schema: Schema,
    pub phrasing: Phrasing,
    pub cues: Vec<Cue>,
    pub conditions: Vec<Condition>,
    pub holders: Holders,
    pub meaning: Option<Meaning<'a>>,
}

impl<'a> Context<'a> {
    pub fn new(
        scope: Scope<'a>,
        question: &'a Question<'a>,
        query: Option<&'a Query<'a>>,
        kinds: Kinds<'a>,
        weights: &'a TypedWeights,
    ) -> Result<Self> {
        let vocabulary = Vocabulary::new(&scope.settings.explore.descriptions);
        let schema = Schema::new(scope, kinds, &vocabulary)?;
        let mut phrasing = Phrasing::new(question);
        let meaning = query.map(|query| Meaning { view: scope.view, query });
        let cues = schema.cues(scope, question, &phrasing, &vocabulary, meaning.as_ref())?;
        let names_type = |word: usize| {
            let is_sure = |cue: &Cue| cue.word == word && cue.node_kinds.iter().any(|&(_, fit)| fit == 1.0);
            !is_capital(&question.words, word) && cues.iter().any(is_sure)
        };
        phrasing.end_head_at_type(&question.words, names_type);
        Ok(Self {
            cues,
            conditions: conditions::find(question, &phrasing),
            holders: Holders::new(scope, question, &schema.kinds())?,
            wanted: kinds.wanted,
            scope,
            question,
            weights,
            vocabulary,
            schema,
            phrasing,
            meaning,
        })
    }

    pub fn cue_at(&self, word: usize) -> Option<&Cue> {
        self.cues.binary_search_by_key(&word, |cue| cue.word).ok().map(|at| &self.cues[at])
    }

    /// The distinct terms of the content words in `run`.
    pub fn terms_in(&self, run: Range<usize>) -> Vec<usize> {
        if run.is_empty() {
            return Vec::new();
        }
        let mut terms = Vec::from_iter(self.question.terms_in(&run));
        terms.retain(|&term| self.phrasing.is_content_term[term]);
        terms.sort_unstable();
        terms.dedup();
        terms
    }

    /// The cue that says what is asked for, among the words that are not `taken`: the surest, and of those the first.
    pub fn asked(&self, is_taken: impl Fn(usize) -> bool) -> Option<&Cue> {
        let in_head = self.phrasing.head.clone().rev().filter(|&word| !is_taken(word));
        let sureness = |cue: &Cue| cue.best_fit().min(SURE);
        in_head.filter_map(|word| self.cue_at(word)).max_by(|a, b| sureness(a).total_cmp(&sureness(b)))
    }
}
