//! What a request must pass before it reaches the database: its origin, its token and its size.

use std::env::VarError;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use clewdb::Code;
use http_body_util::BodyExt;
use subtle::ConstantTimeEq;
use tokio::time::timeout;

use super::reply;
use crate::failure::Failure;
use crate::mcp::without_lone_surrogates;

pub const MAX_BODY_BYTES: usize = 8 << 20;
/// How long the rest of a refused body is read. Many clients see no reply until they have sent it all.
const DRAIN_TIME: Duration = Duration::from_secs(1);

pub struct Guard {
    pub token: String,
    pub is_loopback: bool,
    /// How long a body may take to arrive, and then its work to be done.
    pub timeout: Duration,
}

/// `CLEW_TOKEN`, or else 128 random bits.
pub fn token() -> Result<String, Failure> {
    match std::env::var("CLEW_TOKEN").as_deref() {
        Ok("") | Err(VarError::NotPresent) => {
            let mut bytes = [0; 16];
            getrandom::fill(&mut bytes)
                .map_err(|error| Failure::io(format!("cannot make a token: {error}")))?;
            Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
        }
        Ok(token) if token.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(token.to_owned()),
        _ => Err(Failure::usage("CLEW_TOKEN may hold only ASCII letters, digits and punctuation".to_owned())),
    }
}

impl Guard {
    fn is_token(&self, given: &str) -> bool {
        given.as_bytes().ct_eq(self.token.as_bytes()).into()
    }

    fn has_token(&self, headers: &HeaderMap) -> bool {
        let credentials =
            headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        credentials.is_some_and(|(scheme, given)| {
            scheme.eq_ignore_ascii_case("bearer") && self.is_token(given.trim())
        })
    }

    /// Why a request seems to come from another site's page, if it does.
    fn foreign(&self, headers: &HeaderMap) -> Option<&'static str> {
        let host = headers.get(header::HOST).map(|host| host.to_str().unwrap_or_default());
        // A site can point its own name at this machine, and its pages then have the same origin.
        if self.is_loopback && host.is_some_and(|host| !is_loopback(host)) {
            return Some("this server answers only as localhost or 127.0.0.1");
        }
        let is_own = |origin: &HeaderValue| {
            let site = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
            site.zip(host).is_some_and(|((_, site), host)| site.eq_ignore_ascii_case(host))
        };
        if headers.get_all(header::ORIGIN).iter().all(is_own) {
            return None;
        }
        Some("a page of another origin may not use this server")
    }
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    })
}

/// For every path.
pub async fn check_origin(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    if let Some(reason) = guard.foreign(request.headers()) {
        drain(request.into_body()).await;
        return reply::error(StatusCode::FORBIDDEN, Code::Forbidden.as_str(), reason);
    }
    let query = request.uri().query().unwrap_or_default();
    let has_wrong_token = form_urlencoded::parse(query.as_bytes())
        .any(|(name, given)| name == "token" && !guard.is_token(&given));
    let is_page = request.uri().path() == "/";
    let mut response = next.run(request).await;
    if is_page && has_wrong_token {
        // The page is sent all the same, to tell its reader what is wrong.
        *response.status_mut() = StatusCode::UNAUTHORIZED;
    }
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// For every path but those of the page's files. It passes the request on with its whole body.
pub async fn authorize(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let (head, mut body) = request.into_parts();
    if !guard.has_token(&head.headers) {
        drain(body).await;
        let message = "the token is missing or wrong; send the one that the server printed, as Authorization: Bearer TOKEN";
        let mut response = reply::error(StatusCode::UNAUTHORIZED, "unauthorized", message);
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        return response;
    }
    let (status, code, message) = match timeout(guard.timeout, read(&mut body)).await {
        Ok(Ok(text)) => return next.run(Request::from_parts(head, text.into())).await,
        Ok(Err(BadBody::TooLarge)) => {
            drain(body).await;
            let message =
                format!("the request passes the limit of {} MiB; send it in parts", MAX_BODY_BYTES >> 20);
            (StatusCode::PAYLOAD_TOO_LARGE, Code::Limit.as_str(), message)
        }
        Ok(Err(BadBody::Unreadable(cause))) => {
            (StatusCode::BAD_REQUEST, "usage", format!("the request's body cannot be read: {cause}"))
        }
        Err(_) => {
            (StatusCode::REQUEST_TIMEOUT, Code::Limit.as_str(), "the request's body came too slowly".into())
        }
    };
    reply::error(status, code, &message)
}

enum BadBody {
    TooLarge,
    Unreadable(String),
}

async fn read(body: &mut Body) -> Result<String, BadBody> {
    if hyper::body::Body::size_hint(body).lower() > MAX_BODY_BYTES as u64 {
        return Err(BadBody::TooLarge);
    }
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        if let Some(data) = frame.map_err(|cause| BadBody::Unreadable(cause.to_string()))?.data_ref() {
            bytes.extend_from_slice(data);
        }
        if bytes.len() > MAX_BODY_BYTES {
            return Err(BadBody::TooLarge);
        }
    }
    let text = str::from_utf8(&bytes).map_err(|cause| BadBody::Unreadable(cause.to_string()))?;
    Ok(without_lone_surrogates(text))
}

async fn drain(mut body: Body) {
    let _ = timeout(DRAIN_TIME, async { while let Some(Ok(_)) = body.frame().await {} }).await;
}
