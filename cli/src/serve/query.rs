//! `POST /query`: runs a script, and gives each statement's result.

use std::io::{self, Write};
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use clewdb::{Code, Database, Error, Output, Properties};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::Instant;

use super::reply;
use crate::failure::Failure;
use crate::origin::Origin;
use crate::workers::Workers;

const MAX_REPLY_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    query: String,
    params: Option<Properties>,
}

pub async fn run(State((workers, timeout)): State<(Workers, Duration)>, request: Request) -> Response {
    // The guard has read the body, within its limit.
    let body = axum::body::to_bytes(request.into_body(), usize::MAX).await.unwrap_or_default();
    let query: Query = match serde_json::from_slice(&body) {
        Ok(query) => query,
        Err(cause) => {
            let message =
                format!(r#"the body must be JSON, as in {{"query": "SCHEMA", "params": {{}}}}: {cause}"#);
            return reply::error(StatusCode::BAD_REQUEST, "usage", &message);
        }
    };
    let done = workers.run(Instant::now() + timeout, move |database| answer(database, query, timeout)).await;
    done.unwrap_or_else(|lost| reply::error(StatusCode::INTERNAL_SERVER_ERROR, "internal", &lost.to_string()))
}

/// One statement's result, with the warnings that the command prints on standard error.
#[derive(Serialize)]
struct StatementResult<'a> {
    #[serde(flatten)]
    output: &'a Output,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
}

/// The results that are done, as the start of the reply's JSON.
struct Results {
    json: Vec<u8>,
    count: usize,
}

impl Write for Results {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.json.len() + bytes.len() > MAX_REPLY_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.json.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A status and an error object.
type Refusal = (StatusCode, Value);

impl Results {
    fn push(&mut self, output: &Output) -> Result<(), Refusal> {
        let before = self.json.len();
        if self.count > 0 {
            self.json.push(b',');
        }
        if serde_json::to_writer(&mut *self, &StatementResult { output, warnings: output.warnings() })
            .is_err()
        {
            self.json.truncate(before);
            let limit = MAX_REPLY_BYTES >> 20;
            let message =
                format!("the reply passes the limit of {limit} MiB; ask for less, with LIMIT and OFFSET");
            return Err((StatusCode::BAD_REQUEST, reply::error_object(Code::Limit.as_str(), &message)));
        }
        self.count += 1;
        Ok(())
    }

    /// An error comes with the results of the statements before it, as those have run.
    fn into_response(mut self, outcome: Result<(), Refusal>) -> Response {
        let (status, end) = match outcome {
            Ok(()) => (StatusCode::OK, "]}".to_owned()),
            Err((status, object)) if self.count > 0 => {
                (status, format!(r#"],"error":{}}}"#, object["error"]))
            }
            Err((status, object)) => return reply::with_json(status, object.to_string().into_bytes()),
        };
        self.json.extend(end.bytes());
        reply::with_json(status, self.json)
    }
}

fn answer(database: &Database, Query { query, params }: Query, timeout: Duration) -> Response {
    let (names, values): (Vec<_>, Vec<_>) = params.into_iter().flatten().unzip();
    let params = Vec::from_iter(names.iter().map(String::as_str).zip(values));
    let mut results = Results { json: br#"{"results":["#.to_vec(), count: 0 };
    let mut outcome = database
        .script(&query, &params)
        .try_for_each(|output| results.push(&output.map_err(|error| refusal(&error, &query, timeout))?));
    // The handle ends with the request, and its transaction with it.
    if outcome.is_ok() && database.in_transaction() {
        outcome = Err((StatusCode::BAD_REQUEST, Failure::unfinished_transaction().json()));
    }
    results.into_response(outcome)
}

fn refusal(error: &Error, query: &str, timeout: Duration) -> Refusal {
    let mut object = Failure::statement(error, query, &Origin::default()).json();
    match error.code() {
        // Otherwise only a client that has left cancels a statement.
        Code::Cancelled => {
            let seconds = timeout.as_secs_f64();
            let message = format!(
                "stopped at the server's time limit of {seconds} s; ask for less, or raise --request-timeout"
            );
            object["error"]["code"] = Code::Limit.as_str().into();
            object["error"]["message"] = message.into();
            return (StatusCode::GATEWAY_TIMEOUT, object);
        }
        Code::ReadOnly => {
            object["error"]["message"] =
                "the server is read-only; start it with --allow-write to write".into();
        }
        _ => {}
    }
    (reply::status_of(error.code()), object)
}
