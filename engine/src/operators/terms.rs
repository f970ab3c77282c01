//! The terms that a text searches for, in the words of the documents and in the user's own.

use clewdb_storage::analyzer::{self, Form, Term};

use super::Scope;
use crate::Result;
use crate::base::schema;
use crate::documents::aliases_of_sources;

/// Where `text` has a name that `aliases` lists, its words are also found by the other names of the same thing.
pub(crate) fn search_terms(scope: Scope<'_>, text: &str) -> Result<Vec<Term>> {
    let mut terms = scope.view.search_terms(text)?;
    let mut pairs = Vec::from_iter(scope.settings.extraction.aliases.clone());
    if scope.view.node_kind(schema::CHUNK).is_some() {
        pairs.extend(aliases_of_sources(scope.view)?);
    }
    if pairs.is_empty() {
        return Ok(terms);
    }
    let said = Vec::from_iter(terms.iter().map(|term| term.stem.clone()));
    let folded = analyzer::fold(text);
    for name in pairs.iter().flat_map(|(alias, meant)| [alias, meant]) {
        // Stemming is slow, and keeps the first letters.
        if !folded.contains(&analyzer::fold(&name[..name.ceil_char_boundary(2)])) {
            continue;
        }
        let own = analyzer::query_terms(name);
        let start = (0..said.len()).find(|&start| said[start..].starts_with(&own));
        let Some(start) = start else { continue };
        for other in synonyms(&pairs, name) {
            let form = match <[String; 1]>::try_from(analyzer::query_terms(other)) {
                Ok([one]) => Form::One(one),
                Err(all) => Form::All(all),
            };
            for term in terms[start..start + own.len()].iter_mut() {
                term.add_form(form.clone());
            }
        }
    }
    Ok(terms)
}

/// The other names that `pairs` join to `name`, directly or not.
fn synonyms<'a>(pairs: &'a [(String, String)], name: &'a str) -> Vec<&'a str> {
    let mut names = vec![name];
    let mut followed = 0;
    while let Some(&known) = names.get(followed) {
        for (alias, meant) in pairs.iter().filter(|(alias, meant)| alias == known || meant == known) {
            let other = if alias == known { meant } else { alias };
            if !names.contains(&other.as_str()) {
                names.push(other);
            }
        }
        followed += 1;
    }
    names.split_off(1)
}
