//! RocksDB, opened as the one writer or as a reader beside it.
//!
//! The default column family holds the graph, since one ingestion is atomic within one family only. A second holds
//! the text index's files, in pieces.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rocksdb::{
    BlockBasedIndexType, BlockBasedOptions, Cache, ColumnFamily, DB, DBCompactionStyle, DBCompressionType,
    DataBlockIndexType, InfoLogger, IngestExternalFileOptions, LogLevel, Options, SstFileWriter,
    WaitForCompactOptions, WriteBatch, WriteOptions,
};

use super::folder::{Folder, WriteLock, sync_parent};
use super::{keys, values};
use crate::{Error, Result};

const FILES: &str = "files";
const BLOCK_CACHE: usize = 256 << 20;

/// How long a reader keeps trying to open the database between a busy writer's flushes.
const READER_PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Rocks {
    pub db: DB,
    pub folder: Folder,
    options: Options,
    /// Only the writer has it. It is the last field, so that it is released after the database has closed.
    pub lock: Option<WriteLock>,
}

fn options() -> Options {
    let mut table = BlockBasedOptions::default();
    table.set_block_cache(&Cache::new_lru_cache(BLOCK_CACHE));
    // Opening then reads only the top of each index, however large the database.
    table.set_index_type(BlockBasedIndexType::TwoLevelIndexSearch);
    // Looking a key up then takes one probe within its block, and not a search.
    table.set_data_block_index_type(DataBlockIndexType::BinaryAndHash);
    // These two are fixed, so that a prebuilt and a source-built RocksDB read each other's files.
    table.set_format_version(6);
    let mut options = Options::default();
    options.set_compression_type(DBCompressionType::Lz4);
    options.set_block_based_table_factory(&table);
    // Every small commit touches keys across the whole range. Levelled compaction would rewrite the large run
    // beneath them again and again, where universal compaction merges the small runs among themselves.
    options.set_compaction_style(DBCompactionStyle::Universal);
    // A reader beside the writer replays this much of the log at most.
    options.set_write_buffer_size(16 << 20);
    // A reader must hold every file from the start, as the writer may delete any of them.
    options.set_max_open_files(-1);
    options.set_max_file_opening_threads(1);
    options.set_stats_dump_period_sec(0);
    options.set_stats_persist_period_sec(0);
    // With no log file a reader writes nothing, and failures reach the caller as errors anyway.
    options.set_info_logger(InfoLogger::new_callback_logger(LogLevel::Fatal, |_, _| {}));
    options
}

fn families(options: &Options) -> [(&'static str, Options); 2] {
    [(rocksdb::DEFAULT_COLUMN_FAMILY_NAME, options.clone()), (FILES, options.clone())]
}

/// Builds an empty database aside and renames it into place, so that a folder holds a whole one or none.
fn create(folder: &Folder, options: &Options) -> Result<()> {
    let mut options = options.clone();
    options.create_if_missing(true);
    options.create_missing_column_families(true);
    let aside = folder.scratch().join("new");
    let db = DB::open_cf_with_opts(&options, &aside, families(&options))?;
    db.put(keys::FORMAT, values::FORMAT.to_be_bytes())?;
    db.flush_wal(true)?;
    drop(db);
    fs::rename(aside, folder.data())?;
    sync_parent(&folder.data())?;
    sync_parent(folder.path())
}

/// Names the set of live files. The writer deletes a file only after changing one of these two.
fn file_set(data: &Path) -> std::io::Result<(String, u64)> {
    let manifest = fs::read_to_string(data.join("CURRENT"))?;
    let len = fs::metadata(data.join(manifest.trim_end()))?.len();
    Ok((manifest, len))
}

impl Rocks {
    /// Takes the write lock and opens the database, creating it if there is none.
    pub fn writer(folder: &Folder, patience: Duration) -> Result<Arc<Self>> {
        folder.holds_database()?;
        let (lock, options) = (folder.lock(patience)?, options());
        if !folder.data().exists() {
            create(folder, &options)?;
        }
        let db = DB::open_cf_with_opts(&options, folder.data(), families(&options))?;
        // The last writer may have died between a commit and its announcement.
        lock.announce(None)?;
        Self { db, folder: folder.clone(), options, lock: Some(lock) }.checked()
    }

    /// Opens the database as it is now, taking no lock and writing nothing. It never sees a later commit.
    ///
    /// An open that overlaps a flush can miss the flushed log and still succeed, so it counts only if the set of
    /// files was the same before and after.
    pub fn reader(folder: &Folder) -> Result<Arc<Self>> {
        let (data, options, started) = (folder.data(), options(), Instant::now());
        loop {
            let before = file_set(&data).ok();
            let descriptors =
                families(&options).map(|(name, options)| rocksdb::ColumnFamilyDescriptor::new(name, options));
            let opened = DB::open_cf_descriptors_as_secondary(&options, &data, &data, descriptors);
            let settled = before == file_set(&data).ok();
            // A failure may be a race that the two readings missed, so only one that lasts is believed.
            match opened {
                Ok(db) if settled && before.is_some() => {
                    return Self { db, folder: folder.clone(), options, lock: None }.checked();
                }
                Err(error) if settled && started.elapsed() > Duration::from_millis(200) => {
                    let lost = error.as_ref().contains("No such file");
                    return Err(if lost { Error::corrupt(error) } else { error.into() });
                }
                _ if started.elapsed() > READER_PATIENCE => {
                    return Err(Error::Busy(
                        "a writer is changing the database too fast for it to be opened".into(),
                    ));
                }
                _ => std::thread::sleep(Duration::from_millis(1)),
            }
        }
    }

    fn checked(self) -> Result<Arc<Self>> {
        let stored = self.db.get(keys::FORMAT)?.and_then(|bytes| bytes.try_into().ok());
        match stored.map(u32::from_be_bytes) {
            Some(1..=values::FORMAT) => Ok(Arc::new(self)),
            Some(found) if found > values::FORMAT => Err(Error::TooNew { found, supported: values::FORMAT }),
            _ => Err(Error::corrupt("its format version is missing")),
        }
    }

    pub fn files(&self) -> &ColumnFamily {
        self.db.cf_handle(FILES).expect("both ways of opening name this family")
    }

    pub fn write(&self, batch: WriteBatch, sync: bool) -> Result<()> {
        let mut options = WriteOptions::default();
        options.set_sync(sync);
        Ok(self.db.write_opt(batch, &options)?)
    }

    /// Starts a file of sorted keys for [`Self::ingest`].
    pub fn sorted_file(&self, name: &str) -> SortedFile<'_> {
        SortedFile {
            options: &self.options,
            path: self.folder.scratch().join(format!("{name}.sst")),
            writer: None,
        }
    }

    /// Adds the files to the graph, all or none, and durably.
    pub fn ingest(&self, files: Vec<PathBuf>) -> Result<()> {
        // They may name pieces of the text index that are so far only in the unsynced log.
        self.db.flush_wal(true)?;
        let mut options = IngestExternalFileOptions::default();
        options.set_move_files(true);
        Ok(self.db.ingest_external_file_opts(&options, files)?)
    }
}

impl Drop for Rocks {
    /// Every open replays the log and every read visits each run, so the writer leaves no log and few runs behind.
    fn drop(&mut self) {
        if self.lock.is_some() {
            let mut options = WaitForCompactOptions::default();
            options.set_flush(true);
            // A failure loses nothing: the log stays, and the next open replays it.
            let _ = self.db.wait_for_compact(&options);
        }
    }
}

/// An SST file in the making. RocksDB refuses an empty one, so the first key creates it.
pub(crate) struct SortedFile<'a> {
    options: &'a Options,
    path: PathBuf,
    writer: Option<SstFileWriter<'a>>,
}

impl SortedFile<'_> {
    /// Writes `key`, which must follow all before it. No value deletes it.
    pub fn set(&mut self, key: &[u8], value: Option<&[u8]>) -> Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => {
                let writer = SstFileWriter::create(self.options);
                writer.open(&self.path)?;
                none.insert(writer)
            }
        };
        match value {
            Some(value) => Ok(writer.put(key, value)?),
            None => Ok(writer.delete(key)?),
        }
    }

    pub fn finish(self) -> Result<Option<PathBuf>> {
        let Some(mut writer) = self.writer else { return Ok(None) };
        writer.finish()?;
        Ok(Some(self.path))
    }
}
