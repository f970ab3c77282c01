//! A database that the second release wrote, holding every kind of stored thing.

use clewdb::Options;
use serde_json::json;

use super::fixture::{assert_holds_all_of, first, open, own_space, rows};
use super::server::Server;
use super::{beside, copy_of};

#[test]
fn all_that_format_2_stored_is_there() {
    let (folder, server) = (copy_of("format-2"), Server::script([]));
    let path = folder.path().join("format-2/db");
    assert_holds_all_of("format-2", &Options::new().read_only(true).open(&path).unwrap());

    let db = open(&path, &server);
    db.check().unwrap();
    assert_eq!(first(&db, "SEARCH 'unflushed'", "id"), "late");
    assert_eq!(first(&db, "SEARCH 'gifaute' TYPE symptom WITH ranking = dense", "id"), "fatigue");
    assert_eq!(first(&db, "NODES TYPE landmark", "id"), "ferry");
    assert_eq!(first(&db, "EDGES OF 'ferry' | COUNT", "count"), 2);
    assert_eq!(first(&db, "SHOW INDEXES", "name"), "by_year");
    assert_eq!(
        rows(&db, "NODES TYPE boat WHERE built > 1960 | RETURN id")[0],
        json!([{"id": "ferry"}, {"id": "skiff"}])
    );
    assert_eq!(first(&db, "EXPLORE 'What does Metformin treat?' WITH policy = learned", "id"), "diabetes");
    assert_eq!(db.study("own", own_space(), &[]).unwrap().running().unwrap()[0].number, 2);
    let answer = db
        .scope("user", "ann")
        .unwrap()
        .ask("What does Ann keep?")
        .with("answerer", "evidence")
        .run()
        .unwrap();
    assert_eq!(answer.text, "[2024-03-05] Ann keeps bees.");
}

#[test]
fn work_on_format_2_goes_on_where_it_stopped() {
    let (folder, server) = (copy_of("format-2"), Server::script([]));
    let db = open(&folder.path().join("format-2/db"), &server);
    db.extract(beside("files/docs")).source("wiki").run().unwrap();
    assert!(db.node("wiki/saltby.md").unwrap().is_none(), "it was forgotten");
    db.query("APPLY 'finished'; FORGET SOURCE 'wiki'; DELETE NODE 'ferry'; COMPACT; CHECK", &[]).unwrap();
    assert_eq!(server.requests().len(), 0);
}
