//! The names in a text: runs of capitalised words, and the known titles that it spells out.

use std::ops::Range;

use super::usage::{Usage, tells_subject};
use crate::text::lexicon::{self, Class};
use crate::text::words::{Gap, Shape, Words};

/// No phrase has more words. A longer run is shouting, or a list without commas.
pub(super) const MAX_PHRASE_LENGTH: usize = 14;

const BEFORE_TIMES: [&str; 10] =
    ["every", "in", "last", "next", "on", "since", "that", "this", "till", "until"];

/// The runs of capitalised words, with the small words inside them, in text order.
pub(super) fn phrases(words: &Words, usage: &Usage<'_>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < words.len() {
        let start = at;
        at += 1;
        if !starts_name(words, start) {
            continue;
        }
        while let Some(next) = continuation(words, at) {
            at = next + 1;
        }
        let is_name = match at - start {
            1 => {
                names_alone(words, start)
                    && (words.gap(start) != Gap::Sentence || usage.is_name(words, start))
            }
            length => length <= MAX_PHRASE_LENGTH && tells_subject(words, start..at),
        };
        if is_name {
            found.push(start..at);
        }
    }
    found
}

fn starts_name(words: &Words, at: usize) -> bool {
    if tells_time(words, at) {
        return false;
    }
    let initial = words.is_letter(at) && words.gap(at + 1) == Gap::Joint;
    let inside_sentence = words.gap(at) != Gap::Sentence && words.word(at) != "the";
    words[at].is_proper() || (words[at].shape == Shape::Capital && (initial || inside_sentence))
}

/// Whether a word is the day or month in "on Monday" or "Last May". In "the Sunday Times" it is not.
fn tells_time(words: &Words, at: usize) -> bool {
    let opens_time = |at: usize| BEFORE_TIMES.contains(&words.word(at));
    let is_calendar = |at: usize| words.get(at).is_some_and(|word| word.class == Class::Calendar);
    if !is_calendar(at) {
        return opens_time(at) && is_calendar(at + 1);
    }
    let opens_sentence = words.gap(at) == Gap::Sentence && words.word(at).ends_with("day");
    opens_sentence || at > 0 && (opens_time(at - 1) || words[at - 1].shape == Shape::Number)
}

fn names_alone(words: &Words, at: usize) -> bool {
    words[at].class == Class::Open && !words.is_letter(at) && !lexicon::is_signpost(words.word(at))
}

/// The next word of the name that has run up to `end`, past at most two small words.
fn continuation(words: &Words, end: usize) -> Option<usize> {
    for at in end..words.len().min(end + 3) {
        let word = &words[at];
        if !matches!(word.gap, Gap::Space | Gap::Joint | Gap::Apostrophe) {
            return None;
        }
        if words.word(at) == "i" && words.gap(at + 1) == Gap::Apostrophe {
            return None;
        }
        if word.shape == Shape::Capital
            || (at == end && word.gap == Gap::Joint && word.shape == Shape::Number)
        {
            return Some(at);
        }
        if word.class != Class::Particle && !matches!(words.word(at), "of" | "the") {
            return None;
        }
    }
    None
}

/// The names inside a phrase: "Duke Ernest of Saxony" holds "Ernest of Saxony" and "Saxony".
pub(super) fn parts(words: &Words, phrase: Range<usize>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = phrase.start;
    for at in phrase.start + 1..=phrase.end {
        if at == phrase.end || (matches!(words.word(at), "of" | "the") && words[at].shape == Shape::Lower) {
            // A first word alone is mostly a kind of thing: "University of Leeds".
            let is_name = at - start > 1 || (start > phrase.start && start < at && names_alone(words, start));
            if is_name && at - start < phrase.len() {
                found.push(start..at);
            }
            start = at + 1;
        } else if words[at - 1].class == Class::Honorific
            && words[at].class == Class::Open
            && at + 1 < phrase.end
        {
            found.push(at..phrase.end);
        }
    }
    found
}

/// What a set of titles holds for one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Known {
    /// The key is a title.
    pub title: bool,
    /// A longer title may start with the key.
    pub prefix: bool,
}

/// The known titles in a text. One that lies inside a longer one is left out.
pub(super) fn titles(words: &Words, mut known: impl FnMut(&str) -> Known) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for start in 0..words.len() {
        let covered = found.last().map_or(0, |last| last.end);
        let mut longest = None;
        for end in start + 1..=words.len() {
            let entry = known(words.key(start..end));
            if entry.title && end > covered && reads_as_title(words, start..end) {
                longest = Some(start..end);
            }
            if !entry.prefix {
                break;
            }
        }
        found.extend(longest);
    }
    found
}

/// Whether these words name something here. A page called "Time" is not meant by every "time".
fn reads_as_title(words: &Words, run: Range<usize>) -> bool {
    if run.len() > 1 {
        let telling = words[run.clone()].iter().filter(|word| word.class != Class::Function).count();
        return telling > 1 || words[run].iter().any(|word| word.is_proper());
    }
    let at = run.start;
    let word = &words[run.start];
    let joins = |next: usize| {
        matches!(words.gap(next), Gap::Space | Gap::Joint)
            && words[next - 1].is_proper()
            && words[next].is_proper()
    };
    let marked = match word.shape {
        Shape::Capital => !joins(at) && !joins(at + 1),
        Shape::Lower => word.gap == Gap::Quote && !matches!(words.gap(at + 1), Gap::Space | Gap::Joint),
        Shape::Caseless => true,
        Shape::Number => false,
    };
    marked && names_alone(words, at)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written<'a>(words: &Words<'a>, runs: Vec<Range<usize>>) -> Vec<&'a str> {
        runs.into_iter().map(|run| words.written(run)).collect()
    }

    fn found<'a>(text: &'a str, known: &[&str]) -> Vec<&'a str> {
        let words = Words::new(text);
        let probe = |key: &str| Known {
            title: known.contains(&key),
            prefix: known.iter().any(|title| title.starts_with(key)),
        };
        written(&words, titles(&words, probe))
    }

    #[test]
    fn a_phrase_keeps_its_particles_initials_and_hyphens() {
        let words =
            Words::new("In May, Élise van der Aa met J. R. O'Dell at the Bank of Saint-Loup and Ørsted.");
        assert_eq!(
            written(&words, phrases(&words, &Usage::of(std::slice::from_ref(&words)))),
            ["Élise van der Aa", "J. R. O'Dell", "Bank of Saint-Loup", "Ørsted"]
        );
    }

    #[test]
    fn a_common_word_is_no_name_for_starting_a_sentence() {
        let words = Words::new("Boats sank. Running was hard. Marrow kept the boats.");
        assert_eq!(written(&words, phrases(&words, &Usage::of(std::slice::from_ref(&words)))), ["Marrow"]);
    }

    #[test]
    fn no_weekday_pronoun_verb_or_signpost_is_a_name() {
        let words = Words::new(
            "On Monday Corwin Ashby read the Sunday Times. Returns the fee, as in Table 2. Everyone left.",
        );
        let found = phrases(&words, &Usage::of(std::slice::from_ref(&words)));
        assert_eq!(written(&words, found), ["Corwin Ashby", "Sunday Times"]);
    }

    #[test]
    fn a_phrase_holds_shorter_names() {
        let words = Words::new("Duke Ernest of Saxony");
        assert_eq!(written(&words, parts(&words, 0..4)), ["Ernest of Saxony", "Duke Ernest", "Saxony"]);
    }

    #[test]
    fn the_longest_title_wins() {
        assert_eq!(
            found("A salt road map of the salt road.", &["salt road", "salt road map"]),
            ["salt road map", "salt road"]
        );
    }

    #[test]
    fn a_title_of_one_word_must_stand_out() {
        assert_eq!(
            found("In time she read Time, not Time Machine, and ran `time`.", &["time"]),
            ["Time", "time"]
        );
    }

    #[test]
    fn titles_are_found_in_scripts_without_capitals_or_spaces() {
        assert_eq!(found("他在平安银行工作", &["平安银行"]), ["平安银行"]);
        assert_eq!(found("ولد في دمشق", &["دمشق"]), ["دمشق"]);
    }
}
