//! EXPLORE on a typed graph that its weights were not fitted on. Every answer is checked twice: in the rows, and by
//! running the statement in the trace.

use crate::graph::Graph;

impl Graph {
    fn harbours() -> Self {
        Self::new(include_str!("../scripts/harbours.clew"))
    }

    /// The ids that EXPLORE gives, and those that its statement gives.
    #[track_caller]
    fn explore(&self, question: &str) -> (Vec<String>, Vec<String>, String) {
        let ids = |output: &clewdb::Output| Vec::from_iter(output.rows().map(|row| row["id"].to_string()));
        let output = self.db.query("EXPLORE $q", &[("q", question.into())]).unwrap();
        let statement = serde_json::json!(output)["trace"][0]["statement"].as_str().unwrap().to_owned();
        let again = self.db.query(&format!("{statement} | RETURN id"), &[]);
        let again = again.unwrap_or_else(|error| panic!("{statement}: {error}"));
        (ids(&output), ids(&again), statement)
    }

    /// Both give these `answers` first, in any order.
    #[track_caller]
    fn starts_with(&self, cases: &[(&str, &[&str])]) {
        self.check(cases, false);
    }

    /// EXPLORE gives these `answers` first, and the statement gives no others.
    #[track_caller]
    fn answers(&self, cases: &[(&str, &[&str])]) {
        self.check(cases, true);
    }

    #[track_caller]
    fn check(&self, cases: &[(&str, &[&str])], is_exact: bool) {
        let mut wrong = Vec::new();
        for &(question, answers) in cases {
            let (mut explored, mut run, statement) = self.explore(question);
            explored.truncate(answers.len());
            if !is_exact {
                run.truncate(answers.len());
            }
            explored.sort();
            run.sort();
            if explored != answers || run != answers {
                wrong.push(format!("{question} gives {explored:?}, and {statement} gives {run:?}"));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

#[test]
fn a_node_is_found_by_its_name_a_part_of_it_an_alias_a_code_or_a_value() {
    let harbours = Graph::harbours();
    harbours.db.query(r#"SET aliases = {"the Rock": "Skerrow"}"#, &[]).unwrap();
    harbours.answers(&[
        ("Which company owns the Morning Eel?", &["c2"]),
        ("Which ships does Varnish own?", &["s1", "s3"]),
        ("Which company owns Old Smoky?", &["c1"]),
        ("Which ships call at the Rock?", &["s1", "s2"]),
        ("which ships call at skw", &["s1", "s2"]),
        ("Which ports are in the Outer Banks?", &["7", "p3"]),
        ("Which ships carry mail?", &["s1", "s3"]),
    ]);
}

#[test]
fn a_value_is_found_as_soon_as_it_is_written_and_no_longer_once_it_is_gone() {
    let harbours = Graph::harbours();
    harbours.db.query("COMPACT", &[]).unwrap();
    let question = "Which ports are in the Outer Banks?";
    harbours.answers(&[(question, &["7", "p3"])]);
    let moves = r#"NODES "p2" | UPDATE {region: "Outer Banks"}; NODES "7" | UPDATE {region: null}"#;
    harbours.db.query(&format!("BEGIN; {moves}; EXPLORE $q; ROLLBACK"), &[("q", question.into())]).unwrap();
    harbours.answers(&[(question, &["7", "p3"])]);
    harbours.db.query(moves, &[]).unwrap();
    harbours.answers(&[(question, &["p2", "p3"])]);
}

#[test]
fn the_wording_chooses_the_route_and_its_direction() {
    let harbours = Graph::harbours();
    harbours.answers(&[
        ("Who trains Casimir Plume?", &["h1"]),
        ("Who is trained by Casimir Plume?", &["h3"]),
        ("Which companies own ships that call at Ulvik?", &["c1"]),
        ("Which other ships have the same owner as the Dunnock?", &["s2"]),
    ]);
    harbours
        .starts_with(&[("Which electric ship calls at Port Fennick?", &["s3"]), ("a red trawler", &["s2"])]);
}

#[test]
fn a_description_gives_a_type_or_a_property_its_words() {
    let harbours = Graph::harbours();
    let descriptions = r#"{r1: "is the captain of a ship", r2: "cooks on a ship", berths: "moorings"}"#;
    harbours.db.query(&format!("SET descriptions = {descriptions}"), &[]).unwrap();
    harbours.answers(&[
        ("Who is the captain of the Pewter Gull?", &["h1"]),
        ("Who cooks on the Pewter Gull?", &["h2"]),
        ("Which ports have more than 10 moorings?", &["p1"]),
    ]);
    let schema = harbours.db.call_tool("schema", "{}").unwrap();
    assert!(schema.contains(r#"person -r2-> ship (1) meaning "cooks on a ship""#), "{schema}");
}

#[test]
fn a_description_of_a_misspelt_type_is_pointed_out() {
    let statement = r#"SET descriptions = {shipp: "a boat", port: "a harbour", berths: "moorings"}"#;
    let output = Graph::harbours().db.query(statement, &[]).unwrap();
    assert!(matches!(output.warnings(), [only] if only.contains(r#"did you mean "ship"?"#)), "{output:?}");
}

#[test]
fn several_names_are_joined_by_and_or_and_not() {
    Graph::harbours().answers(&[
        ("Which ship calls at both Skerrow and Ulvik?", &["s1"]),
        ("Which ships of Quell Brothers call at Port Fennick?", &["s4"]),
        ("Which North Sound ports does the Ninth Wave call at?", &["p1"]),
        ("Which ships call at Ulvik or Gannet Quay?", &["s1", "s3"]),
        ("Which ships call at Port Fennick but not at Ulvik?", &["s3", "s4"]),
    ]);
}

#[test]
fn comparisons_and_superlatives_apply_to_properties() {
    let harbours = Graph::harbours();
    harbours.answers(&[
        ("Which ports have at least 7 berths?", &["p1", "p3"]),
        ("Which ports have a depth between 5 and 10?", &["p1", "p3"]),
        ("Which ships are longer than 50 metres?", &["s1", "s3"]),
        ("Which ships were launched after 1998?", &["s3", "s4"]),
        ("Which ships that call at Skerrow were launched in the 1990s?", &["s2"]),
    ]);
    harbours.starts_with(&[
        ("Which port has the most berths?", &["p1"]),
        ("What is the shortest ship of Varnish Lines?", &["s1"]),
        ("Which is the newest ship?", &["s4"]),
        ("the oldest ship that calls at Port Fennick", &["s1"]),
    ]);
}

#[test]
fn no_row_fails_a_comparison() {
    let harbours = Graph::harbours();
    assert_eq!(harbours.explore("Which ports have more than 7 berths?").0, ["p1"]);
    let (explored, run, _) = harbours.explore("Which ports have more than 70 berths?");
    assert!(explored.is_empty() && run.is_empty());
}

#[test]
fn the_statement_quotes_every_name_and_value() {
    let graph = Graph::new(
        r#"PUT NODE "a\"; DELETE NODE \"b" TYPE "sea port" {name: "Ulvik", "home `bay`": "O'Hare \"Deep\""};
        PUT NODE "b" TYPE "ship/boat" {name: "Gull", score: 9, "max speed": 20};
        PUT NODE "c" TYPE "ship/boat" {name: "Eel", score: 2, "max speed": 10};
        PUT EDGE "b" "calls | at" "a\"; DELETE NODE \"b"; PUT EDGE "c" "calls | at" "a\"; DELETE NODE \"b""#,
    );
    graph.answers(&[
        ("Which boats call at Ulvik?", &["b", "c"]),
        ("Which boats call at O'Hare Deep?", &["b", "c"]),
        ("Which boats that call at Ulvik have a score over 5?", &["b"]),
        ("Which boats have a speed under 15?", &["c"]),
    ]);
}

#[test]
fn an_answer_beyond_a_hub_is_found() {
    let staff = (0..700).map(|n| format!(r#"PUT NODE "p{n}"; PUT EDGE "Marrow" employs "p{n}";"#));
    let staff: String = staff.collect();
    let graph = Graph::new(&format!(
        r#"BEGIN; PUT NODE "Marrow"; {staff} PUT NODE "Goldprize"; PUT EDGE "p699" won "Goldprize"; COMMIT"#
    ));
    graph.answers(&[("What has someone that Marrow employs won?", &["Goldprize"])]);
}

#[test]
fn odd_questions_get_rows_or_none_but_no_error() {
    let harbours = Graph::harbours();
    let long = "Which ships of Varnish Lines not at Ulvik over 3 and the longest ".repeat(200);
    for question in
        ["?", "the", "7", "not", "most", "between 1 and", "over 1e999 or", "船 3 港", "-5 or more", &long]
    {
        harbours.db.query("EXPLORE $q", &[("q", question.into())]).unwrap();
    }
}

#[test]
fn no_node_is_given_where_none_is_reached_from_both_names() {
    let (explored, run, statement) =
        Graph::harbours().explore("Which ships call at both Ulvik and Gannet Quay?");
    assert!(
        explored.is_empty() && run.is_empty() && statement.contains("INTERSECT"),
        "{explored:?} {statement}"
    );
}

#[test]
fn an_answer_gives_the_property_that_is_asked_for_by_its_name() {
    let graph = Graph::new(
        "CREATE (:person {name: 'Alice', age: 34, zip: '02134'})-[:knows]->(:person {name: 'Carol', age: 41, zip: '94110'}),
                (:drug {name: 'Brisol', year: 1969, text: 'A tablet.'})-[:treats]->(:disease {name: 'Fog fever'})",
    );
    for (question, answer) in [
        ("What is the age of Carol?", "Carol (age: 41)."),
        ("How old is Carol?", "Carol (age: 41, zip: 94110)."),
        ("What year is Brisol?", "Brisol (year: 1969): A tablet."),
        ("When did Brisol come out?", "Brisol (year: 1969): A tablet."),
    ] {
        assert_eq!(graph.db.ask(question).limit(1).run().unwrap().text, answer, "{question}");
    }
}
