//! The entities that a user has deleted, which extraction does not make again. Only hashes of their keys are kept.

use clewdb_storage::{NodeRef, Transaction, View};
use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_128;

use super::tables::Contribution;
use super::{Change, details, entities};
use crate::Result;
use crate::base::schema;
use crate::base::stored::{CHUNKS, DELETED_ENTITIES};
use crate::job::Job;

fn hash(key: &str) -> String {
    format!("{:032x}", xxh3_128(key.as_bytes()))
}

pub(super) struct Deleted(HashSet<String>);

impl Deleted {
    pub fn load(view: &View) -> Result<Self> {
        DELETED_ENTITIES.scan(view, "").map(|row| Ok(row?.0)).collect::<Result<_>>().map(Self)
    }

    pub fn has(&self, key: &str) -> bool {
        !self.0.is_empty() && self.0.contains(&hash(key))
    }
}

/// Notes the extracted entities among `nodes`, which are about to be deleted. One whose chunks all go with it is not
/// rejected by the user, and comes back with them.
pub(crate) fn remember(tx: &mut Transaction, nodes: &[NodeRef]) -> Result<()> {
    let view = tx.view();
    let mut hashes = Vec::new();
    let going: HashSet<_> = nodes.iter().collect();
    for &node in nodes {
        if let Some(key) = schema::entity_key(view.head(node)?.id)
            && entities::chunks_of(view, node)?.iter().any(|chunk| !going.contains(chunk))
        {
            hashes.push(hash(key));
        }
    }
    for hash in hashes.iter() {
        DELETED_ENTITIES.put(tx, hash, &());
    }
    Ok(())
}

/// Makes them again from the stored facts, and says whether there were any.
pub(crate) fn restore(tx: &mut Transaction) -> Result<bool> {
    let view = tx.view();
    let deleted = Deleted::load(tx.view())?;
    if deleted.0.is_empty() {
        return Ok(false);
    }
    let mut changes = Vec::new();
    for row in CHUNKS.scan(view, "") {
        let (id, row) = row?;
        let after = Contribution::from(row);
        if after.facts.names().chain(&after.titles).any(|name| deleted.has(&name.key)) {
            changes.push(Change { node: view.find(&id)?, id, before: Contribution::default(), after });
        }
    }
    DELETED_ENTITIES.clear(tx)?;
    details::withdraw(tx, &changes);
    entities::update(tx, &changes, &Job::default())?;
    details::update(tx, &changes)?;
    Ok(true)
}
