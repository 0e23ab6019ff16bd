//! `inquest cancel`

use super::summary::Summary;
use super::{ConnectArgs, refusal};
use crate::error::{Exit, Result};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The ids of the tasks; one that has already ended stays as it is
    #[arg(value_name = "TASK", required = true)]
    tasks: Vec<String>,
    /// Prints one object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connect: ConnectArgs,
}

impl Args {
    pub async fn run(self) -> Result<Exit> {
        let client = self.connect.client()?;
        for id in &self.tasks {
            match Summary::from(client.cancel(id).await.map_err(refusal)?) {
                task if self.json => terminal::print_json(&task)?,
                task => terminal::print(format_args!("{} {}", task.task, task.state()))?,
            }
        }
        Ok(Exit::Success)
    }
}
