//! Drains against a Spot notice.

use crate::harness::*;

const CODE: &str = "spot-outlasted-by-drain";

fn spot() -> Case {
    let case =
        group(4).set("group.mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity=0");
    case.set("faults=[{ do = 'spot-interruption', every = '30d' }]").drained("handler.completes_after = 'idle'")
}

fn working(kind: &str, length: &str) -> Case {
    spot().work(kind, &format!("service_time = '{length}', rate = '6/m', slots = 100"))
}

#[test]
fn short_work_is_saved_by_acting_on_the_notice() {
    working("jobs", "1m").assert_cured(CODE, &["2m after its notice", "spot-notice"], "work_lost");
    working("requests", "1m").balancer("").assert_cured(CODE, &["capacity_rebalance=true"], "work_lost");
}

#[test]
fn long_work_and_work_on_an_instance_that_rebalancing_spares_are_safe_only_on_demand() {
    let spared = working("requests", "1m").set("group.capacity_rebalance=true");
    for case in [working("jobs", "10m"), spared.set("group.suspended_processes=['Terminate']")] {
        assert_eq!(case.fixed(&case.warning(CODE, &["On-Demand"])).codes(), ["no-spot-to-interrupt"]);
    }
}

#[test]
fn spot_above_a_large_base_is_probed_too() {
    let base = "group.mixed_instances_policy.instances_distribution.on_demand_base_capacity=50";
    let case = working("jobs", "10m").set(base);
    assert!(case.replay(&case.warning(CODE, &[])).metric("work_lost") > 0.0);
}

#[test]
fn on_demand_is_offered_to_paste_only_if_it_covers_every_listed_instance() {
    let listing = |count| {
        let each: Vec<_> = (1..=count).map(|n| format!("{{ id = 'i-{n}', market = 'spot' }}")).collect();
        working("jobs", "10m").set(&format!("instances=[{}]", each.join(", "))).warning(CODE, &["On-Demand"]).message
    };
    assert!(listing(4).contains("instances.i-4.market=on-demand"));
    assert!(!listing(5).contains("--set"));
}

#[test]
fn deregistration_keeps_a_handler_from_starting_in_time() {
    let case = working("requests", "1s").balancer("").set("group.capacity_rebalance=true");
    let case = case.set("lifecycle_hooks.drain.handler.completes_after=1m");
    case.fixed(&case.warning(CODE, &["needs 1m, and has not started"])).assert_quiet();
}

#[test]
fn with_no_work_described_the_drain_s_own_length_is_held_against_the_notice() {
    spot().balancer("").warning(CODE, &["A drain takes 5m"]);
    spot().balancer("deregistration_delay = 90").assert_quiet();
}

#[test]
fn alibaba_s_remedy_is_no_false_alarm() {
    let case = group(4).on_alibaba().set("group.multi_az_policy=COST_OPTIMIZED").set("group.spot_price=0.03");
    let case = case.drained("handler.completes_after = 'idle'").work("jobs", "service_time = 30, rate = '5/m'");
    let case = case.act(600, "spot-interruption", "instance_id = 'i-1'");
    case.warning(CODE, &["5m after its notice"]);
    case.set("group.spot_instance_remedy=true").assert_quiet();
}

#[test]
fn a_hook_that_would_cut_the_work_off_first_is_no_fix() {
    let case = working("connections", "10m").set("lifecycle_hooks.drain.heartbeat_timeout=30");
    case.warning(CODE, &["On-Demand"]);
}

#[test]
fn a_drain_with_no_hook_does_not_hide_that_the_notice_is_too_short() {
    let case = working("jobs", "10m").set("lifecycle_hooks=[]").set("group.capacity_rebalance=true");
    case.warning("no-terminating-hook", &["add a hook"]);
    case.warning(CODE, &["On-Demand"]);
}

#[test]
fn capacity_rebalancing_saves_long_work_only_where_a_warning_comes_early_enough() {
    let warned =
        |lead| format!("faults=[{{ do = 'rebalance-recommendation', every = '5h', notice_after = '{lead}' }}]");
    let early = working("jobs", "10m").set(&warned("15m"));
    let finding = early.warning(CODE, &["came 15m before", "capacity_rebalance=true"]);
    assert!(early.replay(&finding).metric("work_lost") > 0.0);
    assert_eq!(early.fixed(&finding).set("duration=1d").metric("work_lost"), 0.0);
    // A notice can always come with no warning.
    early.fixed(&finding).warning(CODE, &["of spot-interruption", "On-Demand"]);
    early.set(&warned("3m")).warning(CODE, &["came 3m before", "On-Demand"]);
}
