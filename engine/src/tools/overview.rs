//! The live schema in words: the `schema` tool, and a part of an agent's instructions.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use clewdb_storage::{Direction, EdgeCount, EdgeKind, Hop, NodeKind};
use foldhash::HashMap;

use super::Toolbox;
use crate::Result;
use crate::base::schema;
use crate::models::ToolSpec;
use crate::text::display::{Lines, label, quoted};

/// How many nodes of a type are looked at for the names of its properties, and how many names are given.
const SAMPLE: usize = 12;
/// How many are looked at for examples of their edges.
const EDGE_SAMPLE: usize = 300;
/// The most types that a JSON schema lists.
const MAX_LISTED: usize = 32;
/// The most bytes of a description that are shown.
const MAX_DESCRIPTION: usize = 200;

impl Toolbox<'_> {
    /// The types, commonest first, in about `size` bytes.
    pub fn overview(&self, size: usize) -> Result<String> {
        let view = self.scope.view;
        let mut kinds = Vec::new();
        for (kind, name) in view.node_kinds() {
            kinds.extend(Some((view.node_count(kind)?, name, kind)).filter(|(count, ..)| *count > 0));
        }
        kinds.sort_by_key(|&(count, name, _)| (Reverse(count), name));
        let mut nodes = Lines::new(size / 3);
        for &(count, name, kind) in &kinds {
            let description = self.description(name);
            if !nodes.push(&format!("{} ({count}){description}{}", label(name), self.properties(kind)?)) {
                break;
            }
        }
        let mut edges = Lines::new(size / 2);
        let mut counts = self.edge_counts()?;
        counts.sort_by_key(|edges| (Reverse(edges.count), view.edge_kind_name(edges.kind)));
        let examples = self.examples(&counts)?;
        counts.iter().all(|&EdgeCount { source, kind, target, count }| {
            let example = examples.get(&(source, kind, target)).map_or("", String::as_str);
            let [source, target] = [source, target].map(|end| label(view.node_kind_name(end)));
            let name = view.edge_kind_name(kind);
            let description = self.description(name);
            edges.push(&format!("{source} -{}-> {target} ({count}){description}{example}", label(name)))
        });
        let section = |noun: &str, lines: Lines, all: usize| match lines.count {
            0 => format!("There are no {noun}s."),
            shown if shown < all => {
                lines.under(format!("The {shown} commonest of {all} {noun} types, with counts:"))
            }
            _ => lines.under(format!("The {noun} types, with counts:")),
        };
        Ok(format!("{}\n{}", section("node", nodes, kinds.len()), section("edge", edges, counts.len())))
    }

    /// The tools with their schemas. These list the graph's types if they are few, so that a server which enforces
    /// schemas lets a model write no other.
    pub fn specs(&self) -> Result<Vec<ToolSpec>> {
        let view = self.scope.view;
        let mut specs = self.offer.specs();
        let nodes = BTreeSet::from_iter(view.node_kinds().map(|(_, name)| name));
        for (argument, names) in [("node_types", nodes), ("edge_types", self.edge_names()?)] {
            let schemas = specs.iter_mut().filter_map(|spec| spec.parameters["properties"].get_mut(argument));
            if (1..=MAX_LISTED).contains(&names.len()) {
                for schema in schemas {
                    schema["items"]["enum"] = names.iter().copied().collect();
                }
            }
        }
        Ok(specs)
    }

    pub(super) fn edge_names(&self) -> Result<BTreeSet<&str>> {
        Ok(self.edge_counts()?.iter().map(|edges| self.scope.view.edge_kind_name(edges.kind)).collect())
    }

    /// The edges by type. Under bounds, the relations between entities are left out: their names come from the text.
    fn edge_counts(&self) -> Result<Vec<EdgeCount>> {
        let view = self.scope.view;
        let mut counts = self.scope.view.edge_counts()?;
        let hidden = self.bounds.and(view.node_kind(schema::ENTITY));
        counts
            .retain(|edges| edges.count > 0 && (Some(edges.source), Some(edges.target)) != (hidden, hidden));
        Ok(counts)
    }

    /// An edge of each type that joins two nodes of one type, where the types do not show which way it points.
    fn examples(&self, counts: &[EdgeCount]) -> Result<HashMap<(NodeKind, EdgeKind, NodeKind), String>> {
        let view = self.scope.view;
        let mut examples = HashMap::default();
        let kinds = counts.iter().filter(|edges| edges.source == edges.target && self.bounds.is_none());
        for kind in BTreeSet::from_iter(kinds.map(|edges| edges.source)) {
            let nodes = view.nodes(Some(&[kind]))?;
            let mut firsts = HashMap::default();
            let hop = Hop { direction: Some(Direction::Out), edge_kinds: None, node_kinds: Some(&[kind]) };
            for &node in nodes.iter().step_by(nodes.len().div_ceil(EDGE_SAMPLE).max(1)) {
                self.scope.job.check()?;
                view.runs(node, hop, |run, targets| {
                    firsts.entry(run.kind).or_insert([node, targets[0]]);
                })?;
            }
            for (edge, ends) in firsts {
                let [source, target] = ends.map(|end| view.head(end).map(|head| quoted(head.name, 50)));
                examples.insert((kind, edge, kind), format!(", as in {} -> {}", source?, target?));
            }
        }
        Ok(examples)
    }

    /// What the user says that a type or property means, to follow its name.
    fn description(&self, name: &str) -> String {
        match self.scope.settings.explore.descriptions.get(name) {
            Some(description) => format!(" meaning {}", quoted(description, MAX_DESCRIPTION)),
            None => String::new(),
        }
    }

    fn properties(&self, kind: NodeKind) -> Result<String> {
        let nodes = self.scope.view.nodes(Some(&[kind]))?;
        let mut names = BTreeSet::new();
        for &node in nodes.iter().step_by(nodes.len().div_ceil(SAMPLE).max(1)) {
            if self.admits(node)? {
                names.extend(self.scope.view.node(node)?.properties.into_keys());
            }
        }
        let names = Vec::from_iter(
            names.iter().take(SAMPLE).map(|name| format!("{}{}", label(name), self.description(name))),
        );
        Ok(if names.is_empty() { String::new() } else { format!(", with properties {}", names.join(", ")) })
    }
}
