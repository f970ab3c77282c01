//! Lost power: of what was written since the journal's last sync, any sectors may be on the disk and any not.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use proptest::collection::vec;
use proptest::prelude::*;

use super::{config, copy_folder, foxes, put_with_sync};
use crate::Store;

const SECTOR: usize = 512;

/// By inode, the bytes of a journal at each of its syncs.
static SYNCS: LazyLock<Mutex<HashMap<u64, Vec<Vec<u8>>>>> = LazyLock::new(Mutex::default);

/// Called as a journal at `path` is about to be synced.
pub(crate) fn note_sync(file: &File, path: &Path) {
    let inode = file.metadata().unwrap().ino();
    // A journal that has been replaced has no path.
    if let Ok(bytes) = fs::read(path) {
        SYNCS.lock().unwrap().entry(inode).or_default().push(bytes);
    }
}

fn last_synced(journal: &Path) -> Vec<u8> {
    SYNCS.lock().unwrap()[&fs::metadata(journal).unwrap().ino()].last().unwrap().clone()
}

/// Copies the database as a cut in the power would leave it. `survives` says which unsynced sectors are kept.
fn cut_power(database: &Path, copy: &Path, survives: &[bool]) {
    copy_folder(database, copy);
    let journal = database.join("clew-data/journal");
    let (mut bytes, written) = (last_synced(&journal), fs::read(&journal).unwrap());
    for ((number, sector), survives) in written.chunks(SECTOR).enumerate().zip(survives.iter().cycle()) {
        if *survives {
            let range = number * SECTOR..number * SECTOR + sector.len();
            bytes.resize(bytes.len().max(range.end), 0);
            bytes[range].copy_from_slice(sector);
        }
    }
    fs::write(copy.join("clew-data/journal"), bytes).unwrap();
    for unsynced in fs::read_dir(copy.join("cache")).into_iter().flatten() {
        fs::write(unsynced.unwrap().path(), "").unwrap();
    }
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn lost_power_keeps_every_synced_commit_and_whole_ones_after_it(
        commits in vec((1..6u32, proptest::bool::weighted(0.3)), 1..40),
        survivals in vec(vec(proptest::bool::weighted(0.8), 1..20), 2),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let database = folder.path().join("kb");
        let store = Store::open(&database, false).unwrap();
        // The counts of nodes that may be left.
        let mut allowed = vec![0];
        for (nodes, sync) in commits {
            let count = allowed[allowed.len() - 1];
            put_with_sync(&store, count..count + nodes, sync);
            if sync {
                allowed.clear();
            }
            allowed.push(count + nodes);
        }
        store.shared.wait_for_merges();
        for (number, survives) in survivals.into_iter().chain([vec![false]]).enumerate() {
            let copy = folder.path().join(number.to_string());
            cut_power(&database, &copy, &survives);
            let store = Store::open(&copy, false).unwrap();
            let left = foxes(&store) as u32;
            prop_assert!(allowed.contains(&left), "{left} nodes are left, and not one of {allowed:?}");
            // What lies past the torn record must not come back.
            put_with_sync(&store, 1000..1001, false);
            let view = store.view_from_disk().unwrap();
            view.check(|_| true).unwrap();
            prop_assert_eq!(view.nodes(None).unwrap().len() as u32, left + 1);
        }
    }
}

#[test]
fn closing_syncs_what_was_not() {
    let folder = tempfile::tempdir().unwrap();
    let (database, copy) = (folder.path().join("kb"), folder.path().join("copy"));
    put_with_sync(&Store::open(&database, false).unwrap(), 0..3, false);
    cut_power(&database, &copy, &[false]);
    assert_eq!(foxes(&Store::open(&copy, true).unwrap()), 3);
}

#[test]
fn one_sync_serves_every_commit_that_was_appended_before_it() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), false).unwrap();
    (0..3).for_each(|id| put_with_sync(&store, id..id + 1, false));
    let inode = fs::metadata(folder.path().join("clew-data/journal")).unwrap().ino();
    let syncs = || SYNCS.lock().unwrap()[&inode].len();
    let (before, latest) = (syncs(), store.shared.latest().unwrap());
    let journal = &latest.tail().unwrap().journal;
    std::thread::scope(|threads| {
        for commits in 1..=3 {
            threads.spawn(move || journal.sync(commits).unwrap());
        }
    });
    assert_eq!(syncs(), before + 1);
}
