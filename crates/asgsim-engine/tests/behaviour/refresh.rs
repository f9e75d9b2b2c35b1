//! Instance refresh.

use serde_json::{Value, json};

use crate::harness::*;

const TO_V2: &str = "desired_configuration = { launch_template = 'web:2' }";

/// Instances of `web:1`, whose replacements take 100 s to warm up.
fn fleet(size: u32) -> Case {
    group(size).set("group.launch_template=web:1").set("group.default_instance_warmup=100").set("duration=6h")
}

impl Case {
    /// Starts a refresh to `web:2`.
    fn refresh(&self, secs: u32, preferences: &str) -> Self {
        self.act(secs, "start-instance-refresh", &format!("{TO_V2}, preferences = {{ {preferences} }}"))
    }

    fn protecting(&self, id: &str, secs: u32, to: bool) -> Self {
        self.act(secs, "set-instance-protection", &format!("instance_ids = ['{id}'], protected_from_scale_in = {to}"))
    }

    /// Adds the alarm `errors`, whose first breaching minute starts at `secs`.
    fn erring_from(&self, secs: u32) -> Self {
        self.set(&format!("signals=[{{ name = 'rate', points = [[0, 0], [{secs}, 9]] }}]"))
            .set("alarms=[{ name = 'errors', metric = 'rate', comparison_operator = 'GreaterThanThreshold', threshold = 5 }]")
    }
}

fn band(min: u32, max: u32) -> String {
    format!("min_healthy_percentage = {min}, max_healthy_percentage = {max}")
}

/// When each status after InProgress began, and how complete the refresh was then.
fn course(run: &Run) -> Vec<(f64, &str, u64)> {
    let changes = run.events("refresh", &[]).into_iter().filter(|e| e["to"] != "Pending" && e["to"] != "InProgress");
    changes.map(|e| (time(e), text(e, "to"), e["percentage_complete"].as_u64().unwrap())).collect()
}

fn launched_from(run: &Run) -> Vec<&str> {
    run.events("state", &[("to", "Pending")]).into_iter().map(|event| text(event, "launched_from")).collect()
}

fn checkpoints(run: &Run) -> Vec<(f64, u64)> {
    run.events("checkpoint", &[]).into_iter().map(|e| (time(e), e["percentage"].as_u64().unwrap())).collect()
}

#[test]
fn by_default_a_tenth_goes_at_a_time_and_each_batch_waits_for_the_last_to_warm() {
    let run = fleet(20).refresh(0, "").run();
    assert_eq!(run.left_at(), (0..20).map(|n| f64::from(n / 2 * 100)).collect::<Vec<_>>());
    assert_eq!((course(&run), run.metric("max_running")), (vec![(1000., "Successful", 100)], 20.));
}

#[test]
fn the_percentages_set_the_batch_and_whether_it_launches_first() {
    for (preferences, left_at, least, most) in [
        (band(100, 100), [100., 200., 300., 400.], 4., 5.),
        (band(90, 100), [100., 200., 300., 400.], 4., 5.),
        ("min_healthy_percentage = 90".into(), [0., 100., 200., 300.], 3., 4.),
        ("min_healthy_percentage = 100".into(), [0., 100., 200., 300.], 3., 4.),
        ("min_healthy_percentage = 0".into(), [0.; 4], 0., 4.),
        (band(100, 200), [100.; 4], 4., 8.),
        (band(60, 140), [0., 100., 100., 200.], 3., 5.),
    ] {
        let run = fleet(4).set("group.max_size=4").refresh(0, &preferences).run();
        let measured = (run.left_at(), run.metric("min_in_service"), run.metric("max_running"));
        assert_eq!(measured, (left_at.to_vec(), least, most), "{preferences}");
    }
}

#[test]
fn its_percentages_default_to_the_maintenance_policy() {
    let case = fleet(4).set(&format!("group.instance_maintenance_policy={{ {} }}", band(100, 150)));
    assert_eq!(case.refresh(0, "").run().left_at(), [100., 100., 200., 200.]);
}

#[test]
fn its_warmup_is_its_own_or_the_groups_or_the_grace_period() {
    let graced = group(1).set("group.health_check_grace_period=300");
    let warmed = graced.set("group.default_instance_warmup=0");
    let ends = |case: &Case, preferences| course(&case.refresh(0, preferences).run())[0].0;
    assert_eq!([ends(&warmed, "instance_warmup = 50"), ends(&warmed, ""), ends(&graced, "")], [50., 0., 300.]);
}

#[test]
fn the_published_example_of_checkpoints_is_reproduced() {
    let preferences = "min_healthy_percentage = 80, instance_warmup = '10m', checkpoint_percentages = [20, 50], checkpoint_delay = '15m'";
    let run = fleet(10).refresh(0, preferences).run();
    assert_eq!(run.left_at(), [0., 0., 1500., 1500., 2100.]);
    assert_eq!((checkpoints(&run), course(&run)), (vec![(600., 20), (2700., 50)], vec![(2700., "Successful", 50)]));
}

#[test]
fn of_checkpoints_crossed_together_only_the_highest_fires_and_pauses_an_hour() {
    let run = fleet(2).refresh(0, "checkpoint_percentages = [10, 40, 100]").run();
    assert_eq!((checkpoints(&run), run.left_at()), (vec![(100., 40), (3800., 100)], vec![0., 3700.]));
}

#[test]
fn a_rerun_starts_afresh_with_those_that_the_last_one_left() {
    let case =
        fleet(2).set("group.termination_policies=['NewestInstance']").refresh(0, "checkpoint_percentages = [50]");
    let run = case.refresh(600, "").run();
    assert_eq!(run.left().iter().map(|(_, id, _)| *id).collect::<Vec<_>>(), ["i-2", "i-1", "i-3"]);
}

#[test]
fn skip_matching_spares_what_matches_and_succeeds_at_once_if_all_do() {
    let case = fleet(2).refresh(0, "checkpoint_percentages = [50]").refresh(600, "skip_matching = true");
    let run = case.refresh(900, "skip_matching = true").run();
    assert_eq!((run.left_at(), course(&run)[2]), (vec![0., 600.], (900., "Successful", 100)));
}

#[test]
fn protected_instances_are_waited_for_ignored_or_taken() {
    let case = fleet(2).protecting("i-1", 0, true);
    let end = |case: &Case, choice: &str| {
        let run = case.refresh(0, &format!("scale_in_protected_instances = '{choice}'")).run();
        (run.left_at(), course(&run)[0].0, course(&run)[0].1.to_owned())
    };
    assert_eq!(end(&case, "Wait"), (vec![0.], 3700., "Failed".into()));
    assert_eq!(end(&case.protecting("i-1", 3000, false), "Wait"), (vec![0., 3000.], 3100., "Successful".into()));
    assert_eq!(end(&case, "Ignore"), (vec![0.], 100., "Successful".into()));
    assert_eq!(end(&case, "Refresh"), (vec![0., 100.], 200., "Successful".into()));
}

#[test]
fn standby_instances_are_waited_for_ignored_or_terminated() {
    let case = fleet(2).withdraw(0, "enter-standby", "i-1", true);
    for (choice, terminated, end) in [
        ("Wait", 1., (3700., "Failed", 50)),
        ("Ignore", 1., (100., "Successful", 100)),
        ("Terminate", 2., (100., "Successful", 100)),
    ] {
        let run = case.refresh(0, &format!("standby_instances = '{choice}'")).run();
        assert_eq!((run.metric("terminated"), run.metric("launched"), course(&run)), (terminated, 1., vec![end]));
    }
}

#[test]
fn newcomers_that_never_pass_their_check_fail_it_after_an_hour_and_cost_no_old_instance() {
    let case =
        fleet(3).balancer("deregistration_delay = 0").set("group.health_check_type=ELB").set("timing.startup=1d");
    let run = case.refresh(0, &band(100, 110)).run();
    let [(failed_at, "Failed", 0)] = course(&run)[..] else { panic!("{:?}", course(&run)) };
    assert!((3600. ..=3700.).contains(&failed_at), "{failed_at}");
    assert_eq!([run.path("i-1"), run.path("i-2"), run.path("i-3")], [["InService"]; 3]);
}

#[test]
fn it_succeeds_or_bakes_only_once_the_old_instances_are_gone() {
    let case = fleet(1).hook("drain", "terminating", "handler = { completes_after = 500 }");
    assert_eq!(course(&case.refresh(0, "bake_time = 60").run()), [(500., "Baking", 100), (560., "Successful", 100)]);
}

#[test]
fn only_one_runs_at_a_time_and_the_template_is_frozen_meanwhile() {
    let case = fleet(2).refresh(0, "");
    case.refresh(50, "").run().assert_refused("already under way");
    case.update(50, "launch_template = 'web:3'").run().assert_refused("cannot be changed");
    fleet(2).act(0, "cancel-instance-refresh", "").run().assert_refused("No instance refresh");
}

#[test]
fn a_scale_out_uses_the_desired_configuration_which_is_kept_only_on_success() {
    let case = fleet(2).refresh(0, "").desire(10, 3).desire(900, 4);
    assert_eq!(launched_from(&case.run()), ["web:2"; 4]);
    assert_eq!(launched_from(&case.act(20, "cancel-instance-refresh", "").run()), ["web:2", "web:2", "web:1"]);
}

#[test]
fn cancelling_waits_for_what_is_in_flight_unless_told_not_to() {
    let case = fleet(2).hook("drain", "terminating", "handler = { completes_after = 500 }").refresh(0, "");
    let cancelled_at =
        |keys| case.act(50, "cancel-instance-refresh", keys).run().times("refresh", &[("to", "Cancelled")]);
    assert_eq!((cancelled_at(""), cancelled_at("wait_for_transitioning_instances = false")), (vec![500.], vec![50.]));
}

#[test]
fn stopping_one_that_launches_first_never_takes_the_group_below_its_floor() {
    let case = fleet(2).set("timing.launch=60").refresh(0, &band(100, 150));
    for command in ["cancel-instance-refresh", "rollback-instance-refresh", "suspend-processes"] {
        let keys = if command == "suspend-processes" { "scaling_processes = ['InstanceRefresh']" } else { "" };
        let run = case.act(30, command, keys).run();
        assert_eq!((run.left_at(), run.metric("min_in_service")), (vec![160.], 2.), "{command}");
    }
}

#[test]
fn an_alarm_fails_it_even_while_it_bakes_and_what_was_replaced_stays() {
    let run = fleet(2).erring_from(600).refresh(0, "bake_time = '1h', alarm_specification.alarms = ['errors']").run();
    assert_eq!((course(&run), run.left_at()), (vec![(200., "Baking", 100), (660., "Failed", 100)], vec![0., 100.]));
}

#[test]
fn a_rollback_replaces_only_what_was_updated_and_counts_down() {
    let case = fleet(10).erring_from(180).refresh(0, "auto_rollback = true, alarm_specification.alarms = ['errors']");
    let run = case.run();
    assert_eq!(launched_from(&run), ["web:2", "web:2", "web:2", "web:1", "web:1", "web:1"]);
    assert_eq!(course(&run), [(240., "RollbackInProgress", 20), (600., "RollbackSuccessful", 0)]);
}

#[test]
fn a_rollback_that_is_being_cancelled_still_launches_the_earlier_template() {
    let case =
        fleet(1).set("timing.launch=60").refresh(0, "bake_time = '1h'").act(300, "rollback-instance-refresh", "");
    let run = case.act(310, "cancel-instance-refresh", "").desire(320, 2).run();
    assert_eq!(launched_from(&run), ["web:2", "web:1", "web:1"]);
}

#[test]
fn a_rollback_needs_a_desired_configuration_and_a_numbered_version() {
    let undo = |case: Case| case.act(50, "rollback-instance-refresh", "").run().assert_refused("A rollback needs");
    undo(fleet(2).act(0, "start-instance-refresh", ""));
    undo(fleet(2).set("group.launch_template=web:$Latest").refresh(0, ""));
}

#[test]
fn suspension_pauses_it_and_does_not_count_toward_its_fourteen_days() {
    for process in ["InstanceRefresh", "Launch", "Terminate"] {
        let run = fleet(2).set("duration=20d").suspend_until(1_500_000, process).refresh(10, "").run();
        assert_eq!((run.left_at()[0], course(&run)), (1_500_000., vec![(1_500_200., "Successful", 100)]));
    }
}

#[test]
fn it_fails_after_fourteen_days_of_replacing() {
    let run = fleet(10).set("duration=30d").refresh(0, "instance_warmup = '3d'").run();
    assert_eq!(course(&run), [(14. * 86_400., "Failed", 40)]);
}

#[test]
fn a_scale_in_during_it_is_still_a_scale_in() {
    let run = fleet(10).refresh(0, "").desire(50, 5).run();
    let left: Vec<_> = run.left().into_iter().filter(|(t, ..)| *t == 50.).map(|(.., cause)| cause).collect();
    assert_eq!((left, course(&run)), (vec!["scale-in"; 5], vec![(500., "Successful", 100)]));
}

#[test]
fn a_scale_in_does_not_mistake_its_pending_newcomers_for_capacity() {
    let run = fleet(10).set("timing.launch=60").refresh(0, &band(100, 200)).desire(30, 5).run();
    assert_eq!((run.metric("min_in_service"), run.metric("terminated")), (5., 15.));
}

#[test]
fn a_heavier_newcomer_pushes_nobody_out_before_it_is_ready() {
    let types = |name, weight| {
        format!("launch_template.overrides = [{{ instance_type = '{name}', weighted_capacity = {weight} }}]")
    };
    let case = fleet(10).set(&format!("group.mixed_instances_policy={{ {} }}", types("small", 1)));
    let to_big = format!("desired_configuration.mixed_instances_policy = {{ {} }}", types("big", 4));
    let run = case.act(0, "start-instance-refresh", &to_big).run();
    assert_eq!(run.left_at(), [0., 100., 100., 100., 100., 200., 200., 200., 200., 300.]);
    assert_eq!(course(&run), [(300., "Successful", 100)]);
}

#[test]
fn ten_thousand_instances_take_a_few_steps_each() {
    let case = fleet(0).set("group.max_size=10000").set("group.desired_capacity=10000").refresh(0, "");
    let (engine, _) = case.stepped_to(asgsim_kernel::Time::NEVER);
    assert!((10_000..80_000).contains(&engine.steps()), "{}", engine.steps());
}

#[test]
fn a_refresh_with_no_checkpoints_tells_of_none() {
    let run = fleet(2).refresh(60, "").run();
    assert_eq!((run.events("refresh", &[("to", "Successful")]).len(), run.events("checkpoint", &[]).len()), (1, 0));
}

#[test]
fn an_instance_that_is_scaled_in_does_not_count_as_replaced() {
    let run = fleet(10).refresh(60, "checkpoint_percentages = [50]").desire(70, 4).run();
    assert_eq!(run.left().iter().filter(|left| left.2 == "instance-refresh").count(), 2);
    assert_eq!(run.events("refresh", &[("to", "Successful")]).len(), 1);
}

/// What the one failure of a run is put down to.
fn failure(case: &Case) -> Value {
    let run = case.run();
    let [failure] = run.events("refresh-failure", &[])[..] else { panic!("it does not fail exactly once") };
    let members = failure.as_object().unwrap().clone().into_iter();
    members.filter(|(name, value)| name != "t" && name != "event" && *value != json!([])).collect()
}

#[test]
fn a_stall_names_the_instances_that_it_waited_for() {
    let case = fleet(4).protecting("i-2", 0, true).withdraw(0, "enter-standby", "i-3", true);
    assert_eq!(failure(&case.refresh(1, "")), json!({ "cause": "stalled", "protected": ["i-2"], "standby": ["i-3"] }));
    let ignoring = case.refresh(1, "standby_instances = 'Ignore'");
    assert_eq!(failure(&ignoring), json!({ "cause": "stalled", "protected": ["i-2"] }));
}

#[test]
fn a_stall_does_not_blame_a_protected_instance_whose_turn_has_not_come() {
    let case = fleet(3).protecting("i-1", 0, true);
    let unhealthy = case.set("group.suspended_processes=['ReplaceUnhealthy']").mark(0, "i-3", "Unhealthy");
    assert_eq!(failure(&unhealthy.refresh(1, "")), json!({ "cause": "stalled", "unhealthy": ["i-3"] }));
    let custom = case.set("group.termination_policies=['Custom']").set("group.custom_policy.returns=[]");
    assert_eq!(failure(&custom.refresh(1, "")), json!({ "cause": "stalled", "not_offered": ["i-2", "i-3"] }));
}

#[test]
fn a_failure_names_only_the_alarms_that_went_off() {
    let calm = "alarms.calm={ name = 'calm', metric = 'rate', comparison_operator = '>', threshold = 50 }";
    let case = fleet(20).erring_from(600).set(calm).refresh(0, "alarm_specification.alarms = ['calm', 'errors']");
    assert_eq!(failure(&case), json!({ "cause": "alarm", "alarms": ["errors"] }));
}

#[test]
fn a_failure_of_new_instances_names_the_last_problem() {
    let last = |case: Case| failure(&case.refresh(0, &band(100, 150)))["last"].clone();
    let hooked = fleet(2).hook("boot", "launching", "heartbeat_timeout = '25m'");
    let run = hooked.refresh(0, &band(100, 150)).run();
    let failed_at = run.times("refresh-failure", &[])[0];
    let abandoned: Vec<_> = run.left().into_iter().filter(|(at, ..)| *at <= failed_at).map(|(_, id, _)| id).collect();
    assert!(abandoned.len() > 1, "{abandoned:?}");
    assert_eq!(last(hooked), json!({ "kind": "launch-abandoned", "instance": abandoned.last() }));
    let unhealthy = fleet(2).balancer("deregistration_delay = 0").set("group.health_check_type=ELB");
    assert_eq!(last(unhealthy.set("timing.startup=1d"))["cause"], "load-balancer");
    let down = last(fleet(2).act(0, "zone-outage", "zone = 'a', lasts = '5h'"));
    assert_eq!(down, json!({ "kind": "launch-failed", "zone": "a", "reason": "zone-outage" }));
}

#[test]
fn a_refresh_counts_as_failed_once_and_only_if_nobody_asked_it_to_stop() {
    let counts = |case: Case| {
        let run = case.run();
        ["rollouts_failed", "rollouts_unfinished", "rollout_time"].map(|name| run.metric(name))
    };
    let plain = fleet(2).refresh(10, "");
    assert_eq!(counts(plain.refresh(1000, "bake_time = 50")), [0., 0., 250.]);
    assert_eq!(counts(plain.set("duration=60")), [0., 1., 50.]);
    for stop in ["cancel-instance-refresh", "rollback-instance-refresh"] {
        assert_eq!(counts(plain.act(50, stop, ""))[..2], [0., 0.]);
    }
    assert_eq!(counts(fleet(2).protecting("i-1", 0, true).refresh(10, ""))[..2], [1., 0.]);
    let erring = fleet(10).erring_from(180).refresh(0, "auto_rollback = true, alarm_specification.alarms = ['errors']");
    assert_eq!([counts(erring.clone()), counts(erring.set("duration=300"))], [[1., 0., 600.], [1., 1., 300.]]);
    let stuck = erring.protecting("i-11", 200, true);
    assert_eq!(course(&stuck.run()).last().unwrap().1, "RollbackFailed");
    assert_eq!(counts(stuck)[..2], [1., 0.]);
}
