//! Clew's side of `graph.py`: `lookups DATABASE WORK.json` times each workload through the typed API, and prints the
//! mean microseconds of each with the totals that the plain hops gave.

use std::collections::BTreeMap;
use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use clewdb::{Database, Hits};
use serde_json::json;

/// A node to start from and a text to rank by; a search has no node, and a plain hop no text.
type Call = (Option<String>, Option<String>);

fn run(db: &Database, workload: &str, call: &Call) -> clewdb::Result<Hits> {
    match call {
        (None, Some(name)) if workload.starts_with("NODES") => {
            db.nodes().types(["gene"]).filter("name = $name", &[("name", name.as_str().into())]).run()
        }
        (Some(node), Some(text)) => db.neighbors([node]).rank_by(text).limit(20).run(),
        (Some(node), None) => db.neighbors([node]).limit(20).run(),
        (None, text) => db.search(text.clone().unwrap_or_default()).run(),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, database, work] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: lookups DATABASE WORK.json".into());
    };
    let work: BTreeMap<String, Vec<Call>> = serde_json::from_str(&std::fs::read_to_string(work)?)?;
    let (db, mut report) = (Database::open(database)?, json!({}));
    for (name, calls) in &work {
        let totals =
            calls.iter().map(|call| Ok(run(&db, name, call)?.total())).collect::<clewdb::Result<Vec<_>>>()?;
        // One pass takes milliseconds, so the median of those that fit in two seconds is steadier.
        let mut passes = Vec::new();
        while passes.iter().sum::<f64>() < 2.0 {
            let started = Instant::now();
            for call in calls {
                black_box(run(&db, name, call)?);
            }
            passes.push(started.elapsed().as_secs_f64());
        }
        passes.sort_by(f64::total_cmp);
        report[name] = json!({"us": passes[passes.len() / 2] * 1e6 / calls.len() as f64, "totals": totals});
    }
    println!("{report}");
    Ok(())
}
