//! A scripted model server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value as Json, json};

/// What the server was sent.
#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `/v1/chat/completions`.
    pub path: String,
    /// With their names in lower case.
    pub headers: Vec<(String, String)>,
    /// Its JSON, or else its text as a string.
    pub body: Json,
}

impl Request {
    /// The header with this lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// The messages of one role.
    pub fn messages(&self, role: &str) -> Vec<&Json> {
        self.body["messages"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|message| message["role"] == role)
            .collect()
    }

    /// The texts of the messages of one role.
    pub fn texts(&self, role: &str) -> Vec<&str> {
        self.messages(role).iter().filter_map(|message| message["content"].as_str()).collect()
    }

    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let path = lines.next()?.split(' ').nth(1)?.to_owned();
        let header =
            |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        let mut request = Self { path, headers: lines.filter_map(header).collect(), body: Json::Null };
        let mut body =
            vec![0; request.header("content-length").map_or(Some(0), |length| length.parse().ok())?];
        reader.read_exact(&mut body).ok()?;
        request.body =
            serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into());
        Some(request)
    }
}

/// What the server answers.
#[derive(Clone, Debug)]
pub enum Response {
    /// A status, header lines and a body.
    Http(u16, String, String),
    /// Closes the connection.
    HangUp,
    /// Says nothing until the client leaves.
    Silence,
}

impl Response {
    /// Any status and body.
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self::Http(status, String::new(), body.to_string())
    }

    /// A completion that counts 100 prompt and 10 completion tokens.
    pub fn completion(message: Json, finish_reason: &str) -> Self {
        let usage = json!({"prompt_tokens": 100, "completion_tokens": 10});
        Self::new(
            200,
            json!({"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}),
        )
    }

    /// A completion that says `text`.
    pub fn text(text: impl ToString) -> Self {
        Self::completion(json!({"role": "assistant", "content": text.to_string()}), "stop")
    }

    /// A completion that calls tools.
    pub fn calls(calls: &[(&str, Json)]) -> Self {
        let call = |(at, (name, arguments)): (usize, &(&str, Json))| {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            json!({"id": format!("call_{at}"), "type": "function", "function": function})
        };
        let calls: Json = calls.iter().enumerate().map(call).collect();
        Self::completion(json!({"role": "assistant", "content": null, "tool_calls": calls}), "tool_calls")
    }

    /// An error in OpenAI's form.
    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::new(status, json!({"error": {"message": message, "type": code}}))
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        if let Self::Http(_, headers, _) = &mut self {
            *headers += &format!("{name}: {value}\r\n");
        }
        self
    }

    fn write(self, mut stream: TcpStream) -> std::io::Result<()> {
        match self {
            Self::Http(status, headers, body) => {
                let head = format!(
                    "HTTP/1.1 {status} Scripted\r\nconnection: close\r\ncontent-length: {}",
                    body.len()
                );
                stream.write_all(format!("{head}\r\n{headers}\r\n{body}").as_bytes())
            }
            Self::HangUp => Ok(()),
            Self::Silence => stream.read_to_end(&mut Vec::new()).map(drop),
        }
    }
}

/// Serves until it is dropped, each request on a thread of its own.
#[derive(Debug)]
pub struct Server {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    stopped: Arc<AtomicBool>,
}

impl Server {
    /// Answers each request with what `respond` makes of it.
    pub fn new(respond: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            requests: Arc::default(),
            stopped: Arc::default(),
        };
        let (requests, stopped, respond) =
            (server.requests.clone(), server.stopped.clone(), Arc::new(respond));
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !stopped.load(SeqCst)) {
                let (requests, respond) = (requests.clone(), respond.clone());
                thread::spawn(move || {
                    let request = Request::read(&stream)?;
                    requests.lock().unwrap().push(request.clone());
                    respond(&request).write(stream).ok()
                });
            }
        });
        server
    }

    /// Gives these responses in turn, and then errors.
    pub fn script(responses: impl Into<Vec<Response>>) -> Self {
        let responses = Mutex::new(responses.into().into_iter());
        Self::new(move |_| {
            responses
                .lock()
                .unwrap()
                .next()
                .unwrap_or_else(|| Response::error(400, "script", "the script has ended"))
        })
    }

    /// The value for `CLEW_LLM_URL`.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Options that reach this server and take nothing from the environment.
    pub fn options(&self) -> clewdb::Options {
        clewdb::Options::new().model("scripted").model_url(self.url()).model_api_key("")
    }

    /// Every request so far, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, SeqCst);
        // Wakes the listener.
        let _ = TcpStream::connect(self.address);
    }
}
