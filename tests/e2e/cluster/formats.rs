//! Stores that earlier releases wrote must keep opening. `formats/make.sh` says what each holds.

use std::fs;
use std::path::PathBuf;

use crate::harness::{ROOT, Run, text};
use crate::servers::cluster::Cluster;
use crate::servers::postgres::Postgres;

/// One fixture for each migration that there is.
fn fixtures(engine: &str, extension: &str) -> impl Iterator<Item = PathBuf> {
    let root = PathBuf::from(ROOT);
    let formats = fs::read_dir(root.join("crates/node/migrations").join(engine)).unwrap().count();
    (1..=formats)
        .map(move |n| root.join(format!("tests/e2e/cluster/formats/{engine}-{n}.{extension}")))
}

fn holds_what_was_stored(cluster: &Cluster) {
    let _coordinator = cluster.coordinator(0, &[]);
    let tasks = cluster.client(&["tasks", "--json"]).run().exits(0).json();
    let [running, ended] = [0, 1].map(|place| text(&tasks[place]["task"]));
    let report = cluster.report(ended);
    assert_eq!(report["outcome"], "concluded");
    assert_eq!(report["candidates"][0]["object"], "app/till");
    assert_eq!(report["candidates"][0]["cause"], "oom_killed");
    assert!(report["evidence"].to_string().contains("OOMKilled"));

    assert!(tasks[0]["outcome"].is_null());
    let _worker = cluster.worker(&[]);
    assert_eq!(cluster.report(running)["candidates"][0]["object"], "app/till");
}

#[test]
fn a_sqlite_store_of_each_format_opens() {
    for fixture in fixtures("sqlite", "db") {
        let cluster = Cluster::sqlite();
        fs::copy(fixture, &cluster.store).unwrap();
        holds_what_was_stored(&cluster);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_postgres_store_of_each_format_opens() {
    for fixture in fixtures("postgres", "sql") {
        let postgres = Postgres::start();
        postgres.psql().arg("-f").arg(fixture).run().exits(0);
        holds_what_was_stored(&Cluster::on(&postgres.url(), 1));
    }
}
