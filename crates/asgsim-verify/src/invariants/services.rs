//! A drain never stops an ECS service's task below its floor, and no task is started above its ceiling. Both are worked
//! out again from the percentages, so that they can disagree with the engine.

use asgsim_engine::event::{AppChange, NodeState, ReplicaChange, ReplicaEnd, ReplicaState, StopCause};
use asgsim_engine::{ById, EventKind};
use asgsim_scenario::Name;
use indexmap::IndexMap;

use super::{EventContext, Invariant, Verdict, ensure};
use crate::cluster::App;

/// The task that an event is about, its service just before, and that service's floor and ceiling.
fn task_of_service<'a>(context: &EventContext<'a>) -> Option<(&'a ReplicaChange, &'a App, [u64; 2])> {
    let EventKind::Replica(change) = context.event else { return None };
    let service = context.view.cluster.as_ref()?.apps.get(&change.app)?;
    let AppChange { replicas, bounds, .. } = service.latest;
    let (desired, percents) = (u64::from(replicas), bounds?.deployment_configuration);
    let floor = (desired * u64::from(percents.minimum_healthy_percent)).div_ceil(100);
    Some((change, service, [floor, desired * u64::from(percents.maximum_percent) / 100]))
}

#[derive(Clone, Default)]
pub(super) struct FloorHolds {
    /// The healthy tasks that died with each instance, which ECS counts until it has missed that instance.
    unmissed_on: ById<Vec<Name>>,
    unmissed_of: IndexMap<Name, u64>,
}

impl Invariant for FloorHolds {
    fn name(&self) -> &'static str {
        "floor-holds"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        if let EventKind::Node(change) = context.event
            && change.to == NodeState::Lost
        {
            let missed = self.unmissed_on.swap_remove(&change.instance).unwrap_or_default();
            missed.iter().for_each(|service| self.unmissed_of[service] -= 1);
        }
        let Some((change, service, [floor, _])) = task_of_service(context) else { return Ok(()) };
        let (Some(ReplicaState::Ready), Some(instance)) = (change.from, &change.instance) else { return Ok(()) };
        if change.by == Some(ReplicaEnd::Machine) {
            self.unmissed_on.entry(instance.clone()).or_default().push(change.app.clone());
            *self.unmissed_of.entry(change.app.clone()).or_default() += 1;
        } else if change.cause == Some(StopCause::Eviction) {
            let healthy = u64::from(service.all_ready()) + self.unmissed_of.get(&change.app).unwrap_or(&0);
            ensure!(
                healthy > floor,
                "a drain stopped {} with {healthy} healthy, and a floor of {floor}",
                change.replica
            );
        }
        Ok(())
    }
}

#[derive(Clone)]
pub(super) struct CeilingHolds;

impl Invariant for CeilingHolds {
    fn name(&self) -> &'static str {
        "ceiling-holds"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        if let Some((change, service, [_, ceiling])) = task_of_service(context).filter(|(it, ..)| it.from.is_none()) {
            let tasks = u64::from(service.existing + service.latest.ready_elsewhere);
            ensure!(
                tasks < ceiling,
                "{} was started beside {tasks} tasks, with a ceiling of {ceiling}",
                change.replica
            );
        }
        Ok(())
    }
}
