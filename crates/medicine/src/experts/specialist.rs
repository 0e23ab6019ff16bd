//! One department: orders its findings, and weighs them for and against each disease.

use std::collections::BTreeMap;

use async_trait::async_trait;
use inquest_belief::{HypothesisId, NoteKind};
use inquest_experts::{Desk, Expert, ExpertError, Observed};

use super::{rare_disease, reported};
use crate::Department;
use crate::differential::Reason;
use crate::record::{ALL_FINDINGS, CodedLine, OrderTool};
use crate::tools::{AnnotationsTool, spell};

/// What a finding weighs for there being a disease to find at all. It is set, and not fitted: one
/// finding leaves some doubt (0.95), and two leave none to speak of.
const ABNORMALITY: f64 = 3.0;

pub(crate) struct Specialist(pub Department);

/// A finding of this department.
struct Own<'a> {
    line: &'a str,
    name: &'a str,
    present: bool,
}

#[async_trait]
impl Expert for Specialist {
    async fn work(&self, desk: &mut Desk) -> Result<(), ExpertError> {
        let (belief, root) = (desk.belief(), rare_disease().id());
        let Some(families) = belief.hypothesis(root).map(|root| root.children()) else {
            return Ok(());
        };
        let order = OrderTool::call_for(self.0, ALL_FINDINGS);
        let is_known = desk.recall(&order).is_some();
        let result = desk.call(&order).await?;
        let mut findings = BTreeMap::new();
        for line in result.text.lines() {
            match CodedLine::parse(line) {
                Some(CodedLine::Finding { present, id, name }) => {
                    findings.insert(id, Own { line, name, present });
                }
                Some(CodedLine::Warning(warning)) if !is_known => {
                    desk.findings.note(NoteKind::Warning, warning)
                }
                _ => {}
            }
        }
        for finding in findings.values().filter(|finding| finding.present) {
            let evidence = desk.quote(&result, finding.line)?;
            desk.findings.link(root, evidence, ABNORMALITY, "An abnormal finding.")?;
        }
        let diseases = families.into_iter().flat_map(|family| family.children());
        let diseases: BTreeMap<_, _> =
            diseases.map(|disease| (disease.proposal().name.as_str(), disease.id())).collect();
        if diseases.is_empty() || findings.is_empty() {
            return Ok(());
        }
        weigh(desk, &result, &findings, &diseases).await
    }
}

async fn weigh(
    desk: &mut Desk,
    result: &Observed,
    findings: &BTreeMap<&str, Own<'_>>,
    diseases: &BTreeMap<&str, HypothesisId>,
) -> Result<(), ExpertError> {
    let is_present =
        |(_, line): &&(_, CodedLine)| matches!(line, CodedLine::Finding { present: true, .. });
    let present = reported(desk).iter().filter(is_present).count();
    let spelled: Vec<_> = findings.iter().map(|(id, finding)| spell(id, finding.present)).collect();
    let call =
        AnnotationsTool::call_for(&Vec::from_iter(diseases.keys().copied()), &spelled, present);
    if desk.recall(&call).is_some() {
        return Ok(());
    }
    let annotations = desk.call(&call).await?;
    for line in annotations.text.lines() {
        let Some(Reason { disease, topic, weight, .. }) = Reason::parse(line) else { continue };
        let (Some(&disease), Some(finding)) =
            (diseases.get(disease.as_str()), findings.get(topic.as_str()))
        else {
            continue;
        };
        let reason = match (finding.present, weight > 0.0) {
            (true, true) => format!("It explains {}.", finding.name),
            (true, false) => format!("It does not explain {}.", finding.name),
            (false, _) => format!("It predicts {}, which is absent.", finding.name),
        };
        // Neither line says anything without the other, so each carries half.
        for evidence in [desk.quote(result, finding.line)?, desk.quote(&annotations, line)?] {
            desk.findings.link(disease, evidence, f64::from(weight) / 2.0, &reason)?;
        }
    }
    Ok(())
}
