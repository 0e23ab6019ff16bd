//! Findings as people type them: ids, names or synonyms, between commas or on lines of their own.

use std::sync::LazyLock;

use inquest_sources::printable;
use regex::Regex;

use super::{Chart, Finding, Sex};
use crate::knowledge::{Ontology, TermId};
use crate::words::{fold, words};

/// The most commas in one name, as in "Intellectual disability, severe".
const MAX_PARTS: usize = 4;

const DENIALS_BEFORE: [&str; 9] = [
    "no",
    "not",
    "without",
    "denies",
    "excluded",
    "absent",
    "negative for",
    "no history of",
    "no evidence of",
];
const DENIALS_AFTER: [&str; 7] =
    ["absent", "excluded", "no", "negative", "not present", "not seen", "ruled out"];
const DENYING_HEADINGS: [&str; 7] =
    ["excluded", "absent", "negative", "negatives", "not", "denies", "ruled"];
const ASSERTIONS: [&str; 4] = ["present", "yes", "findings", "and"];
const RELATIVES: [&str; 16] = [
    "family",
    "fhx",
    "relatives",
    "mother",
    "father",
    "parent",
    "parents",
    "brother",
    "sister",
    "sibling",
    "siblings",
    "aunt",
    "uncle",
    "cousin",
    "grandmother",
    "grandfather",
];

/// An unknown phrase that is longer, or has one of these words, is part of a sentence.
const LONGEST_PHRASE: usize = 8;
const GRAMMAR: [&str; 14] = [
    "or", "nor", "he", "she", "they", "his", "her", "their", "was", "were", "has", "had", "denied",
    "history",
];

/// Enough of a sentence to find it by.
const QUOTED_CHARACTERS: usize = 80;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is fixed, and tested")
}

static ID: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b([A-Za-z]{2,})[:_] ?([0-9]{4,})\b"));
static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:[-*+•]|[0-9]+[.)])\s+"));
static PERSON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)^ (?:an?\s+)? (?:aged?:?\s*)?
          (?: (?<count>[0-9]+(?:\.[0-9]+)?) [\s-]* (?<unit>year|yr|y/?o|month|week|day)s? (?:[\s-]*old)? )? \s*
          (?:sex:?\s*)? (?: (?<female>female|woman|girl|f) | (?<male>male|man|boy|m) | patient | child )?
          (?: \s+with\s+(?<rest>.+) )? $",
    )
});

/// What a heading says of the lines below it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Present,
    Excluded,
    Relatives,
}

impl Section {
    fn under(heading: &str) -> Self {
        if names_a_relative(heading) {
            Self::Relatives
        } else if words(heading).any(|word| DENYING_HEADINGS.contains(&word.as_str())) {
            Self::Excluded
        } else {
            Self::Present
        }
    }
}

/// The term with this id, in any of the ways in which ids are written.
pub(super) fn by_id(ontology: &Ontology, text: &str) -> Option<TermId> {
    let parts = ID.captures(text)?;
    ontology.by_id(&format!("{}:{}", parts[1].to_uppercase(), &parts[2]))
}

impl Chart {
    /// Adds the findings in a text, and warns of whatever is none.
    pub fn add_typed(&mut self, ontology: &Ontology, text: &str) {
        let mut section = Section::Present;
        for line in printable(text).lines().map(str::trim) {
            if line.starts_with('#') || line.ends_with(':') {
                section = Section::under(line);
                continue;
            }
            let label = line.split_once(':').map(|(label, _)| label);
            let label = label.filter(|label| !label.contains([',', ';'])).unwrap_or_default();
            if section == Section::Excluded && ASSERTIONS.contains(&fold(label).as_str()) {
                section = Section::Present;
            }
            let of_a_relative = section == Section::Relatives || names_a_relative(label);
            for clause in BULLET.replace(line, "").split(';').flat_map(|part| part.split(". ")) {
                if self.is_overfull() {
                    return;
                }
                if !of_a_relative {
                    self.add_clause(ontology, clause, section == Section::Excluded);
                } else if !clause.trim().is_empty() {
                    self.leave_out_a_relatives(clause);
                }
            }
        }
    }

    fn leave_out_a_relatives(&mut self, text: &str) {
        self.warnings.push(format!("`{}` is about a relative, and is left out", start_of(text)));
    }

    /// Of a sentence nothing is taken: a finding in it may be denied, or a relative's.
    fn add_clause(&mut self, ontology: &Ontology, clause: &str, section_denied: bool) {
        let mut read = Self { patient: self.patient, ..Self::default() };
        let parts: Vec<_> =
            clause.split(',').map(str::trim).filter(|part| !fold(part).is_empty()).collect();
        // "Excluded: a, b" denies the whole list, and "no a, b" only its first finding.
        let heading = parts.first().and_then(|first| first.split_once(':'));
        let list_denied = section_denied
            || heading.is_some_and(|(head, _)| DENIALS_BEFORE.contains(&fold(head).as_str()));
        let mut rest = parts.as_slice();
        while !rest.is_empty() && !read.is_overfull() {
            let phrase = |count: usize| rest[..count].join(", ");
            let mut counts = (2..=rest.len().min(MAX_PARTS)).rev();
            let count =
                counts.find(|&count| !meanings(ontology, &phrase(count)).0.is_empty()).unwrap_or(1);
            let (phrase, warned) = (phrase(count), read.warnings.len());
            // What follows "mother has fits" may be hers too. What came before is the patient's.
            let opens_with_a_relative =
                words(&phrase).next().is_some_and(|word| names_a_relative(&word));
            if opens_with_a_relative && meanings(ontology, &phrase).0.is_empty() {
                read.leave_out_a_relatives(&rest.join(", "));
                break;
            }
            read.add_phrase(ontology, &phrase, list_denied);
            if read.warnings.len() > warned && is_prose(&phrase) {
                let (clause, phrase) = (start_of(clause), start_of(&phrase));
                return self.warnings.push(format!(
                    "`{clause}` is not a list of findings, and is left out. Reword `{phrase}`, or \
                     give each finding a line of its own"
                ));
            }
            rest = &rest[count..];
        }
        self.patient = read.patient;
        self.warnings.extend(read.warnings);
        read.findings.into_iter().for_each(|finding| self.add(ontology, finding));
    }

    fn add_phrase(&mut self, ontology: &Ontology, phrase: &str, denied: bool) {
        let phrase = phrase.trim_end_matches('.');
        if ID.is_match(phrase) {
            return self.add_ids(ontology, phrase, denied);
        }
        match meanings(ontology, phrase) {
            (&[term], present) => self.add(ontology, Finding { term, present: present && !denied }),
            (&[], _) => self.add_person(ontology, phrase),
            (terms, _) => {
                let name =
                    |&term| format!("{} ({})", ontology.term(term).name, ontology.term(term).id);
                let names = terms.iter().map(name).collect::<Vec<_>>().join(" or ");
                self.warnings.push(format!("`{phrase}` can mean {names}, and is left out"));
            }
        }
    }

    /// Ids decide. Words beside them are a label, which may itself start as a denial does.
    fn add_ids(&mut self, ontology: &Ontology, phrase: &str, denied: bool) {
        let label = ID.replace_all(phrase, "");
        let denied = denied || !meanings(ontology, &label).1;
        for id in ID.find_iter(phrase).map(|id| id.as_str()) {
            match by_id(ontology, id) {
                Some(term) => self.add(ontology, Finding { term, present: !denied }),
                None => self.warnings.push(format!("unknown term {id} is left out")),
            }
        }
    }

    fn add_person(&mut self, ontology: &Ontology, phrase: &str) {
        let Some(person) = PERSON.captures(phrase) else {
            return self.warnings.push(format!("unknown term `{phrase}` is left out"));
        };
        let sexes = [Sex::Female, Sex::Male].into_iter();
        self.patient.sex =
            self.patient.sex.or(sexes.into_iter().find(|sex| person.name(sex.name()).is_some()));
        if let (Some(count), Some(unit)) = (person.name("count"), person.name("unit")) {
            let a_year = match fold(unit.as_str()).as_str() {
                "month" => 12.0,
                "week" => 52.0,
                "day" => 365.0,
                _ => 1.0,
            };
            let years = count.as_str().parse().ok().map(|count: f32| count / a_year);
            self.patient.age = self.patient.age.or(years.filter(|years| years.is_finite()));
        }
        if let Some(rest) = person.name("rest") {
            self.add_phrase(ontology, rest.as_str(), false);
        }
    }
}

fn start_of(text: &str) -> String {
    text.trim().chars().take(QUOTED_CHARACTERS).collect()
}

fn names_a_relative(text: &str) -> bool {
    words(text).any(|word| RELATIVES.contains(&word.as_str()))
}

fn is_prose(unknown: &str) -> bool {
    let is_grammar = |word: String| GRAMMAR.contains(&word.as_str()) || names_a_relative(&word);
    !ID.is_match(unknown)
        && (words(unknown).count() > LONGEST_PHRASE || words(unknown).any(is_grammar))
}

/// The terms that a phrase can mean, and whether it says that they are present.
///
/// The whole phrase is tried first, since "Absent speech" is a finding.
fn meanings<'a>(ontology: &'a Ontology, phrase: &str) -> (&'a [TermId], bool) {
    let phrase = words(phrase).collect::<Vec<_>>().join(" ");
    let padded = format!(" {phrase} ");
    let before = |word: &&str| padded.strip_prefix(&format!(" {word} "));
    let after = |word: &&str| padded.strip_suffix(&format!(" {word} "));
    let asserted = ASSERTIONS.iter().flat_map(|word| [before(word), after(word)]).flatten();
    let denied: Vec<_> = DENIALS_BEFORE
        .iter()
        .filter_map(before)
        .chain(DENIALS_AFTER.iter().filter_map(after))
        .collect();
    let readings = [phrase.as_str()].into_iter().chain(asserted).map(|text| (text, true));
    let mut readings = readings.chain(denied.iter().map(|text| (*text, false)));
    let found = readings.find_map(|(text, present)| {
        let plural = || ontology.by_phrase(text.trim_end().strip_suffix('s').unwrap_or(text));
        let terms =
            Some(ontology.by_phrase(text)).filter(|terms| !terms.is_empty()).unwrap_or_else(plural);
        (!terms.is_empty()).then_some((terms, present))
    });
    found.unwrap_or((&[], denied.is_empty()))
}
