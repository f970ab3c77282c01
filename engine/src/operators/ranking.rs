//! The setting `ranking`: how well nodes match a text, by its words, by its meaning or by both.

use std::collections::BTreeSet;

use clewdb_storage::{NodeKind, NodeRef, Scored, View};

use super::{Filter, Scope, search_terms};
use crate::Result;
use crate::embed::Query;
use crate::settings::Ranking;

/// The `nodes` that match `text`, with their scores. `nodes` must be sorted.
pub(crate) fn matches(scope: Scope<'_>, text: &str, nodes: &[NodeRef]) -> Result<Vec<Scored>> {
    let mut scored: Vec<_> = nodes.iter().map(|&node| Scored { node, score: 0.0 }).collect();
    if scope.settings.search.ranking == Ranking::Lexical {
        for (one, score) in scored.iter_mut().zip(bm25(scope, text, nodes)?) {
            one.score = score;
        }
        scored.retain(|one| one.score > 0.0);
        return Ok(scored);
    }
    let kinds = nodes.iter().map(|&node| Ok(scope.view.head(node)?.kind)).collect::<Result<BTreeSet<_>>>()?;
    let query = Query::new(scope, text, Some(&Vec::from_iter(kinds)))?;
    for one in scored.iter_mut() {
        one.score = query.similarity(one.node);
    }
    if scope.settings.search.ranking == Ranking::Hybrid {
        // Each side is a share of its best, as BM25 has no scale and each model has its own.
        let words = bm25(scope, text, nodes)?;
        let weight = scope.settings.search.hybrid_dense as f32;
        let nearest = scored.iter().map(|one| one.score).fold(f32::EPSILON, f32::max);
        let best = words.iter().copied().fold(f32::EPSILON, f32::max);
        for (one, words) in scored.iter_mut().zip(words) {
            one.score = weight * one.score.max(0.0) / nearest + (1.0 - weight) * words / best;
        }
    }
    Ok(scored)
}

fn bm25(scope: Scope<'_>, text: &str, nodes: &[NodeRef]) -> Result<Vec<f32>> {
    Ok(scope.view.scorer(&search_terms(scope, text)?, scope.settings.search.bm25())?.scores(nodes)?)
}

/// Scores all nodes of these types, for a ranking that uses vectors.
pub(super) fn everything(scope: Scope<'_>, text: &str, kinds: Option<&[NodeKind]>) -> Result<Vec<Scored>> {
    match scope.settings.search.ranking {
        Ranking::Dense => Query::new(scope, text, kinds)?.similarities(kinds),
        _ => matches(scope, text, &scope.view.nodes(kinds)?),
    }
}

/// The best `count` of `scored` that pass `filter`, in order.
pub(crate) fn best(
    view: &View,
    scored: &[Scored],
    filter: Option<&Filter>,
    count: usize,
) -> Result<Vec<Scored>> {
    let mut best = Vec::new();
    let mut seen = 0;
    let mut depth = count;
    while best.len() < count && seen < scored.len() {
        let mut ranked = scored.to_vec();
        view.rank(&mut ranked, depth)?;
        for &hit in &ranked[seen..] {
            if best.len() < count && filter.map_or(Ok(true), |filter| filter.accepts(view, hit.node))? {
                best.push(hit);
            }
        }
        (seen, depth) = (depth, depth.saturating_mul(8));
    }
    Ok(best)
}
