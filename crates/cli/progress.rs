//! Live progress on standard error. The bar is drawn only on a terminal.

use std::convert::Infallible;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use inquest_client::{Client, ClientError, v1};

use crate::terminal::{self, one_line, printable};

/// Often enough to look alive while a model thinks.
const TICK: Duration = Duration::from_millis(120);

/// Longer than workers take to rejoin after a change of leader.
const UNSERVED: Duration = Duration::from_secs(5);

const ONE: &str = "{spinner} {elapsed}  {wide_msg}";
const MANY: &str = "{bar:24} {pos}/{len}, {eta} left  {wide_msg}";

/// A spinner for one case, or a bar for many. It clears itself when dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(cases: usize) -> Self {
        let style = ProgressStyle::with_template(if cases > 1 { MANY } else { ONE });
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(cases as u64).with_style(style);
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    /// Waits for a task to end, and shows its round, its focus and who is at work.
    pub async fn follow(&self, client: &Client, task: &str) -> Result<(), ClientError> {
        if !self.0.is_hidden() {
            self.0.enable_steady_tick(TICK);
        }
        let (mut watch, mut state) = (client.watch(task), v1::Task::default());
        loop {
            let next = tokio::select! {
                next = watch.next() => next?,
                never = self.explain_wait(&state) => match never {},
            };
            let Some(next) = next else { return Ok(()) };
            state = next;
            self.0.set_message(one_line(&activity(&state)));
        }
    }

    /// Says why a task stays unserved where no bar does, or a script's log would show only a hang.
    async fn explain_wait(&self, task: &v1::Task) -> Infallible {
        if self.0.is_hidden() && !task.waiting.is_empty() {
            tokio::time::sleep(UNSERVED).await;
            terminal::note(printable(&format!("task {} waits: {}", task.id, task.waiting)));
        }
        std::future::pending().await
    }

    /// Counts one case as done, and runs `print` with the bar out of its way.
    pub fn advance<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.inc(1);
        self.0.suspend(print)
    }
}

pub fn activity(task: &v1::Task) -> String {
    let case = task.spec.as_ref().map_or("", |spec| &spec.case_name);
    let progress = task.progress.clone().unwrap_or_default();
    let leased = task.jobs.iter().filter(|job| !job.worker.is_empty());
    let roles: Vec<_> = leased.map(|job| job.role.as_str()).collect();
    let parts = [
        Some(if progress.rounds == 0 {
            "intake".into()
        } else {
            format!("round {}", progress.rounds)
        }),
        (!progress.focus.is_empty()).then(|| format!("focus on {}", progress.focus)),
        (!roles.is_empty()).then(|| format!("at work: {}", roles.join(", "))),
        (!task.waiting.is_empty()).then(|| task.waiting.clone()),
    ];
    format!("{case}: {}", parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
}
