use serde_json::json;

use super::{Desk, assert_mentions};
use crate::server::{Response, Server};

/// Nodes `1` to `30`, which a search for "rye" ranks in that order, below one node of another type.
fn ladder(questions: &[(&str, &str)]) -> Desk {
    let desk = Desk::with(questions);
    let rows: String = (1..=30).map(|rank| format!("{rank},grain,rye{}\n", " oat".repeat(rank))).collect();
    desk.write("nodes.csv", format!("id,type,text\ntop,bread,rye rye rye rye rye rye rye rye rye\n{rows}"));
    desk.run("IMPORT NODES FROM '%/nodes.csv'");
    desk
}

#[test]
fn nodes_are_scored_within_their_type_and_mrr_has_no_cut_off() {
    let desk = ladder(&[("q.csv", "id,query,answer_ids\n10,rye,\"[1, 4, 25, 26]\"\n11,rye?,[25]\n")]);
    assert_eq!(
        desk.rows("EVAL SEARCH ON '%/q.csv' TYPE grain"),
        json!([{
            "type": "all", "questions": 2, "failed": 0,
            "recall@2": 0.125, "recall@5": 0.25, "recall@20": 0.25, "hit@1": 0.5, "hit@5": 0.5, "mrr": 0.52,
            "ndcg@10": 0.2793,
        }])
    );
    let metrics = json!(desk.run("EVAL SEARCH ON '%/q.csv'").field("metrics"));
    assert_eq!(metrics["hit@5"], json!({"mean": 0.5, "low": 0.0, "high": 1.0}));
    assert_eq!(metrics["hit@1"]["mean"], 0.0);
    desk.fails("EVAL SEARCH ON '%/q.csv' TYPE grian", &["did you mean \"grain\""]);
}

#[test]
fn a_split_chooses_questions_and_limit_counts_them() {
    let desk = ladder(&[
        ("q.csv", "id,query,answer_ids\n10,rye,['top']\n11,rye,[1]\n12,rye,[3]\n"),
        ("test.index", "12\r\n10\r\n"),
        ("other.index", "10\n99\n"),
    ]);
    assert_eq!(desk.column("EVAL SEARCH ON '%/q.csv' SPLIT '%/test.index'", "mrr"), json!([0.625]));
    assert_eq!(desk.column("EVAL SEARCH ON '%/q.csv' SPLIT '%/test.index' LIMIT 1", "mrr"), json!([0.25]));
    desk.fails("EVAL SEARCH ON '%/q.csv' SPLIT '%/other.index'", &["other.index, line 2", "\"99\""]);
}

#[test]
fn a_question_that_fails_counts_as_zero_in_its_type_and_is_reported() {
    let questions = [
        json!({"id": "good", "type": "a", "question": "rye", "answer_ids": ["top"]}),
        json!({"id": "lost", "type": "a", "question": "rye", "answer_ids": ["ghost"]}),
        json!({"id": "blank", "type": "b", "question": "", "answer_ids": ["top"]}),
        json!({"id": "half", "type": "b", "question": "rye", "answer_ids": ["top", "phantom"]}),
    ];
    let desk = ladder(&[("q.json", &json!(questions).to_string())]);
    let statement = "EVAL SEARCH ON '%/q.json'";
    assert_eq!(desk.column(statement, "type"), json!(["all", "a", "b"]));
    assert_eq!(desk.column(statement, "failed"), json!([2, 1, 1]));
    assert_eq!(desk.column(statement, "recall@5"), json!([0.375, 0.5, 0.25]));
    assert_mentions(
        &desk.run(statement).warnings().join("\n"),
        &["\"lost\"", "ghost", "\"blank\"", "phantom"],
    );
}

#[test]
fn documents_are_found_through_their_chunks_and_each_chunk_takes_a_rank() {
    let long = "Rye rye rye grows on the cold and sandy hills. ".repeat(2);
    let corpus = format!(
        "{}\n{}",
        json!({"id": 1, "text": long}),
        json!({"id": 2, "text": "Some bread is made of rye flour."})
    );
    let desk =
        Desk::with(&[("corpus.jsonl", &corpus), ("q.jsonl", r#"{"question": "rye", "gold_ids": [1, 2]}"#)]);
    desk.run("EXTRACT FROM '%/corpus.jsonl' AS 'wiki' WITH chunk_size = 16");
    let output = json!(desk.db.eval(clewdb::Task::Search, desk.path("q.jsonl")).run().unwrap());
    assert_eq!([&output["metrics"]["recall@2"]["mean"], &output["metrics"]["recall@5"]["mean"]], [0.5, 1.0]);
}

#[test]
fn a_file_without_questions_or_gold_says_what_it_lacks() {
    let desk = ladder(&[
        ("a.jsonl", r#"{"prompt": "rye", "answer_ids": [1]}"#),
        ("b.csv", "question,answer\nrye,1\n"),
    ]);
    desk.fails("EVAL SEARCH ON '%/a.jsonl'", &["a.jsonl", "question or query"]);
    desk.fails("EVAL SEARCH ON '%/b.csv'", &["b.csv", "gold_ids"]);
}

/// Questions with their paragraphs, as HotpotQA has them, and as MuSiQue has the last.
fn mills() -> Desk {
    let hotpot = |id, question, answer, title, text| {
        let context = json!([["Moor", ["Sheep graze there."]], [title, [text]]]);
        json!({"_id": id, "question": question, "answer": answer, "supporting_facts": [[title, 0]], "context": context})
    };
    let questions = json!([
        hotpot("a", "What grinds rye?", "tide mill grinds RYE", "Tide Mill", "The Tide Mill grinds rye."),
        hotpot("b", "Who brews ale?", "Wenna", "Ale", "Wenna brews ale."),
        {
            "id": "c", "question": "Who rows ferries?", "answer": "Quell", "answer_aliases": ["Tobbin"],
            "paragraphs": [{"title": "Ferry", "paragraph_text": "Tobbin rows ferries.", "is_supporting": true}],
        },
    ]);
    let desk = Desk::with(&[("q.json", &questions.to_string())]);
    desk.run("EXTRACT FROM '%/q.json'; SET answerer = evidence");
    desk
}

#[test]
fn answers_and_what_was_read_for_them_are_scored_on_the_official_files() {
    let desk = mills();
    let row = &desk.rows("EVAL ASK ON '%/q.json'")[0];
    assert_eq!([&row["em"], &row["f1"], &row["recall@2"], &row["failed"]], [0.3333, 0.6667, 1.0, 0.0]);
    assert_eq!(row.get("correctness"), None);
    // The paragraphs have 6, 4 and 4 tokens.
    assert_eq!(desk.column("EVAL ASK ON '%/q.json' WITH recall_budget = 5", "hit@1"), json!([0.6667]));
}

#[test]
fn a_model_judges_the_answers_that_are_not_exact() {
    let server = Server::new(|request| match request.texts("user")[0].contains("Wenna") {
        true => Response::text("```json\n{\"verdict\": \"partial\"}\n```"),
        false => Response::text("Who can say?"),
    });
    let desk = mills().reaching(&server);
    let output = json!(desk.run("EVAL ASK ON '%/q.json'"));
    let row = &output["rows"][0];
    assert_eq!([&row["correctness"], &row["f1"], &row["failed"]], [0.5, 0.6667, 1.0]);
    assert_eq!(output["failures"][0]["id"], "c");
    assert_eq!(output["cost"]["tokens"], 73.3333);
    desk.run("EVAL ASK ON '%/q.json' WITH judge = false");
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn what_is_no_questions_fault_fails_the_statement() {
    let server = Server::new(|_| Response::text("correct"));
    mills()
        .reaching(&server)
        .fails("EVAL ASK ON '%/q.json' WITH budget_calls = 1", &["budget", "2 of 3 questions"]);
    let server = Server::new(|_| Response::Silence);
    mills().reaching(&server).fails("EVAL ASK ON '%/q.json' WITH time_limit = 0.2", &["time limit"]);
    let server = Server::new(|_| Response::error(401, "invalid_api_key", "no such key"));
    mills().reaching(&server).fails("EVAL ASK ON '%/q.json'", &["no such key"]);
}

#[test]
fn a_report_shows_each_question_as_text_and_a_wrong_path_is_refused_first() {
    let question = json!({"type": "<b>", "question": "rye <script>", "answer_ids": ["top", "3"]});
    let desk = ladder(&[("q.jsonl", &question.to_string())]);
    desk.run("EVAL SEARCH ON '%/q.jsonl' REPORT '%/eval.html'");
    let page = desk.read("eval.html");
    assert_mentions(&page, &["EVAL SEARCH on q.jsonl", "<svg", "rye &lt;script&gt;", "2 of 2", "1, 4"]);
    assert!(!page.contains("<script") && !page.contains("<b>"));
    desk.fails("EVAL SEARCH ON '%/none.jsonl' REPORT '%/no/eval.html'", &["its folder does not exist"]);
    desk.fails("EVAL SEARCH ON '%/q.jsonl' REPORT '%/q.jsonl'", &[".html"]);
}
