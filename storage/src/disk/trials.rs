//! The folders inside a database's own where studies keep their copies of it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempDir};

use crate::{Error, Result};

const TRIALS: &str = "trials";
/// The file in each folder that its process keeps locked.
const LOCK: &str = "in-use.lock";

/// A place for one copy of the database. It is removed when dropped, or by a later process after a kill.
pub struct TrialFolder {
    folder: TempDir,
    _lock: File,
}

impl TrialFolder {
    /// A new one, in the folder `database`.
    pub fn new(database: &Path) -> Result<Self> {
        let parent = database.join(TRIALS);
        Self::create(&parent).map_err(|cause| {
            Error::Io(format!("cannot make a scratch graph in {}: {cause}", parent.display()))
        })
    }

    fn create(parent: &Path) -> io::Result<Self> {
        fs::create_dir_all(parent)?;
        let folder = tempfile::tempdir_in(parent)?;
        // The lock gets its name once it is held, so that a new folder never looks abandoned.
        let lock = NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        let lock = lock.persist(folder.path().join(LOCK))?;
        Ok(Self { folder, _lock: lock })
    }

    /// Where the copy goes.
    pub fn database(&self) -> PathBuf {
        self.folder.path().join("graph")
    }

    /// Removes the copies that killed processes have left in the folder `database`.
    pub fn remove_abandoned(database: &Path) -> Result<()> {
        let parent = database.join(TRIALS);
        for entry in fs::read_dir(&parent).into_iter().flatten() {
            let folder = entry?.path();
            if is_abandoned(&folder)
                && let Err(cause) = fs::remove_dir_all(&folder)
                && cause.kind() != io::ErrorKind::NotFound
            {
                return Err(Error::Io(format!("cannot remove {}: {cause}", folder.display())));
            }
        }
        // This fails, as it should, while a running study has a copy there.
        let _ = fs::remove_dir(parent);
        Ok(())
    }
}

fn is_abandoned(folder: &Path) -> bool {
    // The lock is made before the copy, so a copy without one is what a kill left of a removal.
    let has_copy = fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| entry.path().is_dir());
    File::open(folder.join(LOCK)).map_or(has_copy, |lock| lock.try_lock().is_ok())
}
