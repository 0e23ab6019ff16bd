//! Testing a domain without a cluster.

use std::sync::Arc;

use inquest_belief::{Replica, ReplicaId};
use inquest_reasoning::{Investigation, Record};
use inquest_sources::Case;

use crate::{Crew, PlanError, Request};

/// Runs a case to its verdict on the real state machine, one job after another. It is for tests of
/// experts: it has no leases, no deadlines and no store.
pub async fn rehearse(
    crew: &Crew,
    case: Arc<Case>,
    request: &Request,
) -> Result<Investigation, PlanError> {
    let plan = Arc::new(crew.plan(&case, request, &[crew.offer()])?);
    let (mut task, _) = Investigation::open(plan.charter(), ReplicaId(0), Record::default());
    let kit = crew.equip(case, plan)?;
    let mut worker = Replica::new(ReplicaId(1));
    loop {
        let Some(brief) = task.awaited().next().cloned() else { return Ok(task) };
        worker.receive(task.replica().missing(worker.vector()));
        let vector = brief.vector.clone();
        let (attempt, outputs) =
            kit.run(brief, Arc::clone(worker.settled()), task.outputs().clone()).await;
        task.receive([worker.attempt(vector, attempt)], outputs);
    }
}
