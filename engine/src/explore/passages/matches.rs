//! How well each chunk matches each term of a question, by BM25 among chunks alone.

use clewdb_storage::{NodeKind, NodeRef, Scored, TermScores, View};

use crate::Result;
use crate::explore::Question;
use crate::operators::{Filter, Scope};

pub(super) struct Matches {
    terms: Vec<TermScores>,
    /// By node, the sum over the terms.
    totals: Vec<f32>,
    /// Every chunk that holds a term.
    matching: Vec<Scored>,
}

impl Matches {
    pub fn new(scope: Scope<'_>, question: &Question<'_>, chunk: NodeKind) -> Result<Self> {
        let (mut terms, mut totals) = (Vec::new(), vec![0.0; scope.view.node_bound() as usize]);
        let mut matching = Vec::new();
        for term in &question.terms {
            scope.job.check()?;
            let term = scope.view.term_scores(term, chunk, scope.settings.bm25())?;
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
        Ok(Self { terms, totals, matching })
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
        let (mut best, mut seen, mut depth) = (Vec::new(), 0, count);
        while best.len() < count && seen < self.matching.len() {
            let mut ranked = self.matching.clone();
            view.rank(&mut ranked, depth)?;
            for &hit in &ranked[seen..] {
                if best.len() < count && filter.map_or(Ok(true), |filter| filter.accepts(view, hit.node))? {
                    best.push(hit);
                }
            }
            (seen, depth) = (depth, depth.saturating_mul(8));
        }
        Ok(best)
    }
}
