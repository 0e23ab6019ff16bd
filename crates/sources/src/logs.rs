//! Logs: repeated lines are grouped, and what is new is ranked first.

mod entry;
mod group;
mod lines;
mod pattern;
mod scan;
mod summary;
mod tail;
#[cfg(test)]
mod tests;
mod tool;
mod trouble;

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use aho_corasick::AhoCorasick;
pub use group::{Level, LogGroup, Recency};
use jiff::Timestamp;
pub(crate) use tail::last_lines;
pub(crate) use tool::{LogsTool, Query};

use self::{scan::Scan, summary::Summary, tail::Tail};
use crate::{
    Case, CaseError, CaseFile, Output, Status, Verb,
    owner::{is_surely_pod, workload_of_pod},
    recorded::{FRAGMENT, Recording, log_source},
    shell,
};

/// A pasted fragment of this many lines is too long to read, so it is taken for a log as well.
const LONG_FRAGMENT_LINES: usize = 200;

/// A case's logs by service. Each service's are scanned once, when they are first asked for.
#[derive(Default)]
pub(crate) struct Logs {
    started_at: Option<Timestamp>,
    services: BTreeMap<String, Service>,
}

#[derive(Default)]
struct Service {
    logs: Vec<Log>,
    summary: OnceLock<Summary>,
}

struct Log {
    /// Whether it is the log of the container before the last restart.
    previous: bool,
    source: Source,
}

enum Source {
    File(CaseFile),
    Text(Arc<str>),
    /// Why a live log could not be fetched.
    Failed(String),
}

impl Logs {
    pub fn of(case: &Case) -> Self {
        let mut logs = Self { started_at: case.manifest().started_at, ..Self::default() };
        for file in case.files_under("logs") {
            let (service, previous) = service_of_path(file.path());
            logs.add(service, previous, Source::File(file.clone()));
        }
        for recording in case.recordings().iter().filter(|r| r.output.status != Status::Failed) {
            if let Some((service, previous)) = service_of_recording(recording) {
                logs.add_output(service, previous, &recording.output);
            }
        }
        logs
    }

    pub fn add_output(&mut self, service: &str, previous: bool, output: &Output) {
        let source = match output.status {
            Status::Failed => Source::Failed(crate::text::one_line(&output.text)),
            Status::Empty => Source::Text("".into()),
            Status::Ok | Status::Truncated => Source::Text(output.text.as_str().into()),
        };
        self.add(service, previous, source);
    }

    fn add(&mut self, service: &str, previous: bool, source: Source) {
        // A name is one word of the tool's lines.
        let name = service.replace(|c: char| c.is_whitespace() || c == ':', "-");
        self.services.entry(name).or_default().logs.push(Log { previous, source });
    }

    pub fn services(&self) -> impl Iterator<Item = &str> {
        self.services.keys().map(String::as_str)
    }

    pub fn has_files(&self, service: &str, previous: bool) -> bool {
        let mut logs = self.services.get(service).into_iter().flat_map(|service| &service.logs);
        logs.any(|log| log.previous == previous && matches!(log.source, Source::File(_)))
    }

    /// The end of a service's log files, as they are.
    pub fn tail(&self, service: &str, previous: bool, lines: Option<usize>) -> Output {
        let mut tail = Tail::new(lines);
        let logs = self.services.get(service).into_iter().flat_map(|service| &service.logs);
        for log in logs.filter(|log| log.previous == previous) {
            if let Err(error) = log.each_line(&mut |line| tail.push(line)) {
                return Output::failed(error);
            }
        }
        tail.finish(Status::Ok)
    }

    /// Of the lines that hold `text`, if that is given, and of only the previous container, if so.
    fn summarise(&self, name: &str, text: Option<&AhoCorasick>, only_previous: bool) -> Summary {
        let mut summary = Summary::new(name);
        let logs = self.services.get(name).into_iter().flat_map(|service| &service.logs);
        for log in logs.filter(|log| log.previous || !only_previous) {
            let mut scan = Scan::new(self.started_at);
            let read = log.each_line(&mut |line| {
                if text.is_none_or(|text| text.is_match(line)) {
                    scan.read(line);
                }
            });
            summary.add(scan.finish(name, log.previous), log.previous);
            if let Err(error) = read {
                summary.add_unreadable(error);
            }
        }
        summary
    }

    fn summary(&self, name: &str) -> Option<&Summary> {
        Some(self.services.get(name)?.summary.get_or_init(|| self.summarise(name, None, false)))
    }
}

impl Log {
    fn each_line(&self, each: &mut dyn FnMut(&[u8])) -> Result<(), String> {
        match &self.source {
            // The path inside the case, so that the output is the same wherever the case lies.
            Source::File(file) => lines::of_file(file, each)
                .map_err(|error| CaseError { file: file.path().to_owned(), ..error }.to_string()),
            Source::Text(text) => {
                text.lines().for_each(|line| each(line.as_bytes()));
                Ok(())
            }
            Source::Failed(why) => Err(why.clone()),
        }
    }
}

/// `logs/NAME.log`, `logs/NAME.previous.log`, `logs/NAME.log.1` or `logs/NAME/….log`.
fn service_of_path(path: &str) -> (&str, bool) {
    let path = path.strip_prefix("logs/").unwrap_or(path);
    let previous = path.rsplit('/').next().is_some_and(|name| name.contains("previous"));
    if let Some((directory, _)) = path.split_once('/') {
        return (directory, previous);
    }
    let endings = ["log", "txt", "json", "jsonl", "ndjson", "csv", "previous"];
    let mut name = path.split_once(".log").map_or(path, |(name, _)| name);
    while let Some((stem, _)) =
        name.rsplit_once('.').filter(|(_, ending)| endings.contains(&&*ending.to_ascii_lowercase()))
    {
        name = stem;
    }
    let name = name.trim_end_matches("-previous");
    (if is_surely_pod(name) { workload_of_pod(name) } else { name }, previous)
}

fn service_of_recording(recording: &Recording) -> Option<(&str, bool)> {
    if let Some(command) = &recording.kubectl {
        return Some((log_source(command)?, command.previous))
            .filter(|_| command.verb == Verb::Logs);
    }
    if recording.call.starts_with(FRAGMENT) {
        return recording.output.text.lines().nth(LONG_FRAGMENT_LINES).map(|_| ("pasted", false));
    }
    service_of_command(&recording.call).map(|service| (service, false))
}

/// Whose log a host's command prints: a unit's, a file's, or the host's own.
pub(crate) fn service_of_command(call: &str) -> Option<&str> {
    let (host, command) = shell::remote(call);
    let words: Vec<&str> = command.split(' ').collect();
    let unit = words.windows(2).find(|pair| {
        pair[0] == "--unit"
            || pair[0].starts_with('-') && !pair[0].starts_with("--") && pair[0].ends_with('u')
    });
    match *words.first()? {
        "journalctl" | "dmesg" => Some(unit.map(|pair| pair[1]).or(host).unwrap_or("host")),
        "tail" | "cat" => {
            words.iter().find_map(|word| word.rsplit('/').next()?.strip_suffix(".log"))
        }
        _ => None,
    }
}
