//! PATH: a breadth-first search from both ends, always growing the side with the smaller frontier.

use clewdb_storage::{Direction, EdgeRef, Hop, NodeRef};
use foldhash::HashMap;

use super::rows::Row;
use super::{Rows, Scope, Walk};
use crate::Result;

struct Side<'a> {
    hop: Hop<'a>,
    frontier: Vec<NodeRef>,
    /// For each node seen, the node before it on the way from this side's end, and the edge between them.
    back: HashMap<NodeRef, Option<(NodeRef, EdgeRef)>>,
}

impl<'a> Side<'a> {
    fn new(end: NodeRef, hop: Hop<'a>) -> Self {
        Self { hop, frontier: vec![end], back: HashMap::from_iter([(end, None)]) }
    }

    /// Goes one hop further, or until it meets `other`.
    fn grow(&mut self, scope: Scope<'_>, other: &Self) -> Result<Option<NodeRef>> {
        for from in std::mem::take(&mut self.frontier) {
            scope.job.check()?;
            let known = self.frontier.len();
            scope.view.runs(from, self.hop, |run, neighbors| {
                for &node in neighbors {
                    self.back.entry(node).or_insert_with(|| {
                        self.frontier.push(node);
                        Some((from, EdgeRef::between(from, run.direction, run.kind, node)))
                    });
                }
            })?;
            if let Some(&met) = self.frontier[known..].iter().find(|node| other.back.contains_key(node)) {
                return Ok(Some(met));
            }
        }
        Ok(None)
    }

    /// The steps from `node` back to this side's end.
    fn retrace(&self, node: NodeRef) -> impl Iterator<Item = (NodeRef, EdgeRef)> {
        std::iter::successors(self.back[&node], |(before, _)| self.back[before])
    }
}

/// The nodes of one shortest path, each with the edge that leads to it; no rows if there is none.
pub(crate) fn path(scope: Scope<'_>, from: NodeRef, to: NodeRef, walk: &Walk) -> Result<Rows> {
    let mut ahead = Side::new(from, walk.hop());
    let mut behind = Side::new(to, Hop { direction: walk.direction.map(Direction::reversed), ..walk.hop() });
    let mut met = (from == to).then_some(from);
    let mut length = 0;
    while met.is_none()
        && length < *walk.hops.end()
        && !ahead.frontier.is_empty()
        && !behind.frontier.is_empty()
    {
        let is_ahead = ahead.frontier.len() <= behind.frontier.len();
        met = if is_ahead { ahead.grow(scope, &behind)? } else { behind.grow(scope, &ahead)? };
        length += 1;
    }
    let mut rows = Rows { linked: true, ..Rows::default() };
    if let Some(met) = met {
        let row = |node: NodeRef, edge: Option<EdgeRef>| Row {
            reached: 1,
            edges: Vec::from_iter(edge),
            ..node.into()
        };
        let first_half = std::iter::once(met).chain(ahead.retrace(met).map(|(node, _)| node));
        rows.rows.extend(first_half.map(|node| row(node, ahead.back[&node].map(|(_, edge)| edge))));
        rows.rows.reverse();
        rows.rows.extend(behind.retrace(met).map(|(node, edge)| row(node, Some(edge))));
    }
    Ok(rows)
}
