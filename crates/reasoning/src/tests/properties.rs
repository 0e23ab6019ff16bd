//! The state machine under experts that say anything at all.

use std::{collections::BTreeSet, mem::discriminant};

use fastrand::Rng;

use super::*;

const SEEDS: u64 = 80;

fn random_charter(rng: &mut Rng) -> Charter {
    let rules = Rules {
        combine: rng
            .choice([Combine::Evidence, Combine::Evidence, Combine::Mean, Combine::Max])
            .unwrap(),
        min_support: rng.usize(1..4),
        rounds: rng.u32(1..9),
        k: rng.u32(0..3),
        t: rng.u32(0..3),
        ..two_levels()
    };
    Charter {
        drivers: [Driver::Builtin, Driver::Model][..rng.usize(1..=2)].into(),
        ..charter(rules)
    }
}

/// Findings that depend on the seed and the job alone.
fn babble(seed: u64, findings: &mut Findings) {
    let job = &findings.attempt().job;
    let mut rng = Rng::with_seed(
        seed << 32 | u64::from(job.step) << 8 | u64::from(job.role.as_str().as_bytes()[0]),
    );
    let belief = Arc::clone(findings.belief());
    let known: Vec<_> = belief.hypotheses().collect();
    for _ in 0..rng.usize(..9) {
        let target = rng.choice(&known).copied();
        let link = target
            .and_then(|target| rng.choice(target.links().collect::<Vec<_>>()))
            .map(|(link, _)| link);
        let name = rng.u8(..2).to_string();
        // What is refused adds nothing, and the job goes on.
        let _ = match (rng.u8(..12), target.map(|target| target.id()), link) {
            (0, ..) | (_, None, _) => findings.propose(Proposal::new(None, name, "")).map(drop),
            (1, parent, _) => findings.propose(Proposal::new(parent, name, "")).map(drop),
            (2, Some(target), Some(link)) => findings.retract(target, link.id(), ""),
            (3..5, Some(hypothesis), Some(link)) => findings.push(Op::Challenge(Challenge {
                hypothesis,
                link: link.id(),
                objection: name,
                evidence: Vec::new(),
            })),
            (5..8, Some(target), _) => findings.judge(target, rng.f64(), ""),
            (_, Some(target), _) => {
                let evidence = quote(findings, &rng.u8(..).to_string());
                findings.link(target, evidence, rng.f64() * 4.0 - 1.5, "")
            }
        };
    }
}

#[test]
fn the_state_machine_ends_on_any_stream_of_findings() {
    let (mut transitions, mut outcomes) = (Vec::new(), BTreeSet::new());
    for seed in 0..SEEDS {
        let charter = random_charter(&mut Rng::with_seed(seed));
        let (rules, drivers) = (charter.rules.clone(), charter.drivers.len() as u32);
        // A round: a refinement, an investigation, two steps for each turn, and a ruling.
        let most_steps = drivers * (1 + rules.rounds * (3 + 2 * rules.k * rules.t));
        let mut bench = Bench::new(charter);
        while bench.task.verdict().is_none() {
            let transition = discriminant(&bench.step(|findings| babble(seed, findings)));
            if !transitions.contains(&transition) {
                transitions.push(transition);
            }
            assert!(
                bench.belief().step() <= most_steps
                    && bench.latest().round <= drivers * rules.rounds,
                "seed {seed}"
            );
        }
        let verdict = bench.task.verdict().unwrap();
        outcomes.insert(format!("{:?}", verdict.outcome));
        if verdict.outcome == Outcome::Concluded {
            let standings = Standings::of(bench.belief(), &rules);
            let cause = bench.belief().hypothesis(verdict.candidates[0].hypothesis).unwrap();
            assert!(
                cause.visits() > 0 && cause.path().iter().all(|h| standings.get(h.id()).passes),
                "seed {seed}"
            );
        }
    }
    assert_eq!(
        (transitions.len(), outcomes.len()),
        (7, 2),
        "every move but a person's must be reached"
    );
}

#[test]
fn restarts_and_the_order_of_jobs_do_not_change_the_verdict() {
    for seed in 0..SEEDS / 2 {
        let mut rng = Rng::with_seed(seed);
        let charter = random_charter(&mut rng);
        let (mut quiet, mut rough) = (Bench::new(charter.clone()), Bench::new(charter.clone()));
        while quiet.task.verdict().is_none() {
            quiet.step(|findings| babble(seed, findings));
        }
        while let Some(brief) = rng.choice(rough.briefs()) {
            for _ in 0..rng.usize(1..3) {
                rough.job(&brief, |findings| babble(seed, findings));
            }
            if rng.u8(..4) == 0 {
                rough.task =
                    Investigation::open(charter.clone(), ReplicaId(rng.u64(..)), rough.log.clone())
                        .0;
                rough.worker = Replica::new(ReplicaId(rng.u64(..)));
            }
        }
        assert_eq!(rough.task.verdict(), quiet.task.verdict(), "seed {seed}");
        assert_eq!(rough.belief().digest(), quiet.belief().digest(), "seed {seed}");
    }
}
