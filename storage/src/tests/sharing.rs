//! Several handles on one folder. Each has its own locks and files, as a process would.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::{copy_folder, foxes, put, put_with_sync};
use crate::{Error, Node, Store};

fn open(path: &Path) -> Store {
    Store::open(path, false).unwrap()
}

fn ids(store: &Store) -> Vec<String> {
    let view = store.view().unwrap();
    view.nodes(None).unwrap().into_iter().map(|node| view.node(node).unwrap().id).collect()
}

#[test]
fn two_stores_on_one_folder_take_turns_and_see_each_others_commits() {
    let folder = tempfile::tempdir().unwrap();
    let stores = [(), ()].map(|()| open(folder.path()));
    for turn in 0..4 {
        put(&stores[turn as usize % 2], 3 * turn..3 * turn + 3);
        assert_eq!(stores.each_ref().map(foxes), [3 * turn as usize + 3; 2]);
    }
    assert!(matches!(Store::open(folder.path(), true).unwrap().begin(), Err(Error::ReadOnly)));
}

#[test]
fn only_an_open_transaction_keeps_another_writer_waiting() {
    let folder = tempfile::tempdir().unwrap();
    let [one, other] = [(); 2].map(|()| open(folder.path()));
    put(&one, 0..100);
    let view = one.view().unwrap();
    let transaction = other.begin_within(Duration::ZERO).unwrap();
    let holder = format!("process {}", std::process::id());
    assert!(matches!(one.begin_within(Duration::ZERO), Err(Error::Busy(busy)) if busy.contains(&holder)));
    drop(transaction);
    put(&other, 100..200);
    assert_eq!((view.nodes(None).unwrap().len(), foxes(&one)), (100, 200));
}

#[test]
fn a_small_commit_elsewhere_does_not_make_a_reader_open_rocksdb_again() {
    let folder = tempfile::tempdir().unwrap();
    let [writer, reader] = [(); 2].map(|()| open(folder.path()));
    put(&writer, 0..1);
    let before = reader.view().unwrap();
    (1..10).for_each(|id| put(&writer, id..id + 1));
    assert_eq!(foxes(&reader), 10);
    assert!(std::ptr::eq(before.keyspace.rocks(), reader.view().unwrap().keyspace.rocks()));
}

#[test]
fn threads_and_stores_that_count_together_lose_no_update() {
    let folder = tempfile::tempdir().unwrap();
    let stores = [(); 2].map(|()| open(folder.path()));
    std::thread::scope(|threads| {
        for thread in 0..4 {
            let store = &stores[thread % 2];
            threads.spawn(move || {
                for round in 0..60 {
                    let mut tx = store.begin_within(Duration::from_secs(60)).unwrap();
                    tx.set_sync(round % 2 == 0);
                    let id = tx.view().nodes(None).unwrap().len().to_string();
                    tx.put_node(&Node::new(&id).with_text("fox")).unwrap();
                    tx.commit().unwrap();
                    assert!(store.view().unwrap().find(&id).unwrap().is_some());
                }
            });
        }
    });
    assert_eq!(stores.each_ref().map(foxes), [240; 2]);
    stores[0].view_from_disk().unwrap().check(|_| true).unwrap();
}

#[test]
fn open_handles_notice_every_way_of_replacing_the_folder() {
    type Replace = fn(&Path, &Path);
    let ways: [Replace; 3] = [
        |new, database| {
            fs::remove_dir_all(database).unwrap();
            copy_folder(new, database);
        },
        |new, database| {
            fs::rename(database, database.with_extension("old")).unwrap();
            fs::rename(new, database).unwrap();
        },
        copy_folder,
    ];
    for (replace, is_a_fork) in ways.into_iter().flat_map(|way| [(way, true), (way, false)]) {
        let folder = tempfile::tempdir().unwrap();
        let (database, new) = (folder.path().join("kb"), folder.path().join("new"));
        let writer = open(&database);
        put(&writer, 0..1);
        // Both then have as many commits, of the same size.
        if is_a_fork {
            copy_folder(&database, &new);
        } else {
            put(&open(&new), 0..1);
        }
        put(&writer, 1..2);
        put(&open(&new), 2..3);
        let reader = Store::open(&database, true).unwrap();
        assert_eq!(ids(&reader), ["0", "1"]);

        replace(&new, &database);
        assert_eq!(ids(&reader), ["0", "2"]);
        let transaction = writer.begin().unwrap();
        assert!(matches!(open(&database).begin_within(Duration::ZERO), Err(Error::Busy(_))));
        drop(transaction);
        put(&writer, 3..4);
        assert_eq!(ids(&reader), ["0", "2", "3"]);
    }
}

#[test]
fn a_reader_of_a_removed_folder_gets_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path());
    put(&store, 0..1);
    fs::remove_dir_all(folder.path()).unwrap();
    assert!(matches!(store.view(), Err(Error::Missing(_))));
    drop(store);
    assert!(!folder.path().exists());
}

#[test]
fn a_checkpoint_that_is_killed_before_it_replaces_the_journal_is_seen_by_the_next_writer() {
    let folder = tempfile::tempdir().unwrap();
    let (database, journal) = (folder.path().join("kb"), folder.path().join("kb/clew-data/journal"));
    let [killed, next, reader] = [(); 3].map(|()| open(&database));
    put_with_sync(&killed, 0..2, false);
    assert_eq!([&next, &reader].map(foxes), [2; 2]);
    let old_journal = folder.path().join("journal");
    fs::hard_link(&journal, &old_journal).unwrap();
    put(&killed, 2..100);
    killed.shared.wait_for_merges();
    fs::rename(old_journal, journal).unwrap();

    assert_eq!(foxes(&open(&database)), 100);
    put(&next, 100..101);
    assert_eq!(foxes(&reader), 101);
    reader.view_from_disk().unwrap().check(|_| true).unwrap();
}
