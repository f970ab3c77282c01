//! Algorithms over a whole graph, as sources of rows.
//!
//! Each copies the chosen nodes and edges into a [`Graph`] in memory, and gives nodes with [`NodeValues`] fields.
//! [`topics`] finds communities in a graph of its own, which joins similar documents.

mod cheapest_path;
mod components;
mod graph;
mod leiden;
mod pagerank;
pub(crate) mod topics;

use std::cmp::Reverse;

use clewdb_storage::NodeRef;

pub(crate) use self::cheapest_path::cheapest_path;
use self::graph::Graph;
pub(crate) use self::graph::Links;
use crate::operators::{NodeValues, Page, Rows, Selection};
use crate::scope::Scope;
use crate::{Error, Result};

/// `PAGERANK`. With `seeds`, a walk starts again at those nodes, in proportion to their weights.
pub(crate) fn pagerank(
    scope: Scope<'_>,
    selection: &Selection,
    links: &Links,
    seeds: Option<&[(NodeRef, f64)]>,
) -> Result<Rows> {
    let graph = Graph::read(scope, selection, links)?;
    let mut restart = vec![if seeds.is_some() { 0.0 } else { 1.0 }; graph.nodes.len()];
    for &(node, weight) in seeds.unwrap_or_default() {
        let Ok(at) = graph.nodes.binary_search(&node) else {
            let id = scope.view.head(node)?.id;
            let error =
                Error::invalid(format!("PAGERANK starts from {id:?}, which its TYPE or WHERE leaves out"));
            return Err(
                error.with_help("those choose the nodes that take part; `| WHERE` chooses among the results")
            );
        };
        restart[at] = weight;
    }
    let arcs = graph.arcs(links.walk.direction);
    let scores = pagerank::scores(arcs, restart, scope.settings.algorithms.damping, scope.job)?;

    // Digits beyond an f32's are rounding noise, and must not break ties.
    let mut order = Vec::from_iter((0..scores.len()).filter(|&at| scores[at] > 0.0));
    order.sort_by_key(|&at| Reverse((scores[at] as f32).to_bits()));
    let mut rows = page_of(&graph.nodes, order, selection.page);
    let score_of = |node| graph.nodes.binary_search(&node).map_or(0.0, |at| scores[at]);
    for row in rows.rows.iter_mut() {
        row.score = row.item.node().map_or(0.0, score_of) as f32;
    }
    rows.computed = vec![NodeValues::new("score", rows.nodes(), |node| score_of(node).into())];
    Ok(rows)
}

/// `COMPONENTS`.
pub(crate) fn components(
    scope: Scope<'_>,
    selection: &Selection,
    links: &Links,
    is_strong: bool,
) -> Result<Rows> {
    let graph = Graph::read(scope, selection, links)?;
    let find = if is_strong { components::strong } else { components::weak };
    Ok(grouped("component", &graph.nodes, find(&graph, scope.job)?, selection.page))
}

/// `COMMUNITIES`.
pub(crate) fn communities(scope: Scope<'_>, selection: &Selection, links: &Links) -> Result<Rows> {
    let graph = Graph::read(scope, selection, links)?;
    let settings = scope.settings;
    let groups = leiden::communities(
        &graph.adjacency(None),
        settings.algorithms.resolution,
        settings.run.seed,
        scope.job,
    )?;
    Ok(grouped("community", &graph.nodes, groups, selection.page))
}

/// The `nodes` group by group, with the group's number under `name`, and its size.
fn grouped(name: &'static str, nodes: &[NodeRef], mut groups: Vec<u32>, page: Page) -> Rows {
    let sizes = number_by_size(&mut groups);
    let mut order = Vec::from_iter(0..nodes.len());
    order.sort_by_key(|&at| groups[at]);
    let mut rows = page_of(nodes, order, page);
    let group_of = |node| nodes.binary_search(&node).map_or(0, |at| groups[at] as usize);
    rows.computed = vec![
        NodeValues::new(name, rows.nodes(), |node| (group_of(node) + 1).into()),
        NodeValues::new("size", rows.nodes(), |node| sizes[group_of(node)].into()),
    ];
    rows
}

fn page_of(nodes: &[NodeRef], mut order: Vec<usize>, page: Page) -> Rows {
    let total = Some(order.len());
    page.cut(&mut order);
    Rows { total, ..Rows::of_nodes(order.into_iter().map(|at| nodes[at])) }
}

/// Numbers the groups from the largest, and gives their sizes. Of equal ones, that with the earliest member is first.
fn number_by_size(groups: &mut [u32]) -> Vec<usize> {
    let mut sizes = vec![0; graph::renumber(groups)];
    for &group in groups.iter() {
        sizes[group as usize] += 1;
    }
    let mut order = Vec::from_iter(0..sizes.len());
    order.sort_by_key(|&group| Reverse(sizes[group]));
    let mut numbers = vec![0; sizes.len()];
    for (number, &group) in (0..).zip(&order) {
        numbers[group] = number;
    }
    for group in groups {
        *group = numbers[*group as usize];
    }
    order.into_iter().map(|group| sizes[group]).collect()
}
