//! Replaces the three stages that a program may bring: `cargo run --example own_stages`.
//!
//! Each is a toy. A real one would call your own inference code, or a service that Clew does not speak to.

use clewdb::{ChatModel, ChatRequest, Embedder, Extraction, Extractor, Options, Passage};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Reads sentences of the form "a calls b".
struct CallGraph;

impl Extractor for CallGraph {
    fn name(&self) -> &str {
        "call-graph-1"
    }

    fn extract(&self, passage: Passage<'_>) -> Result<Extraction, Failure> {
        let mut found = Extraction::new();
        for (caller, callee) in passage.text.split('.').filter_map(|sentence| sentence.split_once(" calls "))
        {
            found
                .entity(caller, "service", "")
                .entity(callee, "service", "")
                .relation(caller, "calls", callee);
        }
        Ok(found)
    }
}

/// Counts letters.
struct Letters;

impl Embedder for Letters {
    fn name(&self) -> &str {
        "letters-1"
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
        Ok(texts
            .iter()
            .map(|text| ('a'..='z').map(|letter| text.matches(letter).count() as f32).collect())
            .collect())
    }
}

/// Says how much it was given to read.
struct Counter;

impl ChatModel for Counter {
    fn name(&self) -> &str {
        "counter-1"
    }

    fn reply(&self, request: &ChatRequest<'_>) -> Result<String, Failure> {
        let words: usize = request.messages.iter().map(|(_, text)| text.split_whitespace().count()).sum();
        Ok(format!("I was shown {words} words."))
    }
}

fn main() -> Result<(), Failure> {
    let folder = tempfile::tempdir()?;
    let db = Options::new().extractor(CallGraph).embedder(Letters).chat_model(Counter).open(folder.path())?;
    db.extract_text("services", "checkout calls billing. billing calls ledger.").run()?;
    for edge in db.edges().via(["related_to"]).run()? {
        println!("{} {} {}", edge.source, edge.properties["phrases"], edge.target);
    }
    println!("{}", db.ask("What does billing call?").run()?.text);
    Ok(())
}
