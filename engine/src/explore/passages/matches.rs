//! How well each chunk matches each term of a question, by BM25 among chunks alone, and its meaning.

use clewdb_storage::{NodeKind, NodeRef, Scored, TermScores, View};

use crate::Result;
use crate::embed::Query;
use crate::explore::{Question, summaries};
use crate::operators::{Filter, Scope, ranking};

pub(super) struct Matches<'a> {
    terms: Vec<TermScores>,
    /// By node, the sum over the terms.
    totals: Vec<f32>,
    /// Every chunk that holds a term.
    matching: Vec<Scored>,
    query: Option<&'a Query<'a>>,
    /// The chunks whose cosine with the question is above zero.
    near: Vec<Scored>,
}

impl<'a> Matches<'a> {
    pub fn new(
        scope: Scope<'_>,
        question: &Question<'_>,
        query: Option<&'a Query<'a>>,
        chunk: NodeKind,
    ) -> Result<Self> {
        let (mut terms, mut totals) = (Vec::new(), vec![0.0; scope.view.node_bound() as usize]);
        let mut matching = Vec::new();
        for term in &question.terms {
            scope.job.check()?;
            let among = |kind| scope.view.term_scores(term, kind, scope.settings.bm25());
            let mut term = among(chunk)?;
            summaries::credit(scope.view, &mut term.scores, |kind| Ok(among(kind)?.scores))?;
            for &hit in &term.scores {
                let total = &mut totals[hit.node.0 as usize];
                if *total == 0.0 {
                    matching.push(hit);
                }
                *total += hit.score;
            }
            terms.push(term);
        }
        matching.iter_mut().for_each(|hit| hit.score = totals[hit.node.0 as usize]);
        let mut near = query.map_or(Ok(Vec::new()), |query| query.similarities(Some(&[chunk])))?;
        near.retain(|hit| hit.score > 0.0);
        Ok(Self { terms, totals, matching, query, near })
    }

    /// Whether no chunk holds any term.
    pub fn is_empty(&self) -> bool {
        self.matching.is_empty()
    }

    pub fn total(&self, chunk: NodeRef) -> f32 {
        self.totals[chunk.0 as usize]
    }

    /// What each term adds to a chunk.
    pub fn by_term(&self, chunk: NodeRef) -> impl Iterator<Item = f32> {
        self.terms.iter().map(move |TermScores { scores, .. }| {
            scores.binary_search_by_key(&chunk, |hit| hit.node).map_or(0.0, |at| scores[at].score)
        })
    }

    pub fn idf(&self, term: usize) -> f32 {
        self.terms[term].idf
    }

    /// The `count` best chunks that pass `filter`, in order.
    pub fn best(&self, view: &View, filter: Option<&Filter>, count: usize) -> Result<Vec<Scored>> {
        ranking::best(view, &self.matching, filter, count)
    }

    /// The `count` chunks that pass `filter` and are nearest to the question's vector, in order.
    pub fn nearest(&self, view: &View, filter: Option<&Filter>, count: usize) -> Result<Vec<Scored>> {
        ranking::best(view, &self.near, filter, count)
    }

    /// The cosine of a chunk's vector with the question's; zero if it is less, or there is none.
    pub fn nearness(&self, chunk: NodeRef) -> f32 {
        self.query.map_or(0.0, |query| query.similarity(chunk).max(0.0))
    }
}
