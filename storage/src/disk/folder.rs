//! The database's folder, and the two small files through which processes take turns to write.
//!
//! The writer holds an exclusive lock on `writer.lock`, which the system drops if the process dies. That file holds
//! a count of changes, by which readers notice that they are behind, the writer's process id, and the number of the
//! last synced commit. Whoever waits holds a shared lock on `waiting.lock`, which tells an idle writer to let go.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::{Error, Result};

const DATA: &str = "clew-data";
const CACHE: &str = "cache";
const SCRATCH: &str = "scratch";
const WRITER: &str = "writer.lock";
const WAITING: &str = "waiting.lock";

// The places of the three numbers in the writer's file.
const CHANGES: u64 = 0;
const HOLDER: u64 = 8;
const SYNCED: u64 = 16;

const OWNER_ONLY: u32 = 0o700;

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

    /// Makes the folder of a new database. Its permissions alone keep other users out, so one `chmod` shares it.
    fn create(&self) -> io::Result<()> {
        let is_new = !self.0.exists();
        fs::create_dir_all(&self.0)?;
        let permissions = if is_new {
            Permissions::from_mode(OWNER_ONLY)
        } else {
            private(fs::metadata(&self.0)?.permissions())
        };
        match fs::set_permissions(&self.0, permissions) {
            // The folder is another user's, or its file system has no permissions.
            Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::Unsupported) => {
                Ok(())
            }
            result => result,
        }
    }

    /// Waits for the right to write, creating the folder if need be. A killed writer's scratch files are removed.
    pub fn lock(&self, patience: Duration) -> Result<WriteLock> {
        let failed = |error| self.failed("write to", &error);
        let open = |name| {
            File::options().read(true).write(true).create(true).truncate(false).open(self.0.join(name))
        };
        if !self.data().exists() {
            self.create().map_err(failed)?;
        }
        let waiting = open(WAITING).map_err(failed)?;
        let lock = WriteLock { writer: open(WRITER).map_err(failed)?, waiting };
        let deadline = Instant::now() + patience;
        // Those who were waiting go first, or a writer that has just let go would take the lock straight back.
        while lock.is_wanted() && deadline - Instant::now() > patience.mul_f32(0.98) {
            std::thread::sleep(Duration::from_millis(2));
        }
        lock.waiting.lock_shared()?;
        while !acquired(lock.writer.try_lock())? {
            if Instant::now() > deadline {
                let holder = read_number(&lock.writer, HOLDER)?;
                return Err(Error::Busy(format!("process {holder} is writing to {}", self.0.display())));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        lock.waiting.unlock()?;
        lock.writer.write_all_at(&u64::from(std::process::id()).to_le_bytes(), HOLDER)?;
        match fs::remove_dir_all(self.scratch()) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(failed(error)),
            _ => fs::create_dir(self.scratch()).map_err(failed)?,
        }
        Ok(lock)
    }

    /// The number of the latest commit that is known to have reached the disk.
    pub fn synced_commit(&self) -> Result<u64> {
        Ok(File::open(self.0.join(WRITER)).map_or(Ok(0), |file| read_number(&file, SYNCED))?)
    }

    /// RocksDB takes damage in its log for the end of it, which would otherwise lose commits in silence.
    pub fn lost(&self, commits: u64) -> Error {
        let lock = self.0.join(WRITER);
        Error::corrupt(format_args!(
            "its last {commits} commits are missing (to go on without them, delete {})",
            lock.display()
        ))
    }

    /// Notes how many commits there have been.
    pub fn stamp(&self) -> Result<Stamp> {
        let path = self.0.join(WRITER);
        match File::open(&path) {
            Ok(file) => Ok(Stamp::Count(read_number(&file, CHANGES)?, file)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Stamp::NoWriterYet(path)),
            Err(error) => Err(self.failed("read", &error)),
        }
    }
}

/// Closes a folder that is open to every user. One that is open only to a group was made so on purpose.
pub(crate) fn private(permissions: Permissions) -> Permissions {
    let is_open_to_all = permissions.mode() & 0o007 != 0;
    if is_open_to_all { Permissions::from_mode(OWNER_ONLY) } else { permissions }
}

/// Makes the creation or renaming of `path` durable. A parent that cannot be read cannot be synced.
pub(crate) fn sync_parent(path: &Path) -> Result<()> {
    if let Some(Ok(parent)) = path.parent().map(File::open) {
        parent.sync_all()?;
    }
    Ok(())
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
            Self::Count(count, file) => Ok(read_number(file, CHANGES)? == *count),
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
    /// Tells readers in other processes that there is a new commit, with its number if it was synced.
    pub fn announce(&self, synced: Option<u64>) -> Result<()> {
        synced.map_or(Ok(()), |commit| self.writer.write_all_at(&commit.to_le_bytes(), SYNCED))?;
        let count = read_number(&self.writer, CHANGES)?.wrapping_add(1);
        Ok(self.writer.write_all_at(&count.to_le_bytes(), CHANGES)?)
    }

    /// Whether another writer is waiting.
    pub fn is_wanted(&self) -> bool {
        match self.waiting.try_lock() {
            Ok(()) => self.waiting.unlock().is_err(),
            Err(_) => true,
        }
    }
}

impl Drop for WriteLock {
    /// To close the file is not enough: a child that was forked meanwhile has it open too, and would keep the lock.
    fn drop(&mut self) {
        let _ = self.writer.unlock();
    }
}
