//! Percentiles of waits and latencies: of the whole run, of each workload and of the worst window.

use crate::harness::*;

/// So many jobs of a second each, which all arrive at `secs`.
fn burst(count: usize, secs: u32) -> String {
    format!("{secs}, ").repeat(count)
}

#[test]
fn each_percentile_is_by_nearest_rank() {
    let run = group(1).work("jobs", &format!("arrivals = [{}], service_time = 1", burst(1000, 0))).run();
    for (name, rank) in [("p50", 500.), ("p90", 900.), ("p95", 950.), ("p99", 990.), ("p999", 999.)] {
        assert_near(run.metric(&format!("wait_{name}")), rank - 1., 0.002);
        assert_near(run.metric(&format!("latency_{name}.jobs")), rank, 0.002);
    }
}

#[test]
fn the_worst_window_is_by_arrival_and_its_length_is_a_setting() {
    // The last of the burst starts long after its window is over, and each of the others at once.
    let quiet: String = (0..3000).map(|n| format!("{}, ", 1000 + 2 * n)).collect();
    let case = group(1).work("jobs", &format!("arrivals = [{}{quiet}], service_time = 1", burst(20, 299)));
    let times = |case: Case| {
        let run = case.run();
        ["wait_p99", "worst_wait_p99", "worst_latency_p99"].map(|name| run.metric(name))
    };
    assert_eq!(times(case.clone()), [0., 19., 20.]);
    assert_eq!(times(case.set("percentile_window=2h")), [0., 0., 1.]);
}

#[test]
fn work_that_is_left_waiting_counts_in_its_window() {
    let run = group(0).work("jobs", "arrivals = [200, 7000], service_time = 5").run();
    assert_eq!(["worst_wait_p99", "worst_latency_p99"].map(|name| run.metric(name)), [7000., 7005.]);
}

#[test]
fn one_window_for_the_whole_run_gives_its_percentile_through_losses_retries_and_rejections() {
    let case = draining("heartbeat_timeout = 30").set("percentile_window=1d").hit(900, "crash-instance", "i-2");
    let jobs = case.work("jobs", "rate = '3/m', service_time = { exponential = 50 }, slots = 3, retry = true");
    let run = jobs.work("requests", "rate = '1/s', service_time = { exponential = 1 }, queue_limit = 9").run();
    assert!(run.metric("work_retried") > 0. && run.metric("work_rejected") > 0.);
    for name in ["wait_p99", "latency_p99", "wait_p99.jobs", "latency_p99.requests"] {
        assert_eq!(run.metric(&format!("worst_{name}")), run.metric(name));
    }
}

#[test]
fn the_windows_of_several_workloads_are_those_of_one_with_all_their_work() {
    let times = |step: usize| (0..7000).step_by(step).map(|secs| format!("{secs}, ")).collect::<String>();
    let quick = group(1).work("requests", &format!("arrivals = [{}], service_time = '1ms'", times(1)));
    let worst = |slow: usize| {
        let run = quick.work("jobs", &format!("arrivals = [{}], service_time = 9, slots = 9", burst(slow, 4000))).run();
        ["worst_latency_p99", "worst_latency_p99.jobs"].map(|name| run.metric(name))
    };
    // Among 300 quick ones, the p99 is the fourth longest.
    assert_eq!([worst(3), worst(4)], [[0.001, 9.], [9., 9.]]);
}
