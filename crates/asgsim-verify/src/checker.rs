//! Shows each event to every invariant, and then to the view.

use std::fmt;

use asgsim_engine::{Event, Observer};
use asgsim_scenario::{Span, Time};

use crate::cluster::Cluster;
use crate::invariants::{self, BuiltIn, Settles};
use crate::{EventContext, Invariant, View};

/// One fault can break a rule at every event from then on, and only the first few reports help.
const MOST_VIOLATIONS: usize = 100;

/// A moment at which a run broke an invariant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The invariant's name, such as `legal-transitions`.
    pub invariant: &'static str,
    /// When it was seen to be broken.
    pub t: Time,
    /// What was wrong.
    pub message: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}: {}", self.invariant, self.t, self.message)
    }
}

/// Observes a run from its first event, and notes where it breaks an invariant.
///
/// The cost of an event grows only with the number of zones, and memory only with the live fleet. Clone it
/// along with the engine to fork a run.
#[derive(Clone)]
pub struct Checker {
    view: View,
    built_in: BuiltIn,
    /// Those that only some runs have.
    invariants: Vec<Box<dyn Invariant>>,
    violations: Vec<Violation>,
}

impl Checker {
    /// A checker of the invariants that hold in every valid scenario.
    pub fn new() -> Self {
        Self { view: View::default(), built_in: BuiltIn::default(), invariants: Vec::new(), violations: Vec::new() }
    }

    /// Also requires the group to be at rest when the duration ends, if `quiet` has passed since the last action or
    /// failed launch. Events do not tell how long settling may take, so the caller does.
    #[must_use]
    pub fn settling_within(self, quiet: Span) -> Self {
        self.with_invariant(Settles::within(quiet))
    }

    /// Also checks an invariant of your own.
    #[must_use]
    pub fn with_invariant(mut self, invariant: impl Invariant + 'static) -> Self {
        self.invariants.push(Box::new(invariant));
        self
    }

    /// The first hundred violations and then the first of each other invariant, in order. A correct run has none.
    pub fn finish(self) -> Vec<Violation> {
        self.violations
    }
}

impl Default for Checker {
    fn default() -> Self {
        Self::new()
    }
}

impl Observer for Checker {
    fn observe(&mut self, event: &Event) {
        if self.view.cluster.is_none() && Cluster::is_shown_by(&event.kind) {
            self.view.cluster = Some(Box::default());
            self.invariants.extend(invariants::of_clusters());
        }
        let subject = event.kind.instance().and_then(|id| self.view.members().get(id));
        let context = EventContext { t: event.t, event: &event.kind, view: &self.view, subject };
        let mut report = |invariant, message| {
            if self.violations.len() < MOST_VIOLATIONS || self.violations.iter().all(|it| it.invariant != invariant) {
                self.violations.push(Violation { invariant, t: event.t, message });
            }
        };
        self.built_in.check(&context, &mut report);
        for invariant in &mut self.invariants {
            if let Err(message) = invariant.check(&context) {
                report(invariant.name(), message);
            }
        }
        self.view.apply(event);
    }
}
