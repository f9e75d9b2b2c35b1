//! A suspended process does nothing.

use asgsim_engine::EventKind;
use asgsim_engine::event::{Cause, DesiredCause, HealthCause, StateChange, TargetState};
use asgsim_scenario::Process::{self, *};
use asgsim_scenario::{Name, State, Time};

use super::{EventContext, Invariant, Verdict};

#[derive(Clone, Default)]
pub(super) struct SuspensionHolds {
    /// When a policy was last executed by a call, which needs no alarm.
    executed: Option<Time>,
    /// The policy that scales by a forecast, which needs none either.
    predictive: Option<Name>,
}

impl Invariant for SuspensionHolds {
    fn name(&self) -> &'static str {
        "suspension-holds"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        if *context.event == (EventKind::Action { action: "execute-policy" }) {
            self.executed = Some(context.t);
        }
        if let EventKind::Forecast { policy, .. } = context.event {
            self.predictive = Some(policy.clone());
        }
        let Some(process) = context.view.suspended(self.needs(context)) else { return Ok(()) };
        let subject = context.event.instance().map_or("the group", |id| id.as_str());
        Err(format!("{process} is suspended, yet it acted on {subject}"))
    }
}

impl SuspensionHolds {
    /// The processes, of either provider, without which an event cannot happen.
    fn needs(&self, context: &EventContext<'_>) -> &'static [Process] {
        match context.event {
            EventKind::State(StateChange { to: State::Pending | State::WarmedPending, cause: Some(cause), .. }) => {
                to_launch_for(*cause)
            }
            EventKind::State(StateChange { from: Some(_), cause: Some(cause), .. }) => to_terminate_for(*cause),
            EventKind::LaunchFailed { .. } => to_launch_for(Cause::ScaleOut),
            EventKind::Health {
                cause: HealthCause::NotRunning | HealthCause::StatusCheck | HealthCause::LoadBalancer,
                ..
            } => &[HealthCheck],
            EventKind::Target { to: TargetState::Initial, .. } if context.view.phase.is_some() => &[AddToLoadBalancer],
            EventKind::Desired { cause: DesiredCause::Schedule, .. } => &[ScheduledActions, ScheduledAction],
            EventKind::Desired { cause: DesiredCause::Policy, by, .. }
                if self.executed != Some(context.t) && (by.is_none() || *by != self.predictive) =>
            {
                &[AlarmNotification]
            }
            _ => &[],
        }
    }
}

pub(super) fn to_launch_for(cause: Cause) -> &'static [Process] {
    match cause {
        Cause::User => &[],
        Cause::ZoneRebalance => &[Launch, ScaleOut, AzRebalance],
        Cause::InstanceRefresh => &[Launch, Terminate, InstanceRefresh],
        Cause::Unhealthy => &[Launch, Terminate, ReplaceUnhealthy],
        _ => &[Launch, ScaleOut],
    }
}

pub(super) fn to_terminate_for(cause: Cause) -> &'static [Process] {
    match cause {
        Cause::ScaleIn | Cause::WarmPool => &[Terminate, ScaleIn],
        Cause::Unhealthy => &[Terminate, ScaleIn, ReplaceUnhealthy],
        Cause::ZoneRebalance => &[Launch, ScaleOut, Terminate, ScaleIn, AzRebalance],
        Cause::InstanceRefresh => &[Launch, Terminate, InstanceRefresh],
        Cause::MaxLifetime | Cause::CapacityRebalance => &[Launch, ScaleOut, Terminate, ScaleIn],
        _ => &[],
    }
}
