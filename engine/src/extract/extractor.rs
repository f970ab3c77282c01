//! What a model or the program finds in a chunk, and how that becomes the chunk's facts.

use super::facts::{Detail, Facts, Name, Relation};

/// The most bytes that are kept of a type or a relation's phrase, and of a description.
const MAX_LABEL_LENGTH: usize = 240;
const MAX_DESCRIPTION_LENGTH: usize = 1000;

/// Finds entities and relations in text, for [`Options::extractor`](crate::Options::extractor).
///
/// Clew does the rest: chunking, merging spellings, keeping track of sources, and forgetting. It calls the
/// extractor from up to `concurrency` threads at once, and never while it holds the write lock.
pub trait Extractor: Send + Sync {
    /// Tells it from other extractors. Under another name, EXTRACT reads every document again.
    fn name(&self) -> &str;

    /// What one chunk says. After an error the chunk is reported, and tried again by the next EXTRACT.
    fn extract(&self, passage: Passage<'_>) -> Result<Extraction, Box<dyn std::error::Error + Send + Sync>>;
}

impl std::fmt::Debug for dyn Extractor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Extractor").field(&self.name()).finish()
    }
}

/// A chunk of a document.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Passage<'a> {
    /// The document's id.
    pub document: &'a str,
    /// The document's title.
    pub title: Option<&'a str>,
    /// The chunk's text.
    pub text: &'a str,
}

/// The entities and relations of one [`Passage`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extraction {
    pub(super) entities: Vec<[String; 3]>,
    pub(super) relations: Vec<[String; 3]>,
}

impl Extraction {
    /// One that holds nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an entity. Its type and its description may be empty.
    pub fn entity(&mut self, name: &str, kind: &str, description: &str) -> &mut Self {
        self.entities.push([name, kind, description].map(str::to_owned));
        self
    }

    /// Adds a relation, such as "directed by", between two names. They become entities too.
    pub fn relation(&mut self, source: &str, phrase: &str, target: &str) -> &mut Self {
        self.relations.push([source, phrase, target].map(str::to_owned));
        self
    }

    /// The facts of a chunk that is `about` these names, and the relations that cannot stand in a graph: those with
    /// no phrase, with an end that is no name, or with the same name at both ends.
    pub(super) fn into_facts(self, mut about: Vec<Name>) -> (Facts, Vec<String>) {
        about.extend(about.iter().map(|subject| name(&subject.spelling)).collect::<Vec<_>>());
        let mut mentions = vec![];
        let mut details = vec![];
        let mut relations = vec![];
        let mut unusable = vec![];
        for [spelling, kind, description] in &self.entities {
            let name = name(spelling);
            let description = clipped(description, MAX_DESCRIPTION_LENGTH);
            details.push(Detail { key: name.key.clone(), kind: label(kind), description });
            mentions.push(name);
        }
        for triple in &self.relations {
            let source = name(&triple[0]);
            let phrase = label(&triple[1]);
            let target = name(&triple[2]);
            if phrase.is_empty() || source.key == target.key || !source.is_usable() || !target.is_usable() {
                unusable.push(format!("{triple:?}"));
                continue;
            }
            relations.push(Relation { source: source.key.clone(), phrase, target: target.key.clone() });
            mentions.extend([source, target]);
        }
        (Facts::new(about, mentions, relations).with_details(details), unusable)
    }
}

/// Models write "the Beatles", "Beatles" and "The_Beatles" by turns.
fn name(spelling: &str) -> Name {
    let is_slug = spelling.starts_with(char::is_uppercase) && spelling.contains(char::is_lowercase);
    let spelling = if is_slug { spelling.replace('_', " ") } else { spelling.to_owned() };
    let article = spelling.trim().split_once(' ').filter(|(first, _)| first.eq_ignore_ascii_case("the"));
    Name::new(article.map_or(&spelling, |(_, rest)| rest))
}

/// "WORKS_AT" and "works at" are one label.
fn label(text: &str) -> String {
    clipped(&text.replace('_', " ").to_lowercase(), MAX_LABEL_LENGTH)
}

fn clipped(text: &str, most: usize) -> String {
    text[..text.floor_char_boundary(most)].split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_merge_and_an_end_that_was_not_listed_is_added() {
        let mut found = Extraction::new();
        found.entity("The_Tide_Mill", "Building", "A mill.").relation("tide mill", "BUILT_BY", "Ada Vané");
        found.relation("Tide Mill", "is", "the Tide Mill").relation("Tide Mill", "costs", "$");
        let (facts, unusable) = found.into_facts(vec![Name::new("The Tide Mill")]);
        let keys: Vec<_> = facts.names().map(|name| name.key.as_str()).collect();
        assert_eq!(keys, ["the tide mill", "tide mill", "ada vane"]);
        assert_eq!(
            (facts.relations[0].phrase.as_str(), facts.details[0].kind.as_str()),
            ("built by", "building")
        );
        assert_eq!((facts.relations.len(), unusable.len()), (1, 2));
    }
}
