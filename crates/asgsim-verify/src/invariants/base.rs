//! Neither a scale-in nor a zone rebalance takes the On-Demand base while it has another way.

use asgsim_engine::event::Cause;
use asgsim_scenario::{Market, Time};

use super::{EventContext, Invariant, Verdict, ensure};
use crate::view::View;

#[derive(Clone, Default)]
pub(super) struct BaseHolds {
    /// The last instant at which a zone rebalance found the group at its ceiling. Every instance that it removes at
    /// that instant counts as removed at the ceiling.
    at_ceiling: Option<Time>,
}

impl Invariant for BaseHolds {
    fn name(&self) -> &'static str {
        "base-holds"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let (view, Some((id, member, cause))) = (context.view, context.departure()) else { return Ok(()) };
        let had_another_way = match cause {
            Cause::ScaleIn => {
                let was_free =
                    view.last_pick.as_ref().is_some_and(|pick| !pick.among_some) && !view.has_custom_policy();
                was_free && view.offers(Market::Spot, u64::MAX)
            }
            // Below its ceiling, it could have launched On-Demand first.
            Cause::ZoneRebalance => {
                if view.capacity() >= least_ceiling(view) {
                    self.at_ceiling = Some(context.t);
                }
                self.at_ceiling != Some(context.t) && !view.lacks_base(0)
            }
            _ => false,
        };
        ensure!(
            !(had_another_way && member.market == Market::OnDemand && view.lacks_base(member.weight)),
            "{id} left for {cause}, though it was a part of the On-Demand base"
        );
        ensure!(
            !(cause == Cause::ZoneRebalance
                && member.market == Market::OnDemand
                && view.base_is_pending(member.weight)),
            "{id} left for {cause} before the instance that takes over its part of the On-Demand base was in service"
        );
        Ok(())
    }
}

/// Events do not tell by which instance's weight a band was widened, so this takes it to be one unit.
fn least_ceiling(view: &View) -> u64 {
    let Some(settings) = &view.settings else { return 0 };
    match settings.instance_maintenance_policy {
        Some(policy) => u64::from(view.desired) * u64::from(policy.max_healthy_percentage.unsigned_abs()) / 100,
        None => u64::from(settings.max_size) + (view.rules().rebalance_allowance)(settings.max_size.into()).max(1),
    }
}
