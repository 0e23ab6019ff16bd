//! Which names each namespace holds. The other facts go by name alone, so namespaces that have a name
//! in common must be read apart.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, Default)]
pub struct Namespaces {
    /// Those whose objects are passed over.
    pub hidden: BTreeSet<String>,
    /// The one that the command of the output being read names.
    pub of_command: Option<String>,
    /// That of the object being read.
    current: Option<String>,
    /// The workloads, Services and claims of each.
    names: BTreeMap<String, BTreeSet<String>>,
    troubled: BTreeSet<String>,
}

impl Namespaces {
    /// Turns to an object, with the namespace that it states. Returns whether it is to be read.
    pub fn enter(&mut self, stated: Option<&str>) -> bool {
        self.current = stated.map(Into::into).or_else(|| self.of_command.clone());
        self.current.as_ref().is_none_or(|current| !self.hidden.contains(current))
    }

    /// The namespace of the object being read.
    pub fn current(&self) -> Option<&str> {
        self.current.as_deref()
    }

    /// Records the name of the object being read.
    pub fn note(&mut self, name: &str) {
        if let Some(current) = self.current.clone().filter(|_| !name.is_empty()) {
            self.names.entry(current).or_default().insert(name.into());
        }
    }

    /// Records that the object being read is unwell.
    pub fn note_trouble(&mut self) {
        self.troubled.extend(self.current.clone());
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }

    /// The namespaces that hold a name.
    pub fn holding(&self, name: &str) -> impl Iterator<Item = &str> {
        let holders = self.names.iter().filter(move |(_, names)| names.contains(name));
        holders.map(|(namespace, _)| namespace.as_str())
    }

    /// At most so many groups of namespaces, within each of which no name comes twice. Those in
    /// trouble are placed first, and then the case's `own`.
    pub fn groups(&self, own: Option<&str>, most: usize) -> Vec<Vec<&str>> {
        let mut all: Vec<_> = self.names.iter().collect();
        all.sort_by_key(|(name, _)| (!self.troubled.contains(*name), Some(name.as_str()) != own));
        let mut groups: Vec<(Vec<&str>, BTreeSet<&String>)> = Vec::new();
        for (namespace, names) in all {
            let is_apart = |taken: &BTreeSet<_>| !names.iter().any(|name| taken.contains(name));
            if let Some((members, taken)) = groups.iter_mut().find(|(_, taken)| is_apart(taken)) {
                members.push(namespace);
                taken.extend(names);
            } else if groups.len() < most {
                groups.push((vec![namespace], names.iter().collect()));
            }
        }
        groups.into_iter().map(|(members, _)| members).collect()
    }
}
