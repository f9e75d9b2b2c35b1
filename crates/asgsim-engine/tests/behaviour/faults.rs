//! Faults that strike at random.

use crate::harness::*;

fn struck(size: u32, keys: &str) -> Case {
    group(size).set(&format!("faults.trouble={{ {keys} }}"))
}

#[test]
fn a_fault_strikes_each_instance_at_its_mean_interval_replacements_included() {
    let run = struck(50, "do = 'crash-instance', every = '3m'").run();
    let crashes = run.events("fault", &[("fault", "crash-instance")]).len() as f64;
    // Four standard deviations of the Poisson count.
    assert_near(crashes, 50. * 40., 0.09);
    assert_eq!(run.metric("launched"), crashes);
}

#[test]
fn a_fault_that_passes_strikes_again_and_one_that_lasts_does_not() {
    let strikes = |keys| struck(1, &format!("do = 'fail-app', every = 10, {keys}")).run().events("fault", &[]).len();
    assert_eq!(strikes(""), 1);
    // A cycle is the 50 s that it lasts, and a mean of 10 s more.
    assert_near(strikes("lasts = 50") as f64, 120., 0.07);
}

#[test]
fn an_instance_meets_the_same_faults_in_a_larger_group() {
    let first_crash =
        |size| struck(size, "do = 'crash-instance', every = '10m'").run().times("fault", &[("instance", "i-1")])[0];
    assert_eq!(first_crash(1), first_crash(5));
}

#[test]
fn faults_stop_at_the_end_and_spare_a_detached_machine() {
    let case = struck(1, "do = 'fail-app', every = 10, lasts = 1");
    let last = |case: Case| case.run().times("fault", &[]).pop().unwrap();
    assert!(last(case.withdraw(600, "detach-instances", "i-1", true)) <= 600.);
    let draining = case.hook("drain", "terminating", "").desire(100, 0).set("duration=600");
    assert!((100. ..600.).contains(&last(draining)));
}

#[test]
fn failures_at_random_at_one_instant_take_an_instance_each() {
    let marked = "instance_id = 'random', health_status = 'Unhealthy'";
    let failing = (0..4).fold(group(8), |case, _| {
        case.act(60, "crash-instance", "instance_id = 'random'").act(60, "set-instance-health", marked)
    });
    assert_eq!(failing.run().metric("terminated"), 8.);
}
