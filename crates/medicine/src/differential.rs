//! Ranks every known disease for a patient, and says why.

mod explain;
mod features;
mod index;
mod names;
mod next_test;
#[cfg(test)]
mod tests;
mod weigh;

pub(crate) use explain::{Reason, background, explain};
pub use features::{Feature, Features};
pub(crate) use index::Index;
pub(crate) use next_test::next_test;
use weigh::Scale;

use crate::chart::{Finding, Patient};
use crate::knowledge::Knowledge;

/// The most likely diseases, and how likely all the others are together.
#[derive(Debug)]
pub(crate) struct Differential {
    /// Best first.
    pub leaders: Vec<Ranked>,
    /// The logarithm of the summed odds of the other diseases, on the scale of a score.
    pub others: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ranked {
    /// Its place among the diseases.
    pub disease: usize,
    pub score: f32,
    pub probability: f32,
}

/// The features of every disease, in the order of the diseases.
pub(crate) fn measure(
    knowledge: &Knowledge,
    patient: &Patient,
    findings: &[Finding],
) -> Vec<Features> {
    let mut all: Vec<_> = (0..knowledge.diseases.len())
        .map(|disease| {
            let mut features = weigh::prior(knowledge, disease);
            features += weigh::course(knowledge, disease, patient);
            features += weigh::sex(knowledge, disease, patient);
            features
        })
        .collect();
    let present = findings.iter().filter(|finding| finding.present).count();
    for finding in findings {
        let scale = Scale::new(knowledge, finding, findings, present);
        for (disease, features) in all.iter_mut().enumerate() {
            *features += scale.weigh(disease);
        }
    }
    all
}

impl Differential {
    /// The best `count` diseases, and `also` those at some places. Ties go to the lower id.
    pub fn new(
        knowledge: &Knowledge,
        patient: &Patient,
        findings: &[Finding],
        count: usize,
        also: &[usize],
    ) -> Self {
        let measured = measure(knowledge, patient, findings);
        let mut scores: Vec<_> = measured.iter().map(Features::score).enumerate().collect();
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        let rest = scores.split_off(count.min(scores.len()));
        let (kept, others): (Vec<_>, Vec<_>) =
            rest.into_iter().partition(|it| also.contains(&it.0));
        let leaders = [scores, kept].concat();
        // One more disease, of which nothing is known, keeps a small catalogue from being certain.
        let others = log_sum(others.iter().map(|other| other.1).chain([0.0]));
        let all = log_sum(leaders.iter().map(|leader| leader.1).chain([others]));
        let ranked = |&(disease, score): &(usize, f32)| Ranked {
            disease,
            score,
            probability: (score - all).exp(),
        };
        Self { leaders: leaders.iter().map(ranked).collect(), others }
    }
}

fn log_sum(scores: impl Iterator<Item = f32> + Clone) -> f32 {
    let best = scores.clone().fold(f32::MIN, f32::max);
    best + scores.map(|score| (score - best).exp()).sum::<f32>().ln()
}
