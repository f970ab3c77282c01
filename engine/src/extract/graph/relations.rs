//! The relations between entities: one edge for each pair, which lists its phrases and the chunks that say them.
//!
//! An edge lists only its first statements, and the rest wait in a table. A change then costs the same however many
//! chunks state the relation.

use std::collections::BTreeMap;

use clewdb_storage::{EdgeRef, NodeRef, Transaction, Value};

use super::{Change, DELETED_AT_ONCE};
use crate::Result;
use crate::base::schema::{MORE_SUPPORT, PHRASES, RELATED_TO, SUPPORT};
use crate::base::stored::UNLISTED_STATEMENTS;
use crate::job::Job;

const MOST_LISTED: usize = 256;

/// A chunk's id, and its phrase for the relation.
type Statement<'a> = (&'a str, &'a str);

#[derive(Default)]
struct Edit<'a> {
    going: Vec<Statement<'a>>,
    coming: Vec<Statement<'a>>,
}

/// Writes the difference that `changes` make. `entity` gives the node of a key, unless a user has deleted it.
pub(super) fn update(
    tx: &mut Transaction,
    changes: &[Change],
    entity: impl Fn(&str) -> Option<NodeRef>,
    job: &Job,
) -> Result<()> {
    let kind = tx.edge_kind(RELATED_TO)?;
    let mut edits = BTreeMap::<_, Edit<'_>>::new();
    for Change { id, before, after, .. } in changes {
        if before.facts.relations == after.facts.relations {
            continue;
        }
        for (row, is_going) in [(before, true), (after, false)] {
            for relation in &row.facts.relations {
                let keys = [relation.source.as_str(), relation.target.as_str()];
                let edit = edits.entry((keys.map(&entity), keys)).or_default();
                if is_going { &mut edit.going } else { &mut edit.coming }.push((id, &relation.phrase));
            }
        }
    }
    let mut kept = Vec::new();
    let mut dropped = Vec::new();
    for ((ends, [source_key, target_key]), edit) in edits {
        job.check()?;
        let prefix = [source_key, "\0", target_key, "\0"].concat();
        for &statement in &edit.going {
            let key = row_key(&prefix, statement);
            if UNLISTED_STATEMENTS.get(tx.view(), &key)?.is_some() {
                UNLISTED_STATEMENTS.delete(tx, &key);
            }
        }
        let [Some(source), Some(target)] = ends else { continue };
        let edge = EdgeRef { source, kind, target };
        if apply(tx, edge, &prefix, edit)? { kept.push(edge) } else { dropped.push(edge) }
    }
    for batch in dropped.chunks(DELETED_AT_ONCE) {
        job.check()?;
        tx.delete_edges(batch)?;
    }
    tx.add_edges(&kept)?;
    Ok(())
}

fn row_key(prefix: &str, (chunk, phrase): Statement<'_>) -> String {
    [prefix, chunk, "\0", phrase].concat()
}

/// Edits the statements of one edge, and says whether the edge stays.
fn apply(
    tx: &mut Transaction,
    edge: EdgeRef,
    prefix: &str,
    Edit { mut going, coming }: Edit<'_>,
) -> Result<bool> {
    let mut properties = tx.view().edge_properties(edge)?;
    let mut has_more = properties.remove(MORE_SUPPORT).is_some();
    let [chunks, phrases] = [SUPPORT, PHRASES].map(|name| properties.remove(name));
    let [chunks, phrases] =
        [&chunks, &phrases].map(|list| list.as_ref().and_then(Value::as_list).unwrap_or_default());
    let listed = chunks.iter().zip(phrases).filter_map(|(chunk, phrase)| chunk.as_str().zip(phrase.as_str()));
    going.sort_unstable();
    let mut statements = Vec::from_iter(listed.filter(|statement| going.binary_search(statement).is_err()));

    // One more than there is room for, so that the list overflows again if any are left.
    let mut waiting = Vec::new();
    if has_more {
        let room = MOST_LISTED.saturating_sub(statements.len());
        for row in UNLISTED_STATEMENTS.scan(tx.view(), prefix).take(room + 1) {
            waiting.push(row?.0);
        }
    }
    for key in &waiting {
        UNLISTED_STATEMENTS.delete(tx, key);
        statements.extend(key[prefix.len()..].split_once('\0'));
    }
    statements.extend(coming);
    statements.sort_unstable();
    statements.dedup();
    has_more = statements.len() > MOST_LISTED;
    if has_more {
        for statement in statements.split_off(MOST_LISTED) {
            UNLISTED_STATEMENTS.put(tx, &row_key(prefix, statement), &());
        }
        properties.insert(MORE_SUPPORT.to_owned(), true.into());
    }
    if !statements.is_empty() {
        let (chunks, phrases): (Vec<_>, Vec<_>) = statements.into_iter().unzip();
        properties.extend([(SUPPORT.to_owned(), chunks.into()), (PHRASES.to_owned(), phrases.into())]);
    }
    // An edge that is left with a user's properties alone is now the user's.
    if !properties.is_empty() {
        tx.set_edge_properties(edge, &properties)?;
    }
    Ok(!properties.is_empty())
}
