//! Whether a run says that it depends on its seed.

use crate::harness::*;

fn depends(case: &Case) -> bool {
    asgsim_engine::run(&case.checked(), &mut ()).unwrap().depends_on_seed.unwrap()
}

/// Requires that a run does not depend on its seed, and that it does after one change.
#[track_caller]
fn is_random_only_with(case: &Case, change: &str) {
    assert!(!depends(case), "without {change}");
    assert!(depends(&case.set(change)), "with {change}");
}

#[test]
fn a_varying_time_counts_only_once_it_is_drawn() {
    let drain = draining("handler = { completes_after = '5m' }");
    is_random_only_with(&drain, "lifecycle_hooks.drain.handler.completes_after={ exponential = '5m' }");
    is_random_only_with(&drain, "timing.preset=typical");
    assert!(!depends(&drain.set("timing.shutdown={ samples = ['5s', '5s'] }")));
    assert!(!depends(&drain.set("timing.launch={ exponential = '5s' }")));
    assert!(!depends(&group(2).set("timing={ preset = 'typical', metric_delay = { exponential = '1m' } }")));
}

#[test]
fn a_chance_counts_unless_it_is_a_certainty() {
    let drain = draining("handler = { completes_after = '5m', miss_probability = 1 }");
    is_random_only_with(&drain, "lifecycle_hooks.drain.handler.miss_probability=0.001");
    is_random_only_with(&group(1), "faults=[{ do = 'crash-instance', every = '1000d' }]");
}

#[test]
fn a_draw_between_instances_or_zones_counts_only_if_there_is_a_tie() {
    let ages = |other| format!("instances=[{{ id = 'a', age = '1h' }}, {{ id = 'b', age = '{other}' }}]");
    is_random_only_with(&draining("").set(&ages("2h")), &ages("1h"));
    is_random_only_with(&group(1).hit(60, "crash-instance", "random"), "group.desired_capacity=2");
    let zones = group(1).set("group.availability_zones=['a', 'b']").desire(60, 2);
    is_random_only_with(&zones, "actions.a0.desired_capacity=3");
}

#[test]
fn work_counts_by_its_arrivals_its_lengths_and_its_routing() {
    let jobs = group(1).set("workloads.w={ kind = 'jobs', arrivals = ['1m', '2m'], service_time = '10m' }");
    is_random_only_with(&jobs, "workloads.w={ kind = 'jobs', rate = '1/d', service_time = '10m' }");
    is_random_only_with(&jobs, "workloads.w.service_time={ exponential = '10m' }");
    is_random_only_with(&jobs, "group.desired_capacity=2");
    assert!(!depends(&jobs.set("workloads.w={ kind = 'load', rate = '9/s', service_time = { exponential = '1s' } }")));
}
