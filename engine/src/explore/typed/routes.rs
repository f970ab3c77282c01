//! Walks out from what a question names, one type of edge at a time.
//!
//! A route is a sequence of edge and node types, with all the nodes that it ends at. The likeliest routes are followed
//! further, and always from all their nodes.

use std::collections::BTreeMap;
use std::rc::Rc;

use clewdb_storage::{EdgeKind, EdgeRef, Hop, NodeKind, NodeRef, Run, View};

use super::context::Context;
use super::cues::Cue;
use super::holders::common;
use super::mentions::Mention;
use crate::Result;
use crate::rank::typed::{InterpretationFeatures, RouteFeatures};

const MAX_HOPS: usize = 3;

/// A step, and the ascending nodes that it reaches.
#[derive(Clone)]
pub(super) struct Layer {
    pub run: Run,
    pub nodes: Rc<[NodeRef]>,
    /// Whether it led back to a named node, which is left out.
    pub skips_start: bool,
}

/// A word that stands for a part of a route.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub word: usize,
    pub fit: f32,
    pub is_node: bool,
}

pub(super) struct Route<'a> {
    pub mention: &'a Mention,
    pub layers: Vec<Layer>,
    pub uses: Vec<Use>,
    pub features: RouteFeatures,
    /// With that of its mention.
    pub score: f32,
}

/// The routes from all `mentions`, and whether a larger `breadth` would give more.
///
/// From a route with more nodes than `breadth`, only the edges that the question asks for are read, unless it is the best.
pub(super) fn walk<'a>(
    context: &Context<'_>,
    mentions: &'a [Mention],
    breadth: usize,
) -> Result<(Vec<Route<'a>>, bool)> {
    let mut routes = Vec::from_iter(mentions.iter().map(|mention| Route::new(context, mention, Vec::new())));
    let mut has_more = false;
    let mut level = 0..routes.len();
    for hops in 1..=MAX_HOPS {
        let mut open = Vec::from_iter(level.clone().map(|at| (at, routes[at].promise(context))));
        open.sort_by(|a, b| b.1.total_cmp(&a.1));
        if hops > 1 {
            open.truncate(context.scope.settings.explore.explore_beam);
        }
        for (rank, (at, _)) in open.into_iter().enumerate() {
            let route = &routes[at];
            let is_small = route.ends().len() <= breadth;
            let reads_all = if hops < MAX_HOPS { is_small || rank == 0 } else { is_small && rank == 0 };
            let asked = (!reads_all).then(|| route.asked_edges(context));
            has_more |= !is_small;
            for layer in route.step(context, asked.as_deref())? {
                let layers = routes[at].layers.iter().cloned().chain([layer]).collect();
                routes.push(Route::new(context, routes[at].mention, layers));
            }
        }
        level = level.end..routes.len();
    }
    Ok((routes, has_more))
}

impl<'a> Route<'a> {
    fn new(context: &Context<'_>, mention: &'a Mention, layers: Vec<Layer>) -> Self {
        let mut route =
            Self { mention, layers, uses: Vec::new(), features: RouteFeatures::default(), score: 0.0 };
        route.match_cues(context);
        route.describe_shape(context);
        route.score = mention.score + context.weights.route.score(&route.features);
        route
    }

    pub fn ends(&self) -> &[NodeRef] {
        self.nodes_after(self.layers.len())
    }

    pub fn nodes_after(&self, hops: usize) -> &[NodeRef] {
        if hops == 0 { &self.mention.nodes } else { &self.layers[hops - 1].nodes }
    }

    pub fn kind(&self) -> NodeKind {
        self.last().map_or(self.mention.kind, |run| run.neighbor_kind)
    }

    pub fn last(&self) -> Option<Run> {
        self.layers.last().map(|layer| layer.run)
    }

    /// The edges from a named node to `end`.
    pub fn edges_to(&self, view: &View, end: NodeRef) -> Result<Vec<EdgeRef>> {
        let mut edges = Vec::new();
        let mut node = end;
        for (hops, layer) in self.layers.iter().enumerate().rev() {
            let mut earlier = Vec::new();
            for before in common(&view.neighbors(node, back_along(&layer.run))?, self.nodes_after(hops)) {
                earlier.push((view.head(before)?.id, before));
            }
            let Some(&(_, before)) = earlier.iter().min() else { break };
            edges.insert(0, EdgeRef::between(before, layer.run.direction, layer.run.kind, node));
            node = before;
        }
        Ok(edges)
    }

    /// Its score with what its cues will add, by which it is chosen to be followed further.
    fn promise(&self, context: &Context<'_>) -> f32 {
        let mut features = InterpretationFeatures::default();
        credit(&self.uses, &mut features);
        self.score + context.weights.interpretation.score(&features)
    }

    /// The types of edge from its end that a word it has not used, or `TYPE`, asks for.
    fn asked_edges(&self, context: &Context<'_>) -> Vec<EdgeKind> {
        let free = Vec::from_iter(context.cues.iter().filter(|cue| self.is_free(cue)));
        let may_return = self.may_return(context);
        let mut kinds = Vec::new();
        for step in context.schema.steps(self.kind()) {
            let run = step.run;
            let is_cued = |cue: &&Cue| cue.edge_fit(run.kind) > 0.0 || cue.node_fit(run.neighbor_kind) > 0.0;
            let is_wanted =
                !context.wanted.contains(&self.kind()) && context.wanted.contains(&run.neighbor_kind);
            let goes_back = self.last().is_some_and(|last| is_reverse(last, run));
            if free.iter().any(is_cued) || is_wanted || (may_return && goes_back) {
                kinds.push(run.kind);
            }
        }
        kinds.sort_unstable();
        kinds.dedup();
        kinds
    }

    fn step(&self, context: &Context<'_>, edge_kinds: Option<&[EdgeKind]>) -> Result<Vec<Layer>> {
        let mut reached = BTreeMap::<Run, Vec<NodeRef>>::new();
        let steps = context.schema.steps(self.kind());
        if edge_kinds.is_some_and(<[_]>::is_empty) || steps.is_empty() {
            return Ok(Vec::new());
        }
        let node_kinds = Vec::from_iter(steps.iter().map(|step| step.run.neighbor_kind));
        let hop = Hop { direction: None, edge_kinds, node_kinds: Some(&node_kinds) };
        for &node in self.ends() {
            context.scope.job.check()?;
            context.scope.view.runs(node, hop, |run, nodes| reached.entry(run).or_default().extend(nodes))?;
        }
        let mut layers = Vec::new();
        for (run, mut nodes) in reached {
            nodes.sort_unstable();
            nodes.dedup();
            let count = nodes.len();
            nodes.retain(|node| self.mention.nodes.binary_search(node).is_err());
            if !nodes.is_empty() {
                layers.push(Layer { run, skips_start: nodes.len() < count, nodes: nodes.into() });
            }
        }
        Ok(layers)
    }

    /// Whether the question has a word such as "same" that no step has used.
    pub fn may_return(&self, context: &Context<'_>) -> bool {
        let is_outside = |word: &usize| !self.mention.run.contains(word);
        self.features.back_asked == 0.0 && context.phrasing.returning.iter().any(is_outside)
    }

    pub fn is_free(&self, cue: &Cue) -> bool {
        !self.mention.run.contains(&cue.word) && self.uses.iter().all(|used| used.word != cue.word)
    }
}

/// Adds the best fit of each word in `uses` to `features`.
pub(super) fn credit(uses: &[Use], features: &mut InterpretationFeatures) {
    let mut uses = uses.to_vec();
    uses.sort_by(|a, b| a.word.cmp(&b.word).then(b.fit.total_cmp(&a.fit)));
    uses.dedup_by_key(|used| used.word);
    for used in uses {
        *(if used.is_node { &mut features.node_cues } else { &mut features.edge_cues }) += used.fit;
    }
}

pub(super) fn is_reverse(last: Run, run: Run) -> bool {
    last.kind == run.kind && last.direction != run.direction
}

/// The hop that takes the step `run`.
pub(super) fn along(run: &Run) -> Hop<'_> {
    Hop {
        direction: Some(run.direction),
        edge_kinds: Some(std::slice::from_ref(&run.kind)),
        node_kinds: Some(std::slice::from_ref(&run.neighbor_kind)),
    }
}

/// The hop that undoes it.
pub(super) fn back_along(run: &Run) -> Hop<'_> {
    Hop { direction: Some(run.direction.reversed()), node_kinds: None, ..along(run) }
}
