//! The facts of a case, read apart where namespaces have a name in common.

use std::collections::BTreeSet;

use inquest_sources::{Index, Kubectl, Scope, Verb};

use super::opening;
use crate::{
    assess::{Finding, assess},
    facts::{Facts, Output},
    read,
    scene::{Object, Scene},
};

/// Each view reads every output again. Copies of a system fail alike, and those in trouble come first.
const MOST_VIEWS: usize = 4;

/// The tools whose answers name no namespace, and so are about the case's own.
const UNSCOPED_TOOLS: [&str; 4] = ["logs", "alerts", "metrics", "topology"];

/// One view for each group of namespaces, or none if the `whole` has no name twice.
pub fn apart(whole: &Facts, index: &Index) -> Vec<Facts> {
    let groups = whole.namespaces.groups(index.namespace.as_deref(), MOST_VIEWS);
    if groups.len() < 2 {
        return Vec::new();
    }
    groups.iter().map(|group| view(whole, index, group)).collect()
}

fn view(whole: &Facts, index: &Index, group: &[&str]) -> Facts {
    let shown: BTreeSet<&str> = group.iter().copied().collect();
    let others = whole.namespaces.all().filter(|namespace| !shown.contains(namespace));
    let hidden: BTreeSet<String> = others.map(Into::into).collect();
    let is_foreign = index.namespace.as_ref().is_some_and(|own| hidden.contains(own));
    // The `logs` tool joins the logs of one name. The commands that printed them stay apart.
    let mut commands = index.entries.iter().filter_map(|entry| Kubectl::parse(&entry.call));
    let has_foreign_logs = commands.any(|command| {
        command.verb == Verb::Logs
            && matches!(&command.scope, Scope::In(namespace) if hidden.contains(namespace))
    });
    let mut facts = opening::facts(index);
    if is_foreign || index.namespace.is_none() {
        facts.namespace = group.first().map(|&first| first.into());
    }
    facts.namespaces.hidden = hidden;
    for Output { call, text } in &whole.outputs {
        let tool = call.split(' ').next().unwrap_or_default();
        let is_muted =
            is_foreign && UNSCOPED_TOOLS.contains(&tool) || has_foreign_logs && tool == "logs";
        // A muted output keeps its place, since a line is cited by it.
        let text = if is_muted { "".into() } else { text.clone() };
        read::read(&mut facts, Output { call: call.clone(), text });
    }
    facts
}

/// The findings of every view. A workload's come from the view that shows its namespace, and say which
/// that is if another has the name too and it is not the case's `own`.
pub fn findings(whole: &Facts, scenes: &[Scene<'_>], own: Option<&str>) -> Vec<Finding> {
    let (mut findings, mut seen) = (Vec::new(), BTreeSet::new());
    for (place, scene) in scenes.iter().enumerate() {
        for mut finding in assess(scene) {
            if let Object::App(name) = &finding.object {
                let homes: Vec<_> = whole.namespaces.holding(name).collect();
                let hidden = &scene.facts.namespaces.hidden;
                match homes.iter().copied().find(|home| !hidden.contains(*home)) {
                    Some(home) if homes.len() > 1 && Some(home) != own => {
                        finding.namespace = Some(home.into());
                    }
                    None if !homes.is_empty() || name.is_empty() && place > 0 => continue,
                    _ => {}
                }
            }
            if seen.insert((finding.cause.name, finding.object.clone(), finding.namespace.clone()))
            {
                findings.push(finding);
            }
        }
    }
    findings
}
