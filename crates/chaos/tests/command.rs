//! The `inquest-chaos` command. Real scenarios need the `inquest` binary, which `--workspace` builds.

// Helpers are test code too, but clippy exempts only `#[test]` functions.
#![allow(clippy::unwrap_used)]

use std::{
    fs,
    io::Read,
    process::{Command, Output, Stdio},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

fn chaos(scenario: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_inquest-chaos"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../cluster/chaos")).arg(scenario);
    command
}

fn summary(output: &Output, status: i32) -> Value {
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_seed_gives_the_same_trace_in_another_process_and_a_timeline() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second, html] = ["first", "second", "html"].map(|name| folder.path().join(name));
    for trace in [&first, &second] {
        let mut command = chaos("crashes.toml");
        command.args(["--seed", "5", "--json", "--trace"]).arg(trace).arg("--html").arg(&html);
        let summary = summary(&command.output().unwrap(), 0);
        assert_eq!(summary["violations"], json!([]));
        assert!(summary["faults"]["crash"].as_u64() > Some(0));
    }
    assert!(fs::read(first).unwrap() == fs::read(second).unwrap());
    // Four crashes, one leave and two detours.
    assert_eq!(fs::read_to_string(html).unwrap().matches(r#"class="fault""#).count(), 7);
}

#[test]
fn a_violation_exits_1_with_its_replay_and_a_bad_scenario_exits_2() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    let crash = r#"faults = [{ kind = "crash", target = "worker", millis = [100, 200] }]"#;
    fs::write(path, format!("seconds = 1\nconverge_millis = 0\n{crash}")).unwrap();
    let summary = summary(&chaos(path).args(["--seed", "9", "--json"]).output().unwrap(), 1);
    assert_eq!(summary["violations"][0]["replay"], format!("inquest-chaos {path} --seed 9"));

    fs::write(path, "seconds = \"long\"").unwrap();
    assert_eq!(chaos(path).output().unwrap().status.code(), Some(2));
}

#[test]
#[ignore = "needs root, nftables and PostgreSQL"]
fn real_processes_keep_the_guarantees() {
    for scenario in ["real/sqlite.toml", "real/postgres.toml"] {
        let summary = summary(&chaos(scenario).arg("--json").output().unwrap(), 0);
        assert!(summary["workload"]["tasks"].as_u64() > Some(7), "{summary}");
    }
}

#[test]
#[ignore = "needs root and nftables"]
fn a_real_run_that_is_killed_leaves_no_process() {
    // Every process of the run has this folder's name in its `PATH`.
    let mark = tempfile::tempdir().unwrap();
    let mark = mark.path().to_str().unwrap();
    let marked = || {
        let environments = fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| fs::read(entry.ok()?.path().join("environ")).ok());
        environments
            .filter(|environment| String::from_utf8_lossy(environment).contains(mark))
            .count()
    };
    let path = format!("{}:{mark}", std::env::var("PATH").unwrap());
    let mut run =
        chaos("real/sqlite.toml").env("PATH", path).stdout(Stdio::piped()).spawn().unwrap();
    // The program outside, `unshare`, the program inside, and four nodes.
    while marked() < 7 {
        assert!(run.try_wait().unwrap().is_none(), "it ended before its nodes had started");
        thread::sleep(Duration::from_millis(50));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    // `unshare` holds the pipe until all that it started is gone.
    let mut printed = String::new();
    run.stdout.take().unwrap().read_to_string(&mut printed).unwrap();
    assert_eq!((marked(), printed.as_str()), (0, ""));
}
