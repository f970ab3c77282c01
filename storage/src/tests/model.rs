//! The plainest graph and the plainest BM25, and a comparison of everything that a view can say with them.

use std::collections::{BTreeMap, BTreeSet};

use crate::analyzer::{query_terms, term, words};
use crate::{Bm25, Direction, EdgeRef, Hop, Node, NodeRef, Properties, View};

#[derive(Clone, Default)]
pub struct Model {
    pub nodes: BTreeMap<String, Node>,
    /// Each pair's edges, from the oldest.
    pub edges: BTreeMap<(String, String, String), Vec<Properties>>,
}

fn terms_of(node: &Node) -> Vec<String> {
    let text = format!("{0} {0} {1}", node.name, node.text);
    let mut terms = Vec::new();
    words(&text, |word| terms.push(term(&text[word])));
    terms
}

impl Model {
    pub fn edge_count(&self) -> usize {
        self.edges.values().map(Vec::len).sum()
    }

    /// Each node's score, among the nodes of type `within` or all.
    fn scores(&self, query: &[String], Bm25 { k1, b }: Bm25, within: Option<&str>) -> BTreeMap<&str, f64> {
        let (k1, b) = (f64::from(k1), f64::from(b));
        let nodes = self.nodes.values().filter(|node| within.is_none_or(|kind| node.kind == kind));
        let docs: Vec<_> = nodes.map(|node| (node, terms_of(node))).collect();
        let score = |node: &Node, terms: &[String], term: &String| {
            let alike: Vec<_> = docs.iter().filter(|(other, _)| other.kind == node.kind).collect();
            let mean = alike.iter().map(|(_, terms)| terms.len() as f64).sum::<f64>() / alike.len() as f64;
            let n = docs.iter().filter(|(_, terms)| terms.contains(term)).count() as f64;
            let f = terms.iter().filter(|other| *other == term).count() as f64;
            let idf = (1.0 + (docs.len() as f64 - n + 0.5) / (n + 0.5)).ln();
            if f == 0.0 {
                0.0
            } else {
                idf * f * (k1 + 1.0) / (f + k1 * (1.0 - b + b * terms.len() as f64 / mean))
            }
        };
        docs.iter()
            .map(|(node, terms)| (&*node.id, query.iter().map(|term| score(node, terms, term)).sum()))
            .collect()
    }

    pub fn assert_graph(&self, view: &View) {
        let id = |node| view.head(node).unwrap().id.to_owned();
        let nodes = view.nodes(None).unwrap();
        assert_eq!(
            nodes.iter().map(|&node| id(node)).collect::<BTreeSet<_>>(),
            self.nodes.keys().cloned().collect()
        );
        assert_eq!(nodes.len(), self.nodes.len());
        for &node in &nodes {
            let (head, expected) = (view.head(node).unwrap(), &self.nodes[&id(node)]);
            assert_eq!(&view.node(node).unwrap(), expected);
            assert_eq!((head.name, view.node_kind_name(head.kind)), (&*expected.name, &*expected.kind));
            assert_eq!(view.find(head.id).unwrap(), Some(node));
            for (label, name) in view.node_kinds() {
                assert_eq!(view.has_label(node, label).unwrap(), expected.labels().any(|own| own == name));
            }
            self.assert_edges(view, node);
        }
        for (kind, name) in view.node_kinds() {
            let count = self.nodes.values().filter(|node| node.kind == name).count();
            assert_eq!(
                (view.node_count(kind).unwrap() as usize, view.nodes(Some(&[kind])).unwrap().len()),
                (count, count)
            );
        }
        let mut counts = BTreeMap::new();
        for ((source, kind, target), edges) in &self.edges {
            *counts.entry((&*self.nodes[source].kind, &**kind, &*self.nodes[target].kind)).or_default() +=
                edges.len() as u64;
        }
        let stored = view.edge_counts().unwrap().into_iter().map(|edges| {
            let (source, target) = (view.node_kind_name(edges.source), view.node_kind_name(edges.target));
            ((source, view.edge_kind_name(edges.kind), target), edges.count)
        });
        assert_eq!(stored.collect::<BTreeMap<_, _>>(), counts);
    }

    fn assert_edges(&self, view: &View, node: NodeRef) {
        let id = |node| view.head(node).unwrap().id.to_owned();
        let name =
            |edge: EdgeRef| (id(edge.source), view.edge_kind_name(edge.kind).to_owned(), id(edge.target));
        for edge in view.edges(node, Hop::default()).unwrap() {
            assert!(view.has_edge(edge).unwrap());
            let parallel = view.numbered(&[edge]).unwrap();
            let properties: Vec<_> = parallel.iter().map(|&edge| view.properties_of(edge).unwrap()).collect();
            assert_eq!(properties, self.edges[&name(edge)]);
            assert_eq!(view.edge_properties(edge).unwrap(), properties[0]);
        }
        let ends = |((source, _, target), edges): (&(String, String, String), &Vec<Properties>)| {
            edges.len() * (usize::from(*source == id(node)) + usize::from(*target == id(node)))
        };
        assert_eq!(view.degree(node, Hop::default()).unwrap(), self.edges.iter().map(ends).sum::<usize>());
        let (via, to) = (view.edge_kind("e0").map(|kind| [kind]), view.node_kind("k1").map(|kind| [kind]));
        for direction in [None, Some(Direction::Out), Some(Direction::In)] {
            for (via, to) in [(None, None), (via, None), (None, to), (via, to)] {
                let allowed = |(source, kind, target): &&(String, String, String)| {
                    let leads = |from: &str, other: &str| {
                        from == id(node) && (to.is_none() || self.nodes[other].kind == "k1")
                    };
                    (via.is_none() || kind == "e0")
                        && (direction != Some(Direction::In) && leads(source, target)
                            || direction != Some(Direction::Out) && leads(target, source))
                };
                let hop = Hop {
                    direction,
                    edge_kinds: via.as_ref().map(|k| &k[..]),
                    node_kinds: to.as_ref().map(|k| &k[..]),
                };
                let mut found: Vec<_> = view.edges(node, hop).unwrap().into_iter().map(name).collect();
                found.sort();
                assert_eq!(found, self.edges.keys().filter(allowed).cloned().collect::<Vec<_>>());
            }
        }
    }

    pub fn assert_search(&self, view: &View, query: &str, bm25: Bm25) {
        let (terms, nodes) = (query_terms(query), view.nodes(None).unwrap());
        let id = |node| view.head(node).unwrap().id;
        let assert_near = |score: f32, expected: f64| {
            assert!((f64::from(score) - expected).abs() < 1e-4, "{score} {expected}")
        };
        let (scorer, oracle) =
            (view.scorer(&view.search_terms(query).unwrap(), bm25).unwrap(), self.scores(&terms, bm25, None));
        let mut all: Vec<_> = nodes.iter().copied().zip(scorer.scores(&nodes).unwrap()).collect();
        all.iter().for_each(|&(node, score)| assert_near(score, oracle[id(node)]));

        // Pruning must give exactly the head of the full ranking.
        all.retain(|&(_, score)| score > 0.0);
        all.sort_by(|a, b| b.1.total_cmp(&a.1).then(id(a.0).cmp(id(b.0))));
        for kinds in [None, view.node_kind("k1").map(|kind| vec![kind])] {
            for k in [1, 3, usize::MAX] {
                let wanted =
                    |node| kinds.as_ref().is_none_or(|kinds| kinds.contains(&view.head(node).unwrap().kind));
                let expected: Vec<_> =
                    all.iter().copied().filter(|&(node, _)| wanted(node)).take(k).collect();
                let top = scorer.top(k, kinds.as_deref()).unwrap();
                assert_eq!(top.iter().map(|one| (one.node, one.score)).collect::<Vec<_>>(), expected);
            }
        }

        let (Some(kind), Some(first)) = (view.node_kind("k1"), terms.get(..1)) else { return };
        let (oracle, scores) = (
            self.scores(first, bm25, Some("k1")),
            view.term_scores(&first[0].clone().into(), kind, bm25).unwrap().scores,
        );
        assert_eq!(scores.len(), oracle.values().filter(|&&score| score > 0.0).count());
        scores.iter().for_each(|one| assert_near(one.score, oracle[id(one.node)]));
        let holds_all =
            |node: &Node| node.kind == "k1" && terms.iter().all(|term| terms_of(node).contains(term));
        let expected: Vec<_> = nodes.into_iter().filter(|&node| holds_all(&self.nodes[id(node)])).collect();
        assert_eq!(view.holding_all(&terms, Some(&[kind])).unwrap(), expected);
    }
}
