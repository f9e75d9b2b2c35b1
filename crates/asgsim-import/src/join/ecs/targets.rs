//! What a service's target groups say of its tasks: how long they deregister, and how long they take to pass.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::{LoadBalancer, Span};

use crate::description::{Balancer, Description, FromFile, Group};
use crate::ecs::Records;

pub(super) struct Targets<'d> {
    /// By id and by address.
    described: BTreeMap<&'d str, &'d FromFile<Balancer>>,
    /// The delay in the attributes that name no target group, if it must be that of every one that lacks its own.
    loose_delay: Option<Span>,
    uses_loose_delay: Cell<bool>,
}

impl<'d> Targets<'d> {
    pub fn new(description: &'d Description, records: &Records, group: &Group) -> Self {
        let mut all: Vec<_> = description.balancers.iter().collect();
        // Of two descriptions of one, that with its attributes is kept.
        all.sort_by_key(|found| found.item.draining.is_some());
        let described: BTreeMap<_, _> =
            all.into_iter().flat_map(|it| [(it.item.id.as_str(), it), (it.address.as_str(), it)]).collect();
        let of_services = records.services.iter().flat_map(|found| found.item.balancers.iter().flatten());
        let used = of_services.chain(group.attached.iter().map(|attached| &attached.id));
        let lacks_delay = |id: &&String| described.get(id.as_str()).is_none_or(|it| it.item.draining.is_none());
        let lacking: BTreeSet<_> = used.filter(lacks_delay).collect();
        let loose = &description.drain_settings;
        let is_of_all = |delay: &Span| loose.len() >= lacking.len() && loose.iter().all(|it| it.item.delay == *delay);
        let loose_delay = loose.first().map(|found| found.item.delay).filter(is_of_all);
        Self { described, loose_delay, uses_loose_delay: Cell::new(false) }
    }

    pub fn uses_loose_attributes(&self) -> bool {
        self.uses_loose_delay.get()
    }

    pub fn get(&self, id: Option<&str>) -> Option<&'d FromFile<Balancer>> {
        self.described.get(id?).copied()
    }

    /// The deregistration delay, if the files give it.
    pub fn delay(&self, id: Option<&str>) -> Option<Span> {
        self.get(id).and_then(|found| Some(found.item.draining?.delay)).or_else(|| {
            let delay = id.and(self.loose_delay)?;
            self.uses_loose_delay.set(true);
            Some(delay)
        })
    }

    /// How long its health checks take to find a target healthy, if the files describe them.
    pub fn time_to_pass(&self, id: Option<&str>) -> Option<Span> {
        let checks = LoadBalancer::default().with(&self.get(id)?.item.keys);
        Some(checks.health_check_interval * checks.healthy_threshold.into())
    }
}
