use serde_json::json;

use super::{Desk, assert_mentions};

const NODES: &str = "id,type,name,year\n007,drug,Salbutamol,1969\n7,disease,Asthma,\n";
const EDGES: &str = "source,type,target,line\n007,treats,7,1\n";

fn clean() -> Desk {
    let desk = Desk::with(&[("nodes.csv", NODES), ("edges.csv", EDGES)]);
    desk.run("IMPORT NODES FROM '%/nodes.csv' EDGES FROM '%/edges.csv'");
    desk
}

#[test]
fn other_columns_become_typed_properties_and_ids_stay_strings() {
    let desk = clean();
    assert_eq!(
        desk.rows("NODES | RETURN id, year"),
        json!([{"id": "007", "year": 1969}, {"id": "7", "year": null}])
    );
    assert_eq!(
        desk.rows("EDGES"),
        json!([{"source": "007", "type": "treats", "target": "7", "properties": {"line": 1}}])
    );
}

#[test]
fn every_layout_gives_the_same_graph() {
    let expected = clean().graph();
    let graphml = r#"<?xml version="1.0"?><graphml><key id="t" for="all" attr.name="type"><default>drug</default></key>
        <key id="n" for="node" attr.name="label"/><key id="y" for="node" attr.name="year" attr.type="int"/>
        <key id="l" for="edge" attr.name="line" attr.type="long"/><graph>
        <edge source="007" target="7"><data key="t">treats</data><data key="l">1</data></edge>
        <node id="007"><data key="n">Sal&#98;utamol</data><data key="y">1969</data></node>
        <node id="7"><data key="t">disease</data><data key="n"><![CDATA[Asthma]]></data></node></graph></graphml>"#;
    let (drug, disease) = (
        json!({"id": "007", "type": "drug", "name": "Salbutamol", "year": 1969}),
        json!({"id": 7, "type": "disease", "name": "Asthma"}),
    );
    let link = json!({"source": "007", "target": 7, "type": "treats", "line": 1});
    let layouts: [&[(&str, &str)]; 8] = [
        &[
            ("g/e.tsv", "Head\tRelation\tTail\tLine\r\n007\ttreats\t7\t1\r\n"),
            ("g/n.csv", NODES),
            ("g/README.md", "Hi"),
        ],
        &[
            ("g/n.csv", "Drugs\n\nID;Kind;Name;Year\n007;drug;Salbutamol;1969\n7;disease;Asthma;\n"),
            ("g/e.csv", EDGES),
        ],
        &[
            ("g/n.csv", "~id,~label,name:String,year:Int\n007,drug,Salbutamol,1969\n7,disease,Asthma,\n"),
            ("g/e.csv", "~id,~from,~to,~label,line:Int\n,007,7,treats,1\n"),
        ],
        &[
            (
                "g/n.csv",
                ":ID,:LABEL,name,year:int,x:IGNORE\n007,drug,Salbutamol,1969,a\n7,disease,Asthma,,b\n",
            ),
            ("g/e.csv", ":START_ID,:END_ID,:TYPE,line:int\n007,7,treats,1\n"),
        ],
        &[(
            "g/kg.csv",
            "display_relation,line,x_index,x_type,x_name,x_year,y_index,y_type,y_name\ntreats,1,007,drug,Salbutamol,1969,7,disease,Asthma\n",
        )],
        &[("g/g.graphml", graphml)],
        &[("g/g.json", &json!({"directed": true, "links": [link], "nodes": [drug, disease]}).to_string())],
        &[("g/g.jsonl", &format!("{link}\n{drug}\n{disease}\n"))],
    ];
    for files in layouts {
        let desk = Desk::with(files);
        desk.run("IMPORT FROM '%/g'");
        assert_eq!(desk.graph(), expected, "{files:?}");
    }
}

#[test]
fn neo4j_ids_are_unique_only_within_their_space() {
    let desk = Desk::with(&[
        ("g/people.csv", "no:ID(Person),:LABEL,tags:string[]\n1,Person;Actor,a;b\n"),
        ("g/films.csv", "no:ID(Film),:LABEL\n1,Film\n"),
        ("g/roles.csv", ":START_ID(Person),:END_ID(Film),:TYPE\n1,1,ACTED_IN\n"),
    ]);
    desk.run("IMPORT FROM '%/g'");
    assert_eq!(
        desk.rows("NEIGHBORS OF 'Film:1' | RETURN id, type, labels, tags"),
        json!([{"id": "Person:1", "type": "Person", "labels": ["Person", "Actor"], "tags": ["a", "b"]}])
    );
}

#[test]
fn ark_keys_its_nodes_by_index_and_has_their_text_in_summary() {
    let desk = Desk::with(&[
        ("g/nodes.csv", "index,name,type,summary\n0,Salbutamol,drug,Opens airways\n1,Asthma,disease,\n"),
        ("g/edges.csv", "start_node_index,end_node_index,type\n0,1,treats\n"),
    ]);
    desk.run("IMPORT FROM '%/g'");
    assert_eq!(desk.column("SEARCH 'airways' LIMIT 1 | NEIGHBORS", "id"), json!(["1"]));
}

#[test]
fn triples_create_their_nodes_and_repeats_are_counted() {
    let desk =
        Desk::with(&[("kb.txt", "\"Heroes\"|sung by|Ann, Jr.\nRye|name|Ann, Jr.\nRye|name|Ann, Jr.\n")]);
    let summary = &desk.rows("IMPORT FROM '%/kb.txt'")[0];
    assert_eq!([&summary["nodes"], &summary["edges"], &summary["repeated_edges"]], [3, 2, 1]);
    assert_eq!(desk.column("NEIGHBORS OF 'Ann, Jr.'", "id"), json!(["\"Heroes\"", "Rye"]));
}

#[test]
fn rdf_resources_become_nodes_and_literals_their_properties() {
    let turtle = "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :d1 a :Drug ; rdfs:label 'Sal'@de, 'Salbutamol'@en ; :treats :asthma .
        :asthma :sign [ :note 'wheeze' ] . :d1 :year 1969 ; rdfs:comment 'Opens airways' .";
    let xml = r#"<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://example.org/">
        <Disease rdf:about="http://example.org/asthma"><name>Asthma</name></Disease></rdf:RDF>"#;
    let desk = Desk::with(&[
        ("a.ttl", turtle),
        ("b.owl", xml),
        ("c.nt", "<http://a> <http://b> <http://c> .\n<http://a> oops\n"),
    ]);
    desk.run("IMPORT FROM '%/a.ttl', '%/b.owl'");
    assert_eq!(
        desk.rows("SEARCH 'airways' | RETURN id, type, name, year, label"),
        json!([{"id": "http://example.org/d1", "type": "Drug", "name": "Salbutamol", "year": 1969, "label": "Sal"}])
    );
    assert_eq!(desk.column("SEARCH 'wheeze' LIMIT 1 | NEIGHBORS VIA sign", "name"), json!(["Asthma"]));
    desk.fails("IMPORT FROM '%/c.nt'", &["c.nt, line 2"]);
}

#[test]
fn with_maps_other_columns_and_string_properties_are_searchable() {
    let desk =
        Desk::with(&[("n.csv", "sku,about\nA1,Rye flour\nA2,Oats\n"), ("e.csv", "this,that\nA1,A2\n")]);
    desk.fails("IMPORT NODES FROM '%/n.csv'", &["n.csv", "id_column", "sku"]);
    desk.run(
        "IMPORT NODES FROM '%/n.csv' EDGES FROM '%/e.csv'
         WITH id_column = 'sku', source_column = 'this', target_column = 'that', node_type = 'item', edge_type = 'like'",
    );
    assert_eq!(
        desk.rows("SEARCH 'flour' LIMIT 1 | NEIGHBORS VIA like | RETURN id, type"),
        json!([{"id": "A2", "type": "item"}])
    );
}

#[test]
fn a_bad_row_changes_nothing_unless_it_may_be_skipped() {
    let desk = clean();
    let before = desk.graph();
    desk.write("more.csv", "id,name\na,A\nb,B,extra\n,Nobody\n");
    desk.write("links.csv", "source,target\na,7\n\na,ghost\n");
    desk.fails("IMPORT NODES FROM '%/more.csv'", &["more.csv, line 3", "3 cells", "bad_rows"]);
    desk.fails("IMPORT EDGES FROM '%/links.csv'", &["links.csv, line 2", "\"a\"", "missing_nodes"]);
    assert_eq!(desk.graph(), before);
    let output = desk.run("IMPORT FROM '%/links.csv', '%/more.csv' WITH bad_rows = 'skip'");
    assert_mentions(
        &output.warnings().join("\n"),
        &["more.csv, line 3", "more.csv, line 4", "links.csv, line 4"],
    );
    let summary = &json!(output)["rows"][0];
    assert_eq!([&summary["nodes"], &summary["edges"], &summary["skipped"]], [1, 1, 3]);
    desk.run("IMPORT EDGES FROM '%/links.csv' WITH missing_nodes = 'create'");
    assert_eq!(desk.column("NEIGHBORS OF 'ghost'", "id"), json!(["a"]));
}

#[test]
fn a_filled_graph_keeps_its_edges_when_a_node_is_replaced() {
    let desk = clean();
    desk.write("again.csv", "id,name\n7,\n7,New\n");
    let summary = &desk.rows("IMPORT NODES FROM '%/again.csv'")[0];
    assert_eq!([&summary["nodes"], &summary["replaced_nodes"], &summary["repeated_nodes"]], [0, 1, 1]);
    assert_eq!(desk.column("NEIGHBORS OF '007'", "name"), json!(["New"]));
}

#[test]
fn another_encoding_than_utf8_must_be_named() {
    let desk = Desk::with(&[]);
    desk.write("n.csv", b"id,name\n1,Caf\xE9\n");
    desk.fails("IMPORT NODES FROM '%/n.csv'", &["line 2", "WITH encoding"]);
    assert_eq!(
        desk.column("IMPORT NODES FROM '%/n.csv' WITH encoding = 'windows-1251'; NODES", "name"),
        json!(["Cafй"])
    );
}

#[test]
fn a_declared_float_has_the_same_decimal_mark_as_any_number() {
    let desk = Desk::with(&[("a.csv", "id;p:float\na;1,234\n"), ("b.csv", "id;p:float;q\na;1.234;2,5\n")]);
    let read =
        |rest: &str| desk.column(&format!("IMPORT NODES FROM {rest}; NODES | RETURN p"), "p")[0].take();
    let read = ["'%/a.csv' WITH decimal = '.'", "'%/a.csv' WITH decimal = ','", "'%/b.csv'"].map(read);
    assert_eq!(read, [1234.0, 1.234, 1.234]);
    desk.fails("IMPORT NODES FROM '%/a.csv'", &["decimal comma"]);
}

#[test]
fn text_with_a_comma_does_not_change_the_numbers_of_an_exported_table() {
    for text in ["name", "other"] {
        let desk = Desk::with(&[]);
        desk.run(&format!(
            "PUT NODE 'a' {{{text}: '1,5', x: 1.234}}; EXPORT TO '%/g.csv'; IMPORT FROM '%/g.csv'"
        ));
        assert_eq!(desk.column("NODES | RETURN x", "x"), json!([1.234]));
    }
}

#[test]
fn a_graph_is_not_imported_from_what_can_be_read_only_once() {
    Desk::with(&[]).fails("IMPORT FROM '/dev/null'", &["cannot be read twice", "IMPORT NODES FROM"]);
}

#[test]
fn files_of_the_same_name_do_not_share_their_blank_nodes() {
    let triple = "_:x <http://example.org/p> \"v\" .\n";
    let desk = Desk::with(&[("g/a/data.nt", triple), ("g/b/data.nt", triple)]);
    assert_eq!(
        desk.column("IMPORT FROM '%/g'; NODES | ORDER BY id", "id"),
        json!(["_:data.nt#1", "_:data.nt~2#1"])
    );
}

#[test]
fn the_limit_on_a_record_holds_for_xml_and_rdf() {
    let desk = Desk::with(&[]);
    for (name, start, record, end) in [
        ("g.graphml", "<graphml>", "<node id='a'><data key='k'>…</data></node>\n", "</graphml>"),
        ("g.nt", "", "<urn:a> <urn:comment> \"…\" .\n", ""),
    ] {
        let file = |kib: usize, records| {
            [start, &record.replace('…', &"-".repeat(kib << 10)).repeat(records), end].concat()
        };
        let import = format!("IMPORT FROM '%/{name}' WITH max_record_mb = 1");
        desk.write(name, file(400, 4));
        desk.run(&import);
        desk.write(name, file(1400, 1));
        desk.fails(&import, &["longer than 1 MiB", "max_record_mb"]);
    }
}

#[test]
fn a_header_that_recurs_is_no_row_however_it_is_written() {
    for header in ["id,n", "Id,N", "id,n:int", "id:string,n:int"] {
        let desk = Desk::with(&[("a.csv", &format!("{header}\na,1\n{header}\nb,2\n"))]);
        assert_eq!(desk.column("IMPORT FROM '%/a.csv'; NODES", "id"), json!(["a", "b"]));
    }
}

#[test]
fn an_id_that_has_lost_digits_is_refused() {
    let desk = Desk::with(&[("a.jsonl", "{\"id\": 12345678901234567890}\n{\"id\": 1.2345678901234568e22}")]);
    desk.fails("IMPORT FROM '%/a.jsonl'", &["line 2", "keep its digits", "as a string"]);
}

#[test]
fn a_header_is_known_although_its_ids_declare_a_type() {
    let desk =
        Desk::with(&[("n.csv", "id:int,age:int\n1,30\n2,40\n"), ("e.csv", "source:int,target:int\n1,2\n")]);
    let statements = "IMPORT NODES FROM '%/n.csv' EDGES FROM '%/e.csv'; NEIGHBORS OF '1' | RETURN age";
    assert_eq!(desk.column(statements, "age"), json!([40]));
}
