//! No more instances are said to serve than are in service with a running machine.

use asgsim_engine::EventKind;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct ServingAreAlive;

impl Invariant for ServingAreAlive {
    fn name(&self) -> &'static str {
        "serving-are-alive"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        if let EventKind::Serving { to } = *context.event {
            let alive = context.view.running_in_service();
            ensure!(to <= alive, "{to} instances serve, but only {alive} are in service with a running machine");
        }
        Ok(())
    }
}
