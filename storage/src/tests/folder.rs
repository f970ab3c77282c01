//! Creating, refusing and sharing a folder.

use std::fs;

use super::{foxes, put};
use crate::disk::keys;
use crate::{Error, Node, Store, StoredValue, Table, Transaction, Value};

fn store_format(mut tx: Transaction, format: u32) {
    tx.view.keyspace.put(keys::FORMAT, format.to_be_bytes().into());
    tx.commit_as_checkpoint().unwrap();
}

#[test]
fn reading_creates_nothing() {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("kb");
    assert!(matches!(Store::open(&path, false).unwrap().view(), Err(Error::Missing(_))));
    assert!(matches!(Store::open(&path, true), Err(Error::Missing(_))));
    assert!(!path.exists());
}

#[test]
fn a_folder_that_holds_something_else_is_refused_and_left_alone() {
    for name in ["notes.txt", "scratch"] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), "mine").unwrap();
        assert!(matches!(Store::open(folder.path(), false), Err(Error::Foreign(_))));
        assert!(matches!(Store::open(&folder.path().join(name), false), Err(Error::Foreign(_))));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn a_later_format_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), false).unwrap();
    store_format(store.begin().unwrap(), 3);
    drop(store);
    assert!(matches!(Store::open(folder.path(), false), Err(Error::TooNew { found: 3, supported: 2 })));
}

#[test]
fn format_1_is_migrated_by_the_first_open_that_may_write_and_by_nothing_before_it() {
    let (folder, backup) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let store = Store::open(folder.path(), false).unwrap();
    put(&store, 0..9);
    store_format(store.begin().unwrap(), 1);
    drop(store);
    fs::remove_file(folder.path().join("clew-data/journal")).unwrap();

    let settings = Table::<Vec<(String, StoredValue)>>::new(0);
    let migrated = Some(vec![("chunk_size".to_owned(), StoredValue::from(&Value::Int(512)))]);
    let assert_format = |store: &Store, expected: u32| {
        let view = store.view().unwrap();
        assert_eq!(view.keyspace.rocks().format, expected);
        assert_eq!(settings.get(&view, "").unwrap(), migrated);
        view.check(|_| true).unwrap();
    };
    let reader = Store::open(folder.path(), true).unwrap();
    reader.view().unwrap().backup(backup.path(), |_| true).unwrap();
    assert_format(&Store::open(backup.path(), true).unwrap(), 2);
    assert_format(&reader, 1);
    let writer = Store::open(folder.path(), false).unwrap();
    assert_format(&reader, 2);
    put(&writer, 9..10);
    assert_eq!(foxes(&reader), 10);
}

#[test]
fn a_damaged_cache_heals() {
    let folder = tempfile::tempdir().unwrap();
    put(&Store::open(folder.path(), false).unwrap(), 0..20);
    for copy in fs::read_dir(folder.path().join("cache")).unwrap() {
        let path = copy.unwrap().path();
        fs::write(&path, vec![7; fs::metadata(&path).unwrap().len() as usize]).unwrap();
    }
    assert_eq!(foxes(&Store::open(folder.path(), true).unwrap()), 20);
}

#[test]
fn a_commit_that_cannot_be_written_says_how_much_room_it_needs_and_later_ones_go_on() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), false).unwrap();
    put(&store, 0..1);
    // A large commit goes through a file in the scratch folder.
    let mut large = store.begin().unwrap();
    (0..50).for_each(|id| _ = large.put_node(&Node::new(format!("lost {id}"))).unwrap());
    fs::remove_dir(folder.path().join("scratch")).unwrap();
    assert!(matches!(large.commit(), Err(Error::Io(cause)) if cause.contains("1 MB of free space")));
    put(&store, 1..2);
    assert_eq!(foxes(&Store::open(folder.path(), true).unwrap()), 2);
}
