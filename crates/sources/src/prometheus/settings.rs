//! What an operator says about a Prometheus server.

use std::{collections::BTreeMap, path::PathBuf};

use jiff::SignedDuration;
use serde::Deserialize;

/// Where a Prometheus server is, and how to ask it. Secrets stay in files, which are read at each
/// request so that they can be rotated.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PrometheusSettings {
    /// The server, with any path before `/api/v1`.
    pub url: String,
    /// A file that holds a bearer token.
    pub token_file: Option<PathBuf>,
    /// The user, for basic authentication.
    pub username: Option<String>,
    /// A file that holds the user's password.
    pub password_file: Option<PathBuf>,
    /// A PEM file of the authorities to trust, in place of the system's.
    pub ca_file: Option<PathBuf>,
    /// The tenant of a Mimir, Cortex or Thanos, sent as `X-Scope-OrgID`.
    pub tenant: Option<String>,
    /// How much time before an incident stands for normal.
    #[serde(default = "default_lookback")]
    pub lookback: SignedDuration,
    /// The window of `rate()`, which must hold two scrapes.
    #[serde(default = "default_rate_window")]
    pub rate_window: SignedDuration,
    /// How long one request may take.
    #[serde(default = "default_timeout")]
    pub timeout: SignedDuration,
    /// PromQL by metric name, for the `metrics` tool. With none, series are discovered.
    #[serde(default)]
    pub queries: BTreeMap<String, String>,
}

impl PrometheusSettings {
    /// A server that asks for no credentials.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            token_file: None,
            username: None,
            password_file: None,
            ca_file: None,
            tenant: None,
            lookback: default_lookback(),
            rate_window: default_rate_window(),
            timeout: default_timeout(),
            queries: BTreeMap::new(),
        }
    }
}

/// Long enough that a fault which took ten minutes to fire its alert leaves most of it normal.
fn default_lookback() -> SignedDuration {
    SignedDuration::from_mins(30)
}

/// Prometheus scrapes once a minute unless it is told otherwise.
fn default_rate_window() -> SignedDuration {
    SignedDuration::from_mins(2)
}

/// A server that is slower than this is better reported than waited for.
fn default_timeout() -> SignedDuration {
    SignedDuration::from_secs(15)
}
