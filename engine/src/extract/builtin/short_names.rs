//! Within a document, "Mr. Ashby" and "Corwin" are the Corwin Ashby whom it names in full, unless it names two.

use std::ops::Range;

use foldhash::HashMap;

use super::usage::{Usage, is_capitalised};
use crate::extract::facts::Name;
use crate::text::lexicon::Class;
use crate::text::words::Words;

/// The words before a place or a thing, and seldom before a person.
const NOT_BEFORE_PEOPLE: [&str; 8] = ["a", "an", "at", "in", "into", "near", "on", "the"];
const MAX_NAME_LENGTH: usize = 4;

/// By the first or last word of a full name as it is written, since an accent may be all that tells two people apart.
/// None where several have that word.
#[derive(Default)]
pub(super) struct ShortNames<'a>(HashMap<&'a str, Option<FullName>>);

#[derive(Clone)]
pub(super) struct FullName {
    pub name: Name,
    /// Whether the short form is its last word. A first word may be a name in its own right, as of a company.
    pub is_surname: bool,
}

impl<'a> ShortNames<'a> {
    /// Notes the full names among the `phrases` of a text.
    pub fn add(&mut self, words: &Words<'a>, phrases: &[Range<usize>], usage: &Usage<'_>) {
        for run in phrases.iter().filter_map(|phrase| of_person(words, phrase)) {
            let is_plain = |at: usize| words[at].class != Class::Function || words.is_letter(at);
            if !(2..=MAX_NAME_LENGTH).contains(&run.len()) || !run.clone().all(is_plain) {
                continue;
            }
            let ends = [run.start, run.end - 1];
            if ends
                .iter()
                .any(|&at| usage.is_common(words.word(at)) || !is_capitalised(words.written(at..at + 1)))
            {
                continue;
            }
            let name = Name::at(words, run.clone());
            for at in ends {
                let full = FullName { name: name.clone(), is_surname: at > run.start };
                let known = self.0.entry(words.written(at..at + 1)).or_insert(Some(full));
                known.take_if(|known| known.name.key != name.key);
            }
        }
    }

    /// Whom a phrase is short for.
    pub fn find(&self, words: &Words, phrase: &Range<usize>) -> Option<&FullName> {
        let run = of_person(words, phrase).filter(|run| run.len() == 1)?;
        self.0.get(words.written(run))?.as_ref()
    }
}

/// A phrase without its "Mr." or "Captain", if it may be a person's name.
fn of_person(words: &Words, phrase: &Range<usize>) -> Option<Range<usize>> {
    let is_title = |at: usize| matches!(words[at].class, Class::Honorific | Class::Abbreviation);
    let start = phrase.clone().find(|&at| !is_title(at))?;
    let before = phrase.start.checked_sub(1).map_or("", |before| words.word(before));
    (start > phrase.start || !NOT_BEFORE_PEOPLE.contains(&before)).then_some(start..phrase.end)
}
