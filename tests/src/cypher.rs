//! Cypher's shortcuts and indexes change no result: each is held to a plain search of random graphs.

use clewdb::{Code, Database, Direction, Options};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

const NODES: usize = 5;

/// Source, type and target.
type Edge = (usize, usize, usize);

fn open() -> (tempfile::TempDir, Database) {
    let folder = tempfile::tempdir().unwrap();
    let db = Options::new().open(folder.path().join("db")).unwrap();
    db.query("SET sync = false", &[]).unwrap();
    (folder, db)
}

fn rows(db: &Database, query: &str) -> Vec<Value> {
    let output = db.query(query, &[]).unwrap_or_else(|error| panic!("{query}: {error}"));
    output.rows().map(|row| json!(row.values())).collect()
}

fn sorted(mut rows: Vec<Value>) -> Vec<Value> {
    rows.sort_by_key(Value::to_string);
    rows
}

/// Every path of up to `most` edges that uses no edge twice, as its nodes and its edges' types.
fn paths(edges: &[Edge], is_undirected: bool, most: usize) -> Vec<(Vec<usize>, Vec<usize>)> {
    let mut open = Vec::from_iter((0..NODES).map(|node| (vec![node], Vec::new())));
    let mut all = Vec::new();
    while let Some((nodes, used)) = open.pop() {
        let last = nodes[nodes.len() - 1];
        for (at, &(source, _, target)) in
            edges.iter().enumerate().filter(|(at, _)| !used.contains(at) && used.len() < most)
        {
            if source == last || is_undirected && target == last {
                open.push(([&nodes[..], &[source + target - last]].concat(), [&used[..], &[at]].concat()));
            }
        }
        all.push((nodes, used.iter().map(|&at| edges[at].1).collect()));
    }
    all
}

fn check_patterns(db: &Database, edges: &[Edge], is_undirected: bool) {
    let head = if is_undirected { "" } else { ">" };
    let all = paths(edges, is_undirected, edges.len());
    let ends = |keeps: &dyn Fn(&[usize], &[usize]) -> bool| {
        let kept = all.iter().filter(|(nodes, types)| keeps(nodes, types));
        sorted(kept.map(|(nodes, _)| json!([nodes[0], nodes[nodes.len() - 1]])).collect())
    };
    let check = |query: &str, expected: &[Value]| {
        let query = query.replace('»', head);
        assert_eq!(sorted(rows(db, &query)), expected, "{query}");
    };
    for (length, range) in
        [("*", 1..=99), ("*0..2", 0..=2), ("*1..2", 1..=2), ("*1..3", 1..=3), ("*2..3", 2..=3)]
    {
        let mut expected = ends(&|_, types| range.contains(&types.len()));
        check(&format!("MATCH (a)-[{length}]-»(b) RETURN a.n, b.n"), &expected);
        expected.dedup();
        check(&format!("MATCH (a)-[{length}]-»(b) RETURN DISTINCT a.n, b.n"), &expected);
    }
    let two = ends(&|nodes, types| types.len() == 2 && nodes[2] % 2 == 1);
    check("MATCH (a)--»()--»(b:Odd) RETURN a.n, b.n", &two);
    check("MATCH ()--»()--»(:Odd) RETURN count(*)", &[json!([two.len()])]);
    check(
        "MATCH (a)-[:T0*1..2]-»()--»(b) RETURN a.n, b.n",
        &ends(&|_, types| matches!(types, [0, _] | [0, 0, _])),
    );
    check(
        "MATCH (a)-[:T0]-»()-[:T0]-»()-[:T0]-»(a) RETURN a.n, a.n AS m",
        &ends(&|nodes, types| types == [0; 3] && nodes[0] == nodes[3]),
    );
    for (condition, least, only_type) in
        [("true", 1, None), ("length(p) > 1", 2, None), ("all(e IN r WHERE type(e) = 'T0')", 1, Some(0))]
    {
        let passes = |(nodes, types): &&(Vec<usize>, Vec<usize>)| {
            types.len() >= least
                && nodes[0] != nodes[types.len()]
                && only_type.is_none_or(|only| types.iter().all(|&one| one == only))
        };
        let passing = Vec::from_iter(all.iter().filter(passes).map(|(nodes, _)| nodes));
        let is_shortest = |ours: &&Vec<usize>| {
            passing
                .iter()
                .all(|other| (other[0], other.last()) != (ours[0], ours.last()) || other.len() >= ours.len())
        };
        let shortest = Vec::from_iter(passing.iter().copied().filter(is_shortest));
        let query = |which| format!("MATCH p = {which}((a)-[r*]-»(b)) WHERE {condition} RETURN");
        check(
            &(query("allShortestPaths") + " [x IN nodes(p) | x.n]"),
            &sorted(shortest.iter().map(|nodes| json!([nodes])).collect()),
        );
        let mut lengths =
            sorted(shortest.iter().map(|nodes| json!([nodes[0], nodes.last(), nodes.len() - 1])).collect());
        lengths.dedup();
        check(&(query("shortestPath") + " a.n, b.n, length(p)"), &lengths);
    }
}

const VALUES: [&str; 12] = [
    "null",
    "1",
    "1.0",
    "-2.5",
    "9007199254740993",
    "9007199254740992",
    "'a'",
    "'ab'",
    "'a\\u0000b'",
    "''",
    "true",
    "[1]",
];

/// One write, as a statement.
fn write(kind: usize, node: usize, value: &str, file: &std::path::Path) -> String {
    match kind {
        0 => format!("PUT NODE 'n{node}' TYPE t {{x: {value}}}"),
        1 => format!("PUT NODE 'n{node}' TYPE other, t {{X: {value}}}"),
        2 => format!("MERGE (n {{id: 'n{node}'}}) SET n:t, n.x = {value}, n.name = {value}"),
        3 => format!("MATCH (n {{id: 'n{node}'}}) REMOVE n:t"),
        4 => format!("MATCH (n {{id: 'n{node}'}}) DELETE n"),
        _ => {
            std::fs::write(
                file,
                format!(r#"{{"id": "n{node}", "type": "t", "x": {}}}"#, value.replace('\'', "\"")),
            )
            .unwrap();
            format!("IMPORT NODES FROM {file:?}")
        }
    }
}

fn lookups(db: &Database) -> Vec<(String, Vec<Value>)> {
    let mut queries = Vec::new();
    for field in ["x", "name"] {
        for value in VALUES {
            for test in ["=", "<", ">="] {
                queries.push(format!("MATCH (n:t) WHERE n.{field} {test} {value} RETURN n.id"));
                if field == "x" || value.starts_with('\'') {
                    queries.push(format!("NODES TYPE t WHERE {field} {test} {value}"));
                }
            }
        }
        queries.push(format!("MATCH (n:t) WHERE n.{field} STARTS WITH 'a' RETURN n.id"));
        for (way, limit) in [("", 1), ("", 3), ("DESC", 1), ("DESC", 3)] {
            queries.push(format!("MATCH (n:t) RETURN n.id ORDER BY n.{field} {way}, n.id LIMIT {limit}"));
            queries.push(format!("NODES TYPE t | ORDER BY {field} {way} | LIMIT {limit}"));
        }
    }
    queries.into_iter().map(|query| (query.clone(), rows(db, &query))).collect()
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn patterns_give_the_paths_that_a_plain_search_finds(edges in vec((0..NODES, 0..2usize, 0..NODES), 0..8)) {
        let (_folder, db) = open();
        let nodes = (0..NODES).map(|n| format!("(n{n}{} {{n: {n}}})", ["", ":Odd", ":Even", ":Prime:Odd", ""][n]));
        let created = edges.iter().map(|(source, kind, target)| format!("(n{source})-[:T{kind}]->(n{target})"));
        db.query(&format!("CREATE {}", Vec::from_iter(nodes.chain(created)).join(", ")), &[]).unwrap();
        check_patterns(&db, &edges, false);
        check_patterns(&db, &edges, true);
    }

    #[test]
    fn an_index_changes_no_result(writes in vec((0..6usize, 0..8usize, 0..VALUES.len()), 1..16)) {
        let (folder, db) = open();
        db.query("CREATE INDEX x FOR (n:t) ON (n.x)", &[]).unwrap();
        for (kind, node, value) in writes {
            db.query(&write(kind, node, VALUES[value], &folder.path().join("node.jsonl")), &[]).unwrap();
        }
        db.query("CREATE INDEX name FOR (n:t) ON (n.name); CHECK", &[]).unwrap();
        let indexed = lookups(&db);
        db.query("DROP INDEX x; DROP INDEX name; CHECK", &[]).unwrap();
        for (with, without) in indexed.into_iter().zip(lookups(&db)) {
            prop_assert_eq!(with, without);
        }
    }
}

#[test]
fn every_front_end_gives_the_same_rows() {
    let (_folder, db) = open();
    db.query(include_str!("../scripts/medicine.clew"), &[]).unwrap();
    let expected = ["salbutamol", "budesonide"];
    let pipe = "NEIGHBORS OF 'asthma' IN VIA treats TYPE drug WHERE year - 1900 > 0 | RETURN id";
    let cypher = "MATCH ({id: 'asthma'})<-[:treats]-(d:drug) WHERE d.year - 1900 > 0 RETURN d.id";
    let both = "NODES 'asthma' | MATCH (node)<-[:treats]-(d) RETURN d | WHERE year > 1900 | RETURN id";
    for query in [pipe, cypher, both] {
        assert_eq!(rows(&db, query), expected.map(|id| json!([id])), "{query}");
        let shown = db.call_tool("query", &json!({"statement": query}).to_string()).unwrap();
        assert_eq!(
            Vec::from_iter(shown.lines().skip(1)),
            expected.map(|id| json!([id]).to_string()),
            "{query}"
        );
    }
    let typed = db.neighbors(["asthma"]).direction(Direction::In).via(["treats"]).types(["drug"]);
    let hits = typed.filter("year - $start > 0", &[("start", 1900.into())]).run().unwrap();
    assert_eq!(Vec::from_iter(hits.iter().map(|hit| &hit.id)), expected);
}

#[test]
fn the_query_tool_runs_no_cypher_that_writes() {
    let (_folder, db) = open();
    for statement in ["CREATE ()", "NODES | WITH node DETACH DELETE node", "CREATE INDEX FOR (n:t) ON (n.x)"]
    {
        let error = db.call_tool("query", &json!({"statement": statement}).to_string()).unwrap_err();
        assert_eq!(error.code(), Code::ReadOnly, "{statement}");
    }
}

#[test]
fn a_long_or_deep_query_runs_or_is_refused() {
    let (_folder, db) = open();
    db.query("UNWIND range(0, 2999) AS n MERGE (a {id: toString(n)}) MERGE (b {id: toString(n + 1)}) CREATE (a)-[:next]->(b)", &[]).unwrap();
    let count =
        |query: String| db.query(&query, &[]).map(|output| output.rows().len()).map_err(|error| error.code());
    assert_eq!(count("MATCH ({id: '0'})-[*]->(b) RETURN b.id".to_owned()), Ok(3000));
    assert_eq!(count(format!("RETURN {}true", "1 = 2 OR ".repeat(5000))), Ok(1));
    assert_eq!(count(format!("WITH 1 AS a {} RETURN a", "WITH a + 1 AS a ".repeat(1900))), Ok(1));
    assert_eq!(count(format!("WITH 1 AS a {} RETURN a", "WITH a + 1 AS a ".repeat(2100))), Err(Code::Limit));
    assert_eq!(count(format!("WITH 1 AS a RETURN {}1", "a + ".repeat(250))), Ok(1));
    assert_eq!(
        count(format!("RETURN {}1{}", "[x IN ".repeat(60), ", 1]".repeat(60))),
        Err(Code::UnknownField)
    );
    assert_eq!(count(format!("RETURN {}true{}", "EXISTS { RETURN ".repeat(60), " }".repeat(60))), Ok(1));
    for deep in [
        format!("RETURN {}1", "1 + ".repeat(5000)),
        format!("RETURN {}true", "NOT ".repeat(5000)),
        format!("RETURN {}1{}", "CASE WHEN true THEN ".repeat(5000), " END".repeat(5000)),
    ] {
        assert_eq!(count(deep), Err(Code::Limit));
    }
}
