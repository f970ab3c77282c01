//! RocksDB, opened for writing. It takes in whole sorted files, so its own log stays empty.
//!
//! It has a lock of its own, so that commits to the journal go on while it merges files.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam::channel::{self, RecvTimeoutError};
use rocksdb::{
    BottommostLevelCompaction, Cache, ColumnFamily, CompactOptions, DB, ErrorKind, IngestExternalFileOptions,
    Options, WaitForCompactOptions,
};
use tempfile::TempPath;

use super::folder::{Folder, JOURNAL, sync_parent};
use super::journal::Journal;
use super::lock::Lock;
use super::rocks::{Rocks, SortedFile, families, files_family, options, stored_commits};
use super::{keys, values};
use crate::{Error, Result};

/// How often a compaction checks whether it should stop.
const PULSE: Duration = Duration::from_millis(10);

pub(crate) struct RocksWriter {
    db: DB,
    folder: Folder,
    options: Options,
    /// It is the last field, so that it is released after the database has closed.
    lock: Lock,
}

/// Builds an empty database aside and renames it into place, so that a folder holds a whole one or none. Needs the
/// write lock.
pub(crate) fn create(folder: &Folder, cache: &Cache) -> Result<()> {
    let aside = folder.scratch().join("new");
    let db = open_new(&aside, cache)?;
    db.flush()?;
    drop(db);
    Journal::create(&aside.join(JOURNAL), 0)?;
    sync_parent(&aside.join(JOURNAL))?;
    folder.synced_mark()?.reset()?;
    fs::rename(aside, folder.data())?;
    sync_parent(&folder.data())?;
    Ok(sync_parent(folder.path())?)
}

/// A database that holds nothing, for the temporary `folder`. It needs none of RocksDB's threads, which a forked
/// process lacks.
pub(crate) fn create_unflushed(folder: &Folder, cache: &Cache) -> Result<()> {
    open_new(&folder.data(), cache).map(drop)
}

fn open_new(path: &Path, cache: &Cache) -> Result<DB> {
    let mut options = options(cache);
    options.create_if_missing(true);
    options.create_missing_column_families(true);
    let db = DB::open_cf_with_opts(&options, path, families(&options))?;
    db.put(keys::FORMAT, values::FORMAT.to_be_bytes())?;
    Ok(db)
}

impl RocksWriter {
    pub fn open(folder: &Folder, cache: &Cache, patience: Duration) -> Result<Self> {
        let (lock, options) = (folder.rocks_lock()?, options(cache));
        lock.acquire(patience, folder.path())?;
        let db = DB::open_cf_with_opts(&options, folder.data(), families(&options))?;
        Ok(Self { db, folder: folder.clone(), options, lock })
    }

    /// How many commits it holds.
    pub fn commits(&self) -> Result<u64> {
        stored_commits(&self.db)
    }

    pub fn sorted_file(&self) -> SortedFile<'_> {
        SortedFile::new(&self.options, &self.folder)
    }

    pub fn table_count(&self) -> Result<usize> {
        Ok(self.db.live_files()?.len())
    }

    /// Adds `files` to the graph, all or none, and durably. Of two that have a key, the later counts.
    pub fn ingest(&self, files: &[TempPath]) -> Result<()> {
        self.ingest_into(self.graph_family(), files)
    }

    /// Adds or deletes pieces of stored files.
    pub fn ingest_pieces(&self, files: &[TempPath]) -> Result<()> {
        self.ingest_into(files_family(&self.db), files)
    }

    fn graph_family(&self) -> &ColumnFamily {
        self.db
            .cf_handle(rocksdb::DEFAULT_COLUMN_FAMILY_NAME)
            .expect("every way of opening names this family")
    }

    fn ingest_into(&self, family: &ColumnFamily, files: &[TempPath]) -> Result<()> {
        let ingest = |by_link| {
            let mut options = IngestExternalFileOptions::default();
            options.set_move_files(by_link);
            self.db.ingest_external_file_cf_opts(family, &options, files.iter().collect())
        };
        match ingest(true) {
            // Where hard links are not supported, as on exFAT, Linux gives an error that RocksDB does not expect.
            Err(error) if error.as_ref().contains("while link file") => Ok(ingest(false)?),
            ingested => Ok(ingested?),
        }
    }

    pub fn has_piece(&self, hash: u128, number: u32) -> Result<bool> {
        let key = keys::file_piece(hash, number);
        Ok(self.db.get_pinned_cf_opt(files_family(&self.db), key, &Rocks::scan_options())?.is_some())
    }

    /// The keys of the pieces of every stored file but those that are `kept`, in order.
    pub fn pieces_except(&self, kept: impl Fn(u128) -> bool) -> Result<Vec<Vec<u8>>> {
        let mut found = Vec::new();
        let mut pieces = self.db.raw_iterator_cf_opt(files_family(&self.db), Rocks::scan_options());
        pieces.seek_to_first();
        while let Some(key) = pieces.key() {
            let (hash, _) = keys::parse_file_piece(key)?;
            if kept(hash) {
                pieces.seek(keys::file_piece(hash, u32::MAX));
            } else {
                found.push(key.to_vec());
                pieces.next();
            }
        }
        pieces.status()?;
        Ok(found)
    }

    /// Rewrites every table file without what was deleted or replaced. `go_on` may stop it.
    pub fn compact(self, mut go_on: impl FnMut() -> bool) -> Result<()> {
        let before = self.db.live_files()?;
        let mut is_stopped = false;
        std::thread::scope(|scope| {
            // Nothing is sent: the channel closes when the thread ends.
            let (running, finished) = channel::bounded::<()>(0);
            scope.spawn(|| {
                let _running = running;
                let mut options = CompactOptions::default();
                options.set_bottommost_level_compaction(BottommostLevelCompaction::Force);
                for family in [files_family(&self.db), self.graph_family()] {
                    self.db.compact_range_cf_opt(family, None::<&[u8]>, None::<&[u8]>, &options);
                }
            });
            while finished.recv_timeout(PULSE) == Err(RecvTimeoutError::Timeout) {
                if !is_stopped && !go_on() {
                    is_stopped = true;
                    self.db.cancel_all_background_work(false);
                }
            }
        });
        // Readers keep the old files, and so their space, until they hear of this.
        let _ = Journal::announce_compaction(&self.folder);
        if is_stopped {
            return Err(Error::Cancelled);
        }
        // Those calls report nothing, so a failure shows only in the files that are still there.
        let after = self.db.live_files()?;
        if before.iter().any(|old| after.iter().any(|table| table.name == old.name)) {
            return Err(Error::Io(format!("cannot rewrite the files in {}", self.folder.data().display())));
        }
        Ok(())
    }

    /// Whether it is still merging files after a wait of `timeout`, which must not be zero.
    fn is_merging_after(&self, timeout: Duration) -> bool {
        let mut options = WaitForCompactOptions::default();
        options.set_timeout(timeout.as_micros() as u64);
        // A merge that has failed loses nothing, and the next writer tries it again.
        self.db.wait_for_compact(&options).is_err_and(|error| error.kind() == ErrorKind::TimedOut)
            && self.db.property_int_value("rocksdb.background-errors") == Ok(Some(0))
    }

    /// Closes it: at once, or else on a thread, when the merges that are due have ended or another process needs it.
    pub fn close(self) -> Option<Merging> {
        if !self.is_merging_after(Duration::from_micros(1)) {
            return None;
        }
        let is_recalled = Arc::new(AtomicBool::new(false));
        let recalled = is_recalled.clone();
        let merge = move || {
            while self.is_merging_after(PULSE) && self.lock.is_in_place() && !self.lock.is_wanted() {
                if recalled.load(Relaxed) {
                    return Some(self);
                }
            }
            let _ = Journal::announce_compaction(&self.folder);
            None
        };
        let thread = std::thread::Builder::new().name("clew-merge".into()).spawn(merge).ok()?;
        Some(Merging { thread, is_recalled, process: std::process::id() })
    }
}

/// A writer that stays open only until RocksDB has merged its files.
pub(crate) struct Merging {
    thread: JoinHandle<Option<RocksWriter>>,
    is_recalled: Arc<AtomicBool>,
    process: u32,
}

impl Merging {
    /// Takes the writer back, unless it has closed. Its merges go on.
    pub fn recall(self) -> Option<RocksWriter> {
        self.is_recalled.store(true, Relaxed);
        self.join().filter(|writer| writer.lock.is_in_place())
    }

    /// Waits until the writer has closed.
    pub fn wait(self) {
        self.join();
    }

    fn join(self) -> Option<RocksWriter> {
        if self.process != std::process::id() {
            // A forked child has none of its parent's threads.
            std::mem::forget(self.thread);
            return None;
        }
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
