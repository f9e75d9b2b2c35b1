//! Time never goes back.

use super::{Invariant, Moment, Verdict, ensure};

#[derive(Clone)]
pub(super) struct TimeAdvances;

impl Invariant for TimeAdvances {
    fn name(&self) -> &'static str {
        "time-advances"
    }

    fn check(&mut self, moment: &Moment<'_>) -> Verdict {
        ensure!(moment.t >= moment.view.now, "the event before was at {}", moment.view.now);
        Ok(())
    }
}
