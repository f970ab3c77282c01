//! The right to write, and the two ways to commit.
//!
//! A small commit is appended to the journal. A large one is a *checkpoint*: RocksDB takes it in together with all that
//! the journal holds, and an empty journal takes the old one's place.

use std::sync::Arc;
use std::time::Duration;

use tempfile::TempPath;

use crate::disk::journal::Journal;
use crate::disk::keys;
use crate::disk::lock::PATIENCE;
use crate::disk::overlay::Entry;
use crate::disk::rocks::damaged_manifest;
use crate::disk::rocks_writer::{Merging, RocksWriter};
use crate::latest::{Latest, Tail};
use crate::shared::{Shared, Writer};
use crate::{Error, Result, View};

/// A journal of this many bytes is due for a checkpoint. Every process holds it in memory, and replays it to open.
const FULL_JOURNAL: u64 = if cfg!(test) { 16 << 10 } else { 4 << 20 };
/// A process that closes leaves no longer journal than this, which takes about a millisecond to replay.
const CLOSED_JOURNAL: u64 = if cfg!(test) { 8 << 10 } else { 128 << 10 };
/// From this many changes, writing a sorted file beats having every process replay them.
const MOST_CHANGES: usize = if cfg!(test) { 40 } else { 20_000 };

/// From this many tables, a load of fewer than `SMALL_LOAD` bytes is merged with the others.
const CROWDED: usize = 16;
const SMALL_LOAD: u64 = 64 << 20;

/// The one right to write, among all threads and processes, until it is dropped.
pub(crate) struct Turn {
    shared: Arc<Shared>,
    writer: Writer,
    latest: Arc<Latest>,
    has_committed: bool,
}

impl Turn {
    pub fn take(shared: &Arc<Shared>, patience: Duration) -> Result<Self> {
        let mut writer = shared.take_writer(patience)?;
        match writer.start(shared, patience) {
            Ok(latest) => Ok(Self { shared: shared.clone(), writer, latest, has_committed: false }),
            Err(error) => {
                writer.release(shared);
                Err(error)
            }
        }
    }

    /// The latest commit.
    pub fn view(&self) -> &View {
        &self.latest.view
    }

    /// Commits `view`, which is [`Self::view`] with one more commit, and the sorted files of a load.
    pub fn commit(mut self, mut view: View, loaded: Vec<TempPath>, sync: bool) -> Result<()> {
        self.shared.commits().has_written = true;
        let appended = if loaded.is_empty() { self.append(&mut view) } else { None };
        let Some(tail) = appended else {
            let rocks = self
                .checkpoint(&view, loaded, PATIENCE)
                .map_err(|error| error.needing_room(checkpoint_size(&view)))?;
            self.close(rocks);
            return Ok(());
        };
        self.has_committed = true;
        let before = std::mem::replace(&mut self.latest, Latest::new(view, tail.clone()));
        self.shared.publish(self.latest.clone());
        if journal_len(&before) / FULL_JOURNAL < journal_len(&self.latest) / FULL_JOURNAL {
            // The commit stands whatever happens here. It is tried again when the journal has grown as much again.
            let _ = self.checkpoint_if_free();
        }
        // Others commit while this one waits for the disk, and then share the next sync.
        let shared = self.shared.clone();
        drop(self);
        if sync && let Err(error) = tail.journal.sync(tail.position.commits) {
            shared.commits().failed_sync = Some(error.to_string());
            return Err(error);
        }
        Ok(())
    }

    /// Appends the last commit of `view` to the journal. If it does not, the commit must be a checkpoint: it is large,
    /// or RocksDB is ahead of the journal or of an earlier format, or the journal cannot grow.
    fn append(&self, view: &mut View) -> Option<Tail> {
        let before = self.view();
        let tail = self.latest.tail()?;
        if tail.position.commits != before.commits() || before.is_migrated {
            return None;
        }
        let old_files = before.files();
        let new_files: Vec<_> = view
            .files()
            .iter()
            .filter(|(file, _)| !old_files.has(file.hash))
            .map(|(file, bytes)| (file, bytes.clone()))
            .collect();
        let file_bytes: u64 = new_files.iter().map(|(file, _)| file.len).sum();
        if file_bytes >= FULL_JOURNAL {
            return None;
        }
        for (file, bytes) in new_files {
            view.keyspace.add_to_last_commit(&keys::journaled_file(file.hash), &bytes);
        }
        let changes = view.keyspace.changed_after(before.commits());
        if changes.len() >= MOST_CHANGES || size(&changes) >= FULL_JOURNAL {
            return None;
        }
        let (header, position) = tail.journal.append(tail.header, tail.position, &changes).ok()?;
        Some(Tail { journal: tail.journal.clone(), header, position })
    }

    /// Whether a process that closes should empty the journal first.
    pub fn is_worth_closing(latest: &Latest) -> bool {
        journal_len(latest) >= CLOSED_JOURNAL
    }

    /// Empties the journal, unless another process is merging RocksDB's files.
    pub fn checkpoint_if_free(&mut self) -> Result<()> {
        let view = self.latest.view.clone();
        let rocks = self.checkpoint(&view, Vec::new(), Duration::ZERO)?;
        self.close(rocks);
        Ok(())
    }

    fn close(&mut self, rocks: RocksWriter) {
        self.writer.merging = rocks.close();
    }

    pub fn open_rocks(&mut self, patience: Duration) -> Result<RocksWriter> {
        match self.writer.merging.take().and_then(Merging::recall) {
            Some(rocks) => Ok(rocks),
            None => RocksWriter::open(&self.shared.folder, &self.shared.cache, patience),
        }
    }

    /// Makes RocksDB hold `view` and the `loaded` files, and starts a new journal. Gives the writer, still open.
    pub fn checkpoint(
        &mut self,
        view: &View,
        loaded: Vec<TempPath>,
        patience: Duration,
    ) -> Result<RocksWriter> {
        self.shared.commits().has_written = true;
        let rocks = self.open_rocks(patience)?;
        self.write_checkpoint(&rocks, view, loaded)?;
        self.has_committed = true;
        // The commit stands whatever happens from here on. The next sweep takes what this one misses, and the next
        // read reports a failure to open.
        let _ = view.files().sweep(&rocks);
        view.files().cache_all();
        if let Ok(latest) = Latest::open(&self.shared.folder, &self.shared.cache, Some(view)) {
            self.shared.publish(latest);
        }
        Ok(rocks)
    }

    /// The graph's ingestion is the commit. Before it only unused files are added, and after it nothing needs room.
    fn write_checkpoint(&self, rocks: &RocksWriter, view: &View, loaded: Vec<TempPath>) -> Result<()> {
        let folder = &self.shared.folder;
        if rocks.commits()? < view.keyspace.rocks().commits {
            return Err(damaged_manifest(folder, "it lists fewer commits than it did"));
        }
        view.files().add_missing(rocks, |_| Ok(()))?;
        let mut file = rocks.sorted_file();
        for change in graph_changes(view) {
            file.set(change.key(), change.value())?;
        }
        // RocksDB leaves a file that overlaps no other as it is, so small loads would pile up. A file that spans all
        // keys makes them a run of their own, which is merged in time.
        if rocks.table_count()? >= CROWDED && file_bytes(&loaded)? < SMALL_LOAD {
            file.set(&[keys::JOURNALED_FILES], None)?;
        }
        let sorted: Vec<_> = file.finish()?.into_iter().chain(loaded).collect();

        let aside = folder.scratch().join("journal");
        match self.latest.tail() {
            Some(tail) => tail.journal.begin_checkpoint(tail.header)?,
            None => {
                // The present format always has a journal, so one comes first.
                Journal::create(&aside, self.view().commits())?;
                Journal::install(&aside, folder)?;
                let journal =
                    Journal::open(folder)?.ok_or_else(|| Error::Missing(folder.path().to_owned()))?;
                journal.begin_checkpoint(journal.header()?)?;
            }
        }
        Journal::create(&aside, view.commits())?;
        if !sorted.is_empty() {
            rocks.ingest(&sorted)?;
        }
        Ok(Journal::install(&aside, folder)?)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if !self.has_committed {
            // The copies of its new files may be what has filled the disk.
            let _ = self.view().files().sweep_cache();
        }
        std::mem::take(&mut self.writer).release(&self.shared);
    }
}

fn journal_len(latest: &Latest) -> u64 {
    latest.tail().map_or(0, |tail| tail.position.offset)
}

/// The keys of `view` that RocksDB lacks.
fn graph_changes(view: &View) -> Vec<&Entry> {
    let mut changes = view.keyspace.changed_after(view.keyspace.rocks().commits);
    changes.retain(|change| change.key()[0] < keys::JOURNALED_FILES);
    changes
}

/// At most how many bytes a checkpoint of `view` writes. A new file goes both to RocksDB and to the cache.
pub(crate) fn checkpoint_size(view: &View) -> u64 {
    let is_stored = |hash| view.keyspace.rocks().file_piece(hash, 0).is_ok_and(|piece| piece.is_some());
    let files = view.files();
    let new_files = files.iter().filter(|(file, _)| !is_stored(file.hash));
    size(&graph_changes(view)) + 2 * new_files.map(|(file, _)| file.len).sum::<u64>()
}

fn size(changes: &[&Entry]) -> u64 {
    changes.iter().map(|change| change.size() as u64).sum()
}

fn file_bytes(files: &[TempPath]) -> Result<u64> {
    files.iter().map(|file| Ok(file.metadata()?.len())).sum()
}
