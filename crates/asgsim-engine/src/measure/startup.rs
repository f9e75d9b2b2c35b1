//! Whether a run's results can depend on a startup that its scenario does not give.

use asgsim_kernel::Span;
use asgsim_scenario::{Finding, Scenario, State, Timing};

use crate::EventKind;
use crate::event::{Cause, StateChange};

#[derive(Clone, Debug)]
pub(super) struct AssumedStartup {
    /// What the health checks cut it to, if they do.
    shortened: Option<Span>,
    has_launched: bool,
    /// Whether work, pods, a balancer or a dip in the number that serve can show when an application started.
    is_visible: bool,
    serving: u64,
}

impl AssumedStartup {
    pub fn of(scenario: &Scenario) -> Option<Self> {
        scenario.startup_is_assumed().then(|| Self {
            shortened: scenario.shortened_startup(),
            has_launched: false,
            is_visible: scenario.load_balancer.is_some() || !scenario.workloads.is_empty() || scenario.has_apps(),
            serving: 0,
        })
    }

    pub fn observe(&mut self, event: &EventKind) {
        match event {
            EventKind::State(StateChange { to: State::Pending, cause, .. }) => {
                self.has_launched |= !matches!(cause, Some(Cause::Attached | Cause::User));
            }
            EventKind::Serving { to } => self.is_visible |= *to < std::mem::replace(&mut self.serving, *to).max(1),
            _ => {}
        }
    }

    pub fn finding(&self) -> Option<Finding> {
        (self.has_launched && self.is_visible).then(|| {
            let usual = Timing::ASSUMED_STARTUP;
            let length = match self.shortened {
                Some(allowed) => format!(
                    "{usual}, or only until {allowed} after InService where the health checks allow no more. A slower \
                     one can be replaced before it serves"
                ),
                None => usual.to_string(),
            };
            let message =
                format!("The application's startup is assumed to take {length}. Set `timing.startup` to yours.");
            Finding::new(Finding::STARTUP_ASSUMED, message)
        })
    }
}
