//! Imports of RDF, JSON-LD, OBO and Wikidata.

use serde_json::json;

use super::Desk;

const PREFIXES: &str =
    "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    @prefix skos: <http://www.w3.org/2004/02/skos/core#> .";

fn imported(name: &str, content: &str) -> Desk {
    let desk = Desk::with(&[(name, content)]);
    desk.run(&format!("IMPORT FROM '%/{name}'"));
    desk
}

#[test]
fn a_resource_is_named_in_english_and_found_by_all_its_names() {
    let turtle = ":Quern rdfs:label 'Handmühle'@de ; skos:prefLabel 'Hand mill'@en-GB ; skos:altLabel 'Grinder' ;
        rdfs:comment 'Two stones.' . :Sieve rdfs:label 'Tamis'@fr ; :mesh 'fine' . :other rdfs:label 'Other' .";
    let desk = imported("g.ttl", &format!("{PREFIXES} {turtle}"));
    for (word, name) in [
        ("quern", "Hand mill"),
        ("Handmühle", "Hand mill"),
        ("grinder", "Hand mill"),
        ("sieve", "Tamis"),
        ("fine", "Tamis"),
    ] {
        assert_eq!(desk.column(&format!("SEARCH '{word}' LIMIT 1"), "name"), json!([name]), "{word}");
    }
}

#[test]
fn an_annotation_is_a_node_that_points_at_the_parts_of_its_triple() {
    let desk = imported("g.ttl", &format!("{PREFIXES} :weir :supplies :oda {{| :sacks 9 |}} ."));
    assert_eq!(desk.column("NEIGHBORS OF 'http://example.org/weir' VIA supplies", "name"), json!(["oda"]));
    for (role, name) in [("subject", "weir"), ("predicate", "supplies"), ("object", "oda")] {
        assert_eq!(
            desk.column(&format!("NODES WHERE sacks = 9 | NEIGHBORS VIA {role}"), "name"),
            json!([name])
        );
    }
}

#[test]
fn a_later_file_of_the_same_name_has_blank_nodes_of_its_own() {
    let desk = Desk::with(&[("a/g.nt", "_:x <urn:n> \"1\" .\n"), ("b/g.nt", "_:x <urn:n> \"2\" .\n")]);
    desk.run("IMPORT FROM '%/a'; IMPORT FROM '%/b'; IMPORT FROM '%/b', '%/a'");
    assert_eq!(desk.column("NODES | RETURN text", "text"), json!(["1", "2"]));
}

#[test]
fn json_ld_keeps_what_its_context_does_not_name_and_fetches_no_context() {
    let mill = |context: serde_json::Value| {
        json!({"@context": context, "@id": "urn:weir", "@type": "Mill", "name": "Weir", "wheels": 2, "owner": {"name": "Oda"}})
            .to_string()
    };
    for context in [json!("https://schema.org/"), json!({"name": "http://example.org/name"})] {
        let desk = imported("g.json", &mill(context));
        assert_eq!(
            desk.rows("NODES TYPE Mill | RETURN name, wheels"),
            json!([{"name": "Weir", "wheels": 2}])
        );
        assert_eq!(desk.column("NEIGHBORS OF 'urn:weir' VIA owner", "name"), json!(["Oda"]));
    }
    let desk = Desk::with(&[("g.jsonld", &mill(json!("https://mills.invalid/context")))]);
    desk.fails("IMPORT FROM '%/g.jsonld'", &["g.jsonld", "mills.invalid", "fetches no context"]);
}

#[test]
fn an_obo_stanza_is_a_node_and_may_point_at_terms_of_other_files() {
    let obo = r#"format-version: 1.2

[Term]
id: M:1 ! the first
name: tide mill\! old
def: "Runs on the \"ebb\" ! only." [Book:3]
synonym: "sea mill" EXACT []
xref: W:9
is_obsolete: false
is_a: M:0 ! mill
relationship: part_of G:7 {source="map"} ! coast
"#;
    let desk = imported("m.obo", obo);
    assert_eq!(
        desk.rows("NODES TYPE term | RETURN id, name, text, properties"),
        json!([{"id": "M:1", "name": "tide mill! old", "text": "Runs on the \"ebb\" ! only.\nAlso: sea mill", "properties": {
            "def_xref": "[Book:3]", "is_obsolete": false, "synonym": ["sea mill"], "synonym_details": ["EXACT []"], "xref": ["W:9"]}}])
    );
    assert_eq!(
        desk.rows("EDGES | ORDER BY type"),
        json!([
            {"source": "M:1", "type": "is_a", "target": "M:0", "properties": {}},
            {"source": "M:1", "type": "part_of", "target": "G:7", "properties": {"qualifiers": "{source=\"map\"}"}},
        ])
    );
    for line_break in ["\n", "\r\n", "\r"] {
        let saved = imported("m.obo", &obo.replace('\n', line_break));
        assert_eq!(saved.rows("NODES | RETURN *"), desk.rows("NODES | RETURN *"));
        desk.write("m.obo", "[Term]\nid: M:2\nstray words\n".replace('\n', line_break));
        desk.fails("IMPORT FROM '%/m.obo'", &["m.obo, line 3", "a tag and a colon"]);
    }
    let long_line = format!("comment: {}\n", "x".repeat(1000));
    desk.write("m.obo", format!("[Term]\nid: M:3\n{}", long_line.repeat(1100)));
    desk.fails("IMPORT FROM '%/m.obo' WITH max_record_mb = 1", &["m.obo", "longer than 1 MiB"]);
}

#[test]
fn obo_json_gives_names_definitions_and_edges() {
    let term = json!({"id": "M:1", "lbl": "tide mill", "type": "CLASS", "meta": {"definition": {"val": "Runs on the ebb."}}});
    let edge = json!({"sub": "M:1", "pred": "http://example.org/part_of", "obj": "G:7"});
    let desk = imported(
        "m.json",
        &json!({"graphs": [{"id": "m", "meta": {}, "nodes": [term], "edges": [edge]}]}).to_string(),
    );
    assert_eq!(
        desk.rows("NODES TYPE CLASS | RETURN name, text"),
        json!([{"name": "tide mill", "text": "Runs on the ebb."}])
    );
    assert_eq!(desk.column("NEIGHBORS OF 'M:1' VIA part_of", "id"), json!(["G:7"]));
}

#[test]
fn a_wikidata_statement_is_an_edge_or_a_property_and_keeps_its_details() {
    let statement = |kind: &str, value: serde_json::Value| json!({"mainsnak": {"datavalue": {"type": kind, "value": value}}, "type": "statement", "rank": "normal"});
    let height = statement("quantity", json!({"amount": "+12.5", "unit": "metre"}));
    let entity = json!({"type": "item", "id": "Q1",
        "labels": {"de": {"value": "Wehrmühle"}, "en": {"value": "Weir mill"}},
        "descriptions": {"en": {"value": "a mill"}}, "aliases": {"en": [{"value": "Old Weir"}]},
        "claims": {"P1": [statement("wikibase-entityid", json!({"id": "Q2"}))], "P2": [height]}});
    for content in [format!("[\n{entity}\n]"), json!({"entities": {"Q1": entity}}).to_string()] {
        let desk = imported("q.json", &content);
        assert_eq!(
            desk.rows("NODES TYPE item | RETURN name, text, P2, names, claims"),
            json!([{"name": "Weir mill", "text": "a mill\nAlso: Old Weir", "P2": 12.5,
                "names": {"de": "Wehrmühle", "en": "Weir mill"}, "claims": {"P2": [height]}}])
        );
        assert_eq!(
            desk.rows("EDGES"),
            json!([{"source": "Q1", "type": "P1", "target": "Q2", "properties": {"rank": "normal"}}])
        );
    }
}
