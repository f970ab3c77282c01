//! What statements and imports both do to a node.

use crate::{Node, Value};

/// Gives `node` these labels, of which the first is its type.
pub(crate) fn set_labels(node: &mut Node, mut labels: Vec<String>) {
    node.kind = if labels.is_empty() { Node::DEFAULT_KIND.to_owned() } else { labels.remove(0) };
    node.extra_labels = labels;
}

/// The text that IMPORT gives a node that has none: its string properties, one to a line.
pub(crate) fn searchable(node: &Node) -> String {
    let values =
        node.properties.values().flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(value)));
    values.filter_map(Value::as_str).filter(|text| *text != node.name).collect::<Vec<_>>().join("\n")
}
