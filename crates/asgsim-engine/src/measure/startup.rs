//! Whether a run's results can depend on a startup that its scenario does not give.

use asgsim_kernel::Span;
use asgsim_scenario::{AppVersion, Finding, Scenario, State, Timing};

use crate::EventKind;
use crate::event::{Cause, StateChange};

#[derive(Clone, Debug)]
pub(super) struct AssumedStartup {
    /// The startup on a first boot, unless the scenario gives it.
    cold: Option<Assumption>,
    /// What the health checks cut it to, if they do.
    shortened: Option<Span>,
    /// The versions that have a startup of their own, or none at all.
    known: Vec<AppVersion>,
    /// The startup after a warm start, unless the scenario gives it.
    warm: Option<Assumption>,
    /// Whether work, pods, a balancer, a signal or a dip in the number that serve can show when an application started.
    is_visible: bool,
    serving: u64,
}

#[derive(Clone, Copy, Debug)]
struct Assumption {
    length: Span,
    is_used: bool,
}

impl AssumedStartup {
    pub fn of(scenario: &Scenario) -> Option<Self> {
        let unused = |length| Assumption { length, is_used: false };
        let cold = scenario.startup_is_assumed().then(|| unused(Timing::ASSUMED_STARTUP));
        let warm = scenario.warm_startup_is_assumed().then(|| unused(scenario.timing.warm_startup.mean()));
        cold.or(warm).map(|_| Self {
            cold,
            shortened: scenario.shortened_startup(),
            known: scenario.versions.iter().filter(|it| it.startup.is_some() || it.app_fails).cloned().collect(),
            warm,
            is_visible: scenario.load_balancer.is_some() || !scenario.workloads.is_empty() || scenario.has_apps(),
            serving: 0,
        })
    }

    pub fn observe(&mut self, event: &EventKind) {
        match event {
            EventKind::State(change) if change.is_warm_start() => {
                self.warm.iter_mut().for_each(|warm| warm.is_used |= change.from != Some(State::WarmedRunning));
            }
            EventKind::State(StateChange { to: State::Pending, cause, details, .. })
                if !matches!(cause, Some(Cause::Attached | Cause::User)) =>
            {
                let source = details.as_ref().and_then(|details| details.launched_from.as_ref());
                let is_known = source.is_some_and(|source| self.known.iter().any(|version| version.describes(source)));
                self.cold.iter_mut().for_each(|cold| cold.is_used |= !is_known);
            }
            EventKind::Serving { to } => self.is_visible |= *to < std::mem::replace(&mut self.serving, *to).max(1),
            EventKind::ResourceSignal { .. } => self.is_visible = true,
            _ => {}
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let cold = self.cold.filter(|cold| cold.is_used).map(|Assumption { length: usual, .. }| {
            let length = match self.shortened {
                Some(allowed) => format!(
                    "{usual}, or only until {allowed} after InService where the health checks allow no more. A slower \
                     one can be replaced before it serves"
                ),
                None => usual.to_string(),
            };
            format!(
                "The application's startup is assumed to take {length}. Set `timing.startup` to your application's \
                 real startup time."
            )
        });
        let warm = self.warm.filter(|warm| warm.is_used).map(|Assumption { length, .. }| {
            format!(
                "After a warm start, the application's startup is assumed to take {length}. Set `timing.warm_startup` \
                 to the real time."
            )
        });
        let messages = cold.into_iter().chain(warm).filter(|_| self.is_visible);
        messages.map(|message| Finding::new(Finding::STARTUP_ASSUMED, message))
    }
}
