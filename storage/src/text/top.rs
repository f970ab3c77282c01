//! The best k of the whole graph, found by MaxScore a term at a time.
//!
//! Rare terms come first, and all their postings are added into one array of scores. Once the remaining terms
//! together could not lift an unseen document to the k-th best score, they only look up the documents that still can
//! reach it. Those are the common terms, which hold most postings. The result is exact.

use std::cell::Cell;

use super::bm25::{Scored, Scorer};
use super::corpus::Part;
use super::segment::Shape;
use crate::{NodeKind, Result};

/// Bounds are raised by this factor, so that rounding can never prune a document that belongs.
const SLACK: f32 = 1.0001;

/// A score and a bit for each document of a segment, all zero between uses.
#[derive(Default)]
struct Accumulator {
    scores: Vec<f32>,
    seen: Vec<u64>,
}

thread_local! {
    /// Kept between searches, since clearing what was touched is far cheaper than zeroing a new one.
    static SPARE: Cell<Accumulator> = Cell::default();
}

/// The k-th largest of `scores`, if there are that many.
fn kth(scores: impl Iterator<Item = f32>, k: usize) -> Option<f32> {
    // Positive floats order as their bits do.
    let mut bits: Vec<u32> = scores.map(f32::to_bits).collect();
    let at = bits.len().checked_sub(k)?;
    Some(f32::from_bits(*bits.select_nth_unstable(at).1))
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
            search.raise(found.iter().map(|one| one.score));
            found.retain(|one| one.score >= search.threshold);
        }
        SPARE.set(search.accumulator);
        self.view.rank(&mut found, k)?;
        Ok(found)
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

impl Search<'_> {
    fn raise(&mut self, scores: impl Iterator<Item = f32>) {
        let threshold = self.threshold;
        self.threshold = kth(scores.filter(|&score| score >= threshold), self.k).unwrap_or(threshold);
    }

    fn part(&mut self, number: usize, found: &mut Vec<Scored>) -> Result<()> {
        let Self { scorer, kinds, .. } = *self;
        let part @ Part { segment, .. } = &scorer.parts[number];
        let (shapes, saturation) = (segment.shapes(), scorer.saturation);
        let wanted =
            |doc| kinds.is_none_or(|kinds| kinds.contains(&segment.shape(doc).kind)) && part.is_live(doc);
        let terms: Vec<_> = scorer
            .terms
            .iter()
            .filter_map(|term| Some((term.weight, term.lists[number].as_ref()?)))
            .collect();
        // `reach[n]` is the most that the terms from the n-th on can add.
        let mut reach = vec![0.0; terms.len() + 1];
        for (n, (weight, _)) in terms.iter().enumerate().rev() {
            reach[n] = reach[n + 1] + weight * SLACK;
        }

        let Accumulator { mut scores, mut seen } = std::mem::take(&mut self.accumulator);
        scores.resize(scores.len().max(shapes.len()), 0.0);
        seen.resize(seen.len().max(shapes.len().div_ceil(64)), 0);
        // The wanted documents that have reached the threshold.
        let (mut leaders, mut crowd, mut n) = (Vec::new(), self.k.saturating_mul(2), 0);
        while n < terms.len() && reach[n] >= self.threshold {
            let (weight, list) = terms[n];
            let mut left = list.doc_freq as usize;
            segment.postings.list(list)?.blocks(|docs, frequencies| {
                let threshold = self.threshold;
                for (&doc, &frequency) in docs.iter().zip(frequencies) {
                    let score = &mut scores[doc as usize];
                    let before = *score;
                    *score += weight * saturation.of(frequency, Shape::parse(shapes[doc as usize]));
                    seen[doc as usize / 64] |= 1 << (doc % 64);
                    if *score >= threshold && before < threshold && wanted(doc) {
                        leaders.push(doc);
                    }
                }
                left -= docs.len();
                if leaders.len() >= crowd || left == 0 {
                    self.raise(leaders.iter().map(|&doc| scores[doc as usize]));
                    leaders.retain(|&doc| scores[doc as usize] >= self.threshold);
                    crowd = self.k.max(leaders.len()).saturating_mul(2);
                }
            });
            n += 1;
        }

        // The documents that can still reach the threshold, and their scores so far.
        let (mut docs, mut partial) = (Vec::new(), Vec::new());
        let floor = self.threshold / SLACK - reach[n];
        for (at, word) in seen[..if n == 0 { 0 } else { shapes.len().div_ceil(64) }].iter_mut().enumerate() {
            let mut bits = std::mem::take(word);
            while bits != 0 {
                let doc = at as u32 * 64 + bits.trailing_zeros();
                bits &= bits - 1;
                let score = std::mem::take(&mut scores[doc as usize]);
                if score >= floor && wanted(doc) {
                    docs.push(doc);
                    partial.push(score);
                }
            }
        }
        self.accumulator = Accumulator { scores, seen };

        for (&(weight, list), reach) in terms.iter().zip(&reach[1..]).skip(n) {
            segment.postings.list(list)?.among(&docs, |at, frequency| {
                partial[at] += weight * saturation.of(frequency, Shape::parse(shapes[docs[at] as usize]));
            });
            self.raise(partial.iter().copied());
            let (floor, mut kept) = (self.threshold / SLACK - reach, 0);
            for at in 0..docs.len() {
                let (doc, score) = (docs[at], partial[at]);
                (docs[kept], partial[kept]) = (doc, score);
                kept += usize::from(score >= floor);
            }
            docs.truncate(kept);
            partial.truncate(kept);
        }
        found.extend(
            docs.into_iter().zip(partial).map(|(doc, score)| Scored { node: segment.node(doc), score }),
        );
        Ok(())
    }
}
