//! The lead: turns the specialists' findings into a differential.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use inquest_belief::{HypothesisId, NoteKind, Proposal, Role};
use inquest_experts::{Desk, Expert, ExpertError, Observed};
use inquest_reasoning::Duty;

use super::links::{Linker, is_behind};
use super::{advice, diseases, latest, rare_disease, reported};
use crate::Knowledge;
use crate::department::Test;
use crate::differential::Reason;
use crate::tools::{DifferentialTool, Line};

/// A family holds this much of its best member's score until the specialists have linked all of
/// it. That points the focus the right way, and is never the larger of the two afterwards.
const PROVISIONAL: f64 = 0.5;

/// This link is on every family with the same weight, so it says nothing against any one of them.
const OUTSIDERS: &str = "A disease outside this list could explain the findings, which lowers \
    every candidate alike.";

pub(crate) struct Attending(pub Arc<Knowledge>);

impl Attending {
    pub const ROLE: &str = "attending";

    async fn rank(&self, desk: &mut Desk) -> Result<(), ExpertError> {
        let (knowledge, belief) = (&*self.0, desk.belief());
        let chart = reported(desk, &knowledge.ontology);
        // Earlier leaders stay listed, so that the report shows how far they fell, and why.
        let earlier = diseases(&belief).into_keys().filter(|id| knowledge.place(id).is_some());
        let call = DifferentialTool::call_for(
            desk.rules().candidates,
            &Vec::from_iter(earlier),
            &chart,
            &knowledge.ontology,
        );
        let ranking = desk.call(&call).await?;
        let tests = chart.findings.iter().map(|it| Test::showing(&knowledge.ontology, it.term));
        let mut differential = Differential {
            ranking: &ranking,
            linker: Linker::begin(desk)?,
            roles: tests.map(|test| test.department.name().into()).collect(),
            families: BTreeMap::new(),
            disease: None,
        };
        for (text, line) in ranking.text.lines().filter_map(|it| Some((it, Line::parse(it)?))) {
            differential.take(desk, text, line)?;
        }
        advice::give(desk, knowledge, &ranking.text, &chart.findings);
        Ok(())
    }
}

#[async_trait]
impl Expert for Attending {
    async fn work(&self, desk: &mut Desk) -> Result<(), ExpertError> {
        let is_due = match (&desk.brief().duty, latest(desk, DifferentialTool::answers)) {
            // Waiting to be asked would let the task conclude on the old ranking.
            (_, Some(_)) => is_behind(desk),
            (duty, None) => *duty == Duty::Refine { focus: rare_disease().id() },
        };
        let can_rank = desk.tools().any(|tool| tool.name() == DifferentialTool::NAME);
        if can_rank && desk.brief().duty == Duty::Intake {
            desk.findings.propose(rare_disease())?;
            desk.findings.note(NoteKind::Knowledge, self.0.versions());
        }
        if is_due {
            self.rank(desk).await?;
        }
        Ok(())
    }
}

/// The ranking, on its way into the belief.
struct Differential<'a> {
    ranking: &'a Observed,
    linker: Linker,
    /// The departments that have a finding to weigh.
    roles: BTreeSet<Role>,
    families: BTreeMap<String, HypothesisId>,
    /// The leader that the lines are now about.
    disease: Option<HypothesisId>,
}

impl Differential<'_> {
    fn take(&mut self, desk: &mut Desk, text: &str, line: Line) -> Result<(), ExpertError> {
        match (line, self.disease) {
            (Line::Leader { id, name, family, score, .. }, _) => {
                let parent = self.family(desk, family, text, score)?;
                let remedy = Some(format!(
                    "Confirm {name} ({id}) with a clinical geneticist and the genetic test for it"
                ));
                let disease = Proposal::new(Some(parent), id, name);
                self.disease = Some(desk.findings.propose(Proposal {
                    specific: true,
                    remedy,
                    roles: self.roles.clone(),
                    ..disease
                })?);
            }
            (Line::Reason(Reason { topic, weight, .. }), Some(disease)) => {
                let reason = match topic.as_str() {
                    Reason::ONSET => "It usually starts, or is recognized, at another age.",
                    Reason::SEX => "The patient is female.",
                    _ if weight > 0.0 => "Findings aside, it is well documented and distinct.",
                    _ => "Findings aside, it is seldom reported, one of several forms, or broad.",
                };
                self.linker.link(desk, disease, (self.ranking, text), weight.into(), reason)?;
            }
            // Taking their score from every family makes "none of these" stand for them.
            (Line::Others { score, .. }, _) if score > 0.0 => {
                let quote = (self.ranking, text);
                for &family in self.families.values() {
                    self.linker.link(desk, family, quote, (-score).into(), OUTSIDERS)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn family(
        &mut self,
        desk: &mut Desk,
        name: String,
        leader: &str,
        score: f32,
    ) -> Result<HypothesisId, ExpertError> {
        if let Some(&family) = self.families.get(&name) {
            return Ok(family);
        }
        let statement = format!("A kind of {name}");
        let family = Proposal::new(Some(rare_disease().id()), &name, statement);
        let family = desk.findings.propose(Proposal { roles: self.roles.clone(), ..family })?;
        if score > 0.0 {
            let (weight, reason) =
                (PROVISIONAL * f64::from(score), "One of its diseases ranks high.");
            self.linker.link(desk, family, (self.ranking, leader), weight, reason)?;
        }
        self.families.insert(name, family);
        Ok(family)
    }
}
