//! Replies in JSON, and the HTTP status of each error.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use clewdb::Code;
use serde_json::{Value, json};

pub fn with_json(status: StatusCode, body: Vec<u8>) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")], body)
        .into_response()
}

/// The object that `--format json` prints for an error.
pub fn error_object(code: &str, message: &str) -> Value {
    json!({"error": {"code": code, "message": message}})
}

pub fn error(status: StatusCode, code: &str, message: &str) -> Response {
    with_json(status, error_object(code, message).to_string().into_bytes())
}

pub fn status_of(code: Code) -> StatusCode {
    match code {
        Code::ReadOnly | Code::Forbidden => StatusCode::FORBIDDEN,
        Code::Conflict => StatusCode::CONFLICT,
        Code::Busy => StatusCode::SERVICE_UNAVAILABLE,
        Code::Model | Code::ModelRefused | Code::ModelUnreachable => StatusCode::BAD_GATEWAY,
        Code::Corrupt | Code::Io | Code::NoDatabase | Code::NotADatabase | Code::FormatTooNew => {
            StatusCode::INTERNAL_SERVER_ERROR
        }
        _ => StatusCode::BAD_REQUEST,
    }
}
