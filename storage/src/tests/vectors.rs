use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::*;

fn space() -> Space {
    Space { model: "angles".into(), fingerprint: 7, width: 8 }
}

fn vector(text: &str) -> Vector {
    let angle: f32 = text.parse().unwrap();
    Vector::new(&[angle.sin(), angle.cos(), 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]).unwrap()
}

fn node(id: u8, text: u8) -> Node {
    Node::new(id.to_string())
        .with_kind(["even", "odd"][usize::from(text % 2)])
        .with_text((text / 2).to_string())
}

fn missing(view: &View) -> Vec<(NodeRef, Content, Vector)> {
    let made = |number| {
        let Node { name, text, .. } = view.node(number).unwrap();
        (number, Content::new(&name, &text), vector(&text))
    };
    view.nodes_without_vector(None).unwrap().into_iter().map(made).collect()
}

fn write(store: &Store, change: impl FnOnce(&mut Transaction)) {
    let mut tx = store.begin().unwrap();
    change(&mut tx);
    tx.commit().unwrap();
}

proptest! {
    #![proptest_config(crate::tests::config(6))]

    #[test]
    fn a_node_has_the_vector_of_its_text_or_none(steps in vec((0..14u8, 0..60u8, 0..5u8), 1..40)) {
        let folder = tempfile::tempdir().unwrap();
        let mut store = Store::open(folder.path(), false).unwrap();
        // By id, the text and whether it is embedded.
        let mut model: BTreeMap<u8, (u8, bool)> = (0..60).map(|id| (id, (id % 5, false))).collect();
        write(&store, |tx| model.iter().for_each(|(&id, &(text, _))| _ = tx.put_node(&node(id, text)).unwrap()));
        for (step, id, text) in steps {
            match step {
                0..4 => write(&store, |tx| _ = tx.put_node(&node(id, text)).unwrap()),
                4..6 => {
                    let mut bulk = Bulk::new(store.begin().unwrap(), false);
                    bulk.node(&node(id, text)).unwrap();
                    bulk.finish(|_| true).unwrap();
                }
                6..8 => write(&store, |tx| {
                    tx.delete_nodes(tx.view().find(&id.to_string()).unwrap().as_slice()).unwrap();
                    model.remove(&id);
                }),
                8..12 => write(&store, |tx| {
                    tx.put_vectors(&space(), &missing(tx.view())).unwrap();
                    model.values_mut().for_each(|(_, embedded)| *embedded = true);
                }),
                12 => store.compact(|| true).unwrap(),
                _ => {
                    drop(store);
                    let _ = std::fs::remove_dir_all(folder.path().join("cache"));
                    store = Store::open(folder.path(), false).unwrap();
                }
            }
            if step < 6 && model.get(&id).is_none_or(|(old, _)| *old != text) {
                model.insert(id, (text, false));
            }
            let (view, query) = (store.view().unwrap(), vector("0.5"));
            let odd = view.node_kind("odd").unwrap();
            let found = view.similarities(&query, Some(&[odd]));
            let mut found: Vec<(u8, f32)> =
                found.iter().map(|hit| (view.head(hit.node).unwrap().id.parse().unwrap(), hit.score)).collect();
            found.sort_by_key(|(id, _)| *id);
            let expected = model.iter().filter(|(_, (text, embedded))| *embedded && text % 2 == 1);
            let expected = expected.map(|(&id, &(text, _))| (id, query.similarity(&vector(&node(id, text).text))));
            prop_assert_eq!(found, expected.collect::<Vec<_>>());
            prop_assert_eq!(missing(&view).len(), model.values().filter(|(_, embedded)| !embedded).count());
            view.check(|_| true).unwrap();
        }
    }
}

#[test]
fn a_vector_that_comes_too_late_or_from_another_model_is_not_taken() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), false).unwrap();
    let mut tx = store.begin().unwrap();
    let nodes = [0, 1, 2].map(|id| tx.put_node(&node(id, 0)).unwrap());
    let made = missing(tx.view());
    tx.put_node(&node(0, 2)).unwrap();
    tx.delete_nodes(&[nodes[1]]).unwrap();
    assert_eq!(tx.put_vectors(&space(), &made).unwrap(), 1);
    assert_eq!(nodes.map(|node| tx.view().vector(node)), [None, None, Some(vector("0"))]);
    assert!(tx.put_vectors(&Space { fingerprint: 8, ..space() }, &made).is_err());
}

#[test]
fn check_finds_a_stale_vector() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path(), false).unwrap();
    let mut tx = store.begin().unwrap();
    tx.put_node(&node(0, 0)).unwrap();
    tx.put_vectors(&space(), &missing(tx.view())).unwrap();
    let stale = tx.view.vectors.clone();
    tx.put_node(&node(0, 2)).unwrap();
    tx.view.vectors = stale;
    tx.commit().unwrap();
    let fault = store.view().unwrap().check(|_| true).unwrap_err();
    assert!(matches!(&fault, Error::Corrupt(message) if message.contains("vector of the node")), "{fault}");
}
