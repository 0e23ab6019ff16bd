use super::*;

/// Role `a` puts `app` first and role `b` puts `net` first.
fn disagree(findings: &mut Findings) {
    let (app, net) = if findings.role().as_str() == "a" { (0.5, 0.3) } else { (0.3, 0.5) };
    findings.judge(id("app"), app, "").unwrap();
    findings.judge(id("net"), net, "").unwrap();
}

fn disputed(rules: Rules) -> Bench {
    let mut bench = Bench::with(rules, &["app", "net"]);
    bench.step(|f| {
        link(f, "app", 0.5, &["1"]);
        disagree(f);
    });
    bench
}

fn object(findings: &mut Findings) {
    let belief = Arc::clone(findings.belief());
    let (link, _) = belief
        .hypothesis(id("app"))
        .unwrap()
        .links()
        .find(|(link, _)| link.author.as_str() == "a")
        .unwrap();
    let challenge = Challenge {
        hypothesis: id("app"),
        link: link.id(),
        objection: "old".into(),
        evidence: Vec::new(),
    };
    findings.push(Op::Challenge(challenge)).unwrap();
}

#[test]
fn roles_argue_for_k_rounds_of_t_turns_and_then_the_lead_rules() {
    let mut bench = disputed(Rules { k: 2, t: 2, ..two_levels() });
    for turn in 1..=4 {
        assert!(
            matches!(&bench.latest().duty, Some(Duty::Challenge(dispute)) if dispute.turn == turn)
        );
        bench.step(object);
        assert_eq!(
            bench.briefs().iter().map(|brief| brief.job.role.as_str()).collect::<Vec<_>>(),
            ["a"]
        );
        bench.step(|_| {});
    }
    assert_eq!((&bench.latest().transition, bench.latest().round), (&Transition::Rule, 1));
    bench.step(|f| f.rule(id("app"), 0.4, "on balance").unwrap());
    let [ruling] = bench.belief().hypothesis(id("app")).unwrap().heads()[..] else {
        panic!("one head")
    };
    assert_eq!(ruling.revision.kind, VersionKind::Ruled);
}

#[test]
fn the_argument_stops_when_the_roles_agree_or_nobody_objects() {
    assert_eq!(disputed(two_levels()).step(|_| {}), Transition::Rule);
    let mut bench = disputed(two_levels());
    bench.step(object);
    assert_eq!(bench.step(|f| f.judge(id("net"), 0.6, "").unwrap()), Transition::Rule);
}

#[test]
fn only_new_evidence_reopens_a_dispute() {
    for (line, reopens) in [("1", false), ("2", true)] {
        let mut bench = disputed(Rules { cross_examination: false, ..two_levels() });
        assert_eq!(bench.latest().transition, Transition::Rule);
        bench.step(|_| {});
        let transition = bench.step(|f| {
            link(f, "app", 0.4, &[line]);
            disagree(f);
        });
        assert_eq!(transition == Transition::Rule, reopens);
    }
}

#[test]
fn a_role_that_scored_only_one_of_the_two_is_no_party() {
    let mut bench = Bench::with(two_levels(), &["app", "net"]);
    let transition = bench.step(|f| {
        if f.role().as_str() == "a" { disagree(f) } else { f.judge(id("app"), 1.0, "").unwrap() }
    });
    assert_eq!(transition, Transition::Investigate);
}
