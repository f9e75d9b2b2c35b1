//! Instances of unequal weights: overshoot, the On-Demand base, and replacements.

use crate::harness::*;

const OVERRIDES: &str = "mixed_instances_policy.launch_template.overrides";

/// Type `wN` has weight N.
fn types(weights: &[u32]) -> String {
    let entries: Vec<_> =
        weights.iter().map(|n| format!("{{ instance_type = 'w{n}', weighted_capacity = {n} }}")).collect();
    format!("{OVERRIDES} = [{}]", entries.join(", "))
}

/// A group that is Spot above its On-Demand `base`.
fn weighted(desired: u32, base: u32, weights: &[u32]) -> Case {
    let split = format!("{{ on_demand_base_capacity = {base}, on_demand_percentage_above_base_capacity = 0 }}");
    let case = group(desired).set(&format!("group.mixed_instances_policy.instances_distribution={split}"));
    case.set(&format!("group.{}", types(weights).replacen(" = ", "=", 1))).set("group.launch_template=web:1")
}

/// Starts with so many instances of each weight and market.
fn listed(case: &Case, kinds: &[(usize, u32, &str)]) -> Case {
    let each = kinds.iter().flat_map(|&(count, weight, market)| std::iter::repeat_n((weight, market), count));
    let entry = |(n, (weight, market))| format!("{{ id = 'x{n}', instance_type = 'w{weight}', market = '{market}' }}");
    case.set(&format!("instances=[{}]", each.enumerate().map(entry).collect::<Vec<_>>().join(",")))
}

/// The On-Demand and the Spot capacity in service at the end.
fn by_market(run: &Run) -> [u64; 2] {
    ["on-demand", "spot"].map(|market| {
        let weight = |event: &&serde_json::Value| {
            let id = text(event, "instance");
            let latest = run.events("weight", &[("instance", id)]).pop().map(|event| &event["to"]);
            let latest = latest.unwrap_or(&run.events("state", &[("instance", id)])[0]["weight"]);
            if run.path(id).last() == Some(&"InService") { latest.as_u64().unwrap_or(1) } else { 0 }
        };
        run.events("state", &[("to", "InService"), ("market", market)]).iter().map(weight).sum()
    })
}

#[test]
fn a_starting_fleet_keeps_its_overshoot() {
    let run = weighted(4, 0, &[2, 4]).run();
    assert_eq!((by_market(&run), run.left()), ([0, 6], vec![]));
}

#[test]
fn a_replacement_that_overshoots_pushes_nobody_else_out() {
    let case = weighted(9, 8, &[1, 2]).set("group.capacity_rebalance=true");
    let run = case.hit(600, "rebalance-recommendation", "i-9").run();
    assert_eq!((by_market(&run), run.left().len()), ([8, 2], 1));
}

#[test]
fn the_base_is_made_good_even_where_spot_covers_the_desired_capacity() {
    assert_eq!(by_market(&weighted(10, 8, &[1, 2]).hit(600, "crash-instance", "i-1").run()), [8, 3]);
    let ahead = "preferences = { min_healthy_percentage = 100, max_healthy_percentage = 150 }";
    assert_eq!(by_market(&weighted(6, 4, &[2, 4]).act(600, "start-instance-refresh", ahead).run()), [4, 4]);
}

#[test]
fn a_changed_split_moves_instances_of_every_weight() {
    let after = |case: Case, keys| {
        by_market(&case.update(600, &format!("mixed_instances_policy.instances_distribution.{keys}")).run())
    };
    assert_eq!(after(weighted(6, 0, &[2, 4]), "on_demand_percentage_above_base_capacity = 100"), [6, 0]);
    assert_eq!(after(weighted(12, 0, &[4]), "on_demand_base_capacity = 2"), [4, 8]);
}

#[test]
fn a_heavy_instance_does_not_let_a_refresh_take_several_light_ones() {
    let case = listed(&weighted(10, 10, &[1, 4]), &[(1, 4, "on-demand"), (6, 1, "on-demand")]);
    let run = case.act(600, "start-instance-refresh", "preferences.instance_warmup = 100").run();
    assert_eq!(run.left_at(), [600., 700., 800., 900., 1000., 1100., 1200.]);
}

#[test]
fn a_rollback_replaces_what_another_order_of_types_launched() {
    let keys = format!("desired_configuration.{}, preferences.instance_warmup = 300", types(&[2, 1]));
    let case = weighted(4, 4, &[1, 2]).act(600, "start-instance-refresh", &keys);
    let run = case.act(700, "rollback-instance-refresh", "").run();
    let newcomer = text(run.events("state", &[("instance_type", "w2")])[0], "instance");
    assert_eq!(run.path(newcomer).last(), Some(&"Terminated"));
}

#[test]
fn weights_that_the_group_does_not_keep_stop_counting() {
    let heavier = format!("desired_configuration.{OVERRIDES} = [{{ instance_type = 'w2', weighted_capacity = 4 }}]");
    let keys = format!("{heavier}, preferences.instance_warmup = 300");
    for command in ["cancel-instance-refresh", "rollback-instance-refresh"] {
        let run = weighted(8, 8, &[2]).act(600, "start-instance-refresh", &keys).act(700, command, "").run();
        assert_eq!((by_market(&run), run.events("weight", &[]).len()), ([8, 0], 1), "{command}");
    }
    let unweighted = weighted(8, 8, &[4]).update(600, &format!("{OVERRIDES} = [{{ instance_type = 'w4' }}]")).run();
    assert_eq!(unweighted.launches().len(), 6);
}

#[test]
fn a_scale_in_stops_short_rather_than_take_the_base() {
    let case = listed(&weighted(14, 8, &[2, 3]), &[(4, 2, "on-demand"), (2, 3, "spot")]);
    assert_eq!(by_market(&case.desire(600, 9).run()), [8, 3]);
    assert_eq!(by_market(&case.desire(600, 9).desire(700, 6).run()), [6, 0]);
}

/// Spot of 2 and 4 units and the base of 2, all in one zone of two.
fn lopsided() -> Case {
    let each = [(2, "spot"), (4, "spot"), (2, "on-demand")].into_iter().enumerate();
    let entry = |(n, (weight, market))| {
        format!("{{ id = 'x{n}', zone = 'a', instance_type = 'w{weight}', market = '{market}' }}")
    };
    let case = weighted(8, 2, &[4, 2]).set("group.availability_zones=['a', 'b']").set("timing.startup=60");
    case.set(&format!("instances=[{}]", each.map(entry).collect::<Vec<_>>().join(",")))
}

#[test]
fn a_zone_rebalance_retires_the_base_only_once_its_successor_serves() {
    let mut retired = 0;
    for run in (1..=8).map(|seed| lopsided().set("group.termination_policies=['OldestInstance']").seeded(seed).run()) {
        assert!(by_market(&run)[0] >= 2);
        if run.path("x2").contains(&"Terminating") {
            let successor = run.times("state", &[("to", "InService"), ("market", "on-demand"), ("zone", "b")])[0];
            assert!(successor <= run.at("x2", "Terminating"));
            retired += 1;
        }
    }
    assert!(retired > 0);
}

#[test]
fn the_base_stays_in_service_when_spot_launches_are_ready_first() {
    let each = [(8, "spot"), (8, "spot"), (1, "on-demand")].into_iter().enumerate();
    let entry = |(n, (weight, market))| {
        format!("{{ id = 'x{n}', zone = 'a', instance_type = 'w{weight}', market = '{market}' }}")
    };
    let case = weighted(17, 1, &[3, 1, 8])
        .set("group.mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity=25")
        .set("group.availability_zones=['a', 'b']")
        .set(&format!("instances=[{}]", each.map(entry).collect::<Vec<_>>().join(",")))
        .hook("boot", "launching", "heartbeat_timeout = 600, handler.completes_after.uniform = [30, 420]");
    let runs = (1..=20).map(|seed| case.seeded(seed).run());
    let retired: Vec<_> = runs.filter(|run| run.path("x2").contains(&"Terminating")).collect();
    for run in &retired {
        let successor = run.times("state", &[("to", "InService"), ("market", "on-demand"), ("zone", "b")])[0];
        assert!(successor <= run.at("x2", "Terminating"));
    }
    assert!(!retired.is_empty());
}

#[test]
fn a_rebalance_that_must_terminate_first_brings_the_base_back() {
    let case = lopsided()
        .set("group.instance_maintenance_policy={ min_healthy_percentage = 50, max_healthy_percentage = 100 }");
    for seed in 1..=8 {
        assert!(by_market(&case.seeded(seed).run())[0] >= 2, "seed {seed}");
    }
}

#[test]
fn a_gap_in_the_base_is_closed_whatever_opened_it() {
    let case = listed(&weighted(4, 2, &[1, 3]), &[(2, 1, "on-demand"), (1, 3, "spot")]);
    assert_eq!(by_market(&case.terminate(600, "x0", false).run()), [2, 3]);
    assert_eq!(by_market(&case.withdraw(600, "enter-standby", "x0", false).run()), [2, 3]);
}

#[test]
fn the_base_is_not_launched_again_where_only_it_can_be_scaled_in() {
    let case = listed(&weighted(5, 2, &[1, 3]), &[(2, 1, "on-demand"), (1, 3, "spot")]);
    let protect = "instance_ids = ['x2'], protected_from_scale_in = true";
    let run = case.act(1, "set-instance-protection", protect).desire(600, 3).run();
    assert_eq!((by_market(&run), run.launches().len()), ([0, 3], 0));
}
