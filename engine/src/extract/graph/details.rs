//! An entity's type and description, which follow from what its chunks say of it.
//!
//! Only the first few chunks by id are heard, so the cost does not grow with a hub, nor the result depend on history.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use clewdb_storage::{Transaction, Value, View};

use super::Change;
use crate::Result;
use crate::base::schema;
use crate::base::stored;
use crate::base::stored::DETAILS;

const MAX_HEARD: usize = 32;
const MAX_DESCRIPTIONS: usize = 4;

#[derive(PartialEq)]
struct Description {
    kind: Option<Value>,
    text: String,
}

fn description_of(view: &View, key: &str) -> Result<Description> {
    let (mut votes, mut descriptions) = (BTreeMap::<String, usize>::new(), Vec::new());
    for entry in DETAILS.scan(view, &stored::key(key, "")).take(MAX_HEARD) {
        let (_, (kind, description)) = entry?;
        if !kind.is_empty() {
            *votes.entry(kind).or_default() += 1;
        }
        if !description.is_empty()
            && descriptions.len() < MAX_DESCRIPTIONS
            && !descriptions.contains(&description)
        {
            descriptions.push(description);
        }
    }
    let kind = votes.into_iter().min_by_key(|(_, votes)| Reverse(*votes)).map(|(kind, _)| kind.into());
    Ok(Description { kind, text: descriptions.join("\n") })
}

/// Takes back the details that `changes` bring, so that [`update`] finds them new.
pub(super) fn withdraw(tx: &mut Transaction, changes: &[Change]) {
    for Change { id, after, .. } in changes {
        for detail in after.facts.details.iter() {
            DETAILS.delete(tx, &stored::key(&detail.key, id));
        }
    }
}

/// Stores the details that `changes` bring, and passes them on to the entities, unless a user has set those by hand.
pub(super) fn update(tx: &mut Transaction, changes: &[Change]) -> Result<()> {
    let changes =
        || changes.iter().filter(|change| change.before.facts.details != change.after.facts.details);
    let details =
        changes().flat_map(|change| change.before.facts.details.iter().chain(&change.after.facts.details));
    let keys: BTreeSet<&str> = details.map(|detail| detail.key.as_str()).collect();
    let olds = keys.iter().map(|key| description_of(tx.view(), key)).collect::<Result<Vec<_>>>()?;
    for Change { id, before, after, .. } in changes() {
        let place = |key: &str| stored::key(key, id);
        for detail in before.facts.details.iter() {
            DETAILS.delete(tx, &place(&detail.key));
        }
        for detail in &after.facts.details {
            DETAILS.put(tx, &place(&detail.key), &(detail.kind.clone(), detail.description.clone()));
        }
    }
    for (key, old) in keys.into_iter().zip(olds) {
        let new = description_of(tx.view(), key)?;
        let Some(entity) = tx.view().find(&schema::entity_id(key))? else { continue };
        if new == old {
            continue;
        }
        let mut node = tx.view().node(entity)?;
        if node.text == old.text {
            node.text = new.text;
        }
        if node.properties.get(schema::ENTITY_TYPE) == old.kind.as_ref() {
            node.properties.remove(schema::ENTITY_TYPE);
            node.properties.extend(new.kind.map(|kind| (schema::ENTITY_TYPE.to_owned(), kind)));
        }
        tx.put_node(&node)?;
    }
    Ok(())
}
