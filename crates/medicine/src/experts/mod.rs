//! The built-in experts for rare disease.
//!
//! The specialists order their findings. The attending has them ranked, and proposes the leaders
//! under their families. The specialists then link each finding, and its annotation, to each leader.
//! The links of a disease add up to its score in the ranking, so the engine's confidence in it is
//! the ranking's probability.

mod attending;
mod specialist;
#[cfg(test)]
mod tests;

pub(crate) use attending::Attending;
use inquest_belief::{Attempt, Proposal};
use inquest_experts::Desk;
pub(crate) use specialist::Specialist;

use crate::Department;
use crate::record::{ALL_FINDINGS, CodedLine, OrderTool};

/// The hypothesis above all families. The experts know nothing outside it.
fn rare_disease() -> Proposal {
    Proposal::new(None, "rare disease", "The findings are those of one rare disease")
}

/// The findings that the specialists have brought to the team so far.
fn reported(desk: &Desk) -> Vec<(Department, CodedLine<'_>)> {
    let last = |department| {
        let call = OrderTool::call_for(department, ALL_FINDINGS);
        let observations = desk.findings.belief().attempts().flat_map(Attempt::observations);
        let observation = observations.filter(|observation| observation.call == call).last()?;
        let lines = desk.findings.outputs().get(&observation.output)?.lines();
        Some(lines.filter_map(CodedLine::parse).map(move |line| (department, line)))
    };
    Department::ALL.into_iter().filter_map(last).flatten().collect()
}
