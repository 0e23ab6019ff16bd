//! A worker that says only what a test tells it to.

use inquest_belief::{Attempt, JobId, Replica, ReplicaId};
use inquest_proto::v1::{
    self, attend_request, attend_response, peer_service_client::PeerServiceClient,
    worker_service_client::WorkerServiceClient,
};
use tokio::{sync::mpsc, time::timeout};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Streaming;

use super::cluster::{COORDINATORS, Cluster, SECOND};
use crate::Worker;

pub(super) struct Puppet {
    outbox: mpsc::UnboundedSender<v1::AttendRequest>,
    incoming: Streaming<v1::AttendResponse>,
}

impl Puppet {
    pub(super) async fn attend(cluster: &Cluster) -> Self {
        let (outbox, outgoing) = mpsc::unbounded_channel();
        let mut client = WorkerServiceClient::new(cluster.channel(COORDINATORS[0]));
        let incoming = client.attend(UnboundedReceiverStream::new(outgoing)).await.unwrap();
        Self { outbox, incoming: incoming.into_inner() }
    }

    pub(super) fn say(&self, message: attend_request::Message) {
        self.outbox.send(v1::AttendRequest { message: Some(message) }).unwrap();
    }

    pub(super) async fn hear(&mut self) -> attend_response::Message {
        let heard = timeout(60 * SECOND, self.incoming.message()).await;
        heard.expect("the coordinator is silent").unwrap().unwrap().message.unwrap()
    }
}

/// Empty attempts of a task's intake, each of which depends on the one before.
pub(super) fn attempts<const N: usize>(task: &str) -> [v1::Delta; N] {
    let mut replica = Replica::new(ReplicaId(9));
    std::array::from_fn(|_| {
        let attempt = Attempt::new(JobId::new(0, "gardener"), Vec::new());
        let change = replica.attempt(replica.vector().clone(), attempt);
        v1::Delta { task_id: task.into(), changes: vec![(&*change).into()], outputs: Vec::new() }
    })
}

/// Asks a worker, as a peer would, whether it has a replica of a task.
pub(super) async fn holds(cluster: &Cluster, worker: &Worker, task: &str) -> bool {
    let mut peer = PeerServiceClient::new(cluster.channel(worker.peer_address()));
    let compared = peer.compare(v1::CompareRequest { task_id: task.into() }).await.unwrap();
    compared.into_inner().vector.is_some()
}
