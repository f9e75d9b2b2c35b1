//! How much of a surplus goes.

use super::*;
use crate::event::{EventKind, Obstacle};

const TWO: &str = "weighted_capacity = 2";
const NOTHING_RESERVED: Reserved = Reserved { surge: 0, keeps_launches: false };
const SCALE_IN: Removal =
    Removal { shortfall: 0, took_any: false, took_on_demand: false, is_scale_in: true, asked_custom_policy: false };

fn fleet(desired: u32, instances: &[&str]) -> Fixture {
    Fixture::new(instances, &[&format!("group.desired_capacity={desired}"), &split(2, 0)])
}

fn assess(surplus: &Surplus, fleet: &Fixture) -> Assessment {
    surplus.assess(fleet.group_view(), NOTHING_RESERVED)
}

#[test]
fn a_starting_surplus_as_large_as_the_heaviest_instance_is_no_rounding() {
    let fleet = fleet(2, &[TWO, "", ""]);
    let reserved = Reserved { surge: 1, ..NOTHING_RESERVED };
    assert_eq!(Surplus::at_start(fleet.group_view()).assess(fleet.group_view(), reserved), Assessment::ScaleIn(1));
}

#[test]
fn rounding_stays_only_while_the_surplus_is_less_than_the_heaviest_instance() {
    let start = fleet(2, &[TWO, ""]);
    let surplus = Surplus::at_start(start.group_view());
    assert_eq!(assess(&surplus, &start), Assessment::Nothing);
    assert_eq!(assess(&surplus, &fleet(2, &[TWO, "", ""])), Assessment::ScaleIn(2));
}

#[test]
fn what_a_launch_for_the_base_overshot_by_waits_for_that_launch() {
    let with_spot = |count| {
        fleet(
            4,
            &[
                &["state = 'Pending', weighted_capacity = 2", "market = 'spot', weighted_capacity = 2"][..],
                &vec![SPOT; count],
            ]
            .concat(),
        )
    };
    let mut surplus = Surplus::default();
    assert_eq!(assess(&surplus, &with_spot(1)), Assessment::ScaleIn(1), "the group itself launched nothing");
    surplus.note_launch(with_spot(0).group_view(), 1, 1);
    assert_eq!(assess(&surplus, &with_spot(2)), Assessment::Nothing);
    assert_eq!(assess(&surplus, &with_spot(3)), Assessment::ScaleIn(2), "weights do not explain this much");
}

#[test]
fn a_surplus_is_too_small_to_remove_only_if_no_instance_fits_in_it() {
    let is_too_small = |desired| Surplus::default().is_too_small_to_remove(fleet(desired, &[TWO, TWO]).group_view());
    assert_eq!([2, 3].map(is_too_small), [false, true]);
}

#[test]
fn what_the_selector_spared_for_the_base_stays_until_it_has_other_instances_to_choose_from() {
    let (spared, changed) = (fleet(1, &[""; 4]), fleet(1, &["", "", "", SPOT]));
    let mut surplus = Surplus::default();
    surplus.finish_removal(&mut Cx::for_test(), spared.group_view(), Removal { shortfall: 3, ..SCALE_IN });
    surplus.review(spared.group_view());
    assert_eq!(assess(&surplus, &spared), Assessment::Nothing);
    surplus.review(changed.group_view());
    assert_eq!(assess(&surplus, &changed), Assessment::ScaleIn(3));
}

#[test]
fn a_custom_policy_is_blamed_only_for_a_shortfall_that_leaves_a_surplus() {
    let told = |desired, shortfall, asked_custom_policy| {
        let (mut cx, removal) = (Cx::for_test(), Removal { shortfall, asked_custom_policy, ..SCALE_IN });
        Surplus::default().finish_removal(&mut cx, fleet(desired, &["", ""]).group_view(), removal);
        cx.said()
    };
    assert_eq!(told(1, 1, true), [EventKind::Blocked { surplus: 1, reason: Obstacle::CustomPolicy }]);
    assert_eq!([told(1, 0, true), told(2, 1, true), told(1, 1, false)].concat(), []);
}
