//! Each kind of damage is found, and called damage.

use std::fs;
use std::path::{Path, PathBuf};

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

fn files_ending(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder.join("clew-data")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

fn flip_middle_byte(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 0xff;
    fs::write(path, bytes).unwrap();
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

#[test]
fn a_damaged_or_missing_table_file_is_called_damage() {
    for damage in [
        flip_middle_byte as fn(&Path),
        |path| fs::remove_file(path).unwrap(),
        |path| fs::write(path, "").unwrap(),
    ] {
        let folder = tempfile::tempdir().unwrap();
        drop(filled(folder.path()));
        files_ending(folder.path(), "sst").iter().for_each(|path| damage(path));
        let checked = Store::open(folder.path(), true).and_then(|store| store.view()?.check(|_| true));
        assert!(matches!(checked, Err(Error::Corrupt(_))), "{checked:?}");
    }
}

#[test]
fn commits_lost_to_a_damaged_log_are_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let writer = filled(folder.path());
    writer.begin().unwrap().commit().unwrap();
    flip_middle_byte(files_ending(folder.path(), "log").iter().max().unwrap());
    let opened = Store::open(folder.path(), true).map(drop);
    assert!(matches!(opened, Err(Error::Corrupt(_))), "{opened:?}");
}
