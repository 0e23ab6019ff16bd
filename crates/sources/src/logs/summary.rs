//! All logs of one service, ranked.

use std::{cmp::Reverse, collections::HashMap};

use super::{Level, LogGroup, Recency, pattern::pattern, scan::Digest};
use crate::{Output, Status};

/// How many groups of trouble and of information a summary keeps.
const KEPT_TROUBLE: usize = 80;
const KEPT_INFO: usize = 20;

/// How many groups of trouble the overview shows for a service: a nested exception has about six.
const OVERVIEW_GROUPS: usize = 10;

#[derive(Clone, Debug, Default)]
pub(super) struct Summary {
    service: String,
    groups: Vec<LogGroup>,
    lines: u64,
    errors: u64,
    warnings: u64,
    /// Whether any trouble is missing from `groups`.
    is_partial: bool,
    last: Vec<String>,
    unreadable: Vec<String>,
}

impl Summary {
    pub fn new(service: &str) -> Self {
        Self { service: service.to_owned(), ..Self::default() }
    }

    pub fn add(&mut self, digest: Digest, previous: bool) {
        self.lines = self.lines.saturating_add(digest.lines);
        self.is_partial |= digest.ungrouped > 0;
        if let Some(time) = digest.ambiguous_time {
            self.add_unreadable(format!(
                "its times, since {time} can be read day first or month first; what is new is \
                 judged by its place in the log, unless times are written as 2025-01-31T10:00:00Z"
            ));
        }
        let label = if previous { "last previous" } else { "last" };
        self.last
            .extend(digest.last.iter().map(|line| format!("{} {label}: {line}\n", self.service)));
        let key =
            |group: &LogGroup| (group.level, group.previous, pattern(group.message.as_bytes()));
        let known: HashMap<_, usize> = self.groups.iter().map(key).zip(0..).collect();
        for group in digest.groups {
            match group.level {
                Level::Error => self.errors = self.errors.saturating_add(group.count),
                Level::Warning => self.warnings = self.warnings.saturating_add(group.count),
                Level::Info => {}
            }
            match known.get(&key(&group)).map(|&index| &mut self.groups[index]) {
                Some(same) => {
                    same.count = same.count.saturating_add(group.count);
                    same.recency =
                        if same.recency == group.recency { same.recency } else { Recency::Ongoing };
                }
                None => self.groups.push(group),
            }
        }
        self.rank();
    }

    pub fn add_unreadable(&mut self, why: String) {
        self.unreadable.push(why);
    }

    /// Trouble first; of that, what still goes on; then errors, what is new, and what is frequent.
    fn rank(&mut self) {
        self.groups.sort_by_key(|g| {
            (
                g.level == Level::Info,
                g.recency == Recency::Old,
                g.level,
                g.recency,
                Reverse(g.count),
            )
        });
        let trouble = self.groups.partition_point(|group| group.level != Level::Info);
        self.groups.truncate(trouble + KEPT_INFO);
        self.is_partial |= trouble > KEPT_TROUBLE;
        self.groups.drain(trouble.min(KEPT_TROUBLE)..trouble);
        self.groups.shrink_to_fit();
    }

    /// The totals and the gravest groups.
    pub fn overview(&self) -> Output {
        let trouble = self.groups.iter().filter(|group| group.level != Level::Info);
        self.print(trouble.take(OVERVIEW_GROUPS), &[])
    }

    /// The totals, all groups that were kept, and how each log ends.
    pub fn detail(&self) -> Output {
        self.print(self.groups.iter(), &self.last)
    }

    fn print<'a>(&self, groups: impl Iterator<Item = &'a LogGroup>, last: &[String]) -> Output {
        let Self { service, lines, errors, warnings, .. } = self;
        let status = match (*lines, self.unreadable.is_empty()) {
            (0, true) => Status::Empty,
            (0, false) => Status::Failed,
            (_, true) if !self.is_partial => Status::Ok,
            _ => Status::Truncated,
        };
        let mut text = match status {
            Status::Failed => String::new(),
            _ => format!("{service}: lines={lines} errors={errors} warnings={warnings}\n"),
        };
        text.extend(self.unreadable.iter().map(|why| format!("{service}: not read: {why}\n")));
        text.extend(groups.map(|group| format!("{group}\n")));
        text.extend(last.iter().map(String::as_str));
        Output { status, text }
    }
}
