//! A group of alike lines, as the `logs` tool prints it.

use std::fmt;

/// How grave a line is. The gravest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Logged as an error, or with no level and telling of trouble.
    Error,
    /// Logged as a warning, or as information that tells of trouble.
    Warning,
    /// Everything else.
    Info,
}

/// When a group's lines were logged, against the case's `started_at`. With no time to go by, a
/// group is new if it is only in the second half of its log, and old if only in the first tenth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recency {
    /// Only after.
    New,
    /// Before and after.
    Ongoing,
    /// Only before.
    Old,
}

const LEVELS: [(Level, &str); 3] =
    [(Level::Error, "error"), (Level::Warning, "warning"), (Level::Info, "info")];
const RECENCIES: [(Recency, &str); 3] =
    [(Recency::New, "new"), (Recency::Ongoing, "ongoing"), (Recency::Old, "old")];

/// Lines that differ only in their numbers, ids and addresses.
///
/// ```
/// use inquest_sources::{Level, LogGroup};
/// let group = LogGroup::parse("cart error x12 new: dial tcp 10.0.0.7:6379: refused").unwrap();
/// assert_eq!((group.level, group.count), (Level::Error, 12));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogGroup {
    /// The service or host that logged them.
    pub service: String,
    /// How grave they are.
    pub level: Level,
    /// How many there are.
    pub count: u64,
    /// When they were logged.
    pub recency: Recency,
    /// Whether they come from the container before the last restart.
    pub previous: bool,
    /// The first of them, without its time.
    pub message: String,
}

impl LogGroup {
    /// Reads a line of the `logs` tool. Its summaries and last lines give `None`.
    pub fn parse(line: &str) -> Option<Self> {
        let (head, message) = line.split_once(": ")?;
        let bare = head.strip_suffix(" previous");
        let words: Vec<&str> = bare.unwrap_or(head).split(' ').collect();
        let [service, level, count, recency] = words[..] else { return None };
        Some(Self {
            service: service.to_owned(),
            level: LEVELS.iter().find(|(_, name)| *name == level)?.0,
            count: count.strip_prefix('x')?.parse().ok()?,
            recency: RECENCIES.iter().find(|(_, name)| *name == recency)?.0,
            previous: bare.is_some(),
            message: message.to_owned(),
        })
    }
}

impl fmt::Display for LogGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { service, count, message, .. } = self;
        let (level, recency) = (LEVELS[self.level as usize].1, RECENCIES[self.recency as usize].1);
        let previous = if self.previous { " previous" } else { "" };
        write!(f, "{service} {level} x{count} {recency}{previous}: {message}")
    }
}
