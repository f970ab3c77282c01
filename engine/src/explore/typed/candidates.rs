//! Makes the interpretations of a question: each route alone, routes joined, searches, and all those under conditions.

use std::collections::BTreeMap;

use clewdb_storage::{NodeKind, NodeRef};
use foldhash::HashSet;

use super::conditions::Test;
use super::context::Context;
use super::holders::common;
use super::interpretation::Interpretation;
use super::measures::{Bound, Measures};
use super::phrasing::negation_before;
use super::routes::Route;
use crate::Result;

/// The most routes of one interpretation.
const MAX_JOINED: usize = 5;
/// How many interpretations are joined further, or given conditions, for each route of `explore_beam`.
const PER_BEAM: usize = 3;
/// Conditions are not tested for an interpretation that would still be this far behind the best.
const HOPELESS: f32 = 5.0;

/// The interpretations, best first, and whether a search that went deeper than `depth` would find more.
pub(super) fn all<'a>(
    context: &Context<'_>,
    routes: &'a [Route<'a>],
    depth: usize,
) -> Result<(Vec<Interpretation<'a>>, bool)> {
    let beam = PER_BEAM * context.scope.settings.explore.explore_beam;
    let routes = Vec::from_iter(routes.iter().filter(|route| context.wanted.contains(&route.kind())));
    let words = &context.question.words;
    let (negated, plain): (Vec<_>, Vec<_>) =
        routes.iter().partition(|route| negation_before(words, route.mention.run.start).is_some());
    let mut found = Vec::new();
    // What follows a "no" may still be meant, as in "no longer sold in Spain".
    for &route in &routes {
        found.push(Interpretation::new(vec![route], route.kind(), route.ends().into()).scored(context)?);
    }
    sort(&mut found);
    add_joins(context, &plain, beam, &mut found)?;
    found.extend(whole_types(context, !negated.is_empty())?);
    sort(&mut found);
    add_negations(context, &negated, beam, &mut found)?;
    let has_more = add_searches(context, depth, &mut found)?;
    sort(&mut found);
    add_conditions(context, beam, &mut found)?;
    sort(&mut found);
    if let Some(nothing) = empty_conjunction(context, &plain, &found)? {
        return Ok((vec![nothing], false));
    }
    Ok((found, has_more))
}

/// For "both A and B", where the best interpretation has only one of them because no node is reached from both.
fn empty_conjunction<'a>(
    context: &Context<'_>,
    routes: &[&'a Route<'a>],
    found: &[Interpretation<'a>],
) -> Result<Option<Interpretation<'a>>> {
    let Some(&[best]) = found.first().map(|best| &best.routes[..]) else { return Ok(None) };
    let words = &context.question.words;
    let are_paired = |first: &Route<'_>, second: &Route<'_>| {
        let (first, second) = (&first.mention.run, &second.mention.run);
        first.start > 0
            && words.word(first.start - 1) == "both"
            && words.word(first.end) == "and"
            && second.start == first.end + 1
    };
    let steps = |route: &Route<'_>| Vec::from_iter(route.layers.iter().map(|layer| layer.run));
    let partners = routes.iter().copied().filter(|other| are_paired(best, other) || are_paired(other, best));
    match partners.filter(|other| steps(other) == steps(best)).max_by(|a, b| a.score.total_cmp(&b.score)) {
        Some(other) if !best.layers.is_empty() && common(best.ends(), other.ends()).is_empty() => {
            Interpretation::new(vec![best, other], best.kind(), [].into()).scored(context).map(Some)
        }
        _ => Ok(None),
    }
}

fn sort(found: &mut [Interpretation<'_>]) {
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
}

fn can_add(base: &Interpretation<'_>, route: &Route<'_>) -> bool {
    route.kind() == base.kind && !base.all_routes().any(|other| other.mention.overlaps(&route.mention.run))
}

/// The best `beam` of some sorted interpretations, and all that are of a whole type.
fn leaders<'a, 'b>(
    found: &'b [Interpretation<'a>],
    beam: usize,
) -> impl Iterator<Item = &'b Interpretation<'a>> {
    let ranked = found.iter().filter(|one| !one.is_search).enumerate();
    ranked.filter(move |(rank, one)| *rank < beam || one.routes.is_empty()).map(|(_, one)| one)
}

fn add_joins<'a>(
    context: &Context<'_>,
    routes: &[&'a Route<'a>],
    beam: usize,
    found: &mut Vec<Interpretation<'a>>,
) -> Result<()> {
    let mut seen = HashSet::default();
    let mut level = 0..found.len().min(2 * beam);
    for _ in 1..MAX_JOINED {
        let mut joins = Vec::new();
        for base in &found[level] {
            context.scope.job.check()?;
            let is_short = |route: &&Route<'_>| route.layers.len() <= 2;
            for &route in routes.iter().filter(|route| can_add(base, route)) {
                let mut joined = [&base.routes[..], &[route]].concat();
                joined.sort_by_key(|route| (route.layers.is_empty(), route.mention.run.start));
                let key = Vec::from_iter(joined.iter().map(|&route| std::ptr::from_ref(route)));
                if !joined.iter().all(is_short) || !seen.insert(key) {
                    continue;
                }
                let nodes = common(&base.nodes, route.ends());
                if !nodes.is_empty() {
                    joins.push(Interpretation::new(joined, base.kind, nodes.into()).scored(context)?);
                }
            }
        }
        sort(&mut joins);
        joins.truncate(2 * beam);
        level = found.len()..found.len() + joins.len().min(beam);
        found.extend(joins);
    }
    Ok(())
}

/// All nodes of each type that the question may ask for.
fn whole_types<'a>(context: &Context<'_>, has_negation: bool) -> Result<Vec<Interpretation<'a>>> {
    let asked = context.asked(|_| false);
    let has_condition = has_negation || !context.conditions.is_empty();
    let mut found = Vec::new();
    for &kind in context.wanted {
        let is_asked = asked.is_some_and(|cue| cue.node_fit(kind) > 0.0);
        let is_alone = context.phrasing.is_content.iter().filter(|&&is_content| is_content).count() == 1;
        let may_be_asked = is_asked || asked.is_none_or(|cue| cue.node_kinds.is_empty());
        if (is_asked && is_alone) || (may_be_asked && has_condition) {
            let nodes = context.scope.view.nodes(Some(&[kind]))?;
            found.push(Interpretation::new(Vec::new(), kind, nodes.into()).scored(context)?);
        }
    }
    Ok(found)
}

fn add_negations<'a>(
    context: &Context<'_>,
    routes: &[&'a Route<'a>],
    beam: usize,
    found: &mut Vec<Interpretation<'a>>,
) -> Result<()> {
    let mut narrowed = Vec::new();
    for base in leaders(found, 2 * beam) {
        context.scope.job.check()?;
        for &route in routes.iter().filter(|route| can_add(base, route) && route.layers.len() <= 1) {
            let kept = base.nodes.iter().copied().filter(|node| route.ends().binary_search(node).is_err());
            let without = Interpretation { negated: vec![route], nodes: kept.collect(), ..base.clone() };
            // That nothing is left is an answer too, and the opposite reading would be wrong.
            if without.nodes.len() < base.nodes.len() {
                narrowed.push(without.scored(context)?);
            }
        }
    }
    found.extend(narrowed);
    Ok(())
}

/// Adds the best nodes by their own words, and by their meaning. Gives whether there are more.
fn add_searches(context: &Context<'_>, depth: usize, found: &mut Vec<Interpretation<'_>>) -> Result<bool> {
    let Context { scope, question, .. } = context;
    let terms = context.terms_in(0..question.words.len());
    let terms = Vec::from_iter(terms.into_iter().map(|term| question.terms[term].clone()));
    let scorer = scope.view.scorer(&terms, scope.settings.search.bm25())?;
    let mut nodes = Vec::from_iter(scorer.top(depth, Some(context.wanted))?.iter().map(|hit| hit.node));
    let mut has_more = nodes.len() >= depth;
    if let Some(cue) = context.asked(|_| false).filter(|_| has_more) {
        let asked = Vec::from_iter(context.wanted.iter().copied().filter(|&kind| cue.node_fit(kind) > 0.0));
        if !asked.is_empty() {
            nodes.extend(scorer.top(depth, Some(&asked))?.iter().map(|hit| hit.node));
        }
    }
    if let Some(meaning) = &context.meaning {
        let (nearest, has_further) = meaning.nearest(context.wanted, depth)?;
        nodes.extend(nearest);
        has_more |= has_further;
    }
    nodes.sort_unstable();
    nodes.dedup();
    let mut by_kind = BTreeMap::<NodeKind, Vec<NodeRef>>::new();
    for node in nodes {
        by_kind.entry(scope.view.head(node)?.kind).or_default().push(node);
    }
    for (kind, nodes) in by_kind {
        let search =
            Interpretation { is_search: true, ..Interpretation::new(Vec::new(), kind, nodes.into()) };
        found.push(search.scored(context)?);
    }
    Ok(has_more)
}

fn add_conditions(context: &Context<'_>, beam: usize, found: &mut Vec<Interpretation<'_>>) -> Result<()> {
    let mut bounded = Vec::new();
    for base in leaders(found, beam) {
        let mut free = Vec::from_iter(0..context.conditions.len());
        free.retain(|&at| !context.conditions[at].run.clone().any(|word| base.names(word)));
        if free.is_empty() {
            continue;
        }
        let measures = Measures::of(context, base.kind, &base.nodes, base.routes.first().copied())?;
        let bind = |at: usize| measures.bind(context, base.kind, at, &|word| base.names(word));
        let mut bounds = Vec::from_iter(free.into_iter().filter_map(bind));
        // One superlative orders the nodes that pass the comparisons.
        bounds.sort_by_key(|bound| bound.test.number().is_none());
        bounds.truncate(bounds.iter().filter(|bound| bound.test.number().is_some()).count() + 1);
        if !bounds.is_empty() {
            bounded.push(Interpretation { bounds, ..base.clone() }.scored(context)?);
        }
    }
    let best = found.iter().chain(&bounded).map(|one| one.score).fold(f32::MIN, f32::max);
    // A whole type was only there to be narrowed, unless the question says nothing else.
    found.retain(|one| one.is_search || one.all_routes().next().is_some() || one.open_terms.is_empty());
    for mut one in bounded.into_iter().filter(|one| one.score > best - HOPELESS) {
        for bound in one.bounds.clone() {
            apply(context, &bound, &mut one)?;
        }
        // That nothing passes a comparison is an answer. That nothing equals a number is a wrong guess.
        let has_bare_number = one.bounds.iter().any(|bound| matches!(bound.test, Test::Equal(_)));
        if !one.nodes.is_empty() || !has_bare_number {
            found.push(one);
        }
    }
    Ok(())
}

/// Keeps the nodes that pass, and for a superlative notes how good each is.
fn apply(context: &Context<'_>, bound: &Bound, one: &mut Interpretation<'_>) -> Result<()> {
    let sign = if bound.test == Test::Least { -1.0 } else { 1.0 };
    let mut nodes = Vec::new();
    let mut merits = Vec::new();
    for &node in one.nodes.iter() {
        context.scope.job.check()?;
        let values = bound.values(context.scope.view, one.routes.first().copied(), node)?;
        let passing = values.into_iter().filter(|&value| bound.test.accepts(value));
        if let Some(merit) = passing.map(|value| sign * value).reduce(f64::max) {
            nodes.push(node);
            merits.push(merit);
        }
    }
    one.nodes = nodes.into();
    one.merits = bound.test.number().is_none().then(|| merits.into());
    Ok(())
}
