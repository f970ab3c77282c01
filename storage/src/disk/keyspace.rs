//! The graph's keys at one commit: those in RocksDB, with the journal's and a transaction's changes laid over them.

use std::sync::Arc;

use rocksdb::{DBRawIterator, ReadOptions};

use super::keys;
use super::overlay::{Entry, Overlay};
use super::rocks::Rocks;
use super::values::{self, Record};
use crate::{Error, NodeRef, Result};

#[derive(Clone)]
pub(crate) struct Keyspace {
    rocks: Arc<Rocks>,
    overlay: Overlay,
    /// How many commits it holds. Changes belong to the next.
    commits: u64,
}

impl Keyspace {
    /// What RocksDB holds.
    pub fn new(rocks: Arc<Rocks>) -> Self {
        Self { commits: rocks.commits, rocks, overlay: Overlay::new() }
    }

    pub fn rocks(&self) -> &Rocks {
        &self.rocks
    }

    /// The same without the changes.
    pub fn at_checkpoint(&self) -> Self {
        Self::new(self.rocks.clone())
    }

    /// The keys with this tag that were put or deleted since the checkpoint.
    pub fn changed_keys(&self, tag: u8) -> impl Iterator<Item = &[u8]> {
        let next = |entries: &&[Entry]| Some(self.overlay.entries_past(entries.last()?.key()));
        let runs = std::iter::successors(Some(self.overlay.entries_from(&[tag])), next);
        runs.flatten().map(Entry::key).take_while(move |key| key.first() == Some(&tag))
    }

    pub fn commits(&self) -> u64 {
        self.commits
    }

    /// Reads `key`'s value in place.
    pub fn get<T>(&self, key: &[u8], read: impl FnOnce(&[u8]) -> Result<T>) -> Result<Option<T>> {
        match self.overlay.get(key) {
            Some(changed) => changed.value().map(read).transpose(),
            None => self.rocks.get(key)?.as_deref().map(read).transpose(),
        }
    }

    /// A cheaper [`Self::get`], for a key that RocksDB cannot have.
    pub fn changed(&self, key: &[u8]) -> Option<&[u8]> {
        self.overlay.get(key)?.value()
    }

    /// Reads a node's record in place.
    pub fn record<T>(&self, node: NodeRef, read: impl FnOnce(Record<'_>) -> Result<T>) -> Result<T> {
        self.get(&keys::node(node), |bytes| read(values::decode(bytes)?))?
            .ok_or_else(|| Error::missing_node(node))
    }

    /// Walks the keys that start with `prefix`, from the first that is at least `from`.
    pub fn cursor(&self, prefix: &[u8], from: &[u8]) -> Cursor<'_> {
        self.with_stored(self.changes_cursor(prefix, from), from, ReadOptions::default())
    }

    /// Shows `visit` the keys that start with `prefix`, from the last, until it says no. Says whether it saw them all.
    pub fn keys_backward<E: From<Error>>(
        &self,
        prefix: &[u8],
        mut visit: impl FnMut(&[u8]) -> Result<bool, E>,
    ) -> Result<bool, E> {
        let mut changed = Vec::new();
        let mut entries = self.overlay.entries_from(prefix);
        while let Some(last) = entries.last().filter(|_| entries[0].key().starts_with(prefix)) {
            changed.extend(entries.iter().filter(|entry| entry.key().starts_with(prefix)));
            entries = self.overlay.entries_past(last.key());
        }
        let mut options = ReadOptions::default();
        options.set_iterate_range(prefix.to_vec()..keys::past(prefix));
        let mut stored = self.rocks.db.raw_iterator_opt(options);
        stored.seek_to_last();
        loop {
            stored.status().map_err(Error::from)?;
            let stored_key = stored.key();
            let (key, is_present) = match changed.pop_if(|entry| Some(entry.key()) >= stored_key) {
                Some(entry) => (entry.key(), entry.value().is_some()),
                None => match stored_key {
                    Some(key) => (key, true),
                    None => return Ok(true),
                },
            };
            if is_present && !visit(key)? {
                return Ok(false);
            }
            if stored_key == Some(key) {
                stored.prev();
            }
        }
    }

    /// Walks every key of the graph.
    pub fn everything(&self) -> Cursor<'_> {
        let cursor = Cursor { end: vec![keys::JOURNALED_FILES], ..self.changes_cursor(&[], &[]) };
        self.with_stored(cursor, &[], Rocks::scan_options())
    }

    fn with_stored<'a>(
        &'a self,
        mut cursor: Cursor<'a>,
        from: &[u8],
        mut options: ReadOptions,
    ) -> Cursor<'a> {
        options.set_iterate_upper_bound(cursor.end.clone());
        cursor.stored.insert(self.rocks.db.raw_iterator_opt(options)).seek(from);
        cursor
    }

    /// A cheaper [`Self::cursor`], for a prefix that no key in RocksDB has.
    pub fn changes_cursor(&self, prefix: &[u8], from: &[u8]) -> Cursor<'_> {
        let changed = self.overlay.entries_from(from);
        Cursor { overlay: &self.overlay, changed, stored: None, end: keys::past(prefix), on_stored: false }
    }

    pub fn put(&mut self, key: impl AsRef<[u8]>, value: Vec<u8>) {
        self.set(key.as_ref(), Some(&value));
    }

    pub fn delete(&mut self, key: impl AsRef<[u8]>) {
        self.set(key.as_ref(), None);
    }

    /// No value deletes the key.
    pub fn set(&mut self, key: &[u8], value: Option<&[u8]>) {
        self.overlay.set(key, value, self.commits + 1);
    }

    /// Counts the changes so far as a commit.
    pub fn end_commit(&mut self) {
        self.commits += 1;
    }

    pub fn add_to_last_commit(&mut self, key: &[u8], value: &[u8]) {
        self.overlay.set(key, Some(value), self.commits);
    }

    /// What has changed since there were so many `commits`, in key order. RocksDB must hold no more than those.
    pub fn changed_after(&self, commits: u64) -> Vec<&Entry> {
        self.overlay.changed_after(commits)
    }
}

/// Merges stored keys with changed ones, in order.
pub(crate) struct Cursor<'a> {
    overlay: &'a Overlay,
    /// The next changes. It is empty only when there are no more.
    changed: &'a [Entry],
    stored: Option<DBRawIterator<'a>>,
    end: Vec<u8>,
    /// The entry last returned borrows from `stored`, which therefore moves on only at the next call.
    on_stored: bool,
}

impl Cursor<'_> {
    /// Makes the first key that is at least `key` the next one.
    pub fn seek(&mut self, key: &[u8]) {
        self.changed = self.overlay.entries_from(key);
        self.on_stored = false;
        if let Some(stored) = &mut self.stored {
            stored.seek(key);
        }
    }

    pub fn next(&mut self) -> Result<Option<(&[u8], &[u8])>> {
        loop {
            if let Some(stored) = &mut self.stored {
                if std::mem::take(&mut self.on_stored) {
                    stored.next();
                }
                if !stored.valid() {
                    stored.status()?;
                }
            }
            let stored_key = self.stored.as_ref().and_then(DBRawIterator::key);
            let is_first = |key: &[u8]| stored_key.map_or(key < &self.end[..], |stored| key <= stored);
            let Some((entry, rest)) = self.changed.split_first().filter(|(entry, _)| is_first(entry.key()))
            else {
                self.on_stored = stored_key.is_some();
                return Ok(self.stored.as_ref().and_then(DBRawIterator::item));
            };
            self.changed = if rest.is_empty() { self.overlay.entries_past(entry.key()) } else { rest };
            self.on_stored = stored_key == Some(entry.key());
            if let Some(value) = entry.value() {
                return Ok(Some((entry.key(), value)));
            }
        }
    }
}
