//! Clew's side of the timing in `pipeline.py`: `questions DATABASE QUESTIONS.jsonl` prints the mean microseconds of
//! a whole ASK, from the statement's text to its answer and evidence, after one pass to warm up.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use clewdb::{Database, Value};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, database, file] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: questions DATABASE QUESTIONS.jsonl".into());
    };
    let (db, mut questions) = (Database::open(database)?, Vec::new());
    for line in std::fs::read_to_string(file)?.lines() {
        let record: serde_json::Value = serde_json::from_str(line)?;
        questions.push([(
            "question",
            Value::from(record["question"].as_str().ok_or("a record has no question")?),
        )]);
    }
    let pass = || {
        questions
            .iter()
            .try_for_each(|params| db.query("ASK $question", params).map(|rows| drop(black_box(rows))))
    };
    pass()?;
    let started = Instant::now();
    pass()?;
    println!("{}", started.elapsed().as_secs_f64() * 1e6 / questions.len() as f64);
    Ok(())
}
