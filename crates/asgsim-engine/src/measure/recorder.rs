//! The fold from events to an outcome.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{HookResult, Metric, Scenario, State};

use super::bill::{Bill, RunningPeriod};
use super::cluster::ClusterMeasures;
use super::findings::RunFindings;
use super::service::Service;
use super::verdict::Judge;
use super::{Metrics, Outcome, work};
use crate::event::{Cause, EndedBy, Fleet, FleetTotals, HookPhase, Machine, RunPhase, SpotPhase, Subject, WorkSummary};
use crate::{Event, EventKind, Observer};

/// Measures a run from its events. Clone it along with the engine to fork a run.
#[derive(Clone, Debug)]
pub struct Recorder {
    judge: Judge,
    metrics: Metrics,
    service: Service,
    cluster: Option<Box<ClusterMeasures>>,
    work: Option<WorkSummary>,
    findings: RunFindings,
    fleet: Fleet<Usage>,
    bill: Bill,
    /// A fleet that the scenario does not list has made-up ages, which must not decide what is billed.
    fleet_is_listed: bool,
    is_priced: bool,
    drain_times: Vec<Span>,
    /// The fewest in service and the most running, once the starting fleet has been listed.
    extremes: Option<(u64, u64)>,
    now: Time,
}

/// What it takes to bill one instance.
#[derive(Clone, Debug, Default)]
struct Usage {
    /// The period that its machine is running in or, if it is not running, would begin.
    period: RunningPeriod,
    leaving_since: Option<Time>,
    /// Since when it has been stopped or hibernated in the warm pool.
    stopped_since: Option<Time>,
}

impl Recorder {
    /// A recorder that has heard nothing yet.
    pub fn new(scenario: &Scenario) -> Self {
        use Metric::*;
        let counted = [Launched, Terminated, Refused, HookTimeouts, HooksAbandoned, WarmStarts];
        let mut metrics: Metrics = counted.into_iter().map(|metric| (metric, Some(0.0))).collect();
        // They are listed in the scenario's order, whichever is first heard of.
        scenario.workloads.iter().for_each(|workload| _ = metrics.of(&workload.name));
        Self {
            judge: Judge::new(scenario),
            metrics,
            service: Service::default(),
            cluster: scenario.orchestrator().map(|_| Box::default()),
            work: None,
            findings: RunFindings::new(scenario),
            fleet: Fleet::default(),
            bill: Bill::new(scenario),
            fleet_is_listed: !scenario.instances.is_empty(),
            is_priced: scenario.group.is_priced(),
            drain_times: Vec::new(),
            extremes: None,
            now: Time::ZERO,
        }
    }

    /// Says how many refusals were of [the driver's own calls](crate::Engine::refused_calls). Their caller was told, and
    /// could deal with them as a modelled handler does, so they count in `refused` but break no implied expectation.
    pub fn note_refused_calls(&mut self, count: u64) {
        self.judge.refused_calls = count;
    }

    /// The outcome of the events so far.
    pub fn finish(mut self) -> Outcome {
        for (_, member, usage) in self.fleet.iter() {
            usage.stopped_since.into_iter().for_each(|since| self.bill.add_pooled(since, self.now));
            if member.machine.is_billed() && !member.state.is_gone() {
                let drained_until = usage.leaving_since.map_or(usage.period.drained_until, |_| self.now);
                self.bill.add(RunningPeriod { drained_until, ..usage.period }, self.now);
                self.bill.add_draining(usage.period, self.now, usage.leaving_since);
            }
        }
        self.cluster.into_iter().for_each(|cluster| cluster.finish(self.now, &mut self.metrics));
        let metrics = self.metrics.whole();
        self.service.finish(self.now, metrics);
        self.drain_times.sort_unstable();
        for (metric, percent) in [(Metric::DrainTimeP50, 50), (Metric::DrainTimeP99, 99), (Metric::DrainTimeMax, 100)] {
            let rank = (self.drain_times.len() * percent).div_ceil(100);
            metrics.set(metric, rank.checked_sub(1).map(|index| self.drain_times[index].as_secs_f64()));
        }
        metrics.set(Metric::MinInService, self.extremes.map(|(fewest, _)| fewest as f64));
        metrics.set(Metric::MaxRunning, self.extremes.map(|(_, most)| most as f64));
        metrics.set(Metric::InstanceHours, self.bill.instance_hours());
        metrics.set(Metric::DrainingHours, self.bill.draining_hours());
        metrics.set(Metric::Cost, self.bill.cost());

        let findings = self.findings.into_findings(self.now, self.is_priced && self.bill.cost().is_none());
        let (expectations, unjudged) = self.judge.verdicts(&self.metrics, self.work.as_ref());
        Outcome { metrics: self.metrics, expectations, unjudged, findings, depends_on_seed: None, incomplete: None }
    }

    fn follow_instance(&mut self, event: &EventKind) {
        let Some(Subject { before, after, data: usage, .. }) = self.fleet.apply(event) else { return };
        let (now, is_running) = (self.now, after.machine.is_billed());
        match event {
            EventKind::State(change) => {
                if let Some(details) = &change.details {
                    let is_new = self.extremes.is_some() && change.cause != Some(Cause::Attached);
                    self.metrics.whole().add(Metric::Launched, is_new.into());
                    usage.period = RunningPeriod {
                        began: now,
                        initial_age: (!is_new).then(|| details.age.unwrap_or_default()),
                        hourly_price: details.hourly_price,
                        age_is_known: is_new || (self.fleet_is_listed && details.age.is_some()),
                        ..RunningPeriod::default()
                    };
                }
                if change.is_warm_start() {
                    self.metrics.whole().add(Metric::WarmStarts, 1);
                }
                if let Some(since) = usage.stopped_since.take() {
                    self.bill.add_pooled(since, now);
                    // Each start is rounded up as a launch is.
                    usage.period.initial_age = None;
                }
                if matches!(change.to, State::WarmedStopped | State::WarmedHibernated) {
                    usage.stopped_since = Some(now);
                }
                // These drain from the balancer too, though they are not leaving by a termination.
                if matches!(change.from, Some(State::Detaching | State::EnteringStandby)) {
                    usage.period.drained_until = now;
                }
                if change.to.is_leaving() {
                    usage.leaving_since.get_or_insert(now);
                } else if let Some(since) = usage.leaving_since.take() {
                    usage.period.drained_until = now;
                    if is_running {
                        self.bill.add_draining(usage.period, now, Some(since));
                    }
                    if !change.to.is_in_service() && change.to != State::Detached {
                        self.drain_times.push(now - since);
                    }
                }
                if change.to.is_gone() {
                    // An instance that was attached by hand can be removed while its machine runs on.
                    let is_terminated = after.machine == Machine::Terminated && change.to != State::Detached;
                    self.metrics.whole().add(Metric::Terminated, is_terminated.into());
                    if is_running {
                        self.bill.add(usage.period, now);
                    }
                }
            }
            EventKind::Machine { .. } => match (before.is_some_and(|it| it.machine.is_billed()), is_running) {
                (false, true) => usage.period.began = now,
                (true, false) => self.bill.add_stopped(usage.period, now, usage.leaving_since),
                _ => {}
            },
            EventKind::Spot { phase: SpotPhase::Reclaimed, .. } => usage.period.reclaimed = true,
            _ => {}
        }
    }
}

impl Observer for Recorder {
    fn observe(&mut self, event: &Event) {
        self.now = event.t;
        self.findings.observe(event);
        self.service.observe(event);
        self.cluster.iter_mut().for_each(|cluster| cluster.observe(event));
        // No metric depends on an instance's other events, and a lookup for each of them would slow short runs down.
        if matches!(event.kind, EventKind::State(_) | EventKind::Machine { .. } | EventKind::Spot { .. }) {
            self.follow_instance(&event.kind);
        }
        let FleetTotals { in_service, running, .. } = self.fleet.totals();
        match &event.kind {
            EventKind::Run { phase: RunPhase::Started } => self.extremes = Some((in_service, running)),
            EventKind::Run { phase: RunPhase::Stopped } => self.bill.close(event.t),
            EventKind::Hook { phase: HookPhase::Ended { result, by }, .. } => {
                let timed_out = matches!(by, EndedBy::HeartbeatTimeout | EndedBy::GlobalTimeout);
                self.metrics.whole().add(Metric::HookTimeouts, timed_out.into());
                self.metrics
                    .whole()
                    .add(Metric::HooksAbandoned, (*result == HookResult::Abandon && *by != EndedBy::Cancelled).into());
            }
            EventKind::WorkLost { workload, count, cause, .. } => {
                work::count_loss(&mut self.metrics, workload, *count, *cause);
            }
            EventKind::Work(summary) => {
                work::sum_up(&mut self.metrics, summary);
                self.work = Some((**summary).clone());
            }
            EventKind::Refused { .. } => self.metrics.whole().add(Metric::Refused, 1),
            _ => {}
        }
        if let Some((fewest, most)) = &mut self.extremes {
            (*fewest, *most) = (in_service.min(*fewest), running.max(*most));
        }
    }
}
