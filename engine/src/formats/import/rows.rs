//! Turns records into nodes and properties, by their layout.

use std::borrow::Cow;

use clewdb_storage::{Properties, Value};

use super::layout::{EdgeColumns, Key, NodeColumns};
use super::merge::NodeRow;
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

/// What a record says of its node.
pub(super) fn node(record: &mut Record, columns: &NodeColumns) -> Result<NodeRow> {
    let mut row = NodeRow::new(id(record, &columns.id)?.into_owned());
    if let Some(column) = columns.name {
        let name = record.text(column)?.into_owned();
        // An empty cell is no name, but JSON can say that a name is empty.
        if !name.is_empty() || record.peek(column).is_some_and(|name| !name.is_null()) {
            row.name = Some(name);
        }
    }
    row.labels = match columns.kind {
        Some(column) if columns.labels => labels(record, column)?,
        Some(column) => vec![record.text(column)?.into_owned()],
        None => Vec::new(),
    };
    row.labels.retain(|label| !label.is_empty());
    for (column, name) in &columns.properties {
        let value = record.take(*column)?;
        match all_labels(&value, &row.labels).filter(|_| name == "labels") {
            Some(labels) => row.labels = labels,
            None => insert(&mut row.properties, name, value),
        }
    }
    row.text = columns.text.map(|column| record.take_text(column)).transpose()?;
    Ok(row)
}

/// The labels in a list that goes on from the node's type, as EXPORT writes it beside that.
fn all_labels(value: &Value, kind: &[String]) -> Option<Vec<String>> {
    let items = value.as_list().filter(|items| items.len() > 1)?;
    let labels: Vec<_> = items.iter().map(|item| item.as_str().map(str::to_owned)).collect::<Option<_>>()?;
    (labels[..1] == *kind).then_some(labels)
}

/// `Person;Actor` in neo4j-admin and Gremlin, `:Person:Actor` in Neo4j's GraphML, or a list.
fn labels(record: &mut Record, column: usize) -> Result<Vec<String>> {
    let cells = record.take_ids(column)?;
    let labels = cells.iter().flat_map(|cell| cell.split(if cell.starts_with(':') { ':' } else { ';' }));
    Ok(labels.map(str::trim).filter(|label| !label.is_empty()).map(str::to_owned).collect())
}

/// The properties of the edge that a record describes.
pub(super) fn edge_properties(record: &mut Record, columns: &EdgeColumns) -> Result<Properties> {
    let mut properties = Properties::new();
    let id = columns.id.map(|column| record.text(column).map(Cow::into_owned)).transpose()?;
    for (column, name) in &columns.properties {
        insert(&mut properties, name, record.take(*column)?);
    }
    if let Some(id) = id.filter(|id| !id.is_empty()) {
        properties.entry("id".to_owned()).or_insert(id.into());
    }
    Ok(properties)
}

/// Adds the value of a column. A map named `properties` gives its entries, and `properties.x` gives `x`.
fn insert(properties: &mut Properties, column: &str, value: Value) {
    match value {
        Value::Null => {}
        Value::Map(mut entries) if column == "properties" => properties.append(&mut entries),
        value => {
            _ = properties.insert(column.strip_prefix("properties.").unwrap_or(column).to_owned(), value)
        }
    }
}
