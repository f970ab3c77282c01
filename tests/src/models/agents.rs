//! The agent loop, its vote and its settings.

use std::sync::{Arc, Barrier};

use clewdb::Code;

use super::*;

/// Under the default seed, an agent's seed is its number from 0.
fn agent(request: &Request) -> usize {
    request.body["seed"].as_u64().unwrap() as usize
}

fn offered(request: &Request) -> Vec<&str> {
    let tools = request.body["tools"].as_array().unwrap();
    tools.iter().map(|tool| tool["function"]["name"].as_str().unwrap()).collect()
}

#[test]
fn an_agent_searches_expands_selects_and_finishes() {
    let lab = Lab::script([
        search("asthma"),
        Response::calls(&[
            ("neighbors", json!({"node": "asthma", "edge_types": ["treats"]})),
            ("select", json!({"nodes": ["budesonide"]})),
        ]),
        choose(&["salbutamol", "budesonide"]),
    ]);
    let result = lab.explore("");
    assert_eq!(ids(&result), ["budesonide", "salbutamol"]);
    assert_eq!(result["usage"], json!({"calls": 3, "prompt_tokens": 300, "completion_tokens": 30}));

    let first = lab.request(0);
    assert_eq!((first.path.as_str(), &first.body["temperature"]), ("/v1/chat/completions", &json!(0.7)));
    assert_eq!(offered(&first), ["search", "neighbors", "read", "query", "select", "finish"]);
    assert!(first.texts("system")[0].contains("drug -treats-> disease (4)"));
    assert_eq!(first.texts("user"), ["What treats asthma?"]);

    let agent = &result["trace"][0];
    assert_eq!((&agent["end"], &agent["selected"]), (&json!("finish"), &json!(["budesonide", "salbutamol"])));
    assert_eq!(agent["steps"][1]["calls"][0]["nodes"], json!(["salbutamol", "budesonide"]));
    // The trajectory is the last request, with the reply to it and the answers to its two calls.
    let (messages, last) = (agent["trajectory"]["messages"].as_array().unwrap(), lab.request(2).body);
    assert_eq!(json!(messages[..messages.len() - 3]), last["messages"]);
    assert_eq!(agent["trajectory"]["tools"], last["tools"]);
}

#[test]
fn three_agents_run_at_once_and_their_votes_are_fused() {
    let (together, lists) =
        (Barrier::new(3), [&["copd", "asthma", "wheeze"][..], &["aspirin", "wheeze"], &[]]);
    let server = Server::new(move |request| {
        together.wait();
        choose(lists[agent(request)])
    });
    let result = Lab::on(MEDICINE, server).try_run("EXPLORE 'q' WITH policy = llm, max_steps = 1").unwrap();
    assert_eq!(ids(&result), ["wheeze", "copd", "aspirin", "asthma"]);
    assert_eq!(result["trace"].as_array().unwrap().len(), 3);
}

#[test]
fn agents_keep_their_snapshot_and_block_no_writer() {
    let writer = Arc::new(std::sync::OnceLock::<Database>::new());
    let held = Arc::downgrade(&writer);
    let server = Server::new(move |_| {
        let _ = held.upgrade().unwrap().get().unwrap().query("DELETE NODE 'copd'", &[]);
        choose(&["copd"])
    });
    let lab = Lab::on(MEDICINE, server);
    writer.set(lab.db.clone()).unwrap();
    assert_eq!(ids(&lab.explore("")), ["copd"]);
    assert_eq!(lab.try_run("NODES 'copd'").unwrap_err().code(), Code::UnknownNode);
}

#[test]
fn a_failed_agent_loses_its_vote_and_if_all_fail_so_does_the_statement() {
    let server = Server::new(|request| match (agent(request), request.messages("tool").len()) {
        (0, 0) => Response::calls(&[("select", json!({"nodes": ["aspirin"]}))]),
        (0, _) => Response::error(400, "bad", "out of sorts"),
        _ => choose(&["salbutamol"]),
    });
    let lab = Lab::on(MEDICINE, server);
    let result = lab.explore(", agents = 2");
    assert_eq!((ids(&result), &result["trace"][0]["end"]), (vec!["salbutamol"], &json!("failure")));
    assert!(result["warnings"][0].as_str().unwrap().starts_with("agent 1 failed"));
    assert!(lab.try_explore("").unwrap_err().message().contains("out of sorts"));
}

#[test]
fn the_model_is_told_before_its_last_step_and_keeps_what_it_selected() {
    let lab =
        Lab::script([search("a"), search("b"), Response::calls(&[("select", json!({"nodes": ["copd"]}))])]);
    let result = lab.explore(", max_steps = 3");
    assert_eq!((ids(&result), &result["trace"][0]["end"]), (vec!["copd"], &json!("step_limit")));
    let told =
        lab.server.requests().into_iter().map(|request| request.body.to_string().contains("last step"));
    assert_eq!(Vec::from_iter(told), [false, false, true]);
}

#[test]
fn a_wrong_selection_keeps_its_good_ids_and_can_be_repaired() {
    let lab =
        Lab::script([choose(&["Salbutamol", "asthma", "aspirin", "budesonide"]), choose(&["salbutamol"])]);
    let result = lab.run("EXPLORE 'q' TYPE drug WHERE year > 1900 WITH policy = llm, agents = 1");
    assert_eq!(ids(&result), ["budesonide", "salbutamol"]);
    let told = lab.request(1).texts("tool").join("\n");
    for part in
        [r#"nearest: id="salbutamol""#, "is not of type drug", "fails the user's condition", "not finished"]
    {
        assert!(told.contains(part), "{told}");
    }
}

#[test]
fn a_budget_stops_the_agents_with_what_they_have() {
    let select = || Response::calls(&[("select", json!({"nodes": ["copd"]}))]);
    for (budget, calls) in [("budget_calls = 4, agents = 3", 4), ("budget_tokens = 200", 2)] {
        let lab = Lab::on(MEDICINE, Server::new(move |_| select()));
        let result = lab.explore(&format!(", {budget}"));
        assert_eq!((ids(&result), lab.calls()), (vec!["copd"], calls));
        assert!(result["warnings"][0].as_str().unwrap().contains("budget"));
    }
    let lab = Lab::script([search("asthma")]);
    assert_eq!(lab.try_explore(", budget_calls = 1").unwrap_err().code(), Code::Budget);
}

#[test]
fn a_long_history_is_trimmed_and_the_trajectory_is_not() {
    let lab = Lab::on(ISLES, Server::new(|_| search("ferry film born")));
    let result = lab.explore(", max_steps = 30, context_tokens = 3000, model_cache = false");
    for request in lab.server.requests() {
        assert_eq!(request.texts("user"), ["What treats asthma?"]);
        assert!(request.body["messages"].to_string().len() < 12_000);
    }
    let whole = &result["trace"][0]["trajectory"]["messages"];
    assert_eq!(whole.as_array().unwrap().len(), 62);
    assert!(!whole.to_string().contains("dropped") && lab.request(29).body.to_string().contains("dropped"));
}

#[test]
fn ablations_take_tools_and_arguments_away() {
    let arguments = |request: &Request| {
        let properties =
            request.body["tools"][1]["function"]["parameters"]["properties"].as_object().unwrap();
        properties.keys().cloned().collect::<Vec<_>>().join(" ")
    };
    let ranked = Response::calls(&[("neighbors", json!({"node": "asthma", "query": "steroid"}))]);
    let lab = Lab::script([vec![ranked], vec![choose(&["copd"]); 4]].concat());
    for settings in
        ["subquery = false", "type_filters = false", "agent_tools = paper", "agent_tools = search"]
    {
        lab.explore(&format!(", {settings}"));
    }
    assert_eq!(arguments(&lab.request(0)), "node node_types edge_types direction limit offset");
    assert!(lab.request(1).texts("tool")[0].starts_with(r#"Error: neighbors has no argument "query""#));
    assert_eq!(arguments(&lab.request(2)), "node query direction limit offset");
    assert!(!offered(&lab.request(2)).contains(&"query"));
    assert_eq!(offered(&lab.request(3)), ["search", "neighbors", "select", "finish"]);
    assert_eq!(offered(&lab.request(4)), ["search", "select", "finish"]);
}

#[test]
fn where_bounds_all_that_an_agent_reads() {
    let lab = Lab::on(
        TEAMS,
        Server::script([
            Response::calls(&[
                ("search", json!({"query": "pager Wenna"})),
                ("neighbors", json!({"node": "entity:wenna thrupp"})),
                ("read", json!({"nodes": ["entity:wenna thrupp", "chunk:rota#1"]})),
                ("query", json!({"statement": "NODES | RETURN text"})),
            ]),
            Response::calls(&[("read", json!({"nodes": ["chunk:gossip#1"]}))]),
            choose(&["chunk:rota#1"]),
        ]),
    );
    assert_eq!(
        ids(&lab.run("EXPLORE 'q' WHERE team = 'infra' WITH policy = llm, agents = 1")),
        ["chunk:rota#1"]
    );
    let seen = lab.request(1).body.to_string();
    assert!(seen.contains("on Mondays") && seen.contains("has 1 neighbor"), "{seen}");
    assert!(!["gossip", "married", "Casimir", "gift"].iter().any(|secret| seen.contains(secret)), "{seen}");
    assert!(lab.request(2).texts("tool")[4].starts_with("Error: no node has the id"));
}

#[test]
fn without_a_model_nothing_is_sent() {
    let server = Server::script([]);
    let lab = Lab::open(MEDICINE, server.options().model(""), server);
    assert_eq!(lab.try_explore("").unwrap_err().code(), Code::NoModel);
    assert_eq!(lab.try_run("ASK 'asthma' WITH answerer = llm").unwrap_err().code(), Code::NoModel);
    assert!(lab.run("ASK 'What treats asthma?'")["answer"].as_str().unwrap().contains("treats Asthma"));
    assert_eq!(lab.calls(), 0);
}

#[test]
fn eval_reads_starks_files_and_reports_steps_tokens_time_and_the_share_of_each_tool() {
    let server = Server::new(|request| match request.messages("tool").len() {
        0 => Response::calls(&[("search", json!({"query": "a"})), ("search", json!({"query": "b"}))]),
        _ => choose(&["7"]),
    });
    let lab = Lab::on("PUT NODE '7' TYPE drug; PUT NODE '8' TYPE drug; PUT NODE '9'", server);
    let write = |name: &str, text: &str| {
        std::fs::write(lab.folder.path().join(name), text).unwrap();
        json!(lab.folder.path().join(name))
    };
    let questions =
        write("stark_qa.csv", "id,query,answer_ids\n0,One?,\"[7, 8]\"\n1,Two?,[9]\n2,Three?,[8]\n");
    let split = write("test.index", "0\n2\n");
    let result = lab.run(&format!("EVAL EXPLORE ON {questions} SPLIT {split} TYPE drug WITH policy = llm"));
    assert_eq!((&result["rows"][0]["hit@1"], &result["rows"][0]["recall@20"]), (&json!(0.5), &json!(0.25)));
    let cost = &result["cost"];
    assert_eq!((&cost["steps"], &cost["tokens"]), (&json!(6.0), &json!(660.0)));
    assert_eq!(cost["tool_share"], json!({"finish": 0.25, "search": 0.5, "select": 0.25}));
    assert!(cost["seconds"].as_f64() > Some(0.0));
    assert!(lab.request(0).texts("system")[0].contains("must be of type drug"));
}

#[test]
fn an_agent_is_told_the_users_own_prompt_with_its_blanks_filled_in() {
    let lab = Lab::script([choose(&["salbutamol"])]);
    lab.explore(", max_steps = 3, agent_prompt = 'Take {steps} steps for: {question} {schema}'");
    let first = lab.request(0);
    let told = &first.texts("system")[0];
    assert!(told.starts_with(r#"Take 3 steps for: "What treats asthma?""#), "{told}");
    assert!(told.contains("drug -treats-> disease (4)"), "{told}");
}
