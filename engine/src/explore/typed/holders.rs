//! Which nodes hold each term of a question: in their name, their text or a property.

use clewdb_storage::{NodeKind, NodeRef, PropertyValue};
use foldhash::HashMap;

use crate::Result;
use crate::explore::Question;
use crate::scope::Scope;

/// The rarity of a term that no node holds.
const UNKNOWN: f32 = 0.5;

#[derive(Default)]
pub(super) struct List {
    /// Ascending.
    pub nodes: Vec<NodeRef>,
    /// For each, its BM25 score as a multiple of the term's idf.
    pub strengths: Vec<f32>,
}

/// A value of a property, and the nodes of one type that have it.
pub(super) struct Valued {
    pub kind: NodeKind,
    pub value: PropertyValue,
    pub nodes: Vec<NodeRef>,
}

pub(super) struct Holders {
    lists: HashMap<(usize, NodeKind), List>,
    /// By term, the values that hold it.
    pub values: Vec<Vec<Valued>>,
    /// By term, its idf as a share of `highest_idf`.
    pub rarities: Vec<f32>,
    pub highest_idf: f32,
}

impl Holders {
    pub fn new(scope: Scope<'_>, question: &Question<'_>, kinds: &[NodeKind]) -> Result<Self> {
        let view = scope.view;
        let bm25 = scope.settings.search.bm25();
        let mut all_nodes = 0.0;
        for &kind in kinds {
            all_nodes += view.node_count(kind)? as f32;
        }
        let idf = |holding: f32| (1.0 + (all_nodes - holding + 0.5) / (holding + 0.5)).ln();
        let highest_idf = idf(1.0).max(0.1);
        let mut holders =
            Self { lists: HashMap::default(), values: Vec::new(), rarities: Vec::new(), highest_idf };
        for (at, term) in question.terms.iter().enumerate() {
            let mut values = Vec::new();
            let mut holding = 0;
            for &kind in kinds {
                scope.job.check()?;
                let in_text = view.term_scores(term, kind, bm25)?;
                let mut hits =
                    Vec::from_iter(in_text.scores.iter().map(|hit| (hit.node, hit.score / in_text.idf)));
                for (value, nodes) in view.property_values(&term.stem, kind)? {
                    hits.extend(nodes.iter().map(|&node| (node, 1.0)));
                    values.push(Valued { kind, value, nodes });
                }
                hits.sort_by_key(|&(node, _)| node);
                hits.dedup_by_key(|(node, _)| *node);
                holding += hits.len();
                if !hits.is_empty() {
                    let (nodes, strengths) = hits.into_iter().unzip();
                    holders.lists.insert((at, kind), List { nodes, strengths });
                }
            }
            holders.values.push(values);
            holders.rarities.push(if holding == 0 { UNKNOWN } else { idf(holding as f32) / highest_idf });
        }
        Ok(holders)
    }

    pub fn nodes(&self, term: usize, kind: NodeKind) -> &[NodeRef] {
        self.lists.get(&(term, kind)).map_or(&[], |list| &list.nodes)
    }

    pub fn holds(&self, term: usize, kind: NodeKind, node: NodeRef) -> bool {
        self.nodes(term, kind).binary_search(&node).is_ok()
    }

    /// How well each of the ascending `nodes` matches `terms`: BM25, with rarities in place of idfs.
    pub fn scores(&self, terms: &[usize], kind: NodeKind, nodes: &[NodeRef]) -> Vec<f32> {
        let mut scores = vec![0.0; nodes.len()];
        for &term in terms {
            if let Some(list) = self.lists.get(&(term, kind)) {
                each_common(nodes, &list.nodes, |at, held| {
                    scores[at] += self.rarities[term] * list.strengths[held];
                });
            }
        }
        scores
    }

    pub fn rarity_of(&self, terms: impl IntoIterator<Item = usize>) -> f32 {
        terms.into_iter().map(|term| self.rarities[term]).sum()
    }
}

/// Shows `visit` both places of each node that two ascending lists share. It costs in proportion to the shorter.
fn each_common(ours: &[NodeRef], theirs: &[NodeRef], mut visit: impl FnMut(usize, usize)) {
    if ours.len() <= theirs.len() {
        for (at, node) in ours.iter().enumerate() {
            if let Ok(place) = theirs.binary_search(node) {
                visit(at, place);
            }
        }
    } else {
        for (place, node) in theirs.iter().enumerate() {
            if let Ok(at) = ours.binary_search(node) {
                visit(at, place);
            }
        }
    }
}

/// The nodes that two ascending lists share.
pub(super) fn common(ours: &[NodeRef], theirs: &[NodeRef]) -> Vec<NodeRef> {
    let mut both = Vec::new();
    each_common(ours, theirs, |at, _| both.push(ours[at]));
    both
}

/// About `count` of `nodes`, evenly spaced.
pub(super) fn sample(nodes: &[NodeRef], count: usize) -> impl Iterator<Item = NodeRef> {
    nodes.iter().copied().step_by(nodes.len().div_ceil(count).max(1))
}
