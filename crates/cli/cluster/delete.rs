//! `inquest delete`

use super::{ConnectArgs, refusal};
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
        for id in &self.tasks {
            client.delete(id).await.map_err(refusal)?;
        }
        Ok(Exit::Success)
    }
}
