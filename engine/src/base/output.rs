//! What a statement returns: a table, and whatever else it has to say.

use std::ops::Index;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::Value;

/// The result of one statement. With serde it writes as the object that `clew --format json` prints.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    columns: Vec<String>,
    rows: Vec<Vec<Value>>,
    fields: Vec<(&'static str, Value)>,
    pub(crate) warnings: Vec<String>,
}

impl Output {
    /// Each row has a value for each column.
    pub(crate) fn table(columns: impl IntoIterator<Item = impl Into<String>>, rows: Vec<Vec<Value>>) -> Self {
        Self { columns: columns.into_iter().map(Into::into).collect(), rows, ..Self::default() }
    }

    /// One row of named counts, which is how a statement sums up what it did.
    pub(crate) fn counts<const N: usize>(counts: [(&str, usize); N]) -> Self {
        Self::table(counts.map(|(name, _)| name), vec![counts.map(|(_, count)| count.into()).into()])
    }

    /// Adds a field beside `rows`.
    pub(crate) fn with(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.fields.push((name, value.into()));
        self
    }

    /// Its table, as the names of the columns and the rows. The fields beside the rows stay.
    pub(crate) fn take_table(&mut self) -> (Vec<String>, Vec<Vec<Value>>) {
        (std::mem::take(&mut self.columns), std::mem::take(&mut self.rows))
    }

    /// The fields of this one, beside the table of `other`.
    pub(crate) fn with_table_of(self, other: Self) -> Self {
        Self { columns: other.columns, rows: other.rows, ..self }
    }

    /// The names of the columns; none after a statement that gives no table.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The rows, in rank order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.rows.iter().map(|values| Row { columns: &self.columns, values })
    }

    /// A field beside the rows, such as `total`, `answer`, `trace` or `metrics`.
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields().find(|(field, _)| *field == name).map(|(_, value)| value)
    }

    /// Every field beside the rows.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.fields.iter().map(|(name, value)| (*name, value))
    }

    /// What the user should know, although the statement succeeded.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Serialize for Output {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("rows", &self.rows().collect::<Vec<_>>())?;
        for (name, value) in self.fields() {
            object.serialize_entry(name, value)?;
        }
        object.end()
    }
}

/// One row of an [`Output`]. `row["name"]` is null if there is no such column.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    columns: &'a [String],
    values: &'a [Value],
}

impl<'a> Row<'a> {
    /// The value in a column, if there is such a column.
    pub fn get(&self, column: &str) -> Option<&'a Value> {
        self.columns.iter().position(|name| name == column).map(|at| &self.values[at])
    }

    /// The values, in the order of the columns.
    pub fn values(&self) -> &'a [Value] {
        self.values
    }
}

impl Index<&str> for Row<'_> {
    type Output = Value;

    fn index(&self, column: &str) -> &Value {
        self.get(column).unwrap_or(&Value::Null)
    }
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.columns.iter().zip(self.values))
    }
}
