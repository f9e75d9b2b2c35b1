//! A startup that the scenario does not give.

use crate::harness::*;

/// `i-1` is launched at 60 s, and enters service at once behind a balancer that the group heeds.
fn launching(balancer: &str, grace: u32) -> Case {
    let case = group(0).set("timing={ reaction = 0, launch_delay = 0, launch = 0 }").set("duration=30m").desire(60, 1);
    case.balancer(balancer).set("group.health_check_type=ELB").set(&format!("group.health_check_grace_period={grace}"))
}

fn healthy_after(case: &Case) -> f64 {
    case.run().times("target", &[("to", "healthy")])[0] - 60.
}

fn note(case: &Case) -> Option<String> {
    case.run().outcome.findings.into_iter().find(|finding| finding.code == "startup-assumed").map(|it| it.message)
}

#[test]
fn it_is_the_longest_up_to_two_minutes_that_no_seed_replaces() {
    let kinds = ["type = 'application'", "type = 'network'", "type = 'classic', healthy_threshold = 3"];
    for (kind, interval) in kinds.into_iter().flat_map(|kind| [5, 10, 30, 45, 300].map(|interval| (kind, interval))) {
        for grace in [0, 60, 61, 120, 121, 300] {
            let case = launching(&format!("{kind}, health_check_interval = {interval}"), grace);
            let (soonest, what) = (case.set("timing.health_detection=40"), format!("{kind}, {interval}, {grace}"));
            let length = case.checked().shortened_startup().map_or(120, |length| length.as_secs());
            let given = |length: u64| soonest.set(&format!("timing.startup={length}"));
            assert_eq!(case.run().events, case.set(&format!("timing.startup={length}")).run().events, "{what}");
            assert_eq!(given(length).run().left(), [], "{what}");
            assert!(length == 120 || !given(length + 1).run().left().is_empty(), "{what}");
        }
    }
}

#[test]
fn a_launching_hook_adds_to_what_the_checks_allow() {
    let case = launching("health_check_interval = 10", 0);
    assert_eq!(healthy_after(&case), 40.);
    assert_eq!(healthy_after(&case.hook("up", "launching", "handler.completes_after = 28")), 70.);
    assert_eq!(healthy_after(&case.hook("up", "launching", "handler.completes_after = 98")), 120.);
}

#[test]
fn it_follows_checks_that_an_action_changes_even_in_mid_startup() {
    let case = launching("health_check_interval = 10", 600);
    assert_eq!(healthy_after(&case.update(30, "health_check_grace_period = 60")), 50.);
    assert_eq!(healthy_after(&case.update(600, "health_check_grace_period = 60")), 120.);
    let classic = launching("type = 'classic'", 600).set("timing.health_detection=0");
    assert_eq!(classic.update(150, "health_check_grace_period = 0").run().left(), []);
}

#[test]
fn it_costs_no_instance_on_alibaba() {
    let case = scenario("provider = 'alibaba'\nduration = '1h'\ngroup = { min_size = 0, max_size = 9 }").desire(60, 9);
    let case = case.set("group.health_check_type=LOAD_BALANCER").balancer("health_check_interval = 5");
    assert_eq!(case.run().left(), []);
    assert_ne!(case.set("timing.startup=2m").run().left(), []);
}

#[test]
fn it_excuses_no_application_that_fails() {
    assert_eq!(launching("", 0).hit(70, "fail-app", "i-1").run().left()[0].1, "i-1");
}

#[test]
fn a_run_says_that_it_was_assumed_where_that_can_matter() {
    assert!(note(&launching("", 0)).unwrap().contains("2m, or only until 1m after InService"));
    assert!(note(&launching("", 300)).unwrap().contains("assumed to take 2m."));
    assert_eq!(note(&launching("", 0).set("timing.startup=2m")), None);
    assert_eq!(note(&launching("", 0).set("timing.preset=instant")), None);
    let plain = group(2).set("timing={}");
    assert_eq!([note(&plain.balancer("").desire(60, 1)), note(&plain.desire(60, 3))], [None, None]);
    assert!(note(&plain.mark(60, "i-1", "Unhealthy")).is_some());
}
