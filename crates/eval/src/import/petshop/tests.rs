use std::fs;

use super::BENCHMARK;
use crate::{Label, Suite};

const METRICS: &str = "microservice,web,pets/prod_AWS::Table\nmetric,latency,requests\n\
    statistic,p99,Sum\nunix_timestamp,,\n1700000000.0,0.5,\n";
const TARGET: &str = r#"{
    "target": {"node": "web", "metric": "latency", "agg": "Average", "timestamp": 1700000000},
    "root_cause": {"node": "pets/prod_AWS::Table", "metric": null}
}"#;

#[test]
fn a_case_gets_the_graph_and_normal_period_of_its_traffic_pattern() {
    let scratch = tempfile::tempdir().unwrap();
    let files = [
        ("graph.csv", ",web,pets/prod_AWS::Table\nweb,0.0,1.0\npets/prod_AWS::Table,0.0,0.0\n"),
        ("noissue/metrics.csv", METRICS),
        ("test/issue_0/metrics.csv", METRICS),
        ("test/issue_0/target.json", TARGET),
    ];
    for (path, contents) in files {
        let path = scratch.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    let out = scratch.path().join("out");
    BENCHMARK.find(&scratch.path().join("test")).unwrap().write(&out, || {}).unwrap();

    let suite = Suite::open(&out).unwrap();
    let (_, labels) = suite.labels().iter().next().unwrap();
    assert_eq!(labels, [Label::new(Some("app/pets/prod_AWS::Table"), None)]);
    let read = |name| fs::read_to_string(suite.cases()[0].join(name)).unwrap();
    let metrics = "time,web/latency_p99,pets/prod_AWS::Table/requests_sum\n1700000000.0,0.5,\n";
    assert_eq!(read("metrics.csv"), metrics);
    assert_eq!(read("baseline.csv"), metrics);
    assert_eq!(read("topology.csv"), "caller,callee\nweb,pets/prod_AWS::Table\n");
    assert!(read("case.toml").contains("started_at = \"2023-11-14T22:13:20Z\""));
}
