//! When the group launches for a gap in its On-Demand base.

use super::*;
use crate::group::base::has_gap_without;

const HEAVY_SPOT: &str = "market = 'spot', weighted_capacity = 4";

/// A group with a desired capacity of 4 and a base of 3.
fn fleet(instances: &[&str]) -> Fixture {
    Fixture::new(instances, &["group.desired_capacity=4", &split(3, 0)])
}

#[test]
fn a_group_with_no_base_has_no_gap_whatever_goes() {
    assert!(!has_gap_without(Fixture::new(&[""], &[]).group_view(), 5));
}

#[test]
fn it_launches_only_for_a_gap_that_weights_hide() {
    let needs_launch = |instances: &[&str]| OnDemandBase::default().needs_launch(fleet(instances).group_view());
    assert!(needs_launch(&[HEAVY_SPOT]));
    assert!(!needs_launch(&[SPOT; 4]), "with equal weights, the split is met as instances come and go");
    assert!(!needs_launch(&[HEAVY_SPOT; 2]), "a whole instance too many is scaled in first");
}

#[test]
fn a_gap_that_a_scale_in_leaves_stays_unless_pending_spot_could_go_instead() {
    let [whole, gap] = [fleet(&["weighted_capacity = 4"]), fleet(&[HEAVY_SPOT])];
    let spot_pending = fleet(&[HEAVY_SPOT, "market = 'spot', state = 'Pending'"]);
    let on_demand_pending = fleet(&[HEAVY_SPOT, "state = 'Pending'"]);
    let launches = |after_scale_ins: &[&Fixture], later: &Fixture| {
        let (mut base, mut cx) = (OnDemandBase::default(), Cx::for_test());
        base.review(&mut cx, whole.group_view());
        after_scale_ins.iter().for_each(|fleet| base.note_on_demand_scaled_in(fleet.group_view()));
        base.review(&mut cx, later.group_view());
        base.needs_launch(later.group_view())
    };
    assert!(launches(&[&whole], &gap));
    assert!(!launches(&[&gap], &gap));
    assert!(!launches(&[&on_demand_pending], &gap));
    assert!(!launches(&[&spot_pending], &spot_pending));
    assert!(launches(&[&spot_pending], &gap));
    assert!(!launches(&[&gap, &spot_pending], &gap));
}

#[test]
fn only_a_scale_in_of_on_demand_leaves_a_gap_open() {
    for (is_scale_in, took_on_demand, launches) in [(true, true, false), (true, false, true), (false, true, true)] {
        let mut stage = Stage { fixture: fleet(&[HEAVY_SPOT]), group: ControlLoop::new(Seed::new(1)) };
        let removal = Removal { shortfall: 0, took_any: true, took_on_demand, is_scale_in, asked_custom_policy: false };
        stage.carry_out(Order::Group(GroupOrder::FinishRemoval(removal)));
        assert_eq!(stage.next_move(), launches.then_some(Move::Launch(Cause::ScaleOut)));
    }
}
