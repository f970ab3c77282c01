//! What an extractor says of one chunk. Facts are stored with the chunk, so it can be taken back exactly.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashSet;

use crate::text::words::Words;

/// A longer key, in bytes, is a sentence and names nothing.
const MAX_KEY_LENGTH: usize = 240;

/// One spelling of an entity's name. Spellings with the same key are the same entity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Name {
    /// Its words without case, accents or punctuation.
    pub key: String,
    pub spelling: String,
}

impl Name {
    pub fn new(spelling: &str) -> Self {
        Self { key: Words::new(spelling).into_key(), spelling: on_one_line(spelling) }
    }

    /// Whether it has a word, and not too many.
    pub fn is_usable(&self) -> bool {
        (1..=MAX_KEY_LENGTH).contains(&self.key.len())
    }

    /// The name that a run of `words` spells.
    pub fn at(words: &Words, run: Range<usize>) -> Self {
        Self { key: words.key(run.clone()).to_owned(), spelling: on_one_line(words.written(run)) }
    }
}

fn on_one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        line.push_str(if line.is_empty() { "" } else { " " });
        line.push_str(word);
    }
    line
}

/// Orders the spellings of one name, the best first: with capitals but not shouting, compact, and with its accents.
/// It looks at the spelling alone, so the choice does not depend on which came first.
pub(crate) fn preference(spelling: &str) -> impl Ord {
    let shouts = !spelling.contains(char::is_lowercase) && spelling.len() > 5;
    let capitals =
        spelling.split(' ').filter(|word| word.len() > 3 && word.contains(char::is_uppercase)).count();
    (
        !spelling.contains(char::is_uppercase),
        shouts,
        Reverse(capitals),
        spelling.chars().count(),
        Reverse(spelling),
    )
}

/// Something that a chunk says of two entities, which are given by their keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Relation {
    pub source: String,
    pub phrase: String,
    pub target: String,
}

/// What a chunk says an entity is. Either part may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Detail {
    pub key: String,
    pub kind: String,
    pub description: String,
}

/// The entities and relations of one chunk. No key occurs twice among its names.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Facts {
    /// The names of what the chunk is about, the main one first. Other chunks are searched for them.
    pub about: Vec<Name>,
    /// The other names in it.
    pub mentions: Vec<Name>,
    /// Sorted and distinct, and only between the names above.
    pub relations: Vec<Relation>,
    /// At most one for each name above.
    pub details: Vec<Detail>,
    pub summary: Option<String>,
}

impl Facts {
    /// Drops repeats, names with no word or too many, and relations whose ends are not among the names.
    pub fn new(mut about: Vec<Name>, mut mentions: Vec<Name>, mut relations: Vec<Relation>) -> Self {
        let mut keys = HashSet::default();
        let kept: Vec<bool> =
            about.iter().chain(&mentions).map(|name| name.is_usable() && keys.insert(&name.key)).collect();
        relations.retain(|relation| keys.contains(&relation.source) && keys.contains(&relation.target));
        relations.sort_unstable();
        relations.dedup();
        let mut kept = kept.into_iter();
        about.retain(|_| kept.next() == Some(true));
        mentions.retain(|_| kept.next() == Some(true));
        Self { about, mentions, relations, ..Self::default() }
    }

    /// Keeps, for each of its names, the first detail that says anything.
    pub fn with_details(self, mut details: Vec<Detail>) -> Self {
        let mut open: HashSet<&str> = self.names().map(|name| name.key.as_str()).collect();
        details.retain(|Detail { key, kind, description }| {
            !(kind.is_empty() && description.is_empty()) && open.remove(key.as_str())
        });
        Self { details, ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.about.iter().chain(&self.mentions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_spelling_has_capitals_and_accents_and_does_not_shout() {
        let spellings =
            ["port helene", "PORT HÉLÈNE", "Port Helene", "Port Hélène", "Port hélène", "Port - Hélène"];
        assert_eq!(spellings.into_iter().min_by_key(|spelling| preference(spelling)), Some("Port Hélène"));
    }
}
