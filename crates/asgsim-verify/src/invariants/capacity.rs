//! A group scales out only while it is short, of capacity or of its On-Demand base, and a scale-in never leaves it short.

use asgsim_engine::EventKind;
use asgsim_engine::event::{Cause, StateChange};
use asgsim_scenario::Market;

use super::{EventContext, Invariant, Verdict, ensure};
use crate::view::View;

#[derive(Clone, Default)]
pub(super) struct ScalesTowardDesired;

impl Invariant for ScalesTowardDesired {
    fn name(&self) -> &'static str {
        "scales-toward-desired"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let (view, desired) = (context.view, context.view.desired);
        if let EventKind::State(StateChange { instance, cause: Some(Cause::ScaleOut), market, .. }) = context.event {
            let capacity = view.capacity();
            let is_short = capacity < desired.into() || *market == Market::OnDemand && view.lacks_base(0);
            ensure!(is_short, "{instance} launched with {capacity} of {desired} already there");
        }
        if let Some((id, member)) = context.scale_in() {
            let (left, least) = (view.capacity().saturating_sub(member.weight.into()), least_after_scale_in(view));
            ensure!(left >= least, "a scale-in took {id}, which leaves less than {least}");
        }
        Ok(())
    }
}

/// A changed split between the markets is met by scale-ins, which a maintenance policy lets go before their launches.
fn least_after_scale_in(view: &View) -> u64 {
    let by_market = view.last_pick.as_ref().is_some_and(|pick| pick.by_market);
    let policy = view.settings.as_ref().and_then(|settings| settings.instance_maintenance_policy).filter(|_| by_market);
    let percent = policy.and_then(|policy| u64::try_from(policy.min_healthy_percentage).ok()).unwrap_or(100);
    (u64::from(view.desired) * percent).div_ceil(100)
}
