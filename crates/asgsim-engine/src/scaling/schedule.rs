//! Runs the scheduled actions. Each is a call that updates the group.

use std::sync::Arc;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Command, Date, Name, Process, Scenario, ScheduledAction};

use super::Exclusive;
use crate::cx::Cx;
use crate::event::EventKind;
use crate::order::{Caller, Order};
use crate::settings::Settings;
use crate::timer::{ScalingTimer, Timer, WakeReason};

const DEFAULT_EXPIRATION: Span = Span::from_secs(600);

#[derive(Clone)]
pub(super) struct Schedule {
    start: Date,
    actions: Arc<[ScheduledAction]>,
    /// When each next runs, if it does.
    due: Vec<Option<Time>>,
    /// Those that another activity has blocked, and when each expires.
    blocked: Vec<(usize, Time)>,
}

impl Schedule {
    pub fn new(scenario: &Scenario) -> Self {
        let (start, actions) = (scenario.start, scenario.scheduled_actions.as_slice());
        let due = actions.iter().map(|action| action.next_run(start, Time::ZERO)).collect();
        Self { start, actions: actions.into(), due, blocked: Vec::new() }
    }

    pub fn plan(&self, cx: &mut Cx) {
        if let Some(next) = self.due.iter().flatten().min() {
            cx.set_timer(*next, Timer::Scaling(ScalingTimer::ScheduledActionsDue));
        }
    }

    /// The calls of the actions that are due, in file order.
    pub fn run_due(&mut self, cx: &mut Cx, settings: &Settings, blocked_by: Option<Exclusive>) -> Vec<Order> {
        let (now, mut calls) = (cx.now(), Vec::new());
        if settings.is_deleted() {
            return calls;
        }
        for (index, action) in self.actions.iter().enumerate() {
            if self.due[index] != Some(now) {
                continue;
            }
            self.due[index] = action.next_run(self.start, now + Span::from_nanos(1));
            if blocked_by.is_none() {
                calls.extend(call(action, settings));
            } else {
                let expires = now + action.launch_expiration_time.unwrap_or(DEFAULT_EXPIRATION);
                self.blocked.push((index, expires));
                cx.set_timer(expires, Timer::Wake(WakeReason::ScheduledActionExpires));
            }
        }
        self.plan(cx);
        calls
    }

    pub fn has_blocked(&self) -> bool {
        !self.blocked.is_empty()
    }

    /// The calls of the blocked actions that can now run. Those that have expired are skipped.
    pub fn retry_blocked(&mut self, cx: &mut Cx, settings: &Settings, blocked_by: Option<Exclusive>) -> Vec<Order> {
        let mut calls = Vec::new();
        self.blocked.retain(|&(index, expires)| {
            let action = &self.actions[index];
            match blocked_by {
                _ if settings.is_deleted() => {}
                None => calls.extend(call(action, settings)),
                Some(_) if cx.now() < expires => return true,
                Some(why) => {
                    let reason = format!("It is skipped, since {why}.");
                    cx.emit(refusal_of(&action.name, &reason));
                }
            }
            false
        });
        calls
    }
}

/// An action that falls in a suspension is lost.
fn call(action: &ScheduledAction, settings: &Settings) -> Option<Order> {
    (!settings.suspends(Process::ScheduledActions)).then(|| {
        let command = Command::UpdateAutoScalingGroup(action.keys().into());
        Order::Call(Box::new(command), Caller::ScheduledAction(action.name.clone()))
    })
}

/// The event for a scheduled action that did not run.
pub(crate) fn refusal_of(action: &Name, why: &str) -> EventKind {
    EventKind::Refused { action: "scheduled-action", reason: format!("{action}: {why}") }
}
