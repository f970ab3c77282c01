//! From rows to the table that a statement returns.

use std::collections::BTreeSet;

use super::{Field, Item, NodeValues, Property, RowKind, Rows, Scope, warn_of_unknown};
use crate::{Output, Result, Value};

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    pub field: Field,
}

fn columns<const N: usize>(named: [(&str, Field); N]) -> Vec<Column> {
    named.into_iter().map(|(name, field)| Column { name: name.to_owned(), field }).collect()
}

impl Rows {
    /// The columns that say which row is which.
    fn key_columns(&self) -> Vec<Column> {
        match &self.kind {
            RowKind::Nodes => columns([("id", Field::Id), ("type", Field::Type), ("name", Field::Name)]),
            RowKind::Edges => {
                columns([("source", Field::Source), ("type", Field::Type), ("target", Field::Target)])
            }
            RowKind::Records { columns, .. } => {
                let column =
                    |(at, name): (usize, &String)| Column { name: name.clone(), field: Field::Column(at) };
                columns.iter().enumerate().map(column).collect()
            }
        }
    }

    pub fn default_columns(&self) -> Vec<Column> {
        let mut all = self.key_columns();
        let computed =
            |one: &NodeValues| Column { name: one.name.to_owned(), field: Field::NodeValues(one.clone()) };
        all.extend(self.computed.iter().map(computed));
        let more = [
            (self.kind == RowKind::Edges, "properties", Field::Properties),
            (self.terms.is_some(), "score", Field::Score),
            (self.linked, "edges", Field::Edges),
        ];
        let applying = more.into_iter().filter(|(applies, ..)| *applies);
        all.extend(applying.map(|(_, name, field)| Column { name: name.to_owned(), field }));
        all
    }

    /// `*`: all that is stored, with a column for each property that any row has.
    pub fn stored_columns(&self, scope: Scope<'_>) -> Result<Vec<Column>> {
        let mut all = self.key_columns();
        match self.kind {
            RowKind::Records { .. } => return Ok(all),
            RowKind::Nodes => {
                if self.has_extra_labels(scope)? {
                    all.extend(columns([("labels", Field::Labels)]));
                }
                all.extend(columns([("text", Field::StoredText)]));
            }
            RowKind::Edges => {}
        }
        let maps = self.values(scope, std::iter::once(&Field::Properties))?;
        let names: BTreeSet<_> =
            maps.iter().flatten().filter_map(Value::as_map).flat_map(|map| map.keys()).collect();
        let fields = all.len();
        for property in names {
            let is_taken = all[..fields].iter().any(|column| column.name == *property);
            let name = if is_taken { format!("properties.{property}") } else { property.clone() };
            all.push(Column { name, field: Field::Property(Property::exact(&[property])) });
        }
        Ok(all)
    }

    fn has_extra_labels(&self, scope: Scope<'_>) -> Result<bool> {
        for node in self.nodes() {
            if !scope.view.extra_labels(node)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn into_output(mut self, scope: Scope<'_>) -> Result<Output> {
        let is_in_order = self.rows.iter().map(|row| row.item).eq((0..self.records.len()).map(Item::Record));
        if matches!(self.kind, RowKind::Records { .. })
            && is_in_order
            && self.columns.is_none()
            && self.total.is_none()
            && self.trace.is_none()
        {
            let (columns, records) = self.take_records();
            return Ok(Output::table(columns, records));
        }
        let columns = self.columns.take().unwrap_or_else(|| self.default_columns());
        let values = self.values(scope, columns.iter().map(|column| &column.field))?;
        if !values.is_empty() {
            for column in columns.iter() {
                warn_of_unknown(scope, &column.field)?;
            }
        }
        let mut output = Output::table(columns.into_iter().map(|column| column.name), values);
        if let Some(total) = self.total.filter(|&total| total > self.rows.len()) {
            output = output.with("total", total);
        }
        Ok(self.trace.into_iter().fold(output, |output, trace| output.with("trace", trace)))
    }
}
