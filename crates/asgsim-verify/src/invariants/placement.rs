//! A group launches only in a zone that is one of its own, and is up.

use std::collections::BTreeMap;

use asgsim_engine::EventKind;
use asgsim_engine::event::StateChange;
use asgsim_scenario::{Time, Zone};

use super::{EventContext, Invariant, Verdict, ensure};

#[derive(Clone, Default)]
pub(super) struct LaunchesInWorkingZones {
    down_until: BTreeMap<Zone, Time>,
}

impl Invariant for LaunchesInWorkingZones {
    fn name(&self) -> &'static str {
        "launches-in-working-zones"
    }

    fn check(&mut self, context: &EventContext<'_>) -> Verdict {
        if let EventKind::Outage { zone, until } = context.event {
            self.down_until.insert(zone.clone(), *until);
        }
        let launch = context.launch().map(|(change, _)| change).or_else(|| context.launch_into_pool());
        let Some(StateChange { instance, zone, .. }) = launch else { return Ok(()) };
        let is_listed = context.view.settings.as_ref().is_some_and(|it| it.availability_zones.contains(zone));
        ensure!(is_listed, "{instance} launched in {zone}, which is not one of the group's zones");
        let is_up = self.down_until.get(zone).is_none_or(|until| context.t >= *until);
        ensure!(is_up, "{instance} launched in {zone}, which is down");
        Ok(())
    }
}
