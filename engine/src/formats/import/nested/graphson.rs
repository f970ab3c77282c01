//! TinkerPop's GraphSON: a vertex with its properties and its edges. Versions 2 and 3 wrap values with their types.

use clewdb_storage::{Properties, Value};

use super::{items, take, take_map};
use crate::formats::Record;
use crate::formats::element::{Element, one_or_list};

pub(super) fn is_vertex(record: &Record) -> bool {
    let is_vertex_property = |values: &Value| {
        let first = values.as_list().and_then(<[Value]>::first);
        first.is_some_and(|first| !first["id"].is_null() && !first["value"].is_null())
    };
    ["id", "inE", "outE"].iter().any(|name| record.member(name).as_map().is_some())
        || record.member("properties").as_map().is_some_and(|all| all.values().any(is_vertex_property))
}

pub(super) fn vertex(record: Properties) -> Vec<Element> {
    let mut record: Properties = record.into_iter().map(|(name, value)| (name, untyped(value))).collect();
    let id = take(&mut record, "id");
    let mut node = Element::node(id.clone()).with("~label", take(&mut record, "label"));
    for (name, entries) in take_map(&mut record, "properties") {
        let entries = items(entries);
        let value =
            |entry: &Value| entry.as_map().and_then(|entry| entry.get("value")).unwrap_or(entry).clone();
        node = node.with(&name, one_or_list(entries.iter().map(value).collect()));
        if entries.iter().any(|entry| !entry["properties"].is_null()) {
            let of_values = entries.iter().map(|entry| entry["properties"].clone()).collect();
            node = node.with(&format!("{name}_properties"), one_or_list(of_values));
        }
    }
    let mut elements = vec![node];
    // Each edge stands under `inE` of its other end too.
    for (label, edges) in take_map(&mut record, "outE") {
        for edge in items(edges) {
            let properties = edge["properties"].as_map().cloned().unwrap_or_default();
            let element = Element::edge(id.clone(), edge["inV"].clone())
                .with("~label", label.as_str())
                .with("~id", edge["id"].clone());
            elements.push(element.with_all(properties));
        }
    }
    elements
}

/// The value without its wrappers, which look like `{"@type": "g:Int32", "@value": 7}`.
fn untyped(value: Value) -> Value {
    match value {
        Value::List(items) => Value::List(items.into_iter().map(untyped).collect()),
        Value::Map(mut entries) if entries.contains_key("@type") && entries.contains_key("@value") => {
            let is_map = entries["@type"].as_str() == Some("g:Map");
            match untyped(take(&mut entries, "@value")) {
                Value::List(items) if is_map => {
                    let (pairs, _) = items.as_chunks::<2>();
                    Value::Map(pairs.iter().map(|[key, value]| (key.to_string(), value.clone())).collect())
                }
                inner => inner,
            }
        }
        Value::Map(entries) => {
            Value::Map(entries.into_iter().map(|(name, value)| (name, untyped(value))).collect())
        }
        plain => plain,
    }
}
