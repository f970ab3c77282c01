//! The forms that tool calls take, and models that have none.

use clewdb::Code;

use super::*;

fn written(ids: &[&str]) -> Response {
    Response::text(json!({"calls": [{"tool": "select", "arguments": {"nodes": ids}}, {"tool": "finish"}]}))
}

fn uses_schema(lab: &Lab) -> Vec<bool> {
    let by_schema = |request: &Request| {
        assert_ne!(request.body["tools"].is_null(), request.body["response_format"].is_null());
        request.body["tools"].is_null()
    };
    lab.server.requests().iter().map(by_schema).collect()
}

#[test]
fn arguments_and_ids_in_any_form_go_back_valid_and_every_call_is_answered() {
    let call = |id: Json, name: &str, arguments: Json| json!({"id": id, "function": {"name": name, "arguments": arguments}});
    let calls = [
        call(json!("a"), "search", json!(r#"{"query": "asthma"}"#)),
        call(json!("a"), "search", json!({"query": "asthma", "node_types": null, "limit": null})),
        call(json!(null), "search", json!("")),
        call(json!(""), "search", json!(r#"{"query": "ast"#)),
        call(json!("b"), "serch", json!("{}")),
    ];
    let lab = Lab::script([Response::completion(json!({"tool_calls": calls}), "stop"), choose(&["copd"])]);
    assert_eq!(ids(&lab.explore("")), ["copd"]);
    let request = lab.request(1);
    let (sent, answers) = (request.messages("assistant")[0]["tool_calls"].clone(), request.messages("tool"));
    let starts = [
        "1 node",
        "1 node",
        "Error: search needs",
        "Error: the arguments are not",
        "Error: there is no tool",
    ];
    assert_eq!(answers.len(), starts.len());
    for (at, (answer, start)) in answers.iter().zip(starts).enumerate() {
        let id = sent[at]["id"].as_str().unwrap();
        assert!(
            matches!(at, 0 | 4) || (id.len() == 9 && id.chars().all(|c| c.is_ascii_alphanumeric())),
            "{id}"
        );
        assert!(
            serde_json::from_str::<Json>(sent[at]["function"]["arguments"].as_str().unwrap())
                .unwrap()
                .is_object()
        );
        assert_eq!(answer["tool_call_id"], id);
        assert!(answer["content"].as_str().unwrap().starts_with(start), "{answer}");
    }
}

#[test]
fn thinking_reaches_the_trace_and_not_the_text_of_the_history() {
    let thinking = |mut message: Json| {
        message["tool_calls"] =
            json!([{"id": "c", "function": {"name": "search", "arguments": {"query": "x"}}}]);
        Response::completion(message, "tool_calls")
    };
    let lab = Lab::script([
        thinking(json!({"reasoning": "musing 0"})),
        thinking(json!({"reasoning_content": "musing 1"})),
        thinking(json!({"content": "<think>musing 2</think>"})),
        choose(&["copd"]),
    ]);
    let result = lab.explore("");
    (0..3)
        .for_each(|step| assert_eq!(result["trace"][0]["steps"][step]["thought"], format!("musing {step}")));
    assert_eq!(lab.request(3).texts("assistant"), [""; 3]);
}

#[test]
fn a_cut_off_reply_is_no_finish_but_a_closing_remark_is() {
    let cut = || Response::completion(json!({"content": "Let me see, the"}), "length");
    let select = |id: &str| Response::calls(&[("select", json!({"nodes": [id]}))]);
    let lab = Lab::script([cut(), select("copd"), cut(), select("asthma"), Response::text("Those two.")]);
    assert_eq!(ids(&lab.explore("")), ["copd", "asthma"]);
    assert_eq!(uses_schema(&lab), [false; 5]);
    assert!(lab.request(3).texts("user")[2].contains("cut off"));
}

#[test]
fn a_model_that_ignores_tools_gets_a_schema_from_then_on() {
    let nulls = json!({"query": "asthma", "node_types": null, "limit": null});
    let lab = Lab::script([
        Response::completion(json!({"content": "Asthma is treated with inhalers. ".repeat(9)}), "length"),
        Response::text(format!(
            "```json\n{}\n```",
            json!({"calls": [{"tool": "search", "arguments": nulls}]})
        )),
        written(&["salbutamol"]),
        written(&["copd"]),
    ]);
    let result = lab.explore("");
    assert_eq!((ids(&result), ids(&lab.explore(", seed = 1"))), (vec!["salbutamol"], vec!["copd"]));
    assert_eq!(uses_schema(&lab), [false, true, true, true]);

    let request = lab.request(2);
    let roles = request.body["messages"].as_array().unwrap().iter().map(|message| message["role"].clone());
    assert_eq!(Json::from_iter(roles), json!(["system", "user", "assistant", "user", "assistant", "user"]));
    assert!(
        request.texts("user")[2].contains(r#"id="asthma""#)
            && request.texts("system")[0].contains("- limit (integer or null)")
    );
    let format = &request.body["response_format"]["json_schema"];
    let search = &format["schema"]["properties"]["calls"]["items"]["anyOf"][0]["properties"]["arguments"];
    assert_eq!(
        (&format["strict"], &search["required"]),
        (&json!(true), &json!(["query", "node_types", "limit"]))
    );
    assert_eq!(
        search["properties"]["node_types"]["anyOf"][1]["items"]["enum"],
        json!(["disease", "drug", "symptom"])
    );
    // For training, the calls have the native form all the same.
    let call = &result["trace"][0]["trajectory"]["messages"][4]["tool_calls"][0]["function"];
    assert_eq!(call, &json!({"name": "search", "arguments": r#"{"query":"asthma"}"#}));
}

#[test]
fn a_refusal_of_tools_brings_the_schema_unless_they_are_insisted_on() {
    let refusal = || Response::error(400, "api_error", "registry/tiny does not support tools");
    let lab = Lab::script([refusal(), refusal(), written(&["copd"])]);
    assert_eq!(lab.try_explore(", tool_calls = native").unwrap_err().code(), Code::Unsupported);
    assert_eq!(ids(&lab.explore("")), ["copd"]);
    assert_eq!(uses_schema(&lab), [false, false, true]);
}

#[test]
fn a_call_that_the_server_left_in_the_text_is_run() {
    let text = r#"<tool_call>{"name": "select", "arguments": {"nodes": ["copd"]}}</tool_call>"#;
    let lab = Lab::script([Response::text(text), choose(&["asthma"])]);
    assert_eq!((ids(&lab.explore("")), uses_schema(&lab)), (vec!["copd", "asthma"], vec![false, false]));
}

#[test]
fn a_model_that_never_calls_fails_soon_and_says_so() {
    let lab = Lab::on(MEDICINE, Server::new(|_| Response::text("I would rather chat.")));
    let error = lab.try_explore("").unwrap_err();
    assert_eq!((error.code(), lab.calls()), (Code::Model, 3));
    assert!(error.message().contains("I would rather chat."), "{error}");
}

#[test]
fn at_the_last_step_a_schema_admits_only_select_and_finish() {
    let lab = Lab::script([written(&["copd"])]);
    lab.explore(", tool_calls = schema, max_steps = 1");
    let schema = lab.request(0).body["response_format"]["json_schema"]["schema"].take();
    let calls = schema["properties"]["calls"]["items"]["anyOf"].as_array().unwrap();
    let tools = Json::from_iter(calls.iter().map(|call| call["properties"]["tool"]["enum"][0].clone()));
    assert_eq!(tools, json!(["select", "finish"]));
}
