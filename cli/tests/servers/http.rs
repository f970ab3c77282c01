//! `clew DB --serve`.

use std::fs;
use std::io::Read;
use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};

use crate::http_client::{Served, tool_call};
use crate::model::{Response, Server};
use crate::{GRAPH, clew, folder_with, wait_until};

const NOTE: &str = "EXTRACT TEXT 'Orla Finch built the tide mill.' AS 'mill'";

#[test]
fn a_script_gives_what_the_command_prints_in_json() {
    let folder = folder_with(GRAPH);
    let script = "SEARCH $name | NEIGHBORS; SCHEMA";
    let printed =
        clew(&folder).args(["--format", "json", "--param", "name=brisol", "-c", script]).output().unwrap();
    let lines = serde_json::Deserializer::from_slice(&printed.stdout).into_iter::<Value>();
    let expected = json!({"results": lines.map(Result::unwrap).collect::<Value>()});
    let served = Served::start(&mut clew(&folder));
    let reply = served.request(
        "POST /query",
        &[],
        &json!({"query": script, "params": {"name": "brisol"}}).to_string(),
    );
    assert_eq!((reply.status, reply.body), (200, expected));
    assert_eq!(served.query("").body, json!({"results": []}));
    assert!(served.query("NODES WITH top_k = 2").body["results"][0]["warnings"][0].is_string());
}

#[test]
fn an_error_has_its_place_and_the_results_before_it() {
    let folder = folder_with(GRAPH);
    let served = Served::start(&mut clew(&folder));
    let reply = served.query("NODES | COUNT;\nNODES TYPE drg");
    assert_eq!(reply.outcome(), (400, "unknown_node_type"));
    assert_eq!([&reply.body["error"]["line"], &reply.body["error"]["column"]], [2, 12]);
    assert_eq!(reply.body["results"][0]["rows"], json!([{"count": 2}]));
    for body in
        ["", "[]", "{", r#"{"query": 1}"#, r#"{"query": "SCHEMA", "params": [1]}"#, r#"{"querry": ""}"#]
    {
        assert_eq!(served.request("POST /query", &[], body).outcome(), (400, "usage"), "{body}");
    }
    assert_eq!(served.request("POST /query", &[], r#"{"query": "SEARCH 'a \ud83d'"}"#).status, 200);
    assert_eq!(served.request("GET /query", &[], "").outcome(), (405, "usage"));
    assert_eq!(served.request("GET /db/writer.lock", &[], "").outcome(), (404, "usage"));
}

#[test]
fn only_the_token_and_the_servers_own_origin_are_let_in() {
    let folder = folder_with(GRAPH);
    let mut served = Served::start(clew(&folder).env("CLEW_TOKEN", "open&sesame"));
    assert_eq!(served.token, "open%26sesame");
    served.token = "open&sesame".to_owned();
    let own = format!("http://{}", served.address);
    for (path, body) in
        [("POST /query", r#"{"query": "SCHEMA"}"#), ("POST /mcp", &tool_call("schema", json!({})))]
    {
        let status = |headers: &[(&str, &str)]| served.request(path, headers, body).status;
        assert_eq!([status(&[]), status(&[("Origin", &own)])], [200, 200]);
        for wrong in ["", "Bearer", "Bearer open", "Bearer open&sesame2", "Basic open&sesame"] {
            assert_eq!(status(&[("Authorization", wrong)]), 401, "{wrong}");
        }
        for foreign in ["https://site.example", "null", "http://127.0.0.1", &format!("{own}.site.example")] {
            assert_eq!(status(&[("Origin", foreign)]), 403, "{foreign}");
        }
        assert_eq!(status(&[("Host", "site.example"), ("Origin", "http://site.example")]), 403);
    }
    let page = |path: &str| served.request(path, &[("Authorization", "")], "").status;
    assert_eq!([page("GET /"), page("GET /?token=open%26sesame"), page("GET /?token=open")], [200, 200, 401]);
    let tokens = [(); 2].map(|()| Served::start(&mut clew(&folder)).token.clone());
    assert!(tokens[0].len() == 32 && tokens[0] != tokens[1]);
}

#[test]
fn it_writes_only_if_it_is_allowed_to() {
    let folder = folder_with(&format!("{GRAPH}; {NOTE}"));
    let reader = Served::start(&mut clew(&folder));
    let writer = Served::start(clew(&folder).arg("--allow-write"));
    let writes = [
        "PUT NODE 'new'",
        "BEGIN; DELETE NODE 'new'; COMMIT",
        "NODES 'cough' | UPDATE {chronic: true}",
        "EXTRACT TEXT 'Saltby has a quay.' AS 'quay'",
        "FORGET 'mill'",
        "SET top_k = 3",
        "RESET top_k",
        "COMPACT",
    ];
    for statement in writes {
        assert_eq!(reader.query(statement).outcome(), (403, "read_only"), "{statement}");
        assert_eq!(writer.query(statement).outcome(), (200, ""), "{statement}");
    }
    assert_eq!(reader.query("NODES 'quay'").status, 200);
    assert_eq!(writer.query("BEGIN; PUT NODE 'lost'").outcome(), (400, "transaction"));
    assert_eq!(writer.query("PUT NODE 'later'; NODES 'lost'").outcome(), (400, "unknown_node"));
}

#[test]
fn only_a_server_that_may_write_creates_its_database() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(clew(&folder).args(["--serve", "0"]).output().unwrap().status.code(), Some(1));
    assert!(!folder.path().join("db").exists());
    let served = Served::start(clew(&folder).arg("--allow-write"));
    assert_eq!(served.query("NODES").body["results"][0]["rows"], json!([]));
    let taken = clew(&folder).args(["--serve", &served.address]).output().unwrap();
    assert!(String::from_utf8(taken.stderr).unwrap().contains("0 for any free one"));
}

#[test]
fn no_request_uses_a_file_or_chooses_a_model() {
    let folder = folder_with(&format!("{GRAPH}; {NOTE}"));
    fs::write(folder.path().join("in.csv"), "id,text,question,answer\nx,Private words.,Who?,Orla\n").unwrap();
    let served = Served::start(clew(&folder).arg("--allow-write").env("HF_HUB_OFFLINE", "1"));
    let refused = [
        "IMPORT NODES FROM 'in.csv'",
        "IMPORT NODES FROM 'in.csv' WITH dry_run = true",
        "EXTRACT FROM 'in.csv'",
        "EXPORT TO 'out.graphml'",
        "NODES | EXPORT TO 'out.csv'",
        "SHOW DOCUMENTS | EXPORT TO 'out.csv'",
        "ASK 'Who built the mill?' | EXPORT TO 'out.csv'",
        "BEGIN; NODES | EXPORT TO 'out.csv'; COMMIT",
        "BACKUP TO 'out'",
        "EVAL ASK ON 'in.csv'",
        "EVAL ASK ON 'in.csv' | LIMIT 1",
        "COMPARE 'in.csv' TO 'in.csv'",
        "TUNE study ASK ON 'in.csv'",
        "APPLY study",
        "DISTILL FROM 'in.csv' TO 'out.jsonl'",
        "LEARN FROM 'in.csv'",
        "EXTRACT TEXT 'A note.' AS 'note' WITH ontology = 'in.csv'",
        "EXTRACT DOCUMENTS WITH ONTOLOGY = 'in.csv'",
        "ASK 'Who?' WITH answerer = READER",
        "ASK 'Who?' WITH reader_model = 'in.csv'",
        "(NODES) UNION (EXPLORE 'mill' WITH reranker = local)",
        "NODES | NEIGHBORS RANK BY 'mill' WITH embeddings = api",
        "SEARCH 'mill' WITH embedding_model = 'in.csv'",
        "ASK 'Who?' WITH budget_calls = 0",
        "SET ontology = 'in.csv'",
        "SET embeddings = local",
        "SET follow_links = true",
        "SET dry_run = true",
        "RESET exclude",
        "RESET time_limit",
    ];
    for statement in refused {
        assert_eq!(served.query(statement).outcome(), (403, "forbidden"), "{statement}");
    }
    assert!(served.call("query", json!({"statement": "NODES | EXPORT TO 'out.csv'"})).0);
    let mut names =
        Vec::from_iter(fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()));
    names.sort();
    assert_eq!(names, ["db", "in.csv"]);
    assert_eq!(served.query("ASK 'Who built the mill?' WITH top_k = 2, answerer = evidence").status, 200);
}

#[test]
fn a_large_request_is_refused_however_it_is_sent() {
    let folder = folder_with(GRAPH);
    let served = Served::start(&mut clew(&folder));
    let large = " ".repeat((8 << 20) + 1);
    let chunked = format!("{:x}\r\n{large}\r\n0\r\n\r\n", large.len());
    let unsized_headers = [("Content-Length", ""), ("Transfer-Encoding", "chunked")];
    assert_eq!(served.request("POST /query", &[], &large).outcome(), (413, "limit"));
    assert_eq!(served.request("POST /mcp", &unsized_headers, &chunked).outcome(), (413, "limit"));
}

fn with_model<'a>(command: &'a mut Command, url: &str) -> &'a mut Command {
    command.env("CLEW_LLM_MODEL", "scripted").env("CLEW_LLM_URL", url).env("CLEW_LLM_API_KEY", "")
}

#[test]
fn a_request_cannot_outlast_the_servers_limit_or_the_databases() {
    let folder = folder_with(NOTE);
    let model = Server::new(|_| Response::Silence);
    let question = "ASK 'Who built the mill?' WITH time_limit = 0";
    let served =
        Served::start(with_model(&mut clew(&folder), &model.url()).args(["--request-timeout", "0.5"]));
    assert_eq!(served.query(question).outcome(), (504, "limit"));
    assert!(served.call("ask", json!({"question": "Who built the mill?"})).1.contains("limit of 0.5 s"));
    assert!(clew(&folder).args(["-c", "SET time_limit = 0.001"]).status().unwrap().success());
    let served = Served::start(with_model(&mut clew(&folder), &model.url()));
    assert_eq!(served.query(question).outcome(), (400, "limit"));
}

#[test]
fn a_dropped_connection_cancels_its_query() {
    let folder = folder_with(&format!("{NOTE}; SET tool_time_limit = 86400, model_timeout = 86400"));
    let model = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", model.local_addr().unwrap());
    let served = Served::start(with_model(&mut clew(&folder), &url).args(["--request-timeout", "86400"]));
    let question = "Who built the mill?";
    for (path, body) in [
        ("POST /query", json!({"query": format!("ASK '{question}'")}).to_string()),
        ("POST /mcp", tool_call("ask", json!({"question": question}))),
    ] {
        let client = served.send(path, &[], &body);
        let (mut waiting, _) = model.accept().unwrap();
        assert_eq!(served.query("NODES 'mill'").status, 200);
        drop(client);
        let hung_up = std::thread::spawn(move || waiting.read_to_end(&mut Vec::new()));
        wait_until("the server hung up on the model", || hung_up.is_finished());
    }
}
