//! Finds in the graph the nodes that count as each of a question's gold items.

use std::sync::OnceLock;

use clewdb_storage::{Direction, Hop, NodeRef, View};
use foldhash::HashMap;

use super::Question;
use super::evidence::GoldText;
use crate::Result;
use crate::base::schema;
use crate::extract::sources;

pub(crate) struct GoldFinder<'a> {
    view: &'a View,
    sources: OnceLock<Result<Vec<String>>>,
    titles: OnceLock<Result<HashMap<&'a str, Vec<NodeRef>>>>,
}

/// A question's gold, as the graph has it.
#[derive(Default)]
pub(crate) struct Gold {
    /// For each node that counts, the number of its gold item.
    pub items: HashMap<NodeRef, usize>,
    /// How relevant each item is.
    pub grades: Vec<f64>,
    /// Its evidence, or else its whole documents, under the ids that they have here.
    pub texts: Vec<GoldText>,
    /// The ids that the graph lacks.
    pub unknown: Vec<String>,
}

impl Gold {
    /// The answers that count as right: those that the question gives, or else the names of its nodes.
    pub fn answers(&self, view: &View, question: &Question) -> Result<Vec<String>> {
        if !question.answers.is_empty() || question.of_documents {
            return Ok(question.answers.clone());
        }
        let mut nodes = Vec::from_iter(&self.items);
        nodes.sort_by_key(|(_, number)| **number);
        nodes.into_iter().map(|(&node, _)| Ok(view.head(node)?.name.to_owned())).collect()
    }
}

impl<'a> GoldFinder<'a> {
    pub fn new(view: &'a View) -> Self {
        Self { view, sources: OnceLock::new(), titles: OnceLock::new() }
    }

    pub fn find(&self, question: &Question) -> Result<Gold> {
        let mut gold = Gold::default();
        for (at, cell) in question.gold.iter().enumerate() {
            for (id, nodes) in self.items(cell, question.of_documents)? {
                let number = gold.grades.len();
                gold.grades.push(question.grades.as_ref().map_or(1.0, |grades| grades[at]));
                if question.of_documents && question.evidence.is_empty() {
                    gold.texts.push(GoldText { document: self.stored_id(id, &nodes)?, text: None });
                }
                if nodes.is_empty() {
                    gold.unknown.push(id.to_owned());
                }
                for node in nodes {
                    gold.items.insert(node, number);
                    if question.of_documents {
                        gold.items.extend(self.chunks(node)?.into_iter().map(|chunk| (chunk, number)));
                    }
                }
            }
        }
        for GoldText { document, text } in &question.evidence {
            let nodes = if document.is_empty() { Vec::new() } else { self.nodes(document, true)? };
            gold.texts.push(GoldText { document: self.stored_id(document, &nodes)?, text: text.clone() });
        }
        Ok(gold)
    }

    fn stored_id(&self, written: &str, nodes: &[NodeRef]) -> Result<String> {
        Ok(match nodes.first() {
            Some(&node) => self.view.head(node)?.id,
            None => written,
        }
        .to_owned())
    }

    fn chunks(&self, document: NodeRef) -> Result<Vec<NodeRef>> {
        let Some(part_of) = self.view.edge_kind(schema::PART_OF) else { return Ok(Vec::new()) };
        let hop = Hop { direction: Some(Direction::In), edge_kinds: Some(&[part_of]), node_kinds: None };
        Ok(self.view.neighbors(document, hop)?)
    }

    /// The gold items of one cell, with their nodes. It holds several ids if the graph has each, and not the whole.
    fn items<'b>(&self, cell: &'b str, is_document: bool) -> Result<Vec<(&'b str, Vec<NodeRef>)>> {
        let whole = self.nodes(cell, is_document)?;
        if whole.is_empty() {
            for mark in [';', '|', '\n', ','].into_iter().filter(|&mark| cell.contains(mark)) {
                let ids = cell.split(mark).map(str::trim).filter(|id| !id.is_empty());
                let parts =
                    ids.map(|id| Ok((id, self.nodes(id, is_document)?))).collect::<Result<Vec<_>>>()?;
                if !parts.is_empty() && parts.iter().all(|(_, nodes)| !nodes.is_empty()) {
                    return Ok(parts);
                }
            }
        }
        Ok(vec![(cell, whole)])
    }

    /// The node with this id, or else the documents with this title, which is how HotpotQA names them.
    fn nodes(&self, id: &str, is_document: bool) -> Result<Vec<NodeRef>> {
        let node = self.node(id, is_document)?;
        if node.is_some() || !is_document {
            return Ok(Vec::from_iter(node));
        }
        let titles = self.titles.get_or_init(|| {
            let mut titles = HashMap::<_, Vec<_>>::default();
            for document in self.view.nodes(Some(self.view.node_kind(schema::DOCUMENT).as_slice()))? {
                titles.entry(self.view.head(document)?.name).or_default().push(document);
            }
            Ok(titles)
        });
        Ok(titles.as_ref().map_err(Clone::clone)?.get(id).cloned().unwrap_or_default())
    }

    /// A question set names a document as its corpus does, without the name that `AS` put before it.
    fn node(&self, id: &str, is_document: bool) -> Result<Option<NodeRef>> {
        let plain = self.view.find(id)?;
        if plain.is_some() || !is_document {
            return Ok(plain);
        }
        let sources = self
            .sources
            .get_or_init(|| Ok(Vec::from_iter(sources::all(self.view)?)))
            .as_ref()
            .map_err(Clone::clone)?;
        let mut found = Vec::new();
        for source in sources {
            found.extend(self.view.find(&format!("{source}/{id}"))?);
        }
        Ok(if found.len() == 1 { found.pop() } else { None })
    }
}
