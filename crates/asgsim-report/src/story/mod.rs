//! The fold from a run's events to what a report says of it. It knows nothing of how that is shown.

mod cluster;
mod departure;
mod departures;
mod entry;
mod filter;
mod happening;
mod hooks;
mod importance;
mod instance_counts;
mod losses;
mod rollout;
mod timeline;
mod tracked;
mod tracker;

use std::collections::BTreeMap;

use asgsim_engine::event::{
    Fleet, HookPhase, LossCause, Machine, Member, RejectionReason, RunPhase, StateChange, TargetState, WorkCounts,
};
use asgsim_engine::{Event, EventKind, Observer};
use asgsim_kernel::{Span, Time};
use asgsim_replay::Replay;
use asgsim_scenario::{Date, InstanceId, Name, Scenario, State};

pub use cluster::{
    ClusterHappening, ClusterTracker, Drain, Gauge, KillCause, Killer, Kills, NodeStory, Readiness, Scope, Sizing,
    StopStage, controller_named, is_managed_scaling,
};
pub use departure::{Choice, Completer, Departure, Ending, Motive, Stage, TimeoutReason, Wait};
pub use departures::{Departures, Tally};
pub use entry::Entry;
use filter::HappeningFilter;
pub use filter::is_crash;
pub use happening::Happening;
use losses::LossLog;
pub use losses::{ALWAYS_LISTED, Loss, LossReason, Losses};
use rollout::RolloutTracker;
pub use rollout::{RolloutHappening, Rounds, StatusChange};
pub use timeline::Timeline;
use tracker::DepartureTracker;

use crate::words::Clock;

/// For how long the events of a cluster can name an instance that has gone. Its node is lost about a minute after its
/// machine is down, and requests reach its replicas until a little after that.
const AFTERMATH: Span = Span::from_secs(600);

/// What happened in a run, and how each instance left. Make it the run's observer, and give it to a view afterwards.
///
/// Its memory follows the instances that are in the group at once, never the length of the run.
#[derive(Debug)]
pub struct Story {
    timeline: Timeline,
    departures: Departures,
    losses: LossLog,
    work: Vec<WorkCounts>,
    /// How much of each workload was rejected by replicas that were stopping.
    rejected_by_stopping: BTreeMap<Name, u64>,
    cluster: Option<ClusterTracker>,
    rollouts: RolloutTracker,
    fleet: Fleet,
    filter: HappeningFilter,
    tracker: DepartureTracker,
    sweep_command: Option<String>,
    /// The stage of a leaving instance that nothing is known to hold.
    pub(crate) last_stage: Stage,
    pub(crate) clock: Clock,
}

impl Story {
    /// The story of a run that is about to begin.
    pub fn new(scenario: &Scenario) -> Self {
        Self::of(scenario, DepartureTracker::new(scenario, TimeoutReason::NoHandler))
    }

    /// The same where real handlers make calls, so that a hook with no model of one is not said to have none.
    pub fn live(scenario: &Scenario) -> Self {
        Self::of(scenario, DepartureTracker::new(scenario, TimeoutReason::Unfinished))
    }

    /// The story of a real history, which [`Replay::tell`] is about to give it.
    pub fn recorded(replay: &Replay<'_>) -> Self {
        let clock = Clock::between(Date(replay.history.start), Date(replay.history.end));
        Self { last_stage: Stage::Undivided, clock, ..Self::live(&replay.settings.scenario) }
    }

    fn of(scenario: &Scenario, tracker: DepartureTracker) -> Self {
        Self {
            timeline: Timeline::with_room(timeline::ROOM),
            departures: Departures::new(),
            losses: LossLog::default(),
            work: Vec::new(),
            rejected_by_stopping: BTreeMap::new(),
            cluster: ClusterTracker::new(scenario),
            rollouts: RolloutTracker::default(),
            fleet: Fleet::default(),
            filter: HappeningFilter::new(scenario),
            tracker,
            sweep_command: None,
            last_stage: Stage::ShuttingDown,
            clock: Clock::Stopwatch,
        }
    }

    /// Has its views say when the result depends on the seed, and offer this command for many seeds.
    #[must_use]
    pub fn with_sweep_command(self, command: &str) -> Self {
        Self { sweep_command: Some(command.into()), ..self }
    }

    pub(crate) fn sweep_command(&self) -> Option<&str> {
        self.sweep_command.as_deref()
    }

    /// Has it list up to so many single losses, where it would keep only the first few of each kind.
    pub(crate) fn listing_losses(mut self, room: usize) -> Self {
        self.losses.room = room;
        self
    }

    pub(crate) fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    pub(crate) fn departures(&self) -> &Departures {
        &self.departures
    }

    /// The work that was lost, by workload and by what cut it off.
    pub(crate) fn losses(&self) -> &[Losses] {
        &self.losses.kinds
    }

    /// The counts of each workload, once the run is over.
    pub(crate) fn work(&self) -> &[WorkCounts] {
        &self.work
    }

    pub(crate) fn rejected_by_stopping(&self, workload: &Name) -> u64 {
        self.rejected_by_stopping.get(workload).copied().unwrap_or_default()
    }

    pub(crate) fn cluster(&self) -> Option<&ClusterTracker> {
        self.cluster.as_ref()
    }

    /// Whether this is the hook of ECS's managed draining.
    pub(crate) fn is_managed(&self, hook: &Name) -> bool {
        self.tracker.is_managed(hook)
    }

    /// Whether an instance has a version whose application never starts.
    pub(crate) fn is_failing(&self, instance: &InstanceId) -> bool {
        self.filter.is_failing(instance)
    }

    /// The departure that a change of state will end, once it is observed.
    pub(crate) fn ended_by(&self, t: Time, change: &StateChange) -> Option<Departure> {
        if change.to.is_leaving() {
            return None;
        }
        self.tracker.departure(t, change).map(|departure| self.with_node(departure))
    }

    fn with_node(&self, departure: Departure) -> Departure {
        let node = self.cluster().and_then(|cluster| cluster.story_of(&departure.instance));
        Departure { node: node.cloned().map(Box::new), ..departure }
    }

    /// Takes the next event, and gives the `listener` its happening, if the timeline shows one for it.
    pub(crate) fn observe_with(&mut self, event: &Event, mut listener: impl FnMut(&Happening)) {
        let (before, after) = self.fleet.apply(&event.kind).map_or((None, None), |it| (it.before, Some(it.after)));
        let (t, instance) = (event.t, event.kind.instance());
        let of_rollout = self.rollouts.observe(&event.kind, &self.fleet);
        let own = self.filter.happening_of(event, before, &self.fleet);
        let mut own = self.follow(event, after, own);
        let of_cluster = self.cluster.as_mut().map(|cluster| cluster.observe(event)).unwrap_or_default();
        if let Some(Happening::Desired { sizing, .. }) = &mut own {
            *sizing = self.cluster().and_then(ClusterTracker::sizing_behind_change).map(Box::new);
        }
        // What a replica's event means for a whole app is not about that replica's instance.
        let of_cluster =
            of_cluster.into_iter().map(|it| (instance.filter(|_| it.is_of_node()), Happening::Cluster(it)));
        let of_rollout = of_rollout.iter().map(|(it, subject)| (subject.as_ref(), Happening::Rollout(it.clone())));
        for (subject, happening) in of_cluster.chain(of_rollout).chain(own.map(|it| (instance, it))) {
            if subject == instance {
                listener(&happening);
            }
            self.timeline.add(t, happening, subject);
        }
        self.forget_if_gone(event, after);
    }

    /// Follows the departures and the work. Returns the event's `happening`, or one that takes their knowledge to tell.
    fn follow(&mut self, event: &Event, member: Option<Member>, happening: Option<Happening>) -> Option<Happening> {
        let is_deregistering = member.is_some_and(|member| member.target == TargetState::Draining);
        let (t, tracker, cluster) = (event.t, &mut self.tracker, self.cluster.as_ref());
        match &event.kind {
            EventKind::Action { action } => self.timeline.call(t, action, None),
            EventKind::Fault { fault, instance } => self.timeline.call(t, fault, instance.as_ref()),
            EventKind::Picked { instance, steps, ties } => tracker.pick(instance, Choice::new(steps, *ties)),
            EventKind::State(change) if change.to.is_leaving() => {
                let remover = cluster.and_then(|cluster| cluster.remover(change));
                // An instance on its way to Standby may be deregistering already.
                let stage = if is_deregistering { Stage::Deregistering } else { self.last_stage };
                tracker.leave(t, change, remover, stage);
                if let Some(remover) = remover {
                    return happening.map(|_| Happening::Leaving(Motive::Controller(remover)));
                }
            }
            EventKind::State(change) => {
                if let Some(departure) = tracker.finish_departure(t, change) {
                    self.departures.add(self.with_node(departure));
                }
            }
            EventKind::Target { instance, to: TargetState::Draining } => tracker.deregister(t, instance, true),
            EventKind::Target { instance, to: TargetState::Unused } => tracker.deregister(t, instance, false),
            EventKind::Hook { instance, hook, phase, .. } => match *phase {
                HookPhase::Started { .. } => tracker.begin_wait(t, instance, hook),
                HookPhase::Heartbeat => tracker.hook_wait(instance, hook).heartbeats += 1,
                HookPhase::Ended { result, by } => {
                    let is_drained = cluster.and_then(|cluster| cluster.is_drained_for_hook(instance));
                    return tracker.end_wait(t, instance, hook, (result, by), is_drained).map(Happening::WaitEnded);
                }
            },
            EventKind::Handler { instance, hook, phase } => tracker.hook_wait(instance, hook).handler = Some(*phase),
            EventKind::WorkLost { instance, workload, count, cause } => {
                let cut = self.cut(instance, *cause, member);
                self.losses.add(workload, cut, Loss { t, instance: instance.clone(), count: *count });
            }
            EventKind::WorkRejected(rejections) => {
                if rejections.reason == RejectionReason::Stopping {
                    *self.rejected_by_stopping.entry(rejections.workload.clone()).or_default() += rejections.count;
                }
                self.timeline.add_rejections(rejections);
            }
            EventKind::Machine { instance, to: Machine::ShuttingDown }
                if !is_deregistering && tracker.is_released(instance) =>
            {
                return None;
            }
            EventKind::Work(summary) => self.work.clone_from(&summary.workloads),
            EventKind::Run { phase: RunPhase::Stopped } => {
                self.timeline.flush_call();
                return tracker.is_anyone_leaving().then_some(Happening::DurationOver);
            }
            _ => {}
        }
        happening
    }

    fn forget_if_gone(&mut self, Event { t, kind }: &Event, member: Option<Member>) {
        let aftermath = if self.cluster.is_some() { AFTERMATH } else { Span::ZERO };
        // An instance that is detached, or removed with its machine still running, can be attached again. It must not
        // then be counted as another.
        if let EventKind::State(StateChange { instance, to, .. }) = kind
            && matches!(to.without_pool(), State::Terminated | State::Removed)
            && !member.is_some_and(|member| member.borrowed)
        {
            self.timeline.forget(*t, instance, aftermath);
            self.departures.forget(instance);
        }
    }

    fn cut(&self, instance: &InstanceId, cause: LossCause, member: Option<Member>) -> LossReason {
        let is_deregistering = member.is_some_and(|member| member.target == TargetState::Draining);
        match (cause, !is_deregistering && self.tracker.is_released(instance)) {
            (LossCause::Deregistration, _) => LossReason::Deregistration,
            (LossCause::ReplicaStopped, _) => LossReason::ReplicaStopped,
            (LossCause::Shutdown, true) => {
                self.tracker.release(instance).map_or(LossReason::NoHook, LossReason::AfterHook)
            }
            (LossCause::Shutdown, false) if member.is_none() => LossReason::StillRouted,
            _ => LossReason::Outside(cause),
        }
    }
}

impl Observer for Story {
    fn observe(&mut self, event: &Event) {
        self.observe_with(event, |_| {});
    }
}

/// Adds to a list that is kept for each of many instances, where `push` would take room for four.
fn push_tightly<T>(list: &mut Vec<T>, item: T) {
    list.reserve_exact(1);
    list.push(item);
}

#[cfg(test)]
mod properties;
#[cfg(test)]
mod tests;
