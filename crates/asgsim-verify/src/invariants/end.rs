//! Every instance that was leaving when the duration ended has left by the time the run finishes.

use asgsim_engine::event::{Machine, RunPhase};
use asgsim_scenario::State::*;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct DeparturesFinish;

impl Invariant for DeparturesFinish {
    fn name(&self) -> &'static str {
        "departures-finish"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        if context.begins(RunPhase::Finished) {
            for (id, member) in context.view.members() {
                let leaving = matches!(
                    member.state.without_pool(),
                    Terminating
                        | TerminatingWait
                        | TerminatingProceed
                        | Removing
                        | RemovingWait
                        | Detaching
                        | EnteringStandby
                );
                ensure!(!leaving, "the run finished with {id} still {}", member.state);
                ensure!(member.machine != Machine::ShuttingDown, "the run finished with {id} still shutting down");
            }
        }
        Ok(())
    }
}
