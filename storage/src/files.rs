//! Immutable files: stored in the journal or, in pieces, in RocksDB, and served from mapped copies in the cache folder.
//!
//! A file is named by the hash of its content, so a copy can never be out of date, only missing or damaged. Either
//! way it is made again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use memmap2::Mmap;
use tantivy::directory::OwnedBytes;
use xxhash_rust::xxh3::xxh3_128;

use crate::disk::folder::Folder;
use crate::disk::keys;
use crate::disk::keyspace::Keyspace;
use crate::disk::rocks::{SortedFile, damaged_manifest};
use crate::disk::rocks_writer::RocksWriter;
use crate::disk::values::FileId;
use crate::{Error, Result};

const PIECE: usize = 1 << 20;

/// A new file below this size stays in memory until a checkpoint, as most are merged away before it.
const MAPPED_FROM: usize = 1 << 20;

/// A copy up to this size is hashed whenever it is opened. A larger one is trusted while it bears [`seal`], as
/// opening must not take longer as the database grows.
const ALWAYS_HASHED: u64 = 16 << 20;

/// The time of modification given to each finished copy. Any write to the copy replaces it.
fn seal() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

fn copy_path(folder: &Folder, file: FileId) -> PathBuf {
    folder.cache().join(format!("{:032x}", file.hash))
}

#[allow(unsafe_code)]
fn map(file: &File) -> io::Result<OwnedBytes> {
    // SAFETY: the bytes must not change while mapped. Clew writes a copy once, before it maps it, and replaces a
    // copy only by renaming another over it.
    Ok(OwnedBytes::new(unsafe { Mmap::map(file) }?))
}

/// Names a new file. It is stored by the commit that first lists it.
pub(crate) fn new(folder: &Folder, bytes: Vec<u8>) -> (FileId, OwnedBytes) {
    let file = FileId { hash: xxh3_128(&bytes), len: bytes.len() as u64 };
    (file, if bytes.len() < MAPPED_FROM { OwnedBytes::new(bytes) } else { mapped(folder, file, bytes) })
}

/// Opens a file that the commit lists.
pub(crate) fn open(keyspace: &Keyspace, file: FileId) -> Result<OwnedBytes> {
    if let Some(bytes) = journaled(keyspace, file)? {
        return Ok(OwnedBytes::new(bytes));
    }
    let folder = &keyspace.rocks().folder;
    match sound_copy(&copy_path(folder, file), file) {
        Some(bytes) => Ok(bytes),
        None => Ok(mapped(folder, file, joined_pieces(keyspace, file)?)),
    }
}

fn journaled(keyspace: &Keyspace, file: FileId) -> Result<Option<Vec<u8>>> {
    keyspace.get(&keys::journaled_file(file.hash), |bytes| Ok(bytes.to_vec()))
}

fn piece_count(file: FileId) -> u32 {
    file.len.div_ceil(PIECE as u64) as u32
}

fn joined_pieces(keyspace: &Keyspace, file: FileId) -> Result<Vec<u8>> {
    let (rocks, mut bytes) = (keyspace.rocks(), Vec::new());
    for number in 0..piece_count(file) {
        let missing = || damaged_manifest(&rocks.folder, "a file of the index is missing");
        bytes.extend_from_slice(&rocks.file_piece(file.hash, number)?.ok_or_else(missing)?);
    }
    if xxh3_128(&bytes) != file.hash {
        return Err(Error::corrupt("a stored file of the index does not match its hash"));
    }
    Ok(bytes)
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

/// Moves `bytes` out of memory, if there is a place for them. Reading needs neither write access to the folder nor
/// room on a disk.
fn mapped(folder: &Folder, file: FileId, bytes: Vec<u8>) -> OwnedBytes {
    let private_copy = |_| {
        let mut copy = tempfile::tempfile()?;
        copy.write_all(&bytes)?;
        Ok(copy)
    };
    match write_copy(folder, file, &bytes).or_else(private_copy).and_then(|copy| map(&copy)) {
        Ok(mapping) => mapping,
        Err(_) => OwnedBytes::new(bytes),
    }
}

fn write_copy(folder: &Folder, file: FileId, bytes: &[u8]) -> io::Result<File> {
    // Not `create_dir_all`, which would bring back a database's folder that has just been removed.
    let _ = fs::create_dir(folder.cache());
    // It has the usual permissions, so that other users who may read the database can read it too.
    let mut copy = tempfile::Builder::new().make_in(folder.cache(), |path| File::create_new(path))?;
    copy.write_all(bytes)?;
    if file.len > ALWAYS_HASHED {
        copy.as_file().sync_data()?;
    }
    copy.as_file().set_modified(seal())?;
    // The writer's sweep may have removed the temporary file. It can still be mapped, and the next open copies again.
    Ok(copy.persist(copy_path(folder, file)).unwrap_or_else(|failed| failed.file.into_file()))
}

/// RocksDB never merges a table that overlaps no other, so each starts and ends with a deletion of a key that no
/// piece has.
fn ingest_pieces(rocks: &RocksWriter, fill: impl FnOnce(&mut SortedFile<'_>) -> Result<()>) -> Result<()> {
    let mut sorted = rocks.sorted_file();
    sorted.set(&[0], None)?;
    fill(&mut sorted)?;
    sorted.set(&keys::file_piece(u128::MAX, u32::MAX), None)?;
    rocks.ingest_pieces(&Vec::from_iter(sorted.finish()?))
}

/// The files that one commit lists.
pub(crate) struct Files<'a> {
    pub keyspace: &'a Keyspace,
    pub listed: Vec<(FileId, &'a OwnedBytes)>,
}

impl<'a> Files<'a> {
    pub fn iter(&self) -> impl Iterator<Item = (FileId, &'a OwnedBytes)> {
        self.listed.iter().copied()
    }

    pub fn has(&self, hash: u128) -> bool {
        self.iter().any(|(file, _)| file.hash == hash)
    }

    /// Makes the copies that the cache lacks, so that the next process need not. One that fails is left to it.
    pub fn cache_all(&self) {
        let folder = &self.keyspace.rocks().folder;
        for (file, bytes) in self.iter().filter(|&(file, _)| !copy_path(folder, file).exists()) {
            if xxh3_128(bytes) == file.hash {
                let _ = write_copy(folder, file, bytes);
            }
        }
    }

    fn check_copy(&self, file: FileId, bytes: &[u8]) -> Result<()> {
        if xxh3_128(bytes) == file.hash {
            return Ok(());
        }
        let path = copy_path(&self.keyspace.rocks().folder, file);
        let _ = fs::remove_file(&path);
        Err(Error::corrupt(format_args!(
            "{} is damaged; without it, reopening heals the database",
            path.display()
        )))
    }

    /// Hashes both what is stored and the copy in use, of each file.
    pub fn verify(&self) -> Result<()> {
        for (file, bytes) in self.iter() {
            // The journal's checksums were verified as it was read.
            if journaled(self.keyspace, file)?.is_none() {
                joined_pieces(self.keyspace, file)?;
            }
            self.check_copy(file, bytes)?;
        }
        Ok(())
    }

    /// Stores the files that `rocks` lacks. `copied` is told the length of each piece, and may stop it.
    pub fn add_missing(
        &self,
        rocks: &RocksWriter,
        mut copied: impl FnMut(usize) -> Result<()>,
    ) -> Result<()> {
        let mut missing = Vec::new();
        for (file, bytes) in self.iter() {
            if !rocks.has_piece(file.hash, piece_count(file).saturating_sub(1))? {
                missing.push((file, bytes));
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        missing.sort_by_key(|(file, _)| file.hash);
        missing.dedup_by_key(|(file, _)| file.hash);
        ingest_pieces(rocks, |sorted| {
            for (file, bytes) in missing {
                self.check_copy(file, bytes)?;
                for (number, piece) in (0..).zip(bytes.chunks(PIECE)) {
                    sorted.set(&keys::file_piece(file.hash, number), Some(piece))?;
                    copied(piece.len())?;
                }
            }
            Ok(())
        })
    }

    /// Removes every file, and every copy, that the commit does not need.
    pub fn sweep(&self, rocks: &RocksWriter) -> Result<()> {
        let unused = rocks.pieces_except(|hash| self.has(hash))?;
        if !unused.is_empty() {
            ingest_pieces(rocks, |sorted| unused.iter().try_for_each(|key| sorted.set(key, None)))?;
        }
        self.sweep_cache()
    }

    /// Removes the copies that the commit does not need. Older views keep theirs mapped.
    pub fn sweep_cache(&self) -> Result<()> {
        let folder = &self.keyspace.rocks().folder;
        let kept: Vec<_> = self.iter().map(|(file, _)| copy_path(folder, file)).collect();
        for copy in fs::read_dir(folder.cache()).into_iter().flatten() {
            let path = copy?.path();
            if !kept.contains(&path)
                && let Err(error) = fs::remove_file(path)
                && error.kind() != io::ErrorKind::NotFound
            {
                return Err(error.into());
            }
        }
        Ok(())
    }
}
