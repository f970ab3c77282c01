//! From text to terms: words are split, folded in case and accents, and stemmed as English.
//!
//! Scripts that use no spaces are indexed as each character and each pair of neighbours. Stop words are indexed
//! too, so that "The Who" can be found, and a query drops them unless it has nothing else.
//! Terms are stored, so a change to how they are made is a change of the disk format.

use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer words, such as hashes, are cut to this many bytes.
const LONGEST_TERM: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Gap,
    Letter,
    Unspaced,
    Mark,
}

fn class(c: char) -> Class {
    match c {
        _ if c.is_ascii_alphanumeric() => Class::Letter,
        _ if c.is_ascii() => Class::Gap,
        _ if is_combining_mark(c) => Class::Mark,
        '\u{ff9e}' | '\u{ff9f}' => Class::Mark,
        _ if !c.is_alphanumeric() => Class::Gap,
        // Thai and Lao, kana, Han, Hangul, Han again, and half-width kana.
        '\u{e00}'..='\u{eff}'
        | '\u{3005}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}' => Class::Unspaced,
        '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' | '\u{ff66}'..='\u{ff9d}' => Class::Unspaced,
        _ => Class::Letter,
    }
}

fn class_at(text: &str, at: usize) -> Option<(Class, usize)> {
    text[at..].chars().next().map(|c| (class(c), c.len_utf8()))
}

/// Shows `visit` the place of each word in `text`, in order. [`term`] makes a word's term.
pub fn words(text: &str, visit: impl FnMut(Range<usize>)) {
    split(text, true, visit);
}

/// With `singles` off, a character of an unspaced script is a word only where it stands alone.
fn split(text: &str, singles: bool, mut visit: impl FnMut(Range<usize>)) {
    let (bytes, mut at) = (text.as_bytes(), 0);
    // The unspaced character just before `at`, if there is one.
    let mut previous = None;
    while let Some((first, len)) = class_at(text, at) {
        let start = at;
        at += len;
        if matches!(first, Class::Gap | Class::Mark) {
            previous = None;
            continue;
        }
        let following = loop {
            if first == Class::Letter {
                at += bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            }
            match class_at(text, at) {
                Some((Class::Mark, len)) => at += len,
                Some((Class::Letter, len)) if first == Class::Letter => at += len,
                other => break other.map(|(class, _)| class),
            }
        };
        let unspaced = first == Class::Unspaced;
        let pair = std::mem::replace(&mut previous, unspaced.then_some(start)).filter(|_| unspaced);
        if let Some(pair) = pair {
            visit(pair..at);
        }
        if singles || !unspaced || (pair.is_none() && following != Some(Class::Unspaced)) {
            visit(start..at);
        }
    }
}

/// `text` in lower case, without accents, and with compatibility forms such as ligatures spelled out.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    // Only these marks are accents. Those of other scripts are vowels or tones, and recomposing puts them back.
    let is_accent = |c: &char| matches!(c, '\u{300}'..='\u{36f}');
    for c in text.nfkd().flat_map(char::to_lowercase).filter(|c| !is_accent(c)).nfc() {
        match c {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'þ' => folded.push_str("th"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' | 'ð' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            _ => folded.push(c),
        }
    }
    folded
}

/// The term under which `word` is indexed.
pub fn term(word: &str) -> String {
    // Folding can shorten a word, so more than the limit is kept until it has been folded.
    stem(fold(&word[..word.floor_char_boundary(4 * LONGEST_TERM)]))
}

fn stem(mut folded: String) -> String {
    folded.truncate(folded.floor_char_boundary(LONGEST_TERM));
    // The stemmer is slow, and leaves these as they are.
    if folded.len() < 3 || !folded.ends_with(|c: char| c.is_ascii_alphabetic()) {
        return folded;
    }
    Stemmer::create(Algorithm::English).stem(&folded).into_owned()
}

/// Whether a folded word says nothing of what a query is about: the commonest English words, and question words.
#[rustfmt::skip]
pub fn is_stop_word(folded: &str) -> bool {
    matches!(
        folded,
        "a" | "an" | "and" | "are" | "as" | "at" | "be" | "been" | "but" | "by" | "did" | "do" | "does" | "for"
            | "from" | "had" | "has" | "have" | "how" | "if" | "in" | "into" | "is" | "it" | "its" | "no" | "not"
            | "of" | "on" | "or" | "s" | "such" | "that" | "the" | "their" | "then" | "there" | "these" | "they"
            | "this" | "to" | "was" | "were" | "what" | "when" | "where" | "which" | "who" | "whom" | "whose"
            | "why" | "will" | "with"
    )
}

/// The distinct terms that a query searches for, in order of appearance.
pub fn query_terms(query: &str) -> Vec<String> {
    let (mut telling, mut stop) = (Vec::new(), Vec::new());
    split(query, false, |word| {
        let word = &query[word];
        if is_stop_word(&word.to_ascii_lowercase()) { stop.push(word) } else { telling.push(word) }
    });
    let mut seen = foldhash::HashSet::default();
    let words = if telling.is_empty() { stop } else { telling };
    words.into_iter().map(term).filter(|term| seen.insert(term.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn indexed(text: &str) -> Vec<String> {
        let mut terms = Vec::new();
        words(text, |word| terms.push(term(&text[word])));
        terms
    }

    #[test]
    fn case_accents_and_endings_do_not_matter() {
        assert_eq!(indexed("The CAFÉS of Łódź, ﬁshing"), ["the", "cafe", "of", "lodz", "fish"]);
        assert_eq!(indexed("cafe\u{301} Straße"), indexed("café STRASSE"));
    }

    #[test]
    fn unspaced_scripts_are_indexed_as_characters_and_pairs_and_searched_as_pairs() {
        assert_eq!(indexed("A股银行"), ["a", "股", "股银", "银", "银行", "行"]);
        assert_eq!(query_terms("平安银行 猫"), ["平安", "安银", "银行", "猫"]);
    }

    #[test]
    fn vowel_signs_stay_inside_their_words() {
        assert_eq!(indexed("हिन्दी भाषा"), ["हिन्दी", "भाषा"]);
    }

    #[test]
    fn a_query_keeps_stop_words_only_when_it_has_nothing_else() {
        assert_eq!(query_terms("Who directed the films, AND which film?"), ["direct", "film"]);
        assert_eq!(query_terms("The Who"), ["the", "who"]);
        assert!(query_terms(" ?! ").is_empty());
    }
}
