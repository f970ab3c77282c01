//! How Cypher sees a node: only labels and properties.
//!
//! Clew's own `id`, `name` and `text` are three of the properties. A node in Cypher may lack them, or give them a value
//! that is no text. Its id is then one that Clew makes, its name and text are empty, and such a value is stored
//! among the other properties.

use clewdb_storage::{Head, View};

use crate::base::node::searchable;
use crate::{Node, Properties, Result, Value, documents};

/// The type of a node that has no label.
pub(crate) const NO_LABEL: &str = "(no label)";
const MADE_ID: &str = "auto:";

fn make_id() -> String {
    format!("{MADE_ID}{:032x}", fastrand::u128(..))
}

pub(super) fn is_made(id: &str) -> bool {
    id.strip_prefix(MADE_ID).is_some_and(|digits| digits.len() == 32)
}

/// A node with no label and no property.
pub(crate) fn blank() -> Node {
    Node::new(make_id()).with_kind(NO_LABEL).with_name("")
}

pub(crate) fn labels(node: &Node) -> Vec<String> {
    node.labels().filter(|label| *label != NO_LABEL).map(str::to_owned).collect()
}

pub(crate) fn set_labels(node: &mut Node, mut labels: Vec<String>) {
    node.kind = if labels.is_empty() { NO_LABEL.to_owned() } else { labels.remove(0) };
    node.extra_labels = labels;
}

/// A property that needs no record.
pub(super) fn property_of_head<'a>(head: Head<'a>, key: &str) -> Option<&'a str> {
    match key {
        "id" if !is_made(head.id) => Some(head.id),
        "name" if !head.name.is_empty() => Some(head.name),
        _ => None,
    }
}

/// A property that the node's head does not give.
pub(super) fn property(view: &View, mut node: Node, key: &str) -> Result<Value> {
    if key == "text"
        && let Some(text) = own_text(view, &node)?
    {
        return Ok(text.into());
    }
    Ok(node.properties.remove(key).unwrap_or_default())
}

pub(super) fn properties(view: &View, node: Node) -> Result<Properties> {
    let text = own_text(view, &node)?;
    let id = Some(node.id).filter(|id| !is_made(id));
    let name = Some(node.name).filter(|name| !name.is_empty());
    let mut properties = node.properties;
    for (key, value) in [("id", id), ("name", name), ("text", text)] {
        if let Some(value) = value {
            properties.insert(key.to_owned(), value.into());
        }
    }
    Ok(properties)
}

/// Its text, unless that only repeats its properties for SEARCH.
fn own_text(view: &View, node: &Node) -> Result<Option<String>> {
    Ok(Some(documents::text_of(view, node)?).filter(|text| !text.is_empty() && *text != searchable(node)))
}

/// Lays `changes` over the node's properties; null removes one. Unless it `keeps_others`, all but its id go first.
pub(crate) fn set_properties(node: &mut Node, changes: Properties, keeps_others: bool) {
    let mut text_follows = node.text == searchable(node);
    if text_follows {
        node.text.clear();
    }
    if !keeps_others {
        node.name.clear();
        node.text.clear();
        node.properties.clear();
        text_follows = true;
    }
    for (key, value) in changes {
        set_property(node, key, value);
    }
    // Such a text would pass for one that Clew made.
    if !node.text.is_empty() && node.text == searchable(node) {
        node.properties.insert("text".to_owned(), std::mem::take(&mut node.text).into());
        text_follows = true;
    }
    if text_follows && node.text.is_empty() {
        node.text = searchable(node);
    }
}

fn set_property(node: &mut Node, key: String, value: Value) {
    let field = match key.as_str() {
        "id" => Some((!is_made(&node.id), &mut node.id)),
        "name" => Some((!node.name.is_empty(), &mut node.name)),
        "text" => Some((!node.text.is_empty(), &mut node.text)),
        _ => None,
    };
    match (field, value) {
        (Some((true, field)), Value::String(text)) if !text.is_empty() => *field = text,
        (Some((false, field)), Value::String(text)) if !text.is_empty() => {
            *field = text;
            node.properties.remove(&key);
        }
        (field, value) => {
            if let Some((true, field)) = field {
                *field = if key == "id" { make_id() } else { String::new() };
            }
            match value {
                Value::Null => node.properties.remove(&key),
                value => node.properties.insert(key, value),
            };
        }
    }
}
