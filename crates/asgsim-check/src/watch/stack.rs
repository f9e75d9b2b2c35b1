//! What a stack update does to the desired capacity, and the drains that it does not wait for.

use asgsim_engine::event::*;
use asgsim_engine::{ById, Engine};
use asgsim_scenario::*;

use super::rollouts::Rollout;
use super::{Harms, rounded};
use crate::hazard::Hazard;
use crate::way::{Way, scales_in};

#[derive(Default)]
pub(super) struct StackUpdates {
    desired: u32,
    /// The latest change of the desired capacity that no update made.
    scaled: Option<Scaling>,
    /// Whether that raised it above what the rolling update that is under way began with.
    has_scaled_out: bool,
    /// The instances that a rolling update has terminated, and that have yet to come to their hooks or to pass them.
    leaving: ById<()>,
    /// How many of those a hook holds.
    held: u32,
    max_batch_size: u32,
}

struct Scaling {
    to: u32,
    cause: DesiredCause,
    by: Option<Name>,
}

impl StackUpdates {
    pub fn observe(
        &mut self,
        event: &EventKind,
        rollout: Option<&Rollout>,
        way: &Way,
        given: &Scenario,
        engine: &Engine,
        harms: &mut Harms,
    ) {
        let in_progress = |kind| rollout.filter(|it| it.kind == kind && !it.status.has_ended());
        let rolling = in_progress(RolloutKind::RollingUpdate);
        match event {
            EventKind::Desired { to, cause, by } if cause.is_stack_update(by.as_ref()) => {
                let before = std::mem::replace(&mut self.desired, *to);
                let creates_group =
                    in_progress(RolloutKind::ReplacingUpdate).is_some_and(|it| it.status == RolloutStatus::InProgress);
                if creates_group && way.shows_whole_update() && *to < before {
                    harms.add(Hazard::StartsSmaller, || {
                        format!(
                            "The replacing update creates a group of {to}, in place of one whose desired capacity is \
                             {before}. A new group starts at the size that its template states, or else at `min_size`."
                        )
                    });
                }
            }
            EventKind::Desired { to, cause, by } => {
                let is_rising = *to > std::mem::replace(&mut self.desired, *to);
                self.has_scaled_out =
                    rolling.is_some_and(|it| *to > it.desired_before && (is_rising || self.has_scaled_out));
                self.scaled = Some(Scaling { to: *to, cause: *cause, by: by.clone() });
            }
            EventKind::Rollout(RolloutChange { round: Some(round), .. }) => self.max_batch_size = round.max_batch_size,
            EventKind::Rollout(RolloutChange { kind: RolloutKind::RollingUpdate, to, .. }) if to.has_ended() => {
                let rollout = rollout.expect("it has just ended");
                self.judge_ending(rollout, way, given, engine.group().desired_capacity, harms);
                self.has_scaled_out = false;
            }
            EventKind::State(change) if way.is_own() => self.follow_drain(change, rolling.is_some(), harms),
            _ => {}
        }
    }

    fn follow_drain(&mut self, change: &StateChange, is_rolling: bool, harms: &mut Harms) {
        if is_rolling && change.cause == Some(Cause::StackUpdate) && change.to == State::Terminating {
            self.leaving.insert(change.instance.clone(), ());
        } else if change.to != State::TerminatingWait {
            let was_leaving = self.leaving.swap_remove(&change.instance).is_some();
            self.held -= u32::from(was_leaving && change.from == Some(State::TerminatingWait));
        } else if self.leaving.contains_key(&change.instance) {
            self.held += 1;
            let (held, batch, at) = (self.held, self.max_batch_size, rounded(harms.now.elapsed()));
            if held > batch {
                harms.add(Hazard::DrainsOverlap, || {
                    format!(
                        "At {at}, hooks hold {held} instances that the rolling update has terminated, though its \
                         `max_batch_size` is {batch}. CloudFormation begins the next batch without waiting for the \
                         hooks of the last."
                    )
                });
            }
        }
    }

    /// A rolling update has ended, and left the group with this `desired` capacity.
    fn judge_ending(&self, rollout: &Rollout, way: &Way, given: &Scenario, desired: u32, harms: &mut Harms) {
        let (before, at) = (rollout.desired_before, rounded(harms.now.elapsed()));
        match self.scaled.as_ref().filter(|_| self.has_scaled_out) {
            Some(Scaling { to, cause, by }) if desired < *to => {
                let who = match (way, by) {
                    (Way::ScaleOutInUpdate(..), None) => "the scaler".into(),
                    (Way::ScaleOutInUpdate(..), Some(_)) => "a policy".into(),
                    (_, Some(name)) if name.as_str() == Scaler::NAME => "the scaler".into(),
                    (_, Some(name)) => name.to_string(),
                    (_, None) => "a call".into(),
                };
                harms.add(Hazard::UndoesScaling { by_policy: *cause == DesiredCause::Policy }, || {
                    format!(
                        "During the rolling update, {who} raises the desired capacity to {to}. When the update ends at \
                         {at}, it sets that back to {desired}, and so scales in a group that needs to grow."
                    )
                });
            }
            // Whatever scales the group in will also undo this.
            None if way.is_own()
                && rollout.status == RolloutStatus::RollbackSuccessful
                && desired > before
                && !scales_in(given) =>
            {
                harms.add(Hazard::KeepsRaisedCapacity, || {
                    format!(
                        "The rolling update raises the desired capacity from {before} to {desired}, and its rollback \
                         leaves it there, since the template states none. Nothing scales the group in again."
                    )
                });
            }
            _ => {}
        }
    }
}
