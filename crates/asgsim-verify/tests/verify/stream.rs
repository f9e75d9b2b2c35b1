//! Streams of events, written by hand.

use asgsim_engine::event::*;
use asgsim_engine::{Event, EventKind, Observer};
use asgsim_scenario::State::{self, *};
use asgsim_scenario::{Health, HookResult, Market, Process, Provider, Span, Time, Transition};
use asgsim_verify::Checker;

/// A stream under construction. An instance's zone is the first letter of its id, and it is Spot if that ends in `s`.
#[derive(Clone)]
pub struct Stream {
    pub events: Vec<Event>,
    t: Time,
    settings: GroupSettings,
}

impl Stream {
    /// A group of at most nine that has started with these instances in service.
    pub fn of(provider: Provider, ids: &[&str]) -> Self {
        let settings = GroupSettings {
            launches_from: None,
            policies: Vec::new(),
            instance_maintenance_policy: None,
            provider,
            min_size: 0,
            max_size: 9,
            availability_zones: vec!["a".into(), "b".into()],
            balances_zones: true,
            suspended_processes: Vec::new(),
        };
        let empty = Self { events: Vec::new(), t: Time::ZERO, settings }.set(|_| {}).desired(ids.len() as u32);
        let list = |stream: Self, id: &&str| stream.state(id, InService).machine(id, Machine::Running);
        ids.iter().fold(empty, list).phase(RunPhase::Started)
    }

    pub fn then(mut self, kind: EventKind) -> Self {
        self.events.push(Event { t: self.t, kind });
        self
    }

    pub fn at(self, secs: u64) -> Self {
        Self { t: Time::from_secs(secs), ..self }
    }

    pub fn phase(self, phase: RunPhase) -> Self {
        self.then(EventKind::Run { phase })
    }

    pub fn set(mut self, change: impl FnOnce(&mut GroupSettings)) -> Self {
        change(&mut self.settings);
        let settings = Box::new(self.settings.clone());
        self.then(EventKind::Group(settings))
    }

    pub fn suspend(self, process: Process) -> Self {
        self.set(|settings| settings.suspended_processes.push(process))
    }

    pub fn desired(self, to: u32) -> Self {
        self.then(EventKind::Desired { to, cause: DesiredCause::User, by: None })
    }

    /// All above this On-Demand base is Spot.
    pub fn base(self, base: u32) -> Self {
        let (on_demand_base_capacity, on_demand_percentage_above_base_capacity) = (Some(base), Some(0));
        self.then(EventKind::PurchaseSplit { on_demand_base_capacity, on_demand_percentage_above_base_capacity })
    }

    pub fn state(self, id: &str, to: State) -> Self {
        self.state_for(id, to, None)
    }

    pub fn state_for(self, id: &str, to: State, cause: impl Into<Option<Cause>>) -> Self {
        let from = self.events.iter().rev().find_map(|event| match &event.kind {
            EventKind::State(change) if change.instance == id => Some(change.to),
            _ => None,
        });
        let market = if id.ends_with('s') { Market::Spot } else { Market::OnDemand };
        let (instance, zone, cause) = (id.into(), id[..1].into(), cause.into());
        self.then(EventKind::State(StateChange {
            instance,
            from,
            to,
            cause,
            zone,
            protected: false,
            market,
            details: None,
        }))
    }

    pub fn machine(self, id: &str, to: Machine) -> Self {
        self.then(EventKind::Machine { instance: id.into(), to })
    }

    pub fn protect(self, id: &str) -> Self {
        self.then(EventKind::Protection { instance: id.into(), to: true })
    }

    pub fn weigh(self, id: &str, to: u32) -> Self {
        self.then(EventKind::Weight { instance: id.into(), to })
    }

    pub fn mark(self, id: &str, cause: HealthCause) -> Self {
        self.then(EventKind::Health { instance: id.into(), to: Health::Unhealthy, cause })
    }

    pub fn scale_in(self, id: &str) -> Self {
        self.scale_in_by(id, Rule::ZoneBalance)
    }

    pub fn picked(self, id: &str, rule: Rule) -> Self {
        let steps = vec![Step { rule, in_default: false, unknown: None, saw: 1, kept: 1 }];
        self.then(EventKind::Picked { instance: id.into(), steps, ties: 1 })
    }

    pub fn scale_in_by(self, id: &str, rule: Rule) -> Self {
        let leaving = if self.settings.provider == Provider::Aws { Terminating } else { Removing };
        self.picked(id, rule).state_for(id, leaving, Cause::ScaleIn)
    }

    /// `a1` begins to wait for a terminating hook.
    pub fn waiting(provider: Provider, timeout_secs: u64) -> Self {
        let path = if provider == Provider::Aws { [Terminating, TerminatingWait] } else { [Removing, RemovingWait] };
        let (transition, heartbeat_timeout) = (Transition::Terminating, Span::from_secs(timeout_secs));
        let stream = Self::of(provider, &["a1"]).state("a1", path[0]).state("a1", path[1]);
        stream.hook(HookPhase::Started { transition, heartbeat_timeout, token: Token([0, 0]) })
    }

    pub fn hook(self, phase: HookPhase) -> Self {
        self.then(EventKind::Hook { instance: "a1".into(), hook: "drain".into(), deadline: Time::NEVER, phase })
    }

    pub fn heartbeats(self, count: u64, every_secs: u64) -> Self {
        (1..=count).fold(self, |stream, beat| stream.at(beat * every_secs).hook(HookPhase::Heartbeat))
    }

    pub fn ended(self, by: EndedBy) -> Self {
        self.hook(HookPhase::Ended { result: HookResult::Continue, by })
    }

    pub fn target(self, to: TargetState) -> Self {
        self.then(EventKind::Target { instance: "a1".into(), to })
    }

    pub fn lose(self, cause: LossCause) -> Self {
        self.then(EventKind::WorkLost { instance: "a1".into(), workload: "web".into(), count: 2, cause })
    }

    pub fn close(self, books: WorkCounts) -> Self {
        let workloads = vec![books];
        let summary = WorkSummary { workloads, ..WorkSummary::default() };
        self.then(EventKind::Work(Box::new(summary))).phase(RunPhase::Finished)
    }

    pub fn after_a_quiet_day(self) -> Self {
        self.at(86_400).phase(RunPhase::Stopped)
    }

    pub fn broken(&self) -> Vec<&'static str> {
        let mut checker = Checker::new().settling_within(Span::DAY);
        self.events.iter().for_each(|event| checker.observe(event));
        checker.finish().iter().map(|violation| violation.invariant).collect()
    }

    #[track_caller]
    pub fn breaks(self, invariant: &str) {
        assert_eq!(self.broken(), [invariant]);
    }

    #[track_caller]
    pub fn is_sound(&self) {
        assert_eq!(self.broken(), [""; 0]);
    }
}

pub fn aws(ids: &[&str]) -> Stream {
    Stream::of(Provider::Aws, ids)
}

pub fn alibaba(ids: &[&str]) -> Stream {
    Stream::of(Provider::Alibaba, ids)
}
