//! Finds the words of a text, and the compounds that they form: identifiers, codes, versions and addresses.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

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
        // Half-width sound marks, the soft hyphen and the invisible joiners.
        '\u{ff9e}' | '\u{ff9f}' | '\u{ad}' | '\u{200d}' | '\u{2060}' => Class::Mark,
        _ if !c.is_alphanumeric() => Class::Gap,
        // Thai and Lao, Burmese, Khmer, kana, Han, Hangul, Han again, and half-width kana.
        '\u{e00}'..='\u{eff}'
        | '\u{1000}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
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

/// Shows `visit` the place of each word in `text`, in order. [`term`](super::term) makes a word's term.
pub fn words(text: &str, visit: impl FnMut(Range<usize>)) {
    split(text, true, visit);
}

/// With `singles` off, a character of an unspaced script is a word only where it stands alone.
pub(super) fn split(text: &str, singles: bool, mut visit: impl FnMut(Range<usize>)) {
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
        if at - start == 1 {
            at += symbol_suffix(&bytes[start..]);
        }
        let unspaced = first == Class::Unspaced;
        let pair = if unspaced { previous } else { None };
        previous = unspaced.then_some(start);
        if let Some(pair) = pair {
            visit(pair..at);
        }
        if singles || !unspaced || (pair.is_none() && following != Some(Class::Unspaced)) {
            visit(start..at);
        }
    }
}

/// The length of what follows the letter in "C++" or "C#", which makes it another word.
fn symbol_suffix(word: &[u8]) -> usize {
    let length = match word {
        [letter, b'+', b'+', ..] if letter.eq_ignore_ascii_case(&b'c') || letter.is_ascii_uppercase() => 2,
        [letter, b'#', ..] if letter.is_ascii_alphabetic() => 1,
        _ => return 0,
    };
    // "C++17" is C++, and "a#top" is an address.
    if word.get(1 + length).is_some_and(u8::is_ascii_alphabetic) { 0 } else { length }
}

/// What a stretch of text is indexed as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// One of the [`words`].
    Word,
    /// Words that punctuation joins, such as `max_wal_size`, `AB-1200` or `2.10.4`; or one after a dot, as `.NET`.
    Compound,
}

/// Shows `visit` each word of `text`, and each compound after its last word.
pub fn tokens(text: &str, visit: impl FnMut(Range<usize>, Token)) {
    split_tokens(text, true, visit);
}

/// Underscores bind more tightly than hyphens, and those than dots, so `self.max_size` holds `max_size`.
const BINDINGS: usize = 3;

fn binding(gap: &str) -> usize {
    match gap {
        "_" | "\\_" | "__" => 0,
        // Persian writes a non-joiner inside words.
        "-" | "\u{2010}" | "\u{2011}" | "\u{200c}" => 1,
        "." | "@" | "::" => 2,
        _ => BINDINGS,
    }
}

pub(super) fn split_tokens(text: &str, singles: bool, mut visit: impl FnMut(Range<usize>, Token)) {
    // By binding, where the run starts that the latest word ends.
    let mut starts = [0; BINDINGS];
    let mut latest = 0..0;
    split(text, singles, |word| {
        let gap = text.get(latest.end..word.start).unwrap_or_default();
        let binding = if gap == " " || latest.is_empty() { BINDINGS } else { binding(gap) };
        end_compounds(&starts[..binding], &latest, &mut visit);
        starts[..binding].fill(word.start);
        visit(word.clone(), Token::Word);
        if binding == BINDINGS && follows_lone_dot(text, word.start) {
            visit(word.start - 1..word.end, Token::Compound);
        }
        latest = word;
    });
    end_compounds(&starts, &latest, &mut visit);
}

#[inline]
fn end_compounds(starts: &[usize], last_word: &Range<usize>, visit: &mut impl FnMut(Range<usize>, Token)) {
    let mut inner = last_word.start;
    for &start in starts {
        if start < inner {
            visit(start..last_word.end, Token::Compound);
            inner = start;
        }
    }
}

#[inline]
fn follows_lone_dot(text: &str, word: usize) -> bool {
    let (before, rest) = text.as_bytes().split_at(word);
    matches!(before, [b'.'] | [.., b' ' | b'\n' | b'(' | b'`' | b'"' | b'/', b'.'])
        && rest[0].is_ascii_alphabetic()
}

/// The parts of a word such as `fetchHTTPRecord`. Empty for a word of one part.
pub fn camel_parts(word: &str) -> Vec<&str> {
    let (bytes, mut parts, mut start) = (word.as_bytes(), Vec::new(), 0);
    for at in (1..bytes.len()).filter(|&at| bytes[at].is_ascii_uppercase()) {
        // The plural of an abbreviation, as in "URLs", is no part.
        let opens_word =
            bytes.get(at + 1..at + 3).is_some_and(|next| next.iter().all(u8::is_ascii_lowercase));
        if bytes[at - 1].is_ascii_lowercase() || opens_word {
            parts.push(&word[start..at]);
            start = at;
        }
    }
    if start > 0 {
        parts.push(&word[start..]);
    }
    parts
}
