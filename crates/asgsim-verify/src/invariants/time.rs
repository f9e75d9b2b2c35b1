//! Time never goes back.

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct TimeAdvances;

impl Invariant for TimeAdvances {
    fn name(&self) -> &'static str {
        "time-advances"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        ensure!(context.t >= context.view.now, "the event before was at {}", context.view.now);
        Ok(())
    }
}
