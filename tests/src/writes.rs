//! Statements and typed calls that are stopped, refused or combined.

use clewdb::{Cancel, Code, Database, Node, Space};
use tempfile::TempDir;

/// A database with so many nodes, whose property `n` counts from 0.
fn numbered(count: usize) -> (Database, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("n.csv");
    let rows: String = (0..count).map(|n| format!("n{n},{n},a ferry\n")).collect();
    std::fs::write(&file, format!("id,n,text\n{rows}")).unwrap();
    let db = Database::open(folder.path().join("db")).unwrap();
    db.import().nodes(file).run().unwrap();
    (db, folder)
}

fn count(db: &Database) -> usize {
    db.nodes().run().unwrap().len()
}

#[test]
fn an_id_over_the_limit_leaves_its_transaction_open() {
    let (db, _folder) = numbered(0);
    db.query("BEGIN; PUT NODE 'before'", &[]).unwrap();
    assert_eq!(db.put_node(Node::new("x".repeat(70_000))).unwrap_err().code(), Code::Limit);
    db.query("PUT NODE 'after'", &[]).unwrap();
    assert_eq!((count(&db), count(&db.clone())), (2, 0));
}

#[test]
fn after_a_write_fails_halfway_nothing_commits_until_rollback() {
    let (db, _folder) = numbered(1);
    db.query("BEGIN; PUT NODE 'before'", &[]).unwrap();
    let mut node = Node::new("more labels than there can be");
    node.extra_labels = (0..70_000).map(|n| n.to_string()).collect();
    assert_eq!(db.put_node(node).unwrap_err().code(), Code::Limit);
    for statement in ["PUT NODE 'after'", "NODES", "BEGIN", "COMMIT"] {
        assert_eq!(db.query(statement, &[]).unwrap_err().code(), Code::Transaction, "{statement}");
    }
    assert!(!db.in_transaction());
    assert_eq!(count(&db), 1);
}

#[test]
fn a_write_that_runs_out_of_time_changes_nothing() {
    let (db, _folder) = numbered(3000);
    let mut limit = 0.0005;
    // Each limit stops it at another stage, until one is enough.
    while let Err(error) = db.query("NODES WITH time_limit = $t | DELETE", &[("t", limit.into())]) {
        assert_eq!((error.code(), count(&db)), (Code::Limit, 3000));
        limit *= 1.5;
    }
    assert_eq!(count(&db), 0);
}

#[test]
fn an_import_that_is_stopped_at_its_last_moment_changes_nothing() {
    let (db, folder) = numbered(1);
    std::fs::write(folder.path().join("more.csv"), "id\nmore\n").unwrap();
    let cancel = Cancel::new();
    let stopped = db.clone().with_cancel(cancel.clone()).with_progress(move |_| cancel.cancel());
    let error = stopped.import().nodes(folder.path().join("more.csv")).run().unwrap_err();
    assert_eq!((error.code(), count(&db)), (Code::Cancelled, 1));
}

#[test]
fn typed_reads_obey_time_limit() {
    let (db, _folder) = numbered(50);
    let errors = [
        db.search("ferry").with("time_limit", 1e-9).run().unwrap_err(),
        db.neighbors(["n0"]).with("time_limit", 1e-9).run().unwrap_err(),
        db.explore("Which ferry?").with("time_limit", 1e-9).run().unwrap_err(),
        db.ask("Which ferry?").with("time_limit", 1e-9).run().unwrap_err(),
    ];
    assert_eq!(errors.map(|error| error.code()), [Code::Limit; 4]);
}

#[test]
fn a_cypher_query_stops_at_its_own_time_limit() {
    let (db, _folder) = numbered(1);
    let endless =
        "UNWIND range(1, 9999) AS a UNWIND range(1, 9999) AS b UNWIND range(1, 9999) AS c RETURN count(*)";
    let error = db.query(&format!("({endless}) WITH time_limit = 0.05"), &[]).unwrap_err();
    assert_eq!((error.code(), error.message()), (Code::Limit, "stopped at the time limit of 0.05 s"));
}

#[test]
fn every_filter_holds_with_its_own_parameters() {
    let (db, _folder) = numbered(5);
    let hits =
        db.nodes().filter("n > $n", &[("n", 1.into())]).filter("n < $n", &[("n", 3.into())]).run().unwrap();
    assert_eq!(hits.iter().map(|hit| &hit.id).collect::<Vec<_>>(), ["n2"]);
}

#[test]
fn a_typed_write_gives_its_warnings_and_obeys_dry_run() {
    let (db, _folder) = numbered(1);
    db.set("dry_run", true).unwrap();
    for output in [db.put_node(Node::new("new")), db.delete_node("n0")] {
        assert!(output.unwrap().warnings()[0].contains("dry_run"));
    }
    let refusal = db.study("own", Space::new().int("n", 1..=3), &[]).unwrap_err();
    assert!(refusal.message().contains("no dry run"));
    assert_eq!(db.nodes().run().unwrap()[0].id, "n0");
    assert_eq!(count(&db), 1);
}

#[test]
fn a_search_deletes_all_its_matches_but_an_exploration_needs_a_limit() {
    let (db, _folder) = numbered(25);
    assert!(db.query("EXPLORE 'ferry' | DELETE", &[]).unwrap_err().to_string().contains("LIMIT"));
    db.query("SEARCH 'ferry' | DELETE", &[]).unwrap();
    assert_eq!(count(&db), 0);
}

#[test]
fn a_dry_run_of_delete_counts_what_the_delete_then_touches() {
    let (db, _folder) = numbered(3);
    let edges = "PUT EDGE 'n0' to 'n1' {id: 1}; PUT EDGE 'n0' to 'n1' {id: 2}; PUT EDGE 'n1' to 'n1'; PUT EDGE 'n2' to 'n0'";
    db.query(edges, &[]).unwrap();
    let counted = db.query("NODES 'n0', 'n1' WITH dry_run = true | DELETE", &[]).unwrap();
    let deleted = db.query("NODES 'n0', 'n1' | DELETE", &[]).unwrap();
    let expected = serde_json::json!({"nodes": 2, "edges": 4});
    assert_eq!(serde_json::json!(counted)["rows"][0], expected);
    assert_eq!(serde_json::json!(deleted)["changes"], expected);
}
