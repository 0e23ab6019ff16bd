//! The end of a log, as it is.

use std::collections::VecDeque;

use crate::{MAX_OUTPUT_BYTES, Output, Status};

/// The last lines of a log that fit in one output, since the end of a log is what matters.
pub(crate) fn last_lines(log: Output, lines: Option<usize>) -> Output {
    if log.status == Status::Empty || lines.is_none() && log.text.len() <= MAX_OUTPUT_BYTES {
        return log;
    }
    let mut tail = Tail::new(lines);
    log.text.lines().for_each(|line| tail.push(line.as_bytes()));
    tail.finish(log.status)
}

pub(super) struct Tail {
    wanted: usize,
    lines: VecDeque<Vec<u8>>,
    bytes: usize,
    overflowed: bool,
}

impl Tail {
    pub fn new(lines: Option<usize>) -> Self {
        Self {
            wanted: lines.unwrap_or(usize::MAX),
            lines: VecDeque::new(),
            bytes: 0,
            overflowed: false,
        }
    }

    pub fn push(&mut self, line: &[u8]) {
        if line.is_empty() {
            return;
        }
        self.bytes += line.len() + 1;
        self.lines.push_back([line, b"\n"].concat());
        while self.lines.len() > self.wanted || self.bytes > MAX_OUTPUT_BYTES {
            self.overflowed |= self.lines.len() <= self.wanted;
            self.bytes -= self.lines.pop_front().map_or(0, |line| line.len());
        }
    }

    pub fn finish(self, status: Status) -> Output {
        let text = String::from_utf8_lossy(&Vec::from(self.lines).concat()).into_owned();
        match text.is_empty() {
            true => Output::empty("(no output)\n"),
            false if self.overflowed => Output::truncated(text),
            false => Output { status, text },
        }
    }
}
