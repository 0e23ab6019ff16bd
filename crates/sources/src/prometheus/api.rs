//! The read-only part of Prometheus's HTTP API.

use std::{collections::BTreeMap, error::Error, fs, path::Path, sync::Arc};

use reqwest::{Certificate, Client, RequestBuilder, Response, StatusCode, Url};
use serde::{Deserialize, de::DeserializeOwned};

use super::{PrometheusSettings, window::Window};
use crate::{
    http,
    text::{clip, one_line},
};

/// About 5,000 series of a full window. A larger answer is of a query that should be narrowed.
const MAX_REPLY_BYTES: usize = 32 << 20;

/// Enough of a proxy's error page to recognise it.
const SHOWN_BYTES: usize = 200;

pub(super) type Labels = BTreeMap<String, String>;

/// A time in seconds, and a value as text: `"1.5"`, `"NaN"`, `"+Inf"`.
pub(super) type Point = (f64, String);

/// Why a server cannot be asked, or did not answer. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Prometheus: {0}")]
pub struct PrometheusError(pub(super) String);

/// An answer. Warnings say that it may be partial.
pub(super) struct Reply<T> {
    pub data: T,
    pub warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Envelope<T> {
    data: Option<T>,
    error: Option<String>,
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
#[serde(tag = "resultType", content = "result", rename_all = "lowercase")]
pub(super) enum Values {
    Vector(Vec<Stream>),
    Matrix(Vec<Stream>),
    Scalar(Point),
    String(Point),
}

/// One series. A native histogram has neither kind of value.
#[derive(Deserialize)]
pub(super) struct Stream {
    #[serde(rename = "metric")]
    pub labels: Labels,
    pub value: Option<Point>,
    #[serde(default)]
    pub values: Vec<Point>,
}

impl Values {
    pub fn into_streams(self) -> Vec<Stream> {
        match self {
            Self::Vector(streams) | Self::Matrix(streams) => streams,
            Self::Scalar(point) | Self::String(point) => {
                vec![Stream { labels: Labels::new(), value: Some(point), values: Vec::new() }]
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Api {
    client: Client,
    base: Url,
    pub settings: Arc<PrometheusSettings>,
}

impl Api {
    pub fn new(settings: PrometheusSettings) -> Result<Self, PrometheusError> {
        let base = Url::parse(&format!("{}/api/v1/", settings.url.trim_end_matches('/'))).ok();
        let base = base.filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.ok_or_else(|| problem("url must start with http:// or https://"))?;
        if ![settings.lookback, settings.rate_window, settings.timeout]
            .iter()
            .all(|d| d.as_secs() > 0)
        {
            return Err(problem("lookback, rate_window and timeout must be a second or more"));
        }
        if settings.password_file.is_some() && settings.username.is_none() {
            return Err(problem("password_file needs a username"));
        }
        let mut client = http::client_of(&base).timeout(settings.timeout.unsigned_abs());
        if let Some(path) = &settings.ca_file {
            let authorities = Certificate::from_pem_bundle(read(path)?.as_bytes());
            client = client.tls_certs_only(authorities.map_err(transport)?);
        }
        Ok(Self { client: client.build().map_err(transport)?, base, settings: Arc::new(settings) })
    }

    pub async fn instant(&self, query: &str) -> Result<Reply<Values>, PrometheusError> {
        self.get("query", &[("query", query.to_owned())]).await
    }

    pub async fn range(
        &self,
        query: &str,
        window: &Window,
    ) -> Result<Reply<Values>, PrometheusError> {
        let [start, end] = window.bounds();
        let step = ("step", window.step_seconds.to_string());
        self.get("query_range", &[("query", query.to_owned()), start, end, step]).await
    }

    pub async fn names(&self, window: &Window) -> Result<Reply<Vec<String>>, PrometheusError> {
        self.get("label/__name__/values", &window.bounds()).await
    }

    pub async fn series(
        &self,
        selector: &str,
        window: &Window,
    ) -> Result<Reply<Vec<Labels>>, PrometheusError> {
        let [start, end] = window.bounds();
        self.get("series", &[("match[]", selector.to_owned()), start, end]).await
    }

    async fn get<T: DeserializeOwned>(
        &self,
        path: &'static str,
        parameters: &[(&str, String)],
    ) -> Result<Reply<T>, PrometheusError> {
        let request = self.client.get(format!("{}{path}", self.base)).query(parameters);
        let response = self.authenticated(request)?.send().await.map_err(transport)?;
        let status = response.status();
        decode(status, &body(response).await?)
    }

    fn authenticated(
        &self,
        mut request: RequestBuilder,
    ) -> Result<RequestBuilder, PrometheusError> {
        let PrometheusSettings { token_file, username, password_file, tenant, .. } =
            &*self.settings;
        if let Some(path) = token_file {
            request = request.bearer_auth(read(path)?);
        }
        if let Some(username) = username {
            request = request.basic_auth(username, password_file.as_deref().map(read).transpose()?);
        }
        if let Some(tenant) = tenant {
            request = request.header("X-Scope-OrgID", tenant);
        }
        Ok(request)
    }
}

async fn body(mut response: Response) -> Result<Vec<u8>, PrometheusError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(transport)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_REPLY_BYTES {
            let limit = MAX_REPLY_BYTES >> 20;
            return Err(problem(format!("the answer is past {limit} MiB; ask for fewer series")));
        }
    }
    Ok(body)
}

pub(super) fn decode<T: DeserializeOwned>(
    status: StatusCode,
    body: &[u8],
) -> Result<Reply<T>, PrometheusError> {
    match serde_json::from_slice(body) {
        Ok(Envelope { error: Some(error), .. }) => Err(problem(error)),
        Ok(Envelope { data: Some(data), warnings, .. }) if status.is_success() => {
            Ok(Reply { data, warnings })
        }
        _ if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
            Err(problem(format!("{status}; check token_file, or username and password_file")))
        }
        _ => {
            let start = one_line(clip(&String::from_utf8_lossy(body), SHOWN_BYTES));
            Err(problem(format!("{status}, and no answer of its API: {start}")))
        }
    }
}

fn read(path: &Path) -> Result<String, PrometheusError> {
    let text = fs::read_to_string(path);
    let text = text.map_err(|error| problem(format!("cannot read {}: {error}", path.display())))?;
    Ok(text.trim().to_owned())
}

fn problem(message: impl Into<String>) -> PrometheusError {
    PrometheusError(message.into())
}

/// The URL is left out, since it can hold a password.
fn transport(error: reqwest::Error) -> PrometheusError {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    problem(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}
