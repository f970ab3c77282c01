//! Requests to an OpenAI-compatible server: the key, time-outs, retries, cancellation and the size of a reply.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crossbeam::channel::{self, Receiver, RecvTimeoutError};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Client, RequestBuilder, Url};
use serde_json::Value as Json;
use tokio::runtime::Runtime;

use super::endpoint::{Endpoint, OPENAI_URL, Variables};
use super::refusal::{Refusal, backoff};
use super::{Caller, http};
use crate::job::PULSE;
use crate::{Code, Error, Result};

const MAX_REPLY_BYTES: usize = 32 << 20;
/// A server that asks for a longer pause is not waited for.
const MAX_PAUSE: Duration = Duration::from_secs(120);

pub(crate) struct Server {
    url: Option<String>,
    key: Option<String>,
    pub variables: Variables,
    /// Made at the first request, so that a statement with no use for a model neither pays nor fails for it.
    connection: OnceLock<Result<Connection>>,
}

/// A request is a task, since only that can be stopped halfway and have its connection closed.
struct Connection {
    runtime: Runtime,
    client: Client,
    url: Url,
}

impl Drop for Server {
    fn drop(&mut self) {
        // A plain drop would panic in a program that is itself asynchronous.
        if let Some(Ok(connection)) = self.connection.take() {
            connection.runtime.shutdown_background();
        }
    }
}

struct Response {
    status: u16,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Response {
    async fn to(request: RequestBuilder) -> reqwest::Result<Self> {
        let mut response = request.send().await?;
        let mut body = Vec::new();
        while body.len() <= MAX_REPLY_BYTES
            && let Some(piece) = response.chunk().await?
        {
            body.extend_from_slice(&piece);
        }
        Ok(Self { status: response.status().as_u16(), headers: response.headers().clone(), body })
    }
}

impl Connection {
    fn url_of(&self, path: &str) -> Url {
        let base = self.url.path().trim_end_matches('/');
        let base = base.trim_end_matches("/chat/completions").trim_end_matches("/embeddings");
        let mut url = self.url.clone();
        url.set_path(&format!("{base}/{path}"));
        url
    }
}

impl Server {
    pub(super) fn new(Endpoint { url, key, .. }: Endpoint, variables: Variables) -> Self {
        Self { url, key, variables, connection: OnceLock::new() }
    }

    fn url(&self) -> Option<Url> {
        Url::parse(self.url.as_deref().unwrap_or(OPENAI_URL)).ok()
    }

    /// The address for messages, without a password or a query.
    pub fn address(&self) -> String {
        let shown =
            |url: Url| format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
        self.url().map(shown).unwrap_or_default()
    }

    fn connection(&self) -> Result<&Connection> {
        self.connection.get_or_init(|| self.connect()).as_ref().map_err(Clone::clone)
    }

    fn connect(&self) -> Result<Connection> {
        let Variables { url: url_variable, key: key_variable, .. } = &self.variables;
        let wrong = |what: &str, help: String| Error::new(Code::ModelRefused, what).with_help(help);
        if self.url.is_none() && self.key.is_none() {
            let help = format!(
                "set {url_variable} to its server, such as http://localhost:11434/v1, or {key_variable} to a key of OpenAI's"
            );
            return Err(wrong("a model is named, but no address and no key, so nothing was sent", help));
        }
        let Some(url) = self.url().filter(|url| matches!(url.scheme(), "http" | "https")) else {
            let help = format!("set {url_variable} to one such as http://localhost:11434/v1");
            return Err(wrong("the model server's address is not an http or https URL", help));
        };
        let mut headers = HeaderMap::new();
        if let Some(key) = &self.key {
            let mut bearer = HeaderValue::from_str(&format!("Bearer {key}")).map_err(|_| {
                wrong("the API key holds a control character", format!("check {key_variable}"))
            })?;
            bearer.set_sensitive(true);
            headers.insert(AUTHORIZATION, bearer);
        }
        let builder =
            http::client_for(&url).default_headers(headers).redirect(reqwest::redirect::Policy::none());
        let client = builder.build().map_err(|error| self.failure("cannot be reached", &error))?;
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        Ok(Connection {
            runtime: runtime.map_err(|error| self.failure("cannot be reached", &error))?,
            client,
            url,
        })
    }

    /// The one model that the server lists, if it lists exactly one.
    pub fn only_model(&self, caller: Caller<'_>) -> Option<String> {
        let connection = self.connection().ok()?;
        let request = connection.client.get(connection.url_of("models")).timeout(Duration::from_secs(2));
        let listed = self.read(self.exchange(request, caller).ok()?).ok()?.ok()?;
        match listed["data"].as_array()?.as_slice() {
            [model] => model["id"].as_str().map(str::to_owned),
            _ => None,
        }
    }

    /// Posts JSON to a `path` below the address, such as `chat/completions`.
    pub fn post_json(&self, path: &str, body: &Json, caller: Caller<'_>) -> Result<Result<Json, Refusal>> {
        self.post(path, |request| request.json(body), caller)
    }

    /// Gives the server's JSON or, when retrying is no use, its refusal, which the caller may be able to meet.
    pub fn post(
        &self,
        path: &str,
        add_body: impl Fn(RequestBuilder) -> RequestBuilder,
        caller: Caller<'_>,
    ) -> Result<Result<Json, Refusal>> {
        let connection = self.connection()?;
        let mut failures = 0;
        loop {
            let request = add_body(connection.client.post(connection.url_of(path)));
            let outcome = self.exchange(request, caller).and_then(|response| self.read(response));
            let pause = match &outcome {
                Ok(Err(refusal)) if refusal.may_pass() => {
                    refusal.retry_after.unwrap_or_else(|| backoff(failures))
                }
                Err(error) if error.code() == Code::ModelUnreachable => backoff(failures),
                _ => return outcome,
            };
            if failures >= caller.settings.model_retries || pause > MAX_PAUSE {
                return outcome;
            }
            failures += 1;
            let until = Instant::now() + pause;
            while let Some(left) = until.checked_duration_since(Instant::now()) {
                caller.job.check()?;
                std::thread::sleep(left.min(PULSE));
            }
        }
    }

    fn exchange(&self, request: RequestBuilder, caller: Caller<'_>) -> Result<Response> {
        let (sender, receiver) = channel::bounded(1);
        let task =
            self.connection()?.runtime.spawn(async move { sender.send(Response::to(request).await).is_ok() });
        let response = self.wait(&receiver, caller);
        task.abort();
        response
    }

    fn wait(&self, receiver: &Receiver<reqwest::Result<Response>>, caller: Caller<'_>) -> Result<Response> {
        let started = Instant::now();
        let timeout = caller.settings.model_timeout;
        loop {
            let received = receiver.recv_timeout(PULSE);
            caller.job.check()?;
            match received {
                Ok(response) => {
                    return response.map_err(|error| self.failure("cannot be reached", &error.without_url()));
                }
                Err(error @ RecvTimeoutError::Disconnected) => return Err(self.failure("was lost", &error)),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if started.elapsed().as_secs_f64() >= timeout {
                let message =
                    format!("the model server at {} gave no reply within {timeout} s", self.address());
                return Err(
                    Error::new(Code::ModelUnreachable, message).with_help("raise the setting model_timeout")
                );
            }
        }
    }

    fn read(&self, Response { status, headers, body }: Response) -> Result<Result<Json, Refusal>> {
        if body.len() > MAX_REPLY_BYTES {
            let message =
                format!("the model server's reply passes the limit of {} MiB", MAX_REPLY_BYTES >> 20);
            return Err(Error::new(Code::Limit, message));
        }
        let text = String::from_utf8_lossy(&body);
        let mut json = match serde_json::from_str(&text) {
            Ok(json) => json,
            Err(error) if error.is_eof() && status < 300 => {
                return Err(self.failure("cut its reply short", &error));
            }
            Err(_) => Json::from(text),
        };
        let is_answer = status < 300 && json.is_object() && !Refusal::is_in(&json);
        // Local servers take any word as a key, and a word that short may rightly stand in an answer.
        if let Some(key) = self.key.as_ref().filter(|key| key.len() >= if is_answer { 10 } else { 3 }) {
            redact(&mut json, key);
        }
        Ok(if is_answer { Ok(json) } else { Err(Refusal::new(status, &headers, &json)) })
    }

    pub fn error(&self, refusal: Refusal) -> Error {
        refusal.into_error(&self.address(), &self.variables)
    }

    fn failure(&self, what: &str, error: &(dyn std::error::Error + 'static)) -> Error {
        let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        Error::new(Code::ModelUnreachable, format!("the model server at {} {what}: {cause}", self.address()))
            .with_help(format!("check that it is running, and {}", self.variables.url))
    }
}

/// Servers echo a key that they refuse. Taken out here, it can reach no error, trace or cache.
fn redact(json: &mut Json, key: &str) {
    match json {
        Json::String(text) if text.contains(key) => *text = text.replace(key, "[key]"),
        Json::Array(items) => items.iter_mut().for_each(|item| redact(item, key)),
        Json::Object(fields) => fields.values_mut().for_each(|field| redact(field, key)),
        _ => {}
    }
}
