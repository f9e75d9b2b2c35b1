//! What an imported scenario does with its group.

use asgsim_scenario::{Action, Command, Span, Time};

pub(crate) struct Plan {
    pub purpose: Purpose,
    pub duration: Span,
    /// What the duration has room for.
    pub why: String,
    /// How many instances serve at the start.
    pub serving: u32,
    /// How many instances the example of work is sized for: after a first drain, those that the desired capacity still
    /// calls for. Weights that are not known count as the heaviest.
    pub left: u32,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// One step takes an instance out, and any before it get one into service.
    FirstDrain,
    /// The steps deploy a change to the group's stack.
    StackUpdate,
    /// The steps repeat a real history.
    History,
}

/// An action, and why it is there.
pub(crate) struct Step {
    pub why: String,
    pub action: Action,
}

impl Step {
    pub fn new(at: Time, why: impl Into<String>, command: Command) -> Self {
        Self { why: why.into(), action: Action::new(at, command) }
    }
}
