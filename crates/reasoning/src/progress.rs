//! The state machine's memory. It is a fold of the journal, so a restart loses none of it.

use std::collections::{BTreeMap, BTreeSet};

use inquest_belief::{Digest, Hypothesis, HypothesisId, LineId};

use crate::{Driver, Duty, Entry, Missing, Transition};

#[derive(Clone, Debug, Default)]
pub(crate) struct Progress {
    pub(crate) round: u32,
    pub(crate) driver: Driver,
    pub(crate) focus: Option<HypothesisId>,
    /// What the jobs of the latest step were to do.
    pub(crate) duty: Option<Duty>,
    /// Where the current budget began.
    pub(crate) budget_step: u32,
    pub(crate) budget_round: u32,
    /// The step of the latest intake.
    pub(crate) intake_step: u32,
    /// The mark of each hypothesis as its latest visit began.
    pub(crate) visited: BTreeMap<HypothesisId, Digest>,
    /// The hypotheses whose children the lead has been asked for.
    pub(crate) refined: BTreeSet<HypothesisId>,
    /// The marks of the disputes that the lead has ruled on.
    pub(crate) ruled: BTreeSet<Digest>,
    pub(crate) missing: Vec<Missing>,
}

impl Progress {
    pub(crate) fn record(&mut self, entry: &Entry) {
        (self.round, self.driver, self.focus) = (entry.round, entry.driver, entry.focus);
        self.duty.clone_from(&entry.duty);
        self.missing.extend_from_slice(&entry.missing);
        if matches!(entry.transition, Transition::Escalate | Transition::Resume) {
            (self.budget_step, self.budget_round) = (entry.step, entry.round);
        }
        match (&entry.duty, entry.mark) {
            // New eyes or new observations: what was spent may yield more.
            (Some(Duty::Intake), _) => {
                self.intake_step = entry.step;
                self.visited.clear();
                self.refined.clear();
            }
            (Some(Duty::Investigate { focus, .. }), Some(mark)) => {
                self.visited.insert(*focus, mark);
            }
            (Some(Duty::Refine { focus }), _) => {
                self.refined.insert(*focus);
            }
            (Some(Duty::Rule(_)), Some(mark)) => {
                self.ruled.insert(mark);
            }
            _ => {}
        }
    }

    /// Whether the latest visit to a hypothesis brought nothing new, and nothing has come since.
    pub(crate) fn is_spent(&self, hypothesis: Hypothesis<'_>) -> bool {
        self.visited.get(&hypothesis.id()).is_some_and(|&before| before == mark(&[hypothesis]))
    }
}

/// A digest of the lines that were ever linked to some hypotheses or below them. Retracting a link, or
/// weighing its line again, leaves it as it is: only new evidence and new hypotheses are news.
pub(crate) fn mark(hypotheses: &[Hypothesis<'_>]) -> Digest {
    let mut lines: BTreeMap<HypothesisId, BTreeSet<LineId>> = BTreeMap::new();
    for hypothesis in hypotheses.iter().flat_map(|hypothesis| hypothesis.subtree()) {
        let evidence = hypothesis
            .links()
            .chain(hypothesis.retracted_links())
            .map(|(_, evidence)| evidence.line);
        lines.insert(hypothesis.id(), evidence.collect());
    }
    let ids = lines
        .iter()
        .flat_map(|(id, lines)| [id.0].into_iter().chain(lines.iter().map(|line| line.0)));
    Digest::of(ids.flatten().collect::<Vec<u8>>())
}
