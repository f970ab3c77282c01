//! Hand-set adjustments to scores, for cases that are too rare in the training data to be fitted. Each amount is added
//! to a sentence's score, which is a logarithm.

use super::passage::Passage;
use super::terms::{TermSet, Wanted};

/// For a sentence that is about another code than the question.
const WRONG_CODE_PENALTY: f32 = -6.0;
/// A shorter number, such as a year, may well be what the question asks for.
const MIN_CODE_LENGTH: usize = 5;
/// For a document that is out of date.
const OUTDATED: f32 = -2.5;
/// For the code that defines a name in the question.
const DEFINES_NAME: f32 = 4.0;
/// The bonus for a defining passage as the next of a chain, where the question asks for that definition.
const IS_DEFINITION: f32 = 12.0;

pub(crate) fn add_to_scores(passage: &mut Passage) {
    let outdated = if passage.document.is_demoted { OUTDATED } else { 0.0 };
    let for_all = outdated + DEFINES_NAME * defines_name(passage);
    for score in passage.scores.iter_mut() {
        *score += for_all;
    }
    demote_other_codes(passage);
}

/// What a passage gains as the next of a chain.
pub(crate) fn chain_bonus(passage: &Passage) -> f32 {
    if passage.terms.wanted == Wanted::Definition { IS_DEFINITION * defines_name(passage) } else { 0.0 }
}

/// 1 if it opens the definition of a name in the question, and half of that if the name is in another case.
fn defines_name(passage: &Passage) -> f32 {
    let Passage { place, terms, .. } = passage;
    if !place.is_source || !place.opens_section {
        return 0.0;
    }
    let Some(name) = place.path.last() else { return 0.0 };
    let Some(written) = terms.identifiers.iter().find(|written| written.eq_ignore_ascii_case(name)) else {
        return 0.0;
    };
    if written == name { 1.0 } else { 0.5 }
}

/// Where the passage has the 23503 that the question asks about, a sentence with 23505 in its place is no evidence.
fn demote_other_codes(passage: &mut Passage) {
    let is_code = |word: &str| word.len() >= MIN_CODE_LENGTH && word.contains(|c: char| c.is_ascii_digit());
    let spellings = &passage.terms.spellings;
    let held = passage.held() - passage.terms.compounds;
    let codes: TermSet = held.iter().filter(|&term| is_code(&spellings[term])).map(TermSet::of).collect();
    if codes.is_empty() {
        return;
    }
    let is_alike = |word: &str| is_code(word) && codes.iter().any(|term| spellings[term].len() == word.len());
    for at in 0..passage.sentences.len() {
        let mut words = passage.sentence(at).split(|c: char| !c.is_alphanumeric());
        if (passage.terms_of(at) & codes).is_empty() && words.any(is_alike) {
            passage.scores[at] += WRONG_CODE_PENALTY;
        }
    }
}

/// Whether `later` is about something else of the same name, or is otherwise irrelevant: the `first` passage has the whole question,
/// and this one, from another document, has none of its names.
pub(crate) fn is_about_another(first: &Passage, later: &Passage) -> bool {
    let terms = &first.terms;
    let names = terms.names - terms.unknown;
    let is_complete = (terms.all() - terms.function_words - first.own.terms - first.implied()).is_empty();
    is_complete
        && !names.is_empty()
        && first.document.number != later.document.number
        && (names & (later.document.terms | later.implied())).is_empty()
}
