//! How one series changed: a line of the `metrics` tool.

use std::fmt;

use super::{Measure, names};

/// Enough digits to tell 99.95% from 100%.
const DIGITS: i32 = 4;

/// How a series during the incident compares with the time before it.
///
/// It is one line of the `metrics` tool: `cart/latency rose from 4.8 to 895 (z=99)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Shift {
    /// What was measured; empty for the system as a whole.
    pub object: String,
    /// The name of the metric.
    pub metric: String,
    /// Which way it went.
    pub trend: Trend,
    /// The normal level; 0 for a series that appeared.
    pub before: f64,
    /// The level during the incident; 0 for a series that vanished.
    pub during: f64,
    /// The distance between the levels, in robust standard deviations of normal times, up to 99.
    pub z: f64,
}

/// Which way a series went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trend {
    /// It is clearly above normal.
    Rose,
    /// It is clearly below normal.
    Fell,
    /// It is within its normal range.
    Steady,
    /// It has values only during the incident.
    Appeared,
    /// It had values until the incident, and has none since.
    Vanished,
    /// It has no values during the incident, and had few or none before.
    Idle,
}

impl Trend {
    const ALL: [Self; 6] =
        [Self::Rose, Self::Fell, Self::Steady, Self::Appeared, Self::Vanished, Self::Idle];

    fn words(self) -> &'static str {
        match self {
            Self::Rose => " rose from ",
            Self::Fell => " fell from ",
            Self::Steady => " steady from ",
            Self::Appeared => " appeared at ",
            Self::Vanished => " vanished from ",
            Self::Idle => " has no values",
        }
    }
}

impl Shift {
    /// Reads a line of the `metrics` tool.
    pub fn parse(line: &str) -> Option<Self> {
        let split = |trend: Trend| Some((trend, line.trim().rsplit_once(trend.words())?));
        let splits = Trend::ALL.into_iter().filter_map(split);
        let (trend, (name, numbers)) = splits.min_by_key(|(_, (_, numbers))| numbers.len())?;
        let (before, during, z) = match trend {
            Trend::Appeared => ("0", numbers, "0"),
            Trend::Vanished => (numbers, "0", "0"),
            Trend::Idle => numbers.is_empty().then_some(("0", "0", "0"))?,
            _ => {
                let (before, rest) = numbers.split_once(" to ")?;
                let (during, z) = rest.strip_suffix(')')?.split_once(" (z=")?;
                (before, during, z)
            }
        };
        let (object, metric) = name.rsplit_once('/').unwrap_or(("", name));
        Some(Self {
            object: object.to_owned(),
            metric: metric.to_owned(),
            trend,
            before: before.parse().ok()?,
            during: during.parse().ok()?,
            z: z.parse().ok()?,
        })
    }

    /// What the metric measures.
    pub fn measure(&self) -> Measure {
        Measure::of(&self.metric)
    }
}

impl fmt::Display for Shift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", names::join(&self.object, &self.metric), self.trend.words())?;
        let (before, during) = (Rounded(self.before), Rounded(self.during));
        match self.trend {
            Trend::Appeared => write!(f, "{during}"),
            Trend::Vanished => write!(f, "{before}"),
            Trend::Idle => Ok(()),
            _ => write!(f, "{before} to {during} (z={:.1})", self.z),
        }
    }
}

/// A number with no more digits than a reader needs.
pub(super) struct Rounded(pub f64);

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.0.abs();
        if size == 0.0 {
            return f.write_str("0");
        }
        if !(1e-6..1e15).contains(&size) {
            return write!(f, "{:.3e}", self.0);
        }
        let decimals = (DIGITS - 1 - size.log10().floor() as i32).max(0) as usize;
        let text = format!("{:.decimals$}", self.0);
        let trimmed = text.trim_end_matches('0').trim_end_matches('.');
        f.write_str(if decimals == 0 { &text } else { trimmed })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reads_back_as_it_was_written() {
        for line in [
            "api/prod Stage/latency rose from 0.00482 to 1200 (z=99.0)",
            "cart/availability fell from 100 to 99.95 (z=5.2)",
            "queue_depth steady from 0 to 0 (z=0.0)",
            "x rose from y/requests appeared at 24",
            "cart/cpu vanished from 1.500e-9",
        ] {
            assert_eq!(Shift::parse(line).unwrap().to_string(), line);
        }
        assert_eq!(Shift::parse("  points: 1 2 | 3"), None);
    }
}
