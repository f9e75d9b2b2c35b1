use asgsim_kernel::{Seed, Span};

use super::*;
use crate::keys::ZoneKey;
use crate::order::FleetOrder;
use crate::testing::{Fixture, SPOT, split};

const TWO: &str = "weighted_capacity = 2";
const HEAVY_SPOT: &str = "market = 'spot', weighted_capacity = 2";
const PENDING: &str = "state = 'Pending'";
const PENDING_SPOT: &str = "market = 'spot', state = 'Pending'";

/// A group of zones `a` and `b`.
fn fleet(instances: &[&str], changes: &[&str]) -> Fixture {
    Fixture::new(instances, &[&["group.availability_zones=['a', 'b']"], changes].concat())
}

fn in_round(left: u64, base_to_move: u64) -> Rebalance {
    Rebalance { round: Some(Round { imbalance: Imbalance::Zones, left, base_to_move }), ..Rebalance::default() }
}

fn begin(rebalance: &mut Rebalance, fixture: &Fixture, imbalance: Imbalance) -> u64 {
    rebalance.begin(fixture.group_view(), &mut Chooser::new(Seed::new(1)), imbalance, None)
}

#[test]
fn a_round_is_as_large_as_the_band_and_the_request_allow() {
    let narrow = "group.instance_maintenance_policy={ min_healthy_percentage = 100, max_healthy_percentage = 125 }";
    assert_eq!(begin(&mut Rebalance::default(), &fleet(&[TWO; 8], &[narrow]), Imbalance::Zones), 4);
    for (asked, moved, left) in [(3, 6, 0), (20, 8, 16)] {
        let mut rebalance = Rebalance { requested: Some(asked), ..Rebalance::default() };
        assert_eq!(
            (begin(&mut rebalance, &fleet(&[TWO; 8], &[]), Imbalance::Zones), rebalance.requested),
            (moved, Some(left))
        );
    }
}

#[test]
fn a_split_that_the_fleet_has_already_starts_no_round() {
    let mut rebalance = Rebalance { new_split: Some(NewSplit::default()), ..Rebalance::default() };
    assert_eq!(begin(&mut rebalance, &fleet(&["", SPOT], &[&split(0, 50)]), Imbalance::Split), 0);
    assert!(rebalance.round.is_none() && rebalance.new_split.is_none());
}

#[test]
fn a_new_split_names_the_market_to_take_from_only_where_weights_differ() {
    for (heavier, candidates) in [("", Candidates::Removable), (TWO, Candidates::InMarket(Market::OnDemand))] {
        let (fixture, new_split) = (fleet(&["", heavier], &[&split(0, 0)]), Some(NewSplit::default()));
        let mut rebalance = Rebalance { new_split, ..Rebalance::default() };
        begin(&mut rebalance, &fixture, Imbalance::Split);
        assert_eq!(rebalance.candidates(fixture.group_view(), Imbalance::Split, None), candidates);
    }
}

#[test]
fn a_round_finds_out_at_its_start_whether_it_moves_the_base_only_where_weights_differ() {
    let moves_base = |instances: &[&str], base| {
        let (fixture, mut rebalance) = (fleet(instances, &[&split(base, 0)]), Rebalance::default());
        assert!(begin(&mut rebalance, &fixture, Imbalance::Zones) > 0);
        rebalance.is_moving_base(fixture.group_view())
    };
    assert!(moves_base(&[TWO, TWO], 4));
    assert!(!moves_base(&["", ""], 2));
    assert!(!moves_base(&[HEAVY_SPOT, TWO], 2), "it takes the Spot instance");
    assert!(
        !moves_base(&[TWO, TWO, TWO, "zone = 'b', market = 'spot', weighted_capacity = 2"], 8),
        "the base had a gap already"
    );
}

#[test]
fn nobody_retires_while_the_base_would_be_left_to_instances_that_are_launching() {
    let may_retire = |base_to_move, instances: &[&str]| {
        let fixture = fleet(instances, &["group.desired_capacity=2", &split(1, 0)]);
        in_round(1, base_to_move).replacement(fixture.group_view()).unwrap().most_at_once > 0
    };
    assert!(may_retire(1, &["", ""]));
    assert!(may_retire(0, &["", "", PENDING_SPOT]));
    assert!(!may_retire(1, &["", "", PENDING_SPOT]));
    assert!(!may_retire(0, &["", SPOT, PENDING]));
    assert!(may_retire(0, &[SPOT, SPOT]), "a gap that the round did not open is not its to fill");
}

#[test]
fn a_round_steps_by_the_heaviest_weight_that_fits_in_what_it_has_left() {
    let fixture = fleet(&[TWO, "weighted_capacity = 4"], &[]);
    assert_eq!([1, 3, 9].map(|left| step_within(fixture.group_view(), left)), [2, 3, 4]);
}

#[test]
fn a_round_goes_on_until_it_has_retired_all_or_nobody_fits() {
    let left_after = |retired, changes: &[&str]| {
        let mut rebalance = in_round(3, 1);
        rebalance.note_retired(fleet(&[""], changes).group_view(), retired);
        rebalance.round.map(|round| (round.left, round.base_to_move))
    };
    assert_eq!([1, 3, 0].map(|retired| left_after(retired, &[])), [Some((2, 0)), None, None]);
    assert_eq!(left_after(0, &["group.termination_policies=['Custom']"]), Some((3, 0)));
}

#[test]
fn a_round_is_stuck_if_it_is_not_allowed_or_nobody_fits_and_nobody_is_coming() {
    let is_stuck =
        |left, instances: &[&str], changes: &[&str]| in_round(left, 0).is_stuck(fleet(instances, changes).group_view());
    assert_eq!([1, 2, 3].map(|left| is_stuck(left, &[TWO], &[])), [true, false, false]);
    assert!(!is_stuck(1, &[TWO, PENDING], &[]));
    assert!(is_stuck(2, &[TWO], &["group.suspended_processes=['AZRebalance']"]));
}

#[test]
fn a_round_that_was_stopped_from_outside_is_no_attempt_at_the_new_split() {
    for (changes, tries_again) in [(&[][..], false), (&["group.suspended_processes=['Launch']"], true)] {
        let (free, new_split) = (fleet(&["", ""], &[&split(0, 0)]), Some(NewSplit::default()));
        let mut rebalance = Rebalance { new_split, ..Rebalance::default() };
        begin(&mut rebalance, &free, Imbalance::Split);
        rebalance.abandon(fleet(&["", ""], changes).group_view());
        assert_eq!(begin(&mut rebalance, &free, Imbalance::Split) > 0, tries_again);
    }
}

#[test]
fn an_outage_stops_a_rebalance_only_where_launches_must_go_to_the_emptiest_zone() {
    let may_even_zones = |strategy: &str, has_outage: bool| {
        let change = format!("group.availability_zone_distribution.capacity_distribution_strategy={strategy}");
        let mut fixture = fleet(&[""], &[&change]);
        let outage =
            FleetOrder::BeginOutage { zone: ZoneKey(1), lasts: if has_outage { Span::HOUR } else { Span::ZERO } };
        fixture.instances.carry_out(&mut fixture.cx, &fixture.settings, outage);
        Rebalance::default().may_even_zones(fixture.group_view())
    };
    assert!(may_even_zones("balanced-only", false) && may_even_zones("balanced-best-effort", true));
    assert!(!may_even_zones("balanced-only", true));
}

#[test]
fn under_a_split_one_selection_takes_only_what_the_fullest_zone_has_above_the_next() {
    let instances = [&[""; 7][..], &["zone = 'b'"; 5]].concat();
    let three_zones = "group.availability_zones=['a', 'b', 'c']";
    let limits = |fixture: Fixture| (zones::candidates(fixture.group_view()), zones::batch(fixture.group_view()));
    assert_eq!(limits(Fixture::new(&instances, &[three_zones])), (Candidates::Removable, u64::MAX));
    assert_eq!(
        limits(Fixture::new(&instances, &[three_zones, &split(0, 50)])),
        (Candidates::InZones(vec![ZoneKey(0)]), 2)
    );
}
