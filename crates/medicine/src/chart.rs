//! A patient's findings as terms of the ontology, from a phenopacket or as typed.

mod phenopacket;
#[cfg(test)]
mod tests;
mod typed;

use std::fmt;

use inquest_sources::{Case, CaseError};
pub(crate) use phenopacket::Phenopacket;

use crate::knowledge::{Ontology, TermId};
use crate::record;

/// Three times a long phenopacket. Weighing is quadratic in the findings.
pub(crate) const MAX_FINDINGS: usize = 500;

/// More clauses than any one patient's notes have.
const MAX_UNKNOWN: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sex {
    Female,
    Male,
}

/// What is known of a patient apart from findings. Ages are in years.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Patient {
    pub sex: Option<Sex>,
    pub age: Option<f32>,
    /// When the first finding appeared.
    pub onset: Option<f32>,
}

/// Something that was looked for, and seen or excluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Finding {
    pub term: TermId,
    pub present: bool,
}

/// What could be read of a patient, and what could not.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Chart {
    pub patient: Patient,
    /// One for each term.
    pub findings: Vec<Finding>,
    pub warnings: Vec<String>,
}

impl Finding {
    pub fn state(self) -> &'static str {
        if self.present { "present" } else { "excluded" }
    }
}

impl Sex {
    pub fn name(self) -> &'static str {
        match self {
            Self::Female => "female",
            Self::Male => "male",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Female, Self::Male].into_iter().find(|sex| sex.name().eq_ignore_ascii_case(name))
    }
}

impl Patient {
    /// Takes in one word of what `Display` wrote, such as `age=7`.
    pub fn read(&mut self, fact: &str) -> Option<()> {
        let years = |text: &str| {
            text.parse().ok().filter(|years: &f32| (0.0..f32::INFINITY).contains(years))
        };
        match fact.split_once('=')? {
            ("sex", sex) => self.sex = Some(Sex::named(sex)?),
            ("age", age) => self.age = Some(years(age)?),
            ("onset", onset) => self.onset = Some(years(onset)?),
            _ => return None,
        }
        Some(())
    }
}

impl fmt::Display for Patient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let years = |key, years: f32| format!("{key}={}", (years * 100.0).round() / 100.0);
        let facts = [
            self.sex.map(|sex| format!("sex={}", sex.name())),
            self.age.map(|age| years("age", age)),
            self.onset.map(|onset| years("onset", onset)),
        ];
        f.write_str(&facts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}

impl Chart {
    /// The findings of a case's phenopacket, those typed as its symptom and, if `with_record`,
    /// those typed in its record.
    pub fn read(case: &Case, ontology: &Ontology, with_record: bool) -> Result<Self, CaseError> {
        let mut chart = Self::default();
        if let Some(file) = case.file(Phenopacket::FILE) {
            Phenopacket::read(file)?.add_to(&mut chart, ontology);
            chart.within_limit(&file.origin())?;
        }
        for file in case.files_under(record::FOLDER).filter(|_| with_record) {
            chart.add_typed(ontology, &file.text()?);
            chart.within_limit(&file.origin())?;
        }
        let before = (chart.findings.len(), chart.warnings.len());
        chart.add_typed(ontology, &case.manifest().symptom);
        // Beside findings kept elsewhere, a symptom that adds none is just a description.
        if before.0 > 0 && chart.findings.len() == before.0 {
            chart.warnings.truncate(before.1);
        }
        chart.within_limit("case.toml")?;
        Ok(chart)
    }

    /// Takes in what a person typed later. It overrules the chart, since it may be a correction.
    pub fn amend(&mut self, ontology: &Ontology, text: &str) {
        let mut added = Self::default();
        added.add_typed(ontology, text);
        let is_new = |new: &&Finding| self.findings.iter().all(|known| known.term != new.term);
        let count = self.findings.len() + added.findings.iter().filter(is_new).count();
        if added.is_overfull() || count > MAX_FINDINGS {
            let warning = format!(
                "an added observation is left out: a case has at most {MAX_FINDINGS} findings, \
                 and {MAX_UNKNOWN} unknown terms"
            );
            return self.warnings.insert(0, warning);
        }
        for new in added.findings {
            match self.findings.iter_mut().find(|known| known.term == new.term) {
                Some(known) if known.present != new.present => {
                    let (name, now) = (&ontology.term(new.term).name, new.state());
                    added.warnings.push(format!("{name} was {}, and is now {now}", known.state()));
                    *known = new;
                }
                Some(_) => {}
                None => self.findings.push(new),
            }
        }
        self.patient.sex = added.patient.sex.or(self.patient.sex);
        self.patient.age = added.patient.age.or(self.patient.age);
        // Only the first warnings are shown, and the others have been.
        self.warnings.splice(..0, added.warnings);
    }

    fn is_overfull(&self) -> bool {
        self.findings.len() > MAX_FINDINGS || self.warnings.len() > MAX_UNKNOWN
    }

    fn within_limit(&self, file: &str) -> Result<(), CaseError> {
        if !self.is_overfull() {
            return Ok(());
        }
        let message =
            format!("has more than {MAX_FINDINGS} findings, or {MAX_UNKNOWN} unknown terms");
        Err(CaseError::new(file, message)
            .hint("a case is one patient; free text needs --experts model"))
    }

    /// A finding that was seen once is present, whenever else it was excluded.
    fn add(&mut self, ontology: &Ontology, new: Finding) {
        match self.findings.iter_mut().find(|known| known.term == new.term) {
            Some(known) if known.present != new.present => {
                known.present = true;
                let name = &ontology.term(new.term).name;
                self.warnings
                    .push(format!("{name} is both present and excluded, and counts as present"));
            }
            Some(_) => {}
            None => self.findings.push(new),
        }
    }
}
