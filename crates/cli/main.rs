//! The `inquest` command: flags, terminal output and wiring. Each command has a file of its own.

mod cases;
mod cluster;
mod crew;
mod error;
mod eval;
mod grading;
mod history;
mod import;
mod knowledge;
mod live;
mod look;
mod model;
mod output;
mod progress;
mod settings;
mod solve;
mod solver;
mod steer;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::{Exit, Result};

/// Finds the cause of an outage or an illness, and quotes the lines that prove it.
#[derive(Parser)]
#[command(version, after_help = Exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Finds the cause of each case, on a cluster inside this process
    Solve(solve::Args),
    #[command(flatten)]
    Cluster(cluster::Command),
    /// Corrects a task: adds an observation or a hypothesis, or rules something out
    Steer(steer::Args),
    /// Prints the versions of a hypothesis: who wrote each, why, and how they merged
    History(history::Args),
    /// Prints what an expert gets for one tool call on a case
    Look(look::Args),
    /// Writes a public benchmark as case folders and their labels
    Import(import::Args),
    /// Solves labelled cases, and scores the verdicts
    Eval(eval::Args),
    /// Manages the knowledge files of the medical team
    #[command(subcommand)]
    Knowledge(knowledge::Command),
}

impl Command {
    async fn run(self) -> Result<Exit> {
        match self {
            Self::Solve(args) => args.run().await,
            Self::Cluster(command) => command.run().await,
            Self::Steer(args) => args.run().await,
            Self::History(args) => args.run().await,
            Self::Look(args) => args.run().await,
            Self::Import(args) => args.run(),
            Self::Eval(args) => args.run().await,
            Self::Knowledge(command) => command.run().await,
        }
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    let run = async { settings::parse::<Cli>()?.command.run().await };
    run.await.unwrap_or_else(|error| error.report()).into()
}
