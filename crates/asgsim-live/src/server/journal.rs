//! What AWS remembers of a group and the engine does not: activities, refreshes, Spot warnings, and its events.

use std::collections::{BTreeMap, VecDeque};

use asgsim_engine::event::{HookPhase, Machine, RefreshChange, RolloutStatus, RunPhase, SpotPhase, Token};
use asgsim_engine::{Event, EventKind};
use asgsim_kernel::Time;
use asgsim_scenario::{InstanceId, Name, Scenario};

use super::account::Account;
use super::activities::{Activities, Activity};
use super::event_bridge::{self, Message};
use super::feed::Feed;
use crate::Notice;

const REFRESHES_KEPT: usize = 1000;

pub struct Journal {
    account: Account,
    pub activities: Activities,
    /// Oldest first.
    pub refreshes: VecDeque<Refresh>,
    pub feed: Feed,
    /// When each Spot machine got its first rebalance recommendation, and its first interruption notice.
    pub rebalance_recommendations: BTreeMap<InstanceId, Time>,
    pub interruption_notices: BTreeMap<InstanceId, Time>,
    /// The waits that are open, each with its notice's number in the feed once that has arrived.
    waits: BTreeMap<(InstanceId, Name), (Token, Option<u64>)>,
    /// Whether the run has started. No EC2 events are sent for the instances that exist before that.
    has_started: bool,
}

pub struct Refresh {
    pub number: u64,
    pub began: Time,
    pub ended: Option<Time>,
    pub last: RefreshChange,
}

impl Refresh {
    pub fn id(&self, account: &Account) -> String {
        account.id("refresh", self.number)
    }
}

impl Journal {
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            activities: Activities::new(scenario),
            account: Account::new(scenario),
            refreshes: VecDeque::new(),
            feed: Feed::default(),
            rebalance_recommendations: BTreeMap::new(),
            interruption_notices: BTreeMap::new(),
            waits: BTreeMap::new(),
            has_started: false,
        }
    }

    /// Takes the events of one step.
    pub fn observe(&mut self, step: &[Event]) {
        let ended = self.activities.observe(step);
        step.iter().zip(ended).for_each(|(event, ended)| self.record(event, ended));
    }

    fn record(&mut self, event: &Event, ended: Option<Activity>) {
        match &event.kind {
            EventKind::Run { phase: RunPhase::Started } => self.has_started = true,
            EventKind::Refresh(change) => self.refresh(event.t, *change),
            EventKind::Hook { instance, hook, phase: HookPhase::Started { token, .. }, .. } => {
                self.waits.insert((instance.clone(), hook.clone()), (*token, None));
            }
            EventKind::Hook { instance, hook, phase: HookPhase::Ended { .. }, .. } => {
                if let Some((_, Some(number))) = self.waits.remove(&(instance.clone(), hook.clone())) {
                    self.feed.unpin(number);
                }
            }
            EventKind::Spot { instance, phase: SpotPhase::Recommendation } => {
                self.rebalance_recommendations.entry(instance.clone()).or_insert(event.t);
            }
            EventKind::Spot { instance, phase: SpotPhase::Notice } => {
                self.interruption_notices.entry(instance.clone()).or_insert(event.t);
            }
            EventKind::Machine { instance, to: Machine::Terminated } => {
                self.rebalance_recommendations.remove(instance);
                self.interruption_notices.remove(instance);
            }
            _ => {}
        }
        let outcome = ended.and_then(|activity| event_bridge::outcome(&self.account, &activity));
        for message in event_bridge::of_machine(event).filter(|_| self.has_started).into_iter().chain(outcome) {
            self.send(message, false);
        }
    }

    pub fn announce(&mut self, notice: &Notice) {
        let key = (notice.instance.clone(), notice.hook.clone());
        let is_open = self.waits.get(&key).is_some_and(|(token, _)| *token == notice.token);
        let number = self.send(event_bridge::notice(&self.account, notice), is_open);
        if is_open {
            self.waits.insert(key, (notice.token, Some(number)));
        }
    }

    fn send(&self, message: Message, pinned: bool) -> u64 {
        self.feed.push(&message.in_envelope(&self.account, self.feed.next_number()), pinned)
    }

    fn refresh(&mut self, t: Time, change: RefreshChange) {
        match self.refreshes.back_mut() {
            Some(refresh) if change.to != RolloutStatus::Pending => {
                refresh.last = RefreshChange { reason: change.reason.or(refresh.last.reason), ..change };
                refresh.ended = change.to.has_ended().then_some(t);
            }
            last => {
                let number = last.map_or(0, |refresh| refresh.number + 1);
                self.refreshes.push_back(Refresh { number, began: t, ended: None, last: change });
                self.refreshes.drain(..self.refreshes.len().saturating_sub(REFRESHES_KEPT));
            }
        }
    }
}
