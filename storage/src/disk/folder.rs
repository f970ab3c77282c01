//! The database's folder: what is where, and how it comes to be.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::lock::Lock;
use crate::{Error, Result};

const DATA: &str = "clew-data";
pub(super) const JOURNAL: &str = "journal";
const CACHE: &str = "cache";
const SCOPES: &str = "scopes";
const SCRATCH: &str = "scratch";
const WRITER: &str = "writer.lock";
const WAITING: &str = "waiting.lock";

/// Where the writer's lock file holds the number of the last synced commit.
const SYNCED: u64 = 16;

const OWNER_ONLY: u32 = 0o700;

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

    pub fn journal(&self) -> PathBuf {
        self.data().join(JOURNAL)
    }

    pub fn cache(&self) -> PathBuf {
        self.0.join(CACHE)
    }

    /// Each scope is a database of its own in here.
    pub fn scopes(&self) -> PathBuf {
        self.0.join(SCOPES)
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

    /// The lock of the one transaction, not yet acquired. The folder is created if need be.
    pub fn write_lock(&self) -> Result<Lock> {
        let failed = |error| self.failed("write to", &error);
        if !self.holds_database()? {
            self.create().map_err(failed)?;
        }
        Lock::open(self.writer_file(), &self.0.join(WAITING)).map_err(failed)
    }

    /// The lock of whoever has RocksDB open for writing, not yet acquired.
    pub fn rocks_lock(&self) -> Result<Lock> {
        Lock::open(self.data().join("rocks.lock"), &self.data().join("rocks-waiting.lock"))
            .map_err(|error| self.failed("write to", &error))
    }

    /// Removes what a killed writer has left. Only the holder of the write lock may call it.
    pub fn empty_scratch(&self) -> Result<()> {
        let empty = || {
            fs::create_dir_all(self.scratch())?;
            for entry in fs::read_dir(self.scratch())? {
                let path = entry?.path();
                if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }?;
            }
            Ok(())
        };
        empty().map_err(|error| self.failed("write to", &error))
    }

    pub fn writer_file(&self) -> PathBuf {
        self.0.join(WRITER)
    }

    /// The number of the latest commit that is known to have reached the disk.
    pub fn synced_commit(&self) -> Result<u64> {
        match File::open(self.writer_file()) {
            Ok(file) => Ok(read_number(&file, SYNCED)?),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(0),
            Err(error) => Err(self.failed("read", &error)),
        }
    }

    pub fn synced_mark(&self) -> io::Result<SyncedMark> {
        open_or_create(&self.writer_file()).map(SyncedMark)
    }
}

/// Says which commits have reached the disk, so that their loss is not taken for a cut in the power.
///
/// It is written after the sync, and not synced itself: it may say too little, but never too much.
pub(crate) struct SyncedMark(File);

impl SyncedMark {
    pub fn raise(&self, commit: u64) -> io::Result<()> {
        if read_number(&self.0, SYNCED)? < commit {
            self.0.write_all_at(&commit.to_le_bytes(), SYNCED)?;
        }
        Ok(())
    }

    /// For a new database, in a folder that may have held another.
    pub fn reset(&self) -> io::Result<()> {
        self.0.write_all_at(&[0; 8], SYNCED)
    }
}

/// Tells a file from any other, as long as it is kept open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Inode(u64, u64);

impl Inode {
    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }

    /// Whether `path` still leads to this file.
    pub fn is_at(self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|metadata| Self::of(&metadata) == self)
    }
}

/// Closes a folder that is open to every user. One that is open only to a group was made so on purpose.
pub(crate) fn private(permissions: Permissions) -> Permissions {
    let is_open_to_all = permissions.mode() & 0o007 != 0;
    if is_open_to_all { Permissions::from_mode(OWNER_ONLY) } else { permissions }
}

/// Makes the creation or renaming of `path` durable. A parent that cannot be read cannot be synced.
pub(crate) fn sync_parent(path: &Path) -> io::Result<()> {
    if let Some(Ok(parent)) = path.parent().map(File::open) {
        parent.sync_all()?;
    }
    Ok(())
}

pub(super) fn open_or_create(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// Bytes past the end of the file count as zero.
pub(super) fn read_number(file: &File, offset: u64) -> io::Result<u64> {
    let mut bytes = [0; 8];
    file.read_at(&mut bytes, offset)?;
    Ok(u64::from_le_bytes(bytes))
}
