//! Groups the lines of one log in a single pass. Only the first line of a pattern is parsed.

use std::collections::VecDeque;

use foldhash::HashMap;
use jiff::Timestamp;

use super::{
    Level, LogGroup, Recency,
    entry::Entry,
    pattern::{pattern, repeats},
    trouble::tells_of_trouble,
};

/// Past this many patterns, only lines that tell of trouble get a group. It bounds memory and time
/// on a log whose lines are all different.
const MAX_PATTERNS: usize = 20_000;

/// Past this many, none does.
const MAX_TROUBLE_PATTERNS: usize = 40_000;

/// The time is read on each of this many first lines, and then on one line in [`TIME_STRIDE`].
const TIMED_LINES: u64 = 2_000;
const TIME_STRIDE: u64 = 256;

/// How many of a log's last lines are kept: enough for the end of a stack trace.
const LAST_LINES: usize = 8;

/// What a log comes to.
#[derive(Clone, Debug, Default)]
pub(super) struct Digest {
    pub groups: Vec<LogGroup>,
    pub lines: u64,
    /// Lines that tell of trouble and got no group.
    pub ungrouped: u64,
    pub last: Vec<String>,
    /// A time that names two days, where it kept new lines from being told from old ones.
    pub ambiguous_time: Option<String>,
}

struct Group {
    level: Level,
    message: String,
    count: u64,
    first_line: u64,
    last_line: u64,
}

#[derive(Default)]
pub(super) struct Scan {
    started_at: Option<Timestamp>,
    groups: Vec<Group>,
    /// From the pattern of a raw line, and from that of its message, to their group.
    by_line: HashMap<u64, usize>,
    by_message: HashMap<(Level, u64), usize>,
    lines: u64,
    ungrouped: u64,
    latest_group: Option<usize>,
    /// The first lines that were logged before the trouble began, and once it had.
    first_before: Option<u64>,
    first_after: Option<u64>,
    ambiguous_time: Option<String>,
    last: VecDeque<Vec<u8>>,
}

impl Scan {
    pub fn new(started_at: Option<Timestamp>) -> Self {
        Self { started_at, ..Self::default() }
    }

    pub fn read(&mut self, line: &[u8]) {
        let line = line.trim_ascii();
        if line.is_empty() {
            return;
        }
        if let Some((count, group)) = repeats(line).zip(self.latest_group) {
            self.lines = self.lines.saturating_add(count);
            return self.count(group, count);
        }
        self.lines = self.lines.saturating_add(1);
        self.remember(line);
        let key = pattern(line);
        self.latest_group = self.by_line.get(&key).copied().or_else(|| self.admit(key, line));
        if let Some(group) = self.latest_group {
            self.count(group, 1);
        }
        let is_sampled = self.lines <= TIMED_LINES || self.lines.is_multiple_of(TIME_STRIDE);
        if is_sampled
            && self.started_at.is_some()
            && self.first_before.and(self.first_after).is_none()
        {
            self.note_time(&Entry::parse(line));
        }
    }

    fn count(&mut self, group: usize, lines: u64) {
        let group = &mut self.groups[group];
        group.count = group.count.saturating_add(lines);
        group.last_line = self.lines;
    }

    fn remember(&mut self, line: &[u8]) {
        let oldest = (self.last.len() == LAST_LINES).then(|| self.last.pop_front()).flatten();
        let mut buffer = oldest.unwrap_or_default();
        line.clone_into(&mut buffer);
        self.last.push_back(buffer);
    }

    fn note_time(&mut self, entry: &Entry) {
        if self.started_at.is_some() && self.ambiguous_time.is_none() {
            self.ambiguous_time.clone_from(&entry.ambiguous_time);
        }
        if let Some((time, started_at)) = entry.time.zip(self.started_at) {
            let first =
                if time < started_at { &mut self.first_before } else { &mut self.first_after };
            first.get_or_insert(self.lines);
        }
    }

    /// Finds or makes the group of a line whose pattern is new.
    fn admit(&mut self, key: u64, line: &[u8]) -> Option<usize> {
        if self.by_line.len() >= MAX_PATTERNS {
            if !tells_of_trouble(line) {
                return None;
            }
            if self.by_line.len() >= MAX_TROUBLE_PATTERNS {
                self.ungrouped += 1;
                return None;
            }
        }
        let entry = Entry::parse(line);
        self.note_time(&entry);
        let (level, message) = (entry.level(), entry.message());
        let group =
            *self.by_message.entry((level, pattern(message.as_bytes()))).or_insert_with(|| {
                let (first_line, last_line) = (self.lines, self.lines);
                self.groups.push(Group { level, message, count: 0, first_line, last_line });
                self.groups.len() - 1
            });
        self.by_line.insert(key, group);
        Some(group)
    }

    fn recency(&self, group: &Group) -> Recency {
        let Group { first_line, last_line, .. } = *group;
        // The few days that can be read would pass for the whole of such a log.
        let firsts = Some((self.first_before, self.first_after));
        let (is_new, is_old) =
            match firsts.filter(|_| self.ambiguous_time.is_none()).unwrap_or_default() {
                (Some(before), Some(after)) if before < after => {
                    (first_line >= after, last_line < after)
                }
                // Grafana exports the newest line first.
                (Some(before), Some(_)) => (last_line < before, first_line >= before),
                (Some(_), None) => (false, true),
                (None, Some(_)) => (true, false),
                // With no clock, only what looks like the noise of starting up is old.
                (None, None) => (first_line > self.lines / 2, last_line < self.lines / 10),
            };
        match (is_new, is_old) {
            (true, _) => Recency::New,
            (_, true) => Recency::Old,
            _ => Recency::Ongoing,
        }
    }

    pub fn finish(mut self, service: &str, previous: bool) -> Digest {
        let groups = std::mem::take(&mut self.groups).into_iter().map(|group| LogGroup {
            service: service.to_owned(),
            level: group.level,
            count: group.count,
            recency: self.recency(&group),
            previous,
            message: group.message,
        });
        Digest {
            groups: groups.collect(),
            lines: self.lines,
            ungrouped: self.ungrouped,
            last: self.last.iter().map(|line| Entry::parse(line).message()).collect(),
            ambiguous_time: self.ambiguous_time,
        }
    }
}
