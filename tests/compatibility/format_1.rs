//! A database that the first release wrote, holding every kind of stored thing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use clewdb::{Database, Options};
use serde_json::json;

use super::fixture::{assert_holds_all_of, first, open, own_space, rows};
use super::server::Server;
use super::{beside, copy_of};

fn data_files(database: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(database.join("clew-data")).unwrap().map(|file| file.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
fn all_that_format_1_stored_is_there() {
    let (folder, server) = (copy_of("format-1"), Server::script([]));
    let path = folder.path().join("format-1/db");
    let files_before = data_files(&path);
    for read_only in [true, false] {
        assert_eq!(data_files(&path), files_before, "a read-only open must write nothing");
        if !read_only {
            // The first commit migrates it.
            Database::open(&path).unwrap().query("BEGIN; COMMIT", &[]).unwrap();
        }
        let db = Options::new().read_only(read_only).open(&path).unwrap();
        let settings = rows(&db, "SHOW SETTINGS").remove(0);
        assert!(
            settings.as_array().unwrap().iter().any(|row| row["name"] == "chunk_size" && row["value"] == 512)
        );
        db.check().unwrap();
        assert_holds_all_of("format-1", &db);
    }

    let db = open(&path, &server);
    for (words, id) in [("bronchodilator minutes", "salbutamol"), ("東京", "values"), ("unflushed", "late")]
    {
        assert_eq!(first(&db, &format!("SEARCH '{words}'"), "id"), id);
    }
    assert_eq!(first(&db, "SEARCH 'gifaute' TYPE symptom WITH ranking = dense", "id"), "fatigue");
    assert_eq!(first(&db, "NEIGHBORS OF 'hub' | COUNT", "count"), 299);
    let settings = rows(&db, "SHOW SETTINGS").remove(0);
    let set =
        |name: &str| &settings.as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()["value"];
    assert_eq!([set("top_k"), set("aliases")], [&json!(3), &json!({"the Mill": "Tide Mill"})]);
    let learned = db.explore("What does Metformin treat?").with("policy", "learned").run().unwrap();
    assert_eq!((learned[0].id.as_str(), learned.warnings()), ("diabetes", &[][..]));
    assert_eq!(db.study("own", own_space(), &[]).unwrap().running().unwrap()[0].number, 2);
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn work_on_format_1_goes_on_where_it_stopped() {
    let (folder, server) = (copy_of("format-1"), Server::script([]));
    let db = open(&folder.path().join("format-1/db"), &server);
    let again = db.extract(beside("files/docs")).source("wiki").run().unwrap();
    // The newer rules read them again, once.
    assert_eq!(json!(again)["rows"][0]["replaced"], 3);
    let again = db.extract(beside("files/docs")).source("wiki").run().unwrap();
    assert_eq!(json!(again)["rows"][0]["unchanged"], 3);
    // Two of them were read by a model, under options that format 1 did not remember.
    assert_eq!(first(&db, "EXTRACT DOCUMENTS", "unchanged"), 5);
    assert_eq!(server.requests().len(), 0);

    db.query(
        "FORGET 'modelled', 'failed'; FORGET SOURCE 'wiki'; PUT EDGE 'hub' holds 'late'; COMPACT; CHECK",
        &[],
    )
    .unwrap();
    let left = "NODES WHERE type IN ['document', 'chunk', 'entity', 'summary'] | COUNT";
    assert_eq!(first(&db, left, "count"), 0);
}

#[test]
fn a_study_over_a_setting_that_is_gone_can_be_applied() {
    let (folder, server) = (copy_of("format-1"), Server::script([]));
    let db = open(&folder.path().join("format-1/db"), &server);
    let applied = db.query("APPLY 'finished'", &[]).unwrap();
    assert!(applied.warnings().join("\n").contains("explore_own"), "{:?}", applied.warnings());
    db.check().unwrap();
}
