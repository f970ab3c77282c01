use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use clewdb::{Cancel, Code, Embedder, Options, Space};
use serde_json::{Value, json};

use super::{Desk, assert_mentions};
use crate::server::{Response, Server};

/// Thirty questions whose gold is long and says the word twice. A short note that says it once wins, unless BM25
/// hardly discounts length.
fn library() -> Desk {
    let (mut corpus, mut questions) = (String::new(), String::new());
    for n in 0..30 {
        let long =
            format!("The word{n} grows here. {}Some word{n} is sold.", "Rain falls on hills. ".repeat(12));
        corpus += &format!("{}\n", json!({"id": format!("long{n}"), "title": "Farm", "text": long}));
        corpus += &format!(
            "{}\n",
            json!({"id": format!("note{n}"), "title": "Note", "text": format!("See word{n}.")})
        );
        let question = json!({"question": format!("word{n}"), "gold_ids": [format!("long{n}")], "answer": format!("answer{n}")});
        questions += &format!("{question}\n");
    }
    let desk = Desk::with(&[("corpus.jsonl", &corpus), ("q.jsonl", &questions)]);
    desk.run("SET sync = false; EXTRACT FROM '%/corpus.jsonl'");
    desk
}

const LENGTH: &str = "SEARCH ON '%/q.jsonl' MAXIMIZE 'hit@1' OVER bm25_b IN 0..1, bm25_k1 IN 0.5..2 LOG";

/// What a study tried and scored, without its timings.
fn history(desk: &Desk, study: &str) -> [Value; 2] {
    ["settings", "score"].map(|column| desk.column(&format!("SHOW TRIALS '{study}'"), column))
}

#[test]
fn a_study_finds_better_settings_proves_them_on_the_hold_out_and_apply_adopts_them() {
    let desk = library();
    let found = json!(desk.run(&format!("TUNE 's' {LENGTH} TRIALS 12 REPORT '%/tune.html'")));
    assert_eq!([&found["baseline"]["hit@1"]["mean"], &found["holdout"]["hit@1"]["mean"]], [0.0, 1.0]);
    assert_eq!(found["gain"], json!({"hit@1": {"mean": 1.0, "low": 1.0, "high": 1.0}}));
    assert_mentions(found["verdict"].as_str().unwrap(), &["10 held-out", "unlikely to be chance"]);
    assert_eq!(history(&desk, "s")[0][0], json!({"bm25_b": 0.75, "bm25_k1": 1.2}));
    let listed = &desk.rows("SHOW STUDIES")[0];
    assert_eq!([&listed["trials"], &listed["train"], &listed["baseline"]], [12.0, 1.0, 0.0]);
    let page = desk.read("tune.html");
    assert_eq!([page.matches("<svg").count(), page.matches(">won<").count()], [4, 10]);

    assert_eq!(desk.column("EVAL SEARCH ON '%/q.jsonl'", "hit@1"), json!([0.0]));
    assert_eq!(desk.column("APPLY 's'", "after"), json!([found["best"]["bm25_b"]]));
    assert_eq!(desk.column("EVAL SEARCH ON '%/q.jsonl'", "hit@1"), json!([1.0]));
    desk.fails("APPLY 'z'", &["no study", "SHOW STUDIES"]);
}

#[test]
fn apply_leaves_settings_that_lost_on_the_hold_out() {
    let desk = library();
    // The trials see only questions that want the long text. Which those are shows in a first study.
    desk.run(&format!("TUNE 'first' {LENGTH} TRIALS 12 REPORT '%/tune.html'"));
    let page = desk.read("tune.html");
    let mut questions = desk.read("q.jsonl");
    for n in (0..30).filter(|n| page.contains(&format!(">word{n}<"))) {
        questions = questions.replace(&format!("\"long{n}\""), &format!("\"note{n}\""));
    }
    desk.write("q.jsonl", &questions);
    let found = json!(desk.run(&format!("TUNE 's' {LENGTH} TRIALS 12")));
    assert_eq!(found["gain"]["hit@1"]["mean"], -1.0);
    let applied = desk.run("APPLY 's'");
    assert_mentions(&applied.warnings().join("\n"), &["the starting settings are kept"]);
    assert_eq!(
        desk.column("SEARCH 'word3' TYPE chunk LIMIT 1 | RETURN document", "document"),
        json!(["note3"])
    );
}

#[test]
fn a_study_that_is_stopped_or_extended_goes_on_as_if_it_never_was() {
    let mut desk = library();
    let tune = |name: &str, trials: usize| format!("TUNE '{name}' {LENGTH} TRIALS {trials}");
    desk.run(&tune("whole", 24));
    desk.run(&format!("{}; {}", tune("extended", 14), tune("extended", 24)));
    desk.run(&format!("{} WITH seed = 1", tune("other", 24)));

    let cancel = Cancel::new();
    let stop = cancel.clone();
    desk.db = desk.db.clone().with_cancel(cancel.clone()).with_progress(move |progress| {
        if progress.done >= 14 && progress.task.contains("best hit@1 1.000") {
            stop.cancel();
        }
    });
    desk.fails(&tune("stopped", 24), &["stopped on request", "the same statement resumes it"]);
    desk.db = desk.db.clone().with_cancel(Cancel::new());
    desk.run(&tune("stopped", 24));
    assert_eq!(
        [history(&desk, "extended"), history(&desk, "stopped")],
        [(); 2].map(|()| history(&desk, "whole"))
    );
    assert_ne!(history(&desk, "other"), history(&desk, "whole"));
}

#[test]
fn a_study_says_what_has_changed_instead_of_mixing_scores() {
    let desk = library();
    let tune = format!("TUNE 's' {LENGTH} TRIALS 2");
    desk.run(&tune);
    desk.fails(&format!("{tune} WITH seed = 3"), &["seed was 0 and is now 3", "new name"]);
    desk.fails(&tune.replace("0..1", "0..0.5"), &["bm25_b IN 0.0..1.0 and is now bm25_b IN 0.0..0.5"]);
    desk.fails(&format!("{tune} LIMIT 9"), &["the training set was 20 "]);
    desk.run(&format!("SET top_k = 9; {tune} WITH time_limit = 600"));
    desk.fails(&format!("NODES 'note1' | UPDATE {{text: 'More.'}}; {tune}"), &["the graph was"]);
}

#[test]
fn a_study_knows_its_questions_graph_and_condition_as_format_1_does() {
    let desk = Desk::with(&[("q.csv", "query,answer_ids\nb,[a]\na,[b]\n")]);
    desk.run("PUT NODE 'a' {n: 1.5}; PUT NODE 'b' {n: 2}; PUT EDGE 'a' to 'b'");
    let tune = |rest: &str| format!("TUNE 's' ON '%/q.csv' MAXIMIZE 'mrr' TRIALS 2 HOLDOUT 0 {rest}");
    desk.run(&format!("{}; {}", tune("WHERE n > 1"), tune("WHERE n IN [1.5, 2]")));
    desk.fails(&tune("WHERE n > 1 OVER bm25_b IN 0..1"), &["OVER is new to it"]);
    desk.run("DELETE EDGE 'a' to 'b'; PUT EDGE 'b' to 'a'");
    let was = [
        "WHERE was true of 2 nodes (checksum b60f7a3d)",
        "the graph was 2 nodes with 1 edges (checksum b0fee4a6)",
        "the training set was 2 (checksum e3ae39f0)",
    ];
    desk.fails(&tune("WHERE n = 2 LIMIT 1"), &was);
}

#[test]
fn what_cannot_be_searched_is_refused_with_the_reason() {
    let desk = library();
    for (rest, reason) in [
        ("'recall@5' ASK OVER top_k IN 1..20", "the metric says how many"),
        ("'f1' OVER qa_prompt IN [brief, terse]", "it needs answerer = llm"),
        ("'mrr' OVER reranker_model IN ['a', 'b']", "it needs reranker = local"),
        ("'mrr' OVER sync IN [true, false]", "no part of building"),
        ("'mrr' OVER chunk_size IN 1..100", "chunk_size cannot be 1"),
        ("'mrr' OVER policy IN 1..2", "one of builtin"),
        ("'mrr' OVER bm25_b IN 1..0", "the smaller first"),
        ("'mrr' OVER bm25_b IN 0..1 LOG", "above 0"),
        ("'mrr' OVER bm25_b IN 0..1, BM25_B IN 0..1", "once"),
        ("'recal@5'", "did you mean \"recall@5\""),
        ("'correctness'", "CLEW_LLM_MODEL"),
        ("'mrr' HOLDOUT 1", "below 1"),
        ("'mrr' LIMIT 1", "leaves none"),
    ] {
        desk.fails(&format!("TUNE 's' ON '%/q.jsonl' MAXIMIZE {rest}"), &[reason]);
    }
    assert_eq!(desk.rows("SHOW STUDIES"), json!([]));
}

#[test]
fn an_imported_graph_is_tuned_only_at_query_time() {
    let desk = Desk::with(&[(
        "q.csv",
        "query,answer_ids\nWhat treats asthma?,[d1]\nWhat does d1 treat?,[asthma]\n",
    )]);
    desk.run("PUT NODE 'd1' TYPE drug; PUT NODE 'asthma'; PUT EDGE 'd1' treats 'asthma'");
    let found = json!(desk.run("TUNE 's' ON '%/q.csv' MAXIMIZE 'mrr' TRIALS 2 HOLDOUT 0"));
    let searched = Vec::from_iter(found["best"].as_object().unwrap().keys());
    assert_eq!(searched, ["bm25_b", "bm25_k1", "explore_beam"]);
    assert_eq!(found["holdout"], Value::Null);
    desk.fails("TUNE 't' ON '%/q.csv' MAXIMIZE 'mrr' OVER chunk_size IN 50..99", &["not extracted"]);
}

#[test]
fn other_chunks_are_tried_in_scratch_graphs_and_apply_rebuilds_the_users() {
    let desk = library();
    desk.run("PUT NODE 'mine'; PUT EDGE 'mine' cites 'long3'");
    std::fs::create_dir_all(desk.path("db/trials/killed")).unwrap();
    desk.write("db/trials/killed/in-use.lock", "");
    let before = desk.graph();
    // In short chunks the gold's first sentence matches as well as the note.
    let found = json!(desk.run(
        "TUNE 's' SEARCH ON '%/q.jsonl' MAXIMIZE 'hit@1' OVER chunk_size IN [16, 900], bm25_b IN [0] TRIALS 3"
    ));
    assert_eq!(desk.graph(), before);
    assert!(!desk.path("db/trials").exists());
    assert_eq!(found["recall_budget"], 224);

    desk.run("TUNE 'small' SEARCH ON '%/q.jsonl' MAXIMIZE 'recall@2' OVER chunk_size IN [16] TRIALS 2 WITH recall_budget = 30");
    assert_eq!(history(&desk, "small")[1], json!([0.0, 1.0]), "the whole gold is longer than the budget");
    assert_eq!(desk.rows("APPLY 'small'"), json!([{"setting": "chunk_size", "before": 224, "after": 16}]));
    assert_eq!(desk.column("NEIGHBORS OF 'mine' | NEIGHBORS VIA part_of | COUNT", "count"), json!([5]));
    assert_eq!(desk.column("CHECK; EXTRACT FROM '%/corpus.jsonl'", "unchanged"), json!([60]));
}

#[test]
fn a_failed_trial_is_recorded_and_the_study_goes_on() {
    let desk = library();
    let found = desk
        .run("TUNE 's' ON '%/q.jsonl' MAXIMIZE 'mrr' OVER policy IN [builtin, llm], bm25_b IN 0..1 TRIALS 9");
    assert_mentions(&found.warnings().join("\n"), &["failed", "needs a language model"]);
    for trial in desk.rows("SHOW TRIALS 's'").as_array().unwrap() {
        assert_eq!(trial["state"], if trial["settings"]["policy"] == "llm" { "failed" } else { "done" });
    }
}

/// A model that knows each answer only when it is told to be "exact".
fn oracle() -> Server {
    Server::new(|request| {
        let word = request.texts("user")[0].rsplit("Question: word").next().unwrap().to_owned();
        Response::text(if request.texts("system")[0].contains("Be exact.") {
            format!("answer{word}")
        } else {
            "No idea".into()
        })
    })
}

const PROMPTS: &str = "TUNE 's' ON '%/q.jsonl' MAXIMIZE 'em' OVER qa_prompt IN [brief, terse, 'Be exact.'] TRIALS 6 WITH judge = false";

#[test]
fn held_out_questions_are_asked_only_after_the_last_trial_and_nothing_is_asked_twice() {
    let server = oracle();
    let desk = library().reaching(&server);
    assert_eq!(json!(desk.run(PROMPTS))["best"], json!({"qa_prompt": "Be exact."}));
    desk.run(PROMPTS);
    let requests = server.requests();
    let asked =
        Vec::from_iter(requests.iter().map(|request| request.texts("user")[0].rsplit(' ').next().unwrap()));
    assert_eq!(asked.len(), 3 * 20 + 2 * 10);
    assert!(asked[60..].iter().all(|question| !asked[..60].contains(question)));
}

#[test]
fn a_study_stops_short_of_its_budget_in_time_to_score_the_hold_out() {
    let server = oracle();
    let desk = library().reaching(&server);
    desk.fails(&format!("{PROMPTS}, budget_tokens = 500"), &["budget"]);
    assert_eq!(desk.column("SHOW TRIALS 's'", "state"), json!(["running"]));
    let found = desk.run(&format!("{PROMPTS}, budget_calls = 50"));
    assert_mentions(&found.warnings()[0], &["stopped after 1 of 6 trials", "budget_calls"]);
    assert_eq!(json!(found)["baseline"]["em"]["mean"], 0.0);
    assert_eq!(json!(desk.run(PROMPTS))["holdout"]["em"]["mean"], 1.0);
}

#[test]
fn trials_that_are_asked_for_run_elsewhere_and_told_make_the_same_study() {
    let desk = library();
    desk.run(&format!("TUNE 'here' {LENGTH} TRIALS 17"));
    let space = Space::new().float("bm25_b", 0.0..=1.0).log_float("bm25_k1", 0.5..=2.0);
    let tune = |db| {
        clewdb::Database::tune(db, "there", desk.path("q.jsonl"), "hit@1")
            .task(clewdb::Task::Search)
            .over(space.clone())
    };
    let driver = tune(&desk.db).open().unwrap();
    let reader = Options::new().read_only(true).open(desk.path("db")).unwrap();
    let worker = tune(&reader).open().unwrap();
    for count in [1, 4, 4, 4, 4] {
        driver.ask(count).unwrap();
        for trial in worker.running().unwrap().iter().rev() {
            driver.tell(trial.number, worker.evaluate(&trial.values).unwrap()).unwrap();
        }
    }
    assert_eq!(driver.tell(3, 1.0).unwrap_err().code(), Code::Conflict);
    assert_eq!(history(&desk, "there"), history(&desk, "here"));
    let found = tune(&desk.db).trials(17).report(desk.path("there.html")).run().unwrap();
    assert_eq!(json!(found)["holdout"]["hit@1"]["mean"], 1.0);
}

/// Notes every text that it is given.
struct Letters(Arc<Mutex<Vec<String>>>);

impl Embedder for Letters {
    fn name(&self) -> &str {
        "letters"
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Box<dyn std::error::Error + Send + Sync>> {
        self.0.lock().unwrap().extend(texts.iter().map(|&text| text.to_owned()));
        Ok(texts
            .iter()
            .map(|text| ('a'..='z').map(|letter| 1.0 + text.matches(letter).count() as f32).collect())
            .collect())
    }
}

#[test]
fn no_chunk_is_extracted_or_embedded_twice_and_a_study_starts_from_the_graph_as_it_was_built() {
    let server = Server::new(|_| {
        Response::text(json!({"entities": [{"name": "Rain", "type": "weather"}], "relations": []}))
    });
    let (mut desk, embedded) = (library(), Arc::default());
    desk.db = server.options().embedder(Letters(Arc::clone(&embedded))).open(desk.path("other")).unwrap();
    desk.run("SET sync = false; EXTRACT FROM '%/corpus.jsonl' WITH extractor = llm, chunk_size = 100");
    let stored = embedded.lock().unwrap().clone();
    desk.run(
        "TUNE 's' SEARCH ON '%/q.jsonl' MAXIMIZE 'recall@2' OVER chunk_size IN [16, 17, 40, 100, 200], \
         graph_prompt IN [one_step, guided] TRIALS 10 WITH recall_budget = 30",
    );
    assert_eq!(history(&desk, "s")[0][0], json!({"chunk_size": 100, "graph_prompt": "guided"}));
    let tried = std::mem::take(&mut *embedded.lock().unwrap());
    assert_eq!(tried.len(), HashSet::<&String>::from_iter(&tried).len());

    assert_eq!(json!(desk.run("APPLY 's'"))["rebuilt"], true);
    assert!(!stored.is_empty() && embedded.lock().unwrap().iter().all(|text| !stored.contains(text)));
    let sent = Vec::from_iter(server.requests().iter().map(|request| request.body.to_string()));
    assert_eq!(sent.len(), HashSet::<&String>::from_iter(&sent).len());
    assert_eq!(desk.column("EVAL SEARCH ON '%/q.jsonl' WITH recall_budget = 30", "recall@2"), json!([1.0]));
    let chunks = desk.column("NODES TYPE chunk | COUNT", "count");
    assert_eq!(
        desk.column("CHECK; SEARCH 'rain' TYPE chunk LIMIT 999 WITH ranking = dense | COUNT", "count"),
        chunks
    );
    assert_eq!(desk.column("EXTRACT FROM '%/corpus.jsonl'", "unchanged"), json!([60]));
}
