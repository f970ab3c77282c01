//! Follows one edge of a pattern.

use clewdb_storage::{Direction, EdgeRef, NodeRef, NumberedEdge};

use super::{Flow, Sink};
use crate::cypher::plan::{Expand, Follow};
use crate::expr::{Context, Datum, Group, Walk};

impl Follow {
    /// Whether the pattern has used this edge already.
    #[inline]
    pub(super) fn has_used(&self, edge: NumberedEdge, row: &[Datum]) -> bool {
        self.unlike.iter().any(|&slot| row[slot].items().iter().any(|used| used.as_edge() == Some(edge)))
    }

    /// Whether a loop, which is met in both directions, is being met for the second time.
    #[inline]
    pub(super) fn repeats_loop(&self, walk: Walk, from: NodeRef, to: NodeRef) -> bool {
        from == to && self.is_undirected && walk.direction == Direction::In
    }
}

impl Expand {
    pub(super) fn run(&self, context: &Context<'_>, row: &mut [Datum], sink: Sink<'_>) -> Flow {
        let follow = &self.follow;
        let Some(from) = row[follow.from].as_node() else { return Ok(()) };
        if !self.counts {
            return self.each_edge(from, context, row, |row, edge, to| {
                row[follow.edge] = Datum::Edge(edge);
                row[follow.to] = Datum::Node(to);
                sink(row)
            });
        }
        let mut count = 0;
        self.each_edge(from, context, row, |_, _, _| {
            count += 1;
            Ok(())
        })?;
        row[follow.to] = Datum::Int(count);
        if count > 0 { sink(row) } else { Ok(()) }
    }

    #[inline]
    fn each_edge(
        &self,
        from: NodeRef,
        context: &Context<'_>,
        row: &mut [Datum],
        mut visit: impl FnMut(&mut [Datum], NumberedEdge, NodeRef) -> Flow,
    ) -> Flow {
        let follow = &self.follow;
        let graph = &context.graph;
        let target = row[follow.to].as_node().filter(|_| follow.is_to_bound);
        let label = match follow.label.map(|label| graph.label(label)) {
            Some(None) => return Ok(()),
            label => label.flatten(),
        };
        let met = match self.meets {
            Some((other, walk)) if let Some(other) = row[other].as_node() => {
                Some(graph.adjacent(other, walk)?)
            }
            _ => None,
        };
        for &walk in &follow.walks {
            let mut offer = |edge, to| {
                if follow.repeats_loop(walk, from, to) || follow.has_used(edge, row) {
                    Ok(())
                } else {
                    visit(row, edge, to)
                }
            };
            // A write to a hub empties its cached list, which one MERGE after another would read again and again.
            if let (Some(to), true, Some(Some(kind))) =
                (target, graph.view.is_transaction(), graph.kind_of(walk))
            {
                let pair = EdgeRef::between(from, walk.direction, kind, to);
                if graph.view.has_node(from)? && graph.view.has_node(to)? && graph.view.has_edge(pair)? {
                    graph.view.numbered(&[pair])?.into_iter().try_for_each(|edge| offer(edge, to))?;
                }
                continue;
            }
            for group in graph.adjacent(from, walk)?.iter() {
                // The label that each node must be asked about, as only some of their type have it.
                let uncertain = match label {
                    Some(label) if label.kind == group.neighbor_kind => None,
                    Some(label) if label.others.contains(&group.neighbor_kind) => Some(label.kind),
                    Some(_) => continue,
                    None => None,
                };
                let mut offer_at = |at: usize| {
                    let to = group.neighbors[at];
                    match uncertain {
                        Some(label) if !graph.view.has_label(to, label)? => Ok(()),
                        _ => offer(group.edge(from, walk.direction, at), to),
                    }
                };
                context.tick(if target.is_some() { 1 } else { group.neighbors.len() })?;
                match (target, &met) {
                    (Some(to), _) => intersect(&group.neighbors, &[to], offer_at)?,
                    (None, Some(met)) => intersect(&group.neighbors, of_same_type(met, group), offer_at)?,
                    (None, None) => (0..group.neighbors.len()).try_for_each(&mut offer_at)?,
                }
            }
        }
        Ok(())
    }
}

fn of_same_type<'a>(groups: &'a [Group], like: &Group) -> &'a [NodeRef] {
    groups
        .iter()
        .find(|group| group.neighbor_kind == like.neighbor_kind)
        .map_or(&[], |group| &group.neighbors)
}

/// Shows `visit` the places in `ours` of the nodes that are in `theirs` too. Both ascend.
#[inline]
fn intersect(ours: &[NodeRef], theirs: &[NodeRef], mut visit: impl FnMut(usize) -> Flow) -> Flow {
    // Where one list is far longer, a search in it beats a step at a time.
    let is_uneven = ours.len().max(theirs.len()) > 16 * ours.len().min(theirs.len());
    let mut at = 0;
    let mut other = 0;
    while let (Some(&node), Some(&wanted)) = (ours.get(at), theirs.get(other)) {
        if node == wanted {
            visit(at)?;
            at += 1;
        } else if !is_uneven {
            at += usize::from(node < wanted);
            other += usize::from(wanted < node);
        } else if node < wanted {
            at += ours[at..].partition_point(|&node| node < wanted);
        } else {
            other += theirs[other..].partition_point(|&wanted| wanted < node);
        }
    }
    Ok(())
}
