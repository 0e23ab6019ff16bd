//! Testing a domain without a cluster.

use std::sync::Arc;

use inquest_belief::{Replica, ReplicaId};
use inquest_reasoning::{Edit, EditError, Investigation, TaskLog};
use inquest_sources::Case;

use crate::{Crew, Kit, PlanError, Request};

/// A case on the real state machine, one job after another. It is for tests of experts: it has no
/// leases, no deadlines and no store.
pub struct Rehearsal {
    /// The task, which has ended.
    pub task: Investigation,
    kit: Kit,
    worker: Replica,
}

impl Rehearsal {
    /// Runs a case to its verdict.
    pub async fn run(crew: &Crew, case: Arc<Case>, request: &Request) -> Result<Self, PlanError> {
        let plan = Arc::new(crew.plan(&case, request, &[crew.offer()])?);
        let (task, _) = Investigation::open(plan.charter(), ReplicaId(0), TaskLog::default());
        let kit = crew.equip(case, plan)?;
        let mut rehearsal = Self { task, kit, worker: Replica::new(ReplicaId(1)) };
        rehearsal.finish().await;
        Ok(rehearsal)
    }

    /// Makes a person's edit, and runs on to the next verdict.
    pub async fn steer(&mut self, edit: &Edit) -> Result<(), EditError> {
        self.task.edit(edit)?;
        self.finish().await;
        Ok(())
    }

    async fn finish(&mut self) {
        let Self { task, kit, worker } = self;
        loop {
            let Some(brief) = task.awaited().next().cloned() else { return };
            worker.receive(task.replica().missing(worker.vector()));
            let vector = brief.vector.clone();
            let (attempt, outputs) =
                kit.run(brief, Arc::clone(worker.settled()), task.outputs().clone()).await;
            task.receive([worker.attempt(vector, attempt)], outputs);
        }
    }
}

/// The task of a [`Rehearsal`] that nobody steers.
pub async fn rehearse(
    crew: &Crew,
    case: Arc<Case>,
    request: &Request,
) -> Result<Investigation, PlanError> {
    Ok(Rehearsal::run(crew, case, request).await?.task)
}
