//! A task's log, as it is stored and as it is read.

use std::sync::Arc;

use inquest_belief::{Outputs, Replica, ReplicaId};
use inquest_reasoning::{Charter, Entry, Outcome, TaskLog, Verdict};

use crate::{Malformed, required, v1};

/// All that is known of a task: what a report is made from.
#[derive(Clone, Debug)]
pub struct Record {
    /// Its id, spec and state.
    pub task: v1::Task,
    /// Its roles and rules.
    pub charter: Charter,
    /// Its belief, for reading only.
    pub replica: Replica,
    /// Every decision, in order.
    pub journal: Vec<Entry>,
    /// The outputs that the belief cites.
    pub outputs: Outputs,
}

impl Record {
    /// Reads an exported task.
    pub fn new(
        task: v1::Task,
        charter_json: &str,
        entries: Vec<v1::LogEntry>,
    ) -> Result<Self, Malformed> {
        let TaskLog { changes, outputs, journal } = read_log(entries)?;
        // It never writes a change, so its id cannot clash with another's.
        let mut replica = Replica::new(ReplicaId(0));
        replica.receive(changes);
        Ok(Self { charter: serde_json::from_str(charter_json)?, task, replica, journal, outputs })
    }
}

/// Sorts a log's entries by kind.
pub fn read_log(entries: Vec<v1::LogEntry>) -> Result<TaskLog, Malformed> {
    let mut log = TaskLog::default();
    for entry in entries {
        match required(entry.entry, "an entry of the log")? {
            v1::log_entry::Entry::Output(text) => _ = log.outputs.insert(text),
            v1::log_entry::Entry::Change(change) => log.changes.push(Arc::new(change.try_into()?)),
            v1::log_entry::Entry::JournalJson(json) => {
                log.journal.push(serde_json::from_str(&json)?)
            }
        }
    }
    Ok(log)
}

impl v1::Task {
    /// Whether it has a verdict.
    pub fn has_ended(&self) -> bool {
        self.state() != v1::TaskState::Running
    }
}

impl From<Outcome> for v1::TaskState {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Concluded => Self::Concluded,
            Outcome::Inconclusive => Self::Inconclusive,
            Outcome::Cancelled => Self::Cancelled,
            Outcome::Failed => Self::Failed,
        }
    }
}

impl v1::Verdict {
    /// A verdict in brief, with the reason of its journal entry.
    pub fn new(verdict: &Verdict, reason: &str) -> Self {
        let candidates = verdict.candidates.iter().map(|candidate| v1::Candidate {
            hypothesis_id: candidate.hypothesis.to_string(),
            object: candidate.object.clone().unwrap_or_default(),
            cause: candidate.cause.clone().unwrap_or_default(),
            statement: candidate.statement.clone(),
            confidence: candidate.confidence.get(),
        });
        Self {
            reason: reason.into(),
            candidates: candidates.collect(),
            degraded: verdict.degraded,
            next: verdict.next.clone(),
        }
    }
}
