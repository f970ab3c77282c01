//! The nodes that a question names. There is no index of names: a node's name is among its indexed words, so the
//! nodes that hold a word of the question are the only ones to compare.

use std::ops::Range;

use clewdb_storage::{NodeKind, NodeRef, analyzer};
use foldhash::HashMap;

use crate::Result;
use crate::explore::Question;
use crate::scope::Scope;
use crate::text::words::{Shape, Words};

/// What a node counts for if only the stems of its name agree, or only its spelling without regard to case.
pub(super) const BY_STEMS: f32 = 0.8;
pub(crate) const BY_KEY: f32 = 0.95;

/// The runs of a question's words that name nodes, overlapping ones too, with how sure each node is.
type Names = HashMap<Range<usize>, Vec<(NodeRef, f32)>>;

/// The names among the `candidates`.
pub(crate) fn names(
    scope: Scope<'_>,
    question: &Question<'_>,
    candidates: impl Iterator<Item = Range<usize>>,
    kinds: &[NodeKind],
) -> Result<Names> {
    let view = scope.view;
    let words = &question.words;
    let stems: Vec<_> = (0..words.len()).map(|at| analyzer::term(words.word(at))).collect();
    let mut runs: HashMap<&[String], Vec<Range<usize>>> = HashMap::default();
    let mut found = Names::default();
    for run in candidates {
        runs.entry(&stems[run.clone()]).or_default().push(run.clone());
        // An id serves as a name, such as HP:0001250, unless it is a bare number that may mean anything.
        if run.len() > 1 || words[run.start].shape != Shape::Number {
            let node = view.find(words.written(run.clone()))?;
            let of_kind = |node: &NodeRef| view.head(*node).is_ok_and(|head| kinds.contains(&head.kind));
            found.extend(node.filter(of_kind).map(|node| (run, vec![(node, 1.0)])));
        }
    }
    // A name of nothing but stop words, such as "The Who", shows by its capitals.
    let capitalised = (1..words.len()).filter(|&at| words[at].shape == Shape::Capital).map(|at| &stems[at]);
    let mut holders = Vec::new();
    for term in question.stems().chain(capitalised.filter(|stem| !question.has_stem(stem))) {
        scope.job.check()?;
        holders.extend(view.holding_all(std::slice::from_ref(term), Some(kinds))?);
    }
    holders.sort_unstable();
    holders.dedup();
    for node in holders {
        let name = view.head(node)?.name;
        let Some(name_words) = could_be_in(name, words).then(|| Words::new(name)) else { continue };
        let own_stems: Vec<_> = (0..name_words.len()).map(|at| analyzer::term(name_words.word(at))).collect();
        for run in runs.get(&own_stems[..]).into_iter().flatten() {
            let sure = match run.clone() {
                run if words.written(run.clone()) == name_words.written(0..name_words.len()) => 1.0,
                run if words.key(run.clone()) == name_words.key(0..name_words.len()) => BY_KEY,
                _ => BY_STEMS,
            };
            found.entry(run.clone()).or_default().push((node, sure));
        }
    }
    Ok(found)
}

/// A quick test that spares most names the stemming: each word must begin as one of the question's does.
fn could_be_in(name: &str, words: &Words) -> bool {
    let begins_a_word = |word: &str| {
        let start = &word.as_bytes()[..word.len().min(3)];
        (0..words.len()).any(|at| {
            words
                .word(at)
                .as_bytes()
                .get(..start.len())
                .is_some_and(|opening| opening.eq_ignore_ascii_case(start))
        })
    };
    !name.is_ascii() || name.split(|c: char| !c.is_ascii_alphanumeric()).all(begins_a_word)
}
