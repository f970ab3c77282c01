//! Replies in the shapes that particular services send.

use std::sync::{Arc, Mutex};

use clewdb::Code;

use super::*;

const ASK: &str = "ASK 'What treats asthma?'";

fn max_tokens(request: &Request) -> u64 {
    request.body["max_tokens"].as_u64().unwrap()
}

fn ended(finish_reason: &str, content: Json) -> Response {
    Response::completion(json!({"role": "assistant", "content": content}), finish_reason)
}

#[test]
fn thinking_goes_back_as_it_came_also_from_the_cache_and_is_never_made_up() {
    let details = json!([{"type": "reasoning.encrypted", "data": "opaque", "id": "1"}]);
    let call = json!({"id": "1", "function": {"name": "search", "arguments": r#"{"query": "asthma"}"#}});
    let message = json!({"content": "", "reasoning_content": " Hm.\n", "reasoning_details": details, "tool_calls": [call]});
    let refusal = Response::error(401, "auth", "no");
    let lab = Lab::script([
        Response::completion(message, "tool_calls"),
        refusal,
        search("copd"),
        choose(&["copd"]),
    ]);
    lab.try_explore("").unwrap_err();
    assert_eq!((lab.explore("")["usage"]["cached_calls"].clone(), lab.calls()), (json!(1), 4));
    for request in &lab.server.requests()[1..] {
        let first = request.messages("assistant")[0];
        assert_eq!([&first["reasoning_content"], &first["reasoning_details"]], [&json!(" Hm.\n"), &details]);
    }
    assert_eq!(lab.request(3).messages("assistant")[1].get("reasoning_content"), None);
}

#[test]
fn a_failed_or_cut_off_completion_is_asked_for_again() {
    let gateway = json!({"choices": [{"finish_reason": "error", "message": {"content": null}, "error": {"code": 502, "message": "upstream"}}]});
    let cut_on_the_wire = Response::new(200, r#"{"choices": [{"message": {"content": "Sal"#);
    let failures =
        [Response::new(200, gateway), ended("insufficient_system_resource", json!("Sal")), cut_on_the_wire];
    for failure in failures {
        let lab = Lab::script([failure, Response::text("Salbutamol")]);
        assert_eq!(lab.run(ASK)["answer"], "Salbutamol");
    }
}

#[test]
fn a_filtered_or_empty_reply_is_named_and_not_cached() {
    for (reply, words) in
        [(ended("content_filter", json!("Sal")), "content filter"), (ended("stop", json!(null)), "no answer")]
    {
        let lab = Lab::script([reply, Response::text("Salbutamol")]);
        assert!(lab.try_run(ASK).unwrap_err().message().contains(words));
        assert_eq!(lab.run(ASK)["answer"], "Salbutamol");
    }
}

#[test]
fn geminis_limit_for_a_minute_is_waited_out_and_that_for_a_day_is_not() {
    let exhausted = |quota: &str| {
        let details = json!([{"violations": [{"quotaId": quota}]}, {"retryDelay": "0.01s"}]);
        let error = json!({"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "You exceeded your current quota", "details": details});
        Lab::script([Response::new(429, json!([{"error": error}])), Response::text("Salbutamol")])
    };
    assert_eq!(
        exhausted("GenerateRequestsPerMinutePerProjectPerModel-FreeTier").run(ASK)["answer"],
        "Salbutamol"
    );
    let lab = exhausted("GenerateRequestsPerDayPerProjectPerModel-FreeTier");
    assert_eq!((lab.try_run(ASK).unwrap_err().code(), lab.calls()), (Code::ModelRefused, 1));
}

#[test]
fn max_tokens_is_lowered_until_the_request_fits_and_that_is_remembered() {
    for (status, code, message) in [
        (
            400,
            "BadRequestError",
            "This model's maximum context length is 2048 tokens. However, you requested 4664 tokens (568 in the messages, 4096 in the completion).",
        ),
        (400, "BadRequestError", "'max_tokens' or 'max_completion_tokens' is too large: 4096."),
        (
            400,
            "BadRequestError",
            "This model's maximum context length is 2048 tokens. However, you requested 4096 output tokens and your prompt contains at least 1 input tokens",
        ),
        (
            413,
            "rate_limit_exceeded",
            "Request too large for model on tokens per minute (TPM): Limit 2000, Requested 4664",
        ),
    ] {
        let server = Server::new(move |request| match max_tokens(request) {
            1500.. => Response::error(status, code, message),
            _ => Response::text("Salbutamol"),
        });
        let lab = Lab::on(MEDICINE, server);
        lab.run(&format!("{ASK}; {ASK} WITH seed = 1"));
        assert_eq!(
            Vec::from_iter(lab.server.requests().iter().map(max_tokens)),
            [4096, 2048, 1024, 1024],
            "{message}"
        );
    }
}

#[test]
fn the_cause_behind_a_gateways_error_is_shown_and_met() {
    let wrapped = |raw: &str| {
        let metadata = json!({"raw": raw, "provider_name": "Azure"});
        Response::new(
            400,
            json!({"error": {"message": "Provider returned error", "code": 400, "metadata": metadata}}),
        )
    };
    let lab = Lab::script([wrapped("Unsupported value: 'temperature'"), wrapped("The deployment is gone")]);
    assert!(lab.try_run(ASK).unwrap_err().message().contains("(Azure): The deployment is gone"));
    assert_eq!(lab.request(1).body.get("temperature"), None);
}

#[test]
fn a_model_with_no_address_and_no_key_is_sent_nothing() {
    let options = Options::new().model("local").model_url("").model_api_key("");
    let error = Lab::open(MEDICINE, options, Server::script([])).try_run(ASK).unwrap_err();
    assert!(error.message().contains("nothing was sent") && error.help().unwrap().contains("CLEW_LLM_URL"));
}

#[test]
fn a_reply_that_thinking_used_up_gets_more_room_within_the_budget() {
    let thinks = || {
        Server::new(|request| {
            if max_tokens(request) > 100 { Response::text("Salbutamol") } else { ended("length", json!("")) }
        })
    };
    let answer = Lab::on(MEDICINE, thinks()).run(&format!("{ASK} WITH reply_tokens = 100"));
    assert_eq!([&answer["answer"], &answer["usage"]["calls"]], [&json!("Salbutamol"), &json!(2)]);
    let error =
        Lab::on(MEDICINE, thinks()).try_run(&format!("{ASK} WITH reply_tokens = 100, budget_calls = 1"));
    assert_eq!(error.unwrap_err().code(), Code::Budget);
}

#[test]
fn thinking_that_only_the_total_counts_is_counted() {
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 405});
    let lab = Lab::script([Response::new(
        200,
        json!({"choices": [{"message": {"content": "Salbutamol"}}], "usage": usage}),
    )]);
    assert_eq!(lab.run(ASK)["usage"]["completion_tokens"], 305);
}

#[test]
fn a_prompt_over_geminis_context_or_over_a_minutes_tokens_is_an_overflow() {
    for (status, message) in [
        (400, "The input token count (134123) exceeds the maximum number of tokens allowed (131072)."),
        (429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 342389."),
    ] {
        let lab = Lab::script([Response::error(status, "invalid", message)]);
        assert_eq!((lab.try_explore("").unwrap_err().code(), lab.calls()), (Code::ContextOverflow, 1));
    }
}

#[test]
fn no_old_reply_is_served_once_the_server_has_loaded_another_model() {
    for lists_models in [true, false] {
        let loaded = Arc::new(Mutex::new("first.gguf"));
        let name = loaded.clone();
        let server = Server::new(move |request| {
            let name = *name.lock().unwrap();
            match request.path.as_str() {
                "/v1/models" if lists_models => Response::new(200, json!({"data": [{"id": name}]})),
                "/v1/models" => Response::new(404, ""),
                _ => Response::new(200, json!({"model": name, "choices": [{"message": {"content": name}}]})),
            }
        });
        let lab = Lab::on(MEDICINE, server);
        assert_eq!(lab.run(&format!("{ASK}; {ASK}"))["usage"]["cached_calls"], 1);
        *loaded.lock().unwrap() = "second.gguf";
        if !lists_models {
            lab.run("ASK 'What treats COPD?'");
        }
        assert_eq!(lab.run(ASK)["answer"], "second.gguf");
    }
}

#[test]
fn a_request_that_is_given_up_is_closed() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server::script([]);
    let options = server.options().model_url(format!("http://{}", listener.local_addr().unwrap()));
    let lab = Lab::open(MEDICINE, options, server);
    let mut connection = std::thread::scope(|scope| {
        let cancel = clewdb::Cancel::new();
        let db = lab.db.clone().with_cancel(cancel.clone());
        scope.spawn(move || db.query(ASK, &[]).unwrap_err());
        let (connection, _) = listener.accept().unwrap();
        cancel.cancel();
        connection
    });
    connection.set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
    assert!(std::io::Read::read_to_end(&mut connection, &mut Vec::new()).is_ok());
}
