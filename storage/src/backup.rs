//! Copying a commit to a database of its own.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;

use crate::disk::folder::{Folder, Inode, private, sync_parent};
use crate::disk::journal::Journal;
use crate::disk::keys;
use crate::disk::lock::PATIENCE;
use crate::disk::rocks::block_cache;
use crate::disk::rocks_writer::{self, RocksWriter};
use crate::{Error, Result, Store, View};

/// A backup is built beside its target, in `PREFIX…/COPY`.
const PREFIX: &str = ".clew-backup";
const COPY: &str = "copy";

impl Store {
    /// Like [`View::backup`], for the latest commit of this database and of each of its scopes.
    pub fn backup(self: &Arc<Self>, target: &Path, mut go_on: impl FnMut(u64) -> bool) -> Result<()> {
        self.view()?.backup_with(&mut self.scopes()?, target, &mut go_on)
    }
}

impl View {
    /// Writes this commit to `target`, a new or an empty folder, as a database of its own. It appears there whole
    /// or not at all, and private to its owner. `go_on` is told the bytes copied so far, and may stop it.
    pub fn backup(&self, target: &Path, mut go_on: impl FnMut(u64) -> bool) -> Result<()> {
        self.backup_with(&mut std::iter::empty(), target, &mut go_on)
    }

    fn backup_with(
        &self,
        scopes: &mut dyn Iterator<Item = Result<Store>>,
        target: &Path,
        go_on: &mut dyn FnMut(u64) -> bool,
    ) -> Result<()> {
        let target = Folder::new(target)?;
        let failed = |cause: &dyn std::fmt::Display| {
            Error::Io(format!("cannot back up to {}: {cause}", target.path().display()))
        };
        let parent = target.path().parent().ok_or_else(|| failed(&"it has no parent folder"))?;
        fs::create_dir_all(parent).map_err(|error| failed(&error))?;
        remove_abandoned(parent);
        let (_lock, aside) = locked_folder(parent).map_err(|error| failed(&error))?;
        let built = aside.path().join(COPY);
        self.copy_to(&Folder::new(&built)?, &mut *go_on)?;
        let copies = Folder::new(&built)?.scopes();
        for scope in scopes {
            let scope = scope?;
            scope.view()?.backup(&copies.join(scope.path().file_name().unwrap_or_default()), &mut *go_on)?;
            sync_parent(&copies)?;
        }
        if self.is_migrated || self.erasure_request()?.is_some() {
            // Opening it stores the migration.
            Store::open(&built, false)?.erase()?;
        }
        // A folder that was prepared for a group keeps its permissions.
        if let Ok(prepared) = fs::metadata(target.path()) {
            fs::set_permissions(&built, private(prepared.permissions())).map_err(|error| failed(&error))?;
        }
        // Renaming replaces an empty folder and refuses any other.
        fs::rename(built, target.path()).map_err(|error| failed(&error))?;
        Ok(sync_parent(target.path())?)
    }

    fn copy_to(&self, folder: &Folder, mut go_on: impl FnMut(u64) -> bool) -> Result<()> {
        let (_lock, cache) = (folder.write_lock()?, block_cache());
        folder.empty_scratch()?;
        rocks_writer::create(folder, &cache)?;
        let copy = RocksWriter::open(folder, &cache, PATIENCE)?;
        let mut bytes = 0;
        let mut copied = |len: usize| {
            bytes += len as u64;
            if go_on(bytes) { Ok(()) } else { Err(Error::Cancelled) }
        };
        self.files().add_missing(&copy, &mut copied)?;
        let (mut file, mut cursor) = (copy.sorted_file(), self.keyspace.everything());
        // The text index of a migrated view is only in memory, so its copy must be migrated in turn.
        let format = self.keyspace.rocks().format.to_be_bytes();
        while let Some((key, value)) = cursor.next()? {
            file.set(key, Some(if key == keys::FORMAT { &format } else { value }))?;
            copied(value.len())?;
        }
        copy.ingest(&Vec::from_iter(file.finish()?))?;
        let journal = folder.scratch().join("journal");
        Journal::create(&journal, self.commits())?;
        Ok(Journal::install(&journal, folder)?)
    }
}

/// A temporary folder in `parent`, and the lock that says that its process is alive.
fn locked_folder(parent: &Path) -> io::Result<(File, TempDir)> {
    loop {
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
        // Until it is locked, another backup may take it for abandoned and remove it.
        let lock = match File::open(&folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            lock => lock?,
        };
        lock.lock()?;
        if Inode::of(&lock.metadata()?).is_at(folder.path()) {
            return Ok((lock, folder));
        }
    }
}

/// Removes what killed backups have left in `parent`. What cannot be removed is another user's.
fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let holds_only_a_copy = || {
            fs::read_dir(entry.path())
                .is_ok_and(|inside| inside.flatten().all(|file| file.file_name() == COPY))
        };
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && holds_only_a_copy()
            && let Ok(lock) = File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
