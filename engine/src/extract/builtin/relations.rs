//! Relations between names, from the words that stand between them in a sentence.
//!
//! The words just before a name say how it is related: "directed by", "born in". What it is related to is the
//! sentence's subject, or the name that these words follow after a comma: "Ada Vane, daughter of Tom Vane".

use std::ops::Range;

use crate::extract::facts::Relation;
use crate::text::lexicon::Class;
use crate::text::words::{Gap, Shape, Words};

/// The relations between `phrases`. A sentence that opens with a pronoun speaks of `subject`, a key.
pub(super) fn relations(words: &Words, phrases: &[Range<usize>], subject: Option<&str>) -> Vec<Relation> {
    let mut found = Vec::new();
    let mut topic = None;
    let mut previous = 0..0;
    // A denial reaches to the end of its sentence, or to a "but".
    let mut is_denied = false;
    for phrase in phrases {
        let target = words.key(phrase.clone());
        let opening = (previous.end..=phrase.start).rfind(|&at| words.gap(at) == Gap::Sentence);
        if let Some(opening) = opening {
            let is_pronoun = matches!(words.word(opening), "he" | "she" | "it" | "they");
            topic = if is_pronoun { subject } else { None };
        }
        let between = opening.unwrap_or(previous.end)..phrase.start;
        let appended = opening.is_none() && words.gap(between.start) == Gap::Comma && between.len() <= 3;
        let source = if appended && !matches!(words.word(between.start), "and" | "but") {
            Some(words.key(previous))
        } else {
            topic
        };
        if opening.is_some() {
            is_denied = false;
        }
        for at in between.clone() {
            is_denied = denies(words, at) || is_denied && words.word(at) != "but";
        }
        if let Some((source, link)) = source.filter(|&source| source != target).zip(link(words, between)) {
            let phrase = if is_denied { format!("not {link}") } else { link.to_owned() };
            found.push(Relation { source: source.to_owned(), phrase, target: target.to_owned() });
        }
        // "In Leeds, ..." and "After the War ..." set the scene, and the subject is still to come.
        let sets_scene = opening.is_some_and(|at| at < phrase.start && words.word(at) != "the");
        if topic.is_none() && !sets_scene {
            // "Vane" is the subject's short form.
            let short = |full: &&str| full.strip_suffix(target).is_some_and(|rest| rest.ends_with(' '));
            topic = subject.filter(short).or(Some(target));
        }
        previous = phrase.clone();
    }
    found
}

fn denies(words: &Words, at: usize) -> bool {
    match words.word(at) {
        "not" => !matches!(words.word(at + 1), "only" | "just"),
        "t" => words.gap(at) == Gap::Apostrophe,
        word => {
            matches!(word, "never" | "no" | "neither" | "nor" | "cannot" | "denied" | "denies")
                && words[at].shape == Shape::Lower
        }
    }
}

/// The last common word of `between` and the prepositions after it, if they lead straight to the next name.
fn link<'a>(words: &'a Words, between: Range<usize>) -> Option<&'a str> {
    let is_article = |at: usize| matches!(words.word(at), "the" | "a" | "an");
    let end = between.end - usize::from(!between.is_empty() && is_article(between.end - 1));
    let start = (between.start..end).rev().take(3).find(|&at| words[at].class != Class::Function)?;
    let unbroken = (start + 1..=between.end).all(|at| matches!(words.gap(at), Gap::Space | Gap::Quote));
    let joins_clauses =
        (start..end).any(|at| is_article(at) || matches!(words.word(at), "and" | "or" | "but" | "that"));
    // With no preposition, a noun only describes the name: "drummer Tom Vane".
    let is_verb =
        end < between.end || ["ed", "s", "ing"].iter().any(|ending| words.word(start).ends_with(ending));
    let telling =
        words[start].shape == Shape::Lower && !words.is_letter(start) && (start + 1 < end || is_verb);
    (unbroken && telling && !joins_clauses).then(|| words.key(start..end))
}

#[cfg(test)]
mod tests {
    use super::super::phrases::phrases;
    use super::super::usage::Usage;
    use super::*;

    fn related(text: &str, subject: Option<&str>) -> Vec<String> {
        let words = Words::new(text);
        let found = relations(&words, &phrases(&words, &Usage::of(std::slice::from_ref(&words))), subject);
        found
            .iter()
            .map(|relation| format!("{} | {} | {}", relation.source, relation.phrase, relation.target))
            .collect()
    }

    #[test]
    fn names_relate_to_the_subject_of_their_sentence() {
        assert_eq!(
            related(
                "Heron is a Dutch film directed by Ada Vane, daughter of Tom Vane, and stars Ivo Marsh.",
                None
            ),
            [
                "heron | directed by | ada vane",
                "ada vane | daughter of | tom vane",
                "heron | stars | ivo marsh"
            ]
        );
    }

    #[test]
    fn a_denial_stays_with_its_relation() {
        assert_eq!(
            related(
                "Ada Vane wasn't born in Ulvik, but lives in Leeds. Quell Works never acquired Marrow Systems.",
                None
            ),
            [
                "ada vane | not born in | ulvik",
                "ada vane | lives in | leeds",
                "quell works | not acquired | marrow systems"
            ]
        );
    }

    #[test]
    fn a_pronoun_or_a_surname_stands_for_the_subject_of_the_passage() {
        assert_eq!(
            related("She was born in Leeds. In Paris, Vane joined the Harbour Union.", Some("ada vane")),
            ["ada vane | born in | leeds", "ada vane | joined | harbour union"]
        );
    }
}
