//! An instance moves only along its provider's lifecycle.

use asgsim_engine::EventKind;
use asgsim_engine::event::StateChange;
use asgsim_scenario::State;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct LegalTransitions;

impl Invariant for LegalTransitions {
    fn name(&self) -> &'static str {
        "legal-transitions"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let EventKind::State(StateChange { instance, from, to, .. }) = context.event else { return Ok(()) };
        let Some(member) = context.subject else {
            // The starting fleet may be caught in any state.
            let joins = matches!(to, State::Pending | State::WarmedPending) || context.view.phase.is_none();
            ensure!(
                joins && matches!(from, None | Some(State::Detached | State::Removed)),
                "{instance} is {to} without having joined"
            );
            return Ok(());
        };
        let state = member.state;
        ensure!(*from == Some(state), "{instance} went to {to}, but not from {state}, where it was");
        ensure!(context.view.rules().allows(state, *to), "{instance} went from {state} to {to}");
        Ok(())
    }
}
