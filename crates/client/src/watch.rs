//! Following a task across broken connections.

use std::time::Duration;

use inquest_proto::v1::{self, task_service_client::TaskServiceClient};
use tonic::Streaming;

use crate::{
    Client, ClientError,
    client::{PAUSE, is_transient},
};

/// Once a watch has begun, it waits this long for a leader: enough for a coordinator to be restarted.
const PATIENCE: Duration = Duration::from_secs(120);

/// The states of one task, up to its end. States that the reader is too slow for are skipped.
pub struct Watch {
    client: Client,
    request: v1::WatchTaskRequest,
    stream: Option<Streaming<v1::WatchTaskResponse>>,
    entries: Vec<v1::LogEntry>,
    ended: bool,
}

impl Watch {
    pub(crate) fn new(client: Client, task_id: &str) -> Self {
        let request = v1::WatchTaskRequest { task_id: task_id.into(), ..Default::default() };
        Self { client, request, stream: None, entries: Vec::new(), ended: false }
    }

    /// Also fetches the log from this position on, for [`Watch::entries`]. Zero is its start.
    #[must_use]
    pub fn with_log(mut self, cursor: u64) -> Self {
        (self.request.include_log, self.request.cursor) = (true, cursor);
        self
    }

    /// Takes the entries of the log that have arrived. Each is returned once, in order.
    pub fn entries(&mut self) -> Vec<v1::LogEntry> {
        std::mem::take(&mut self.entries)
    }

    /// The task's next state, or `None` after the one in which it ended.
    pub async fn next(&mut self) -> Result<Option<v1::Task>, ClientError> {
        while !self.ended {
            let Some(stream) = &mut self.stream else {
                self.open().await?;
                continue;
            };
            match stream.message().await {
                Ok(Some(message)) => {
                    self.request.cursor = message.cursor;
                    self.entries.extend(message.entries);
                    if let Some(task) = message.task {
                        self.ended = task.has_ended();
                        return Ok(Some(task));
                    }
                }
                Err(status) if !is_transient(&status) => return Err(ClientError::Refused(status)),
                Ok(None) | Err(_) => {
                    self.stream = None;
                    tokio::time::sleep(PAUSE).await;
                }
            }
        }
        Ok(None)
    }

    async fn open(&mut self) -> Result<(), ClientError> {
        let watch = |channel, request| async move {
            TaskServiceClient::new(channel).watch_task(request).await
        };
        self.stream = Some(self.client.call(self.request.clone(), watch).await?);
        self.client.at_least_as_patient_as(PATIENCE);
        Ok(())
    }
}
