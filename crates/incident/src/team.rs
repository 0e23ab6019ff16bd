//! The lead and the roles.

mod dossier;
mod hypotheses;
mod opening;
mod views;

use std::{collections::BTreeMap, sync::Arc};

use async_trait::async_trait;
use inquest_belief::{HypothesisId, NoteKind, Role};
use inquest_experts::{Desk, Expert, ExpertError, Team};
use inquest_reasoning::Duty;

use self::dossier::Dossier;
use crate::{
    areas::Area,
    cause::Kind,
    causes::{APPLICATION, DATABASE, KINDS, LINUX, NETWORK},
    scene::Scene,
};

/// The built-in experts of the `incident` domain.
#[derive(Clone, Copy, Debug, Default)]
pub struct IncidentTeam;

impl Team for IncidentTeam {
    fn domain_file(&self) -> &str {
        include_str!("domain.toml")
    }

    fn experts(&self) -> BTreeMap<Role, Arc<dyn Expert>> {
        let specialist =
            |role| (Role::from(role), Arc::new(Specialist { role }) as Arc<dyn Expert>);
        let lead = (Role::from("lead"), Arc::new(Lead) as Arc<dyn Expert>);
        [APPLICATION, LINUX, NETWORK, DATABASE].map(specialist).into_iter().chain([lead]).collect()
    }
}

/// Takes the first look, and splits a hypothesis into finer ones.
struct Lead;

#[async_trait]
impl Expert for Lead {
    async fn work(&self, desk: &mut Desk) -> Result<(), ExpertError> {
        let mut dossier = Dossier::open(desk).await?;
        match desk.brief().duty {
            Duty::Intake => {
                dossier.survey(desk).await;
                take_in(desk, &dossier)
            }
            Duty::Refine { focus } => refine(desk, &dossier, focus),
            _ => Ok(()),
        }
    }
}

fn take_in(desk: &mut Desk, dossier: &Dossier) -> Result<(), ExpertError> {
    desk.findings.state_symptom(dossier.symptom());
    let scenes = dossier.scenes();
    for area in Area::ALL {
        let id = desk.findings.propose(hypotheses::of_area(area))?;
        let impression = scenes.iter().find_map(|scene| area.first_impression(scene));
        if let Some((confidence, reason)) = impression {
            desk.findings.judge(id, confidence, reason)?;
        }
    }
    if scenes.iter().flat_map(Scene::workloads).all(|workload| workload.health().is_none()) {
        let check =
            "kubectl get pods -o wide, then kubectl describe pod POD for one that is not ready";
        desk.findings.note(NoteKind::Check, check);
    }
    Ok(())
}

/// Proposes the children that have a sign. Their evidence is for the roles to give.
fn refine(desk: &mut Desk, dossier: &Dossier, focus: HypothesisId) -> Result<(), ExpertError> {
    for finding in dossier.assess(&dossier.scenes()).iter().filter(|found| found.score() > 0.0) {
        let mut path = hypotheses::path(finding).into_iter();
        if let Some(child) = path.find(|proposal| proposal.parent == Some(focus)) {
            desk.findings.propose(child)?;
        }
    }
    Ok(())
}

/// Looks for the kinds of fault that the catalogue gives to one role.
struct Specialist {
    role: &'static str,
}

impl Specialist {
    fn knows(&self, kind: &Kind) -> bool {
        kind.role == self.role
    }
}

#[async_trait]
impl Expert for Specialist {
    async fn work(&self, desk: &mut Desk) -> Result<(), ExpertError> {
        let mut dossier = Dossier::open(desk).await?;
        let belief = desk.belief();
        let top =
            desk.focus().and_then(|focus| Some(belief.hypothesis(focus)?.path().first()?.id()));
        let is_focused = |area| top.is_none_or(|top| top == hypotheses::of_area(area).id());
        let findings = loop {
            let scenes = dossier.scenes();
            let kinds = || KINDS.iter().filter(|kind| self.knows(kind));
            let asked = scenes.iter().flat_map(|scene| {
                kinds().flat_map(|kind| (kind.asks)(scene, is_focused(kind.area)))
            });
            let calls: Vec<_> =
                asked.filter_map(|call| dossier.worth_asking(desk, &call)).collect();
            if calls.is_empty() {
                break dossier.assess(&scenes);
            }
            dossier.ask(desk, calls).await;
        };
        let own: Vec<_> = findings.iter().filter(|finding| self.knows(finding.kind)).collect();
        hypotheses::record(desk, &dossier, self.role, &own)
    }
}
