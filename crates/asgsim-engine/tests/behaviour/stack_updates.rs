//! CloudFormation's rolling and replacing updates, and Terraform's replacement of a group.

use crate::harness::*;

/// So many instances of `web:1`, which take 5 s to launch and 120 s more to start.
fn fleet(desired: u32, max: u32) -> Case {
    let case = group(desired).set(&format!("group.max_size={max}")).set("group.launch_template=web:1");
    case.set("timing={ preset = 'instant', launch = 5, startup = 120 }")
}

const BROKEN: &str = "versions=[{ name = 'web:2', app_fails = true }]";
const SIGNALS: &str = "wait_on_resource_signals = true";
const REPLACE: &str = "update_policy.auto_scaling_replacing_update.will_replace = true";

impl Case {
    fn update_stack(&self, keys: &str) -> Self {
        self.act(0, "update-stack", &format!("launch_template = 'web:2', {keys}"))
    }

    fn roll(&self, keys: &str) -> Self {
        self.update_stack(&format!("update_policy.auto_scaling_rolling_update = {{ {keys} }}"))
    }
}

impl Run {
    /// How many each round terminated and replaced.
    fn rounds(&self) -> Vec<(u64, u64)> {
        let rounds = self.events("rollout", &[]).into_iter().map(|event| &event["round"]);
        rounds.filter_map(|round| round["terminates"].as_u64().zip(round["replaces"].as_u64())).collect()
    }

    /// Each status that the rollout took, or the error that led to it.
    fn course(&self) -> Vec<(f64, &str)> {
        let changes = self.events("rollout", &[]).into_iter().filter(|event| event["round"].is_null());
        changes.map(|event| (time(event), event["error"].as_str().unwrap_or(text(event, "to")))).collect()
    }

    /// The version of each instance that is in service at the end.
    fn versions_in_service(&self) -> Vec<&str> {
        let joined = self.events("state", &[]).into_iter().filter(|event| event["from"].is_null());
        let ids = joined.map(|event| text(event, "instance"));
        ids.filter(|id| self.path(id).last() == Some(&"InService")).map(|id| self.version(id)).collect()
    }

    fn final_desired(&self) -> u64 {
        self.desired().last().unwrap().1
    }
}

/// From the Guardian's `testing-asg-rolling-update`.
#[test]
fn rolling_updates_go_as_those_that_were_recorded_on_aws() {
    let recorded = [
        ((5, 10, 5), (10, vec![(5, 0)], 5.)),
        ((6, 9, 3), (9, vec![(6, 3)], 3.)),
        ((6, 9, 6), (9, vec![(3, 3), (3, 0)], 6.)),
        ((9, 9, 3), (9, vec![(6, 6), (3, 3)], 3.)),
        ((9, 9, 8), (9, vec![(1, 1); 9], 8.)),
    ];
    for ((desired, max, kept), expected) in recorded {
        let run = fleet(desired, max)
            .roll(&format!("max_batch_size = 10, min_instances_in_service = {kept}, {SIGNALS}"))
            .run();
        let most = run.desired().iter().map(|(_, to)| *to).max().unwrap();
        assert_eq!((most, run.rounds(), run.metric("min_serving")), expected);
        assert_eq!(run.versions_in_service(), vec!["web:2"; desired as usize]);
        assert_eq!(run.events("group", &[]).last().unwrap()["min_size"], 0);
    }
}

#[test]
fn a_round_ends_at_in_service_after_its_pause_or_with_its_signals() {
    let left_at = |keys| fleet(3, 6).roll(keys).run().left_at();
    assert_eq!(left_at(""), [0., 5., 10.]);
    assert_eq!(left_at("pause_time = 'PT1M'"), [0., 65., 130.]);
    assert_eq!(left_at(SIGNALS), [0., 125., 250.]);
}

#[test]
fn a_signal_at_the_very_end_of_the_pause_counts() {
    let course = |pause| {
        fleet(2, 6)
            .roll(&format!("max_batch_size = 2, pause_time = {pause}, {SIGNALS}"))
            .run()
            .metric("rollouts_failed")
    };
    assert_eq!([120, 119].map(course), [0., 1.]);
}

#[test]
fn it_takes_the_oldest_first_whatever_the_policies_and_protection_say_and_waits_for_no_drain() {
    let case = fleet(3, 6).set("group.termination_policies=['NewestInstance']").hook(
        "drain",
        "terminating",
        "heartbeat_timeout = 600",
    );
    let run = case.set("group.new_instances_protected_from_scale_in=true").roll("").run();
    assert_eq!(run.left(), [(0., "i-1", "stack-update"), (5., "i-2", "stack-update"), (10., "i-3", "stack-update")]);
    assert_eq!((run.metric("rollout_time"), run.at("i-1", "Terminated")), (15., 600.));
}

#[test]
fn missing_signals_roll_back_only_what_was_changed() {
    let run = fleet(4, 6).set(BROKEN).roll(SIGNALS).run();
    assert_eq!(run.course(), [(0., "InProgress"), (305., "signals-missing"), (430., "RollbackSuccessful")]);
    assert_eq!(run.left(), [(0., "i-1", "stack-update"), (305., "i-5", "stack-update")]);
    assert_eq!((run.versions_in_service(), run.metric("min_serving")), (vec!["web:1"; 4], 3.));
}

#[test]
fn without_signals_a_broken_release_replaces_everything_and_succeeds() {
    let run = fleet(4, 6).set(BROKEN).roll("pause_time = 300").run();
    assert_eq!([run.metric("rollouts_failed"), run.metric("outages_unfinished")], [0., 1.]);
}

#[test]
fn it_fails_once_the_share_that_must_signal_is_out_of_reach() {
    let run = fleet(5, 6).set(BROKEN).roll(&format!("min_successful_instances_percent = 50, {SIGNALS}")).run();
    assert_eq!(run.course()[1], (3. * 305., "signals-missing"));
}

#[test]
fn a_rollback_keeps_the_raised_capacity_only_if_the_template_states_none() {
    let case = fleet(5, 10).set(BROKEN).roll(&format!("max_batch_size = 5, min_instances_in_service = 5, {SIGNALS}"));
    assert_eq!(case.run().final_desired(), 5);
    assert_eq!(case.set("actions.0.configured_capacity=none").run().versions_in_service(), ["web:1"; 10]);
}

#[test]
fn newcomers_have_an_hour_to_be_in_service_and_a_rollback_that_fails_stops() {
    let case = fleet(4, 6).set("duration=6h").set("group.suspended_processes=['Launch']");
    assert_eq!(case.roll("").run().course()[1], (3600., "not-in-service"));
    assert_eq!(case.roll("min_active_instances_percent = 50").run().course()[1], (3. * 3600., "not-in-service"));

    let run = fleet(2, 6).roll(&format!("pause_time = 60, {SIGNALS}")).run();
    assert_eq!((run.events("rollout", &[("to", "RollbackFailed")]).len(), run.metric("rollouts_failed")), (1, 1.));
}

#[test]
fn a_scale_out_during_the_update_is_undone_at_its_end() {
    assert_eq!(fleet(3, 9).roll(SIGNALS).desire(60, 8).run().final_desired(), 3);
}

#[test]
fn a_newcomer_that_is_scaled_in_never_signals() {
    let case = fleet(3, 9).set("group.termination_policies=['NewestInstance']").roll(SIGNALS);
    assert_eq!(case.desire(60, 2).run().course()[1], (305., "signals-missing"));
}

#[test]
fn processes_are_suspended_for_the_update_and_those_that_were_before_stay_so() {
    let case = fleet(1, 2).set("group.suspended_processes=['AZRebalance']");
    let run = case.roll("suspend_processes = ['AZRebalance', 'AlarmNotification']").run();
    let suspended = run.events("group", &[]).into_iter().map(|it| it["suspended_processes"].as_array().unwrap().len());
    assert_eq!(Vec::from_iter(suspended), [1, 2, 1]);
}

#[test]
fn a_rolling_update_draws_old_versions_from_the_pool_and_a_replacing_one_renews_it() {
    let case = fleet(2, 3).set("group.warm_pool_configuration={}");
    let rolled = case.roll("").run();
    assert_eq!((rolled.at("i-3", "InService"), rolled.version("i-3")), (0., "web:1"));
    let replaced = case.update_stack(REPLACE).run();
    assert_eq!((replaced.metric("warm_starts"), replaced.at("i-3", "Warmed:Terminated")), (0., 5.));
    assert_eq!((replaced.path("i-6").pop(), replaced.version("i-6")), (Some("Warmed:Stopped"), "web:2"));
}

#[test]
fn with_no_policy_the_instances_stay() {
    assert_eq!(fleet(2, 6).update_stack("").desire(10, 3).run().versions_in_service(), ["web:1", "web:1", "web:2"]);
}

#[test]
fn an_update_that_cloudformation_would_not_start_is_refused() {
    fleet(2, 4).roll("min_instances_in_service = 4").run().assert_refused("must be less than");
    fleet(2, 4).set("group.launch_template=web:2").roll("").run().assert_refused("No updates");
    fleet(2, 4).roll(SIGNALS).act(1, "start-instance-refresh", "").run().assert_refused("stack is being updated");
}

#[test]
fn a_replacing_update_outranks_a_rolling_one_and_deletes_the_old_group_at_in_service_or_after_its_signals() {
    let run = fleet(3, 3).update_stack(&format!("{REPLACE}, update_policy.auto_scaling_rolling_update = {{}}")).run();
    assert_eq!((run.left_at(), run.metric("max_running"), run.metric("outage_time")), (vec![5.; 3], 6., 120.));

    let run = fleet(3, 3).update_stack(&format!("{REPLACE}, creation_policy.resource_signal.count = 3")).run();
    assert_eq!((run.left_at(), run.metric("min_serving")), (vec![125.; 3], 3.));
}

#[test]
fn a_replacing_update_that_fails_deletes_the_new_group_and_leaves_the_old_one_untouched() {
    let run = fleet(2, 3).set(BROKEN).update_stack(&format!("{REPLACE}, creation_policy = {{}}")).desire(400, 3).run();
    assert_eq!(run.course(), [(0., "InProgress"), (300., "signals-missing"), (300., "RollbackSuccessful")]);
    assert_eq!(run.left(), [(300., "i-3", "stack-update"), (300., "i-4", "stack-update")]);
    assert_eq!((run.versions_in_service(), run.metric("min_serving")), (vec!["web:1"; 3], 2.));
}

#[test]
fn the_new_group_has_its_own_zones_and_its_own_on_demand_base() {
    let split = "{ on_demand_base_capacity = 1, on_demand_percentage_above_base_capacity = 0 }";
    let case = fleet(4, 4).set(&format!("group.mixed_instances_policy.instances_distribution={split}"));
    let run = case.set("group.availability_zones=['a', 'b', 'c']").update_stack(REPLACE).run();
    assert_eq!(run.events("state", &[("to", "Pending"), ("market", "on-demand")]).len(), 1);
    assert_eq!(run.metric("launched"), 4.);
}

#[test]
fn protection_blocks_cloudformations_deletion_until_it_is_lifted_and_terraform_clears_it() {
    let case = fleet(1, 3).set("group.new_instances_protected_from_scale_in=true");
    assert_eq!(case.update_stack(REPLACE).run().metric("rollouts_unfinished"), 1.);
    let lift = "instance_ids = ['i-1'], protected_from_scale_in = false";
    assert_eq!(case.update_stack(REPLACE).act(900, "set-instance-protection", lift).run().metric("rollout_time"), 900.);
    assert_eq!(case.update_stack("terraform.create_before_destroy = true").run().metric("rollout_time"), 5.);
}

#[test]
fn terraform_destroys_the_old_group_first_unless_it_is_told_otherwise() {
    let run = fleet(2, 3).hook("drain", "terminating", "heartbeat_timeout = 60").update_stack("terraform = {}").run();
    assert_eq!((run.left_at(), run.launches(), run.metric("outage_time")), (vec![0.; 2], vec![60.; 2], 185.));
}

#[test]
fn the_new_group_starts_at_the_configured_size_and_not_at_the_old_ones() {
    let replace = |keys| {
        let update = format!("launch_template = 'web:2', terraform.create_before_destroy = true, {keys}");
        fleet(3, 9).set("group.min_size=1").desire(0, 8).act(600, "update-stack", &update).run().final_desired()
    };
    assert_eq!(["", "configured_capacity = 5", "configured_capacity = 'none'"].map(replace), [3, 5, 1]);
}

#[test]
fn terraform_waits_for_the_balancer_only_if_asked_and_keeps_both_groups_when_that_times_out() {
    let case = fleet(2, 3).balancer("deregistration_delay = 0");
    let with =
        |case: &Case, keys| case.update_stack(&format!("terraform = {{ create_before_destroy = true, {keys} }}")).run();
    assert_eq!(with(&case, "").metric("min_serving"), 0.);
    assert_eq!(with(&case, "min_elb_capacity = 2").metric("min_serving"), 2.);
    assert_eq!(with(&case, "wait_for_capacity_timeout = 0").left_at(), [0., 0.]);

    let run = with(&case.set(BROKEN), "min_elb_capacity = 2");
    assert_eq!(run.course()[1], (600., "targets-unhealthy"));
    assert_eq!(run.versions_in_service(), ["web:1", "web:1", "web:2", "web:2"]);
}

#[test]
fn a_drain_that_outlasts_terraforms_delete_timeout_fails_the_apply_and_goes_on() {
    let case = fleet(1, 3).hook("drain", "terminating", "heartbeat_timeout = 900");
    let run = case.update_stack("terraform.create_before_destroy = true").run();
    assert_eq!((run.course()[2], run.at("i-1", "Terminated")), ((605., "delete-timed-out"), 905.));
    assert_eq!(case.update_stack("terraform = {}").run().metric("outages_unfinished"), 1.);
}

#[test]
fn an_old_worker_that_terminates_itself_leaves_the_new_groups_desired_capacity_alone() {
    let run = fleet(2, 3).update_stack(&format!("{REPLACE}, creation_policy = {{}}")).terminate(10, "i-1", true).run();
    assert_eq!(run.desired(), [(0., 2)]);
}

#[test]
fn no_call_makes_a_destroyed_group_launch() {
    let case =
        fleet(2, 4).set("timing.shutdown=60").act(0, "update-stack", "launch_template = 'web:2', terraform = {}");
    let run = case.act(10, "resume-processes", "").run();
    assert_eq!((run.metric("launched"), run.metric("outage_time")), (2.0, 185.0));
}

const FAILING: &str = "versions=[{ name = 'web:2', app_fails = true }]";

#[test]
fn a_fall_in_the_desired_capacity_spares_no_newcomer_its_signal() {
    for (at, launch_delay) in [(2, 0), (2, 10)] {
        let case = fleet(2, 4).set(FAILING).set(&format!("timing.launch_delay={launch_delay}"));
        let case = case.roll("wait_on_resource_signals = true, max_batch_size = 2");
        let run = case.act(at, "set-desired-capacity", "desired_capacity = 0").run();
        assert_eq!(run.metric("rollouts_failed"), 1.0);
    }
}

#[test]
fn only_an_instance_that_the_group_launches_signals() {
    let rolling = || fleet(1, 4).set(FAILING);
    let parked = "instances=[{ id = 'a' }, { id = 'parked', state = 'Standby' }]";
    for (case, call, id) in
        [(rolling(), "attach-instances", "outsider"), (rolling().set(parked), "exit-standby", "parked")]
    {
        let run = case.roll("wait_on_resource_signals = true").act(1, call, &format!("instance_ids = ['{id}']")).run();
        assert_eq!(run.metric("rollouts_failed"), 1.0, "{call}");
    }
}

#[test]
fn with_weights_the_floor_is_in_capacity_units() {
    let types =
        "group.mixed_instances_policy.launch_template.overrides=[{ instance_type = 'big', weighted_capacity = 4 }]";
    let policy =
        |kept| format!("wait_on_resource_signals = true, max_batch_size = 4, min_instances_in_service = {kept}");
    let fewest = [4, 16].map(|kept| fleet(16, 24).set(types).roll(&policy(kept)).run().metric("min_serving"));
    assert_eq!(fewest, [1.0, 4.0]);
}

#[test]
fn deletion_protection_fails_a_replacement_once_the_old_group_is_empty_or_at_once_if_it_is_forced() {
    let outcome = |keys: &str| {
        let case = fleet(2, 4).set("group.deletion_protection=prevent-all-deletion");
        let run = case.act(0, "update-stack", &format!("launch_template = 'web:2', terraform = {{ {keys} }}")).run();
        ["rollouts_failed", "refused", "terminated", "launched"].map(|metric| run.metric(metric))
    };
    assert_eq!(outcome("create_before_destroy = true"), [1.0, 0.0, 2.0, 2.0]);
    assert_eq!(outcome("create_before_destroy = true, force_delete = true"), [1.0, 0.0, 0.0, 2.0]);
    assert_eq!(outcome(""), [1.0, 0.0, 2.0, 0.0]);
    assert_eq!(outcome("force_delete = true"), [0.0, 1.0, 0.0, 0.0]);
}

#[test]
fn a_second_apply_creates_the_group_that_the_first_did_not_get_to() {
    let apply = "launch_template = 'web:2', terraform.timeouts.delete = 10";
    let run = fleet(2, 4).set("timing.shutdown=60").act(0, "update-stack", apply).act(600, "update-stack", apply).run();
    assert_eq!(["rollouts_failed", "launched", "outage_time"].map(|metric| run.metric(metric)), [1.0, 2.0, 725.0]);
}

#[test]
fn a_new_group_that_starts_empty_is_an_outage() {
    let keys =
        "launch_template = 'web:2', update_policy.auto_scaling_replacing_update = {}, configured_capacity = 'none'";
    assert_eq!(fleet(2, 4).act(60, "update-stack", keys).run().metric("outages_unfinished"), 1.0);
}

#[test]
fn a_signal_can_wait_for_the_balancer() {
    let rolling =
        "update_policy.auto_scaling_rolling_update = { wait_on_resource_signals = true, min_instances_in_service = 1 }";
    let replacing = "update_policy.auto_scaling_replacing_update = {}, creation_policy = {}";
    for policy in [rolling, replacing] {
        let case = || {
            fleet(1, 2)
                .set("timing.startup=100")
                .set("load_balancer={ health_check_interval = 30, deregistration_delay = 0 }")
        };
        let signalling = |when| format!("launch_template = 'web:2', {policy}, signals_when = '{when}'");
        let times = ["started", "healthy"]
            .map(|when| case().act(0, "update-stack", &signalling(when)).run().metric("rollout_time"));
        assert_eq!(times, [105.0, 125.0], "{policy}");
    }
}
