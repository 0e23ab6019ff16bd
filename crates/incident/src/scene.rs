//! The facts, arranged by workload, for causes to look at.

mod attribution;
mod calls;
mod lookalikes;
mod network;
mod object;
mod said;
mod workload;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::OnceLock,
};

pub use self::{
    network::Address,
    object::Object,
    said::{Said, Standing},
    workload::Workload,
};
use self::{network::Network, said::Progress};
use crate::{
    facts::{Facts, Node, Stage},
    hosts::Hosts,
    signals::Signals,
};

pub struct Scene<'a> {
    pub facts: &'a Facts,
    workloads: BTreeMap<&'a str, Workload<'a>>,
    /// Every message, in the order in which it was read.
    pub said: Vec<Said<'a>>,
    /// By workload and pod.
    progress: BTreeMap<(Option<&'a str>, Option<&'a str>), Progress>,
    /// The names of the workloads that are failing.
    failing: BTreeSet<&'a str>,
    /// The first workload whose spec has each claim.
    mounters: BTreeMap<&'a str, &'a str>,
    /// What [`Self::likeliest`] answers.
    likeliest: BTreeMap<Stage, &'a str>,
    network: Network<'a>,
    signals: OnceLock<Signals>,
    hosts: OnceLock<Hosts>,
}

impl<'a> Scene<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        let mut scene = Self {
            facts,
            workloads: BTreeMap::new(),
            said: Vec::new(),
            progress: BTreeMap::new(),
            failing: BTreeSet::new(),
            mounters: BTreeMap::new(),
            likeliest: BTreeMap::new(),
            network: Network::default(),
            signals: OnceLock::new(),
            hosts: OnceLock::new(),
        };
        scene.gather_workloads();
        scene.gather_specs();
        scene.failing = scene.workloads().filter(|w| w.is_failing()).map(|w| w.name).collect();
        scene.likeliest = Stage::ALL.map(|stage| (stage, scene.guess(Some(stage)))).into();
        scene.gather_messages();
        scene.network = Network::new(&scene);
        scene
    }

    fn entry(&mut self, name: &'a str) -> &mut Workload<'a> {
        self.workloads.entry(name).or_insert_with(|| Workload::named(name))
    }

    pub fn workloads(&self) -> impl Iterator<Item = &Workload<'a>> {
        self.workloads.values()
    }

    pub fn workload(&self, name: &str) -> Option<&Workload<'a>> {
        self.workloads.get(name)
    }

    /// The workload that an object stands for, if it is one.
    pub fn app(&self, object: &Object) -> Option<&Workload<'a>> {
        matches!(object, Object::App(_)).then(|| self.workload(object.name()))?
    }

    /// The node that an object stands for, if it is one.
    pub fn node(&self, object: &Object) -> Option<&'a Node> {
        matches!(object, Object::Node(_)).then(|| self.facts.nodes.get(object.name()))?
    }

    /// What metrics and alerts say.
    pub fn signals(&self) -> &Signals {
        self.signals.get_or_init(|| Signals::new(self.facts))
    }

    /// What the commands and logs of plain machines say.
    pub fn hosts(&self) -> &Hosts {
        self.hosts.get_or_init(|| Hosts::new(self.facts))
    }

    pub fn namespace(&self) -> Object {
        let mut failing = self.facts.pods.values().filter(|pod| pod.is_failing());
        let name = self
            .facts
            .namespace
            .as_ref()
            .or_else(|| failing.find_map(|pod| pod.namespace.as_ref()));
        Object::Namespace(name.cloned().unwrap_or_default())
    }

    /// No workload is visibly failing, so the fault has to be looked for.
    pub fn is_quiet(&self) -> bool {
        self.failing.is_empty()
    }
}
