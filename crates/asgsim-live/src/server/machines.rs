//! What EC2 knows of each machine, for its API and the instance metadata. It outlasts what the engine knows.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::Ipv4Addr;
use std::time::Duration;

use asgsim_engine::event::{Machine, SpotPhase, StateChange, TargetState};
use asgsim_engine::{Event, EventKind};
use asgsim_kernel::{Span, Time};
use asgsim_scenario::{InstanceId, Market, Name, State, Zone};
use jiff::Timestamp;

use super::account::Account;

const TERMINATED_KEPT: usize = 10_000;
const LISTED_AFTER_TERMINATION: Span = Span::HOUR;
const NETWORK: Ipv4Addr = Ipv4Addr::new(10, 0, 0, 0);

pub struct Ec2Instance {
    pub id: InstanceId,
    /// Its place among all the machines of the run, from 1.
    pub number: u64,
    pub zone: Zone,
    pub market: Market,
    pub instance_type: Name,
    pub launch_time: Timestamp,
    pub machine: Machine,
    pub is_detached: bool,
    pub target: TargetState,
    /// When a Spot machine got its first rebalance recommendation, and its first interruption notice.
    pub rebalance_recommendation: Option<Timestamp>,
    pub interruption_notice: Option<Timestamp>,
    terminated: Option<Time>,
}

impl Ec2Instance {
    pub fn private_ip(&self) -> Ipv4Addr {
        Ipv4Addr::from_bits(NETWORK.to_bits() + (self.number % (1 << 24)) as u32)
    }

    pub fn private_dns_name(&self) -> String {
        format!("ip-{}.ec2.internal", self.private_ip().to_string().replace('.', "-"))
    }

    pub fn is_terminated(&self) -> bool {
        self.terminated.is_some()
    }

    /// Whether EC2's API still has it.
    pub fn is_listed(&self, now: Time) -> bool {
        self.terminated.is_none_or(|at| now < at + LISTED_AFTER_TERMINATION)
    }
}

#[derive(Default)]
pub struct Machines {
    by_id: BTreeMap<InstanceId, Ec2Instance>,
    /// Oldest first.
    terminated: VecDeque<InstanceId>,
    /// Those that have had an interruption notice, and are still there.
    interrupted: BTreeSet<InstanceId>,
    seen: u64,
}

impl Machines {
    pub fn get(&self, id: &str) -> Option<&Ec2Instance> {
        self.by_id.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Ec2Instance> {
        self.by_id.values()
    }

    pub fn is_under_notice(&self, id: &InstanceId) -> bool {
        self.interrupted.contains(id)
    }

    pub fn has_any_under_notice(&self) -> bool {
        !self.interrupted.is_empty()
    }

    pub fn observe(&mut self, account: &Account, Event { t, kind }: &Event) {
        if let EventKind::State(change) = kind
            && !self.by_id.contains_key(&change.instance)
        {
            self.add(account, *t, change);
        }
        let Some(instance) = kind.instance().and_then(|id| self.by_id.get_mut(id)) else { return };
        match kind {
            EventKind::State(change) => instance.is_detached = change.to == State::Detached,
            EventKind::Target { to, .. } => instance.target = *to,
            EventKind::Spot { phase: SpotPhase::Recommendation, .. } => {
                instance.rebalance_recommendation.get_or_insert_with(|| account.calendar.date(*t));
            }
            EventKind::Spot { phase: SpotPhase::Notice, .. } if !instance.is_terminated() => {
                instance.interruption_notice.get_or_insert_with(|| account.calendar.date(*t));
                self.interrupted.insert(instance.id.clone());
            }
            EventKind::Machine { to: Machine::Terminated, instance: id } => {
                (instance.machine, instance.terminated) = (Machine::Terminated, Some(*t));
                self.interrupted.remove(id);
                self.terminated.push_back(id.clone());
                for forgotten in self.terminated.drain(..self.terminated.len().saturating_sub(TERMINATED_KEPT)) {
                    self.by_id.remove(&forgotten);
                }
            }
            EventKind::Machine { to, .. } => instance.machine = *to,
            _ => {}
        }
    }

    fn add(&mut self, account: &Account, t: Time, change: &StateChange) {
        let Some(details) = &change.details else { return };
        let (now, age) = (account.calendar.date(t), Duration::from(details.age.unwrap_or_default()));
        self.seen += 1;
        let instance = Ec2Instance {
            id: change.instance.clone(),
            number: self.seen,
            zone: change.zone.clone(),
            market: change.market,
            instance_type: details.instance_type.as_ref().unwrap_or(&account.instance_type).clone(),
            launch_time: now.checked_sub(age).unwrap_or(now),
            machine: Machine::Pending,
            is_detached: false,
            target: TargetState::Unused,
            rebalance_recommendation: None,
            interruption_notice: None,
            terminated: None,
        };
        self.by_id.insert(instance.id.clone(), instance);
    }
}
