//! Grows a chain of passages that answers a question together.
//!
//! [`matches`] asks the indexes, the [`pool`] has the best chunks [read](reading) and their sentences scored, and the
//! [`chain`] takes one passage after another. Each is worth its evidence, plus what it adds to those before: terms
//! that are still open, a name in the question, or one of their [`links`]. All weights are in [`crate::rank`].

mod chain;
mod document_nodes;
mod links;
mod matches;
mod notes;
mod pool;
mod reading;
mod refine;

use std::ops::Range;

use clewdb_storage::NodeKind;
use foldhash::HashSet;

pub(crate) use self::chain::{Candidate, Chain};
use self::links::LinkKind;
use self::matches::Matches;
use self::pool::Pool;
use self::reading::Reader;
use super::{Pick, Question};
use crate::Result;
use crate::base::schema;
use crate::embed::Query;
use crate::operators::{Filter, ranking};
use crate::rank::passage::Passage;
use crate::rank::terms::TermSet;
use crate::rank::{Weights, decline, log_sum, priors};
use crate::scope::Scope;
use crate::text::repeats::Wording;

/// The score of the first pick, if it explains the whole question.
const FIRST_SCORE: f32 = 1.3;
/// How much a link must add to a passage's score to be given as its reason.
const TELLING_LINK: f32 = 0.7;
/// How sure a naming must be for that.
const TELLING_NAME: f32 = 0.25;
/// A passage's sentences are quoted if they outscore the best sentence of the passage this many places lower.
const RIVAL: usize = 7;
/// What a sentence's score loses if an earlier passage has said the same.
const REPEAT: f32 = 6.0;
/// How far a successor's score may lie below that of the passage which it supersedes, and still come first.
const SUCCESSOR_REACH: f32 = 6.0;

/// A chain as it grows.
pub(crate) struct Search<'a> {
    pub chain: Chain<'a>,
    /// The sentences that the chosen passages give as evidence, each with the terms that it and its subject have.
    said: Vec<(Wording, TermSet)>,
    /// For each chosen passage, how likely it is to hold a part of the answer.
    chances: Vec<f32>,
}

impl<'a> Search<'a> {
    /// Among the chunks that pass `filter`.
    pub fn new(
        scope: Scope<'a>,
        weights: &'a Weights,
        question: &'a Question<'_>,
        query: Option<&Query<'_>>,
        chunk: NodeKind,
        filter: Option<&'a Filter>,
    ) -> Result<Self> {
        let reader = Reader::new(scope, weights, Matches::new(scope, weights, question, query, chunk)?);
        let chain = Chain::new(Pool::of_matches(reader, filter, question.text, query)?, question, chunk)?;
        Ok(Self { chain, said: Vec::new(), chances: Vec::new() })
    }

    /// Adds the best passage to the chain, and gives the way in which it was chosen. None if all are chosen.
    pub fn advance(&mut self) -> Result<Option<Candidate>> {
        let weights = self.chain.pool.reader.weights;
        let candidates = self.chain.candidates()?;
        let score = |Candidate { place, features, .. }: &Candidate| {
            features.evidence
                + weights.chain.score(features)
                + priors::chain_bonus(&self.chain.pool.passages[*place])
        };
        let scores: Vec<_> = candidates.iter().map(score).collect();
        // By passage: its candidates, and their scores together.
        let mut passages = Vec::new();
        for group in candidates.chunk_by(|a, b| a.place == b.place) {
            let start = passages.last().map_or(0, |(before, _): &(Range<usize>, f32)| before.end);
            let range = start..start + group.len();
            passages.push((range.clone(), log_sum(scores[range].iter().copied())));
        }
        let mut best_scores: Vec<_> = passages
            .iter()
            .map(|(range, _)| self.chain.pool.passages[candidates[range.start].place].best_score())
            .collect();
        best_scores.sort_unstable_by(|a, b| b.total_cmp(a));
        let rival = best_scores.get(RIVAL).copied().unwrap_or(f32::MIN);
        self.hold_back_superseded(&candidates, &mut passages)?;
        let (range, score) = loop {
            let best = passages.iter_mut().rev().max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((range, score)) = best else { return Ok(None) };
            self.chain.pool.passages[candidates[range.start].place].rival = rival;
            let loss = self.mark_repeats(candidates[range.start].place);
            if loss == 0.0 {
                break (range.clone(), *score);
            }
            *score -= loss;
        };
        let trust = (score - log_sum(passages.iter().map(|(_, score)| *score))).exp();
        let linked = range.clone().skip(1).rev().max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        let is_match = candidates[range.start].place < self.chain.pool.matched;
        let way = linked
            .filter(|&at| !is_match || scores[at] > scores[range.start] + TELLING_LINK)
            .unwrap_or(range.start);
        let Some(mut chosen) = candidates.into_iter().nth(way) else { return Ok(None) };
        self.chain.push(chosen.place, chosen.link, trust);
        let passage = &self.chain.pool.passages[chosen.place];
        for at in passage.evidence_sentences() {
            self.said.push((Wording::new(passage.sentence(at)), passage.terms_of(at)));
        }
        chosen.features.trust = trust.ln();
        let first = &self.chain.pool.passages[self.chain.steps[0].place];
        let is_named_there = chosen.link.is_some_and(|link| link.kind == LinkKind::Forward);
        let chance = 1.0 / (1.0 + (-weights.cite.score(&chosen.features)).exp());
        self.chances.push(if !is_named_there && priors::is_about_another(first, passage) {
            0.0
        } else {
            chance
        });
        Ok(Some(chosen))
    }

    /// Puts each of the `passages` of a superseded document behind the best of its successor, if that is near enough to
    /// be about the same.
    fn hold_back_superseded(
        &self,
        candidates: &[Candidate],
        passages: &mut [(Range<usize>, f32)],
    ) -> Result<()> {
        let Pool { reader, nodes, passages: read, .. } = &self.chain.pool;
        let place = |range: &Range<usize>| candidates[range.start].place;
        for at in 0..passages.len() {
            let old = place(&passages[at].0);
            let score = passages[at].1;
            let document = &read[old].document;
            if !document.is_demoted {
                continue;
            }
            let Some(outdated) = &document.outdated else { continue };
            let (id, _) = schema::place_of(reader.scope.view.head(nodes[old])?.id);
            let mut best = f32::MIN;
            for (range, score) in passages.iter() {
                let head = reader.scope.view.head(nodes[place(range)])?;
                if outdated.is_superseded_by(id, schema::place_of(head.id).0, head.name) {
                    best = best.max(*score);
                }
            }
            if (score - SUCCESSOR_REACH..=score).contains(&best) {
                passages[at].1 = best - 0.1;
            }
        }
        Ok(())
    }

    /// Lowers the scores of a passage's best sentences if they repeat earlier ones, and gives what its evidence loses.
    fn mark_repeats(&mut self, place: usize) -> f32 {
        let passage = &mut self.chain.pool.passages[place];
        let before = passage.evidence();
        for at in passage.evidence_sentences() {
            if passage.repeated[at] || self.said.is_empty() {
                continue;
            }
            let wording = Wording::new(passage.sentence(at));
            let terms = passage.terms_of(at);
            // The same words under another heading or title may be about what the question asks.
            if self.said.iter().any(|(other, had)| (terms - *had).is_empty() && wording.repeats(other)) {
                passage.repeated[at] = true;
                passage.scores[at] -= REPEAT;
            }
        }
        let loss = before - passage.evidence();
        self.chain.rescore(place);
        loss
    }

    pub fn chosen(&self) -> Vec<&Passage> {
        self.chain.steps.iter().map(|step| &self.chain.pool.passages[step.place]).collect()
    }

    /// The best `count` chunks. A larger count only adds to the end.
    pub fn picks(mut self, count: usize) -> Result<Vec<Pick>> {
        while self.chain.steps.len() < count.max(decline::PASSAGES) && self.advance()?.is_some() {}
        let declines = decline::declines(self.chain.pool.reader.weights, &self.chosen());
        let Pool { reader, nodes, passages, .. } = &self.chain.pool;
        let mut picks = Vec::new();
        for (step, &chance) in self.chain.steps.iter().zip(&self.chances).take(count) {
            let naming = self.chain.naming(step.place).filter(|&(_, certainty)| certainty >= TELLING_NAME);
            let mut via = Vec::from_iter(step.link.iter().flat_map(|link| link.edges));
            via.dedup();
            let passage = &passages[step.place];
            picks.push(Pick {
                chance: Some(chance),
                declines: picks.is_empty().then_some(declines),
                via,
                named: naming.map(|(name, _)| name.to_owned()),
                words: reader.matches.terms.most_telling(passage.own.terms),
                passage: Some(passage.clone().into()),
                ..Pick::new(nodes[step.place], 0.0)
            });
        }
        let mut picks = notes::later_first(&mut self.chain.pool, picks, count)?;
        let Pool { reader, filter, .. } = &self.chain.pool;
        let view = reader.scope.view;
        let matches = &reader.matches;
        if picks.len() < count {
            let mut taken: HashSet<_> = picks.iter().map(|pick| pick.node).collect();
            for ranking in [matches.by_words(), matches.by_meaning()] {
                let rest = ranking::best(view, &ranking, *filter, count)?;
                picks.extend(
                    rest.iter().filter(|hit| taken.insert(hit.node)).map(|hit| Pick::new(hit.node, 0.0)),
                );
            }
            picks.truncate(count);
        }
        // Scaled by how much of the question the best match explains, scores compare with those of typed nodes.
        let explained = if matches.has_vectors { matches.explained().max(0.2) } else { matches.explained() };
        for (rank, pick) in picks.iter_mut().enumerate() {
            pick.score = FIRST_SCORE * explained / (rank + 1) as f32;
        }
        Ok(picks)
    }
}

/// Reads the picks that have no passage yet, such as typed nodes and those that agents chose.
pub(crate) fn read(
    scope: Scope<'_>,
    weights: &Weights,
    question: &Question<'_>,
    picks: &mut [Pick],
) -> Result<()> {
    let mut unread = Vec::new();
    for pick in picks.iter_mut().filter(|pick| pick.passage.is_none()) {
        unread.push((scope.view.head(pick.node)?.kind, pick));
    }
    unread.sort_by_key(|(kind, _)| *kind);
    for alike in unread.chunk_by_mut(|a, b| a.0 == b.0) {
        let reader = Reader::new(scope, weights, Matches::new(scope, weights, question, None, alike[0].0)?);
        let pool = Pool::of_nodes(reader, alike.iter().map(|(_, pick)| pick.node))?;
        for (_, pick) in alike {
            pick.passage = pool.place(pick.node).map(|place| pool.passages[place].clone().into());
        }
    }
    Ok(())
}
