//! Creating, refusing and sharing a folder.

use std::fs;

use crate::disk::keys;
use crate::{Bm25, Error, Node, Store, StoredValue, Table, Value};

fn put(store: &Store, ids: std::ops::Range<u32>) {
    let mut tx = store.begin().unwrap();
    for id in ids {
        tx.put_node(&Node::new(id.to_string()).with_text("fox")).unwrap();
    }
    tx.commit().unwrap();
}

fn foxes(store: &Store) -> usize {
    store
        .view()
        .unwrap()
        .scorer(&["fox".to_owned().into()], Bm25::default())
        .unwrap()
        .top(usize::MAX, None)
        .unwrap()
        .len()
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
    let mut tx = store.begin().unwrap();
    tx.view.keyspace.put(keys::FORMAT, 3u32.to_be_bytes().into());
    tx.commit().unwrap();
    drop(store);
    assert!(matches!(Store::open(folder.path(), false), Err(Error::TooNew { found: 3, supported: 2 })));
}

#[test]
fn format_1_is_migrated_by_the_first_open_that_may_write() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), false).unwrap();
    put(&store, 0..1);
    let mut tx = store.begin().unwrap();
    tx.view.keyspace.put(keys::FORMAT, 1u32.to_be_bytes().into());
    tx.commit().unwrap();
    drop(store);

    let settings = Table::<Vec<(String, StoredValue)>>::new(0);
    let migrated = Some(vec![("chunk_size".to_owned(), StoredValue::from(&Value::Int(512)))]);
    let assert_format = |expected: u32| {
        let view = Store::open(folder.path(), true).unwrap().view().unwrap();
        assert_eq!(view.keyspace.rocks().db.get(keys::FORMAT).unwrap().unwrap(), expected.to_be_bytes());
        assert_eq!(settings.get(&view, "").unwrap(), migrated);
    };
    assert_format(1);
    let store = Store::open(folder.path(), false).unwrap();
    assert_format(2);
    assert_eq!(foxes(&store), 1);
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
fn two_stores_on_one_folder_take_turns_and_see_each_others_commits() {
    let folder = tempfile::tempdir().unwrap();
    let stores = [(), ()].map(|()| Store::open(folder.path(), false).unwrap());
    for turn in 0..4 {
        put(&stores[turn as usize % 2], 3 * turn..3 * turn + 3);
        assert_eq!(stores.each_ref().map(foxes), [3 * turn as usize + 3; 2]);
    }
    assert!(matches!(Store::open(folder.path(), true).unwrap().begin(), Err(Error::ReadOnly)));
}

#[test]
fn a_lasting_view_after_a_write_keeps_no_other_writer_waiting() {
    let folder = tempfile::tempdir().unwrap();
    let [one, other] = [(); 2].map(|()| Store::open(folder.path(), false).unwrap());
    put(&one, 0..2);
    let view = one.lasting_view().unwrap();
    put(&other, 2..3);
    assert_eq!((view.nodes(None).unwrap().len(), foxes(&one)), (2, 3));
}

#[test]
fn after_a_failed_commit_writes_are_refused_until_the_store_is_reopened() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), false).unwrap();
    put(&store, 0..1);
    // A large commit goes through a file in the scratch folder.
    let mut large = store.begin().unwrap();
    (0..50).for_each(|id| _ = large.put_node(&Node::new(format!("lost {id}"))).unwrap());
    fs::remove_dir(folder.path().join("scratch")).unwrap();
    assert!(matches!(large.commit(), Err(Error::Io(_))));
    assert!(store.begin().is_err_and(|error| error.to_string().contains("reopen")));
    assert_eq!(foxes(&store), 1);
    drop(store);
    let store = Store::open(folder.path(), false).unwrap();
    put(&store, 1..2);
    assert_eq!(foxes(&store), 2);
}
