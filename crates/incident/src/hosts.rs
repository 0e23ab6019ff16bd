//! What the commands and logs of plain machines say: no Kubernetes is needed for any of it.

mod gauges;
mod postgres;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use inquest_sources::{LogGroup, Recency};

pub use self::{
    gauges::{Gauges, Usage},
    postgres::Postgres,
};
use crate::{
    cite::{Cite, Cited, Line},
    facts::Facts,
    phrase,
    scene::Object,
};

/// The programs whose output is read here.
const PROGRAMS: [&str; 23] = [
    "df",
    "free",
    "uptime",
    "top",
    "nproc",
    "lscpu",
    "cat",
    "sysctl",
    "dmesg",
    "journalctl",
    "tail",
    "grep",
    "systemctl",
    "ss",
    "netstat",
    "dig",
    "nslookup",
    "host",
    "getent",
    "psql",
    "mount",
    "findmnt",
    "postgres",
];

/// The tools whose answers are about something else.
const OTHER_TOOLS: [&str; 5] = ["kubectl", "metrics", "topology", "alerts", "references"];

/// The hosts of a case. A host that nothing names has the empty name.
#[derive(Default)]
pub struct Hosts {
    pub gauges: BTreeMap<String, Gauges>,
    pub postgres: Postgres,
    /// The host of each lookup that found nothing, and does not say why.
    pub unresolved: Vec<Cited<String>>,
    remarks: Vec<Remark>,
}

/// A line that a command printed or a program logged.
pub struct Remark {
    /// `None` for a line of a log, which does not say where it was written.
    host: Option<String>,
    /// The unit or program that it is of; empty if that is not known.
    pub program: String,
    pub lower: String,
    pub at: Cite,
}

impl Hosts {
    pub fn new(facts: &Facts) -> Self {
        let mut hosts = Self::default();
        // Where there are pods, logs and loose lines are theirs, and the causes of pods read them.
        let has_pods = facts.pods.values().any(|pod| !pod.name.is_empty() || pod.status.is_some());
        for (index, output) in facts.outputs.iter().enumerate() {
            let (host, command) = on_host(&output.call);
            let lines = || Line::all(index, &output.text);
            match command.split(' ').next().unwrap_or_default() {
                "logs" if !has_pods => hosts.remarks.extend(lines().filter_map(Remark::logged)),
                tool if OTHER_TOOLS.contains(&tool) || tool == "logs" => {}
                "getent" => {
                    let answer = lines().next().filter(|line| line.text == "(no output)");
                    hosts
                        .unresolved
                        .extend(answer.map(|line| line.gives(host.unwrap_or_default().to_owned())));
                }
                "postgres" => lines().for_each(|line| hosts.postgres.read_summary(&line)),
                tool => {
                    let lines: Vec<Line> = lines().collect();
                    hosts
                        .gauges
                        .entry(host.unwrap_or_default().to_owned())
                        .or_default()
                        .read(command, &lines);
                    hosts.postgres.read(command, &lines);
                    if tool != "case" || !has_pods {
                        hosts.read_remarks(host, command, &lines);
                    }
                }
            }
        }
        hosts
    }

    fn read_remarks(&mut self, host: Option<&str>, command: &str, lines: &[Line]) {
        let mut subject = program_of_command(command).unwrap_or_default();
        for line in lines {
            // `systemctl status` heads each unit with `● nginx.service - A web server`.
            subject =
                line.text.split_once(".service - ").map_or(subject, |(unit, _)| last_word(unit));
            let program = program_of_line(line.text).unwrap_or(subject).to_owned();
            self.remarks.push(Remark {
                host: host.map(str::to_owned),
                program,
                lower: line.text.to_lowercase(),
                at: line.at,
            });
        }
    }

    /// The lines that hold any of the [phrases](crate::phrase).
    pub fn saying<'s>(&'s self, phrases: &'s [&str]) -> impl Iterator<Item = &'s Remark> {
        self.remarks.iter().filter(move |remark| remark.says(phrases))
    }

    /// The first such line that may be from a host.
    pub fn said_on(&self, host: &str, phrases: &[&str]) -> Option<Cite> {
        let is_from = |remark: &&Remark| remark.host.as_deref().is_none_or(|own| own == host);
        self.saying(phrases).find(is_from).map(|remark| remark.at)
    }

    /// The host that a line is from, or else the only one.
    pub fn host_of(&self, remark: &Remark) -> Object {
        let mut named = self.gauges.keys().map(String::as_str).filter(|host| !host.is_empty());
        let only = named.next().filter(|_| named.next().is_none());
        Object::Node(remark.host.as_deref().or(only).unwrap_or_default().into())
    }
}

impl Remark {
    /// What a program said before the incident as well is no sign of it.
    fn logged(line: Line) -> Option<Self> {
        let group = LogGroup::parse(line.text).filter(|group| group.recency != Recency::Old)?;
        let program = program_of_line(&group.message).unwrap_or(&group.service).to_owned();
        Some(Self { host: None, program, lower: line.text.to_lowercase(), at: line.at })
    }

    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| phrase::holds(&self.lower, phrase))
    }

    pub fn app(&self) -> Object {
        Object::App(self.program.clone())
    }
}

/// Whether a call is a command whose output is read here.
pub fn is_host_command(call: &str) -> bool {
    let program = on_host(call).1.split(' ').next().unwrap_or_default();
    PROGRAMS.contains(&program)
}

fn on_host(call: &str) -> (Option<&str>, &str) {
    let remote = call.strip_prefix("ssh ").and_then(|rest| rest.split_once(' '));
    remote.map_or((None, call), |(host, command)| (Some(host), command))
}

fn last_word(text: &str) -> &str {
    text.rsplit([' ', '\'', '"']).next().unwrap_or_default()
}

/// The unit of `journalctl -u UNIT` or `systemctl status UNIT`, or the name of a log file.
fn program_of_command(command: &str) -> Option<&str> {
    let mut words =
        command.split(' ').skip_while(|word| !["-u", "--unit", "status"].contains(word));
    words.nth(1).or_else(|| {
        let mut path = command.split(' ').find_map(|word| word.strip_suffix(".log"))?.rsplit('/');
        path.find(|part| !["error", "access", "current"].contains(part))
    })
}

/// The unit that a line is about, or the `nginx` of syslog's `nginx[812]:`.
fn program_of_line(line: &str) -> Option<&str> {
    let is_name = |name: &&str| {
        name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || "-_.@".contains(c))
    };
    let unit = || line.split_once(".service").map(|(before, _)| last_word(before)).filter(is_name);
    let tag = line.split(' ').find_map(|word| Some(word.strip_suffix("]:")?.split_once('[')?.0));
    tag.filter(|tag| is_name(tag) && *tag != "systemd").or_else(unit)
}
