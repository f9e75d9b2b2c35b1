//! Streams in which a warm pool, a stack update or a forecast is not kept to.

use asgsim_engine::EventKind;
use asgsim_engine::event::{Cause, DesiredCause, RolloutChange, RolloutKind, RolloutStatus, Round};
use asgsim_scenario::State::*;

use crate::faulty_clusters::broken;
use crate::stream::*;

fn rollout(kind: RolloutKind, to: RolloutStatus) -> EventKind {
    EventKind::Rollout(RolloutChange::new(kind, to, 0))
}

/// A group of one, with one more that has just arrived in a pool of this size.
fn pooled(size: u32) -> Stream {
    let filling = aws(&["a1"]).then(EventKind::WarmPool { size }).state_for("a-warm", WarmedPending, Cause::WarmPool);
    filling.machine("a-warm", asgsim_engine::event::Machine::Running).state("a-warm", WarmedRunning)
}

#[test]
fn a_pool_is_filled_only_while_short_and_trimmed_only_while_over() {
    pooled(2).state_for("a-more", WarmedPending, Cause::WarmPool).is_sound();
    pooled(1).state_for("a-more", WarmedPending, Cause::WarmPool).breaks("pool-holds");
    pooled(1).state_for("a-warm", WarmedTerminating, Cause::WarmPool).breaks("pool-holds");
    pooled(1).then(EventKind::WarmPool { size: 0 }).state_for("a-warm", WarmedTerminating, Cause::WarmPool).is_sound();
}

#[test]
fn a_launch_prefers_the_pool() {
    pooled(1).desired(2).state_for("a-warm", Pending, Cause::ScaleOut).is_sound();
    pooled(1).desired(2).state_for("a-cold", Pending, Cause::ScaleOut).breaks("pool-holds");
}

#[test]
fn one_rollout_ends_before_the_next_begins() {
    let rolling = || aws(&["a1"]).then(rollout(RolloutKind::RollingUpdate, RolloutStatus::InProgress));
    let next = || rollout(RolloutKind::NodeGroupUpdate, RolloutStatus::InProgress);
    rolling().then(next()).breaks("rollout-course");
    rolling().then(rollout(RolloutKind::RollingUpdate, RolloutStatus::Successful)).then(next()).is_sound();
}

#[test]
fn a_round_takes_no_more_than_it_says_and_its_policy_allows() {
    let update =
        "actions = [{ at = 0, do = 'update-stack', update_policy.auto_scaling_rolling_update.max_batch_size = 2 }]";
    let claiming = |terminates, max_batch_size| {
        broken(update, |event| {
            if let EventKind::Rollout(RolloutChange { round: Some(round), .. }) = event {
                *round = Round { terminates, max_batch_size, ..*round };
            }
        })
    };
    assert_eq!(
        [claiming(2, 2), claiming(1, 2), claiming(2, 1)],
        [vec![], vec!["rollout-course"], vec!["rollout-course"]]
    );
}

#[test]
fn a_replacing_update_takes_all_of_the_old_group_and_nothing_else() {
    let replacing = || aws(&["a1", "a2"]).then(rollout(RolloutKind::ReplacingUpdate, RolloutStatus::InProgress));
    let superseded = || replacing().then(EventKind::Superseded { instance: "a1".into(), to: true });
    superseded().state_for("a1", Terminating, Cause::StackUpdate).is_sound();
    superseded().state_for("a2", Terminating, Cause::StackUpdate).breaks("rollout-course");
    superseded().then(rollout(RolloutKind::ReplacingUpdate, RolloutStatus::Successful)).breaks("rollout-course");
}

#[test]
fn no_policy_scales_in_below_the_forecast() {
    let scaled_to = |to| {
        let forecast = aws(&["a1", "a2", "i-3"]).then(EventKind::Forecast { policy: "ahead".into(), capacity: 2 });
        forecast.then(EventKind::Desired { to, cause: DesiredCause::Policy, by: Some("cpu".into()) })
    };
    scaled_to(2).is_sound();
    scaled_to(1).breaks("forecast-holds");
}
