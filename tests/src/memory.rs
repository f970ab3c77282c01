//! Notes, their dates, and the scopes that keep them apart.

use clewdb::{Code, Database, Note};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tempfile::TempDir;

fn open() -> (TempDir, Database) {
    let folder = tempfile::tempdir().unwrap();
    let db = Database::open(folder.path().join("db")).unwrap();
    db.query("SET sync = false", &[]).unwrap();
    (folder, db)
}

fn call(db: &Database, tool: &str, arguments: Value) -> String {
    db.call_memory_tool(tool, &arguments.to_string()).unwrap_or_else(|error| format!("error: {error}"))
}

/// Written in another order than that of their dates.
fn moves() -> (TempDir, Database) {
    let (folder, db) = open();
    for (id, date, text) in [
        ("second", "2023-06-10", "Ann lives in Brinewater."),
        ("third", "2024-03-05T18:30:00Z", "Ann now lives in Port Fennick, near the old harbour."),
        ("first", "2 May 2021", "Ann lives in Skerrow."),
        ("other", "2025-01-01", "Bo plays the fiddle."),
    ] {
        db.remember(Note { id: Some(id.into()), date: Some(date.into()), ..Note::new(text) }).unwrap();
    }
    (folder, db)
}

/// The towns that `text` names, in order.
fn towns(text: &str) -> Vec<&'static str> {
    let mut named =
        Vec::from_iter(["Brinewater", "Fennick", "Skerrow"].into_iter().filter(|town| text.contains(town)));
    named.sort_by_key(|town| text.find(town));
    named
}

#[test]
fn the_later_note_comes_first_and_the_earlier_keep_their_dates() {
    let (_folder, db) = moves();
    let answer = db.ask("Where does Ann live?").run().unwrap();
    assert!(
        answer.text.starts_with("[2024-03-05T18:30:00Z] Ann now lives in Port Fennick"),
        "{}",
        answer.text
    );
    assert!(answer.text.contains("[2023-06-10] Ann lives in Brinewater."), "{}", answer.text);
    let found = call(&db, "search", json!({"query": "Ann lives", "node_types": ["chunk"]}));
    assert_eq!(towns(&found), ["Fennick", "Brinewater", "Skerrow"], "{found}");
    assert!(found.contains(r#"date="2021-05-02""#), "{found}");
}

#[test]
fn a_period_includes_all_of_its_last_year_month_or_day() {
    let (_folder, db) = moves();
    for (since, until, expected) in [
        ("2021", "2021", &["Skerrow"][..]),
        ("2021-06", "2023-06", &["Brinewater"]),
        ("2023-06-10", "2024-03-05", &["Fennick", "Brinewater"]),
        ("2023-06-11", "2024-03-05T18:29:59Z", &[]),
    ] {
        for (tool, parameter) in [("ask", "question"), ("search", "query")] {
            let reply =
                call(&db, tool, json!({parameter: "Where does Ann live?", "since": since, "until": until}));
            assert_eq!(towns(&reply), expected, "{since} to {until}: {reply}");
        }
    }
    assert!(call(&db, "search", json!({"query": "Ann", "since": "soon"})).contains("write a day as"));
}

#[test]
fn a_bad_note_or_an_unknown_id_changes_nothing() {
    let (_folder, db) = moves();
    db.extract(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/isles/people")).run().unwrap();
    assert!(db.node("odile-varnish.md").unwrap().is_some());
    let before = db.schema().unwrap();
    for (tool, arguments) in [
        ("remember", json!({"text": " ", "id": "first"})),
        ("remember", json!({"text": "Ann has left.", "id": "first", "date": "03/04/2024"})),
        ("forget", json!({"ids": ["first", "fifth"]})),
        ("forget", json!({"ids": ["first", "odile-varnish.md"]})),
    ] {
        assert!(call(&db, tool, arguments.clone()).starts_with("error"), "{arguments}");
    }
    assert_eq!(db.schema().unwrap(), before);
    assert!(db.call_tool("forget", r#"{"ids": ["first"]}"#).is_err());
    assert_eq!(call(&db, "forget", json!({"ids": ["first", "second"]})), "Forgot 2 notes.");
    assert_eq!(towns(&call(&db, "search", json!({"query": "Ann"}))), ["Fennick"]);
}

#[test]
fn a_backup_holds_every_scope_and_a_scope_inherits_settings() {
    let (folder, db) = open();
    db.query("SET top_k = 2", &[]).unwrap();
    let ann = db.scope("user", "../Ann").unwrap();
    let (id, _) = ann.remember(Note::new("Ann keeps bees.")).unwrap();
    db.query("CHECK; COMPACT; BACKUP TO $to", &[("to", folder.path().join("copy").to_str().into())]).unwrap();
    let copy = Database::open(folder.path().join("copy")).unwrap().scope("user", "../Ann").unwrap();
    assert!(copy.node(&id).unwrap().is_some());
    assert_eq!(
        json!(copy.query("SHOW SETTINGS | WHERE name = 'top_k'", &[]).unwrap())["rows"][0]["value"],
        2
    );
    assert_eq!(db.scope("user", &"a".repeat(300)).unwrap_err().code(), Code::Limit);
}

const PEOPLE: [&str; 3] = ["Wenna Thrupp", "Orla Finch", "Tobbin Quell"];
const PLACES: [&str; 3] = ["Skerrow", "Port Fennick", "Brinewater"];

/// Writes whose ids, entities and words often meet those of another scope.
fn write(db: &Database, (kind, id, person, place): (usize, usize, usize, usize)) -> String {
    let (id, person, place) = (format!("note{id}"), PEOPLE[person], PLACES[place]);
    match kind {
        0 => call(db, "forget", json!({"ids": [id]})),
        1 => format!("{:?}", db.query("MERGE (:pin {id: $id})", &[("id", place.into())]).map(drop)),
        _ => call(
            db,
            "remember",
            json!({"id": id, "text": format!("{person} sailed to {place}."), "date": "2024-03-05"}),
        ),
    }
}

/// All that the tools and the statements give, with their scores, counts, errors and suggestions.
fn all_that_shows(db: &Database) -> Vec<String> {
    let question = json!({"question": "Where did Orla Finch sail?"});
    let mut shown = vec![
        call(db, "schema", json!({})),
        call(db, "search", json!({"query": "Wenna Skerrow"})),
        call(db, "neighbors", json!({"node": "note0"})),
        call(db, "read", json!({"nodes": ["note1", "notes2"]})),
        call(db, "query", json!({"statement": "MATCH (a)-[r]->(b) RETURN a.name, type(r), b.name"})),
        call(db, "explore", question.clone()),
        call(db, "ask", question),
    ];
    let reads = [
        "NODES | RETURN *",
        "SEARCH 'sailed Fennick'",
        "NODES TYPE pins",
        "PAGERANK",
        "TOPICS",
        "SHOW DOCUMENTS",
        "CHECK",
    ];
    for statement in reads {
        shown.push(db.query(statement, &[]).map_or_else(
            |error| error.to_string(),
            |output| format!("{} {:?}", json!(output), output.warnings()),
        ));
    }
    shown
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_scope_shows_just_what_a_database_of_its_own_would(
        writes in vec((0..4_usize, (0..5_usize, 0..3_usize, 0..3_usize, 0..3_usize)), 1..24),
    ) {
        let (_folder, root) = open();
        let ann = root.scope("user", "ann").unwrap();
        let shared = [root.scope("user", "bo").unwrap(), ann.scope("app", "mail").unwrap(), ann, root];
        let alone = [(); 4].map(|()| open());
        for (at, change) in writes {
            prop_assert_eq!(write(&shared[at], change), write(&alone[at].1, change));
        }
        for (scope, (_, own)) in shared.iter().zip(&alone) {
            prop_assert_eq!(all_that_shows(scope), all_that_shows(own));
        }
    }
}
