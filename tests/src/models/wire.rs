//! What servers do: refuse parameters, fail, stall, and echo keys.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use clewdb::{Cancel, Code};

use super::*;

fn busy(status: u16) -> Response {
    Response::error(status, "busy", "not now").header("retry-after-ms", "1")
}

#[test]
fn refused_parameters_are_adjusted_and_remembered() {
    let server = Server::new(|request| {
        let refuse = |message| Response::error(400, "invalid_request_error", message);
        match &request.body {
            body if body.get("max_tokens").is_some() => {
                refuse("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
            }
            body if body.get("temperature").is_some() => refuse("Unsupported value: 'temperature'"),
            body if body["reasoning_effort"] != "none" => refuse("Tools need reasoning_effort to be 'none'."),
            _ => choose(&["copd"]),
        }
    });
    let lab = Lab::on(MEDICINE, server);
    assert_eq!((ids(&lab.explore("")), lab.calls()), (vec!["copd"], 4));
    assert_eq!((&lab.explore(", seed = 1")["usage"]["calls"], lab.calls()), (&json!(1), 5));
    let (first, last) = (lab.request(0).body, lab.request(4).body);
    assert_eq!((&first["max_tokens"], &last["max_completion_tokens"]), (&json!(4096), &json!(4096)));
    assert!(first.get("tool_choice").is_none());
}

#[test]
fn a_server_without_json_schemas_gets_json_mode_and_then_plain_text() {
    let refusal = Response::error(400, "invalid", "response_format is not supported");
    let reply = Response::text(r#"{"calls": [{"tool": "finish", "arguments": {}}]}"#);
    let lab = Lab::script([refusal.clone(), refusal, reply]);
    assert_eq!(lab.explore(", tool_calls = schema")["trace"][0]["end"], "finish");
    let formats =
        lab.server.requests().into_iter().map(|request| request.body["response_format"]["type"].clone());
    assert_eq!(Json::from_iter(formats), json!(["json_schema", "json_object", null]));
}

#[test]
fn passing_failures_are_retried_until_the_retries_are_spent() {
    let lab = Lab::script([busy(408), busy(409), busy(429), busy(500), busy(503), choose(&["copd"])]);
    assert_eq!((ids(&lab.explore(", model_retries = 5")), lab.calls()), (vec!["copd"], 6));
    let lab = Lab::on(MEDICINE, Server::new(|_| busy(503)));
    assert_eq!((lab.try_explore(", model_retries = 2").unwrap_err().code(), lab.calls()), (Code::Model, 3));
}

#[test]
fn a_pause_is_as_long_as_the_server_asks_and_otherwise_backs_off() {
    let asks = Response::error(429, "rate_limit", "slow down").header("Retry-After", "1");
    for (failure, least) in [(asks, 1000), (Response::HangUp, 375)] {
        let (lab, started) = (Lab::script([failure, choose(&["copd"])]), Instant::now());
        assert_eq!(ids(&lab.explore("")), ["copd"]);
        assert!(started.elapsed() >= Duration::from_millis(least));
    }
}

#[test]
fn lasting_failures_are_not_retried_and_name_their_remedy() {
    let quota = Response::error(429, "insufficient_quota", "You exceeded your current quota");
    let tomorrow = Response::error(429, "rate_limit", "later").header("retry-after", "86400");
    for (response, code, remedy) in [
        (quota, Code::ModelRefused, "quota"),
        (tomorrow, Code::Model, "86400 s"),
        (Response::error(401, "auth", "no"), Code::ModelRefused, "CLEW_LLM_API_KEY"),
        (Response::new(404, "<html>nothing here</html>"), Code::ModelRefused, "CLEW_LLM_URL"),
        (Response::new(307, "").header("location", "/elsewhere"), Code::ModelRefused, "redirects"),
        (Response::new(200, json!({"error": {"code": 402, "message": "pay"}})), Code::ModelRefused, "credit"),
        (Response::new(200, json!({"choices": []})), Code::Model, "holds no message"),
        (Response::new(200, " ".repeat(33 << 20)), Code::Limit, "32 MiB"),
    ] {
        let lab = Lab::script([response]);
        let error = lab.try_explore("").unwrap_err();
        assert_eq!((error.code(), lab.calls()), (code, 1), "{error}");
        assert!(error.to_string().contains(remedy), "{error}");
    }
}

#[test]
fn an_overflow_shortens_the_history_until_nothing_is_left_to_drop() {
    let overflow = || Response::error(400, "exceed_context_size_error", "the request is too long");
    let wide = || Response::calls(&[("search", json!({"query": "ferry film born", "limit": 30}))]);
    let lab = Lab::on(ISLES, Server::script([wide(), wide(), overflow(), choose(&["skerrow"]), choose(&[])]));
    lab.explore(", max_steps = 3");
    let size = |number| lab.request(number).body["messages"].to_string().len();
    assert!(size(3) < size(2) * 3 / 4, "{} of {}", size(3), size(2));
    assert_eq!(lab.request(3).texts("user"), ["What treats asthma?"]);

    let lab = Lab::on(MEDICINE, Server::new(move |_| overflow()));
    assert_eq!((lab.try_explore("").unwrap_err().code(), lab.calls()), (Code::ContextOverflow, 1));
}

#[test]
fn a_silent_server_is_left_at_a_time_limit_or_on_request() {
    let lab = Lab::on(MEDICINE, Server::new(|_| Response::Silence));
    let code = |settings| lab.try_explore(settings).unwrap_err().code();
    assert_eq!(code(", model_timeout = 0.05, model_retries = 0"), Code::ModelUnreachable);
    assert_eq!(code(", time_limit = 0.05"), Code::Limit);

    let cancel = Cancel::new();
    let raised = cancel.clone();
    let server = Server::new(move |_| {
        raised.cancel();
        Response::Silence
    });
    let mut lab = Lab::on(MEDICINE, server);
    lab.db = lab.db.with_cancel(cancel);
    assert_eq!(lab.try_explore(", agents = 3").unwrap_err().code(), Code::Cancelled);
}

#[test]
fn no_more_requests_are_open_than_concurrency_allows() {
    let open = AtomicUsize::new(0);
    let server = Server::new(move |_| {
        let others = open.fetch_add(1, SeqCst);
        std::thread::sleep(Duration::from_millis(30));
        open.fetch_sub(1, SeqCst);
        choose(&[if others < 2 { "copd" } else { "hiccup" }])
    });
    let lab = Lab::on(MEDICINE, server);
    assert_eq!((ids(&lab.explore(", agents = 8, concurrency = 2")), lab.calls()), (vec!["copd"], 8));
}

#[test]
fn tokens_are_estimated_where_a_server_counts_none() {
    let lab = Lab::script([Response::new(200, json!({"choices": [{"message": {"content": "Salbutamol"}}]}))]);
    let usage = &lab.run("ASK 'What treats asthma?'")["usage"];
    assert!(usage["estimated"] == true && usage["prompt_tokens"].as_u64() > Some(50), "{usage}");
}

#[test]
fn a_key_that_the_server_echoes_reaches_no_error_trace_or_file() {
    const KEY: &str = "sk-not-a-real-key-0123456789";
    let server = Server::script([
        Response::error(401, "auth", &format!("Incorrect API key: {KEY}")),
        search(KEY),
        choose(&["copd"]),
    ]);
    let lab = Lab::open(MEDICINE, server.options().model_api_key(KEY), server);
    let shown = format!("{:?} {}", lab.try_explore("").unwrap_err(), lab.explore(""));
    assert_eq!(lab.request(0).header("authorization"), Some(&*format!("Bearer {KEY}")));
    assert!(shown.contains("[key]") && !shown.contains(KEY));

    let mut paths = vec![lab.folder.path().to_owned()];
    while let Some(path) = paths.pop() {
        paths.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default()).contains(KEY),
            "{path:?}"
        );
    }
}
