//! The part of a text that best matches a query.

use clewdb_storage::analyzer::Term;

use crate::text::finder::TermFinder;

/// About `width` bytes of `text`, on one line: the first stretch with the most distinct `terms`, or else its start.
pub(crate) fn around(text: &str, terms: &[Term], width: usize) -> String {
    let mut start = 0;
    let mut end = text.len();
    if text.len() > width {
        // A little of what precedes the match helps a reader.
        let lead = width / 5;
        start = best_match(text, terms, width - lead).saturating_sub(lead).min(text.len() - width);
        (start, end) = (text.floor_char_boundary(start), text.floor_char_boundary(start + width));
    }
    let mut words: Vec<_> = text[start..end].split_whitespace().collect();
    // Words that the cut broke are dropped, unless the text has too few spaces for that.
    let breaks = |at: usize| {
        !text[..at].ends_with(char::is_whitespace) && !text[at..].starts_with(char::is_whitespace)
    };
    let is_short = |word: &&str| word.len() < width / 5;
    if end < text.len() && breaks(end) {
        words.pop_if(|word| is_short(word));
    }
    let skipped = usize::from(start > 0 && breaks(start) && words.first().is_some_and(is_short));
    let mark = |cut: bool| if cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), words[skipped..].join(" "), mark(end < text.len()))
}

fn best_match(text: &str, terms: &[Term], width: usize) -> usize {
    let mut matches = Vec::new();
    let finder = TermFinder::new(terms);
    clewdb_storage::analyzer::words(text, |range| {
        matches.extend(finder.find(&text[range.clone()]).iter().map(|&term| (range.start, term)));
    });
    let distinct_from = |at: usize| {
        let within = matches[at..].iter().take_while(|(start, _)| *start < matches[at].0 + width);
        within.fold(0u128, |seen, (_, term)| seen | 1 << (term % 128)).count_ones()
    };
    (0..matches.len()).rev().max_by_key(|&at| distinct_from(at)).map_or(0, |at| matches[at].0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snippet_shows_the_stretch_with_the_most_terms() {
        let filler = "and so on ".repeat(20);
        let text = format!("A fox. {filler}The foxes met an owl. {filler}");
        let snippet = around(&text, &["fox", "owl"].map(|stem| stem.to_owned().into()), 40);
        assert_eq!(snippet, "…on The foxes met an owl. and so on and…");
    }

    #[test]
    fn a_short_text_is_whole_and_a_text_without_spaces_is_cut_between_characters() {
        assert_eq!(around("one\ntwo", &[], 40), "one two");
        assert_eq!(around(&"银行".repeat(20), &[], 10), "银行银…");
    }
}
