use super::*;

#[test]
fn two_workers_that_find_the_same_thing_make_one_node() {
    let mut pair = Pair::with(&[]);
    pair.step([
        ("a", vec![Op::Propose(proposal("Out of memory").into())]),
        ("b", vec![Op::Propose(proposal("out_of-MEMORY ").into())]),
    ]);
    assert_eq!(pair.belief().hypotheses().count(), 1);
}

#[test]
fn a_name_under_another_parent_or_object_is_another_hypothesis() {
    let plain = proposal("oom");
    assert_ne!(plain.id(), Proposal { parent: Some(id("app")), ..plain.clone() }.id());
    assert_ne!(plain.id(), Proposal { object: Some("app/cart".into()), ..plain.clone() }.id());
    assert_ne!(id("CD4+"), id("CD4"));
}

#[test]
fn concurrent_visits_add_up() {
    let mut pair = Pair::with(&["oom"]);
    pair.step([("a", vec![Op::Visit(id("oom"))]), ("b", vec![Op::Visit(id("oom"))])]);
    pair.step([("a", vec![Op::Visit(id("oom"))])]);
    assert_eq!(pair.get("oom").visits(), 3);
}

#[test]
fn a_retraction_removes_what_it_saw_and_keeps_the_reason() {
    let mut pair = Pair::with(&["oom"]);
    pair.step([("a", support("a", "oom", "137"))]);
    let retraction =
        pair.get("oom").retraction(link("a", "oom", "137").id(), "an old restart").unwrap();
    pair.step([("a", vec![Op::Retract(retraction)])]);
    assert_eq!(pair.get("oom").links().count(), 0);
    assert_eq!(pair.get("oom").retracted().next().unwrap().reason, "an old restart");
}

#[test]
fn concurrent_add_survives_retraction() {
    // Jobs are applied in order of role, so these names put the retraction first, then last.
    for retractor in ["a", "z"] {
        let mut pair = Pair::with(&["oom"]);
        pair.step([("m", support("m", "oom", "137"))]);
        let retraction = pair.get("oom").retraction(link("m", "oom", "137").id(), "").unwrap();
        pair.step([(retractor, vec![Op::Retract(retraction)]), ("m", support("m", "oom", "137"))]);
        assert_eq!(pair.get("oom").links().count(), 1, "{retractor}");
        assert_eq!(pair.get("oom").retracted().count(), 0, "{retractor}");
    }
}

#[test]
fn a_retraction_cannot_reach_into_the_future() {
    let mut pair = Pair::with(&["oom"]);
    pair.step([("a", support("a", "oom", "137"))]);
    let mut retraction = pair.get("oom").retraction(link("a", "oom", "137").id(), "").unwrap();
    retraction.seen.insert(JobId::new(3, "a"), u64::MAX);
    pair.step([("a", vec![Op::Retract(retraction)])]);
    pair.step([("a", support("a", "oom", "137"))]);
    assert_eq!(pair.get("oom").links().count(), 1);
}

#[test]
fn opinions_of_one_step_are_concurrent_even_from_one_worker() {
    let mut pair = Pair::with(&["oom"]);
    pair.step([("a", vec![judge("oom", 0.9)]), ("b", vec![judge("oom", 0.1)])]);
    let heads = pair.get("oom").heads();
    assert_eq!(heads.len(), 2);
    assert!(heads[0].is_concurrent_with(heads[1]));
}

#[test]
fn heads_that_agree_are_merged_once() {
    let mut pair = Pair::with(&["oom"]);
    pair.step([("a", vec![judge("oom", 0.8)]), ("b", vec![judge("oom", 0.7)])]);
    pair.step([]);
    let [merge] = pair.get("oom").heads()[..] else { panic!("one head") };
    assert_eq!((merge.revision.kind, merge.merged.len()), (VersionKind::Merged, 2));
    assert_eq!(merge.revision.confidence, Some(Confidence::new(0.8)));
    assert_eq!(pair.get("oom").versions().len(), 4);
}

#[test]
fn tags_are_united_and_the_last_wording_stays() {
    let say = |statement: &str, tag: &str| {
        let revision = Revision::new(id("oom"), VersionKind::Judged, "");
        vec![Op::Revise(
            Revision {
                statement: Some(statement.into()),
                tags: [tag.to_owned()].into(),
                ..revision
            }
            .into(),
        )]
    };
    let mut pair = Pair::with(&["oom"]);
    pair.step([("b", say("by b", "memory")), ("a", say("by a", "limit"))]);
    assert_eq!(pair.get("oom").statement(), "by b");
    assert_eq!(pair.get("oom").tags(), ["limit", "memory"].into());
    pair.step([("a", say("later", "limit"))]);
    assert_eq!(pair.get("oom").statement(), "later");
}

#[test]
fn aggregation_is_the_same_in_any_order_and_keeps_heads_concurrent() {
    let aggregated = |joins: [(&str, &str); 2]| {
        let mut pair = Pair::with(&["oom", "memory", "leak"]);
        let b = [support("b", "leak", "64Mi"), vec![judge("leak", 0.1)]].concat();
        pair.step([
            ("a", [support("a", "oom", "137"), vec![judge("oom", 0.9)]].concat()),
            ("b", b),
        ]);
        pair.step([("lead", joins.map(|(one, other)| Op::Aggregate(id(one), id(other))).into())]);
        pair
    };
    let pair = aggregated([("oom", "memory"), ("memory", "leak")]);
    assert_eq!(
        pair.belief().digest(),
        aggregated([("leak", "oom"), ("memory", "oom")]).belief().digest()
    );
    assert_eq!(pair.belief().children(None).len(), 1);
    assert_eq!(pair.get("memory").links().count(), 2);
    assert_eq!(pair.get("memory").heads().len(), 2);
}

#[test]
fn an_earlier_vector_gives_the_earlier_view() {
    let mut pair = Pair::with(&["oom"]);
    let (vector, digest) = (pair.coordinator.vector().clone(), pair.belief().digest());
    pair.step([("a", support("a", "oom", "137"))]);
    assert_eq!(pair.coordinator.settled_at(&vector).unwrap().digest(), digest);
    assert_ne!(pair.belief().digest(), digest);
    assert!(pair.worker.settled_at(pair.coordinator.vector()).is_none());
}

#[test]
fn the_graph_points_from_evidence_to_the_symptom() {
    let mut pair = Pair::with(&["oom", "dns"]);
    pair.step([("a", support("a", "oom", "137")), ("b", support("b", "dns", "137"))]);
    let graph = pair.belief().graph();
    assert_eq!((graph.node_count(), graph.edge_count()), (4, 4));
    assert_eq!(
        graph.externals(petgraph::Outgoing).map(|node| node.index()).collect::<Vec<_>>(),
        [0]
    );
}
