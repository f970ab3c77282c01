//! The manual's Rust examples, word for word.

use clewdb::{Database, Result};

/// The examples name files from the working folder, which a process has only one of.
#[test]
fn the_rust_examples_run() -> Result<()> {
    let desk = super::desk();
    std::env::set_current_dir(&desk).unwrap();
    ask_and_tell(&readme()?)
}

fn readme() -> Result<Database> {
    let db = clewdb::Database::open("kb")?;
    db.extract("examples/isles").run()?;
    let answer = db.ask("Where was the director of The Lantern Keeper born?").run()?;
    assert!(answer.text.contains("born in Skerrow"));
    Ok(db)
}

fn ask_and_tell(db: &Database) -> Result<()> {
    let tune = || db.tune("by hand", "examples/questions.jsonl", "recall@2");
    let study = tune().open()?;
    for _ in 0..3 {
        for trial in study.ask(4)? {
            study.tell(trial.number, study.evaluate(&trial.values)?)?;
        }
    }
    tune().trials(12).report("tune.html").run()?; // scores the hold-out
    assert_eq!(db.query("SHOW TRIALS 'by hand'", &[])?.rows().len(), 12);
    Ok(())
}
