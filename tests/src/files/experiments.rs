//! What a researcher needs of EVAL, TUNE and LEARN: evidence, judgments, splits, costs and a fitted ranker.

use serde_json::{Value, json};

use super::{Desk, assert_mentions};
use crate::server::{Response, Server};

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

/// Documents `d1` to `d4`, which a search for "rye" ranks in that order.
fn ranked(files: &[(&str, &str)]) -> Desk {
    let desk = Desk::with(files);
    let documents =
        (1..=4).map(|n| json!({"_id": format!("d{n}"), "text": format!("rye{}", " oat".repeat(n))}));
    desk.write("corpus.jsonl", lines(documents));
    desk.run("EXTRACT FROM '%/corpus.jsonl'");
    desk
}

#[test]
fn judgments_give_graded_gold_as_beir_and_trec_write_them() {
    let desk = ranked(&[
        ("queries.jsonl", "{\"_id\": \"q1\", \"text\": \"rye\"}\n{\"_id\": \"q2\", \"text\": \"oat\"}\n"),
        ("beir.tsv", "query-id\tcorpus-id\tscore\nq1\td1\t0\nq1\td2\t1\nq1\td3\t2\n"),
        ("trec.txt", "q1 0 d1 0\nq1 0 d2 1\nq1 0 d3 2\n"),
    ]);
    for split in ["beir.tsv", "trec.txt"] {
        let statement = format!(
            "EVAL SEARCH ON '%/queries.jsonl' SPLIT '%/{split}' WITH metrics = ['ndcg@3', 'recall@2', 'mrr']"
        );
        // (1 / log2(3) + 2 / log2(4)) / (2 + 1 / log2(3))
        let expected = json!({"type": "all", "questions": 1, "failed": 0, "ndcg@3": 0.6199, "recall@2": 0.5, "mrr": 0.5});
        assert_eq!(desk.rows(&statement), json!([expected]));
    }
}

#[test]
fn a_question_without_gold_stays_out_of_the_mean_and_one_cell_may_hold_several_ids() {
    let desk = ranked(&[("q.csv", "question,gold_ids\nrye,d1; d4\nrye?,\n")]);
    assert_eq!(desk.column("EVAL SEARCH ON '%/q.csv'", "recall@2"), json!([0.5]));
    assert_eq!(desk.column("EVAL SEARCH ON '%/q.csv' BY question", "recall@2"), json!([0.5, null]));
}

#[test]
fn evidence_counts_only_within_the_budget_of_characters() {
    let late = "The miller keeps his rye in the loft above the wheel.";
    let text = format!("{}{late}", "Rain falls on the hills. ".repeat(8));
    let question = json!({"question": "rye", "evidence": [{"document": "mill", "text": late}]});
    let desk = Desk::with(&[("q.jsonl", &question.to_string())]);
    desk.run(&format!("EXTRACT TEXT '{text}' AS 'mill'"));
    let scores = |task: &str| {
        let rows =
            desk.rows(&format!("EVAL {task} ON '%/q.jsonl' WITH metrics = ['evidence@100', 'evidence@300']"));
        json!([rows[0]["evidence@100"], rows[0]["evidence@300"]])
    };
    assert_eq!(scores("SEARCH"), json!([0.0, 1.0]));
    // ASK quotes the sentence without the rest of its chunk.
    assert_eq!(scores("ASK"), json!([1.0, 1.0]));
}

/// Sixty questions about a price. They say "tariff", and so does a note on each item that does not give the price.
fn prices() -> Desk {
    let (mut corpus, mut questions) = (Vec::new(), Vec::new());
    for n in 0..60 {
        let filler =
            |copy: usize| String::from_iter((0..40).map(|word| format!(" w{}", n * 1000 + copy * 40 + word)));
        let price = format!("A crate of item{n} sells for {n} crowns at the harbour market{}.", filler(8));
        corpus.push(json!({"id": format!("price{n}"), "text": price}));
        for copy in 0..8 {
            let text = format!("The official tariff schedule of item{n} is pending{}.", filler(copy));
            corpus.push(json!({"id": format!("note{n}-{copy}"), "text": text}));
        }
        questions.push(json!({
            "id": format!("q{n}"),
            "question": format!("official tariff schedule of item{n}"),
            "evidence": [{"document": format!("price{n}"), "text": price}],
        }));
    }
    let desk = Desk::with(&[("corpus.jsonl", &lines(corpus)), ("q.jsonl", &lines(questions))]);
    desk.run("SET sync = false; EXTRACT FROM '%/corpus.jsonl'");
    desk
}

#[test]
fn learn_fits_the_ranker_and_keeps_it_because_the_hold_out_gains() {
    let desk = prices();
    let first = |settings: &str| {
        desk.column(&format!("EXPLORE 'official tariff schedule of item7' LIMIT 1 {settings}"), "id")
    };
    let shipped = first("");
    assert_mentions(&shipped.to_string(), &["note7"]);

    desk.run("LEARN FROM '%/q.jsonl' WITH dry_run = true");
    assert_eq!(first(""), shipped);

    let learned = desk.run("LEARN FROM '%/q.jsonl'");
    assert!(learned.warnings().is_empty(), "{learned:?}");
    let learned = json!(learned);
    assert_eq!([&learned["kept"], &learned["trained_on"]], [&json!(true), &json!(40)]);
    let evidence = &learned["rows"][0];
    assert_eq!([&evidence["questions"], &evidence["after"], &evidence["lost"]], [20.0, 1.0, 0.0]);
    assert_mentions(&first("").to_string(), &["price7"]);
    assert_eq!(first("WITH scorer = shipped"), shipped);
}

#[test]
fn learn_changes_nothing_unless_the_hold_out_gains() {
    let desk = prices();
    // The held-out questions want the notes, which the others teach it to pass over.
    let held = (0..10).map(|n| {
        json!({"id": format!("h{n}"), "question": format!("official tariff schedule of item{n}?"), "gold_ids": [format!("note{n}-0")]})
    });
    desk.write("both.jsonl", desk.read("q.jsonl") + &lines(held));
    desk.write("test.index", String::from_iter((0..10).map(|n| format!("h{n}\n"))));
    let explore = "EXPLORE 'official tariff schedule of item7' | RETURN id";
    let before = desk.rows(explore);
    let learned = json!(desk.run("LEARN FROM '%/both.jsonl' HOLDOUT '%/test.index'"));
    assert_eq!([&learned["kept"], &learned["trained_on"]], [&json!(false), &json!(60)]);
    assert_eq!(desk.rows(explore), before);
    desk.fails("LEARN FROM '%/q.jsonl' HOLDOUT 0", &["raise HOLDOUT"]);
}

#[test]
fn a_plain_tune_surrounds_its_start_and_holds_out_the_split_that_it_is_given() {
    let desk = ranked(&[
        ("q.csv", "id,question,gold_ids\na,rye,d1\nb,oat,d4\nc,rye oat,d2\n"),
        ("test.index", "c\n"),
        ("all.index", "a\nb\nc\n"),
    ]);
    desk.run("EXTRACT DOCUMENTS WITH chunk_size = 24");
    let found = json!(desk.run("TUNE 's' ON '%/q.csv' TRIALS 20 HOLDOUT '%/test.index'"));
    assert_mentions(found["verdict"].as_str().unwrap(), &["On 1 held-out", "evidence@2000"]);
    desk.run("SHOW TRIALS 's' | EXPORT TO '%/trials.jsonl'");
    let trials = Vec::from_iter(
        desk.read("trials.jsonl").lines().map(|line| serde_json::from_str::<Value>(line).unwrap()),
    );
    let sizes = Vec::from_iter(trials.iter().map(|trial| trial["settings"]["chunk_size"].as_u64().unwrap()));
    assert!(
        sizes[0] == 24 && sizes[1..].iter().any(|&size| size < 100) && sizes.iter().any(|&size| size > 200)
    );
    assert_eq!([&trials[0]["question_scores"], &trials[0]["score"]], [&json!([0.0, 1.0]), &json!(0.5)]);
    desk.fails("TUNE 't' ON '%/q.csv' HOLDOUT '%/all.index'", &["0 questions to train on"]);
}

#[test]
fn a_dry_run_estimates_the_calls_that_the_real_run_makes_and_makes_none() {
    let server = Server::new(|_| Response::text("Wheat."));
    let desk = ranked(&[("q.csv", "question,answer\nrye,oat\nrye?,oat\nrye oat,oat\n")]).reaching(&server);
    let eval = "EVAL ASK ON '%/q.csv' WITH answerer = llm, judge = false";
    let estimate = &desk.rows(&format!("{eval}, dry_run = true"))[0];
    let tune = "TUNE 's' ON '%/q.csv' OVER top_k IN 1..4 TRIALS 4 WITH answerer = llm, dry_run = true";
    // Four trials of two questions, and the third question under the starting and the best settings.
    assert_eq!(desk.column(tune, "calls"), json!([10]));
    assert_eq!((server.requests().len(), desk.rows("SHOW STUDIES")), (0, json!([])));
    desk.run(eval);
    assert_eq!(estimate["calls"], server.requests().len());
    assert!(estimate["prompt_tokens"].as_u64() > Some(0));
}

#[test]
fn the_shares_of_a_source_together_make_its_whole_graph() {
    let (whole, shared) = (prices(), Desk::with(&[]));
    shared.write("corpus.jsonl", whole.read("corpus.jsonl"));
    let mut added = Vec::new();
    for share in 0..3 {
        let rows = shared.rows(&format!("EXTRACT FROM '%/corpus.jsonl' WITH shares = 3, share = {share}"));
        added.push(rows[0]["added"].as_u64().unwrap());
    }
    assert!(added.iter().sum::<u64>() == 540 && added.iter().all(|&count| count > 100), "{added:?}");
    assert!(shared.graph() == whole.graph());
    shared.fails("EXTRACT FROM '%/corpus.jsonl' WITH shares = 3, share = 3", &["count from 0"]);
}
