//! What the user knows about names and the text does not say: aliases, namesakes and an ontology.
//!
//! All three rewrite the facts of one chunk before they are stored, so the graph stays a function of its documents.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::facts::{Detail, Facts, Name, Relation};
use super::ontology::{Ontology, Term};
use crate::documents::Document;
use crate::formats::{ReadOptions, as_text};
use crate::settings::Settings;
use crate::text::words::Words;
use crate::{Code, Error, Result};

/// The phrase from an entity to its class, and from a class to its parent.
const IS_A: &str = "is a";

#[derive(Default)]
pub(super) struct Vocabulary {
    /// By key, the name that each alias stands for in the end.
    aliases: HashMap<String, Name>,
    /// By key, what tells the bearers of a name apart.
    namesakes: HashMap<String, String>,
    pub ontology: Ontology,
    /// By key, the spellings that are looked for in the text, since an extractor may pass over them.
    sought: HashMap<String, String>,
    /// The most words in one of those.
    longest: usize,
}

impl Vocabulary {
    pub fn new(settings: &Settings) -> Result<Self> {
        let mut vocabulary = Self::default();
        if !settings.extraction.ontology.is_empty() {
            let path = Path::new(&settings.extraction.ontology);
            let options = ReadOptions::new(&settings.files)?;
            vocabulary.ontology = Ontology::read(path, settings.extraction.ontology_similarity, &options)?;
        }
        let invalid = |message: String| Error::new(Code::InvalidSetting, message);
        let name = |spelling: &String| {
            Some(Name::new(spelling)).filter(Name::is_usable).ok_or_else(|| {
                invalid(format!("{spelling:?} cannot be a name"))
                    .with_help("a name has a word, and at most 240 bytes")
            })
        };
        let mut sought = Vec::new();
        for (alias, meant) in &settings.extraction.aliases {
            let alias = name(alias)?;
            vocabulary.aliases.insert(alias.key.clone(), name(meant)?);
            sought.push(alias);
        }
        let direct = vocabulary.aliases.clone();
        let next = |name: &&Name| direct.get(&name.key).filter(|next| next.key != name.key);
        for (alias, meant) in &mut vocabulary.aliases {
            let chain: Vec<_> =
                std::iter::successors(direct.get(alias), next).take(direct.len() + 2).collect();
            if chain.len() > direct.len() + 1 {
                return Err(invalid(format!("the aliases of {:?} go round in a circle", meant.spelling))
                    .with_help("map each alias to the one name that should stay"));
            }
            *meant = chain[chain.len() - 1].clone();
        }
        for (shared, by) in &settings.extraction.namesakes {
            vocabulary.namesakes.insert(name(shared)?.key, by.clone());
        }
        let individuals = vocabulary.ontology.terms.iter().filter(|term| !term.is_class);
        sought.extend(individuals.flat_map(|term| term.labels.clone()));
        vocabulary.longest = sought.iter().map(|name| Words::new(&name.spelling).len()).max().unwrap_or(0);
        vocabulary.sought = sought.into_iter().rev().map(|name| (name.key, name.spelling)).collect();
        Ok(vocabulary)
    }

    /// The facts of a chunk with this `text`, in the user's terms.
    pub fn apply(&self, mut facts: Facts, text: &str, document: &Document) -> Facts {
        if self.aliases.is_empty() && self.namesakes.is_empty() && self.ontology.terms.is_empty() {
            return facts;
        }
        facts.mentions.extend(self.sought_in(text));
        let Facts { mut about, mut mentions, mut relations, details, summary } = facts;
        let details_by_key: HashMap<&str, &Detail> =
            details.iter().map(|detail| (detail.key.as_str(), detail)).collect();
        let mut keys = HashMap::default();
        let mut details = Vec::new();
        let mut lineage = Lineage::default();
        for name in about.iter_mut().chain(&mut mentions).filter(|name| name.is_usable()) {
            let old = name.key.clone();
            let ontology = &self.ontology;
            let mut detail =
                details_by_key.get(old.as_str()).map_or_else(Detail::default, |&detail| detail.clone());
            self.unalias(name);
            let term = ontology.exactly(true, &name.key).or_else(|| ontology.find(false, &name.key));
            let mut classes: Vec<&Term> =
                term.iter().flat_map(|term| &term.parents).map(|&at| &ontology.terms[at]).collect();
            if let Some(term) = term {
                *name = term.name.clone();
            }
            if term.is_none_or(|term| !term.is_class) {
                if classes.is_empty() {
                    classes.extend(ontology.find(true, &Name::new(&detail.kind).key));
                }
                detail.kind = classes.first().map_or(detail.kind, |class| class.name.spelling.to_lowercase());
            }
            self.tell_apart(name, &detail.kind, document);
            self.unalias(name);
            lineage.climb(ontology, name, classes);
            details.push(Detail { key: name.key.clone(), ..detail });
            keys.insert(old, name.key.clone());
        }
        for end in relations.iter_mut().flat_map(|Relation { source, target, .. }| [source, target]) {
            *end = keys.get(end).unwrap_or(end).clone();
        }
        relations.extend(lineage.relations);
        relations.retain(|relation| relation.source != relation.target);
        mentions.extend(lineage.classes);
        Facts { summary, ..Facts::new(about, mentions, relations).with_details(details) }
    }

    fn unalias(&self, name: &mut Name) {
        if let Some(meant) = self.aliases.get(&name.key) {
            meant.clone_into(name);
        }
    }

    /// Qualifies a namesake: "Mercury (planet)". With nothing to go by, the name stays bare.
    fn tell_apart(&self, name: &mut Name, kind: &str, document: &Document) {
        let mark = match self.namesakes.get(&name.key).map(String::as_str) {
            None => None,
            Some("document") => Some(document.id.as_str().into()),
            Some("type") => Some(kind.into()),
            Some(property) => document.properties.get(property).and_then(as_text),
        };
        if let Some(mark) = mark.filter(|mark| !mark.is_empty()) {
            // The end of a long path says most.
            let mark = &mark[mark.ceil_char_boundary(mark.len().saturating_sub(120))..];
            *name = Name::new(&format!("{} ({mark})", name.spelling));
        }
    }

    /// By longest match. A spelling with capitals must be written just so, or "US" would be found in "join us".
    fn sought_in(&self, text: &str) -> Vec<Name> {
        let words = Words::new(text);
        let mut found = Vec::new();
        let mut start = 0;
        while start < words.len() {
            let is_sought = |&end: &usize| {
                self.sought.get(words.key(start..end)).is_some_and(|spelling| {
                    !spelling.contains(char::is_uppercase)
                        || spelling.trim_matches(|c: char| !c.is_alphanumeric())
                            == Name::at(&words, start..end).spelling
                })
            };
            let end = (start + 1..=words.len().min(start + self.longest)).rfind(is_sought);
            found.extend(end.map(|end| Name::at(&words, start..end)));
            start = end.unwrap_or(start + 1);
        }
        found
    }
}

/// The classes above a chunk's entities.
#[derive(Default)]
struct Lineage {
    classes: Vec<Name>,
    relations: Vec<Relation>,
    seen: HashSet<String>,
}

impl Lineage {
    fn climb(&mut self, ontology: &Ontology, name: &Name, classes: Vec<&Term>) {
        let mut open: Vec<_> = classes.into_iter().map(|class| (name, class)).collect();
        while let Some((child, class)) = open.pop() {
            let source = child.key.clone();
            let target = class.name.key.clone();
            self.relations.push(Relation { source, phrase: IS_A.to_owned(), target });
            if self.seen.insert(class.name.key.clone()) {
                self.classes.push(class.name.clone());
                open.extend(class.parents.iter().map(|&at| (&class.name, &ontology.terms[at])));
            }
        }
    }
}
