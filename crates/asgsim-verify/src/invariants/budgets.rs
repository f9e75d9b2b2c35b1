//! No eviction goes beyond a disruption budget.

use asgsim_engine::EventKind;
use asgsim_engine::event::{ReplicaState, StopCause};
use asgsim_scenario::{PodCount, UnhealthyPodEvictionPolicy};

use super::{EventContext, Invariant, Verdict, ensure};
use crate::cluster::Budget;

#[derive(Clone)]
pub(super) struct BudgetsHold;

impl Invariant for BudgetsHold {
    fn name(&self) -> &'static str {
        "budgets-hold"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let (EventKind::Replica(change), Some(cluster)) = (context.event, &context.view.cluster) else { return Ok(()) };
        let Some(app) = cluster.apps.get(&change.app).filter(|_| change.cause == Some(StopCause::Eviction)) else {
            return Ok(());
        };
        let (replica, is_ready) = (&change.replica, change.from == Some(ReplicaState::Ready));
        ensure!(app.budgets.len() < 2, "{replica} was evicted, though {} budgets cover it", app.budgets.len());
        let Some(budget) = app.budgets.first().map(|index| &cluster.budgets[*index]) else { return Ok(()) };
        if !is_ready && budget.settings.unhealthy_pod_eviction_policy == UnhealthyPodEvictionPolicy::AlwaysAllow {
            return Ok(());
        }
        let (name, healthy) = (&budget.settings.name, budget.most_healthy(context.t));
        let needed =
            needed_by(budget).ok_or_else(|| format!("{replica} was evicted, though budget {name} has no scale"))?;
        ensure!(
            u64::from(healthy) >= (needed + u64::from(is_ready)).max(1),
            "{replica} was evicted with {healthy} healthy, of which budget {name} needs {needed}"
        );
        Ok(())
    }
}

/// This is worked out again from the budget's settings, so that it can disagree with the engine.
fn needed_by(budget: &Budget) -> Option<u64> {
    let scale = u64::from(budget.scale);
    let of_scale = |count| match count {
        PodCount::Pods(pods) => u64::from(pods),
        PodCount::Percent(percent) => (scale * u64::from(percent)).div_ceil(100),
    };
    match (budget.settings.min_available, budget.settings.max_unavailable) {
        (Some(PodCount::Pods(pods)), _) => Some(pods.into()),
        _ if budget.has_unscalable || scale == 0 => None,
        (Some(share), _) => Some(of_scale(share)),
        (None, unavailable) => Some(scale.saturating_sub(of_scale(unavailable?))),
    }
}
