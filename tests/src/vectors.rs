//! Vectors from a scripted server, the rankings that use them, and the retrievers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use clewdb::{Code, Database, Options, Output};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::server::{Request, Response, Server};

/// The scripted model knows these meanings, and one more for every other text.
const MEANINGS: [[&str; 2]; 3] = [["boat", "ferry"], ["doctor", "physician"], ["song", "ballad"]];

const GRAPH: &str = r#"
    PUT NODE "a" TYPE thing {text: "A ferry.", year: 1}; PUT NODE "b" TYPE thing {text: "A physician.", year: 2};
    PUT NODE "c" TYPE work {text: "A ballad of a ferry and a gull.", year: 3}; PUT NODE "hub";
    PUT EDGE "hub" has "a"; PUT EDGE "hub" has "b"; PUT EDGE "hub" has "c";"#;

fn inputs(request: &Request) -> Vec<String> {
    serde_json::from_value(request.body["input"].clone()).unwrap()
}

/// Last first, as a server may: the index gives the order.
fn embeddings(request: &Request) -> Response {
    let item = |(index, text): (usize, &String)| {
        let parts = MEANINGS.map(|words| f32::from(words.iter().any(|word| text.contains(word))));
        json!({"index": index, "embedding": [parts[0], parts[1], parts[2], 0.1]})
    };
    Response::new(200, json!({"data": inputs(request).iter().enumerate().rev().map(item).collect::<Json>()}))
}

fn sent(server: &Server) -> Vec<String> {
    server.requests().iter().flat_map(inputs).collect()
}

fn open(server: &Server, script: &str) -> (TempDir, Database) {
    let folder = tempfile::tempdir().unwrap();
    let db = server.options().model("").embedding_model("meanings").open(folder.path()).unwrap();
    db.query(script, &[]).unwrap();
    (folder, db)
}

fn column(output: &Output, name: &str) -> Vec<String> {
    output.rows().map(|row| row[name].to_string()).collect()
}

fn ids(db: &Database, statement: &str) -> Vec<String> {
    column(&db.query(statement, &[]).unwrap(), "id")
}

#[test]
fn documents_and_entities_are_embedded_only_for_a_ranking_that_compares_them() {
    let server = Server::new(embeddings);
    let script =
        r#"SET embeddings = api; EXTRACT TEXT "It is steered by Ada Vane." AS "n" {title: "The ferry"}"#;
    let (_folder, db) = open(&server, script);
    assert_eq!(sent(&server), ["The ferry\nIt is steered by Ada Vane."]);
    db.query("SET ranking = hybrid", &[]).unwrap();
    assert!(sent(&server).contains(&"Ada Vane".to_owned()));
}

#[test]
fn search_and_neighbors_rank_by_words_by_meaning_or_by_both() {
    let server = Server::new(embeddings);
    let (_folder, db) = open(&server, &format!("{GRAPH} SET embeddings = api"));
    assert_eq!(ids(&db, r#"SEARCH "boat""#), [""; 0]);
    db.query("SET ranking = dense", &[]).unwrap();
    assert_eq!(ids(&db, r#"SEARCH "boat" LIMIT 2"#), ["a", "c"]);
    assert_eq!(ids(&db, r#"SEARCH "boat" LIMIT 1 OFFSET 1"#), ["c"]);
    assert_eq!(ids(&db, r#"SEARCH "boat" TYPE thing"#), ["a", "b"]);
    assert_eq!(ids(&db, r#"SEARCH "boat" WHERE year = 2 LIMIT 1"#), ["b"]);
    assert_eq!(ids(&db, r#"NEIGHBORS OF "hub" RANK BY "doctor" LIMIT 1"#), ["b"]);
    assert_eq!(ids(&db, r#"NODES | RANK BY "song" | LIMIT 1"#), ["c"]);
    assert_eq!(ids(&db, r#"SEARCH "boat gull" LIMIT 2 WITH ranking = hybrid"#), ["c", "a"]);
    assert_eq!(ids(&db, r#"EXPLORE "Which doctor?" LIMIT 1"#), ["b"]);
    assert_eq!(ids(&db, r#"EXPLORE "Which doctor?" WITH embeddings = off"#), [""; 0]);
    assert_eq!(sent(&server).iter().filter(|text| *text == "boat").count(), 1);
    assert_eq!(server.requests()[0].path, "/v1/embeddings");
}

#[test]
fn every_kind_of_write_embeds_what_it_changed_and_no_more() {
    let server = Server::new(embeddings);
    let (folder, db) = open(&server, &format!("SET embeddings = api, ranking = dense; {GRAPH}"));
    let files = tempfile::tempdir().unwrap();
    let file = files.path().join("nodes.csv");
    std::fs::write(&file, "id,type,text\nb,thing,A physician.\nd,thing,Some boat.\n").unwrap();
    for (write, expected) in [
        (r#"NODES "a" | UPDATE {year: 9}"#, &[][..]),
        (r#"NODES "a" | UPDATE {text: "A song."}"#, &["a\nA song."]),
        (r#"PUT NODE "twin" {name: "b", text: "A physician."}"#, &[]),
        (r#"BEGIN; PUT NODE "x"; ROLLBACK; BEGIN; PUT NODE "y"; COMMIT"#, &["y"]),
        ("IMPORT NODES FROM $file", &["d\nSome boat."]),
        (r#"DELETE NODE "c"; COMPACT"#, &[]),
    ] {
        let before = sent(&server).len();
        db.query(write, &[("file", file.to_str().into())]).unwrap();
        assert_eq!(sent(&server)[before..], *expected, "{write}");
        db.check().unwrap();
    }
    drop(db);
    std::fs::remove_dir_all(folder.path().join("cache")).unwrap();
    let db = server.options().read_only(true).open(folder.path()).unwrap();
    assert_eq!(ids(&db, r#"SEARCH "ballad" LIMIT 1"#), ["a"]);
    assert_eq!(ids(&db, r#"SEARCH "ferry" LIMIT 1"#), ["d"]);
}

#[test]
fn another_model_is_refused_until_the_vectors_are_dropped() {
    let server = Server::new(embeddings);
    let (_folder, db) = open(&server, &format!("{GRAPH} SET embeddings = api"));
    for statement in [
        r#"SET embedding_model = "other""#,
        r#"SEARCH "boat" WITH ranking = dense, embedding_model = "other""#,
        r#"EXTRACT TEXT "A boat." AS "note" WITH embedding_model = "other""#,
    ] {
        let error = db.query(statement, &[]).unwrap_err();
        assert_eq!(error.code(), Code::VectorMismatch, "{statement}");
        assert!(error.to_string().contains("meanings") && error.to_string().contains("COMPACT WITH"));
    }
    assert_eq!(ids(&db, "NODES").len(), 4);
    db.query(r#"COMPACT WITH embeddings = off; SET embedding_model = "other""#, &[]).unwrap();
    assert_eq!(ids(&db, r#"SEARCH "boat" LIMIT 1 WITH ranking = dense"#), ["a"]);
    assert_eq!(server.requests().last().unwrap().body["model"], "other");
}

#[test]
fn a_reply_that_does_not_fit_is_refused() {
    for (data, code) in [
        (json!([{"embedding": [1, 2]}]), Code::VectorMismatch),
        (json!([]), Code::Model),
        (json!([{"embedding": "AAAA"}]), Code::Model),
        (json!([{"embedding": [1, 2, null, 4]}]), Code::Model),
        (json!([{"index": 3, "embedding": [1, 2, 3, 4]}]), Code::Model),
    ] {
        let server = Server::new(move |request| match inputs(request)[0].as_str() {
            "boat" => Response::new(200, json!({"data": data})),
            _ => embeddings(request),
        });
        let (_folder, db) = open(&server, &format!("{GRAPH} SET embeddings = api, ranking = dense"));
        assert_eq!(db.query(r#"SEARCH "boat""#, &[]).unwrap_err().code(), code);
    }
}

#[test]
fn a_write_stands_when_its_embedding_fails_and_is_found_by_its_new_text_alone() {
    let down = Arc::new(AtomicBool::new(false));
    let is_down = down.clone();
    let server = Server::new(move |request| match is_down.load(SeqCst) {
        true => Response::error(401, "key", "no"),
        false => embeddings(request),
    });
    let (_folder, db) = open(&server, &format!("{GRAPH} SET embeddings = api, ranking = dense"));
    down.store(true, SeqCst);
    let output = db.query(r#"NODES "a" | UPDATE {text: "A song."}"#, &[]).unwrap();
    assert!(output.warnings()[0].contains("stored, but not all its vectors"), "{output:?}");
    down.store(false, SeqCst);
    assert_eq!(ids(&db, r#"SEARCH "boat" LIMIT 1"#), ["c"]);
    assert_eq!(ids(&db, r#"SEARCH "ballad" LIMIT 1"#), ["a"]);
}

#[test]
fn a_spent_budget_keeps_what_was_paid_for() {
    let server = Server::new(embeddings);
    let nodes: String = (0..100).map(|id| format!(r#"PUT NODE "n{id}";"#)).collect();
    let (_folder, db) = open(&server, &format!("BEGIN; {nodes} COMMIT; SET budget_calls = 2"));
    assert_eq!(db.query("SET embeddings = api", &[]).unwrap_err().code(), Code::Budget);
    db.query("SET embeddings = api", &[]).unwrap();
    let mut texts = sent(&server);
    texts.sort();
    assert!(texts.len() == 100 && texts.is_sorted_by(|a, b| a < b));
}

#[test]
fn chunks_are_embedded_first_and_bare_names_last() {
    let server = Server::new(embeddings);
    let script =
        "PUT NODE 'name'; PUT NODE 'node' {text: 'Words.'}; EXTRACT TEXT 'Rain.' AS 'a' {title: 'T'}";
    open(&server, &format!("{script}; SET embeddings = api"));
    assert_eq!(sent(&server)[..3], ["T\nRain.", "node\nWords.", "name"]);
}

#[test]
fn what_the_server_finds_too_long_is_sent_in_smaller_parts() {
    let server = Server::new(|request| match inputs(request).concat().len() {
        ..400 => embeddings(request),
        _ => {
            Response::error(400, "invalid_request_error", "This model's maximum context length is 100 tokens")
        }
    });
    let long = format!(r#"PUT NODE "long" {{text: "{}"}};"#, "A song. ".repeat(200));
    let (_folder, db) = open(&server, &format!("{GRAPH} {long} SET embeddings = api, ranking = dense"));
    assert_eq!(ids(&db, r#"SEARCH "ballad" LIMIT 1"#), ["long"]);
}

#[test]
fn the_server_is_never_called_under_the_write_lock() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_owned();
    let server = Server::new(move |request| {
        Database::open(&path).unwrap().query("SET seed = 7", &[]).unwrap();
        embeddings(request)
    });
    let db = server.options().open(folder.path()).unwrap();
    db.query(r#"SET model_retries = 0; EXTRACT TEXT "A ferry." AS "note" WITH embeddings = api"#, &[])
        .unwrap();
    assert_eq!(server.requests().len(), 1);
    let error = db.query(r#"SEARCH "boat" LIMIT 1 WITH ranking = dense | DELETE"#, &[]).unwrap_err();
    assert_eq!(error.code(), Code::Transaction);
}

#[test]
fn with_no_model_named_nothing_is_sent() {
    let server = Server::new(embeddings);
    let (folder, db) = open(&server, GRAPH);
    assert_eq!(db.query(r#"SEARCH "boat" WITH ranking = dense"#, &[]).unwrap_err().code(), Code::NoModel);
    db.query("SET embeddings = api", &[]).unwrap();
    let borrowed = server.options().model("").embedding_model("").open(folder.path()).unwrap();
    assert_eq!(borrowed.query(r#"EXPLORE "boat""#, &[]).unwrap_err().code(), Code::NoModel);
    assert_eq!(server.requests().len(), 1);
}

const NOTES: &str = r#"
    EXTRACT TEXT "Wenna Thrupp married Tobbin Quell. She is a physician." AS "wenna" {team: "a"};
    EXTRACT TEXT "Odile Varnish admires Tobbin Quell. She runs a ferry." AS "odile" {team: "b"};"#;

#[test]
fn chunks_and_passages_are_found_by_meaning_where_there_are_vectors() {
    let server = Server::new(embeddings);
    let (_folder, db) = open(&server, NOTES);
    let read = |question: &str, retriever: &str| {
        let answer = db.ask(question).with("retriever", retriever).with("top_k", 1_usize).run().unwrap();
        answer.evidence.into_iter().flat_map(|evidence| evidence.document).collect::<Vec<_>>()
    };
    assert_eq!(read("Who runs a ferry?", "chunks"), ["odile"]);
    assert_eq!(read("Which doctor?", "chunks"), [""; 0]);
    db.query("SET embeddings = api", &[]).unwrap();
    for retriever in ["explore", "chunks", "triplets"] {
        assert_eq!(
            [read("Which doctor?", retriever), read("Which boat?", retriever)],
            [["wenna"], ["odile"]]
        );
    }
}

/// A model that puts texts with "gull" at this cosine from every question, and all others at 0.5.
fn fond_of_gulls(cosine: f32) -> Server {
    Server::new(move |request| {
        let item = |(index, text): (usize, &String)| {
            let near = if text.contains("gull") { cosine } else { 0.5 };
            let near = if text.ends_with('?') { 1.0 } else { near };
            json!({"index": index, "embedding": [near, (1.0 - near * near).sqrt()]})
        };
        Response::new(200, json!({"data": inputs(request).iter().enumerate().map(item).collect::<Json>()}))
    })
}

#[test]
fn words_decide_where_the_vectors_hardly_differ() {
    let script = "EXTRACT TEXT 'The winch was oiled in May.' AS 'oil';
                  EXTRACT TEXT 'The winch has a gull on it.' AS 'gull'; SET embeddings = api";
    let server = fond_of_gulls(0.6);
    let (_folder, db) = open(&server, script);
    let found = db.query("EXPLORE 'Is the winch oiled?' LIMIT 1 | RETURN document", &[]).unwrap();
    assert_eq!(column(&found, "document"), ["oil"]);
}

#[test]
fn learn_stops_trusting_vectors_that_mislead() {
    let server = fond_of_gulls(0.95);
    let (_folder, db) = open(&server, "SET sync = false, embeddings = api");
    let (mut corpus, mut questions) = (String::new(), String::new());
    for n in 0..30 {
        for (id, bird) in [("a", "tern"), ("b", "gull"), ("c", "gull"), ("d", "gull")] {
            // Long enough that the gulls fill the budget of evidence.
            let filler = String::from_iter((0..40).map(|word| format!(" {id}{n}filler{word:09}")));
            let text = format!("The winch{n} has a {bird} on it{filler}.");
            corpus += &format!("{}\n", json!({"id": format!("{id}{n}"), "text": text}));
        }
        let question =
            json!({"question": format!("What is on the winch{n}?"), "gold_ids": [format!("a{n}")]});
        questions += &format!("{question}\n");
    }
    let files = tempfile::tempdir().unwrap();
    let paths = [("corpus", corpus), ("questions", questions)].map(|(name, lines)| {
        let path = files.path().join(format!("{name}.jsonl"));
        std::fs::write(&path, lines).unwrap();
        (name, path.to_str().unwrap().into())
    });
    db.query("EXTRACT FROM $corpus", &paths[..1]).unwrap();
    let first = || {
        column(
            &db.query("EXPLORE 'What is on the winch7?' LIMIT 1 | RETURN document", &[]).unwrap(),
            "document",
        )
    };
    assert_ne!(first(), ["a7"]);
    let learned = db.query("LEARN FROM $questions", &paths[1..]).unwrap();
    assert_eq!(first(), ["a7"], "{learned:?}");
}

#[test]
fn a_triplet_is_read_through_the_chunk_that_states_it_within_the_condition() {
    let folder = tempfile::tempdir().unwrap();
    let db = Options::new().model("").open(folder.path()).unwrap();
    db.query(&format!("{NOTES} {GRAPH} SET retriever = triplets, top_k = 1"), &[]).unwrap();
    let ask = |rest: &str| db.query(&format!("ASK {rest}"), &[]).unwrap();
    let married = ask(r#""Who married Tobbin Quell and Wenna Thrupp?" WITH top_k = 3"#);
    assert_eq!(column(&married, "document"), ["wenna"]);
    assert!(column(&married, "link")[0].contains("Wenna Thrupp -related_to-> Tobbin Quell"), "{married:?}");
    assert_eq!(column(&ask(r#""Who married Tobbin Quell?" WHERE team = "b""#), "document"), ["odile"]);
    assert_eq!(column(&ask(r#""hub gull""#), "id").len(), 1);
    assert!(column(&ask(r#""hub gull""#), "text")[0].starts_with("hub has c."));
}

#[test]
fn a_text_that_is_too_long_is_split_at_once_in_any_servers_words() {
    let tei = json!({"message": "Input validation error: `inputs` must have less than 512 tokens. Given: 534", "code": 422, "type": "Validation"});
    for refusal in [
        Response::error(
            400,
            "invalid_request_error",
            "Invalid 'input[0]': maximum input length is 8192 tokens.",
        ),
        Response::new(422, tei),
        Response::error(
            500,
            "server_error",
            "input (992 tokens) is too large to process. increase the physical batch size",
        ),
    ] {
        let server =
            Server::new(
                move |request| {
                    if inputs(request)[0].len() > 500 { refusal.clone() } else { embeddings(request) }
                },
            );
        open(&server, &format!(r#"PUT NODE "a" {{text: "{}"}}; SET embeddings = api"#, "ferry ".repeat(100)));
        assert_eq!(server.requests().len(), 2);
    }
}

#[test]
fn prefixes_are_remembered_and_a_new_one_makes_the_vectors_again() {
    let server = Server::new(embeddings);
    let (_folder, db) = open(&server, r#"PUT NODE "a"; SET embeddings = api"#);
    let prefixes = r#"EXTRACT DOCUMENTS WITH passage_prefix = "passage: ", query_prefix = "query: ""#;
    db.query(&format!(r#"{prefixes}; PUT NODE "b"; SEARCH "c" WITH ranking = dense"#), &[]).unwrap();
    assert_eq!(sent(&server), ["a", "passage: a", "passage: b", "query: c"]);
}

#[test]
fn vectors_of_two_models_behind_one_name_are_not_mixed() {
    let server = Server::new(|request| {
        let model = if inputs(request) == ["a"] { "first.gguf" } else { "second.gguf" };
        Response::new(200, json!({"model": model, "data": [{"embedding": [1, 2]}]}))
    });
    let (_folder, db) = open(&server, r#"PUT NODE "a"; SET embeddings = api"#);
    assert_eq!(db.query(r#"SEARCH "b" WITH ranking = dense"#, &[]).unwrap_err().code(), Code::VectorMismatch);
}
