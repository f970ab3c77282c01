//! A lock that processes take in turn. The system releases it if its holder dies.
//!
//! It is two files under `flock`. Whoever is next holds the second while waiting for the first, so that a holder
//! cannot take the lock straight back, and can see that it is wanted.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::folder::{Inode, open_or_create, read_number};
use crate::{Error, Result};

/// How long a writer waits for its turn.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

/// After this long the queue is passed by, as the process at its head may be suspended.
const LONGEST_QUEUE: Duration = Duration::from_millis(100);

/// Where the lock's file holds the process id of its last holder.
const HOLDER: u64 = 8;

pub(crate) struct Lock {
    path: PathBuf,
    file: File,
    inode: Inode,
    queue: File,
    /// A forked child shares the open files, and so the lock, with this process.
    process: u32,
}

impl Lock {
    pub fn open(path: PathBuf, queue: &Path) -> io::Result<Self> {
        let queue = open_or_create(queue)?;
        let file = open_or_create(&path)?;
        Ok(Self { inode: Inode::of(&file.metadata()?), path, file, queue, process: std::process::id() })
    }

    /// Whether this process opened it, and not the parent that it was forked from.
    pub fn is_own(&self) -> bool {
        self.process == std::process::id()
    }

    /// Whether it still locks the folder, which may have been removed or replaced.
    pub fn is_in_place(&self) -> bool {
        self.inode.is_at(&self.path)
    }

    /// Takes the lock. `database` is named if that takes longer than `patience`.
    pub fn acquire(&self, patience: Duration, database: &Path) -> Result<()> {
        let started = Instant::now();
        let is_queued = lock_within(&self.queue, started, patience.min(LONGEST_QUEUE))?;
        let is_locked = lock_within(&self.file, started, patience);
        if is_queued {
            self.queue.unlock()?;
        }
        if !is_locked? {
            let holder = read_number(&self.file, HOLDER)?;
            return Err(Error::Busy(format!("process {holder} is writing to {}", database.display())));
        }
        let process = u64::from(self.process);
        if read_number(&self.file, HOLDER).ok() != Some(process) {
            // The id only serves that message, so a full disk need not fail here.
            let _ = self.file.write_all_at(&process.to_le_bytes(), HOLDER);
        }
        Ok(())
    }

    pub fn release(&self) {
        let _ = self.file.unlock();
    }

    /// Whether another is waiting for it.
    pub fn is_wanted(&self) -> bool {
        match self.queue.try_lock() {
            Ok(()) => self.queue.unlock().is_err(),
            Err(_) => true,
        }
    }
}

impl Drop for Lock {
    /// To close the file is not enough: a child that was forked meanwhile has it open too, and would keep the lock.
    fn drop(&mut self) {
        if self.is_own() {
            self.release();
        }
    }
}

/// `flock` cannot wait for a limited time, so this polls: at first without pause, as most commits are brief.
fn lock_within(file: &File, started: Instant, patience: Duration) -> io::Result<bool> {
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {}
        }
        let waited = started.elapsed();
        if waited >= patience {
            return Ok(false);
        } else if waited < Duration::from_micros(100) {
            std::thread::yield_now();
        } else {
            std::thread::sleep((waited / 8).min(Duration::from_millis(2)));
        }
    }
}
