use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::super::{Cases, verdict};
use crate::harness::{ROOT, Ran, Run, text};
use crate::servers::{free_port, wait_for};

const BINARY: &str = env!("CARGO_BIN_EXE_inquest");

#[test]
#[ignore = "needs Docker and Compose"]
fn containers_solve_cases_over_tls_while_the_pool_goes_from_1_to_4_to_2() {
    let cases = Cases::new(30);
    // The containers' user is not the one that made the folder.
    Command::new("chmod").args(["-R", "a+rX"]).arg(cases.folder.path()).run().exits(0);
    let project = Project::build(cases.folder.path());
    let user =
        Command::new("docker").args(["inspect", "--format={{.Config.User}}", &project.name]).run();
    assert_eq!(user.exits(0).stdout.trim(), "65532:65532");

    let paths: Vec<_> = (0..30).map(|number| format!("/cases/case-{number}")).collect();
    for (workers, paths) in [1, 4, 2].into_iter().zip(paths.chunks(10)) {
        project
            .compose(&["up", "-d", "--no-recreate", "--scale", &format!("worker={workers}")])
            .run()
            .exits(0);
        project.client(&["submit"]).args(paths).run().exits(0);
        let peers = wait_for("the pool's new size", || {
            let status = project.ask(&["status", "--json"]).json().remove(0);
            status["workers"].as_array().filter(|found| found.len() == workers).cloned()
        });
        assert!(peers.iter().all(|peer| !text(&peer["peer_address"]).starts_with(['0', '['])));
    }

    // From outside the containers: the published port, with the client's credentials.
    let folder = TempDir::new().unwrap();
    let mut copy = project.compose(&["cp", "credentials:/var/lib/inquest/credentials/client"]);
    copy.arg(folder.path()).run().exits(0);
    let outside = |args: &[&str]| {
        let mut command = crate::harness::inquest(args);
        command.args(["--coordinator", &format!("https://localhost:{}", project.grpc)]);
        command.arg("--credentials").arg(folder.path().join("client")).run().exits(0).json()
    };
    let report =
        |task: &Value| verdict(&outside(&["show", text(&task["task"]), "--wait", "--json"])[0]);
    assert_eq!(
        outside(&["tasks", "--json"]).iter().rev().map(report).collect::<Vec<_>>(),
        cases.quiet_verdicts()
    );

    let token = fs::read_to_string(folder.path().join("client/client.token")).unwrap();
    let mut curl = Command::new("curl");
    curl.args(["-sSf", "--noproxy", "*", "-u", &format!("anyone:{token}"), "--cacert"])
        .arg(folder.path().join("client/ca.crt"));
    let metrics = curl.arg(format!("https://localhost:{}/metrics", project.http)).run().exits(0);
    assert!(metrics.stdout.contains(r#"inquest_tasks_ended_total{outcome="concluded"} 30"#));
}

/// A Compose project and its images, all removed when dropped.
struct Project<'a> {
    name: String,
    grpc: u16,
    http: u16,
    cases: &'a Path,
}

impl<'a> Project<'a> {
    /// Builds `deploy/Dockerfile` with the binary under test, on a base made of this machine's files.
    fn build(cases: &'a Path) -> Self {
        let name = format!("inquest-test-{}", std::process::id());
        let project = Self { name, grpc: free_port(), http: free_port(), cases };
        let base = format!("{}:base", project.name);
        let pack = r#"{ printf '%s\n' /bin/sh /bin/mkdir; ldd /bin/sh /bin/mkdir "$0" | grep -o '[[:space:]]/[^ ]*'; } |
            tr -d '\t ' | sort -u | tar -chf - -T - | docker import - "$1""#;
        Command::new("sh").args(["-c", pack, BINARY, &base]).run().exits(0);

        let context = TempDir::new().unwrap();
        fs::create_dir(context.path().join("dist")).unwrap();
        Command::new("strip")
            .arg(BINARY)
            .arg("-o")
            .arg(context.path().join("dist/inquest"))
            .run()
            .exits(0);
        let mut build = Command::new("docker");
        build.args(["build", "-t", &project.name, "-f", &format!("{ROOT}/deploy/Dockerfile")]);
        build.args(
            ["BUILD_IMAGE", "RUNTIME_IMAGE"].map(|image| format!("--build-arg={image}={base}")),
        );
        build.args(["--network=none", "--label", &project.name]).arg(context.path()).run().exits(0);
        project
    }

    fn compose(&self, args: &[&str]) -> Command {
        let mut command = Command::new("docker-compose");
        command.current_dir(format!("{ROOT}/deploy"));
        command
            .args(["-p", &self.name])
            .args(args)
            .env("INQUEST_IMAGE", &self.name)
            .env("CASES", self.cases);
        command.env("GRPC_PORT", self.grpc.to_string()).env("HTTP_PORT", self.http.to_string());
        command
    }

    fn client(&self, args: &[&str]) -> Command {
        let mut command =
            self.compose(&["run", "--rm", "-T", "-e", "INQUEST_PATIENCE=300s", "client"]);
        command.args(args);
        command
    }

    fn ask(&self, args: &[&str]) -> Ran {
        self.client(args).run().exits(0)
    }
}

impl Drop for Project<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.compose(&["logs", "--tail=20"]).run().stdout);
        }
        self.compose(&["--profile=client", "down", "--volumes", "--timeout=1"]).run();
        Command::new("docker").args(["rmi", &self.name, &format!("{}:base", self.name)]).run();
    }
}
