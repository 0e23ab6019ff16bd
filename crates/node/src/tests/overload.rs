//! A coordinator that falls behind must not be given more to do because of it.

use std::time::Duration;

use futures_util::future::join_all;
use inquest_experts::Offer;
use inquest_proto::v1::{self, attend_request::Message};
use tokio::time::sleep;

use super::{
    cluster::{Cluster, SECOND},
    puppet::{Puppet, holds},
};
use crate::{CoordinatorConfig, json};

#[tokio::test(start_paused = true)]
async fn work_that_waits_for_a_slow_coordinator_is_not_handed_to_peers() {
    let cluster = Cluster::new();
    let _coordinator = cluster.coordinator().await;
    let _busy = cluster.worker(&["gardener", "soil", "leaf"]).await;
    let peer = cluster.worker(&["none"]).await;
    let id = cluster.submit().await;
    cluster.until_running(&id, "soil").await;
    *cluster.store.delay.lock() = 5 * SECOND;
    sleep(4 * SECOND).await;

    assert!(!holds(&cluster, &peer, &id).await);
    cluster.concludes(&id).await;
}

#[tokio::test(start_paused = true)]
async fn a_draining_worker_hands_such_work_to_a_peer() {
    let cluster = Cluster::new();
    let _coordinator = cluster.coordinator().await;
    let leaving = cluster.worker(&["gardener", "soil", "leaf"]).await;
    let peer = cluster.worker(&["none"]).await;
    let id = cluster.submit().await;
    cluster.until_running(&id, "soil").await;
    *cluster.store.delay.lock() = 5 * SECOND;
    leaving.drain().await;
    leaving.shutdown().await;

    assert!(holds(&cluster, &peer, &id).await);
}

#[tokio::test(start_paused = true)]
async fn a_worker_whose_heartbeat_waits_behind_a_backlog_keeps_its_session() {
    let cluster = Cluster::new();
    let config = CoordinatorConfig { job_lease: SECOND, ..Default::default() };
    let _coordinator = cluster.coordinator_with(0, config).await;
    let worker = Puppet::attend(&cluster).await;
    worker.say(Message::Hello(v1::Hello {
        offer_json: json(&Offer::default()),
        ..Default::default()
    }));
    let heartbeats = async {
        loop {
            worker.say(Message::Heartbeat(Default::default()));
            sleep(SECOND / 2).await;
        }
    };
    // Each reads a row, so the term needs several seconds for them all.
    *cluster.store.delay.lock() = Duration::from_millis(1);
    let backlog = join_all((0..6000).map(|_| cluster.client.cancel("none")));
    tokio::select! {
        _ = backlog => {}
        () = heartbeats => {}
    }
    assert_eq!(cluster.client.status().await.unwrap().workers.len(), 1);
}
