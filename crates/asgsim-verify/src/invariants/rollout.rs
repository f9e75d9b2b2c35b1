//! One rollout ends before the next begins, and a stack update takes only the instances that it has said it would.

use asgsim_engine::EventKind;
use asgsim_engine::event::{Cause, RolloutKind, RolloutStatus, StateChange};

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct RolloutCourse {
    /// How many instances the latest round of a rolling update has yet to terminate.
    left_in_round: u32,
}

impl Invariant for RolloutCourse {
    fn name(&self) -> &'static str {
        "rollout-course"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let under_way = context.view.rollout.as_ref().map(|rollout| rollout.kind);
        let is_superseded = context.subject.is_some_and(|member| member.superseded);
        match context.event {
            EventKind::Rollout(change) => {
                let (kind, to) = (change.kind, change.to);
                let fits = under_way.map_or(to == RolloutStatus::InProgress, |under_way| under_way == kind);
                ensure!(fits, "a {kind} is {to}, though it is not the rollout under way");
                ensure!(change.percentage_complete <= 100, "a {kind} is {}% complete", change.percentage_complete);
                self.left_in_round = change.round.map_or(0, |round| round.terminates);
                let most = change.round.map_or(0, |round| round.max_batch_size);
                ensure!(self.left_in_round <= most, "a round terminates {}, and may take {most}", self.left_in_round);
                if kind == RolloutKind::ReplacingUpdate
                    && matches!(to, RolloutStatus::Successful | RolloutStatus::RollbackSuccessful)
                {
                    let left = context.view.members().iter().find(|(_, member)| member.superseded);
                    ensure!(left.is_none(), "a {kind} is {to}, with the group that it was to delete still there");
                }
            }
            EventKind::Superseded { instance, .. } => {
                ensure!(
                    under_way == Some(RolloutKind::ReplacingUpdate),
                    "{instance} changed groups outside a replacing update"
                );
            }
            EventKind::State(StateChange { instance, cause: Some(Cause::StackUpdate), .. }) => {
                let is_announced = match under_way {
                    Some(RolloutKind::RollingUpdate) => self.left_in_round > 0,
                    Some(RolloutKind::ReplacingUpdate) => is_superseded,
                    _ => false,
                };
                ensure!(is_announced, "{instance} left for a stack update that was not to take it");
                self.left_in_round = self.left_in_round.saturating_sub(1);
            }
            EventKind::State(StateChange { instance, cause: Some(cause), .. }) if is_superseded => {
                let is_from_outside = matches!(cause, Cause::User | Cause::GroupDeleted | Cause::LaunchAbandoned);
                ensure!(is_from_outside, "the new group acted on {instance} of the old one, for {cause}");
            }
            _ => {}
        }
        Ok(())
    }
}
