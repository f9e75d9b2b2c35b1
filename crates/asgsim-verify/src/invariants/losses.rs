//! Work is lost only when and where its cause applies.

use asgsim_engine::EventKind;
use asgsim_engine::event::{LossCause, Machine, TargetState};
use asgsim_scenario::Controller;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct LossesHaveCauses;

impl Invariant for LossesHaveCauses {
    fn name(&self) -> &'static str {
        "losses-have-causes"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let EventKind::WorkLost { instance, workload, cause, .. } = context.event else { return Ok(()) };
        // Requests are sent to a replica until it is missed, whatever has become of its instance by then.
        if let Some(controller) = context.view.cluster.as_ref().and_then(|cluster| cluster.served.get(workload)) {
            // Only an ECS service has a target group of its own.
            let applies = *cause != LossCause::Deregistration || matches!(controller, Controller::Ecs(_));
            ensure!(applies, "{instance}'s balancer cut off work of {workload}, on a replica");
            return Ok(());
        }
        let Some(member) = context.subject else {
            // One that was detached while shutting down, or under a Spot notice, still goes to its end.
            let is_reclaimed = *cause == LossCause::Spot && context.view.notices.contains_key(instance);
            // And one that is a node is still struck by its zone's outage.
            let is_struck = *cause == LossCause::Crash && context.view.cluster.is_some();
            ensure!(
                *cause == LossCause::Shutdown || is_reclaimed || is_struck,
                "{instance} lost work to {cause}, outside the group"
            );
            return Ok(());
        };
        let is_going = matches!(
            member.machine,
            Machine::ShuttingDown | Machine::Terminated | Machine::Stopping | Machine::Hibernating
        );
        let applies = match cause {
            LossCause::Deregistration => member.target == TargetState::Draining,
            LossCause::Crash => member.has_crashed,
            LossCause::Shutdown => is_going && !member.has_crashed,
            LossCause::Spot => is_going || member.has_crashed,
            // A new cause must be given its rule here, and fails until it is.
            _ => false,
        };
        let (machine, target) = (member.machine, member.target);
        ensure!(
            applies,
            "{instance} lost work of {workload} to {cause}, with its machine {machine} and its target {target}"
        );
        Ok(())
    }
}
