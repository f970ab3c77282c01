//! Vectors that users keep in a property, as lists of numbers.
//!
//! They are stored like any property. The first search reads those that RocksDB holds into memory, where they stay
//! until the next checkpoint. Nodes that have changed since the last one are read anew each time.

use std::sync::{Arc, PoisonError};

use crate::disk::keys;
use crate::disk::keyspace::Cursor;
use crate::disk::rocks::PropertyVector;
use crate::disk::values::{self, Record};
use crate::error::stop_unless;
use crate::vectors::cosine;
use crate::{NodeKind, NodeRef, NodeSet, Result, Scored, Vector, View};

/// What [`View::property_similarities`] finds.
#[derive(Default)]
pub struct Similarities {
    /// The cosine with each node's vector, in no order.
    pub scores: Vec<Scored>,
    /// The nodes whose property is no vector of the query's width.
    pub unfit: Vec<NodeRef>,
}

impl View {
    /// Compares `query` with the `property` of each node of these types that has it. `go_on` may stop it.
    pub fn property_similarities(
        &self,
        property: &str,
        query: &Vector,
        kinds: Option<&[NodeKind]>,
        go_on: impl FnMut() -> bool,
    ) -> Result<Similarities> {
        let mut check = stop_unless(go_on);
        let stored = self.stored_vectors(property, &mut check)?;
        let recent =
            read_vectors(self.keyspace.changes_cursor(&[keys::NODES], &[keys::NODES]), property, &mut check)?;
        let mut changed = NodeSet::new(self);
        for key in self.keyspace.changed_keys(keys::NODES) {
            changed.insert(keys::parse_node(key)?);
        }
        let mut found = Similarities::default();
        let current = stored.iter().filter(|row| !changed.contains(row.node)).chain(&recent);
        for row in current.filter(|row| kinds.is_none_or(|kinds| kinds.contains(&row.kind))) {
            if row.vector.len() == query.0.len() {
                found.scores.push(Scored { node: row.node, score: cosine(&query.0, &row.vector) });
            } else {
                found.unfit.push(row.node);
            }
        }
        Ok(found)
    }

    fn stored_vectors(
        &self,
        property: &str,
        check: impl FnMut() -> Result<()>,
    ) -> Result<Arc<[PropertyVector]>> {
        let known = || self.keyspace.rocks().property_vectors.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(vectors) = known().get(property) {
            return Ok(vectors.clone());
        }
        let checkpoint = self.keyspace.at_checkpoint();
        let vectors: Arc<[_]> =
            read_vectors(checkpoint.cursor(&[keys::NODES], &[keys::NODES]), property, check)?.into();
        known().insert(property.to_owned(), vectors.clone());
        Ok(vectors)
    }
}

fn read_vectors(
    mut nodes: Cursor<'_>,
    property: &str,
    mut check: impl FnMut() -> Result<()>,
) -> Result<Vec<PropertyVector>> {
    let mut vectors = Vec::new();
    while let Some((key, record)) = nodes.next()? {
        check()?;
        let record: Record<'_> = values::decode(record)?;
        if let Some(value) = values::decode_properties(record.properties)?.get(property) {
            let vector = Vector::of_value(value).map(|vector| vector.0).unwrap_or_default();
            vectors.push(PropertyVector { node: keys::parse_node(key)?, kind: record.kind(), vector });
        }
    }
    Ok(vectors)
}
