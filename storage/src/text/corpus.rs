//! The live documents of one commit, and their statistics.
//!
//! Dead documents are subtracted exactly, so a score depends on the graph alone and never on its history.

use std::sync::Arc;

use tantivy::postings::TermInfo;

use super::analyzer::{Language, Languages};
use super::index::Stored;
use super::segment::Segment;
use crate::disk::values::Totals;
use crate::{NodeKind, NodeRef, Result};

/// A language is rare if no more than one in this many texts is in it.
const TEXTS_PER_RARE_LANGUAGE: u64 = 100;

/// A segment, less its dead documents.
pub(crate) struct Part {
    pub segment: Arc<Segment>,
    /// Ascending.
    dead: Vec<u32>,
}

impl Part {
    #[inline]
    pub fn is_live(&self, doc: u32) -> bool {
        self.dead.binary_search(&doc).is_err()
    }

    pub fn has_dead(&self) -> bool {
        !self.dead.is_empty()
    }

    /// How many live documents hold the term.
    pub fn frequency(&self, term: &TermInfo) -> Result<u64> {
        let mut live = u64::from(term.doc_freq);
        if self.has_dead() {
            self.segment.postings.list(term)?.among(&self.dead, |_, _| live -= 1);
        }
        Ok(live)
    }

    /// The ascending live documents that are `wanted` and hold every one of `terms`. It costs in proportion to the
    /// rarest term.
    pub fn holding_all(&self, terms: &[String], wanted: impl Fn(u32) -> bool) -> Result<Vec<u32>> {
        let (postings, mut docs) = (&self.segment.postings, Vec::new());
        let lists = terms.iter().map(|term| postings.find(term).transpose());
        let mut lists = lists.collect::<Option<Result<Vec<_>>>>().transpose()?.unwrap_or_default();
        lists.sort_by_key(|list| list.doc_freq);
        let Some((rarest, others)) = lists.split_first() else { return Ok(docs) };
        postings.list(rarest)?.blocks(|block, _| {
            docs.extend(block.iter().filter(|&&doc| wanted(doc) && self.is_live(doc)));
        });
        for list in others {
            let mut kept = Vec::new();
            postings.list(list)?.among(&docs, |at, _| kept.push(docs[at]));
            docs = kept;
        }
        Ok(docs)
    }
}

pub(crate) struct Corpus {
    pub(crate) parts: Vec<Part>,
    /// By node type.
    totals: Vec<Totals>,
    /// By node type, one over the mean length.
    pub(crate) inverse_lengths: Vec<f32>,
    pub(crate) documents: u64,
    /// The languages of the texts, counting deleted ones until they are merged away.
    pub(crate) languages: Languages,
    /// Those of them that are not rare.
    pub(crate) common_languages: Languages,
}

/// The languages that more than this many `texts` are in.
fn languages_above(parts: &[Part], texts: u64) -> Languages {
    let mut counts = [0; Language::COUNT];
    for &(language, count) in parts.iter().flat_map(|part| &part.segment.languages) {
        counts[language.index()] += u64::from(count);
    }
    Language::all().filter(|language| counts[language.index()] > texts).collect()
}

impl Corpus {
    pub(crate) fn new(stored: Vec<Stored>, tail: Option<Segment>) -> Self {
        let part = |Stored { segment, dead, .. }| Part {
            dead: dead.iter().filter_map(|&node| segment.doc(node)).collect(),
            segment,
        };
        let mut parts: Vec<_> = stored.into_iter().map(part).collect();
        parts.extend(tail.map(|tail| Part { segment: Arc::new(tail), dead: Vec::new() }));
        let mut totals =
            vec![Totals::default(); parts.iter().map(|part| part.segment.totals.len()).max().unwrap_or(0)];
        for Part { segment, dead } in &parts {
            for (total, added) in totals.iter_mut().zip(&segment.totals) {
                *total = Totals { nodes: total.nodes + added.nodes, length: total.length + added.length };
            }
            for shape in dead.iter().map(|&doc| segment.shape(doc)) {
                let total = &mut totals[usize::from(shape.kind.0)];
                *total = Totals { nodes: total.nodes - 1, length: total.length - u64::from(shape.length) };
            }
        }
        let inverse_lengths =
            totals.iter().map(|total| (total.nodes as f64 / total.length.max(1) as f64) as f32).collect();
        let documents = totals.iter().map(|total| total.nodes).sum();
        let languages = languages_above(&parts, 0);
        let common_languages = languages_above(&parts, documents / TEXTS_PER_RARE_LANGUAGE);
        Self { parts, documents, totals, inverse_lengths, languages, common_languages }
    }

    pub fn totals(&self, kind: NodeKind) -> Totals {
        self.totals.get(usize::from(kind.0)).copied().unwrap_or_default()
    }

    pub fn nodes(&self, kinds: Option<&[NodeKind]>) -> Vec<NodeRef> {
        let mut nodes = Vec::new();
        for part @ Part { segment, .. } in &self.parts {
            let wanted = |&doc: &u32| {
                kinds.is_none_or(|kinds| kinds.contains(&segment.shape(doc).kind)) && part.is_live(doc)
            };
            nodes.extend((0..segment.docs()).filter(wanted).map(|doc| segment.node(doc)));
        }
        nodes.sort();
        nodes
    }
}
