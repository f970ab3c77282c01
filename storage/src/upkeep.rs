//! Copying a database, and giving its unused space back.

use std::fs;
use std::path::Path;

use rocksdb::{BottommostLevelCompaction, CompactOptions, WriteBatch};

use crate::disk::folder::{Folder, private, sync_parent};
use crate::disk::rocks::Rocks;
use crate::{Error, Result, Store, TrialFolder, View};

impl View {
    /// Writes this commit to `target`, a new or an empty folder, as a database of its own. It appears there whole
    /// or not at all, and private to its owner. `go_on` is told the bytes copied so far, and may stop it.
    pub fn backup(&self, target: &Path, mut go_on: impl FnMut(u64) -> bool) -> Result<()> {
        let target = Folder::new(target)?;
        let failed = |cause: &dyn std::fmt::Display| {
            Error::Io(format!("cannot back up to {}: {cause}", target.path().display()))
        };
        let parent = target.path().parent().ok_or_else(|| failed(&"it has no parent folder"))?;
        fs::create_dir_all(parent).map_err(|error| failed(&error))?;
        let aside = tempfile::Builder::new()
            .prefix(".clew-backup")
            .tempdir_in(parent)
            .map_err(|error| failed(&error))?;
        let built = aside.path().join("copy");

        let (copy, mut bytes) = (Rocks::writer(&Folder::new(&built)?, crate::disk::folder::PATIENCE)?, 0);
        let mut copied = |value: &[u8]| {
            bytes += value.len() as u64;
            if go_on(bytes) { Ok(()) } else { Err(Error::Cancelled) }
        };
        self.keyspace.each_file_piece(|key, piece| {
            let mut batch = WriteBatch::default();
            batch.put_cf(copy.files(), key, piece);
            copy.write(batch, false)?;
            copied(piece)
        })?;
        let (mut file, mut cursor) = (copy.sorted_file("all"), self.keyspace.everything());
        while let Some((key, value)) = cursor.next()? {
            file.set(key, Some(value))?;
            copied(value)?;
        }
        copy.ingest(Vec::from_iter(file.finish()?))?;
        drop(copy);
        if self.erasure_request()?.is_some() {
            Store::open(&built, false)?.erase()?;
        }
        // A folder that was prepared for a group keeps its permissions.
        if let Ok(prepared) = fs::metadata(target.path()) {
            fs::set_permissions(&built, private(prepared.permissions())).map_err(|error| failed(&error))?;
        }
        // Renaming replaces an empty folder and refuses any other.
        fs::rename(built, target.path()).map_err(|error| failed(&error))?;
        sync_parent(target.path())
    }
}

impl Store {
    /// Whether `path` is the folder of a database.
    pub fn is_at(path: &Path) -> bool {
        Folder::new(path).is_ok_and(|folder| folder.data().is_dir())
    }

    /// Rewrites the text index, the vectors and RocksDB's files without what was deleted or replaced.
    pub fn compact(&self) -> Result<()> {
        let mut transaction = self.begin()?;
        TrialFolder::remove_abandoned(self.path())?;
        let request = transaction.view.erasure_request()?;
        transaction.view.index = transaction.view.index.compacted(&transaction.view)?;
        transaction.view.vectors = transaction.view.vectors.compacted(&transaction.view)?;
        transaction.commit()?;
        // The latest snapshot predates that commit's sweep, and would keep the swept files alive.
        self.begin()?.commit()?;
        // So would the snapshot of an older view that is still in use.
        let has_no_old_views = request.is_some() && self.close_writer();
        self.compact_rocksdb()?;
        // RocksDB's manifest quotes keys of its former files, until a writer opens the database again.
        match request {
            Some(request) if has_no_old_views && self.close_writer() => self.clear_erasure_request(request),
            _ => Ok(()),
        }
    }

    fn compact_rocksdb(&self) -> Result<()> {
        let transaction = self.begin()?;
        let (rocks, mut options) = (transaction.view.keyspace.rocks(), CompactOptions::default());
        options.set_bottommost_level_compaction(BottommostLevelCompaction::Force);
        rocks.db.compact_range_opt(None::<&[u8]>, None::<&[u8]>, &options);
        rocks.db.compact_range_cf_opt(rocks.files(), None::<&[u8]>, None::<&[u8]>, &options);
        // Those calls report nothing, but a failure in them fails the next write.
        transaction.commit()
    }

    /// The bytes of all files in the folder.
    pub fn disk_size(&self) -> Result<u64> {
        fn size(path: &Path) -> u64 {
            // RocksDB may delete a file at any moment, and one that is gone takes no space.
            match fs::read_dir(path) {
                Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
                Err(_) => fs::metadata(path).map_or(0, |file| file.len()),
            }
        }
        self.view()?;
        Ok(size(self.path()))
    }
}
