//! A chat model and an extractor of the program's own.

use clewdb::{ChatModel, ChatRequest, Extraction, Extractor, Options, Passage};

use super::*;

type Failure = Box<dyn std::error::Error + Send + Sync>;

struct Toy;

impl ChatModel for Toy {
    fn name(&self) -> &str {
        "toy"
    }

    fn reply(&self, request: &ChatRequest<'_>) -> Result<String, Failure> {
        Ok(match &request.schema {
            Some(schema) if schema.contains("entities") => r#"{"entities": [{"name": "Heron", "type": "bird"}]}"#,
            Some(_) => r#"{"calls": [{"tool": "select", "arguments": {"nodes": ["entity:heron"]}}, {"tool": "finish"}]}"#,
            None => "<think>Hm.</think>Ada",
        }
        .to_owned())
    }
}

impl Extractor for Toy {
    fn name(&self) -> &str {
        "toy"
    }

    fn extract(&self, passage: Passage<'_>) -> Result<Extraction, Failure> {
        let (who, what) =
            passage.text.trim_end_matches('.').split_once(" built ").ok_or("nothing was built")?;
        Ok(Extraction::new().entity(who, "builder", "").relation(who, "built", what).clone())
    }
}

#[test]
fn a_chat_model_extracts_answers_and_explores() {
    let desk = Desk::with(&DOCS).reopened(Options::new().chat_model(Toy));
    assert_eq!(json!(desk.run(EXTRACT))["usage"]["calls"], 3);
    assert_eq!(desk.column("NODES WHERE entity_type = 'bird'", "name"), json!(["Heron"]));
    assert_eq!(json!(desk.run("ASK 'Who built Mill?'"))["answer"], "Ada");
    assert_eq!(
        desk.column("EXPLORE 'Which bird?' TYPE entity WITH policy = llm", "id"),
        json!(["entity:heron"])
    );
}

#[test]
fn an_extractor_becomes_the_default_and_its_errors_name_their_chunks() {
    let desk = Desk::with(&DOCS[..2]);
    desk.fails("EXTRACT FROM '%/docs' WITH extractor = custom", &["Options::extractor"]);
    let desk = desk.reopened(Options::new().model("").extractor(Toy));
    assert_mentions(
        &desk.run("EXTRACT FROM '%/docs'").warnings()[0],
        &["chunk:b.txt#1", "nothing was built"],
    );
    assert_eq!(
        desk.column("NODES WHERE entity_type = 'builder' | NEIGHBORS VIA related_to", "name"),
        json!(["Mill"])
    );
}
