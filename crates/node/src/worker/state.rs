//! A worker's replicas, its running jobs and its session. Nothing here waits.

use std::collections::BTreeMap;

use inquest_belief::{ReplicaId, VersionVector};
use inquest_proto::v1::{self, attend_request::Message};
use tokio::{sync::mpsc, task::AbortHandle};

use super::{holding::Holding, job::Work};
use crate::{
    Event, Host, TaskId,
    scheduler::JobKey,
    sync::{Delta, Remote},
};

#[derive(Default)]
pub(super) struct State {
    pub holdings: BTreeMap<TaskId, Holding>,
    pub running: BTreeMap<JobKey, AbortHandle>,
    session: Session,
    draining: bool,
}

#[derive(Default)]
struct Session {
    /// `None` while the worker is cut off.
    outbox: Option<mpsc::UnboundedSender<v1::AttendRequest>>,
    /// The coordinator may still send a job.
    assigning: bool,
}

impl Session {
    /// A message that is lost with its session is made good by the opening of the next.
    fn send(&self, message: Message) {
        if let Some(outbox) = &self.outbox {
            let _ = outbox.send(v1::AttendRequest { message: Some(message) });
        }
    }

    fn deliver(&self, task: &TaskId, holding: &mut Holding) {
        if self.outbox.is_some() {
            let deltas = holding.sent.catch_up(task, &holding.replica, &holding.outputs);
            deltas.into_iter().for_each(|delta| self.send(Message::Delta(delta)));
        }
    }
}

impl State {
    /// Finished work goes first, so that the hello's free slots are not filled with the same jobs.
    pub(super) fn open(
        &mut self,
        outbox: mpsc::UnboundedSender<v1::AttendRequest>,
        hello: &v1::Hello,
    ) {
        self.session = Session { outbox: Some(outbox), assigning: !self.draining };
        for (task, holding) in &mut self.holdings {
            self.session.send(Message::Holding(holding.report(task)));
            holding.sent = Remote::at(holding.stored.clone());
            self.session.deliver(task, holding);
        }
        let running = self.running.keys().map(Into::into).collect();
        let hello = v1::Hello { running, draining: self.draining, ..hello.clone() };
        self.session.send(Message::Hello(hello));
    }

    pub(super) fn close(&mut self) {
        self.session = Session::default();
    }

    pub(super) fn holding(&mut self, task: &TaskId, host: &Host) -> &mut Holding {
        let fresh = || Holding::new(ReplicaId(host.ids.fresh()));
        self.holdings.entry(task.clone()).or_insert_with(fresh)
    }

    pub(super) fn receive_from_leader(&mut self, delta: Delta, host: &Host) {
        let task = delta.task.clone();
        let holding = self.holding(&task, host);
        holding.sent.has(&delta);
        holding.stored.extend(delta.changes.iter().map(|change| change.id));
        holding.absorb(delta);
        self.changed(&task, host);
    }

    pub(super) fn receive_from_peer(&mut self, delta: Delta, host: &Host) {
        let task = delta.task.clone();
        let is_new = !self.holdings.contains_key(&task);
        let holding = self.holding(&task, host);
        // Changes that wait for their causes are not sent on. Unless the coordinator hears of the
        // replica, it neither sends those causes nor ever releases it.
        let report = is_new.then(|| holding.report(&task));
        holding.absorb(delta);
        report.into_iter().for_each(|report| self.session.send(Message::Holding(report)));
        self.changed(&task, host);
    }

    pub(super) fn acknowledge(&mut self, task: &TaskId, vector: &VersionVector) {
        if let Some(holding) = self.holdings.get_mut(task) {
            holding.stored.extend(vector.iter());
        }
    }

    /// Records what came of a job, unless the job has been revoked.
    pub(super) fn end_job(&mut self, key: &JobKey, result: Result<Work, String>, host: &Host) {
        // An aborted run can still get here, and by then the key may be that of a later run.
        if self.running.get(key).map(AbortHandle::id) != tokio::task::try_id() {
            return;
        }
        self.running.remove(key);
        let error = result.map(|Work { context, attempt, outputs }| {
            let holding = self.holding(&key.task, host);
            holding.outputs.absorb(outputs);
            holding.replica.attempt(context, attempt);
            self.changed(&key.task, host);
        });
        let error = error.err().unwrap_or_default();
        self.session.send(Message::JobEnded(v1::JobEnded {
            job: Some(key.into()),
            error,
            behind: false,
        }));
    }

    pub(super) fn decline(&self, key: &JobKey) {
        let ended = v1::JobEnded { job: Some(key.into()), error: String::new(), behind: true };
        self.session.send(Message::JobEnded(ended));
    }

    pub(super) fn revoke(&mut self, key: &JobKey) {
        if let Some(run) = self.running.remove(key) {
            run.abort();
        }
    }

    pub(super) fn release(&mut self, task: &TaskId) {
        self.holdings.remove(task);
        self.running.extract_if(.., |key, _| key.task == *task).for_each(|(_, run)| run.abort());
    }

    pub(super) fn drain(&mut self) {
        self.draining = true;
        self.session.send(Message::Drain(v1::Drain {}));
    }

    pub(super) fn no_more_jobs(&mut self) {
        self.session.assigning = false;
    }

    pub(super) fn is_drained(&self) -> bool {
        self.draining
            && !self.session.assigning
            && self.running.is_empty()
            && self.holdings.values().all(|holding| holding.is_safe(holding.replica.vector()))
    }

    /// Sends a heartbeat. A worker that is cut off or leaving gets the tasks whose work has gone
    /// unacknowledged since the last one, each with the peers to try.
    pub(super) fn beat(&mut self) -> Vec<(TaskId, Vec<String>)> {
        // A coordinator that is only slow would get each change again from every peer, and slow further.
        let needs_peers = self.session.outbox.is_none() || self.draining;
        let (mut holdings, mut stranded) = (Vec::new(), Vec::new());
        for (task, holding) in &mut self.holdings {
            let idle = !holding.handing_over && !holding.peers.is_empty();
            if needs_peers && idle && !holding.is_safe(&holding.reported) {
                holding.handing_over = true;
                stranded.push((task.clone(), holding.peers.clone()));
            }
            if holding.reported != *holding.replica.vector() {
                holding.reported = holding.replica.vector().clone();
                holdings.push(holding.report(task));
            }
        }
        self.session.send(Message::Heartbeat(v1::Heartbeat { holdings }));
        stranded
    }

    fn changed(&mut self, task: &TaskId, host: &Host) {
        if let Some(holding) = self.holdings.get_mut(task) {
            let (replica, outputs) = (&holding.replica, &holding.outputs);
            host.observer.observe(Event::Replica { task, replica, outputs });
            self.session.deliver(task, holding);
        }
    }
}
