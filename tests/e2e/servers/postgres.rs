//! A PostgreSQL server with a database of its own. It needs `initdb`, `postgres` and `psql`.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::{Process, free_port};
use crate::harness::Run;

/// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const NOBODY: u32 = 65534;

pub struct Postgres {
    pub port: u16,
    server: Process,
    _folder: TempDir,
}

impl Postgres {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Starts it with settings such as `max_connections=5`.
    pub fn start_with(settings: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        if fs::metadata(folder.path()).unwrap().uid() == 0 {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let mut initdb = as_owner("initdb", folder.path());
        initdb.args(["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8"]);
        initdb.args(["--no-locale", "--no-sync"]).run().exits(0);

        let port = free_port();
        let mut command = as_owner("postgres", folder.path());
        command.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-p", &port.to_string()]);
        // One slow write to a busy disk would cost a leader its lease.
        command.args(["-c", "fsync=off"]);
        command.args(settings.iter().flat_map(|setting| ["-c", setting]));
        let mut server = Process::start("postgres", &mut command);
        server.wait_for_log("ready to accept connections");
        Self { port, server, _folder: folder }
    }

    /// The URL of the superuser's database.
    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)
    }

    /// A `psql` that talks to this server alone.
    pub fn psql(&self) -> Command {
        let mut command = Command::new("psql");
        command.args(["-X", "-A", "-t", "-q", "-v", "ON_ERROR_STOP=1", "-d", &self.url()]);
        command
    }

    /// Runs SQL, and gives its rows with `|` between the columns.
    #[track_caller]
    pub fn query(&self, sql: &str) -> String {
        self.psql().args(["-c", sql]).run().exits(0).stdout.trim_end().to_owned()
    }
}

impl Drop for Postgres {
    /// An immediate shutdown ends the backends and frees shared memory, which `kill -9` does not.
    fn drop(&mut self) {
        self.server.signal("QUIT");
        self.server.wait();
    }
}

fn as_owner(program: &str, folder: &Path) -> Command {
    let owner = fs::metadata(folder).unwrap();
    let mut command = Command::new(program);
    command.current_dir(folder).uid(owner.uid()).gid(owner.gid()).env("LC_ALL", "C");
    command
}
