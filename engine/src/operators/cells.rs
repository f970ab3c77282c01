//! Reads the values of a row's fields.

use clewdb_storage::{EdgeRef, Head, Hop, NodeKind, NodeRef, NumberedEdge, View};

use super::rows::Row;
use super::{Field, Item, Rows, snippet};
use crate::base::schema;
use crate::documents;
use crate::{Error, Node, Properties, Result, Value};

/// Reads the fields of one row, fetching its record at most once.
pub(crate) struct Cells<'a> {
    view: &'a View,
    rows: &'a Rows,
    row: &'a Row,
    /// The one edge that `edge.x` sees while a condition tries each. Otherwise it sees all the row's.
    pub(super) edge: Option<NumberedEdge>,
    head: Option<Head<'a>>,
    record: Option<Node>,
}

impl<'a> Cells<'a> {
    pub fn new(view: &'a View, rows: &'a Rows, row: &'a Row) -> Self {
        Self { view, rows, row, edge: None, head: None, record: None }
    }

    pub fn get(&mut self, field: &Field) -> Result<Value> {
        if let Field::Computed(computed) = field {
            return computed.value(self.view, |input| self.get(input));
        }
        match self.row.item {
            Item::Node(node) => self.of_node(node, field),
            Item::Edge(edge) => self.of_edge(edge, field),
            Item::Record(at) => Ok(match field {
                Field::Column(column) => self.rows.records[at][*column].clone(),
                _ => Value::Null,
            }),
        }
    }

    pub(super) fn has_label(&self, label: NodeKind) -> Result<bool> {
        let Some(node) = self.row.item.node() else { return Ok(false) };
        Ok(self.view.has_label(node, label)?)
    }

    fn head(&mut self, node: NodeRef) -> Result<Head<'a>> {
        if self.row.item != Item::Node(node) {
            return Ok(self.view.head(node)?);
        }
        match self.head {
            Some(head) => Ok(head),
            None => Ok(*self.head.insert(self.view.head(node)?)),
        }
    }

    fn edge_value(&mut self, pair: EdgeRef) -> Result<Value> {
        let mut map = Properties::new();
        map.insert("source".to_owned(), self.head(pair.source)?.id.into());
        map.insert("target".to_owned(), self.head(pair.target)?.id.into());
        map.insert("type".to_owned(), self.view.edge_kind_name(pair.kind).into());
        Ok(map.into())
    }

    fn record(&mut self, node: NodeRef) -> Result<&Node> {
        let record = match self.record.take() {
            Some(record) => record,
            None => self.view.node(node)?,
        };
        Ok(self.record.insert(record))
    }

    fn of_node(&mut self, node: NodeRef, field: &Field) -> Result<Value> {
        let view = self.view;
        let rows = self.rows;
        Ok(match field {
            Field::Id => self.head(node)?.id.into(),
            Field::Type => view.node_kind_name(self.head(node)?.kind).into(),
            Field::Labels => self.record(node)?.labels().collect::<Vec<_>>().into(),
            Field::LabelsOrProperty => match self.record(node)?.properties.get("labels") {
                Some(stored) => stored.clone(),
                None => self.of_node(node, &Field::Labels)?,
            },
            Field::Name => self.head(node)?.name.into(),
            Field::Text => documents::text_of(view, self.record(node)?)?.into(),
            Field::StoredText => self.record(node)?.text.as_str().into(),
            Field::Snippet => {
                snippet::around(&self.record(node)?.text, rows.terms.as_deref().unwrap_or(&[]), 200).into()
            }
            Field::Degree => view.degree(node, Hop::default())?.into(),
            Field::Score => f64::from(self.row.score).into(),
            Field::NodeValues(computed) => computed.get(node).cloned().unwrap_or_default(),
            Field::Reached => self.row.reached.into(),
            Field::Edges => {
                let row = self.row;
                let pairs = row.pair_of_each_edge(view)?;
                pairs.iter().map(|&pair| self.edge_value(pair)).collect::<Result<Vec<_>>>()?.into()
            }
            Field::Properties => self.record(node)?.properties.clone().into(),
            Field::Property(property) => {
                if let Some((_, value)) = property.entry(&self.record(node)?.properties) {
                    return Ok(value.clone());
                }
                if let Some(document) = self.document_with_more_properties(node)?
                    && let Some((_, value)) = property.entry(&document.properties)
                {
                    return Ok(value.clone());
                }
                let own =
                    [("id", Field::Id), ("type", Field::Type), ("name", Field::Name), ("text", Field::Text)];
                match property.as_field(own) {
                    Some(field) => self.of_node(node, &field)?,
                    None => Value::Null,
                }
            }
            Field::Ambiguous(name, computed) => {
                let value = self.of_node(node, computed)?;
                let record = self.record(node)?;
                if record.properties.get(*name).is_some_and(|stored| stored.total_cmp(&value).is_ne()) {
                    let message =
                        format!("{name} is both a computed field and a property of the node {:?}", record.id);
                    return Err(Error::invalid(message).with_help(format!(
                        "write properties.{name} for the property, or node.{name} for the field"
                    )));
                }
                value
            }
            Field::OfEdge(field) => self.of_leading_edges(field)?,
            Field::Source | Field::Target | Field::OfSource(_) | Field::OfTarget(_) => Value::Null,
            Field::Column(_) | Field::Computed(_) => Value::Null,
        })
    }

    fn document_with_more_properties(&mut self, node: NodeRef) -> Result<Option<Node>> {
        let view = self.view;
        let properties = &self.record(node)?.properties;
        if properties.contains_key(schema::MORE_PROPERTIES)
            && let Some(id) = properties.get(schema::DOCUMENT).and_then(Value::as_str)
            && let Some(document) = view.find(id)?
        {
            return Ok(Some(view.node(document)?));
        }
        Ok(None)
    }

    /// A field of the edges that led to the row: a list if there are several.
    fn of_leading_edges(&self, field: &Field) -> Result<Value> {
        if let Some(edge) = self.edge {
            return self.of_edge(edge, field);
        }
        let edges = self.row.numbered_edges(self.view)?;
        let mut values =
            edges.into_iter().map(|edge| self.of_edge(edge, field)).collect::<Result<Vec<_>>>()?;
        Ok(if values.len() > 1 { values.into() } else { values.pop().into() })
    }

    fn of_edge(&self, edge: NumberedEdge, field: &Field) -> Result<Value> {
        let view = self.view;
        let pair = edge.pair;
        Ok(match field {
            Field::Source => view.head(pair.source)?.id.into(),
            Field::Type => view.edge_kind_name(pair.kind).into(),
            Field::Target => view.head(pair.target)?.id.into(),
            Field::OfSource(field) => Cells::new(view, self.rows, &pair.source.into()).get(field)?,
            Field::OfTarget(field) => Cells::new(view, self.rows, &pair.target.into()).get(field)?,
            Field::Properties => view.properties_of(edge)?.into(),
            Field::Property(property) => {
                if let Some((_, value)) = property.entry(&view.properties_of(edge)?) {
                    return Ok(value.clone());
                }
                let own = [("source", Field::Source), ("type", Field::Type), ("target", Field::Target)];
                match property.as_field(own) {
                    Some(field) => self.of_edge(edge, &field)?,
                    None => Value::Null,
                }
            }
            _ => Value::Null,
        })
    }
}
