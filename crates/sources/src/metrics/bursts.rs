//! Tells a change from the bursts that a series has anyway, as a batch job or a collector gives it.
//! A median and its deviation see none of them while they take less than half of the time.

use super::{
    Measure,
    compare::{Periods, readings},
};

/// One burst may be an earlier bout of the same fault. More are a habit.
const HABIT: usize = 2;

/// The incident must spend more than this many times the usual share of its time in bursts.
const MORE_OFTEN: f64 = 2.0;

/// Whether a series went from its `level` about as far as `value` about as often in normal times.
pub(super) fn are_usual(measure: Measure, periods: &Periods, level: f64, value: f64) -> bool {
    let is_out = |reading: f64| (reading - level) / (value - level) >= 0.5;
    let marks = |values| readings(measure, values).map(is_out).collect::<Vec<_>>();
    let during = share(&marks(periods.during));
    [periods.baseline, periods.before].into_iter().map(marks).any(|marks| {
        // A burst that has not ended may be the start of a fault that was noticed late.
        let ended = &marks[..marks.iter().rposition(|is_out| !is_out).map_or(0, |last| last + 1)];
        let bursts = ended.windows(2).filter(|pair| pair[0] && !pair[1]).count();
        bursts >= HABIT && during <= share(ended) * MORE_OFTEN
    })
}

fn share(marks: &[bool]) -> f64 {
    marks.iter().filter(|is_out| **is_out).count() as f64 / marks.len() as f64
}
