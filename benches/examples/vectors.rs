//! Clew's side of the timings in `vectors.py`. Each prints seconds.
//!
//! `vectors fill DATABASE COUNT WIDTH` makes so many nodes with random vectors, and `vectors scan DATABASE COUNT WIDTH`
//! gives the median of so many whole statements `SEARCH … WITH ranking = dense`, from their text to ten rows.

use std::error::Error;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::hint::black_box;
use std::time::Instant;

use clewdb::{Embedder, Node, Options};

struct Random {
    width: usize,
}

impl Embedder for Random {
    fn name(&self) -> &str {
        "random"
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Box<dyn Error + Send + Sync>> {
        let vector = |text| {
            let mut random =
                fastrand::Rng::with_seed(BuildHasherDefault::<DefaultHasher>::new().hash_one(text));
            (0..self.width).map(|_| random.f32() - 0.5).collect()
        };
        Ok(texts.iter().map(vector).collect())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, task, database, count, width] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: vectors fill|scan DATABASE COUNT WIDTH".into());
    };
    let db = Options::new().embedder(Random { width: width.parse()? }).open(database)?;
    let (count, mut times) = (count.parse::<usize>()?, Vec::new());
    for round in 0..if task == "fill" { 1 } else { count } {
        let started = Instant::now();
        if task == "fill" {
            db.transaction(|tx| {
                (0..count).try_for_each(|id| tx.put_node(Node::new(id.to_string())).map(drop))
            })?;
        } else {
            black_box(
                db.query("SEARCH $text WITH ranking = dense", &[("text", format!("query {round}").into())])?,
            );
        }
        times.push(started.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    println!("{}", times.get(times.len() / 2).ok_or("COUNT must not be 0")?);
    Ok(())
}
