//! How each hypothesis stands against its rivals.

use std::collections::{BTreeMap, BTreeSet};

use inquest_belief::{Belief, Confidence, Hypothesis, HypothesisId, LineId, Role, VersionKind};

use crate::{Combine, Rules, dispute::opinions};

/// Where one hypothesis stands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Standing {
    /// Its log-likelihood ratio: the better of its own support and its children's, less its refutations.
    pub score: f64,
    /// Its probability among its siblings and "none of these", if its parent is true.
    pub share: f64,
    /// Its share, times its parent's probability.
    pub probability: f64,
    /// The distinct supporting lines on its branch: its ancestors, itself, and what is supported below.
    pub support: usize,
    /// A decisive sign speaks for it, or for something supported below it.
    pub decisive: bool,
    /// It is precise enough to act on.
    pub specific: bool,
    /// A person has ruled out it or an ancestor.
    pub vetoed: bool,
    /// It clears the gap and has the support that the rules ask for.
    pub passes: bool,
}

impl Standing {
    /// Whether its support outweighs its refutations.
    pub fn is_supported(&self) -> bool {
        self.score > 0.0 && !self.vetoed
    }

    /// Its probability.
    pub fn confidence(&self) -> Confidence {
        Confidence::new(self.probability)
    }
}

/// The standing of every hypothesis in a belief.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standings(BTreeMap<HypothesisId, Standing>);

impl Standings {
    /// Weighs all the evidence.
    pub fn of(belief: &Belief, rules: &Rules) -> Self {
        Scorer { rules, combine: rules.combine, author: None, tallies: BTreeMap::new() }.run(belief)
    }

    /// Weighs one role's links only: what that role has reason to believe.
    pub fn by_role(belief: &Belief, rules: &Rules, role: &Role) -> Self {
        Scorer { rules, combine: Combine::Evidence, author: Some(role), tallies: BTreeMap::new() }
            .run(belief)
    }

    /// The standing of a hypothesis. An unknown one has no support and no probability.
    pub fn get(&self, id: HypothesisId) -> Standing {
        self.0.get(&id).copied().unwrap_or_default()
    }

    /// The children of a hypothesis, or with `None` the top level, best first.
    pub fn ranked<'a>(
        &self,
        belief: &'a Belief,
        parent: Option<HypothesisId>,
    ) -> Vec<Hypothesis<'a>> {
        let mut level = belief.children(parent);
        // Among hypotheses with equal evidence, the one that was thought likelier is looked at first.
        let hunch = |hypothesis: &Hypothesis<'_>| opinions(*hypothesis).into_values().max();
        level.sort_by(|a, b| {
            self.get(b.id())
                .share
                .total_cmp(&self.get(a.id()).share)
                .then_with(|| hunch(b).cmp(&hunch(a)))
        });
        level
    }
}

/// What speaks for a hypothesis, before it is compared with any other.
#[derive(Clone, Default)]
struct Tally {
    score: f64,
    /// The roles' combined confidence, for the `mean` and `max` rules.
    opinion: f64,
    own_lines: BTreeSet<LineId>,
    lines_below: BTreeSet<LineId>,
    decisive: bool,
}

struct Scorer<'a> {
    rules: &'a Rules,
    combine: Combine,
    author: Option<&'a Role>,
    tallies: BTreeMap<HypothesisId, Tally>,
}

impl Scorer<'_> {
    fn run(mut self, belief: &Belief) -> Standings {
        let top_down: Vec<_> =
            belief.children(None).into_iter().flat_map(Hypothesis::subtree).collect();
        for &hypothesis in top_down.iter().rev().filter(|hypothesis| !hypothesis.is_vetoed()) {
            let tally = self.tally(hypothesis);
            self.tallies.insert(hypothesis.id(), tally);
        }
        let mut standings = Standings::default();
        self.compare(&belief.children(None), None, &mut standings);
        for hypothesis in top_down {
            self.compare(&hypothesis.children(), Some(hypothesis), &mut standings);
        }
        standings
    }

    /// The children's tallies must be known.
    fn tally(&self, hypothesis: Hypothesis<'_>) -> Tally {
        let mut tally = Tally { opinion: self.opinion(hypothesis), ..Tally::default() };
        // Each line counts once for and once against, at the strongest weight that anyone gave it.
        let mut lines: BTreeMap<LineId, (f64, f64)> = BTreeMap::new();
        for (link, evidence) in
            hypothesis.links().filter(|(link, _)| self.author.is_none_or(|a| *a == link.author))
        {
            let weight = link.weight.get().min(self.rules.max_weight).max(-self.rules.max_weight);
            let (best, worst) = lines.entry(evidence.line).or_default();
            (*best, *worst) = (best.max(weight), worst.min(weight));
            if link.weight.supports() {
                tally.own_lines.insert(evidence.line);
                tally.decisive |= link.decisive;
            }
        }
        let children = hypothesis.children();
        let children = children.iter().filter_map(|child| self.tallies.get(&child.id()));
        let mut scores = Vec::new();
        for child in children.filter(|child| child.score > 0.0) {
            scores.push(child.score);
            tally.opinion = tally.opinion.max(child.opinion);
            tally.lines_below.extend(child.own_lines.iter().chain(&child.lines_below));
            tally.decisive |= child.decisive;
        }
        let support: f64 = lines.values().map(|(best, _)| best).sum();
        let refutation: f64 = lines.values().map(|(_, worst)| worst).sum();
        tally.score = support.max(log_sum_exp(&scores)) + refutation;
        tally
    }

    /// The lead's ruling if it is the latest word, or else the confidences of the roles with evidence.
    fn opinion(&self, hypothesis: Hypothesis<'_>) -> f64 {
        if self.combine == Combine::Evidence {
            return 0.0;
        }
        let versions = hypothesis.versions();
        let latest = versions
            .iter()
            .rfind(|v| matches!(v.revision.kind, VersionKind::Judged | VersionKind::Ruled));
        if let Some(ruling) = latest.filter(|version| version.revision.kind == VersionKind::Ruled) {
            return ruling.revision.confidence.unwrap_or_default().get();
        }
        let mut opinions = opinions(hypothesis);
        opinions.retain(|&role, _| hypothesis.links().any(|(link, _)| link.author == *role));
        self.combine.opinions(&opinions.into_values().collect::<Vec<_>>()).get()
    }

    /// The parent's standing must be known.
    fn compare(
        &self,
        level: &[Hypothesis<'_>],
        parent: Option<Hypothesis<'_>>,
        standings: &mut Standings,
    ) {
        if level.is_empty() {
            return;
        }
        let above = parent.map(|parent| standings.get(parent.id()));
        let ancestors = parent.map(Hypothesis::path).unwrap_or_default();
        let inherited: BTreeSet<_> = ancestors
            .iter()
            .filter_map(|a| self.tallies.get(&a.id()))
            .flat_map(|tally| &tally.own_lines)
            .collect();
        let tallies: Vec<_> =
            level.iter().map(|hypothesis| self.tallies.get(&hypothesis.id())).collect();
        let (shares, none) = self.shares(&tallies);
        let mut best_two = shares.clone();
        best_two.sort_by(|a, b| b.total_cmp(a));

        for ((hypothesis, tally), share) in level.iter().zip(tallies).zip(shares) {
            let depth = ancestors.len() + 1;
            let mut standing = Standing {
                share,
                probability: share * above.map_or(1.0, |above| above.probability),
                specific: depth >= self.rules.max_depth
                    || (hypothesis.proposal().specific && depth >= self.rules.min_depth),
                vetoed: tally.is_none() || above.is_some_and(|above| above.vetoed),
                ..Standing::default()
            };
            if let Some(tally) = tally {
                let lines = tally.own_lines.union(&tally.lines_below);
                standing.support =
                    inherited.len() + lines.filter(|line| !inherited.contains(line)).count();
                (standing.score, standing.decisive) = (tally.score, tally.decisive);
            }
            let rival =
                best_two.get(usize::from(best_two.first() == Some(&share))).copied().unwrap_or(0.0);
            standing.passes = standing.is_supported() && self.clears(&standing, rival, none);
            standings.0.insert(hypothesis.id(), standing);
        }
    }

    /// Each sibling's share, and that of "none of these". A vetoed sibling has no tally and no share.
    fn shares(&self, tallies: &[Option<&Tally>]) -> (Vec<f64>, f64) {
        let each = |share: &dyn Fn(&Tally) -> f64| {
            tallies.iter().map(|tally| tally.map_or(0.0, share)).collect()
        };
        if self.combine == Combine::Evidence {
            let scores: Vec<_> = tallies
                .iter()
                .flatten()
                .map(|tally| tally.score)
                .chain([self.rules.none])
                .collect();
            let total = log_sum_exp(&scores);
            (each(&|tally| (tally.score - total).exp()), (self.rules.none - total).exp())
        } else {
            let total: f64 = tallies.iter().flatten().map(|tally| tally.opinion).sum();
            (each(&|tally| tally.opinion / total.max(1.0)), (1.0 - total).max(0.0))
        }
    }

    fn clears(&self, standing: &Standing, rival: f64, none: f64) -> bool {
        if !self.rules.gates {
            return standing.share >= rival;
        }
        let lead = standing.share - rival.max(none);
        lead > 0.0
            && lead >= self.rules.gap
            && (standing.decisive || standing.support >= self.rules.min_support)
    }
}

impl Combine {
    /// The highest of some confidences under the `max` rule, and otherwise their mean.
    pub(crate) fn opinions(self, confidences: &[Confidence]) -> Confidence {
        match self {
            Self::Max => confidences.iter().copied().max().unwrap_or_default(),
            _ => Confidence::new(
                confidences.iter().map(|c| c.get()).sum::<f64>() / confidences.len() as f64,
            ),
        }
    }
}

/// The score of "one of these". Of no scores it is negative infinity.
fn log_sum_exp(scores: &[f64]) -> f64 {
    let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    highest + scores.iter().map(|score| (score - highest).exp()).sum::<f64>().ln()
}
