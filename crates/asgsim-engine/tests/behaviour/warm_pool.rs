//! Warm pools: their size, both passes through the hooks, reuse, health, refreshes and the bill.

use crate::harness::*;

/// Four in service, `i-1` to `i-4`, and two stopped in the pool, `i-5` and `i-6`.
fn pooled() -> Case {
    let case = group(4).set("group.launch_template=web:1").pool("max_group_prepared_capacity=6");
    case.set("timing={ preset = 'instant', launch = 5, restart = 20, stop = 30 }")
}

impl Case {
    fn pool(&self, change: &str) -> Self {
        self.set(&format!("group.warm_pool_configuration.{change}"))
    }

    fn reusing(&self) -> Self {
        self.pool("instance_reuse_policy.reuse_on_scale_in=true")
    }
}

impl Run {
    fn entered(&self, state: &str) -> Vec<(f64, &str)> {
        self.events("state", &[("to", state)]).into_iter().map(|event| (time(event), text(event, "instance"))).collect()
    }

    /// What each instance that was ever launched or listed came from.
    pub fn version(&self, id: &str) -> &str {
        text(self.events("state", &[("instance", id)])[0], "launched_from")
    }
}

#[test]
fn the_pool_holds_the_prepared_capacity_less_the_desired_and_at_least_its_own_minimum() {
    let size = |change: &str| group(6).set("group.max_size=10").pool(change).run().entered("Warmed:Stopped").len();
    let changes = ["min_size=0", "max_group_prepared_capacity=8", "max_group_prepared_capacity=3", "min_size=7"];
    assert_eq!(changes.map(size), [4, 2, 0, 7]);
}

#[test]
fn a_scale_out_takes_the_pool_first_and_then_starts_cold() {
    let run = pooled().desire(100, 7).run();
    assert_eq!(run.entered("InService")[4..], [(105., "i-7"), (120., "i-5"), (120., "i-6")]);
    assert_eq!(run.path("i-5"), ["Warmed:Stopped", "Pending", "InService"]);
    assert_eq!([run.metric("warm_starts"), run.metric("launched")], [2., 1.]);
}

#[test]
fn a_launching_hook_runs_on_the_way_into_the_pool_and_again_on_the_way_out() {
    let case = pooled().pool("min_size=1").pool("max_group_prepared_capacity=0").desire(0, 5).desire(1000, 6);
    let run = case.hook("boot", "launching", "handler = { completes_after = 240, warm_completes_after = 15 }").run();
    let expected = [
        (0., "Warmed:Pending"),
        (5., "Warmed:Pending:Wait"),
        (245., "Warmed:Pending:Proceed"),
        (275., "Warmed:Stopped"),
        (1000., "Pending"),
        (1020., "Pending:Wait"),
        (1035., "Pending:Proceed"),
        (1035., "InService"),
    ];
    assert_eq!(run.changes("state", "i-6"), expected);
    assert_eq!(case.hook("boot", "launching", "handler.completes_after = 240").run().at("i-6", "InService"), 1260.);
}

#[test]
fn a_hook_that_only_first_boot_completes_abandons_every_warm_start() {
    let keys = "heartbeat_timeout = 600, handler = { completes_after = 60, warm_completes_after = 'never' }";
    let run = pooled().hook("boot", "launching", keys).desire(0, 5).run();
    assert_eq!(run.left()[0], (620., "i-5", "launch-abandoned"));
}

#[test]
fn an_instance_that_is_still_initialising_is_not_taken() {
    let run = pooled().pool("max_group_prepared_capacity=0").pool("min_size=1").desire(0, 5).desire(10, 6).run();
    assert_eq!(run.path("i-6"), ["Warmed:Pending", "Warmed:Stopped"]);
    assert_eq!(run.changes("state", "i-7"), [(10., "Pending"), (15., "InService")]);
}

#[test]
fn a_restart_has_its_own_startup_and_a_running_pool_needs_neither() {
    let serves_at = |state: &str| {
        let case =
            pooled().set("timing.startup=540").set("timing.warm_startup=10").pool(&format!("pool_state={state}"));
        *case.desire(100, 5).run().times("serving", &[]).last().unwrap()
    };
    assert_eq!(["Stopped", "Hibernated", "Running"].map(serves_at), [130., 130., 100.]);
}

#[test]
fn a_warm_start_takes_the_groups_protection_setting() {
    let run = pooled().update(50, "new_instances_protected_from_scale_in = true").desire(100, 5).run();
    assert_eq!(run.times("protection", &[("instance", "i-5")]), [100.]);
}

#[test]
fn listed_pooled_instances_stand_in_for_a_full_pool_and_the_oldest_in_the_emptiest_zone_goes() {
    let warm = |id, zone, age| format!("{{ id = '{id}', zone = '{zone}', age = {age}, state = 'Warmed:Stopped' }}");
    let pool = [warm("old-a", "a", 900), warm("new-b", "b", 100), warm("old-b", "b", 500)].join(", ");
    let case =
        group(1).pool("max_group_prepared_capacity=4").set(&format!("instances=[{{ id = 'x', zone = 'a' }}, {pool}]"));
    let run = case.desire(10, 2).run();
    assert_eq!((run.entered("Pending"), run.metric("launched")), (vec![(10., "old-b")], 0.));
}

#[test]
fn with_reuse_a_scale_in_returns_through_the_terminating_hook_even_if_that_is_abandoned() {
    let case = pooled().reusing().hook("drain", "terminating", "heartbeat_timeout = 60").desire(100, 3);
    let run = case.run();
    let expected = [
        (100., "Warmed:Pending"),
        (100., "Warmed:Pending:Wait"),
        (160., "Warmed:Pending:Proceed"),
        (190., "Warmed:Stopped"),
    ];
    assert_eq!(run.changes("state", "i-1")[1..], expected);
    assert_eq!([run.metric("launched"), run.metric("terminated"), run.metric("drain_time_max")], [0., 0., 90.]);

    let retaining = case.set("group.instance_lifecycle_policy.retention_triggers.terminate_hook_abandon=retain").run();
    assert_eq!((retaining.at("i-1", "Warmed:Pending:Retained"), retaining.metric("launched")), (160., 1.));
}

#[test]
fn a_return_to_a_stopped_pool_cuts_work_off_and_one_to_a_running_pool_lets_it_finish() {
    let case = pooled().reusing().work("jobs", "arrivals = [1, 1, 1, 1], service_time = 600").desire(100, 3);
    assert_eq!(case.run().losses(), [(100., "i-1", 1, "shutdown")]);
    assert_eq!(case.pool("pool_state=Running").run().fates(), [4, 0, 0, 0]);
}

#[test]
fn only_a_scale_in_returns_and_a_full_pool_is_then_trimmed() {
    let case = pooled().reusing().pool("max_group_prepared_capacity=0").pool("min_size=2");
    assert_eq!(case.terminate(100, "i-1", true).run().at("i-1", "Terminated"), 100.);
    let run = case.desire(100, 3).run();
    assert_eq!(run.times("state", &[("to", "Warmed:Terminating"), ("cause", "warm-pool")]), [130.]);
}

#[test]
fn suspending_launch_stops_the_filling_and_keeps_those_that_the_group_is_short_of() {
    let run = pooled().suspend_until(600, "Launch").desire(100, 6).run();
    assert_eq!((run.entered("Warmed:Terminating").len(), run.launches()), (0, vec![600., 600.]));
    assert_eq!(pooled().suspend_until(600, "Launch").desire(100, 3).run().entered("Warmed:Pending"), [(600., "i-7")]);
}

#[test]
fn an_unhealthy_pooled_instance_is_replaced_with_no_grace_period() {
    let case = pooled().set("group.health_check_grace_period=1h");
    for run in [case.hit(100, "impair-instance", "i-5").run(), case.call(100, "terminate-instances", "i-5").run()] {
        assert_eq!((run.at("i-5", "Warmed:Terminated"), run.at("i-7", "Warmed:Stopped")), (100., 135.));
    }
}

#[test]
fn a_machine_that_fails_on_its_way_out_of_the_pool_is_a_failed_launch() {
    assert_eq!(
        pooled().desire(100, 5).hit(110, "crash-instance", "i-5").run().left(),
        [(120., "i-5", "launch-abandoned")]
    );
}

#[test]
fn a_new_template_leaves_the_pool_on_the_old_version() {
    let run = pooled().update(50, "launch_template = 'web:2'").desire(100, 7).run();
    assert_eq!(["i-5", "i-6", "i-7"].map(|id| run.version(id)), ["web:1", "web:1", "web:2"]);
}

#[test]
fn a_refresh_replaces_those_in_service_with_cold_starts_and_then_the_pool() {
    let refresh = |keys| {
        pooled()
            .act(0, "start-instance-refresh", &format!("desired_configuration.launch_template = 'web:2', {keys}"))
            .run()
    };
    let run = refresh("");
    assert_eq!(run.left_at(), [0., 5., 10., 15.]);
    assert_eq!(run.entered("Warmed:Terminating"), [(20., "i-5"), (55., "i-6")]);
    assert_eq!([run.metric("warm_starts"), run.metric("rollout_time")], [0., 90.]);

    let ahead = refresh("preferences = { min_healthy_percentage = 100, max_healthy_percentage = 200 }");
    assert_eq!(ahead.entered("Warmed:Terminating"), [(40., "i-5"), (40., "i-6")]);
    assert_eq!(refresh("preferences.checkpoint_percentages = [50]").entered("Warmed:Terminating"), []);
}

#[test]
fn a_rebalance_that_terminates_first_is_not_undone_from_the_pool() {
    let in_a = (1..=4).map(|n| format!("{{ id = 'i-{n}', zone = 'a' }}")).collect::<Vec<_>>().join(", ");
    let case = group(4).set(&format!("instances=[{in_a}, {{ id = 'warm', zone = 'a', state = 'Warmed:Stopped' }}]"));
    let case = case.set("group.availability_zones=['a', 'b']").pool("max_group_prepared_capacity=5");
    let run = case
        .set("group.instance_maintenance_policy={ min_healthy_percentage = 0, max_healthy_percentage = 100 }")
        .run();
    assert_eq!([run.metric("terminated"), run.metric("warm_starts")], [2., 0.]);
}

#[test]
fn stopped_time_costs_its_own_price_and_each_start_is_billed_for_at_least_a_minute() {
    let case = pooled().set("group.hourly_price=1").set("group.stopped_hourly_price=0.01");
    assert_eq!([case.run().metric("instance_hours"), case.run().metric("cost")], [8., 8.04]);
    assert_eq!(case.pool("pool_state=Running").run().metric("instance_hours"), 12.);

    let brief = case.reusing().set("group.termination_policies=['NewestInstance']").desire(100, 5).desire(130, 4);
    assert_eq!(brief.run().seconds_of("instance_hours"), 8. * 3600. + 60.);
    let hibernating = brief.pool("pool_state=Hibernated").set("timing.stop=100");
    assert_eq!(hibernating.run().seconds_of("instance_hours"), 8. * 3600. + 110.);
}

#[test]
fn a_pooled_machine_becomes_a_node_only_as_it_leaves_the_pool() {
    let run = pooled().pool("pool_state=Running").set("kubernetes={}").desire(100, 5).run();
    assert_eq!(run.times("node", &[("instance", "i-5")]), [100.]);
    assert!(run.times("node", &[("instance", "i-6")]).is_empty());
}

#[test]
fn deleting_the_group_by_force_deletes_the_pool() {
    assert_eq!(pooled().act(100, "delete-auto-scaling-group", "force_delete = true").run().metric("terminated"), 6.);
}
