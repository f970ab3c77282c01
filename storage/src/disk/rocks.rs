//! RocksDB as of one checkpoint, opened for reading.
//!
//! The default column family holds the graph, since one ingestion is atomic within one family only. A second holds
//! the files of the text index and the vectors, in pieces.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use rocksdb::{
    BlockBasedIndexType, BlockBasedOptions, Cache, ColumnFamily, DB, DBCompactionStyle, DBCompressionType,
    DBPinnableSlice, DataBlockIndexType, ErrorKind, InfoLogger, LogLevel, Options, ReadOptions,
    SstFileWriter,
};
use tempfile::TempPath;

use super::folder::Folder;
use super::keys;
use super::values::{self, State};
use crate::{Error, NodeKind, NodeRef, Result};

const FILES: &str = "files";
const BLOCK_CACHE: usize = 256 << 20;

/// How long a reader keeps trying to open the database between a busy writer's checkpoints.
const READER_PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Rocks {
    pub db: DB,
    pub folder: Folder,
    pub format: u32,
    /// How many commits it holds.
    pub commits: u64,
    pub cache: Cache,
    /// By property, once it has been searched.
    pub property_vectors: Mutex<HashMap<String, Arc<[PropertyVector]>>>,
    options: Options,
    read_options: ReadOptions,
}

/// A node's property, packed for comparing. The `vector` is empty if the property is no list of numbers.
pub(crate) struct PropertyVector {
    pub node: NodeRef,
    pub kind: NodeKind,
    pub vector: Arc<[u8]>,
}

/// It knows a block by its file's own id, so it stays warm from one opening to the next.
pub(crate) fn block_cache() -> Cache {
    Cache::new_lru_cache(BLOCK_CACHE)
}

pub(super) fn options(cache: &Cache) -> Options {
    let mut table = BlockBasedOptions::default();
    table.set_block_cache(cache);
    // Opening then reads only the top of each index, however large the database.
    table.set_index_type(BlockBasedIndexType::TwoLevelIndexSearch);
    // Looking a key up then takes one probe within its block, and not a search.
    table.set_data_block_index_type(DataBlockIndexType::BinaryAndHash);
    // These two are fixed, so that a prebuilt and a source-built RocksDB read each other's files.
    table.set_format_version(6);
    let mut options = Options::default();
    options.set_compression_type(DBCompressionType::Lz4);
    options.set_block_based_table_factory(&table);
    // Every checkpoint touches keys across the whole range. Levelled compaction would rewrite the large run
    // beneath them again and again, where universal compaction merges the small runs among themselves.
    options.set_compaction_style(DBCompactionStyle::Universal);
    // A reader must hold every file from the start, as the writer may delete any of them.
    options.set_max_open_files(-1);
    options.set_max_file_opening_threads(1);
    // The default takes 4 MiB of a nearly full disk.
    options.set_manifest_preallocation_size(0);
    options.set_stats_dump_period_sec(0);
    options.set_stats_persist_period_sec(0);
    // With no log file a reader writes nothing, and failures reach the caller as errors anyway.
    options.set_info_logger(InfoLogger::new_callback_logger(LogLevel::Fatal, |_, _| {}));
    options
}

pub(super) fn families(options: &Options) -> [(&'static str, Options); 2] {
    [(rocksdb::DEFAULT_COLUMN_FAMILY_NAME, options.clone()), (FILES, options.clone())]
}

pub(super) fn files_family(db: &DB) -> &ColumnFamily {
    db.cf_handle(FILES).expect("every way of opening names this family")
}

pub(super) fn stored_commits(db: &DB) -> Result<u64> {
    match db.get_pinned(keys::STATE)? {
        Some(state) => Ok(values::decode::<State>(&state)?.commits),
        None => Ok(0),
    }
}

fn manifest_name(data: &Path) -> std::io::Result<String> {
    Ok(fs::read_to_string(data.join("CURRENT"))?.trim_end().to_owned())
}

/// Names the set of live files. The writer deletes a file only after changing one of these two.
fn file_set(data: &Path) -> std::io::Result<(String, u64)> {
    let manifest = manifest_name(data)?;
    let len = fs::metadata(data.join(&manifest))?.len();
    Ok((manifest, len))
}

/// A manifest that is cut short reads as an earlier one, so it shows only in what is then missing.
pub(crate) fn damaged_manifest(folder: &Folder, sign: &str) -> Error {
    let data = folder.data();
    let manifest = data.join(manifest_name(&data).unwrap_or_else(|_| "MANIFEST".into()));
    Error::corrupt(format_args!("{} is cut short or damaged: {sign}", manifest.display()))
}

/// RocksDB names the file that it failed at, but the fault may lie in the one that led it there.
fn failed_open(data: &Path, error: rocksdb::Error) -> Error {
    let message = error.as_ref();
    if error.kind() == ErrorKind::IOError && !message.contains("No such file") {
        return error.into();
    }
    let suspect = match file_set(data) {
        Ok((manifest, _)) if message.contains(".sst") => {
            format!("that file or in {manifest}, which lists it")
        }
        Ok((manifest, _)) => {
            // RocksDB blames the manifest for a table whose properties it cannot read.
            let names = fs::read_dir(data).into_iter().flatten().flatten().map(|entry| entry.file_name());
            let tables =
                names.filter_map(|name| name.into_string().ok()).filter(|name| name.ends_with(".sst"));
            format!(
                "{} or in a table that it lists ({})",
                data.join(manifest).display(),
                Vec::from_iter(tables).join(", ")
            )
        }
        Err(_) => format!("{} or in the manifest that it names", data.join("CURRENT").display()),
    };
    Error::corrupt(format_args!("{message}; the fault is in {suspect}"))
}

impl Rocks {
    /// Opens the database as it is now, taking no lock and writing nothing. It never sees a later checkpoint.
    ///
    /// An open that overlaps a change of the files may miss some, so it counts only if the set of files was the same
    /// before and after.
    pub fn open(folder: &Folder, cache: &Cache) -> Result<Arc<Self>> {
        let (data, options, started) = (folder.data(), options(cache), Instant::now());
        let mut failures = 0;
        loop {
            let before = file_set(&data).ok();
            let opened = DB::open_cf_with_opts_for_read_only(&options, &data, families(&options), false);
            let settled = before == file_set(&data).ok();
            failures = if settled { failures + 1 } else { 0 };
            // A failure may be a race that the two readings missed, so only one that lasts is believed.
            match opened {
                Ok(db) if settled => return Self::checked(db, folder, cache, options),
                Err(error) if failures >= 5 && started.elapsed() > Duration::from_millis(200) => {
                    return Err(failed_open(&data, error));
                }
                _ if started.elapsed() > READER_PATIENCE => {
                    return Err(Error::Busy(
                        "a writer is changing the database too fast for it to be opened".into(),
                    ));
                }
                Ok(_) => {}
                Err(_) => std::thread::sleep(started.elapsed().min(Duration::from_millis(20))),
            }
        }
    }

    fn checked(db: DB, folder: &Folder, cache: &Cache, options: Options) -> Result<Arc<Self>> {
        let stored = db.get(keys::FORMAT)?.and_then(|bytes| bytes.try_into().ok());
        let format = match stored.map(u32::from_be_bytes) {
            Some(format @ 1..=values::FORMAT) => format,
            Some(found) if found > values::FORMAT => {
                return Err(Error::TooNew { found, supported: values::FORMAT });
            }
            _ => return Err(damaged_manifest(folder, "the format version is missing")),
        };
        Ok(Arc::new(Self {
            commits: stored_commits(&db)?,
            db,
            folder: folder.clone(),
            format,
            cache: cache.clone(),
            property_vectors: Mutex::default(),
            options,
            read_options: ReadOptions::default(),
        }))
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<DBPinnableSlice<'_>>> {
        Ok(self.db.get_pinned_opt(key, &self.read_options)?)
    }

    /// The bytes of its table files.
    pub fn size(&self) -> Result<u64> {
        Ok(self.db.live_files()?.iter().map(|table| table.size as u64).sum())
    }

    pub fn file_piece(&self, hash: u128, number: u32) -> Result<Option<DBPinnableSlice<'_>>> {
        let key = keys::file_piece(hash, number);
        Ok(self.db.get_pinned_cf_opt(files_family(&self.db), key, &Self::scan_options())?)
    }

    /// A pass over much data must not push what queries need out of the cache.
    pub fn scan_options() -> ReadOptions {
        let mut options = ReadOptions::default();
        options.fill_cache(false);
        options
    }

    /// Starts a file of sorted keys, for a commit that goes straight to RocksDB.
    pub fn sorted_file(&self) -> SortedFile<'_> {
        SortedFile::new(&self.options, &self.folder)
    }
}

/// An SST file in the making. RocksDB refuses an empty one, so the first key creates it.
pub(crate) struct SortedFile<'a> {
    options: &'a Options,
    folder: &'a Folder,
    started: Option<(SstFileWriter<'a>, TempPath)>,
}

impl<'a> SortedFile<'a> {
    pub(super) fn new(options: &'a Options, folder: &'a Folder) -> Self {
        Self { options, folder, started: None }
    }

    /// Writes `key`, which must follow all before it. No value deletes it.
    pub fn set(&mut self, key: &[u8], value: Option<&[u8]>) -> Result<()> {
        let (writer, _) = match &mut self.started {
            Some(started) => started,
            none => {
                // The name is new, as a file that a killed writer left may be a link to one that is in use.
                let mut name = tempfile::Builder::new();
                let file =
                    name.suffix(".sst").make_in(self.folder.scratch(), |path| fs::File::create_new(path))?;
                let (writer, path) = (SstFileWriter::create(self.options), file.into_temp_path());
                writer.open(&path)?;
                none.insert((writer, path))
            }
        };
        match value {
            Some(value) => Ok(writer.put(key, value)?),
            None => Ok(writer.delete(key)?),
        }
    }

    pub fn finish(self) -> Result<Option<TempPath>> {
        let Some((mut writer, path)) = self.started else { return Ok(None) };
        writer.finish()?;
        Ok(Some(path))
    }
}
