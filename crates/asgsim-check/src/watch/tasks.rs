//! Why an ECS task dies with its instance, and why a drain cannot finish.

use asgsim_engine::Engine;
use asgsim_engine::event::*;
use asgsim_scenario::*;

use super::drain_progress::DrainProgress;
use super::losses::{Release, skipping_hooks, taken_back};
use super::replicas::{LONG_WAIT, held};
use super::{Harms, History};
use crate::hazard::Hazard;
use crate::way::{NodeLoss, Way};

/// What the judging of an ECS cluster draws on.
#[derive(Clone, Copy)]
pub(super) struct Judge<'a> {
    pub ecs: &'a Ecs,
    pub given: &'a Scenario,
    pub engine: &'a Engine,
    pub drains: &'a DrainProgress,
}

impl Judge<'_> {
    /// A drain that is cut short is judged by the tasks that die. One that no machine's end cuts short is judged here.
    pub fn drain(self, DrainChange { instance, phase, held_by, .. }: &DrainChange, way: &Way, harms: &mut Harms) {
        let Some(hold @ Hold::Service { service, lasted, reason }) = held_by else { return };
        // The probe's own call brings no new instance, so it says nothing of the room that a real departure would find.
        let speaks_of_room = *way != Way::Node(NodeLoss::Drain) && *lasted >= LONG_WAIT && !self.drains.was_cut_off();
        let account = || format!("The drain of {instance} cannot finish: {hold}.");
        match (phase, reason) {
            (DrainPhase::Unfinished, HoldReason::NeedsAll) => harms.add(Hazard::CannotDrain(service.clone()), account),
            (DrainPhase::Unfinished, HoldReason::NoRoom) if speaks_of_room => {
                harms.add(Hazard::NoRoom, || format!("{} {}", account(), self.why_no_room(service)));
            }
            _ => {}
        }
    }

    /// Why a machine went down with a task of `service` on it, as a hazard and in sentences. There is none if the end of
    /// the run may be all that kept its replacement from finding room.
    pub fn kill(self, service: &Service, history: &History) -> Option<(Hazard, String)> {
        let hold = history.drain.as_ref().and_then(Holds::worst);
        let held = held(hold.as_ref());
        let lacks_room = match &hold {
            Some(Hold::Service { service, reason: HoldReason::NeedsAll, .. }) => {
                return Some((Hazard::CannotDrain(service.clone()), held.trim_start().into()));
            }
            Some(Hold::Service { reason: HoldReason::NoRoom, .. }) if self.drains.was_cut_off() => return None,
            Some(Hold::Service { service, reason: HoldReason::NoRoom, .. }) => Some(service),
            _ => None,
        };
        if history.is_reclaimed {
            return Some(self.reclaimed(service, history, &held));
        }
        if lacks_room.is_some() && history.departure.is_some_and(|(_, cause)| cause == Some(Cause::GroupDeleted)) {
            let reason = "The group is being deleted, so no instance is left for it. Scale the services to 0 first.";
            return Some((Hazard::NoRoom, format!("{} {reason}", held.trim_start())));
        }
        let (hook, ending) = match history.release.clone().expect("its machine is down") {
            Release::Bypass => return Some(skipping_hooks()),
            Release::Hook(hook, ending) if self.has_drainer() => (hook, ending),
            Release::NoHook | Release::Hook(..) => return Some((Hazard::NoNodeDrainer, self.why_undrained())),
        };
        Some(match (lacks_room, self.trusting_hook(history)) {
            (Some(service), _) => (Hazard::NoRoom, format!("{ending}{held} {}", self.why_no_room(service))),
            (None, Some(hook)) => {
                let reason = format!(
                    "The handler of hook {hook} completes it once no task is RUNNING, which is before they have \
                     stopped."
                );
                (Hazard::TrustsRunningCount(hook.clone()), reason)
            }
            (None, None) if history.drain.is_none() => {
                (Hazard::DrainOutlastsHook(hook), ending + " The instance was not DRAINING by then.")
            }
            (None, None) => (Hazard::DrainOutlastsHook(hook), ending + &held),
        })
    }

    fn reclaimed(self, service: &Service, history: &History, held: &str) -> (Hazard, String) {
        let (taken_back, notice) = (taken_back(self.given), self.given.provider.rules().spot_notice);
        match service.deregistration_delay.filter(|delay| *delay >= notice) {
            _ if history.drain.is_none() => {
                (Hazard::NoSpotDrainer, format!("{taken_back} Nothing drains the instance meanwhile."))
            }
            Some(delay) => {
                let reason = format!(
                    "{taken_back} Service {} has a deregistration delay of {delay}, and SIGTERM comes only after that, so \
                     the task gets none.",
                    service.name
                );
                (Hazard::DeregistrationOutlastsSpot, reason)
            }
            None => (Hazard::DrainOutlastsSpot, taken_back + held),
        }
    }

    fn has_drainer(self) -> bool {
        let is_terminating = |hook: &&Hook| hook.transition == Transition::Terminating;
        self.engine.lifecycle_hooks().filter(is_terminating).any(|it| Orchestrator::Ecs(self.ecs).is_drained_for(it))
    }

    /// A hook that its handler completed on the running count, unless some hook's result cut the others short.
    fn trusting_hook(self, history: &History) -> Option<&Name> {
        let ended_by = |by| history.waits.iter().filter(move |wait| wait.ending.is_some_and(|ending| ending.by == by));
        let trusts = |name: &&Name| {
            let handler = self.engine.lifecycle_hooks().find(|it| it.name == **name).and_then(|it| it.handler.as_ref());
            handler.is_some_and(|it| it.completes_after == Completion::When(Moment::NoRunningTasks))
        };
        let hook = ended_by(EndedBy::Handler).map(|wait| &wait.hook).find(trusts);
        hook.filter(|_| ended_by(EndedBy::Cancelled).next().is_none())
    }

    fn why_undrained(self) -> String {
        let cause = match &self.ecs.capacity_provider {
            None => "The group has no capacity provider",
            Some(_) if self.ecs.manages_draining() => "The hook of managed draining has been deleted",
            Some(_) => "Managed draining is DISABLED",
        };
        format!(
            "{cause}, and no hook's handler drains an instance before the group terminates it. So its tasks are not \
             deregistered, get no SIGTERM from ECS, and are replaced only once ECS notices that the instance is gone."
        )
    }

    /// What keeps the group from bringing room for a task of this service, as a sentence.
    fn why_no_room(self, name: &Name) -> String {
        let service = self.ecs.services.iter().find(|it| it.name == *name).expect("a probe adds no service");
        let (group, daemons) = (self.engine.group(), self.ecs.services.iter().filter(|it| it.is_daemon()));
        let requested = daemons.chain([service]).fold(Requested::default(), |sum, it| sum.and(it.requests()));
        let (smallest, _) = Orchestrator::Ecs(self.ecs).smallest_and_largest(group);
        let why = match self.ecs.managed_scaling() {
            _ if requested.excess_over(smallest, Words::ECS).is_some() => {
                "Such a task is too large for the smallest type that the group launches."
            }
            None => "The group has no managed scaling, so a task that waits causes no scale-out.",
            Some(_) if service.launch_type.is_some() => {
                "The service has a `launch_type`, so its tasks never make managed scaling add an instance."
            }
            Some(_) if group.desired_capacity >= group.max_size => {
                "The group is at its `max_size`, so managed scaling can add no instance."
            }
            Some(_) => "Managed scaling has not brought an instance in time.",
        };
        let apart = " Its `distinctInstance` constraint also rules out each instance that has one of its tasks.";
        format!("{why}{}", if service.needs_distinct_instances() { apart } else { "" })
    }
}
