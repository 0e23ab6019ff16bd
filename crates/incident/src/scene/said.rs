//! A message, with who it is about and whether it still holds.

use inquest_sources::owner;

use super::{Scene, Workload};
use crate::{
    cite::Cite,
    facts::{Facts, Health, Message, Pod, Source, Stage},
    phrase,
};

#[derive(Clone, Copy, Debug)]
pub struct Said<'a> {
    pub text: &'a str,
    pub lower: &'a str,
    pub at: Cite,
    pub source: Source,
    /// `None` if it is about a node, and empty if nothing names the workload.
    pub workload: Option<&'a str>,
    pub pod: Option<&'a str>,
    /// The node that it is about, or that its pod runs on.
    pub node: Option<&'a str>,
}

impl<'a> Said<'a> {
    pub(super) fn new(facts: &'a Facts, message: &'a Message) -> Self {
        let Message { at, source, ref lower, .. } = *message;
        Self { text: facts.text(at), lower, at, source, workload: None, pod: None, node: None }
    }

    /// Whether it holds any of the [phrases](crate::phrase).
    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| phrase::holds(self.lower, phrase))
    }

    pub fn is_logged(&self) -> bool {
        matches!(self.source, Source::Log | Source::OldLog)
    }

    /// The stage that it seems to speak of.
    pub(super) fn stage(&self) -> Stage {
        if self.says(&["schedul", "nodes are available", "claim"]) {
            Stage::Scheduling
        } else if self.says(&["image", "mount", "sandbox", "secret", "configmap"]) {
            Stage::Starting
        } else {
            Stage::Running
        }
    }
}

/// Whether a message says anything about the present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Current,
    /// It may be old, or hearsay.
    Doubtful,
    /// This line shows that its object has recovered.
    Stale(Cite),
}

/// The last events that show how far a pod has come. Events are listed in order of time, and a paste
/// often has them without the pod's status.
#[derive(Debug, Default)]
pub(super) struct Progress {
    scheduled: Option<Cite>,
    /// The kubelet turns to images once the network and the volumes are set up.
    set_up: Option<Cite>,
    started: Option<Cite>,
    /// The last event that complains of anything.
    troubled: Option<Cite>,
}

impl Progress {
    pub(super) fn note(&mut self, said: &Said<'_>) {
        if said.text.contains("Warning") || said.text.contains("BackOff") {
            self.troubled = Some(said.at);
        }
        if said.source != Source::Cluster || !said.text.contains("Normal") {
            return;
        }
        if said.says(&["successfully assigned"]) {
            self.scheduled = Some(said.at);
        } else if said.says(&["pulling image", "pulled image", "already present on machine"]) {
            self.set_up = Some(said.at);
        } else if said.says(&["started container", "container started"]) {
            self.started = Some(said.at);
        }
    }

    /// The event that shows the pod to have got past what a message complains of.
    fn past(&self, said: &Said<'_>, stage: Stage) -> Option<Cite> {
        let later = |at: &Cite| at.output == said.at.output && at.start > said.at.start;
        match stage {
            Stage::Scheduling => {
                // The scheduler's events can lack a time, and then sort anywhere. A pod is scheduled
                // once, so the order matters only for a name that a later pod can have again.
                let is_unique = said.pod.and_then(owner::deployment_of).is_some();
                let counts = |at: &Cite| later(at) || is_unique && at.output == said.at.output;
                [self.scheduled, self.set_up, self.started].into_iter().flatten().find(counts)
            }
            Stage::Starting if said.says(&["mountvolume", "attach", "sandbox"]) => {
                self.set_up.filter(later).or(self.started.filter(later))
            }
            _ => None,
        }
    }

    /// The start of a container, if it follows a warning and no complaint follows it.
    fn last_word(&self, said: &Said<'_>) -> Option<Cite> {
        let is_warning = said.text.contains("Warning") && said.pod.is_some();
        let is_last = |at: &Cite| at.output == said.at.output && Some(*at) > self.troubled;
        self.started.filter(|at| is_warning && is_last(at))
    }
}

impl Scene<'_> {
    /// The standing of a message as a sign of trouble at one stage of a pod's life.
    pub fn standing(&self, said: &Said<'_>, stage: Stage) -> Standing {
        let standing = match (said.workload, stage) {
            (None, _) => self.standing_of_node(said),
            (Some(workload), Stage::Admission) => self.standing_of_controller(workload),
            (Some(workload), _) => {
                let progress = self.progress.get(&(said.workload, said.pod));
                // What started may be another container of the pod, so a status says more.
                let has_no_status = self.workload(workload).is_none_or(|w| w.status().is_none());
                let started = progress.filter(|_| stage == Stage::Starting && has_no_status);
                let past = progress.and_then(|progress| progress.past(said, stage));
                let past = past.or_else(|| started?.last_word(said));
                past.map_or_else(|| self.standing_of_pods(said, workload, stage), Standing::Stale)
            }
        };
        match (standing, said.source) {
            (Standing::Current, Source::Notes | Source::OldLog) => Standing::Doubtful,
            _ => standing,
        }
    }

    /// Whether a message may still be a sign of trouble at a stage.
    pub fn holds(&self, said: &Said<'_>, stage: Stage) -> bool {
        !matches!(self.standing(said, stage), Standing::Stale(_))
    }

    /// A node's conditions are always current. Its events are history.
    fn standing_of_node(&self, said: &Said<'_>) -> Standing {
        let is_event = said.text.contains("Normal") || said.text.contains("Warning");
        let up = said.node.and_then(|node| self.facts.nodes.get(node)?.up());
        up.filter(|_| is_event).map_or(Standing::Current, Standing::Stale)
    }

    fn standing_of_controller(&self, workload: &str) -> Standing {
        let Some(workload) = self.workload(workload) else { return Standing::Current };
        match workload.replicas.and_then(|replicas| Some((replicas.lacks_pods()?, replicas.at))) {
            Some((false, at)) => Standing::Stale(at),
            None if workload.pods.iter().any(|pod| pod.listed) => Standing::Doubtful,
            _ => Standing::Current,
        }
    }

    fn standing_of_pods(&self, said: &Said<'_>, workload: &str, stage: Stage) -> Standing {
        let own = said.pod.and_then(|pod| self.facts.pods.get(pod));
        let own = own.filter(|pod| pod.stage().is_some());
        let all = self.workload(workload).into_iter().flat_map(Workload::typical_pods).copied();
        let pods: Vec<&Pod> = match own {
            Some(pod) => vec![pod],
            None => all.filter(|pod| pod.stage().is_some()).collect(),
        };
        let short_of_it: Vec<_> = pods.iter().filter(|pod| pod.stage() <= Some(stage)).collect();
        let passed =
            pods.first().and_then(|pod| pod.status.as_ref()).filter(|_| short_of_it.is_empty());
        let is_gone = said.pod.is_some() && own.is_none() && pods.iter().any(|pod| pod.listed);
        let recovered =
            |pod: &&&Pod| stage != Stage::Serving && pod.health() == Some(Health::Restarted);
        match passed {
            Some(status) => Standing::Stale(status.at),
            None if is_gone || !pods.is_empty() && short_of_it.iter().all(recovered) => {
                Standing::Doubtful
            }
            None => Standing::Current,
        }
    }
}
