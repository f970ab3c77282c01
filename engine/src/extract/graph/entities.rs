//! Entities, and the edges that reach them from chunks.
//!
//! An entity lives while the facts of some chunk name it, and bears the best of their spellings.

use clewdb_storage::{Direction, EdgeRef, Head, Hop, Node, NodeRef, Transaction, View};
use foldhash::{HashMap, HashSet};

use super::deleted::Deleted;
use super::tables::Contribution;
use super::{Change, DELETED_AT_ONCE, relations, taken};
use crate::Result;
use crate::base::schema;
use crate::extract::facts::{Name, preference};
use crate::job::Job;

/// What the changed chunks say of one entity.
#[derive(Default)]
struct Entity<'a> {
    key: &'a str,
    /// The best spelling among their new facts.
    best: Option<&'a str>,
    /// How a text that is linked to it as a title spells it.
    linked_as: Option<&'a str>,
    /// The spellings among their old facts.
    lost: Vec<&'a str>,
    node: Option<NodeRef>,
}

/// The entities that a change concerns, in the order of first mention, so that a chunk's own lie close together.
#[derive(Default)]
struct Entities<'a> {
    places: HashMap<&'a str, usize>,
    all: Vec<Entity<'a>>,
}

impl<'a> Entities<'a> {
    fn entry(&mut self, key: &'a str) -> &mut Entity<'a> {
        let place = *self.places.entry(key).or_insert(self.all.len());
        if place == self.all.len() {
            self.all.push(Entity { key, ..Entity::default() });
        }
        &mut self.all[place]
    }

    fn node(&self, key: &str) -> Option<NodeRef> {
        self.all[*self.places.get(key)?].node
    }
}

/// Writes the difference that `changes` make, whose rows are already stored. Returns the entities left unsupported.
pub(super) fn update(tx: &mut Transaction, changes: &[Change], job: &Job) -> Result<Vec<NodeRef>> {
    let mut entities = Entities::default();
    for Change { before, after, .. } in changes {
        for Name { key, spelling } in after.facts.names() {
            let best = &mut entities.entry(key).best;
            if best.is_none_or(|best| best != spelling && preference(spelling) < preference(best)) {
                *best = Some(spelling);
            }
        }
        for name in after.titles.iter() {
            entities.entry(&name.key).linked_as = Some(&name.spelling);
        }
        for name in before.facts.names() {
            entities.entry(&name.key).lost.push(&name.spelling);
        }
        for name in before.titles.iter() {
            _ = entities.entry(&name.key);
        }
    }
    let mut unsupported = Vec::new();
    let deleted = Deleted::load(tx.view())?;
    for entity in &mut entities.all {
        job.check()?;
        if !entity.write(tx, &deleted)? {
            unsupported.extend(entity.node);
        }
    }
    link_chunks(tx, changes, &entities, job)?;
    relations::update(tx, changes, |key| entities.node(key), job)?;
    Ok(unsupported)
}

impl Entity<'_> {
    /// Creates or renames its node, and says whether anything still supports it.
    fn write(&mut self, tx: &mut Transaction, deleted: &Deleted) -> Result<bool> {
        let id = schema::entity_id(self.key);
        let view = tx.view();
        let Some(node) = view.find(&id)? else {
            if let Some(name) = self.best.or(self.linked_as)
                && !deleted.has(self.key)
            {
                self.node = Some(tx.put_node(&Node::new(id).with_kind(schema::ENTITY).with_name(name))?);
            }
            return Ok(true);
        };
        self.node = Some(node);
        let Head { name, kind, .. } = view.head(node)?;
        // An entity that a user has given another type still has its chunks.
        if view.node_kind_name(kind) != schema::ENTITY
            && self.best.is_some()
            && self.lost.is_empty()
            && chunks_of(view, node)?.is_empty()
        {
            return Err(taken(&id));
        }
        if self.best == Some(name) {
            return Ok(true);
        }
        let renamed_by_hand = Name::new(name).key != self.key;
        let standing = if self.lost.contains(&name) || (renamed_by_hand && !self.lost.is_empty()) {
            self.standing_spelling(view, node, |spelling| renamed_by_hand || spelling == name)?
        } else {
            Some(name.to_owned())
        };
        let Some(best) = standing.as_deref().into_iter().chain(self.best).min_by_key(|best| preference(best))
        else {
            return Ok(false);
        };
        if best != name && !renamed_by_hand {
            let renamed = view.node(node)?.with_name(best);
            tx.put_node(&renamed)?;
        }
        Ok(true)
    }

    /// The best spelling that its chunks still have. It stops at one that is `enough`, mostly the very first.
    fn standing_spelling(
        &self,
        view: &View,
        node: NodeRef,
        enough: impl Fn(&str) -> bool,
    ) -> Result<Option<String>> {
        let mut spellings = Vec::new();
        for chunk in chunks_of(view, node)? {
            let Some(row) = Contribution::of(view, view.head(chunk)?.id)? else { continue };
            let Some(name) = row.facts.names().find(|name| name.key == self.key) else { continue };
            spellings.push(name.spelling.clone());
            if enough(&name.spelling) {
                break;
            }
        }
        Ok(spellings.iter().min_by_key(|spelling| preference(spelling)).cloned())
    }
}

/// The chunks with an edge to an entity.
pub(super) fn chunks_of(view: &View, entity: NodeRef) -> Result<Vec<NodeRef>> {
    let chunk = view.node_kind(schema::CHUNK);
    let hop = Hop { direction: Some(Direction::In), node_kinds: Some(chunk.as_slice()), ..Hop::default() };
    Ok(view.neighbors(entity, hop)?)
}

fn link_chunks(tx: &mut Transaction, changes: &[Change], entities: &Entities, job: &Job) -> Result<()> {
    let about = tx.edge_kind(schema::ABOUT)?;
    let mentions = tx.edge_kind(schema::MENTIONS)?;
    let edges = |source: NodeRef, Contribution { facts, titles }: &Contribution, edges: &mut Vec<EdgeRef>| {
        for (names, kind) in [(&facts.about, about), (&facts.mentions, mentions), (titles, mentions)] {
            let targets = names.iter().filter_map(|name| entities.node(&name.key));
            edges.extend(targets.map(|target| EdgeRef { source, kind, target }));
        }
    };
    let mut old = Vec::new();
    let mut new = Vec::new();
    for change in changes {
        if let Some(chunk) = change.node {
            edges(chunk, &change.before, &mut old);
            edges(chunk, &change.after, &mut new);
        }
    }
    if !old.is_empty() {
        let kept: HashSet<_> = new.iter().collect();
        old.retain(|edge| !kept.contains(edge));
        for batch in old.chunks(DELETED_AT_ONCE) {
            job.check()?;
            tx.delete_edges(batch)?;
        }
    }
    tx.add_edges(&new)?;
    Ok(())
}
