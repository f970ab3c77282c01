//! What the threads of one process share of a database: its latest commit, and the writer that they take turns with.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rocksdb::Cache;

use crate::disk::folder::Folder;
use crate::disk::lock::Lock;
use crate::disk::rocks_writer::{self, Merging};
use crate::latest::Latest;
use crate::{Error, Result};

/// Whichever thread comes first writes next, which is fastest, unless another has waited this long.
const OVERDUE: Duration = Duration::from_millis(5);

pub(crate) struct Shared {
    pub folder: Folder,
    pub cache: Cache,
    pub read_only: bool,
    latest: Mutex<Option<Arc<Latest>>>,
    writer: Mutex<WriterSlot>,
    writer_returned: Condvar,
    commits: Mutex<Commits>,
}

struct WriterSlot {
    /// None while a transaction has it.
    writer: Option<Writer>,
    /// How many threads have waited for so long that they go first.
    overdue: usize,
}

/// What became of this process's commits.
#[derive(Clone, Default)]
pub(crate) struct Commits {
    pub has_written: bool,
    /// Why a sync failed. What reached the disk is then unknown, so no more is written.
    pub failed_sync: Option<String>,
}

/// No update of the shared state can panic halfway, so a poisoned lock still guards a sound one.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub fn new(folder: Folder, cache: Cache, read_only: bool) -> Self {
        Self {
            folder,
            cache,
            read_only,
            latest: Mutex::default(),
            writer: Mutex::new(WriterSlot { writer: Some(Writer::default()), overdue: 0 }),
            writer_returned: Condvar::new(),
            commits: Mutex::default(),
        }
    }

    pub fn latest(&self) -> Result<Arc<Latest>> {
        let known = locked(&self.latest).clone();
        if let Some(known) = known.filter(|known| known.is_current()) {
            return Ok(known);
        }
        // One thread catches up for all.
        let mut latest = locked(&self.latest);
        let updated = match &*latest {
            Some(known) => known.updated()?,
            None => Latest::open(&self.folder, &self.cache, None)?,
        };
        Ok(latest.insert(updated).clone())
    }

    /// Only the holder of the write lock may call it, as no later commit can then be known.
    pub fn publish(&self, latest: Arc<Latest>) {
        *locked(&self.latest) = Some(latest);
    }

    pub fn commits(&self) -> MutexGuard<'_, Commits> {
        locked(&self.commits)
    }

    pub fn take_writer(&self, patience: Duration) -> Result<Writer> {
        let wait = |slot, time, is_taken: fn(&mut WriterSlot) -> bool| {
            self.writer_returned
                .wait_timeout_while(slot, time, is_taken)
                .unwrap_or_else(PoisonError::into_inner)
        };
        let (mut slot, waited) = wait(locked(&self.writer), patience.min(OVERDUE), |slot| {
            slot.writer.is_none() || slot.overdue > 0
        });
        if waited.timed_out() {
            slot.overdue += 1;
            (slot, _) = wait(slot, patience.saturating_sub(OVERDUE), |slot| slot.writer.is_none());
            slot.overdue -= 1;
        }
        let busy = || Error::Busy("another transaction in this process is writing to the database".into());
        slot.writer.take().ok_or_else(busy)
    }

    pub fn return_writer(&self, writer: Writer) {
        let mut slot = locked(&self.writer);
        slot.writer = Some(writer);
        let has_overdue = slot.overdue > 0;
        drop(slot);
        if has_overdue {
            self.writer_returned.notify_all();
        } else {
            self.writer_returned.notify_one();
        }
    }

    pub fn wait_for_merges(&self) {
        let merging = locked(&self.writer).writer.as_mut().and_then(|writer| writer.merging.take());
        if let Some(merging) = merging {
            merging.wait();
        }
    }
}

/// What a process keeps from one turn to the next.
#[derive(Default)]
pub(crate) struct Writer {
    lock: Option<Lock>,
    pub merging: Option<Merging>,
}

impl Writer {
    /// Takes the write lock, and gives the latest commit. The database is created if there is none.
    pub fn start(&mut self, shared: &Shared, patience: Duration) -> Result<Arc<Latest>> {
        let folder = &shared.folder;
        if let Some(lock) = self.lock.take().filter(Lock::is_own) {
            lock.acquire(patience, folder.path())?;
            if lock.is_in_place() {
                self.lock = Some(lock);
            }
        }
        if self.lock.is_none() {
            let lock = folder.write_lock()?;
            lock.acquire(patience, folder.path())?;
            folder.empty_scratch()?;
            self.lock = Some(lock);
        }
        let latest = match shared.latest() {
            Err(Error::Missing(_)) => {
                folder.empty_scratch()?;
                rocks_writer::create(folder, &shared.cache)?;
                shared.latest()?
            }
            latest => latest?,
        };
        if latest.tail().is_some_and(|tail| tail.header.is_checkpointing) {
            // A checkpoint failed or was killed, and only RocksDB knows whether its commit was made.
            let reopened = latest.reopened()?;
            shared.publish(reopened.clone());
            return Ok(reopened);
        }
        Ok(latest)
    }

    pub fn release(self, shared: &Shared) {
        if let Some(lock) = &self.lock {
            lock.release();
        }
        shared.return_writer(self);
    }
}
