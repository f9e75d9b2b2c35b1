//! The instances that are waiting or leaving now. Each is forgotten as soon as it is neither.

use asgsim_engine::ById;
use asgsim_engine::event::{Drainer, EndedBy, HandlerPhase, StateChange};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{HookResult, InstanceId, Name, Scenario};

use super::hooks::HookKinds;
use super::{Choice, Completer, Departure, Ending, Motive, Stage, TimeoutReason, Wait, push_tightly};

/// The longest that ECS's hook holds an instance.
const DRAIN_LIMIT: Span = Span::from_secs(48 * 3600);

#[derive(Debug)]
pub struct DepartureTracker {
    tracked: ById<Tracked>,
    departures_begun: u64,
    hooks: HookKinds,
    /// What a timeout of a hook that nothing completes is attributed to.
    unhandled: TimeoutReason,
}

#[derive(Debug, Default)]
struct Tracked {
    progress: Progress,
    hook_waits: Vec<HookWait>,
}

#[derive(Debug, Default)]
enum Progress {
    #[default]
    Staying,
    Picked(Choice),
    Leaving(Departure),
}

/// One instance's wait for one hook.
#[derive(Debug)]
pub struct HookWait {
    hook: Name,
    /// When the wait began, if it has. A handler can start before that.
    since: Option<Time>,
    pub heartbeats: u32,
    /// What the handler last did.
    pub handler: Option<HandlerPhase>,
}

impl Tracked {
    fn departure(&self) -> Option<&Departure> {
        if let Progress::Leaving(departure) = &self.progress { Some(departure) } else { None }
    }

    fn is_waiting(&self) -> bool {
        self.hook_waits.iter().any(|hook_wait| hook_wait.since.is_some())
    }

    fn enter(&mut self, t: Time, stage: Stage) {
        if let Progress::Leaving(departure) = &mut self.progress {
            departure.enter(t, stage);
        }
    }
}

impl DepartureTracker {
    pub fn new(scenario: &Scenario, unhandled: TimeoutReason) -> Self {
        Self { tracked: ById::default(), departures_begun: 0, hooks: HookKinds::new(scenario), unhandled }
    }

    /// Whether this is the hook of ECS's managed draining.
    pub fn is_managed(&self, hook: &Name) -> bool {
        self.hooks.is_managed(hook)
    }

    /// An instance's departure so far, if it is leaving.
    pub fn departure(&self, instance: &InstanceId) -> Option<&Departure> {
        self.tracked.get(instance)?.departure()
    }

    /// The same, if no hook holds the instance.
    pub fn released(&self, instance: &InstanceId) -> Option<&Departure> {
        self.tracked.get(instance).filter(|it| !it.is_waiting())?.departure()
    }

    pub fn is_anyone_leaving(&self) -> bool {
        self.tracked.values().any(|it| it.departure().is_some())
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.tracked.is_empty()
    }

    pub fn pick(&mut self, instance: &InstanceId, choice: Choice) {
        let tracked = self.follow(instance);
        if tracked.departure().is_none() {
            tracked.progress = Progress::Picked(choice);
        }
    }

    /// Takes a change to a leaving state, any controller that called for it, and the stage that the instance is then in.
    pub fn leave(&mut self, t: Time, change: &StateChange, remover: Option<Drainer>, stage: Stage) {
        let tracked = self.tracked.entry(change.instance.clone()).or_default();
        let choice = match &tracked.progress {
            Progress::Staying => None,
            Progress::Picked(choice) => Some(choice.clone()),
            Progress::Leaving(_) => return,
        };
        // The cause of a departure that was under way at the start is only a guess.
        let motive = remover.map_or(change.from.and(change.cause).into(), Motive::Controller);
        tracked.progress = Progress::Leaving(Departure::begin(self.departures_begun, t, change, motive, choice, stage));
        self.departures_begun += 1;
    }

    /// Takes a change to any other state, and returns the departure that it ends.
    pub fn finish_departure(&mut self, t: Time, change: &StateChange) -> Option<Departure> {
        if self.departure(&change.instance).is_none() && !change.to.is_gone() {
            return None;
        }
        let Progress::Leaving(departure) = self.tracked.swap_remove(&change.instance)?.progress else { return None };
        Some(departure.end(t, change.to))
    }

    pub fn deregister(&mut self, t: Time, instance: &InstanceId, begins: bool) {
        if let Some(tracked) = self.tracked.get_mut(instance).filter(|it| !it.is_waiting()) {
            tracked.enter(t, if begins { Stage::Deregistering } else { Stage::ShuttingDown });
        }
    }

    pub fn hook_wait(&mut self, instance: &InstanceId, hook: &Name) -> &mut HookWait {
        let hook_waits = &mut self.follow(instance).hook_waits;
        let place = hook_waits.iter().position(|hook_wait| hook_wait.hook == *hook).unwrap_or_else(|| {
            push_tightly(hook_waits, HookWait { hook: hook.clone(), since: None, heartbeats: 0, handler: None });
            hook_waits.len() - 1
        });
        &mut hook_waits[place]
    }

    pub fn begin_wait(&mut self, t: Time, instance: &InstanceId, hook: &Name) {
        self.hook_wait(instance, hook).since = Some(t);
        self.follow(instance).enter(t, Stage::Waiting);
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
        let tracked = self.tracked.get_mut(instance)?;
        let HookWait { hook, since, heartbeats, handler } =
            tracked.hook_waits.extract_if(.., |it| it.hook == *hook).next()?;
        let timed_out = matches!(by, EndedBy::HeartbeatTimeout | EndedBy::GlobalTimeout);
        let reason = match is_drained.filter(|_| is_served) {
            Some(true) => TimeoutReason::Unfinished,
            Some(false) if completer == Completer::Ecs && since.is_some_and(|since| t - since >= DRAIN_LIMIT) => {
                TimeoutReason::DrainLimit
            }
            Some(false) => TimeoutReason::Draining,
            None => handler.map_or(reason_if_silent, TimeoutReason::after),
        };
        let ending = Ending { hook, result, by, completer, timeout_reason: timed_out.then_some(reason) };
        if let Progress::Leaving(departure) = &mut tracked.progress {
            push_tightly(&mut departure.waits, Wait { ending: ending.clone(), lasted: t - since?, heartbeats });
        }
        if !tracked.is_waiting() {
            tracked.enter(t, Stage::ShuttingDown);
        }
        self.forget_if_idle(instance);
        Some(ending)
    }

    fn follow(&mut self, instance: &InstanceId) -> &mut Tracked {
        self.tracked.entry(instance.clone()).or_default()
    }

    fn forget_if_idle(&mut self, instance: &InstanceId) {
        let is_idle = |it: &Tracked| matches!(it.progress, Progress::Staying) && it.hook_waits.is_empty();
        if self.tracked.get(instance).is_some_and(is_idle) {
            self.tracked.swap_remove(instance);
        }
    }
}
