//! What a passage is about, and the other names that this goes by.
//!
//! Reference prose opens by defining its subject: "Ada May Vane (born 1901), known as Addie, was a pilot."
//! Other texts call her "Ada Vane" or "Addie", so the passage is about each of these names.

use std::ops::Range;

use super::phrases::MAX_PHRASE_LENGTH;
use crate::extract::facts::Name;
use crate::text::lexicon::Class;
use crate::text::words::{Gap, Shape, Words};

/// How many words may stand before the verb of a definition.
const MAX_OPENING_LENGTH: usize = 70;

/// A title, then the same without its qualifier: "Heron (film)" and "Heron, Ohio" are also "Heron".
pub(super) fn of_title(title: &str) -> impl Iterator<Item = Name> {
    let bare =
        title.trim_end().strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).map(|(bare, _)| bare);
    let head = bare.unwrap_or(title).split_once(", ").map(|(head, _)| head);
    [Some(title), bare, head].into_iter().flatten().map(Name::new)
}

/// The names of what the sentence at word `start` defines, the main one first; none if it defines nothing.
pub(super) fn defined(words: &Words, start: usize, phrases: &[Range<usize>]) -> Vec<Name> {
    let verb = verb(words, start);
    let limit = verb.unwrap_or(words.len().min(start + MAX_OPENING_LENGTH));
    let stops = |at: usize| {
        matches!(words.gap(at), Gap::Open | Gap::Comma)
            || (words[at].shape == Shape::Lower && matches!(words.word(at), "or" | "also" | "born"))
    };
    let end = (start + 1..limit).find(|&at| stops(at)).unwrap_or(limit);
    let common = words[start + 1..end].iter().filter(|word| word.is_common()).count();
    let proper =
        words[start..end].iter().any(|word| word.shape != Shape::Lower && word.class != Class::Function);
    let bracket = words.gap(end) == Gap::Open;
    let copula = verb.is_some_and(|verb| matches!(words.word(verb + 1), "a" | "an" | "the" | "one"));
    let article = matches!(words.word(start), "the" | "a" | "an");
    let defines = if words[start].class == Class::Function && !article {
        // "In Cold Water is a film", but not "In Leeds, it is a custom".
        common == 0 && proper && (bracket || (copula && end == limit))
    } else if copula {
        common <= 4
    } else {
        common <= 1 && proper && (bracket || verb.is_some())
    };
    if !defines || end - start > MAX_PHRASE_LENGTH || words.written(start..end).contains("\n\n") {
        return Vec::new();
    }
    let definite = words.word(start) == "the";
    let first = start + usize::from(article && end > start + 1 && (definite || common > 0));
    let mut runs = Vec::with_capacity(2);
    runs.push(first..end);
    if definite && common == 0 {
        runs.push(start..end);
    }
    // "John IV, Duke of Brittany"
    if end < limit && words.gap(end) == Gap::Comma && words[end].shape != Shape::Lower {
        let further = (end + 1..limit).find(|&at| stops(at)).unwrap_or(limit);
        runs.extend(Some(first..further).filter(|run| run.len() <= MAX_PHRASE_LENGTH));
    }
    if let Some(verb) = verb {
        let later = &phrases[phrases.partition_point(|phrase| phrase.start < end)..];
        let sentence_end =
            (verb..words.len()).find(|&at| words.gap(at) == Gap::Sentence).unwrap_or(words.len());
        let in_sentence = later.iter().take_while(|phrase| phrase.start < sentence_end);
        runs.extend(in_sentence.filter(|phrase| is_alias(words, phrase, end, verb)).cloned());
    }
    let mut names: Vec<_> = runs.into_iter().map(|run| Name::at(words, run)).collect();
    let dated = (end..limit).any(|at| words[at].shape == Shape::Number || words.word(at) == "born");
    if dated && !article && common == 0 {
        names.extend(short_forms(words, first..end));
    }
    names
}

/// The verb that follows the subject of the sentence at `start`.
fn verb(words: &Words, start: usize) -> Option<usize> {
    let mut bracketed = false;
    for at in start + 1..words.len().min(start + MAX_OPENING_LENGTH) {
        match words.gap(at) {
            Gap::Open => bracketed = true,
            Gap::Close => bracketed = false,
            // A stop before any other word may be part of the name, or of an abbreviation after it.
            Gap::Sentence if !bracketed && words[at].class == Class::Function => return None,
            _ => {}
        }
        let defining = ["is", "was", "are", "were", "has", "had", "refers", "means", "may", "will"];
        if words[at].shape == Shape::Lower && defining.contains(&words.word(at)) {
            return Some(at);
        }
    }
    None
}

/// Whether `phrase` is given as another name of the subject that ends at `subject_end`.
fn is_alias(words: &Words, phrase: &Range<usize>, subject_end: usize, verb: usize) -> bool {
    let before = phrase.start - 1;
    let cue = before - usize::from(before > 0 && words.word(before) == "the");
    let naming =
        ["known", "referred", "released", "credited", "stylized", "abbreviated", "spelled", "billed"];
    match words.word(cue) {
        "as" => (cue.saturating_sub(3)..cue).any(|at| naming.contains(&words.word(at))),
        "aka" | "also" | "born" | "called" | "english" | "formerly" | "name" | "nicknamed" | "or"
        | "originally" | "pseudonym" | "simply" | "spelled" | "titled" => phrase.start < verb,
        // "Harbour Pilots' Union (HPU)"
        _ => {
            *phrase == (subject_end..subject_end + 1)
                && (words.gap(phrase.start), words.gap(phrase.end)) == (Gap::Open, Gap::Close)
        }
    }
}

/// The ways in which a person's full name is shortened.
fn short_forms(words: &Words, Range { mut start, mut end }: Range<usize>) -> Vec<Name> {
    let mut forms = Vec::new();
    let is_rank = |at: usize| {
        words[at].class == Class::Honorific || (at == start && words[at].class == Class::Abbreviation)
    };
    if let Some(rank) = (start..end.saturating_sub(2)).rfind(|&at| is_rank(at)) {
        start = rank + 1;
    }
    forms.push(Name::at(words, start..end));
    // "Jr.", "III", "OBE"
    let is_suffix = |at: usize| {
        matches!(words.word(at), "jr" | "sr")
            || !(words.is_letter(at) || words.written(at..at + 1).contains(char::is_lowercase))
    };
    while end > start + 2 && is_suffix(end - 1) {
        end -= 1;
    }
    forms.push(Name::at(words, start..end));
    if end - start < 3 || (start..end).any(|at| words[at].class == Class::Function && !words.is_letter(at)) {
        return forms;
    }
    let continues_surname = |at: usize| {
        let bound = words[at - 1].class == Class::Particle || words.gap(at) == Gap::Joint;
        words.gap(at) == Gap::Apostrophe || (bound && !words.is_letter(at - 1))
    };
    let family = (start + 2..end).rfind(|&at| !continues_surname(at)).unwrap_or(start + 1);
    let surname = words.written(family..end);
    let given: Vec<_> = (start..family).map(|at| words.written(at..at + 1)).collect();
    let initial = |name: &str| name.chars().take(1).collect::<String>();
    let spelled_out = given.iter().filter(|name| name.chars().count() > 1);
    forms.extend(spelled_out.map(|name| Name::new(&format!("{name} {surname}"))));
    if let [first, second, ..] = given[..] {
        forms.push(Name::new(&format!("{first} {}. {surname}", initial(second))));
        forms.push(Name::new(&format!("{}. {}. {surname}", initial(first), initial(second))));
    }
    forms
}

/// The name that a text returns to most, in full or by its first or last word.
pub(super) fn recurring(words: &Words, phrases: &[Range<usize>]) -> Option<Name> {
    // The subject shows early, and the bound keeps this linear in a chunk of any size.
    let phrases = &phrases[..phrases.len().min(64)];
    let count = |name: &Range<usize>| {
        let forms = [words.key(name.clone()), words.word(name.start), words.word(name.end - 1)];
        phrases.iter().filter(|&other| forms.contains(&words.key(other.clone()))).count()
    };
    let (times, name) =
        phrases.iter().rev().map(|name| (count(name), name)).max_by_key(|(times, _)| *times)?;
    (times > 1).then(|| Name::at(words, name.clone()))
}

#[cfg(test)]
mod tests {
    use super::super::phrases::phrases;
    use super::super::usage::Usage;
    use super::*;

    fn subject(text: &str) -> Vec<String> {
        let words = Words::new(text);
        let mut names: Vec<_> =
            defined(&words, 0, &phrases(&words, &Usage::of(std::slice::from_ref(&words))))
                .into_iter()
                .map(|name| name.spelling)
                .collect();
        names.dedup();
        names
    }

    #[test]
    fn a_title_is_also_known_without_its_qualifier() {
        let keys: Vec<_> = of_title("Heron, Ohio (film)").map(|name| name.key).collect();
        assert_eq!(keys, ["heron ohio film", "heron ohio", "heron"]);
    }

    #[test]
    fn a_person_is_known_by_short_forms_of_the_name() {
        assert_eq!(
            subject("Ada May de Vane (born 1901) was a pilot."),
            ["Ada May de Vane", "Ada de Vane", "May de Vane", "Ada M. de Vane", "A. M. de Vane"]
        );
    }

    #[test]
    fn a_definition_gives_aliases_and_abbreviations() {
        assert_eq!(
            subject("The Harbour Union (HU), also known as the Pilots, is a club in Leeds."),
            ["Harbour Union", "The Harbour Union", "HU", "Pilots"]
        );
    }

    #[test]
    fn a_common_noun_or_a_title_with_small_words_can_be_defined() {
        assert_eq!(subject("A spring tide is a tide after a new moon."), ["spring tide"]);
        assert_eq!(subject("In Cold Water is a 1950 film."), ["In Cold Water"]);
    }

    #[test]
    fn a_sentence_that_defines_nothing_gives_no_subject() {
        for text in ["In Leeds, it is a custom.", "It was a dark night.", "Boats left the harbour at dawn."] {
            assert_eq!(subject(text), [""; 0], "{text}");
        }
    }
}
