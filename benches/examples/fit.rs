//! The Rust side of `weights.py`: `fit PLAN.json WEIGHTS.json` prints the new weights and their results as JSON.

use std::error::Error;
use std::fs;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, plan, weights] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: fit PLAN.json WEIGHTS.json".into());
    };
    let plan = serde_json::from_str(&fs::read_to_string(plan)?)?;
    let (weights, report) = clewdb::fit::fit(&plan, &fs::read_to_string(weights)?)?;
    println!("{}", serde_json::json!({"weights": weights, "report": report}));
    Ok(())
}
