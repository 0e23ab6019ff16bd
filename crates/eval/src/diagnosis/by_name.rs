//! Grades by the words of two diagnoses, and their places in the Disease Ontology.

use std::collections::BTreeSet;

use inquest_medicine::Nosology;

use super::{Grade, Grades, Pair, is_id};
use crate::{Labels, Verdict};

/// Words that two names of one diagnosis may differ by.
const GRAMMAR: [&str; 14] = [
    "an",
    "and",
    "associated",
    "by",
    "caused",
    "due",
    "in",
    "of",
    "s",
    "secondary",
    "the",
    "to",
    "type",
    "with",
];

/// Words that name no disease in particular, so that to share only these is not to be near.
const VAGUE: [&str; 14] = [
    "acute",
    "cancer",
    "chronic",
    "disease",
    "disorder",
    "infection",
    "infectious",
    "inflammatory",
    "lesion",
    "neoplasm",
    "primary",
    "rare",
    "syndrome",
    "tumor",
];

impl Grades {
    /// Grades with no model. It knows no synonyms beyond the ontology's ids, so it errs low.
    pub fn by_name(labels: &Labels, verdicts: &[Verdict], nosology: Option<&Nosology>) -> Self {
        let method = if nosology.is_some() { "name and ontology" } else { "name alone" };
        let graded = Pair::all(labels, verdicts).into_iter().map(|pair| {
            let grade = grade(&pair, nosology);
            (pair, Some(grade))
        });
        Self { method: method.to_owned(), grades: graded.collect() }
    }
}

pub(super) fn grade(Pair { right, found }: &Pair, nosology: Option<&Nosology>) -> Grade {
    if right == found {
        return Grade::Match;
    }
    let (rights, founds) = (names(right, nosology), names(found, nosology));
    let pairs = rights.iter().flat_map(|right| founds.iter().map(move |found| (right, found)));
    let best =
        pairs.map(|(right, found)| compare(right, found, nosology)).max().unwrap_or(Grade::Wrong);
    // Two ids of one class are still two diseases.
    if is_id(right) && is_id(found) { best.min(Grade::Relevant) } else { best }
}

/// A diagnosis without what it has in brackets, and the abbreviation that ends it, if all of it is abbreviated.
fn names(diagnosis: &str, nosology: Option<&Nosology>) -> Vec<String> {
    if is_id(diagnosis) {
        return nosology
            .and_then(|nosology| nosology.label(diagnosis))
            .map(str::to_owned)
            .into_iter()
            .collect();
    }
    let parts: Vec<_> = diagnosis.split(['(', ')']).collect();
    let outside = parts.iter().step_by(2).copied().collect::<Vec<_>>().join(" ");
    match parts[..] {
        [name, short, ""] if !short.contains(' ') && short.len() >= words(name).len() => {
            vec![outside, short.to_owned()]
        }
        _ => vec![outside],
    }
}

fn compare(right: &str, found: &str, nosology: Option<&Nosology>) -> Grade {
    let (ours, theirs) = (words(right), words(found));
    let within = |part: &BTreeSet<String>, whole| {
        part.is_subset(whole) && part.iter().any(|word| !VAGUE.contains(&word.as_str()))
    };
    if ours == theirs && !ours.is_empty() {
        Grade::Match
    } else if within(&ours, &theirs)
        || within(&theirs, &ours)
        || nosology.is_some_and(|it| are_kin(it, right, found))
    {
        Grade::Relevant
    } else {
        Grade::Wrong
    }
}

/// Parent and child, or siblings under a class that is narrower than "skin disease".
fn are_kin(nosology: &Nosology, a: &str, b: &str) -> bool {
    let family =
        |name| nosology.family(name).filter(|family| !family.ends_with(" disease")).map(words);
    let (above_a, above_b) = (family(a), family(b));
    above_a == Some(words(b))
        || above_b == Some(words(a))
        || (above_a.is_some() && above_a == above_b)
}

/// British spellings become American, so "leukaemia" is "leukemia".
fn words(name: &str) -> BTreeSet<String> {
    let name = name.to_lowercase().replace("ae", "e").replace("oe", "e").replace("our", "or");
    let words = name.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty() && !GRAMMAR.contains(word)).map(str::to_owned).collect()
}
