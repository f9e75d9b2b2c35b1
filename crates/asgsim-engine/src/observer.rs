//! Whoever follows a run from outside.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::Footprint;

use crate::{Event, Question, Reply};

/// Hears a run's events as they happen. A closure, a `Vec<Event>` and `()` are all observers.
pub trait Observer {
    /// Takes the next event.
    fn observe(&mut self, event: &Event);

    /// Whether it speaks for the user's custom termination policy, in place of the scenario's model of it.
    fn has_policy(&self) -> bool {
        false
    }

    /// Answers as that policy.
    fn ask_policy(&mut self, _question: &Question) -> Reply {
        Reply::Offers(Vec::new())
    }

    /// The periods at which it wants `sample` events. They change nothing else in the run.
    fn sample_periods(&self) -> Vec<Span> {
        Vec::new()
    }

    /// The memory that it holds, if that grows with the events. The run ends with an error once it passes the limit.
    fn footprint(&self) -> Footprint {
        Footprint::default()
    }

    /// Hears how far the run has come, after each step. To answer false is to end its duration there.
    fn keep_going(&mut self, _now: Time) -> bool {
        true
    }
}

impl Observer for () {
    fn observe(&mut self, _: &Event) {}
}

impl Observer for Vec<Event> {
    fn observe(&mut self, event: &Event) {
        self.push(event.clone());
    }
}

impl<F: FnMut(&Event)> Observer for F {
    fn observe(&mut self, event: &Event) {
        self(event);
    }
}
