//! `inquest import` and `inquest eval`.

use std::fs;

use serde_json::Value;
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

fn suite() -> TempDir {
    let (source, out) = (source(), folder(&[]));
    inquest(["import", "petshop"]).args([source.path(), out.path()]).run().exits(2);
    out
}

#[test]
fn eval_scores_against_the_labels_and_a_case_that_is_gone_counts_as_a_miss() {
    let suite = suite();
    let eval = || inquest(["eval", "--json"]).arg(suite.path()).run();
    let scores = eval().exits(0).json().remove(0);
    assert_eq!(
        [&scores["cases"], &scores["top1"], &scores["concluded"]].map(Value::as_f64),
        [2.0, 1.0, 1.0].map(Some)
    );

    let path = suite.path().join("labels.csv");
    let labels = fs::read_to_string(&path).unwrap().replace("app/db", "app/web");
    fs::write(path, labels + "gone,app/web,\n").unwrap();
    let scores = eval().exits(2).json().remove(0);
    assert_eq!([&scores["top1"], &scores["wrong_among_concluded"]], [1.0 / 3.0, 0.5]);
    assert_eq!(scores["misses"][0]["outcome"], "failed");
    assert_eq!(scores["misses"][1]["found"]["object"], "app/db");
}

#[test]
fn a_sweep_gives_a_row_for_each_value_and_refuses_a_bad_one_before_it_starts() {
    let suite = suite();
    let sweep = |values| inquest(["eval", "--json", "--sweep", values]).arg(suite.path()).run();
    let rows = sweep("min_support=2,50").exits(0).json();
    let concluded: Vec<_> = rows.iter().map(|row| &row["concluded"]).collect();
    assert_eq!(concluded, [1.0, 1.0, 0.0]);
    assert_eq!(sweep("min_support=2,many").exits(2).stdout, "");
}
