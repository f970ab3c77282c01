//! Links chunks to the titles that they spell out, whichever of the two came first.
//!
//! New chunks are matched against all titles. Old chunks are matched again if they hold every word of a new title,
//! which the text index tells, or were linked to a title that goes.

use clewdb_storage::{NodeRef, Transaction, View, analyzer};
use foldhash::{HashMap, HashSet};

use super::Change;
use super::entities::chunks_of;
use super::tables::Contribution;
use crate::Result;
use crate::base::parallel;
use crate::base::schema;
use crate::base::stored::TITLES;
use crate::extract::builtin::{self, Known};
use crate::extract::facts::{Facts, Name};

/// Reading one title costs about as much as looking up the words of this many bytes of text saves.
const BYTES_PER_TITLE: usize = 16;

/// Updates the set of titles, finds them in `texts`, which belong to `changes[first..]`, and appends the other
/// chunks whose links change.
pub(super) fn link(
    tx: &mut Transaction,
    changes: &mut Vec<Change>,
    first: usize,
    texts: &[&str],
) -> Result<()> {
    let others = recount(tx, changes)?;
    let view = tx.view();
    let chunk_bytes = 500;
    let bytes = texts.iter().map(|text| text.len()).sum::<usize>() + others.len() * chunk_bytes;
    let all = read_all(view, bytes / BYTES_PER_TITLE)?;
    let matcher = || Matcher { view, all: all.as_ref(), asked: HashMap::default() };

    let fresh: Vec<_> = texts.iter().zip(&changes[first..]).collect();
    let found = parallel::in_shares(&fresh, |share| {
        let mut matcher = matcher();
        share.iter().map(|(text, change)| matcher.titles(text, &change.after.facts)).collect()
    })?;
    for (change, titles) in changes[first..].iter_mut().zip(found) {
        change.after.titles = titles;
    }

    let relinked = parallel::in_shares(&others, |share| {
        let mut matcher = matcher();
        let mut relinked = Vec::new();
        for &node in share {
            let chunk = view.node(node)?;
            let Some(before) = Contribution::of(view, &chunk.id)? else { continue };
            let titles = matcher.titles(&chunk.text, &before.facts)?;
            if titles != before.titles {
                let after = Contribution { facts: before.facts.clone(), titles };
                relinked.push(Change { id: chunk.id, node: Some(node), before, after });
            }
        }
        Ok(relinked)
    })?;
    changes.extend(relinked);
    Ok(())
}

/// Counts the chunks about each title anew. Returns the unchanged chunks that a new or a lost title may concern.
fn recount(tx: &mut Transaction, changes: &[Change]) -> Result<Vec<NodeRef>> {
    let mut growth: HashMap<&str, (i64, &str)> = HashMap::default();
    for Change { before, after, .. } in changes {
        for (row, step) in [(before, -1), (after, 1)] {
            for Name { key, spelling } in &row.facts.about {
                growth.entry(key).or_insert((0, spelling)).0 += step;
            }
        }
    }
    let chunk = tx.view().node_kind(schema::CHUNK);
    let mut concerned = Vec::new();
    for (key, (growth, spelling)) in growth.into_iter().filter(|(_, (growth, _))| *growth != 0) {
        let view = tx.view();
        let before = if chunk.is_some() { TITLES.get(view, key)?.unwrap_or(0) } else { 0 };
        let after = before.saturating_add_signed(growth);
        if let (0, Some(chunk)) = (before, chunk) {
            let mut terms = Vec::new();
            analyzer::words(spelling, |word| terms.push(analyzer::term(&spelling[word])));
            concerned.extend(view.holding_all(&terms, Some(&[chunk]))?);
        } else if after == 0
            && let Some(entity) = view.find(&schema::entity_id(key))?
        {
            concerned.extend(chunks_of(view, entity)?);
        }
        if after == 0 { TITLES.delete(tx, key) } else { TITLES.put(tx, key, &after) }
    }
    concerned.sort_unstable();
    concerned.dedup();
    let changed: HashSet<&str> = changes.iter().map(|change| change.id.as_str()).collect();
    let mut others = Vec::with_capacity(concerned.len());
    for node in concerned {
        if !changed.contains(tx.view().head(node)?.id) {
            others.push(node);
        }
    }
    Ok(others)
}

/// Every title and every beginning of one, unless there are more than `most` titles.
fn read_all(view: &View, most: usize) -> Result<Option<HashMap<Box<str>, Known>>> {
    let mut all: HashMap<Box<str>, Known> = HashMap::default();
    for (count, entry) in TITLES.scan(view, "").enumerate() {
        if count >= most {
            return Ok(None);
        }
        let (key, _) = entry?;
        for (at, _) in key.match_indices(may_follow_word) {
            match all.get_mut(&key[..at]) {
                Some(known) => known.prefix = true,
                None => drop(all.insert(key[..at].into(), Known { title: false, prefix: true })),
            }
        }
        all.entry(key.into()).or_default().title = true;
    }
    Ok(Some(all))
}

/// In a key, a word ends at a space, or anywhere in a script without spaces.
fn may_follow_word(next: char) -> bool {
    next == ' ' || next >= '\u{e00}'
}

/// Finds titles in texts, from memory if all were read, and else from the table.
struct Matcher<'a> {
    view: &'a View,
    all: Option<&'a HashMap<Box<str>, Known>>,
    asked: HashMap<Box<str>, Known>,
}

impl Matcher<'_> {
    /// The distinct titles in `text` that are not among its `facts`.
    fn titles(&mut self, text: &str, facts: &Facts) -> Result<Vec<Name>> {
        let mut failure = None;
        let mut found = builtin::titles_in(text, |key| {
            self.known(key).unwrap_or_else(|error| {
                failure = Some(error);
                Known::default()
            })
        });
        let named: HashSet<&str> = facts.names().map(|name| name.key.as_str()).collect();
        found.retain(|name| !named.contains(name.key.as_str()));
        found.sort_by(|a, b| a.key.cmp(&b.key));
        found.dedup_by(|a, b| a.key == b.key);
        failure.map_or(Ok(found), Err)
    }

    fn known(&mut self, key: &str) -> Result<Known> {
        if let Some(all) = self.all {
            return Ok(all.get(key).copied().unwrap_or_default());
        }
        if let Some(&known) = self.asked.get(key) {
            return Ok(known);
        }
        let mut known = Known::default();
        // The key itself sorts first, and a space before any letter, so two rows settle it.
        for entry in TITLES.scan(self.view, key).take(2) {
            let (title, _) = entry?;
            known.title |= title == key;
            known.prefix |= title[key.len()..].starts_with(may_follow_word);
        }
        self.asked.insert(key.into(), known);
        Ok(known)
    }
}
