//! A server's "no": what it means, and how long to wait before asking again.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value as Json;

use super::endpoint::Variables;
use crate::{Code, Error};

/// A reply that holds an error.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub status: u16,
    message: String,
    /// The message with the error's code, type and parameter, in lower case.
    evidence: String,
    pub retry_after: Option<Duration>,
    /// Gemini's names of the quotas that were passed.
    quotas: Vec<String>,
}

/// How gateways and DeepSeek end a completion that failed on their side.
fn has_failed(choice: &Json) -> bool {
    matches!(choice["finish_reason"].as_str(), Some("error" | "insufficient_system_resource"))
}

fn text_of(json: &Json) -> String {
    json.as_str().map_or_else(|| json.to_string(), str::to_owned)
}

impl Refusal {
    /// Whether a reply whose status is that of a success holds a failure.
    pub(super) fn is_in(body: &Json) -> bool {
        !body["error"].is_null() || has_failed(&body["choices"][0])
    }

    /// `body` is the reply's JSON, or its text as a string.
    pub(super) fn new(mut status: u16, headers: &HeaderMap, body: &Json) -> Self {
        let body = body.get(0).unwrap_or(body);
        let choice = &body["choices"][0];
        let mut error = body.get("error").filter(|error| !error.is_null()).unwrap_or(body);
        if has_failed(choice) {
            error = choice.get("error").unwrap_or(&choice["finish_reason"]);
        }
        // A gateway may put the failure, with its status, inside a 200.
        if status < 300 {
            match error["code"].as_u64() {
                Some(code @ 400..600) => status = code as u16,
                _ if has_failed(choice) => status = 503,
                _ => {}
            }
        }
        // TEI has its text beside the error, and OpenRouter the provider's own below it.
        let mut text =
            text_of(error.get("message").or(error.get("detail")).or(body.get("message")).unwrap_or(error));
        if let Some(raw) = error["metadata"].get("raw") {
            text += &format!(
                " ({}): {}",
                error["metadata"]["provider_name"].as_str().unwrap_or("unnamed"),
                text_of(raw)
            );
        }
        let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let mut message = words.take(200).collect::<Vec<_>>().join(" ");
        let evidence =
            format!("{message} {} {} {}", error["code"], error["type"], error["param"]).to_lowercase();
        message.truncate(message.floor_char_boundary(500));

        let details = error["details"].as_array().map_or(&[][..], Vec::as_slice);
        let violations = details.iter().filter_map(|detail| detail["violations"].as_array()).flatten();
        let quotas =
            violations.filter_map(|violation| violation["quotaId"].as_str()).map(str::to_owned).collect();
        let delay =
            details.iter().find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s')?.parse().ok());
        let retry_after = retry_after(headers).or_else(|| Duration::try_from_secs_f64(delay?).ok());
        Self { status, message, evidence, retry_after, quotas }
    }

    pub fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.evidence.contains(phrase))
    }

    fn is_out_of_quota(&self) -> bool {
        // Gemini has the same words for a minute's limit as for a day's.
        if !self.quotas.is_empty() {
            return self.quotas.iter().any(|quota| quota.contains("PerDay"));
        }
        self.status == 402
            || self.mentions(&["insufficient_quota"])
            || (self.retry_after.is_none() && self.mentions(&["exceeded your current quota"]))
    }

    /// Whether only a shorter request can succeed.
    pub fn is_overflow(&self) -> bool {
        match self.status {
            413 => true,
            429 => self.mentions(&["request too large"]),
            _ => self.mentions(&[
                "exceed_context_size",
                "context_length",
                "context length",
                "context size",
                "context window",
                "prompt is too long",
                "maximum number of tokens allowed",
                "maximum input length",
                "must have less than",
                "too large to process",
            ]),
        }
    }

    /// Whether the request may succeed with a lower `max_tokens`. Groq counts that against a minute's tokens.
    pub fn blames_reply_limit(&self) -> bool {
        let names_limit = self.mentions(&["max_tokens", "max_completion_tokens"]);
        if self.is_overflow() {
            names_limit
                || self.mentions(&[
                    "in the completion",
                    "output tokens",
                    "in the output",
                    "rate_limit_exceeded",
                ])
        } else {
            self.status == 400
                && names_limit
                && self.mentions(&["too large", "at most", "less than or equal", "valid range"])
        }
    }

    pub(super) fn may_pass(&self) -> bool {
        matches!(self.status, 408 | 409 | 429 | 500 | 502..) && !self.is_out_of_quota() && !self.is_overflow()
    }

    pub(super) fn into_error(self, address: &str, Variables { model, url, key }: &Variables) -> Error {
        let (code, help) = if self.is_out_of_quota() {
            (Code::ModelRefused, "the account's quota is used up: add credit, or name another model".into())
        } else if self.is_overflow() {
            (Code::ContextOverflow, "give the model a longer context, or send it less".into())
        } else {
            match self.status {
                300..=399 => (
                    Code::ModelRefused,
                    format!("redirects are not followed: set {url} to the final address"),
                ),
                401 | 403 => (
                    Code::ModelRefused,
                    format!("check {key}; a key is sent only to the server that it was set for"),
                ),
                404 | 405 | 501 => {
                    (Code::ModelRefused, format!("check {model}, and {url}, which usually ends in /v1"))
                }
                429 => (Code::Model, "try again later, or lower the setting concurrency".into()),
                408 | 409 | 500.. => (Code::Model, "try again later".into()),
                _ => (Code::Model, format!("check that {model} names a chat model of this server")),
            }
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
