//! Finds the chains that lead from what a question names to its answers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use clewdb_storage::{Hop, NodeRef, Run};

use super::Lesson;
use super::chain::Chain;
use super::mentions::Mention;
use crate::Result;
use crate::scope::Scope;

/// For each hop, the most edges that it may follow. A chain that fans out further says nothing of a few answers.
const MAX_EDGES: [usize; 3] = [1_000_000, 100_000, 20_000];
/// The most names whose chains are intersected.
const MAX_NAMES: usize = 3;
/// How many longer chains are kept for one mention, and how many readings are tried with a further name.
const KEPT: usize = 16;
const EXTENDED: usize = 4;
/// The power of precision in a fit. It is small because lists of answers are often incomplete.
const PRECISION: f32 = 0.2;
/// A reading with a lower fit explains nothing.
const MIN_FIT: f32 = 0.35;
/// Fits that differ by less than this factor are alike.
const ALIKE: f32 = 0.97;
/// What each further name and each hop costs a reading, so that the simplest of equals is taken.
const PER_NAME: f32 = 0.95;
const PER_HOP: f32 = 0.995;

/// What a question's answers say of one of its mentions.
#[derive(Default)]
pub(super) struct Role {
    /// Whether the best reading starts from it.
    pub is_topic: bool,
    /// Its chains in the readings that are as good.
    pub chains: BTreeSet<Chain>,
}

/// Chains from different mentions, and the nodes at which they all end.
#[derive(Clone)]
struct Reading {
    legs: Vec<(usize, Chain)>,
    /// Ascending.
    ends: Vec<NodeRef>,
    recall: f32,
    fit: f32,
}

impl Reading {
    fn new(lesson: &Lesson, legs: Vec<(usize, Chain)>, ends: Vec<NodeRef>) -> Self {
        let mut found = 0;
        let mut recall = 0.0;
        for (nodes, weight) in &lesson.answers {
            let reached = nodes.iter().filter(|node| ends.binary_search(node).is_ok()).count();
            found += reached;
            recall += if reached > 0 { *weight } else { 0.0 };
        }
        recall /= lesson.answers.iter().map(|(_, weight)| weight).sum::<f32>();
        let fit = recall * (found as f32 / ends.len().max(1) as f32).powf(PRECISION);
        Self { legs, ends, recall, fit }
    }

    fn hops(&self) -> usize {
        self.legs.iter().map(|(_, chain)| chain.len()).sum()
    }

    fn merit(&self) -> f32 {
        self.fit * PER_NAME.powi(self.legs.len() as i32) * PER_HOP.powi(self.hops() as i32)
    }

    fn names(&self) -> BTreeSet<usize> {
        self.legs.iter().map(|(mention, _)| *mention).collect()
    }
}

/// Keeps the best `count` readings, best first, and all whose chains are single hops: those may lead to a hub, and
/// fit only once another name narrows them.
fn shortlist(readings: &mut Vec<Reading>, count: usize) {
    readings.sort_by(|a, b| b.merit().total_cmp(&a.merit()));
    let mut places = 0..;
    readings.retain(|reading| places.next() < Some(count) || reading.hops() <= reading.legs.len());
}

type Edges = Box<[(Run, Vec<NodeRef>)]>;

/// The graph's edges, each read once: questions cross the same hubs again and again.
pub(super) struct RouteFinder<'a> {
    scope: Scope<'a>,
    edges: Vec<OnceLock<Edges>>,
}

impl<'a> RouteFinder<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        Self { scope, edges: vec![OnceLock::new(); scope.view.node_bound() as usize] }
    }

    fn edges(&self, node: NodeRef) -> Result<&Edges> {
        let known = &self.edges[node.0 as usize];
        if let Some(edges) = known.get() {
            return Ok(edges);
        }
        let mut runs = BTreeMap::<Run, Vec<NodeRef>>::new();
        self.scope
            .view
            .runs(node, Hop::default(), |run, nodes| runs.entry(run).or_default().extend(nodes))?;
        Ok(known.get_or_init(|| runs.into_iter().collect()))
    }

    /// A role for each mention. None is a topic if no reading fits.
    pub fn explain(&self, lesson: &Lesson, mentions: &[Mention]) -> Result<Vec<Role>> {
        let mut arrivals = BTreeSet::new();
        for &answer in lesson.answers.iter().flat_map(|(nodes, _)| nodes) {
            let neighbor_kind = self.scope.view.head(answer)?.kind;
            arrivals.extend(self.edges(answer)?.iter().map(|&(Run { direction, kind, .. }, _)| Run {
                direction: direction.reversed(),
                kind,
                neighbor_kind,
            }));
        }
        let mut singles = Vec::new();
        for (at, mention) in mentions.iter().enumerate() {
            let reading = |(chain, ends)| Reading::new(lesson, vec![(at, chain)], ends);
            let mut readings = Vec::from_iter(self.chains(mention, &arrivals)?.into_iter().map(reading));
            readings.retain(|reading| reading.recall >= MIN_FIT);
            shortlist(&mut readings, KEPT);
            singles.extend(readings);
        }
        let mut all = singles.clone();
        let mut latest = singles.clone();
        for _ in 1..MAX_NAMES {
            shortlist(&mut latest, EXTENDED);
            latest = self.narrowed(lesson, mentions, &latest[..latest.len().min(KEPT)], &singles)?;
            all.extend_from_slice(&latest);
        }

        let mut roles = Vec::from_iter(mentions.iter().map(|_| Role::default()));
        let best = all.iter().min_by(|a, b| b.merit().total_cmp(&a.merit()));
        let Some(best) = best.filter(|best| best.fit >= MIN_FIT) else { return Ok(roles) };
        let topics = best.names();
        for reading in all.iter().filter(|reading| reading.fit >= ALIKE * best.fit) {
            for (at, chain) in &reading.legs {
                roles[*at].is_topic = topics.contains(at);
                if !roles[*at].is_topic || reading.names() == topics {
                    roles[*at].chains.insert(chain.clone());
                }
            }
        }
        Ok(roles)
    }

    /// Each of `readings` with each chain from a further mention that loses it few answers.
    fn narrowed(
        &self,
        lesson: &Lesson,
        mentions: &[Mention],
        readings: &[Reading],
        singles: &[Reading],
    ) -> Result<Vec<Reading>> {
        let mut narrowed = Vec::new();
        for reading in readings {
            self.scope.job.check()?;
            for single in singles.iter().filter(|single| single.recall >= ALIKE * reading.recall) {
                let further = &mentions[single.legs[0].0];
                if reading.legs.iter().all(|(at, _)| !mentions[*at].overlaps(further)) {
                    let mut sides = [&reading.ends, &single.ends];
                    sides.sort_by_key(|ends| ends.len());
                    let shared = sides[0].iter().filter(|node| sides[1].binary_search(node).is_ok());
                    let legs = [&reading.legs[..], &single.legs].concat();
                    narrowed.push(Reading::new(lesson, legs, shared.copied().collect()));
                }
            }
        }
        Ok(narrowed)
    }

    /// The chains from `mention` whose last hop is one of `arrivals`, with their ascending ends.
    fn chains(&self, mention: &Mention, arrivals: &BTreeSet<Run>) -> Result<Vec<(Chain, Vec<NodeRef>)>> {
        let mut found = Vec::<(Chain, Vec<NodeRef>)>::new();
        // A hop starts from the closest spellings that have such an edge.
        let mut taken = BTreeSet::new();
        for starts in &mention.groups {
            let mut level = vec![(Chain::new(), starts.clone())];
            for (hop, most) in MAX_EDGES.into_iter().enumerate() {
                let is_last = hop + 1 == MAX_EDGES.len();
                let mut next = Vec::new();
                for (chain, from) in level.iter().filter(|(_, from)| from.len() <= most / 10) {
                    for (run, mut ends) in self.step(from, most, is_last.then_some(arrivals))? {
                        ends.retain(|end| !starts.contains(end));
                        if !ends.is_empty() && (hop > 0 || taken.insert(run)) {
                            next.push(([chain, &[run][..]].concat(), ends));
                        }
                    }
                }
                level = next;
                found.extend(level.iter().filter(|(chain, _)| arrivals.contains(&chain[hop])).cloned());
            }
        }
        found.push((Chain::new(), BTreeSet::from_iter(mention.groups[0].clone()).into_iter().collect()));
        Ok(found)
    }

    /// Where each kind of edge, or each of `only`, leads from these nodes, unless there are more than `most` such edges.
    fn step(
        &self,
        from: &[NodeRef],
        most: usize,
        only: Option<&BTreeSet<Run>>,
    ) -> Result<BTreeMap<Run, Vec<NodeRef>>> {
        self.scope.job.check()?;
        let mut reached = BTreeMap::<Run, Vec<NodeRef>>::new();
        for &node in from {
            for (run, nodes) in
                self.edges(node)?.iter().filter(|(run, _)| only.is_none_or(|only| only.contains(run)))
            {
                let ends = reached.entry(*run).or_default();
                if ends.len() <= most {
                    ends.extend_from_slice(nodes);
                }
            }
        }
        reached.retain(|_, ends| ends.len() <= most);
        for ends in reached.values_mut() {
            ends.sort_unstable();
            ends.dedup();
        }
        Ok(reached)
    }
}
