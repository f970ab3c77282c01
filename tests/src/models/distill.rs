//! DISTILL, and LEARN from its files.

use std::fs;

use clewdb::Code;

use super::learn::{harbour, questions, taught};
use super::*;

const FILES: [&str; 2] = ["t.jsonl", "t.validation.jsonl"];

impl Lab {
    fn try_distill(&self, questions: &[Json], settings: &str) -> Result<Json, Error> {
        let unlabelled = Vec::from_iter(questions.iter().map(|one| json!({"question": one["question"]})));
        let (from, to) = (self.file("q.jsonl", &unlabelled), self.path(FILES[0]));
        self.try_run(&format!("DISTILL FROM {from} TO {to} WITH {settings}"))
    }

    fn texts(&self) -> [String; 2] {
        FILES.map(|name| fs::read_to_string(self.folder.path().join(name)).unwrap_or_default())
    }

    fn trajectories(&self) -> Vec<Json> {
        self.texts().concat().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// A model that selects the answers of [`questions`] after one search, and a wrong guess after them.
fn knowing() -> Server {
    Server::new(|request| {
        let all = questions(0, 8);
        let asked = all.iter().find(|one| one["question"] == request.texts("user")[0]).unwrap();
        let answers = asked["answer_ids"].as_array().unwrap().iter().map(|id| id.as_str().unwrap());
        match request.messages("assistant").len() {
            0 => search("Tern"),
            _ => choose(&Vec::from_iter(answers.chain(["word"]))),
        }
    })
}

#[test]
fn a_student_that_repeats_a_trajectory_is_sent_exactly_that_trajectory() {
    let question = json!({"question": "what do the shipmates of hugo possess"});
    for (settings, is_split) in [
        ("tool_calls = native", false),
        ("tool_calls = schema", false),
        ("tool_calls = schema, agent_prompt = brief, max_steps = 5", false),
        ("tool_calls = native, agent_prompt = brief, type_filters = false", false),
        ("tool_calls = native, context_tokens = 1000", true),
    ] {
        let teacher = taught();
        teacher.try_distill(std::slice::from_ref(&question), settings).unwrap();
        let (lines, mut turns) = (teacher.trajectories(), Vec::new());
        assert_eq!(lines.len() > 1, is_split, "{settings}");
        for line in &lines {
            let messages = line["messages"].as_array().unwrap();
            let taught = (0..messages.len()).filter(|&at| messages[at]["role"] == "assistant");
            for at in taught.filter(|&at| messages[at]["weight"] != 0) {
                let mut before = messages[..at].to_vec();
                before.iter_mut().for_each(|one| drop(one.as_object_mut().unwrap().remove("weight")));
                turns.push((before, &line["tools"], Response::completion(messages[at].clone(), "stop")));
            }
        }
        let student = harbour(Server::script(Vec::from_iter(turns.iter().map(|turn| turn.2.clone()))));
        let explore = format!("EXPLORE {} WITH policy = llm, agents = 1, {settings}", question["question"]);
        assert_eq!(ids(&student.run(&explore)), ["b1", "b3"], "{settings}");
        assert_eq!((student.calls(), turns.len()), (5, 5), "{settings}");
        for (request, (messages, tools, _)) in student.server.requests().iter().zip(turns) {
            assert_eq!(request.body["messages"], json!(messages), "{settings}");
            assert_eq!(request.body.get("tools").unwrap_or(&json!([])), tools, "{settings}");
        }
    }
}

#[test]
fn a_policy_without_a_model_uses_only_ids_that_it_was_shown() {
    let hub = String::from_iter((0..60).map(|n| format!("PUT NODE 'n{n}'; PUT EDGE 'n{n}' worsens 'copd';")));
    let hub = format!("{MEDICINE} BEGIN; {hub} PUT NODE 'n59' {{text: 'soot'}}; COMMIT");
    for (graph, question) in
        [(&*hub, "What soot worsens COPD?"), (ISLES, "Where was the director of The Lantern Keeper born?")]
    {
        let lab = Lab::on(graph, Server::script([]));
        lab.try_distill(&[json!({"question": question})], "policy = builtin").unwrap();
        let (mut shown, mut selected) = (String::new(), Json::Null);
        for message in lab.trajectories()[0]["messages"].as_array().unwrap() {
            shown += message["content"].as_str().unwrap();
            for call in message["tool_calls"].as_array().into_iter().flatten() {
                let given: Json =
                    serde_json::from_str(call["function"]["arguments"].as_str().unwrap()).unwrap();
                let ids = given["nodes"].as_array().into_iter().flatten().chain(given.get("node"));
                ids.for_each(|id| assert!(shown.contains(&format!("id={id}")), "{id}"));
                selected = given.get("nodes").cloned().unwrap_or(selected);
            }
        }
        assert!(!shown.contains("Error:"), "{shown}");
        assert_eq!(selected[0], ids(&lab.run(&format!("EXPLORE '{question}'")))[0]);
    }
}

#[test]
fn a_second_database_learns_from_the_trajectories_of_any_teacher() {
    for (teacher, settings) in [
        (taught(), "tool_calls = native"),
        (taught(), "tool_calls = schema, agent_prompt = brief"),
        (harbour(knowing()), "policy = llm, agents = 2"),
    ] {
        teacher.try_distill(&questions(0, 6), settings).unwrap();
        let pupil = harbour(Server::script([]));
        pupil.run(&format!("LEARN FROM {}, {}", teacher.path(FILES[0]), teacher.path(FILES[1])));
        pupil.assert_learned();
    }
}

#[test]
fn a_budget_stops_it_between_questions_and_it_goes_on_from_there() {
    let (lab, asked) = (harbour(knowing()), questions(0, 8));
    // A question takes three runs of two calls, each of 110 tokens.
    let settings = "policy = llm, model_cache = false, concurrency = 1";
    let error = lab.try_distill(&asked, &format!("{settings}, budget_tokens = 1500")).unwrap_err();
    assert!(error.code() == Code::Budget && error.message().ends_with("after 2 of 40 questions"), "{error}");
    assert_eq!((lab.trajectories().len(), lab.calls()), (6, 14));
    let counts = &lab.try_distill(&asked, settings).unwrap()["rows"][0];
    assert_eq!((&counts["resumed"], lab.trajectories().len(), lab.calls()), (&json!(2), 120, 14 + 38 * 6));

    let whole = lab.texts();
    for question in &asked {
        let runs = whole.each_ref().map(|text| text.matches(&format!(":{}}}", question["question"])).count());
        assert!(matches!(runs, [3, 0] | [0, 3]), "{runs:?}");
    }
    assert!((1..whole[0].len() / 3).contains(&whole[1].len()));
    // A kill in the middle of a write leaves a part of a question.
    fs::write(lab.folder.path().join(FILES[0]), &whole[0][..whole[0].len() - 30]).unwrap();
    assert_eq!(lab.try_distill(&asked, settings).unwrap()["rows"][0]["resumed"], 39);
    assert_eq!(lab.texts(), whole);
}

#[test]
fn only_runs_that_failed_are_dropped() {
    let lab = harbour(Server::new(|request| match request.body["seed"].as_u64() {
        Some(0) => Response::error(400, "odd", "no"),
        Some(1) => search("never finishes"),
        _ => choose(&[]),
    }));
    let result = lab.try_distill(&questions(0, 1)[..1], "policy = llm, max_steps = 2").unwrap();
    assert_eq!((&result["rows"][0]["failed"], lab.trajectories().len()), (&json!(1), 2));
    assert!(result["warnings"][0].as_str().unwrap().contains("q.jsonl, line 1"), "{result}");
}

#[test]
fn it_neither_replaces_another_file_nor_mixes_forms() {
    let (lab, asked) = (harbour(Server::script([])), questions(0, 1));
    assert!(lab.try_distill(&asked, "policy = learned").is_err());
    assert!(FILES.iter().all(|name| !lab.folder.path().join(name).exists()));
    lab.try_distill(&asked, "tool_calls = native").unwrap();
    let before = lab.texts();
    assert_eq!(lab.try_distill(&questions(0, 2), "tool_calls = schema").unwrap_err().code(), Code::Conflict);
    assert_eq!(lab.texts(), before);
    let own = lab.folder.path().join("q.jsonl");
    assert_eq!(lab.db.distill(&own, &own).run().unwrap_err().code(), Code::Conflict);
    assert_eq!(fs::read_to_string(own).unwrap().lines().count(), 10);
}

#[test]
fn eval_gives_the_share_of_valid_calls_even_of_questions_that_failed() {
    let wrong = Response::calls(&[("neighbors", json!({"node": "nobody"}))]);
    let rambles = [(); 3].map(|()| Response::text("Let me think."));
    let lab = harbour(Server::script([&[search("ada"), wrong, choose(&["b0"])][..], &rambles].concat()));
    let asked = questions(0, 1);
    let eval = |one: &[Json]| {
        lab.run(&format!("EVAL EXPLORE ON {} WITH policy = llm, agents = 1", lab.file("e.jsonl", one)))
    };
    assert_eq!(eval(&asked[..1])["cost"]["valid_calls"], 0.75);
    let failed = eval(&asked[1..2]);
    assert_eq!((&failed["rows"][0]["failed"], &failed["cost"]["valid_calls"]), (&json!(1), &json!(0.0)));
}
