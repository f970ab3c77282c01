//! A server's "no": what it means, and how long to wait before asking again.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value as Json;

use crate::{Code, Error};

/// A reply that holds an error.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub status: u16,
    message: String,
    /// The message with the error's code, type and parameter, in lower case.
    evidence: String,
    pub retry_after: Option<Duration>,
}

impl Refusal {
    /// `body` is the reply's JSON, or its text as a string.
    pub(super) fn new(status: u16, headers: &HeaderMap, body: &Json) -> Self {
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").unwrap_or(body);
        let said = error.get("message").or(error.get("detail")).unwrap_or(error);
        let said = said.as_str().map_or_else(|| said.to_string(), str::to_owned);
        let words = said.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let mut message = words.take(200).collect::<Vec<_>>().join(" ");
        message.truncate(message.floor_char_boundary(500));
        let evidence =
            format!("{message} {} {} {}", error["code"], error["type"], error["param"]).to_lowercase();
        // A gateway may put the failure, with its status, inside a 200.
        let inner = error["code"].as_u64().filter(|code| status < 300 && (400..600).contains(code));
        Self {
            status: inner.map_or(status, |code| code as u16),
            message,
            evidence,
            retry_after: retry_after(headers),
        }
    }

    pub fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.evidence.contains(phrase))
    }

    fn is_out_of_quota(&self) -> bool {
        self.status == 402 || self.mentions(&["insufficient_quota", "exceeded your current quota"])
    }

    pub fn is_overflow(&self) -> bool {
        let phrases =
            ["exceed_context_size", "context_length", "context length", "context size", "context window"];
        self.status == 413
            || (self.status != 429 && (self.mentions(&phrases) || self.mentions(&["prompt is too long"])))
    }

    pub(super) fn may_pass(&self) -> bool {
        matches!(self.status, 408 | 409 | 429 | 500..) && !self.is_out_of_quota() && !self.is_overflow()
    }

    pub fn into_error(self, address: &str) -> Error {
        let (code, help) = match self.status {
            _ if self.is_out_of_quota() => {
                (Code::ModelRefused, "the account's quota is used up: add credit, or name another model")
            }
            _ if self.is_overflow() => {
                (Code::ContextOverflow, "give the model a longer context, or send it less")
            }
            300..=399 => {
                (Code::ModelRefused, "redirects are not followed: set CLEW_LLM_URL to the final address")
            }
            401 | 403 => (
                Code::ModelRefused,
                "check CLEW_LLM_API_KEY; OPENAI_API_KEY is sent only to OpenAI or OPENAI_BASE_URL",
            ),
            404 | 405 => {
                (Code::ModelRefused, "check CLEW_LLM_MODEL, and CLEW_LLM_URL, which usually ends in /v1")
            }
            429 => (Code::Model, "try again later, or lower the setting concurrency"),
            408 | 409 | 500.. => (Code::Model, "try again later"),
            _ => (Code::Model, "check that CLEW_LLM_MODEL names a chat model of this server"),
        };
        let wait = self.retry_after.map(|wait| format!(" (it asks for a pause of {} s)", wait.as_secs()));
        let Self { status, message, .. } = self;
        Error::new(
            code,
            format!("the model server at {address} answered {status}: {message}{}", wait.unwrap_or_default()),
        )
        .with_help(help)
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number =
        |name, unit: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok();
    number("retry-after-ms", 0.001).or_else(|| number("retry-after", 1.0)).or_else(|| {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

/// The pause after the failure with this number, from 0, where the server names none.
pub(super) fn backoff(failure: usize) -> Duration {
    Duration::from_millis(500 << failure.min(4)).mul_f64(1.0 - fastrand::f64() / 4.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pause(headers: &[(&'static str, &str)]) -> Option<Duration> {
        retry_after(
            &headers.iter().map(|(name, text)| (name.parse().unwrap(), text.parse().unwrap())).collect(),
        )
    }

    #[test]
    fn milliseconds_come_before_seconds_and_dates() {
        assert_eq!(
            pause(&[("retry-after", "9"), ("retry-after-ms", "250")]),
            Some(Duration::from_millis(250))
        );
        assert_eq!(pause(&[("retry-after", "1.5")]), Some(Duration::from_millis(1500)));
        assert_eq!(pause(&[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")]), Some(Duration::ZERO));
        let tomorrow = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(86_400));
        assert!(pause(&[("retry-after", &tomorrow)]) > Some(Duration::from_secs(80_000)));
        assert_eq!(pause(&[("retry-after", "-1"), ("retry-after-ms", "NaN")]), None);
    }

    #[test]
    fn the_backoff_doubles_from_half_a_second_to_eight() {
        for (failure, most) in [(0, 500), (1, 1000), (4, 8000), (90, 8000)] {
            assert!((most * 3 / 4..=most).contains(&backoff(failure).as_millis()));
        }
    }
}
