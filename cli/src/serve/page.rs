//! The web page's files, which are embedded in the binary.

use axum::Router;
use axum::http::header;
use axum::routing::{MethodRouter, get};

/// The page may use only its own files and its own server. It cannot be framed, or turn text into markup or script.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

macro_rules! files {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("../../page/", $name))),)*] };
}

/// Each file's path in `cli/page`, and its content.
const FILES: &[(&str, &str)] = files![
    "address.js",
    "catalog.js",
    "css/ask.css",
    "css/browse.css",
    "css/controls.css",
    "css/graph.css",
    "css/parts.css",
    "css/query.css",
    "css/shell.css",
    "graph/chain.js",
    "graph/drawing.js",
    "graph/inspector.js",
    "graph/neighborhood.js",
    "icon.svg",
    "json.js",
    "main.js",
    "parts/controls.js",
    "parts/dom.js",
    "parts/download.js",
    "parts/format.js",
    "parts/icons.js",
    "parts/notices.js",
    "parts/readings.js",
    "parts/sidebar.js",
    "parts/text.js",
    "query/csv.js",
    "query/editor.js",
    "query/elements.js",
    "query/highlight.js",
    "query/result.js",
    "server.js",
    "theme.js",
    "vendor/cytoscape.js",
    "views/ask.js",
    "views/document.js",
    "views/documents.js",
    "views/graph.js",
    "views/query.js",
    "views/schema.js",
    "views/search.js",
    "views/token.js",
    "views/topics.js",
];

pub fn routes() -> Router {
    let mut routes = Router::new().route("/", file("index.html", include_str!("../../page/index.html")));
    for (name, content) in FILES {
        routes = routes.route(&format!("/{name}"), file(name, content));
    }
    routes
}

fn file(name: &str, content: &'static str) -> MethodRouter {
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // The first address holds the token.
        (header::REFERRER_POLICY, "strict-origin"),
        // Another release may be served at the same address tomorrow.
        (header::CACHE_CONTROL, "no-store"),
    ];
    get((headers, content))
}
