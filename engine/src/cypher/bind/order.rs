//! Chooses the order in which the nodes and edges of a pattern are matched.
//!
//! From each node in turn it takes, again and again, the move that leaves the fewest rows. The start that makes the
//! fewest rows in all wins.

use super::estimate::Estimates;
use super::pattern::PatternGraph;
use super::seek::Offer;
use crate::expr::Slot;

/// With more nodes than this, only the start that gives the fewest rows is tried.
const MOST_STARTS: usize = 12;

#[derive(Clone, Copy)]
pub(super) enum Move {
    /// Finds a node, by one of its offers or by its label alone.
    Scan {
        node: usize,
        offer: Option<usize>,
    },
    Follow {
        edge: usize,
        is_reversed: bool,
    },
}

pub(super) fn choose(graph: &PatternGraph<'_>, offers: &[Vec<Offer>], estimates: &Estimates) -> Vec<Move> {
    let start = Attempt {
        graph,
        offers,
        estimates,
        bound_at: graph.nodes.iter().map(|node| (node.slot < graph.first_slot).then_some(0)).collect(),
        is_followed: vec![false; graph.edges.len()],
        moves: Vec::new(),
        rows: 1.0,
        cost: 0.0,
    };
    let mut best = start.clone().finish();
    if graph.nodes.len() <= MOST_STARTS && !graph.edges.is_empty() {
        for node in (0..graph.nodes.len()).filter(|&node| start.bound_at[node].is_none()) {
            let mut attempt = start.clone();
            attempt.take(start.scan(node));
            let attempt = attempt.finish();
            if attempt.cost < best.cost {
                best = attempt;
            }
        }
    }
    best.moves
}

/// A move, with the rows that it reads and those that it leaves, for each row before it.
struct Choice {
    next: Move,
    reads: f64,
    leaves: f64,
}

#[derive(Clone)]
struct Attempt<'a> {
    graph: &'a PatternGraph<'a>,
    offers: &'a [Vec<Offer>],
    estimates: &'a Estimates,
    /// For each node that is bound, after how many moves.
    bound_at: Vec<Option<usize>>,
    is_followed: Vec<bool>,
    moves: Vec<Move>,
    rows: f64,
    cost: f64,
}

impl Attempt<'_> {
    fn finish(mut self) -> Self {
        while let Some(choice) = self.best_choice() {
            self.take(choice);
        }
        // A shortest path needs both its ends, and the conditions on it may read anything else.
        for (edge, _) in self.graph.edges.iter().enumerate().filter(|(_, edge)| edge.shortest.is_some()) {
            self.moves.push(Move::Follow { edge, is_reversed: false });
        }
        self
    }

    fn best_choice(&self) -> Option<Choice> {
        let edges = (0..self.graph.edges.len()).filter_map(|edge| self.follow(edge));
        let scans = (0..self.graph.nodes.len())
            .filter(|&node| self.bound_at[node].is_none() && !self.is_end_of_paths(node))
            .map(|node| self.scan(node));
        let work = |choice: &Choice| choice.leaves + choice.reads / 4.0;
        edges.chain(scans).min_by(|a, b| work(a).total_cmp(&work(b)))
    }

    /// Whether paths lead to `node` from a bound one. Finding it first would have them searched once for each match.
    fn is_end_of_paths(&self, node: usize) -> bool {
        let mut paths = self.graph.edges.iter().filter(|edge| edge.is_variable() && edge.shortest.is_none());
        paths.any(|edge| {
            edge.ends.contains(&node) && edge.ends.iter().any(|&end| self.bound_at[end].is_some())
        })
    }

    fn take(&mut self, Choice { next, reads, leaves }: Choice) {
        self.cost += self.rows * (1.0 + reads);
        self.rows *= leaves;
        self.moves.push(next);
        let node = match next {
            Move::Scan { node, .. } => node,
            Move::Follow { edge, is_reversed } => {
                self.is_followed[edge] = true;
                self.graph.edges[edge].ends[usize::from(!is_reversed)]
            }
        };
        self.bound_at[node].get_or_insert(self.moves.len());
    }

    fn is_filled(&self, slot: Slot) -> bool {
        slot < self.graph.first_slot
            || self.graph.nodes.iter().zip(&self.bound_at).any(|(node, at)| node.slot == slot && at.is_some())
            || self
                .graph
                .edges
                .iter()
                .zip(&self.is_followed)
                .any(|(edge, &is_followed)| edge.slot == slot && is_followed)
    }

    fn scan(&self, node: usize) -> Choice {
        let offer =
            self.offers[node].iter().position(|offer| offer.needs.iter().all(|&slot| self.is_filled(slot)));
        let reads = offer.map_or(self.estimates.nodes[node], |offer| self.estimates.found[node][offer]);
        let slot = self.graph.nodes[node].slot;
        let tests = self
            .graph
            .conditions
            .iter()
            .filter(|test| !test.reads.is_empty() && test.reads.iter().all(|&read| read == slot));
        // Each further condition on the node alone is taken to halve its rows.
        let halvings = tests.count().saturating_sub(offer.is_some().into()).min(4);
        Choice { next: Move::Scan { node, offer }, reads, leaves: reads / f64::from(1 << halvings) }
    }

    fn follow(&self, place: usize) -> Option<Choice> {
        let edge = Some(&self.graph.edges[place])
            .filter(|edge| !self.is_followed[place] && edge.shortest.is_none())?;
        let degrees = self.estimates.degrees[place];
        let [left, right] = edge.ends.map(|end| self.bound_at[end]);
        let is_reversed = match (left, right) {
            (None, None) => return None,
            (Some(_), Some(_)) if edge.is_variable() => degrees[1] < degrees[0],
            // The node that was bound first changes least often, so its neighbours stay at hand.
            (Some(left), Some(right)) => right < left,
            _ => left.is_none(),
        };
        let next = Move::Follow { edge: place, is_reversed };
        let degree = degrees[usize::from(is_reversed)];
        let to = edge.ends[usize::from(!is_reversed)];
        let all = self.estimates.nodes[to].max(1.0);
        Some(match self.bound_at[to] {
            Some(_) if edge.is_variable() => Choice { next, reads: degree, leaves: (degree / all).min(1.0) },
            // Nodes that a pattern has joined in one way are far more likely than others to be joined again.
            Some(_) => Choice { next, reads: 0.0, leaves: (degree / all).sqrt().min(1.0) },
            None => Choice { next, reads: degree, leaves: degree * self.scan(to).leaves / all },
        })
    }
}
