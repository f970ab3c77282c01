//! Starts `clew DB --mcp`, and talks to it.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
    /// What the stateless protocol has in every request.
    meta: Option<Value>,
}

impl Client {
    /// For the protocol that begins with `initialize`, which the caller sends.
    pub fn older(command: &mut Command) -> Self {
        let mut server = command.arg("--mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()).lines(), server, meta: None }
    }

    pub fn stateless(command: &mut Command) -> Self {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        });
        Self { meta: Some(meta), ..Self::older(command) }
    }

    pub fn send(&mut self, message: impl std::fmt::Display) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn reply(&mut self) -> Value {
        serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap()
    }

    pub fn request(&mut self, method: &str, mut params: Value) -> Value {
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let reply = self.reply();
        reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone()
    }

    /// Whether it is an error, and its text.
    pub fn call(&mut self, tool: &str, arguments: Value) -> (bool, String) {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        (result["isError"] == true, result["content"][0]["text"].as_str().unwrap().to_owned())
    }

    pub fn close(mut self) {
        drop(self.server.stdin.take());
        assert!(self.replies.next().is_none() && self.server.wait().unwrap().success());
    }
}
