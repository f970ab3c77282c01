//! From the ids and types that a model writes to nodes, and from nodes to the lines that it reads.

use clewdb_storage::{EdgeKind, NodeKind, NodeRef, NodeSet, NumberedEdge, analyzer};

use super::Toolbox;
use crate::documents::metadata::DATE;
use crate::documents::notes;
use crate::operators::snippet;
use crate::text::display::{choices, clip, json, label, quoted};
use crate::{Code, Error, Node, Result};

const SNIPPET: usize = 200;
const MAX_NAME_LENGTH: usize = 200;
/// How far down the ranking a name is looked for.
const NAME_DEPTH: usize = 1000;

impl Toolbox<'_> {
    pub(super) fn admits(&self, node: NodeRef) -> Result<bool> {
        self.scope.job.check()?;
        self.bounds.map_or(Ok(true), |bounds| bounds.admits(self.scope.view, node))
    }

    pub(super) fn is_pooled(&self, node: NodeRef) -> Result<bool> {
        self.bounds.map_or(Ok(false), |bounds| bounds.is_pooled(self.scope.view, node))
    }

    /// The node with this id. One that is out of bounds is as unknown as one that does not exist.
    pub fn node(&self, id: &str) -> Result<NodeRef> {
        let view = self.scope.view;
        if let Some(node) = view.find(id)?
            && self.admits(node)?
        {
            return Ok(node);
        }
        // The commonest slip is a name, or an id in another case.
        let mut near = Vec::new();
        let wanted = clip(id, MAX_NAME_LENGTH).to_lowercase();
        for node in self.candidates(id, None)? {
            let head = view.head(node)?;
            let likeness =
                |text| strsim::normalized_levenshtein(&wanted, &clip(text, MAX_NAME_LENGTH).to_lowercase());
            let likeness = likeness(head.id).max(likeness(head.name));
            if likeness > 0.5 && self.admits(node)? {
                near.push((likeness, node));
            }
        }
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        let near = near.iter().take(3).map(|&(_, node)| self.head(node)).collect::<Result<Vec<_>>>()?;
        let error = Error::new(Code::UnknownNode, format!("no node has the id {}", quoted(id, 100)));
        Err(error.with_help(if near.is_empty() {
            "search finds a node's id by its name".to_owned()
        } else {
            format!("nearest: {}", near.join("; "))
        }))
    }

    /// The distinct nodes that `text` may be the id or the name of.
    pub(super) fn candidates(&self, text: &str, kinds: Option<&[NodeKind]>) -> Result<Vec<NodeRef>> {
        let view = self.scope.view;
        let mut nodes = Vec::new();
        if text.len() <= MAX_NAME_LENGTH {
            for id in [text, &text.to_uppercase(), &text.to_lowercase()] {
                nodes.extend(view.find(id)?);
            }
            let scorer = view.scorer(&view.search_terms(text)?, self.scope.settings.search.bm25())?;
            nodes.extend(scorer.top(NAME_DEPTH, kinds)?.into_iter().map(|hit| hit.node));
        }
        let mut seen = NodeSet::new(view);
        nodes.retain(|&node| seen.insert(node));
        Ok(nodes)
    }

    /// None for an empty list, which means any type.
    pub(super) fn node_kinds(&self, names: &[String]) -> Result<Option<Vec<NodeKind>>> {
        let view = self.scope.view;
        let kind = |name: &String| {
            view.node_kind(name).ok_or_else(|| {
                Error::new(Code::UnknownNodeType, format!("there is no node type {}", quoted(name, 60)))
                    .with_help(choices(name, view.node_kinds().map(|(_, name)| name)))
            })
        };
        (!names.is_empty()).then(|| names.iter().map(kind).collect()).transpose()
    }

    /// None for an empty list, which means any type.
    pub(super) fn edge_kinds(&self, names: &[String]) -> Result<Option<Vec<EdgeKind>>> {
        let view = self.scope.view;
        let kind = |name: &String| {
            if let Some(kind) = view.edge_kind(name) {
                return Ok(kind);
            }
            Err(Error::new(Code::UnknownEdgeType, format!("there is no edge type {}", quoted(name, 60)))
                .with_help(choices(name, self.edge_names()?.into_iter())))
        };
        (!names.is_empty()).then(|| names.iter().map(kind).collect()).transpose()
    }

    /// `id="d1" type=drug name="Salbutamol"`, without what says nothing.
    pub fn head(&self, node: NodeRef) -> Result<String> {
        let head = self.scope.view.head(node)?;
        let mut line = format!("id={}", quoted(head.id, usize::MAX));
        let kind = self.scope.view.node_kind_name(head.kind);
        if kind != Node::DEFAULT_KIND {
            line += &format!(" type={}", label(kind));
        }
        for extra in self.scope.view.extra_labels(node)? {
            line += &format!(" label={}", label(self.scope.view.node_kind_name(extra)));
        }
        if head.name != head.id {
            line += &format!(" name={}", quoted(head.name, MAX_NAME_LENGTH));
        }
        Ok(line)
    }

    /// The head, a note's date, and the part of the text that best matches `terms`.
    pub fn line(&self, node: NodeRef, terms: &[analyzer::Term]) -> Result<String> {
        let mut head = self.head(node)?;
        let Node { text, properties, .. } = self.scope.view.node(node)?;
        if let Some(date) = properties.get(DATE)
            && notes::date_of(self.scope.view, node)?.is_some()
        {
            head += &format!(" date={}", json(date));
        }
        if text.is_empty() || self.is_pooled(node)? {
            return Ok(head);
        }
        Ok(format!("{head} text={}", quoted(&snippet::around(&text, terms, SNIPPET), usize::MAX)))
    }

    /// An edge that leads to `node`, as it reads from its other end: `-treats->` or `<-treats-`.
    pub(super) fn arrow(&self, edge: NumberedEdge, node: NodeRef) -> Result<String> {
        let view = self.scope.view;
        let mut middle = label(view.edge_kind_name(edge.pair.kind));
        let properties = view.properties_of(edge)?;
        if !properties.is_empty() {
            *middle.to_mut() += &clip(&json(&properties.into()), 100);
        }
        Ok(if edge.pair.target == node { format!("-{middle}->") } else { format!("<-{middle}-") })
    }
}
