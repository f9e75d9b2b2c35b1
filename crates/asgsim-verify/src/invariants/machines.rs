//! A machine's states come in order, and its instance's lifecycle state agrees with them.

use asgsim_engine::EventKind;
use asgsim_engine::event::{Machine, StateChange};
use asgsim_scenario::State;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct LegalMachines;

impl Invariant for LegalMachines {
    fn name(&self) -> &'static str {
        "legal-machines"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let keeps = context.view.rules().keeps_machines;
        match (context.event, context.subject.map(|member| member.machine)) {
            (EventKind::Machine { instance, to }, Some(from)) => {
                let is_kept_for_reuse = keeps && (from, *to) == (Machine::ShuttingDown, Machine::Stopped);
                ensure!(
                    is_kept_for_reuse || after(from).contains(to),
                    "the machine of {instance} went from {from} to {to}"
                );
            }
            // One that was detached while shutting down, or under a Spot notice, still goes to its end.
            (EventKind::Machine { instance, to }, None) => {
                let ends = matches!(to, Machine::ShuttingDown | Machine::Terminated);
                // A detached node is still struck by its zone's outage.
                let is_struck = *to == Machine::Stopped && context.view.cluster.is_some();
                ensure!(ends || is_struck, "the machine of {instance} is {to}, outside the group");
            }
            (EventKind::State(StateChange { instance, to, .. }), Some(machine)) => {
                let agrees = match to {
                    State::Removed if context.subject.is_some_and(|member| member.borrowed) => {
                        machine != Machine::ShuttingDown
                    }
                    State::Terminated | State::Removed | State::WarmedTerminated => machine == Machine::Terminated,
                    State::Stopped => machine == Machine::Stopped,
                    State::WarmedStopped | State::WarmedHibernated => {
                        matches!(machine, Machine::Stopped | Machine::ShuttingDown | Machine::Terminated)
                    }
                    State::PendingWait
                    | State::InService
                    | State::Protected
                    | State::WarmedPendingWait
                    | State::WarmedRunning => {
                        !matches!(machine, Machine::Pending | Machine::Stopping | Machine::Hibernating)
                    }
                    _ => true,
                };
                ensure!(agrees, "{instance} is {to} while its machine is {machine}");
            }
            _ => {}
        }
        Ok(())
    }
}

fn after(machine: Machine) -> &'static [Machine] {
    match machine {
        Machine::Pending => &[Machine::Running, Machine::Stopped, Machine::ShuttingDown],
        Machine::Running => &[Machine::Stopped, Machine::ShuttingDown, Machine::Stopping, Machine::Hibernating],
        Machine::Stopping | Machine::Hibernating => &[Machine::Stopped, Machine::ShuttingDown],
        Machine::Stopped => &[Machine::ShuttingDown],
        Machine::ShuttingDown => &[Machine::Terminated],
        // Nothing follows Terminated, nor a new state until it is listed here.
        _ => &[],
    }
}
