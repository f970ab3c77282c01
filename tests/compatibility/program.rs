//! A program written against the first release of the library.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clewdb::{
    Cancel, ChatModel, ChatRequest, Code, Database, Direction, Edge, Embedder, Error, Extraction, Extractor,
    Hits, Node, Options, Passage, Properties, Result, Setting, Space, Task, Value,
};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// A stand-in for each stage that a program may bring.
pub struct Toy;

impl Embedder for Toy {
    fn name(&self) -> &str {
        "letters"
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
        let counts = |text: &&str| ('a'..='z').map(|letter| text.matches(letter).count() as f32).collect();
        Ok(texts.iter().map(counts).collect())
    }
}

impl Extractor for Toy {
    fn name(&self) -> &str {
        "calls"
    }

    fn extract(&self, Passage { text, .. }: Passage<'_>) -> Result<Extraction, Failure> {
        let (mut found, (caller, callee)) = (Extraction::new(), text.split_once(" calls ").ok_or("no call")?);
        found.entity(caller, "service", "").relation(caller, "calls", callee);
        Ok(found)
    }
}

impl ChatModel for Toy {
    fn name(&self) -> &str {
        "role"
    }

    fn reply(&self, request: &ChatRequest<'_>) -> Result<String, Failure> {
        Ok(request.messages.last().ok_or("no message")?.0.to_owned())
    }
}

fn open(path: impl AsRef<std::path::Path>) -> Result<Database> {
    Options::new().model("").model_url("").model_api_key("").embedding_model("").open(path)
}

fn ids(hits: &Hits) -> Vec<&str> {
    hits.iter().map(|hit| hit.id.as_str()).collect()
}

#[test]
fn a_graph_is_written_and_read() -> Result<()> {
    let folder = super::copy_of("files");
    let (db, file) = (open(folder.path().join("db"))?, |name: &str| folder.path().join("files").join(name));
    db.import().nodes(file("nodes.csv")).edges(file("edges.csv")).with("bad_rows", "skip").run()?;
    db.transaction(|tx| {
        assert!(tx.in_transaction());
        tx.put_node(
            Node::new("a").with_kind("drug").with_name("Aspirin").with_text("Old.").with_property("n", 1),
        )?;
        tx.put_edge(Edge::new("a", "worsens", "asthma").with_property("rare", true))
    })?;
    db.update_node("a", &Properties::from([("n".into(), 2.5.into())]))?;
    let Node { kind, properties, .. } = db.node("a")?.unwrap();
    assert_eq!((kind.as_str(), properties["n"].as_f64()), ("drug", Some(2.5)));

    let found = db
        .search("bronchodilator")
        .types(["drug"])
        .filter("year < $y", &[("y", 1970.into())])
        .limit(5)
        .run()?;
    assert!(ids(&found) == ["salbutamol"] && found[0].score > Some(0.0) && found.warnings().is_empty());
    assert_eq!(ids(&db.nodes().ids(["copd", "a"]).offset(1).run()?), ["a"]);
    let near = db
        .neighbors(["asthma"])
        .direction(Direction::In)
        .via(["treats"])
        .rank_by("steroid")
        .limit(1)
        .run()?;
    assert_eq!((ids(&near), near.total()), (vec!["budesonide"], Some(2)));
    assert_eq!(near[0].edges, [Edge::new("budesonide", "treats", "asthma")]);
    assert_eq!(db.edges().of(["a"]).run()?[0].properties["rare"], Value::Bool(true));
    assert_eq!(ids(&db.path("a", "wheeze").hops(1..=2).run()?), ["a", "asthma", "wheeze"]);
    let explored = db.explore("Which drug treats COPD and asthma?").types(["drug"]).run()?;
    assert!(explored[0].name == "Salbutamol" && explored.trace().is_some());
    let schema = db.schema()?;
    assert_eq!((schema.nodes[0].kind.as_str(), schema.edges[0].count), ("disease", 6));

    db.learn(file("hops.jsonl")).also(file("hops.jsonl")).run()?;
    assert_eq!(
        ids(&db.explore("What does Metformin treat?").with("policy", "learned").limit(1).run()?),
        ["diabetes"]
    );
    db.distill(file("hops.jsonl"), file("taught.jsonl")).limit(4).run()?;
    assert!(file("taught.jsonl").exists());

    db.delete_edge("a", "worsens", "asthma")?;
    db.delete_node("a")?;
    db.export(file("dump.graphml"))?;
    db.import().graph(file("dump.graphml")).run()?;
    db.compact()?;
    db.backup(file("copy"))?;
    let copy = Options::new().read_only(true).open(file("copy"))?;
    copy.check()?;
    assert_eq!(copy.put_node(Node::new("b")).unwrap_err().code(), Code::ReadOnly);
    Ok(())
}

#[test]
fn statements_give_outputs_and_errors() -> Result<()> {
    let (folder, cancel) = (tempfile::tempdir().unwrap(), Cancel::new());
    let db = Database::open(folder.path())?.with_cancel(cancel.clone());
    let output = db.query("PUT NODE $id; PUT NODE 'b'; NODES LIMIT 1", &[("id", "a".into())])?;
    let row = output.rows().next().unwrap();
    assert_eq!((output.columns()[0].as_str(), row["id"].as_str(), row.get("x")), ("id", Some("a"), None));
    assert_eq!(output.field("total").and_then(Value::as_i64), Some(2));
    assert_eq!(serde_json::json!(output)["rows"][0]["name"], "a");

    let error: Error = db.script("SCHEMA; NODES 'c'", &[]).find_map(Result::err).unwrap();
    assert_eq!((error.code().as_str(), error.span()), ("unknown_node", Some(14..17)));
    assert!(error.message().contains('c') && error.help().is_some());
    db.set("top_k", 3)?;
    db.reset("top_k")?;
    assert!(Setting::all().iter().any(|one| one.name() == "top_k" && one.default_value().as_i64().is_some()));

    assert!(Database::tools().iter().any(|tool| tool.to_json()["function"]["name"] == "read"));
    assert!(db.call_tool("search", r#"{"query": "b"}"#)?.contains(r#""b""#));
    cancel.cancel();
    assert_eq!(db.schema().unwrap_err().code(), Code::Cancelled);
    Ok(())
}

#[test]
fn documents_are_asked_scored_and_tuned() -> Result<()> {
    let (folder, seen) = (super::copy_of("files"), Arc::new(AtomicBool::new(false)));
    let (file, watcher) = (|name: &str| folder.path().join("files").join(name), seen.clone());
    let db = open(folder.path().join("db"))?
        .with_progress(move |step| watcher.store(!step.task.is_empty(), Ordering::Relaxed));
    db.extract(file("docs")).source("wiki").properties(Properties::from([("n".into(), 1.into())])).run()?;
    assert!(seen.load(Ordering::Relaxed));
    let answer = db.ask("Who kept bees?").filter("n = 1", &[]).export_to(file("evidence.html")).run()?;
    assert!(answer.text.contains("bees") && answer.evidence[0].cited && answer.warnings.is_empty());
    assert_eq!(answer.evidence[0].document.as_deref(), Some("wiki/orla.md"));

    let scored = db.eval(Task::Explore, file("questions.jsonl")).split(file("split.index")).run()?;
    assert_eq!(scored.field("metrics").unwrap()["recall@5"]["mean"].as_f64(), Some(1.0));
    let space = Space::new().int("top_k", 1..=3).choice("retriever", ["chunks", "explore"]);
    let tune =
        || db.tune("s", file("questions.jsonl"), "f1").task(Task::Ask).over(space.clone()).holdout(0.25);
    let study = tune().open()?;
    let trials = study.ask(2)?;
    study.tell(trials[0].number, study.evaluate(&trials[0].values)?)?;
    study.fail(study.running()?[0].number, "lost")?;
    assert_eq!(study.best()?.unwrap().number, 0);
    assert!(tune().trials(3).report(file("tune.html")).run()?.field("best").is_some());
    db.apply("s")?;
    assert_eq!(
        db.study("own", Space::new().log_float("x", 0.1..=1.0), &[("seed", 1.into())])?.ask(1)?.len(),
        1
    );

    db.forget(["wiki/mill.md"])?;
    db.forget_source("wiki")?;
    assert!(db.nodes().run()?.is_empty());
    Ok(())
}

#[test]
fn a_program_brings_its_own_stages() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let db = Options::new().extractor(Toy).embedder(Toy).chat_model(Toy).open(folder.path())?;
    db.extract_text("note", "Checkout calls Billing").properties(Properties::new()).run()?;
    assert_eq!(db.edges().via(["related_to"]).run()?.len(), 1);
    assert_eq!(db.search("gnilliB").types(["entity"]).with("ranking", "dense").run()?[0].name, "Billing");
    assert_eq!(db.ask("What does Checkout call?").run()?.text, "user");
    Ok(())
}
