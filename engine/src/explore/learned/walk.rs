//! Follows a chain with the NEIGHBORS operator, and ranks the nodes at which chains end.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use clewdb_storage::{EdgeRef, NodeRef, Run};

use super::mentions::Mention;
use crate::Result;
use crate::base::stored::HopRow;
use crate::operators::Bounds;
use crate::operators::{self, Selection, Walk};
use crate::scope::Scope;

/// The nodes that one hop reaches, each with the edges by which it does.
type Level = BTreeMap<NodeRef, Vec<EdgeRef>>;

/// A chain, followed from one topic.
pub(super) struct Leg {
    /// The named nodes, and then a level for each hop.
    levels: Vec<Level>,
}

impl Leg {
    /// None if it reaches no node of the types that `selection` wants.
    pub fn walk(
        scope: Scope<'_>,
        topic: &Mention,
        hops: &[HopRow],
        selection: &Selection,
    ) -> Result<Option<Self>> {
        let view = scope.view;
        let Some(runs) = hops.iter().map(|hop| hop.run(view)).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let bounds = Bounds::new(view, selection.filter.as_ref());
        // The closest spellings that lead anywhere are the ones meant.
        for starts in &topic.groups {
            let mut levels = vec![Level::new()];
            for &start in starts {
                if bounds.map_or(Ok(true), |bounds| bounds.admits(view, start))? {
                    levels[0].insert(start, Vec::new());
                }
            }
            for &run in &runs {
                let mut level = hop(scope, &levels[levels.len() - 1], run, bounds)?;
                level.retain(|node, _| !starts.contains(node));
                levels.push(level);
            }
            let is_wanted = |node: &NodeRef| {
                selection
                    .kinds
                    .as_ref()
                    .is_none_or(|kinds| view.head(*node).is_ok_and(|head| kinds.contains(&head.kind)))
            };
            levels[runs.len()].retain(|node, _| is_wanted(node));
            if !levels[runs.len()].is_empty() {
                return Ok(Some(Self { levels }));
            }
        }
        Ok(None)
    }

    fn ends(&self) -> &Level {
        &self.levels[self.levels.len() - 1]
    }

    pub fn reaches(&self, node: NodeRef) -> bool {
        self.ends().contains_key(&node)
    }

    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        self.levels.iter().map(Level::len)
    }

    /// The edges from the topic to one of the ends.
    pub fn route(&self, mut node: NodeRef) -> Vec<EdgeRef> {
        let mut route = Vec::new();
        for level in self.levels[1..].iter().rev() {
            let edge = level[&node][0];
            node = edge.far_end(node);
            route.insert(0, edge);
        }
        route
    }
}

fn hop(scope: Scope<'_>, from: &Level, run: Run, bounds: Option<Bounds<'_>>) -> Result<Level> {
    let walk = Walk::one_hop(Some(run.direction), Some(vec![run.kind]));
    let selection = Selection { kinds: Some(vec![run.neighbor_kind]), ..Selection::default() };
    let rows = operators::neighbors(scope, &Vec::from_iter(from.keys().copied()), &walk, None, &selection)?;
    let mut level = Level::new();
    for (node, row) in rows.nodes().into_iter().zip(rows.rows) {
        scope.job.check()?;
        if bounds
            .map_or(Ok(true), |bounds| bounds.admits_step(scope.view, row.edges[0].far_end(node), node))?
        {
            level.insert(node, row.edges);
        }
    }
    Ok(level)
}

/// The ends that most legs share and that pass the condition, as many as fill the page. Those that match `terms` come
/// first, and then those that more edges lead to.
pub(super) fn best_ends(
    scope: Scope<'_>,
    legs: &[&Leg],
    terms: &[String],
    selection: &Selection,
) -> Result<Vec<NodeRef>> {
    let mut ends = BTreeMap::<NodeRef, (usize, usize)>::new();
    for (&node, edges) in legs.iter().flat_map(|leg| leg.ends()) {
        let (legs, ways) = ends.entry(node).or_default();
        (*legs, *ways) = (*legs + 1, *ways + edges.len());
    }
    let most = ends.values().map(|&(legs, _)| legs).max();
    ends.retain(|_, (legs, _)| Some(*legs) == most);
    let scores = scope
        .view
        .scorer(&Vec::from_iter(terms.iter().cloned().map(Into::into)), scope.settings.search.bm25())?
        .scores(&Vec::from_iter(ends.keys().copied()))?;
    let mut ranked = Vec::from_iter(ends.into_iter().zip(scores));
    ranked.sort_by_key(|&((_, (_, ways)), score)| Reverse((score.to_bits(), ways)));
    let mut best = Vec::new();
    for ((node, _), _) in ranked {
        scope.job.check()?;
        if best.len() < selection.page.end()
            && selection.filter.as_ref().map_or(Ok(true), |filter| filter.accepts(scope.view, node))?
        {
            best.push(node);
        }
    }
    Ok(best)
}
