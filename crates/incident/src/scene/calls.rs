//! How to ask for more.

use std::cmp::Reverse;

use super::{Scene, Workload};
use crate::facts::{Pod, Stage};

/// Victims fail alike, so a few workloads are enough to tell what is wrong with many.
const MOST_EXAMINED: usize = 5;

impl<'a> Scene<'a> {
    /// A `kubectl` command in the namespace of the case.
    pub fn kubectl(&self, arguments: &str) -> String {
        in_namespace(arguments, self.facts.namespace.as_deref())
    }

    /// A `kubectl` command in the namespace of a workload.
    pub fn kubectl_on(&self, workload: &Workload<'_>, arguments: &str) -> String {
        let own = workload.pods.iter().find_map(|pod| pod.namespace.as_deref());
        in_namespace(arguments, own.or(self.facts.namespace.as_deref()))
    }

    /// The workloads most worth a closer look among those with a pod in trouble at some stages.
    pub fn troubled(&self, stages: &[Stage]) -> Vec<&Workload<'a>> {
        let at_stage = |w: &&Workload<'a>| stages.iter().any(|&stage| w.stuck_at(stage).is_some());
        let mut troubled: Vec<_> = self.workloads().filter(at_stage).collect();
        // A pod that never started, or a database, is less likely to be another's victim.
        troubled.sort_by_key(|workload| {
            let stage = workload.worst_pod().and_then(Pod::stage);
            (Reverse(workload.health()), stage, !workload.is_database())
        });
        troubled.truncate(MOST_EXAMINED);
        troubled
    }

    /// The calls that describe the worst pod of each of [`Self::troubled`].
    pub fn describe_troubled(&self, stages: &[Stage]) -> Vec<String> {
        self.troubled(stages).into_iter().filter_map(|workload| self.describe(workload)).collect()
    }

    /// The call that describes a workload's worst pod.
    pub fn describe(&self, workload: &Workload<'_>) -> Option<String> {
        let pod = workload.worst_pod().filter(|pod| !pod.name.is_empty())?;
        Some(self.kubectl_on(workload, &format!("describe pods {}", pod.name)))
    }

    /// The call that gives a workload's manifest.
    pub fn manifest(&self, workload: &Workload<'_>) -> String {
        let is_ordinal = |pod: &&Pod| pod.name.rsplit('-').next().is_some_and(|n| n.len() < 4);
        let kind =
            if workload.pods.iter().any(is_ordinal) { "statefulsets" } else { "deployments" };
        self.kubectl_on(workload, &format!("get {kind} {} -o yaml", workload.name))
    }

    /// The calls that read the logs of the workloads that start and then fail.
    pub fn logs_of_troubled(&self) -> Vec<String> {
        let troubled = self.troubled(&[Stage::Running]).into_iter();
        troubled.filter(|w| !w.name.is_empty()).map(|w| format!("logs {}", w.name)).collect()
    }
}

fn in_namespace(arguments: &str, namespace: Option<&str>) -> String {
    let scope = namespace.map(|namespace| format!(" -n {namespace}")).unwrap_or_default();
    format!("kubectl {arguments}{scope}")
}
