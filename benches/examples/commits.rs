//! Clew's side of `commits.py`: `commits DATABASE TEXTS SYNC THREADS` commits a node for each line of the file TEXTS,
//! and prints the seconds that this took, closing included.

use std::error::Error;
use std::time::Instant;

use clewdb::Database;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn commit_each(db: &Database, thread: usize, texts: &[&str]) -> clewdb::Result<()> {
    for (number, &text) in texts.iter().enumerate() {
        let id = format!("n{thread}-{number}");
        db.query("PUT NODE $id {text: $text}", &[("id", id.into()), ("text", text.into())])?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, database, texts, sync, threads] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: commits DATABASE TEXTS SYNC THREADS".into());
    };
    let texts = std::fs::read_to_string(texts)?;
    let texts = Vec::from_iter(texts.lines());
    let share = texts.len().div_ceil(threads.parse()?);
    let db = Database::open(database)?;
    db.query("SET sync = $sync", &[("sync", sync.parse::<bool>()?.into())])?;

    let started = Instant::now();
    std::thread::scope(|scope| {
        let db = &db;
        let spawn = |(thread, texts)| scope.spawn(move || commit_each(db, thread, texts));
        let running = Vec::from_iter(texts.chunks(share).enumerate().map(spawn));
        running.into_iter().try_for_each(|thread| thread.join().expect("a thread panicked"))
    })?;
    drop(db);
    println!("{}", started.elapsed().as_secs_f64());
    Ok(())
}
