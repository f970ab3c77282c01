//! Shortest paths, by a search from both ends that always grows the smaller side.

use clewdb_query::cypher::Shortest;
use clewdb_storage::{NodeRef, NumberedEdge};
use foldhash::HashMap;

use super::paths::{Hop, passes};
use super::{Flow, Sink, Source, Stop};
use crate::Result;
use crate::cypher::plan::{Op, Paths, Step};
use crate::expr::{Context, Datum, Walk};

/// The nodes that one end has reached.
struct Side<'a> {
    walks: &'a [Walk],
    /// Each node's distance, and the place in `links` of its latest way back.
    reached: HashMap<NodeRef, (usize, Option<usize>)>,
    /// A hop toward the end, and the place of the same node's previous one.
    links: Vec<(Hop, Option<usize>)>,
    frontier: Vec<NodeRef>,
    distance: usize,
}

impl<'a> Side<'a> {
    fn new(end: NodeRef, walks: &'a [Walk]) -> Self {
        Self {
            walks,
            reached: [(end, (0, None))].into_iter().collect(),
            links: Vec::new(),
            frontier: vec![end],
            distance: 0,
        }
    }

    /// Reaches one edge further. With `keeps_all` it notes every shortest way to a node, and not only the first.
    fn grow(
        &mut self,
        paths: &Paths,
        keeps_all: bool,
        context: &Context<'_>,
        row: &mut [Datum],
    ) -> Result<()> {
        self.distance += 1;
        let mut hops = Vec::new();
        for node in std::mem::take(&mut self.frontier) {
            paths.hops(node, self.walks, context, row, &mut hops)?;
            for (edge, to) in hops.drain(..) {
                let (distance, latest) = self.reached.entry(to).or_insert_with(|| {
                    self.frontier.push(to);
                    (self.distance, None)
                });
                if *distance == self.distance && (keeps_all || latest.is_none()) {
                    self.links.push(((edge, node), latest.replace(self.links.len())));
                }
            }
            context.check_room(2 * size_of_val(&self.links[..]))?;
        }
        Ok(())
    }

    /// Shows `visit` each way from `node` back to this side's end.
    fn each_way(&self, node: NodeRef, visit: &mut dyn FnMut(&[NumberedEdge]) -> Flow) -> Flow {
        let mut taken = Vec::new();
        let mut next = self.reached[&node].1;
        loop {
            while let Some(link) = next {
                taken.push(link);
                next = self.reached[&self.links[link].0.1].1;
            }
            visit(&taken.iter().map(|&link| self.links[link].0.0).collect::<Vec<_>>())?;
            while next.is_none() {
                let Some(last) = taken.pop() else { return Ok(()) };
                next = self.links[last].1;
            }
        }
    }
}

impl Paths {
    #[expect(clippy::too_many_arguments, reason = "they are the parts of the search, and of every step")]
    pub(super) fn shortest(
        &self,
        from: NodeRef,
        which: Shortest,
        back: &[Walk],
        tests: &[Step],
        context: &Context<'_>,
        row: &mut [Datum],
        sink: Sink<'_>,
    ) -> Flow {
        let Some(to) = row[self.follow.to].as_node().filter(|&to| to != from || self.fewest == 0) else {
            return Ok(());
        };
        if !passes(&self.node_tests, Datum::Node(to), context, row)? {
            return Ok(());
        }
        let keeps_all = which == Shortest::All || tests.iter().any(|step| matches!(step.op, Op::Filter(_)));
        let mut near = Side::new(from, &self.follow.walks);
        let mut far = Side::new(to, back);
        let mut middles = Vec::from_iter((from == to).then_some(from));
        while middles.is_empty() {
            let (smaller, other) =
                if near.frontier.len() <= far.frontier.len() { (&mut near, &far) } else { (&mut far, &near) };
            if smaller.frontier.is_empty() || smaller.distance + other.distance == self.most {
                return Ok(());
            }
            smaller.grow(self, keeps_all, context, row)?;
            middles.extend(smaller.frontier.iter().filter(|node| other.reached.contains_key(node)));
        }

        // `Enough` ends the search once one path is given. Whether later steps want no more is kept apart from that.
        let found = std::cell::Cell::new(false);
        let mut later = Ok(());
        let mut tested = |row: &mut [Datum]| {
            Source::new(tests, context).run(row, &mut |row| {
                found.set(true);
                later = sink(row);
                if later.is_ok() && which == Shortest::All { Ok(()) } else { Err(Stop::Enough) }
            })
        };
        let mut search = || {
            for &middle in &middles {
                near.each_way(middle, &mut |first_half| {
                    far.each_way(middle, &mut |second_half| {
                        context.tick(1)?;
                        let edges = Vec::from_iter(first_half.iter().rev().chain(second_half).copied());
                        self.give(&edges, to, context, row, &mut tested)
                    })
                })?;
            }
            // No shortest path passes the conditions, so every longer one has to be tried.
            let mut length = near.distance + far.distance + 1;
            while !found.get()
                && length <= self.most
                && self.every_path(from, length, length, context, row, &mut tested)?
            {
                length += 1;
            }
            Ok(())
        };
        super::ended(search())?;
        later
    }
}
