//! What runs containers on the group's instances, and the pieces that Kubernetes and ECS share beside the [`Cluster`].
//!
//! An orchestrator hears of the instances as any part does, and acts on the group only by commands.

pub(crate) mod calls;
mod census;
mod holds;

use asgsim_kernel::Span;
use asgsim_scenario::{self as scenario, Allocatable, Moment, RunsOn, Scenario};

pub(crate) use self::census::{Census, Warning};
pub(crate) use self::holds::{Blockage, HoldTracker, Limits};
use crate::act::Act;
use crate::cluster::Cluster;
use crate::cx::Cx;
use crate::ecs::Ecs;
use crate::event::Drainer;
use crate::instances::{Fleet, Instance};
use crate::keys::{HookKey, Key};
use crate::kubernetes::Kubernetes;
use crate::notice::Change;
use crate::order::OrchestratorOrder;
use crate::settings::Settings;
use crate::timer::OrchestratorTimer;
use crate::work::Work;

/// What it may read.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub settings: &'a Settings,
    pub fleet: &'a Fleet,
    pub work: &'a Work,
}

impl View<'_> {
    /// How long a drainer that runs in this place takes to hear of an instance.
    pub fn notification_delay(self, cx: &Cx, key: Key, drainer: Drainer, place: RunsOn) -> Span {
        let seed = self.fleet[key].seed().named(drainer.as_str());
        cx.dice().latency(seed, &self.settings.timing().notification_for(place))
    }

    /// Whether an instance is still followed once the run's duration is over.
    pub fn follows(self, key: Key) -> bool {
        self.fleet.get(key).is_some_and(Instance::is_about_to_lose_work)
    }

    /// What an instance has room for. Its type may be listed only in what a refresh launches.
    pub fn allocatable_of(self, key: Key, orchestrator: scenario::Orchestrator<'_>) -> Allocatable {
        let instance_type = self.fleet.spec_of(key).instance_type.as_ref();
        let launched = Some(&self.settings.launches().group).filter(|group| group.listed_type(instance_type).is_some());
        orchestrator.allocatable_of(launched.unwrap_or(self.settings.group()), instance_type)
    }
}

#[derive(Clone)]
pub(crate) enum Orchestrator {
    Kubernetes(Box<Kubernetes>),
    Ecs(Box<Ecs>),
}

/// Runs the same code on whichever orchestrator it is.
macro_rules! either {
    ($orchestrator:expr, $it:ident => $body:expr) => {
        match $orchestrator {
            Orchestrator::Kubernetes($it) => $body,
            Orchestrator::Ecs($it) => $body,
        }
    };
}

/// What the engine hands it. After each, the engine must take all of its acts.
impl Orchestrator {
    pub fn new(scenario: &Scenario) -> Option<Self> {
        Kubernetes::new(scenario).map(Self::Kubernetes).or_else(|| Ecs::new(scenario).map(Self::Ecs))
    }

    /// Puts the starting replicas on the starting fleet.
    pub fn start(&mut self, cx: &mut Cx, view: View<'_>) {
        either!(self, it => it.start(cx, view));
    }

    /// The starting fleet has its work too.
    pub fn finish_start(&mut self, cx: &mut Cx, view: View<'_>) {
        if let Self::Ecs(ecs) = self {
            ecs.finish_start(cx, view);
        }
    }

    pub fn hear(&mut self, cx: &mut Cx, view: View<'_>, key: Key, change: &Change) {
        either!(self, it => it.hear(cx, view, key, change));
    }

    /// An instance has turned busy or idle.
    pub fn hear_of_work(&mut self, cx: &mut Cx, view: View<'_>, key: Key) {
        if let Self::Ecs(ecs) = self {
            ecs.hear_of_work(cx, view, key);
        }
    }

    /// The group would not terminate an instance for this controller.
    pub fn hear_of_refusal(&mut self, cx: &mut Cx, key: Key, caller: Drainer) {
        if let Self::Kubernetes(kubernetes) = self {
            kubernetes.hear_of_refusal(cx, key, caller);
        }
    }

    pub fn carry_out(&mut self, cx: &mut Cx, view: View<'_>, order: OrchestratorOrder) {
        match (self, order) {
            (Self::Kubernetes(it), OrchestratorOrder::Kubernetes(order)) => it.carry_out(cx, view, order),
            (Self::Ecs(it), OrchestratorOrder::Ecs(order)) => it.carry_out(cx, view, order),
            (_, order) => unreachable!("{order:?} was planned for the other orchestrator"),
        }
    }

    /// A hook's handler begins to drain an instance, and is to be told of this moment.
    pub fn start_handlers_drain(&mut self, cx: &mut Cx, view: View<'_>, key: Key, hook: HookKey, until: Moment) {
        match self {
            Self::Kubernetes(it) => it.start_handlers_drain(cx, view, key, hook),
            Self::Ecs(it) => it.start_handlers_drain(cx, view, key, hook, until),
        }
    }

    /// It no longer waits, whether or not the drain is over.
    pub fn stop_handlers_drain(&mut self, cx: &mut Cx, view: View<'_>, key: Key, hook: HookKey) {
        match self {
            Self::Kubernetes(it) => it.stop_handlers_drain(cx, view, key, hook),
            Self::Ecs(it) => it.stop_handlers_drain(key, hook),
        }
    }

    pub fn fire(&mut self, cx: &mut Cx, view: View<'_>, timer: OrchestratorTimer) {
        match (self, timer) {
            (it, OrchestratorTimer::Cluster(timer)) => either!(it, it => it.fire_for_cluster(cx, view, timer)),
            (Self::Kubernetes(it), OrchestratorTimer::Kubernetes(timer)) => it.fire(cx, view, timer),
            (Self::Ecs(it), OrchestratorTimer::Ecs(timer)) => it.fire(cx, view, timer),
            (_, timer) => unreachable!("{timer:?} is the other orchestrator's"),
        }
    }

    /// Lets it see what a step has left. After any acts, it must be called again.
    pub fn review(&mut self, cx: &mut Cx, view: View<'_>) {
        either!(self, it => it.review(cx, view));
    }

    pub fn follow_settings(&mut self, cx: &mut Cx, view: View<'_>) {
        match self {
            Self::Kubernetes(it) => it.follow_settings(cx),
            Self::Ecs(it) => it.follow_settings(cx, view),
        }
    }

    /// The run's duration is over.
    pub fn stop(&mut self, cx: &mut Cx, view: View<'_>) {
        either!(self, it => it.stop(cx, view));
    }

    pub fn next_act(&mut self) -> Option<Act> {
        either!(self, it => it.next_act())
    }
}

/// What the other parts read.
impl Orchestrator {
    pub fn cluster(&self) -> &Cluster {
        either!(self, it => it.cluster())
    }

    /// Whether anything is left to follow after the run's duration: an instance or a replica that is going.
    pub fn has_anything_to_follow(&self, view: View<'_>) -> bool {
        view.fleet.totals().terminating > 0
            || either!(self, it => it.census()).has_machines_about_to_shut_down()
            || self.cluster().has_unsettled_replicas()
    }
}
