//! LEARN and the policy `learned`, on a graph whose ids say nothing and whose types no question spells.

use clewdb::Code;

use super::*;

const PEOPLE: [&str; 8] = ["ada", "bram", "cleo", "dirk", "edda", "finn", "gwen", "hugo"];
const BOATS: [&str; 8] = ["Tern", "Skua", "Petrel", "Fulmar", "Eider", "Scoter", "Dunlin", "Sea Plover"];

/// Person n is aboard boats n and n + 1, and owns boat n + 3. Boat n lies in port n mod 4, and is named like a song.
pub(super) fn harbour(server: Server) -> Lab {
    let mut graph = String::from("PUT NODE 'word' TYPE song {name: 'sails'};");
    for (n, (person, boat)) in PEOPLE.iter().zip(BOATS).enumerate() {
        graph += &format!(
            "PUT NODE 's{n}' TYPE song {{name: '{boat}'}}; PUT NODE 'b{n}' TYPE craft {{name: '{boat}', tons: {n}}};
             PUT NODE 'p{n}' TYPE human {{name: '{person}'}}; PUT NODE 'h{n}' TYPE place;"
        );
    }
    for n in 0..8 {
        let (next, owned, port) = ((n + 1) % 8, (n + 3) % 8, n % 4);
        graph += &format!(
            "PUT EDGE 'p{n}' r1 'b{n}'; PUT EDGE 'p{n}' r1 'b{next}'; PUT EDGE 'p{n}' r2 'b{owned}';
             PUT EDGE 'b{n}' r3 'h{port}';"
        );
    }
    Lab::on(&format!("BEGIN; {graph} COMMIT"), server)
}

/// Five wordings about the people and boats from `from` on, with their answers.
pub(super) fn questions(from: usize, count: usize) -> Vec<Json> {
    let about = |n: usize| {
        let (person, boat, mate) = (PEOPLE[n], BOATS[n], PEOPLE[(n + 1) % 8]);
        let id = |kind: &str, step: usize, of: usize| format!("{kind}{}", (n + step) % of);
        [
            (format!("what is it that {person} sails"), vec![id("b", 0, 8), id("b", 1, 8)]),
            (format!("Who paid for the {boat}?"), vec![id("p", 5, 8)]),
            (format!("where does the property of {person} lie"), vec![id("h", 3, 4)]),
            (format!("what do the shipmates of {person} possess"), vec![id("b", 2, 8), id("b", 4, 8)]),
            (format!("what carries both {person} and {mate}"), vec![id("b", 1, 8)]),
        ]
    };
    let record = |(question, answers)| json!({"question": question, "answer_ids": answers});
    (from..from + count).flat_map(about).map(record).collect()
}

impl Lab {
    /// The path of a file, as a statement writes it.
    pub(super) fn path(&self, name: &str) -> Json {
        json!(self.folder.path().join(name))
    }

    pub(super) fn file(&self, name: &str, records: &[Json]) -> Json {
        let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
        std::fs::write(self.folder.path().join(name), lines).unwrap();
        self.path(name)
    }

    /// Checks that the learned policy finds the answers of new questions, and nothing else.
    #[track_caller]
    pub(super) fn assert_learned(&self) {
        for question in questions(6, 2) {
            let result = self.run(&format!("EXPLORE {} WITH policy = learned", question["question"]));
            let mut wanted: Vec<String> = serde_json::from_value(question["answer_ids"].clone()).unwrap();
            wanted.sort();
            assert_eq!(ids(&result), wanted, "{question}: {result}");
            assert_eq!((&result["trace"][0]["policy"], &result["warnings"]), (&json!("learned"), &json!([])));
        }
    }
}

pub(super) fn taught() -> Lab {
    let lab = harbour(Server::script([]));
    let learned = lab.run(&format!("LEARN FROM {}; ", lab.file("train.jsonl", &questions(0, 6))));
    assert_eq!((&learned["questions"], &learned["unexplained"]), (&json!(30), &json!(0)));
    lab.run("SET policy = learned");
    lab
}

#[test]
fn it_learns_chains_of_one_to_three_hops_and_their_intersections() {
    let lab = taught();
    lab.assert_learned();
    let result = lab.run("EXPLORE 'where does the property of hugo lie'");
    let steps = json!([
        {"step": "SEARCH \"hugo\"", "rows": 1},
        {"step": "NEIGHBORS OUT VIA r2 TYPE craft", "rows": 1},
        {"step": "NEIGHBORS OUT VIA r3 TYPE place", "rows": 1},
        {"select": "h2", "why": "hugo -r2-> Petrel; Petrel -r3-> h2"},
    ]);
    assert_eq!((&result["trace"][0]["steps"], lab.calls()), (&steps, 0));
}

#[test]
fn type_where_and_limit_bound_what_it_gives() {
    let lab = taught();
    let found = |clauses: &str| lab.run(&format!("EXPLORE 'what is it that gwen sails' {clauses}"));
    assert_eq!(ids(&found("WHERE tons > 6 LIMIT 1")), ["b7"]);
    assert_eq!(ids(&found("TYPE craft OFFSET 1")), ["b7"]);
    assert_eq!(found("WHERE tons > 9")["rows"], json!([]));
    let places = found("TYPE place");
    assert!(ids(&places).iter().all(|id| id.starts_with('h')) && places["trace"][0]["unsure"].is_string());
}

#[test]
fn when_unsure_it_says_so_and_gives_what_the_builtin_policy_gives() {
    let lab = taught();
    lab.run("DELETE EDGE 'p2' r2 'b5'");
    for (question, doubt) in [
        ("which melody mentions ada", "its wording is new"),
        ("what is it that nobody possesses", "it names no node"),
        ("what is it that Zeno sails", "it names no node"),
        ("Who paid for the Scoter?", "leads to no node"),
    ] {
        let result = lab.run(&format!("EXPLORE '{question}'"));
        assert_eq!(result["rows"], lab.run(&format!("EXPLORE '{question}' WITH policy = builtin"))["rows"]);
        for said in [&result["trace"][0]["unsure"], &result["warnings"][0]] {
            assert!(said.as_str().unwrap().contains(doubt), "{said}");
        }
    }
}

#[test]
fn answers_may_be_names_and_a_new_policy_replaces_the_old() {
    let lab = taught();
    let named = |n: usize| json!({"question": format!("who skippers the {}", BOATS[n]), "answer": PEOPLE[(n + 5) % 8]});
    let records = [named(0), named(1), json!({"question": "who skippers the Eider", "answer": "nobody"})];
    let learned = lab.db.learn(lab.file("names.jsonl", &records).as_str().unwrap()).run().unwrap();
    assert_eq!(json!(learned)["rows"][0]["chain"], "NEIGHBORS IN VIA r2 TYPE human");
    assert!(learned.warnings()[0].starts_with("1 of 3 questions"), "{:?}", learned.warnings());
    assert_eq!(ids(&lab.run("EXPLORE 'who skippers the Dunlin'")), ["p3"]);
    assert!(lab.run("EXPLORE 'where does the property of hugo lie'")["trace"][0]["unsure"].is_string());
    lab.run("CHECK");
}

#[test]
fn the_policy_is_in_a_backup_and_serves_nodes_that_came_later() {
    let lab = taught();
    lab.run("PUT NODE 'p8' TYPE human {name: 'ines'}; PUT EDGE 'p8' r2 'b1'");
    lab.run(&format!("BACKUP TO {}", lab.path("copy")));
    let copy = lab.server.options().open(lab.folder.path().join("copy")).unwrap();
    copy.check().unwrap();
    let hits = copy.explore("where does the property of ines lie").run().unwrap();
    assert_eq!(Vec::from_iter(hits.iter().map(|hit| &hit.id)), ["h1"]);
}

#[test]
fn a_study_of_the_policy_does_not_resume_once_that_is_another() {
    let lab = taught();
    let train = lab.path("train.jsonl");
    let tune = |trials: usize| {
        lab.try_run(&format!(
            "TUNE 's' ON {train} MAXIMIZE 'hit@1' OVER policy IN [builtin, learned] TRIALS {trials}"
        ))
    };
    assert_eq!(tune(2).unwrap()["best"]["policy"], "learned");
    lab.run(&format!("LEARN FROM {train} LIMIT 5"));
    assert!(tune(3).unwrap_err().to_string().contains("the learned policy"));
}

#[test]
fn on_documents_it_reads_only_what_where_admits_and_completes_the_passages() {
    let lab = Lab::on(&format!("{ISLES}; {TEAMS}"), Server::script([]));
    let question = "who knows of Wenna Thrupp";
    let record = json!({"question": question, "gold_ids": ["rota", "gossip"]});
    lab.run(&format!("LEARN FROM {}; SET policy = learned", lab.file("train.jsonl", &[record])));
    let all = lab.run(&format!("EXPLORE '{question}'"));
    assert_eq!(all["trace"][0]["policy"], "learned");
    let builtin = lab.run(&format!("EXPLORE '{question}' WITH policy = builtin"));
    assert!(ids(&all).len() >= ids(&builtin).len(), "{all}");
    let bounded = lab.run(&format!("EXPLORE '{question}' WHERE team = 'infra'"));
    assert_eq!(ids(&bounded), ["chunk:rota#1"]);
    assert!(!bounded.to_string().contains("gossip"), "{bounded}");
}

#[test]
fn what_teaches_nothing_is_an_error_and_keeps_the_policy() {
    let error = harbour(Server::script([])).try_run("EXPLORE 'ada' WITH policy = learned").unwrap_err();
    assert!(error.help().unwrap().starts_with("run LEARN FROM"), "{error}");
    let lab = taught();
    for (record, fault) in [
        (json!({"question": "what is it that ada sails"}), "have no answer"),
        (json!({"question": "what is it that ada sails", "answer_ids": ["s3"]}), "no chain"),
        (json!({"messages": "hello"}), "no trajectory"),
    ] {
        let error = lab.try_run(&format!("LEARN FROM {}", lab.file("bad.jsonl", &[record]))).unwrap_err();
        assert!(error.code() == Code::BadInput && error.message().contains(fault), "{error}");
        assert!(error.message().contains("bad.jsonl, line 1"), "{error}");
    }
    let error = lab.try_run(&format!("BEGIN; LEARN FROM {}", lab.path("train.jsonl"))).unwrap_err();
    assert_eq!(error.code(), Code::Transaction);
    lab.assert_learned();
}
