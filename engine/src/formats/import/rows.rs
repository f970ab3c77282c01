//! Turns records into nodes and properties, by their layout.

use std::borrow::Cow;

use clewdb_storage::{Properties, Value};

use super::layout::{EdgeColumns, Key, NodeColumns};
use super::merge::NodeRow;
use crate::Result;
use crate::formats::{Record, as_text};

/// The id in `key`'s columns.
pub(super) fn id<'a>(record: &'a Record, key: &Key) -> Result<Cow<'a, str>> {
    spell_id(record, key, ":")
}

fn spell_id<'a>(record: &'a Record, key: &Key, separator: &str) -> Result<Cow<'a, str>> {
    let mut id = match record.text(key.column) {
        Ok(id) => id,
        Err(fault) => match record.peek(key.column) {
            // NetworkX writes a tuple as a list.
            Some(tuple @ Value::List(_)) => tuple.to_string().into(),
            // Once D3 has laid a graph out, each end of a link is the whole node.
            Some(node @ Value::Map(_)) => as_text(&node["id"]).filter(|id| !id.is_empty()).ok_or(fault)?,
            _ => return Err(fault),
        },
    };
    if id.is_empty() {
        let column = record.columns()[key.column].trim_start_matches('~');
        return Err(record.place().error(format!("the id in {column:?} is empty")));
    }
    for &column in &key.more_columns {
        id = format!("{id}{separator}{}", record.text(column)?).into();
    }
    match &key.space {
        Some(space) => Ok(format!("{space}:{id}").into()),
        None => Ok(id),
    }
}

/// What edges may call the record's node instead of its id.
pub(super) fn alias(record: &Record, columns: &NodeColumns) -> Result<Option<String>> {
    match columns.name {
        Some(name) if columns.is_called_by_name => Ok(Some(record.text(name)?.into_owned())),
        // An edge with one `:START_ID` column has the parts of the id run together.
        _ if !columns.id.more_columns.is_empty() => Ok(Some(spell_id(record, &columns.id, "")?.into_owned())),
        _ => Ok(None),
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
        Some(column) if columns.lists_labels => labels(record, column)?,
        Some(column) => vec![record.text(column)?.into_owned()],
        None => Vec::new(),
    };
    for &column in &columns.more_labels {
        row.labels.extend(labels(record, column)?);
    }
    row.labels.extend(columns.fixed_label.clone());
    row.labels.retain(|label| !label.is_empty());
    for (column, name) in &columns.properties {
        let value = record.take(*column)?;
        if name == "labels"
            && let Some(labels) = all_labels(&value, &row.labels)
        {
            row.labels = labels;
        } else {
            insert(&mut row.properties, name, value);
        }
    }
    if let Some(column) = columns.text {
        row.text = Some(record.take_text(column)?);
    }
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
            let name = column.strip_prefix("properties.").unwrap_or(column);
            properties.insert(name.to_owned(), value);
        }
    }
}
