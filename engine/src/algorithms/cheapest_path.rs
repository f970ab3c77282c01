//! `PATH` with a `WEIGHT` or a `TYPE`, by Dijkstra's algorithm. It reads only the edges that it comes to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use clewdb_storage::{NodeRef, NumberedEdge};
use foldhash::HashMap;

use super::Links;
use crate::Result;
use crate::operators::{NodeValues, Rows, Selection};
use crate::scope::Scope;

/// One way to a node.
#[derive(Clone, Copy)]
struct Route {
    node: NodeRef,
    cost: f64,
    hops: usize,
    /// The place of the route that it extends, and by which edge.
    before: Option<(usize, NumberedEdge)>,
}

/// The nodes of a path of least cost, each with its edge and the cost so far; no rows if there is none. `selection`
/// chooses the nodes that may lie between the ends.
pub(crate) fn cheapest_path(
    scope: Scope<'_>,
    [from, to]: [NodeRef; 2],
    selection: &Selection,
    links: &Links,
) -> Result<Rows> {
    let view = scope.view;
    let max_hops = *links.walk.hops.end();
    // Under a limit of hops, a dearer route to a node is still of use if it is shorter.
    let is_as_short = |hops: usize, other: usize| max_hops == usize::MAX || hops <= other;
    let mut routes = vec![Route { node: from, cost: 0.0, hops: 0, before: None }];
    let mut cheapest = HashMap::from_iter([(from, 0)]);
    let mut settled_hops = HashMap::default();
    // Floats from 0 up sort as their bits do.
    let mut queue = BinaryHeap::from([Reverse((0.0_f64.to_bits(), 0, 0))]);
    while let Some(Reverse((_, hops, at))) = queue.pop() {
        let Route { node, cost, .. } = routes[at];
        if node == to {
            return rows_of(scope, &routes, Some(at), links);
        }
        if hops == max_hops || settled_hops.get(&node).is_some_and(|&settled| is_as_short(settled, hops)) {
            continue;
        }
        settled_hops.insert(node, hops);
        for edge in view.numbered(&view.edges(node, links.walk.hop())?)? {
            scope.job.check()?;
            let next = if edge.pair.source == node { edge.pair.target } else { edge.pair.source };
            if next != to && next != from && !selection.admits(view, next)? {
                continue;
            }
            let cost = (cost + links.weight_of(view, edge)?).min(f64::MAX);
            let hops = hops + 1;
            let known = cheapest.get(&next).map(|&known| routes[known]);
            if known.is_some_and(|known| known.cost <= cost && is_as_short(known.hops, hops)) {
                continue;
            }
            if known.is_none_or(|known| cost <= known.cost) {
                cheapest.insert(next, routes.len());
            }
            queue.push(Reverse((cost.to_bits(), hops, routes.len())));
            routes.push(Route { node: next, cost, hops, before: Some((at, edge)) });
        }
    }
    rows_of(scope, &routes, None, links)
}

fn rows_of(scope: Scope<'_>, routes: &[Route], last: Option<usize>, links: &Links) -> Result<Rows> {
    let before = |route: &Route| route.before.map(|(at, _)| routes[at]);
    let mut path = Vec::from_iter(std::iter::successors(last.map(|at| routes[at]), before));
    path.reverse();
    let mut rows = Rows { linked: true, ..Rows::of_nodes(path.iter().map(|route| route.node)) };
    for (row, route) in rows.rows.iter_mut().zip(&path) {
        row.reached = 1;
        let Some((_, edge)) = route.before else { continue };
        row.edges = vec![edge.pair];
        if links.weight.is_some() {
            row.refused = scope.view.numbered(&row.edges)?;
            row.refused.retain(|parallel| *parallel != edge);
        }
    }
    if links.weight.is_some() {
        let costs = HashMap::from_iter(path.iter().map(|route| (route.node, route.cost)));
        rows.computed = vec![NodeValues::new("cost", rows.nodes(), |node| costs[&node].into())];
    }
    Ok(rows)
}
