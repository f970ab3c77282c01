//! Backups, compaction, and the number of files.

use std::fs::{self, File};

use super::{files_in, foxes, put};
use crate::{Bulk, Error, Node, Store};

#[test]
fn a_backup_removes_what_killed_ones_left_and_nothing_else() {
    let (folder, backups) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let store = Store::open(folder.path(), false).unwrap();
    put(&store, 0..9);
    for left in [".clew-backupKilled/copy/scratch", ".clew-backupRunning/copy", ".clew-backups/mine"] {
        fs::create_dir_all(backups.path().join(left)).unwrap();
    }
    let running = File::open(backups.path().join(".clew-backupRunning")).unwrap();
    running.lock().unwrap();
    store.view().unwrap().backup(&backups.path().join("new"), |_| true).unwrap();
    let mut names = Vec::from_iter(fs::read_dir(&backups).unwrap().map(|entry| entry.unwrap().file_name()));
    names.sort();
    assert_eq!(names, [".clew-backupRunning", ".clew-backups", "new"]);
}

#[test]
fn small_loads_leave_few_tables() {
    let folder = tempfile::tempdir().unwrap();
    for load in 0..40 {
        let store = Store::open(folder.path(), false).unwrap();
        let mut bulk = Bulk::new(store.begin().unwrap(), false);
        bulk.node(&Node::new(format!("{load:03}")).with_text("fox")).unwrap();
        bulk.finish(|_| true).unwrap();
    }
    let tables =
        files_in(folder.path()).iter().filter(|file| file.extension() == Some("sst".as_ref())).count();
    assert!(tables < 30, "{tables} tables");
    assert_eq!(foxes(&Store::open(folder.path(), true).unwrap()), 40);
}

#[test]
fn a_compaction_that_is_stopped_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), false).unwrap();
    put(&store, 0..30);
    let mut asked = 0;
    let stopped = store.compact(|| {
        asked += 1;
        asked < 10
    });
    assert!(matches!(stopped, Err(Error::Cancelled)));
    assert_eq!(asked, 10);
    put(&store, 30..31);
    assert_eq!(foxes(&store), 31);
    store.view_from_disk().unwrap().check(|_| true).unwrap();
}
