//! Posts the verdict of each task that an alert started.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use inquest_client::{Client, ClientError, v1};
use inquest_report::Report;
use inquest_sources::http;
use reqwest::header::RETRY_AFTER;
use reqwest::{StatusCode, Url};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::sleep;

use super::ledger::KEY_PREFIX;
use crate::WebError;

const TIMEOUT: Duration = Duration::from_secs(15);
/// The pause doubles from one second, so the tries span about two minutes.
const TRIES: u32 = 8;
/// A verdict that a receiver defers for longer is stale when it arrives.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

pub(super) struct Herald {
    client: Client,
    http: reqwest::Client,
    url: Url,
    following: Mutex<BTreeSet<String>>,
}

impl Herald {
    /// Also takes up the tasks that were running when the coordinator last stopped.
    pub fn start(client: Client, url: &str) -> Result<Arc<Self>, WebError> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(WebError::Webhook)?;
        let herald = Arc::new(Self {
            client: client.with_patience(Duration::MAX),
            http: http::client_of(&url).timeout(TIMEOUT).build().map_err(WebError::Client)?,
            url,
            following: Mutex::default(),
        });
        let resuming = Arc::clone(&herald);
        tokio::spawn(async move {
            if let Err(error) = resuming.resume().await {
                tracing::warn!(%error, "cannot find the alerts' running tasks");
            }
        });
        Ok(herald)
    }

    async fn resume(self: &Arc<Self>) -> Result<(), ClientError> {
        let state = v1::TaskState::Running.into();
        let mut request = v1::ListTasksRequest { state, ..Default::default() };
        loop {
            let page = self.client.list(request.clone()).await?;
            for task in &page.tasks {
                if task.spec.as_ref().is_some_and(|it| it.idempotency_key.starts_with(KEY_PREFIX)) {
                    self.follow(task).await;
                }
            }
            if page.next_page_token.is_empty() {
                return Ok(());
            }
            request.page_token = page.next_page_token;
        }
    }

    /// Posts a running task's verdict when it comes, once however often this is called.
    pub async fn follow(self: &Arc<Self>, task: &v1::Task) {
        if task.has_ended() || !self.following.lock().await.insert(task.id.clone()) {
            return;
        }
        let (herald, task) = (Arc::clone(self), task.id.clone());
        tokio::spawn(async move {
            let posted = match herald.report(&task).await {
                Ok(report) => herald.post(&message(&report)).await,
                Err(error) => Err(error.to_string()),
            };
            if let Err(error) = posted {
                tracing::error!(task, error, "the verdict was not posted");
            }
            herald.following.lock().await.remove(&task);
        });
    }

    async fn report(&self, task: &str) -> Result<Report, ClientError> {
        self.client.wait(task).await?;
        Ok(Report::of((&self.client.record(task).await?).into()))
    }

    async fn post(&self, message: &Value) -> Result<(), String> {
        let mut failure = String::new();
        for tried in 0..TRIES {
            let mut pause = Duration::from_secs(1 << tried);
            match self.http.post(self.url.clone()).json(message).send().await {
                Ok(reply) if reply.status().is_success() => return Ok(()),
                Ok(reply) => {
                    let status = reply.status();
                    failure = format!("the webhook answered {status}");
                    if !status.is_server_error() && status != StatusCode::TOO_MANY_REQUESTS {
                        break;
                    }
                    let asked = reply.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok());
                    pause = asked.and_then(|it| it.parse().ok()).map_or(pause, Duration::from_secs);
                }
                Err(error) => failure = error.without_url().to_string(),
            }
            sleep(pause.min(LONGEST_PAUSE)).await;
        }
        Err(failure)
    }
}

/// Slack reads `<!channel>` and `<url|text>` as commands unless `&`, `<` and `>` are escaped.
fn message(report: &Report) -> Value {
    let text = html_escape::encode_text(&report.message()).into_owned();
    json!({ "text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alert_cannot_ping_a_channel() {
        let mut report = Report::default();
        report.symptom = "<!channel> R&D".into();
        let text = message(&report)["text"].to_string();
        assert!(text.contains("&lt;!channel&gt; R&amp;D"), "{text}");
    }
}
