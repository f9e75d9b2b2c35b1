//! What AWS remembers of a group and the engine does not: its activities, its refreshes and its machines.

use std::collections::VecDeque;

use asgsim_engine::event::{RefreshChange, RolloutStatus, RunPhase};
use asgsim_engine::{Event, EventKind};
use asgsim_scenario::Scenario;
use jiff::Timestamp;

use super::account::Account;
use super::activities::Activities;
use super::machines::Machines;
use super::messaging::event_bridge::{self, Message};

const REFRESHES_KEPT: usize = 1000;

pub struct Journal {
    pub activities: Activities,
    /// Oldest first.
    pub refreshes: VecDeque<Refresh>,
    pub machines: Machines,
    /// Whether the run has started. No EC2 events are sent for the instances that exist before that.
    has_started: bool,
}

pub struct Refresh {
    pub number: u64,
    pub start_time: Timestamp,
    pub end_time: Option<Timestamp>,
    pub last: RefreshChange,
}

impl Refresh {
    pub fn id(&self, account: &Account) -> String {
        account.id("refresh", self.number)
    }
}

impl Journal {
    pub fn new(scenario: &Scenario, account: &Account) -> Self {
        Self {
            activities: Activities::new(scenario, account.calendar),
            refreshes: VecDeque::new(),
            machines: Machines::default(),
            has_started: false,
        }
    }

    /// Takes the events of one step, and returns what EventBridge is to send for them.
    pub fn observe(&mut self, account: &Account, step: &[Event]) -> Vec<Message> {
        let mut messages = Vec::new();
        for (event, ended) in step.iter().zip(self.activities.observe(step)) {
            match &event.kind {
                EventKind::Run { phase: RunPhase::Started } => self.has_started = true,
                EventKind::Refresh(change) => self.refresh(account.calendar.date(event.t), *change),
                _ => self.machines.observe(account, event),
            }
            messages.extend(event_bridge::of_machine(account, event).filter(|_| self.has_started));
            messages.extend(ended.and_then(|activity| event_bridge::outcome(account, &activity)));
        }
        messages
    }

    fn refresh(&mut self, date: Timestamp, change: RefreshChange) {
        match self.refreshes.back_mut() {
            Some(refresh) if change.to != RolloutStatus::Pending => {
                refresh.last = RefreshChange { reason: change.reason.or(refresh.last.reason), ..change };
                refresh.end_time = change.to.has_ended().then_some(date);
            }
            last => {
                let number = last.map_or(0, |refresh| refresh.number + 1);
                self.refreshes.push_back(Refresh { number, start_time: date, end_time: None, last: change });
                self.refreshes.drain(..self.refreshes.len().saturating_sub(REFRESHES_KEPT));
            }
        }
    }
}
