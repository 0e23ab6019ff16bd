use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::BENCHMARK;
use crate::{Imported, Label, Suite};

fn write_case(folder: &Path, files: &[(&str, Value)]) {
    let metadata = json!({
        "query": "Orders fail.", "namespace": "shop",
        "result": { "fault_object": "app/cart", "root_cause": "oom_killed" },
    });
    let states = json!({ "kubectl get deployments cart -n shop": "NAME READY\ncart 0/1\n" });
    fs::create_dir_all(folder.join("raw_data")).unwrap();
    let always = [("metadata.json", metadata), ("raw_data/k8s_states.json", states)];
    for (path, contents) in always.iter().chain(files) {
        fs::write(folder.join(path), contents.to_string()).unwrap();
    }
}

fn import(scratch: &TempDir) -> (Imported, Suite) {
    let out = scratch.path().join("out");
    let found = BENCHMARK.find(&scratch.path().join("source")).unwrap();
    (found.write(&out, || {}).unwrap(), Suite::open(&out).unwrap())
}

struct Case {
    folder: PathBuf,
    _scratch: TempDir,
}

impl Case {
    fn of(files: &[(&str, Value)]) -> Self {
        let scratch = TempDir::new().unwrap();
        write_case(&scratch.path().join("source/runtime/1"), files);
        Self { folder: import(&scratch).1.cases().remove(0), _scratch: scratch }
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.folder.join(path)).unwrap()
    }

    fn recordings(&self, command: &str) -> Vec<Value> {
        let lines = self.read("commands.jsonl");
        let lines = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|line| line["command"] == command).collect()
    }
}

#[test]
fn the_answer_is_in_the_labels_and_not_in_the_case() {
    let scratch = TempDir::new().unwrap();
    write_case(&scratch.path().join("source/deep/runtime/1"), &[]);
    let (_, suite) = import(&scratch);
    let (id, labels) = suite.labels().iter().next().unwrap();
    assert_eq!(labels, [Label::new(Some("app/cart"), Some("oom_killed"))]);
    assert!(id.starts_with("shop-") && !id.contains("runtime"));
    let manifest = fs::read_to_string(suite.cases()[0].join("case.toml")).unwrap();
    assert_eq!(manifest, "symptom = \"Orders fail.\"\nnamespace = \"shop\"\n");
}

#[test]
fn a_bad_case_is_skipped_and_twins_both_count_however_often_they_are_imported() {
    let scratch = TempDir::new().unwrap();
    for case in ["1", "2", "3"] {
        write_case(&scratch.path().join("source").join(case), &[]);
    }
    fs::write(scratch.path().join("source/2/tool_cache.json"), "{\n\"cut").unwrap();
    import(&scratch);
    let (imported, suite) = import(&scratch);
    assert_eq!((imported.cases, suite.cases().len()), (2, 2));
    let error = imported.skipped[0].to_string();
    assert!(error.contains("tool_cache.json") && error.contains("line 2"), "{error}");
}

#[test]
fn cached_answers_become_real_commands() {
    let cache = json!({
        "collection_timestamp": "2025-01-02T03:04:05",
        r#"GetResources:{"resource_type":"deployments","name":"cart","namespace":"shop"}"#: "later",
        r#"GetResources:{"resource_type":"nodes","name":"","output_wide":true}"#: "NAME\nn1\n",
        r#"CheckNodeServiceStatus:{"node_name":"n1","service_name":"kubelet"}"#:
            "Service: kubelet\nNode: n1\nStatus: kubelet.service\n Active: inactive",
        r#"CheckServiceConnectivity:{"namespace":"shop","service_name":"cart","port":80}"#:
            "report\nDebug Pod test results deployed on n1: open\nDebug Pod test results deployed on n2: shut",
    });
    let case = Case::of(&[("tool_cache.json", cache)]);
    assert_eq!(case.recordings("kubectl get deployments cart -n shop").len(), 1);
    assert_eq!(case.recordings("kubectl get nodes -o wide")[0]["output"], "NAME\nn1\n");
    let unit = &case.recordings("systemctl status kubelet")[0];
    assert_eq!(unit["host"], "n1");
    assert_eq!(unit["output"], "kubelet.service\n Active: inactive");
    let probes = case.recordings("nc -zv cart 80");
    assert_eq!((&probes[1]["host"], &probes[1]["output"]), (&json!("n2"), &json!("shut\n")));
}

#[test]
fn a_manifest_does_not_make_a_missing_object_exist() {
    let manifest =
        "kind: Deployment\nmetadata:\n  name: cart\n---\nkind: Service\nmetadata:\n  name: cart\n";
    let cache = json!({ r#"GetAppYAML:{"app_name":"cart"}"#: manifest });
    let case = Case::of(&[("tool_cache.json", cache)]);
    assert_eq!(case.recordings("cat manifests/cart.yaml")[0]["output"], manifest);
    assert_eq!(case.recordings("kubectl get deployments cart -n shop -o yaml").len(), 1);
    assert!(case.recordings("kubectl get services cart -n shop -o yaml").is_empty());
}

#[test]
fn logs_keep_their_lines_and_an_error_from_kubectl_is_a_failed_call() {
    let logs = json!({
        "cart": ["started", "Error: no stock"],
        "cart.previous": "Error: Error from server (BadRequest): previous container not found\n",
        "../web": "listening\n",
    });
    let summary = json!({ "patterns": [
        { "sample": "Error: no stock", "count": 9 }, { "sample": "Error: timeout", "count": 3 },
    ] });
    let cache = json!({
        r#"GetErrorLogs:{"service_name":"cart"}"#: summary.to_string(),
        r#"GetErrorLogs:{"service_name":"db"}"#: { "app": ["denied"] },
    });
    let case = Case::of(&[("raw_data/logs.json", logs), ("tool_cache.json", cache)]);
    assert_eq!(case.read("logs/cart/current.log"), "started\nError: no stock\n");
    assert_eq!(
        case.read("logs/cart/errors.log"),
        "Error: timeout\nlast message repeated 2 times\n"
    );
    assert_eq!(case.read("logs/db/errors.log"), "denied\n");
    assert!(!case.folder.join("logs/cart/previous.log").exists());
    assert!(!case.folder.join("web").exists());
    assert_eq!(
        case.recordings("kubectl logs -l app=cart -n shop --previous")[0]["status"],
        "failed"
    );
}

#[test]
fn every_shape_of_alert_is_kept_and_the_first_one_dates_the_case() {
    let report = json!({ "alerts": [
        { "type": "Node", "name": "n1", "time_range": "2025-01-02 03:04:05 ~ 2025-01-02 03:06:05",
          "evidence": ["BUSY [cpu] | 3% -> 90%"] },
        { "request_method": "GET", "url": "/pay", "entry_service": "web", "occurrences": 4,
          "raw_error": "500" },
        "something else",
    ] });
    let case = Case::of(&[("raw_data/alert.json", report)]);
    let alerts: Vec<Value> = serde_json::from_str(&case.read("alerts.json")).unwrap();
    assert_eq!(
        alerts[0]["labels"],
        json!({"alertname": "BUSY", "node": "n1", "namespace": "shop"})
    );
    assert_eq!(alerts[1]["annotations"]["description"], "GET /pay failed 4 times: 500");
    assert_eq!(alerts[2]["annotations"]["description"], "something else");
    assert!(case.read("case.toml").contains("started_at = \"2025-01-02T03:04:05+08:00\""));
}

#[test]
fn the_call_graph_holds_direct_calls_only() {
    let drawing = "[Service]: cart\n[Upstream (Called By)]: web, (None)\n[Downstream (Calls)]:\n\
        cart\n└── stock   <-- (Database)\n    └── disk";
    let cache = json!({ r#"GetServiceDependencies:{"service_name":"cart"}"#: drawing });
    let case = Case::of(&[("tool_cache.json", cache)]);
    assert_eq!(case.read("topology.csv"), "caller,callee\ncart,stock\nweb,cart\n");
}
