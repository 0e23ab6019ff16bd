//! Findings that are terms of the ontology, as the lines that a department is shown.

use std::collections::BTreeMap;
use std::fmt::Write;

use inquest_sources::Output;

use crate::Department;
use crate::chart::{Chart, Patient};
use crate::department::Test;
use crate::knowledge::Ontology;

/// The request for every coded finding of a department.
pub(crate) const ALL_FINDINGS: &str = "findings";

/// Prose has an unknown term in every clause, and the first few make the point.
const MAX_WARNINGS: usize = 30;

const NO_FINDINGS: &str = "no finding is present in the case. The built-in experts read \
    phenopacket.json, or a list of HPO terms, names or synonyms; free text needs a model";

/// A chart, written out.
#[derive(Debug)]
pub(crate) struct Coded {
    /// Age, sex and warnings, which come with the history.
    history: String,
    findings: BTreeMap<Test, String>,
}

/// One line of a department's findings, read back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CodedLine<'a> {
    Patient(&'a str),
    Finding { present: bool, id: &'a str, name: &'a str },
    Warning(&'a str),
}

impl Coded {
    pub fn new(chart: &Chart, ontology: &Ontology) -> Self {
        let mut history = String::new();
        if chart.patient != Patient::default() {
            let _ = writeln!(history, "patient: {}", chart.patient);
        }
        if !chart.findings.iter().any(|finding| finding.present) {
            let _ = writeln!(history, "warning: {NO_FINDINGS}");
        }
        for warning in chart.warnings.iter().take(MAX_WARNINGS) {
            let _ = writeln!(history, "warning: {}", warning.replace(['\r', '\n'], " "));
        }
        if let more @ 1.. = chart.warnings.len().saturating_sub(MAX_WARNINGS) {
            let _ = writeln!(history, "warning: {more} more are left out");
        }
        let mut findings = BTreeMap::<_, String>::new();
        for finding in &chart.findings {
            let (test, term) = (Test::showing(ontology, finding.term), ontology.term(finding.term));
            let state = finding.state();
            let _ =
                writeln!(findings.entry(test).or_default(), "{state}: {} ({})", term.name, term.id);
        }
        Self { history, findings }
    }

    pub(super) fn by_test(&self) -> impl Iterator<Item = (Test, String)> {
        self.findings.iter().map(|(test, lines)| (*test, lines.clone()))
    }

    pub(super) fn of(&self, department: Department) -> Output {
        let mut text =
            if department == Department::Outpatient { self.history.clone() } else { String::new() };
        for (test, lines) in self.findings.iter().filter(|(test, _)| test.department == department)
        {
            let _ = write!(text, "== {} ==\n{lines}", test.name);
        }
        if text.is_empty() {
            Output::failed(format!("{department}: not performed"))
        } else {
            Output::ok(text)
        }
    }
}

impl<'a> CodedLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        match line.split_once(": ")? {
            ("patient", facts) => Some(Self::Patient(facts)),
            ("warning", warning) => Some(Self::Warning(warning)),
            (state @ ("present" | "excluded"), term) => {
                let (name, id) = term.strip_suffix(')')?.rsplit_once(" (")?;
                Some(Self::Finding { present: state == "present", id, name })
            }
            _ => None,
        }
    }
}
