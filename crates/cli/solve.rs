//! `inquest solve`

use std::pin::pin;

use futures_util::{StreamExt, stream};

use crate::cases::{self, CaseArgs};
use crate::error::{Exit, Result};
use crate::output::OutputArgs;
use crate::progress::Progress;
use crate::solver::SolverArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    cases: CaseArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    solver: SolverArgs,
}

impl Args {
    pub async fn run(self) -> Result<Exit> {
        let Self { cases, mut output, solver } = self;
        output.prepare()?;
        let solver = solver.start().await?;
        let progress = Progress::new(cases.paths.len());
        let solve = async |path| solver.solve(cases.open(path).await?, &progress).await;
        let solving = cases.paths.iter().map(async |path| (path, solve(path).await));
        let mut solved = pin!(stream::iter(solving).buffered(solver.cases_at_once()));

        let mut exit = Exit::Success;
        while let Some((path, record)) = solved.next().await {
            let emitted = progress.advance(|| match record {
                Ok(record) => output.emit(&record),
                Err(error) => Ok(output.refuse(&cases::name(path), &error)),
            });
            match emitted {
                Ok(this) => exit = exit.max(this),
                Err(error) if error.is_closed_pipe() => break,
                Err(error) => exit = exit.max(error.report()),
            }
        }
        Ok(exit)
    }
}
