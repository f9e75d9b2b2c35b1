//! Whether a run's results can depend on a startup that its scenario does not give.

use asgsim_kernel::Span;
use asgsim_scenario::{AppVersion, Finding, Scenario, State, Timing};

use crate::EventKind;
use crate::event::{Cause, StateChange};

#[derive(Clone, Debug)]
pub(super) struct AssumedStartup {
    /// Whether an instance has had the assumed startup. It is `None` if the scenario gives one.
    has_launched: Option<bool>,
    /// What the health checks cut it to, if they do.
    shortened: Option<Span>,
    /// The versions that have a startup of their own, or none at all.
    known: Vec<AppVersion>,
    /// The startup after a warm start, if that is assumed, and whether an instance has had it.
    warm: Option<(Span, bool)>,
    /// Whether work, pods, a balancer, a signal or a dip in the number that serve can show when an application started.
    is_visible: bool,
    serving: u64,
}

impl AssumedStartup {
    pub fn of(scenario: &Scenario) -> Option<Self> {
        let has_launched = scenario.startup_is_assumed().then_some(false);
        let warm = scenario.warm_startup_is_assumed().then(|| (scenario.timing.warm_startup.mean(), false));
        (has_launched.is_some() || warm.is_some()).then(|| Self {
            has_launched,
            shortened: scenario.shortened_startup(),
            known: scenario.versions.iter().filter(|it| it.startup.is_some() || it.app_fails).cloned().collect(),
            warm,
            is_visible: scenario.load_balancer.is_some() || !scenario.workloads.is_empty() || scenario.has_apps(),
            serving: 0,
        })
    }

    pub fn observe(&mut self, event: &EventKind) {
        match event {
            EventKind::State(StateChange { to: State::Pending, from: Some(from), .. }) if from.is_warm() => {
                self.warm.iter_mut().for_each(|(_, has_had)| *has_had |= *from != State::WarmedRunning);
            }
            EventKind::State(StateChange { to: State::Pending, cause, details, .. })
                if !matches!(cause, Some(Cause::Attached | Cause::User)) =>
            {
                let source = details.as_ref().and_then(|details| details.launched_from.as_ref());
                let is_known = source.is_some_and(|source| self.known.iter().any(|version| version.describes(source)));
                self.has_launched.iter_mut().for_each(|has_launched| *has_launched |= !is_known);
            }
            EventKind::Serving { to } => self.is_visible |= *to < std::mem::replace(&mut self.serving, *to).max(1),
            EventKind::ResourceSignal { .. } => self.is_visible = true,
            _ => {}
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        let cold = (self.has_launched == Some(true)).then(|| {
            let usual = Timing::ASSUMED_STARTUP;
            let length = match self.shortened {
                Some(allowed) => format!(
                    "{usual}, or only until {allowed} after InService where the health checks allow no more. A slower \
                     one can be replaced before it serves"
                ),
                None => usual.to_string(),
            };
            format!("The application's startup is assumed to take {length}. Set `timing.startup` to yours.")
        });
        let warm = self.warm.filter(|(_, has_had)| *has_had).map(|(length, _)| {
            format!("After a warm start, the application's startup is assumed to take {length}. Set `timing.warm_startup` to yours.")
        });
        let messages = cold.into_iter().chain(warm).filter(|_| self.is_visible);
        messages.map(|message| Finding::new(Finding::STARTUP_ASSUMED, message))
    }
}
