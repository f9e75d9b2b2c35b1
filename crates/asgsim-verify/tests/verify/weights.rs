//! Mixed groups with unequal weights and uneven zones, which are rare among the scenarios of every kind.

use asgsim_engine::{ById, EventKind};
use asgsim_scenario::{Market, Scenario, State};
use asgsim_verify::Checker;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::properties::config;

/// A group whose fleet starts with its base, mostly in one zone. It comes with its base, and as text to show if it fails.
fn uneven_group(
    settings: &'static [&'static str],
    actions: &'static [&'static str],
) -> impl Strategy<Value = (u32, String)> {
    let instance = (0..3_usize, any::<bool>(), select(&["a", "a", "a", "b", "c"]));
    let split = (0.0..=1.0_f64, select(&[0, 0, 0, 25, 50]));
    let room = (0..3_u32, select(&[0, 3, 100]), select(&["['a', 'b']", "['a', 'b', 'c']", "['b', 'c']"]));
    let rest = (select(settings), vec((1..40_u32, select(actions), 1..9_u32), 0..3), 0..1000);
    ([1..=2_u32, 1..=4, 1..=8].prop_shuffle(), vec(instance, 2..12), split, room, rest).prop_map(
        |(weights, fleet, (share, percentage), (overshoot, headroom, zones), (setting, actions, seed))| {
            let total: u32 = fleet.iter().map(|(kind, ..)| weights[*kind]).sum();
            let on_demand: u32 = fleet.iter().filter(|(_, is, _)| *is).map(|(kind, ..)| weights[*kind]).sum();
            let (base, desired) = ((f64::from(on_demand) * share).ceil() as u32, total.saturating_sub(overshoot).max(1));
            let mut text = format!(
                "duration = '26h'\nseed = {seed}\ntiming.startup.uniform = ['10s', '7m']\n[group]\nmin_size = 0\nmax_size = {}\ndesired_capacity = {desired}\n\
                 availability_zones = ['a', 'b', 'c']\n{setting}\n[group.mixed_instances_policy.instances_distribution]\n\
                 on_demand_base_capacity = {base}\non_demand_percentage_above_base_capacity = {percentage}\n\
                 [[actions]]\nat = 0\ndo = 'update-auto-scaling-group'\navailability_zones = {zones}\n",
                desired.max(base) + headroom
            );
            for (kind, weight) in weights.iter().enumerate() {
                text += "[[group.mixed_instances_policy.launch_template.overrides]]\n";
                text += &format!("instance_type = 't{kind}'\nweighted_capacity = {weight}\n");
            }
            for (n, (kind, is_on_demand, zone)) in (1..).zip(fleet) {
                let market = if is_on_demand { Market::OnDemand } else { Market::Spot };
                text += &format!("[[instances]]\nid = 'x{n}'\nzone = '{zone}'\nmarket = '{market}'\ninstance_type = 't{kind}'\n");
            }
            for (minute, action, number) in actions {
                text += &format!("[[actions]]\nat = '{minute}m'\n{}\n", action.replace('#', &number.to_string()));
            }
            (base, text)
        },
    )
}

const SETTINGS: &[&str] = &[
    "",
    "termination_policies = ['NewestInstance']",
    "termination_policies = ['OldestInstance']",
    "instance_maintenance_policy = { min_healthy_percentage = 90, max_healthy_percentage = 100 }",
    "instance_maintenance_policy = { min_healthy_percentage = 100, max_healthy_percentage = 110 }",
];

const ACTIONS: &[&str] = &[
    "do = 'set-desired-capacity'\ndesired_capacity = #",
    "do = 'set-desired-capacity'\ndesired_capacity = 1#",
    "do = 'zone-outage'\nzone = 'b'\nlasts = '#m'",
    "do = 'crash-instance'\ninstance_id = 'x1'",
    "do = 'terminate-instance-in-auto-scaling-group'\ninstance_id = 'x2'\nshould_decrement_desired_capacity = false",
    "do = 'update-auto-scaling-group'\navailability_zones = ['a', 'b', 'c', 'd']",
    "do = 'start-instance-refresh'\npreferences = { min_healthy_percentage = 100, max_healthy_percentage = 1#0 }",
];

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_weighted_group_keeps_the_invariants_and_ends_with_its_base((base, text) in uneven_group(SETTINGS, ACTIONS)) {
        let (scenario, mut events) = (text.parse::<Scenario>().unwrap(), Vec::new());
        asgsim_engine::run(&scenario, &mut events).unwrap();
        let mut checker = Checker::new().settling_within(asgsim_verify::strategy::QUIET);
        let (mut desired, mut on_demand, mut last_launch) = (0, ById::default(), 0.0);
        for event in &events {
            asgsim_engine::Observer::observe(&mut checker, event);
            match &event.kind {
                EventKind::Desired { to, .. } => desired = *to,
                EventKind::State(change) if change.to == State::Terminating => _ = on_demand.swap_remove(&change.instance),
                EventKind::State(change) if change.from.is_none() => {
                    let weight = change.details.as_ref().filter(|_| change.market == Market::OnDemand);
                    on_demand.insert(change.instance.clone(), weight.map_or(0, |details| details.weight));
                    last_launch = event.t.as_secs_f64();
                }
                _ => {}
            }
        }
        prop_assert_eq!(checker.finish(), [], "{}", text);
        prop_assert!(on_demand.values().sum::<u32>() >= base.min(desired), "the base is short:\n{text}");
        prop_assert!(last_launch < 12.0 * 3600.0, "it never stops launching:\n{text}");
    }
}
