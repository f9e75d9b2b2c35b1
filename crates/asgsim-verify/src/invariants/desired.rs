//! The desired capacity stays between the group's bounds.

use asgsim_engine::EventKind;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct DesiredWithinBounds {
    /// New bounds come one event ahead of the desired capacity that they push along, so they are judged at the next.
    new_bounds: bool,
}

impl Invariant for DesiredWithinBounds {
    fn name(&self) -> &'static str {
        "desired-within-bounds"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let new_bounds = std::mem::replace(&mut self.new_bounds, matches!(context.event, EventKind::Group(_)));
        let desired = match context.event {
            EventKind::Desired { to, .. } => *to,
            _ if new_bounds => context.view.desired,
            _ => return Ok(()),
        };
        let settings = context.view.settings.as_ref().ok_or("the desired capacity came before the group's bounds")?;
        let (min, max) = (settings.min_size, settings.max_size);
        ensure!((min..=max).contains(&desired), "the desired capacity is {desired}, outside {min} to {max}");
        Ok(())
    }
}
