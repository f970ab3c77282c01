//! A node or an edge of a graph format, as a flat record.
//!
//! Its id and its ends have Gremlin's column names, `~id`, `~from` and `~to`, so that a property named `id` or `source`
//! stays a property.

use clewdb_storage::Value;

use super::Place;
use crate::Result;

/// The section of edges whose ends the file need not describe.
pub(super) const REFERENCES: &str = "~references";

pub(super) struct Element {
    pub section: &'static str,
    pub fields: Vec<(String, Value)>,
}

/// A format that is read element by element.
pub(super) trait ElementReader: Send {
    /// The next element. The inner error is a fault of that element alone.
    fn next(&mut self) -> Result<Option<Result<Element>>>;

    /// Where that element began.
    fn place(&self) -> Place<'_>;

    /// What was passed over so far.
    fn notes(&self) -> Vec<String>;
}

impl Element {
    pub fn node(id: Value) -> Self {
        Self { section: "nodes", fields: vec![("~id".to_owned(), id)] }
    }

    pub fn edge(source: Value, target: Value) -> Self {
        Self { section: "edges", fields: vec![("~from".to_owned(), source), ("~to".to_owned(), target)] }
    }

    /// An edge of an ontology or a dump, which may point at something that another file describes.
    pub fn reference(source: Value, kind: &str, target: Value) -> Self {
        Self { section: REFERENCES, ..Self::edge(source, target).with("~label", kind) }
    }

    pub fn is_node(&self) -> bool {
        self.section == "nodes"
    }

    /// For a tool that only shows a node's label. Beside a name, it would be taken for the type.
    pub fn with_shown_label(mut self) -> Self {
        if !self.is_node() || self.get("label").is_none() {
            return self;
        }
        // NetworkX fills in a missing label or name with the id.
        for filler in ["label", "name"] {
            if self.get(filler) == self.get("~id") {
                self.remove(filler);
                return self;
            }
        }
        if self.fields.iter().any(|(name, _)| name.eq_ignore_ascii_case("name")) {
            let label = self.remove("label");
            self.set("properties.label", label);
        }
        self
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|(field, _)| field == name).map(|(_, value)| value)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.fields.iter_mut().find(|(field, _)| field == name).map(|(_, value)| value)
    }

    /// Adds a field, or replaces the one of that name.
    pub fn set(&mut self, name: &str, value: Value) {
        match self.get_mut(name) {
            Some(stored) => *stored = value,
            None => self.fields.push((name.to_owned(), value)),
        }
    }

    pub fn remove(&mut self, name: &str) -> Value {
        let at = self.fields.iter().position(|(field, _)| field == name);
        at.map(|at| self.fields.remove(at).1).unwrap_or_default()
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.fields.push((name.to_owned(), value.into()));
        self
    }

    /// Adds the field unless it is null, so that another column can take its role.
    pub fn with_some(self, name: &str, value: Value) -> Self {
        if value.is_null() { self } else { self.with(name, value) }
    }

    pub fn with_all(mut self, fields: impl IntoIterator<Item = (String, Value)>) -> Self {
        self.fields.extend(fields);
        self
    }
}

/// Null for no values, and a list only for several.
pub(super) fn one_or_list(mut values: Vec<Value>) -> Value {
    if values.len() > 1 { Value::List(values) } else { values.pop().unwrap_or_default() }
}

/// A node's text with its other names after it, since SEARCH reads only the name and the text.
pub(super) fn with_other_names(text: &str, names: &[&str]) -> String {
    if names.is_empty() {
        return text.to_owned();
    }
    format!("{text}\nAlso: {}", names.join("; ")).trim_start().to_owned()
}
