use super::*;
use crate::made_up::{example, knowledge};

/// The made-up knowledge, with one of its files changed.
fn with(file: &str, change: impl Fn(String) -> String) -> Result<Knowledge, KnowledgeError> {
    let texts = Knowledge::FILES.map(|name| {
        let text = fs::read_to_string(example("made-up-knowledge").join(name)).unwrap();
        if name == file { change(text) } else { text }
    });
    Knowledge::parse(texts.each_ref().map(String::as_str))
}

fn row(disease: &str, name: &str, qualifier: &str, term: &str, frequency: &str) -> String {
    format!("{disease}\t{name}\t{qualifier}\t{term}\tPMID:1\tPCS\t\t{frequency}\t\t\tP\tmade-up\n")
}

#[test]
fn alternative_and_obsolete_ids_are_mapped() {
    let twice_replaced =
        "\n[Term]\nid: DEMO:0901\nname: x\nis_obsolete: true\nreplaced_by: DEMO:0900\n";
    let ontology = with(ONTOLOGY, |text| text + twice_replaced).unwrap().ontology;
    let name = |id| ontology.term(ontology.by_id(id).unwrap()).name.as_str();
    assert_eq!(name("DEMO:0911"), "Glowing freckles");
    assert_eq!(name("DEMO:0900"), "Moonlight sneezing");
    assert_eq!(name("DEMO:0901"), "Moonlight sneezing");
}

#[test]
fn cycles_in_the_ontology_end() {
    let cycles = "\n[Term]\nid: A:1\nname: a\nis_a: A:2\n[Term]\nid: A:2\nname: b\nis_a: A:1\n\
                  [Term]\nid: A:3\nname: c\nis_obsolete: true\nreplaced_by: A:3\n";
    let ontology = with(ONTOLOGY, |text| text + cycles).unwrap().ontology;
    assert_eq!(ontology.term(ontology.by_id("A:1").unwrap()).lineage.len(), 2);
    assert_eq!(ontology.by_id("A:3"), None);
}

#[test]
fn files_with_windows_line_ends_read_the_same() {
    for file in Knowledge::FILES {
        let changed = with(file, |text| text.replace('\n', "\r\n")).unwrap();
        assert_eq!(format!("{:?}", changed.diseases), format!("{:?}", knowledge().diseases));
        assert_eq!(changed.family(0), "made-up glowing disease");
    }
}

#[test]
fn series_of_patients_are_pooled_and_denied_annotations_dropped() {
    let rows = [
        ("", "DEMO:0013", "1/5"),
        ("", "DEMO:0013", "HP:0040281"),
        ("NOT", "DEMO:0014", ""),
        ("", "DEMO:0021", "0/9"),
    ];
    let rows = rows.map(|(not, term, often)| row("MADEUP:10", "Zebra", not, term, often)).concat();
    let knowledge = with(ANNOTATIONS, |text| text + &rows).unwrap();
    let [only] = &knowledge.diseases[knowledge.place("MADEUP:10").unwrap()].annotations[..] else {
        panic!("one annotation is left");
    };
    assert_eq!(only.frequency, Frequency::Counted { with: 26, of: 30 });
    assert_eq!(only.sources, "MADEUP:10;PMID:1");
}

#[test]
fn a_disease_with_no_family_goes_under_its_chief_system() {
    let knowledge = knowledge();
    let family = |id| knowledge.family(knowledge.place(id).unwrap());
    assert_eq!(family("MADEUP:05"), "disease with abnormality of the skin");
    // The Disease Ontology files this one under "syndrome", which is no family.
    assert_eq!(family("MADEUP:04"), "disease with abnormality of metabolism");
}

#[test]
fn orphanet_describes_a_series_and_is_no_candidate() {
    let knowledge =
        with(ANNOTATIONS, |text| text + &row("ORPHA:1", "Lantern syndrome", "", "DEMO:0014", ""))
            .unwrap();
    assert_eq!(knowledge.place("ORPHA:1"), None);
    let described: Vec<_> =
        knowledge.kin.iter().take(3).map(|kin| kin.descriptions.len()).collect();
    assert_eq!(described, [1, 1, 0]);
}

#[test]
fn a_bad_file_is_named_with_its_line() {
    let lines =
        fs::read_to_string(example("made-up-knowledge").join(ANNOTATIONS)).unwrap().lines().count();
    for bad in [
        row("X:1", "x", "", "DEMO:7777", ""),
        row("X:1", "x", "", "DEMO:0013", "often"),
        "cut\toff".into(),
    ] {
        let error = with(ANNOTATIONS, |text| text + &bad).unwrap_err().to_string();
        assert!(error.starts_with(&format!("phenotype.hpoa, line {}:", lines + 1)), "{error}");
    }
    for file in Knowledge::FILES {
        let error = with(file, |_| "<html>Not found</html>".into()).unwrap_err().to_string();
        assert!(error.starts_with(file), "{error}");
    }
}
