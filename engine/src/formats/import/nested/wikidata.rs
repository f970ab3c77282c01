//! An entity of Wikidata or another Wikibase. A statement about another entity is an edge, and any other a property.

use clewdb_storage::{Properties, Value};

use super::{items, take, take_map};
use crate::formats::element::{Element, one_or_list, with_other_names};
use crate::formats::{Record, number};

/// `mul` holds the name that many languages share.
const LANGUAGES: [&str; 2] = ["en", "mul"];

pub(super) fn is_entity(record: &Record) -> bool {
    matches!(record.member("type").as_str(), Some("item" | "property" | "lexeme"))
        && ["claims", "labels"].iter().any(|name| record.member(name).as_map().is_some())
}

pub(super) fn entity(mut record: Properties) -> Vec<Element> {
    let id = take(&mut record, "id");
    let names = by_language(take_map(&mut record, "labels"));
    let descriptions = by_language(take_map(&mut record, "descriptions"));
    let aliases = by_language(take_map(&mut record, "aliases"));
    let other_names = preferred(&aliases).as_list().unwrap_or_default();
    let other_names: Vec<&str> = other_names.iter().filter_map(Value::as_str).collect();
    let text = with_other_names(preferred(&descriptions).as_str().unwrap_or_default(), &other_names);
    let node = Element::node(id.clone())
        .with("~label", take(&mut record, "type"))
        .with("name", preferred(&names).clone())
        .with("text", text);

    let mut edges = Vec::new();
    let mut properties = Properties::new();
    // A plain value has no room for its unit, qualifiers and references, so its statement is kept too.
    let mut claims = Properties::new();
    for (property, statements) in take_map(&mut record, "claims") {
        let mut kept = Vec::new();
        for statement in items(statements) {
            match target(&statement) {
                Some(target) => edges.push(edge(&id, &property, target, statement)),
                None => kept.push(statement),
            }
        }
        if !kept.is_empty() {
            properties.insert(property.clone(), one_or_list(kept.iter().filter_map(plain_value).collect()));
            claims.insert(property, kept.into());
        }
    }
    let maps = [("names", names), ("descriptions", descriptions), ("aliases", aliases), ("claims", claims)];
    for (name, entries) in maps.into_iter().filter(|(_, entries)| !entries.is_empty()) {
        properties.insert(name.to_owned(), Value::Map(entries));
    }
    // Dumps write an empty map as an empty list.
    record.retain(|_, value| !value.as_list().is_some_and(<[Value]>::is_empty));
    properties.append(&mut record);
    let mut elements = vec![node.with("properties", Value::Map(properties))];
    elements.append(&mut edges);
    elements
}

/// Each language's term or terms, without the `{"language": …, "value": …}` round them.
fn by_language(terms: Properties) -> Properties {
    let text = |term: &Value| term.as_map().and_then(|term| term.get("value")).unwrap_or(term).clone();
    let texts = |terms: &Value| match terms.as_list() {
        Some(terms) => Value::List(terms.iter().map(text).collect()),
        None => text(terms),
    };
    terms.into_iter().map(|(language, terms)| (language, texts(&terms))).collect()
}

fn preferred(terms: &Properties) -> &Value {
    let usual = LANGUAGES.iter().find_map(|language| terms.get(*language));
    usual.or(terms.values().next()).unwrap_or(&Value::Null)
}

/// The id of the entity that a statement points at.
fn target(statement: &Value) -> Option<String> {
    let data = &statement["mainsnak"]["datavalue"];
    if data["type"].as_str() != Some("wikibase-entityid") {
        return None;
    }
    let entity = &data["value"];
    if let Some(id) = entity["id"].as_str() {
        return Some(id.to_owned());
    }
    // Older dumps have only the number.
    let letter = if entity["entity-type"].as_str() == Some("property") { 'P' } else { 'Q' };
    Some(format!("{letter}{}", entity["numeric-id"].as_i64()?))
}

fn edge(source: &Value, property: &str, target: String, statement: Value) -> Element {
    let mut details = if let Value::Map(details) = statement { details } else { Properties::new() };
    details.retain(|name, _| !matches!(name.as_str(), "mainsnak" | "type"));
    Element::reference(source.clone(), property, target.into()).with("properties", Value::Map(details))
}

/// Nothing for a statement that is marked as wrong, or that has no value.
fn plain_value(statement: &Value) -> Option<Value> {
    let data = &statement["mainsnak"]["datavalue"];
    if statement["rank"].as_str() == Some("deprecated") {
        return None;
    }
    let value = &data["value"];
    Some(match data["type"].as_str()? {
        "monolingualtext" => value["text"].clone(),
        "time" => value["time"].as_str()?.trim_start_matches('+').into(),
        "quantity" => {
            let amount = value["amount"].as_str()?.trim_start_matches('+');
            number::exact(amount).unwrap_or_else(|| amount.into())
        }
        _ => value.clone(),
    })
}
