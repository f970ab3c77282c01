//! `clew DB --mcp`, as a client sees it.

use serde_json::{Value, json};

use crate::stdio_client::Client;
use crate::{GRAPH, clew, folder_with, printed};

#[test]
fn both_generations_of_the_protocol_list_and_call_every_tool() {
    let folder = folder_with(GRAPH);
    let mut older = Client::older(&mut clew(&folder));
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    assert_eq!(older.request("initialize", hello)["serverInfo"]["name"], "clew");
    older.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let calls = [
        ("schema", json!({}), "drug -treats-> node"),
        ("search", json!({"query": "brisol"}), "brisol"),
        ("neighbors", json!({"node": "cough"}), "<-treats- id=\"brisol\""),
        ("read", json!({"nodes": ["brisol"]}), "type=drug"),
        ("query", json!({"statement": "NODES | COUNT"}), "[2]"),
        ("explore", json!({"question": "What treats cough?"}), "brisol"),
        ("ask", json!({"question": "What treats cough?"}), "brisol treats cough."),
    ];
    for mut client in [older, Client::stateless(&mut clew(&folder))] {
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
    let folder = folder_with(GRAPH);
    let mut client = Client::stateless(&mut clew(&folder));
    assert!(client.call("read", json!({"nodes": ["tarnex"]})).0);
    assert!(clew(&folder).args(["-c", "PUT NODE 'tarnex'"]).output().unwrap().status.success());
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
    let folder = folder_with(GRAPH);
    let mut client = Client::older(&mut clew(&folder));
    let hello = json!({"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    assert_ne!(client.request("initialize", hello)["protocolVersion"], "2025-03-26");
    client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let mut reply_to = |params: &str| -> Value {
        let request = format!(r#"{{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {params}}}"#);
        client.send(request);
        client.reply()
    };
    let found =
        reply_to(r#"{"name": "search", "arguments": {"query": "brisol \ud83d \\ud83d \ud83d\ude00"}}"#);
    assert!(found["result"]["content"][0]["text"].as_str().unwrap().contains("brisol"), "{found}");
    assert_eq!(reply_to(r#"{"name": "serch"}"#)["error"]["code"], -32602);
    client.close();
}

#[test]
fn four_servers_write_to_one_new_database_and_lose_no_note() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|threads| {
        for server in 0..4 {
            let mut client = Client::stateless(clew(&folder).arg("--allow-write"));
            threads.spawn(move || {
                for number in 0..250 {
                    let note = json!({"text": format!("Wenna Thrupp has locker {server}x{number}.")});
                    let (is_error, text) = client.call("remember", note);
                    assert!(!is_error, "{text}");
                }
                client.close();
            });
        }
    });
    let distinct_notes = "MATCH (note:chunk) RETURN count(DISTINCT note.text) AS notes";
    assert_eq!(printed(clew(&folder).args(["-c", distinct_notes])), "notes\n1000\n");
    printed(clew(&folder).args(["-c", "CHECK"]));
}

#[test]
fn a_scoped_server_keeps_its_notes_from_every_other_process() {
    let folder = tempfile::tempdir().unwrap();
    let mut ann = Client::stateless(clew(&folder).args(["--allow-write", "--scope", "user=ann"]));
    assert!(!ann.call("remember", json!({"text": "Ann keeps bees.", "id": "hobby"})).0);
    let count = ["-c", "NODES WHERE id = 'hobby' | COUNT"];
    assert_eq!(printed(clew(&folder).args(count).args(["--scope", "user=ann"])), "count\n1\n");
    assert_eq!(printed(clew(&folder).args(count).args(["--scope", "user=Ann"])), "count\n0\n");
    assert_eq!(printed(clew(&folder).args(count)), "count\n0\n");
    ann.close();
}
