//! The one place that knows which domains, sources and models this binary has.

use std::sync::Arc;

use clap::ValueEnum;
use inquest_experts::{Choice, Crew};
use inquest_incident::IncidentTeam;
use inquest_medicine::Medicine;

use crate::error::Result;
use crate::knowledge::KnowledgeArgs;
use crate::live::LiveArgs;
use crate::model::ModelArgs;

/// The built-in teams alone, which is all that a coordinator needs in order to plan a task.
pub fn built_in() -> Result<Crew> {
    let crew = Crew::default().with_team(Arc::new(IncidentTeam))?;
    Ok(crew.with_team(Arc::new(Medicine::default()))?)
}

/// The flags of a process that does jobs.
#[derive(clap::Args)]
pub struct CrewArgs {
    #[command(flatten)]
    pub experts: ExpertsArgs,
    #[command(flatten)]
    pub knowledge: KnowledgeArgs,
    #[command(flatten)]
    pub model: ModelArgs,
    #[command(flatten)]
    pub live: LiveArgs,
}

impl CrewArgs {
    pub async fn crew(&self) -> Result<Crew> {
        let medicine = Arc::new(Medicine::new(self.knowledge.folder()));
        let crew = self.model.join(built_in()?.with_team(medicine)?)?;
        self.live.join(crew).await
    }
}

#[derive(Clone, Copy, clap::Args)]
pub struct ExpertsArgs {
    /// What drives the roles
    #[arg(long, value_enum, default_value_t, env = "INQUEST_EXPERTS")]
    experts: Experts,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Experts {
    /// Built-in knowledge only
    Builtin,
    /// A language model only
    Model,
    /// Built-in knowledge, then a model if that is inconclusive and one is configured
    #[default]
    Auto,
}

impl ExpertsArgs {
    pub fn choice(self) -> Choice {
        match self.experts {
            Experts::Builtin => Choice::Builtin,
            Experts::Model => Choice::Model,
            Experts::Auto => Choice::Auto,
        }
    }
}
