//! The parts of a GA4GH phenopacket (v2) that describe the patient. Its diagnosis is never read.

use inquest_sources::{CaseError, CaseFile};
use serde::Deserialize;

use super::{Chart, Finding, Sex};
use crate::age;
use crate::knowledge::Ontology;

const UNSTATED_SEXES: [&str; 2] = ["UNKNOWN_SEX", "OTHER_SEX"];

/// Protobuf's JSON lets a writer spell a field in either case, hence the aliases.
#[derive(Debug, Default, Deserialize)]
#[serde(default, expecting = "a phenopacket")]
pub(crate) struct Phenopacket {
    subject: Option<Subject>,
    #[serde(rename = "phenotypicFeatures", alias = "phenotypic_features")]
    features: Option<Vec<Feature>>,
    /// A family's file holds its patient here.
    proband: Option<Box<Phenopacket>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Subject {
    sex: Option<String>,
    #[serde(rename = "timeAtLastEncounter", alias = "time_at_last_encounter")]
    seen: Option<Time>,
}

#[derive(Debug, Deserialize)]
struct Feature {
    #[serde(rename = "type")]
    class: Class,
    /// Version 1 says `negated`.
    #[serde(alias = "negated")]
    excluded: Option<bool>,
    onset: Option<Time>,
}

#[derive(Debug, Deserialize)]
struct Class {
    id: String,
    label: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Time {
    age: Option<Age>,
    #[serde(rename = "ageRange", alias = "age_range")]
    range: Option<Range>,
    #[serde(rename = "gestationalAge", alias = "gestational_age")]
    gestation: Option<serde::de::IgnoredAny>,
    #[serde(rename = "ontologyClass", alias = "ontology_class")]
    class: Option<Class>,
}

#[derive(Debug, Deserialize)]
struct Range {
    start: Option<Age>,
}

#[derive(Debug, Deserialize)]
struct Age {
    #[serde(rename = "iso8601duration")]
    duration: String,
}

impl Phenopacket {
    /// Where a case keeps it.
    pub const FILE: &str = "phenopacket.json";

    pub fn read(file: &CaseFile) -> Result<Self, CaseError> {
        let packet: Self = serde_json::from_str(&file.text()?).map_err(|error| {
            // A node logs this error, so it must not quote the value that was found.
            let reason = error.to_string();
            let reason = match reason.rsplit_once(", expected ") {
                Some((_, expected)) => format!("expected {expected}"),
                None => reason,
            };
            CaseError::new(file.origin(), format!("is not a phenopacket: {reason}"))
                .at(error.line())
                .hint(r#"a finding is {"type": {"id": "HP:0001250"}}, in "phenotypicFeatures""#)
        })?;
        Ok(match packet.proband {
            Some(proband) => *proband,
            None => packet,
        })
    }

    pub fn add_to(&self, chart: &mut Chart, ontology: &Ontology) {
        if let Some(subject) = &self.subject {
            let sex =
                subject.sex.as_deref().map(str::trim).filter(|sex| !UNSTATED_SEXES.contains(sex));
            chart.patient.sex = sex.and_then(Sex::named);
            if let (Some(sex), None) = (sex, chart.patient.sex) {
                chart
                    .warnings
                    .push(format!("the sex `{sex}` is not FEMALE or MALE, and is left out"));
            }
            chart.patient.age = subject.seen.as_ref().and_then(|time| time.years(chart, ontology));
        }
        for Feature { class, excluded, onset } in self.features.iter().flatten() {
            if chart.is_overfull() {
                return;
            }
            let present = *excluded != Some(true);
            match super::typed::by_id(ontology, &class.id) {
                Some(term) => chart.add(ontology, Finding { term, present }),
                None => {
                    let label = class.label.as_ref().map(|label| format!(" ({label})"));
                    let (id, label) = (&class.id, label.unwrap_or_default());
                    chart.warnings.push(format!("unknown term {id}{label} is left out"));
                }
            }
            let onset =
                onset.as_ref().filter(|_| present).and_then(|time| time.years(chart, ontology));
            chart.patient.onset = onset.into_iter().chain(chart.patient.onset).reduce(f32::min);
        }
    }
}

impl Time {
    fn years(&self, chart: &mut Chart, ontology: &Ontology) -> Option<f32> {
        let start = self.range.as_ref().and_then(|range| range.start.as_ref());
        if let Some(Age { duration }) = self.age.as_ref().or(start) {
            let years = age::years(duration);
            if years.is_none() {
                chart
                    .warnings
                    .push(format!("the age `{duration}` is not like P7Y2M, and is left out"));
            }
            return years;
        }
        if self.gestation.is_some() {
            return Some(0.0);
        }
        let period = age::period(ontology, ontology.by_id(&self.class.as_ref()?.id)?)?;
        Some(period.start().midpoint(*period.end()))
    }
}
