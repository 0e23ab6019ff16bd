use serde_json::json;

use super::*;
use crate::made_up::{case, chart, knowledge};

/// Each finding's name, after a minus if it is excluded.
fn names(chart: &Chart) -> Vec<String> {
    let ontology = knowledge().ontology;
    let name = |found: &Finding| {
        format!("{}{}", if found.present { "" } else { "-" }, ontology.term(found.term).name)
    };
    chart.findings.iter().map(name).collect()
}

fn packet(text: &str) -> Result<Chart, CaseError> {
    Chart::read(&case("Unwell", &[(Phenopacket::FILE, text)]), &knowledge().ontology, true)
}

#[test]
fn findings_are_typed_as_ids_names_or_synonyms() {
    for typed in [
        "DEMO:0011, DEMO:0021, no DEMO:0013",
        "demo_0911 DEMO:0900; Striped nails (DEMO:0013): absent",
        "Luminous freckles, sneezing, lunar, no striped nails.",
        "# Findings\r\n- glowing  FRECKLES\r\n2. Moonlight sneezing: present\r\n* without striped nails",
        "\u{1b}[1mGlowing freckles\u{1b}[0m\rmoonlight sneezing\rno striped nails",
        "Present: glowing freckles, and moonlight sneezing\nExcluded:\n- striped nails",
    ] {
        let chart = chart(&knowledge(), typed);
        assert_eq!(
            names(&chart),
            ["Glowing freckles", "Moonlight sneezing", "-Striped nails"],
            "{typed}"
        );
        assert_eq!(chart.warnings, [""; 0], "{typed}");
    }
}

#[test]
fn a_name_that_starts_like_a_denial_is_present() {
    for typed in ["absent yawn", "DEMO:0022 Absent yawn"] {
        assert_eq!(names(&chart(&knowledge(), typed)), ["Absent yawn"]);
    }
}

#[test]
fn a_heading_denies_its_whole_list() {
    let chart =
        chart(&knowledge(), "Excluded: spiral hair, striped nails; no gliding feet, absent yawn");
    assert_eq!(names(&chart), ["-Spiral hair", "-Striped nails", "-Gliding feet", "Absent yawn"]);
}

#[test]
fn age_and_sex_can_be_typed() {
    let chart = chart(&knowledge(), "An 18-month-old girl with spiral hair");
    assert_eq!(chart.patient.to_string(), "sex=female age=1.5");
    assert_eq!(names(&chart), ["Spiral hair"]);
}

#[test]
fn unknown_and_ambiguous_terms_are_named_and_the_rest_is_used() {
    let chart = chart(&knowledge(), "spiral hair, purple elbows, DEMO:7777, GF");
    assert_eq!(names(&chart), ["Spiral hair"]);
    assert_eq!(
        chart.warnings,
        [
            "unknown term `purple elbows` is left out",
            "unknown term DEMO:7777 is left out",
            "`GF` can mean Glowing freckles (DEMO:0011) or Gliding feet (DEMO:0023), and is left out",
        ]
    );
}

#[test]
fn nothing_is_taken_from_a_sentence() {
    for prose in [
        "No spiral hair, striped nails, or gliding feet",
        "Her aunt had fits, spiral hair, striped nails",
    ] {
        let chart = chart(&knowledge(), prose);
        assert_eq!((names(&chart).len(), chart.warnings.len()), (0, 1), "{prose}");
    }
}

#[test]
fn a_phenopacket_gives_sex_age_onset_and_findings() {
    let text = json!({
        "subject": { "sex": "MALE", "timeAtLastEncounter": { "age": { "iso8601duration": "P7Y6M" } } },
        "phenotypicFeatures": [
            { "type": { "id": "DEMO:0900" }, "onset": { "ontologyClass": { "id": "DEMO:0051" } } },
            { "type": { "id": "DEMO:0013" }, "excluded": true, "onset": { "gestationalAge": {} } },
            { "type": { "id": "DEMO:7777", "label": "Purple elbows" } },
        ],
    });
    let family = json!({ "proband": text }).to_string();
    let snake_case = text.to_string().replace("phenotypicFeatures", "phenotypic_features");
    for text in [format!("\u{feff}{text:#}"), family, snake_case] {
        let chart = packet(&text).unwrap();
        assert_eq!(chart.patient.to_string(), "sex=male age=7.5 onset=3");
        assert_eq!(names(&chart), ["Moonlight sneezing", "-Striped nails"]);
        assert_eq!(chart.warnings, ["unknown term DEMO:7777 (Purple elbows) is left out"]);
    }
}

#[test]
fn a_misspelt_sex_is_named_and_an_unstated_one_is_not() {
    let warnings = |sex| {
        packet(&json!({ "subject": { "sex": sex }, "phenotypicFeatures": [{ "type": { "id": "DEMO:0013" } }] }).to_string()).unwrap().warnings
    };
    assert_eq!(warnings("F"), ["the sex `F` is not FEMALE or MALE, and is left out"]);
    assert_eq!(warnings("UNKNOWN_SEX"), [""; 0]);
}

#[test]
fn a_finding_that_was_once_seen_is_present() {
    let chart = chart(&knowledge(), "no spiral hair, spiral hair");
    assert_eq!((names(&chart), chart.warnings.len()), (vec!["Spiral hair".to_owned()], 1));
}

#[test]
fn a_malformed_phenopacket_is_named_with_its_line() {
    let error = packet("{\n\"phenotypicFeatures\": [\n{\"id\": \"DEMO:0013\"}]}").unwrap_err();
    assert_eq!((error.file.as_str(), error.line), (Phenopacket::FILE, Some(3)));
}

#[test]
fn an_error_quotes_nothing_of_the_patient() {
    let error = packet(r#"{"subject": "Zelda Quill"}"#).unwrap_err();
    assert!(error.message.contains("expected") && !error.message.contains("Zelda"), "{error}");
}

#[test]
fn an_addition_that_would_overfill_the_chart_is_left_out_whole() {
    let knowledge = knowledge();
    let mut chart = chart(&knowledge, "spiral hair");
    chart
        .amend(&knowledge.ontology, &format!("gliding feet\n{}", "what\n".repeat(MAX_UNKNOWN * 2)));
    assert_eq!((names(&chart), chart.warnings.len()), (vec!["Spiral hair".to_owned()], 1));
    assert!(chart.warnings[0].starts_with("an added observation is left out"));
}

#[test]
fn text_without_end_is_refused() {
    let case = case("Unwell", &[("record/notes.md", &"what, ".repeat(MAX_UNKNOWN * 2))]);
    assert_eq!(
        Chart::read(&case, &knowledge().ontology, true).unwrap_err().file,
        "record/notes.md"
    );
}
