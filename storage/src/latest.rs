//! The latest commit that a process knows of, and how it learns of later ones.

use std::fs;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use rocksdb::Cache;

use crate::disk::folder::Folder;
use crate::disk::journal::{Header, Journal, Position};
use crate::disk::keyspace::Keyspace;
use crate::disk::rocks::{Rocks, block_cache, damaged_manifest};
use crate::disk::rocks_writer;
use crate::{Error, Result, View};

pub(crate) struct Latest {
    pub view: Arc<View>,
    source: Source,
}

enum Source {
    Journal(Tail),
    /// Format 1 has no journal. Its writers count their commits in the lock's file.
    Format1(Format1Stamp),
}

/// How far a journal has been read.
#[derive(Clone)]
pub(crate) struct Tail {
    pub journal: Arc<Journal>,
    pub header: Header,
    pub position: Position,
}

#[derive(PartialEq)]
struct Format1Stamp {
    lock: Option<Vec<u8>>,
    data_modified: Option<SystemTime>,
    has_journal: bool,
}

impl Format1Stamp {
    fn of(folder: &Folder) -> Self {
        Self {
            lock: fs::read(folder.writer_file()).ok().and_then(|bytes| Some(bytes.get(..8)?.to_vec())),
            data_modified: fs::metadata(folder.data()).and_then(|data| data.modified()).ok(),
            has_journal: folder.journal().exists(),
        }
    }
}

impl Latest {
    pub fn new(view: View, tail: Tail) -> Arc<Self> {
        Arc::new(Self { view: Arc::new(view), source: Source::Journal(tail) })
    }

    /// Reads the folder, sharing the segments that `earlier` has open.
    ///
    /// The synced mark, the journal and RocksDB are read in that order. Each is then at least as new as the one before
    /// says, whatever a writer does meanwhile, so anything missing is damage.
    pub fn open(folder: &Folder, cache: &Cache, earlier: Option<&View>) -> Result<Arc<Self>> {
        if !folder.holds_database()? {
            return Err(Error::Missing(folder.path().to_owned()));
        }
        let synced = folder.synced_commit()?;
        let Some(journal) = Journal::open(folder)? else {
            return Self::open_format_1(folder, cache, earlier, synced);
        };
        let header = journal.header()?;
        let mut keyspace = Keyspace::new(Rocks::open(folder, cache)?);
        if keyspace.commits() < header.base {
            let sign = format!("it lists {} of {} commits", keyspace.commits(), header.base);
            return Err(damaged_manifest(folder, &sign));
        }
        let position = journal.replay(header.start(), &header, &mut keyspace)?;
        check_none_lost(&keyspace, synced, &folder.journal().display().to_string())?;
        Ok(Self::new(View::load(keyspace, earlier)?, Tail { journal: journal.into(), header, position }))
    }

    fn open_format_1(
        folder: &Folder,
        cache: &Cache,
        earlier: Option<&View>,
        synced: u64,
    ) -> Result<Arc<Self>> {
        let stamp = Format1Stamp::of(folder);
        let keyspace = Keyspace::new(Rocks::open(folder, cache)?);
        if folder.journal().exists() {
            // Another process is migrating it.
            return Self::open(folder, cache, earlier);
        }
        if keyspace.rocks().format != 1 {
            return Err(Error::corrupt(format_args!("{} is missing", folder.journal().display())));
        }
        check_none_lost(
            &keyspace,
            synced,
            &format!("the log or the manifest in {}", folder.data().display()),
        )?;
        Ok(Arc::new(Self { view: View::load(keyspace, earlier)?.into(), source: Source::Format1(stamp) }))
    }

    pub fn tail(&self) -> Option<&Tail> {
        match &self.source {
            Source::Journal(tail) => Some(tail),
            Source::Format1(_) => None,
        }
    }

    /// Whether no commit has been made since, and the folder is still the same.
    pub fn is_current(&self) -> bool {
        match &self.source {
            Source::Journal(Tail { journal, header, .. }) => {
                journal.is_in_place() && journal.header().is_ok_and(|now| now == *header)
            }
            Source::Format1(stamp) => *stamp == Format1Stamp::of(&self.view.keyspace.rocks().folder),
        }
    }

    /// The commit that is now the latest. It costs in proportion to what is new, unless there has been a checkpoint.
    pub fn updated(self: &Arc<Self>) -> Result<Arc<Self>> {
        match self.followed()? {
            Some(latest) => Ok(latest),
            None => self.reopened(),
        }
    }

    pub fn reopened(&self) -> Result<Arc<Self>> {
        let rocks = self.view.keyspace.rocks();
        Self::open(&rocks.folder, &rocks.cache, Some(&self.view))
    }

    /// Reads the journal's new records, unless it no longer continues what was read.
    fn followed(self: &Arc<Self>) -> Result<Option<Arc<Self>>> {
        let Some(tail) = self.tail() else { return Ok(self.is_current().then(|| self.clone())) };
        if !tail.journal.is_in_place() {
            return Ok(None);
        }
        let header = tail.journal.header()?;
        if header == tail.header {
            return Ok(Some(self.clone()));
        }
        if !header.continues(&tail.header) || self.view.is_migrated {
            return Ok(None);
        }
        let mut keyspace = self.view.keyspace.clone();
        let position = tail.journal.replay(tail.position, &header, &mut keyspace)?;
        if !header.ends_at(position) {
            return Ok(None);
        }
        let tail = Tail { journal: tail.journal.clone(), header, position };
        Ok(Some(Self::new(self.view.advanced(keyspace)?, tail)))
    }
}

/// A view of nothing. It reads no file once it is loaded, so its folder is removed.
pub(crate) fn empty_view() -> Result<Arc<View>> {
    static EMPTY: OnceLock<Arc<View>> = OnceLock::new();
    if let Some(view) = EMPTY.get() {
        return Ok(view.clone());
    }
    let (temporary, cache) = (tempfile::tempdir()?, block_cache());
    let folder = Folder::new(temporary.path())?;
    rocks_writer::create_unflushed(&folder, &cache)?;
    let view = View::load(Keyspace::new(Rocks::open(&folder, &cache)?), None)?;
    Ok(EMPTY.get_or_init(|| view.into()).clone())
}

/// A cut in the power may tear the end of a `log`, but not what was synced.
fn check_none_lost(keyspace: &Keyspace, synced: u64, log: &str) -> Result<()> {
    if keyspace.commits() >= synced {
        return Ok(());
    }
    Err(Error::corrupt(format_args!(
        "the last {} commits are missing from {log} (to go on without them, delete {})",
        synced - keyspace.commits(),
        keyspace.rocks().folder.writer_file().display()
    )))
}
