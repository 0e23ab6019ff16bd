use serde_json::json;

use crate::harness::{Run, folder, inquest, text};
use crate::servers::cluster::Cluster;
use crate::servers::{Process, free_address};

#[test]
fn a_flag_beats_a_variable_and_a_variable_beats_the_file() {
    let cluster = Cluster::sqlite();
    let _coordinator = cluster.coordinator(0, &[]);
    let settings = format!(
        "\u{feff}[worker]\r\ncoordinator = ['{}', '{1}']\r\nname = 'file'\r\nslots = 1\r\nroles = ['a', 'b']\r\n\
         labels = {{ site = 'lyon', rack = 7 }}\r\nlog_format = 'json'\r\n[client]\r\ncoordinator = '{1}'\r\n",
        free_address(),
        cluster.urls()
    );
    let folder = folder(&[("inquest.toml", &settings)]);
    let file = folder.path().join("inquest.toml");
    let mut worker = inquest(["worker", "--slots", "3", "--config"]);
    worker.arg(&file).env("INQUEST_SLOTS", "2").env("INQUEST_ROLES", "c, d");
    let mut worker = Process::start("worker", &mut worker);
    worker.wait_for_log(r#""message":"connected""#);
    cluster.status_when("the worker", |status| status["workers"][0].is_object());

    let status = inquest(["status", "--json"]).env("INQUEST_CONFIG", &file).run().exits(0).json();
    let found = &status[0]["workers"][0];
    assert_eq!(
        json!([found["slots"], found["roles"], found["labels"]]),
        json!([3, ["c", "d"], {"rack": "7", "site": "lyon"}])
    );
    assert!(text(&found["name"]).starts_with("file-"));
}

#[test]
fn the_flags_that_a_worker_shares_with_solve_have_variables() {
    let mut worker = inquest(["worker", "--coordinator", &free_address().to_string()]);
    let ran =
        worker.env("INQUEST_SOURCES", "nowhere.toml").env("INQUEST_HOST", "no").run().exits(2);
    assert!(ran.stderr.contains("nowhere.toml"), "{}", ran.stderr);
}

#[test]
fn a_mistake_anywhere_in_the_file_is_named_with_its_line() {
    for (settings, message) in [
        ("[worker]\n\nslot = 2", ":3: \"slot\" is not a setting"),
        ("[worker]\nslots = 0", ":2: slots: \"0\""),
        ("[worker]\nslots = [1, 2]", ":2: slots: takes one value"),
        ("[worker]\nlog-format = 'xml'", "is not one of text, json"),
        ("[coordinator]\nretention = 30", ":2: retention: \"30\": expected a time"),
        ("[coordinator]\ninsecure = 'perhaps'", ":2: insecure"),
        ("# Ours\n[workers]\nslots = 1", ":2: \"workers\" is not a section"),
        ("slots = 1", ":1: \"slots\" is not a section"),
        ("[worker]\nname = lyon", "inquest.toml:2: "),
    ] {
        let folder = folder(&[("inquest.toml", settings)]);
        let mut status =
            inquest(["status", "--coordinator", &free_address().to_string(), "--config"]);
        let ran = status.arg(folder.path().join("inquest.toml")).run().exits(2);
        assert!(ran.stderr.contains(message), "{settings}: {}", ran.stderr);
    }
}

#[test]
fn the_files_for_typical_clusters_are_valid() {
    for name in ["laptop", "team", "ha"] {
        // The file is checked first. Then the missing credentials stop the command before it dials.
        let file = format!("cluster/{name}.toml");
        let ran = inquest(["status", "--config", &file, "--credentials", "nowhere"]).run().exits(2);
        assert!(ran.stderr.contains("cannot read nowhere"), "{name}: {}", ran.stderr);
    }
}
