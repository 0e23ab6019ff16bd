//! The facts, arranged by workload, for causes to look at.

mod calls;
mod network;
mod said;
mod workload;

use std::{collections::BTreeMap, fmt, sync::OnceLock};

use self::said::Progress;
pub use self::{
    network::Address,
    said::{Said, Standing},
    workload::Workload,
};
use crate::{
    facts::{Facts, Message, Node, Pod, Stage, Subject},
    hosts::Hosts,
    names,
    signals::Signals,
};

/// The thing at fault. An empty name means that no output names it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Object {
    App(String),
    Node(String),
    Namespace(String),
}

impl Object {
    pub fn name(&self) -> &str {
        let (Self::App(name) | Self::Node(name) | Self::Namespace(name)) = self;
        name
    }

    /// Its spelling in a verdict, such as `app/cart`.
    pub fn id(&self) -> Option<String> {
        let kind = match self {
            Self::App(_) => "app",
            Self::Node(_) => "node",
            Self::Namespace(_) => "namespace",
        };
        (!self.name().is_empty()).then(|| format!("{kind}/{}", self.name()))
    }
}

/// Its spelling in a sentence.
impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.name()) {
            (Self::App(_), "") => f.write_str("the workload"),
            (Self::Node(_), "") => f.write_str("the node"),
            (Self::Namespace(_), "") => f.write_str("the namespace"),
            (Self::App(_), name) => f.write_str(name),
            (Self::Node(_), name) => write!(f, "node {name}"),
            (Self::Namespace(_), name) => write!(f, "namespace {name}"),
        }
    }
}

pub struct Scene<'a> {
    pub facts: &'a Facts,
    workloads: BTreeMap<&'a str, Workload<'a>>,
    /// Every message, in the order in which it was read.
    pub said: Vec<Said<'a>>,
    /// By workload and pod.
    progress: BTreeMap<(Option<&'a str>, Option<&'a str>), Progress>,
    signals: OnceLock<Signals>,
    hosts: OnceLock<Hosts>,
}

impl<'a> Scene<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        let (signals, hosts) = (OnceLock::new(), OnceLock::new());
        let mut scene = Self {
            facts,
            workloads: BTreeMap::new(),
            said: Vec::new(),
            progress: BTreeMap::new(),
            signals,
            hosts,
        };
        for pod in facts.pods.values().filter(|pod| !pod.name.is_empty()) {
            scene.entry(pod.workload()).pods.push(pod);
        }
        for (name, replicas) in &facts.replicas {
            scene.entry(name).replicas = Some(replicas);
        }
        for subject in
            facts.messages.iter().flat_map(|message| [&message.about, &message.near]).flatten()
        {
            if let Some(name) = scene.workload_of(subject) {
                scene.entry(name);
            }
        }
        let unnamed = scene.likeliest(None);
        if let Some(pod) = facts.pods.get("") {
            scene.entry(unnamed).pods.push(pod);
        }
        for spec in &facts.specs {
            let name = spec.of.as_ref().and_then(|of| scene.workload_of(of));
            scene.entry(name.unwrap_or(unnamed)).specs.push(spec);
        }
        for message in &facts.messages {
            let said = scene.attribute(message);
            if let Some(workload) = said.workload {
                scene.entry(workload).said.push(said);
            }
            scene.progress.entry((said.workload, said.pod)).or_default().note(&said);
            scene.said.push(said);
        }
        scene
    }

    fn entry(&mut self, name: &'a str) -> &mut Workload<'a> {
        self.workloads.entry(name).or_insert_with(|| Workload { name, ..Workload::default() })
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
        !self.workloads().any(Workload::is_failing)
    }

    /// The workload that mounts a claim.
    pub fn user_of(&self, claim: &'a str) -> Option<&'a str> {
        let pod = self.facts.claims.get(claim).and_then(|claim| claim.user.as_deref());
        let mounts =
            |w: &&Workload<'a>| w.specs.iter().any(|s| s.claims.iter().any(|c| c == claim));
        // A StatefulSet names a claim after its pod.
        let named_for = |w: &&Workload<'a>| {
            w.pods.iter().any(|pod| !pod.name.is_empty() && claim.ends_with(&pod.name))
        };
        let user = self.workloads().find(mounts).or_else(|| self.workloads().find(named_for));
        let user = user.map(|workload| workload.name).or(pod.map(|pod| self.workload_of_pod(pod)));
        user.or_else(|| names::stateful_set_of_claim(claim).filter(|_| self.facts.pods.is_empty()))
    }

    /// The workload that an unnamed fragment is most likely about, given the stage that it speaks of.
    pub fn likeliest(&self, stage: Option<Stage>) -> &'a str {
        let at_stage = |w: &&Workload<'a>| w.pods.iter().any(|pod| pod.stage() == stage);
        let failing = || self.workloads().filter(|workload| workload.is_failing());
        let only = self.workloads().next().filter(|_| self.workloads.len() == 1);
        let only = self.workloads().find(|w| w.health().is_none() && !w.name.is_empty()).or(only);
        let restarted = || self.workloads().find(|workload| workload.is_troubled());
        let found = failing().find(at_stage).or_else(|| failing().next()).or_else(restarted);
        let name = found.or(only).map(|workload| workload.name).filter(|name| !name.is_empty());
        name.or(self.facts.hinted.as_deref()).unwrap_or_default()
    }

    fn workload_of_pod(&self, pod: &'a str) -> &'a str {
        self.facts.pods.get(pod).map_or_else(|| names::workload_of_pod(pod), Pod::workload)
    }

    fn workload_of(&self, subject: &'a Subject) -> Option<&'a str> {
        match subject {
            Subject::Pod(pod) => Some(self.workload_of_pod(pod)),
            Subject::Workload(name) => Some(name),
            Subject::Claim(claim) => self.user_of(claim),
            Subject::Node(_) => None,
        }
    }

    fn attribute(&self, message: &'a Message) -> Said<'a> {
        let mut said = Said::new(self.facts, message);
        let about = message.about.as_ref().or_else(|| {
            // A healthy pod that happens to stand before a fragment is not its subject.
            let near = message.near.as_ref()?;
            let workload = self.workload(self.workload_of(near)?);
            (self.is_quiet() || workload.is_none_or(|w| w.health().is_none() || w.is_troubled()))
                .then_some(near)
        });
        match about {
            Some(Subject::Node(node)) => {
                said.node = Some(node);
                return said;
            }
            Some(Subject::Pod(pod)) => said.pod = Some(pod),
            _ => {}
        }
        let pod = said.pod.and_then(|pod| self.facts.pods.get(pod));
        said.node = pod.and_then(|pod| pod.node.as_deref());
        said.workload = about.and_then(|about| self.workload_of(about)).or_else(|| {
            let named = |w: &&Workload<'a>| w.is_failing() && names::mentions(said.text, w.name);
            let named = self.workloads().find(named).map(|workload| workload.name);
            Some(named.unwrap_or_else(|| self.likeliest(said.stage())))
        });
        said
    }
}
