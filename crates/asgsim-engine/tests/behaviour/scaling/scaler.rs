//! Queue scalers, and alarms on unfinished jobs.

use asgsim_kernel::Time;

use crate::harness::*;

/// Nine jobs of ten minutes at 5 s, for instances of two slots that take 5 s to start.
fn builds() -> Case {
    let case = group(0).set("timing.startup=5");
    case.work("jobs", "arrivals = [5, 5, 5, 5, 5, 5, 5, 5, 5], service_time = 600, slots = 2")
}

#[test]
fn it_sets_the_desired_capacity_to_the_unfinished_jobs_over_the_slots_within_the_bounds() {
    let desired = |change| builds().set("scaler={}").set(change).run().desired()[1..].to_vec();
    assert_eq!(desired("scaler.every=10"), [(10., 5), (620., 0)]);
    assert_eq!(desired("scaler.every=60"), [(60., 5), (720., 0)]);
    assert_eq!(desired("scaler.factor=2")[0], (10., 9));
    assert_eq!(desired("group.max_size=3")[0], (10., 3));
}

#[test]
fn its_scale_in_takes_busy_instances_unless_they_protect_themselves() {
    let case = builds().set("scaler={}").set("group.max_size=3");
    assert_eq!(case.run().fates(), [6, 3, 0, 0]);
    assert_eq!(case.set("workloads.jobs.worker.protects_while_busy=true").run().fates(), [9, 0, 0, 0]);
}

#[test]
fn without_scale_in_it_leaves_idle_workers_to_terminate_themselves() {
    let case = builds().set("scaler.scale_in=false");
    assert_eq!(case.run().desired(), [(0., 0), (10., 5)]);
    assert_eq!(case.set("workloads.jobs.worker.terminates_when_idle_for=300").run().left_at(), [915.; 5]);
}

#[test]
fn it_undoes_a_change_by_hand_at_its_next_look() {
    assert_eq!(builds().set("scaler={}").desire(3001, 4).run().desired()[3..], [(3001., 4), (3010., 0)]);
}

#[test]
fn a_quiet_year_costs_it_nothing() {
    let steps = |duration| builds().set("scaler={}").set(duration).stepped_to(Time::NEVER).0.steps();
    assert_eq!(steps("duration=365d"), steps("duration=1h"));
}

#[test]
fn unfinished_jobs_are_those_that_wait_and_those_that_run_even_on_instances_that_are_warming_up() {
    let alarm = "{ metric = 'UnfinishedJobs', comparison_operator = '>=', threshold = 9 }";
    let case = builds().set("group.default_instance_warmup=1h").desire(0, 2).set(&format!("alarms.full={alarm}"));
    let changes = Vec::from_iter(["ALARM", "OK"].map(|to| case.run().times("alarm", &[("to", to)])));
    assert_eq!(changes, [vec![120.], vec![60., 660.]]);
}
