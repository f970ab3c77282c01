//! The file of the commits since the last checkpoint. Any process appends to it in its turn, and all follow it.
//!
//! A commit is a record, and then a new header that says where the records end. So a reader never meets half a
//! record, and one small read tells it whether anything is new. Each record's checksum is seeded with the one before,
//! so a record counts only after the very history that it was made on.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::folder::{Folder, Inode, SyncedMark, sync_parent};
use super::keyspace::Keyspace;
use super::overlay::Entry;
use crate::{Error, Result};

/// The header's five numbers and their checksum.
const CHECKED: usize = 48;
/// Those, and the stamp of the last compaction.
const HEADER: usize = CHECKED + 8;
/// A record starts with its checksum and its length.
const RECORD_HEAD: usize = 12;
/// The length of a deleted key's value.
const DELETED: u32 = u32::MAX;

/// The file grows in steps of zeros, since a sync is about twice as fast when the length has not changed.
const GROWTH: u64 = 64 << 10;

/// The place after a record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Position {
    pub commits: u64,
    pub offset: u64,
    checksum: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Header {
    /// Random, and the seed of the first record's checksum.
    id: u64,
    /// How many commits came before the first record. RocksDB holds at least those.
    pub base: u64,
    end: u64,
    last_checksum: u64,
    /// A checkpoint has begun since the last record, so RocksDB may hold a later commit.
    pub is_checkpointing: bool,
    /// Changes when RocksDB has merged files, so that readers let go of the old ones.
    compaction: u64,
}

impl Header {
    pub fn start(&self) -> Position {
        Position { commits: self.base, offset: HEADER as u64, checksum: self.id }
    }

    /// Whether the records end at `position`.
    pub fn ends_at(&self, position: Position) -> bool {
        (self.end, self.last_checksum) == (position.offset, position.checksum)
    }

    /// Whether it lies over the same files of RocksDB as `earlier`.
    pub fn continues(&self, earlier: &Self) -> bool {
        (self.id, self.compaction) == (earlier.id, earlier.compaction)
    }

    fn encode(&self) -> Vec<u8> {
        let numbers = [self.id, self.base, self.end, self.last_checksum, self.is_checkpointing.into()];
        let mut bytes = numbers.map(u64::to_le_bytes).as_flattened().to_vec();
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        bytes
    }

    fn decode(bytes: &[u8; HEADER]) -> Option<Self> {
        let [id, base, end, last_checksum, flag, checksum, compaction] =
            std::array::from_fn(|at| u64::from_le_bytes(bytes.as_chunks().0[at]));
        let header = Self { id, base, end, last_checksum, is_checkpointing: flag != 0, compaction };
        (checksum == xxh3_64(&bytes[..CHECKED - 8])).then_some(header)
    }
}

pub(crate) struct Journal {
    folder: Folder,
    path: PathBuf,
    file: File,
    inode: Inode,
    /// Opened at the first write, as a reader needs no write access.
    output: OnceLock<Output>,
}

struct Output {
    file: File,
    mark: SyncedMark,
    /// The file is at least this long.
    len: AtomicU64,
    progress: Mutex<Progress>,
    sync_ended: Condvar,
}

/// In numbers of commits.
#[derive(Default)]
struct Progress {
    appended: u64,
    synced: u64,
    is_syncing: bool,
    /// After a failed sync the system may have dropped the data, and would report the next sync as a success.
    failure: Option<String>,
}

impl Output {
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Journal {
    /// Writes an empty journal for the commits after `base`, and syncs it. The caller renames it into place.
    pub fn create(path: &Path, base: u64) -> io::Result<()> {
        let id = random();
        let end = HEADER as u64;
        let header = Header { id, base, end, last_checksum: id, is_checkpointing: false, compaction: 0 };
        let file = File::create(path)?;
        file.write_all_at(&[header.encode(), vec![0; HEADER - CHECKED]].concat(), 0)?;
        #[cfg(test)]
        crate::tests::power::note_sync(&file, path);
        file.sync_data()
    }

    /// Format 1 has none.
    pub fn open(folder: &Folder) -> Result<Option<Self>> {
        let path = folder.journal();
        let file = match File::open(&path) {
            Ok(file) => file,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => return Err(Error::Io(format!("cannot read {}: {error}", path.display()))),
        };
        let inode = Inode::of(&file.metadata()?);
        Ok(Some(Self { folder: folder.clone(), path, file, inode, output: OnceLock::new() }))
    }

    /// Whether it is still the folder's journal. A checkpoint replaces it, and so does a restore.
    pub fn is_in_place(&self) -> bool {
        self.inode.is_at(&self.path)
    }

    pub fn header(&self) -> Result<Header> {
        let mut bytes = [0; HEADER];
        // A read that overlaps a write may see a part of each header.
        for pause in [0, 0, 1, 10, 100, 400] {
            if pause > 0 {
                std::thread::sleep(Duration::from_millis(pause));
            }
            if self.file.read_at(&mut bytes, 0)? < HEADER {
                break;
            }
            if let Some(header) = Header::decode(&bytes) {
                return Ok(header);
            }
        }
        Err(Error::corrupt(format_args!("the header of {} is unreadable", self.path.display())))
    }

    /// Lays the records after `from` over `keyspace`, but for those that it has. It stops at the first that is not
    /// sound, and returns how far it came.
    pub fn replay(&self, from: Position, header: &Header, keyspace: &mut Keyspace) -> Result<Position> {
        let mut bytes = vec![0; header.end.saturating_sub(from.offset) as usize];
        let len = read_up_to(&self.file, &mut bytes, from.offset)?;
        let mut rest = &bytes[..len];
        let mut position = from;
        while let Some((checksum, mut changes)) = take_record(&mut rest, position.checksum) {
            let offset = position.offset + (RECORD_HEAD + changes.len()) as u64;
            position = Position { commits: position.commits + 1, offset, checksum };
            if position.commits <= keyspace.commits() {
                continue;
            }
            while !changes.is_empty() {
                let (key, value) = take_change(&mut changes).ok_or_else(|| {
                    Error::corrupt(format_args!("a record of {} is malformed", self.path.display()))
                })?;
                keyspace.set(key, value);
            }
            keyspace.end_commit();
        }
        Ok(position)
    }

    fn output(&self) -> io::Result<&Output> {
        if let Some(output) = self.output.get() {
            return Ok(output);
        }
        let file = File::options().write(true).open(&self.path)?;
        let metadata = file.metadata()?;
        if Inode::of(&metadata) != self.inode {
            return Err(io::Error::other("the database was replaced during the transaction"));
        }
        let mark = self.folder.synced_mark()?;
        let len = metadata.len().into();
        Ok(self.output.get_or_init(|| Output {
            file,
            mark,
            len,
            progress: Mutex::default(),
            sync_ended: Condvar::new(),
        }))
    }

    /// Commits `changes` after the record that ends `at`, without waiting for the disk. Needs the write lock.
    pub fn append(&self, header: Header, at: Position, changes: &[&Entry]) -> io::Result<(Header, Position)> {
        let output = self.output()?;
        let (checksum, record) = encode_record(changes, at.checksum);
        let end = at.offset + record.len() as u64;
        output.file.write_all_at(&record, at.offset)?;
        if end > output.len.load(Relaxed) {
            let len = end.next_multiple_of(GROWTH);
            // The zeros only save time, so a nearly full disk may refuse them.
            let _ = output.file.write_all_at(&vec![0; (len - end) as usize], end);
            output.len.store(len, Relaxed);
        }
        let header = Header { end, last_checksum: checksum, is_checkpointing: false, ..header };
        output.file.write_all_at(&header.encode(), 0)?;
        output.progress().appended = at.commits + 1;
        Ok((header, Position { commits: at.commits + 1, offset: end, checksum }))
    }

    /// Tells later writers that RocksDB may be ahead of this journal. Needs the write lock.
    pub fn begin_checkpoint(&self, header: Header) -> io::Result<()> {
        self.output()?.file.write_all_at(&Header { is_checkpointing: true, ..header }.encode(), 0)
    }

    /// Makes every process open RocksDB again. It needs no lock, as no other write touches these bytes.
    pub fn announce_compaction(folder: &Folder) -> io::Result<()> {
        File::options()
            .write(true)
            .open(folder.journal())?
            .write_all_at(&random().to_le_bytes(), CHECKED as u64)
    }

    /// Returns once the first so many `commits` are on the disk. Threads that wait together share one sync.
    pub fn sync(&self, commits: u64) -> Result<()> {
        let output = self.output()?;
        let mut progress = output.progress();
        while progress.synced < commits {
            if let Some(failure) = &progress.failure {
                return Err(Error::Io(failure.clone()));
            }
            if progress.is_syncing {
                progress = output.sync_ended.wait(progress).unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            progress.is_syncing = true;
            let covered = progress.appended.max(commits);
            let is_first = progress.synced == 0;
            drop(progress);
            let synced = self.sync_file(output, covered, is_first);
            progress = output.progress();
            progress.is_syncing = false;
            match synced {
                Ok(()) => progress.synced = covered,
                Err(error) => {
                    progress.failure = Some(format!("cannot sync {}: {error}", self.path.display()))
                }
            }
            output.sync_ended.notify_all();
        }
        Ok(())
    }

    fn sync_file(&self, output: &Output, commits: u64, is_first: bool) -> io::Result<()> {
        if is_first {
            // The process that renamed the journal into place may have been killed before it did this.
            sync_parent(&self.path)?;
        }
        #[cfg(test)]
        crate::tests::power::note_sync(&output.file, &self.path);
        output.file.sync_data()?;
        // The commits are safe without the mark.
        let _ = output.mark.raise(commits);
        Ok(())
    }

    /// Puts a journal that was [created](Self::create) `aside` in the place of the folder's.
    pub fn install(aside: &Path, folder: &Folder) -> io::Result<()> {
        fs::rename(aside, folder.journal())?;
        sync_parent(&folder.journal())
    }
}

fn random() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

/// Fills `bytes` unless the file ends first, and says how many it read.
fn read_up_to(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    let mut len = 0;
    while len < bytes.len() {
        match file.read_at(&mut bytes[len..], offset + len as u64)? {
            0 => break,
            read => len += read,
        }
    }
    Ok(len)
}

fn encode_record(changes: &[&Entry], seed: u64) -> (u64, Vec<u8>) {
    let len: usize = changes.iter().map(|change| 8 + change.size()).sum();
    let mut record = Vec::with_capacity(RECORD_HEAD + len);
    record.extend([0; 8]);
    record.extend((len as u32).to_le_bytes());
    for change in changes {
        record.extend((change.key().len() as u32).to_le_bytes());
        record.extend(change.value().map_or(DELETED, |value| value.len() as u32).to_le_bytes());
        record.extend(change.key());
        record.extend(change.value().unwrap_or_default());
    }
    let checksum = xxh3_64_with_seed(&record[8..], seed);
    record[..8].copy_from_slice(&checksum.to_le_bytes());
    (checksum, record)
}

/// The next record's checksum and changes, if it is whole and sound.
fn take_record<'a>(bytes: &mut &'a [u8], seed: u64) -> Option<(u64, &'a [u8])> {
    let checksum = u64::from_le_bytes(*bytes.split_off(..8)?.first_chunk()?);
    let len = u32::from_le_bytes(*bytes.first_chunk()?) as usize;
    let checked = bytes.split_off(..4 + len)?;
    (xxh3_64_with_seed(checked, seed) == checksum).then_some((checksum, &checked[4..]))
}

fn take_change<'a>(bytes: &mut &'a [u8]) -> Option<(&'a [u8], Option<&'a [u8]>)> {
    let key_len = u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?);
    let value_len = u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?);
    let key = bytes.split_off(..key_len as usize)?;
    let value = if value_len == DELETED { None } else { Some(bytes.split_off(..value_len as usize)?) };
    Some((key, value))
}
