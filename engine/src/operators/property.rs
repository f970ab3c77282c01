//! Reads a property by the name that a statement gives, and notices a name that nothing has.
//!
//! Storage keeps no list of property names. So a name counts as unknown if no row that the statement read has it, nor
//! a sample of the graph.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use clewdb_storage::{Direction, Hop};

use super::{Field, Scope};
use crate::{Code, Error, Properties, Result, Value};

/// How many nodes are looked at, with their edges, before a warning calls a name unknown.
const SAMPLE: usize = 500;

/// A path into the properties of a node or an edge.
#[derive(Clone, Debug)]
pub(crate) struct Property {
    /// Never empty.
    path: Vec<String>,
    /// The path with dots. A column such as `address.city` is stored under that name.
    name: String,
    /// Whether a name in another case will do where there is none in this one, as IMPORT may lower a header's.
    any_case: bool,
    /// Clones share it.
    usage: Arc<Usage>,
}

#[derive(Debug, Default)]
struct Usage {
    was_read: AtomicBool,
    was_found: AtomicBool,
    /// Whether it has been compared with a value of its own kind, and with one of another.
    met_like: AtomicBool,
    met_unlike: AtomicBool,
}

impl PartialEq for Property {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl Property {
    pub fn exact(path: &[&str]) -> Self {
        let name = path.join(".");
        let path = path.iter().map(|&part| part.to_owned()).collect();
        Self { path, name, any_case: false, usage: Arc::default() }
    }

    pub fn in_any_case(path: &[&str]) -> Self {
        Self { any_case: true, ..Self::exact(path) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn note_comparison(&self, is_alike: bool) {
        let met = if is_alike { &self.usage.met_like } else { &self.usage.met_unlike };
        met.store(true, Relaxed);
    }

    /// Whether its comparisons were all with values of another kind, as of text with a number.
    pub(super) fn met_only_unlike(&self) -> bool {
        self.usage.met_unlike.load(Relaxed) && !self.usage.met_like.load(Relaxed)
    }

    /// Its value, and the name that it is stored under.
    pub fn entry<'a>(&'a self, properties: &'a Properties) -> Option<(&'a str, &'a Value)> {
        self.usage.was_read.store(true, Relaxed);
        let mut nested = properties.get(&self.path[0]);
        for name in &self.path[1..] {
            nested = nested.and_then(|value| value.as_map()?.get(name));
        }
        let exact = nested.or_else(|| properties.get(&self.name)).map(|value| (self.name.as_str(), value));
        let entry = exact.or_else(|| {
            let (name, value) = properties.iter().find(|(name, _)| self.answers_to(name))?;
            Some((name.as_str(), value))
        })?;
        self.usage.was_found.store(true, Relaxed);
        Some(entry)
    }

    /// The one of `fields` that it names in another case, as a header's `Name` does.
    pub(super) fn as_field<const N: usize>(&self, fields: [(&str, Field); N]) -> Option<Field> {
        let (_, field) = fields.into_iter().find(|(name, _)| self.answers_to(name))?;
        self.usage.was_found.store(true, Relaxed);
        Some(field)
    }

    fn answers_to(&self, name: &str) -> bool {
        fn lower(name: &str) -> impl Iterator<Item = char> {
            name.chars().flat_map(char::to_lowercase)
        }
        self.any_case && lower(name).eq(lower(&self.name))
    }

    /// None if the property is known. Otherwise, the names that a sample of the nodes has instead.
    pub(super) fn unknown_among(&self, scope: Scope<'_>, sample_size: usize) -> Result<Option<Vec<String>>> {
        // A sample alone proves nothing, unless it is the whole graph.
        let has_evidence = self.usage.was_read.load(Relaxed) || scope.view.node_bound() as usize <= SAMPLE;
        if self.usage.was_found.load(Relaxed) || !has_evidence {
            return Ok(None);
        }
        let view = scope.view;
        let nodes = view.nodes(None)?;
        let mut names = std::collections::BTreeSet::new();
        for &node in nodes.iter().step_by(nodes.len().div_ceil(sample_size).max(1)) {
            scope.job.check()?;
            let mut sample = vec![view.node(node)?.properties];
            let mut pairs = view.edges(node, Hop { direction: Some(Direction::Out), ..Hop::default() })?;
            pairs.dedup_by_key(|pair| pair.kind);
            for pair in pairs {
                sample.push(view.edge_properties(pair)?);
            }
            if sample.iter().any(|properties| self.entry(properties).is_some()) {
                return Ok(None);
            }
            names.extend(sample.into_iter().flat_map(Properties::into_keys));
        }
        Ok(Some(names.into_iter().collect()))
    }
}

/// What to say of each property that `field` reads and that nothing has, once a statement has finished reading it.
fn unknown_properties(scope: Scope<'_>, field: &Field) -> Result<Vec<String>> {
    let mut messages = Vec::new();
    for property in field.inputs().into_iter().filter_map(Field::as_property) {
        let Some(known) = property.unknown_among(scope, SAMPLE)? else { continue };
        let mut message = format!("no row has a property {:?}", property.name);
        if let Some(meant) = clewdb_query::nearest(&property.name, known.iter().map(String::as_str)) {
            message += &format!("; did you mean {meant:?}?");
        }
        messages.push(message);
    }
    Ok(messages)
}

pub(crate) fn warn_of_unknown(scope: Scope<'_>, field: &Field) -> Result<()> {
    unknown_properties(scope, field)?.into_iter().for_each(|warning| scope.job.warn_once(warning));
    Ok(())
}

/// For a value that will be stored: a misspelt name gives null, and null would remove the property from every row.
pub(crate) fn require_known(scope: Scope<'_>, field: &Field) -> Result<()> {
    let is_guarded = matches!(field, Field::Computed(computed) if computed.expr.has_default());
    match unknown_properties(scope, field)?.into_iter().next() {
        Some(message) if !is_guarded => Err(Error::new(Code::UnknownField, message)
            .with_help("coalesce(…) gives a value where it is missing")),
        _ => Ok(()),
    }
}
