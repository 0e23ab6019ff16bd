//! The dashboard, the webhook that Alertmanager calls, and the one that hears verdicts.
//!
//! All of it goes through a cluster's public API. Checking the token is the listener's job.
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! use inquest_client::{Client, Dialer, Tcp};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::new(&["127.0.0.1:7700"], &Dialer::new(Arc::new(Tcp)))?;
//! let routes = inquest_web::router(client, inquest_web::Options::default())?;
//! axum::serve(tokio::net::TcpListener::bind("127.0.0.1:7780").await?, routes).await?;
//! # Ok(())
//! # }
//! ```

mod alerts;
mod api;
mod assets;
mod origin;
mod refusal;

use axum::{Router, middleware};
use inquest_client::Client;

/// What an operator decides.
#[derive(Clone, Default)]
pub struct Options {
    /// Answers under any host name. Without a token this lets another site reach the dashboard
    /// by pointing its own name at this address, so by default only `localhost` and IP addresses work.
    pub any_host: bool,
    /// Where to post the verdict of each task that an alert started. The URL is a secret.
    pub verdict_webhook: Option<String>,
}

/// Why the routes cannot be served.
#[derive(Debug, thiserror::Error)]
pub enum WebError {
    /// The verdict webhook is not a URL.
    #[error("the verdict webhook is not an http:// or https:// URL")]
    Webhook,
    /// No HTTP client could be made to call it.
    #[error("cannot prepare to call the verdict webhook")]
    Client(#[source] reqwest::Error),
}

/// Every route. It must be called inside a Tokio runtime, where it follows tasks for their verdicts.
pub fn router(client: Client, options: Options) -> Result<Router, WebError> {
    let alerts = alerts::routes(client.clone(), options.verdict_webhook.as_deref())?;
    let routes = assets::routes().nest("/api", api::routes(client)).merge(alerts);
    Ok(routes.layer(middleware::from_fn_with_state(options.any_host, origin::guard)))
}
