//! The words of a question that speak of the schema: "gene" of a node type, "directed" of an edge type.

use clewdb_storage::{EdgeKind, NodeKind, View, analyzer};

use crate::explore::{Question, akin};
use crate::text::lexicon::Class;

/// Words that ask for a step there and back: "films that share a director with X".
const RETURNING: [&str; 7] = ["also", "co", "common", "other", "same", "share", "together"];

/// One word of the question, and the types that it may mean.
pub(super) struct Cue {
    pub word: usize,
    pub node_kinds: Vec<NodeKind>,
    /// With the share of each type's name that it spells.
    pub edge_kinds: Vec<(EdgeKind, f32)>,
    pub returns: bool,
}

/// The cues of a question, in order. There are at most 64, so that a set of them fits in a number.
pub(super) fn cues(view: &View, question: &Question<'_>, kinds: &[NodeKind]) -> Vec<Cue> {
    let node_kinds: Vec<_> = kinds.iter().map(|&kind| (kind, terms(view.node_kind_name(kind)))).collect();
    let edge_kinds: Vec<_> = view.edge_kinds().map(|(kind, name)| (kind, terms(name))).collect();
    let cue = |word: usize| {
        let term = analyzer::term(question.words.word(word));
        let returns = RETURNING.contains(&term.as_str());
        if !returns && analyzer::is_stop_word(question.words.word(word)) {
            return None;
        }
        let share = |terms: &[String]| {
            let spelled = terms.iter().any(|name_term| akin(name_term, &term));
            let all = |name_term: &&String| question.stems().any(|asked| akin(name_term, asked));
            spelled.then(|| terms.iter().filter(all).count() as f32 / terms.len() as f32)
        };
        let cue = Cue {
            word,
            node_kinds: node_kinds.iter().filter_map(|(kind, terms)| share(terms).and(Some(*kind))).collect(),
            edge_kinds: edge_kinds.iter().filter_map(|(kind, terms)| Some((*kind, share(terms)?))).collect(),
            returns,
        };
        (returns || !cue.node_kinds.is_empty() || !cue.edge_kinds.is_empty()).then_some(cue)
    };
    (0..question.words.len()).filter_map(cue).take(64).collect()
}

/// Which of `cues` says what is asked for: the first after a question word, or else the first of all.
pub(super) fn asked(question: &Question<'_>, cues: &[Cue]) -> Option<usize> {
    let words = &question.words;
    let asks = |at: usize| words[at].class == Class::Function && matches!(words.word(at), "what" | "which");
    let start = (0..words.len()).find(|&at| asks(at) || words.word(at) == "who").unwrap_or(0);
    let after = |start: usize| cues.iter().position(|cue| cue.word >= start && !cue.returns);
    after(start).or_else(|| after(0))
}

/// The terms in a type's name, such as `hasPhenotype`, `directed_by` or `https://schema.org/author`.
fn terms(name: &str) -> Vec<String> {
    let local = if name.contains("://") { name.rsplit(['/', '#']).next().unwrap_or(name) } else { name };
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in local.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(c);
        after_lower = c.is_lowercase();
    }
    analyzer::query_terms(&spaced)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_name_is_read_in_any_convention() {
        for name in ["hasPhenotype", "HAS_PHENOTYPE", "https://example.org/terms#has-phenotypes"] {
            assert_eq!(terms(name), ["phenotyp"]);
        }
    }
}
