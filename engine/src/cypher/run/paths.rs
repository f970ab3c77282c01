//! Follows an edge of variable length. A path may come back to a node, but uses no edge twice.

use clewdb_storage::{NodeRef, NumberedEdge};
use foldhash::{HashMap, HashSet};

use super::{Flow, Sink, Stop};
use crate::Result;
use crate::cypher::plan::{Paths, Search};
use crate::expr::{Context, Datum, Expr, Slot, Walk};

/// An edge, and the node that it leads to.
pub(super) type Hop = (NumberedEdge, NodeRef);

impl Paths {
    pub(super) fn run(&self, context: &Context<'_>, row: &mut [Datum], sink: Sink<'_>) -> Flow {
        let Some(from) = row[self.follow.from].as_node() else { return Ok(()) };
        if self.fewest > self.most || !passes(&self.node_tests, Datum::Node(from), context, row)? {
            return Ok(());
        }
        match &self.search {
            Search::EveryPath => self.every_path(from, self.fewest, self.most, context, row, sink).map(drop),
            Search::EveryEnd => self.every_end(from, context, row, sink),
            Search::Shortest { which, back, tests } => {
                self.shortest(from, *which, back, tests, context, row, sink)
            }
        }
    }

    /// Adds to `hops` those from `node` that a path may take.
    pub(super) fn hops(
        &self,
        node: NodeRef,
        walks: &[Walk],
        context: &Context<'_>,
        row: &mut [Datum],
        hops: &mut Vec<Hop>,
    ) -> Result<()> {
        let has_tests =
            !(self.edge_tests.is_empty() && self.node_tests.is_empty() && self.follow.unlike.is_empty());
        for &walk in walks {
            for group in context.graph.adjacent(node, walk)?.iter() {
                context.tick(group.neighbors.len())?;
                for (at, &to) in group.neighbors.iter().enumerate() {
                    let edge = group.edge(node, walk.direction, at);
                    if !self.follow.repeats_loop(walk, node, to)
                        && (!has_tests || self.allows((edge, to), context, row)?)
                    {
                        hops.push((edge, to));
                    }
                }
            }
        }
        context.tick(1)
    }

    fn allows(&self, (edge, to): Hop, context: &Context<'_>, row: &mut [Datum]) -> Result<bool> {
        Ok(!self.follow.has_used(edge, row)
            && passes(&self.edge_tests, Datum::Edge(edge), context, row)?
            && passes(&self.node_tests, Datum::Node(to), context, row)?)
    }

    /// Gives the row of a path, if the pattern lets it end at `end`.
    pub(super) fn give(
        &self,
        edges: &[NumberedEdge],
        end: NodeRef,
        context: &Context<'_>,
        row: &mut [Datum],
        sink: Sink<'_>,
    ) -> Flow {
        let follow = &self.follow;
        let may_end = match follow.label {
            Some(label) => context.graph.has_label(end, label)?,
            None => !follow.is_to_bound || row[follow.to].as_node() == Some(end),
        };
        if !may_end {
            return Ok(());
        }
        if self.lists_edges {
            context.tick(edges.len())?;
            let edges = edges.iter().copied().map(Datum::Edge);
            row[follow.edge] = if self.is_reversed { edges.rev().collect() } else { edges.collect() };
        }
        row[follow.to] = Datum::Node(end);
        sink(row)
    }

    /// Searches by depth. Says whether any path, to any node, has the `most` edges.
    pub(super) fn every_path(
        &self,
        from: NodeRef,
        fewest: usize,
        most: usize,
        context: &Context<'_>,
        row: &mut [Datum],
        sink: Sink<'_>,
    ) -> Result<bool, Stop> {
        let mut path = Vec::new();
        let mut used = HashSet::default();
        // The hops still to try, the next last, and for each node on the path how many there were before its own.
        let mut pending = Vec::new();
        let mut floors = Vec::new();
        let mut has_longest = false;
        let mut end = from;
        loop {
            if path.len() >= fewest {
                self.give(&path, end, context, row, sink)?;
            }
            has_longest |= path.len() == most;
            floors.push(pending.len());
            if path.len() < most {
                let floor = pending.len();
                self.hops(end, &self.follow.walks, context, row, &mut pending)?;
                pending[floor..].reverse();
                context.check_room(size_of_val(&pending[..]))?;
                used.extend(path.last().copied());
            }
            loop {
                let Some(&floor) = floors.last() else { return Ok(has_longest) };
                match if pending.len() > floor { pending.pop() } else { None } {
                    Some((edge, _)) if used.contains(&edge) => {}
                    Some((edge, to)) => {
                        path.push(edge);
                        end = to;
                        break;
                    }
                    None => {
                        floors.pop();
                        if let Some(edge) = path.pop().filter(|_| path.len() + 1 < most) {
                            used.remove(&edge);
                        }
                    }
                }
            }
        }
    }

    /// Searches by breadth. The start is reached again by a cycle, which shows as an edge between two branches.
    fn every_end(&self, from: NodeRef, context: &Context<'_>, row: &mut [Datum], sink: Sink<'_>) -> Flow {
        // Each node's distance, and the first edge of the way to it.
        let mut reached: HashMap<NodeRef, (usize, Option<NumberedEdge>)> =
            [(from, (0, None))].into_iter().collect();
        let mut is_start_given = self.fewest == 0;
        if is_start_given {
            self.give(&[], from, context, row, sink)?;
        }
        let mut queue = std::collections::VecDeque::from([from]);
        let mut hops = Vec::new();
        while let Some(node) = queue.pop_front() {
            let (distance, first) = reached[&node];
            if distance == self.most {
                break;
            }
            self.hops(node, &self.follow.walks, context, row, &mut hops)?;
            for (edge, to) in hops.drain(..) {
                let branch = first.or(Some(edge));
                let Some(&(further, other_branch)) = reached.get(&to) else {
                    reached.insert(to, (distance + 1, branch));
                    queue.push_back(to);
                    self.give(&[], to, context, row, sink)?;
                    continue;
                };
                let closes_cycle = match self.follow.is_undirected {
                    true if to == from => first != Some(edge),
                    true => branch != other_branch && distance + further < self.most,
                    false => to == from,
                };
                if closes_cycle && !std::mem::replace(&mut is_start_given, true) {
                    self.give(&[], from, context, row, sink)?;
                }
            }
        }
        Ok(())
    }
}

/// Whether `value` passes every test, each of which expects it in its slot.
pub(super) fn passes(
    tests: &[(Slot, Expr)],
    value: Datum,
    context: &Context<'_>,
    row: &mut [Datum],
) -> Result<bool> {
    for (slot, test) in tests {
        row[*slot] = value.clone();
        if !test.holds(context, row)? {
            return Ok(false);
        }
    }
    Ok(true)
}
