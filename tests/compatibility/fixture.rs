//! A database that the first release wrote, holding every kind of stored thing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use clewdb::{Database, Options, Space};
use serde_json::{Value, json};

use super::program::Toy;
use super::server::{Response, Server};
use super::{beside, copy_of};

/// Reads that show only what is stored. `format-1/stored.jsonl` has the rows that they gave.
const READS: &str = "NODES | ORDER BY id | RETURN *;
    EDGES | ORDER BY source, type, target;
    SCHEMA; SHOW DOCUMENTS; SHOW STUDIES; SHOW TRIALS 'finished'; SHOW TRIALS 'own'";
const STUDY: &str = "TUNE 'finished' ON $questions MAXIMIZE 'recall@2'
    OVER chunk_size IN 16..200 LOG, bm25_b IN 0.0..1.0, summaries IN [true, false] TRIALS 3 HOLDOUT 0.5";

fn open(folder: &Path, server: &Server) -> Database {
    server.options().embedder(Toy).open(folder).unwrap()
}

fn rows(db: &Database, statements: &str) -> Vec<Value> {
    db.script(statements, &[]).map(|output| json!(output.unwrap())["rows"].take()).collect()
}

fn first(db: &Database, statement: &str, column: &str) -> Value {
    rows(db, statement)[0][0][column].take()
}

fn tune(db: &Database) -> Value {
    json!(db.query(STUDY, &[("questions", beside("files/questions.jsonl").to_str().into())]).unwrap())
}

fn data_files(database: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(database.join("clew-data")).unwrap().map(|file| file.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
fn all_that_format_1_stored_is_there() {
    let (folder, server) = (copy_of("format-1"), Server::script([]));
    let path = folder.path().join("format-1/db");
    let stored = fs::read_to_string(beside("format-1/stored.jsonl")).unwrap();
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
        for (then, now) in stored.lines().zip(rows(&db, READS)) {
            let (then, now): (Vec<Value>, _) = (serde_json::from_str(then).unwrap(), now.as_array().unwrap());
            assert_eq!(then.len(), now.len());
            for (then, now) in then.iter().zip(now) {
                then.as_object()
                    .unwrap()
                    .iter()
                    .for_each(|(column, value)| assert_eq!(&now[column], value, "{then}"));
            }
        }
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

fn own_space() -> Space {
    Space::new().log_int("n", 1..=100).float("x", 0.0..=1.0).choice("c", ["a", "b"])
}

/// Writes the fixture that `CLEW_FIXTURE` names, such as `format-2`. It was run once for format 1.
#[test]
#[ignore = "it is for a release that brings a new format"]
fn write_a_fixture() {
    let (folder, target) = (tempfile::tempdir().unwrap(), beside(&std::env::var("CLEW_FIXTURE").unwrap()));
    let server = Server::new(|request| {
        let entities = json!([{"name": "Ada Quill", "type": "person", "description": "A millwright."}]);
        let relations = json!([{"source": "Ada Quill", "relation": "mended", "target": "Tide Mill"}]);
        match request.texts("user")[0] {
            _ if request.body.get("tools").is_some() => {
                Response::calls(&[("select", json!({"nodes": ["copd"]})), ("finish", json!({}))])
            }
            text if text.contains("Unreadable") => Response::text("no"),
            _ if request.body.get("response_format").is_none() => Response::text("Ada mended it."),
            _ => Response::text(json!({"entities": entities, "relations": relations})),
        }
    });
    let db = open(folder.path(), &server);
    let run = |statements: &str| drop(db.query(statements, &[]).unwrap());
    db.import().nodes(beside("files/nodes.csv")).edges(beside("files/edges.csv")).run().unwrap();
    db.learn(beside("files/hops.jsonl")).run().unwrap();
    // More neighbours than one block holds.
    let spokes =
        String::from_iter((0..300).map(|n| format!("PUT NODE 's{n}'; PUT EDGE 'hub' holds 's{n}';")));
    run(&format!(
        "BEGIN; PUT NODE 'hub'; {spokes} COMMIT; DELETE NODE 's7'; NODES 's8' | UPDATE {{text: 'Changed.'}}"
    ));
    run(
        r#"PUT NODE "values" TYPE `every kind` {name: "東京", yes: true, whole: -7, part: 0.5, text: "Café.", word: "é",
               list: [1, null, ["a"]], map: {a: {b: false}}};
           PUT EDGE "values" loops "values" {weight: 2.5};
           SET top_k = 3, aliases = {"the Mill": "Tide Mill"}"#,
    );
    db.extract(beside("files/docs")).source("wiki").run().unwrap();
    run(r#"NODES "wiki/mill.md" | UPDATE {by_hand: true};
           EXTRACT TEXT "Ada Quill mended the Mill." AS "modelled" WITH extractor = llm, summaries = true;
           EXTRACT TEXT "Ada Quill mended it again, with oak and iron, in the wet spring of that year.\n\nUnreadable words follow it here, and go on." AS "failed" WITH extractor = llm, chunk_size = 24;
           EXPLORE "What causes a cough?" WITH policy = llm, agents = 1; ASK "Who mended the Tide Mill?""#);
    let study = db.study("own", own_space(), &[]).unwrap();
    study.ask(3).unwrap();
    study.tell(0, 0.25).unwrap();
    study.fail(1, "lost").unwrap();
    run("COMPACT; PUT NODE 'late' {text: 'Unflushed.'}");
    tune(&db);

    // Copied while it is open, so that its last commits are only in the log, as after a kill.
    fs::create_dir(&target).unwrap();
    fs::create_dir_all(target.join("db/clew-data")).unwrap();
    for file in fs::read_dir(folder.path().join("clew-data")).unwrap().map(Result::unwrap) {
        if !["LOG", "LOCK", "OPTIONS"].iter().any(|name| file.file_name().to_string_lossy().starts_with(name))
        {
            fs::copy(file.path(), target.join("db/clew-data").join(file.file_name())).unwrap();
        }
    }
    fs::copy(folder.path().join("writer.lock"), target.join("db/writer.lock")).unwrap();
    fs::write(
        target.join("stored.jsonl"),
        String::from_iter(rows(&db, READS).iter().map(|rows| format!("{rows}\n"))),
    )
    .unwrap();
}
