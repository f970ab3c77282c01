//! Flattens the records of tools that nest a node's fields, or put its edges inside it. What comes out goes through the
//! same layouts as a table's rows.

mod graphson;
mod wikidata;

use clewdb_storage::{Properties, Value};

use super::conventions::has_all;
use super::layout::Mapping;
use super::vocabulary::local_name;
use crate::formats::Record;
use crate::formats::element::{Element, with_other_names};

pub(super) struct Nesting {
    pub name: &'static str,
    /// The members that such a record has.
    required: &'static [&'static str],
    /// The others that it may have, or nothing for any.
    optional: Option<&'static [&'static str]>,
    /// Whether a record with those members is one.
    pub fits: fn(&Record) -> bool,
    pub unfold: fn(Properties) -> Vec<Element>,
}

const NESTINGS: &[Nesting] = &[
    Nesting {
        name: "APOC",
        required: &["type", "id"],
        optional: Some(&["labels", "properties"]),
        fits: |record| record.member("type").as_str() == Some("node"),
        unfold: apoc_node,
    },
    Nesting {
        name: "APOC",
        required: &["label", "start", "end"],
        optional: Some(&["type", "id", "properties"]),
        fits: |record| record.member("start").as_map().is_some(),
        unfold: apoc_relationship,
    },
    Nesting {
        name: "Cytoscape",
        required: &["data"],
        optional: Some(&[
            "group",
            "position",
            "renderedPosition",
            "selected",
            "selectable",
            "locked",
            "grabbable",
            "grabbed",
            "pannable",
            "removed",
            "classes",
            "style",
            "css",
            "scratch",
        ]),
        fits: |record| record.member("data").as_map().is_some(),
        unfold: cytoscape,
    },
    Nesting {
        name: "Graphology",
        required: &["attributes"],
        optional: Some(&["key", "source", "target", "undirected"]),
        fits: |record| !record.section().is_empty() && record.member("attributes").as_map().is_some(),
        unfold: graphology,
    },
    Nesting {
        name: "GraphSON",
        required: &["id", "label"],
        optional: Some(&["type", "properties", "inE", "outE"]),
        fits: graphson::is_vertex,
        unfold: graphson::vertex,
    },
    Nesting { name: "OBO", required: &["id", "lbl"], optional: None, fits: |_| true, unfold: obo_term },
    Nesting {
        name: "OBO",
        required: &["sub", "pred", "obj"],
        optional: None,
        fits: |_| true,
        unfold: obo_edge,
    },
    Nesting {
        name: "Wikidata",
        required: &["id", "type", "claims"],
        optional: None,
        fits: wikidata::is_entity,
        unfold: wikidata::entity,
    },
    Nesting {
        name: "Wikidata",
        required: &["id", "type", "labels", "descriptions"],
        optional: None,
        fits: wikidata::is_entity,
        unfold: wikidata::entity,
    },
    Nesting {
        name: "LightRAG",
        required: &["~id", "entity_type", "description", "source_id"],
        optional: None,
        fits: |record| record.section() == "nodes" && is_untyped(record),
        unfold: lightrag_entity,
    },
    Nesting {
        name: "LightRAG",
        required: &["~from", "~to", "weight", "description", "source_id"],
        optional: None,
        fits: is_untyped,
        unfold: lightrag_relation,
    },
];

impl Nesting {
    /// The layouts that records with these members may have. A user who names one of the members wants them as they are.
    pub fn candidates(record: &Record, mapping: &Mapping) -> Vec<&'static Self> {
        let columns = record.columns();
        if record.header().is_some() || mapping.names_any_of(columns) {
            return Vec::new();
        }
        NESTINGS.iter().filter(|nesting| nesting.allows(columns)).collect()
    }

    fn allows(&self, columns: &[String]) -> bool {
        let is_allowed = |name: &str| {
            self.required.contains(&name) || self.optional.is_none_or(|optional| optional.contains(&name))
        };
        has_all(columns, self.required) && columns.iter().all(|name| is_allowed(name))
    }
}

fn take(record: &mut Properties, name: &str) -> Value {
    record.remove(name).unwrap_or_default()
}

/// Takes a member that is a map. Any other stays where it is.
fn take_map(record: &mut Properties, name: &str) -> Properties {
    match record.get_mut(name) {
        Some(Value::Map(entries)) => {
            let entries = std::mem::take(entries);
            record.remove(name);
            entries
        }
        _ => Properties::new(),
    }
}

/// The items of a list. Any other value is the only one.
fn items(value: Value) -> Vec<Value> {
    match value {
        Value::List(items) => items,
        Value::Null => Vec::new(),
        single => vec![single],
    }
}

fn apoc_node(mut record: Properties) -> Vec<Element> {
    let node = Element::node(take(&mut record, "id")).with("~label", take(&mut record, "labels"));
    vec![node.with_all(take_map(&mut record, "properties"))]
}

fn apoc_relationship(mut record: Properties) -> Vec<Element> {
    let mut start = take_map(&mut record, "start");
    let mut end = take_map(&mut record, "end");
    let edge = Element::edge(take(&mut start, "id"), take(&mut end, "id"))
        .with("~label", take(&mut record, "label"))
        .with("~id", take(&mut record, "id"));
    vec![edge.with_all(take_map(&mut record, "properties"))]
}

fn cytoscape(mut record: Properties) -> Vec<Element> {
    let mut data = take_map(&mut record, "data");
    let is_edge = match take(&mut record, "group").as_str() {
        Some(group) => group == "edges",
        None => data.contains_key("source") && data.contains_key("target"),
    };
    let element = if is_edge {
        let mut edge = Element::edge(take(&mut data, "source"), take(&mut data, "target"));
        if !data.contains_key("type") {
            edge = edge.with_some("~label", take(&mut data, "interaction"));
        }
        edge
    } else {
        Element::node(take(&mut data, "id"))
    };
    vec![element.with_all(data).with_all(record).with_shown_label()]
}

fn graphology(mut record: Properties) -> Vec<Element> {
    let key = take(&mut record, "key");
    let element = if record.contains_key("source") {
        Element::edge(take(&mut record, "source"), take(&mut record, "target")).with("~id", key)
    } else {
        Element::node(key)
    };
    vec![element.with_all(take_map(&mut record, "attributes")).with_all(record).with_shown_label()]
}

fn obo_term(mut record: Properties) -> Vec<Element> {
    let meta = record.get("meta").unwrap_or(&Value::Null);
    let synonyms = meta["synonyms"].as_list().unwrap_or_default();
    let synonyms: Vec<&str> = synonyms.iter().filter_map(|synonym| synonym["val"].as_str()).collect();
    let text = with_other_names(meta["definition"]["val"].as_str().unwrap_or_default(), &synonyms);
    let node =
        Element::node(take(&mut record, "id")).with("name", take(&mut record, "lbl")).with("text", text);
    vec![node.with_all(record)]
}

fn obo_edge(mut record: Properties) -> Vec<Element> {
    let predicate = take(&mut record, "pred").to_string();
    let kind = local_name(&predicate);
    let mut edge = Element::reference(take(&mut record, "sub"), kind, take(&mut record, "obj"));
    if kind != predicate {
        edge = edge.with("pred", predicate.as_str());
    }
    vec![edge.with_all(record)]
}

/// What LightRAG puts between the values that it has gathered for one field.
const LIGHTRAG_SEPARATOR: &str = "<SEP>";

/// What EXPORT wrote has a type, and must come back as it was.
fn is_untyped(record: &Record) -> bool {
    record.member("type").is_null()
}

fn lightrag_entity(mut record: Properties) -> Vec<Element> {
    let node = Element::node(take(&mut record, "~id")).with("~label", take(&mut record, "entity_type"));
    let text = lightrag_description(&mut record);
    vec![node.with("text", text).with_all(lightrag_lists(record))]
}

fn lightrag_relation(mut record: Properties) -> Vec<Element> {
    let edge = Element::edge(take(&mut record, "~from"), take(&mut record, "~to"));
    let description = lightrag_description(&mut record);
    vec![edge.with("description", description).with_all(lightrag_lists(record))]
}

fn lightrag_description(record: &mut Properties) -> Value {
    match take(record, "description") {
        Value::String(text) => text.replace(LIGHTRAG_SEPARATOR, "\n").into(),
        other => other,
    }
}

fn lightrag_lists(mut record: Properties) -> Properties {
    for value in record.values_mut() {
        if let Some(text) = value.as_str().filter(|text| text.contains(LIGHTRAG_SEPARATOR)) {
            *value = Vec::from_iter(text.split(LIGHTRAG_SEPARATOR)).into();
        }
    }
    record
}
