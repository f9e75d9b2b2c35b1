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

impl Plan {
    /// Names each step that has no name as a sample, so that an overlay's actions replace it.
    pub fn with_samples_named(mut self) -> Self {
        for (step, number) in self.steps.iter_mut().zip(1..).filter(|(step, _)| step.action.name.is_none()) {
            let suffix = if number == 1 { String::new() } else { format!("-{number}") };
            step.action.name = format!("{}{suffix}", Action::SAMPLE).parse().ok();
        }
        self
    }

    /// Names the last step as the one that starts the rollout, so that an overlay's actions leave it in place.
    pub fn with_rollout_named(mut self) -> Self {
        self.steps.last_mut().into_iter().for_each(|step| step.action.name = Action::ROLLOUT.parse().ok());
        self
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// One step takes an instance out, and any before it get one into service.
    FirstDrain,
    /// The steps update the group's stack, or refresh its instances.
    Rollout,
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
