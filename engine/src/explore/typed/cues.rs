//! The graph's schema, and the words of a question that speak of it: "gene" of a node type, "directed" of an edge type.

use std::collections::{BTreeMap, BTreeSet};

use clewdb_storage::{Direction, EdgeKind, NodeKind, Run};

use super::Kinds;
use super::meaning::Meaning;
use super::phrasing::Phrasing;
use super::vocabulary::{Terms, Vocabulary, Voice, stem};
use crate::Result;
use crate::base::schema;
use crate::explore::Question;
use crate::scope::Scope;

/// What the name of a further label counts for, as not all nodes of the type have it.
const LABEL: f32 = 0.8;
/// From this fit on, a word surely names the type.
pub(super) const SURE: f32 = 0.65;

/// A step that nodes of one type can take.
pub(super) struct Step {
    pub run: Run,
    pub edges: u64,
}

pub(super) struct EdgeType {
    pub voice: Voice,
    /// Without those that only name its ends, as both of `gene_disease` do.
    pub terms: Terms,
}

pub(super) struct Schema {
    /// The types that a question may name, and how many nodes each has.
    pub sizes: BTreeMap<NodeKind, u64>,
    steps: BTreeMap<NodeKind, Vec<Step>>,
    node_terms: BTreeMap<NodeKind, Terms>,
    pub edge_types: BTreeMap<EdgeKind, EdgeType>,
}

/// One word of the question, and how well it fits each type that it may mean.
pub(super) struct Cue {
    pub word: usize,
    pub node_kinds: Vec<(NodeKind, f32)>,
    pub edge_kinds: Vec<(EdgeKind, f32)>,
}

impl Schema {
    pub fn new(scope: Scope<'_>, kinds: Kinds<'_>, vocabulary: &Vocabulary<'_>) -> Result<Self> {
        let view = scope.view;
        let entity = view.node_kind(schema::ENTITY);
        let is_extracted = |kind: NodeKind| kinds.extracted.contains(&kind);
        let mut sizes = BTreeMap::new();
        let mut node_terms = BTreeMap::new();
        for &kind in kinds.present.iter().filter(|&&kind| Some(kind) == entity || !is_extracted(kind)) {
            sizes.insert(kind, view.node_count(kind)?);
            node_terms.insert(kind, vocabulary.terms(view.node_kind_name(kind)));
        }
        for one in view.label_counts().filter(|one| one.count > 0) {
            let Terms(of_label) = vocabulary.terms(view.node_kind_name(one.label));
            if let Some(Terms(terms)) = node_terms.get_mut(&one.kind) {
                terms.extend(of_label.into_iter().map(|(term, weight)| (term, weight * LABEL)));
            }
        }
        let mut steps = BTreeMap::<_, Vec<_>>::new();
        let mut ends = BTreeMap::<_, BTreeSet<_>>::new();
        for edges in view.edge_counts()? {
            let (source, target) = (edges.source, edges.target);
            // Edges among extracted nodes are for passages to follow.
            let is_typed = !is_extracted(source) || !is_extracted(target);
            if edges.count == 0 || !is_typed || !sizes.contains_key(&source) || !sizes.contains_key(&target) {
                continue;
            }
            for (from, direction, to) in [(source, Direction::Out, target), (target, Direction::In, source)] {
                let run = Run { direction, kind: edges.kind, neighbor_kind: to };
                steps.entry(from).or_default().push(Step { run, edges: edges.count });
            }
            ends.entry(edges.kind).or_default().extend([source, target]);
        }
        let mut edge_types = BTreeMap::new();
        for (kind, ends) in ends {
            let name = view.edge_kind_name(kind);
            let mut terms = vocabulary.terms(name);
            terms.0.retain(|(term, _)| ends.iter().all(|end| node_terms[end].fit(term) < 1.0));
            edge_types.insert(kind, EdgeType { voice: Voice::of(name), terms });
        }
        Ok(Self { sizes, steps, node_terms, edge_types })
    }

    pub fn kinds(&self) -> Vec<NodeKind> {
        self.sizes.keys().copied().collect()
    }

    pub fn steps(&self, from: NodeKind) -> &[Step] {
        self.steps.get(&from).map_or(&[], Vec::as_slice)
    }

    /// The cues of a question, in order.
    pub fn cues(
        &self,
        scope: Scope<'_>,
        question: &Question<'_>,
        phrasing: &Phrasing,
        vocabulary: &Vocabulary<'_>,
        meaning: Option<&Meaning<'_>>,
    ) -> Result<Vec<Cue>> {
        let mut cues = Vec::new();
        for word in (0..question.words.len()).filter(|&word| phrasing.is_content[word]) {
            scope.job.check()?;
            let stem = stem(question.words.word(word));
            let node_kinds = self.node_terms.iter().map(|(&kind, terms)| (kind, terms.fit(&stem)));
            let edge_kinds = self.edge_types.iter().map(|(&kind, edge)| (kind, edge.terms.fit(&stem)));
            cues.push(Cue {
                word,
                node_kinds: node_kinds.filter(|&(_, fit)| fit > 0.0).collect(),
                edge_kinds: edge_kinds.filter(|&(_, fit)| fit > 0.0).collect(),
            });
        }
        if let Some(meaning) = meaning {
            meaning.add_cues(self, question, vocabulary, &mut cues)?;
        }
        cues.retain(|cue| cue.best_fit() > 0.0);
        Ok(cues)
    }
}

impl Cue {
    pub fn node_fit(&self, kind: NodeKind) -> f32 {
        self.node_kinds.iter().find(|(known, _)| *known == kind).map_or(0.0, |&(_, fit)| fit)
    }

    pub fn edge_fit(&self, kind: EdgeKind) -> f32 {
        self.edge_kinds.iter().find(|(known, _)| *known == kind).map_or(0.0, |&(_, fit)| fit)
    }

    pub fn best_fit(&self) -> f32 {
        let fits = self.node_kinds.iter().map(|&(_, fit)| fit);
        fits.chain(self.edge_kinds.iter().map(|&(_, fit)| fit)).fold(0.0, f32::max)
    }
}
