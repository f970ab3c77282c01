//! Turns records into nodes and properties, by their layout.

use std::borrow::Cow;

use clewdb_storage::{Node, Properties, Value};

use super::layout::{Key, NodeColumns};
use crate::Result;
use crate::formats::Record;

/// The id in `key`'s column.
pub(super) fn id<'a>(record: &'a Record, key: &Key) -> Result<Cow<'a, str>> {
    match (record.text(key.column)?, &key.space) {
        (id, _) if id.is_empty() => Err(record
            .place()
            .error(format!("the id in {:?} is empty", record.columns()[key.column].trim_start_matches('~')))),
        (id, Some(space)) => Ok(format!("{space}:{id}").into()),
        (id, None) => Ok(id),
    }
}

/// The node that a record describes. `kind` is its type if the record gives none.
pub(super) fn node(record: &mut Record, columns: &NodeColumns, kind: &str) -> Result<Node> {
    let mut node = Node::new(id(record, &columns.id)?);
    if let Some(column) = columns.name {
        let name = record.text(column)?.into_owned();
        // An empty cell is no name, but JSON can say that a name is empty.
        if !name.is_empty() || matches!(record, Record::Fields(..)) && !record.take(column)?.is_null() {
            node.name = name;
        }
    }
    let mut labels = match columns.kind {
        Some(column) if columns.labels => labels(record, column)?,
        Some(column) => vec![record.text(column)?.into_owned()],
        None => Vec::new(),
    };
    node.properties = properties(record, &columns.properties)?;
    if labels.len() > 1 {
        node.properties.insert("labels".to_owned(), labels.clone().into());
    }
    labels.truncate(1);
    node.kind = labels.pop().filter(|label| !label.is_empty()).unwrap_or_else(|| kind.to_owned());
    node.text = match columns.text {
        Some(column) => record.take_text(column)?,
        None => searchable(&node),
    };
    Ok(node)
}

/// `Person;Actor` in neo4j-admin and Gremlin, `:Person:Actor` in Neo4j's GraphML, or a list.
fn labels(record: &mut Record, column: usize) -> Result<Vec<String>> {
    let cells = record.take_ids(column)?;
    let labels = cells.iter().flat_map(|cell| cell.split(if cell.starts_with(':') { ':' } else { ';' }));
    Ok(labels.map(str::trim).filter(|label| !label.is_empty()).map(str::to_owned).collect())
}

/// The text of a node that has none: its string properties, one to a line.
pub(super) fn searchable(node: &Node) -> String {
    let values =
        node.properties.values().flat_map(|value| value.as_list().unwrap_or(std::slice::from_ref(value)));
    values.filter_map(Value::as_str).filter(|text| *text != node.name).collect::<Vec<_>>().join("\n")
}

/// The values of these columns. A map named `properties` gives its entries, and `properties.x` gives `x`.
pub(super) fn properties(record: &mut Record, columns: &[(usize, String)]) -> Result<Properties> {
    let mut properties = Properties::new();
    for (column, name) in columns {
        match record.take(*column)? {
            Value::Null => {}
            Value::Map(mut entries) if name == "properties" => properties.append(&mut entries),
            value => {
                drop(properties.insert(name.strip_prefix("properties.").unwrap_or(name).to_owned(), value))
            }
        }
    }
    Ok(properties)
}
