//! A replacement terminates only above its floor, and launches ahead only below its ceiling.
//!
//! Events do not tell when a refresh's warmup ends, so every healthy instance in service is taken to be ready. Nor do
//! they tell which instance a band was widened for, so it is taken to be the heaviest.

use asgsim_engine::event::Cause;
use asgsim_scenario::{Process, Provider};

use super::{EventContext, Invariant, Verdict, ensure};
use crate::view::View;

#[derive(Clone, Default)]
pub(super) struct HealthyBand;

impl Invariant for HealthyBand {
    fn name(&self) -> &'static str {
        "healthy-band"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        let view = context.view;
        if let Some((change, cause)) = context.launch()
            && let Some(Band { ceiling, .. }) = band(view, cause)
        {
            let (id, capacity) = (&change.instance, view.capacity());
            ensure!(capacity < ceiling, "{id} launched for {cause} with {capacity} there, and a ceiling of {ceiling}");
        }
        if let Some((id, member, cause)) = context.departure()
            && let Some(Band { floor, .. }) = band(view, cause)
        {
            let is_under_notice = cause == Cause::CapacityRebalance && view.notices.contains_key(id);
            let gives = u64::from(member.serving(view.rules()));
            let left = view.serving() - gives;
            ensure!(
                is_under_notice || gives == 0 || left >= floor,
                "{id} left for {cause}, leaving {left} under a floor of {floor}"
            );
        }
        Ok(())
    }
}

struct Band {
    floor: u64,
    ceiling: u64,
}

fn band(view: &View, cause: Cause) -> Option<Band> {
    let (settings, rules) = (view.settings.as_ref()?, view.rules());
    let (desired, max_size, one) = (u64::from(view.desired), u64::from(settings.max_size), u64::from(view.heaviest));
    let between = |min: u32, max: u32| {
        let floor = (desired * u64::from(min)).div_ceil(100);
        Band { floor, ceiling: (desired * u64::from(max) / 100).max(floor + one) }
    };
    let launching_first =
        |allowance: u64| Band { floor: desired, ceiling: max_size.saturating_add(allowance.max(one)) };
    let own = match cause {
        Cause::InstanceRefresh => {
            let refresh = view.refresh?;
            let band = between(refresh.min_healthy_percentage, refresh.max_healthy_percentage);
            // With no room above, one instance may go first whatever the floor.
            let most = if refresh.max_healthy_percentage == 100 { desired.saturating_sub(one) } else { desired };
            return Some(Band { floor: band.floor.min(most), ..band });
        }
        Cause::ZoneRebalance => launching_first((rules.rebalance_allowance)(max_size)),
        Cause::CapacityRebalance => launching_first((rules.spot_allowance)(desired)),
        Cause::MaxLifetime | Cause::Unhealthy => {
            Band { floor: desired.saturating_sub((desired / 10).max(one)), ceiling: desired }
        }
        _ => return None,
    };
    // With no maintenance policy, unhealthy instances that the group will not replace lower the floor.
    let keeps_some = view.suspended(&[Process::ReplaceUnhealthy]).is_some() || settings.provider == Provider::Alibaba;
    let own = Band { floor: own.floor.saturating_sub(if keeps_some { view.unhealthy() } else { 0 }), ..own };
    let policy = settings.instance_maintenance_policy;
    Some(
        policy.map_or(own, |it| {
            between(it.min_healthy_percentage.unsigned_abs(), it.max_healthy_percentage.unsigned_abs())
        }),
    )
}
