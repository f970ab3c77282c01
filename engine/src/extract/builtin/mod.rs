//! The extractor that needs no model: pure functions from a document's text to the [`Facts`] of its chunks.
//!
//! [`Words`] has the capitals and punctuation, `phrases` finds names in them, `subject` tells what a passage is
//! about, and `relations` what it says of two names. Nothing here sees another document or any statistic, so the
//! facts of a document are the same in every database. Only [`titles_in`] takes the other documents' titles.

mod phrases;
mod relations;
mod short_names;
mod subject;
mod usage;

use std::ops::Range;
use std::sync::LazyLock;

use clewdb_storage::analyzer::Languages;
pub(crate) use phrases::Known;
use regex::Regex;

use self::short_names::ShortNames;
use self::usage::Usage;
use super::facts::{Facts, Name};
use crate::documents::Document;
use crate::documents::metadata;
use crate::documents::places;
use crate::text::address::without_addresses;
use crate::text::outline::Outline;
use crate::text::pattern::compile;
use crate::text::words::{Gap, Words};

/// How many sentences at the start of a document may define its subject.
const OPENING_SENTENCES: usize = 3;

/// How many chunks are read together, to see how their document writes its words. It bounds the memory.
const READ_TOGETHER: usize = 256;

/// The facts of a document's `chunks`. The first name that the first chunk is about is the document's subject.
pub(crate) fn facts(document: &Document, chunks: &[Range<usize>]) -> Vec<Facts> {
    let outline = Outline::of(&document.text, &document.layout);
    if document.layout.definitions.is_some() {
        return chunks.iter().map(|chunk| of_code(document, &outline, chunk)).collect();
    }
    let aliases = metadata::texts(&document.properties, metadata::ALIASES);
    let mut of_document: Vec<Name> =
        document.title.iter().flat_map(|title| subject::of_title(title)).collect();
    of_document.extend(aliases.iter().map(|alias| Name::new(alias)));
    let languages = Languages::of(&document.text[..document.text.floor_char_boundary(4096)]);
    let mut all = Vec::new();
    for together in chunks.chunks(READ_TOGETHER) {
        let texts = Vec::from_iter(
            together.iter().map(|chunk| without_markup(&outline.prose(&document.text, chunk.clone()))),
        );
        let words = Vec::from_iter(texts.iter().map(|text| Words::in_languages(text, languages)));
        let usage = Usage::of(&words);
        let phrases = Vec::from_iter(words.iter().map(|words| phrases::phrases(words, &usage)));
        let mut short_names = ShortNames::default();
        for (words, phrases) in words.iter().zip(&phrases) {
            short_names.add(words, phrases, &usage);
        }
        for ((text, words), phrases) in texts.iter().zip(&words).zip(&phrases) {
            let mut about = of_document.clone();
            about.extend(subjects(text, words, phrases, &usage, all.is_empty()));
            if all.is_empty() && document.title.is_none() {
                if about.is_empty() {
                    about.extend(subject::recurring(words, phrases));
                }
                of_document.extend(about.first().cloned());
            }
            all.push(of_prose(about, words, phrases, &short_names));
        }
    }
    all
}

/// A chunk of code is about the definition that it opens. Its other words are keywords as often as names.
fn of_code(document: &Document, outline: &Outline, chunk: &Range<usize>) -> Facts {
    let section =
        outline.section_at(places::body_start(document, chunk)).map(|place| &outline.sections[place]);
    // A title with a space, such as "impl Boat", defines nothing.
    let defined =
        section.filter(|section| section.bytes.start >= chunk.start && !section.title.contains(' '));
    Facts::new(Vec::from_iter(defined.map(|section| Name::new(&section.title))), Vec::new(), Vec::new())
}

fn of_prose(
    about: Vec<Name>,
    words: &Words,
    phrases: &[Range<usize>],
    short_names: &ShortNames<'_>,
) -> Facts {
    let mut relations = relations::relations(words, phrases, about.first().map(|name| name.key.as_str()));
    let mut mentions = Vec::new();
    let mut parts = Vec::new();
    for phrase in phrases {
        let full = short_names.find(words, phrase);
        if let Some(full) = full {
            let ends = relations.iter_mut().flat_map(|relation| [&mut relation.source, &mut relation.target]);
            ends.filter(|end| *end == words.key(phrase.clone()))
                .for_each(|end| end.clone_from(&full.name.key));
            mentions.push(full.name.clone());
        }
        if full.is_none_or(|full| !full.is_surname) {
            mentions.push(Name::at(words, phrase.clone()));
            parts.extend(phrases::parts(words, phrase.clone()).into_iter().map(|run| Name::at(words, run)));
        }
    }
    mentions.append(&mut parts);
    relations.retain(|relation| relation.source != relation.target);
    Facts::new(about, mentions, relations)
}

/// The words of an address are no names, and a change of emphasis does not end one.
fn without_markup(text: &str) -> String {
    static EMPHASIS: LazyLock<Regex> = LazyLock::new(|| compile(r"\b\*+ \*+\b"));
    let text = without_addresses(text);
    if text.contains("* *") { EMPHASIS.replace_all(&text, " ").into_owned() } else { text }
}

/// The chunk's headings, and what its paragraphs open by defining.
fn subjects(
    text: &str,
    words: &Words,
    phrases: &[Range<usize>],
    usage: &Usage<'_>,
    opens_document: bool,
) -> Vec<Name> {
    let mut names = Vec::new();
    let mut first_paragraph = opens_document;
    let mut offset = 0;
    let mut after_break = true;
    for line in text.split_inclusive('\n') {
        let start = words.partition_point(|word| word.bytes.start < offset);
        offset += line.len();
        let heading = line.strip_prefix('#').and_then(|rest| rest.trim_start_matches('#').strip_prefix(' '));
        if let Some(heading) = heading {
            // Without the section's number: "2.1 Tides".
            let numbered = heading.split_once(' ').filter(|(number, _)| {
                number.contains('.') && number.chars().all(|c| c == '.' || c.is_ascii_digit())
            });
            let heading = numbered.map_or(heading, |(_, rest)| rest).trim();
            names.extend(subject::of_title(heading).filter(|name| !usage.is_common_heading(name)));
        } else if after_break && words.get(start).is_some_and(|word| word.bytes.start < offset) {
            // Further down, "The result is a mess" defines nothing; only a proper name does.
            if std::mem::take(&mut first_paragraph) {
                names.extend(opening_subjects(words, start, phrases));
            } else {
                let defined = subject::defined(words, start, phrases);
                if defined.first().is_some_and(|name| is_proper(name, 2)) {
                    names.extend(defined);
                }
            }
        }
        after_break = heading.is_some() || line.trim().is_empty();
    }
    names.retain(|name| {
        let name_words = Words::new(&name.spelling);
        usage::tells_subject(&name_words, 0..name_words.len())
    });
    names
}

/// What a document opens by defining. A greeting or a remark may come first, so this reads on to a proper name.
fn opening_subjects(words: &Words, start: usize, phrases: &[Range<usize>]) -> Vec<Name> {
    let mut names = subject::defined(words, start, phrases);
    if names.first().is_some_and(|name| is_proper(name, 1)) {
        return names;
    }
    let later =
        (start + 1..words.len()).filter(|&at| words.gap(at) == Gap::Sentence).take(OPENING_SENTENCES - 1);
    let mut defined = later.map(|at| subject::defined(words, at, phrases));
    names.extend(
        defined.find(|names| names.first().is_some_and(|name| is_proper(name, 1))).unwrap_or_default(),
    );
    names
}

/// Whether a name has at least `least_words` words, none of them a common one.
fn is_proper(name: &Name, least_words: usize) -> bool {
    let name_words = Words::new(&name.spelling);
    name_words.len() >= least_words
        && !name_words.iter().any(|word| word.is_common() || word.gap == Gap::Other)
}

/// The titles that `text` spells out, by longest match. `known` answers for the set of all titles.
pub(crate) fn titles_in(text: &str, known: impl FnMut(&str) -> Known) -> Vec<Name> {
    let words = Words::new(text);
    phrases::titles(&words, known).into_iter().map(|run| Name::at(&words, run)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn facts(title: Option<&str>, chunks: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Facts> {
        let mut document = Document { title: title.map(str::to_owned), ..Document::default() };
        let mut ranges = Vec::new();
        for chunk in chunks {
            ranges.push(document.text.len()..document.text.len() + chunk.as_ref().len());
            document.text += &format!("{}\n\n", chunk.as_ref());
        }
        super::facts(&document, &ranges)
    }

    #[test]
    fn a_short_name_is_the_one_person_whom_its_document_names_so() {
        let chunks =
            ["We met Corwin Ashby, Ada Vane and Tom Vane.", "We thank Mr. Ashby and Vane, in Ashby."];
        let mentions = facts(Some("Trip"), chunks).remove(1).mentions;
        assert_eq!(
            Vec::from_iter(mentions.iter().map(|name| &name.spelling)),
            ["Corwin Ashby", "Vane", "Ashby"]
        );
    }

    #[test]
    fn code_and_the_function_words_of_other_languages_give_no_names() {
        for text in ["Run it:\n```\nx = True or None\n```", "Wenn Sie es anlegen, brauchen Sie das nicht."] {
            assert_eq!(facts(Some("Help"), [text])[0].mentions, []);
        }
    }

    fn about(title: Option<&str>, chunks: &[&str]) -> Vec<Vec<String>> {
        let keys = |facts: Facts| facts.about.into_iter().map(|name| name.key).collect();
        facts(title, chunks.iter().copied()).into_iter().map(keys).collect()
    }

    #[test]
    fn every_chunk_is_about_the_title_and_its_own_headings() {
        let chunks = ["# Ferries\nThey sail daily.", "## 2.1 Night service\n```sh\n# not a heading\n```"];
        assert_eq!(about(Some("Ferries"), &chunks), [vec!["ferries"], vec!["ferries", "night service"]]);
    }

    #[test]
    fn an_untitled_document_is_about_what_it_opens_by_defining() {
        assert_eq!(about(None, &["Heron is a film.", "The result is a mess."]), [["heron"], ["heron"]]);
    }

    #[test]
    fn markup_gives_no_names_and_splits_none() {
        let text = "It was built by **Maren** *Holt* for [us](https://x.example/Big_Stone?Ref=Home).";
        let mentions = facts(Some("Pier"), [text]).remove(0).mentions;
        assert_eq!(Vec::from_iter(mentions.iter().map(|name| &name.spelling)), ["Maren Holt"]);
    }

    #[test]
    fn a_remark_before_the_definition_does_not_hide_it() {
        assert_eq!(about(None, &["I copied this out for you. Heron is a film."]), [["heron"]]);
        assert_eq!(about(None, &["Thanks for asking.\n\nHeron is a film."]), [["heron"]]);
    }

    #[test]
    fn without_a_definition_it_is_about_the_name_that_recurs() {
        assert_eq!(about(None, &["In Leeds, Ada Vane flew. Crowds cheered Vane."]), [["ada vane"]]);
        assert_eq!(about(None, &["Boats left Leeds."]), [[""; 0]]);
    }

    #[test]
    fn a_later_paragraph_can_define_a_name_of_its_own() {
        let text = "Our staff.\n\nIvo Marsh is a pilot.";
        assert_eq!(about(Some("Staff"), &[text]), [["staff", "ivo marsh"]]);
    }

    proptest! {
        #[test]
        fn any_text_gives_names_whose_spelling_has_their_key(
            text in "(Ada|Vane|The|the|of|is|a|as|known|Sir|de|J|1901|é|天|ﷺ| | | | |\\. |, |\\(|\\)|-|'|\n|\n\n|# ){0,30}",
        ) {
            for facts in facts(None, [text.as_str()]) {
                for name in facts.about.iter().chain(&facts.mentions) {
                    prop_assert_eq!(&Name::new(&name.spelling).key, &name.key);
                }
            }
        }
    }
}
