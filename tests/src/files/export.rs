use clewdb::{Edge, Node, Value};
use proptest::prelude::*;
use serde_json::json;

use super::{Desk, assert_mentions};

const GRAPH: &str = r#"
    PUT NODE "007" TYPE drug {name: "=cmd()", text: "</script><b>bold</b>", zip: "08123", dose: 1.5, ok: true};
    PUT NODE "7" TYPE disease {name: "Asthma", zip: "10001", dose: -2.0};
    PUT NODE "far"; PUT EDGE "007" treats "7" {line: 1}; PUT EDGE "7" near "far""#;

fn text() -> impl Strategy<Value = String> {
    let words = [
        "", "007", "1.5", "1,234", "true", "null", "n/a", "-", "=1", "'@x", "# a", "id", "\n a", "[1]",
        "e\u{301}", "+5",
    ];
    prop_oneof![
        prop::sample::select(words.to_vec()).prop_map(String::from),
        "[a \"',;<&\t\r\n\u{1}é天=-]{1,5}"
    ]
}

fn value() -> impl Strategy<Value = Value> {
    let float = prop_oneof![prop::num::f64::NORMAL, Just(1.234), Just(2.0)].prop_map(Value::from);
    let plain = prop_oneof![
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        float,
        text().prop_map(Value::from)
    ];
    prop_oneof![4 => plain.clone(), 1 => prop::collection::vec(plain, 0..3).prop_map(Value::from)]
}

fn properties() -> impl Strategy<Value = clewdb::Properties> {
    let names = [
        "a",
        "B",
        "type",
        "source",
        "label",
        "labelV",
        "index",
        "summary",
        "properties",
        "n:int",
        " x",
        "~id",
        "id",
        "labels",
        "version",
    ];
    prop::collection::btree_map(prop::sample::select(names.to_vec()).prop_map(String::from), value(), 0..4)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn export_then_import_gives_the_same_graph(
        nodes in prop::collection::vec((text(), text(), text(), properties()), 1..5),
        edges in prop::collection::vec((0usize..4, text(), 0usize..4, properties()), 0..4),
    ) {
        let desk = Desk::with(&[]);
        let named = |text: &str| if text.is_empty() { "x".to_owned() } else { text.replace('\u{1}', "x") };
        desk.db.transaction(|db| {
            for (id, name, text, properties) in &nodes {
                let mut node = Node::new(named(id)).with_kind(named(text)).with_name(named(name)).with_text(text);
                node.properties = properties.clone();
                if properties.len() == 2 {
                    node = node.with_label(named(name));
                }
                db.put_node(node)?;
            }
            edges.iter().try_for_each(|(source, kind, target, properties)| {
                let [source, target] = [source, target].map(|at| named(&nodes[at % nodes.len()].0));
                let mut edge = Edge::new(source, named(kind), target);
                edge.properties = properties.clone();
                db.put_edge(edge).map(drop)
            })
        }).unwrap();
        for name in ["g.jsonl", "g.csv", "g.parquet", "g.graphml"] {
            desk.db.export(desk.path(name)).unwrap();
            let copy = Desk::with(&[]);
            copy.db.import().graph(desk.path(name)).run().unwrap();
            // Parallel edges have no order, and an import stores those with an id first.
            let [mut copied, mut original] = [copy.graph(), desk.graph()];
            for (_, edges) in [&mut copied, &mut original] {
                edges.sort_by_key(|edge| format!("{edge:?}"));
            }
            prop_assert_eq!(copied, original, "{}", name);
        }
    }
}

#[test]
fn csv_is_inert_and_names_a_type_only_where_cells_would_mislead() {
    let desk = Desk::with(&[]);
    assert_eq!(desk.rows(&format!("{GRAPH}; EXPORT TO '%/g.csv'")), json!([{"nodes": 3, "edges": 2}]));
    assert!(desk.read("g.csv").starts_with(
        "id,type,name,text,source,target,dose,ok,zip:string,line\n007,drug,'=cmd(),</script><b>bold</b>,,,1.5,true,08123,\n"
    ));
}

#[test]
fn rows_are_written_with_the_columns_that_the_pipeline_gives() {
    let desk = Desk::with(&[]);
    desk.run(GRAPH);
    for name in ["r.csv", "r.jsonl", "r.parquet", "r.csv.gz"] {
        assert_eq!(
            desk.rows(&format!("NODES LIMIT 2 | RETURN name, dose | EXPORT TO '%/{name}'")),
            json!([{"rows": 2}])
        );
        let copy = Desk::with(&[]);
        copy.db.import().nodes(desk.path(name)).run().unwrap();
        assert_eq!(copy.rows("NODES | RETURN name, dose"), desk.rows("NODES LIMIT 2 | RETURN name, dose"));
    }
    assert_eq!(desk.read("r.csv"), "name,dose\n'=cmd(),1.5\nAsthma,-2.0\n");
    assert_eq!(
        desk.read("r.jsonl"),
        "{\"name\":\"=cmd()\",\"dose\":1.5}\n{\"name\":\"Asthma\",\"dose\":-2.0}\n"
    );
}

#[test]
fn a_drawing_holds_the_rows_and_what_led_to_them_as_inert_text() {
    let desk = Desk::with(&[]);
    assert_eq!(
        desk.rows(&format!("{GRAPH}; NEIGHBORS OF '007' | EXPORT TO '%/g.html'")),
        json!([{"nodes": 2, "edges": 1}])
    );
    let page = desk.read("g.html");
    assert_mentions(&page, &["\\u003c/script>\\u003cb>bold", "treats"]);
    assert!(!page.contains("<b>") && !page.contains("://"));
    desk.fails("NODES | COUNT | EXPORT TO '%/g.html'", &["counts"]);
}

#[test]
fn a_failed_export_leaves_the_earlier_file_and_nothing_else() {
    let desk = Desk::with(&[("out/g.graphml", "earlier")]);
    desk.fails(
        &format!("{GRAPH}; PUT NODE '\\u0001'; EXPORT TO '%/out/g.graphml'"),
        &["g.graphml", "JSON Lines"],
    );
    desk.fails("EXPORT TO '%/out/g.xls'", &[".jsonl"]);
    desk.fails("EXPORT TO '%/nowhere/g.csv'", &["folder does not exist"]);
    assert_eq!(desk.read("out/g.graphml"), "earlier");
    assert_eq!(std::fs::read_dir(desk.path("out")).unwrap().count(), 1);
}

#[test]
fn parallel_edges_come_back_from_every_format() {
    let desk = Desk::with(&[
        ("n.csv", "id\na\nb\n"),
        ("e.csv", "source,target,n\na,b,1\na,b,1\na,b,2\nb,a,\nb,a,\n"),
    ]);
    desk.run("IMPORT NODES FROM '%/n.csv' EDGES FROM '%/e.csv'");
    for name in ["g.jsonl", "g.csv", "g.parquet", "g.graphml"] {
        assert_eq!(desk.rows(&format!("EXPORT TO '%/{name}'")), json!([{"nodes": 2, "edges": 5}]));
        let copy = Desk::with(&[]);
        copy.db.import().graph(desk.path(name)).run().unwrap();
        assert_eq!(copy.graph(), desk.graph(), "{name}");
    }
}

#[test]
fn a_graph_of_rows_keeps_to_their_return_and_their_where() {
    let desk = Desk::with(&[]);
    desk.run(
        "PUT NODE 'a' {name: 'Ann', pay: 'secret-pay', open: true}; PUT NODE 'c' {name: 'Cat', open: true};
         PUT NODE 'b' {name: 'secret-name', text: 'secret-text'};
         PUT EDGE 'a' knows 'b' {id: 1, note: 'plain'}; PUT EDGE 'a' knows 'b' {id: 2, note: 'secret-note'};
         PUT EDGE 'b' knows 'c'",
    );
    for (pipeline, shown, hidden) in [
        ("NODES 'a', 'c' | RETURN id, name", "Ann", "secret"),
        ("NODES | RETURN id, open", "knows", "secret"),
        ("NODES | RETURN *", "secret-pay", "nothing"),
        ("EDGES | RETURN source, target", "knows", "secret"),
        ("NEIGHBORS OF 'a' HOPS 2 WHERE open = true", "Cat", "secret"),
        ("NEIGHBORS OF 'a' WHERE edge.id = 1", "secret-text", "secret-note"),
    ] {
        for name in ["g.graphml", "g.html"] {
            desk.run(&format!("{pipeline} | EXPORT TO '%/{name}'"));
            let file = desk.read(name);
            assert!(file.contains(shown) && !file.contains(hidden), "{pipeline}: {file}");
        }
    }
}

#[test]
fn exported_evidence_holds_nothing_of_a_document_outside_the_where() {
    let desk = Desk::with(&[]);
    desk.run(
        "EXTRACT TEXT 'Odile Varnish films in Port Fennick. Tobbin Quell hired Odile Varnish.' AS 'a' {team: 'x', title: 'Odile Varnish'};
         EXTRACT TEXT 'Tobbin Quell is a producer in Skerrow.' AS 'b' {team: 'x', title: 'Tobbin Quell'};
         EXTRACT TEXT 'Tobbin Quell blackmails Odile Varnish.' AS 'hidden' {team: 'y'}",
    );
    for statement in [
        "ASK 'Where does the producer who hired Odile Varnish live?' WHERE team = 'x'",
        "NODES TYPE chunk WHERE team = 'x' | NEIGHBORS",
    ] {
        desk.run(&format!("{statement} | EXPORT TO '%/g.graphml'"));
        let file = desk.read("g.graphml");
        assert!(file.contains("Tobbin") && !file.contains("blackmail") && !file.contains("hidden"), "{file}");
    }
}

#[test]
fn an_export_does_not_replace_what_the_graph_was_read_from() {
    let (nodes, notes) = ("id,built\nb1,1962\n", "{\"text\": \"A mill.\"}\n");
    let desk = Desk::with(&[("n.csv", nodes), ("docs/notes.jsonl", notes)]);
    desk.run(
        "IMPORT NODES FROM '%/n.csv'; EXTRACT FROM '%/docs'; EXPORT TO '%/out.csv'; EXPORT TO '%/out.csv'",
    );
    desk.fails("NODES | RETURN id | EXPORT TO '%/docs/../n.csv'", &["n.csv", "another name"]);
    desk.fails("EXPORT TO '%/docs/notes.jsonl'", &["notes.jsonl", "another name"]);
    assert_eq!([desk.read("n.csv"), desk.read("docs/notes.jsonl")], [nodes, notes]);

    let desk = Desk::with(&[("docs/notes.jsonl", notes), ("more.jsonl", notes)]);
    desk.run(
        "EXTRACT FROM '%/docs', '%/more.jsonl' AS 'mill'; EXPORT TO '%/docs/g.csv'; EXPORT TO '%/docs/g.csv'",
    );
    desk.fails("EXPORT TO '%/docs/notes.jsonl'", &["notes.jsonl", "another name"]);
    desk.fails("EXPORT TO '%/more.jsonl'", &["more.jsonl", "another name"]);
    desk.run("FORGET SOURCE 'mill'; EXPORT TO '%/more.jsonl'");
}

#[test]
fn a_stored_format_is_for_names_that_do_not_say() {
    let desk = Desk::with(&[]);
    desk.run("PUT NODE 'a'; SET format = 'csv'; EXPORT TO '%/g.jsonl'; EXPORT TO '%/g.dump'");
    desk.run("EXPORT TO '%/told.jsonl' WITH format = 'csv'; IMPORT FROM '%/g.jsonl'");
    assert_eq!(
        ["g.jsonl", "g.dump", "told.jsonl"].map(|name| desk.read(name).starts_with('{')),
        [true, false, false]
    );
}
