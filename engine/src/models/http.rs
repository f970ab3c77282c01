//! What all of Clew's HTTP clients share.

use std::time::Duration;

use reqwest::{Client, ClientBuilder, Url};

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
