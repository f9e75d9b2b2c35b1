//! A Spot machine is reclaimed when its notice runs out: no sooner, and no later whatever holds it.

use std::collections::VecDeque;

use asgsim_engine::event::{Machine, RunPhase, SpotPhase};
use asgsim_engine::{ById, EventKind};
use asgsim_scenario::{InstanceId, Market, Time};

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct SpotNoticeHolds {
    /// Notices are all of one length, so they run out in the order that they were given.
    due: VecDeque<(Time, InstanceId)>,
    /// The machines under notice that still run.
    running: ById<()>,
}

impl Invariant for SpotNoticeHolds {
    fn name(&self) -> &'static str {
        "spot-notice-holds"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        while let Some((due, id)) =
            self.due.pop_front_if(|(due, _)| *due < context.t || context.begins(RunPhase::Finished))
        {
            ensure!(self.running.swap_remove(&id).is_none(), "{id} still runs, though its notice ran out at {due}");
        }
        match context.event {
            EventKind::Spot { instance, phase: SpotPhase::Reclaimed } => {
                let is_due = context.view.notices.get(instance) == Some(&context.t);
                ensure!(is_due, "{instance} was reclaimed, though no notice ran out");
            }
            EventKind::Spot { instance, phase } => {
                if *phase == SpotPhase::Notice {
                    self.due.push_back((context.t + context.view.rules().spot_notice, instance.clone()));
                    self.running.insert(instance.clone(), ());
                }
                let is_spot = context.subject.is_none_or(|member| member.market == Market::Spot);
                ensure!(is_spot, "{instance} got a Spot {phase}, though it is On-Demand");
            }
            EventKind::Machine { instance, to } if *to != Machine::Running => _ = self.running.swap_remove(instance),
            _ => {}
        }
        Ok(())
    }
}
