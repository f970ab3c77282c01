//! `--serve`: the web page, `POST /query` and MCP's streamable HTTP.
//!
//! Every request passes the [`guard`], and what it asks of the database runs on a restricted handle, which uses no
//! file that a statement names.

mod guard;
mod page;
mod query;
mod reply;

use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::routing::post;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use self::guard::{Guard, MAX_BODY_BYTES};
use crate::arguments::Arguments;
use crate::failure::Failure;
use crate::workers::Workers;
use crate::{mcp, print};

const DEFAULT_PORT: u16 = 2539;
/// Later ones wait to be accepted, so that the database keeps file descriptors for itself.
const MAX_CONNECTIONS: usize = 512;
/// How long a connection may stay without the head of a request.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// A bound socket, and who may use it.
pub struct Listener {
    socket: std::net::TcpListener,
    address: SocketAddr,
    token: String,
}

/// Binds a port, a host or both. The host is loopback unless it is given.
pub fn listen(address: &str) -> Result<Listener, Failure> {
    let token = guard::token()?;
    let bound = if let Ok(port) = address.trim_start_matches(':').parse::<u16>() {
        std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))
    } else if let Ok(host) = address.trim_matches(['[', ']']).parse::<IpAddr>() {
        std::net::TcpListener::bind((host, DEFAULT_PORT))
    } else if address.contains(':') {
        std::net::TcpListener::bind(address)
    } else if address.contains(char::is_alphabetic) {
        std::net::TcpListener::bind((address, DEFAULT_PORT))
    } else {
        return Err(Failure::usage(format!(
            "--serve takes a port up to 65535 or HOST:PORT, not {address:?}"
        )));
    };
    let listener = bound.and_then(|socket| {
        socket.set_nonblocking(true)?;
        Ok(Listener { address: socket.local_addr()?, socket, token })
    });
    listener.map_err(|error| {
        Failure::io(format!("cannot listen on {address}: {error}; name another port, or 0 for any free one"))
    })
}

/// Serves until the future is dropped.
pub async fn run(listener: Listener, workers: Workers, arguments: &Arguments) -> Result<(), Failure> {
    let Listener { socket, address, token } = listener;
    let socket = TcpListener::from_std(socket)
        .map_err(|error| Failure::io(format!("cannot listen on {address}: {error}")))?;
    announce(address, &token, workers.allows_writes).map_err(|error| Failure::output(&error))?;
    let is_loopback = address.ip().is_loopback();
    if !is_loopback {
        let text = "other machines can connect, and the token and the data travel unencrypted";
        print::warning(arguments.format, text);
    }
    let routes = routes(Guard { token, is_loopback, timeout: arguments.request_timeout }, workers);
    let connections = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let place = connections.clone().acquire_owned().await;
        let Ok((stream, _)) = socket.accept().await else {
            // The client has left, or the process is out of file descriptors for now.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE_TIMEOUT)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes.clone()));
        tokio::spawn(async move {
            // When the client leaves, this drops its request, and that cancels the query.
            let _ = connection.await;
            drop(place);
        });
    }
}

fn announce(mut address: SocketAddr, token: &str, allows_writes: bool) -> io::Result<()> {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let token = String::from_iter(form_urlencoded::byte_serialize(token.as_bytes()));
    let mode = if allows_writes { "for reading and writing" } else { "read-only" };
    writeln!(io::stdout(), "Serving {mode} at http://{address}/?token={token}")
}

fn routes(guard: Guard, workers: Workers) -> Router {
    let tools = mcp::Server { workers: workers.clone(), timeout: guard.timeout };
    // With no sessions, a request holds all its state. The guard has checked the host.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES)
        .disable_allowed_hosts();
    let mcp =
        StreamableHttpService::new(move || Ok(tools.clone()), NeverSessionManager::default().into(), config);
    let guard = Arc::new(guard);
    let not_found = async || reply::error(StatusCode::NOT_FOUND, "usage", "the paths are /, /query and /mcp");
    let not_post = async || reply::error(StatusCode::METHOD_NOT_ALLOWED, "usage", "/query takes POST");
    Router::new()
        .route("/query", post(query::run).fallback(not_post).with_state((workers, guard.timeout)))
        .route_service("/mcp", mcp)
        .fallback(not_found)
        .layer(from_fn_with_state(guard.clone(), guard::authorize))
        // The page's files hold no data, and a browser asks for them without the token.
        .merge(page::routes())
        .layer(from_fn_with_state(guard, guard::check_origin))
        .with_state(())
}
