//! An import loses no row and alters no value.

use serde_json::{Value, json};

use super::Desk;

fn payments(rows: &str) -> Desk {
    let desk = Desk::with(&[("n.csv", "id\nann\nbob\n"), ("e.csv", rows)]);
    desk.run("IMPORT NODES FROM '%/n.csv' EDGES FROM '%/e.csv'");
    desk
}

fn amounts(desk: &Desk) -> Value {
    desk.run("CHECK");
    desk.column("EDGES | ORDER BY amount | RETURN amount", "amount")
}

/// The values that a table's column `x` gives.
fn cells(content: &str) -> Value {
    Desk::with(&[("n.csv", content)]).column("IMPORT NODES FROM '%/n.csv'; NODES | RETURN x", "x")
}

#[test]
fn each_row_is_an_edge_and_a_file_adds_nothing_the_second_time() {
    let desk = payments("from,to,amount\nann,bob,10\nann,bob,10\nann,bob,30\n");
    let again = &desk.rows("IMPORT EDGES FROM '%/e.csv', '%/./e.csv'")[0];
    assert_eq!([&again["edges"], &again["repeated_edges"]], [0, 3]);
    assert_eq!(amounts(&desk), json!([10, 10, 30]));

    desk.write("next.csv", "from,to,amount\nann,bob,5.5\nann,bob,30.0\n");
    desk.run("IMPORT EDGES FROM '%/next.csv'");
    assert_eq!(amounts(&desk), json!([5.5, 10, 10, 30]));
    assert_eq!(desk.rows("IMPORT EDGES FROM '%/next.csv' WITH replace_edges = true")[0]["replaced_edges"], 4);
    assert_eq!(amounts(&desk), json!([5.5, 30.0]));
}

#[test]
fn a_row_with_an_id_updates_its_edge() {
    for header in ["id,from,to,amount", "Id,from,to,amount", "edge_id,from,to,amount", "~id,~from,~to,amount"]
    {
        let desk = payments(&format!("{header}\np1,ann,bob,10\np2,ann,bob,10\np2,ann,bob,10\n"));
        desk.write("e.csv", format!("{header}\np3,ann,bob,30\np2,ann,bob,20\n"));
        desk.run("EDGES | UPDATE {seen: true}; IMPORT EDGES FROM '%/e.csv'");
        assert_eq!(
            desk.rows("EDGES | RETURN id, amount, seen"),
            json!([
                {"id": "p1", "amount": 10, "seen": true},
                {"id": "p2", "amount": 20, "seen": true},
                {"id": "p3", "amount": 30, "seen": null},
            ]),
            "{header}"
        );
    }
}

#[test]
fn an_edge_that_was_stored_without_its_id_gets_it() {
    let desk = payments("from,to,amount\nann,bob,10\n");
    desk.write("g.graphml", "<graphml><key id='a' attr.name='amount' attr.type='int'/><edge id='p1' source='ann' target='bob'><data key='a'>10</data></edge></graphml>");
    assert_eq!(desk.column("IMPORT FROM '%/g.graphml'; EDGES | RETURN id", "id"), json!(["p1"]));
}

#[test]
fn rows_for_one_node_merge_in_any_order_and_over_several_imports() {
    let files = [
        ("people.csv", "id,type,name,born\np1,person,Maren,1983\n"),
        ("mail.csv", "id,email,born\np1,m@sound.example,\n"),
    ];
    for statements in [
        "IMPORT NODES FROM '%/people.csv', '%/mail.csv'",
        "IMPORT NODES FROM '%/mail.csv', '%/people.csv'",
        "IMPORT NODES FROM '%/people.csv'; IMPORT NODES FROM '%/mail.csv'",
    ] {
        assert_eq!(
            Desk::with(&files).rows(&format!("{statements}; SEARCH 'sound' | RETURN type, name, properties")),
            json!([{"type": "person", "name": "Maren", "properties": {"born": 1983, "email": "m@sound.example"}}])
        );
    }
}

#[test]
fn rows_that_contradict_each_other_are_refused_with_both_places() {
    let desk = Desk::with(&[
        ("people.csv", "id,type,name,city\n1,person,Maren,Ulvik\n"),
        ("firms.csv", "id,type,name\n1,firm,Tern Bank\n"),
        ("moved.csv", "id,city\n1,Skarn\n"),
        ("pilots.csv", "id,type,name\n1,pilot,Maren\n"),
    ]);
    desk.run("IMPORT NODES FROM '%/people.csv'");
    desk.fails(
        "IMPORT NODES FROM '%/people.csv', '%/firms.csv'",
        &["firms.csv, line 2", "people.csv, line 2", "type"],
    );
    desk.fails("IMPORT NODES FROM '%/people.csv', '%/moved.csv'", &["city", "Ulvik", "Skarn"]);
    desk.run("IMPORT NODES FROM '%/people.csv', '%/pilots.csv'; IMPORT NODES FROM '%/moved.csv'");
    assert_eq!(
        desk.rows("NODES TYPE pilot | RETURN labels, city"),
        json!([{"labels": ["person", "pilot"], "city": "Skarn"}])
    );
}

#[test]
fn a_text_made_of_properties_follows_them() {
    let desk = Desk::with(&[("n.csv", "id,city,email\n1,Skerrow,ann@secret.example\n")]);
    desk.run("IMPORT NODES FROM '%/n.csv'; NODES | UPDATE {city: 'Ulvik', email: null}");
    assert_eq!(desk.column("NODES | RETURN text", "text"), json!(["Ulvik"]));
}

#[test]
fn numbers_and_what_only_looks_like_them_keep_their_value() {
    assert_eq!(cells("id,x\na,+1.5\nb,-2\nc,+3\n"), json!([1.5, -2, 3]));
    assert_eq!(cells("id,x\na,+4915112\nb,4915113\n"), json!(["+4915112", "4915113"]));
    assert_eq!(cells("id,x\na,3.1\nb,3.10\n"), json!(["3.1", "3.10"]));
    assert_eq!(cells("id,x\na,3.9\nb,3.10\n"), json!(["3.9", "3.10"]));
    assert_eq!(cells("id,x\na,1.2.3\nb,1.20\nc,2.0\n"), json!(["1.2.3", "1.20", "2.0"]));
    assert_eq!(cells("id,x\na,3.20\nb,12.5\n"), json!([3.2, 12.5]));
    assert_eq!(
        cells("id,x\na,1.5\nb,2.5\nc,1234567890123456.78\n"),
        json!([1.5, 2.5, "1234567890123456.78"])
    );
    assert_eq!(cells("id;x\na;1.234\nb;12.5\n"), json!([1.234, 12.5]));

    let desk = Desk::with(&[
        ("v.csv", "id,app_version\nv,3.10\n"),
        ("t.csv", "id;x\na;1.234\nb;980\n"),
        (
            "j.jsonl",
            r#"{"id": 12345678901234567890123, "x": [0.5, 1234567890123456.78, "1e999", -Infinity]}"#,
        ),
    ]);
    desk.fails("IMPORT NODES FROM '%/t.csv'", &["line 2", "thousands point", "decimal"]);
    assert_eq!(
        desk.rows("IMPORT NODES FROM '%/v.csv', '%/j.jsonl'; NODES | RETURN id, properties"),
        json!([
            {"id": "v", "properties": {"app_version": "3.10"}},
            {"id": "12345678901234567890123", "properties": {"x": [0.5, "1234567890123456.78", "1e999", null]}},
        ])
    );
}

#[test]
fn rdf_keeps_every_class_and_names_that_end_alike() {
    let turtle = "@prefix : <http://example.org/> . @prefix a: <http://example.org/club#> . @prefix b: <http://example.org/crew#> .
        :x a :Ship, :Ferry ; a:member :y ; b:member :y ; a:size 1 ; b:size 1234567890123456.78 ; a:member :y .";
    let desk = Desk::with(&[("g.ttl", turtle)]);
    desk.run("IMPORT FROM '%/g.ttl'; IMPORT FROM '%/g.ttl'");
    assert_eq!(desk.column("EDGES WHERE target.name = 'y'", "type"), json!(["club:member", "crew:member"]));
    assert_eq!(
        desk.rows("NODES TYPE Ferry | RETURN labels, properties"),
        json!([{"labels": ["Ship", "Ferry"], "properties": {"club:size": 1, "crew:size": "1234567890123456.78"}}])
    );
}

#[test]
fn a_dry_run_counts_what_the_import_then_does_and_creates_no_database() {
    let desk = Desk::with(&[("g/n.csv", "id\na\nb\n"), ("g/e.csv", "from,to,n\na,b,1\na,b,2\n")]);
    let counted = desk.rows("IMPORT FROM '%/g' WITH dry_run = true");
    assert!(!desk.path("db").exists());
    desk.run("PUT NODE 'other'");
    assert_eq!(desk.rows("IMPORT FROM '%/g' WITH dry_run = true"), counted);
    assert_eq!(desk.rows("CHECK"), json!([{"status": "ok", "nodes": 1, "edges": 0}]));
    assert_eq!(desk.rows("IMPORT FROM '%/g'"), counted);
}

#[test]
fn an_rdf_name_keeps_its_meaning_from_one_import_to_the_next() {
    let desk = Desk::with(&[
        ("a.nt", "<urn:x> <http://example.org/club#member> <urn:y> .\n"),
        ("b.nt", "<urn:x> <http://example.org/crew#member> <urn:y> .\n"),
    ]);
    desk.run("IMPORT FROM '%/a.nt'; IMPORT FROM '%/b.nt'; IMPORT FROM '%/b.nt', '%/a.nt'");
    assert_eq!(desk.column("EDGES", "type"), json!(["member", "crew:member"]));
}
