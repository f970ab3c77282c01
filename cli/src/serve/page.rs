//! The web page's files, which are embedded in the binary.

use axum::Router;
use axum::response::Html;
use axum::routing::get;

pub fn routes() -> Router {
    Router::new().route("/", get(Html(include_str!("../../page/index.html"))))
}
