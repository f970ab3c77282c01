//! A database folder, as one process sees it. It holds no lock between transactions.

use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rocksdb::Cache;

use crate::disk::folder::Folder;
use crate::disk::lock::PATIENCE;
use crate::disk::rocks::block_cache;
use crate::latest::Latest;
use crate::turn::{Turn, Writer};
use crate::{Error, Result, Transaction, View};

/// Whichever thread comes first writes next, which is fastest, unless another has waited this long.
const OVERDUE: Duration = Duration::from_millis(5);

/// An open database. Many threads and processes may read it, and they take turns to write.
pub struct Store {
    pub(crate) shared: Arc<Shared>,
    is_dry_run: bool,
}

pub(crate) struct Shared {
    pub folder: Folder,
    pub cache: Cache,
    read_only: bool,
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

impl Store {
    /// Opens the database at `path`. If there is none, nothing is created before the first [`Self::begin`].
    pub fn open(path: &Path, read_only: bool) -> Result<Self> {
        let shared = Shared {
            folder: Folder::new(path)?,
            cache: block_cache(),
            read_only,
            latest: Mutex::default(),
            writer: Mutex::new(WriterSlot { writer: Some(Writer::default()), overdue: 0 }),
            writer_returned: Condvar::new(),
            commits: Mutex::default(),
        };
        let store = Self { shared: Arc::new(shared), is_dry_run: false };
        match store.view() {
            Err(Error::Missing(_)) if !read_only => Ok(store),
            Ok(view) if view.is_migrated && !read_only => {
                // Where the folder is busy or cannot be written, reading still works, and the first commit migrates it.
                let _ = store.begin().and_then(Transaction::commit);
                Ok(store)
            }
            opened => opened.map(|_| store),
        }
    }

    /// A second handle on this database, for a dry run: every commit through it succeeds, and stores nothing.
    pub fn dry_run(&self) -> Self {
        Self { shared: self.shared.clone(), is_dry_run: true }
    }

    /// Whether this handle is for a [dry run](Self::dry_run).
    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    /// The database's folder.
    pub fn path(&self) -> &Path {
        self.shared.folder.path()
    }

    /// Whether it refuses every write.
    pub fn is_read_only(&self) -> bool {
        self.shared.read_only
    }

    /// The latest commit, whichever process made it. A view keeps no writer waiting, however long it is kept.
    pub fn view(&self) -> Result<Arc<View>> {
        Ok(self.shared.latest()?.view.clone())
    }

    /// [`Self::view`], read anew from the files, so that nothing in memory hides damage to them.
    pub fn view_from_disk(&self) -> Result<Arc<View>> {
        Ok(Latest::open(&self.shared.folder, &block_cache(), None)?.view.clone())
    }

    /// Starts a transaction, creating the database if need be. Waits a few seconds for any other writer.
    pub fn begin(&self) -> Result<Transaction> {
        self.begin_within(PATIENCE)
    }

    /// [`Self::begin`], for a write that is not worth more than a wait of `patience`.
    pub fn begin_within(&self, patience: Duration) -> Result<Transaction> {
        Ok(Transaction::new(self.turn(patience)?, self.is_dry_run))
    }

    pub(crate) fn turn(&self, patience: Duration) -> Result<Turn> {
        if self.shared.read_only {
            return Err(Error::ReadOnly);
        }
        if self.is_dry_run {
            // Taking a turn would create a database that is missing.
            self.view()?;
        }
        if let Some(failure) = &self.shared.commits().failed_sync {
            return Err(Error::Io(format!(
                "an earlier commit failed, so reopen the database to write: {failure}"
            )));
        }
        Turn::take(&self.shared, patience)
    }

    /// Leaves every commit on the disk, and the journal short.
    fn tidy(&self) -> Result<()> {
        let latest = self.shared.latest()?;
        let Some(tail) = latest.tail() else { return Ok(()) };
        tail.journal.sync(tail.position.commits)?;
        self.erase()?;
        if Turn::is_worth_closing(&*self.shared.latest()?) {
            self.turn(Duration::ZERO)?.checkpoint_if_free()?;
        }
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.is_dry_run {
            return;
        }
        let commits = self.shared.commits().clone();
        if commits.has_written && commits.failed_sync.is_none() {
            // A failure loses nothing, and leaves the work to the next writer.
            let _ = self.tidy();
        }
        // The end of the process would cut a merge short, and every read visits each file that is not merged.
        self.shared.wait_for_merges();
    }
}
