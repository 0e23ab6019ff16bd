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
const PEERS: [&str; 3] = ["yrs", "loro", "automerge"];
/// A side has up to this many trials, and no more once they have taken this many seconds.
const TRIALS: (usize, f64) = (5, 20.0);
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

/// Operations a processor second in the best trial, and bytes an operation.
fn measure(side: &str) -> Result<(f64, f64)> {
    let (mut times, mut bytes) = (Vec::<f64>::new(), 0.0);
    while times.len() < TRIALS.0 && times.iter().sum::<f64>() < TRIALS.1 {
        let child =
            Command::new(env::current_exe()?).arg(side).stderr(Stdio::inherit()).output()?;
        let figures = String::from_utf8(child.stdout)?;
        let (seconds, size) = figures.trim().split_once(' ').context("a trial failed")?;
        times.push(seconds.parse()?);
        bytes = size.parse()?;
    }
    let operations = (CHANGES * OPERATIONS) as f64;
    let (speed, bytes) =
        (operations / times.into_iter().fold(f64::MAX, f64::min), bytes / operations);
    println!("{side:10} {speed:9.0} operations a CPU-second {bytes:6.1} bytes an operation");
    Ok((speed, bytes))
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
    let (speed, bytes) = measure("inquest")?;
    measure("crdts")?;
    let mut fastest = 0.0_f64;
    for peer in PEERS {
        fastest = fastest.max(measure(peer)?.0);
    }
    println!("{:.2} times the fastest peer (target {TARGET_SPEED})", speed / fastest);
    Ok(u8::from(speed < TARGET_SPEED * fastest || bytes > TARGET_BYTES).into())
}
