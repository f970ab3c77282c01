//! The graph's keys at one commit, with a transaction's unwritten changes laid over them.

use std::collections::{BTreeMap, btree_map};
use std::iter::Peekable;
use std::ops::Bound;
use std::path::PathBuf;
use std::sync::Arc;

use rocksdb::{DBRawIterator, ReadOptions, Snapshot, WriteBatch};

use super::keys;
use super::rocks::Rocks;
use crate::Result;

/// From this many changes, writing a sorted file beats going through the log and the memtable.
const INGEST_FROM: usize = if cfg!(test) { 40 } else { 20_000 };

/// A reader never sees a later commit, so only the writer needs a snapshot.
type MaybeSnapshot<'a> = Option<Snapshot<'a>>;

self_cell::self_cell!(
    struct Pinned {
        owner: Arc<Rocks>,
        #[covariant]
        dependent: MaybeSnapshot,
    }
);

/// No value marks a deleted key.
type Changes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

pub(crate) struct Keyspace {
    pinned: Pinned,
    changes: Changes,
}

impl Keyspace {
    /// The latest commit.
    pub fn new(rocks: Arc<Rocks>) -> Self {
        let pinned = Pinned::new(rocks, |rocks| rocks.lock.is_some().then(|| rocks.db.snapshot()));
        Self { pinned, changes: Changes::new() }
    }

    pub fn rocks(&self) -> &Arc<Rocks> {
        self.pinned.borrow_owner()
    }

    fn read_options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        if let Some(snapshot) = self.pinned.borrow_dependent() {
            options.set_snapshot(snapshot);
        }
        options
    }

    /// Reads `key`'s value in place.
    pub fn get<T>(&self, key: &[u8], read: impl FnOnce(&[u8]) -> Result<T>) -> Result<Option<T>> {
        match self.changes.get(key) {
            Some(changed) => changed.as_deref().map(read).transpose(),
            None => {
                self.rocks().db.get_pinned_opt(key, &self.read_options())?.as_deref().map(read).transpose()
            }
        }
    }

    /// Walks the keys that start with `prefix`, from the first that is at least `from`.
    pub fn cursor(&self, prefix: &[u8], from: &[u8]) -> Cursor<'_> {
        let mut cursor = self.changes_cursor(prefix, from);
        let mut options = self.read_options();
        options.set_iterate_upper_bound(cursor.end.clone());
        cursor.stored.insert(self.rocks().db.raw_iterator_opt(options)).seek(from);
        cursor
    }

    /// Walks every key.
    pub fn everything(&self) -> Cursor<'_> {
        let mut cursor = Cursor { end: vec![u8::MAX], ..self.changes_cursor(&[], &[]) };
        cursor.stored.insert(self.rocks().db.raw_iterator_opt(self.scan_options())).seek_to_first();
        cursor
    }

    /// Shows `visit` every piece of every stored file, in order.
    pub fn each_file_piece(&self, mut visit: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        let mut pieces = self.rocks().db.raw_iterator_cf_opt(self.rocks().files(), self.scan_options());
        pieces.seek_to_first();
        while let Some((key, piece)) = pieces.item() {
            visit(key, piece)?;
            pieces.next();
        }
        Ok(pieces.status()?)
    }

    /// A pass over everything must not push what queries need out of the cache.
    fn scan_options(&self) -> ReadOptions {
        let mut options = self.read_options();
        options.fill_cache(false);
        options
    }

    /// A cheaper [`Self::cursor`], for a prefix that no committed key has.
    pub fn changes_cursor(&self, prefix: &[u8], from: &[u8]) -> Cursor<'_> {
        let changed = changes_from(&self.changes, from);
        Cursor { changes: &self.changes, changed, stored: None, end: keys::past(prefix), on_stored: false }
    }

    pub fn put(&mut self, key: impl Into<Vec<u8>>, value: Vec<u8>) {
        self.changes.insert(key.into(), Some(value));
    }

    pub fn delete(&mut self, key: impl Into<Vec<u8>>) {
        self.changes.insert(key.into(), None);
    }

    /// Writes the changes, and any sorted `files` that do not overlap them, as one commit.
    pub fn commit(&mut self, mut files: Vec<PathBuf>, sync: bool) -> Result<()> {
        let (changes, rocks) = (std::mem::take(&mut self.changes), self.rocks());
        if files.is_empty() && changes.len() < INGEST_FROM {
            let mut batch = WriteBatch::default();
            for (key, value) in changes {
                match value {
                    Some(value) => batch.put(key, value),
                    None => batch.delete(key),
                }
            }
            return rocks.write(batch, sync);
        }
        let mut file = rocks.sorted_file("changes");
        for (key, value) in changes {
            file.set(&key, value.as_deref())?;
        }
        files.extend(file.finish()?);
        rocks.ingest(files)
    }
}

type Changed<'a> = Peekable<btree_map::Range<'a, Vec<u8>, Option<Vec<u8>>>>;

fn changes_from<'a>(changes: &'a Changes, from: &[u8]) -> Changed<'a> {
    changes.range::<[u8], _>((Bound::Included(from), Bound::Unbounded)).peekable()
}

/// Merges stored keys with changed ones, in order.
pub(crate) struct Cursor<'a> {
    changes: &'a Changes,
    changed: Changed<'a>,
    stored: Option<DBRawIterator<'a>>,
    end: Vec<u8>,
    /// The entry last returned borrows from `stored`, which therefore moves on only at the next call.
    on_stored: bool,
}

impl Cursor<'_> {
    /// Makes the first key that is at least `key` the next one.
    pub fn seek(&mut self, key: &[u8]) {
        self.changed = changes_from(self.changes, key);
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
            let Some((key, value)) = self.changed.next_if(|(key, _)| is_first(key)) else {
                self.on_stored = stored_key.is_some();
                return Ok(self.stored.as_ref().and_then(DBRawIterator::item));
            };
            self.on_stored = stored_key == Some(key);
            if let Some(value) = value {
                return Ok(Some((key, value)));
            }
        }
    }
}
