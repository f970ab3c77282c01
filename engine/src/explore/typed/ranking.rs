//! From scored interpretations to ranked nodes.

use clewdb_storage::{NodeRef, Scored};
use foldhash::HashMap;

use super::context::Context;
use super::hierarchy;
use super::holders::common;
use super::interpretation::Interpretation;
use crate::Result;
use crate::operators::Filter;

/// How fast a node's share falls with how far its words are behind the best node's, in units of the rarest word.
const STEEPNESS: f32 = 4.0;
/// The share that a node keeps which the routes reach, though none of its words match.
const REACHED: f32 = 0.3;
/// What a cosine counts for beside the words.
const MEANING: f32 = 3.0;
/// How many of the best interpretations have their nodes ranked by the costlier means: ancestors and new vectors.
pub(super) const LEADERS: usize = 2;
/// Once there are enough nodes, interpretations that are this far behind the best are left out.
const NEGLIGIBLE: f32 = 7.0;
/// Beyond this, chances would round to zero.
const FURTHEST: f32 = 40.0;

pub(super) struct Ranked {
    pub node: NodeRef,
    /// The sum, over its interpretations, of how likely each is beside the best, times the node's share of it.
    pub chance: f32,
    /// The interpretation that gives the most.
    pub by: usize,
}

/// Says whether the best interpretation is exact: it compares, leaves nodes out, or has none. Only those that agree
/// with it are then kept, so that no row fails the question's conditions.
pub(super) fn keep_exact(interpretations: &mut Vec<Interpretation<'_>>) -> bool {
    let comparisons = |one: &Interpretation<'_>| {
        let with_number = one.bounds.iter().filter(|bound| bound.test.number().is_some());
        Vec::from_iter(with_number.map(|bound| (bound.condition, bound.measure.clone())))
    };
    let Some(best) = interpretations.first().cloned() else { return false };
    let wanted = comparisons(&best);
    if wanted.is_empty() && best.negated.is_empty() {
        return best.nodes.is_empty();
    }
    if best.nodes.is_empty() {
        interpretations.truncate(1);
    }
    if !wanted.is_empty() {
        interpretations.retain(|one| comparisons(one) == wanted && one.routes.len() >= best.routes.len());
    }
    interpretations
        .retain(|one| best.negated.iter().all(|route| common(&one.nodes, route.ends()).is_empty()));
    true
}

/// The best `count` nodes that pass `filter`.
pub(super) fn best(
    context: &Context<'_>,
    interpretations: &[Interpretation<'_>],
    filter: Option<&Filter>,
    count: usize,
) -> Result<Vec<Ranked>> {
    let view = context.scope.view;
    // By node, the sum, and the most that one interpretation gives with its place.
    let mut chances = HashMap::<NodeRef, (f32, f32, usize)>::default();
    for (at, one) in interpretations.iter().enumerate() {
        context.scope.job.check()?;
        let behind = interpretations[0].score - one.score;
        if behind > NEGLIGIBLE && filter.is_none() && chances.len() >= count {
            break;
        }
        let likelihood = (-behind.min(FURTHEST + behind.ln_1p())).exp();
        for (&node, share) in one.nodes.iter().zip(shares(context, one, at < LEADERS)?) {
            let given = (likelihood * share).max(f32::MIN_POSITIVE);
            let (sum, most, by) = chances.entry(node).or_default();
            *sum += given;
            if given > *most {
                (*most, *by) = (given, at);
            }
        }
    }
    let mut scored = Vec::from_iter(chances.iter().map(|(&node, &(score, ..))| Scored { node, score }));
    view.rank(&mut scored, if filter.is_some() { usize::MAX } else { count })?;
    let mut passed = Vec::new();
    for Scored { node, score } in scored {
        if passed.len() < count && filter.map_or(Ok(true), |filter| filter.accepts(view, node))? {
            passed.push(Ranked { node, chance: score, by: chances[&node].2 });
        }
    }
    Ok(passed)
}

/// How well each node of an interpretation answers, as a share of its best.
pub(super) fn shares(context: &Context<'_>, one: &Interpretation<'_>, is_leader: bool) -> Result<Vec<f32>> {
    if let Some(merits) = &one.merits {
        let mut order = merits.to_vec();
        order.sort_by(|a, b| b.total_cmp(a));
        let share = |merit: &f64| 1.0 / (1 + 2 * order.partition_point(|other| other > merit)) as f32;
        return Ok(merits.iter().map(share).collect());
    }
    let mut scores = context.holders.scores(&one.open_terms, one.kind, &one.nodes);
    // Only the words of the head describe the answers. The others mostly say how they relate to a name.
    let mut head = context.terms_in(context.phrasing.head.clone());
    head.retain(|term| one.open_terms.contains(term));
    if is_leader && !one.is_search {
        hierarchy::inherit(context, &head, one.kind, &one.nodes, &mut scores)?;
    }
    if let Some(meaning) = context.meaning.as_ref().filter(|_| one.nodes.len() > 1) {
        let words = Vec::from_iter(head.iter().map(|&term| context.question.spelling(term))).join(" ");
        let cosines = match one.is_search {
            true => Some(meaning.cosines(&one.nodes)),
            false if words.is_empty() => None,
            false => meaning.cosines_with(&words, &one.nodes, is_leader)?,
        };
        for (score, cosine) in scores.iter_mut().zip(cosines.unwrap_or_default()) {
            *score += MEANING * cosine;
        }
    }
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let floor = if one.is_search { 0.0 } else { REACHED };
    Ok(scores.iter().map(|score| floor + (1.0 - floor) * (STEEPNESS * (score - best)).exp()).collect())
}
