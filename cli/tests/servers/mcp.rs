//! `clew DB --mcp`, as a client sees it.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{GRAPH, clew, folder_with};

struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
    /// What the stateless protocol has in every request.
    meta: Option<Value>,
    folder: TempDir,
}

impl Client {
    fn new(meta: Option<Value>) -> Self {
        let folder = folder_with(GRAPH);
        let mut server =
            clew(&folder).arg("--mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()).lines(), server, meta, folder }
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, mut params: Value) -> Value {
        self.meta.iter().for_each(|meta| params["_meta"] = meta.clone());
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let reply: Value = serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap();
        reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone()
    }

    /// Whether it is an error, and its text.
    fn call(&mut self, tool: &str, arguments: Value) -> (bool, String) {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        (result["isError"] == true, result["content"][0]["text"].as_str().unwrap().to_owned())
    }

    fn close(mut self) {
        drop(self.server.stdin.take());
        assert!(self.replies.next().is_none() && self.server.wait().unwrap().success());
    }
}

fn stateless() -> Client {
    Client::new(Some(json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
    })))
}

#[test]
fn both_generations_of_the_protocol_list_and_call_every_tool() {
    let mut older = Client::new(None);
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    assert_eq!(older.request("initialize", hello)["serverInfo"]["name"], "clew");
    older.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let calls = [
        ("schema", json!({}), "drug -treats-> node"),
        ("search", json!({"query": "brisol"}), "brisol"),
        ("neighbors", json!({"node": "cough"}), "<-treats- id=\"brisol\""),
        ("read", json!({"nodes": ["brisol"]}), "type=drug"),
        ("query", json!({"statement": "NODES | COUNT"}), "[2]"),
        ("explore", json!({"question": "What treats cough?"}), "brisol"),
        ("ask", json!({"question": "What treats cough?"}), "brisol treats cough."),
    ];
    for mut client in [older, stateless()] {
        let listed = client.request("tools/list", json!({}))["tools"].clone();
        assert_eq!(listed.as_array().unwrap().len(), calls.len());
        for (at, (tool, arguments, expected)) in calls.iter().enumerate() {
            assert!(listed[at]["name"] == *tool && listed[at]["annotations"]["readOnlyHint"] == true);
            let (is_error, text) = client.call(tool, arguments.clone());
            assert!(!is_error && text.contains(expected), "{tool}: {text}");
        }
        assert!(client.call("neighbors", json!({"node": 7})).0);
        assert!(client.call("query", json!({"statement": "NODES | DELETE"})).0);
        client.close();
    }
}

#[test]
fn an_open_server_blocks_no_writer_and_sees_its_commits() {
    let mut client = stateless();
    assert!(client.call("read", json!({"nodes": ["tarnex"]})).0);
    assert!(clew(&client.folder).args(["-c", "PUT NODE 'tarnex'"]).output().unwrap().status.success());
    assert_eq!(
        client.call("read", json!({"nodes": ["tarnex"]})),
        (false, "1 node:\nid=\"tarnex\"".to_owned())
    );
    client.close();
}

#[test]
fn a_missing_database_is_not_served_or_created() {
    let folder = tempfile::tempdir().unwrap();
    let output = clew(&folder).arg("--mcp").output().unwrap();
    assert_eq!(
        (output.status.code(), output.stdout.len(), folder.path().join("db").exists()),
        (Some(1), 0, false)
    );
}

#[test]
fn half_a_character_gets_a_reply_and_an_unknown_tool_a_protocol_error() {
    let mut client = Client::new(None);
    let hello = json!({"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    assert_ne!(client.request("initialize", hello)["protocolVersion"], "2025-03-26");
    client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let mut reply_to = |params: &str| -> Value {
        let request = format!(r#"{{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {params}}}"#);
        writeln!(client.server.stdin.as_mut().unwrap(), "{request}").unwrap();
        serde_json::from_str(&client.replies.next().unwrap().unwrap()).unwrap()
    };
    let found =
        reply_to(r#"{"name": "search", "arguments": {"query": "brisol \ud83d \\ud83d \ud83d\ude00"}}"#);
    assert!(found["result"]["content"][0]["text"].as_str().unwrap().contains("brisol"), "{found}");
    assert_eq!(reply_to(r#"{"name": "serch"}"#)["error"]["code"], -32602);
    client.close();
}
