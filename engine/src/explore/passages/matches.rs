//! What the indexes say of each chunk and document for one question. No text is read here.

use std::ops::Range;
use std::sync::Arc;

use clewdb_storage::{NodeKind, NodeRef, Scored, TermScores};
use foldhash::HashMap;

use super::document_nodes;
use crate::Result;
use crate::base::schema;
use crate::embed::Query;
use crate::explore::question::TermUse;
use crate::explore::{Question, summaries};
use crate::rank::Weights;
use crate::rank::passage::Match;
use crate::rank::terms::{MAX_TERMS, TermSet, Terms};
use crate::scope::Scope;

/// What is left of the weight of a word such as "my" or "should". A manual seldom has them, so they look rare.
const FUNCTION_WORD: f32 = 0.25;
/// What the chunks beside a chunk and its document count for, in choosing which chunks to read.
const NEIGHBOR_SHARE: f32 = 0.12;
const DOCUMENT_SHARE: f32 = 0.4;

/// A chunk that holds a term or has a vector.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub node: NodeRef,
    pub own: Match,
    pub document: usize,
    /// How many chunks of its document come before it.
    pub position: usize,
}

#[derive(Clone, Default)]
pub(super) struct DocumentMatch {
    pub rows: Range<usize>,
    /// As a share of the best document's.
    pub bm25: f32,
}

pub(super) struct Matches<'a> {
    pub terms: Arc<Terms>,
    /// By term, what it adds to each chunk's BM25, in node order.
    lists: Vec<Vec<Scored>>,
    best_bm25: f32,
    /// By document, and then by position.
    pub rows: Vec<Row>,
    /// By node, one more than the number of its row; 0 for none.
    slots: Vec<u32>,
    pub documents: Vec<DocumentMatch>,
    document_numbers: HashMap<&'a str, usize>,
    pub has_vectors: bool,
}

impl<'a> Matches<'a> {
    /// Among the nodes of type `kind`. One that is no chunk counts as a document of its own.
    pub fn new(
        scope: Scope<'a>,
        weights: &Weights,
        question: &Question<'_>,
        query: Option<&Query<'_>>,
        kind: NodeKind,
    ) -> Result<Self> {
        let (mut terms, lists) = weigh_terms(scope, weights, question, kind)?;
        let mut matches = Self {
            terms: Arc::default(),
            lists,
            best_bm25: 1.0,
            rows: Vec::new(),
            slots: vec![0; scope.view.node_bound() as usize],
            documents: Vec::new(),
            document_numbers: HashMap::default(),
            has_vectors: false,
        };
        terms.best_cover = matches.add_terms(&terms);
        if let Some(query) = query {
            matches.add_nearness(&query.similarities(Some(&[kind]))?);
        }
        matches.group_by_document(scope)?;
        matches.score_documents(scope, &terms)?;
        matches.terms = terms.into();
        Ok(matches)
    }

    /// Gives the weight of the terms in the chunk that holds most.
    fn add_terms(&mut self, terms: &Terms) -> f32 {
        for (term, list) in self.lists.iter().enumerate() {
            for hit in list {
                let row = row_of(&mut self.rows, &mut self.slots, hit.node);
                self.rows[row].own.terms |= TermSet::of(term);
                self.rows[row].own.bm25 += hit.score;
            }
        }
        self.best_bm25 = self.rows.iter().map(|row| row.own.bm25).fold(f32::EPSILON, f32::max);
        let mut best_cover: f32 = 0.0;
        for row in &mut self.rows {
            row.own.bm25 /= self.best_bm25;
            best_cover = best_cover.max(row.own.terms.sum(&terms.weights));
        }
        if self.rows.is_empty() { terms.all().sum(&terms.weights).max(1.0) } else { best_cover }
    }

    fn add_nearness(&mut self, cosines: &[Scored]) {
        let best = cosines.iter().map(|hit| hit.score).fold(f32::MIN, f32::max);
        let average = |of: &dyn Fn(f32) -> f32| {
            (cosines.iter().map(|hit| f64::from(of(hit.score))).sum::<f64>() / cosines.len() as f64) as f32
        };
        let mean = average(&|cosine| cosine);
        // In a small collection the nearest may hardly differ from the rest, and must not seem to.
        let spread = (best - mean).max(0.1);
        let deviation = average(&|cosine| (cosine - mean).powi(2)).sqrt().max(0.02);
        for hit in cosines.iter().filter(|hit| hit.score > 0.0) {
            let row = row_of(&mut self.rows, &mut self.slots, hit.node);
            let own = &mut self.rows[row].own;
            own.cosine = Some(hit.score);
            own.nearness = (1.0 - (best - hit.score) / spread).max(0.0);
            own.margin = (hit.score - mean).max(0.0);
            own.z_score = own.margin / deviation;
            self.has_vectors = true;
        }
    }

    fn group_by_document(&mut self, scope: Scope<'a>) -> Result<()> {
        // In node order the heads lie side by side, and the chunks of one document mostly follow each other.
        self.rows.sort_by_key(|row| row.node);
        self.document_numbers.reserve(self.rows.len().min(1 << 12));
        let mut latest = None;
        for row in &mut self.rows {
            let (document, position) = schema::place_of(scope.view.head(row.node)?.id);
            let number = match latest {
                Some((id, number)) if id == document => number,
                _ => {
                    let next = self.document_numbers.len();
                    *self.document_numbers.entry(document).or_insert(next)
                }
            };
            latest = Some((document, number));
            (row.document, row.position) = (number, position);
        }
        self.rows.sort_by_key(|row| (row.document, row.position));
        for (at, row) in self.rows.iter().enumerate() {
            self.slots[row.node.0 as usize] = at as u32 + 1;
            match self.documents.get_mut(row.document) {
                Some(document) => document.rows.end = at + 1,
                None => self.documents.push(DocumentMatch { rows: at..at + 1, bm25: 0.0 }),
            }
        }
        Ok(())
    }

    /// BM25 over documents, with chunks in the place of words.
    fn score_documents(&mut self, scope: Scope<'_>, terms: &Terms) -> Result<()> {
        let stored =
            scope.view.node_kind(schema::DOCUMENT).map_or(Ok(0), |kind| scope.view.node_count(kind))?;
        let count = (stored as f32).max(self.documents.len() as f32);
        let mean_length = (terms.texts / count).max(1.0);
        let mut frequencies = vec![0.0; self.documents.len()];
        for (term, list) in self.lists.iter().enumerate() {
            let mut holders = Vec::new();
            for hit in list {
                let document = self.rows[self.slots[hit.node.0 as usize] as usize - 1].document;
                if frequencies[document] == 0.0 {
                    holders.push(document);
                }
                frequencies[document] += hit.score / terms.weights[term];
            }
            // A term that is rare among chunks still tells in a collection of few documents.
            let weight = (idf(count, holders.len() as f32) * terms.weights[term]).sqrt();
            for number in holders {
                let document = &mut self.documents[number];
                // Its last chunk that matches is near enough to its end, and costs no lookup.
                let length = self.rows[document.rows.end - 1].position as f32 + 1.0;
                let frequency = std::mem::take(&mut frequencies[number]);
                document.bm25 += weight * frequency / (frequency + 0.8 + 0.8 * length / mean_length);
            }
        }
        let best = self.documents.iter().map(|document| document.bm25).fold(f32::EPSILON, f32::max);
        for document in self.documents.iter_mut() {
            document.bm25 /= best;
        }
        Ok(())
    }

    pub fn of(&self, node: NodeRef) -> Match {
        let row = self.slots[node.0 as usize].checked_sub(1);
        row.map(|row| self.rows[row as usize].own).unwrap_or_default()
    }

    /// The number of the document with this id. One that matches nothing gets one now.
    pub fn document_number(&mut self, id: &'a str) -> usize {
        *self.document_numbers.entry(id).or_insert_with(|| {
            self.documents.push(DocumentMatch::default());
            self.documents.len() - 1
        })
    }

    /// The chunk of the document `id` that matches best, if any does.
    pub fn best_chunk_of(&self, id: &str) -> Option<NodeRef> {
        let rows = &self.rows[self.documents[*self.document_numbers.get(id)?].rows.clone()];
        let worth = |row: &Row| row.own.bm25 + row.own.nearness;
        rows.iter().rev().max_by(|a, b| worth(a).total_cmp(&worth(b))).map(|row| row.node)
    }

    /// The rows of a document whose positions lie at most `reach` from `position`.
    pub fn around(&self, document: usize, position: usize, reach: usize) -> &[Row] {
        let rows = &self.rows[self.documents[document].rows.clone()];
        let start = rows.partition_point(|row| row.position + reach < position);
        &rows[start..rows.partition_point(|row| row.position <= position.saturating_add(reach))]
    }

    /// What each term adds to a chunk's BM25, as a share of the best chunk's.
    pub fn by_term(&self, node: NodeRef) -> Vec<f32> {
        let mut scores = vec![0.0; self.lists.len()];
        for term in self.of(node).terms.iter() {
            if let Ok(at) = self.lists[term].binary_search_by_key(&node, |hit| hit.node) {
                scores[term] = self.lists[term][at].score / self.best_bm25;
            }
        }
        scores
    }

    /// The chunks that hold a term, by how promising their words and those around them are.
    pub fn by_words(&self) -> Vec<Scored> {
        let mut scored = Vec::with_capacity(self.rows.len());
        for (at, row) in self.rows.iter().enumerate().filter(|(_, row)| row.own.bm25 > 0.0) {
            let is_beside =
                |other: &&Row| other.document == row.document && other.position.abs_diff(row.position) == 1;
            let beside = self.rows[at.saturating_sub(1)..].iter().take(3).filter(is_beside);
            let score = row.own.bm25
                + NEIGHBOR_SHARE * beside.map(|other| other.own.bm25).sum::<f32>()
                + DOCUMENT_SHARE * self.documents[row.document].bm25;
            scored.push(Scored { node: row.node, score });
        }
        scored
    }

    /// The chunks whose cosine with the question is above zero, with that cosine.
    pub fn by_meaning(&self) -> Vec<Scored> {
        self.rows.iter().filter_map(|row| Some(Scored { node: row.node, score: row.own.cosine? })).collect()
    }

    /// The best chunk's BM25, as a share of the weight of the whole question.
    pub fn explained(&self) -> f32 {
        (self.best_bm25 / self.terms.all().sum(&self.terms.weights)).min(1.0)
    }
}

pub(super) fn idf(all: f32, holders: f32) -> f32 {
    (1.0 + (all - holders + 0.5).max(0.5) / (holders + 0.5)).ln()
}

/// The terms to rank by, in the order of the question, and what each adds to the BM25 of each node.
fn weigh_terms(
    scope: Scope<'_>,
    weights: &Weights,
    question: &Question<'_>,
    kind: NodeKind,
) -> Result<(Terms, Vec<Vec<Scored>>)> {
    let mut uses = question.term_uses();
    // A compound is as sure a name as its words can be.
    uses.resize(uses.len() + question.compounds.len(), TermUse { is_name: true, is_function_word: false });
    let searched = Vec::from_iter(question.terms.iter().chain(&question.compounds));
    let mut weighed = Vec::new();
    for (term, query_term) in searched.iter().enumerate() {
        scope.job.check()?;
        let among = |kind| scope.view.term_scores(query_term, kind, scope.settings.search.bm25());
        let TermScores { idf, mut scores } = among(kind)?;
        if scope.view.node_kind_name(kind) == schema::CHUNK {
            summaries::credit(scope.view, &mut scores, |kind| Ok(among(kind)?.scores))?;
            if let Some(document) = scope.view.node_kind(schema::DOCUMENT) {
                let TermScores { idf: own_idf, scores: mut holders } = among(document)?;
                for hit in holders.iter_mut() {
                    hit.score *= idf / own_idf;
                }
                document_nodes::credit(scope.view, &mut scores, holders)?;
            }
        }
        if query_term.is_compound && scores.is_empty() {
            continue;
        }
        let mut share = if uses[term].is_function_word { FUNCTION_WORD } else { 1.0 };
        if let Some(learned) = weights.terms.get(&query_term.stem) {
            share *= (1.0 + learned / idf).clamp(0.1, 2.0);
        }
        for hit in scores.iter_mut() {
            hit.score *= share;
        }
        weighed.push((term, idf * share, scores));
    }
    weighed.sort_by(|a, b| a.2.is_empty().cmp(&b.2.is_empty()).then(b.1.total_cmp(&a.1)));
    weighed.truncate(MAX_TERMS);
    weighed.sort_by_key(|&(term, ..)| term);

    let mut terms = Terms {
        wanted: question.wanted(),
        identifiers: question.identifiers(),
        texts: scope.view.node_count(kind)? as f32,
        ..Terms::default()
    };
    let mut lists = Vec::new();
    for (number, (term, weight, scores)) in weighed.into_iter().enumerate() {
        // One use in a text of average length scores the term's weight, and each repeat adds to that.
        let mean_score =
            (scores.iter().map(|hit| hit.score).sum::<f32>() + weight) / (scores.len() + 1) as f32;
        let query_term = searched[term];
        terms.searched.push(query_term.clone());
        terms.spellings.push(if query_term.is_compound {
            query_term.stem.clone()
        } else {
            question.spelling(term)
        });
        if query_term.is_compound {
            terms.compounds |= TermSet::of(number);
        }
        terms.weights.push(weight);
        terms.topic_weights.push(mean_score.powi(3) / weight.powi(2));
        if uses[term].is_name {
            terms.names |= TermSet::of(number);
        }
        if uses[term].is_function_word {
            terms.function_words |= TermSet::of(number);
        }
        if scores.is_empty() {
            terms.unknown |= TermSet::of(number);
        }
        lists.push(scores);
    }
    terms.find_pairs(question.text);
    Ok((terms, lists))
}

/// The number of a node's row, which is added if it has none.
fn row_of(rows: &mut Vec<Row>, slots: &mut [u32], node: NodeRef) -> usize {
    let slot = &mut slots[node.0 as usize];
    if *slot == 0 {
        rows.push(Row { node, own: Match::default(), document: 0, position: 0 });
        *slot = rows.len() as u32;
    }
    *slot as usize - 1
}
