//! The instances that are waiting or leaving now. Each is forgotten as soon as it is neither.

use std::collections::BTreeSet;

use asgsim_engine::ById;
use asgsim_engine::event::{EndedBy, HandlerPhase, StateChange};
use asgsim_kernel::Time;
use asgsim_scenario::{Command, HookResult, InstanceId, Name, Scenario};

use super::{Choice, Departure, Ending, Stage, Trouble, Wait, push_tightly};

#[derive(Debug)]
pub struct Follower {
    followed: ById<Followed>,
    departures_begun: u64,
    /// The hooks that have a modelled handler at any time in the run.
    handled: BTreeSet<Name>,
    /// What a timeout of any other hook is put down to.
    unhandled: Trouble,
}

#[derive(Debug, Default)]
struct Followed {
    course: Course,
    holds: Vec<Hold>,
}

#[derive(Debug, Default)]
enum Course {
    #[default]
    Staying,
    Picked(Choice),
    Leaving(Departure),
}

/// One hook's dealings with one instance.
#[derive(Debug)]
pub struct Hold {
    hook: Name,
    /// When the wait began, if it has. A handler can start before that.
    since: Option<Time>,
    pub heartbeats: u32,
    /// What the handler last did.
    pub handler: Option<HandlerPhase>,
}

impl Followed {
    fn departure(&self) -> Option<&Departure> {
        if let Course::Leaving(departure) = &self.course { Some(departure) } else { None }
    }

    fn is_waiting(&self) -> bool {
        self.holds.iter().any(|hold| hold.since.is_some())
    }

    fn enter(&mut self, t: Time, stage: Stage) {
        if let Course::Leaving(departure) = &mut self.course {
            departure.enter(t, stage);
        }
    }
}

impl Follower {
    pub fn new(scenario: &Scenario, unhandled: Trouble) -> Self {
        let listed = scenario.lifecycle_hooks.iter().filter(|hook| hook.handler.is_some()).map(|hook| &hook.name);
        let put = scenario.actions.iter().filter_map(|action| match &action.command {
            Command::PutLifecycleHook(put) if put.handler.is_some() => Some(&put.lifecycle_hook_name),
            _ => None,
        });
        Self {
            followed: ById::default(),
            departures_begun: 0,
            handled: listed.chain(put).cloned().collect(),
            unhandled,
        }
    }

    /// An instance's departure so far, if it is leaving.
    pub fn departure(&self, instance: &InstanceId) -> Option<&Departure> {
        self.followed.get(instance)?.departure()
    }

    /// The same, if no hook holds the instance.
    pub fn released(&self, instance: &InstanceId) -> Option<&Departure> {
        self.followed.get(instance).filter(|it| !it.is_waiting())?.departure()
    }

    pub fn is_anyone_leaving(&self) -> bool {
        self.followed.values().any(|it| it.departure().is_some())
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.followed.is_empty()
    }

    pub fn pick(&mut self, instance: &InstanceId, choice: Choice) {
        let followed = self.follow(instance);
        if followed.departure().is_none() {
            followed.course = Course::Picked(choice);
        }
    }

    /// Takes a change to a leaving state. An instance on its way to Standby may be deregistering already.
    pub fn leave(&mut self, t: Time, change: &StateChange, is_deregistering: bool) {
        let followed = self.followed.entry(change.instance.clone()).or_default();
        let choice = match &followed.course {
            Course::Staying => None,
            Course::Picked(choice) => Some(choice.clone()),
            Course::Leaving(_) => return,
        };
        followed.course = Course::Leaving(Departure::begin(self.departures_begun, t, change, choice));
        if is_deregistering {
            followed.enter(t, Stage::Deregistering);
        }
        self.departures_begun += 1;
    }

    /// Takes a change to any other state, and returns the departure that it ends.
    pub fn settle(&mut self, t: Time, change: &StateChange) -> Option<Departure> {
        if self.departure(&change.instance).is_none() && !change.to.is_gone() {
            return None;
        }
        let Course::Leaving(departure) = self.followed.swap_remove(&change.instance)?.course else { return None };
        Some(departure.end(t, change.to))
    }

    pub fn deregister(&mut self, t: Time, instance: &InstanceId, begins: bool) {
        if let Some(followed) = self.followed.get_mut(instance).filter(|it| !it.is_waiting()) {
            followed.enter(t, if begins { Stage::Deregistering } else { Stage::ShuttingDown });
        }
    }

    pub fn hold(&mut self, instance: &InstanceId, hook: &Name) -> &mut Hold {
        let holds = &mut self.follow(instance).holds;
        let place = holds.iter().position(|hold| hold.hook == *hook).unwrap_or_else(|| {
            push_tightly(holds, Hold { hook: hook.clone(), since: None, heartbeats: 0, handler: None });
            holds.len() - 1
        });
        &mut holds[place]
    }

    pub fn begin_wait(&mut self, t: Time, instance: &InstanceId, hook: &Name) {
        self.hold(instance, hook).since = Some(t);
        self.follow(instance).enter(t, Stage::Waiting);
    }

    pub fn end_wait(
        &mut self,
        t: Time,
        instance: &InstanceId,
        hook: &Name,
        result: HookResult,
        by: EndedBy,
    ) -> Option<Ending> {
        let unheard_of = if self.handled.contains(hook) { Trouble::NotStarted } else { self.unhandled };
        let followed = self.followed.get_mut(instance)?;
        let Hold { hook, since, heartbeats, handler } = followed.holds.extract_if(.., |it| it.hook == *hook).next()?;
        let timed_out = matches!(by, EndedBy::HeartbeatTimeout | EndedBy::GlobalTimeout);
        let ending =
            Ending { hook, result, by, trouble: timed_out.then(|| handler.map_or(unheard_of, Trouble::after)) };
        if let Course::Leaving(departure) = &mut followed.course {
            push_tightly(&mut departure.waits, Wait { ending: ending.clone(), lasted: t - since?, heartbeats });
        }
        if !followed.is_waiting() {
            followed.enter(t, Stage::ShuttingDown);
        }
        self.forget_if_at_rest(instance);
        Some(ending)
    }

    fn follow(&mut self, instance: &InstanceId) -> &mut Followed {
        self.followed.entry(instance.clone()).or_default()
    }

    fn forget_if_at_rest(&mut self, instance: &InstanceId) {
        let is_at_rest = |it: &Followed| matches!(it.course, Course::Staying) && it.holds.is_empty();
        if self.followed.get(instance).is_some_and(is_at_rest) {
            self.followed.swap_remove(instance);
        }
    }
}
