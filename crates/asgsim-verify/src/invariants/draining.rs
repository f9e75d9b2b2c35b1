//! An instance has left the load balancer before it waits for a terminating hook or leaves the group.

use asgsim_engine::EventKind;
use asgsim_engine::event::{StateChange, TargetState};
use asgsim_scenario::State::*;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct DrainsBeforeHook;

impl Invariant for DrainsBeforeHook {
    fn name(&self) -> &'static str {
        "drains-before-hook"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let Some(member) = context.subject else { return Ok(()) };
        match context.event {
            // Alibaba has no state on the way to Standby, so it drains there.
            EventKind::State(StateChange { to: Standby, .. }) if member.state != EnteringStandby => {}
            EventKind::State(StateChange {
                instance,
                to:
                    to @ (TerminatingWait | RemovingWait | Terminated | Removed | Standby | Detached | ReturningWait
                    | WarmedStopped | WarmedRunning | WarmedHibernated | WarmedTerminated),
                ..
            }) => {
                let target = member.target;
                ensure!(target == TargetState::Unused, "{instance} is {to} while the load balancer has it as {target}");
            }
            EventKind::Target { instance, to } if *to != TargetState::Unused => {
                ensure!(member.target != TargetState::Draining, "{instance} went from draining to {to}");
                // Registration comes one event ahead of InService.
                let joins = *to == TargetState::Initial
                    && matches!(member.state, Pending | PendingWait | PendingProceed | RemovingWait);
                let serves = joins || matches!(member.state, InService | Protected);
                ensure!(serves || *to == TargetState::Draining, "{instance} is a target while {}", member.state);
            }
            _ => {}
        }
        Ok(())
    }
}
