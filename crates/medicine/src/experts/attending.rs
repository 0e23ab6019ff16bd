//! The lead: turns the specialists' findings into a differential.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use inquest_belief::{HypothesisId, NoteKind, Proposal, Role};
use inquest_experts::{Desk, Expert, ExpertError, Observed};
use inquest_reasoning::Duty;

use super::{rare_disease, reported};
use crate::differential::Reason;
use crate::record::CodedLine;
use crate::tools::{DifferentialTool, Line, spell};

/// A family holds this much of its best member's score until the specialists have linked all of
/// it. That points the focus the right way, and is never the larger of the two afterwards.
const PROVISIONAL: f64 = 0.5;

/// The findings come from the case alone, and a clinician must not think that a new one counted.
const UNREAD: &str = "the built-in experts do not weigh added observations. To rank with a new \
    finding, add it to the case and solve that again";

/// This link is on every family with the same weight, so it says nothing against any one of them.
const OUTSIDERS: &str = "A disease outside this list could explain the findings, which lowers \
    every candidate alike.";

pub(crate) struct Attending {
    /// Of the knowledge, if it is loaded.
    pub versions: Option<String>,
}

impl Attending {
    pub const ROLE: &str = "attending";
}

#[async_trait]
impl Expert for Attending {
    async fn work(&self, desk: &mut Desk) -> Result<(), ExpertError> {
        match desk.brief().duty {
            // With no knowledge there is no hypothesis, and a model takes over.
            Duty::Intake if desk.tools().any(|tool| tool.name() == DifferentialTool::NAME) => {
                desk.findings.propose(rare_disease())?;
                if let Some(versions) = &self.versions {
                    desk.findings.note(NoteKind::Knowledge, versions);
                }
                if has_additions(desk) {
                    desk.findings.note(NoteKind::Warning, UNREAD);
                }
                Ok(())
            }
            Duty::Refine { focus } if focus == rare_disease().id() => {
                propose_leaders(desk, focus).await
            }
            _ => Ok(()),
        }
    }
}

/// Whether a person has added an observation to the task.
fn has_additions(desk: &Desk) -> bool {
    let mut attempts = desk.findings.belief().attempts();
    attempts.any(|attempt| attempt.job.is_edit() && attempt.observations().next().is_some())
}

async fn propose_leaders(desk: &mut Desk, root: HypothesisId) -> Result<(), ExpertError> {
    let fact = |line| match line {
        CodedLine::Patient(facts) => Some(facts.to_owned()),
        CodedLine::Finding { present, id, .. } => Some(spell(id, present)),
        CodedLine::Warning(_) => None,
    };
    let reported = reported(desk);
    let with_findings =
        reported.iter().filter(|(_, line)| matches!(line, CodedLine::Finding { .. }));
    let roles = with_findings.map(|(department, _)| department.name().into()).collect();
    let facts: Vec<_> = reported.into_iter().filter_map(|(_, line)| fact(line)).collect();
    let ranking = desk.call(&DifferentialTool::call_for(desk.rules().candidates, &facts)).await?;
    let lines: Vec<_> =
        ranking.text.lines().filter_map(|text| Some((text, Line::parse(text)?))).collect();
    let next = lines.iter().find_map(|(_, line)| match line {
        Line::Next(test) => Some(test.clone()),
        _ => None,
    });
    let mut differential = Differential {
        root,
        ranking: &ranking,
        next,
        roles,
        families: BTreeMap::new(),
        disease: None,
    };
    lines.into_iter().try_for_each(|(text, line)| differential.take(desk, text, line))
}

/// The ranking, on its way into the belief.
struct Differential<'a> {
    root: HypothesisId,
    ranking: &'a Observed,
    next: Option<String>,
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
                let confirm = format!(
                    "Confirm {name} ({id}) with a clinical geneticist and the genetic test for it"
                );
                let remedy = Some(
                    [confirm].into_iter().chain(self.next.clone()).collect::<Vec<_>>().join(". "),
                );
                let (check, disease) = (self.next.clone(), Proposal::new(Some(parent), id, name));
                self.disease = Some(desk.findings.propose(Proposal {
                    specific: true,
                    remedy,
                    check,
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
                let evidence = desk.quote(self.ranking, text)?;
                desk.findings.link(disease, evidence, weight.into(), reason)?;
            }
            // Taking their score from every family makes "none of these" stand for them.
            (Line::Others { score, .. }, _) if score > 0.0 => {
                let evidence = desk.quote(self.ranking, text)?;
                for &family in self.families.values() {
                    desk.findings.link(family, evidence, (-score).into(), OUTSIDERS)?;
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
        let family = Proposal::new(Some(self.root), &name, statement);
        let family = desk.findings.propose(Proposal { roles: self.roles.clone(), ..family })?;
        if score > 0.0 {
            let evidence = desk.quote(self.ranking, leader)?;
            desk.findings.link(
                family,
                evidence,
                PROVISIONAL * f64::from(score),
                "One of its diseases ranks high.",
            )?;
        }
        self.families.insert(name, family);
        Ok(family)
    }
}
