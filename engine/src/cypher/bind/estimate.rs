//! How many rows each part of a pattern will give, from the stored counts.

use clewdb_storage::NodeKind;
use foldhash::HashSet;

use super::Planner;
use super::pattern::{Edge, Node, PatternGraph};
use super::seek::{Offer, key_of};
use crate::cypher::plan::{Scan, Seek};
use crate::expr::{Context, Datum, Label};
use crate::{Direction, Result};

/// A label with more nodes than this is not read only to learn how many of them pass a condition.
const MOST_NODES_TO_COUNT: f64 = 200_000.0;

pub(super) struct Estimates {
    /// For each node of the pattern, how many have its label.
    pub nodes: Vec<f64>,
    /// For each node, how many each of its offers finds.
    pub found: Vec<Vec<f64>>,
    /// For each edge, how many a node has: followed from the left, and from the right.
    pub degrees: Vec<[f64; 2]>,
}

impl Planner<'_> {
    pub(super) fn estimates(&self, graph: &PatternGraph<'_>, offers: &[Vec<Offer>]) -> Result<Estimates> {
        let is_known = |(node, offers): &(&Node<'_>, &Vec<Offer>)| {
            node.slot < graph.first_slot || offers.first().is_some_and(|offer| offer.is_direct)
        };
        let (known, free): (Vec<_>, Vec<_>) = graph.nodes.iter().zip(offers).partition(is_known);
        let has_choice = match (&free[..], graph.edges.len()) {
            ([], 0 | 1) | ([_], 0) => false,
            ([(_, offers)], 1) => !offers.is_empty() && !self.scope.view.is_transaction(),
            _ => true,
        };
        // After a write the counts cost time to work out, and the smallest patterns need none.
        if !has_choice {
            let found = offers
                .iter()
                .map(|offers| offers.iter().map(|offer| guess(offer, 1000.0)).collect())
                .collect();
            return Ok(Estimates {
                nodes: vec![1000.0; graph.nodes.len()],
                found,
                degrees: vec![[2.0; 2]; graph.edges.len()],
            });
        }
        self.with_context(|context| {
            let mut estimates = Estimates { nodes: Vec::new(), found: Vec::new(), degrees: Vec::new() };
            for (node, offers) in graph.nodes.iter().zip(offers) {
                let all = count(context, node.label)?;
                let may_read = known.is_empty() && all <= MOST_NODES_TO_COUNT;
                let mut found = Vec::from_iter(offers.iter().map(|offer| guess(offer, all)));
                if let Some(best) = offers.first().filter(|best| best.needs.is_empty() && !best.is_direct) {
                    found[0] = self.count_found(context, node, best, may_read)?.unwrap_or(found[0]);
                }
                estimates.nodes.push(all);
                estimates.found.push(found);
            }
            for edge in &graph.edges {
                estimates
                    .degrees
                    .push([degree(context, graph, edge, false)?, degree(context, graph, edge, true)?]);
            }
            Ok(estimates)
        })
    }

    /// Runs a seek that needs no row, if it is quick or if the label `may_read` for it.
    fn count_found(
        &self,
        context: &Context<'_>,
        node: &Node<'_>,
        offer: &Offer,
        may_read: bool,
    ) -> Result<Option<f64>> {
        let label = node.label.and_then(|label| Some(context.graph.label(label)?.kind));
        if !may_read && key_of(&offer.seek).is_some_and(|key| !context.is_quick_to_seek(label, key)) {
            return Ok(None);
        }
        let scan = Scan { node: node.slot, label: node.label, seek: Some(offer.seek.clone()) };
        // A fault in the value is for the run to report, if a row gets that far.
        let nodes = scan.nodes(context, &mut vec![Datum::Null; self.frame.width]).ok();
        self.scope.job.check()?;
        Ok(nodes.map(|nodes| nodes.len() as f64))
    }
}

fn guess(offer: &Offer, all: f64) -> f64 {
    match &offer.seek {
        _ if offer.is_direct => 1.0,
        // Equality with another row's value is a join, which is most often on a key.
        Seek::OneOf(..) if !offer.needs.is_empty() => (all / 100.0).max(1.0),
        Seek::Between(..) => all / 3.0,
        _ => (all / 10.0).max(1.0),
    }
}

fn count(context: &Context<'_>, label: Option<Label>) -> Result<f64> {
    let view = context.graph.view;
    let Some(label) = label else { return Ok(view.node_bound().into()) };
    let Some(label) = context.graph.label(label) else { return Ok(0.0) };
    Ok(view.label_count(label.kind)? as f64)
}

/// How many rows following `edge` makes of one.
fn degree(
    context: &Context<'_>,
    graph: &PatternGraph<'_>,
    edge: &Edge<'_>,
    is_reversed: bool,
) -> Result<f64> {
    let view = context.graph.view;
    let kinds = Vec::from_iter(edge.pattern.types.iter().map(|name| view.edge_kind(&name.text)));
    let [from, to] = [is_reversed, !is_reversed].map(|end| graph.nodes[edge.ends[usize::from(end)]].label);
    let may_have = |label: Option<Label>, kind: NodeKind| {
        edge.is_variable()
            || label.is_none_or(|label| {
                context
                    .graph
                    .label(label)
                    .is_some_and(|label| label.kind == kind || label.others.contains(&kind))
            })
    };
    let mut edges = 0;
    let mut starts = HashSet::default();
    for count in context
        .graph
        .edge_counts()?
        .iter()
        .filter(|count| kinds.is_empty() || kinds.contains(&Some(count.kind)))
    {
        for &direction in edge.directions(is_reversed) {
            let (near, far) = if direction == Direction::Out {
                (count.source, count.target)
            } else {
                (count.target, count.source)
            };
            if may_have(from, near) && may_have(to, far) {
                edges += count.count;
                starts.insert(near);
            }
        }
    }
    let nodes = starts.into_iter().map(|kind| view.node_count(kind)).sum::<Result<u64, _>>()?;
    let degree = edges as f64 / nodes.max(1) as f64;
    Ok(match edge.pattern.length {
        // Paths branch more than the mean degree says, as they tend to pass through hubs.
        Some((_, most)) => (degree + 1.0).powi(most.min(4) as i32),
        None => degree,
    })
}
