//! The one BM25 scorer.
//!
//! A term adds `idf · (k1 + 1) · f / (f + k1 · (1 − b + b · length / mean length))`, with
//! `idf = ln(1 + (N − n + ½) / (n + ½))`. The mean is that of the node's own type: a graph mixes bare names with
//! long passages, and one mean over both would bury every passage. Terms are always added in the same order, the
//! rarest first, so a node gets the very same score however it is reached.

use tantivy::postings::TermInfo;

use super::holders::Holders;
use crate::text::analyzer::{self, Languages};
use crate::text::corpus::{Corpus, Part};
use crate::text::segment::Shape;
use crate::{NodeKind, NodeRef, Result, Scored, View};

/// BM25's two parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bm25 {
    /// How slowly repeats of a term stop counting; at least 0.
    pub k1: f32,
    /// How much a long text is discounted, from 0 to 1.
    pub b: f32,
}

impl Default for Bm25 {
    fn default() -> Self {
        Self { k1: 1.2, b: 0.75 }
    }
}

/// What one term adds to each node of one type that holds it.
#[derive(Clone, Debug, Default)]
pub struct TermScores {
    /// The term's rarity among nodes of that type.
    pub idf: f32,
    /// In node order.
    pub scores: Vec<Scored>,
}

fn idf(documents: u64, holding: u64) -> f32 {
    (1.0 + (documents as f64 - holding as f64 + 0.5) / (holding as f64 + 0.5)).ln() as f32
}

/// The part of a term's score that depends on the document. It is at most 1.
#[derive(Clone, Copy)]
pub(super) struct Saturation<'a> {
    base: f32,
    slope: f32,
    inverse_lengths: &'a [f32],
}

impl<'a> Saturation<'a> {
    fn new(corpus: &'a Corpus, Bm25 { k1, b }: Bm25) -> Self {
        Self { base: k1 * (1.0 - b), slope: k1 * b, inverse_lengths: &corpus.inverse_lengths }
    }

    #[inline]
    pub fn of(&self, frequency: u32, shape: Shape) -> f32 {
        let relative_length = f32::from(shape.length) * self.inverse_lengths[usize::from(shape.kind.0)];
        frequency as f32 / (frequency as f32 + (self.base + self.slope * relative_length))
    }
}

pub(super) struct Term {
    /// The most that the term can add.
    pub weight: f32,
    /// By part of the corpus.
    pub lists: Vec<Option<TermInfo>>,
}

/// A query, ready to score the nodes of one view.
pub struct Scorer<'a> {
    pub(super) view: &'a View,
    pub(super) parts: &'a [Part],
    /// The heaviest first.
    pub(super) terms: Vec<Term>,
    pub(super) saturation: Saturation<'a>,
    /// What other forms of the terms add to the scores of their lists, in node order.
    pub(super) gains: Vec<Scored>,
}

/// Puts scores in node order, and adds up those of one node.
fn sum_by_node(scores: &mut Vec<Scored>) {
    scores.sort_by_key(|scored| scored.node);
    scores.dedup_by(|later, first| {
        let is_same = later.node == first.node;
        if is_same {
            first.score += later.score;
        }
        is_same
    });
}

impl View {
    /// The languages of the indexed texts, beside English.
    pub fn languages(&self) -> Result<Languages> {
        Ok(self.index.corpus()?.languages)
    }

    /// The distinct terms that `query` searches for, each with its forms in the languages of the indexed texts.
    ///
    /// A large collection has a few texts that look like each language, and stemming in all of them takes several times
    /// as long as the search. So a rare language counts only for a query that may be in it, or that finds nothing else.
    pub fn search_terms(&self, query: &str) -> Result<Vec<analyzer::Term>> {
        let corpus = self.index.corpus()?;
        let all = corpus.languages;
        let common = corpus.common_languages;
        if all == common || !query.is_ascii() {
            return Ok(analyzer::search_terms(query, all));
        }
        let terms = analyzer::search_terms(query, common | (all & Languages::of_question(query)));
        for term in &terms {
            for part in &corpus.parts {
                if part.segment.postings.find(&term.stem)?.is_some() {
                    return Ok(terms);
                }
            }
        }
        Ok(analyzer::search_terms(query, all))
    }

    /// Prepares to score by distinct `terms`.
    pub fn scorer(&self, terms: &[analyzer::Term], bm25: Bm25) -> Result<Scorer<'_>> {
        let corpus = self.index.corpus()?;
        let saturation = Saturation::new(corpus, bm25);
        let (mut found, mut gains) = (Vec::with_capacity(terms.len()), Vec::new());
        for term in terms {
            let (mut lists, mut holding, first_gain) =
                (Vec::with_capacity(corpus.parts.len()), 0, gains.len());
            for part in &corpus.parts {
                let holders = Holders::find(part, term, saturation)?;
                holding += holders.count;
                lists.push(holders.list);
                gains.extend(
                    holders.gains.iter().map(|&(doc, score)| Scored { node: part.segment.node(doc), score }),
                );
            }
            if holding > 0 {
                let weight = idf(corpus.documents, holding) * (bm25.k1 + 1.0);
                gains[first_gain..].iter_mut().for_each(|gain| gain.score *= weight);
                found.push(Term { weight, lists });
            }
        }
        found.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        sum_by_node(&mut gains);
        Ok(Scorer { view: self, parts: &corpus.parts, terms: found, saturation, gains })
    }

    /// Scores one term as if the graph held only nodes of type `kind`.
    pub fn term_scores(&self, term: &analyzer::Term, kind: NodeKind, bm25: Bm25) -> Result<TermScores> {
        let corpus = self.index.corpus()?;
        let (saturation, mut scores) = (Saturation::new(corpus, bm25), Vec::new());
        for part @ Part { segment, .. } in &corpus.parts {
            let Holders { list, gains, .. } = Holders::find(part, term, saturation)?;
            if let Some(list) = list {
                scores.reserve(list.doc_freq as usize);
                segment.postings.list(&list)?.blocks(|docs, frequencies| {
                    for (&doc, &frequency) in docs.iter().zip(frequencies) {
                        let shape = segment.shape(doc);
                        if shape.kind == kind && part.is_live(doc) {
                            scores.push(Scored {
                                node: segment.node(doc),
                                score: saturation.of(frequency, shape),
                            });
                        }
                    }
                });
            }
            for (doc, score) in gains.into_iter().filter(|&(doc, _)| segment.shape(doc).kind == kind) {
                scores.push(Scored { node: segment.node(doc), score });
            }
        }
        sum_by_node(&mut scores);
        let idf = idf(corpus.totals(kind).nodes, scores.len() as u64);
        scores.iter_mut().for_each(|scored| scored.score *= idf * (bm25.k1 + 1.0));
        Ok(TermScores { idf, scores })
    }

    /// The ascending nodes, of these types if any, that hold every one of the indexed `terms`.
    pub fn holding_all(&self, terms: &[String], kinds: Option<&[NodeKind]>) -> Result<Vec<NodeRef>> {
        let mut nodes = Vec::new();
        for part @ Part { segment, .. } in &self.index.corpus()?.parts {
            let is_wanted = |doc| kinds.is_none_or(|kinds| kinds.contains(&segment.shape(doc).kind));
            nodes.extend(part.holding_all(terms, is_wanted)?.into_iter().map(|doc| segment.node(doc)));
        }
        nodes.sort();
        Ok(nodes)
    }

    /// Keeps the best `k` and puts them in order. Equal scores go by id, which does not depend on the order of writes.
    pub fn rank(&self, scored: &mut Vec<Scored>, k: usize) -> Result<()> {
        if k < scored.len() {
            let (_, &mut Scored { score: least, .. }, _) =
                scored.select_nth_unstable_by(k, |a, b| b.score.total_cmp(&a.score));
            scored.retain(|hit| hit.score >= least);
        }
        let mut named =
            scored.iter().map(|&hit| Ok((hit, self.head(hit.node)?.id))).collect::<Result<Vec<_>>>()?;
        let order = |a: &(Scored, &str), b: &(Scored, &str)| {
            b.0.score.total_cmp(&a.0.score).then_with(|| a.1.cmp(b.1))
        };
        if k < named.len() {
            named.select_nth_unstable_by(k, order);
            named.truncate(k);
        }
        named.sort_unstable_by(order);
        *scored = named.into_iter().map(|(hit, _)| hit).collect();
        Ok(())
    }
}

impl Scorer<'_> {
    /// The score of each of the ascending, distinct `nodes`; zero for one that holds no term.
    pub fn scores(&self, nodes: &[NodeRef]) -> Result<Vec<f32>> {
        let mut scores = vec![0.0; nodes.len()];
        let (mut docs, mut places) = (Vec::with_capacity(nodes.len()), Vec::with_capacity(nodes.len()));
        for (number, part @ Part { segment, .. }) in self.parts.iter().enumerate() {
            docs.clear();
            places.clear();
            for place in segment.span(nodes) {
                if let Some(doc) = segment.doc(nodes[place]) {
                    docs.push(doc);
                    places.push(place as u32);
                }
            }
            if docs.is_empty() {
                continue;
            }
            for term in &self.terms {
                let Some(list) = &term.lists[number] else { continue };
                segment.postings.list(list)?.among(&docs, |at, frequency| {
                    if part.is_live(docs[at]) {
                        scores[places[at] as usize] +=
                            term.weight * self.saturation.of(frequency, segment.shape(docs[at]));
                    }
                });
            }
        }
        for gain in &self.gains {
            if let Ok(place) = nodes.binary_search(&gain.node) {
                scores[place] += gain.score;
            }
        }
        Ok(scores)
    }
}
