//! Removes the differences of spelling that a search should not see.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer words, such as hashes, are cut to this many bytes.
pub(super) const LONGEST_TERM: usize = 64;

/// The zeros of the Arabic, Persian, Devanagari and Bengali digits.
const ZEROS: [u32; 4] = [0x660, 0x6f0, 0x966, 0x9e6];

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
            '\u{ad}' | '\u{200d}' | '\u{2060}' => {}
            _ => folded.push(c),
        }
    }
    folded
}

/// Folded text without the optional marks of Arabic and Hebrew, with one form for the letters that Arabic and
/// Persian write in several, and with ASCII digits.
pub(super) fn unify_scripts(folded: String) -> String {
    if folded.is_ascii() {
        return folded;
    }
    let unify = |c: char| match c {
        '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' | '\u{670}' | 'ـ' => None,
        'أ' | 'إ' | 'آ' | 'ٱ' => Some('ا'),
        'ى' | 'ی' => Some('ي'),
        'ک' => Some('ك'),
        _ => {
            let digit = ZEROS.iter().find_map(|zero| char::from_digit(u32::from(c).checked_sub(*zero)?, 10));
            digit.or(Some(c))
        }
    };
    folded.chars().filter_map(unify).collect()
}

/// The term under which a word or a compound is indexed, whatever the language of its text.
pub fn term(token: &str) -> String {
    // Folding can shorten a word, so more than the limit is kept until it has been folded.
    let mut folded = unify_scripts(fold(&token[..token.floor_char_boundary(4 * LONGEST_TERM)]));
    if !folded.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        folded = joined(&folded).replace('ة', "ه");
    }
    folded.truncate(folded.floor_char_boundary(LONGEST_TERM));
    // The stemmer is slow, and leaves these as they are.
    if folded.len() < 3 || !folded.ends_with(|c: char| c.is_ascii_alphabetic()) {
        return folded;
    }
    Stemmer::create(Algorithm::English).stem(&folded).into_owned()
}

/// A compound as one word. A dot stays at its start, and parts digits: 2.10.4 is not 21.0.4.
fn joined(compound: &str) -> String {
    let is_version = compound.contains('.') && matches!(compound.as_bytes(), [b'v', b'0'..=b'9', ..]);
    let mut word = String::from(if compound.starts_with('.') { "." } else { "" });
    let is_joiner = |c: char| !(c.is_alphanumeric() || is_combining_mark(c) || c == '+' || c == '#');
    for part in compound[usize::from(is_version)..].split(is_joiner) {
        if word.ends_with(|c: char| c.is_ascii_digit()) && part.starts_with(|c: char| c.is_ascii_digit()) {
            word.push('.');
        }
        word.push_str(part);
    }
    word
}
