//! What the outputs of a case say, each fact with the line that says it.
//!
//! A table, a description and a manifest of one object fill in the same record. A field that is
//! `None` was not shown, which is not the same as being absent.

mod message;
mod namespaces;
mod node;
mod pod;
mod quantity;
mod selector;
mod service;
mod spec;
mod storage;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use inquest_sources::owner;

pub use self::{
    message::{Message, Source, Subject},
    namespaces::Namespaces,
    node::{Node, Unit},
    pod::{Health, Pod, Replicas, Stage},
    quantity::{quantity, seconds},
    selector::{Labels, Operator, Requirement, Selector, labels},
    service::{Dial, Route, Service, ServicePort},
    spec::{Container, Handler, Port, Probe, Purpose, Setting, Spec},
    storage::{Claim, Quota, Volume},
};
use crate::cite::{Cite, Cited, Line};

/// The answer to one call.
#[derive(Clone, Debug)]
pub struct Output {
    /// The call, in its canonical spelling.
    pub call: String,
    pub text: Arc<str>,
}

/// Everything read so far.
#[derive(Debug, Default)]
pub struct Facts {
    pub outputs: Vec<Output>,
    /// The namespace of the case, or else the first that an output names.
    pub namespace: Option<String>,
    pub namespaces: Namespaces,
    /// The machines on which commands were recorded.
    pub hosts: BTreeSet<String>,
    pub symptom: String,
    /// The commands of plain machines that the case can answer.
    pub host_calls: Vec<String>,
    pub pods: BTreeMap<String, Pod>,
    /// By workload.
    pub replicas: BTreeMap<String, Replicas>,
    pub specs: Vec<Spec>,
    pub messages: Vec<Message>,
    pub nodes: BTreeMap<String, Node>,
    pub units: Vec<Unit>,
    pub services: BTreeMap<String, Service>,
    pub routes: Vec<Route>,
    pub dials: Vec<Dial>,
    /// Each NetworkPolicy that admits no traffic in some direction, by the pods that it selects.
    pub closed_policies: Vec<Cited<Selector>>,
    pub claims: BTreeMap<String, Claim>,
    pub volumes: BTreeMap<String, Volume>,
    /// Whether each storage class makes volumes on demand.
    pub classes: BTreeMap<String, Cited<bool>>,
    pub quotas: Vec<Quota>,
    pub secrets: BTreeMap<String, Cite>,
    /// The readable entries of each Secret and ConfigMap.
    pub settings: BTreeMap<String, Vec<Setting>>,
    /// Caller and callee.
    pub calls: Vec<Cited<(String, String)>>,
    /// The pod or workload named last, which a fragment that names none is likely to be about.
    pub last_named: Option<Subject>,
    /// A workload that prose or a selector points to. It is used only if no output names one.
    pub hinted: Option<String>,
}

impl Facts {
    /// The text at a place.
    pub fn text(&self, at: Cite) -> &str {
        let output = self.outputs.get(at.output);
        output.and_then(|output| output.text.get(at.start..at.end)).unwrap_or_default()
    }

    /// The lines of every answer from one tool.
    pub fn lines_of<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = Line<'a>> {
        let outputs = self.outputs.iter().enumerate();
        outputs
            .filter(move |(_, output)| output.call.split(' ').next() == Some(tool))
            .flat_map(|(index, output)| Line::all(index, &output.text))
    }

    pub fn pod(&mut self, name: &str) -> &mut Pod {
        self.namespaces.note(owner::workload_of_pod(name));
        self.pods.entry(name.into()).or_insert_with(|| Pod { name: name.into(), ..Pod::default() })
    }

    pub fn node(&mut self, name: &str) -> &mut Node {
        self.nodes.entry(name.into()).or_default()
    }

    pub fn service(&mut self, name: &str) -> &mut Service {
        self.namespaces.note(name);
        self.services.entry(name.into()).or_default()
    }

    pub fn claim(&mut self, name: &str) -> &mut Claim {
        self.namespaces.note(name);
        self.claims.entry(name.into()).or_default()
    }

    pub fn volume(&mut self, name: &str) -> &mut Volume {
        self.volumes.entry(name.into()).or_default()
    }

    /// Records a workload's count of pods. Of several, as in a rollout, the one that is short matters.
    pub fn count(&mut self, workload: &str, replicas: Replicas) {
        self.namespaces.note(workload);
        if replicas.is_short() {
            self.namespaces.note_trouble();
        }
        let rank = |count: &Replicas| {
            (count.lacks_pods() == Some(true), count.is_short(), count.created.is_some())
        };
        let known = self.replicas.entry(workload.into()).or_insert(replicas);
        if rank(&replicas) > rank(known) {
            *known = replicas;
        }
    }

    /// Records something that Kubernetes said.
    pub fn report(&mut self, about: Option<Subject>, at: Cite) {
        self.record(about, at, Source::Cluster);
    }

    pub fn record(&mut self, about: Option<Subject>, at: Cite, source: Source) {
        let (near, mut lower) = (self.last_named.clone(), self.text(at).to_ascii_lowercase());
        if lower.contains('\n') {
            lower = lower.lines().map(str::trim).collect::<Vec<_>>().join(" ");
        }
        if !lower.is_ascii() {
            // Editors and chat programs curl the quotes of what is pasted into them.
            lower = lower.replace(['“', '”'], "\"").replace(['‘', '’'], "'");
        }
        self.messages.push(Message { about, near, at, lower, source });
    }
}
