//! A background process with a log, and ways to wait for it.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::NamedTempFile;

/// Only a hung test waits this long, however busy the machine is.
const PATIENCE: Duration = Duration::from_secs(300);

/// A process that is killed when dropped. A failing test prints the end of its log.
pub struct Process {
    name: String,
    child: Child,
    log: NamedTempFile,
}

impl Process {
    /// Starts it, with standard output and standard error in one log.
    #[track_caller]
    pub fn start(name: &str, command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let file = log.as_file();
        command.stdin(Stdio::null());
        command.stdout(file.try_clone().unwrap()).stderr(file.try_clone().unwrap());
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot start {name}: {error}"));
        Self { name: name.to_owned(), child, log }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap()).into_owned()
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Sends a signal, such as `TERM` or `STOP`, unless the process has ended.
    pub fn signal(&mut self, signal: &str) {
        if self.is_running() {
            // The shell's own `kill`: a small container has no such program.
            let kill = format!("kill -s {signal} {}", self.id());
            assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        }
    }

    /// As `kill -9`.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Waits for the end, and gives the exit status.
    #[track_caller]
    pub fn wait(&mut self) -> Option<i32> {
        let what = format!("{} to end", self.name);
        wait_for(&what, || self.child.try_wait().unwrap()).code()
    }

    /// Waits for a condition, and fails at once if the process ends first.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut holds: impl FnMut(&Self) -> bool) {
        wait_until(&format!("{}: {what}", self.name), || {
            let running = self.is_running();
            let done = holds(self);
            assert!(done || running, "{} ended before {what}", self.name);
            done
        });
    }

    #[track_caller]
    pub fn wait_for_log(&mut self, text: &str) {
        self.wait_until(&format!("logging {text:?}"), |process| process.log().contains(text));
    }

    #[track_caller]
    pub fn wait_for_port(&mut self, address: SocketAddr) {
        self.wait_until("listening", |_| TcpStream::connect(address).is_ok());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("--- {}\n{}", self.name, lines[lines.len().saturating_sub(30)..].join("\n"));
        }
    }
}

/// A port that nothing listens on. It lies below the range that the kernel gives to outgoing
/// connections, so it stays free while a server restarts.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    loop {
        let next = std::process::id().wrapping_mul(211) + TAKEN.fetch_add(1, Ordering::Relaxed);
        let port = 12_000 + u16::try_from(next % 20_000).unwrap();
        if TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok() {
            return port;
        }
    }
}

pub fn free_address() -> SocketAddr {
    (Ipv4Addr::LOCALHOST, free_port()).into()
}

/// Asks until there is an answer, or patience runs out.
fn poll<T>(mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let answer = ask();
        if answer.is_some() || start.elapsed() > PATIENCE {
            return answer;
        }
        // Asking often costs a process, so a long wait asks less often.
        thread::sleep(
            (start.elapsed() / 10).clamp(Duration::from_millis(10), Duration::from_secs(1)),
        );
    }
}

#[track_caller]
pub fn wait_for<T>(what: &str, ask: impl FnMut() -> Option<T>) -> T {
    let Some(answer) = poll(ask) else { panic!("gave up waiting for {what}") };
    answer
}

/// Reads a source until it holds a text. A failure shows the last reading.
#[track_caller]
pub fn wait_for_text(source: &str, text: &str, mut read: impl FnMut() -> String) {
    let mut last = String::new();
    let found = poll(|| {
        last = read();
        last.contains(text).then_some(())
    });
    assert!(found.is_some(), "gave up waiting for {text:?} from {source}, which gave:\n{last}");
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}
