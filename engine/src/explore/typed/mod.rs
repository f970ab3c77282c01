//! Explores a graph of typed nodes, by guessing the query that a question stands for.
//!
//! `mentions` finds what the question may name, and `routes` walks out from there. `candidates` joins routes and applies
//! the question's `conditions`, which gives many interpretations, each a set of nodes with a score. A node ranks by how
//! likely the interpretations are that hold it, and within one by its own words. `statement` writes the best ones out.

pub(super) mod anchors;
mod candidates;
mod conditions;
mod context;
mod cues;
#[cfg(feature = "fit")]
pub(crate) mod examples;
mod hierarchy;
mod holders;
mod interpretation;
mod meaning;
mod measures;
mod mentions;
mod phrasing;
mod ranking;
mod route_features;
mod routes;
mod statement;
mod vocabulary;

use clewdb_storage::{NodeKind, NodeRef};

use self::context::Context;
use self::interpretation::Interpretation;
use self::measures::Measure;
use self::ranking::Ranked;
use super::{Pick, Question};
use crate::Result;
use crate::embed::Query;
use crate::operators::Filter;
use crate::rank::typed::TypedWeights;
use crate::scope::Scope;

/// How many nodes a search takes at first, and how many a route may have for all their edges to be read.
const DEPTH: usize = 100;
/// How many statements the trace gives.
const STATEMENTS: usize = 3;
/// The powers that turn a node's chance, as a share of the first one's, into its score and its worth. ASK cites the
/// nodes that are at least half as likely as the first.
const SCORE_POWER: f32 = 0.25;
const WORTH_POWER: f32 = 0.15;
/// The score of a first node that accounts for the whole question, on the scale of passages.
const FULL_SCORE: f32 = 2.0;

#[derive(Clone, Copy)]
pub(crate) struct Kinds<'a> {
    /// The types that some node has.
    pub present: &'a [NodeKind],
    /// The types that extraction made.
    pub extracted: &'a [NodeKind],
    /// The types to return.
    pub wanted: &'a [NodeKind],
}

pub(super) struct Found {
    pub picks: Vec<Pick>,
    /// The statement that gives the first pick, and then the next likeliest.
    pub statements: Vec<String>,
}

/// The best `count` nodes of the wanted kinds that pass `filter`.
pub(super) fn explore(
    scope: Scope<'_>,
    question: &Question<'_>,
    query: Option<&Query<'_>>,
    kinds: Kinds<'_>,
    filter: Option<&Filter>,
    count: usize,
) -> Result<Found> {
    let wanted = Vec::from_iter(kinds.wanted.iter().copied().filter(|kind| kinds.present.contains(kind)));
    let kinds = Kinds { wanted: &wanted, ..kinds };
    let context = Context::new(scope, question, query, kinds, TypedWeights::shipped())?;
    let mentions = mentions::find(&context)?;
    let mut depth = count.max(DEPTH);
    loop {
        let (routes, has_further_routes) = routes::walk(&context, &mentions, depth)?;
        let (mut interpretations, has_further_hits) = candidates::all(&context, &routes, depth)?;
        let is_exact = ranking::keep_exact(&mut interpretations);
        let ranked = ranking::best(&context, &interpretations, filter, count)?;
        if ranked.len() >= count || is_exact || !(has_further_routes || has_further_hits) {
            return describe(&context, &interpretations, &ranked);
        }
        depth = depth.saturating_mul(8);
    }
}

fn describe(
    context: &Context<'_>,
    interpretations: &[Interpretation<'_>],
    ranked: &[Ranked],
) -> Result<Found> {
    let mut picks = Vec::new();
    if let Some(first) = ranked.first() {
        let top_score = FULL_SCORE * explained_share(context, &interpretations[first.by], first.node);
        for hit in ranked {
            let share = hit.chance / first.chance;
            let mut pick = Pick::new(hit.node, top_score * share.powf(SCORE_POWER));
            pick.worth = share.powf(WORTH_POWER);
            explain(context, &interpretations[hit.by], &mut pick)?;
            picks.push(pick);
        }
    }
    let mut statements = Vec::new();
    let places = ranked.first().map(|first| first.by).into_iter().chain(0..interpretations.len());
    for at in places.take(STATEMENTS + 1) {
        let text = statement::write(context, &interpretations[at])?;
        if statements.len() < STATEMENTS && !statements.contains(&text) {
            statements.push(text);
        }
    }
    Ok(Found { picks, statements })
}

/// How much of the question, by the rarity of its words, an interpretation and one of its nodes account for.
fn explained_share(context: &Context<'_>, one: &Interpretation<'_>, node: NodeRef) -> f32 {
    let holders = &context.holders;
    let whole = holders.rarity_of(context.terms_in(0..context.question.words.len()));
    let left = one.open_terms.iter().copied().filter(|&term| !holders.holds(term, one.kind, node));
    let share = (1.0 - holders.rarity_of(left) / whole.max(f32::EPSILON)).max(0.05);
    // Words that only stand in a text count as they do in a passage.
    if one.is_search || one.routes.iter().any(|route| route.mention.is_partial()) {
        share / FULL_SCORE
    } else {
        share
    }
}

fn explain(context: &Context<'_>, one: &Interpretation<'_>, pick: &mut Pick) -> Result<()> {
    let question = context.question;
    for route in &one.routes {
        if route.layers.is_empty() {
            pick.named = Some(question.words.written(route.mention.run.clone()).to_owned());
        }
        // The ways from two names may end in the same edges.
        let mut edges = route.edges_to(context.scope.view, pick.node)?;
        edges.retain(|edge| !pick.via.contains(edge));
        pick.via.extend(edges);
    }
    let held = one.open_terms.iter().filter(|&&term| context.holders.holds(term, one.kind, pick.node));
    pick.words = held.map(|&term| question.spelling(term)).collect();
    pick.properties
        .extend(one.named_answer().iter().flat_map(|named| &named.properties).map(|(_, name)| name.clone()));
    for bound in &one.bounds {
        if let Measure::Property(name) | Measure::Date(name) = &bound.measure {
            pick.properties.push(name.clone());
        }
        let condition = question.words.written(context.conditions[bound.condition].run.clone());
        if !pick.words.iter().any(|word| word == condition) {
            pick.words.push(condition.to_owned());
        }
    }
    Ok(())
}
