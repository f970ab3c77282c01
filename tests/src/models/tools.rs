//! What each tool shows, and what it refuses.

use clewdb::Code;

use super::*;

impl Lab {
    /// What a model would be shown.
    fn call(&self, tool: &str, arguments: Json) -> String {
        self.db.call_tool(tool, &arguments.to_string()).unwrap_or_else(|error| format!("Error: {error}"))
    }
}

/// A hub with 150 edges that leave it and 30 that enter.
fn hub() -> Lab {
    let spoke = |n: usize| {
        let edge = if n < 150 { format!("'hub' has 'n{n}'") } else { format!("'n{n}' likes 'hub'") };
        format!("PUT NODE 'n{n}' TYPE spoke {{text: 'word{n} {}'}}; PUT EDGE {edge};", "filler ".repeat(40))
    };
    Lab::on(
        &format!("BEGIN; PUT NODE 'hub'; {} COMMIT", String::from_iter((0..180).map(spoke))),
        Server::script([]),
    )
}

#[test]
fn observations_name_nodes_edges_and_their_direction() {
    let lab = Lab::script([]);
    assert_eq!(
        lab.call("search", json!({"query": "airways", "node_types": "disease", "limit": "1"})),
        r#"The best 1 for "airways"; more match:
id="asthma" type=disease name="Asthma" text="Inflamed airways narrow, and the airways fill with mucus.""#
    );
    assert_eq!(
        lab.call("neighbors", json!({"node": "copd", "query": "bronchodilator"})),
        r#"id="copd" type=disease name="COPD" has 2 neighbors, best matches first (-x-> leaves it, <-x- enters it):
<-treats{"line":2}- id="salbutamol" type=drug name="Salbutamol" text="A short-acting bronchodilator."
-causes-> id="wheeze" type=symptom name="Wheeze""#
    );
    assert_eq!(
        lab.call("read", json!({"nodes": ["aspirin"]})),
        r#"1 node:
id="aspirin" type=drug name="Aspirin" properties={"year":1899} text="Relieves pain and fever."
Its edges: out -treats-> disease (1), out -worsens-> disease (1)."#
    );
    assert_eq!(
        lab.call("query", json!({"statement": "NODES TYPE drug WHERE year > 1900 | RETURN id, year"})),
        "2 rows of [\"id\",\"year\"]:\n[\"salbutamol\",1969]\n[\"budesonide\",1981]"
    );
    assert!(lab.call("schema", json!({})).contains("\ndrug (3), with properties forms, year\n"));
    assert!(
        lab.call("explore", json!({"question": "What worsens asthma?"}))
            .contains("Aspirin -worsens-> Asthma")
    );
}

#[test]
fn explore_and_ask_take_a_limit_and_a_filter() {
    let lab = Lab::on(&format!("{TEAMS}; SET answerer = evidence"), Server::script([]));
    for tool in ["explore", "ask"] {
        let call = |mut arguments: Json| {
            arguments["question"] = json!("Wenna Thrupp pager");
            let shown = lab.call(tool, arguments);
            ["Mondays", "Casimir"].map(|word| shown.contains(word))
        };
        assert_eq!(call(json!({})), [true, true]);
        assert_eq!(call(json!({"filter": "team = 'infra'"})), [true, false]);
        assert_eq!(call(json!({"limit": 1})).iter().filter(|&&shown| shown).count(), 1);
        assert!(lab.call(tool, json!({"question": "pager", "limit": 101})).contains("from 1 to 100"));
    }
}

#[test]
fn a_large_neighbourhood_says_how_to_narrow_and_its_pages_miss_nothing() {
    let lab = hub();
    let first = lab.call("neighbors", json!({"node": "hub"}));
    assert!(first.starts_with(r#"id="hub" has 180 neighbors, showing 1-20"#), "{first}");
    assert!(first.contains("Its edges: out -has-> spoke (150), in <-likes- spoke (30)."), "{first}");
    let ranked = lab.call("neighbors", json!({"node": "hub", "direction": "in", "query": "word177"}));
    assert!(ranked.contains("has 30 such") && ranked.contains("it):\n<-likes- id=\"n177\""), "{ranked}");

    let (mut offset, mut rows) = (Some("0".to_owned()), Vec::new());
    while let Some(from) = offset {
        let page = lab.call("neighbors", json!({"node": "hub", "limit": 1000, "offset": from}));
        assert!(page.len() <= 9000);
        rows.extend(page.lines().filter(|line| line.contains("text=")).map(str::to_owned));
        offset = page.split_once("offset=").map(|(_, next)| next.trim_end_matches('.').to_owned());
    }
    assert_eq!((rows.len(), std::collections::HashSet::<_>::from_iter(&rows).len()), (180, 180));
}

#[test]
fn every_call_has_a_size_and_a_time_limit() {
    let (lab, long) = (hub(), "long \"words\"\n".repeat(4000));
    lab.db
        .put_node(clewdb::Node::new("tome").with_name(&*long).with_text(&*long).with_property("p", &*long))
        .unwrap();
    lab.run("SET tool_tokens = 200, answerer = evidence");
    for (tool, arguments) in [
        ("search", json!({"query": "long filler", "limit": 30})),
        ("neighbors", json!({"node": "hub"})),
        ("neighbors", json!({"node": long})),
        ("read", json!({"nodes": ["tome", "hub"]})),
        ("query", json!({"statement": "NODES 'tome' | RETURN *"})),
        ("query", json!({"statement": format!("NODES {}", json!(long[..9000]))})),
        ("explore", json!({"question": "long words"})),
        ("ask", json!({"question": "long words"})),
    ] {
        let shown = lab.call(tool, arguments);
        assert!((40..=600).contains(&shown.len()), "{tool}: {shown}");
    }
    assert!(lab.call("search", json!({"query": long.repeat(2)})).contains("limit of 64 KiB"));
    lab.run("SET tool_time_limit = 0.000001");
    let stopped = lab.call("query", json!({"statement": "NODES | NEIGHBORS HOPS 1..9"}));
    assert!(stopped.contains("time limit") && stopped.contains("tool_time_limit"), "{stopped}");
}

#[test]
fn a_wrong_name_comes_back_with_the_nearest_valid_ones() {
    let lab = Lab::script([]);
    for (tool, arguments, help) in [
        ("neighbours", json!({}), "did you mean neighbors?"),
        ("select", json!({"nodes": ["copd"]}), "there is no tool"),
        ("neighbors", json!({"node": "COPD"}), r#"nearest: id="copd" type=disease"#),
        ("neighbors", json!({"node": "copd", "edge_types": ["treat"]}), "Valid: causes, treats, worsens"),
        ("neighbors", json!({"node": "copd", "direction": "up"}), "takes one of both, out, in"),
        ("neighbors", json!({"node": "copd", "node_type": "drug"}), "did you mean node_types?"),
        ("search", json!({"query": "x", "node_types": ["Drugs"]}), "did you mean drug?"),
        ("search", json!({"query": "x", "limit": -1}), "whole number"),
        ("query", json!({"statement": " SELECT * FROM drug"}), "a pipeline begins with SEARCH"),
        ("read", json!({"nodes": []}), "cannot be empty"),
        (
            "query",
            json!({"statement": "NODES | NEIGHBORS VIA treat"}),
            r#"at `treat`; did you mean "treats"?"#,
        ),
    ] {
        let shown = lab.call(tool, arguments);
        assert!(shown.starts_with("Error: ") && shown.contains(help), "{shown}");
    }
    let empty = lab.call("neighbors", json!({"node": "copd", "edge_types": ["treats"], "direction": "out"}));
    assert!(empty.contains("0 such neighbors") && empty.contains("in <-treats- drug (1)"), "{empty}");
}

#[test]
fn query_writes_nothing_touches_no_file_and_calls_no_model() {
    let lab = Lab::script([]);
    let file = lab.folder.path().join("out.jsonl");
    for statement in [
        "NODES | DELETE",
        "NODES | UPDATE {a: 1}",
        "NODES; DELETE NODE 'copd'",
        "SET top_k = 1",
        "BEGIN",
        "NODES | EXPORT TO FILE",
        "EXPORT TO FILE",
        "BACKUP TO FILE",
        "IMPORT FROM FILE",
        "EVAL SEARCH ON FILE",
        "ASK 'asthma'",
        "(NODES) UNION (EXPLORE 'asthma' WITH policy = llm)",
    ] {
        let arguments = json!({"statement": statement.replace("FILE", &json!(file).to_string())});
        let error = lab.db.call_tool("query", &arguments.to_string()).unwrap_err();
        assert!(matches!(error.code(), Code::ReadOnly | Code::InvalidArgument), "{statement}: {error}");
    }
    lab.run("SET policy = llm, ranking = dense");
    assert!(lab.call("query", json!({"statement": "EXPLORE 'What treats asthma?'"})).contains("salbutamol"));
    assert_eq!(
        (lab.run("NODES | COUNT")["rows"][0]["count"].as_u64(), file.exists(), lab.calls()),
        (Some(8), false, 0)
    );
}

#[test]
fn an_exact_name_or_id_comes_first_and_the_schema_shows_which_way_an_edge_points() {
    let graph =
        "PUT NODE 'c' {name: 'Cell', text: 'The smallest unit of life, of which all bodies are made.'};
        PUT NODE 'w' {name: 'Cell wall', text: 'Of a cell.'}; PUT NODE '$'; PUT EDGE 'w' part_of 'c'";
    let lab = Lab::on(graph, Server::script([]));
    assert_eq!(ids(&lab.run("SEARCH 'cell'")), ["w", "c"]);
    assert!(lab.call("search", json!({"query": "cell"})).contains("no more:\nid=\"c\""));
    assert!(lab.call("search", json!({"query": "$"})).ends_with("no more:\nid=\"$\""));
    assert!(
        lab.call("schema", json!({})).ends_with(r#"node -part_of-> node (1), as in "Cell wall" -> "Cell""#)
    );
    let reached = lab.call("query", json!({"statement": "NEIGHBORS OF 'c'"}));
    assert!(reached.starts_with("1 row:\nFrom \"c\":\n<-part_of- id=\"w\""), "{reached}");
    assert!(lab.call("query", json!({"statement": r#"NODES "cell""#})).contains(r#"nearest: id="c""#));
}
