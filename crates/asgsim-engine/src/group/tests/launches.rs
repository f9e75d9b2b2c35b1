//! When a launch is tried, and what it takes.

use asgsim_scenario::Market;

use super::*;
use crate::event::LaunchFailure;

#[test]
fn abandoned_launches_back_off_from_the_second_in_a_row_and_once_for_those_made_together() {
    let wakes_after = |changes: &[Change]| {
        let mut stage = Stage::new(&[""], &["timing.launch_backoff=10"]);
        changes.iter().for_each(|change| stage.hear("i-1", change));
        stage.wakes_for(WakeReason::LaunchBackoffOver)
    };
    assert!(wakes_after(&[Change::LaunchAbandoned, Change::LaunchSucceeded, Change::LaunchAbandoned]).is_empty());
    assert_eq!(wakes_after(&[const { Change::LaunchAbandoned }; 4]), [10]);
}

#[test]
fn with_no_backoff_the_next_try_is_the_one_that_suspends_launches() {
    let mut stage = Stage::new(&[""], &["timing.launch_backoff=0"]);
    let mut fail_at = |secs| {
        stage.fixture.cx.go_to(secs);
        let problem = LaunchProblem::LaunchFailed { zone: "a".into(), reason: LaunchFailure::NoCapacity };
        stage.with(|group, cx, view| group.launcher.note_failure(cx, view, problem)).is_some()
    };
    assert_eq!([fail_at(100), fail_at(86_500)], [false, true]);
    assert_eq!(stage.wakes_for(WakeReason::LaunchBackoffOver), [86_500, 86_501]);
}

/// The market of a launch that wants one with no stock, in a group that is to be half On-Demand.
fn market_without(wanted: Market, desired: u32, instances: &[&str]) -> Option<Market> {
    let no_stock = if wanted == Market::Spot { "spot_depth = 0" } else { "on_demand_available = false" };
    let types =
        format!("group.mixed_instances_policy.launch_template.overrides=[{{ instance_type = 'm', {no_stock} }}]");
    let fixture = Fixture::new(instances, &[&format!("group.desired_capacity={desired}"), &split(0, 50), &types]);
    market::with_stock(fixture.group_view(), wanted)
}

#[test]
fn the_other_market_is_used_only_for_a_shortage_and_up_to_its_share() {
    assert_eq!(market_without(Market::OnDemand, 4, &["", SPOT]), Some(Market::Spot));
    assert_eq!(market_without(Market::OnDemand, 4, &[SPOT, SPOT]), None);
    assert_eq!(market_without(Market::Spot, 3, &[SPOT, SPOT]), Some(Market::OnDemand));
    assert_eq!(market_without(Market::Spot, 2, &[SPOT, SPOT]), None);
}

#[test]
fn a_stopped_machine_is_restarted_only_for_a_shortage_and_if_it_is_sound() {
    let launch = |desired: u32, stopped| {
        let changes =
            ["provider=alibaba", "group.scaling_policy=recycle", &format!("group.desired_capacity={desired}")];
        Stage::new(&["", stopped], &changes).orders_of(Move::Launch(Cause::ScaleOut))
    };
    assert!(matches!(launch(2, "state = 'Stopped'")[..], [Order::Instance(_, InstanceOrder::Restart { .. })]));
    assert!(matches!(launch(1, "state = 'Stopped'")[..], [Order::Fleet(FleetOrder::Launch(_))]));
    let unhealthy = launch(2, "state = 'Stopped', health_status = 'Unhealthy'");
    assert!(matches!(unhealthy[..], [Order::Instance(_, InstanceOrder::Terminate(_))]));
}
