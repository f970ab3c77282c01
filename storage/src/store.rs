//! A database folder, as one process sees it: a reader until it writes, and a reader again soon after.
//!
//! Opening RocksDB for writing costs several syncs, so the write lock is kept between transactions. A small thread
//! gives it up as soon as another writer waits, or after an idle while.

use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use crate::disk::folder::{Folder, PATIENCE, Stamp, WriteLock};
use crate::disk::rocks::Rocks;
use crate::{Error, Result, Transaction, View};

const IDLE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

/// An open database. Many threads and processes may read it while one writes.
pub struct Store(Arc<Shared>, Commits);

#[derive(Clone, Copy, PartialEq)]
enum Commits {
    Kept,
    RolledBack,
}

struct Shared {
    folder: Folder,
    read_only: bool,
    state: Mutex<State>,
    turn_ended: Condvar,
}

#[derive(Default)]
struct State {
    latest: Option<Latest>,
    /// The writer, which older views keep open for a while after it was given up.
    writer: Weak<Rocks>,
    writing: bool,
    has_written: bool,
    /// Why a commit failed. What reached the disk is then unknown, until the database is opened again.
    failure: Option<String>,
}

struct Latest {
    view: Arc<View>,
    role: Role,
}

enum Role {
    Reader(Stamp),
    Writer { last_write: Instant },
}

impl State {
    fn writer_view(&self) -> Option<Arc<View>> {
        self.latest
            .as_ref()
            .filter(|latest| matches!(latest.role, Role::Writer { .. }))
            .map(|latest| latest.view.clone())
    }

    /// `synced` is the number of a commit that had reached the disk before `rocks` was opened.
    fn adopt(&mut self, rocks: Arc<Rocks>, synced: u64, role: Role) -> Result<Arc<View>> {
        let view = Arc::new(View::load(rocks, self.latest.as_ref().map(|latest| &*latest.view))?);
        if view.commits < synced {
            return Err(view.keyspace.rocks().folder.lost(synced - view.commits));
        }
        self.latest = Some(Latest { view: view.clone(), role });
        Ok(view)
    }

    /// Takes the writer's view away if it is not in use, and is wanted elsewhere or has been idle for `idle`.
    fn release(&mut self, idle: Duration) -> Option<Latest> {
        self.latest.take_if(|Latest { view, role }| {
            let wanted = || view.keyspace.rocks().lock.as_ref().is_some_and(WriteLock::is_wanted);
            matches!(role, Role::Writer { last_write } if !self.writing && (last_write.elapsed() >= idle || wanted()))
        })
    }
}

impl Shared {
    /// No update of the state can panic halfway, so a poisoned lock still guards a sound one.
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn watch(shared: &Weak<Self>) {
        loop {
            std::thread::sleep(POLL);
            let Some(shared) = shared.upgrade() else { return };
            let mut state = shared.state();
            // Closing under the lock makes a drop of the store wait for it, so the process cannot exit midway.
            if state.release(IDLE).is_some() || state.writer_view().is_none() {
                return;
            }
        }
    }
}

impl Store {
    /// Opens the database at `path`. If there is none, nothing is created before the first [`Self::begin`].
    pub fn open(path: &Path, read_only: bool) -> Result<Self> {
        let folder = Folder::new(path)?;
        let shared = Shared { folder, read_only, state: Mutex::default(), turn_ended: Condvar::new() };
        let store = Self(Arc::new(shared), Commits::Kept);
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
        Self(self.0.clone(), Commits::RolledBack)
    }

    /// Whether this handle is for a [dry run](Self::dry_run).
    pub fn is_dry_run(&self) -> bool {
        self.1 == Commits::RolledBack
    }

    /// The database's folder.
    pub fn path(&self) -> &Path {
        self.0.folder.path()
    }

    /// Whether it refuses every write.
    pub fn is_read_only(&self) -> bool {
        self.0.read_only
    }

    /// The latest commit, whichever process made it.
    pub fn view(&self) -> Result<Arc<View>> {
        let mut state = self.0.state();
        match &state.latest {
            Some(Latest { role: Role::Reader(stamp), .. }) if !stamp.is_current()? => {}
            Some(latest) => return Ok(latest.view.clone()),
            None => {}
        }
        let folder = &self.0.folder;
        if !folder.holds_database()? {
            return Err(Error::Missing(folder.path().to_owned()));
        }
        // The stamp comes first, so that a commit during the open is noticed at the next call.
        let (stamp, synced) = (folder.stamp()?, folder.synced_commit()?);
        state.adopt(Rocks::reader(folder)?, synced, Role::Reader(stamp))
    }

    /// [`Self::view`] for a read that may take long. A view of the writer keeps the write lock until it is dropped,
    /// so while this process has the lock, this one is opened as another process would open it.
    pub fn lasting_view(&self) -> Result<Arc<View>> {
        let view = self.view()?;
        if view.keyspace.rocks().lock.is_none() {
            return Ok(view);
        }
        Ok(View::load(Rocks::reader(&self.0.folder)?, Some(&view))?.into())
    }

    /// Starts a transaction, creating the database if need be. Waits a few seconds for any other writer.
    pub fn begin(&self) -> Result<Transaction> {
        self.begin_within(PATIENCE)
    }

    /// [`Self::begin`], for a write that is not worth more than a wait of `patience`.
    pub fn begin_within(&self, patience: Duration) -> Result<Transaction> {
        if self.0.read_only {
            return Err(Error::ReadOnly);
        }
        if self.is_dry_run() {
            // Becoming the writer would create a database that is missing.
            self.view()?;
        }
        let waited = self.0.turn_ended.wait_timeout_while(self.0.state(), patience, |state| state.writing);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if state.writing {
            return Err(Error::Busy("another transaction in this process is writing to the database".into()));
        }
        if let Some(failure) = &state.failure {
            return Err(Error::Io(format!(
                "an earlier commit failed, so reopen the database to write: {failure}"
            )));
        }
        drop(state.release(Duration::MAX));
        state.writing = true;
        let (held, lingering) = (state.writer_view(), state.writer.upgrade());
        drop(state);
        let turn = Turn(self.0.clone());
        let view = match held {
            Some(view) => view,
            None => self.become_writer(lingering, patience)?,
        };
        Transaction::new(&view, turn, self.is_dry_run())
    }

    /// Closes RocksDB for writing, and says whether it did: a view or a transaction in use keeps it open.
    pub(crate) fn close_writer(&self) -> bool {
        let mut state = self.0.state();
        drop(state.release(Duration::ZERO));
        state.writer.strong_count() == 0
    }

    fn become_writer(&self, lingering: Option<Arc<Rocks>>, patience: Duration) -> Result<Arc<View>> {
        let rocks = lingering.map_or_else(|| Rocks::writer(&self.0.folder, patience), Ok)?;
        let mut state = self.0.state();
        state.writer = Arc::downgrade(&rocks);
        state.has_written = true;
        let shared = Arc::downgrade(&self.0);
        std::thread::Builder::new().name("clew-lock".into()).spawn(move || Shared::watch(&shared))?;
        state.adopt(rocks, self.0.folder.synced_commit()?, Role::Writer { last_write: Instant::now() })
    }
}

impl Drop for Store {
    /// Closes the database here, and not on the watching thread, which the end of the process would cut short.
    fn drop(&mut self) {
        if self.is_dry_run() {
            return;
        }
        if self.0.state().has_written {
            // After a failure the request stays stored, for the next writer.
            let _ = self.erase();
        }
        self.0.state().latest = None;
    }
}

/// This process's one right to run a transaction.
pub(crate) struct Turn(Arc<Shared>);

impl Turn {
    /// Shows a commit to readers here and in other processes, or records that it failed.
    pub fn publish(&self, committed: Result<View>, synced: bool) -> Result<()> {
        let mut state = self.0.state();
        let view = Arc::new(committed.inspect_err(|error| state.failure = Some(error.to_string()))?);
        state.latest = Some(Latest { view: view.clone(), role: Role::Writer { last_write: Instant::now() } });
        view.keyspace
            .rocks()
            .lock
            .as_ref()
            .map_or(Ok(()), |lock| lock.announce(synced.then_some(view.commits)))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.state().writing = false;
        self.0.turn_ended.notify_one();
    }
}
