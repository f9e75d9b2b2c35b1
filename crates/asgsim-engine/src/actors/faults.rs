//! Faults that strike each instance, or each zone, at random.

use asgsim_kernel::{Seed, Span, TimerId};
use asgsim_scenario::{Command, Fault, FaultKind, Target};
use slotmap::SecondaryMap;
use thin_vec::ThinVec;

use super::View;
use crate::act::Act;
use crate::cx::Cx;
use crate::instances::Fleet;
use crate::keys::{Key, ZoneKey};
use crate::notice::Change;
use crate::order::Caller;
use crate::settings::Settings;
use crate::timer::{ActorTimer, FaultTimer};

/// The scenario's random faults, by what they strike. A timer names one by its index in its list.
#[derive(Clone)]
pub(super) struct Faults {
    of_instances: Vec<Fault>,
    of_zones: Vec<Fault>,
    /// The next strike of each fault, on every machine that is running in the group.
    timers: SecondaryMap<Key, ThinVec<TimerId>>,
}

impl Faults {
    pub fn new(listed: &[Fault]) -> Self {
        let (of_zones, of_instances) = listed.iter().cloned().partition(|fault| fault.kind == FaultKind::ZoneOutage);
        Self { of_instances, of_zones, timers: SecondaryMap::new() }
    }

    pub fn per_instance(&self) -> usize {
        self.of_instances.len()
    }

    /// Plans the first outage of each zone.
    pub fn start(&self, cx: &mut Cx, settings: &Settings) {
        for (index, fault) in (0..).zip(&self.of_zones) {
            let named = fault.zone.as_ref().map(|zone| settings.find_zone(zone).expect("the settings know every zone"));
            let zones = if named.is_some() { named.as_slice() } else { settings.enabled_zones() };
            zones.iter().for_each(|zone| self.plan_outage(cx, settings, *zone, index, 0));
        }
    }

    #[inline]
    pub fn hear(&mut self, cx: &mut Cx, fleet: &Fleet, key: Key, change: &Change) {
        match change {
            Change::MachineRunning if !self.of_instances.is_empty() => {
                let indices = 0..self.of_instances.len() as u32;
                let timers = indices.map(|index| self.plan_strike(cx, fleet, key, index, 0)).collect();
                let earlier = self.timers.insert(key, timers);
                debug_assert!(earlier.is_none(), "a machine is exposed to each fault once");
            }
            Change::MachineDown | Change::Departed(_) => {
                self.timers.remove(key).into_iter().flatten().for_each(|timer| cx.cancel(Some(timer)));
            }
            _ => {}
        }
    }

    /// Plans the next strike, and returns this one.
    pub fn fire(&mut self, cx: &mut Cx, view: View<'_>, timer: FaultTimer) -> Act {
        match timer {
            FaultTimer::Instance { key, index, strikes } => {
                self.timers[key][index as usize] = self.plan_strike(cx, view.fleet, key, index, strikes + 1);
                let id = &view.fleet[key].id;
                let fault = &self.of_instances[index as usize];
                let command = fault.on_instance(Target::Id(id.clone())).expect("outages are in the other list");
                Act::Call(Some(key), command, Caller::Fault(Some(id.clone())))
            }
            FaultTimer::Zone { zone, index, strikes } => {
                self.plan_outage(cx, view.settings, zone, index, strikes + 1);
                let lasts = self.of_zones[index as usize].lasts.unwrap_or_default();
                Act::Call(
                    None,
                    Command::ZoneOutage { zone: view.settings.zone(zone).clone(), lasts },
                    Caller::Fault(None),
                )
            }
        }
    }

    fn plan_strike(&self, cx: &mut Cx, fleet: &Fleet, key: Key, index: u32, strikes: u32) -> TimerId {
        let delay = gap(cx, &self.of_instances, index, fleet[key].seed(), strikes);
        cx.set_timer_after(delay, ActorTimer::Fault(FaultTimer::Instance { key, index, strikes }))
    }

    fn plan_outage(&self, cx: &mut Cx, settings: &Settings, zone: ZoneKey, index: u32, strikes: u32) {
        let subject = cx.seed().named("outage").named(settings.zone(zone).as_str());
        let delay = gap(cx, &self.of_zones, index, subject, strikes);
        cx.set_timer_after(delay, ActorTimer::Fault(FaultTimer::Zone { zone, index, strikes }));
    }
}

/// The time to a fault's next strike on one subject. Faults of other kinds do not shift it.
fn gap(cx: &Cx, faults: &[Fault], index: u32, subject: Seed, strikes: u32) -> Span {
    let (earlier, fault) = (&faults[..index as usize], &faults[index as usize]);
    let earlier_of_its_kind = earlier.iter().filter(|other| other.kind == fault.kind).count();
    let seed = subject.named(fault.kind.as_str()).numbered(earlier_of_its_kind as u64).numbered(strikes.into());
    Span::from_secs_f64(fault.every.as_secs_f64() * cx.dice().exponential(seed)).ceil_to(Span::from_millis(1))
}
