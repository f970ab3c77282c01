//! NEIGHBORS over several hops: a breadth-first search from each start, which skips what earlier ones have covered.

use std::collections::hash_map::Entry;

use clewdb_storage::{EdgeRef, NodeKind, NodeRef};
use foldhash::{HashMap, HashSet};

use super::neighbors::Fan;
use super::rows::Row;
use super::{Filter, Rows, Scope, Selection, Walk};
use crate::Result;

/// A row's edges are the last ones of its shortest paths from the first start that reaches it. `TYPE` chooses among
/// the nodes reached, and does not bound the way to them, as `edge_filter` does.
pub(super) fn within_hops(
    scope: Scope<'_>,
    starts: &[NodeRef],
    walk: &Walk,
    selection: &Selection,
    edge_filter: Option<&Filter>,
) -> Result<Vec<Row>> {
    let mut search = Search {
        scope,
        walk,
        edge_filter,
        kinds: selection.kinds.as_deref(),
        rows: Vec::new(),
        places: HashMap::default(),
        fans: HashMap::default(),
        nearest: HashMap::default(),
    };
    for &start in starts {
        search.from(start)?;
    }
    Ok(search.rows)
}

struct Search<'a> {
    scope: Scope<'a>,
    walk: &'a Walk,
    edge_filter: Option<&'a Filter>,
    kinds: Option<&'a [NodeKind]>,
    rows: Vec<Row>,
    places: HashMap<NodeRef, usize>,
    /// The edges that were read, by their node and by whether they are for a last hop.
    fans: HashMap<(NodeRef, bool), Fan>,
    /// The two least depths at which searches have gone on from each node.
    nearest: HashMap<NodeRef, [usize; 2]>,
}

impl Search<'_> {
    fn from(&mut self, start: NodeRef) -> Result<()> {
        let mut seen = HashSet::from_iter([start]);
        let mut frontier = vec![start];
        let earlier_rows = self.rows.len();
        let mut depth = 0;
        while !frontier.is_empty() && depth < *self.walk.hops.end() {
            depth += 1;
            let mut level = HashSet::default();
            for from in std::mem::take(&mut frontier) {
                self.scope.job.check()?;
                if self.is_covered(from, depth) {
                    continue;
                }
                let fan = self.take_fan(from, depth, earlier_rows)?;
                for (_, run, range) in &fan.runs {
                    let is_wanted = depth >= *self.walk.hops.start()
                        && self.kinds.is_none_or(|kinds| kinds.contains(&run.neighbor_kind));
                    for &node in &fan.neighbors[range.clone()] {
                        // A start is its own neighbour only by a loop.
                        let is_new = (seen.insert(node) || depth == 1) && level.insert(node);
                        if is_new {
                            frontier.push(node);
                        }
                        if is_wanted && (is_new || level.contains(&node)) {
                            let edge = EdgeRef::between(from, run.direction, run.kind, node);
                            self.add(node, edge, is_new, earlier_rows);
                        }
                    }
                }
                self.fans.insert((from, depth == *self.walk.hops.end()), fan);
            }
        }
        Ok(())
    }

    /// Whether earlier searches have found all that lies beyond `node`. It takes two, as none finds its own start.
    fn is_covered(&mut self, node: NodeRef, depth: usize) -> bool {
        if self.walk.counts_reached || *self.walk.hops.start() > 1 {
            return false;
        }
        let nearest = self.nearest.entry(node).or_insert([usize::MAX; 2]);
        if nearest[1] <= depth {
            return true;
        }
        nearest[1] = depth;
        nearest.sort_unstable();
        false
    }

    /// The edges to follow from `node`. A last hop needs none to a node that an earlier search has found.
    fn take_fan(&mut self, node: NodeRef, depth: usize, earlier_rows: usize) -> Result<Fan> {
        let is_last = depth == *self.walk.hops.end();
        let mut fan = match self.fans.entry((node, is_last)) {
            Entry::Occupied(known) => known.remove(),
            Entry::Vacant(_) => self.read_fan(node, is_last)?,
        };
        if is_last && !self.walk.counts_reached {
            fan.retain(|_, _, neighbor| Ok(self.places.get(&neighbor).is_none_or(|&at| at >= earlier_rows)))?;
        }
        Ok(fan)
    }

    fn read_fan(&self, node: NodeRef, is_last: bool) -> Result<Fan> {
        let mut hop = self.walk.hop();
        if is_last {
            hop.node_kinds = self.kinds;
        }
        let mut fan = Fan::read(self.scope, &[node], hop)?;
        if let Some(filter) = self.edge_filter {
            let rows = Rows::default();
            fan.retain(|start, run, neighbor| {
                self.scope.job.check()?;
                let edges = vec![EdgeRef::between(start, run.direction, run.kind, neighbor)];
                filter.keeps(self.scope.view, &rows, &mut Row { edges, ..neighbor.into() })
            })?;
        }
        Ok(fan)
    }

    fn add(&mut self, node: NodeRef, edge: EdgeRef, is_new: bool, earlier_rows: usize) {
        let at = *self.places.entry(node).or_insert(self.rows.len());
        if at == self.rows.len() {
            self.rows.push(node.into());
        }
        let row = &mut self.rows[at];
        if is_new && (self.walk.counts_reached || at >= earlier_rows) {
            row.reached += 1;
        }
        // A loop is stored at both its ends.
        if at >= earlier_rows && (edge.source != edge.target || !row.edges.contains(&edge)) {
            row.edges.push(edge);
        }
    }
}
