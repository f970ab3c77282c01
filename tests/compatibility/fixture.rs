//! Writes a database that holds every kind of stored thing, and reads what it holds.

use std::fs;
use std::path::Path;
use std::process::Command;

use clewdb::{Database, Note, Space};
use serde_json::{Value, json};

use super::program::Toy;
use super::server::{Response, Server};
use super::{beside, copy_of};

/// Reads that show only what is stored. A fixture's `stored.jsonl` has the rows that they gave.
pub const READS: &str = "NODES | ORDER BY id | RETURN *;
    EDGES | ORDER BY source, type, target;
    SCHEMA; SHOW DOCUMENTS; SHOW STUDIES; SHOW TRIALS 'finished'; SHOW TRIALS 'own'";
const STUDY: &str = "TUNE 'finished' ON $questions MAXIMIZE 'recall@2'
    OVER chunk_size IN 16..200 LOG, bm25_b IN 0.0..1.0, summaries IN [true, false] TRIALS 3 HOLDOUT 0.5";

pub fn open(folder: &Path, server: &Server) -> Database {
    server.options().embedder(Toy).open(folder).unwrap()
}

pub fn rows(db: &Database, statements: &str) -> Vec<Value> {
    db.script(statements, &[]).map(|output| json!(output.unwrap())["rows"].take()).collect()
}

pub fn first(db: &Database, statement: &str, column: &str) -> Value {
    rows(db, statement)[0][0][column].take()
}

/// `db` must give each row of the fixture's `stored.jsonl`. It may give more columns.
pub fn assert_holds_all_of(fixture: &str, db: &Database) {
    let stored = fs::read_to_string(beside(fixture).join("stored.jsonl")).unwrap();
    for (then, now) in stored.lines().zip(rows(db, READS)) {
        let then: Vec<Value> = serde_json::from_str(then).unwrap();
        let now = now.as_array().unwrap();
        assert_eq!(then.len(), now.len());
        for (then, now) in then.iter().zip(now) {
            for (column, value) in then.as_object().unwrap() {
                assert_eq!(&now[column], value, "{then}");
            }
        }
    }
}

pub fn own_space() -> Space {
    Space::new().log_int("n", 1..=100).float("x", 0.0..=1.0).choice("c", ["a", "b"])
}

/// Writes the fixture that `CLEW_FIXTURE` names, such as `format-3`. It is run once for each format.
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
    // A database remembers the paths that it has read, which must not be those of somebody's checkout.
    let copy = copy_of("files");
    let files = copy.path().join("files");
    db.import().nodes(files.join("nodes.csv")).edges(files.join("edges.csv")).run().unwrap();
    db.learn(files.join("hops.jsonl")).run().unwrap();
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
    db.extract(files.join("docs")).source("wiki").run().unwrap();
    run(r#"NODES "wiki/mill.md" | UPDATE {by_hand: true};
           EXTRACT TEXT "Ada Quill mended the Mill." AS "modelled" WITH extractor = llm, summaries = true;
           EXTRACT TEXT "Ada Quill mended it again, with oak and iron, in the wet spring of that year.\n\nUnreadable words follow it here, and go on." AS "failed" WITH extractor = llm, chunk_size = 24;
           EXPLORE "What causes a cough?" WITH policy = llm, agents = 1; ASK "Who mended the Tide Mill?""#);
    run(r##"PUT NODE "ferry" TYPE boat, landmark {built: 1961, embedding: [0.1, 0.9]};
           PUT EDGE "ferry" calls_at "hub" {id: "first"}; PUT EDGE "ferry" calls_at "hub" {id: "second"};
           CREATE INDEX by_year FOR (b:boat) ON (b.built);
           EXTRACT TEXT "# Tides\n\n## Spring\n\nSee [the mill](wiki/mill.md)." AS "tides.md" {date: "2024-03-05"};
           FORGET "wiki/saltby.md""##);
    let ann = db.scope("user", "ann").unwrap();
    ann.remember(Note {
        id: Some("hobby".into()),
        date: Some("2024-03-05".into()),
        ..Note::new("Ann keeps bees.")
    })
    .unwrap();
    let study = db.study("own", own_space(), &[]).unwrap();
    study.ask(3).unwrap();
    study.tell(0, 0.25).unwrap();
    study.fail(1, "lost").unwrap();
    run("COMPACT; PUT NODE 'late' {text: 'Unflushed.'}; PUT NODE 'skiff' TYPE boat {built: 1999}");
    db.query(STUDY, &[("questions", files.join("questions.jsonl").to_str().into())]).unwrap();

    // Copied while it is open, so that its last commits are only in the log, as after a kill.
    fs::create_dir(&target).unwrap();
    assert!(
        Command::new("cp").arg("-R").arg(folder.path()).arg(target.join("db")).status().unwrap().success()
    );
    // These name the machine, and RocksDB writes them again.
    let needless = ["(", "-name", "LOG*", "-o", "-name", "OPTIONS*", "-o", "-name", "LOCK", ")", "-delete"];
    assert!(Command::new("find").arg(&target).args(needless).status().unwrap().success());
    fs::write(
        target.join("stored.jsonl"),
        String::from_iter(rows(&db, READS).iter().map(|rows| format!("{rows}\n"))),
    )
    .unwrap();
}
