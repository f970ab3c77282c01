//! Starts `clew DB --serve`, and sends it requests exactly as they are written.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

pub struct Served {
    pub process: Child,
    pub address: String,
    pub token: String,
}

pub struct Reply {
    pub status: u16,
    /// Its JSON, or else its text as a string.
    pub body: Value,
}

impl Reply {
    /// The status, and the code of the error if it is one.
    pub fn outcome(&self) -> (u16, &str) {
        (self.status, self.body["error"]["code"].as_str().unwrap_or_default())
    }
}

impl Served {
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.args(["--serve", "0"]).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (address, token) = line.split_once("http://").unwrap().1.split_once("/?token=").unwrap();
        assert!(address.starts_with("127.0.0.1:"), "{line}");
        Self { process, address: address.to_owned(), token: token.to_owned() }
    }

    /// `headers` replace the usual ones, and an empty value leaves one out.
    pub fn send(&self, method_and_path: &str, headers: &[(&str, &str)], body: &str) -> TcpStream {
        let bearer = format!("Bearer {}", self.token);
        let length = body.len().to_string();
        let mut all = vec![
            ("Host", self.address.as_str()),
            ("Authorization", &bearer),
            ("Connection", "close"),
            ("Accept", "application/json, text/event-stream"),
            ("Content-Type", "application/json"),
            ("Content-Length", &length),
        ];
        all.retain(|(name, _)| headers.iter().all(|(given, _)| given != name));
        all.extend(headers.iter().filter(|(_, value)| !value.is_empty()));
        let head: String = all.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(format!("{method_and_path} HTTP/1.1\r\n{head}\r\n{body}").as_bytes()).unwrap();
        stream
    }

    pub fn request(&self, method_and_path: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let mut text = String::new();
        self.send(method_and_path, headers, body).read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Reply {
            status: head[9..12].parse().unwrap(),
            body: serde_json::from_str(body).unwrap_or_else(|_| body.into()),
        }
    }

    pub fn query(&self, query: &str) -> Reply {
        self.request("POST /query", &[], &json!({"query": query}).to_string())
    }

    /// Whether the call is an error, and its text.
    pub fn call(&self, tool: &str, arguments: Value) -> (bool, String) {
        let reply = self.request("POST /mcp", &[], &tool_call(tool, arguments)).body;
        let text = reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"));
        (reply["result"]["isError"] == true, text.to_owned())
    }
}

pub fn tool_call(tool: &str, arguments: Value) -> String {
    let params = json!({"name": tool, "arguments": arguments});
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string()
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
