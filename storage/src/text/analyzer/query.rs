//! The terms that a query searches for.

use foldhash::HashMap;

use super::split::{Token, camel_parts, split_tokens};
use super::{Languages, term};

/// One word or compound of a query, with the other forms in which a text may hold it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Term {
    /// Its [`term`].
    pub stem: String,
    /// A text counts by the best of the forms that it has, and not by their sum.
    pub forms: Vec<Form>,
    /// Whether it is a compound, whose words are terms too.
    pub is_compound: bool,
    languages: Languages,
}

/// Another way to hold a [`Term`].
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// This indexed term.
    One(String),
    /// All of these.
    All(Vec<String>),
    /// A longer term that starts with this. It counts half.
    Prefix(String),
}

impl From<String> for Term {
    fn from(stem: String) -> Self {
        Self { stem, ..Self::default() }
    }
}

impl Term {
    fn new(token: &str, is_compound: bool, languages: Languages) -> Self {
        let mut new_term = Self { stem: term(token), forms: Vec::new(), is_compound, languages };
        if !is_compound {
            new_term.add_forms(token);
        }
        new_term
    }

    fn add_forms(&mut self, word: &str) {
        for language in self.languages.iter() {
            language.query_forms(word, |form| self.add_form(form));
        }
    }

    /// Adds a form, unless it has it.
    pub fn add_form(&mut self, form: Form) {
        if !self.forms.contains(&form) && !matches!(&form, Form::One(stem) if *stem == self.stem) {
            self.forms.push(form);
        }
    }

    /// The indexed terms that each count as this one.
    pub fn equals(&self) -> impl Iterator<Item = &str> {
        let forms = self.forms.iter().filter_map(|form| match form {
            Form::One(stem) => Some(stem.as_str()),
            _ => None,
        });
        std::iter::once(self.stem.as_str()).chain(forms)
    }

    /// How the words start that may be this term, in lower case. Stemming is slow, so it pays to test that first.
    pub fn beginnings(&self) -> impl Iterator<Item = &[u8]> {
        self.equals().map(|indexed| {
            let stem = indexed.rsplit(':').next().unwrap_or_default().as_bytes();
            // Stemming may change the last two letters of a stem: "dying" becomes "die".
            &stem[..stem.len().saturating_sub(2).clamp(1, 4).min(stem.len())]
        })
    }
}

/// The terms under which a token may be indexed, in the languages that `query` was made for. The first is its [`term`].
pub fn indexed_terms(token: &str, query: &[Term]) -> Vec<String> {
    let mut terms = vec![term(token)];
    terms.extend(camel_parts(token).into_iter().map(term));
    for language in query.first().into_iter().flat_map(|first| first.languages.iter()) {
        language.stems(token, |stem| terms.push(stem));
    }
    terms
}

/// Whether a folded word says nothing of what a query is about: the commonest English words, and question words.
#[rustfmt::skip]
pub fn is_stop_word(folded: &str) -> bool {
    matches!(
        folded,
        "a" | "an" | "and" | "are" | "as" | "at" | "be" | "been" | "but" | "by" | "did" | "do" | "does" | "for"
            | "from" | "had" | "has" | "have" | "how" | "if" | "in" | "into" | "is" | "it" | "its" | "no" | "not"
            | "of" | "on" | "or" | "s" | "such" | "that" | "the" | "their" | "then" | "there" | "these" | "they"
            | "this" | "to" | "was" | "were" | "what" | "when" | "where" | "which" | "who" | "whom" | "whose"
            | "why" | "will" | "with"
    )
}

/// A stop word in capitals is a name, as in "WHO" and "Vitamin A", unless the whole query shouts.
fn is_skipped(query: &str, start: usize, word: &str) -> bool {
    if !is_stop_word(&word.to_ascii_lowercase()) {
        return false;
    }
    let is_name = match word {
        "AND" | "OR" | "NOT" | "S" => false,
        "A" => query[..start].trim_end().ends_with(char::is_alphanumeric),
        _ => word.bytes().all(|byte| byte.is_ascii_uppercase()),
    };
    !(is_name && query.contains(char::is_lowercase))
}

/// The distinct terms that a query searches for among texts in these `languages`: its words in order of appearance,
/// and then its compounds.
pub fn search_terms(query: &str, languages: Languages) -> Vec<Term> {
    let (mut words, mut skipped, mut compounds) = (Vec::new(), Vec::new(), Vec::new());
    split_tokens(query, false, |bytes, token| match token {
        Token::Compound => compounds.push(bytes),
        Token::Word if is_skipped(query, bytes.start, &query[bytes.clone()]) => skipped.push(bytes),
        Token::Word => words.push(bytes),
    });
    if words.is_empty() {
        words = skipped;
    }
    let (mut terms, mut places) = (Vec::<Term>::new(), HashMap::<String, usize>::default());
    let mut add = |terms: &mut Vec<Term>, new: Term| {
        *places.entry(new.stem.clone()).or_insert_with(|| {
            terms.push(new);
            terms.len() - 1
        })
    };
    let of_words: Vec<usize> =
        words.iter().map(|word| add(&mut terms, Term::new(&query[word.clone()], false, languages))).collect();
    for bytes in compounds {
        let written = &query[bytes.clone()];
        let whole = Term::new(written, true, languages);
        // A text may write "AB-1200" as one word.
        let first = words.partition_point(|word| word.start < bytes.start);
        for at in (first..words.len()).take_while(|&at| words[at].end <= bytes.end) {
            terms[of_words[at]].add_form(Form::One(whole.stem.clone()));
        }
        // Whether "long-term" has its hyphen says nothing, but the exact form of an identifier does.
        if written.contains(|c: char| c.is_ascii_digit() || "_.@:".contains(c)) {
            add(&mut terms, whole);
        }
    }
    terms
}

/// The distinct stems of the words that a query searches for, in order of appearance.
pub fn query_terms(query: &str) -> Vec<String> {
    let terms = search_terms(query, Languages::default()).into_iter();
    terms.filter(|term| !term.is_compound).map(|term| term.stem).collect()
}
