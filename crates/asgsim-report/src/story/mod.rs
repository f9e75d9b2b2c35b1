//! The fold from a run's events to what is worth telling of it. It knows nothing of how that is shown.

mod census;
mod departure;
mod departures;
mod entry;
mod follower;
mod happening;
mod importance;
mod losses;
mod timeline;

use asgsim_engine::event::{Fleet, HookPhase, LossCause, Machine, RunPhase, StateChange, TargetState, WorkCounts};
use asgsim_engine::{Event, EventKind, Observer};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{InstanceId, Scenario, State};

pub use departure::{Choice, Departure, Ending, Stage, Trouble, Wait};
pub use departures::{Departures, Tally};
pub use entry::Entry;
use follower::Follower;
pub use happening::Happening;
use happening::Narrator;
use losses::Ledger;
pub use losses::{ALWAYS_LISTED, Cut, Loss, Losses};
pub use timeline::Timeline;

/// What happened in a run, and how each instance left. Make it the run's observer, and give it to a view afterwards.
///
/// Its memory follows the instances that are in the group at once, never the length of the run.
#[derive(Debug)]
pub struct Story {
    timeline: Timeline,
    departures: Departures,
    losses: Ledger,
    work: Vec<WorkCounts>,
    deregistration_delay: Span,
    fleet: Fleet,
    narrator: Narrator,
    follower: Follower,
}

impl Story {
    /// The story of a run that is about to begin.
    pub fn new(scenario: &Scenario) -> Self {
        Self::of(scenario, Follower::new(scenario, Trouble::NoHandler))
    }

    /// The same where real handlers make calls, so that a hook with no model of one is not said to have none.
    pub fn live(scenario: &Scenario) -> Self {
        Self::of(scenario, Follower::new(scenario, Trouble::Unfinished))
    }

    fn of(scenario: &Scenario, follower: Follower) -> Self {
        Self {
            timeline: Timeline::with_room(timeline::ROOM),
            departures: Departures::new(),
            losses: Ledger::default(),
            work: Vec::new(),
            deregistration_delay: scenario.load_balancer.as_ref().map_or(Span::ZERO, |it| it.deregistration_delay),
            fleet: Fleet::default(),
            narrator: Narrator::default(),
            follower,
        }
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

    /// The books of each workload, once the run is over.
    pub(crate) fn work(&self) -> &[WorkCounts] {
        &self.work
    }

    /// The departure that a change of state, not yet heard, is about to end.
    pub(crate) fn ended_by(&self, t: Time, change: &StateChange) -> Option<Departure> {
        let departure = self.follower.departure(&change.instance).filter(|_| !change.to.is_leaving())?;
        Some(departure.clone().end(t, change.to))
    }

    /// Takes the next event, and tells the `listener` what it amounts to, if it is worth telling.
    pub(crate) fn hear(&mut self, event: &Event, listener: impl FnOnce(&Happening)) {
        let (before, after) = self.fleet.apply(&event.kind).map_or((None, None), |it| (it.before, Some(it.after)));
        let is_deregistering = after.is_some_and(|member| member.target == TargetState::Draining);
        let mut happening = self.narrator.tell(&event.kind, before, self.fleet.totals());
        let (t, follower) = (event.t, &mut self.follower);
        match &event.kind {
            EventKind::Action { action } => self.timeline.call(t, action, None),
            EventKind::Fault { fault, instance } => self.timeline.call(t, fault, instance.as_ref()),
            EventKind::Picked { instance, steps, ties } => follower.pick(instance, Choice::new(steps, *ties)),
            EventKind::State(change) if change.to.is_leaving() => follower.leave(t, change, is_deregistering),
            EventKind::State(change) => follower.settle(t, change).into_iter().for_each(|it| self.departures.add(it)),
            EventKind::Target { instance, to: TargetState::Draining } => follower.deregister(t, instance, true),
            EventKind::Target { instance, to: TargetState::Unused } => follower.deregister(t, instance, false),
            EventKind::Hook { instance, hook, phase, .. } => match *phase {
                HookPhase::Started { .. } => follower.begin_wait(t, instance, hook),
                HookPhase::Heartbeat => follower.hold(instance, hook).heartbeats += 1,
                HookPhase::Ended { result, by } => {
                    happening = follower.end_wait(t, instance, hook, result, by).map(Happening::WaitEnded);
                }
            },
            EventKind::Handler { instance, hook, phase } => follower.hold(instance, hook).handler = Some(*phase),
            EventKind::WorkLost { instance, workload, count, cause } => {
                let cut = self.cut(instance, *cause, is_deregistering);
                self.losses.add(workload, cut, Loss { t, instance: instance.clone(), count: *count });
            }
            EventKind::WorkRejected(spell) => self.timeline.add_rejections(spell),
            EventKind::Machine { instance, to: Machine::ShuttingDown }
                if !is_deregistering && follower.released(instance).is_some() =>
            {
                return;
            }
            EventKind::Work(summary) => self.work.clone_from(&summary.workloads),
            EventKind::Run { phase: RunPhase::Stopped } => {
                self.timeline.settle_call();
                happening = follower.is_anyone_leaving().then_some(Happening::DurationOver);
            }
            _ => {}
        }
        if let Some(happening) = happening {
            listener(&happening);
            self.timeline.add(t, happening, event.kind.instance());
        }
        // An instance that is detached, or removed with its machine still running, can be attached again. It must not
        // then be counted as another.
        if let EventKind::State(StateChange { instance, to: State::Terminated | State::Removed, .. }) = &event.kind
            && !after.is_some_and(|member| member.borrowed)
        {
            self.timeline.forget(instance);
            self.departures.forget(instance);
        }
    }

    fn cut(&self, instance: &InstanceId, cause: LossCause, is_deregistering: bool) -> Cut {
        match (cause, self.follower.released(instance).filter(|_| !is_deregistering)) {
            (LossCause::Deregistration, _) => Cut::Deregistration(self.deregistration_delay),
            (LossCause::Shutdown, Some(departure)) => departure.release().cloned().map_or(Cut::Unheld, Cut::AfterHook),
            _ => Cut::Outside(cause),
        }
    }
}

impl Observer for Story {
    fn observe(&mut self, event: &Event) {
        self.hear(event, |_| {});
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
