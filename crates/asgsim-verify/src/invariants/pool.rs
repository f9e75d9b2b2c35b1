//! A warm pool is filled only while it is short and trimmed only while it is over, and a launch prefers it.

use asgsim_engine::EventKind;
use asgsim_engine::event::{Cause, RolloutKind, StateChange};
use asgsim_scenario::State;

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct PoolHolds;

impl Invariant for PoolHolds {
    fn name(&self) -> &'static str {
        "pool-holds"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let view = context.view;
        let EventKind::State(StateChange { instance, from, to, cause: Some(cause), zone, .. }) = context.event else {
            return Ok(());
        };
        let (size, rollout) = (u64::from(view.pool_size), view.rollout.as_ref().map(|rollout| rollout.kind));
        match (from, to) {
            _ if view.phase.is_none() => {}
            (None, State::WarmedPending) => {
                // A refresh may launch ahead in the pool too: up to as many again, and at least one.
                let most = if rollout == Some(RolloutKind::InstanceRefresh) { 2 * size + 1 } else { size };
                ensure!(view.pooled() < most, "{instance} launched into a pool that has {} of {size}", view.pooled());
            }
            (Some(_), State::WarmedTerminating) if *cause == Cause::WarmPool => {
                let is_stranded = view.settings.as_ref().is_some_and(|it| !it.availability_zones.contains(zone));
                ensure!(
                    is_stranded || view.warm() > size,
                    "{instance} was trimmed from a pool with {} of {size}",
                    view.warm()
                );
            }
            // No event says which pooled instances a rollout holds back as outdated.
            (None, State::Pending) if *cause != Cause::Attached && rollout.is_none() => {
                let has_one = view.zones().iter().any(|it| it.name == *zone && it.warm_and_healthy > 0);
                ensure!(!has_one, "{instance} started cold in {zone}, where the pool had an instance ready");
            }
            _ => {}
        }
        Ok(())
    }
}
