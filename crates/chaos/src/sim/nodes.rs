//! The software of a simulated node: the real thing, handed a simulated host.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::Result;
use async_trait::async_trait;
use inquest_node::{
    Clock, Coordinator, CoordinatorConfig, Host, Ids, Observer, Worker, WorkerConfig,
};

use super::{
    store::{Server, Session},
    transport,
    world::{World, address},
};
use crate::{
    history::Event,
    nemesis::Node,
    riddle::{self, Conditions},
    scenario::Fault,
};

/// Any date will do, if it leaves room to skew a clock backwards.
const START: Duration = Duration::from_secs(1_800_000_000);
/// Longer than a job's lease, so only heartbeats keep a slow worker's jobs with it.
const SLOW_JOB: Duration = Duration::from_secs(6);

pub(super) async fn run(node: Node, world: Arc<World>, store: Server) -> Result<()> {
    let machine = Machine { node, world: Arc::clone(&world) };
    let shared = Arc::new(machine.clone());
    let host = Host {
        clock: shared.clone(),
        ids: shared.clone(),
        observer: shared,
        ..Host::new(transport::dialer(&world, Some(node)))
    };
    let crew = Arc::new(riddle::crew(machine)?);
    if !node.is_worker() {
        world.record(Event::Started(node));
        let config = CoordinatorConfig {
            name: node.to_string(),
            listen: address(node),
            ..Default::default()
        };
        let _running =
            Coordinator::start(config, host, Arc::new(Session { server: store, node }), crew)
                .await?;
        return std::future::pending().await;
    }
    let config = WorkerConfig {
        name: node.to_string(),
        coordinators: world.coordinators(),
        slots: world.scenario.nodes.slots,
        peer_listen: Some(address(node)),
        ..Default::default()
    };
    loop {
        world.until(|state| !state.faults.strike(node, Fault::Leave)).await;
        world.record(Event::Started(node));
        let worker = Worker::start(config.clone(), host.clone(), Arc::clone(&crew)).await?;
        world.until(|state| state.faults.strike(node, Fault::Leave)).await;
        // An orchestrator waits for a drain only until it wants the worker back.
        tokio::select! {
            biased;
            () = worker.drain() => {}
            () = world.until(|state| !state.faults.strike(node, Fault::Leave)) => {}
        }
        worker.shutdown().await;
        world.record(Event::Stopped(node));
    }
}

#[derive(Clone)]
struct Machine {
    node: Node,
    world: Arc<World>,
}

impl Clock for Machine {
    fn now(&self) -> SystemTime {
        // Up to a day, either way.
        let skew = self
            .world
            .state()
            .faults
            .dice(self.node, Fault::ClockSkew)
            .map_or(86_400, |dice| dice % 172_800);
        SystemTime::UNIX_EPOCH
            + START
            + Duration::from_secs(skew.into())
            + Duration::from_millis(self.world.history.now())
    }
}

impl Ids for Machine {
    fn fresh(&self) -> u64 {
        self.world.state().rng.u64(..)
    }
}

#[async_trait]
impl Conditions for Machine {
    async fn labour(&self) -> u64 {
        let mut time = Duration::from_millis(
            self.world.state().rng.u64(..=self.world.scenario.workload.job_millis),
        );
        if self.world.strikes(self.node, Fault::SlowWorker) {
            self.world.record(Event::Fired(Fault::SlowWorker));
            time += SLOW_JOB;
        }
        tokio::time::sleep(time).await;
        if self.world.scenario.names(Fault::RunTwice) { self.fresh() } else { 0 }
    }
}

impl Observer for Machine {
    fn observe(&self, event: inquest_node::Event<'_>) {
        use inquest_node::Event as Seen;
        let Self { node, ref world } = *self;
        match event {
            Seen::Leading(epoch) => world.record(Event::Leading(node, epoch.is_some())),
            Seen::Connected(connected) => world.record(Event::Connected(node, connected)),
            Seen::Replica { task, replica, outputs } => world.inspect(node, task, replica, outputs),
            Seen::Acknowledged(task, vector) => {
                world.record(Event::Acknowledged(task.clone(), vector.clone()))
            }
            Seen::HandedOver(_) if world.strikes(node, Fault::Detour) => {
                world.record(Event::Fired(Fault::Detour))
            }
            Seen::TaskEnded(task) => world.record(Event::Released(node, task.id.as_str().into())),
            Seen::Released(task) => world.record(Event::Released(node, task.clone())),
            _ => {}
        }
    }
}
