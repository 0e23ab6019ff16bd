//! How a task ends.

use inquest_belief::{Attempt, Belief, Confidence, Hypothesis, HypothesisId, JobId, NoteKind};
use serde::{Deserialize, Serialize};

use crate::{Rules, Standings};

/// How many candidates of an inconclusive verdict say what to check next. More would bury the first.
const CANDIDATES_TO_CHECK: usize = 3;

/// The ways in which a task ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The first candidate is the cause.
    Concluded,
    /// The evidence does not decide.
    Inconclusive,
    /// Someone stopped it.
    Cancelled,
    /// It could not begin.
    Failed,
}

/// A task's answer, frozen at the vector of its journal entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    /// How it ended.
    pub outcome: Outcome,
    /// The most specific hypotheses with support, best first.
    pub candidates: Vec<Candidate>,
    /// Beside a conclusion, the faults of other objects that have enough support of their own.
    pub also_found: Vec<Candidate>,
    /// The remedy of a conclusion, or else what to check next.
    pub next: Vec<String>,
    /// A job is missing or time ran out, so another run might end otherwise.
    pub degraded: bool,
    /// The jobs that were given up, or that failed.
    pub missing: Vec<Missing>,
}

/// A possible cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    /// Its node in the graph.
    pub hypothesis: HypothesisId,
    /// The thing at fault.
    pub object: Option<String>,
    /// The kind of fault, unless only the object is known.
    pub cause: Option<String>,
    /// The claim, as a sentence.
    pub statement: String,
    /// Its probability against every other hypothesis and "none of these".
    pub confidence: Confidence,
}

/// Work that a task had to do without.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Missing {
    /// The job.
    pub job: JobId,
    /// What became of it.
    pub reason: String,
}

impl Verdict {
    pub(crate) fn new(
        outcome: Outcome,
        cause: Option<Hypothesis<'_>>,
        belief: &Belief,
        standings: &Standings,
        rules: &Rules,
    ) -> Self {
        let standing = |hypothesis: &Hypothesis<'_>| standings.get(hypothesis.id());
        let supported = |hypothesis: &Hypothesis<'_>| standing(hypothesis).is_supported();
        let mut others: Vec<_> = belief.hypotheses().filter(supported).collect();
        others.retain(|h| {
            !h.subtree().iter().skip(1).any(supported)
                && cause.is_none_or(|cause| cause.id() != h.id())
        });
        others.sort_by(|a, b| standing(b).probability.total_cmp(&standing(a).probability));

        let stands_alone = |other: &&Hypothesis<'_>| {
            let own = standing(other);
            cause.is_some_and(|cause| cause.proposal().object != other.proposal().object)
                && other.path().iter().all(supported)
                && (own.specific
                    && own.score > rules.none
                    && (own.decisive || own.support >= rules.min_support))
        };
        let candidate = |hypothesis: &Hypothesis<'_>| Candidate {
            hypothesis: hypothesis.id(),
            object: hypothesis.proposal().object.clone(),
            cause: Some(hypothesis.proposal().name.clone()).filter(|name| !name.is_empty()),
            statement: hypothesis.statement().into(),
            confidence: standing(hypothesis).confidence(),
        };
        Self {
            outcome,
            candidates: cause.iter().chain(&others).take(rules.candidates).map(candidate).collect(),
            also_found: others
                .iter()
                .filter(stands_alone)
                .take(rules.candidates)
                .map(candidate)
                .collect(),
            next: cause.map_or_else(
                || checks(belief, &others),
                |cause| cause.proposal().remedy.iter().cloned().collect(),
            ),
            degraded: false,
            missing: Vec::new(),
        }
    }
}

/// The experts' latest advice, then what would test each of the best candidates.
fn checks(belief: &Belief, candidates: &[Hypothesis<'_>]) -> Vec<String> {
    let advice = |attempt: &Attempt| -> Vec<String> {
        attempt
            .notes()
            .filter(|note| note.kind == NoteKind::Check)
            .map(|note| note.text.clone())
            .collect()
    };
    let latest = belief
        .attempts()
        .rfind(|attempt| !advice(attempt).is_empty())
        .map_or(0, |attempt| attempt.job.step);
    let tests = candidates
        .iter()
        .take(CANDIDATES_TO_CHECK)
        .filter_map(|candidate| candidate.proposal().check.clone());
    let mut checks = Vec::new();
    for check in belief.attempts_from(latest).flat_map(advice).chain(tests) {
        if !checks.contains(&check) {
            checks.push(check);
        }
    }
    checks
}
