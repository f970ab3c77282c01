//! Walks out from a named node, one kind of edge at a time.
//!
//! A route is a sequence of edge and node types, with all the nodes that it ends at. It is worth less the longer
//! it is, and more for each word of the question that it spells out: "directors of the films X starred in" makes
//! `starred`, `directed` the best route from X.

use std::collections::BTreeMap;
use std::ops::Range;

use clewdb_storage::{EdgeRef, Hop, NodeKind, NodeRef, Run};

use super::cues::Cue;
use crate::Result;
use crate::scope::Scope;

const MAX_HOPS: usize = 3;
/// What each further edge from a named node counts for, against the one before.
const HOP: f32 = 0.5;
/// What it counts for that the question spells out the type of an edge or node on the way.
const CUE: f32 = 0.8;
/// The most nodes of one route whose edges are read.
const MAX_FOLLOWED: usize = 400;

pub(super) struct Route {
    /// The route that it extends, and by what.
    from: Option<(usize, Run)>,
    hops: usize,
    /// The cues that it has used, as bits.
    used: u64,
    credit: f32,
    pub worth: f32,
    /// Ascending.
    pub ends: Vec<End>,
}

#[derive(Clone, Copy)]
pub(super) struct End {
    pub node: NodeRef,
    /// The place of the node before it, among the ends of the route before.
    before: u32,
    /// From how many of those it is reached.
    pub ways: u32,
}

pub(super) struct Walker<'a> {
    pub scope: Scope<'a>,
    pub cues: &'a [Cue],
    pub asked: Option<usize>,
    /// The types that extraction made. Edges among them are for passages to follow, and chunks are never entered.
    pub extracted: &'a [NodeKind],
    pub entity: Option<NodeKind>,
}

impl Walker<'_> {
    /// The routes from `start`, which the words `name` name. The first is the one that stays there.
    pub fn routes(&self, start: NodeRef, name: &Range<usize>) -> Result<Vec<Route>> {
        let settings = self.scope.settings;
        let ends = vec![End { node: start, before: 0, ways: 1 }];
        // In "the gene BRCA1", the type only describes the name.
        let kind = self.scope.view.head(start)?.kind;
        let describes = |cue: &Cue| {
            (cue.word + 1 == name.start || cue.word == name.end) && cue.node_kinds.contains(&kind)
        };
        let used = self.cues.iter().position(describes).map_or(0, |cue| 1 << cue);
        let mut routes = vec![Route { from: None, hops: 0, used, credit: 0.0, worth: 0.0, ends }];
        let mut level = 0..1;
        for hops in 1..=MAX_HOPS {
            let mut open: Vec<_> = level.clone().collect();
            open.retain(|&at| hops < MAX_HOPS || (routes[at].used.count_ones() as usize) < self.cues.len());
            open.sort_by(|&a, &b| routes[b].worth.total_cmp(&routes[a].worth));
            for at in open.into_iter().take(settings.explore.explore_beam) {
                for (run, ends) in self.step(&routes[at], start)? {
                    let (used, credit, answers) = self.spell(&routes[at], run, name);
                    let credit = routes[at].credit + credit;
                    let cued = CUE * (credit + if answers { 0.3 } else { 0.0 });
                    // Among routes that are otherwise equal, the one to fewer nodes says more.
                    let spread = 1.0 + 0.01 * (ends.len() as f32).ln();
                    let worth = (HOP.powi(hops as i32 - 1) + cued) / spread;
                    routes.push(Route { from: Some((at, run)), hops, used, credit, worth, ends });
                }
            }
            level = level.end..routes.len();
        }
        Ok(routes)
    }

    /// Where each kind of edge leads from the ends of `route`.
    fn step(&self, route: &Route, start: NodeRef) -> Result<BTreeMap<Run, Vec<End>>> {
        let mut reached: BTreeMap<Run, Vec<End>> = BTreeMap::new();
        for (before, end) in (0..).zip(route.ends.iter().take(MAX_FOLLOWED)) {
            self.scope.job.check()?;
            let from_extracted = self.extracted.contains(&self.scope.view.head(end.node)?.kind);
            self.scope.view.runs(end.node, Hop::default(), |run, nodes| {
                let to_extracted = self.extracted.contains(&run.neighbor_kind);
                if !to_extracted || (!from_extracted && Some(run.neighbor_kind) == self.entity) {
                    let onward = nodes.iter().filter(|&&node| node != start);
                    reached.entry(run).or_default().extend(onward.map(|&node| End { node, before, ways: 1 }));
                }
            })?;
        }
        for ends in reached.values_mut() {
            ends.sort_by_key(|end| end.node);
            ends.dedup_by(|later, first| {
                first.ways += u32::from(later.node == first.node);
                later.node == first.node
            });
        }
        reached.retain(|_, ends| !ends.is_empty());
        Ok(reached)
    }

    /// The cues used once `run` extends `route`, the credit for the new ones, and whether one is what is asked for.
    fn spell(&self, route: &Route, run: Run, name: &Range<usize>) -> (u64, f32, bool) {
        let goes_back =
            route.from.is_some_and(|(_, last)| last.kind == run.kind && last.direction != run.direction);
        let edge_share = |cue: &Cue| {
            let share = cue
                .edge_kinds
                .iter()
                .find(|(kind, _)| *kind == run.kind)
                .map(|(_, share)| 0.75 + 0.25 * share);
            share.or((cue.returns && goes_back).then_some(1.0))
        };
        let node_share = |cue: &Cue| cue.node_kinds.contains(&run.neighbor_kind).then_some(1.0_f32);
        let mut used = route.used;
        let mut credit = 0.0;
        for share in [&node_share as &dyn Fn(&Cue) -> Option<f32>, &edge_share] {
            // A question nests outward from the name, so the nearest word belongs to the earliest step.
            let free = self.cues.iter().enumerate().filter(|(at, _)| used & 1 << at == 0);
            let fitting: Vec<_> = free.filter_map(|(at, cue)| Some((at, cue, share(cue)?))).collect();
            let distance = |cue: &Cue| cue.word.abs_diff(name.start).min(cue.word.abs_diff(name.end - 1));
            if let Some(&(_, nearest, share)) =
                fitting.iter().min_by_key(|(_, cue, _)| (!cue.returns, distance(cue)))
            {
                credit += share;
                // "Actors starring in" is one step, not two.
                let together =
                    |cue: &Cue| cue.returns == nearest.returns && cue.word.abs_diff(nearest.word) <= 2;
                fitting.iter().filter(|(_, cue, _)| together(cue)).for_each(|(at, ..)| used |= 1 << at);
            }
        }
        (used, credit, self.asked.is_some_and(|asked| (used ^ route.used) & 1 << asked != 0))
    }
}

/// The edges from the start to the end at `place` of the route `at`.
pub(super) fn edges(routes: &[Route], mut at: usize, mut place: usize) -> Vec<EdgeRef> {
    let mut edges = Vec::with_capacity(routes[at].hops);
    while let Some((from, run)) = routes[at].from {
        let End { node, before, .. } = routes[at].ends[place];
        (at, place) = (from, before as usize);
        edges.insert(0, EdgeRef::between(routes[at].ends[place].node, run.direction, run.kind, node));
    }
    edges
}
