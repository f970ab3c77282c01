//! Requests to an OpenAI-compatible server: the key, time-outs, retries, cancellation and the size of a reply.

use std::io::Read;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crossbeam::channel::{self, RecvTimeoutError};
use reqwest::Url;
use reqwest::blocking::{Client, ClientBuilder, RequestBuilder};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use serde_json::Value as Json;

use super::endpoint::OPENAI_URL;
use super::refusal::{Refusal, backoff};
use super::{Caller, Endpoint};
use crate::job::PULSE;
use crate::{Code, Error, Result};

const MAX_REPLY_BYTES: u64 = 32 << 20;
/// A server that asks for a longer pause is not waited for.
const MAX_PAUSE: Duration = Duration::from_secs(120);

pub(crate) struct Server {
    url: String,
    key: Option<String>,
    /// Made at the first request, so that a statement with no use for a model neither pays nor fails for it.
    client: OnceLock<Result<(Client, Url)>>,
}

struct Response {
    status: u16,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Server {
    pub(super) fn new(endpoint: &Endpoint) -> Self {
        let url = endpoint.url.as_deref().unwrap_or(OPENAI_URL).to_owned();
        Self { url, key: endpoint.key.clone(), client: OnceLock::new() }
    }

    /// The address for messages, without a password or a query.
    pub fn address(&self) -> String {
        let shown =
            |url: Url| format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
        Url::parse(&self.url).map(shown).unwrap_or_default()
    }

    fn connect(&self) -> Result<(Client, Url)> {
        let wrong = |what: &str, help: &str| Error::new(Code::ModelRefused, what).with_help(help);
        let Some(url) = Url::parse(&self.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
        else {
            let help = "set CLEW_LLM_URL to one such as http://localhost:11434/v1";
            return Err(wrong("the model server's address is not an http or https URL", help));
        };
        let mut headers = HeaderMap::new();
        if let Some(key) = &self.key {
            let mut bearer = HeaderValue::from_str(&format!("Bearer {key}"))
                .map_err(|_| wrong("the API key holds a control character", "check CLEW_LLM_API_KEY"))?;
            bearer.set_sensitive(true);
            headers.insert(AUTHORIZATION, bearer);
        }
        let builder = client_for(&url).default_headers(headers).redirect(reqwest::redirect::Policy::none());
        Ok((builder.build().map_err(|error| self.failure("cannot be reached", &error))?, url))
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
        let (client, mut url) = self.client.get_or_init(|| self.connect()).clone()?;
        let base = url.path().trim_end_matches('/');
        url.set_path(&format!("{}/{path}", base.trim_end_matches("/chat/completions")));
        let timeout = Duration::from_secs_f64(caller.settings.model_timeout);
        let mut failures = 0;
        loop {
            let request = add_body(client.post(url.clone()));
            let outcome =
                self.exchange(request.timeout(timeout), caller).and_then(|response| self.read(response));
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

    /// A blocking request cannot be interrupted, so it runs on a thread of its own, which the caller can abandon.
    fn exchange(&self, request: RequestBuilder, caller: Caller<'_>) -> Result<Response> {
        let send = move || -> Result<Response, Box<dyn std::error::Error + Send + Sync>> {
            let response = request.send().map_err(reqwest::Error::without_url)?;
            let status = response.status().as_u16();
            let headers = response.headers().clone();
            let mut body = Vec::new();
            response.take(MAX_REPLY_BYTES + 1).read_to_end(&mut body)?;
            Ok(Response { status, headers, body })
        };
        let (sender, receiver) = channel::bounded(1);
        let started = Instant::now();
        let timeout = caller.settings.model_timeout;
        std::thread::Builder::new()
            .spawn(move || sender.send(send()).is_ok())
            .map_err(|error| self.failure("cannot be reached", &error))?;
        loop {
            let received = receiver.recv_timeout(PULSE);
            caller.job.check()?;
            match received {
                Ok(Ok(response)) => return Ok(response),
                _ if started.elapsed().as_secs_f64() >= timeout => {
                    let message =
                        format!("the model server at {} gave no reply within {timeout} s", self.address());
                    return Err(Error::new(Code::ModelUnreachable, message)
                        .with_help("raise the setting model_timeout"));
                }
                Ok(Err(error)) => return Err(self.failure("cannot be reached", &*error)),
                Err(error @ RecvTimeoutError::Disconnected) => return Err(self.failure("was lost", &error)),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    fn read(&self, Response { status, headers, body }: Response) -> Result<Result<Json, Refusal>> {
        if body.len() as u64 > MAX_REPLY_BYTES {
            let message =
                format!("the model server's reply passes the limit of {} MiB", MAX_REPLY_BYTES >> 20);
            return Err(Error::new(Code::Limit, message));
        }
        let text = String::from_utf8_lossy(&body);
        let mut json = serde_json::from_str(&text).unwrap_or_else(|_| Json::from(text));
        let is_answer = status < 300 && json.is_object() && json["error"].is_null();
        // Local servers take any word as a key, and a word that short may rightly stand in an answer.
        if let Some(key) = self.key.as_ref().filter(|key| key.len() >= if is_answer { 10 } else { 3 }) {
            redact(&mut json, key);
        }
        Ok(if is_answer { Ok(json) } else { Err(Refusal::new(status, &headers, &json)) })
    }

    fn failure(&self, what: &str, error: &(dyn std::error::Error + 'static)) -> Error {
        let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
        Error::new(Code::ModelUnreachable, format!("the model server at {} {what}: {cause}", self.address()))
            .with_help("check that it is running, and CLEW_LLM_URL")
    }
}

/// What all of Clew's HTTP clients share.
pub(super) fn client_for(url: &Url) -> ClientBuilder {
    // It fails only if the program has chosen a provider already, which will do as well.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds without CMake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("clew/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10));
    if url.scheme() == "http" {
        // Plain HTTP must work on a machine with no certificates.
        builder = builder.tls_certs_only([]);
    }
    if url.host_str().is_some_and(|host| matches!(host, "localhost" | "127.0.0.1" | "[::1]")) {
        builder = builder.no_proxy();
    }
    builder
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
