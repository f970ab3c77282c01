//! Random histories of writes, loads, rollbacks and reopenings, each checked against the model.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;

use super::model::Model;
use crate::{Bm25, Bulk, EdgeRef, Node, Properties, Store, Transaction};

#[derive(Clone, Debug)]
enum Write {
    PutNode(Node),
    PutNodes(Vec<Node>),
    DeleteNode(String),
    PutEdge((String, String, String), Properties),
    AddEdge((String, String, String), Properties),
    DeleteEdge((String, String, String)),
    DeleteFirstEdge((String, String, String)),
}

#[derive(Clone, Debug)]
enum Event {
    Commit(Vec<Write>),
    Rollback(Vec<Write>),
    Load { writes: Vec<Write>, replace_edges: bool },
    Compact,
    Reopen { drop_cache: bool },
}

const TEXT: &str = "((red|red|red|green|blue|fox|foxes|owl|the|Émile|银行) ){0,9}";

fn write() -> impl Strategy<Value = Write> {
    // Low ids come up more often, so they become hubs.
    let id = || (0..16, 0..16).prop_map(|(a, b): (i32, i32)| format!("n{}", a.min(b)));
    // Half the edges join a few nodes, so that they become parallel.
    let edge = move || prop_oneof![(id(), "e[01]", id()), ("n[01]", "e[01]", "n[01]")];
    let properties = || {
        proptest::option::of(0..3)
            .prop_map(|n| n.map(|n: i32| ("p".to_owned(), n.into())).into_iter().collect())
    };
    let labels = proptest::sample::subsequence(vec!["k0", "k1", "k2"], 0..3);
    let node = (id(), "k[01]", labels, "(owl|fox|)", TEXT, properties())
        .prop_map(|(id, kind, labels, name, text, properties)| {
            let extra_labels = labels.into_iter().filter(|label| *label != kind).map(String::from).collect();
            Node { id, kind, extra_labels, name, text, properties }
        })
        .boxed();
    prop_oneof![
        5 => node.clone().prop_map(Write::PutNode),
        1 => vec(node, 0..8).prop_map(Write::PutNodes),
        1 => id().prop_map(Write::DeleteNode),
        6 => (edge(), properties()).prop_map(|(edge, properties)| Write::AddEdge(edge, properties)),
        2 => edge().prop_map(Write::DeleteFirstEdge),
        6 => (edge(), properties()).prop_map(|(edge, properties)| Write::PutEdge(edge, properties)),
        2 => edge().prop_map(Write::DeleteEdge),
    ]
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        4 => vec(write(), 1..4).prop_map(Event::Commit),
        4 => vec(write(), 0..60).prop_map(Event::Commit),
        1 => vec(write(), 0..30).prop_map(Event::Rollback),
        3 => (vec(write(), 0..60), proptest::bool::weighted(0.3))
            .prop_map(|(writes, replace_edges)| Event::Load { writes, replace_edges }),
        1 => Just(Event::Compact),
        1 => any::<bool>().prop_map(|drop_cache| Event::Reopen { drop_cache }),
    ]
}

fn edge_ref(tx: &mut Transaction, (source, kind, target): &(String, String, String)) -> Option<EdgeRef> {
    let (source, target) = (tx.view().find(source).unwrap()?, tx.view().find(target).unwrap()?);
    Some(EdgeRef { source, kind: tx.edge_kind(kind).unwrap(), target })
}

fn apply(tx: &mut Transaction, model: &mut Model, write: Write) {
    match write {
        Write::PutNode(node) => {
            tx.put_node(&node).unwrap();
            model.nodes.insert(node.id.clone(), node);
        }
        Write::PutNodes(nodes) => {
            tx.put_nodes(&nodes, || true).unwrap();
            model.nodes.extend(nodes.into_iter().map(|node| (node.id.clone(), node)));
        }
        Write::DeleteNode(id) => {
            let (node, before) = (tx.view().find(&id).unwrap(), model.edge_count());
            assert_eq!(node.is_some(), model.nodes.remove(&id).is_some());
            model.edges.retain(|(source, _, target), _| *source != id && *target != id);
            assert_eq!(tx.delete_nodes(node.as_slice()).unwrap(), before - model.edge_count());
            tx.settle(|| true).unwrap();
        }
        Write::PutEdge(key, properties) => {
            let Some(edge) = edge_ref(tx, &key) else { return };
            assert_eq!(tx.add_edges(&[edge]).unwrap() == 0, model.edges.contains_key(&key));
            tx.set_edge_properties(edge, &properties).unwrap();
            model.edges.entry(key).or_insert_with(|| vec![Properties::new()])[0] = properties;
        }
        Write::AddEdge(key, properties) => {
            let Some(pair) = edge_ref(tx, &key) else { return };
            let edge = tx.add_parallel_edge(pair).unwrap();
            tx.set_properties_of(edge, &properties).unwrap();
            model.edges.entry(key).or_default().push(properties);
        }
        Write::DeleteFirstEdge(key) => {
            let Some(edges) = model.edges.get_mut(&key) else { return };
            let pair = edge_ref(tx, &key).unwrap();
            tx.delete_numbered_edges(&[tx.view().first_edge(pair).unwrap()]).unwrap();
            edges.remove(0);
            model.edges.retain(|_, edges| !edges.is_empty());
        }
        Write::DeleteEdge(key) => {
            let Some(edge) = edge_ref(tx, &key) else { return };
            assert_eq!(tx.view().has_edge(edge).unwrap(), model.edges.contains_key(&key));
            assert_eq!(tx.delete_edges(&[edge]).unwrap(), model.edges.remove(&key).unwrap_or_default().len());
        }
    }
}

fn load(store: &Store, model: &mut Model, writes: Vec<Write>, replace_edges: bool) {
    let mut bulk = Bulk::new(store.begin().unwrap(), replace_edges);
    let (nodes, edges) = (model.nodes.len(), model.edge_count());
    let mut rows = BTreeMap::<_, Vec<Properties>>::new();
    for write in writes {
        let (key, row) = match write {
            Write::PutNode(node) => {
                let number = bulk.node(&node).unwrap();
                assert_eq!(bulk.current(number).unwrap(), node);
                model.nodes.insert(node.id.clone(), node);
                continue;
            }
            Write::PutEdge(key, _) => (key, None),
            Write::AddEdge(key, properties) => (key, Some(properties)),
            _ => continue,
        };
        let [source, target] = [&key.0, &key.2].map(|id| {
            let node = model.nodes.entry(id.clone()).or_insert_with(|| Node::new(id));
            let number = bulk.find(id).unwrap().unwrap_or_else(|| bulk.node(node).unwrap());
            assert_eq!(&bulk.current(number).unwrap(), node);
            number
        });
        match &row {
            Some(properties) => bulk.edge(source, &key.1, target, properties).unwrap(),
            None => bulk.triple(source, &key.1, target).unwrap(),
        }
        rows.entry(key).or_default().extend(row);
    }
    for (key, rows) in rows {
        let edges = model.edges.entry(key).or_default();
        if replace_edges {
            edges.clear();
        }
        add_rows(edges, rows);
    }
    let loaded = bulk.finish(|_| true).unwrap();
    assert_eq!(loaded.new_nodes as usize, model.nodes.len() - nodes);
    assert_eq!(edges + loaded.new_edges as usize - loaded.replaced_edges as usize, model.edge_count());
}

/// No rows stand for a triple.
fn add_rows(edges: &mut Vec<Properties>, mut rows: Vec<Properties>) {
    if rows.is_empty() {
        rows.push(Properties::new());
    }
    rows.sort_by_key(Properties::is_empty);
    let mut unmatched = edges.clone();
    for row in rows {
        match unmatched.iter().position(|edge| *edge == row || row.is_empty()) {
            Some(at) => _ = unmatched.remove(at),
            None => edges.push(row),
        }
    }
}

proptest! {
    #![proptest_config(super::config(24))]

    #[test]
    fn any_history_gives_the_models_graph_and_scores(
        events in vec((event(), TEXT), 1..14), k1 in 0.0..3.0f32, b in 0.0..=1.0f32,
    ) {
        let folder = tempfile::tempdir().unwrap();
        let (mut store, mut model) = (Store::open(folder.path(), false).unwrap(), Model::default());
        store.begin().unwrap().commit().unwrap();
        let follower = Store::open(folder.path(), true).unwrap();
        for (event, query) in events {
            let check = |model: &Model, view: &crate::View| {
                model.assert_graph(view);
                model.assert_search(view, &query, Bm25 { k1, b });
            };
            let mut earlier = Some((store.view().unwrap(), model.clone()));
            match event.clone() {
                Event::Commit(writes) | Event::Rollback(writes) => {
                    let (mut tx, mut changed) = (store.begin().unwrap(), model.clone());
                    writes.into_iter().for_each(|write| apply(&mut tx, &mut changed, write));
                    check(&changed, tx.view());
                    if matches!(event, Event::Commit(_)) {
                        tx.commit().unwrap();
                        model = changed;
                    }
                }
                Event::Load { writes, replace_edges } => load(&store, &mut model, writes, replace_edges),
                Event::Compact => store.compact(|| true).unwrap(),
                Event::Reopen { drop_cache } => {
                    earlier = None;
                    drop(store);
                    if drop_cache && folder.path().join("cache").exists() {
                        std::fs::remove_dir_all(folder.path().join("cache")).unwrap();
                    }
                    store = Store::open(folder.path(), false).unwrap();
                }
            }
            check(&model, &store.view().unwrap());
            check(&model, &follower.view().unwrap());
            if let Some((view, model)) = earlier {
                check(&model, &view);
            }
        }
        let (view, copy) = (store.view().unwrap(), tempfile::tempdir().unwrap());
        view.check(|_| true).unwrap();
        view.backup(copy.path(), |_| true).unwrap();
        let view = Store::open(copy.path(), true).unwrap().view().unwrap();
        view.check(|_| true).unwrap();
        model.assert_graph(&view);
    }
}

#[test]
fn pruning_is_exact_over_lists_of_many_blocks() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), false).unwrap();
    let (mut tx, mut model) = (store.begin().unwrap(), Model::default());
    for n in 0..300 {
        let words = [(1, "common"), (2, "even"), (7, "seventh"), (50, "rare")];
        let text: Vec<_> = words.iter().filter(|(step, _)| n % step == 0).map(|(_, word)| *word).collect();
        let node = Node::new(format!("n{n}")).with_kind("k1").with_name("").with_text(text.join(" "));
        apply(&mut tx, &mut model, Write::PutNode(node));
    }
    // Unfolded, the nodes form one segment, which test builds would otherwise keep below a block's size.
    model.assert_search(tx.view(), "rare seventh even common", Bm25::default());
}
