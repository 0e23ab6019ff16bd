//! Compares a series during the incident with the same series in normal times.

use super::{Measure, Series, Shift, Trend, sample::Sample};

/// Hundreds of series are compared at once, so a change must be one that chance all but never gives.
pub(super) const SIGNIFICANT_Z: f64 = 4.0;

/// Past this, more deviations say nothing more; a series that never varied has infinitely many.
const MAX_Z: f64 = 99.0;

/// A quartile is the incident's level: a fault that filled half of the window still shows, and a
/// lone spike does not.
const QUARTILE: f64 = 0.75;

/// So few values give no spread of their own, and their level needs a second opinion.
const ENOUGH_SAMPLES: usize = 5;

/// The values of one series, by period.
pub(super) struct Periods<'a> {
    pub baseline: &'a [f64],
    pub before: &'a [f64],
    pub during: &'a [f64],
}

/// `None` if the series has too few values to say anything.
pub(super) fn compare(series: &Series, periods: &Periods) -> Option<Shift> {
    let measure = series.measure();
    // Exporters write a latency of 0 where there were no requests.
    let is_value = |value: &f64| measure != Measure::Latency || *value != 0.0;
    let sample = |values: &[f64]| Sample::new(values.iter().copied().filter(is_value));
    let (baseline, before) = (sample(periods.baseline), sample(periods.before));
    let shift = |trend, before, during, z| {
        let (object, metric) = (series.object.clone(), series.metric.clone());
        Some(Shift { object, metric, trend, before, during, z })
    };
    let Some(during) = sample(periods.during) else {
        let (period, values) = if periods.before.is_empty() {
            (baseline?, periods.baseline)
        } else {
            (before?, periods.before)
        };
        let was_regular = period.count() == values.len() && period.count() >= ENOUGH_SAMPLES;
        return shift(Trend::Vanished, period.median(), 0.0, 0.0).filter(|_| was_regular);
    };
    let Some(normal) = Normal::new(measure, before, baseline) else {
        return shift(Trend::Appeared, 0.0, during.median(), 0.0);
    };
    let excursions =
        [(Trend::Fell, 1.0 - QUARTILE), (Trend::Rose, QUARTILE)].map(|(trend, share)| {
            let value = during.quantile(share);
            let (level, z) = normal.distance(value, trend == Trend::Rose);
            (trend, level, value, z)
        });
    let (trend, level, value, z) = excursions.into_iter().max_by(|a, b| a.3.total_cmp(&b.3))?;
    if z >= SIGNIFICANT_Z {
        return shift(trend, level, value, z);
    }
    let value = during.median();
    let (level, z) = normal.distance(value, value >= normal.recent.median());
    shift(Trend::Steady, level, value, z)
}

/// What a series does when nothing is wrong.
pub(super) struct Normal {
    measure: Measure,
    /// The time just before the incident, or the baseline where there is none.
    recent: Sample,
    /// The baseline, where the time just before is too short to stand alone.
    other: Option<Sample>,
}

impl Normal {
    pub fn new(measure: Measure, before: Option<Sample>, baseline: Option<Sample>) -> Option<Self> {
        let (recent, other) = match before {
            Some(before) if before.count() >= ENOUGH_SAMPLES => (before, None),
            Some(before) => (before, baseline),
            None => (baseline?, None),
        };
        Some(Self { measure, recent, other })
    }

    /// The normal level, and how many deviations past it `value` lies in one direction.
    pub fn distance(&self, value: f64, upwards: bool) -> (f64, f64) {
        let (level, spread) = self.level_and_spread(upwards);
        (level, deviations(if upwards { value - level } else { level - value }, spread))
    }

    /// A baseline may come from another month and another load, so a value counts as changed only
    /// as far as it is past both levels.
    pub fn level_and_spread(&self, upwards: bool) -> (f64, f64) {
        let recent = self.recent.median();
        let other = self.other.as_ref().map_or(recent, Sample::median);
        let level = if upwards { recent.max(other) } else { recent.min(other) };
        let spread = self.other.as_ref().unwrap_or(&self.recent).spread(upwards);
        (level, spread.max(level.abs() * least_noise(self.measure)))
    }
}

pub(super) fn deviations(distance: f64, spread: f64) -> f64 {
    if distance > 0.0 { (distance / spread).min(MAX_Z) } else { 0.0 }
}

/// The share of its level by which even the calmest series is taken to vary. With
/// [`SIGNIFICANT_Z`] it asks for a change of a fifth, or of one request in 500 that used to succeed.
fn least_noise(measure: Measure) -> f64 {
    if measure == Measure::Success { 0.0005 } else { 0.05 }
}
