//! Who calls whom, and which workload stands behind a Service.

use std::collections::BTreeSet;

use super::{Scene, Workload};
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

impl<'a> Scene<'a> {
    /// The Services that are known to exist.
    pub fn services(&self) -> impl Iterator<Item = (&'a str, &'a Service)> + use<'a> {
        let services = &self.facts.services;
        let has_list = services.values().any(|service| service.listed.is_some());
        let exists = move |(_, service): &(_, &Service)| service.listed.is_some() || !has_list;
        services.iter().map(|(name, service)| (name.as_str(), service)).filter(exists)
    }

    pub fn service(&self, name: &str) -> Option<&'a Service> {
        self.services().find(|(other, _)| *other == name).map(|(_, service)| service)
    }

    /// The workload whose pods a Service selects, as far as their labels are known.
    pub fn selected_by(&self, service: &Service) -> Option<&Workload<'a>> {
        let selector = service.selector.as_ref().filter(|selector| !selector.value.is_empty())?;
        self.workloads().find(|w| w.labels().any(|labels| selector.value.matches(&labels.value)))
    }

    /// The workload that a Service is meant for, whether or not it selects it.
    pub fn behind(&self, name: &str) -> Option<&Workload<'a>> {
        let service = self.facts.services.get(name);
        let selector = service.and_then(|service| service.selector.as_ref());
        let values = || selector.into_iter().flat_map(|selector| selector.value.values());
        let exists =
            |w: &&Workload<'a>| w.replicas.is_some() || !w.pods.is_empty() || !w.specs.is_empty();
        let like = |other: &str| {
            let alike = self.workloads().filter(exists).filter(|w| names::resembles(w.name, other));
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
        let edges =
            self.facts.calls.iter().map(|edge| &edge.value).filter(|(from, _)| from == caller);
        let addresses = self.workload(caller).map(|w| self.addresses(w)).unwrap_or_default();
        let hosts = edges.map(|(_, to)| to.as_str()).chain(addresses.iter().map(|a| a.host));
        hosts.filter_map(|host| self.behind(host)).map(|workload| workload.name).collect()
    }

    /// Whether requests to one workload can lead to another.
    pub fn depends_on(&self, caller: &str, callee: &str) -> bool {
        let mut reached = BTreeSet::new();
        let mut pending = Vec::from_iter(self.callees(caller));
        while let Some(next) = pending.pop() {
            if reached.insert(next) {
                pending.extend(self.callees(next));
            }
        }
        caller != callee && reached.contains(callee)
    }

    /// A firing alert that names a workload.
    pub fn alert_on(&self, workload: &str) -> Option<Cite> {
        let mut firing =
            self.facts.lines_of("alerts").filter(|line| line.text.starts_with("firing"));
        firing.find(|line| names::mentions(line.text, workload)).map(|line| line.at)
    }
}
