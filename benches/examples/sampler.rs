//! Serves ask and tell to `benches/sampler.py`, a line of JSON each way.
//!
//! `{"space": […], "sampler": "tpe", "seed": 1}` starts a study. `{"scores": […], "ask": 4}` tells the scores of the
//! last trials and gets the values of the next.

use std::error::Error;

use clewdb::{Database, Space, Value};
use serde_json::{Value as Json, from_value, json};

fn space(dimensions: Json) -> Result<Space, Box<dyn Error>> {
    let mut space = Space::new();
    for (name, kind, values) in from_value::<Vec<(String, String, Vec<Value>)>>(dimensions)? {
        let [low, high] = [0, 1].map(|end| values[end].as_f64().unwrap_or_default());
        space = match kind.as_str() {
            "float" => space.float(&name, low..=high),
            "log_float" => space.log_float(&name, low..=high),
            "int" => space.int(&name, low as i64..=high as i64),
            _ => space.choice(&name, values),
        };
    }
    Ok(space)
}

fn main() -> Result<(), Box<dyn Error>> {
    let db = Database::open(std::env::args().nth(1).ok_or("usage: sampler NEW_DATABASE")?)?;
    db.query("SET sync = false", &[])?;
    let (mut study, mut running) = (None, Vec::<clewdb::Trial>::new());
    for (number, line) in std::io::stdin().lines().enumerate() {
        let mut request: Json = serde_json::from_str(&line?)?;
        if request.get("space").is_some() {
            let with = [
                ("sampler", from_value(request["sampler"].take())?),
                ("seed", from_value(request["seed"].take())?),
            ];
            study = Some(db.study(&number.to_string(), space(request["space"].take())?, &with)?);
            continue;
        }
        let study = study.as_ref().ok_or("no study is started")?;
        for (trial, score) in running.iter().zip(from_value::<Vec<f64>>(request["scores"].take())?) {
            study.tell(trial.number, score)?;
        }
        running = study.ask(from_value(request["ask"].take())?)?;
        println!("{}", json!(Vec::from_iter(running.iter().map(|trial| &trial.values))));
    }
    Ok(())
}
