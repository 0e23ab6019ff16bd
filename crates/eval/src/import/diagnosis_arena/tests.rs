use std::fs;

use super::*;

fn results(tests: &str) -> Vec<String> {
    let results = results::group(statements::split(tests)).into_iter();
    results.map(|(title, lines)| format!("{title}> {}", lines.join(" | "))).collect()
}

#[test]
fn every_layout_splits_into_the_same_results() {
    for tests in [
        "- Laboratory tests:\n  * Hemoglobin: 90 g/L\n  * Zinc: low\n- Imaging studies:\n  1. Chest CT: A mass\n\
         - Pathology:\n  * Skin biopsy: Granulomas\n  * Many lymphocytes",
        "Laboratory Tests:- Hemoglobin: 90 g/L- Zinc: lowImaging Studies:1. Chest CT: A mass  - Pathology:  \
         - Skin biopsy: Granulomas- Many lymphocytes",
        "{'Laboratory Tests': '- Hemoglobin: 90 g/L\\n- Zinc: low', 'Imaging Studies': {'Chest CT': 'A mass'}, \
         'Pathology': [\"Skin biopsy: Granulomas\", 'Many lymphocytes']}",
    ] {
        let expected = [
            "blood count> Hemoglobin: 90 g/L",
            "chest CT> Chest CT: A mass",
            "laboratory tests> Zinc: low",
            "skin biopsy> Skin biopsy: Granulomas | Many lymphocytes",
        ];
        assert_eq!(results(tests), expected, "{tests}");
    }
}

#[test]
fn a_value_keeps_the_words_that_introduce_its_list() {
    assert_eq!(
        results("Laboratory tests:\n- Normal results for:\n  - Calcium\n  - Troponin"),
        [
            "blood chemistry> Normal results for: Calcium",
            "cardiac markers> Normal results for: Troponin"
        ]
    );
}

#[test]
fn the_diagnosis_and_the_options_are_in_no_file_of_a_case() {
    let folder = tempfile::tempdir().unwrap();
    let table = "id,Case Information,Physical Examination,Diagnostic Tests,Final Diagnosis,Options,Right Option\n\
                 1,A cough.,Crackles.,Chest CT: A mass,Dusk fever; Skater ataxia,\"{'A': 'Dusk fever'}\",A\n,,,,,,\n";
    fs::write(folder.path().join("cases.csv"), table).unwrap();
    let [draft] = <[_; 1]>::try_from(convert(&folder.path().join("cases.csv")).unwrap()).unwrap();

    let case = folder.path().join("case");
    draft.write(&case).unwrap();
    let files = walkdir::WalkDir::new(&case).sort_by_file_name().into_iter().flatten();
    let texts: Vec<_> = files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect();
    let [manifest, scan] = &texts[..] else { panic!("{texts:?}") };
    assert!(
        manifest.contains("A cough.")
            && manifest.contains("Crackles.")
            && !manifest.contains("Dusk")
    );
    assert_eq!(scan, "Chest CT: A mass\n");
    assert_eq!(
        draft.into_labels(),
        ["Dusk fever", "Skater ataxia"].map(|name| Label::new(None, Some(name)))
    );
}
