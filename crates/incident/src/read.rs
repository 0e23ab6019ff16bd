//! Turns the answer to a call into facts.
//!
//! What `kubectl` printed is known by its shape and not by the command, since a paste may have been
//! cut, filtered or run together with other text.

mod describe;
mod loose;
mod manifest;
mod pod_description;
mod pod_manifest;
mod routes;
mod shell;
mod table;
mod yaml;

use std::sync::Arc;

use inquest_sources::{Dependency, Kubectl, Level, LogGroup, Recency, Scope, Verb, owner};

pub use self::loose::{hinted_in_prose, named_in_prose};
use self::{table::Header, yaml::Tree};
use crate::{
    cite::Line,
    facts::{Facts, Output, Source, Subject},
    names,
};

pub fn read(facts: &mut Facts, output: Output) {
    let (call, text) = (output.call.clone(), Arc::clone(&output.text));
    let lines: Vec<_> = Line::all(facts.outputs.len(), &text).collect();
    facts.outputs.push(output);
    facts.namespaces.of_command = None;
    match call.split(' ').next().unwrap_or_default() {
        "alerts" | "metrics" | "prometheus" => {}
        "logs" => lines.iter().for_each(|line| log_group(facts, line)),
        "topology" => {
            let edge = |line: &Line<'_>| {
                Dependency::parse(line.text).map(|d| line.gives((d.caller, d.callee)))
            };
            facts.calls.extend(lines.iter().filter_map(edge));
        }
        _ if call == "case notes" => notes(facts, &lines),
        // What a filter such as `jq` prints is still about the object that went into it.
        _ => match Kubectl::parse(&call).or_else(|| Kubectl::parse(call.split_once(" | ")?.0)) {
            Some(command) => kubectl(facts, &command, &text, &lines),
            None => command(facts, &call, &text, &lines),
        },
    }
}

fn command(facts: &mut Facts, call: &str, text: &str, lines: &[Line<'_>]) {
    let (units, messages) = (facts.units.len(), facts.messages.len());
    let host = shell::read(facts, call, lines);
    by_shape(facts, host.as_ref(), text, lines);
    routes::read(facts, lines);
    // The status of a unit ends with its last lines, however old. One that runs has outlived them.
    if facts.units[units..].iter().map(|unit| unit.running.value).min() == Some(true) {
        facts.messages[messages..].iter_mut().for_each(|message| message.source = Source::OldLog);
    }
}

fn kubectl(facts: &mut Facts, command: &Kubectl, text: &str, lines: &[Line<'_>]) {
    if let Scope::In(namespace) = &command.scope {
        facts.namespace.get_or_insert_with(|| namespace.clone());
        facts.namespaces.of_command = Some(namespace.clone());
    }
    if !facts.namespaces.enter(None) {
        // A table can still have rows that state another namespace.
        if command.verb == Verb::Get {
            by_shape(facts, None, text, lines);
        }
        return;
    }
    let called =
        command.kind().zip(command.name()).and_then(|(kind, name)| Subject::of(kind, name));
    if let Some(Subject::Pod(_) | Subject::Workload(_)) = called {
        facts.last_named.clone_from(&called);
    }
    if let Some(workload) = selected(command) {
        facts.hinted = Some(workload.into());
    }
    if command.verb == Verb::Logs {
        for line in lines.iter().filter(|line| !line.text.is_empty()) {
            // Why `kubectl` could not get the log is Kubernetes' word, and not the program's.
            let source = if line.text.starts_with("Error from server") {
                Source::Cluster
            } else {
                Source::Log
            };
            facts.record(called.clone(), line.at, source);
        }
    } else {
        by_shape(facts, called.as_ref(), text, lines);
    }
}

/// The workload that a command's selector points to, by the labels that usually hold its name.
fn selected(command: &Kubectl) -> Option<&str> {
    const KEYS: [&str; 5] =
        ["app", "app.kubernetes.io/name", "k8s-app", "job-name", "involvedObject.name"];
    let terms = command.selector.iter().chain(&command.field_selector).flat_map(|s| s.split(','));
    let (_, name) =
        terms.filter_map(|term| term.split_once('=')).find(|(key, _)| KEYS.contains(key))?;
    names::is_name(name).then(|| owner::workload_of_pod(name))
}

/// Of what is merely information, only the port that a program listens on is of use.
fn log_group(facts: &mut Facts, line: &Line<'_>) {
    let service = line.text.split(' ').next().unwrap_or_default();
    let source = match LogGroup::parse(line.text) {
        Some(group) if group.level == Level::Info && !group.message.contains("isten") => return,
        Some(group) if group.recency == Recency::Old => Source::OldLog,
        Some(_) => Source::Log,
        None if line.text[service.len()..].starts_with(" last") => Source::Log,
        None => return,
    };
    let is_host = facts.hosts.contains(service);
    let about = match owner::deployment_of(service) {
        _ if is_host => Subject::Node(service.into()),
        Some(_) => Subject::Pod(service.into()),
        None => Subject::Workload(service.into()),
    };
    facts.record(Some(about), line.at, source);
}

fn notes(facts: &mut Facts, lines: &[Line<'_>]) {
    for line in lines.iter().filter(|line| !line.text.is_empty()) {
        let about = named_in_prose(line.text);
        facts.last_named = about.clone().or(facts.last_named.take());
        facts.hinted = facts.hinted.take().or_else(|| hinted_in_prose(line.text).map(Into::into));
        facts.record(about, line.at, Source::Notes);
    }
}

/// Splits a text into documents, descriptions, rows and loose lines. `called` is the object that
/// the command named.
fn by_shape(facts: &mut Facts, called: Option<&Subject>, text: &str, lines: &[Line<'_>]) {
    let (mut next, mut header) = (0, None);
    while let Some(rest @ [line, ..]) = lines.get(next..) {
        next += if let Some(block @ [first, .., last]) = document(rest) {
            let source = &text[first.at.start - first.indent..last.at.end];
            let object = Tree::parse(source, block);
            object.iter().for_each(|object| manifest::read(facts, object, block));
            let parsed = object.as_ref().map_or(first.at.start, Tree::end);
            loose::report_statuses(facts, &block[block.partition_point(|l| l.at.start < parsed)..]);
            block.len()
        } else if let Some(block) = description(rest) {
            describe::read(facts, block, called);
            block.len()
        } else {
            if line.text.is_empty() {
                header = None;
            } else if let Some(new) = Header::parse(line) {
                header = Some(new);
            } else if !table::read_row(facts, header, *line) {
                loose::report(facts, called, *line);
            }
            1
        };
    }
}

/// The YAML or JSON document that these lines begin with.
fn document<'l, 'a>(lines: &'l [Line<'a>]) -> Option<&'l [Line<'a>]> {
    const OPENERS: [&str; 6] = ["apiVersion", "kind", "metadata", "spec", "status", "containers"];
    let (first, rest) = lines.split_first()?;
    let is_inside = |line: &Line<'_>| line.text.is_empty() || line.indent > first.indent;
    let length = if first.text == "{" {
        rest.iter().position(|line| !is_inside(line)).map_or(rest.len(), |close| close + 1)
    } else {
        first.field().filter(|(key, _)| OPENERS.contains(key))?;
        let is_key = |key: &str| key.starts_with(char::is_lowercase) && !key.contains(' ');
        let continues = |line: &&Line<'_>| {
            is_inside(line)
                || line.text.starts_with("- ")
                || line.field().is_some_and(|(key, _)| is_key(key))
        };
        rest.iter().take_while(continues).count()
    };
    Some(&lines[..=length])
}

/// The description, or the part of one, that these lines begin with.
fn description<'l, 'a>(lines: &'l [Line<'a>]) -> Option<&'l [Line<'a>]> {
    const OPENERS: [&str; 24] = [
        "Name",
        "Namespace",
        "Node",
        "Status",
        "Controlled By",
        "Init Containers",
        "Containers",
        "Container ID",
        "Image",
        "Port",
        "Ports",
        "State",
        "Last State",
        "Exit Code",
        "Limits",
        "Liveness",
        "Readiness",
        "Environment",
        "Mounts",
        "Conditions",
        "Volumes",
        "Node-Selectors",
        "Taints",
        "Events",
    ];
    let (first, rest) = lines.split_first()?;
    // One that has lost its line breaks is only a message.
    first.field().filter(|(key, value)| OPENERS.contains(key) && !value.contains(" Warning "))?;
    // A ConfigMap's data and a quota's table are not indented, and run to the next object.
    let mut is_free_form = false;
    let mut has_ended = first.text.starts_with("Events:");
    let continues = |line: &&Line<'_>| {
        if line.text.is_empty() || line.indent > first.indent {
            return true;
        }
        let key = line.field().map(|(key, _)| key).filter(|key| key.split(' ').count() <= 4);
        is_free_form |= line.text == "Data" || describe::is_quota_header(line);
        let is_error = key.is_some_and(|key| {
            key.to_ascii_lowercase().contains("error") || key.contains("Warning")
        });
        let is_elision = line.text.chars().all(|c| ".…[]()<> ".contains(c));
        let goes_on = !has_ended
            && key != Some("Name")
            && (is_free_form || is_elision || key.is_some() && !is_error);
        has_ended = key == Some("Events");
        goes_on
    };
    Some(&lines[..=rest.iter().take_while(continues).count()])
}
