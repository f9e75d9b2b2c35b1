//! A slow selector that shares no code with the real one. It compares instances in pairs, and
//! drops one when another surely goes before it.

use std::time::Duration;

use asgsim_select::Source::{Attached, Configuration, Template};
use asgsim_select::{
    Age, Instance, Market, MultiAzPolicy, Policy, Provider, RemovalPolicy, Source, Standing, TerminationPolicy,
    ZoneTies,
};

pub struct Naive<'a> {
    pub policy: Policy<'a>,
    pub fleet: &'a [Instance<'a>],
    pub only: Option<&'a [usize]>,
    pub returned: &'a [usize],
    pub gone: Vec<usize>,
    pub left: u64,
}

impl Naive<'_> {
    /// Everyone who could go next.
    pub fn tied(&self) -> Vec<usize> {
        let mut ids = self.candidates();
        let mut tied = match self.policy.provider {
            Provider::Aws { termination_policies: policies } => {
                if policies.contains(&TerminationPolicy::Custom) {
                    ids.retain(|id| self.returned.contains(id));
                }
                let zones = self.fullest(self.by_market(ids));
                zones.into_iter().flat_map(|ids| self.aws(policies, ids)).collect::<Vec<_>>()
            }
            Provider::Alibaba { multi_az_policy, removal_policies: policies } => {
                let (by_zone, by_price) = match multi_az_policy {
                    MultiAzPolicy::Composable { az_balance, lowest_price } => (az_balance, lowest_price),
                    other => (other == MultiAzPolicy::Balance, other == MultiAzPolicy::CostOptimized),
                };
                let ids = self.by_market(ids);
                let zones = if by_zone { self.fullest(ids) } else { vec![ids] };
                zones.into_iter().flat_map(|ids| self.alibaba(by_price, policies, ids)).collect()
            }
            other => panic!("no naive selector for {other:?}"),
        };
        tied.sort();
        tied
    }

    pub fn remove(&mut self, id: usize) {
        self.gone.push(id);
        self.left -= u64::from(self.fleet[id].weight);
    }

    pub fn candidates(&self) -> Vec<usize> {
        (0..self.fleet.len())
            .filter(|id| !self.gone.contains(id) && self.only.is_none_or(|only| only.contains(id)))
            .filter(|&id| self.fleet[id].standing == Standing::InService)
            .filter(|&id| u64::from(self.fleet[id].weight) <= self.left)
            .collect()
    }

    pub fn zone_size(&self, id: usize) -> u64 {
        self.capacity(|instance| instance.zone == self.fleet[id].zone)
    }

    fn capacity(&self, matches: impl Fn(&Instance) -> bool) -> u64 {
        let on_aws = matches!(self.policy.provider, Provider::Aws { .. });
        (self.fleet.iter().enumerate())
            .filter(|(id, instance)| !self.gone.contains(id) && matches(instance))
            .filter(|(_, instance)| instance.standing != Standing::NotCounted)
            .filter(|(_, instance)| !(on_aws && instance.standing == Standing::Standby))
            .map(|(_, instance)| u64::from(instance.weight))
            .sum()
    }

    fn by_market(&self, mut ids: Vec<usize>) -> Vec<usize> {
        if let Some(split) = self.policy.split {
            let is_spare = |instance: &Instance| {
                let after = self.capacity(|_| true) - u64::from(instance.weight);
                let base = after.min(split.on_demand_base.into());
                let target = base + ((after - base) * u64::from(split.on_demand_percentage)).div_ceil(100);
                instance.market == Market::OnDemand
                    && self.capacity(|other| other.market == Market::OnDemand) >= target + u64::from(instance.weight)
            };
            let is_custom = matches!(self.policy.provider, Provider::Aws { .. }) && self.policy.is_custom();
            let mut others = (0..self.fleet.len())
                .filter(|id| !self.gone.contains(id) && (!is_custom || self.returned.contains(id)));
            if self.only.is_none()
                && others
                    .any(|id| self.fleet[id].market == Market::Spot && self.fleet[id].standing == Standing::InService)
            {
                let above_base =
                    self.capacity(|it| it.market == Market::OnDemand).saturating_sub(split.on_demand_base.into());
                ids.retain(|&id| {
                    self.fleet[id].market == Market::Spot || u64::from(self.fleet[id].weight) <= above_base
                });
            }
            self.narrow(&mut ids, |a, b| is_spare(a) && !is_spare(b));
            self.narrow(&mut ids, |a, b| a.market == Market::Spot && b.market == Market::OnDemand);
        }
        ids
    }

    /// The sets that the policies may be given: one, unless a zone is drawn.
    fn fullest(&self, mut ids: Vec<usize>) -> Vec<Vec<usize>> {
        let most = ids.iter().map(|&id| self.zone_size(id)).max();
        ids.retain(|&id| Some(self.zone_size(id)) == most);
        if self.policy.zone_ties == ZoneTies::Pooled {
            return vec![ids];
        }
        ids.sort_by_key(|&id| self.fleet[id].zone);
        ids.chunk_by(|&a, &b| self.fleet[a].zone == self.fleet[b].zone).map(Vec::from).collect()
    }

    fn aws(&self, policies: &[TerminationPolicy], mut ids: Vec<usize>) -> Vec<usize> {
        use TerminationPolicy::*;
        if policies.iter().all(|&policy| policy == Custom) {
            return self.aws(&[Default], ids);
        }
        for policy in policies {
            match policy {
                Default => {
                    if self.policy.split.is_some() {
                        ids = self.aws(&[AllocationStrategy], ids);
                    }
                    let mut outdated = OldestLaunchConfiguration;
                    if let Template { .. } = self.policy.current {
                        let legacy = |i: &Instance| matches!(i.source, Configuration(_));
                        self.narrow(&mut ids, |a, b| legacy(a) && !legacy(b));
                        outdated = OldestLaunchTemplate;
                    }
                    ids = self.aws(&[outdated, ClosestToNextInstanceHour], ids);
                }
                AllocationStrategy => {
                    self.narrow(&mut ids, |a, b| a.allocation_rank > b.allocation_rank);
                }
                OldestLaunchTemplate => {
                    self.narrow(&mut ids, |a, b| self.older_template(a.source, b));
                }
                OldestLaunchConfiguration => {
                    self.narrow(&mut ids, |a, b| self.older_configuration(a.source, b.source));
                }
                ClosestToNextInstanceHour => self.narrow(&mut ids, |a, b| match (a.age, b.age) {
                    (Age::Known(a), Age::Known(b)) => a.as_secs() % 3600 > b.as_secs() % 3600,
                    _ => false,
                }),
                OldestInstance => self.narrow(&mut ids, |a, b| older(a.age, b.age)),
                NewestInstance => self.narrow(&mut ids, |a, b| older(b.age, a.age)),
                _ => {}
            }
        }
        ids
    }

    fn alibaba(&self, by_price: bool, steps: &[RemovalPolicy], mut ids: Vec<usize>) -> Vec<usize> {
        use RemovalPolicy::*;
        if by_price {
            self.narrow(&mut ids, |a, b| a.vcpu_price.zip(b.vcpu_price).is_some_and(|(a, b)| a > b));
        }
        let steps = match steps {
            [] => vec![OldestScalingConfiguration, OldestInstance],
            [first, OldestScalingConfiguration] => {
                vec![*first, OldestScalingConfiguration, OldestInstance]
            }
            steps => steps.to_vec(),
        };
        for step in steps {
            match step {
                OldestInstance => self.narrow(&mut ids, |a, b| older(a.age, b.age)),
                NewestInstance => self.narrow(&mut ids, |a, b| older(b.age, a.age)),
                CustomPolicy => ids.retain(|id| self.returned.contains(id)),
                _ if ids.iter().all(|&id| self.fleet[id].source == Attached) => break,
                _ => self.narrow(&mut ids, |a, b| self.taken_earlier(a.source, b.source)),
            }
        }
        ids
    }

    fn narrow(&self, ids: &mut Vec<usize>, before: impl Fn(&Instance, &Instance) -> bool) {
        let rivals = ids.clone();
        ids.retain(|&id| !rivals.iter().any(|&rival| before(&self.fleet[rival], &self.fleet[id])));
    }

    fn older_template(&self, a: Source, rival: &Instance) -> bool {
        let b = rival.source;
        let current_version = |source| match (source, self.policy.current) {
            (Template { name, version }, Template { name: now, .. }) if name == now => Some(version),
            _ => None,
        };
        match (current_version(a), current_version(b)) {
            _ if a == Attached || b == Attached => a != Attached,
            (Some(Some(a)), Some(b)) => a < b.unwrap_or(rival.least_version.into()),
            (a, b) => a.is_none() && b.is_some(),
        }
    }

    fn older_configuration(&self, a: Source, b: Source) -> bool {
        let class = |source| match source {
            Configuration(_) if source != self.policy.current => 0,
            Template { .. } => 1,
            Configuration(_) => 2,
            Attached => 3,
            other => panic!("no naive order for {other:?}"),
        };
        class(a) < class(b) || class(a) == 0 && class(b) == 0 && self.taken_earlier(a, b)
    }

    fn taken_earlier(&self, a: Source, b: Source) -> bool {
        let taken = [self.policy.history, &[self.policy.current]].concat();
        let place = |source| taken.iter().position(|&taken| taken == source);
        let ages = |source| self.fleet.iter().filter(move |i| i.source == source).map(|i| i.age);
        match (place(a), place(b)) {
            _ if a == Attached || b == Attached => a != Attached,
            (None, None) => ages(a).any(|a| ages(b).all(|b| older(a, b))),
            (a, b) => a < b,
        }
    }
}

fn older(a: Age, b: Age) -> bool {
    matches!(b, Age::Known(b) if least(a) > b)
}

pub fn least(age: Age) -> Duration {
    let (Age::Known(age) | Age::AtLeast(age)) = age;
    age
}
