//! The algorithms on random graphs, beside their plain definitions.

use std::collections::BTreeSet;

use clewdb::{Database, Output};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;
use tempfile::TempDir;

const NODES: usize = 12;

/// A source, a target and a weight. Loops and parallel edges are common.
type Edge = (usize, usize, u8);

fn edges() -> impl Strategy<Value = Vec<Edge>> {
    vec((0..NODES, 0..NODES, 0..6_u8), 1..30)
}

fn load(nodes: usize, edges: &[Edge]) -> (Database, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let db = Database::open(folder.path()).unwrap();
    let mut script = String::from_iter((0..nodes).map(|node| format!("PUT NODE '{node}';")));
    for (id, (source, target, weight)) in edges.iter().enumerate() {
        script += &format!("PUT EDGE '{source}' to '{target}' {{id: {id}, w: {weight}}};");
    }
    db.query(&format!("SET sync = false; BEGIN; {script} COMMIT"), &[]).unwrap();
    (db, folder)
}

/// A column's numbers by node; 0 for a node with no row.
fn by_node(output: &Output, column: &str, nodes: usize) -> Vec<f64> {
    let mut values = vec![0.0; nodes];
    for row in output.rows() {
        values[row["id"].as_str().unwrap().parse::<usize>().unwrap()] = row[column].as_f64().unwrap();
    }
    values
}

fn both_ways(edges: &[Edge]) -> Vec<Edge> {
    edges
        .iter()
        .flat_map(|&(source, target, weight)| [(source, target, weight), (target, source, weight)])
        .collect()
}

/// The least cost of reaching each node from `start` in at most `hops`.
fn costs(edges: &[Edge], start: usize, hops: usize) -> Vec<Option<u32>> {
    let mut costs = vec![None; NODES];
    costs[start] = Some(0);
    for _ in 0..hops {
        let before = costs.clone();
        for &(source, target, weight) in edges {
            let through = before[source].map(|cost| cost + u32::from(weight));
            costs[target] = costs[target].into_iter().chain(through).min();
        }
    }
    costs
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn pagerank_is_what_one_more_step_leaves_unchanged(edges in edges()) {
        let (db, _folder) = load(NODES, &edges);
        let unweighted = Vec::from_iter(edges.iter().map(|&(source, target, _)| (source, target, 1)));
        for (clauses, arcs, starts) in [
            ("", unweighted, 0..NODES),
            ("WEIGHT w FROM '0', '1'", edges.clone(), 0..2),
            ("WEIGHT w BOTH", both_ways(&edges), 0..NODES),
        ] {
            let scores = by_node(&db.query(&format!("PAGERANK {clauses}"), &[]).unwrap(), "score", NODES);
            let mut next = [0.0; NODES];
            for &(source, target, weight) in arcs.iter().filter(|arc| arc.2 > 0) {
                let leaving: f64 = arcs.iter().filter(|arc| arc.0 == source).map(|arc| f64::from(arc.2)).sum();
                next[target] += 0.85 * scores[source] * f64::from(weight) / leaving;
            }
            let restarting = (1.0 - next.iter().sum::<f64>()) / starts.len() as f64;
            for node in 0..NODES {
                let expected = next[node] + if starts.contains(&node) { restarting } else { 0.0 };
                prop_assert!((scores[node] - expected).abs() < 1e-8, "{clauses}");
            }
        }
    }

    #[test]
    fn nodes_share_a_component_if_each_reaches_the_other(edges in edges()) {
        let (db, _folder) = load(NODES, &edges);
        for (statement, arcs) in [("COMPONENTS", both_ways(&edges)), ("COMPONENTS STRONG", edges.clone())] {
            let components = by_node(&db.query(statement, &[]).unwrap(), "component", NODES);
            let reached = Vec::from_iter((0..NODES).map(|start| costs(&arcs, start, NODES)));
            for (a, b) in (0..NODES).flat_map(|a| (0..NODES).map(move |b| (a, b))) {
                prop_assert_eq!(components[a] == components[b], reached[a][b].and(reached[b][a]).is_some());
            }
        }
    }

    #[test]
    fn a_weighted_path_has_the_least_cost_within_its_hops(edges in edges(), hops in 1..5_usize) {
        let (db, _folder) = load(NODES, &edges);
        for (clauses, arcs, hops) in [
            ("OUT".to_owned(), edges.clone(), NODES),
            ("IN".to_owned(), Vec::from_iter(edges.iter().map(|&(from, to, weight)| (to, from, weight))), NODES),
            (format!("OUT HOPS {hops}"), edges.clone(), hops),
            (format!("HOPS {hops}"), both_ways(&edges), hops),
        ] {
            for (end, cost) in costs(&arcs, 0, hops).into_iter().enumerate() {
                let statement = format!("PATH FROM '0' TO '{end}' WEIGHT w {clauses} | RETURN id, cost, edge.w");
                let path = db.query(&statement, &[]).unwrap();
                let found = path.rows().last().and_then(|row| row["cost"].as_f64());
                prop_assert_eq!(found, cost.map(f64::from));
                let sum: f64 = path.rows().filter_map(|row| row["edge.w"].as_f64()).sum();
                prop_assert!(sum == found.unwrap_or(0.0) && path.rows().len() <= hops + 1);
                let distinct = BTreeSet::from_iter(path.rows().map(|row| row["id"].to_string()));
                prop_assert_eq!(distinct.len(), path.rows().len());
            }
        }
    }

    #[test]
    fn communities_are_connected_and_the_same_on_each_run(edges in edges()) {
        let (db, _folder) = load(NODES, &edges);
        let output = db.query("COMMUNITIES WEIGHT w", &[]).unwrap();
        prop_assert_eq!(&output, &db.query("COMMUNITIES WEIGHT w", &[]).unwrap());
        let communities = by_node(&output, "community", NODES);
        let mut inner = both_ways(&edges);
        inner.retain(|&(source, target, weight)| weight > 0 && communities[source] == communities[target]);
        for start in 0..NODES {
            for (end, cost) in costs(&inner, start, NODES).into_iter().enumerate() {
                prop_assert_eq!(cost.is_some(), communities[start] == communities[end]);
            }
        }
    }
}

#[test]
fn each_clique_of_a_ring_is_a_community() {
    let mut edges = Vec::new();
    for first in (0..40).step_by(5) {
        edges.extend((first..first + 5).flat_map(|a| (first..a).map(move |b| (a, b, 1))));
        edges.push((first, (first + 6) % 40, 1));
    }
    let (db, _folder) = load(40, &edges);
    for seed in 0..5 {
        let output = db.query(&format!("COMMUNITIES WITH seed = {seed}"), &[]).unwrap();
        assert_eq!(
            by_node(&output, "community", 40),
            Vec::from_iter((0..40).map(|node| f64::from(node / 5 + 1)))
        );
    }
}

#[test]
fn the_schema_tool_says_what_the_documents_are_about() {
    let (db, _folder) = load(0, &[]);
    for (id, text) in [("a", "The night ferry is late."), ("b", "The night ferry is full.")] {
        db.query(
            "EXTRACT TEXT $text AS $id {date: '2024-03-05'}",
            &[("text", text.into()), ("id", id.into())],
        )
        .unwrap();
    }
    let schema = db.call_tool("schema", &json!({}).to_string()).unwrap();
    let topics = "The topics of 2 documents, with counts:\n\"night ferry\" (2, 2024-03-05), as in \"a\"";
    assert!(schema.ends_with(topics), "{schema}");
}
