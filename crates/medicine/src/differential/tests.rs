use super::*;
use crate::made_up::{chart, knowledge};

fn score(typed: &str, disease: &str) -> f32 {
    let knowledge = knowledge();
    let chart = chart(&knowledge, typed);
    measure(&knowledge, &chart.patient, &chart.findings)[knowledge.place(disease).unwrap()].score()
}

fn reason(typed: &str, disease: &str) -> Reason {
    let knowledge = knowledge();
    let findings = chart(&knowledge, typed).findings;
    explain(&knowledge, &[knowledge.place(disease).unwrap()], &findings, 1).remove(0)
}

#[test]
fn a_frequent_finding_says_more_than_a_rare_one() {
    assert!(
        reason("low serum duskin", "MADEUP:12").weight
            > reason("low serum duskin", "MADEUP:11").weight
    );
}

#[test]
fn a_related_term_counts_and_is_cited_as_one() {
    let reason = reason("green glowing freckles", "MADEUP:01");
    assert!(reason.weight > 0.0);
    assert_eq!(
        reason.text,
        "Lantern syndrome 1 shows Glowing freckles (DEMO:0011), in 18 of 20 patients (MADEUP:01); \
         Green glowing freckles is a kind of it"
    );
}

#[test]
fn an_excluded_hallmark_speaks_against_and_never_for() {
    assert!(
        score("spiral hair, no striped nails", "MADEUP:10") < score("spiral hair", "MADEUP:10")
    );
    assert!(Feature::Excluded.weight() < 0.0);
}

#[test]
fn age_and_sex_speak_against_diseases_that_they_do_not_suit() {
    let freckles = |who| score(&format!("{who}, glowing freckles"), "MADEUP:02");
    assert!(freckles("2 years old") < freckles("30 years old"));
    let gliding = |who, disease| score(&format!("{who}, gliding feet"), disease);
    assert!(gliding("female", "MADEUP:07") < gliding("male", "MADEUP:07"));
    assert_eq!(gliding("female", "MADEUP:06"), gliding("male", "MADEUP:06"));
}

#[test]
fn saying_a_finding_twice_in_other_words_adds_little() {
    let once = score("glowing freckles", "MADEUP:01");
    let twice = score("glowing freckles, green glowing freckles", "MADEUP:01");
    assert!(twice < once * 1.2, "{twice} against {once}");
}

#[test]
fn the_next_test_is_one_that_is_not_done_and_parts_the_leaders() {
    let knowledge = knowledge();
    let next = |typed| {
        let chart = chart(&knowledge, typed);
        let leaders =
            Differential::new(&knowledge, &chart.patient, &chart.findings, 2, &[]).leaders;
        next_test(&knowledge, &leaders, &chart.findings)
    };
    assert_eq!(
        next("glowing freckles, moonlight sneezing, no striped nails").unwrap(),
        "Look for High serum glimmerase (DEMO:0031) by blood chemistry (laboratory): \
         it would favour Lantern syndrome 1 over Lantern syndrome 2"
    );
    assert_eq!(next("gliding feet"), None, "the two skater ataxias look alike");
}
