//! Eight replicas make and exchange 10,000 changes of 10 operations, with each library in turn.
//!
//! ```sh
//! cargo run --release --manifest-path benches/replication/Cargo.toml
//! ```
//!
//! The time takes in making, encoding, decoding and applying every change, and reading the result on
//! every replica. Each trial is a process of its own, so that none inherits another's heap.

mod sides;
mod work;

use std::{
    env,
    process::{Command, ExitCode, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use cpu_time::ProcessTime;

use crate::{
    sides::{Side, automerge::Automerge, crdts::Crdts, inquest::Inquest, loro::Loro, yrs::Yrs},
    work::{OPERATIONS, REPLICAS},
};

const CHANGES: usize = 10_000;
const SIDES: [&str; 5] = ["inquest", "crdts", "yrs", "loro", "automerge"];
/// A side has up to this many trials, and no more once they have taken this many seconds.
const TRIALS: (usize, f64) = (15, 45.0);
const TARGET_SPEED: f64 = 1.5;
const TARGET_BYTES: f64 = 100.0;

/// Processor seconds, and the bytes of all changes.
fn trial<S: Side>() -> Result<(f64, usize)> {
    let (steps, mut replicas) = (work::steps(CHANGES), S::replicas()?);
    let (began, mut bytes) = (ProcessTime::now(), 0);
    for (number, step) in steps.iter().enumerate() {
        let changes = replicas.iter_mut().zip(step).map(|(side, edits)| side.make(number, edits));
        let mut changes: Vec<_> = changes.collect::<Result<_>>()?;
        for side in &mut replicas {
            // Its own change goes to the back.
            changes.rotate_left(1);
            side.receive(&changes[..REPLICAS - 1])?;
        }
        if let Some(close) = replicas[0].close() {
            changes.push(close);
            replicas[1..].iter_mut().try_for_each(|side| side.receive(&changes[REPLICAS..]))?;
        }
        bytes += changes.iter().map(Vec::len).sum::<usize>();
    }
    let states: Vec<_> = replicas.iter().map(S::read).collect::<Result<_>>()?;
    let seconds = began.elapsed().as_secs_f64();
    let expected = work::expected(&steps);
    ensure!(states.iter().all(|state| *state == expected), "a replica has the wrong state");
    Ok((seconds, bytes))
}

/// The trials of one side.
#[derive(Default)]
struct Trials {
    seconds: Vec<f64>,
    bytes: f64,
}

impl Trials {
    fn run_another(&mut self, side: &str) -> Result<()> {
        let child =
            Command::new(env::current_exe()?).arg(side).stderr(Stdio::inherit()).output()?;
        let figures = String::from_utf8(child.stdout)?;
        let (seconds, bytes) = figures.trim().split_once(' ').context("a trial failed")?;
        self.seconds.push(seconds.parse()?);
        self.bytes = bytes.parse()?;
        Ok(())
    }

    /// Operations a processor second in the median trial, and bytes an operation.
    fn figures(&self) -> (f64, f64) {
        let operations = (CHANGES * OPERATIONS) as f64;
        let mut seconds = self.seconds.clone();
        seconds.sort_by(f64::total_cmp);
        (operations / seconds[seconds.len() / 2], self.bytes / operations)
    }
}

/// The sides take turns, so that a machine whose speed drifts is no kinder to one of them.
fn measure() -> Result<[(f64, f64); SIDES.len()]> {
    let mut all = SIDES.map(|_| Trials::default());
    for _ in 0..TRIALS.0 {
        for (side, trials) in SIDES.iter().zip(&mut all) {
            if trials.seconds.iter().sum::<f64>() < TRIALS.1 {
                trials.run_another(side)?;
            }
        }
    }
    Ok(all.map(|trials| trials.figures()))
}

fn main() -> Result<ExitCode> {
    if let Some(side) = env::args().nth(1) {
        let (seconds, bytes) = match side.as_str() {
            "inquest" => trial::<Inquest>(),
            "yrs" => trial::<Yrs>(),
            "loro" => trial::<Loro>(),
            "automerge" => trial::<Automerge>(),
            "crdts" => trial::<Crdts>(),
            _ => bail!("no side is called {side}"),
        }?;
        println!("{seconds} {bytes}");
        return Ok(ExitCode::SUCCESS);
    }
    let figures = measure()?;
    for (side, (speed, bytes)) in SIDES.iter().zip(figures) {
        println!("{side:10} {speed:9.0} operations a CPU-second {bytes:6.1} bytes an operation");
    }
    let [(speed, bytes), _floor, peers @ ..] = figures;
    let fastest = peers.iter().map(|peer| peer.0).fold(0.0, f64::max);
    println!("{:.2} times the fastest peer (target {TARGET_SPEED})", speed / fastest);
    Ok(u8::from(speed < TARGET_SPEED * fastest || bytes > TARGET_BYTES).into())
}
