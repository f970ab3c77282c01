//! A program that uses only what the first release's manual and the crate's front page show.

use clewdb::{
    ChatModel, ChatRequest, Database, Embedder, Extraction, Extractor, Options, Passage, Result, Space,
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

/// The strings in one column of what `statements` give.
fn column(db: &Database, statements: &str, name: &str) -> Result<Vec<String>> {
    let output = db.query(statements, &[])?;
    Ok(output.rows().map(|row| row[name].as_str().unwrap().to_owned()).collect())
}

#[test]
fn a_graph_is_written_and_read() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let db = Database::open(folder.path())?;
    db.query(
        r#"PUT NODE "d1" TYPE drug {name: "Salbutamol", text: $text};
           PUT NODE "asthma" TYPE disease;
           PUT EDGE "d1" treats "asthma";"#,
        &[("text", "A bronchodilator.".into())],
    )?;
    assert_eq!(column(&db, "SEARCH 'bronchodilator' LIMIT 1 | NEIGHBORS VIA treats", "id")?, ["asthma"]);
    assert_eq!(db.neighbors(["d1"]).via(["treats"]).run()?[0].id, "asthma");
    assert!(db.query("NODES 'nowhere'", &[]).unwrap_err().to_string().contains("nowhere"));

    assert!(Database::tools().iter().any(|tool| tool.name == "read"));
    assert!(db.call_tool("search", r#"{"query": "Salbutamol"}"#)?.contains(r#""d1""#));
    let reader = Options::new().read_only(true).open(folder.path())?;
    assert!(reader.query("PUT NODE 'b'", &[]).unwrap_err().to_string().contains("read-only"));
    Ok(())
}

#[test]
fn documents_are_asked_and_tuned() -> Result<()> {
    let folder = super::copy_of("files");
    let file = |name: &str| folder.path().join("files").join(name);
    let db = open(folder.path().join("db"))?;
    db.extract(file("docs")).source("wiki").run()?;
    assert!(db.ask("Who kept bees?").run()?.text.contains("bees"));

    let tune = || db.tune("by hand", file("questions.jsonl"), "recall@2");
    let study = tune().open()?;
    let trials = study.ask(2)?;
    study.tell(trials[0].number, study.evaluate(&trials[0].values)?)?;
    study.fail(study.running()?[0].number, "lost")?;
    tune().trials(3).report(file("tune.html")).run()?;
    assert!(file("tune.html").exists());
    assert_eq!(db.study("own", Space::new().log_float("x", 0.1..=1.0), &[])?.ask(1)?.len(), 1);
    Ok(())
}

#[test]
fn a_program_brings_its_own_stages() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let db = Options::new().extractor(Toy).embedder(Toy).chat_model(Toy).open(folder.path())?;
    db.query("EXTRACT TEXT 'Checkout calls Billing' AS 'note'", &[])?;
    assert_eq!(column(&db, "EDGES VIA related_to", "target")?, ["entity:billing"]);
    assert_eq!(
        column(&db, "SEARCH 'gnilliB' TYPE entity LIMIT 1 WITH ranking = dense", "name")?,
        ["Billing"]
    );
    assert_eq!(db.ask("What does Checkout call?").run()?.text, "user");
    Ok(())
}
