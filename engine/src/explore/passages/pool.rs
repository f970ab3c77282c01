//! The passages that have been read for a question. `WHERE` is checked here, so no other is ever followed or returned.

use clewdb_storage::NodeRef;
use foldhash::HashMap;

use super::reading::Reader;
use super::refine;
use crate::Result;
use crate::embed::Query;
use crate::operators::{Filter, ranking};
use crate::rank::passage::Passage;
use crate::rank::sentence::{RerankerFeatures, SentenceVectorFeatures};
use crate::rank::terms::TermSet;
use crate::rank::{Weights, log_sum};
use crate::settings::Reranker;

/// How many of the best matches by words are read, and how many of the chunks whose vectors are nearest.
const BY_WORDS: usize = 64;
const BY_MEANING: usize = 32;
/// How many bytes before a name may say what it is to the passage.
const BEFORE_NAME: usize = 32;

pub(crate) struct Pool<'a> {
    pub(super) reader: Reader<'a>,
    pub(super) filter: Option<&'a Filter>,
    /// A passage's number in these two is its "place".
    pub nodes: Vec<NodeRef>,
    pub passages: Vec<Passage>,
    /// How many of them are the best matches. Names and links have brought in the rest.
    pub matched: usize,
    /// None for a chunk that the filter refuses.
    places: HashMap<NodeRef, Option<usize>>,
    refinements: Vec<Refinement>,
    /// What turns a sentence's score into the logarithm of a probability.
    normalizer: f32,
}

/// A closer look at the best passages, by a model that is too slow to read them all.
#[derive(Clone, Copy)]
enum Refinement {
    SentenceVectors,
    Reranker,
}

impl Refinement {
    fn add_to_scores(self, weights: &Weights, passage: &mut Passage) {
        for at in 0..passage.scores.len() {
            passage.scores[at] += match self {
                Self::SentenceVectors => {
                    weights.sentence_vectors.score(&SentenceVectorFeatures::new(passage, at))
                }
                Self::Reranker => weights.reranker.score(&RerankerFeatures::new(passage, at)),
            };
        }
    }
}

impl<'a> Pool<'a> {
    /// Reads the best matches that pass `filter`.
    pub(super) fn of_matches(
        reader: Reader<'a>,
        filter: Option<&'a Filter>,
        question: &str,
        query: Option<&Query<'_>>,
    ) -> Result<Self> {
        let scope = reader.scope;
        let matches = &reader.matches;
        let mut best = ranking::best(scope.view, &matches.by_words(), filter, BY_WORDS)?;
        best.extend(ranking::best(scope.view, &matches.by_meaning(), filter, BY_MEANING)?);
        let mut pool = Self::unscaled(reader, filter, best.iter().map(|hit| hit.node))?;
        // A server would charge for each question's sentences.
        if let Some(query) = query.filter(|query| query.is_local()) {
            refine::embed_sentences(query, &mut pool.passages)?;
            pool.refine(Refinement::SentenceVectors);
        }
        if scope.settings.explore.reranker == Reranker::Local {
            refine::rerank(scope, question, &pool.nodes, &mut pool.passages)?;
            pool.refine(Refinement::Reranker);
        }
        Ok(pool.normalized())
    }

    pub(super) fn of_nodes(reader: Reader<'a>, nodes: impl Iterator<Item = NodeRef>) -> Result<Self> {
        Ok(Self::unscaled(reader, None, nodes)?.normalized())
    }

    /// Reads `nodes`, which have passed `filter`.
    fn unscaled(
        reader: Reader<'a>,
        filter: Option<&'a Filter>,
        nodes: impl Iterator<Item = NodeRef>,
    ) -> Result<Self> {
        let mut pool = Self {
            reader,
            filter,
            nodes: Vec::new(),
            passages: Vec::new(),
            matched: 0,
            places: HashMap::default(),
            refinements: Vec::new(),
            normalizer: 0.0,
        };
        for node in nodes {
            if pool.is_new(node) {
                pool.read(node)?;
            }
        }
        pool.matched = pool.nodes.len();
        Ok(pool)
    }

    fn refine(&mut self, refinement: Refinement) {
        for passage in &mut self.passages {
            refinement.add_to_scores(self.reader.weights, passage);
        }
        self.refinements.push(refinement);
    }

    /// Makes the likelihoods of all the sentences add up to one.
    fn normalized(mut self) -> Self {
        self.normalizer = log_sum(self.passages.iter().map(Passage::evidence)).max(-1e3);
        for score in self.passages.iter_mut().flat_map(|passage| &mut passage.scores) {
            *score -= self.normalizer;
        }
        self
    }

    pub fn place(&self, node: NodeRef) -> Option<usize> {
        self.places.get(&node).copied().flatten()
    }

    /// Whether the chunk has been neither read nor refused.
    pub fn is_new(&self, node: NodeRef) -> bool {
        !self.places.contains_key(&node)
    }

    /// Reads a chunk that a name or a link leads to, unless the filter refuses it.
    pub fn admit(&mut self, node: NodeRef) -> Result<()> {
        if !self.is_new(node) {
            return Ok(());
        }
        match self.filter {
            Some(filter) if !filter.accepts(self.reader.scope.view, node)? => {
                _ = self.places.insert(node, None)
            }
            _ => self.read(node)?,
        }
        Ok(())
    }

    /// The terms, in any form, among the few words before `name` in a passage.
    pub(super) fn terms_before(&mut self, place: usize, name: &str) -> TermSet {
        let passage = &self.passages[place];
        let Some(end) = passage.find(name) else { return TermSet::default() };
        let start = passage.text.floor_char_boundary(end.saturating_sub(BEFORE_NAME));
        let found = self.reader.matcher.find(&passage.terms, &passage.text[start..end]);
        found.terms | found.related
    }

    fn read(&mut self, node: NodeRef) -> Result<()> {
        let mut passage = self.reader.read(node)?;
        for refinement in &self.refinements {
            refinement.add_to_scores(self.reader.weights, &mut passage);
        }
        for score in passage.scores.iter_mut() {
            *score -= self.normalizer;
        }
        self.places.insert(node, Some(self.nodes.len()));
        self.nodes.push(node);
        self.passages.push(passage);
        Ok(())
    }
}
