//! The best k of the whole graph, found by MaxScore a term at a time.
//!
//! Rare terms come first, and all their postings are added into one array of scores. Once the remaining terms
//! together could not lift an unseen document to the k-th best score, they only look up the documents that still can
//! reach it. Those are the common terms, which hold most postings. The result is exact.

use std::cell::Cell;

use tantivy::postings::TermInfo;

use super::bm25::Scorer;
use crate::text::corpus::Part;
use crate::text::postings::BLOCK;
use crate::text::segment::Shape;
use crate::{NodeKind, Result, Scored};

/// Bounds are raised by this factor, so that rounding can never prune a document that belongs.
const SLACK: f32 = 1.0001;

/// A score and a bit for each document of a segment, all zero between uses.
#[derive(Default)]
struct Accumulator {
    scores: Vec<f32>,
    touched: Vec<u64>,
}

thread_local! {
    /// Kept between searches, since clearing what was touched is far cheaper than zeroing a new one.
    static SPARE: Cell<Accumulator> = Cell::default();
}

impl Scorer<'_> {
    /// The `k` best nodes that hold a term, of the given types if any, the best first.
    pub fn top(&self, k: usize, kinds: Option<&[NodeKind]>) -> Result<Vec<Scored>> {
        let mut found = Vec::new();
        if k == 0 {
            return Ok(found);
        }
        // After an error the accumulator is not put back, so a spare one is always clean.
        let mut search =
            Search { scorer: self, k, kinds, threshold: f32::MIN_POSITIVE, accumulator: SPARE.take() };
        for number in 0..self.parts.len() {
            search.part(number, &mut found)?;
            search.raise(found.iter().map(|hit| hit.score));
            found.retain(|hit| hit.score >= search.threshold);
        }
        SPARE.set(search.accumulator);
        if !self.gains.is_empty() {
            found = self.with_gains(&found, kinds)?;
        }
        self.view.rank(&mut found, k)?;
        Ok(found)
    }

    /// Only a node that gains by other forms of the terms can pass the `best` of the lists.
    fn with_gains(&self, best: &[Scored], kinds: Option<&[NodeKind]>) -> Result<Vec<Scored>> {
        let mut nodes: Vec<_> = best.iter().map(|hit| hit.node).collect();
        for gain in &self.gains {
            let kind = self.view.head(gain.node)?.kind;
            if kinds.is_none_or(|kinds| kinds.contains(&kind)) {
                nodes.push(gain.node);
            }
        }
        nodes.sort_unstable();
        nodes.dedup();
        let scores = self.scores(&nodes)?;
        Ok(nodes.into_iter().zip(scores).map(|(node, score)| Scored { node, score }).collect())
    }
}

struct Search<'a> {
    scorer: &'a Scorer<'a>,
    k: usize,
    kinds: Option<&'a [NodeKind]>,
    /// At least k wanted documents score this much, or it is the least positive number.
    threshold: f32,
    accumulator: Accumulator,
}

/// A term that one part of the corpus holds.
#[derive(Clone, Copy)]
struct Term<'a> {
    weight: f32,
    list: &'a TermInfo,
    /// The most that it and all later terms can add.
    reach: f32,
}

/// Ascending documents, and their scores so far.
#[derive(Default)]
struct Candidates {
    docs: Vec<u32>,
    scores: Vec<f32>,
}

impl Candidates {
    fn keep(&mut self, floor: f32) {
        let mut kept = 0;
        for at in 0..self.docs.len() {
            let (doc, score) = (self.docs[at], self.scores[at]);
            (self.docs[kept], self.scores[kept]) = (doc, score);
            kept += usize::from(score >= floor);
        }
        self.truncate(kept);
    }

    fn truncate(&mut self, len: usize) {
        self.docs.truncate(len);
        self.scores.truncate(len);
    }
}

impl Search<'_> {
    /// Raises the threshold to the k-th largest of `scores`.
    fn raise(&mut self, scores: impl Iterator<Item = f32>) {
        // Positive floats order as their bits do.
        let mut bits: Vec<u32> = scores.filter(|&score| score >= self.threshold).map(f32::to_bits).collect();
        if let Some(at) = bits.len().checked_sub(self.k) {
            self.threshold = f32::from_bits(*bits.select_nth_unstable(at).1);
        }
    }

    fn wants(&self, part: &Part, doc: u32) -> bool {
        self.kinds.is_none_or(|kinds| kinds.contains(&part.segment.shape(doc).kind)) && part.is_live(doc)
    }

    fn part(&mut self, number: usize, found: &mut Vec<Scored>) -> Result<()> {
        let (part, mut terms, mut reach) = (&self.scorer.parts[number], Vec::new(), 0.0);
        for term in self.scorer.terms.iter().rev() {
            if let Some(list) = &term.lists[number] {
                reach += term.weight * SLACK;
                terms.push(Term { weight: term.weight, list, reach });
            }
        }
        terms.reverse();
        if reach < self.threshold {
            return Ok(());
        }
        let common = &terms[self.accumulate(part, &terms)?..];
        let mut candidates =
            self.drain(part, self.threshold / SLACK - common.first().map_or(0.0, |term| term.reach));
        self.complete(part, common, &mut candidates)?;
        let scored = candidates.docs.into_iter().zip(candidates.scores);
        found.extend(scored.map(|(doc, score)| Scored { node: part.segment.node(doc), score }));
        Ok(())
    }

    /// Adds up whole lists while a document that none has held could still win. Returns how many that was.
    fn accumulate(&mut self, part: &Part, terms: &[Term<'_>]) -> Result<usize> {
        let (shapes, saturation, k) = (part.segment.shapes(), self.scorer.saturation, self.k);
        let Accumulator { mut scores, mut touched } = std::mem::take(&mut self.accumulator);
        scores.resize(scores.len().max(shapes.len()), 0.0);
        touched.resize(touched.len().max(shapes.len().div_ceil(64)), 0);
        // The wanted documents that have reached the threshold.
        let (mut leaders, mut crowd, mut added) = (Vec::<u32>::new(), k.saturating_mul(2), 0);
        for Term { weight, list, reach } in terms {
            let mut left = list.doc_freq as usize;
            if *reach < self.threshold {
                break;
            }
            part.segment.postings.list(list)?.blocks(|docs, frequencies| {
                // Scoring a block apart from adding it leaves loops that the processor can run far ahead in.
                let mut gains = [0.0; BLOCK];
                for ((gain, &doc), &frequency) in gains.iter_mut().zip(docs).zip(frequencies) {
                    *gain = weight * saturation.of(frequency, Shape::parse(shapes[doc as usize]));
                }
                let (scores, touched, least) = (&mut scores[..], &mut touched[..], self.threshold);
                for (&doc, gain) in docs.iter().zip(gains) {
                    let before = scores[doc as usize];
                    scores[doc as usize] = before + gain;
                    touched[doc as usize / 64] |= 1 << (doc % 64);
                    if before + gain >= least && before < least && self.wants(part, doc) {
                        leaders.push(doc);
                    }
                }
                left -= docs.len();
                if leaders.len() >= crowd || left == 0 {
                    self.raise(leaders.iter().map(|&doc| scores[doc as usize]));
                    leaders.retain(|&doc| scores[doc as usize] >= self.threshold);
                    crowd = k.max(leaders.len()).saturating_mul(2);
                }
            });
            added += 1;
        }
        self.accumulator = Accumulator { scores, touched };
        Ok(added)
    }

    /// Empties the accumulator, and gives the wanted documents whose sums reach `floor`.
    fn drain(&mut self, part: &Part, floor: f32) -> Candidates {
        let Accumulator { scores, touched } = &mut self.accumulator;
        let touched = &mut touched[..part.segment.docs().div_ceil(64) as usize];
        // Whether a document is kept cannot be predicted, so each is written and only the count depends on it.
        let most = touched.iter().filter(|&&word| word != 0).map(|word| word.count_ones() as usize).sum();
        let (mut kept, mut count) = (Candidates { docs: vec![0; most], scores: vec![0.0; most] }, 0);
        for (at, word) in touched.iter_mut().enumerate().filter(|(_, word)| **word != 0) {
            let mut bits = std::mem::take(word);
            while bits != 0 {
                let doc = at as u32 * 64 + bits.trailing_zeros();
                bits &= bits - 1;
                let score = std::mem::take(&mut scores[doc as usize]);
                (kept.docs[count], kept.scores[count]) = (doc, score);
                count += usize::from(score >= floor);
            }
        }
        kept.truncate(count);
        if self.kinds.is_some() || part.has_dead() {
            for (&doc, score) in kept.docs.iter().zip(&mut kept.scores) {
                *score = if self.wants(part, doc) { *score } else { 0.0 };
            }
            kept.keep(f32::MIN_POSITIVE);
        }
        kept
    }

    /// Looks `candidates` up in the lists of `terms`, and drops each as soon as it cannot win.
    fn complete(&mut self, part: &Part, terms: &[Term<'_>], candidates: &mut Candidates) -> Result<()> {
        let (shapes, saturation) = (part.segment.shapes(), self.scorer.saturation);
        for (at, Term { weight, list, .. }) in terms.iter().enumerate() {
            let Candidates { docs, scores } = candidates;
            part.segment.postings.list(list)?.among(docs, |at, frequency| {
                scores[at] += weight * saturation.of(frequency, Shape::parse(shapes[docs[at] as usize]));
            });
            self.raise(scores.iter().copied());
            candidates.keep(self.threshold / SLACK - terms.get(at + 1).map_or(0.0, |next| next.reach));
        }
        Ok(())
    }
}
