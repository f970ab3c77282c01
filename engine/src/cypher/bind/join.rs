//! Makes the steps that match a pattern. Each condition is tested as soon as the slots that it reads are filled.

use foldhash::HashSet;

use super::Planner;
use super::order::{self, Move};
use super::pattern::{Edge, PatternGraph};
use crate::Result;
use crate::cypher::plan::{Expand, Follow, Op, Paths, Scan, Search, Step};
use crate::expr::{Slot, Walk};

impl Planner<'_> {
    pub(super) fn join(&mut self, mut graph: PatternGraph<'_>) -> Result<Vec<Step>> {
        let offers = Vec::from_iter((0..graph.nodes.len()).map(|place| self.offers(&graph, place)));
        let moves = order::choose(&graph, &offers, &self.estimates(&graph, &offers)?);
        let mut filled = HashSet::default();
        let mut steps = self.ready_tests(&mut graph, &mut filled);
        for (at, &next) in moves.iter().enumerate() {
            let step = match next {
                Move::Scan { node: place, offer } => {
                    let node = &graph.nodes[place];
                    let seek = offer.map(|offer| offers[place][offer].seek.clone());
                    let how = self
                        .explained
                        .map(|_| self.describe_seek(node.label, seek.as_ref()))
                        .unwrap_or_default();
                    filled.insert(node.slot);
                    let scan = Scan { node: node.slot, label: node.label, seek };
                    self.step(Op::Scan(scan), |_| format!("find {}{how}", node.written.text))
                }
                Move::Follow { edge, is_reversed } => {
                    self.follow(&mut graph, edge, is_reversed, &moves[at + 1..], &mut filled)
                }
            };
            steps.push(step);
            steps.extend(self.ready_tests(&mut graph, &mut filled));
        }
        // Those that are left are random, and so are drawn for each whole match.
        steps.extend(graph.conditions.into_iter().map(|condition| self.filter(condition.expr)));
        Ok(steps)
    }

    /// Takes out of `graph` the paths that can now be made, and the conditions that can now be tested.
    fn ready_tests(&self, graph: &mut PatternGraph<'_>, filled: &mut HashSet<Slot>) -> Vec<Step> {
        let first_slot = graph.first_slot;
        let is_ready = |reads: &[Slot], filled: &HashSet<Slot>| {
            reads.iter().all(|slot| *slot < first_slot || filled.contains(slot))
        };
        let mut steps = Vec::new();
        for (slot, path) in
            graph.paths.extract_if(.., |(_, path)| is_ready(&path.reads, filled)).collect::<Vec<_>>()
        {
            filled.insert(slot);
            steps.push(Step { op: Op::Project(vec![(slot, path.expr)]), explained: None });
        }
        let ready = graph
            .conditions
            .extract_if(.., |condition| !condition.is_random && is_ready(&condition.reads, filled));
        steps.extend(ready.map(|condition| self.filter(condition.expr)));
        steps
    }

    fn walks(&mut self, edge: &Edge<'_>, is_reversed: bool) -> Vec<Walk> {
        let mut kinds = Vec::from_iter(edge.pattern.types.iter().map(|name| Some(name.text.as_str())));
        kinds.sort_unstable();
        kinds.dedup();
        if kinds.is_empty() {
            kinds.push(None);
        }
        let ways = edge
            .directions(is_reversed)
            .iter()
            .flat_map(|&direction| kinds.iter().map(move |&kind| (direction, kind)));
        ways.map(|(direction, kind)| self.frame.names.walk(direction, kind)).collect()
    }

    fn follow(
        &mut self,
        graph: &mut PatternGraph<'_>,
        place: usize,
        is_reversed: bool,
        later: &[Move],
        filled: &mut HashSet<Slot>,
    ) -> Step {
        let edge = &graph.edges[place];
        let [from, to] = [is_reversed, !is_reversed].map(|end| &graph.nodes[edge.ends[usize::from(end)]]);
        let is_to_bound = to.slot < graph.first_slot || filled.contains(&to.slot);
        let may_be_the_same = |other: &Edge<'_>| {
            let [ours, theirs] = [edge, other].map(|edge| &edge.pattern.types);
            ours.is_empty() || theirs.is_empty() || ours.iter().any(|name| theirs.contains(name))
        };
        let earlier =
            graph.edges.iter().filter(|other| filled.contains(&other.slot) && may_be_the_same(other));
        let follow = Follow {
            from: from.slot,
            edge: edge.slot,
            to: to.slot,
            is_to_bound,
            walks: self.walks(edge, is_reversed),
            is_undirected: edge.pattern.direction.is_none(),
            label: to.label.filter(|_| !is_to_bound),
            unlike: earlier.map(|other| other.slot).collect(),
        };
        self.frame
            .reads
            .extend(follow.unlike.iter().chain([&follow.from]).chain(is_to_bound.then_some(&follow.to)));
        filled.extend([edge.slot, to.slot]);
        let (written, from, to) = (&edge.pattern.written, from.written, to.written);
        let op = if edge.is_variable() {
            Op::Paths(self.paths(graph, place, is_reversed, follow, filled))
        } else {
            let meets = later
                .first()
                .filter(|_| !is_to_bound)
                .and_then(|&next| self.meeting(graph, next, follow.to, filled));
            Op::Expand(Expand { follow, meets, counts: false })
        };
        let verb = if is_to_bound { "join" } else { "expand" };
        self.step(op, |_| format!("{verb} {} to {} by {}", from.text, to.text, written.text))
    }

    /// If the `next` move leads from another bound node to `node` too, that node and its walk.
    fn meeting(
        &mut self,
        graph: &PatternGraph<'_>,
        next: Move,
        node: Slot,
        filled: &HashSet<Slot>,
    ) -> Option<(Slot, Walk)> {
        let Move::Follow { edge, is_reversed } = next else { return None };
        let edge =
            Some(&graph.edges[edge]).filter(|edge| !edge.is_variable() && edge.pattern.types.len() == 1)?;
        let [from, to] = [is_reversed, !is_reversed].map(|end| graph.nodes[edge.ends[usize::from(end)]].slot);
        let is_other_bound = from != node && (from < graph.first_slot || filled.contains(&from));
        match self.walks(edge, is_reversed)[..] {
            [walk] if to == node && is_other_bound => Some((from, walk)),
            _ => None,
        }
    }

    fn paths(
        &mut self,
        graph: &mut PatternGraph<'_>,
        place: usize,
        is_reversed: bool,
        follow: Follow,
        filled: &mut HashSet<Slot>,
    ) -> Paths {
        let search = match graph.edges[place].shortest {
            None => Search::EveryPath,
            // The path that is wanted is the shortest of those that pass the conditions.
            Some(which) => Search::Shortest {
                which,
                back: self.walks(&graph.edges[place], true),
                tests: self.ready_tests(graph, filled),
            },
        };
        let edge = &mut graph.edges[place];
        let (fewest, most) = edge.pattern.length.unwrap_or((1, 1));
        let edge_tests = std::mem::take(&mut edge.edge_tests);
        let node_tests = std::mem::take(&mut edge.node_tests);
        Paths { follow, fewest, most, is_reversed, edge_tests, node_tests, lists_edges: true, search }
    }
}
