//! Giving a database's unused space back.

use std::fs;
use std::path::Path;

use crate::disk::folder::Folder;
use crate::disk::lock::PATIENCE;
use crate::error::stop_unless;
use crate::turn::checkpoint_size;
use crate::{Result, Store, TrialFolder};

impl Store {
    /// Whether `path` is the folder of a database.
    pub fn is_at(path: &Path) -> bool {
        Folder::new(path).is_ok_and(|folder| folder.data().is_dir())
    }

    /// Rewrites the text index, the vectors and RocksDB's files without what was deleted or replaced. `go_on` is asked
    /// often, and may stop it.
    pub fn compact(&self, mut go_on: impl FnMut() -> bool) -> Result<()> {
        let mut transaction = self.begin()?;
        if self.is_dry_run() {
            return Ok(());
        }
        TrialFolder::remove_abandoned(self.path())?;
        let request = transaction.view.erasure_request()?;
        let view = &mut transaction.view;
        view.index = view.index.compacted(&view.keyspace, stop_unless(&mut go_on))?;
        view.vectors = view.vectors.compacted(&view.keyspace);
        stop_unless(&mut go_on)()?;
        // What is new is written twice, and the old files stay until all the rest is written again.
        let room = 2 * checkpoint_size(&transaction.view) + transaction.view.keyspace.rocks().size()?;
        // The turn ends here, so small commits go on while the files are rewritten.
        let compacted = transaction.commit_as_checkpoint().and_then(|rocks| rocks.compact(go_on));
        compacted.map_err(|error| error.needing_room(room))?;
        // The view that this process keeps must let go of the old files.
        self.view()?;
        if let Some(request) = request {
            // RocksDB's manifest quotes keys of its former files, until a writer opens the database again.
            drop(self.turn(PATIENCE)?.open_rocks(PATIENCE)?);
            self.clear_erasure_request(request)?;
        }
        Ok(())
    }

    /// The bytes of all files in the folder, but for those of its scopes.
    pub fn disk_size(&self) -> Result<u64> {
        fn size(path: &Path, left_out: &Path) -> u64 {
            // RocksDB may delete a file at any moment, and one that is gone takes no space.
            match fs::read_dir(path) {
                Ok(_) if path == left_out => 0,
                Ok(entries) => entries.flatten().map(|entry| size(&entry.path(), left_out)).sum(),
                Err(_) => fs::metadata(path).map_or(0, |file| file.len()),
            }
        }
        self.view()?;
        Ok(size(self.path(), &self.shared.folder.scopes()))
    }
}
