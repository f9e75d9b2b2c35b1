//! The wait states: one wait for each hook, with its two timeouts.

use std::sync::Arc;

use asgsim_kernel::{Span, Time, TimerId};
use asgsim_scenario::{Hook, HookResult, State, Transition, Trigger};

use super::Lifecycle;
use crate::cx::LIFECYCLE_LOG;
use crate::event::{EndedBy, EventKind, HookPhase, Token};
use crate::keys::HookKey;
use crate::notice::Change;
use crate::settings::Dialect;
use crate::timer::InstanceTimer;

/// One hook holding one instance.
#[derive(Clone, Debug)]
pub(crate) struct Wait {
    pub hook_key: HookKey,
    /// The hook as it was when the wait began.
    pub hook: Arc<Hook>,
    pub token: Token,
    heartbeats: u32,
    heartbeat_deadline: Time,
    global_deadline: Time,
    /// Fires at the earlier of the two.
    timer: TimerId,
}

impl Wait {
    pub fn deadline(&self) -> Time {
        self.timer.at()
    }

    /// Whether the provider would take one more heartbeat for it.
    pub fn can_be_extended(&self, dialect: &Dialect) -> bool {
        dialect.rules.most_heartbeats.is_none_or(|most| self.heartbeats < most)
    }
}

impl<'a> Lifecycle<'a> {
    /// Holds the instance for every hook on this transition or, if there is none, sends it on.
    pub(super) fn run_hooks(&mut self, transition: Transition) {
        let hooks = self.hooks_on(transition);
        if hooks.is_empty() {
            return self.finish_hooks(transition, HookResult::Continue);
        }
        let state = match transition {
            Transition::Launching => State::PendingWait,
            Transition::Terminating => State::TerminatingWait,
        };
        self.advance_to(state, None);
        self.progress().waits.reserve_exact(hooks.len());
        hooks.into_iter().for_each(|(key, hook)| self.open_wait(key, hook));
    }

    /// Tells of something that comes before the terminating hooks' waits, and that their handlers may start on.
    pub(super) fn trigger_terminating_hooks(&mut self, trigger: Trigger) {
        for (key, hook) in self.hooks_on(Transition::Terminating) {
            self.notify(Change::HookTriggered(key, hook.clone(), trigger));
        }
    }

    /// The hooks on a transition, less those that the instance's departure skips.
    fn hooks_on(&self, transition: Transition) -> Vec<(HookKey, &'a Arc<Hook>)> {
        let departure = self.instance().progress.departure.as_ref();
        let is_skipped = |hook: &Hook| departure.is_some_and(|departure| departure.hooks.skips(&hook.name));
        self.settings.hooks().iter().filter(|(_, hook)| hook.transition == transition && !is_skipped(hook)).collect()
    }

    fn open_wait(&mut self, hook_key: HookKey, hook: &Arc<Hook>) {
        let Hook { transition, heartbeat_timeout, .. } = **hook;
        let (dialect, now) = (self.settings.dialect(), self.now());
        let seed =
            if dialect.shares_tokens { self.cx().seed().numbered(now.as_nanos()) } else { self.instance().seed() };
        let mut bits = seed.named("token").named(hook.name.as_str()).numbered(transition as u64).stream();
        let token = Token([bits.bits(), bits.bits()]);
        let heartbeat_deadline = now + heartbeat_timeout;
        let global_deadline = now + dialect.rules.global_timeout(heartbeat_timeout);
        let timer = self.set_timer(heartbeat_deadline.min(global_deadline), InstanceTimer::HookTimedOut(hook_key));
        self.announce_wait(hook, timer.at(), HookPhase::Started { transition, heartbeat_timeout, token });
        self.notify(Change::HookTriggered(hook_key, hook.clone(), Trigger::Wait));
        let wait =
            Wait { hook_key, hook: hook.clone(), token, heartbeats: 0, heartbeat_deadline, global_deadline, timer };
        self.progress().waits.push(wait);
    }

    /// Restarts a wait's heartbeat timeout.
    pub(super) fn heartbeat(&mut self, hook_key: HookKey, timeout: Option<Span>) {
        let (index, now) = (self.wait_index(hook_key), self.now());
        let timeout = timeout.or(self.settings.dialect().rules.heartbeat_extends_by);
        let wait = &mut self.progress().waits[index];
        wait.heartbeats += 1;
        wait.heartbeat_deadline = now + timeout.unwrap_or(wait.hook.heartbeat_timeout);
        let (old_timer, hook, deadline) =
            (wait.timer, wait.hook.clone(), wait.heartbeat_deadline.min(wait.global_deadline));
        self.cancel_timer(Some(old_timer));
        self.progress().waits[index].timer = self.set_timer(deadline, InstanceTimer::HookTimedOut(hook_key));
        self.announce_wait(&hook, deadline, HookPhase::Heartbeat);
    }

    pub(super) fn time_out(&mut self, hook_key: HookKey) {
        let wait = &self.instance().waits()[self.wait_index(hook_key)];
        let by = if wait.heartbeat_deadline <= self.now() { EndedBy::HeartbeatTimeout } else { EndedBy::GlobalTimeout };
        self.complete_wait(hook_key, None, by);
    }

    /// The hook has been deleted.
    pub(super) fn drop_hook(&mut self, hook_key: HookKey) {
        match self.instance().wait_for(hook_key) {
            Some(wait) => {
                let result = (self.settings.dialect().result_of_deleted_hook)(wait.hook.transition);
                self.complete_wait(hook_key, result, EndedBy::Action);
            }
            // Its handler may have started before the wait.
            None => self.notify(Change::HookDone(hook_key)),
        }
    }

    /// Ends one wait, with this result or else the hook's default one. If no wait is left, the instance goes on.
    pub(super) fn complete_wait(&mut self, hook_key: HookKey, result: Option<HookResult>, by: EndedBy) {
        let index = self.wait_index(hook_key);
        let Hook { transition, default_result, .. } = *self.instance().waits()[index].hook;
        let result = result.unwrap_or(default_result);
        self.close_wait(index, result, by);
        if (self.settings.dialect().ends_other_waits)(transition, result) {
            self.cancel_waits(result);
        }
        if self.instance().waits().is_empty() {
            self.finish_hooks(transition, result);
        }
    }

    /// Ends all of the instance's waits, and leaves it in its state.
    pub(super) fn cancel_waits(&mut self, result: HookResult) {
        while !self.instance().waits().is_empty() {
            self.close_wait(0, result, EndedBy::Cancelled);
        }
    }

    fn close_wait(&mut self, index: usize, result: HookResult, by: EndedBy) {
        let wait = self.progress().waits.remove(index);
        self.progress().waits.shrink_to_fit();
        tracing::info!(target: LIFECYCLE_LOG, instance = %self.instance().id, hook = %wait.hook.name, %result, %by, "wait ends");
        self.cancel_timer(Some(wait.timer));
        self.announce_wait(&wait.hook, wait.deadline(), HookPhase::Ended { result, by });
        self.notify(Change::HookDone(wait.hook_key));
    }

    fn finish_hooks(&mut self, transition: Transition, result: HookResult) {
        match transition {
            Transition::Launching => self.finish_launch(result),
            Transition::Terminating => self.finish_termination(result),
        }
    }

    fn wait_index(&self, hook_key: HookKey) -> usize {
        self.instance().waits().iter().position(|wait| wait.hook_key == hook_key).expect("the hook holds the instance")
    }

    fn announce_wait(&mut self, hook: &Hook, deadline: Time, phase: HookPhase) {
        self.emit(EventKind::Hook { instance: self.id(), hook: hook.name.clone(), deadline, phase });
    }
}
