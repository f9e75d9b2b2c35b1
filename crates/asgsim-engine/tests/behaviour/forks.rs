//! A clone of the engine is a fork of the run.

use asgsim_engine::{Engine, Event};
use asgsim_kernel::Time;
use asgsim_scenario::Command;

use crate::harness::*;

/// A run with something under way in every part at 700 s: work, a refresh, handlers, faults and an alarm.
fn busy() -> Case {
    group(40)
        .set("timing.preset=typical")
        .hook("drain", "terminating", "handler = { completes_after = 'idle', heartbeat_every = 30 }")
        .work("jobs", "rate = '6/m', service_time = { exponential = '4m' }")
        .set("faults=[{ do = 'crash-instance', every = '10h' }]")
        .set("alarms.hot={ metric = 'CPUUtilization', comparison_operator = 'GreaterThanThreshold', threshold = 50 }")
        .desire(300, 36)
        .act(600, "start-instance-refresh", "")
}

fn finish(mut engine: Engine) -> Vec<Event> {
    while engine.step(Time::NEVER).unwrap() {}
    engine.events().collect()
}

#[test]
fn a_fork_goes_on_as_the_run_would_have() {
    let (engine, before) = busy().stepped_to(Time::from_secs(700));
    let after = finish(engine.clone());
    assert!(after.len() > 200, "{}", after.len());
    assert_eq!([before, after].concat(), busy().stepped_to(Time::NEVER).1);
}

#[test]
fn a_command_to_a_fork_leaves_the_original_alone() {
    let (engine, _) = busy().stepped_to(Time::from_secs(700));
    let (untouched, mut fork) = (finish(engine.clone()), engine.clone());
    fork.apply(&Command::SetDesiredCapacity { desired_capacity: 1, honor_cooldown: false }).unwrap();
    assert_ne!(finish(fork), untouched);
    assert_eq!(finish(engine), untouched);
}
