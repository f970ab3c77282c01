//! `PATH` with a `WEIGHT` or a `TYPE`, by Dijkstra's algorithm from both ends. It reads only the edges that it comes to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use clewdb_storage::{Direction, Hop, NodeRef, NumberedEdge};
use foldhash::HashMap;

use super::Links;
use crate::Result;
use crate::operators::{NodeValues, Rows, Selection};
use crate::scope::Scope;

/// Of paths that cost the same the shorter is less, so that none goes round a cycle that costs nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Length {
    /// Floats from 0 up sort as their bits do.
    cost_bits: u64,
    hops: usize,
}

impl Length {
    fn of_edge(weight: f64) -> Self {
        Self { cost_bits: weight.to_bits(), hops: 1 }
    }

    fn cost(self) -> f64 {
        f64::from_bits(self.cost_bits)
    }

    fn plus(self, other: Self) -> Self {
        Self { cost_bits: (self.cost() + other.cost()).min(f64::MAX).to_bits(), hops: self.hops + other.hops }
    }
}

/// One way from an end to a node.
#[derive(Clone, Copy)]
struct Route {
    node: NodeRef,
    length: Length,
    /// The place of the route that it extends, and by which edge.
    before: Option<(usize, NumberedEdge)>,
}

/// The search from one end.
struct Side<'a> {
    hop: Hop<'a>,
    limits_hops: bool,
    routes: Vec<Route>,
    /// The places of the routes to each node that are still of use.
    useful: HashMap<NodeRef, Vec<usize>>,
    queue: BinaryHeap<Reverse<(Length, usize)>>,
}

impl<'a> Side<'a> {
    fn new(end: NodeRef, hop: Hop<'a>, limits_hops: bool) -> Self {
        let mut side = Self {
            hop,
            limits_hops,
            routes: Vec::new(),
            useful: HashMap::default(),
            queue: BinaryHeap::new(),
        };
        side.add(Route { node: end, length: Length::default(), before: None });
        side
    }

    /// Keeps a route, unless a known one is as good, and gives its place.
    fn add(&mut self, route: Route) -> Option<usize> {
        // Under a limit of hops, a dearer route to a node is still of use if it is shorter.
        let is_as_good =
            |one: Length, other: Length| one <= other && (!self.limits_hops || one.hops <= other.hops);
        let useful = self.useful.entry(route.node).or_default();
        if useful.iter().any(|&known| is_as_good(self.routes[known].length, route.length)) {
            return None;
        }
        useful.retain(|&known| !is_as_good(route.length, self.routes[known].length));
        let at = self.routes.len();
        useful.push(at);
        self.routes.push(route);
        self.queue.push(Reverse((route.length, at)));
        Some(at)
    }

    fn routes_to(&self, node: NodeRef) -> &[usize] {
        self.useful.get(&node).map_or(&[], Vec::as_slice)
    }

    /// The least length of a route that is still to be extended.
    fn nearest(&self) -> Option<Length> {
        self.queue.peek().map(|&Reverse((length, _))| length)
    }

    /// The edges of a route, from its node back to this side's end.
    fn edges_back(&self, at: usize) -> impl Iterator<Item = NumberedEdge> {
        std::iter::successors(self.routes[at].before, |&(at, _)| self.routes[at].before).map(|(_, edge)| edge)
    }
}

/// The nodes of a path of least cost, each with its edge and the cost so far; no rows if there is none. `selection`
/// chooses the nodes that may lie between the ends.
pub(crate) fn cheapest_path(
    scope: Scope<'_>,
    ends: [NodeRef; 2],
    selection: &Selection,
    links: &Links,
) -> Result<Rows> {
    let edges = cheapest_edges(scope, ends, selection, links)?;
    let mut steps = Vec::from_iter(edges.is_some().then_some((ends[0], Length::default())));
    for &edge in edges.iter().flatten() {
        let (node, length) = steps[steps.len() - 1];
        steps.push((
            edge.pair.far_end(node),
            length.plus(Length::of_edge(links.weight_of(scope.view, edge)?)),
        ));
    }
    let mut rows = Rows { linked: true, ..Rows::of_nodes(steps.iter().map(|&(node, _)| node)) };
    rows.rows.iter_mut().for_each(|row| row.reached = 1);
    for (row, edge) in rows.rows.iter_mut().skip(1).zip(edges.iter().flatten()) {
        row.edges = vec![edge.pair];
        if links.weight.is_some() {
            row.refused = scope.view.numbered(&row.edges)?;
            row.refused.retain(|parallel| parallel != edge);
        }
    }
    if links.weight.is_some() {
        let lengths = HashMap::from_iter(steps);
        rows.computed = vec![NodeValues::new("cost", rows.nodes(), |node| lengths[&node].cost().into())];
    }
    Ok(rows)
}

fn cheapest_edges(
    scope: Scope<'_>,
    [from, to]: [NodeRef; 2],
    selection: &Selection,
    links: &Links,
) -> Result<Option<Vec<NumberedEdge>>> {
    let (view, max_hops) = (scope.view, *links.walk.hops.end());
    let forward = links.walk.hop();
    let backward = Hop { direction: forward.direction.map(Direction::reversed), ..forward };
    let mut sides =
        [(from, forward), (to, backward)].map(|(end, hop)| Side::new(end, hop, max_hops != usize::MAX));
    // The best path so far: its length, and the place of its route on each side.
    let mut best = (from == to).then_some((Length::default(), [0, 0]));
    while let (Some(one), Some(other)) = (sides[0].nearest(), sides[1].nearest())
        && best.is_none_or(|(length, _)| one.plus(other) < length)
    {
        // The side that has met fewer nodes goes on, which puts off the hubs.
        let side = usize::from(sides[1].routes.len() < sides[0].routes.len());
        let Some(Reverse((length, at))) = sides[side].queue.pop() else { break };
        let node = sides[side].routes[at].node;
        if length.hops == max_hops || !sides[side].routes_to(node).contains(&at) {
            continue;
        }
        for edge in view.numbered(&view.edges(node, sides[side].hop)?)? {
            scope.job.check()?;
            let next = edge.pair.far_end(node);
            if next != to && next != from && !selection.admits(view, next)? {
                continue;
            }
            let length = length.plus(Length::of_edge(links.weight_of(view, edge)?));
            let Some(added) = sides[side].add(Route { node: next, length, before: Some((at, edge)) }) else {
                continue;
            };
            let opposite = &sides[1 - side];
            for &met in opposite.routes_to(next) {
                let whole = length.plus(opposite.routes[met].length);
                if whole.hops <= max_hops && best.is_none_or(|(length, _)| whole < length) {
                    best = Some((whole, if side == 0 { [added, met] } else { [met, added] }));
                }
            }
        }
    }
    Ok(best.map(|(_, [first, second])| {
        let mut edges = Vec::from_iter(sides[0].edges_back(first));
        edges.reverse();
        edges.extend(sides[1].edges_back(second));
        edges
    }))
}
