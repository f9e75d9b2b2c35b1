//! Changes to the group's settings and its desired capacity.

use asgsim_scenario::{Group, Name, Process};

use crate::Engine;
use crate::event::{DesiredCause, EventKind, GroupSettings, Policy};

impl Engine {
    pub(crate) fn desired(&self) -> u64 {
        self.group.desired_capacity.into()
    }

    pub(crate) fn set_desired(&mut self, to: u32, cause: DesiredCause, by: Option<&Name>) {
        if to != self.group.desired_capacity {
            tracing::info!(from = self.group.desired_capacity, to, %cause, "desired capacity changes");
            if to < self.group.desired_capacity {
                self.control.overweight.cap(0);
            }
            self.group.desired_capacity = to;
            self.control.reported_obstacle = None;
            self.emit(EventKind::Desired { to, cause, by: by.cloned() });
            self.review_refused_workers();
        }
    }

    /// Takes on new settings, which have been checked.
    pub(crate) fn adopt(&mut self, mut settings: Group, cause: DesiredCause, by: Option<&Name>) {
        let desired = std::mem::replace(&mut settings.desired_capacity, self.group.desired_capacity);
        let announced = self.settings();
        let old = std::mem::replace(&mut self.group, settings);
        self.versions.note(self.group.launch_source().as_ref());
        self.zones = self.group.availability_zones.iter().map(|zone| self.fleet.zone_key(zone)).collect();
        if self.settings() != announced {
            self.announce_settings();
            self.review_refused_workers();
        }
        self.set_desired(desired, cause, by);

        if old.instance_types() != self.group.instance_types() {
            self.reweigh();
        }
        if old.purchase_split() != self.group.purchase_split() {
            self.control.rebalance.note_new_split();
        }
        let launches = |group: &Group| {
            (
                group.suspends(Process::Launch),
                group.availability_zones.clone(),
                group.launch_source(),
                self.dialect.zone_choice(group),
                group.purchase_split(),
                self.dialect.makes_up_for_spot(group),
            )
        };
        if launches(&old) != launches(&self.group) || old.instance_types() != self.group.instance_types() {
            self.forget_launch_failures();
        }
        if old.max_instance_lifetime != self.group.max_instance_lifetime {
            self.fleet.keys_where(|_, _| true).into_iter().for_each(|key| self.review_lifetime(key));
        }
        let checks = |group: &Group| {
            (group.suspends(Process::HealthCheck), group.health_check_type.clone(), group.health_check_grace_period)
        };
        if checks(&old) != checks(&self.group) {
            self.review_everyones_health();
        }
    }

    /// New weights apply to running instances. A type that is no longer listed keeps its last weight.
    pub(super) fn reweigh(&mut self) {
        for key in self.fleet.keys_where(|_, _| true) {
            let listed = self.group.listed_type(self.fleet[key].spec.instance_type.as_ref());
            let weight = listed.map(|listed| listed.weighted_capacity.unwrap_or(1));
            if let Some(to) = weight.filter(|weight| *weight != self.fleet.status(key).weight) {
                self.fleet.update(key, |status| status.weight = to);
                self.emit(EventKind::Weight { instance: self.fleet[key].id(), to });
            }
        }
    }

    pub(super) fn announce_settings(&mut self) {
        self.emit(EventKind::Group(Box::new(self.settings())));
    }

    fn settings(&self) -> GroupSettings {
        GroupSettings {
            provider: self.provider,
            min_size: self.group.min_size,
            max_size: self.group.max_size,
            availability_zones: self.group.availability_zones.clone(),
            launches_from: self.group.launch_source(),
            policies: Policy::of_group(&self.group, self.provider),
            balances_zones: self.dialect.balances_zones(&self.group),
            instance_maintenance_policy: self
                .group
                .instance_maintenance_policy
                .filter(|_| self.maintenance_percentages().is_some()),
            suspended_processes: self.group.suspended_processes.iter().copied().collect(),
        }
    }
}
