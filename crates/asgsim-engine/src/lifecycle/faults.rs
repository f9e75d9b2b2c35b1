//! Faults that strike each instance, or each zone, at random.

use asgsim_kernel::{Seed, Span, TimerId};
use asgsim_scenario::{Command, Fault, FaultKind, Target};

use crate::Engine;
use crate::event::EventKind;
use crate::fleet::{Key, ZoneKey};
use crate::timer::{InstanceTimer, Timer};

/// The scenario's random faults, by what they strike. A timer names one by its index in its list.
pub(crate) struct Faults {
    of_instances: Vec<Fault>,
    of_zones: Vec<Fault>,
}

impl Faults {
    /// How many faults strike instances. Each keeps a timer for every instance.
    pub fn count_of_instance_faults(&self) -> usize {
        self.of_instances.len()
    }

    pub fn new(listed: &[Fault]) -> Self {
        let (of_zones, of_instances) = listed.iter().cloned().partition(|fault| fault.kind == FaultKind::ZoneOutage);
        Self { of_instances, of_zones }
    }
}

/// The time to a fault's next strike on one subject. Faults of other kinds do not shift it.
fn gap(faults: &[Fault], index: usize, subject: Seed, strikes: u32) -> Span {
    let fault = &faults[index];
    let twins_before = faults[..index].iter().filter(|other| other.kind == fault.kind).count();
    let seed = subject.named(fault.kind.as_str()).numbered(twins_before as u64).numbered(strikes.into());
    Span::from_secs_f64(fault.every.as_secs_f64() * seed.stream().exponential()).ceil_to(Span::from_millis(1))
}

impl Engine {
    /// Exposes a machine that has begun to run in the group to every random fault.
    pub(crate) fn expose_to_faults(&mut self, key: Key) {
        self.spare_from_faults(key);
        let indices = 0..self.faults.of_instances.len();
        self.fleet[key].fault_timers = indices.map(|index| self.plan_fault(key, index, 0)).collect();
    }

    pub(crate) fn spare_from_faults(&mut self, key: Key) {
        std::mem::take(&mut self.fleet[key].fault_timers).into_iter().for_each(|timer| self.timers.cancel(Some(timer)));
    }

    fn plan_fault(&mut self, key: Key, index: usize, strikes: u32) -> TimerId {
        let delay = gap(&self.faults.of_instances, index, self.fleet[key].seed, strikes);
        self.after(delay, key, InstanceTimer::Fault { index, strikes })
    }

    /// A fault that finds nothing to break passes unannounced.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub(crate) fn strike(&mut self, key: Key, index: usize, strikes: u32) {
        self.fleet[key].fault_timers[index] = self.plan_fault(key, index, strikes + 1);
        let (instance_id, Fault { kind, lasts, .. }) =
            (Target::Id(self.fleet[key].id()), &self.faults.of_instances[index]);
        let command = match kind {
            FaultKind::CrashInstance => Command::CrashInstance { instance_id },
            FaultKind::ImpairInstance => Command::ImpairInstance { instance_id, lasts: *lasts },
            FaultKind::FailApp => Command::FailApp { instance_id, lasts: *lasts },
            FaultKind::SpotInterruption => Command::SpotInterruption { instance_id },
            FaultKind::RebalanceRecommendation => Command::RebalanceRecommendation { instance_id },
            FaultKind::ZoneOutage => unreachable!("an outage strikes zones"),
            _ => unreachable!("this fault kind is not handled"),
        };
        self.attempt(&command, EventKind::Fault { fault: command.name(), instance: Some(self.fleet[key].id()) });
    }

    pub(crate) fn expose_zones_to_faults(&mut self) {
        for index in 0..self.faults.of_zones.len() {
            let named = self.faults.of_zones[index].zone.as_ref().map(|zone| vec![self.fleet.zone_key(zone)]);
            named.unwrap_or_else(|| self.zones.clone()).into_iter().for_each(|zone| self.plan_outage(index, zone, 0));
        }
    }

    fn plan_outage(&mut self, index: usize, zone: ZoneKey, strikes: u32) {
        let subject = self.seed.named("outage").named(self.fleet.zone(zone).as_str());
        self.set_timer(
            self.now + gap(&self.faults.of_zones, index, subject, strikes),
            Timer::Outage { index, zone, strikes },
        );
    }

    pub(crate) fn strike_zone(&mut self, index: usize, zone: ZoneKey, strikes: u32) {
        self.plan_outage(index, zone, strikes + 1);
        self.emit(EventKind::Fault { fault: FaultKind::ZoneOutage.as_str(), instance: None });
        self.begin_outage(zone, self.faults.of_zones[index].lasts.unwrap_or_default());
    }
}
