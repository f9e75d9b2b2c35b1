//! Why each instance of a scale-in went.

use super::*;

/// At 1h 10m, the first is the oldest, the second is the closest to its next hour, and the third is the newest.
fn three() -> Log {
    Log::of(0).scale_out(0, &["i-1a"]).scale_out(1200, &["i-2a"]).scale_out(3000, &["i-3a"])
}

fn picks(log: &Log, arguments: &str) -> Value {
    replayed(&log.text(), arguments)["picks"].clone()
}

#[test]
fn a_victim_outside_the_ties_is_reported_with_the_setting_that_allows_it_and_the_replay_goes_on() {
    let log = three().scale_in(4200, &["i-1a"]).scale_in(4300, &["i-2a"]);
    let result = replayed(&log.text(), "");
    assert_eq!(each(&result["picks"], "agrees"), json!([false, true]));
    assert_eq!(each(&result["picks"], "tied"), json!([["i-2a"], ["i-2a"]]));
    assert_has(result["picks"][0]["could_explain"][0].as_str().unwrap(), "OldestInstance");
    assert_has(result["findings"][0]["fix"].as_str().unwrap(), "agrees with 2 of them");
    let as_it_was = picks(&log, r#"--set group.termination_policies=["OldestInstance"]"#);
    assert_eq!(each(&as_it_was, "fit"), json!(["only-choice", "only-choice"]));
}

#[test]
fn zones_come_before_ages() {
    let log = Log::of(0).scale_out(0, &["i-1b"]).scale_out(600, &["i-2a"]).scale_out(900, &["i-3a"]);
    assert_eq!(picks(&log.clone().scale_in(3000, &["i-2a"]), "")[0]["steps"][1]["dropped"], json!(["i-1b"]));
    assert_eq!(picks(&log.scale_in(3000, &["i-1b"]), "")[0]["agrees"], false);
}

#[test]
fn a_batch_is_judged_in_the_order_that_the_policies_would_take_it() {
    let picks = picks(&three().scale_in(4200, &["i-3a", "i-2a"]), "");
    assert_eq!([each(&picks, "instance"), each(&picks, "agrees")], [json!(["i-2a", "i-3a"]), json!([true, true])]);
}

#[test]
fn instances_that_were_launched_together_tie() {
    let picks = picks(&Log::of(0).scale_out(0, &["i-1a", "i-2a", "i-3a"]).scale_in(600, &["i-3a"]), "");
    assert_eq!((&picks[0]["fit"], &picks[0]["ties"]), (&"tied".into(), &3.into()));
}

#[test]
fn instances_that_no_file_names_leave_a_pick_undecided_unless_it_is_wrong_wherever_they_are() {
    let known = || Log::of(3).scale_out(0, &["i-1a"]).scale_out(1200, &["i-2a"]).scale_out(1300, &["i-3b"]);
    let possible = picks(&known().scale_in(2000, &["i-3b"]), "");
    assert_eq!((&possible[0]["fit"], &possible[0]["steps"][1]["unknown"]), (&"undecided".into(), &"zone".into()));
    assert_eq!(picks(&known().scale_in(2000, &["i-2a"]), "")[0]["fit"], "outside");
}

#[test]
fn without_zones_no_pick_is_outside_unless_the_group_has_only_one() {
    let mut log = three().scale_in(4200, &["i-1a"]);
    log.activities.iter_mut().for_each(|activity| activity["Details"] = Value::Null);
    let pick = &picks(&log, "")[0];
    assert_eq!((&pick["fit"], &pick["tied"]), (&"undecided".into(), &json!(["i-2a", "i-1a"])));
    let one_zone = group(json!({ "AvailabilityZones": ["a"] }));
    assert_eq!(replayed(&log.with(&[one_zone]), "")["picks"][0]["fit"], "outside");
}

#[test]
fn an_instance_is_a_rival_during_a_warmup_that_the_files_give() {
    let log = Log::of(0).taking(305, 41).scale_out(0, &["i-1a"]).scale_out(1000, &["i-2a"]).scale_in(1100, &["i-1a"]);
    let described = group(json!({ "DefaultInstanceWarmup": 300, "TerminationPolicies": ["NewestInstance"] }));
    assert_eq!(replayed(&log.with(&[described]), "")["picks"][0]["tied"], json!(["i-2a"]));
}

#[test]
fn the_description_names_the_instances_that_the_history_does_not_and_says_who_is_protected() {
    let listed = |id: &str, protected| json!({ "InstanceId": id, "AvailabilityZone": "a", "LifecycleState": "InService", "ProtectedFromScaleIn": protected });
    let described = group(json!({ "Instances": [listed("i-0a", false), listed("i-1a", true)] }));
    let machine = json!([{ "InstanceId": "i-0a", "LaunchTime": "2026-11-17T08:30:00Z" }]);
    let log = Log::of(1).scale_out(0, &["i-1a"]).scale_out(600, &["i-2a"]).scale_in(3000, &["i-2a"]);
    let pick = &replayed(&log.with(&[described, machine]), "")["picks"][0];
    assert_eq!((&pick["fit"], &pick["steps"][0]["dropped"]), (&"only-choice".into(), &json!(["i-1a"])));
    assert_eq!(pick["steps"][0]["kept"], json!(["i-0a", "i-2a"]));
}

#[test]
fn an_instance_that_is_launching_in_standby_or_failing_in_the_same_pass_is_no_rival() {
    let newest = r#"--set group.termination_policies=["NewestInstance"]"#;
    assert_eq!(
        picks(&three().taking(304, 41).scale_out(4000, &["i-4a"]).scale_in(4100, &["i-3a"]), newest)[0]["agrees"],
        true
    );
    let words = "instance i-3a was moved to standby in response to a user request, shrinking the capacity from 3 to 2";
    let mut parked =
        three().add(4000.0, 1, "Moving EC2 instance to Standby: i-3a".into(), cause(&[(4000, words.into())]));
    parked.capacity = 2;
    assert_eq!(picks(&parked.scale_in(4100, &["i-2a"]), newest)[0]["agrees"], true);
    assert_eq!(picks(&three().take_out(4108, "i-3a", DEAD).scale_in(4100, &["i-2a"]), newest)[0]["agrees"], true);
}

#[test]
fn the_termination_of_a_rebalance_is_no_scale_in() {
    let result = replayed(&Log::of(0).scale_out(0, &["i-1a", "i-2a"]).rebalance(600, "i-3b", "i-1a").text(), "");
    assert_eq!((&result["picks"], each(&result["desired"], "to")), (&json!([]), json!([2])));
}

#[test]
fn a_long_history_explains_the_instance_that_is_asked_for() {
    let ids: Vec<_> = (0..500).map(|n| format!("i-{n}a")).collect();
    let log = (0..).zip(&ids).fold(Log::of(0), |log, (n, id)| log.scale_out(n * 5, &[id]));
    let log = (0..).zip(&ids).fold(log, |log, (n, id)| log.scale_in(2600 + n * 2, &[id]));
    let kept = |picks: &Value, place: usize| picks[place]["steps"][0]["kept"].as_array().unwrap().len();
    let all = picks(&log, "");
    assert_eq!([kept(&all, 0), kept(&all, 300), kept(&all, 499)], [500, 0, 1]);
    assert_eq!((&all[300]["tied"], &all[300]["agrees"]), (&json!(["i-300a"]), &true.into()));
    assert_eq!(kept(&picks(&log, "--instance i-300a"), 0), 200);
}
