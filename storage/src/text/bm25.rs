//! The one BM25 scorer.
//!
//! A term adds `idf · (k1 + 1) · f / (f + k1 · (1 − b + b · length / mean length))`, with
//! `idf = ln(1 + (N − n + ½) / (n + ½))`. The mean is that of the node's own type: a graph mixes bare names with
//! long passages, and one mean over both would bury every passage. Terms are always added in the same order, the
//! rarest first, so a node gets the very same score however it is reached.

use tantivy::postings::TermInfo;

use super::corpus::{Corpus, Part};
use super::segment::Shape;
use crate::{NodeKind, NodeRef, Result, View};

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

/// A node and its score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    /// The node.
    pub node: NodeRef,
    /// Higher is better.
    pub score: f32,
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
}

impl View {
    /// Prepares to score by distinct `terms`, as from [`query_terms`](crate::analyzer::query_terms).
    pub fn scorer(&self, terms: &[String], bm25: Bm25) -> Result<Scorer<'_>> {
        let corpus = self.index.corpus()?;
        let mut found = Vec::with_capacity(terms.len());
        for term in terms {
            let (mut lists, mut holding) = (Vec::with_capacity(corpus.parts.len()), 0);
            for part in &corpus.parts {
                let list = part.segment.postings.find(term)?;
                holding += list.as_ref().map_or(Ok(0), |list| part.frequency(list))?;
                lists.push(list);
            }
            if holding > 0 {
                found.push(Term { weight: idf(corpus.documents, holding) * (bm25.k1 + 1.0), lists });
            }
        }
        found.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Ok(Scorer {
            view: self,
            parts: &corpus.parts,
            terms: found,
            saturation: Saturation::new(corpus, bm25),
        })
    }

    /// Scores one term as if the graph held only nodes of type `kind`.
    pub fn term_scores(&self, term: &str, kind: NodeKind, bm25: Bm25) -> Result<TermScores> {
        let corpus = self.index.corpus()?;
        let (saturation, mut scores) = (Saturation::new(corpus, bm25), Vec::new());
        for part @ Part { segment, .. } in &corpus.parts {
            let Some(list) = segment.postings.find(term)? else { continue };
            scores.reserve(list.doc_freq as usize);
            segment.postings.list(&list)?.blocks(|docs, frequencies| {
                for (&doc, &frequency) in docs.iter().zip(frequencies) {
                    let shape = segment.shape(doc);
                    if shape.kind == kind && part.is_live(doc) {
                        scores
                            .push(Scored { node: segment.node(doc), score: saturation.of(frequency, shape) });
                    }
                }
            });
        }
        scores.sort_by_key(|scored| scored.node);
        let idf = idf(corpus.totals(kind).nodes, scores.len() as u64);
        scores.iter_mut().for_each(|scored| scored.score *= idf * (bm25.k1 + 1.0));
        Ok(TermScores { idf, scores })
    }

    /// The ascending nodes of type `kind` that hold every one of `terms`. It costs in proportion to the rarest.
    pub fn holding_all(&self, terms: &[String], kind: NodeKind) -> Result<Vec<NodeRef>> {
        let mut nodes = Vec::new();
        for part @ Part { segment, .. } in &self.index.corpus()?.parts {
            let lists = terms.iter().map(|term| segment.postings.find(term).transpose());
            let Some(mut lists) = lists.collect::<Option<Result<Vec<_>>>>().transpose()? else { continue };
            lists.sort_by_key(|list| list.doc_freq);
            let (Some((rarest, others)), mut docs) = (lists.split_first(), Vec::new()) else { continue };
            segment.postings.list(rarest)?.blocks(|block, _| {
                docs.extend(
                    block.iter().filter(|&&doc| segment.shape(doc).kind == kind && part.is_live(doc)),
                );
            });
            for list in others {
                let mut kept = Vec::new();
                segment.postings.list(list)?.among(&docs, |at, _| kept.push(docs[at]));
                docs = kept;
            }
            nodes.extend(docs.into_iter().map(|doc| segment.node(doc)));
        }
        nodes.sort();
        Ok(nodes)
    }

    /// Keeps the best `k` and puts them in order. Equal scores go by id, which does not depend on the order of writes.
    pub fn rank(&self, scored: &mut Vec<Scored>, k: usize) -> Result<()> {
        if k < scored.len() {
            let (_, &mut Scored { score: least, .. }, _) =
                scored.select_nth_unstable_by(k, |a, b| b.score.total_cmp(&a.score));
            scored.retain(|one| one.score >= least);
        }
        let mut named =
            scored.iter().map(|&one| Ok((one, self.head(one.node)?.id))).collect::<Result<Vec<_>>>()?;
        let order = |a: &(Scored, &str), b: &(Scored, &str)| {
            b.0.score.total_cmp(&a.0.score).then_with(|| a.1.cmp(b.1))
        };
        if k < named.len() {
            named.select_nth_unstable_by(k, order);
            named.truncate(k);
        }
        named.sort_unstable_by(order);
        *scored = named.into_iter().map(|(one, _)| one).collect();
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
            for term in &self.terms {
                let Some(list) = term.lists[number].as_ref().filter(|_| !docs.is_empty()) else { continue };
                segment.postings.list(list)?.among(&docs, |at, frequency| {
                    if part.is_live(docs[at]) {
                        scores[places[at] as usize] +=
                            term.weight * self.saturation.of(frequency, segment.shape(docs[at]));
                    }
                });
            }
        }
        Ok(scores)
    }
}
