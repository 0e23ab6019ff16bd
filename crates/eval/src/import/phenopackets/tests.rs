use std::fs;

use super::*;

fn import(packet: &Value) -> Result<(Vec<Label>, String), EvalError> {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("GENE1_patient.json");
    fs::write(&source, packet.to_string()).unwrap();
    let draft = convert(&source)?.remove(0);
    draft.write(folder.path()).unwrap();
    Ok((draft.into_labels(), fs::read_to_string(folder.path().join("phenopacket.json")).unwrap()))
}

#[test]
fn only_sex_age_and_findings_are_kept() {
    let age = json!({ "age": { "iso8601duration": "P7Y" } });
    let class = json!({ "id": "DEMO:0011", "label": "Glowing freckles" });
    let (labels, kept) = import(&json!({
        "id": "GENE1_patient",
        "subject": { "id": "Lantern family", "sex": "MALE", "timeAtLastEncounter": age },
        "phenotypicFeatures": [{ "type": class, "excluded": true, "onset": age, "description": "Lantern" }],
        "interpretations": [{ "diagnosis": { "disease": { "id": "MADEUP:01" } } }],
        "diseases": [{ "term": { "id": "MADEUP:02" } }],
        "metaData": { "externalReferences": [{ "description": "A Lantern family" }] },
    }))
    .unwrap();
    assert_eq!(labels, [Label::new(None, Some("MADEUP:01"))]);
    assert_eq!(
        serde_json::from_str::<Value>(&kept).unwrap(),
        json!({
            "subject": { "sex": "MALE", "timeAtLastEncounter": age },
            "phenotypicFeatures": [{ "type": class, "excluded": true, "onset": age }],
        })
    );
}

#[test]
fn an_excluded_disease_is_no_label() {
    let error =
        import(&json!({ "diseases": [{ "term": { "id": "MADEUP:02" }, "excluded": true }] }));
    assert!(error.unwrap_err().to_string().contains("no diagnosis"));
}
