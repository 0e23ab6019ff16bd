//! The stretch of time that range queries cover.

use jiff::{SignedDuration, Timestamp};

use super::api::Point;

/// Plenty for medians and a plot, and far below Prometheus's limit of 11,000.
const POINTS: i64 = 240;

/// An old incident is compared by its first hours, since it may be long over.
const MAX_INCIDENT: SignedDuration = SignedDuration::from_hours(2);

/// Evenly spaced times, in seconds, from before an incident until now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Window {
    start: i64,
    points: i64,
    pub step_seconds: i64,
}

impl Window {
    pub fn new(now: Timestamp, started_at: Option<Timestamp>, lookback: SignedDuration) -> Self {
        let started_at = started_at.unwrap_or(now).min(now).as_second();
        let end = now.as_second().min(started_at + MAX_INCIDENT.as_secs());
        let seconds = end.saturating_sub(started_at.saturating_sub(lookback.as_secs()).max(0));
        let step_seconds = (seconds / POINTS).max(1);
        let steps = seconds / step_seconds;
        // The last point is the end itself, so that the newest samples count.
        Self { start: end - steps * step_seconds, points: steps + 1, step_seconds }
    }

    pub fn bounds(&self) -> [(&'static str, String); 2] {
        let end = self.start + (self.points - 1) * self.step_seconds;
        [("start", self.start.to_string()), ("end", end.to_string())]
    }

    pub fn times(&self) -> Vec<Timestamp> {
        let seconds = (0..self.points).map(|point| self.start + point * self.step_seconds);
        seconds.map(|second| Timestamp::from_second(second).unwrap_or_default()).collect()
    }

    /// A value for each time, NaN where the series has none or an infinite one.
    pub fn values(&self, points: &[Point]) -> Vec<f64> {
        let mut values = vec![f64::NAN; self.points as usize];
        for (time, text) in points {
            let place = ((time - self.start as f64) / self.step_seconds as f64).round();
            let value = text.parse().ok().filter(|value: &f64| value.is_finite() && place >= 0.0);
            if let (Some(slot), Some(value)) = (values.get_mut(place as usize), value) {
                *slot = value;
            }
        }
        values
    }
}
