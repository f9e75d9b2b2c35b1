//! What an invariant is, whether built in or the user's own.

use asgsim_engine::EventKind;
use asgsim_scenario::Time;
use dyn_clone::DynClone;

use crate::{Member, View};

/// A rule that must hold at every event of a run. Give one to a [`Checker`](crate::Checker::with_invariant) or an
/// [`Explorer`](crate::explore::Explorer::with_invariant).
///
/// It may keep state from one event to the next. It must be `Clone`: a search clones it for each run, and a checker that
/// is cloned takes that state along. [`invariant_fn`] makes one from a closure.
pub trait Invariant: DynClone + Send + Sync {
    /// The name that its violations carry. A search tells invariants apart by it, so give each its own.
    fn name(&self) -> &'static str;

    /// Takes the next event. An error says what is wrong, and the run goes on.
    fn check(&mut self, context: &EventContext<'_>) -> Result<(), String>;
}

dyn_clone::clone_trait_object!(Invariant);

/// An event, and the group just before it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct EventContext<'a> {
    /// When the event happens.
    pub t: Time,
    /// What happens.
    pub event: &'a EventKind,
    /// The group as the earlier events left it. A run's last event changes nothing, so every state is seen.
    pub view: &'a View,
    /// The instance that the event is about, if there is one and it is in the group.
    pub subject: Option<&'a Member>,
}

/// An invariant with this name, which calls `check` for each event.
pub fn invariant_fn(
    name: &'static str,
    check: impl FnMut(&EventContext<'_>) -> Result<(), String> + Clone + Send + Sync,
) -> impl Invariant + Clone {
    InvariantFn { name, check }
}

#[derive(Clone)]
struct InvariantFn<F> {
    name: &'static str,
    check: F,
}

impl<F: FnMut(&EventContext<'_>) -> Result<(), String> + Clone + Send + Sync> Invariant for InvariantFn<F> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn check(&mut self, context: &EventContext<'_>) -> Result<(), String> {
        (self.check)(context)
    }
}
