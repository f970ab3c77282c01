//! A part of the stored graph in memory, with its nodes numbered from 0.

use clewdb_storage::{Direction, EdgeRef, Hop, NodeRef, NumberedEdge, View};

use crate::operators::{Property, Selection, Walk, lookup};
use crate::scope::Scope;
use crate::text::display::{clip, json};
use crate::{Error, Result};

/// Stands for no node, and for no group.
pub(super) const NONE: u32 = u32::MAX;

/// `VIA`, the direction and `WEIGHT`: which edges count, and for how much.
pub(crate) struct Links {
    pub walk: Walk,
    pub weight: Option<Property>,
}

impl Links {
    pub(super) fn weight_of(&self, view: &View, edge: NumberedEdge) -> Result<f64> {
        let Some(property) = &self.weight else { return Ok(1.0) };
        let properties = view.properties_of(edge)?;
        let value = property.entry(&properties).map(|(_, value)| value);
        if let Some(weight) = value.and_then(|value| value.as_f64()).filter(|&weight| weight >= 0.0) {
            return Ok(weight);
        }
        let crate::Edge { source, kind, target, .. } = lookup::edge_names(view, edge.pair)?;
        let edge = format!("the edge {source:?} {kind} {target:?}");
        let name = property.name();
        Err(match value {
            Some(value) => Error::invalid(format!("the {name} of {edge} is {}", clip(&json(value), 60)))
                .with_help("a WEIGHT is a number from 0 up"),
            None => Error::invalid(format!("{edge} has no {name}")).suggest(
                name,
                properties.keys().map(String::as_str),
                "every edge needs its WEIGHT; VIA chooses the types that have one",
            ),
        })
    }
}

/// An edge, as it is followed one way.
#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub from: u32,
    pub to: u32,
    pub weight: f64,
}

pub(super) struct Graph {
    /// Ascending. A node's number is its place here.
    pub nodes: Vec<NodeRef>,
    pub edges: Vec<Arc>,
}

impl Graph {
    /// The nodes that `selection` chooses, whatever its page, and the edges among them.
    pub fn read(scope: Scope<'_>, selection: &Selection, links: &Links) -> Result<Self> {
        Self::among(scope, chosen_nodes(scope, selection)?, links)
    }

    /// The ascending `nodes` and the edges among them.
    pub fn among(scope: Scope<'_>, nodes: Vec<NodeRef>, links: &Links) -> Result<Self> {
        let view = scope.view;
        let mut numbers = vec![NONE; view.node_bound() as usize];
        for (number, node) in (0..).zip(&nodes) {
            numbers[node.0 as usize] = number;
        }
        let mut edges = Vec::new();
        let hop = Hop { direction: Some(Direction::Out), ..links.walk.hop() };
        view.runs_of_all(&nodes, hop, |source, run, targets| -> Result<()> {
            scope.job.check()?;
            let from = numbers[source.0 as usize];
            let is_plain = links.weight.is_none() && !view.has_parallel_edges(run.kind);
            for &target in targets {
                let to = numbers[target.0 as usize];
                if to == NONE {
                    continue;
                }
                if is_plain {
                    edges.push(Arc { from, to, weight: 1.0 });
                    continue;
                }
                for edge in view.numbered(&[EdgeRef { source, kind: run.kind, target }])? {
                    edges.push(Arc { from, to, weight: links.weight_of(view, edge)? });
                }
            }
            Ok(())
        })?;
        if links.weight.is_some() {
            // Only the ratios of the weights matter, and their sums must not overflow.
            let heaviest = edges.iter().map(|edge| edge.weight).fold(f64::MIN_POSITIVE, f64::max);
            for edge in edges.iter_mut() {
                edge.weight /= heaviest;
            }
            edges.retain(|edge| edge.weight.is_normal());
        }
        Ok(Self { nodes, edges })
    }

    /// The edges as they are followed in `direction`; with none, both ways.
    pub fn arcs(&self, direction: Option<Direction>) -> impl Iterator<Item = Arc> + Clone {
        let unless = |way| if direction == Some(way) { &[][..] } else { &self.edges[..] };
        let backward =
            unless(Direction::Out).iter().map(|&edge| Arc { from: edge.to, to: edge.from, ..edge });
        unless(Direction::In).iter().copied().chain(backward)
    }

    pub fn adjacency(&self, direction: Option<Direction>) -> Adjacency {
        Adjacency::new(self.nodes.len(), self.arcs(direction))
    }
}

/// The ascending nodes that pass `TYPE` and `WHERE`.
pub(super) fn chosen_nodes(scope: Scope<'_>, selection: &Selection) -> Result<Vec<NodeRef>> {
    let nodes = scope.view.nodes(selection.kinds.as_deref())?;
    let Some(filter) = &selection.filter else { return Ok(nodes) };
    let mut passing = Vec::new();
    for node in nodes {
        scope.job.check()?;
        if filter.accepts(scope.view, node)? {
            passing.push(node);
        }
    }
    Ok(passing)
}

/// The arcs that leave each node, side by side.
pub(super) struct Adjacency {
    /// Where the arcs of each node start, and where the last end.
    starts: Vec<usize>,
    arcs: Vec<(u32, f64)>,
}

impl Adjacency {
    pub fn new(nodes: usize, arcs: impl Iterator<Item = Arc> + Clone) -> Self {
        let mut starts = vec![0; nodes + 1];
        for arc in arcs.clone() {
            starts[arc.from as usize + 1] += 1;
        }
        for node in 0..nodes {
            starts[node + 1] += starts[node];
        }
        let mut placed = vec![(0, 0.0); starts[nodes]];
        let mut next = starts.clone();
        for Arc { from, to, weight } in arcs {
            placed[next[from as usize]] = (to, weight);
            next[from as usize] += 1;
        }
        Self { starts, arcs: placed }
    }

    /// How many nodes there are.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The far end and the weight of each arc that leaves `node`.
    pub fn of(&self, node: usize) -> &[(u32, f64)] {
        &self.arcs[self.starts[node]..self.starts[node + 1]]
    }
}

/// Sums by number, which are quick to empty when few numbers are in use.
pub(super) struct Sums {
    sums: Vec<f64>,
    used: Vec<u32>,
}

impl Sums {
    pub fn new(bound: usize) -> Self {
        Self { sums: vec![0.0; bound], used: Vec::new() }
    }

    /// `amount` is above zero.
    pub fn add(&mut self, number: u32, amount: f64) {
        if self.sums[number as usize] == 0.0 {
            self.used.push(number);
        }
        self.sums[number as usize] += amount;
    }

    pub fn get(&self, number: u32) -> f64 {
        self.sums[number as usize]
    }

    /// Takes the sums out, in the order of their first use.
    pub fn drain(&mut self) -> impl Iterator<Item = (u32, f64)> {
        self.used.drain(..).map(|number| (number, std::mem::take(&mut self.sums[number as usize])))
    }
}

/// Numbers `groups`, which are below their own count, from 0 in order of appearance. Gives how many there are.
pub(super) fn renumber(groups: &mut [u32]) -> usize {
    let mut numbers = vec![NONE; groups.len()];
    let mut count = 0;
    for group in groups {
        let number = &mut numbers[*group as usize];
        if *number == NONE {
            *number = count;
            count += 1;
        }
        *group = *number;
    }
    count as usize
}
