//! A model for each role, and the doctor that tries them.

use clewdb::Role;

use super::*;

#[test]
fn another_answering_model_costs_no_extraction_and_gets_no_key_of_the_first() {
    let extractor = Server::new(|_| Response::text(r#"{"entities": ["Ada"], "relations": []}"#));
    let answerer = Server::new(|_| Response::text("Ada"));
    let folder = tempfile::tempdir().unwrap();
    for name in ["small", "large"] {
        let options = extractor.options().model_api_key("extractors-key");
        let db = options
            .role_model(Role::Answers, name)
            .role_url(Role::Answers, answerer.url())
            .open(folder.path())
            .unwrap();
        db.query(
            "EXTRACT TEXT 'Ada built the mill.' AS 'a' WITH extractor = llm; ASK 'Who built the mill?'",
            &[],
        )
        .unwrap();
    }
    assert_eq!(extractor.requests().len(), 1);
    let asked = answerer.requests();
    assert_eq!(
        Json::from_iter(asked.iter().map(|request| request.body["model"].clone())),
        json!(["small", "large"])
    );
    assert_eq!(asked[0].header("authorization"), None);
}

fn statuses(lab: &Lab) -> Vec<String> {
    let findings = lab.db.doctor().unwrap();
    assert!(!json!(findings).to_string().contains("secret-key"));
    findings.rows().take(4).map(|row| format!("{}: {}", row["check"], row["status"])).collect()
}

#[test]
fn the_doctor_says_what_works_and_what_does_not() {
    let server = Server::new(|request| match request.path.as_str() {
        "/v1/embeddings" => {
            Response::error(501, "not_supported_error", "This server does not support embeddings")
        }
        _ => Response::text(r#"{"colour": "red"}"#),
    });
    let lab = Lab::on("", server);
    let chat = "chat model for extraction, agents, answers, judge";
    assert_eq!(
        statuses(&lab),
        [
            &format!("{chat}: ok"),
            "tool calls: worked around",
            "structured output: ok",
            "embeddings = api: not set"
        ]
    );
    assert_eq!(lab.calls(), 4);

    let server = Server::new(|_| Response::error(401, "auth", "secret-key is wrong"));
    let lab = Lab::open("", server.options().model_api_key("secret-key").embedding_model("vectors"), server);
    assert_eq!(statuses(&lab)[..2], [&format!("{chat}: failed"), "embeddings = api: failed"]);
}
