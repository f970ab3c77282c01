//! EXPLORE and ASK: on the example documents, on a graph built by hand, and on both together.

use clewdb::{Database, Value};

use crate::graph::{EXAMPLES, Graph};

const BORN: &str = "Where was the director of The Lantern Keeper born?";

const CLINIC: &str = r#"BEGIN;
    PUT NODE "d1" TYPE drug {name: "Quellamine", text: "A syrup that causes drowsiness."};
    PUT NODE "d2" TYPE drug {name: "Brisol", text: "A tablet."};
    PUT NODE "d3" TYPE drug {name: "Tarnex", text: "A tablet."};
    PUT NODE "c1" TYPE condition {name: "Salt cough"};
    PUT NODE "c2" TYPE condition {name: "Fog fever"};
    PUT NODE "m1" TYPE company {name: "Sool Works"};
    PUT NODE "m2" TYPE company {name: "Ammel Labs"};
    PUT EDGE "d1" treats "c1"; PUT EDGE "d2" treats "c1"; PUT EDGE "d2" treats "c2"; PUT EDGE "d3" treats "c2";
    PUT EDGE "d1" made_by "m1"; PUT EDGE "d3" made_by "m2"; PUT EDGE "d3" worsens "c1";
    COMMIT"#;

impl Graph {
    fn isles() -> Self {
        Self::new("EXTRACT FROM $isles")
    }

    /// One column of a statement's rows. `$q` is the question.
    #[track_caller]
    fn column(&self, statement: &str, question: &str, column: &str) -> Vec<String> {
        let output = self.db.query(statement, &[("q", question.into())]).unwrap();
        output.rows().map(|row| row[column].to_string()).collect()
    }

    #[track_caller]
    fn documents(&self, question: &str, limit: usize) -> Vec<String> {
        self.column(&format!("EXPLORE $q LIMIT {limit} | RETURN document"), question, "document")
    }

    #[track_caller]
    fn first(&self, question: &str) -> String {
        self.db.explore(question).run().unwrap()[0].id.clone()
    }
}

#[test]
fn exploring_finds_the_second_passage_that_searching_misses() {
    let isles = Graph::isles();
    assert_eq!(isles.documents(BORN, 2), ["films/the-lantern-keeper.md", "people/odile-varnish.md"]);
    assert_eq!(isles.documents(&BORN.to_lowercase(), 2), isles.documents(BORN, 2));
    let searched = isles.column("SEARCH $q TYPE chunk LIMIT 2 | RETURN document", BORN, "document");
    assert!(!searched.contains(&"people/odile-varnish.md".to_owned()));
}

#[test]
fn the_evidence_for_each_example_question_holds_its_documents_and_its_answer() {
    let isles = Graph::isles();
    for line in std::fs::read_to_string(format!("{EXAMPLES}/questions.jsonl")).unwrap().lines() {
        let record: serde_json::Value = serde_json::from_str(line).unwrap();
        let evidence = isles.db.ask(record["question"].as_str().unwrap()).run().unwrap().evidence;
        for gold in record["gold_ids"].as_array().unwrap() {
            assert!(
                evidence.iter().any(|one| one.document.as_deref() == gold.as_str()),
                "{line}: {evidence:#?}"
            );
        }
        let answer = record["answer"].as_str().unwrap();
        assert!(evidence.iter().any(|one| one.text.contains(answer)), "{line}: {evidence:#?}");
    }
}

#[test]
fn ask_quotes_the_chain_with_each_place_and_link() {
    let answer = Graph::isles().db.ask(BORN).run().unwrap();
    let second = &answer.evidence[1];
    assert!(answer.text.starts_with("The Lantern Keeper is a 1962 drama film directed by Odile Varnish"));
    assert!(answer.text.contains("She was born in Skerrow"), "{}", answer.text);
    assert!(
        second.link.starts_with("is about Odile Varnish, which The Lantern Keeper mentions"),
        "{}",
        second.link
    );
    let file = std::fs::read_to_string(format!("{EXAMPLES}/isles/people/odile-varnish.md")).unwrap();
    assert!(file[second.bytes.clone().unwrap()].contains("mended nets"));
}

#[test]
fn ask_says_so_when_nothing_matches() {
    for graph in [Graph::isles(), Graph::new(CLINIC), Graph::new("SET top_k = 3")] {
        for question in ["Who is Zyx Qwv?", "", "?!"] {
            let answer = graph.db.ask(question).run().unwrap();
            assert_eq!(
                (answer.text.as_str(), answer.evidence.len()),
                ("Nothing in the database matches the question.", 0)
            );
        }
    }
}

#[test]
fn a_condition_bounds_the_chunks_that_are_followed_and_not_only_those_returned() {
    let graph = Graph::new(
        r#"EXTRACT TEXT "Operation Kelp is led by Ada Vane." AS "secret" {open: false};
           EXTRACT TEXT "Ada Vane is a pilot." AS "staff" {open: true}"#,
    );
    assert_eq!(graph.documents("Operation Kelp", 5), ["secret", "staff"]);
    assert_eq!(graph.column("EXPLORE $q WHERE open = true", "Operation Kelp", "id"), [""; 0]);
    assert_eq!(graph.column("ASK $q WHERE open = true", "Operation Kelp pilot", "link"), ["matches pilot"]);
}

#[test]
fn a_larger_limit_only_adds_rows_and_reaches_every_match() {
    let isles = Graph::new("EXTRACT FROM $isles WITH chunk_size = 16");
    let question = "the film born sea year first";
    let all = isles.db.explore(question).limit(usize::MAX).run().unwrap();
    for limit in [0, 1, 2, 5, 12] {
        assert_eq!(isles.db.explore(question).limit(limit).offset(1).run().unwrap()[..], all[1..=limit]);
    }
    assert!(all.is_sorted_by(|a, b| a.score >= b.score));
    let searched = isles.db.search(question).types(["chunk"]).limit(1000).run().unwrap();
    assert!(searched.iter().all(|hit| all.iter().any(|other| other.id == hit.id)));
}

#[test]
fn a_type_turns_chunks_into_their_documents_or_entities() {
    let isles = Graph::new("EXTRACT FROM $isles WITH chunk_size = 32");
    let documents = isles.column("EXPLORE $q TYPE document LIMIT 2", BORN, "id");
    assert_eq!(documents, ["films/the-lantern-keeper.md", "people/odile-varnish.md"]);
    assert_eq!(isles.column("EXPLORE $q TYPE entity LIMIT 3", BORN, "type"), ["entity"; 3]);
}

#[test]
fn the_trace_says_why_each_node_was_selected() {
    let output = Graph::new(CLINIC).db.query("EXPLORE 'Who made Tarnex?' LIMIT 1", &[]).unwrap();
    let steps = serde_json::json!([{"select": "m2", "why": "Tarnex -made_by-> Ammel Labs"}]);
    let trace = &serde_json::json!(output)["trace"][0];
    assert_eq!((&trace["policy"], &trace["steps"]), (&"builtin".into(), &steps));
    assert!(matches!(output.rows().next().unwrap()["score"], Value::Float(score) if score > 0.0));
}

#[test]
fn on_typed_nodes_the_question_picks_the_route() {
    let clinic = Graph::new(CLINIC);
    for (question, answer) in [
        ("Which drug treats both salt cough and fog fever?", "d2"),
        ("What worsens salt cough?", "d3"),
        ("Which company made a drug that treats Fog fever?", "m2"),
        ("Which drug for salt cough causes drowsiness?", "d1"),
        ("Which drug treats the same condition as Quellamine?", "d2"),
        ("Who made d1?", "m1"),
        ("What is Brisol?", "d2"),
        ("a drowsy syrup", "d1"),
    ] {
        assert_eq!(clinic.first(question), answer, "{question}");
    }
    assert_eq!(clinic.column("EXPLORE $q TYPE drug WHERE id != 'd2'", "treats fog fever", "id")[0], "d3");
    assert_eq!(clinic.db.ask("Who made Tarnex?").run().unwrap().text, "Tarnex made by Ammel Labs.");
}

#[test]
fn a_graph_of_documents_and_typed_nodes_answers_from_either() {
    let both =
        Graph::new(&format!(r#"{CLINIC}; EXTRACT FROM $isles; PUT EDGE "entity:odile varnish" takes "d2""#));
    assert_eq!(both.first(BORN), "chunk:films/the-lantern-keeper.md#1");
    assert_eq!(both.first("Which drug treats both salt cough and fog fever?"), "d2");
    assert_eq!(both.first("Which drug does Odile Varnish take?"), "d2");
}

#[test]
fn a_node_that_fits_half_of_the_question_is_read_but_is_no_answer() {
    let folder = tempfile::tempdir().unwrap();
    let db = Database::open(folder.path()).unwrap();
    db.import().graph(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/medicine")).run().unwrap();
    let evidence = db.ask("Which drug treats both asthma and COPD?").run().unwrap().evidence;
    assert_eq!(Vec::from_iter(evidence.iter().filter(|one| one.cited).map(|one| &one.node)), ["salbutamol"]);
    assert_eq!(evidence[1].link, "Tiotropium -treats-> COPD");
}
