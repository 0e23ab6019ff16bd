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
use inquest_client::{Client, v1};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::Instant;

use self::herald::Herald;
use self::ledger::{Ledger, NEW_TASKS, WINDOW};
use self::notification::Notification;
use crate::WebError;
use crate::refusal::Refusal;

/// Room for a group of about 5,000 alerts. Alertmanager's `max_alerts` cuts a larger one.
const BODY_BYTES: usize = 8 << 20;

/// The start of the idempotency key of every task that an alert began.
const KEY_PREFIX: &str = "alert:";

struct Receiver {
    client: Client,
    ledger: Mutex<Ledger>,
    herald: Option<Arc<Herald>>,
}

pub(crate) fn routes(client: Client, webhook: Option<&str>) -> Result<Router, WebError> {
    let herald = webhook.map(|url| Herald::start(client.clone(), url)).transpose()?;
    let receiver = Arc::new(Receiver { client, ledger: Mutex::default(), herald });
    let route = post(receive).layer(DefaultBodyLimit::max(BODY_BYTES));
    Ok(Router::new().route("/alerts", route).with_state(receiver))
}

async fn receive(
    State(receiver): State<Arc<Receiver>>,
    body: Bytes,
) -> Result<Json<Value>, Refusal> {
    let notification: Notification = serde_json::from_slice(&body).map_err(|error| {
        Refusal::bad_request(format!("this is not a webhook message of Alertmanager's: {error}"))
    })?;
    let Some(group) = notification.firing_group() else { return Ok(Json(json!({ "task": null }))) };
    let Some(episode) = receiver.ledger.lock().await.admit(&group, Instant::now()) else {
        // Alertmanager tries again after a 5xx, and after no other status.
        let why = format!("more than {NEW_TASKS} new groups of alerts in {} s", WINDOW.as_secs());
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, why));
    };
    let case = notification.case(body).map_err(Refusal::bad_request)?;
    let spec = v1::TaskSpec {
        case_name: case.name().into(),
        idempotency_key: format!("{KEY_PREFIX}{episode}"),
        urgent: true,
        ..Default::default()
    };
    let task = receiver.client.submit(spec, case.pack().map_err(Refusal::bad_request)?).await?;
    if let Some(herald) = &receiver.herald {
        herald.follow(&task).await;
    }
    Ok(Json(json!({ "task": task.id })))
}
