//! An instance refresh goes through its statuses in order, and replaces instances only while it says that it does.

use asgsim_engine::EventKind;
use asgsim_engine::event::RolloutStatus::{self, *};
use asgsim_engine::event::{Cause, StateChange};

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct RefreshStatusOrder;

impl Invariant for RefreshStatusOrder {
    fn name(&self) -> &'static str {
        "refresh-course"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let status = context.view.refresh.map(|refresh| refresh.to);
        let named = || status.map_or("not started", RolloutStatus::as_str);
        match context.event {
            EventKind::Refresh(change) => {
                let (to, percent) = (change.to, change.percentage_complete);
                ensure!(after(status).contains(&to), "a refresh went from {} to {to}", named());
                ensure!(percent <= 100, "a refresh is {percent}% complete");
            }
            EventKind::Checkpoint { .. } => {
                ensure!(status == Some(InProgress), "a refresh that is {} reached a checkpoint", named());
            }
            EventKind::State(StateChange { instance, cause: Some(Cause::InstanceRefresh), .. }) => {
                let replaces = matches!(status, Some(InProgress | RollbackInProgress));
                ensure!(replaces, "a refresh that is {} acted on {instance}", named());
            }
            _ => {}
        }
        Ok(())
    }
}

pub(super) fn is_over(status: RolloutStatus) -> bool {
    after(Some(status)) == [Pending]
}

fn after(status: Option<RolloutStatus>) -> &'static [RolloutStatus] {
    match status {
        Some(Pending) => &[InProgress],
        Some(InProgress) => &[Baking, Successful, Failed, Cancelling, Cancelled, RollbackInProgress],
        Some(Baking) => &[Successful, Failed, Cancelling, Cancelled, RollbackInProgress],
        Some(Cancelling) => &[Cancelled],
        Some(RollbackInProgress) => &[RollbackSuccessful, RollbackFailed, Cancelling, Cancelled],
        None | Some(Successful | Failed | Cancelled | RollbackSuccessful | RollbackFailed) => &[Pending],
        // Nothing follows a new status until it is listed here.
        Some(_) => &[],
    }
}
