//! Work that is cut off, and the safeguards against it.

use crate::harness::*;

const LOST: &str = "work_lost";
const IDLE: &str = "handler.completes_after = 'idle'";

/// Four instances that are kept busy with work of this length, and nothing that makes one leave.
fn busy(kind: &str, service_time: &str) -> Case {
    group(4).work(kind, &format!("service_time = {service_time}, rate = '1/m', slots = 100"))
}

fn hooked() -> Case {
    busy("jobs", "'40m'").drained(&format!("heartbeat_timeout = '10m', {IDLE}"))
}

#[test]
fn work_with_no_hook_is_lost_though_no_action_sets_that_off() {
    assert_eq!(busy("jobs", "'40m'").metric(LOST), 0.0);
    busy("jobs", "'40m'").assert_cured("no-terminating-hook", &["jobs that last 40m", "add a hook"], LOST);
    busy("jobs", "'3h'").assert_cured("no-terminating-hook", &["heartbeat"], LOST);
    busy("requests", "'20s'").assert_cured("no-terminating-hook", &["shutdown_grace=20s"], LOST);
    busy("connections", "'20m'").balancer("type = 'network'").assert_cured("no-terminating-hook", &[], LOST);
}

#[test]
fn a_group_that_is_seldom_busy_or_starts_empty_is_probed_while_it_is_busy() {
    let rare = group(2).work("jobs", "service_time = '1m', rate = '1/d'");
    let listed = group(0).work("jobs", "service_time = '1m', arrivals = ['1h']").desire(60, 1);
    for case in [rare, listed] {
        case.assert_cured("no-terminating-hook", &[], LOST);
    }
}

#[test]
fn a_hook_that_lets_go_too_soon_is_lengthened() {
    hooked().assert_cured("work-outlasts-hook", &["Hook drain times out after 10m"], LOST);
    let timed = hooked().set("lifecycle_hooks.drain.handler.completes_after=5m");
    timed.assert_cured("work-outlasts-hook", &["is completed after 5m", "completes_after=idle"], LOST);
}

#[test]
fn findings_with_one_cause_share_one_fix() {
    let case = busy("jobs", "'40m'").drained("").set("group.availability_zones=['a','b']");
    let found = case.work("requests", "service_time = '70m', rate = '1/m', slots = 100").check().findings;
    let codes: Vec<_> = found.iter().map(|finding| finding.code).collect();
    assert_eq!(codes, ["work-outlasts-hook", "zone-rebalance-cuts-work", "hook-never-completed"]);
    assert!(found.iter().all(|finding| finding.fix.is_some() && finding.fix == found[0].fix), "{found:#?}");
    assert!(found[0].message.contains("work of requests too"), "{found:#?}");
}

#[test]
fn a_hook_that_abandons_cuts_the_wait_of_one_that_is_long_enough() {
    let case = hooked().set("lifecycle_hooks.drain.heartbeat_timeout=1h");
    let case = case.hook("logs", "terminating", "handler = { completes_after = '1m', result = 'ABANDON' }");
    case.assert_cured("work-outlasts-hook", &["Hook logs", "ABANDON ends the other"], LOST);
}

#[test]
fn no_hook_saves_what_the_balancer_cuts() {
    let downloads = busy("requests", "{ uniform = ['1m', '9m'] }").balancer("deregistration_delay = '2m'");
    downloads.drained(IDLE).assert_cured("work-outlasts-deregistration", &["delay=9m"], LOST);
    busy("connections", "'90m'").balancer("").assert_cured("work-outlasts-deregistration", &["closes_over"], LOST);
    busy("requests", "'90m'").balancer("").assert_cured("work-outlasts-deregistration", &["leaves them open"], LOST);
}

#[test]
fn rare_long_requests_and_queues_need_time_too() {
    let web = |keys: &str| group(4).work("requests", keys).balancer("deregistration_delay = 20");
    let samples = format!("{{ samples = [{}'4m'] }}", "'200ms', ".repeat(199));
    let tailed = web(&format!("service_time = {samples}, rate = '4/s', slots = 100"));
    tailed.assert_cured("work-outlasts-deregistration", &["up to 4m"], LOST);
    web("service_time = 20, rate = '10/m'").assert_cured("work-outlasts-deregistration", &[], LOST);
    web("service_time = 20, rate = '1/m'").assert_quiet();
}

#[test]
fn rebalancing_is_probed_only_where_the_group_does_it() {
    let zoned = busy("jobs", "'40m'").set("group.availability_zones=['a','b']");
    let balanced = zoned.on_alibaba().set("group.multi_az_policy=BALANCE");
    let automatic = balanced.set("group.balance_mode=BalancedOnly").set("group.auto_rebalance=true");
    for case in [zoned.clone(), automatic, balanced.act(60, "rebalance-instances", "")] {
        case.assert_cured("zone-rebalance-cuts-work", &["of jobs"], LOST);
    }
    for case in [balanced, zoned.set("group.suspended_processes=['AZRebalance']")] {
        assert_eq!(case.codes(), ["no-terminating-hook"]);
    }
}

#[test]
fn protection_and_an_idle_policy_hold_against_a_scale_in_but_not_a_health_replacement() {
    let case = group(4).work("jobs", "service_time = '40m', rate = '3/h'");
    let choosing = case.set("group.termination_policies=['Custom']").set("group.custom_policy.returns=idle");
    for case in [case.set("workloads.jobs.worker.protects_while_busy=true"), choosing] {
        let finding = case.warning("no-terminating-hook", &["runs of a health replacement."]);
        assert!(case.replay(&finding).metric(LOST) > 0.0);
    }
}

#[test]
fn retention_saves_work_only_from_a_hook_that_abandons() {
    let case = hooked().set("group.instance_lifecycle_policy.retention_triggers.terminate_hook_abandon=retain");
    case.assert_quiet();
    assert_eq!(case.set("lifecycle_hooks.drain.default_result=CONTINUE").codes(), ["work-outlasts-hook"]);
}

#[test]
fn a_hook_that_an_early_action_puts_counts() {
    let keys = format!("lifecycle_hook_name = 'h', transition = 'terminating', {IDLE}");
    let case = busy("jobs", "'40m'").act(1, "put-lifecycle-hook", &keys);
    case.assert_quiet();
    case.set("workloads.jobs.service_time=90m").assert_cured("work-outlasts-hook", &["actions.0."], LOST);
}

#[test]
fn a_call_that_skips_the_hooks_cuts_work_off_even_if_its_own_instance_happens_to_be_idle() {
    let safe = group(2).work("jobs", "service_time = '10m', arrivals = ['1h']").drained(IDLE);
    safe.assert_quiet();
    let by_ec2 = safe.act(60, "terminate-instances", "instance_ids = ['i-1']");
    by_ec2.assert_cured("work-cut-off", &["terminate-instance-in-auto-scaling-group"], LOST);
    let unhooked = "instance_ids = ['i-1'], lifecycle_hook_context.disable_lifecycle_hook = true";
    for case in [
        safe.on_alibaba().set("lifecycle_hooks.drain.heartbeat_timeout=1h").act(60, "remove-instances", unhooked),
        safe.act(60, "crash-instance", "instance_id = 'i-1'"),
        safe.set("faults=[{ do = 'zone-outage', every = '300d', lasts = '1m' }]"),
    ] {
        assert_eq!(case.codes(), ["work-cut-off"]);
    }
    safe.act(60, "terminate-instances", "instance_ids = ['idle']").assert_quiet();
}

#[test]
fn drains_are_probed_before_and_after_each_change_of_settings() {
    let (case, put) =
        (busy("jobs", "'40m'"), format!("lifecycle_hook_name = 'drain', transition = 'terminating', {IDLE}"));
    for (case, words) in [
        (case.drained(IDLE).act(1800, "delete-lifecycle-hook", "lifecycle_hook_name = 'drain'"), "as of 30m"),
        (case.set("group.suspended_processes=['Terminate']").act(1800, "resume-processes", ""), "as of 30m"),
        (case.act(1800, "put-lifecycle-hook", &put), "runs of a scale-in,"),
    ] {
        assert!(case.replay(&case.warning("no-terminating-hook", &[words])).metric(LOST) > 0.0);
    }
}
