//! Summarises a chunk without a model, by quoting it.

use foldhash::{HashMap, HashSet};

use crate::text::lexicon::Class;
use crate::text::sentence::{is_heading, sentences};
use crate::text::words::Words;

/// A summary has at most a third of the sentences, up to a fixed number.
const SHARE: usize = 3;

/// The opening sentence, and those that hold the most of the words that recur.
pub(super) fn extractive(text: &str) -> String {
    let mut all: Vec<&str> = sentences(text).map(|range| &text[range]).collect();
    if all.iter().any(|sentence| !is_heading(sentence)) {
        all.retain(|sentence| !is_heading(sentence));
    }
    let words: Vec<Words> = all.iter().map(|sentence| Words::new(sentence)).collect();
    let terms: Vec<HashSet<&str>> = words
        .iter()
        .map(|sentence| {
            (0..sentence.len())
                .filter(|&at| sentence[at].class != Class::Function)
                .map(|at| sentence.word(at))
                .collect()
        })
        .collect();
    let mut spread = HashMap::<&str, usize>::default();
    for term in terms.iter().flatten() {
        *spread.entry(term).or_default() += 1;
    }
    let worth = |sentence_terms: &HashSet<&str>| {
        sentence_terms.iter().map(|term| spread[term] - 1).sum::<usize>() as f64
            / (sentence_terms.len() as f64 + 1.0).sqrt()
    };
    let worths: Vec<f64> = terms.iter().map(worth).collect();
    let mut chosen: Vec<usize> = (0..all.len()).collect();
    chosen.sort_by(|&a, &b| (a > 0).cmp(&(b > 0)).then(worths[b].total_cmp(&worths[a])));
    chosen.truncate(all.len().div_ceil(SHARE).min(SHARE));
    chosen.sort_unstable();
    chosen.into_iter().flat_map(|at| all[at].split_whitespace()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_summary_is_the_opening_and_the_most_central_sentence() {
        let text = "# Mill\nThe mill grinds rye. Gulls nest nearby. The tide turns its wheel. The tide mill's wheel is oak.";
        assert_eq!(super::extractive(text), "The mill grinds rye. The tide mill's wheel is oak.");
    }
}
