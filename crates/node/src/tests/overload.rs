//! A coordinator that falls behind must not be given more to do because of it.

use std::{iter::repeat_n, sync::Arc, thread, time::Duration};

use futures_util::future::{BoxFuture, join_all};
use inquest_client::{Client, Code, Dialer, Tcp};
use inquest_experts::Offer;
use inquest_proto::v1::{self, attend_request::Message};
use tokio::{runtime::Builder, sync::oneshot, task::JoinSet, time::sleep};

use super::{
    cluster::{Cluster, SECOND, code},
    puppet::{Puppet, holds},
};
use crate::{Coordinator, CoordinatorConfig, Host, json, store::MemoryStore};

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
    let clients: Vec<_> = (0..60).map(|_| cluster.another_client()).collect();
    let backlog = join_all(clients.iter().cycle().take(6000).map(|client| client.cancel("none")));
    tokio::select! {
        _ = backlog => {}
        () = heartbeats => {}
    }
    assert_eq!(cluster.client.status().await.unwrap().workers.len(), 1);
}

#[test]
fn a_burst_of_calls_that_piles_up_does_not_cost_a_client_its_connection() {
    // Each runs only while it is blocked on, so the calls are all sent before any is read.
    let [server, caller] =
        [(); 2].map(|()| Builder::new_current_thread().enable_all().build().unwrap());
    let dialer = Dialer::new(Arc::new(Tcp)).without_keepalive();
    let config = CoordinatorConfig { listen: "127.0.0.1:0".into(), ..Default::default() };
    let store = Arc::new(MemoryStore::default());
    let start = Coordinator::start(config, Host::new(dialer.clone()), store, Arc::default());
    let coordinator = server.block_on(start).unwrap();
    let client = caller.block_on(async { Client::new(&[coordinator.address()], &dialer).unwrap() });
    let while_serving = |calls: BoxFuture<()>| {
        let (done, is_done) = oneshot::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(|| server.block_on(is_done));
            let _done = done;
            caller.block_on(calls);
        });
    };
    while_serving(Box::pin(async { drop(client.status().await.unwrap()) }));

    let calls = caller.block_on(async {
        let clients = repeat_n(client.clone().with_patience(Duration::ZERO), 3000);
        let calls: JoinSet<_> =
            clients.map(|client| async move { code(client.get("none").await) }).collect();
        sleep(SECOND).await;
        calls
    });
    while_serving(Box::pin(async { assert_eq!(calls.join_all().await, [Code::NotFound; 3000]) }));
}
