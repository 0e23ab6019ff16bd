//! Machines, and the services that run on them.

use super::Labels;
use crate::cite::{Cite, Cited};

#[derive(Debug, Default)]
pub struct Node {
    pub ready: Option<Cited<bool>>,
    pub cordoned: Option<Cite>,
    pub control_plane: bool,
    pub labels: Option<Cited<Labels>>,
}

impl Node {
    /// The line that shows the node not to be ready.
    pub fn down(&self) -> Option<Cite> {
        self.ready.as_ref().filter(|ready| !ready.value).map(|ready| ready.at)
    }

    /// The line that shows the node to be ready.
    pub fn up(&self) -> Option<Cite> {
        self.ready.as_ref().filter(|ready| ready.value).map(|ready| ready.at)
    }

    pub fn label(&mut self, labels: Cited<Labels>) {
        self.control_plane |= labels.value.iter().any(|(key, value)| {
            let role = key.strip_prefix("node-role.kubernetes.io/");
            let role = role.or((key == "kubernetes.io/role").then_some(value));
            matches!(role, Some("master" | "control-plane" | "controlplane"))
        });
        self.labels = Some(labels);
    }
}

/// A systemd unit, as `systemctl status` shows it.
#[derive(Debug)]
pub struct Unit {
    pub host: Option<String>,
    /// Without `.service`.
    pub name: String,
    pub running: Cited<bool>,
}
