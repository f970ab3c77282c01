//! A database folder, as one process sees it. It holds no lock between transactions.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::disk::folder::Folder;
use crate::disk::lock::PATIENCE;
use crate::disk::rocks::block_cache;
use crate::latest::Latest;
use crate::shared::Shared;
use crate::turn::Turn;
use crate::{Error, Result, Transaction, View};

/// An open database. Many threads and processes may read it, and they take turns to write.
pub struct Store {
    pub(crate) shared: Arc<Shared>,
    is_dry_run: bool,
}

impl Store {
    /// Opens the database at `path`. If there is none, nothing is created before the first [`Self::begin`].
    pub fn open(path: &Path, read_only: bool) -> Result<Self> {
        let store = Self { shared: Arc::new(Shared::new(Folder::new(path)?, read_only)), is_dry_run: false };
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
