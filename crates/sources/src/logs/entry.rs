//! What one line of a log says, be it plain text or JSON.

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::{Level, trouble::tells_of_trouble};
use crate::{
    mask, parse_time, printable,
    sheet::lone_local_time,
    text::{clip, one_line},
    time::stamp,
};

/// A message is cut to about this length. Its middle goes, since nested errors end in their cause.
const MAX_MESSAGE_BYTES: usize = 900;

/// A level is looked for among this many words, past which it would be part of the message.
const LEVEL_WORDS: usize = 8;

const MESSAGE_KEYS: [&str; 8] =
    ["message", "msg", "log", "line", "MESSAGE", "Message", "@m", "body"];
const LEVEL_KEYS: [&str; 7] =
    ["level", "severity", "lvl", "levelname", "log.level", "LogLevel", "@l"];
const TIME_KEYS: [&str; 6] = ["time", "timestamp", "ts", "@timestamp", "@t", "date"];
const CAUSE_KEYS: [&str; 8] =
    ["error", "err", "exception", "Exception", "thrown", "exc_info", "cause", "reason"];

pub(super) struct Entry {
    pub time: Option<Timestamp>,
    /// A time that names two days, and so was not read.
    pub ambiguous_time: Option<String>,
    declared: Option<Level>,
    /// The line without its time, or the message and the errors of a JSON line.
    text: String,
}

/// The times that a line is stamped with, of which the first that can be read counts.
#[derive(Default)]
struct Stamps {
    time: Option<Timestamp>,
    ambiguous: Option<String>,
}

impl Stamps {
    fn read(&mut self, spelled: &str) {
        if self.time.is_some() {
            return;
        }
        match lone_local_time(spelled) {
            Some(Ok(time)) => self.time = Some(time),
            Some(Err(_)) => self.ambiguous = Some(spelled.to_owned()),
            None => self.time = parse_time(spelled),
        }
    }

    fn date(self, entry: Entry) -> Entry {
        let time = self.time.or(entry.time);
        let ambiguous_time = self.ambiguous.or(entry.ambiguous_time).filter(|_| time.is_none());
        Entry { time, ambiguous_time, ..entry }
    }
}

impl Entry {
    pub fn parse(line: &[u8]) -> Self {
        Self::read(&printable(&String::from_utf8_lossy(line)), true)
    }

    fn read(line: &str, may_nest: bool) -> Self {
        let (mut rest, mut stamps) = (line.trim(), Stamps::default());
        // The runtime stamps a line that the program has often stamped already.
        while let Some((stamp, spelled)) = leading_time(rest) {
            stamps.read(spelled);
            rest = rest[stamp..].trim_start();
            let streams = ["stdout F ", "stderr F ", "stdout P ", "stderr P "];
            rest = streams.iter().find_map(|stream| rest.strip_prefix(stream)).unwrap_or(rest);
        }
        let fields = rest
            .starts_with('{')
            .then(|| serde_json::from_str(rest.trim_end_matches(',')).ok())
            .flatten();
        let entry =
            fields.and_then(|fields| Self::from_json(&fields, may_nest)).unwrap_or_else(|| {
                let time = rest
                    .strip_prefix("time=")
                    .or(rest.strip_prefix("ts="))
                    .and_then(|value| parse_time(value.split(' ').next()?.trim_matches('"')));
                Self {
                    time,
                    ambiguous_time: None,
                    declared: declared_level(rest),
                    text: rest.to_owned(),
                }
            });
        stamps.date(entry)
    }

    fn from_json(fields: &Map<String, Value>, may_nest: bool) -> Option<Self> {
        let first = |keys: &[&str]| keys.iter().find_map(|key| fields.get(*key));
        let message = first(&MESSAGE_KEYS)?.as_str()?;
        // Docker and Loki wrap the program's own line, which may be JSON in turn.
        let mut entry = match may_nest {
            true => Self::read(message, false),
            false => {
                Self { time: None, ambiguous_time: None, declared: None, text: message.to_owned() }
            }
        };
        for (key, cause) in CAUSE_KEYS.iter().filter_map(|key| Some((key, fields.get(*key)?))) {
            match cause.get("message").unwrap_or(cause) {
                Value::Null | Value::Bool(false) => {}
                Value::String(cause) if entry.text.contains(cause) => {}
                Value::String(cause) => entry.text += &format!(" {key}={cause}"),
                other => entry.text += &format!(" {key}={other}"),
            }
        }
        let time = first(&TIME_KEYS).or_else(|| fields.get("instant")?.get("epochSecond"));
        let mut stamps = Stamps::default();
        if let Some(time) = time {
            stamps.read(time.to_string().trim_matches('"'));
        }
        let level = first(&LEVEL_KEYS).and_then(|level| match level.as_u64() {
            // The numbers of pino and Bunyan.
            Some(50..=60) => Some(Level::Error),
            Some(40) => Some(Level::Warning),
            Some(10..=30) => Some(Level::Info),
            _ => level_named(level.as_str()?.trim()),
        });
        entry.declared = level.or(entry.declared);
        Some(stamps.date(entry))
    }

    /// A line that tells of trouble is never mere information, and a stack frame always is.
    pub fn level(&self) -> Level {
        let frames = ["at ", "File \"", "... ", "--- End of"];
        let text = &self.text;
        if frames.iter().any(|frame| text.starts_with(frame)) || text.contains("-XX:") {
            return Level::Info;
        }
        let troubled = tells_of_trouble(text.as_bytes());
        match self.declared {
            Some(Level::Info) if troubled => Level::Warning,
            Some(level) => level,
            None if troubled => Level::Error,
            None => Level::Info,
        }
    }

    /// The message on one line, without the level that it may start with.
    pub fn message(&self) -> String {
        let text = one_line(&printable(&mask(&self.text)));
        let text = match text.split_once(' ') {
            Some((word, rest)) if !word.ends_with(':') && is_level_mark(word).is_some() => rest,
            _ => &text,
        };
        if text.len() <= MAX_MESSAGE_BYTES {
            return text.to_owned();
        }
        let end = &text[text.ceil_char_boundary(text.len() - MAX_MESSAGE_BYTES / 2)..];
        format!("{} … {end}", clip(text, MAX_MESSAGE_BYTES / 2))
    }
}

/// The length of the time that a line starts with, and its spelling.
fn leading_time(line: &str) -> Option<(usize, &str)> {
    let word = line.split([' ', '\t']).next()?;
    if word.len() >= 10 && word.parse::<f64>().is_ok() && parse_time(word).is_some() {
        return Some((word.len(), word));
    }
    // The first letter of a Kubernetes log line is its level, which has to stay.
    let stamp = stamp(line).filter(|_| klog_level(line).is_none())?;
    Some((stamp.len(), stamp.trim_matches(['[', ']', ' ', '\t', ':', '|'])))
}

fn level_named(word: &str) -> Option<Level> {
    Some(match word.to_ascii_lowercase().as_str() {
        "error" | "err" | "eror" | "fatal" | "fail" | "crit" | "critical" | "severe" | "panic"
        | "emerg" | "alert" => Level::Error,
        "warn" | "warning" | "wrn" => Level::Warning,
        "info" | "inf" | "information" | "note" | "notice" | "debug" | "dbug" | "trace" | "log" => {
            Level::Info
        }
        _ => return None,
    })
}

/// A level is in capitals or in brackets, or is set off by a colon or a `level=`.
fn is_level_mark(word: &str) -> Option<Level> {
    let value = word.strip_prefix("level=").unwrap_or(word);
    let name = value.trim_matches(['[', ']', ':', '"', '<', '>', '|', ',']);
    level_named(name).filter(|_| name.len() < word.len() || !name.contains(char::is_lowercase))
}

fn klog_level(line: &str) -> Option<Level> {
    let (letter, date) = line.get(..6)?.split_at_checked(1)?;
    date.strip_suffix(' ')?.parse::<u16>().ok()?;
    match letter {
        "E" | "F" => Some(Level::Error),
        "W" => Some(Level::Warning),
        "I" => Some(Level::Info),
        _ => None,
    }
}

fn declared_level(line: &str) -> Option<Level> {
    // Zap and Istio put a tab after a level in small letters.
    let tabbed = || level_named(line.split_once('\t')?.0);
    klog_level(line)
        .or_else(tabbed)
        .or_else(|| line.split_whitespace().take(LEVEL_WORDS).find_map(is_level_mark))
}
