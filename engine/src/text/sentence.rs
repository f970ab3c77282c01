//! Splits text into sentences, in one pass and without allocating.
//!
//! A sentence ends at `.`, `!` or `?` before white space, unless a lower-case letter follows or the
//! stop belongs to an initial or an abbreviation. Unicode's own rules know no abbreviations and end
//! a sentence at every line break, which would cut names such as "J. R. Firth" and wrapped prose.
//! Blank lines, headings, list items, table rows and the turns of a conversation end a sentence too.

use std::ops::Range;

/// Words whose stop seldom ends a sentence.
const ABBREVIATIONS: &[&str] = &[
    "Adm", "Bros", "Capt", "Co", "Col", "Dr", "Fr", "Ft", "Gen", "Gov", "Hon", "Lt", "Maj", "Messrs", "Mme",
    "Mr", "Mrs", "Ms", "Mt", "Pres", "Prof", "Rep", "Rev", "Sen", "Sgt", "St", "Ste", "approx", "ca", "cf",
    "lit", "vs",
];

/// Words whose stop does not end a sentence when a number follows.
const BEFORE_NUMBERS: &[&str] = &[
    "Apr", "Art", "Aug", "Ch", "Dec", "Eq", "Feb", "Fig", "Jan", "Jul", "Jun", "Mar", "No", "Nos", "Nov",
    "Oct", "Op", "Sec", "Sep", "Sept", "Vol", "al", "est", "fig", "fl", "no", "op", "pop", "pp", "vol",
];

/// The most bytes in the name of a speaker.
const MAX_SPEAKER_LENGTH: usize = 40;

/// The byte ranges of the sentences of `text`, in order, without the white space between them.
pub(crate) fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = text[at..].trim_start();
        let start = text.len() - rest.len();
        let length = first_length(rest);
        at = start + length;
        (length > 0).then(|| start..start + rest[..length].trim_end().len())
    })
}

/// Whether `line` starts with a Markdown heading's marks.
pub(crate) fn is_heading(line: &str) -> bool {
    let marks = line.bytes().take(7).take_while(|&byte| byte == b'#').count();
    (1..=6).contains(&marks) && line[marks..].starts_with(' ')
}

/// The length of the bullet or number that opens `line`, with its space.
pub(crate) fn list_mark(line: &str) -> Option<usize> {
    if let Some(bullet) = ["- ", "* ", "+ ", "• "].iter().find(|bullet| line.starts_with(**bullet)) {
        return Some(bullet.len());
    }
    let digits = line.bytes().take(3).take_while(u8::is_ascii_digit).count();
    let is_numbered =
        (1..=2).contains(&digits) && [". ", ") "].iter().any(|mark| line[digits..].starts_with(mark));
    is_numbered.then_some(digits + 2)
}

/// The length of the name and colon that open a message, as in "Ada Vane: hello".
pub(crate) fn speaker(line: &str) -> Option<usize> {
    let colon = line.bytes().take(MAX_SPEAKER_LENGTH).position(|byte| byte == b':' || byte == b'\n')?;
    let is_name = |word: &str| {
        let word = word.trim_matches('*');
        word.starts_with(|c: char| c.is_uppercase() || c == '@') && !word.ends_with([',', ';'])
    };
    let name = &line[..colon];
    let is_speaker =
        line[colon..].starts_with(": ") && name.split(' ').count() <= 3 && name.split(' ').all(is_name);
    is_speaker.then_some(colon + 1)
}

fn first_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let one_line = is_heading(text) || text.starts_with('|');
    let mut at = 0;
    // 0xE0, 0xE3 and 0xEF lead the Devanagari, ideographic and full-width stops.
    while let Some(skipped) =
        bytes[at..].iter().position(|byte| matches!(byte, b'.' | b'!' | b'?' | b'\n' | 0xE0 | 0xE3 | 0xEF))
    {
        let mark = at + skipped;
        at = mark + 1;
        match bytes[mark] {
            b'\n' if one_line || starts_block(&text[at..]) => return mark,
            b'\n' => {}
            _ if one_line => {}
            b'.' | b'!' | b'?' => {
                at = past_closers(text, at);
                if ends_here(&text[..mark], bytes[mark], &text[at..]) {
                    return at;
                }
            }
            _ if text[mark..].starts_with(['。', '！', '？', '।']) => {
                return past_closers(text, mark + 3);
            }
            _ => {}
        }
    }
    text.len()
}

/// Skips further stops, and the quotes and brackets that close with the sentence.
fn past_closers(text: &str, at: usize) -> usize {
    let closers = ['.', '!', '?', '"', '\'', ')', ']', '*', '_', '”', '’', '»', '」', '』', '）'];
    text.len() - text[at..].trim_start_matches(closers).len()
}

fn ends_here(before: &str, mark: u8, after: &str) -> bool {
    let next = after.trim_start();
    let Some(first) = next.chars().next() else { return true };
    if next.len() == after.len() || first.is_lowercase() || matches!(first, ',' | ';' | ':' | ')') {
        return false;
    }
    if mark != b'.' {
        return true;
    }
    let word = &before[before.trim_end_matches(char::is_alphanumeric).len()..];
    let mut letters = word.chars();
    let single =
        letters.next().is_some_and(|c| c.is_uppercase() || c.is_lowercase()) && letters.next().is_none();
    let initial = single && !before[..before.len() - word.len()].ends_with(['\'', '’', '°']);
    let list_number = word.len() == before.len() && word.len() <= 2 && word.parse::<u8>().is_ok();
    !(initial
        || list_number
        || ABBREVIATIONS.contains(&word)
        || first.is_ascii_digit() && BEFORE_NUMBERS.contains(&word))
}

/// Whether a line is blank, or opens a heading, a list item, a message, a table row or a code fence.
fn starts_block(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '\r']);
    is_heading(line)
        || list_mark(line).is_some()
        || speaker(line).is_some()
        || ["\n", "|", "```"].iter().any(|mark| line.starts_with(mark))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn split(text: &str) -> Vec<&str> {
        sentences(text).map(|range| &text[range]).collect()
    }

    #[test]
    fn initials_abbreviations_and_decimals_do_not_end_a_sentence() {
        assert_eq!(
            split(
                "Dr. J. R. Vane paid 3.50 for No. 7, e.g. in St. Ives. \"Why?\" she asked. He said \"No.\" Then left"
            ),
            [
                "Dr. J. R. Vane paid 3.50 for No. 7, e.g. in St. Ives.",
                "\"Why?\" she asked.",
                "He said \"No.\"",
                "Then left"
            ]
        );
    }

    #[test]
    fn blocks_end_a_sentence_and_wrapped_lines_do_not() {
        assert_eq!(
            split("# Part 1. Tides\nThe sea rises\ntwice a day\n\nCauses:\n- the moon\n2. The sun"),
            ["# Part 1. Tides", "The sea rises\ntwice a day", "Causes:", "- the moon", "2. The sun"]
        );
    }

    #[test]
    fn a_new_speaker_ends_a_sentence() {
        assert_eq!(
            split("Ada: see this\nIvo Marsh: fine\nby me: really"),
            ["Ada: see this", "Ivo Marsh: fine\nby me: really"]
        );
    }

    #[test]
    fn ideographic_stops_need_no_space() {
        assert_eq!(split("他说：「好。」我们走了！再见"), ["他说：「好。」", "我们走了！", "再见"]);
    }

    proptest! {
        #[test]
        fn only_white_space_is_left_out(text in "[aA1.!?\"#| \n\u{a0}é。अ-]{0,60}") {
            let visible = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(visible(&split(&text).concat()), visible(&text));
            prop_assert!(split(&text).iter().all(|sentence| !sentence.is_empty() && sentence.trim() == *sentence));
        }
    }
}
