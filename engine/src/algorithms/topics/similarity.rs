//! How alike documents are: the cosine of their TF-IDF vectors.

use foldhash::HashMap;

use super::corpus::Corpus;
use crate::Result;
use crate::algorithms::graph::{Adjacency, Arc, Sums};
use crate::job::Job;

/// How many of its heaviest terms stand for a document.
const MAX_TERMS: usize = 256;
/// A term leads only to the documents in which it is heaviest, so time grows in step with their number.
const MAX_HOLDERS: usize = 100;
/// To how many others each document is joined.
const NEIGHBORS: usize = 5;

pub(super) struct Vectors {
    /// From each document to its terms. Each has length 1.
    weights: Adjacency,
    terms: usize,
}

/// Keeps the `most` entries of greatest weight. Of equal ones, those that follow `start` most closely stay.
fn keep_heaviest(entries: &mut Vec<(u32, f64)>, most: usize, start: u32) {
    if entries.len() > most {
        let distance = |number: u32| number.wrapping_sub(start);
        entries
            .select_nth_unstable_by(most, |a, b| b.1.total_cmp(&a.1).then(distance(a.0).cmp(&distance(b.0))));
        entries.truncate(most);
    }
    entries.sort_unstable_by_key(|&(number, _)| number);
}

impl Vectors {
    pub fn new(corpus: &Corpus, job: &Job) -> Result<Self> {
        let terms = corpus.stems.len();
        let mut counts = Sums::new(terms);
        let mut count_terms = |at: usize| -> Result<Vec<(u32, f64)>> {
            job.check()?;
            for word in &corpus.texts[at].words {
                counts.add(word.term, 1.0);
            }
            Ok(counts.drain().collect())
        };
        let documents = corpus.texts.len();
        let mut holders = vec![0_u32; terms];
        for at in 0..documents {
            for (term, _) in count_terms(at)? {
                holders[term as usize] += 1;
            }
        }
        let mut arcs = Vec::new();
        for at in 0..documents {
            let mut vector = count_terms(at)?;
            // A term of one document makes it like no other.
            vector.retain(|&(term, _)| holders[term as usize] > 1);
            for (term, weight) in vector.iter_mut() {
                let rarity = libm::log((documents + 1) as f64 / f64::from(holders[*term as usize]));
                *weight = (1.0 + libm::log(*weight)) * rarity;
            }
            keep_heaviest(&mut vector, MAX_TERMS, 0);
            let length = vector.iter().map(|(_, weight)| weight * weight).sum::<f64>().sqrt();
            arcs.extend(vector.into_iter().map(|(to, weight)| Arc {
                from: at as u32,
                to,
                weight: weight / length,
            }));
        }
        Ok(Self { weights: Adjacency::new(documents, arcs.iter().copied()), terms })
    }

    /// An edge from each document to each of those most like it, weighted by their cosine.
    pub fn nearest_pairs(&self, job: &Job) -> Result<Vec<Arc>> {
        let documents = self.weights.len();
        let mut holders = vec![Vec::new(); self.terms];
        for document in 0..documents {
            for &(term, weight) in self.weights.of(document) {
                holders[term as usize].push((document as u32, weight));
            }
        }
        for of_term in holders.iter_mut() {
            keep_heaviest(of_term, MAX_HOLDERS, 0);
        }
        let mut pairs = Vec::new();
        let mut cosines = Sums::new(documents);
        for from in 0..documents as u32 {
            job.check()?;
            for &(term, weight) in self.weights.of(from as usize) {
                for &(other, other_weight) in &holders[term as usize] {
                    cosines.add(other, weight * other_weight);
                }
            }
            let mut nearest = Vec::from_iter(cosines.drain().filter(|&(other, _)| other != from));
            keep_heaviest(&mut nearest, NEIGHBORS, from);
            pairs.extend(nearest.into_iter().map(|(to, weight)| Arc { from, to, weight }));
        }
        Ok(pairs)
    }

    /// Puts the documents first that are nearest to the mean of them all.
    pub fn sort_by_typicality(&self, documents: &mut [usize]) {
        let mut sum = HashMap::<u32, f64>::default();
        for &(term, weight) in documents.iter().flat_map(|&document| self.weights.of(document)) {
            *sum.entry(term).or_default() += weight;
        }
        documents.sort_by_cached_key(|&document| {
            let nearness: f64 =
                self.weights.of(document).iter().map(|(term, weight)| weight * sum[term]).sum();
            // Floats from 0 up sort as their bits do. An empty sum is a negative zero.
            std::cmp::Reverse((nearness.abs() as f32).to_bits())
        });
    }
}
