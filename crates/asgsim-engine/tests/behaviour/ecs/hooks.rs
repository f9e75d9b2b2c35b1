use super::*;

const HOOK: &str = "ecs-managed-draining-termination-hook";

fn managed() -> Case {
    api(4).provider("")
}

/// The time at which `i-1` is gone, and how many tasks were killed.
fn outcome(case: &Case) -> (f64, f64) {
    let run = case.run();
    (run.at("i-1", "Terminated"), run.metric("replicas_killed"))
}

#[test]
fn managed_draining_holds_an_instance_until_its_tasks_have_stopped_or_for_two_days() {
    assert_eq!(outcome(&managed().desire(0, 1)), (390., 0.));
    assert_eq!(outcome(&managed().set("timing.notification=12").desire(0, 1)), (402., 0.));
    assert_eq!(outcome(&api(4).provider("managed_draining = 'DISABLED'").desire(0, 1)), (0., 2.));
    let run = managed().percents(100, 100).desire(0, 1).run();
    assert_eq!(
        (run.ended("i-1"), run.drains()),
        (vec![(172_800., "CONTINUE", "global-timeout")], vec![(172_800., "cut-short")])
    );
}

#[test]
fn a_hook_of_ecs_that_the_file_lists_is_not_added_again() {
    let run = managed().hook(HOOK, "terminating", "heartbeat_timeout = 60").desire(0, 1).run();
    assert_eq!(run.ended("i-1"), [(390., "CONTINUE", "handler")]);
}

#[test]
fn other_hooks_run_beside_it_and_an_abandon_cuts_the_drain_short() {
    let beside = |keys| outcome(&managed().hook("own", "terminating", keys).desire(0, 1));
    assert_eq!(beside("heartbeat_timeout = 900, default_result = 'CONTINUE'"), (900., 0.));
    assert_eq!(beside("heartbeat_timeout = 100, default_result = 'CONTINUE'"), (390., 0.));
    assert_eq!(beside("heartbeat_timeout = 100, default_result = 'ABANDON'"), (100., 2.));
}

#[test]
fn an_instance_that_is_drained_or_has_not_registered_goes_at_once() {
    assert_eq!(outcome(&managed().status(0, "i-1", "DRAINING").desire(1000, 1)), (1000., 0.));
    let booting = managed().set("timing.startup=100").desire(0, 3).terminate(50, "i-3", true);
    assert_eq!(booting.run().at("i-3", "Terminated"), 50.);
}

#[test]
fn a_handler_that_trusts_the_running_count_cuts_the_tasks_off() {
    let handled = |moment| {
        api(4).hook("drain", "terminating", &format!("handler = {{ completes_after = '{moment}' }}")).desire(0, 1)
    };
    assert_eq!(outcome(&handled("drained")), (390., 0.));
    assert_eq!(outcome(&handled("no-running-tasks")), (60., 2.));
    // A daemon is counted for as long as it runs.
    let with_daemon = handled("no-running-tasks").daemon("");
    assert_eq!([&with_daemon, &with_daemon.set("ecs.daemons_stop_early=true")].map(outcome), [(390., 0.), (60., 2.)]);
}

#[test]
fn a_spot_notice_ends_before_the_usual_deregistration_delay() {
    let fleet = "instances=[{ id = 'i-1', zone = 'a', market = 'spot' }, { id = 'i-2', zone = 'a' }]";
    let noticed = |case: Case| case.set(fleet).hit(0, "spot-interruption", "i-1").run();
    let by_agent = || api(4).set("ecs.enable_spot_instance_draining=true");
    assert_eq!(noticed(api(4)).drains(), []);
    for case in [managed(), by_agent()] {
        let run = noticed(case.set("ecs.services.api.deregistration_delay=30"));
        assert_eq!((run.drains(), run.metric("replicas_killed")), (vec![(120., "succeeded")], 0.));
        let run = noticed(case);
        assert_eq!((run.drains(), run.metric("replicas_killed")), (vec![(120., "cut-short")], 2.));
    }
    assert_eq!(by_agent().set(fleet).hit(0, "rebalance-recommendation", "i-1").run().drains(), []);
}

#[test]
fn a_refresh_drains_each_instance() {
    let run = managed().act(0, "start-instance-refresh", "preferences = { instance_warmup = 0 }").run();
    assert_eq!(["terminated", "replicas_killed", "min_ready"].map(|it| run.metric(it)), [2., 0., 4.]);
}
