//! What a run is held to beyond the bounds that are written.

use asgsim_engine::Unmeasured;

use crate::harness::*;

fn expecting(size: u32) -> Case {
    group(size).set("expect.launched.max=100")
}

/// Each implied expectation, and whether it was met.
fn implied(case: &Case) -> Vec<String> {
    let verdicts = case.run().outcome.expectations.into_iter().filter(|it| it.expectation.implied);
    verdicts.map(|it| format!("{} {}", it.expectation.metric, it.passed)).collect()
}

#[test]
fn only_what_a_scenario_with_an_expect_could_break_and_does_not_bound_is_implied() {
    let refused = |case: Case| case.desire(60, 101);
    assert!(implied(&expecting(1)).is_empty() && implied(&refused(group(1))).is_empty());
    assert_eq!(implied(&refused(expecting(1))), ["refused false"]);
    assert!(implied(&refused(expecting(1)).set("expect.refused.min=1")).is_empty());
    let refreshing = expecting(1).set("timing.launch=60").act(7190, "start-instance-refresh", "");
    assert_eq!(implied(&refreshing), ["rollouts_failed true", "rollouts_unfinished false", "refused true"]);
}

#[test]
fn half_of_a_workload_may_go_unserved_and_a_bound_on_one_exempts_no_other() {
    let load = |rate: &str| expecting(1).work("load", &format!("rate = '{rate}', service_time = 1"));
    assert_eq!([implied(&load("2/s")), implied(&load("2.01/s"))], [["unserved_share true"], ["unserved_share false"]]);
    let both = load("9/s").work("jobs", "arrivals = [1, 2, 3], service_time = '1d'");
    let allowed = both.set(r#"expect."unserved_share.load".max=90%"#);
    assert_eq!(implied(&allowed), ["unserved_share.jobs false"]);
    let allowance = allowed.run().outcome.expectations.last().unwrap().allowed_by().unwrap();
    assert_eq!(allowance, r#"expect."unserved_share.jobs".max=67%"#);
    assert!(allowed.set(&allowance).run().outcome.passed());
}

#[test]
fn a_time_cannot_meet_its_bound_if_no_arrival_got_that_far() {
    let why = |case: &Case, key: &str| {
        let verdict = case.set(&format!("expect.\"{key}\".max=30d")).run().outcome.expectations.remove(0);
        assert_eq!(verdict.passed, verdict.unmeasured.is_none());
        verdict.unmeasured
    };
    // Some of the work that was in flight at the start completes, which says nothing of the arrivals.
    let slow = group(1).work("jobs", "rate = '1/m', service_time = '3h', slots = 200");
    assert!(slow.run().metric("work_completed") > 0.);
    let keys = ["wait_p99", "latency_p50", "worst_latency_p99"];
    assert_eq!(
        keys.map(|key| why(&slow, key)),
        [None, Some(Unmeasured::NoneCompleted), Some(Unmeasured::NoneCompleted)]
    );
    let mixed = slow.work("requests", "arrivals = [1], service_time = 1");
    assert_eq!(
        ["latency_p99", "latency_p99.jobs"].map(|key| why(&mixed, key)),
        [None, Some(Unmeasured::NoneCompleted)]
    );
    for kind in ["jobs", "requests"] {
        let idle = |arrivals| group(0).work(kind, &format!("arrivals = [{arrivals}], service_time = 1"));
        assert_eq!([why(&idle("1"), "wait_mean"), why(&idle(""), "wait_mean")], [Some(Unmeasured::NoneStarted), None]);
    }
}

#[test]
fn work_too_long_to_end_within_the_run_is_not_hidden_by_quick_work() {
    let quick = group(1).work("requests", "arrivals = [1, 7199], service_time = 2");
    assert_eq!(quick.run().metric("latency_p99"), 2.);
    let run = quick.work("jobs", "arrivals = [10], service_time = '3h'").run();
    assert_eq!(
        ["latency_p50", "latency_p99", "worst_latency_p99"].map(|name| run.metric(name)),
        [2., 10_800., 10_800.]
    );
}

#[test]
fn a_connection_that_comes_back_and_is_rejected_counts_as_an_arrival_too() {
    let case = group(1).work("connections", "arrivals = [1, 2, 3], service_time = '10h', reconnect_after = 1");
    assert_eq!(case.desire(600, 0).run().metric("unserved_share"), 0.5);
}
