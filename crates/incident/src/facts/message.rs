//! Free text about an object: an event, a condition, a container's state or a line of a log.

use inquest_sources::owner;

use crate::{cite::Cite, names};

/// What a message or a spec is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Pod(String),
    Workload(String),
    Node(String),
    Claim(String),
}

impl Subject {
    /// The subject that `kubectl` calls by a kind, in any of its spellings, and a name.
    pub fn of(kind: &str, name: &str) -> Option<Self> {
        let kind = kind.split('.').next()?.to_ascii_lowercase();
        let subject = match kind.as_str() {
            "pod" | "pods" | "po" => Self::Pod(name.into()),
            "replicaset" | "replicasets" | "rs" | "job" | "jobs" => {
                Self::Workload(owner::workload_of_set(name).into())
            }
            "deployment"
            | "deployments"
            | "deploy"
            | "statefulset"
            | "statefulsets"
            | "sts"
            | "daemonset"
            | "daemonsets"
            | "ds"
            | "cronjob"
            | "cronjobs"
            | "replicationcontroller"
            | "replicationcontrollers" => Self::Workload(name.into()),
            "node" | "nodes" => Self::Node(name.into()),
            "persistentvolumeclaim" | "persistentvolumeclaims" | "pvc" => Self::Claim(name.into()),
            _ => return None,
        };
        names::is_name(name).then_some(subject)
    }
}

#[derive(Clone, Debug)]
pub struct Message {
    /// What the output says that it is about.
    pub about: Option<Subject>,
    /// What was named last before it.
    pub near: Option<Subject>,
    pub at: Cite,
    /// The text in lower case, in which phrases are looked for.
    pub lower: String,
    pub source: Source,
}

/// Who said it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Kubernetes, or a program whose output was pasted with no command.
    Cluster,
    /// A program, in its log.
    Log,
    /// A program, in its log, and only before the incident.
    OldLog,
    /// The person who pasted the output.
    Notes,
}
