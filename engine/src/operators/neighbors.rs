//! NEIGHBORS. The usual call wants one page of one hop, so rows and their edges are made for that page alone.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use clewdb_storage::{Direction, EdgeKind, EdgeRef, Hop, NodeRef, NodeSet, Run, Scored};

use super::hops::within_hops;
use super::rows::Row;
use super::{Filter, Page, Rows, Scope, Selection, ranking};
use crate::Result;

/// `OUT` or `IN`, `VIA` and `HOPS`: which edges to follow, and how far.
#[derive(Clone, Debug)]
pub(crate) struct Walk {
    pub direction: Option<Direction>,
    pub via: Option<Vec<EdgeKind>>,
    pub hops: RangeInclusive<usize>,
    /// Whether a walk of several hops counts the starts that reach each row, which takes a whole search from each.
    pub counts_reached: bool,
}

impl Walk {
    pub fn one_hop(direction: Option<Direction>, via: Option<Vec<EdgeKind>>) -> Self {
        Self { direction, via, hops: 1..=1, counts_reached: false }
    }

    pub fn hop(&self) -> Hop<'_> {
        Hop { direction: self.direction, edge_kinds: self.via.as_deref(), node_kinds: None }
    }
}

/// The distinct nodes that `walk` reaches from the distinct `starts`. Unranked, those of an earlier start come first.
pub(crate) fn neighbors(
    scope: Scope<'_>,
    starts: &[NodeRef],
    walk: &Walk,
    rank_by: Option<&str>,
    selection: &Selection,
) -> Result<Rows> {
    let Selection { kinds, filter, page } = selection;
    let mut rows = Rows { linked: true, ..Rows::default() };
    if walk.hops == (1..=1) {
        let fan = Fan::read(scope, starts, Hop { node_kinds: kinds.as_deref(), ..walk.hop() })?;
        // A condition can drop any row, so then the page is not known in advance.
        let early = if filter.is_none() { *page } else { Page::default() };
        (rows.rows, rows.total) = fan.page(scope, rank_by, early)?;
        rows.terms = rank_by.map(|text| super::search_terms(scope, text)).transpose()?;
        let Some(filter) = filter else { return Ok(rows) };
        rows.filter(scope, filter)?;
    } else {
        let mut of_edges = Vec::new();
        let mut of_nodes = Vec::new();
        if let Some(filter) = filter {
            filter.split(&mut of_edges, &mut of_nodes)?;
        }
        let of_edges = (!of_edges.is_empty()).then_some(Filter::All(of_edges));
        rows.is_multi_hop = true;
        rows.rows = within_hops(scope, starts, walk, selection, of_edges.as_ref())?;
        if let Some(text) = rank_by {
            rows.rank(scope, text)?;
        }
        // The tests of edges run again, to tell each row which of its parallel edges passed.
        for filter in of_edges.into_iter().chain(of_nodes) {
            rows.filter(scope, &filter)?;
        }
    }
    rows.total = Some(rows.rows.len());
    page.cut(&mut rows.rows);
    Ok(rows)
}

/// The edges of some nodes, as they are stored.
pub(super) struct Fan {
    pub neighbors: Vec<NodeRef>,
    /// Each run's node, and its ascending part of `neighbors`.
    pub runs: Vec<(NodeRef, Run, Range<usize>)>,
}

impl Fan {
    pub fn read(scope: Scope<'_>, starts: &[NodeRef], hop: Hop<'_>) -> Result<Self> {
        let mut neighbors = Vec::new();
        let mut runs = Vec::<(_, _, Range<_>)>::new();
        for &start in starts {
            scope.job.check()?;
            scope.view.runs(start, hop, |run, block| {
                let from = neighbors.len();
                neighbors.extend_from_slice(block);
                match runs.last_mut() {
                    Some((node, same, range)) if (*node, *same) == (start, run) => {
                        range.end = neighbors.len()
                    }
                    _ => runs.push((start, run, from..neighbors.len())),
                }
            })?;
        }
        Ok(Self { neighbors, runs })
    }

    /// Keeps the neighbours that `keeps` accepts, given the start and the run.
    pub fn retain(&mut self, mut keeps: impl FnMut(NodeRef, Run, NodeRef) -> Result<bool>) -> Result<()> {
        let mut kept = Vec::new();
        for (start, run, range) in &mut self.runs {
            let from = kept.len();
            for &node in &self.neighbors[range.clone()] {
                if keeps(*start, *run, node)? {
                    kept.push(node);
                }
            }
            *range = from..kept.len();
        }
        self.neighbors = kept;
        Ok(())
    }

    /// Runs that lead to nodes of different types share none.
    fn may_repeat(&self) -> bool {
        let mut kinds: Vec<_> = self.runs.iter().map(|(_, run, _)| run.neighbor_kind).collect();
        kinds.sort_unstable();
        !kinds.is_sorted_by(|a, b| a < b)
    }

    /// One page of the distinct neighbours, and how many there are in all.
    fn page(&self, scope: Scope<'_>, rank_by: Option<&str>, page: Page) -> Result<(Vec<Row>, Option<usize>)> {
        let mut distinct = Cow::Borrowed(&self.neighbors[..]);
        if self.may_repeat() {
            let mut set = NodeSet::new(scope.view);
            distinct.to_mut().retain(|&node| set.insert(node));
            if rank_by.is_some() && self.runs.len() > 2 && distinct.len() > 1000 {
                distinct = set.to_vec().into();
            }
        }
        let total = distinct.len();
        let mut rows: Vec<Row> = match rank_by {
            Some(text) => {
                ranked(scope, distinct.into(), text, page.end())?.into_iter().map(Row::from).collect()
            }
            None => distinct.iter().take(page.end()).map(|&node| node.into()).collect(),
        };
        page.cut(&mut rows);
        self.link(&mut rows);
        Ok((rows, Some(total)))
    }

    /// Gives each row its edges, and counts the starts that reach it.
    fn link(&self, rows: &mut [Row]) {
        let nodes = rows.iter().enumerate().filter_map(|(at, row)| Some((row.item.node()?, at)));
        let mut places: Vec<_> = nodes.collect();
        places.sort_unstable();
        let mut reached_from = vec![None; rows.len()];
        for (start, run, range) in &self.runs {
            let neighbors = &self.neighbors[range.clone()];
            // A page mostly lies within one run, which leaves little or nothing to look for in the others.
            let (Some(&first), Some(&last)) = (neighbors.first(), neighbors.last()) else { continue };
            let places = &places[places.partition_point(|place| place.0 < first)..];
            let places = &places[..places.partition_point(|place| place.0 <= last)];
            let mut link = |(node, at): (NodeRef, usize)| {
                let row = &mut rows[at];
                let edge = EdgeRef::between(*start, run.direction, run.kind, node);
                row.reached += u32::from(reached_from[at].replace(*start) != Some(*start));
                // A loop is stored at both its ends.
                if node != *start || !row.edges.contains(&edge) {
                    row.edges.push(edge);
                }
            };
            // The shorter list is looked up in the longer.
            if places.len() < neighbors.len() {
                places
                    .iter()
                    .filter(|(node, _)| neighbors.binary_search(node).is_ok())
                    .for_each(|&place| link(place));
            } else {
                let found = neighbors
                    .iter()
                    .filter_map(|node| places.binary_search_by_key(node, |place| place.0).ok());
                for at in found {
                    link(places[at]);
                }
            }
        }
    }
}

/// The best `k` of `nodes`. Those that match nothing follow, in order of creation.
fn ranked(scope: Scope<'_>, mut nodes: Vec<NodeRef>, text: &str, k: usize) -> Result<Vec<Scored>> {
    nodes.sort();
    let mut best = ranking::matches(scope, text, &nodes)?;
    let unmatched = nodes.iter().filter(|&&node| best.binary_search_by_key(&node, |one| one.node).is_err());
    let rest: Vec<_> =
        unmatched.take(k.saturating_sub(best.len())).map(|&node| Scored { node, score: 0.0 }).collect();
    scope.view.rank(&mut best, k)?;
    best.extend(rest);
    Ok(best)
}
