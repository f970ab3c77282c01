//! Files that would take all memory or time are refused with their name and the limit.

use serde_json::json;

use super::{Desk, assert_mentions};

#[track_caller]
fn assert_refused(name: &str, content: &str, limit: &str) {
    Desk::with(&[(name, content)]).fails(&format!("IMPORT FROM '%/{name}'"), &[name, limit]);
}

#[test]
fn a_row_has_at_most_a_million_cells_but_a_quoted_cell_any_number_of_commas() {
    let commas = ",".repeat(1_200_000);
    assert_refused("t.csv", &format!("id,text\n1{commas}\n"), "more than 1000000 cells");
    assert_refused("t.csv", &format!("id,text\n\"1\"{commas}\n"), "more than 1000000 cells");
    assert_refused("t.csv", &format!("{commas}{commas}{commas}\n"), "more than 1000000 cells");
    let desk = Desk::with(&[("t.csv", &format!("id,text\n1,\"{commas}\"\n"))]);
    assert_eq!(desk.column("IMPORT FROM '%/t.csv'; NODES | RETURN text", "text"), json!([commas]));
}

#[test]
fn a_json_record_has_at_most_a_million_objects() {
    let record = format!("{{\"id\": 1, \"list\": [{}{{}}]}}", "{},  ".repeat(1_100_000));
    assert_refused("t.jsonl", &record, "more than 1000000 objects");
}

#[test]
fn xml_entities_may_shorten_an_iri_but_not_grow_without_bound() {
    let file = |entities: &str, used: &str| {
        format!(
            r#"<!DOCTYPE RDF [{entities}]><RDF xmlns="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
            <Description xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" r:about="&{used};a"><value>v</value></Description></RDF>"#
        )
    };
    let mut entities = r#"<!ENTITY e0 "urn:mills:">"#.to_owned();
    let desk = Desk::with(&[("g.rdf", &file(&entities, "e0"))]);
    assert_eq!(desk.column("IMPORT FROM '%/g.rdf'; NODES", "id"), json!(["urn:mills:a"]));
    for level in 0..40 {
        entities += &format!(r#"<!ENTITY e{} "&e{level};&e{level};">"#, level + 1);
    }
    assert_refused("g.rdf", &file(&entities, "e40"), "expand to more than 256 MiB");
}

#[test]
fn rdf_is_nested_at_most_128_deep() {
    let json_ld = |depth| format!("{}{{}}{}", "{\"in\": ".repeat(depth), "}".repeat(depth));
    let turtle = |depth| {
        format!("<urn:a> <urn:b> {}1{} .", "<<( <urn:a> <urn:b> ".repeat(depth), " )>>".repeat(depth))
    };
    assert_refused("g.jsonld", &json_ld(50_000), "more than 128 deep");
    assert_refused("g.ttl", &turtle(50_000), "more than 128 deep");
    for (name, content, edges) in [("g.jsonld", json_ld(127), 127), ("g.ttl", turtle(128), 384)] {
        let desk = Desk::with(&[(name, &content)]);
        assert_eq!(desk.rows(&format!("IMPORT FROM '%/{name}'"))[0]["edges"], edges);
    }
}

#[test]
fn xml_is_nested_at_most_ten_thousand_deep() {
    assert_refused("g.gexf", &format!("<gexf>{}", "<node>".repeat(10_000)), "more than 10000 deep");
}

#[test]
#[cfg(unix)]
fn an_ignore_file_that_is_a_pipe_is_passed_over() {
    let desk = Desk::with(&[("g/in/a.csv", "id\na\n"), ("g/in/b.csv", "id\nb\n"), ("g/.gitignore", "b.csv")]);
    assert!(
        std::process::Command::new("mkfifo").arg(desk.path("g/in/.gitignore")).status().unwrap().success()
    );
    assert_mentions(&desk.run("IMPORT FROM '%/g'").warnings()[0], &[".gitignore", "not a regular file"]);
    assert_eq!(desk.column("NODES", "id"), json!(["a"]));
}

#[test]
fn a_large_property_stays_on_its_document_and_is_still_a_field_of_its_chunks() {
    let html = "x".repeat(100_000);
    let record =
        json!({"id": "book", "text": "Ada built the mill. ".repeat(200), "html": html, "year": 1821});
    let desk = Desk::with(&[("books.jsonl", &record.to_string())]);
    let chunks = desk
        .rows("EXTRACT FROM '%/books.jsonl'; NODES TYPE chunk WHERE html CONTAINS 'x' | RETURN properties");
    let stored = &chunks[1]["properties"];
    assert_eq!(
        [&stored["year"], &stored["html"], &stored["more_properties"]],
        [&json!(1821), &json!(null), &json!(true)]
    );
}

#[test]
fn a_relation_lists_its_first_statements_and_outlives_them() {
    let note =
        |at| json!({"id": format!("{at:03}"), "text": "Acme Widgets was deployed by Ada Vane."}).to_string();
    let desk = Desk::with(&[("notes.jsonl", &Vec::from_iter((0..300).map(note)).join("\n"))]);
    let listed = |statement: &str| {
        let edges = desk.rows(&format!(
            "{statement}; EDGES VIA related_to | RETURN chunks, properties.more_chunks AS more"
        ));
        (edges[0]["chunks"].as_array().map(Vec::len), edges[0]["more"] == true)
    };
    assert_eq!(listed("EXTRACT FROM '%/notes.jsonl'"), (Some(256), true));
    assert_eq!(listed("FORGET MATCHING '00*', '29*'"), (Some(256), true));
    assert_eq!(listed("FORGET MATCHING '0*', '1*'"), (Some(90), false));
    assert_eq!(listed("FORGET MATCHING '*'"), (None, false));
}
