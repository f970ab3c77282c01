//! What the small words of an English question say: what it asks for, and the role of a name in it.

use std::ops::Range;

use clewdb_storage::{Direction, analyzer};

use crate::explore::Question;
use crate::rank::terms::Wanted;
use crate::text::words::{Gap, Shape, Words};

/// Words that ask for a step there and back: "films that share a director with X".
#[rustfmt::skip]
const RETURNING: [&str; 12] = [
    "also", "another", "co", "common", "else", "other", "others", "same", "share", "shared", "shares", "sharing",
];
/// Words that open a request, and say nothing of what it is for.
const REQUESTS: [&str; 9] = ["find", "get", "give", "identify", "list", "me", "name", "show", "tell"];
const AUXILIARIES: [&str; 9] = ["can", "could", "did", "do", "does", "has", "have", "should", "would"];
const NEGATIONS: [&str; 8] = ["except", "excluding", "neither", "never", "no", "not", "t", "without"];
/// The most words of the phrase that says what is asked for.
const MAX_HEAD: usize = 5;
/// How many words before a name a negation may stand.
const NEGATION_REACH: usize = 5;

pub(super) struct Phrasing {
    /// By word, whether it may speak of the graph.
    pub is_content: Vec<bool>,
    pub is_content_term: Vec<bool>,
    /// The words that say what is asked for, such as "heart drugs" in "Which heart drugs cause a cough?".
    pub head: Range<usize>,
    pub asks_who: bool,
    pub asks_when: bool,
    pub asks_number: bool,
    pub asks_several: bool,
    /// The places of words such as "same".
    pub returning: Vec<usize>,
    /// Whether it gives names a capital.
    pub is_cased: bool,
}

impl Phrasing {
    pub fn new(question: &Question<'_>) -> Self {
        let words = &question.words;
        let uses = question.term_uses();
        let returning = Vec::from_iter(
            (0..words.len()).filter(|&at| RETURNING.contains(&words.word(at)) && !is_capital(words, at)),
        );
        let is_content = Vec::from_iter((0..words.len()).map(|at| {
            let is_request = at == 0 && words.len() > 1 && REQUESTS.contains(&words.word(at));
            let has_term = words[at].shape == Shape::Caseless
                || question.terms_in(&(at..at + 1)).any(|term| !uses[term].is_function_word);
            let is_stop_word = analyzer::is_stop_word(words.word(at)) && !is_capital(words, at);
            has_term && !is_stop_word && !is_request && !returning.contains(&at)
        }));
        let mut is_content_term = vec![true; question.terms.len()];
        // A question of nothing but small words may still name something.
        if is_content.contains(&true) {
            for at in (0..words.len()).filter(|&at| !is_content[at]) {
                question.terms_in(&(at..at + 1)).for_each(|term| is_content_term[term] = false);
            }
        }
        let opener = (0..words.len()).find(|&at| is_question_word(words, at));
        let opening = opener.map_or("", |at| words.word(at));
        let head = match opener {
            Some(_) if ["when", "where"].contains(&opening) => 0..0,
            Some(at)
                if AUXILIARIES.contains(&words.word(at + 1 + usize::from(words.word(at + 1) == "else"))) =>
            {
                0..0
            }
            None if ["is", "are", "did", "do", "does", "i", "my"].contains(&words.word(0)) => 0..0,
            Some(at) if opening == "how" && words.word(at + 1) != "many" => 0..0,
            _ => head_from(words, &is_content, opener.map_or(0, |at| at + 1)),
        };
        Self {
            asks_who: ["who", "whom"].contains(&opening),
            asks_when: opening == "when",
            asks_number: opening == "when" || (opening != "how" && question.wanted() == Wanted::Number),
            asks_several: head.clone().any(|at| is_plural(words, at)),
            is_cased: (0..words.len()).any(|at| is_capital(words, at) && words[at].is_proper()),
            head,
            is_content,
            is_content_term,
            returning,
        }
    }

    /// Ends the head after the first words in it that name a type: "serves" is no part of "Which port serves Ulvik?".
    pub fn end_head_at_type(&mut self, words: &Words<'_>, names_type: impl Fn(usize) -> bool) {
        if let Some(last) = self.head.clone().find(|&at| names_type(at) && !names_type(at + 1)) {
            self.head.end = last + 1;
            self.asks_several = is_plural(words, last);
        }
    }
}

/// Whether a word has a capital that its place does not explain.
pub(super) fn is_capital(words: &Words<'_>, at: usize) -> bool {
    let has_later_capital = || words.written(at..at + 1).chars().skip(1).any(char::is_uppercase);
    words.get(at).is_some_and(|word| {
        word.shape == Shape::Capital
            && words.word(at) != "i"
            && (word.gap != Gap::Sentence || has_later_capital())
    })
}

fn is_plural(words: &Words<'_>, at: usize) -> bool {
    let word = words.word(at);
    let is_singular = ["ss", "us", "is"].iter().any(|ending| word.ends_with(ending));
    word.ends_with('s') && !is_singular && !is_capital(words, at)
}

/// Whether a word asks, unlike the "who" of "actors who sing".
fn is_question_word(words: &Words<'_>, at: usize) -> bool {
    let opens = matches!(words.gap(at), Gap::Sentence | Gap::Comma | Gap::Close | Gap::Other);
    let follows_small_word = at > 0 && analyzer::is_stop_word(words.word(at - 1));
    match words.word(at) {
        _ if is_capital(words, at) => false,
        "what" => true,
        "which" => opens || follows_small_word || at + 2 >= words.len(),
        "who" | "whom" => opens || at + 1 == words.len(),
        "when" | "where" | "how" => opens,
        _ => false,
    }
}

/// The first row of content words from `from`. A plural ends it, as a verb is likely to follow.
fn head_from(words: &Words<'_>, is_content: &[bool], from: usize) -> Range<usize> {
    let Some(start) = (from..words.len()).find(|&at| is_content[at]) else { return 0..0 };
    let mut end = start + 1;
    while end < words.len().min(start + MAX_HEAD) && is_content[end] && !is_plural(words, end - 1) {
        end += 1;
    }
    start..end
}

/// Whether the question only asks what the `name` is, if its other words say nothing more.
pub(super) fn only_names(words: &Words<'_>, name: &Range<usize>) -> bool {
    let relates = |at: usize| {
        ["by", "did", "do", "does", "for", "from", "has", "have", "in", "to", "with"]
            .contains(&words.word(at))
    };
    !(0..words.len()).any(|at| !name.contains(&at) && relates(at))
}

/// The way that edges point from the name at `start`, if "from" or "to" says so.
pub(super) fn direction_by_preposition(words: &Words<'_>, start: usize) -> Option<Direction> {
    let mut earlier = (0..start).rev();
    // In "from both A and B", the preposition is B's too.
    let is_second = start > 0 && ["and", "or"].contains(&words.word(start - 1));
    let reach = if is_second { 6 } else { 1 };
    let before = earlier.by_ref().map(|at| words.word(at)).filter(|word| !["the", "both"].contains(word));
    before.take(reach).find_map(|word| match word {
        "from" => Some(Direction::Out),
        "to" | "into" => Some(Direction::In),
        _ => None,
    })
}

/// The place of the negation that stands shortly before the name at `start`.
pub(super) fn negation_before(words: &Words<'_>, start: usize) -> Option<usize> {
    let within = (start.saturating_sub(NEGATION_REACH)..start).rev();
    let mut clause = within.take_while(|&at| {
        !matches!(words.gap(at + 1), Gap::Comma | Gap::Sentence) && !["and", "but"].contains(&words.word(at))
    });
    clause.find(|&at| {
        let is_letter = words.word(at) == "t" && words.gap(at) != Gap::Apostrophe;
        NEGATIONS.contains(&words.word(at)) && !is_letter && !is_capital(words, at)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_head_is_the_phrase_that_says_what_is_asked_for() {
        for (text, head) in [
            ("Which heart drugs cause a cough?", "heart drugs"),
            ("List the ferries that call at Skerrow", "ferries"),
            ("the plays of writers who live here are in which genres", "genres"),
            ("What did Ada write?", ""),
        ] {
            let question = Question::new(text);
            assert_eq!(question.words.written(Phrasing::new(&question).head), head);
        }
    }
}
