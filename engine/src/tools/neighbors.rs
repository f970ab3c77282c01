//! The `neighbors` tool.

use std::collections::BTreeMap;

use clewdb_storage::{Direction, Hop, NodeRef, Run};

use super::{Call, Observation, Tool, Toolbox};
use crate::Result;
use crate::operators::{self, Page, Rows, Selection, Walk};
use crate::text::display::{counted, label};

const DEFAULT_LIMIT: usize = 20;
const HIGHEST_LIMIT: usize = 100;
/// How many of the edges between two nodes are shown.
const MAX_ARROWS: usize = 5;

impl Toolbox<'_> {
    pub(super) fn neighbors(&self, call: &Call) -> Result<Observation> {
        let start = self.node(call.text("node"))?;
        let direction = [("out", Direction::Out), ("in", Direction::In)]
            .into_iter()
            .find_map(|(word, direction)| (word == call.text("direction")).then_some(direction));
        let walk = Walk::one_hop(direction, self.edge_kinds(call.texts("edge_types"))?);
        let limit = call.count("limit").unwrap_or(DEFAULT_LIMIT).clamp(1, HIGHEST_LIMIT);
        let page = Page { limit: Some(limit), offset: call.count("offset").unwrap_or(0) };
        let labels = self.node_kinds(call.texts("node_types"))?;
        let selection = Selection { page, ..Selection::of_labels(self.scope.view, labels) };
        let query = Some(call.text("query")).filter(|query| !query.trim().is_empty());
        let hop = Hop { node_kinds: selection.kinds.as_deref(), ..walk.hop() };
        let rows = self.page_of_neighbors(start, &walk, query, &selection)?;

        let head = self.head(start)?;
        let total = rows.total.unwrap_or(rows.rows.len());
        let is_narrowed = hop.direction.is_some() || hop.edge_kinds.is_some() || hop.node_kinds.is_some();
        let has =
            format!("{head} has {}", counted(total, if is_narrowed { "such neighbor" } else { "neighbor" }));
        if total == 0 {
            return Ok(format!("{has}.{}", self.census(start, Hop::default())?).into());
        } else if rows.rows.is_empty() {
            return Ok(format!("{has}, so that offset is past the last.").into());
        }
        let census = self.census(start, hop)?;
        let mut lines = self.lines(head.len() + census.len());
        let mut shown = Vec::new();
        let terms = operators::search_terms(self.scope, query.unwrap_or_default())?;
        for (row, node) in rows.rows.iter().zip(rows.nodes()) {
            let edges = row.numbered_edges(self.scope.view)?;
            let arrows = edges.iter().take(MAX_ARROWS).map(|&edge| self.arrow(edge, node));
            let mut arrows = arrows.collect::<Result<Vec<_>>>()?.join(" ");
            if edges.len() > MAX_ARROWS {
                arrows += &format!(" and {} more", edges.len() - MAX_ARROWS);
            }
            if !lines.push(&format!("{arrows} {}", self.line(node, &terms)?)) {
                break;
            }
            shown.push((node, row.edges.clone()));
        }
        let first = page.offset + 1;
        let last = page.offset + lines.count;
        let part = if lines.count < total { format!(", showing {first}-{last}") } else { String::new() };
        let order = match query {
            Some(_) if rows.rows[0].score == 0.0 => "; none of these match the query",
            Some(_) => ", best matches first",
            None => "",
        };
        let mut text = lines.under(format!("{has}{part}{order} (-x-> leaves it, <-x- enters it):"));
        if last < total {
            let ways = self.offer.parameters(Tool::Neighbors).map(|parameter| parameter.0);
            let ways = Vec::from_iter(ways.filter(|name| !["node", "limit", "offset"].contains(name)));
            text += &format!("{census}\nNarrow with {}, or go on with offset={last}.", ways.join(", "));
        }
        Ok(Observation { text, shown })
    }

    fn page_of_neighbors(
        &self,
        start: NodeRef,
        walk: &Walk,
        query: Option<&str>,
        selection: &Selection,
    ) -> Result<Rows> {
        let Some(bounds) = self.bounds else {
            return operators::neighbors(self.scope, &[start], walk, query, selection);
        };
        let all = Selection {
            kinds: selection.kinds.clone(),
            filter: selection.filter.clone(),
            page: Page::default(),
        };
        let mut rows = operators::neighbors(self.scope, &[start], walk, query, &all)?;
        for (node, row) in rows.nodes().into_iter().zip(std::mem::take(&mut rows.rows)) {
            self.scope.job.check()?;
            if bounds.admits_step(self.scope.view, start, node)? {
                rows.rows.push(row);
            }
        }
        rows.total = Some(rows.rows.len());
        selection.page.cut(&mut rows.rows);
        Ok(rows)
    }

    /// A line that counts a node's edges by direction, type and the type at their far end. It is empty if there are
    /// none, and under bounds, where it would tell of what is hidden.
    pub(super) fn census(&self, node: NodeRef, hop: Hop<'_>) -> Result<String> {
        let (view, mut counts) = (self.scope.view, BTreeMap::<Run, usize>::new());
        view.runs(node, hop, |run, neighbors| *counts.entry(run).or_default() += neighbors.len())?;
        let mut parallel = Vec::new();
        view.parallel_pairs(node, hop, |pair, direction, numbers| {
            parallel.push((pair, direction, numbers.len() - 1))
        })?;
        for (pair, direction, more) in parallel {
            let neighbor = if direction == Direction::Out { pair.target } else { pair.source };
            *counts
                .entry(Run { direction, kind: pair.kind, neighbor_kind: view.head(neighbor)?.kind })
                .or_default() += more;
        }
        if counts.is_empty() || self.bounds.is_some() {
            return Ok(String::new());
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let mut parts = Vec::<String>::new();
        for (Run { direction, kind, neighbor_kind }, count) in &counts {
            if parts.iter().map(String::len).sum::<usize>() > self.size / 10 {
                parts.push(format!("and {} more", counts.len() - parts.len()));
                break;
            }
            let kind = label(view.edge_kind_name(*kind));
            let far = label(view.node_kind_name(*neighbor_kind));
            parts.push(match direction {
                Direction::Out => format!("out -{kind}-> {far} ({count})"),
                Direction::In => format!("in <-{kind}- {far} ({count})"),
            });
        }
        Ok(format!("\nIts edges: {}.", parts.join(", ")))
    }
}
