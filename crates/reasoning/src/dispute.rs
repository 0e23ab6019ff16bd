//! When roles disagree enough to argue.

use std::collections::{BTreeMap, BTreeSet};

use inquest_belief::{Belief, Confidence, Hypothesis, HypothesisId, Role, VersionKind};
use serde::{Deserialize, Serialize};

use crate::{Charter, Standings};

/// A disagreement about the leader of a level and its nearest rival.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dispute {
    /// The hypothesis that was ahead when the dispute began.
    pub leader: HypothesisId,
    /// The next best, if the level has another.
    pub rival: Option<HypothesisId>,
    /// The roles that disagree.
    pub roles: BTreeSet<Role>,
    /// The turn of the cross-examination, from one. Zero if the lead rules at once.
    pub turn: u32,
}

impl Dispute {
    /// The dispute among the children of `parent`, if there is one.
    pub(crate) fn find(
        belief: &Belief,
        standings: &Standings,
        charter: &Charter,
        parent: Option<HypothesisId>,
    ) -> Option<Self> {
        let ranked = standings.ranked(belief, parent);
        let mut ranked =
            ranked.iter().filter(|hypothesis| !hypothesis.is_vetoed()).map(Hypothesis::id);
        let mut dispute =
            Self { leader: ranked.next()?, rival: ranked.next(), roles: BTreeSet::new(), turn: 0 };
        dispute.roles = dispute.disagreeing(belief, charter);
        (!dispute.roles.is_empty()).then_some(dispute)
    }

    /// The leader, then the rival.
    pub fn hypotheses<'a>(&self, belief: &'a Belief) -> Vec<Hypothesis<'a>> {
        [self.leader].into_iter().chain(self.rival).filter_map(|id| belief.hypothesis(id)).collect()
    }

    /// The experts that scored both hypotheses, and are far from another on one or order them otherwise.
    pub(crate) fn disagreeing(&self, belief: &Belief, charter: &Charter) -> BTreeSet<Role> {
        let opinions: Vec<_> = self.hypotheses(belief).into_iter().map(opinions).collect();
        let scores_of = |role| {
            opinions.iter().map(|by_role| by_role.get(role).copied()).collect::<Option<Vec<_>>>()
        };
        let scored: Vec<_> =
            charter.experts.iter().filter_map(|role| Some((role, scores_of(role)?))).collect();
        let spread = Confidence::new(charter.rules.spread);
        let disagree = |ours: &[Confidence], theirs: &[Confidence]| {
            let opposed =
                matches!((ours, theirs), ([a, b], [c, d]) if (a > b && c < d) || (a < b && c > d));
            opposed || ours.iter().zip(theirs).any(|(ours, theirs)| ours.distance(*theirs) > spread)
        };
        let parties = scored
            .iter()
            .filter(|(_, ours)| scored.iter().any(|(_, theirs)| disagree(ours, theirs)));
        parties.map(|&(role, _)| role.clone()).collect()
    }
}

/// Each role's latest confidence in a hypothesis, given that its parent is true.
pub fn opinions(hypothesis: Hypothesis<'_>) -> BTreeMap<&Role, Confidence> {
    let judged = hypothesis
        .versions()
        .into_iter()
        .filter(|version| version.revision.kind == VersionKind::Judged);
    judged
        .filter_map(|version| Some((&version.job.as_ref()?.role, version.revision.confidence?)))
        .collect()
}
