use super::{Cases, get, verdict};
use crate::doctor::Findings;
use crate::harness::Run;
use crate::servers::cluster::{Cluster, events};
use crate::servers::postgres::Postgres;
use crate::servers::{Process, wait_until};

const LEADING: &str = r#""message":"leading""#;

/// A digest of every row, and of the transaction that wrote it last.
const CONTENTS: &str = "SELECT md5(string_agg(row, '' ORDER BY row)) FROM (\
    SELECT xmin::text || t::text AS row FROM tasks t UNION ALL \
    SELECT xmin::text || c::text FROM case_chunks c UNION ALL \
    SELECT xmin::text || l::text FROM log_entries l) AS rows";

#[test]
#[ignore = "needs PostgreSQL"]
fn a_standby_finishes_the_tasks_of_a_leader_that_died() {
    let (postgres, cases) = (Postgres::start(), Cases::new(20));
    let cluster = Cluster::on(&postgres.url(), 2);
    let mut leader = cluster.coordinator(0, &[]);
    leader.wait_for_log(LEADING);
    let _standby = cluster.coordinator(1, &[]);
    assert!(get(cluster.http[1], "/readyz", "").contains(" 503 "));
    Findings::of(&mut cluster.client(&["doctor", "--timeout=5m"]), 1).has(
        "coordinators",
        "ok",
        "all 2",
    );
    let mut tasks = cluster.submit(&cases.paths[..19], &[]);
    let mut worker = cluster.worker(&[]);
    worker.wait_for_log("job finished");
    leader.kill();

    tasks.extend(cluster.submit(&cases.paths[19..], &[]));
    let verdicts: Vec<_> = tasks.iter().map(|task| verdict(&cluster.report(task))).collect();
    assert_eq!(verdicts, cases.quiet_verdicts());
    assert!(get(cluster.http[1], "/readyz", "").contains(" 200 "));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_leader_that_was_frozen_writes_nothing_when_it_wakes() {
    let (postgres, cases) = (Postgres::start(), Cases::new(20));
    let cluster = Cluster::on(&postgres.url(), 2);
    let mut frozen = cluster.coordinator(0, &[]);
    frozen.wait_for_log(LEADING);
    // A busy machine must not hand the lead back.
    let mut successor = cluster.coordinator(1, &["--leader-lease", "5m"]);
    let tasks = cluster.submit(&cases.paths, &[]);
    let mut worker = cluster.worker(&[]);
    worker.wait_for_log("job finished");
    frozen.signal("STOP");
    let stood_by = events(&frozen, "standing by").len();
    let mut stray = cluster.client(&["submit", "--coordinator", &cluster.grpc[0].to_string()]);
    let stray = Process::start("submit", stray.arg(&cases.paths[0]));

    successor.wait_for_log(LEADING);
    let verdicts: Vec<_> = tasks.iter().map(|task| verdict(&cluster.report(task))).collect();
    assert_eq!(verdicts, cases.quiet_verdicts());
    let before = (postgres.query(CONTENTS), postgres.query("SELECT epoch, holder FROM lease"));

    frozen.signal("CONT");
    wait_until("the old leader to stand by", || events(&frozen, "standing by").len() > stood_by);
    assert_eq!(
        (postgres.query(CONTENTS), postgres.query("SELECT epoch, holder FROM lease")),
        before
    );
    assert_eq!(stray.log(), "");
    assert_eq!(cluster.client(&["tasks", "--json"]).run().exits(0).json().len(), 20);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_leader_outlasts_the_loss_of_its_connections() {
    let (postgres, cases) = (Postgres::start(), Cases::new(10));
    let cluster = Cluster::on(&postgres.url(), 1);
    let _coordinator = cluster.coordinator(0, &[]);
    let tasks = cluster.submit(&cases.paths, &[]);
    let mut worker = cluster.worker(&[]);
    worker.wait_for_log("job finished");
    let cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name LIKE 'inquest-%'";
    assert!(postgres.query(cut).contains('t'));
    let verdicts: Vec<_> = tasks.iter().map(|task| verdict(&cluster.report(task))).collect();
    assert_eq!(verdicts, cases.quiet_verdicts());
}
