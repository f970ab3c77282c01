//! Dry runs, budgets and the cache.

use std::sync::{Arc, Barrier, OnceLock};

use clewdb::{Code, Database};

use super::*;

#[test]
fn a_dry_run_counts_the_calls_that_a_run_then_makes_and_touches_nothing() {
    let server = reader();
    let desk = Desk::served(&server, &DOCS);
    let dry = |settings: &str| desk.rows(&format!("{EXTRACT}, dry_run = true{settings}"))[0].take();
    assert_eq!(dry(", graph_prompt = staged, summaries = true")["calls"], 9);
    let plan = dry("");
    assert_eq!([&plan["added"], &plan["calls"]], [3, 3]);
    assert!(plan["prompt_tokens"].as_u64() > Some(300) && plan["completion_tokens"].as_u64() > Some(0));
    assert!(server.requests().is_empty() && !desk.path("db").exists());
    desk.run(EXTRACT);
    std::fs::remove_file(desk.path("docs/c.txt")).unwrap();
    let plan = dry(", chunk_size = 100");
    assert_eq!([&plan["replaced"], &plan["removed"], &plan["calls"], &plan["cached_calls"]], [2, 1, 0, 2]);
    assert_eq!((desk.run("SHOW DOCUMENTS").rows().len(), server.requests().len()), (3, 3));
}

#[test]
fn a_budget_commits_what_is_finished_and_the_next_run_pays_for_the_rest() {
    let server = reader();
    let desk = Desk::served(&server, &DOCS);
    let error = desk.attempt(&format!("{EXTRACT}, budget_calls = 2")).unwrap_err();
    assert_eq!(error.code(), Code::Budget);
    assert_mentions(&error.to_string(), &["committed: 2", "resumes"]);
    let counts = desk.rows(EXTRACT)[0].take();
    assert_eq!((&counts["added"], &counts["unchanged"], server.requests().len()), (&json!(1), &json!(2), 3));
}

#[test]
fn calls_run_at_once_and_without_the_write_lock() {
    let (all_three, other) = (Barrier::new(3), Arc::new(OnceLock::<Database>::new()));
    let writer = other.clone();
    let server = Server::new(move |request| {
        writer.get().unwrap().query("PUT NODE $id", &[("id", passage(request).into())]).unwrap();
        all_three.wait();
        Response::text(graph_of(request))
    });
    let desk = Desk::served(&server, &DOCS);
    other.set(Database::open(desk.path("db")).unwrap()).unwrap();
    desk.run(&format!("{EXTRACT}, model_timeout = 60, model_retries = 0"));
    assert_eq!(desk.run("NODES TYPE node, document").rows().len(), 6);
}

#[test]
fn another_model_gets_no_stale_reply_and_the_first_finds_its_own_again() {
    let server = reader();
    let mut desk = Desk::with(&DOCS[..1]);
    for (model, calls) in [("first", 1), ("second", 2), ("first", 2)] {
        desk = desk.reopened(server.options().model(model));
        assert_eq!((desk.column(EXTRACT, "unchanged"), server.requests().len()), (json!([0]), calls));
    }
}

#[test]
fn identical_chunks_share_a_reply_until_the_last_of_them_is_forgotten() {
    let server = reader();
    let desk = Desk::served(&server, &[("docs/x/a.txt", DOCS[0].1), ("docs/y/a.txt", DOCS[0].1)]);
    for (statement, calls) in [("SCHEMA", 1), ("FORGET 'x/a.txt'", 1), ("FORGET SOURCE '%/docs'", 2)] {
        desk.run(&format!("{EXTRACT}; {statement}; {EXTRACT}"));
        assert_eq!(server.requests().len(), calls, "{statement}");
    }
}

#[test]
fn an_answer_is_cached_until_a_document_goes_or_compact_runs_and_a_reader_caches_none() {
    let server = Server::new(|_| Response::text("Ada"));
    let desk = Desk::with(&DOCS);
    desk.run("EXTRACT FROM '%/docs'");
    let calls = |desk: &Desk, first: &str| {
        let before = server.requests().len();
        desk.run(&format!("{first}; ASK 'Who built Mill?'; ASK 'Who built Mill?'"));
        server.requests().len() - before
    };
    let desk = desk.reopened(server.options().read_only(true));
    assert_eq!(calls(&desk, "SCHEMA"), 2);
    assert_eq!(desk.attempt(EXTRACT).unwrap_err().code(), Code::ReadOnly);
    let desk = desk.reopened(server.options());
    assert_eq!(
        ["SCHEMA", "SCHEMA", "FORGET 'c.txt'", "COMPACT"].map(|first| calls(&desk, first)),
        [1, 0, 1, 1]
    );
    assert_eq!(json!(desk.run("ASK 'Who built Mill?'"))["usage"]["cached_calls"], 1);

    let other = Database::open(desk.path("db")).unwrap();
    other.query("BEGIN; PUT NODE 'x'", &[]).unwrap();
    assert_eq!(json!(desk.run("ASK 'Who sold Mill?'"))["answer"], "Ada");
}

#[test]
fn compact_empties_the_cache_only_when_the_statement_says_so() {
    let server = reader();
    let desk = Desk::served(&server, &DOCS);
    desk.run(EXTRACT);
    let cached = |first: &str| {
        desk.column(&format!("{first}; {EXTRACT}, chunk_size = 99, dry_run = true"), "cached_calls")
    };
    assert_eq!(cached("SET model_cache = false; COMPACT; RESET model_cache"), json!([3]));
    assert_eq!(cached("COMPACT WITH model_cache = false; CHECK"), json!([0]));
}

#[test]
fn a_read_only_worker_can_rebuild_with_a_model() {
    let server = reader();
    let desk = Desk::served(&server, &[DOCS[0], ("q.csv", "question,gold_ids\nMill?,a.txt\n")]);
    desk.run(EXTRACT);
    let statement =
        "TUNE 's' ON '%/q.csv' MAXIMIZE 'mrr' OVER graph_prompt IN [guided, one_step] TRIALS 1 HOLDOUT 0";
    desk.run(statement);
    let desk = desk.reopened(server.options().read_only(true));
    let space = clewdb::Space::new().choice("graph_prompt", ["guided", "one_step"]);
    let study = desk.db.tune("s", desk.path("q.csv"), "mrr").over(space).holdout(0.0).open().unwrap();
    assert_eq!(study.evaluate(&[("graph_prompt".into(), "one_step".into())].into()).unwrap(), 1.0);
}

#[test]
fn agents_are_not_run_under_the_write_lock() {
    let server = reader();
    let desk = Desk::served(&server, &DOCS);
    desk.run("EXTRACT FROM '%/docs'; SET policy = llm");
    for statement in ["EXPLORE 'Mill' LIMIT 1 | DELETE", "BEGIN; EXPLORE 'Mill'"] {
        assert_eq!(desk.attempt(statement).unwrap_err().code(), Code::Transaction);
    }
    assert!(server.requests().is_empty());
}
