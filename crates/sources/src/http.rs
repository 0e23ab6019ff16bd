//! The start of every HTTP client in the product.

use reqwest::{Client, ClientBuilder, Url, redirect::Policy};

/// A client of one server. It follows no redirect, which would take a request to an address that
/// the user never named. Over plain HTTP it works on a machine that has no authorities installed.
pub fn client_of(server: &Url) -> ClientBuilder {
    // This fails only when the process has a provider already, and any will do.
    #[allow(deprecated, reason = "ring has no post-quantum exchange, but builds anywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let agent = concat!("inquest/", env!("CARGO_PKG_VERSION"));
    let client = Client::builder().user_agent(agent).redirect(Policy::none());
    if server.scheme() == "http" { client.tls_certs_only([]) } else { client }
}
