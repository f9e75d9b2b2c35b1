//! Bounds on shares, and on the metrics of one workload.

use asgsim_scenario::Metric;

use crate::harness::*;

const WORK: &str = "workloads = [{ name = 'v1.2 api', kind = 'requests', rate = '1/s', service_time = 1 }, \
                    { name = 'web', kind = 'load', rate = '1/s', service_time = 1 }]";

fn expecting(bound: &str) -> String {
    with_group(&format!("{WORK}\nexpect = {{ {bound} }}"))
}

#[test]
fn a_percentage_is_exactly_the_share_that_it_names() {
    let max = |written| read(&expecting(&format!("lost_share.max = {written}")), &[]).unwrap().expect[0].max.unwrap();
    assert_eq!(["'25%'", "'0.7%'", "'100 %'", "0.1", "0"].map(max), [0.25, 7.0 / 1000.0, 1.0, 0.1, 0.0]);
}

#[test]
fn a_workloads_name_may_hold_dots_and_spaces() {
    let scenario = read(&with_group(WORK), &[r#"expect."wait_p95.v1.2 api".max=1m"#]).unwrap();
    let key = &scenario.expect[0].metric;
    assert_eq!((key, key.to_string()), (&Metric::WaitP95.of("v1.2 api".into()), "wait_p95.v1.2 api".into()));
}

#[test]
fn a_bound_that_could_never_fail_or_is_in_the_wrong_unit_is_refused() {
    for (bound, key, words) in [
        ("lost_share.max = 5", "lost_share.max", "write \"5%\""),
        ("lost_share.max = '101%'", "lost_share.max", "from 0% to 100%"),
        ("lost_share.max = '1m'", "lost_share.max", "is not a time"),
        ("work_lost.max = '1%'", "work_lost.max", "is not a share"),
        ("'wait_p95.wbe'.max = 1", "wait_p95.wbe", "no workload named"),
        ("'wait_p95.web'.max = 1", "wait_p95.web", "a load has only `unserved_share`"),
        ("'min_serving.web'.min = 1", "min_serving.web", "measured for the whole group"),
        ("'wait_p59.web'.max = 1", "wait_p59.web", "did you mean"),
        ("wait_p95.web.max = 1", "wait_p95.web", "goes in quotes"),
    ] {
        assert_problem(&expecting(bound), &format!("expect.{key}"), 3, words);
    }
    assert_eq!(faulty_keys(&with_group("expect.unserved_share.max = 0")), ["expect.unserved_share"]);
    assert_eq!(faulty_keys(&with_group("provider = 'alibaba'\nexpect.rollout_time.max = 1")), ["expect.rollout_time"]);
    assert_eq!(faulty_keys(&with_group("expect.rollout_time.max = 1")), ["expect.rollout_time"]);
    assert_eq!(faulty_keys(&with_group("percentile_window = 0")), ["percentile_window"]);
}
