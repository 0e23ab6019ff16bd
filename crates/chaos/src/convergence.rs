//! How long replicas take to converge, once no fault is in force and a leader is reachable.

use crate::{Run, history::Snapshot};

/// The measurements of one run, in milliseconds.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Convergence {
    pub completed: Vec<u64>,
    /// Those that the next fault cut short. Each is a lower bound.
    pub interrupted: Vec<u64>,
    /// The run ended before its last measurement did.
    pub unfinished: bool,
}

impl Convergence {
    /// Work goes on meanwhile, so replicas are never all equal for long. They have converged when every
    /// worker has a session, and each replica holds all that any replica of its task held at the start.
    pub(crate) fn of(run: &Run) -> Self {
        let (mut result, mut cluster) = (Self::default(), Snapshot::default());
        let (mut disturbed, mut measuring) = (false, None);
        for (now, event) in &run.events {
            cluster.apply(event);
            if cluster.faults > 0 || (cluster.leaders.is_empty() && measuring.is_some()) {
                disturbed = true;
                result.interrupted.extend(measuring.take().map(|(start, _)| now - start));
            } else if disturbed && !cluster.leaders.is_empty() {
                (disturbed, measuring) = (false, Some((now, cluster.frontier())));
            }
            let converged = measuring.take_if(|(_, frontier)| {
                cluster.workers.values().all(|&connected| connected)
                    && cluster.replicas.iter().all(|((task, _), held)| {
                        frontier.get(task).is_none_or(|f| held.includes(f))
                    })
            });
            result.completed.extend(converged.map(|(start, _)| now - start));
        }
        Self { unfinished: disturbed || measuring.is_some(), ..result }
    }

    pub(crate) fn worst(&self) -> Option<u64> {
        self.completed.iter().chain(&self.interrupted).copied().max()
    }
}
