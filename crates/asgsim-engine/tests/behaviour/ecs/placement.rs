use std::collections::BTreeMap;

use super::*;

/// How many tasks each instance has at the end, by its number.
fn layout(case: &Case, instances: usize) -> Vec<i32> {
    let (run, mut tasks) = (case.run(), BTreeMap::<String, i32>::new());
    for (to, change) in [("Ready", 1), ("Terminating", -1)] {
        run.events("replica", &[("to", to)])
            .into_iter()
            .for_each(|it| *tasks.entry(text(it, "instance").into()).or_default() += change);
    }
    (1..=instances).map(|number| tasks.get(&format!("i-{number}")).copied().unwrap_or(0)).collect()
}

fn sorted(mut counts: Vec<i32>) -> Vec<i32> {
    counts.sort_unstable();
    counts
}

/// Zone a has one instance, and zone b three.
fn uneven(tasks: u32) -> Case {
    let fleet =
        ["a", "b", "b", "b"].iter().zip(1..).map(|(zone, number)| format!("{{ id = 'i-{number}', zone = '{zone}' }}"));
    packed(4, tasks)
        .set(&format!("instances=[{}]", Vec::from_iter(fleet).join(", ")))
        .set("group.suspended_processes=['AZRebalance']")
}

#[test]
fn by_default_tasks_spread_over_the_zones_and_then_the_instances() {
    assert_eq!(layout(&uneven(6), 4), [3, 1, 1, 1]);
    assert_eq!(layout(&uneven(10), 4), [4, 2, 2, 2]);
}

#[test]
fn strategies_apply_in_order() {
    let with = |strategies: &str| uneven(4).set(&format!("ecs.services.api.placement_strategy=[{strategies}]"));
    let (by_zone, pack) =
        ("{ type = 'spread', field = 'attribute:ecs.availability-zone' }", "{ type = 'binpack', field = 'cpu' }");
    assert_eq!(layout(&with("{ type = 'spread', field = 'instanceId' }"), 4), [1; 4]);
    assert_eq!(sorted(layout(&with(&format!("{by_zone}, {pack}")), 4)), [0, 0, 2, 2]);
    assert_eq!(sorted(layout(&with(&format!("{pack}, {by_zone}")), 4)), [0, 0, 0, 4]);
    let at_random = (1..=8).map(|seed| layout(&with("{ type = 'random' }").seeded(seed), 4));
    assert!(at_random.collect::<std::collections::BTreeSet<_>>().len() > 3);
}

#[test]
fn a_large_cluster_is_packed_and_spread_as_a_small_one_is() {
    let large = packed(100, 400)
        .set("group={ min_size = 0, max_size = 400, desired_capacity = 400, availability_zones = ['a', 'b'] }");
    assert_eq!(layout(&large, 400), [1; 400]);
    assert_eq!(sorted(layout(&large.set(BINPACK), 400)), [vec![0; 300], vec![4; 100]].concat());
}

#[test]
fn an_instance_takes_no_more_than_any_of_its_resources_allows() {
    let held = |change| layout(&packed(1, 9).set(change), 1);
    assert_eq!(
        ["seed=1", "ecs.services.api.memory=2731", "ecs.registered_resources.tasks=3"].map(held),
        [[4], [2], [3]]
    );
}

#[test]
fn a_service_that_shrinks_stays_spread_or_packed() {
    assert_eq!(layout(&uneven(10).count(10, 6), 4), [3, 1, 1, 1]);
    assert_eq!(sorted(layout(&packed(3, 10).set(BINPACK).count(10, 5), 3)), [0, 1, 4]);
}
