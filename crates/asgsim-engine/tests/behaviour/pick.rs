//! Who would go next.

use asgsim_engine::Picks;

use crate::harness::*;

fn pick(case: &Case, count: usize) -> Picks {
    asgsim_engine::pick(&case.checked(), count, count)
}

fn ids(picks: &Picks) -> Vec<&str> {
    picks.picks.iter().map(|pick| pick.instance.as_str()).collect()
}

fn three_zones() -> Case {
    scenario(
        r#"
        group = { min_size = 0, max_size = 10 }
        instances = [
          { id = "a1", zone = "a", age = "5m" },
          { id = "a2", zone = "a", age = "2h 45m" },
          { id = "a3", zone = "a", age = "4h 30m" },
          { id = "b1", zone = "b", age = "8h 50m" },
          { id = "b2", zone = "b", age = "1m" },
          { id = "c1", zone = "c", age = "30h 58m" },
        ]
        "#,
    )
}

#[test]
fn the_default_policy_takes_the_fullest_zones_instance_nearest_its_next_hour() {
    let picks = pick(&three_zones(), 3);
    assert_eq!((ids(&picks), picks.shortfall), (vec!["a2", "b1", "a3"], 0));
    assert!(picks.notes.is_empty());
    let mut dropped: Vec<_> =
        picks.picks[0].steps.iter().flat_map(|step| &step.dropped).map(|id| id.as_str()).collect();
    dropped.sort_unstable();
    assert_eq!(dropped, ["a1", "a3", "b1", "b2", "c1"]);
}

#[test]
fn protected_and_standby_instances_make_a_shortfall() {
    let picks = pick(&three_zones().set("instances.a2.state=Standby").set("instances.c1.protected=true"), 6);
    assert_eq!((picks.picks.len(), picks.shortfall), (4, 2));
    assert!(!ids(&picks).contains(&"a2") && !ids(&picks).contains(&"c1"));
}

#[test]
fn unknown_ages_tie_and_a_run_with_the_same_seed_agrees() {
    for seed in 1..10 {
        let case = group(2).set("instances=[{ id = 'x' }, { id = 'y' }]").set(&format!("seed={seed}"));
        let picks = pick(&case, 1);
        assert!(picks.picks[0].tied == ["x", "y"] && picks.picks[0].unknown_ages);
        assert_eq!(case.desire(0, 1).run().left()[0].1, ids(&picks)[0]);
    }
}

#[test]
fn what_would_hold_a_real_scale_in_back_is_set_aside_and_noted() {
    for (change, note) in [
        ("group.min_size=6", "min_size is 6"),
        ("group.suspended_processes=['Terminate']", "Terminate is suspended"),
        ("instances.b2.health_status=Unhealthy", "b2 is Unhealthy"),
    ] {
        let picks = pick(&three_zones().set(change), 1);
        assert_eq!(ids(&picks), ["a2"]);
        assert!(matches!(&picks.notes[..], [only] if only.starts_with(note)), "{:?}", picks.notes);
    }
    assert!(pick(&three_zones().set("group.min_size=5"), 1).notes.is_empty());
}

#[test]
fn a_custom_policy_picks_only_what_it_returns() {
    let case = three_zones().set("group.termination_policies=['Custom']");
    let unmodelled = pick(&case, 1);
    assert!(unmodelled.shortfall == 1 && unmodelled.notes[0].contains("[group.custom_policy]"));
    assert_eq!(ids(&pick(&case.set("group.custom_policy.returns=['c1']"), 2)), ["c1"]);
}

/// Three instances in one zone under these policies, `later` seconds after they were listed.
fn aged(policies: &str, later: u64) -> Case {
    let [a, b, c] = [10 * 60, 2 * 3600 + 55 * 60, 3600 + 40 * 60].map(|age| age + later);
    scenario(&format!(
        "group = {{ min_size = 0, max_size = 3, termination_policies = {policies} }}
        instances = [{{ id = 'a', age = {a} }}, {{ id = 'b', age = {b} }}, {{ id = 'c', age = {c} }}]"
    ))
}

#[test]
fn the_answer_holds_until_the_second_at_which_it_is_said_to_change() {
    for count in 1..=3 {
        let present = pick(&aged("['Default']", 0), count);
        let change = present.change.as_ref().unwrap();
        assert_eq!((change.after.as_secs(), change.new_hour.as_str()), (300, "b"));
        assert_eq!(ids(&pick(&aged("['Default']", 299), count)), ids(&present));
        let later: Vec<_> = change.picks.iter().map(|id| id.as_str()).collect();
        assert_eq!(later, ids(&pick(&aged("['Default']", 300), count)));
        assert_eq!(later[0], "c");
    }
}

#[test]
fn an_answer_that_the_billing_hour_did_not_decide_does_not_change() {
    for policies in ["['OldestInstance']", "['NewestInstance', 'ClosestToNextInstanceHour']"] {
        assert_eq!(pick(&aged(policies, 0), 2).change, None, "{policies}");
    }
}

#[test]
fn the_new_hour_of_an_instance_that_was_never_a_candidate_changes_nothing() {
    // The hour of c1 ends in 2m and that of b1 in 10m, but zone a is the fullest.
    let change = pick(&three_zones(), 1).change.unwrap();
    assert_eq!((change.after.as_secs(), change.picks), (900, vec!["a3".into()]));
}
