use super::*;

fn after(rules: Rules, work: impl FnMut(&mut Findings)) -> Bench {
    let mut bench = Bench::with(rules, &["app", "net", "app/oom", "app/probe"]);
    bench.step(work);
    bench
}

#[test]
fn a_line_counts_once_whoever_quotes_it() {
    let bench = after(two_levels(), |f| link(f, "net", 2.0, &["timeout", "timeout"]));
    assert_eq!((bench.standing("net").score, bench.standing("net").support), (2.0, 1));
}

#[test]
fn shares_are_normalised_against_rivals_and_none_of_these() {
    let bench = after(two_levels(), |f| link(f, "net", 8f64.ln(), &["timeout"]));
    assert!((bench.standing("net").share - 0.8).abs() < 1e-3);
    assert!((bench.standing("app").share - 0.1).abs() < 1e-3);
}

#[test]
fn a_weight_is_bounded() {
    assert_eq!(
        after(two_levels(), |f| link(f, "net", 1e9, &["timeout"])).standing("net").score,
        5.0
    );
}

#[test]
fn a_parent_is_at_least_as_likely_as_its_best_child() {
    let bench = after(two_levels(), |f| link(f, "app/oom", 2.0, &["1", "2"]));
    assert_eq!(bench.standing("app").score, 4.0);
    assert!(bench.standing("app").probability >= bench.standing("app/oom").probability);
}

#[test]
fn passing_needs_the_gap_the_lines_and_no_heavier_refutation() {
    let passes = |work: fn(&mut Findings)| after(two_levels(), work).standing("net").passes;
    assert!(passes(|f| link(f, "net", 1.0, &["1", "2", "3"])));
    assert!(!passes(|f| link(f, "net", 5.0, &["1", "2"])));
    assert!(!passes(|f| link(f, "net", 0.1, &["1", "2", "3"])));
    assert!(!passes(|f| {
        link(f, "net", 2.0, &["1", "2", "3"]);
        link(f, "app", 1.9, &["4", "5", "6"]);
    }));
    assert!(!passes(|f| {
        link(f, "net", 1.0, &["1", "2", "3"]);
        link(f, "net", -4.0, &["4"]);
    }));
}

#[test]
fn one_decisive_line_is_enough() {
    let bench = after(two_levels(), |f| {
        let evidence = quote(f, "OOMKilled");
        f.link_decisive(id("app/oom"), evidence, 4.0, "").unwrap();
    });
    assert!(bench.standing("app").passes && bench.standing("app/oom").passes);
}

#[test]
fn without_gates_the_leader_passes_on_any_support() {
    let bench = after(Rules { gates: false, ..two_levels() }, |f| link(f, "net", 0.1, &["1"]));
    assert!(bench.standing("net").passes && !bench.standing("app").passes);
}

#[test]
fn mean_and_max_combine_the_roles_that_have_evidence() {
    for (combine, b_has_evidence, expected) in
        [(Combine::Mean, true, 0.7), (Combine::Max, true, 0.8), (Combine::Max, false, 0.6)]
    {
        let bench = after(Rules { combine, ..two_levels() }, |f| {
            let is_a = f.role().as_str() == "a";
            if is_a || b_has_evidence {
                link(f, "net", 1.0, &["1"]);
            }
            f.judge(id("net"), if is_a { 0.6 } else { 0.8 }, "").unwrap();
        });
        assert!((bench.standing("net").share - expected).abs() < 1e-6, "{combine:?}");
    }
}
