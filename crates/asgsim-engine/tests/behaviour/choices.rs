//! Calls that say "oldest", "random" or "busy" in a fleet that is too large to be searched for each.

use std::collections::BTreeSet;

use crate::harness::*;

fn large_group() -> Case {
    group(10).set("group.max_size=1000").set("group.desired_capacity=300")
}

#[test]
fn the_oldest_is_always_the_oldest_that_is_in_service() {
    let case = large_group().terminate(1, "oldest", false).withdraw(2, "enter-standby", "i-2", true);
    let run = case.terminate(3, "oldest", false).call(4, "exit-standby", "i-2").terminate(5, "oldest", false).run();
    assert_eq!(run.left().iter().map(|(_, id, _)| *id).collect::<Vec<_>>(), ["i-1", "i-3", "i-2"]);
}

#[test]
fn random_choices_fall_evenly_and_take_each_instance_once() {
    let run = (1..=300).fold(large_group(), |case, secs| case.terminate(secs, "random", true)).run();
    let numbers: Vec<u32> = run.left().iter().map(|(_, id, _)| id["i-".len()..].parse().unwrap()).collect();
    assert_eq!(BTreeSet::from_iter(&numbers).len(), 300);
    // Four standard deviations of the mean of the first 40, which are drawn while the fleet is large.
    assert_near(numbers[..40].iter().sum::<u32>() as f64 / 40., 150.5, 0.35);
}

#[test]
fn the_only_instance_that_fits_is_found() {
    let case = large_group().work("jobs", "arrivals = [0], service_time = '1d'").terminate(1, "busy", true);
    for seed in 1..=10 {
        assert_eq!(case.seeded(seed).run().metric("work_lost"), 1.);
    }
}
