//! What an embedding model adds: the types that a word may mean, and how near a node is to the question.

use clewdb_storage::{NodeKind, NodeRef, View};

use super::cues::{Cue, SURE, Schema};
use super::phrasing::is_capital;
use super::vocabulary::Vocabulary;
use crate::Result;
use crate::embed::Query;
use crate::explore::Question;
use crate::operators::ranking;

/// The cosine of a word and a type from which they count as related, and from which as synonyms.
const RELATED: f32 = 0.3;
const SYNONYMOUS: f32 = 0.7;
/// What a synonym counts for, beside the type's own name.
const SYNONYM: f32 = 0.8;
/// How far behind a word's nearest type another may be.
const MARGIN: f32 = 0.08;
/// Larger schemas and longer questions would take too long to embed.
const MAX_TEXTS: usize = 300;
/// A node's vector is that of its name and text. So many nodes that have only properties are embedded with those.
const MAX_EMBEDDED: usize = 48;

pub(super) struct Meaning<'a> {
    pub view: &'a View,
    pub query: &'a Query<'a>,
}

impl Meaning<'_> {
    /// Gives the words that spell no type the types that are nearest in meaning. It calls no server.
    pub fn add_cues(
        &self,
        schema: &Schema,
        question: &Question<'_>,
        vocabulary: &Vocabulary<'_>,
        cues: &mut [Cue],
    ) -> Result<()> {
        let words = &question.words;
        let node_kinds = if schema.sizes.len() > 1 { schema.kinds() } else { Vec::new() };
        let with_words = schema.edge_types.iter().filter(|(_, edge)| !edge.terms.0.is_empty());
        let edge_kinds = Vec::from_iter(with_words.map(|(&kind, _)| kind));
        let mut open = Vec::from_iter(
            cues.iter_mut().filter(|cue| cue.best_fit() < SURE && !is_capital(words, cue.word)),
        );
        let types = node_kinds.len() + edge_kinds.len();
        if !self.query.is_local() || types + open.len() > MAX_TEXTS {
            return Ok(());
        }
        let names = node_kinds.iter().map(|&kind| self.view.node_kind_name(kind));
        let names = names.chain(edge_kinds.iter().map(|&kind| self.view.edge_kind_name(kind)));
        let mut texts = Vec::from_iter(names.map(|name| vocabulary.wording(name)));
        texts.extend(open.iter().map(|cue| words.word(cue.word).to_owned()));
        let vectors = self.query.vectors_of(&texts)?;
        for (cue, word) in open.iter_mut().zip(&vectors[types..]) {
            let cosines = Vec::from_iter(vectors[..types].iter().map(|name| word.similarity(name)));
            // A word for what the whole graph is about is near most of its types, and means none of them.
            let usual = RELATED.max(median_without_largest(cosines.clone()));
            let least = usual.max(cosines.iter().copied().fold(0.0, f32::max) - MARGIN);
            for (at, &cosine) in cosines.iter().enumerate().filter(|&(_, &cosine)| cosine > least) {
                let fit = SYNONYM * ((cosine - usual) / (SYNONYMOUS - RELATED)).min(1.0);
                match node_kinds.get(at) {
                    Some(&kind) => cue.node_kinds.push((kind, fit)),
                    None => cue.edge_kinds.push((edge_kinds[at - node_kinds.len()], fit)),
                }
            }
        }
        Ok(())
    }

    /// The `count` nodes of these types that are nearest to the question, and whether there are more.
    pub fn nearest(&self, kinds: &[NodeKind], count: usize) -> Result<(Vec<NodeRef>, bool)> {
        let mut near = self.query.similarities(Some(kinds))?;
        near.retain(|hit| hit.score > 0.0);
        let best = ranking::best(self.view, &near, None, count)?;
        Ok((best.iter().map(|hit| hit.node).collect(), near.len() > count))
    }

    /// The cosine of each node with the question, by its stored vector.
    pub fn cosines(&self, nodes: &[NodeRef]) -> Vec<f32> {
        nodes.iter().map(|&node| self.query.similarity(node)).collect()
    }

    /// The cosine of each node with some `words` of the question. None if that would take a server's call.
    pub fn cosines_with(
        &self,
        words: &str,
        nodes: &[NodeRef],
        reads_properties: bool,
    ) -> Result<Option<Vec<f32>>> {
        if !self.query.is_local() {
            return Ok(None);
        }
        let mut texts = vec![words.to_owned()];
        if reads_properties && nodes.len() <= MAX_EMBEDDED {
            for &node in nodes {
                let node = self.view.node(node)?;
                let strings = Vec::from_iter(node.properties.values().filter_map(|value| value.as_str()));
                if node.text.is_empty() && !strings.is_empty() {
                    texts.push(format!("{}: {}", node.name, strings.join(", ")));
                }
            }
        }
        if texts.len() != nodes.len() + 1 {
            texts.truncate(1);
        }
        let vectors = self.query.vectors_of(&texts)?;
        let (ours, theirs) = (&vectors[0], &vectors[1..]);
        let cosine = |(at, &node): (usize, &NodeRef)| match theirs.get(at) {
            Some(vector) => ours.similarity(vector),
            None => self.query.vector_of(node).map_or(0.0, |vector| ours.similarity(&vector)),
        };
        Ok(Some(nodes.iter().enumerate().map(cosine).collect()))
    }
}

/// It is 0 if there is no other.
fn median_without_largest(mut cosines: Vec<f32>) -> f32 {
    cosines.sort_unstable_by(f32::total_cmp);
    cosines.pop();
    cosines.get(cosines.len() / 2).copied().unwrap_or(0.0)
}
