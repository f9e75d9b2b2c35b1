//! Workloads, the load balancer and random faults: their defaults, mistakes and limits.

use crate::harness::*;

/// A file with one workload, on line 2.
fn in_workload(kind: &str, keys: &str) -> String {
    with_group(&format!("workloads = [{{ name = 'w', kind = '{kind}', service_time = '10s', {keys} }}]"))
}

#[test]
fn a_balancers_type_sets_its_defaults() {
    for (kind, cuts, healthy_threshold) in [("application", true, 5), ("Network", false, 5), ("classic", true, 10)] {
        let file = with_group(&format!("load_balancer = {{ type = '{kind}' }}"));
        let balancer = read(&file, &[]).unwrap().load_balancer.unwrap();
        assert_eq!((balancer.connection_termination, balancer.healthy_threshold), (cuts, healthy_threshold));
        assert_eq!((balancer.ends_when_idle, balancer.unhealthy_threshold), (false, 2));
        let times = [balancer.deregistration_delay, balancer.health_check_interval];
        assert_eq!(times.map(|time| time.as_secs_f64()), [300., 30.]);
    }
}

#[test]
fn a_balancer_takes_the_providers_ranges() {
    for (key, fine, beyond) in [
        ("deregistration_delay", 3600, 3601),
        ("health_check_interval", 5, 4),
        ("health_check_interval", 300, 301),
        ("unhealthy_threshold", 2, 1),
        ("healthy_threshold", 10, 11),
    ] {
        let file = |value| with_group(&format!("load_balancer.{key} = {value}"));
        read(&file(fine), &[]).unwrap();
        assert_eq!(faulty_keys(&file(beyond)), [format!("load_balancer.{key}")]);
    }
}

#[test]
fn a_rate_is_read_in_any_unit() {
    for rate in ["2/s", "120/m", "120/min", "7_200/h", "20/10s", "2.0 / s"] {
        let scenario = read(&in_workload("jobs", &format!("rate = '{rate}'")), &[]).unwrap();
        assert_eq!(scenario.workloads[0].expected_in_flight(), 20., "{rate}");
    }
    for rate in ["200", "-1/s", "inf/s", "5/0s", "1,5/s"] {
        assert_problem(&in_workload("jobs", &format!("rate = '{rate}'")), "workloads[0].rate", 2, "not a rate");
    }
}

#[test]
fn a_workload_has_exactly_one_source_whose_steps_rise() {
    assert_problem(&in_workload("jobs", ""), "workloads[0]", 2, "needs a source");
    assert_problem(&in_workload("jobs", "rate = '1/s', arrivals = [1]"), "workloads[0]", 2, "only one");
    assert_problem(&in_workload("jobs", "rate = []"), "workloads[0].rate", 2, "empty");
    assert_problem(&in_workload("jobs", "rate = [[9, '1/s'], [9, '2/s']]"), "workloads[0].rate[1]", 2, "come after");
    assert_problem(&in_workload("jobs", "arrivals = [1], initial = 'steady'"), "workloads[0].initial", 2, "`rate`");
}

#[test]
fn a_key_for_another_kind_of_work_is_an_error() {
    for (kind, key, value) in [
        ("requests", "retry", "true"),
        ("requests", "worker", "{ protects_while_busy = true }"),
        ("jobs", "reconnect_after", "5"),
        ("connections", "queue_limit", "5"),
    ] {
        let file = in_workload(kind, &format!("rate = '1/s', {key} = {value}"));
        assert_problem(&file, &format!("workloads[0].{key}"), 2, &format!("not {kind}"));
    }
    assert_eq!(faulty_keys(&in_workload("jobs", "rate = '1/s', slots = 0")), ["workloads[0].slots"]);
}

#[test]
fn too_much_work_is_refused_unless_it_is_a_load() {
    let long = |kind| in_workload(kind, "rate = '1000/s'") + "\nduration = '365d'";
    assert_problem(&long("requests"), "workloads[0]", 2, r#"kind = "load""#);
    read(&long("load"), &[]).unwrap();
}

#[test]
fn a_start_that_would_not_fit_in_memory_is_refused() {
    let start = |instances: u32, hooks: u32, connections: &[u32]| {
        let hook = |n| format!("[[lifecycle_hooks]]\nname = 'h{n}'\ntransition = 'terminating'\n");
        let workload = |(n, open)| {
            format!("[[workloads]]\nname = 'w{n}'\nkind = 'connections'\nservice_time = '1h'\nrate = '{open}/h'\n")
        };
        let lists: String = (0..hooks).map(hook).chain(connections.iter().enumerate().map(workload)).collect();
        format!("group = {{ min_size = {instances}, max_size = {instances} }}\n{lists}")
    };
    for fits in [start(10, 0, &[15_000_000]), start(1_000_000, 2, &[]), start(1_000_000, 1, &[3_000_000])] {
        read(&fits, &[]).unwrap();
    }
    assert_problem(&start(10, 0, &[43_000_000]), "workloads[0]", 2, "4.3e7 in flight at once");
    assert_problem(&start(10, 0, &[9_000_000, 9_000_000]), "workloads[1]", 7, "1.8e7 in flight at once");
    assert_eq!(faulty_keys(&start(1_000_000, 1, &[5_000_000])), ["workloads[0]"]);
    assert_problem(&start(1_000_000, 3, &[]), "group", 1, "limit of 4 GB");
}

#[test]
fn a_work_metric_can_be_expected_only_of_work_that_it_measures() {
    let expecting = |kind, metric| in_workload(kind, "rate = '1/s'") + &format!("\nexpect.{metric}.max = 0");
    assert_eq!(faulty_keys(&expecting("load", "work_lost")), ["expect.work_lost"]);
    assert_eq!(faulty_keys(&expecting("connections", "latency_p99")), ["expect.latency_p99"]);
    read(&expecting("connections", "work_lost"), &[]).unwrap();
}

#[test]
fn a_fault_needs_a_real_interval_and_a_crash_does_not_pass() {
    let fault = |keys| with_group(&format!("faults = [{{ do = 'crash-instance', {keys} }}]"));
    assert_eq!(faulty_keys(&fault("every = 0")), ["faults[0].every"]);
    assert_problem(&fault("every = '1h', lasts = 60"), "faults[0].lasts", 2, "does not pass");
}

#[test]
fn billing_cannot_change_during_a_run() {
    assert_problem(&in_action("update-auto-scaling-group", "billing = 'hourly'"), "actions[0].billing", 2, "[group]");
}
