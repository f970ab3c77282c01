//! Large immutable files: stored in RocksDB in pieces, and served from copies in the cache folder through mmap.
//!
//! A file is named by the hash of its content, so a copy can never be out of date, only missing or damaged. Either
//! way it is made again.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use memmap2::Mmap;
use rocksdb::{ReadOptions, WriteBatch};
use tantivy::directory::OwnedBytes;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::check::ensure;
use crate::disk::keys;
use crate::disk::keyspace::Keyspace;
use crate::disk::rocks::Rocks;
use crate::disk::values::FileId;
use crate::{Error, Result};

const PIECE: usize = 1 << 20;
const DAMAGED: &str = "a stored file of the index does not match its hash";

/// A copy up to this size is hashed whenever it is opened. A larger one is trusted while it bears [`seal`], as
/// opening must not take longer as the database grows.
const ALWAYS_HASHED: u64 = 16 << 20;

/// The time of modification given to each finished copy. Any write to the copy replaces it.
fn seal() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

fn copy_path(rocks: &Rocks, file: FileId) -> PathBuf {
    rocks.folder.cache().join(format!("{:032x}", file.hash))
}

#[allow(unsafe_code)]
fn map(file: &File) -> Result<OwnedBytes> {
    // SAFETY: the bytes must not change while mapped. Clew writes a copy once, before it maps it, and replaces a
    // copy only by renaming another over it.
    Ok(OwnedBytes::new(unsafe { Mmap::map(file) }?))
}

/// Stores `bytes`, unsynced: the commit that names the file syncs it.
pub(crate) fn store(rocks: &Rocks, bytes: &[u8]) -> Result<(FileId, OwnedBytes)> {
    let file = FileId { hash: xxh3_128(bytes), len: bytes.len() as u64 };
    for (number, piece) in (0..).zip(bytes.chunks(PIECE)) {
        let mut batch = WriteBatch::default();
        batch.put_cf(rocks.files(), keys::file_piece(file.hash, number), piece);
        rocks.write(batch, false)?;
    }
    Ok((file, write_copy(rocks, file, |copy| Ok(copy.write_all(bytes)?))?))
}

/// Maps a file of the latest commit.
pub(crate) fn open(rocks: &Rocks, file: FileId) -> Result<OwnedBytes> {
    if let Some(bytes) = sound_copy(&copy_path(rocks, file), file) {
        return Ok(bytes);
    }
    let damaged = || Error::corrupt(DAMAGED);
    let mut options = ReadOptions::default();
    options.fill_cache(false);
    let bytes = write_copy(rocks, file, |copy| {
        (0..file.len.div_ceil(PIECE as u64) as u32).try_for_each(|number| {
            let piece =
                rocks.db.get_pinned_cf_opt(rocks.files(), keys::file_piece(file.hash, number), &options)?;
            Ok(copy.write_all(&piece.ok_or_else(damaged)?)?)
        })
    })?;
    if xxh3_128(&bytes) == file.hash { Ok(bytes) } else { Err(damaged()) }
}

fn sound_copy(path: &Path, file: FileId) -> Option<OwnedBytes> {
    let copy = File::open(path).ok()?;
    let sealed = copy.metadata().ok()?.modified().ok()? == seal();
    let bytes = map(&copy).ok().filter(|bytes| bytes.len() as u64 == file.len)?;
    if sealed && file.len > ALWAYS_HASHED {
        return Some(bytes);
    }
    (xxh3_128(&bytes) == file.hash).then_some(())?;
    if !sealed {
        // Copying a folder drops the seal. Where it cannot be put back, the hash is merely checked each time.
        let _ = copy.set_modified(seal());
    }
    Some(bytes)
}

fn write_copy(rocks: &Rocks, file: FileId, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<OwnedBytes> {
    let cache = rocks.folder.cache();
    let Ok(mut copy) = fs::create_dir_all(&cache).and_then(|()| shared_temporary(&cache)) else {
        // A reader needs no write access to the folder: its copy is then private, and gone when it closes.
        let mut private = tempfile::tempfile()?;
        fill(&mut private)?;
        return map(&private);
    };
    fill(copy.as_file_mut())?;
    if file.len > ALWAYS_HASHED {
        copy.as_file().sync_data()?;
    }
    copy.as_file().set_modified(seal())?;
    let bytes = map(copy.as_file())?;
    // The writer's sweep may have removed the temporary file. The mapping holds, and the next open copies again.
    let _ = copy.persist(copy_path(rocks, file));
    Ok(bytes)
}

/// A temporary file with the usual permissions, so that other users who may read the database can read it too.
fn shared_temporary(folder: &Path) -> std::io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(folder, |path| File::create_new(path))
}

/// Hashes both the stored pieces and the copy of each of `files`.
pub(crate) fn verify(keyspace: &Keyspace, files: impl IntoIterator<Item = FileId>) -> Result<()> {
    let mut hashers = HashMap::<u128, Xxh3>::default();
    keyspace.each_file_piece(|key, piece| {
        hashers.entry(keys::parse_file_piece(key)?.0).or_default().update(piece);
        Ok(())
    })?;
    for file in files {
        ensure(hashers.get(&file.hash).map(Xxh3::digest128) == Some(file.hash), || DAMAGED.into())?;
        let path = copy_path(keyspace.rocks(), file);
        if File::open(&path).is_ok_and(|copy| map(&copy).is_ok_and(|bytes| xxh3_128(&bytes) != file.hash)) {
            let _ = fs::remove_file(&path);
            return Err(Error::corrupt(format_args!(
                "{} is damaged; without it, reopening heals the database",
                path.display()
            )));
        }
    }
    Ok(())
}

/// Removes every file, and every copy, but the `kept` ones. Older views keep theirs mapped.
pub(crate) fn sweep(rocks: &Rocks, kept: &[FileId]) -> Result<()> {
    let (mut batch, mut options) = (WriteBatch::default(), ReadOptions::default());
    options.fill_cache(false);
    let mut pieces = rocks.db.raw_iterator_cf_opt(rocks.files(), options);
    pieces.seek_to_first();
    while let Some(key) = pieces.key() {
        let (hash, _) = keys::parse_file_piece(key)?;
        if kept.iter().any(|file| file.hash == hash) {
            pieces.seek(keys::file_piece(hash, u32::MAX));
        } else {
            batch.delete_cf(rocks.files(), key);
            pieces.next();
        }
    }
    pieces.status()?;
    rocks.write(batch, false)?;
    for copy in fs::read_dir(rocks.folder.cache())? {
        let path = copy?.path();
        if kept.iter().all(|&file| copy_path(rocks, file) != path) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
