//! The languages beside English: how a text shows that it is in one, and how its words are stemmed.

use std::ops::{BitAnd, BitOr, RangeInclusive};
use std::sync::LazyLock;

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};

use super::Form;
use super::spelling::{LONGEST_TERM, fold, unify_scripts};

/// How many words of a text tell its language.
const SAMPLE_WORDS: usize = 200;
/// So many English function words, before any of another language, settle it.
const ENGLISH_AT: usize = 3;
/// The fewest letters in a part of a word such as "Hafenverwaltung".
const SHORTEST_PART: usize = 4;
/// The letters that Hebrew joins to the start of a word: "and", "the", "that" and the prepositions.
const HEBREW_PREFIXES: [char; 7] = ['ו', 'ה', 'ש', 'ב', 'כ', 'ל', 'מ'];

struct Rules {
    code: &'static str,
    /// Hebrew has none.
    snowball: Option<Algorithm>,
    /// Its letters, if no other of these languages has them. The others are known by their function words.
    script: Option<RangeInclusive<char>>,
    /// Whether it writes compound nouns as one word.
    joins_nouns: bool,
}

const fn latin(code: &'static str, snowball: Algorithm, joins_nouns: bool) -> Rules {
    Rules { code, snowball: Some(snowball), script: None, joins_nouns }
}

const fn own_script(code: &'static str, snowball: Option<Algorithm>, letters: RangeInclusive<char>) -> Rules {
    Rules { code, snowball, script: Some(letters), joins_nouns: false }
}

static RULES: [Rules; 18] = [
    latin("da", Algorithm::Danish, true),
    latin("de", Algorithm::German, true),
    latin("es", Algorithm::Spanish, false),
    latin("fi", Algorithm::Finnish, true),
    latin("fr", Algorithm::French, false),
    latin("hu", Algorithm::Hungarian, true),
    latin("it", Algorithm::Italian, false),
    latin("nl", Algorithm::Dutch, true),
    latin("no", Algorithm::Norwegian, true),
    latin("pt", Algorithm::Portuguese, false),
    latin("ro", Algorithm::Romanian, false),
    latin("sv", Algorithm::Swedish, true),
    latin("tr", Algorithm::Turkish, false),
    own_script("ar", Some(Algorithm::Arabic), '\u{621}'..='\u{6d3}'),
    own_script("el", Some(Algorithm::Greek), '\u{386}'..='\u{3ce}'),
    own_script("he", None, 'א'..='ת'),
    own_script("ru", Some(Algorithm::Russian), '\u{400}'..='\u{4ff}'),
    own_script("ta", Some(Algorithm::Tamil), '\u{b80}'..='\u{bff}'),
];

/// By word in lower case, the languages that have it as a function word, and whether English does.
static FUNCTION_WORDS: LazyLock<HashMap<&str, (Languages, bool)>> = LazyLock::new(|| {
    let mut all = HashMap::<&str, (Languages, bool)>::default();
    for language in Language::all() {
        for word in stop_words::lookup(language.rules().code).unwrap_or_default() {
            let (languages, _) = all.entry(word).or_default();
            *languages = *languages | language.into();
        }
    }
    for word in stop_words::lookup("en").unwrap_or_default() {
        all.entry(word).or_default().1 = true;
    }
    all
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Language(usize);

impl Language {
    pub const COUNT: usize = RULES.len();

    /// A number below [`Self::COUNT`].
    pub fn index(self) -> usize {
        self.0
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..RULES.len()).map(Self)
    }

    fn rules(self) -> &'static Rules {
        &RULES[self.0]
    }

    /// The term that every text in this language is indexed under, and that its stems start with.
    pub fn tag(self) -> String {
        format!("{}:", self.rules().code)
    }

    /// A word in lower case, if it may be one of this language.
    fn lower_case(self, word: &str) -> Option<String> {
        let is_own =
            |c: char| self.rules().script.as_ref().map_or(c < '\u{250}', |letters| letters.contains(&c));
        if word.len() > LONGEST_TERM
            || !word.starts_with(is_own)
            || word.contains(|c: char| c.is_ascii_digit())
        {
            return None;
        }
        let lower = match self.rules().code {
            "tr" => word.replace('I', "ı").replace('İ', "i").to_lowercase(),
            "ru" => word.to_lowercase().replace('ё', "е"),
            "ar" | "he" => unify_scripts(fold(word)),
            _ => word.to_lowercase(),
        };
        Some(lower.replace('\u{ad}', "")).filter(|lower| lower.chars().nth(2).is_some())
    }

    /// The folded stems of a word in lower case. Only Hebrew has several, as its prefixes are ordinary letters too.
    fn plain_stems(self, lower: &str) -> Vec<String> {
        if let Some(algorithm) = self.rules().snowball {
            return vec![fold(&Stemmer::create(algorithm).stem(lower))];
        }
        let shorter = std::iter::successors(lower.strip_prefix(HEBREW_PREFIXES), |rest| {
            rest.strip_prefix(HEBREW_PREFIXES)
        });
        let shorter = shorter.take(3).filter(|rest| rest.chars().count() >= 3);
        std::iter::once(lower).chain(shorter).map(str::to_owned).collect()
    }

    /// A stem backwards, so that a prefix finds the last part of a compound noun.
    fn reversed(self, stem: &str) -> String {
        format!("{}<{}", self.rules().code, String::from_iter(stem.chars().rev()))
    }

    /// Shows `visit` the terms that `word` is indexed under in a text of this language.
    pub fn stems(self, word: &str, mut visit: impl FnMut(String)) {
        for stem in self.lower_case(word).iter().flat_map(|lower| self.plain_stems(lower)) {
            visit(self.tag() + &stem);
            if self.rules().joins_nouns && stem.len() >= 2 * SHORTEST_PART {
                visit(self.reversed(&stem));
            }
        }
    }

    /// Shows `visit` the forms that a text of this language may have the `word` of a query in.
    pub(super) fn query_forms(self, word: &str, mut visit: impl FnMut(Form)) {
        let Some(lower) = self.lower_case(word) else { return };
        // A stemmer may cut a bare noun shorter than it cuts its other forms.
        let whole = fold(&lower);
        visit(Form::One(self.tag() + &whole));
        let may_be_part = self.rules().joins_nouns
            && whole.len() >= SHORTEST_PART
            && !Languages::from(self).has_function_word(&lower);
        for stem in self.plain_stems(&lower) {
            visit(Form::One(self.tag() + &stem));
            if may_be_part {
                let is_long = stem.len() >= SHORTEST_PART;
                visit(Form::Prefix(self.tag() + if is_long { &stem } else { &whole }));
                if is_long {
                    visit(Form::Prefix(self.reversed(&stem)));
                }
            }
        }
    }
}

/// Some languages other than English.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Languages(u32);

impl Languages {
    /// Those of a text: each whose script it uses, and those that most of its function words belong to.
    pub fn of(text: &str) -> Self {
        // One word such as "de" or "van" is mostly part of a name.
        Self::by_script(text) | Self::by_function_words(text, 2)
    }

    /// The same for a text too short to have many function words.
    pub fn of_question(text: &str) -> Self {
        Self::by_script(text) | Self::by_function_words(text, 1)
    }

    pub(crate) fn by_script(text: &str) -> Self {
        let mut found = Self::default();
        if text.is_ascii() {
            return found;
        }
        for c in text.chars().filter(|c| ('\u{386}'..='\u{bff}').contains(c)) {
            let has = |language: &Language| {
                language.rules().script.as_ref().is_some_and(|script| script.contains(&c))
            };
            found = found | Language::all().filter(has).collect();
        }
        found
    }

    fn by_function_words(text: &str, least: usize) -> Self {
        let (mut votes, mut english, mut seen) = ([0; RULES.len()], 0, Vec::new());
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        for word in words.take(SAMPLE_WORDS) {
            // Initials, variables and abbreviations are no function words.
            if word.len() < 2 || word.len() > 12 || word.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
            {
                continue;
            }
            let Some((&word, &(languages, is_english))) = FUNCTION_WORDS.get_key_value(&*word.to_lowercase())
            else {
                continue;
            };
            if seen.contains(&word) {
                continue;
            }
            seen.push(word);
            english += usize::from(is_english);
            if english == ENGLISH_AT && seen.len() == english && languages.is_empty() {
                return Self::default();
            }
            languages.iter().for_each(|language| votes[language.0] += 1);
        }
        let most = votes.into_iter().max().unwrap_or_default();
        if most < least || most <= english {
            return Self::default();
        }
        Language::all().filter(|language| votes[language.0] == most).collect()
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether one of them has this word, in lower case, as an article, a pronoun or the like.
    pub fn has_function_word(self, lower: &str) -> bool {
        !self.is_empty()
            && FUNCTION_WORDS.get(lower).is_some_and(|&(languages, _)| !(languages & self).is_empty())
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Language> {
        let count = (u32::BITS - self.0.leading_zeros()) as usize;
        (0..count).filter(move |at| self.0 & 1 << at != 0).map(Language)
    }
}

impl From<Language> for Languages {
    fn from(language: Language) -> Self {
        Self(1 << language.0)
    }
}

impl FromIterator<Language> for Languages {
    fn from_iter<I: IntoIterator<Item = Language>>(languages: I) -> Self {
        languages.into_iter().map(Self::from).fold(Self::default(), BitOr::bitor)
    }
}

impl BitOr for Languages {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Languages {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_known_by_its_script_or_its_function_words() {
        for (text, codes) in [
            ("Der Zug kommt heute nicht, weil es schneit.", "de"),
            ("Les bateaux sont arrivés au port.", "fr"),
            ("Bugün hava çok güzel ve deniz sakin.", "tr"),
            ("The mill (мельница) is old.", "ru"),
            ("It was built by Jan van der Aa for the town.", ""),
            ("Charles de Gaulle", ""),
        ] {
            assert_eq!(
                String::from_iter(Languages::of(text).iter().map(|language| language.rules().code)),
                codes,
                "{text}"
            );
        }
    }
}
