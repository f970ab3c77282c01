//! Finds in the graph the nodes that count as each of a question's gold items.

use std::sync::OnceLock;

use clewdb_storage::{Direction, Hop, NodeRef, View};
use foldhash::HashMap;

use super::Question;
use crate::Result;
use crate::base::schema;
use crate::extract::sources;

pub(crate) struct GoldFinder<'a> {
    view: &'a View,
    sources: OnceLock<Result<Vec<String>>>,
}

/// A question's gold, as the graph has it.
#[derive(Default)]
pub(crate) struct Gold {
    /// For each node that counts, the number of its gold item.
    pub items: HashMap<NodeRef, usize>,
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
        Self { view, sources: OnceLock::new() }
    }

    pub fn find(&self, question: &Question) -> Result<Gold> {
        let mut gold = Gold::default();
        let part_of = Vec::from_iter(self.view.edge_kind(schema::PART_OF).filter(|_| question.of_documents));
        let to_chunks = Hop { direction: Some(Direction::In), edge_kinds: Some(&part_of), node_kinds: None };
        for (number, id) in question.gold.iter().enumerate() {
            let Some(node) = self.node(id, question.of_documents)? else {
                gold.unknown.push(id.clone());
                continue;
            };
            let chunks =
                if part_of.is_empty() { Vec::new() } else { self.view.neighbors(node, to_chunks)? };
            gold.items.extend(chunks.into_iter().chain([node]).map(|node| (node, number)));
        }
        Ok(gold)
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
        Ok(found.pop().filter(|_| found.is_empty()))
    }
}
