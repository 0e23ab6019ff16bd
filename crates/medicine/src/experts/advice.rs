//! What to look for next. It is a note and no part of a hypothesis, so that a later one replaces it.

use inquest_belief::{Attempt, Hypothesis, NoteKind};
use inquest_experts::Desk;

use super::{diseases, latest, reported};
use crate::Knowledge;
use crate::chart::Finding;
use crate::differential::{Ranked, next_test};
use crate::tools::{DifferentialTool, Line};

const NO_LEADER: &str = "Add more of the patient's findings";
const NO_TEST: &str = "No annotated finding would tell the leaders apart. Ask a clinical geneticist \
    which genes to test";

/// Advises on the leaders of a ranking that nobody has vetoed.
pub(super) fn give(desk: &mut Desk, knowledge: &Knowledge, ranking: &str, findings: &[Finding]) {
    let belief = desk.findings.preview();
    let diseases = diseases(&belief);
    let is_vetoed = |disease: &Hypothesis<'_>| disease.path().iter().any(|it| it.is_vetoed());
    let open = ranking.lines().filter_map(Line::parse).filter_map(|line| match line {
        Line::Leader { id, score, .. } if !diseases.get(id.as_str()).is_some_and(is_vetoed) => {
            Some((knowledge.place(&id)?, score))
        }
        _ => None,
    });
    let open: Vec<_> = open.collect();
    let advice = match open.first() {
        Some(&(_, best)) => {
            // Only their ratios matter, and beside a vetoed favourite the printed ones are all 0.000.
            let ranked = |&(disease, score): &(usize, f32)| Ranked {
                disease,
                score,
                probability: (score - best).exp(),
            };
            let leaders: Vec<_> = open.iter().map(ranked).collect();
            next_test(knowledge, &leaders, findings).unwrap_or_else(|| NO_TEST.into())
        }
        None => NO_LEADER.into(),
    };
    desk.findings.note(NoteKind::Check, advice);
}

/// Advises again if a person has edited the task since. A veto gives the attending no job, so this
/// falls to whoever works next.
pub(super) fn renew(desk: &mut Desk, knowledge: &Knowledge) {
    let advises = |attempt: &Attempt| attempt.notes().any(|note| note.kind == NoteKind::Check);
    let last = desk.findings.belief().attempts().rfind(|by| by.job.is_edit() || advises(by));
    if last.is_some_and(|by| by.job.is_edit())
        && let Some(ranking) = latest(desk, DifferentialTool::answers).map(str::to_owned)
    {
        let findings = reported(desk, &knowledge.ontology).findings;
        give(desk, knowledge, &ranking, &findings);
    }
}
