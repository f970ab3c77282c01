//! Each kind of damage is found, and called damage.

use std::fs;
use std::path::Path;

use super::{copy_folder, files_in, put_with_sync};
use crate::disk::keys::{self, Block};
use crate::disk::values::{self, Record};
use crate::{Direction, EdgeKind, EdgeRef, Error, Node, NodeKind, NodeRef, NumberedEdge, Store, Transaction};

const EDGE: EdgeRef = EdgeRef { source: NodeRef(0), kind: EdgeKind(0), target: NodeRef(1) };

fn filled(folder: &Path) -> Store {
    let store = Store::open(folder, false).unwrap();
    let mut tx = store.begin().unwrap();
    for id in 0..9 {
        tx.put_node(&Node::new(id.to_string()).with_text("fox")).unwrap();
    }
    tx.edge_kind("near").unwrap();
    tx.add_edges(&[EDGE]).unwrap();
    tx.commit().unwrap();
    store
}

#[test]
fn check_finds_each_kind_of_disagreement() {
    type Damage = fn(&mut Transaction);
    let faults: [(Damage, &str); 8] = [
        (|tx| tx.view.keyspace.delete(keys::id("3")), "9 nodes have 8 ids"),
        (
            |tx| {
                tx.view
                    .keyspace
                    .delete(Block { bound: Block::LAST, ..Block::first(NodeRef(1), Direction::In) }.key())
            },
            "only one",
        ),
        (
            |tx| tx.view.keyspace.delete(keys::edge_count((NodeKind(0), EdgeKind(0), NodeKind(0)))),
            "counts of edges",
        ),
        (
            |tx| {
                let pair = EdgeRef { target: NodeRef(2), ..EDGE };
                tx.view.keyspace.put(keys::edge_properties(NumberedEdge { pair, number: 0 }), vec![0]);
            },
            "missing edge",
        ),
        (
            |tx| tx.view.keyspace.put(keys::edge_properties(NumberedEdge { pair: EDGE, number: 1 }), vec![0]),
            "missing edge",
        ),
        (
            |tx| {
                tx.add_parallel_edge(EDGE).unwrap();
                tx.view.keyspace.delete(keys::edge_numbers(EDGE, Direction::In));
            },
            "only one",
        ),
        (
            |tx| {
                let node = tx.put_node(&Node::new("3").with_label("extra")).unwrap();
                tx.view.keyspace.delete(keys::labelled_node(NodeKind(1), node));
            },
            "labels",
        ),
        (
            |tx| {
                let record = Record { kind: 0, id: "3", name: "3", text: "owl", properties: &[] };
                tx.view.keyspace.put(keys::node(NodeRef(3)), values::encode(&record));
            },
            "does not match the nodes' text",
        ),
    ];
    let folder = tempfile::tempdir().unwrap();
    let store = filled(folder.path());
    store.view().unwrap().check(|_| true).unwrap();
    for (damage, expected) in faults {
        let mut tx = store.begin().unwrap();
        damage(&mut tx);
        let fault = tx.view().check(|_| true).unwrap_err();
        assert!(matches!(&fault, Error::Corrupt(message) if message.contains(expected)), "{fault}");
    }
}

/// What is left of a file after each damage, if anything.
fn damaged_versions(bytes: &[u8]) -> Vec<(String, Option<Vec<u8>>)> {
    let mut versions = vec![("removed".to_owned(), None)];
    // A journal ends in zeros, which mean nothing.
    let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else { return versions };
    for at in (0..=12).map(|step| last * step / 12).chain([last.min(20)]) {
        versions.push((format!("cut to {at} bytes"), Some(bytes[..at].to_vec())));
        let mut flipped = bytes.to_vec();
        flipped[at] ^= 1 << (at % 8);
        versions.push((format!("flipped in byte {at}"), Some(flipped)));
    }
    versions
}

/// Damages each file in turn. The database must then have all its `nodes`, or be refused with that file's name.
fn assert_no_damage_is_silent(database: &Path, nodes: usize) {
    let read_all = |copy: &Path| {
        let view = Store::open(copy, false)?.view()?;
        view.check(|_| true)?;
        Ok(view.nodes(None)?.len())
    };
    let damage = |file: &Path| {
        let name = file.file_name().unwrap().to_str().unwrap();
        for (how, bytes) in damaged_versions(&fs::read(file).unwrap()) {
            let copy = tempfile::tempdir().unwrap();
            copy_folder(database, copy.path());
            let damaged = copy.path().join(file.strip_prefix(database).unwrap());
            match bytes {
                Some(bytes) => fs::write(damaged, bytes).unwrap(),
                None => fs::remove_file(damaged).unwrap(),
            }
            match read_all(copy.path()) {
                Ok(found) => assert_eq!(found, nodes, "{name} {how}"),
                Err(Error::Corrupt(fault)) => assert!(fault.contains(name), "{name} {how}: {fault}"),
                Err(other) => panic!("{name} {how}: {other:?}"),
            }
        }
    };
    // A refusal is slow, as it waits to see whether a writer was the cause.
    std::thread::scope(|threads| {
        for file in files_in(database) {
            threads.spawn(move || damage(&file));
        }
    });
}

#[test]
fn a_damaged_backup_gives_all_its_data_or_names_the_file() {
    let (folder, backup) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    filled(folder.path()).view().unwrap().backup(backup.path(), |_| true).unwrap();
    assert_no_damage_is_silent(backup.path(), 9);
}

#[test]
fn a_damaged_database_that_was_closed_unsynced_gives_all_its_data_or_names_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), false).unwrap();
    // Two checkpoints, and then commits that are only in the journal.
    for ids in [0..30, 30..60, 60..61, 61..66, 66..67] {
        put_with_sync(&store, ids, false);
    }
    drop(store);
    assert_no_damage_is_silent(folder.path(), 67);
}

#[test]
fn a_damaged_journal_can_be_used_as_far_as_it_is_sound_once_the_mark_is_deleted() {
    let folder = tempfile::tempdir().unwrap();
    let (store, journal) = (filled(folder.path()), folder.path().join("clew-data/journal"));
    let sound = store.shared.latest().unwrap().tail().unwrap().position.offset as usize;
    put_with_sync(&store, 9..10, true);
    fs::write(&journal, &fs::read(&journal).unwrap()[..sound + 1]).unwrap();
    assert!(matches!(store.view_from_disk(), Err(Error::Corrupt(fault)) if fault.contains("writer.lock")));
    drop(store);
    fs::remove_file(folder.path().join("writer.lock")).unwrap();
    let store = Store::open(folder.path(), false).unwrap();
    put_with_sync(&store, 20..22, true);
    assert_eq!(store.view_from_disk().unwrap().nodes(None).unwrap().len(), 11);
}
