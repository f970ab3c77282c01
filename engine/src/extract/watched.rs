//! What is known of a folder from one EXTRACT to the next, while it is watched: which files need not be read again,
//! and whether it is still the same folder.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use foldhash::{HashMap, HashSet};

use super::scan::Contents;
use crate::{Code, Error, Result};

/// The coarsest clock of a file system. A file that is younger may yet change and keep its time.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// A folder that [`Database::catch_up`](crate::Database::catch_up) keeps a database in step with.
#[derive(Debug)]
pub struct WatchedFolder {
    path: PathBuf,
    last_read: Option<Reading>,
}

/// The folder as one EXTRACT found it.
#[derive(Debug)]
pub(super) struct Reading {
    identity: Identity,
    stamps: HashMap<String, Stamp>,
    /// Whether it is sure to be the folder that gave the documents, so that they go even if it is now empty.
    pub may_be_empty: bool,
}

/// A device, an inode and, as inodes are used again, a time of birth.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Identity(u64, u64, Option<SystemTime>);

/// Differs after any change to a file: its inode, its size, and the times of its content and of its inode.
#[derive(Debug, PartialEq)]
struct Stamp(u64, u64, SystemTime, (i64, i64));

impl Stamp {
    fn of(file: &Metadata) -> Option<Self> {
        let changed = SystemTime::UNIX_EPOCH + Duration::new(file.ctime().try_into().ok()?, 0);
        let is_settled = changed.elapsed().is_ok_and(|age| age > CLOCK_STEP + Duration::from_secs(1));
        is_settled.then_some(Self(
            file.ino(),
            file.len(),
            file.modified().ok()?,
            (file.ctime(), file.ctime_nsec()),
        ))
    }
}

impl WatchedFolder {
    /// The first call to catch up reads all of it.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), last_read: None }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the folder that was last read is still at its path. A drive that is unmounted sends no word of that.
    pub fn is_in_place(&self) -> bool {
        self.last_read.as_ref().is_some_and(|last| self.check_in_place(last).is_ok())
    }

    fn identity(&self) -> Result<Identity> {
        match self.path.metadata() {
            Ok(folder) if folder.is_dir() => Ok(Identity(folder.dev(), folder.ino(), folder.created().ok())),
            _ => Err(self.vanished("is gone")),
        }
    }

    fn vanished(&self, how: &str) -> Error {
        Error::new(Code::Io, format!("the folder {} {how}", self.path.display()))
            .with_help("its documents are kept until it is back; FORGET SOURCE drops them")
    }

    /// Call it before the files are listed.
    pub(super) fn start(&self) -> Result<Reading> {
        let identity = self.identity()?;
        let may_be_empty = self.last_read.as_ref().is_some_and(|last| last.identity == identity);
        Ok(Reading { identity, stamps: HashMap::default(), may_be_empty })
    }

    /// Takes the unchanged files out of the listing, and has their documents kept. `stored` are the files that have some.
    pub(super) fn skip_unchanged(
        &self,
        reading: &mut Reading,
        contents: &mut Contents,
        stored: &HashSet<String>,
    ) -> Result<()> {
        let files = &mut contents.listing.files;
        reading.may_be_empty |= stored.is_empty();
        // Programs go on writing to the place of an unmounted drive.
        let is_another = self.last_read.is_some() && !files.iter().any(|file| stored.contains(&file.name));
        if !reading.may_be_empty && (files.is_empty() || is_another) {
            return Err(self.vanished("holds none of its files, as if its drive were unmounted"));
        }
        files.retain(|file| {
            let stamp =
                file.path.metadata().ok().filter(|_| file.fault.is_none()).as_ref().and_then(Stamp::of);
            let Some(stamp) = stamp else { return true };
            let is_unchanged =
                self.last_read.as_ref().is_some_and(|last| last.stamps.get(&file.name) == Some(&stamp));
            reading.stamps.insert(file.name.clone(), stamp);
            if is_unchanged {
                contents.unread.insert(file.name.clone());
                contents.documents += usize::from(stored.contains(&file.name));
            }
            !is_unchanged
        });
        Ok(())
    }

    /// Fails if the folder has gone since `reading` began, as its listing may then lack anything.
    pub(super) fn check_in_place(&self, reading: &Reading) -> Result<()> {
        if self.identity()? != reading.identity {
            return Err(self.vanished("was replaced while it was read"));
        }
        Ok(())
    }

    /// After the last commit. A file that could not be reached is tried again next time.
    pub(super) fn finish(&mut self, mut reading: Reading, contents: &Contents) {
        reading.stamps.retain(|file, _| !contents.unreachable.contains(file));
        self.last_read = Some(reading);
    }
}
