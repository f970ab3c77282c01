//! The Rust side of `typed_weights.py`: `interpretations DATABASE WEIGHTS.json` reads a JSON list of questions, and
//! prints a line with the interpretations of each.

use std::error::Error;
use std::{fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, database, weights] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: interpretations DATABASE WEIGHTS.json < QUESTIONS.json".into());
    };
    let questions: Vec<String> = serde_json::from_reader(io::stdin().lock())?;
    let weights = fs::read_to_string(weights)?;
    clewdb::fit::typed::interpretations(database.as_ref(), &weights, &questions, |all| println!("{all}"))?;
    Ok(())
}
