//! `inquest import` and `inquest eval`.

use std::fs;

use tempfile::TempDir;

use crate::harness::{Run, folder, inquest};

const GRAPH: &str = ",web,cart,db\nweb,0,1,0\ncart,0,0,1\ndb,0,0,0\n";
const HEADER: &str = "microservice,web,cart,db\nmetric,latency,latency,latency\n\
                      statistic,Average,Average,Average\nunix_timestamp,,,\n";

fn metrics(start: u64, rows: &[&str]) -> String {
    let row = |(at, row)| format!("{},{row}\n", start + 300 * at as u64);
    HEADER.to_owned() + &rows.iter().enumerate().map(row).collect::<String>()
}

fn target(cause: &str) -> String {
    format!(
        r#"{{"target": {{"node": "web", "metric": "latency", "agg": "Average", "timestamp": 1700000300}},
            "root_cause": {{"node": "{cause}"}}}}"#
    )
}

/// Two cases in PetShop's layout, and one that is cut short.
fn source() -> TempDir {
    let normal = "50,20,5";
    folder(&[
        ("graph.csv", GRAPH),
        ("noissue/metrics.csv", &metrics(1_690_000_000, &[normal; 6])),
        ("test/0/metrics.csv", &metrics(1_700_000_000, &[normal, "450,420,405", "450,420,405"])),
        ("test/0/target.json", &target("db")),
        ("test/1/metrics.csv", &metrics(1_700_000_000, &[normal, "450,420,5", "450,420,5"])),
        ("test/1/target.json", &target("cart")),
        ("test/2/target.json", "{\n"),
    ])
}

#[test]
fn a_bad_case_is_named_and_the_others_are_imported() {
    let (source, out) = (source(), folder(&[]));
    let ran = inquest(["import", "petshop"]).args([source.path(), out.path()]).run().exits(2);
    assert!(ran.stdout.starts_with("imported 2 cases"), "{ran:?}");
    assert!(ran.stderr.contains("2/target.json") && ran.stderr.contains("line 2"), "{ran:?}");
    let labels = fs::read_to_string(out.path().join("labels.csv")).unwrap();
    assert!(labels.starts_with("case,object,cause\n") && labels.contains(",app/db,\n"), "{labels}");
}

#[test]
fn a_folder_of_another_benchmark_is_refused_with_what_was_looked_for() {
    let (source, out) = (source(), folder(&[]));
    let mut import = inquest(["import", "cloud-opsbench"]);
    let ran = import.args([source.path(), out.path()]).run().exits(2);
    assert!(
        ran.stderr.contains("no cases under") && ran.stderr.contains("metadata.json"),
        "{ran:?}"
    );
}
