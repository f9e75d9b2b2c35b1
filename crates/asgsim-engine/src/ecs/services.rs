//! The service scheduler: it keeps each service at its desired count, and moves its tasks off DRAINING instances without
//! going below its floor or above its ceiling.

use std::collections::BTreeMap;
use std::sync::Arc;

use asgsim_kernel::Span;
use asgsim_scenario::{Ecs, Service};

use super::surplus;
use crate::cluster::{App, Cluster, News, Phase, Stop};
use crate::cx::Cx;
use crate::event::{Hold, HoldReason, ServiceBounds, StopCause};
use crate::keys::{AppKey, ReplicaKey};
use crate::orchestrator::{Blockage, Limits};
use crate::timer::EcsTimer;

#[derive(Clone)]
pub(super) struct Services {
    settings: Arc<Ecs>,
    states: Vec<State>,
}

#[derive(Clone, Default)]
struct State {
    /// Its healthy tasks on DRAINING instances, by the number in their names and so the oldest first.
    leaving: BTreeMap<u32, ReplicaKey>,
    blockage: Blockage,
    is_due: bool,
}

/// What a service is free to do, in tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Moves {
    /// Those beyond its desired count, with the leaving ones set aside.
    surplus: u32,
    stops: u32,
    starts: u32,
}

impl State {
    /// A task that is stopping is not healthy, and yet counts toward the ceiling.
    fn moves(&self, app: &App, bounds: ServiceBounds) -> Moves {
        let leaving = self.leaving.len() as u32;
        // A leaving task that has just died is still listed until the news of that is read.
        let staying = app.active().saturating_sub(leaving);
        let all = app.active() + app.count(Phase::Terminating) + app.elsewhere();
        Moves {
            surplus: staying.saturating_sub(app.wanted_here()),
            stops: app.ready().saturating_sub(bounds.floor).min(leaving),
            starts: bounds.ceiling.saturating_sub(all).min(app.wanted_here().saturating_sub(staying)),
        }
    }
}

/// Why a service's floor lets no task stop, unless it lets one.
fn reason_to_hold(app: &App, bounds: ServiceBounds) -> Option<HoldReason> {
    Some(match () {
        () if app.ready() > bounds.floor => return None,
        () if bounds.floor >= bounds.ceiling => HoldReason::NeedsAll,
        () if app.on_their_way() > 0 => HoldReason::Starting,
        () if app.count(Phase::Pending) > 0 => HoldReason::NoRoom,
        () if app.count(Phase::Terminating) > 0 => HoldReason::Ceiling,
        () if app.count(Phase::Starting) > 0 => HoldReason::Unhealthy,
        // The scheduler is about to start a replacement.
        () => HoldReason::Starting,
    })
}

impl Services {
    pub fn new(settings: Arc<Ecs>) -> Self {
        Self { states: vec![State::default(); settings.services.len()], settings }
    }

    pub fn hear(&mut self, cx: &mut Cx, cluster: &Cluster, news: &News) {
        if news.to.is_none_or(|phase| phase == Phase::Terminating) {
            self.states[news.app.index()].leaving.remove(&news.number);
        }
        self.review(cx, cluster, news.app);
    }

    /// Says whether a healthy task is on a DRAINING instance.
    pub fn set_leaving(&mut self, cx: &mut Cx, cluster: &Cluster, key: ReplicaKey, is_leaving: bool) {
        let (task, leaving) = (&cluster[key], &mut self.states[cluster[key].app.index()].leaving);
        _ = if is_leaving { leaving.insert(task.number, key) } else { leaving.remove(&task.number) };
        self.review(cx, cluster, task.app);
    }

    /// Has the scheduler look at a service, if it could then do anything. That comes after the instant's actions, so that
    /// it finds every instance that they drain.
    pub fn review(&mut self, cx: &mut Cx, cluster: &Cluster, key: AppKey) {
        let (app, state) = (&cluster[key], &mut self.states[key.index()]);
        let Some(bounds) = app.bounds() else { return };
        state.blockage.set(cx.now(), reason_to_hold(app, bounds));
        if state.moves(app, bounds) != Moves::default() && !std::mem::replace(&mut state.is_due, true) {
            cx.set_timer_after(self.settings.scheduler_delay, EcsTimer::Schedule(key));
        }
    }

    /// Stops down to the floor and starts up to the ceiling, both at once.
    pub fn schedule(&mut self, cx: &mut Cx, cluster: &mut Cluster, key: AppKey) {
        let (index, bounds) = (key.index(), cluster[key].bounds().expect("a daemon is not scheduled"));
        self.states[index].is_due = false;
        let surplus = self.states[index].moves(&cluster[key], bounds).surplus;
        for task in surplus::choose(cx, cluster, key, surplus) {
            self.stop_task(cx, cluster, task, StopCause::ScaleDown);
        }
        let Moves { stops, starts, .. } = self.states[index].moves(&cluster[key], bounds);
        for _ in 0..stops {
            let (_, task) = self.states[index].leaving.pop_first().expect("no more stop than are leaving");
            self.stop_task(cx, cluster, task, StopCause::Eviction);
        }
        (0..starts).for_each(|_| cluster.create_next(cx, key));
    }

    /// A task that is RUNNING waits out its deregistration delay before it is sent SIGTERM.
    pub fn stop_task(&self, cx: &mut Cx, cluster: &mut Cluster, key: ReplicaKey, cause: StopCause) {
        let (task, service) = (&cluster[key], self.get(cluster[key].app));
        if task.phase == Phase::Starting && cx.now() <= task.placed + service.running_after {
            return cluster.stop_at_once(cx, key, cause);
        }
        let (sigterm_after, deregisters) =
            (service.deregistration_delay.unwrap_or_default(), service.deregistration_delay.is_some());
        cluster.stop(
            cx,
            key,
            Stop { cause, sigterm_after, killed_after: sigterm_after + service.stop_timeout, deregisters },
        );
    }

    /// The hold of a task that has been stopping for so long.
    pub fn stopping(&self, key: AppKey, lasted: Span) -> Hold {
        let Service { name, deregistration_delay, .. } = self.get(key);
        Hold::TaskStopping { service: name.clone(), lasted, deregistration_delay: *deregistration_delay }
    }

    pub fn daemons_stop_early(&self) -> bool {
        self.settings.daemons_stop_early
    }

    fn get(&self, key: AppKey) -> &Service {
        &self.settings.services[key.index()]
    }
}

impl Limits for Services {
    type Key = AppKey;

    fn blockage(&self, key: AppKey) -> &Blockage {
        &self.states[key.index()].blockage
    }

    fn hold(&self, key: AppKey, lasted: Span, reason: HoldReason) -> Hold {
        Hold::Service { service: self.get(key).name.clone(), lasted, reason }
    }
}
