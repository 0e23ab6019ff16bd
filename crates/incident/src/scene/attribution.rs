//! Which workload each pod, spec, claim and message belongs to.

use inquest_sources::owner;

use super::{Said, Scene, Workload};
use crate::{
    facts::{Message, Pod, Stage, Subject},
    names,
};

impl<'a> Scene<'a> {
    pub(super) fn gather_workloads(&mut self) {
        let facts = self.facts;
        for pod in facts.pods.values().filter(|pod| !pod.name.is_empty()) {
            self.entry(pod.workload()).add_pod(pod);
        }
        for (name, replicas) in &facts.replicas {
            self.entry(name).replicas = Some(replicas);
        }
        for subject in
            facts.messages.iter().flat_map(|message| [&message.about, &message.near]).flatten()
        {
            if let Some(name) = self.workload_of(subject) {
                self.entry(name);
            }
        }
    }

    pub(super) fn gather_specs(&mut self) {
        let (facts, unnamed) = (self.facts, self.guess(None));
        if let Some(pod) = facts.pods.get("") {
            self.entry(unnamed).add_pod(pod);
        }
        for spec in &facts.specs {
            let name = spec.of.as_ref().and_then(|of| self.workload_of(of)).unwrap_or(unnamed);
            self.entry(name).specs.push(spec);
            for claim in &spec.claims {
                let first = self.mounters.entry(claim).or_insert(name);
                *first = name.min(*first);
            }
        }
    }

    pub(super) fn gather_messages(&mut self) {
        let facts = self.facts;
        for message in &facts.messages {
            let said = self.attribute(message);
            if let Some(workload) = said.workload {
                self.entry(workload).said.push(said);
            }
            self.progress.entry((said.workload, said.pod)).or_default().note(&said);
            self.said.push(said);
        }
    }

    /// The workload that mounts a claim.
    pub fn user_of(&self, claim: &'a str) -> Option<&'a str> {
        let pod = self.facts.claims.get(claim).and_then(|claim| claim.user.as_deref());
        // A StatefulSet names a claim after its pod.
        let named_for = || {
            let pods = claim.char_indices().filter_map(|(at, _)| self.facts.pods.get(&claim[at..]));
            pods.map(Pod::workload).min()
        };
        let user = self.mounters.get(claim).copied().or_else(named_for);
        let user = user.or(pod.map(|pod| self.workload_of_pod(pod)));
        user.or_else(|| names::stateful_set_of_claim(claim).filter(|_| self.facts.pods.is_empty()))
    }

    /// The workload that an unnamed fragment is most likely about, given the stage that it speaks of.
    pub fn likeliest(&self, stage: Stage) -> &'a str {
        self.likeliest.get(&stage).copied().unwrap_or_default()
    }

    pub(super) fn guess(&self, stage: Option<Stage>) -> &'a str {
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
        self.facts.pods.get(pod).map_or_else(|| owner::workload_of_pod(pod), Pod::workload)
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
            let names = names::names_in(said.text);
            let named = names.filter_map(|name| self.failing.get(name).copied()).min();
            Some(named.unwrap_or_else(|| self.likeliest(said.stage())))
        });
        said
    }
}
