//! `inquest delete`

use super::ConnectArgs;
use super::refusal::skip_task;
use crate::error::{Exit, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The ids of the tasks; one that still runs must be cancelled first
    #[arg(value_name = "TASK", required = true)]
    tasks: Vec<String>,
    #[command(flatten)]
    connect: ConnectArgs,
}

impl Args {
    pub async fn run(self) -> Result<Exit> {
        let client = self.connect.client()?;
        let mut exit = Exit::Success;
        for id in &self.tasks {
            if let Err(error) = client.delete(id).await {
                exit = skip_task(id, error)?;
            }
        }
        Ok(exit)
    }
}
