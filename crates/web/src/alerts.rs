//! `POST /alerts`: each firing group of Alertmanager's becomes one task.

mod herald;
mod ledger;
mod notification;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use bytes::Bytes;
use inquest_client::{Client, ClientError, v1};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::{Mutex, OnceCell};
use tokio::time::Instant;

use self::herald::Herald;
use self::ledger::{Ledger, MEMORY, NEW_TASKS, WINDOW};
use self::notification::Notification;
use crate::WebError;
use crate::refusal::Refusal;

/// Room for a group of about 5,000 alerts. Alertmanager's `max_alerts` cuts a larger one.
const BODY_BYTES: usize = 8 << 20;

/// The most pages of tasks that are read after a restart, so that the first alert is answered before
/// Alertmanager gives up on it.
const RECALLED_PAGES: usize = 20;
/// The largest page that the API gives.
const PAGE_SIZE: u32 = 500;

struct Receiver {
    client: Client,
    /// Filled at the first alert, since there may be no leader to ask before.
    ledger: OnceCell<Mutex<Ledger>>,
    herald: Option<Arc<Herald>>,
}

pub(crate) fn routes(client: Client, webhook: Option<&str>) -> Result<Router, WebError> {
    let herald = webhook.map(|url| Herald::start(client.clone(), url)).transpose()?;
    let receiver = Arc::new(Receiver { client, ledger: OnceCell::new(), herald });
    let route = post(receive).layer(DefaultBodyLimit::max(BODY_BYTES));
    Ok(Router::new().route("/alerts", route).with_state(receiver))
}

/// A ledger that knows the recent tasks.
async fn recall(client: &Client) -> Result<Mutex<Ledger>, ClientError> {
    let (mut ledger, oldest) = (Ledger::default(), Timestamp::now() - MEMORY);
    let mut request = v1::ListTasksRequest { page_size: PAGE_SIZE, ..Default::default() };
    for _ in 0..RECALLED_PAGES {
        let page = client.list(request.clone()).await?;
        let created = |task: &v1::Task| Timestamp::from_second(task.create_time?.seconds).ok();
        for task in &page.tasks {
            if let Some((spec, created)) = task.spec.as_ref().zip(created(task)) {
                ledger.recall(&spec.idempotency_key, created);
            }
        }
        if page.next_page_token.is_empty() || page.tasks.last().and_then(created) < Some(oldest) {
            break;
        }
        request.page_token = page.next_page_token;
    }
    Ok(Mutex::new(ledger))
}

async fn receive(
    State(receiver): State<Arc<Receiver>>,
    body: Bytes,
) -> Result<Json<Value>, Refusal> {
    let notification: Notification = serde_json::from_slice(&body).map_err(|error| {
        Refusal::bad_request(format!("this is not a webhook message of Alertmanager's: {error}"))
    })?;
    let Some(group) = notification.firing_group() else { return Ok(Json(json!({ "task": null }))) };
    let ledger = receiver.ledger.get_or_try_init(|| recall(&receiver.client)).await?;
    let Some(idempotency_key) = ledger.lock().await.admit(&group, Instant::now()) else {
        // Alertmanager tries again after a 5xx, and after no other status.
        let why = format!("more than {NEW_TASKS} new groups of alerts in {} s", WINDOW.as_secs());
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why));
    };
    let case = notification.case(body).map_err(Refusal::bad_request)?;
    let spec = v1::TaskSpec {
        case_name: case.name().into(),
        idempotency_key,
        urgent: true,
        ..Default::default()
    };
    let task = receiver.client.submit(spec, case.pack().map_err(Refusal::bad_request)?).await?;
    if let Some(herald) = &receiver.herald {
        herald.follow(&task).await;
    }
    Ok(Json(json!({ "task": task.id })))
}
