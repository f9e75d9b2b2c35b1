//! The instances that are waiting or leaving now. Each is forgotten as soon as it is neither.

use asgsim_engine::ById;
use asgsim_engine::event::{Drainer, EndedBy, StateChange};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{HookResult, InstanceId, Name, Scenario};

use super::hooks::HookKinds;
use super::tracked::{Conclusion, HookWait, Tracked};
use super::{Choice, Completer, Departure, Ending, Motive, Stage, TimeoutReason};

/// The longest that ECS's hook holds an instance.
const DRAIN_LIMIT: Span = Span::from_secs(48 * 3600);

#[derive(Debug)]
pub struct DepartureTracker {
    tracked: ById<Tracked>,
    departures_begun: u64,
    hooks: HookKinds,
    /// Every hook that an event has named. A wait gives its hook by its place here.
    names: Vec<Name>,
    /// What a timeout of a hook that nothing completes is attributed to.
    unhandled: TimeoutReason,
}

impl DepartureTracker {
    pub fn new(scenario: &Scenario, unhandled: TimeoutReason) -> Self {
        Self {
            tracked: ById::default(),
            departures_begun: 0,
            hooks: HookKinds::new(scenario),
            names: Vec::new(),
            unhandled,
        }
    }

    /// Whether this is the hook of ECS's managed draining.
    pub fn is_managed(&self, hook: &Name) -> bool {
        self.hooks.is_managed(hook)
    }

    /// The departure that a change to a state that is not a leaving one ends, if the instance was leaving.
    pub fn departure(&self, t: Time, change: &StateChange) -> Option<Departure> {
        self.tracked.get(&change.instance)?.departure(t, change, &self.names)
    }

    /// Whether an instance is leaving, and no hook holds it.
    pub fn is_released(&self, instance: &InstanceId) -> bool {
        self.tracked.get(instance).is_some_and(|it| it.is_leaving() && !it.is_waiting())
    }

    /// The ending that let an instance go, if a hook held it. One that was only cancelled by another's is passed over.
    pub fn release(&self, instance: &InstanceId) -> Option<Ending> {
        let tracked = self.tracked.get(instance)?;
        let endings = || tracked.ended_waits(&self.names).map(|wait| wait.ending);
        endings().rfind(|ending| ending.by != EndedBy::Cancelled).or_else(|| endings().next_back())
    }

    pub fn is_anyone_leaving(&self) -> bool {
        self.tracked.values().any(Tracked::is_leaving)
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.tracked.is_empty()
    }

    pub fn pick(&mut self, instance: &InstanceId, choice: Choice) {
        let tracked = self.follow(instance);
        if !tracked.is_leaving() {
            tracked.choice = Some(choice);
        }
    }

    /// Takes a change to a leaving state, any controller that called for it, and the stage that the instance is then in.
    pub fn leave(&mut self, t: Time, change: &StateChange, remover: Option<Drainer>, stage: Stage) {
        let tracked = self.tracked.entry(change.instance.clone()).or_default();
        if tracked.is_leaving() {
            return;
        }
        // The cause of a departure that was under way at the start is only a guess.
        let motive = remover.map_or(change.from.and(change.cause).into(), Motive::Controller);
        tracked.leave(t, self.departures_begun, motive, stage);
        self.departures_begun += 1;
    }

    /// Takes a change to any other state, and returns the departure that it ends.
    pub fn finish_departure(&mut self, t: Time, change: &StateChange) -> Option<Departure> {
        let (place, _, tracked) = self.tracked.get_full(&change.instance)?;
        let departure = tracked.departure(t, change, &self.names);
        if departure.is_some() || change.to.is_gone() {
            self.tracked.swap_remove_index(place);
        }
        departure
    }

    pub fn deregister(&mut self, t: Time, instance: &InstanceId, begins: bool) {
        if let Some(tracked) = self.tracked.get_mut(instance).filter(|it| !it.is_waiting()) {
            tracked.enter(t, if begins { Stage::Deregistering } else { Stage::ShuttingDown });
        }
    }

    pub fn hook_wait(&mut self, instance: &InstanceId, hook: &Name) -> &mut HookWait {
        let hook = self.place_of(hook);
        self.follow(instance).wait(hook)
    }

    pub fn begin_wait(&mut self, t: Time, instance: &InstanceId, hook: &Name) {
        let hook = self.place_of(hook);
        let tracked = self.follow(instance);
        tracked.wait(hook).begin(t);
        tracked.enter(t, Stage::Waiting);
    }

    /// If a controller that completes hooks has begun to drain the node, `is_drained` says whether it has succeeded.
    pub fn end_wait(
        &mut self,
        t: Time,
        instance: &InstanceId,
        hook: &Name,
        (result, by): (HookResult, EndedBy),
        is_drained: Option<bool>,
    ) -> Option<Ending> {
        let is_served = self.hooks.served.contains(hook);
        let has_handler = is_served || self.hooks.handled.contains(hook);
        let reason_if_silent = if has_handler { TimeoutReason::NotStarted } else { self.unhandled };
        let completer = match () {
            () if self.hooks.is_managed(hook) => Completer::Ecs,
            () if by == EndedBy::Handler && is_drained == Some(false) && self.hooks.hasty.contains(hook) => {
                Completer::HastyHandler
            }
            () => Completer::Handler,
        };
        let place = self.place_of(hook);
        let tracked = self.tracked.get_mut(instance)?;
        let wait = tracked.take_wait(place)?;
        let since = wait.since();
        let timed_out = matches!(by, EndedBy::HeartbeatTimeout | EndedBy::GlobalTimeout);
        let reason = match is_drained.filter(|_| is_served) {
            Some(true) => TimeoutReason::Unfinished,
            Some(false) if completer == Completer::Ecs && since.is_some_and(|since| t - since >= DRAIN_LIMIT) => {
                TimeoutReason::DrainLimit
            }
            Some(false) => TimeoutReason::Draining,
            None => wait.handler.map_or(reason_if_silent, TimeoutReason::after),
        };
        let conclusion = Conclusion { result, by, completer, timeout_reason: timed_out.then_some(reason) };
        if tracked.is_leaving() {
            tracked.keep_wait(wait, t - since?, conclusion);
        }
        if !tracked.is_waiting() {
            tracked.enter(t, Stage::ShuttingDown);
        }
        if tracked.is_idle() {
            self.tracked.swap_remove(instance);
        }
        Some(conclusion.of(hook))
    }

    fn follow(&mut self, instance: &InstanceId) -> &mut Tracked {
        self.tracked.entry(instance.clone()).or_default()
    }

    fn place_of(&mut self, hook: &Name) -> u32 {
        let place = self.names.iter().position(|known| known == hook).unwrap_or_else(|| {
            self.names.push(hook.clone());
            self.names.len() - 1
        });
        place as u32
    }
}
