//! The words that stand for a type or a property: those of its name, and those that the user describes it with.

use std::collections::BTreeMap;

use clewdb_storage::analyzer;
use foldhash::HashMap;

use crate::explore::akin;

/// What a word counts for that is only related to a term: "director" to "direct", and "screenwriter" to "write".
const RELATED: f32 = 0.85;
const COMPOUND: f32 = 0.7;
/// What a word of a description counts for, if no other description has it.
const DESCRIBED: f32 = 0.95;
/// A word of more descriptions than this tells none apart.
const MAX_SHARED: usize = 3;
/// What ontologies call the edge from a kind to a more general one, and what people call its sources.
const HIERARCHIES: [&str; 4] = ["is a", "isa", "sub class of", "subclass of"];
const SUBCLASSES: &str = "kinds, types, subtypes";
/// The past forms of English verbs that stemming does not join to the verb.
const IRREGULAR: &str = "\
    began:begin begun:begin born:birth bought:buy brought:bring built:build came:come children:child chose:choose \
    chosen:choose drawn:draw drew:draw driven:drive drove:drive flew:fly flown:fly gave:give given:give grew:grow \
    grown:grow held:hold kept:keep knew:know known:know led:lead lent:lend lost:lose made:make men:man met:meet \
    paid:pay people:person ran:run sang:sing seen:see sent:send shot:shoot sold:sell spent:spend spoke:speak \
    spoken:speak sung:sing taken:take taught:teach told:tell took:take went:go women:woman won:win written:write \
    wrote:write";

/// How the name of an edge type reads between its source and its target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Voice {
    /// `treats`
    Active,
    /// `made_by`
    Passive,
    /// `part_of`, which names the source.
    Of,
    /// `has_author` or `author`, which name the target.
    Noun,
}

/// Stems, each with how much it counts.
#[derive(Clone, Default)]
pub(super) struct Terms(pub Vec<(String, f32)>);

pub(super) struct Vocabulary<'a> {
    descriptions: &'a BTreeMap<String, String>,
    /// By stem, how many descriptions have it.
    uses: HashMap<String, usize>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(descriptions: &'a BTreeMap<String, String>) -> Self {
        let mut uses = HashMap::default();
        for stem in descriptions.values().flat_map(|description| stems(description)) {
            *uses.entry(stem).or_default() += 1;
        }
        Self { descriptions, uses }
    }

    pub fn terms(&self, name: &str) -> Terms {
        let mut terms = Vec::from_iter(stems(&spaced(name)).into_iter().map(|stem| (stem, 1.0)));
        if let Some(description) = self.descriptions.get(name) {
            for stem in stems(description).into_iter().filter(|stem| self.uses[stem] <= MAX_SHARED) {
                let weight = DESCRIBED / self.uses[&stem] as f32;
                terms.push((stem, weight));
            }
        } else if is_hierarchy(name) {
            terms.extend(stems(SUBCLASSES).into_iter().map(|stem| (stem, COMPOUND)));
        }
        Terms(terms)
    }

    /// The words of a name, and its description.
    pub fn wording(&self, name: &str) -> String {
        self.descriptions.get(name).cloned().unwrap_or_else(|| spaced(name))
    }
}

impl Terms {
    /// How surely a word with this `stem` stands for them, up to 1.
    pub fn fit(&self, stem: &str) -> f32 {
        self.0.iter().map(|(term, weight)| weight * likeness(term, stem)).fold(0.0, f32::max)
    }

    /// The same for the name of a property, which is often cut short, as `elev` is.
    pub fn fit_abbreviated(&self, stem: &str) -> f32 {
        let cut = self.0.iter().filter(|(term, _)| term.len() >= 3 && stem.starts_with(term));
        cut.map(|(_, weight)| weight * RELATED).fold(self.fit(stem), f32::max)
    }
}

fn likeness(term: &str, stem: &str) -> f32 {
    let is_last_part =
        |at: usize| stem.get(at..).is_some_and(|part| part.get(..4) == term.get(..4) && akin(term, part));
    if term == stem {
        1.0
    } else if akin(term, stem) {
        RELATED
    } else if term.len() >= 4 && (3..stem.len()).any(is_last_part) {
        COMPOUND
    } else {
        0.0
    }
}

pub(super) fn is_hierarchy(edge_type: &str) -> bool {
    HIERARCHIES.contains(&spaced(edge_type).as_str())
}

/// The stem of a folded word.
pub(super) fn stem(word: &str) -> String {
    let mut pairs = IRREGULAR.split_whitespace().filter_map(|pair| pair.split_once(':'));
    analyzer::term(pairs.find(|&(form, _)| form == word).map_or(word, |(_, plain)| plain))
}

/// The distinct stems of the words that are no stop words.
fn stems(text: &str) -> Vec<String> {
    let mut all = Vec::new();
    analyzer::words(text, |bytes| {
        let word = text[bytes].to_lowercase();
        if !analyzer::is_stop_word(&word) {
            all.push(stem(&word));
        }
    });
    all.sort();
    all.dedup();
    all
}

/// The words of a name such as `hasPhenotype`, `DIRECTED_BY` or `https://schema.org/author`, in lower case.
fn spaced(name: &str) -> String {
    let local = if name.contains("://") { name.rsplit(['/', '#']).next().unwrap_or(name) } else { name };
    let mut words = String::new();
    let mut after_lower = false;
    for c in local.chars() {
        if after_lower && c.is_uppercase() {
            words.push(' ');
        }
        words.push(if c.is_alphanumeric() { c } else { ' ' });
        after_lower = c.is_lowercase();
    }
    words.to_lowercase()
}

impl Voice {
    pub fn of(edge_type: &str) -> Self {
        let name = spaced(edge_type);
        let is_verb = |word: &str| word.ends_with('s') || word.ends_with("ed");
        let mut content = name.split_whitespace().filter(|word| !analyzer::is_stop_word(word));
        if name.ends_with(" by") {
            Self::Passive
        } else if name.ends_with(" of") || is_hierarchy(edge_type) {
            Self::Of
        } else if !name.starts_with("has ")
            && content.next_back().is_some_and(is_verb)
            && content.next().is_none()
        {
            Self::Active
        } else {
            Self::Noun
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_read_in_any_convention() {
        for name in ["hasPhenotype", "HAS_PHENOTYPE", "https://example.org/terms#has-phenotypes"] {
            assert_eq!(stems(&spaced(name)), ["phenotyp"]);
        }
    }

    #[test]
    fn other_forms_and_compounds_of_a_word_fit_its_type() {
        let terms = Vocabulary::new(&BTreeMap::new()).terms("written_by");
        assert!(["wrote", "writers", "songwriter"].iter().all(|word| terms.fit(&stem(word)) >= COMPOUND));
        assert_eq!(terms.fit("wrist"), 0.0);
    }
}
