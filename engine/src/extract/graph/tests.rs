use std::collections::BTreeMap;

use clewdb_storage::{Direction, EdgeRef, Hop, Node, Store, Value};
use proptest::prelude::*;

use super::*;
use crate::base::stored::{DETAILS, TITLES};
use crate::extract::facts::Detail;
use crate::extract::recipe::Recipe;
use crate::job::Job;
use crate::settings::Settings;

/// Writes what the built-in extractor finds. Long texts also get summaries and details, as from a model.
fn apply(tx: &mut Transaction, put: &[Document], remove: &[String]) -> Result<()> {
    let (mut settings, job) = (Settings::default(), Job::default());
    settings.extraction.chunk_size = 16;
    let documents = Vec::from_iter(put);
    let mut readings: Vec<_> = Recipe::new(
        &settings,
        crate::extract::Runtime { job: &job, models: &Default::default(), extractor: None },
        false,
    )?
    .read(&documents)?
    .0
    .into_iter()
    .flatten()
    .collect();
    for (range, facts) in
        readings.iter_mut().flat_map(|reading| &mut reading.chunks).filter(|(range, _)| range.len() > 30)
    {
        let (kind, description) = ((range.len() % 3).to_string(), format!("{range:?}"));
        let detail =
            |key: &String| Detail { key: key.clone(), kind: kind.clone(), description: description.clone() };
        facts.details = facts.names().map(|name| detail(&name.key)).collect();
        facts.summary = Some(description);
    }
    write(tx, documents.into_iter().zip(readings).collect(), remove, &crate::job::Job::default())
}

struct Graph {
    store: Store,
    _folder: tempfile::TempDir,
}

impl Graph {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { store: Store::open(&folder.path().join("db"), false).unwrap(), _folder: folder }
    }

    fn change(&self, change: impl FnOnce(&mut Transaction)) {
        let mut tx = self.store.begin().unwrap();
        change(&mut tx);
        tx.commit().unwrap();
    }

    fn apply(&self, put: &[Document], remove: &[&str]) {
        let remove: Vec<_> = remove.iter().map(|&id| id.to_owned()).collect();
        self.change(|tx| apply(tx, put, &remove).unwrap());
    }

    fn node(&self, id: &str) -> Option<Node> {
        let view = self.store.view().unwrap();
        view.find(id).unwrap().map(|node| view.node(node).unwrap())
    }

    fn has(&self, edge: &str) -> bool {
        contents(&self.store.view().unwrap()).iter().any(|line| line.starts_with(edge))
    }
}

/// Every node, edge and stored row, in an order that does not depend on history.
fn contents(view: &View) -> Vec<String> {
    let mut lines = Vec::new();
    for node in view.nodes(None).unwrap() {
        lines.push(format!("{:?}", view.node(node).unwrap()));
        for edge in view.edges(node, Hop { direction: Some(Direction::Out), ..Hop::default() }).unwrap() {
            let [source, target] = [edge.source, edge.target].map(|end| view.head(end).unwrap().id);
            let properties = view.edge_properties(edge).unwrap();
            lines.push(format!("{source} -{}-> {target} {properties:?}", view.edge_kind_name(edge.kind)));
        }
    }
    lines.extend(crate::documents::all_stored(view).map(|row| format!("{:?}", row.unwrap())));
    lines.extend(CHUNKS.scan(view, "").map(|row| format!("{:?}", row.unwrap())));
    lines.extend(TITLES.scan(view, "").map(|row| format!("{:?}", row.unwrap())));
    lines.extend(DETAILS.scan(view, "").map(|row| format!("{:?}", row.unwrap())));
    lines.sort();
    lines
}

fn document(id: &str, title: Option<&str>, text: &str) -> Document {
    Document { id: id.into(), title: title.map(Into::into), text: text.into(), ..Document::default() }
}

#[test]
fn a_title_that_arrives_later_links_earlier_text_and_unlinks_it_when_it_goes() {
    let graph = Graph::new();
    graph.apply(&[document("a", None, "Carts took the salt road.")], &[]);
    graph.apply(&[document("b", Some("Salt road"), "It runs north.")], &[]);
    assert!(graph.has("chunk:a#1 -mentions-> entity:salt road"));
    graph.apply(&[], &["b"]);
    assert_eq!(graph.node("entity:salt road"), None);
}

#[test]
fn forgetting_a_document_keeps_facts_that_another_supports() {
    let graph = Graph::new();
    let texts = [("a", "Ada Vané lives in Leeds."), ("b", "Ada Vane died in Leeds.")];
    graph.apply(&texts.map(|(id, text)| document(id, None, text)), &[]);
    assert_eq!(graph.node("entity:ada vane").unwrap().name, "Ada Vané");
    graph.apply(&[], &["a"]);
    assert_eq!(graph.node("entity:ada vane").unwrap().name, "Ada Vane");
    let support = r#"{"chunks": List([String("chunk:b#1")]), "phrases": List([String("died in")])}"#;
    assert!(graph.has(&format!("entity:ada vane -related_to-> entity:leeds {support}")));
}

#[test]
fn what_a_user_adds_survives_a_new_version_of_the_document() {
    let graph = Graph::new();
    let mut first = document("a", None, "They met Ada Vane.");
    first.properties.insert("draft".into(), true.into());
    graph.apply(&[first], &[]);
    let chunk = graph.node("chunk:a#1").unwrap().with_property("checked", true);
    let entity = graph.node("entity:ada vane").unwrap().with_name("The pilot");
    graph.change(|tx| {
        let (source, target) = (tx.put_node(&chunk).unwrap(), tx.put_node(&entity).unwrap());
        let kind = tx.edge_kind("praises").unwrap();
        tx.add_edges(&[EdgeRef { source, kind, target }]).unwrap();
    });
    graph.apply(&[document("a", None, "We met Ada Vane twice.")], &[]);
    let properties = graph.node("chunk:a#1").unwrap().properties;
    assert_eq!((properties.get("checked"), properties.get("draft")), (Some(&Value::Bool(true)), None));
    assert_eq!(graph.node("entity:ada vane").unwrap().name, "The pilot");
    assert!(graph.has("chunk:a#1 -praises-> entity:ada vane"));
    graph.apply(&[], &["a"]);
    assert_eq!(contents(&graph.store.view().unwrap()), [""; 0]);
}

#[test]
fn a_document_cannot_take_the_id_of_another_node() {
    let graph = Graph::new();
    graph.change(|tx| {
        tx.put_node(&Node::new("a")).unwrap();
        for id in ["a", "entity:b"] {
            assert_eq!(apply(tx, &[document(id, None, "Text.")], &[]).unwrap_err().code(), Code::Conflict);
        }
    });
}

fn documents() -> impl Strategy<Value = Option<(Option<String>, String)>> {
    let name = "(Ada|ADA|Adá|Vane|salt|Salt|road|Road|北|京)";
    let title = prop::string::string_regex(&format!("{name}( ?{name}){{0,2}}( \\(film\\))?")).unwrap();
    let text = format!("({name} |{name}|is a |born in |of |She |\\(1901\\) |\\. |, |\n\n|\n# |\x0c){{1,30}}");
    prop::option::weighted(0.7, (prop::option::of(title), prop::string::string_regex(&text).unwrap()))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn any_history_gives_the_graph_of_a_fresh_build(
        batches in prop::collection::vec(prop::collection::btree_map("[a-e]", documents(), 1..4), 1..10),
    ) {
        let (graph, fresh, mut live) = (Graph::new(), Graph::new(), BTreeMap::new());
        for batch in &batches {
            let (mut put, mut remove) = (Vec::new(), Vec::new());
            for (id, content) in batch {
                live.remove(id);
                match content {
                    Some((title, text)) => put.push(document(id, title.as_deref(), text)),
                    None => remove.push(id.as_str()),
                }
            }
            live.extend(put.iter().map(|document| (document.id.clone(), document.clone())));
            graph.apply(&put, &remove);
            let mut tx = fresh.store.begin().unwrap();
            apply(&mut tx, &live.values().rev().cloned().collect::<Vec<_>>(), &[]).unwrap();
            prop_assert_eq!(contents(&graph.store.view().unwrap()), contents(tx.view()));
        }
    }
}
