//! A database folder, as one process sees it. It holds no lock between transactions.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::disk::folder::Folder;
use crate::disk::lock::PATIENCE;
use crate::disk::rocks::block_cache;
use crate::latest::{Latest, empty_view};
use crate::shared::Shared;
use crate::turn::Turn;
use crate::{Error, Result, Transaction, View};

/// An open database. Many threads and processes may read it, and they take turns to write.
pub struct Store {
    pub(crate) shared: Arc<Shared>,
    /// The database that this one is a scope of.
    root: Option<Arc<Store>>,
    is_dry_run: bool,
}

impl Store {
    /// Opens the database at `path`. If there is none, nothing is created before the first [`Self::begin`].
    pub fn open(path: &Path, read_only: bool) -> Result<Self> {
        Self::open_shared(Shared::new(Folder::new(path)?, block_cache(), read_only), None)
    }

    pub(crate) fn open_shared(shared: Shared, root: Option<Arc<Self>>) -> Result<Self> {
        let read_only = shared.read_only;
        let store = Self { shared: Arc::new(shared), root, is_dry_run: false };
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
        Self { shared: self.shared.clone(), root: self.root.clone(), is_dry_run: true }
    }

    /// Whether this handle is for a [dry run](Self::dry_run).
    pub fn is_dry_run(&self) -> bool {
        self.is_dry_run
    }

    /// The database that this one is a [scope](Self::scope) of.
    pub fn root(&self) -> Option<&Arc<Self>> {
        self.root.as_ref()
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
        self.view_of(self.shared.latest())
    }

    /// [`Self::view`], read anew from the files, so that nothing in memory hides damage to them.
    pub fn view_from_disk(&self) -> Result<Arc<View>> {
        self.view_of(Latest::open(&self.shared.folder, &block_cache(), None))
    }

    /// A scope that nobody has written to is empty, as long as its root exists.
    fn view_of(&self, latest: Result<Arc<Latest>>) -> Result<Arc<View>> {
        match (latest, &self.root) {
            (Err(Error::Missing(_)), Some(root)) => root.view().and_then(|_| empty_view()),
            (latest, _) => Ok(latest?.view.clone()),
        }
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
            self.shared.latest()?;
        }
        if let Some(root) = self.root.as_ref().filter(|root| !root.shared.folder.data().is_dir()) {
            // A folder that held only scopes would not be a database's.
            root.turn(patience)?;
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
