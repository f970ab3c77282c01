//! The database's folder, and the two small files through which processes take turns to write.
//!
//! The writer holds an exclusive lock on `writer.lock`, which the system drops if the process dies. That file holds
//! a count of commits, by which readers notice that they are behind, and the writer's process id. Whoever waits for
//! the lock holds a shared lock on `waiting.lock`, by which an idle writer notices that it should let go.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::{Error, Result};

const DATA: &str = "clew-data";
const CACHE: &str = "cache";
const SCRATCH: &str = "scratch";
const WRITER: &str = "writer.lock";
const WAITING: &str = "waiting.lock";

/// How long a writer waits for its turn.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub(crate) struct Folder(PathBuf);

impl Folder {
    /// The path is made absolute, as the process may change its directory while the database is open.
    pub fn new(path: &Path) -> Result<Self> {
        Ok(Self(std::path::absolute(path).map_err(|_| Error::Foreign(path.to_owned()))?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn data(&self) -> PathBuf {
        self.0.join(DATA)
    }

    pub fn cache(&self) -> PathBuf {
        self.0.join(CACHE)
    }

    /// The writer's temporary files. They are on the database's file system, so they can be moved into it.
    pub fn scratch(&self) -> PathBuf {
        self.0.join(SCRATCH)
    }

    /// Whether a database is here. A path that holds anything else is an error.
    pub fn holds_database(&self) -> Result<bool> {
        let names = match fs::read_dir(&self.0) {
            Ok(entries) => entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            Err(error) if error.kind() == ErrorKind::NotADirectory => {
                return Err(Error::Foreign(self.0.clone()));
            }
            Err(error) => return Err(self.failed("read", &error)),
        };
        let has = |name: &str| names.iter().any(|found| found == name);
        // A creation that was cut short leaves only the locks and, after them, a scratch folder.
        let ours = [WAITING, WRITER, SCRATCH].into_iter().take_while(|name| has(name)).count();
        if has(DATA) || ours == names.len() { Ok(has(DATA)) } else { Err(Error::Foreign(self.0.clone())) }
    }

    fn failed(&self, action: &str, error: &io::Error) -> Error {
        Error::Io(format!("cannot {action} {}: {error}", self.0.display()))
    }

    /// Waits for the right to write, creating the folder if need be. A killed writer's scratch files are removed.
    pub fn lock(&self) -> Result<WriteLock> {
        let failed = |error| self.failed("write to", &error);
        let open = |name| {
            File::options().read(true).write(true).create(true).truncate(false).open(self.0.join(name))
        };
        fs::create_dir_all(&self.0).map_err(failed)?;
        let waiting = open(WAITING).map_err(failed)?;
        let lock = WriteLock { writer: open(WRITER).map_err(failed)?, waiting };
        let deadline = Instant::now() + PATIENCE;
        // Those who were waiting go first, or a writer that has just let go would take the lock straight back.
        while lock.is_wanted() && deadline - Instant::now() > PATIENCE.mul_f32(0.98) {
            std::thread::sleep(Duration::from_millis(2));
        }
        lock.waiting.lock_shared()?;
        while !acquired(lock.writer.try_lock())? {
            if Instant::now() > deadline {
                let holder = read_number(&lock.writer, 8)?;
                return Err(Error::Busy(format!("process {holder} is writing to {}", self.0.display())));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        lock.waiting.unlock()?;
        lock.writer.write_all_at(&u64::from(std::process::id()).to_le_bytes(), 8)?;
        match fs::remove_dir_all(self.scratch()) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(failed(error)),
            _ => fs::create_dir(self.scratch()).map_err(failed)?,
        }
        Ok(lock)
    }

    /// Notes how many commits there have been.
    pub fn stamp(&self) -> Result<Stamp> {
        let path = self.0.join(WRITER);
        match File::open(&path) {
            Ok(file) => Ok(Stamp::Count(read_number(&file, 0)?, file)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Stamp::NoWriterYet(path)),
            Err(error) => Err(self.failed("read", &error)),
        }
    }
}

fn acquired(attempt: Result<(), TryLockError>) -> Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// Bytes past the end of the file count as zero.
fn read_number(file: &File, offset: u64) -> io::Result<u64> {
    let mut bytes = [0; 8];
    file.read_at(&mut bytes, offset)?;
    Ok(u64::from_le_bytes(bytes))
}

/// The count of commits at the time that a reader opened the database.
pub(crate) enum Stamp {
    Count(u64, File),
    NoWriterYet(PathBuf),
}

impl Stamp {
    pub fn is_current(&self) -> Result<bool> {
        match self {
            Self::Count(count, file) => Ok(read_number(file, 0)? == *count),
            Self::NoWriterYet(path) => Ok(!path.exists()),
        }
    }
}

/// The right to write, until dropped.
pub(crate) struct WriteLock {
    writer: File,
    waiting: File,
}

impl WriteLock {
    /// Tells readers in other processes that there is a new commit.
    pub fn announce(&self) -> Result<()> {
        let count = read_number(&self.writer, 0)?.wrapping_add(1);
        Ok(self.writer.write_all_at(&count.to_le_bytes(), 0)?)
    }

    /// Whether another writer is waiting.
    pub fn is_wanted(&self) -> bool {
        match self.waiting.try_lock() {
            Ok(()) => self.waiting.unlock().is_err(),
            Err(_) => true,
        }
    }
}
