//! Who calls whom, and which workload stands behind a Service.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::OnceLock,
};

use super::{Scene, Workload, lookalikes::Lookalikes};
use crate::{
    cite::{Cite, Cited},
    facts::{Service, Setting},
    names,
};

/// A host in the cluster's namespace that a workload is configured to call.
#[derive(Debug)]
pub struct Address<'a> {
    /// The variable that holds it.
    pub key: &'a str,
    /// The name of a Service, if it is right.
    pub host: &'a str,
    pub port: Option<Cited<&'a str>>,
    pub at: Cite,
}

/// Indexes, so that a question about one Service or caller does not go through the whole cluster.
#[derive(Default)]
pub(super) struct Network<'a> {
    /// The Services that are known to exist.
    services: BTreeMap<&'a str, &'a Service>,
    /// The workloads that have each label and value.
    labelled: BTreeMap<&'a str, BTreeMap<&'a str, BTreeSet<&'a str>>>,
    /// The call graph, by caller.
    calls: BTreeMap<&'a str, Vec<&'a str>>,
    like_services: OnceLock<Lookalikes>,
    like_workloads: OnceLock<Lookalikes>,
}

impl<'a> Network<'a> {
    pub(super) fn new(scene: &Scene<'a>) -> Self {
        let (facts, mut network) = (scene.facts, Self::default());
        let has_list = facts.services.values().any(|service| service.listed.is_some());
        let existing = facts.services.iter().filter(|(_, s)| s.listed.is_some() || !has_list);
        network.services = existing.map(|(name, service)| (name.as_str(), service)).collect();
        for workload in scene.workloads() {
            for (key, value) in workload.labels().flat_map(|labels| &labels.value) {
                let values = network.labelled.entry(key).or_default();
                values.entry(value).or_default().insert(workload.name);
            }
        }
        for (caller, callee) in facts.calls.iter().map(|call| &call.value) {
            network.calls.entry(caller).or_default().push(callee);
        }
        network
    }
}

impl<'a> Scene<'a> {
    /// The Services that are known to exist.
    pub fn services(&self) -> impl Iterator<Item = (&'a str, &'a Service)> {
        self.network.services.iter().map(|(&name, &service)| (name, service))
    }

    pub fn service(&self, name: &str) -> Option<&'a Service> {
        self.network.services.get(name).copied()
    }

    /// The names of the Services that [resemble](names::resembles) a name.
    pub fn services_like(&self, name: &str) -> BTreeSet<&str> {
        let index = || Lookalikes::new(self.services().map(|(name, _)| name));
        self.network.like_services.get_or_init(index).of(name)
    }

    /// The workload whose pods a Service selects, as far as their labels are known.
    pub fn selected_by(&self, service: &Service) -> Option<&Workload<'a>> {
        let selector = &service.selector.as_ref()?.value;
        // A Service selects by equal values alone, so its rarest label gives every candidate.
        let holders = selector.0.iter().map(|term| {
            self.network.labelled.get(term.key.as_str())?.get(term.values.first()?.as_str())
        });
        let rarest = holders.min_by_key(|holders| holders.map(BTreeSet::len))??;
        let mut candidates = rarest.iter().filter_map(|name| self.workload(name));
        candidates.find(|w| w.labels().any(|labels| selector.matches(&labels.value)))
    }

    /// The workload that a Service is meant for, whether or not it selects it.
    pub fn behind(&self, name: &str) -> Option<&Workload<'a>> {
        let service = self.facts.services.get(name);
        let selector = service.and_then(|service| service.selector.as_ref());
        let values = || selector.into_iter().flat_map(|selector| selector.value.values());
        let exists =
            |w: &&Workload<'a>| w.replicas.is_some() || !w.pods.is_empty() || !w.specs.is_empty();
        let like = |other: &str| {
            let index = || Lookalikes::new(self.workloads().filter(exists).map(|w| w.name));
            let alike = self.network.like_workloads.get_or_init(index).of(other);
            let alike = alike.into_iter().filter_map(|name| self.workload(name));
            alike.min_by_key(|workload| workload.name.len().abs_diff(other.len()))
        };
        (self.workload(name).filter(exists))
            .or_else(|| self.selected_by(service?))
            .or_else(|| values().find_map(|value| self.workload(value).filter(exists)))
            .or_else(|| like(name))
    }

    /// A workload's variables, with those that it loads from Secrets and ConfigMaps.
    pub fn settings(&self, workload: &Workload<'a>) -> Vec<&'a Setting> {
        let spec = workload
            .spec(|spec| spec.containers.iter().any(|c| !c.image.is_empty()).then_some(spec));
        let Some(spec) = spec.or_else(|| workload.spec(Some)) else { return Vec::new() };
        let loaded = spec.loads.iter().filter_map(|name| self.facts.settings.get(name)).flatten();
        spec.containers.iter().flat_map(|container| &container.env).chain(loaded).collect()
    }

    pub fn addresses(&self, workload: &Workload<'a>) -> Vec<Address<'a>> {
        let settings = self.settings(workload);
        settings.iter().filter_map(|setting| self.address(setting, &settings)).collect()
    }

    fn address(&self, setting: &'a Setting, others: &[&'a Setting]) -> Option<Address<'a>> {
        const HOST_KEYS: [&str; 6] = ["HOST", "HOSTNAME", "ADDR", "ADDRESS", "SERVER", "ENDPOINT"];
        let url = setting.value.split_once("://").map(|(_, rest)| rest);
        let authority = url.unwrap_or(&setting.value).split(['/', '?', ',']).next()?;
        let authority = authority.rsplit('@').next()?;
        let (host, port) =
            authority.split_once(':').map_or((authority, None), |(h, p)| (h, Some(p)));
        let prefix = HOST_KEYS.iter().find_map(|suffix| setting.key.strip_suffix(suffix));
        let is_address = port.map_or(url.is_some() || prefix.is_some(), names::is_number);
        let own_port = port.map(|port| Cited { value: port, at: setting.at });
        let port = own_port.or_else(|| {
            let is_port =
                |other: &&&Setting| other.key.strip_suffix("PORT") == Some(prefix.unwrap_or("\n"));
            others
                .iter()
                .find(is_port)
                .map(|port| Cited { value: port.value.as_str(), at: port.at })
        });
        let host = self.local_name(host).filter(|_| is_address)?;
        Some(Address { key: &setting.key, host, port, at: setting.at })
    }

    /// The Service that a host name means, unless it is outside the namespace.
    fn local_name<'h>(&self, host: &'h str) -> Option<&'h str> {
        let mut labels = host.split('.');
        let name = labels.next().filter(|name| names::is_name(name) && *name != "localhost")?;
        let in_namespace =
            labels.next().is_none_or(|ns| Some(ns) == self.facts.namespace.as_deref());
        (in_namespace && !names::is_number(name)).then_some(name)
    }

    /// The workloads that one calls, by the call graph and by its own settings.
    pub fn callees(&self, caller: &str) -> BTreeSet<&'a str> {
        let traced = self.network.calls.get(caller).into_iter().flatten().copied();
        let addresses = self.workload(caller).map(|w| self.addresses(w)).unwrap_or_default();
        let hosts = traced.chain(addresses.iter().map(|a| a.host));
        hosts.filter_map(|host| self.behind(host)).map(|workload| workload.name).collect()
    }

    /// The other workloads that requests to one can lead to.
    pub fn dependencies(&self, caller: &str) -> BTreeSet<&'a str> {
        let mut reached = BTreeSet::new();
        let mut pending = Vec::from_iter(self.callees(caller));
        while let Some(next) = pending.pop() {
            if reached.insert(next) {
                pending.extend(self.callees(next));
            }
        }
        reached.remove(caller);
        reached
    }

    /// A firing alert that names a workload.
    pub fn alert_on(&self, workload: &str) -> Option<Cite> {
        let mut firing =
            self.facts.lines_of("alerts").filter(|line| line.text.starts_with("firing"));
        firing.find(|line| names::mentions(line.text, workload)).map(|line| line.at)
    }
}
