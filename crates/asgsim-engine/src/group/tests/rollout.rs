//! A refresh, from its start to the orders that end it.

use asgsim_scenario::DesiredConfiguration;

use super::*;
use crate::RefreshView;
use crate::event::{EventKind, RolloutChange, RolloutStatus};
use crate::instances::List;
use crate::order::RolloutOrder;

/// Two instances of `web:1`, the first past its lifetime, and a refresh to `web:2`.
fn refreshing() -> Stage {
    let changes = ["group.launch_template=web:1", "group.max_instance_lifetime=1d"];
    let mut stage = Stage::new(&["age = '2d'", "age = 1"], &changes);
    let desired: DesiredConfiguration = serde_json::from_str(r#"{ "launch_template": "web:2" }"#).unwrap();
    stage.carry_out(Order::rollout(RolloutOrder::Start(Box::default(), Some(Box::new(desired)))));
    stage
}

fn last_status(stage: &mut Stage) -> RolloutStatus {
    let Some(EventKind::Rollout(RolloutChange { to, .. })) = stage.fixture.cx.said().pop() else { panic!("no status") };
    to
}

#[test]
fn a_refresh_has_the_fleet_marked_and_then_counts_it() {
    let mut stage = refreshing();
    assert_eq!(last_status(&mut stage), RolloutStatus::InProgress);
    assert_eq!(
        stage.with(|group, _, view| group.rollout().progress(view)),
        Some(RefreshView { percentage_complete: 0, left: 2 })
    );
}

#[test]
fn what_an_aborted_refresh_skipped_goes_first_in_the_next_refresh_and_in_no_other_replacement() {
    let mut stage = refreshing();
    stage.carry_out(Order::rollout(RolloutOrder::Abort));
    assert_eq!(last_status(&mut stage), RolloutStatus::Cancelled);
    stage.carry_out(Order::rollout(RolloutOrder::Start(Box::default(), None)));
    let candidates = stage.with(|group, _, view| {
        group.replacements(view).map(|replacement| group.candidates(view, &replacement, 1, None)).collect::<Vec<_>>()
    });
    assert_eq!(candidates, [Candidates::Listed(&[List::Skipped], 1), Candidates::Listed(&[List::Expired], u64::MAX)]);
}

#[test]
fn a_rollback_leaves_alone_what_already_matches_the_groups_own_settings() {
    let mut stage = refreshing();
    stage.carry_out(Order::Fleet(FleetOrder::MarkOutdated(vec![stage.fixture.key("i-1")])));
    stage.carry_out(Order::rollout(RolloutOrder::RollBack));
    assert_eq!(last_status(&mut stage), RolloutStatus::RollbackSuccessful);
}
