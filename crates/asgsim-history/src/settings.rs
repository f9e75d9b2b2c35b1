//! The settings that say how an activity's length divides, and how many of them are known.

use asgsim_scenario::{Hook, HookResult, PoolState, Scenario, Span, Transition};

use crate::Activity;
use crate::wording::{Sentence, Trigger};

/// The slowest shutdowns that were recorded took five minutes.
const LONGEST_SHUTDOWN: Span = Span::from_secs(330);
/// The slowest launches that were recorded, with no hook or warmup, took half a minute.
const LONGEST_BOOT: Span = Span::MINUTE;

/// A group's settings, beside its history. They are those of when it was described.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The settings, with defaults for what is not known.
    pub scenario: Scenario,
    /// Which of them the files give.
    pub known: Known,
}

/// Which parts of a group some files describe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Known {
    /// The group itself, with its termination policies and whether it has a load balancer.
    pub group: bool,
    /// Its hooks, or that it has none.
    pub hooks: bool,
    /// Its deregistration delay, or that it has no load balancer.
    pub draining: bool,
}

impl Known {
    /// Whether the files describe both the group and its hooks.
    pub fn group_and_hooks(self) -> bool {
        self.group && self.hooks
    }
}

/// What the length of a successful activity suggests of its hooks. A history never says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait<'a> {
    /// It fits no hook's timeout, and is shorter than the longest.
    Completed,
    /// It is this hook's whole timeout, and a boot or a shutdown.
    TimedOut(&'a Hook),
    /// It is longer than that for even this hook, which has the longest timeout, so there were heartbeats.
    Extended(&'a Hook),
}

impl Settings {
    /// The hook of this kind with the longest timeout. Hooks wait side by side, so it sets the longest wait.
    pub fn longest_hook(&self, transition: Transition) -> Option<&Hook> {
        self.hooks(transition).max_by_key(|hook| hook.heartbeat_timeout)
    }

    fn hooks(&self, transition: Transition) -> impl Iterator<Item = &Hook> {
        self.scenario.lifecycle_hooks.iter().filter(move |hook| hook.transition == transition)
    }

    /// What hooks of this kind did in an activity that succeeded, given its length less its warmup or its draining.
    pub fn wait(&self, transition: Transition, length: Span) -> Wait<'_> {
        let is_launch = transition == Transition::Launching;
        let rest = if is_launch { LONGEST_BOOT } else { LONGEST_SHUTDOWN };
        // EndTime is cut down to the second.
        let has_passed = |hook: &&Hook| hook.heartbeat_timeout <= length + Span::SECOND;
        // A launch that timed out into ABANDON would not have succeeded.
        let fits = |hook: &&Hook| {
            length <= hook.heartbeat_timeout + rest && (!is_launch || hook.default_result == HookResult::Continue)
        };
        let timed_out =
            self.hooks(transition).filter(has_passed).filter(fits).max_by_key(|hook| hook.heartbeat_timeout);
        let extended = self.longest_hook(transition).filter(has_passed).map(Wait::Extended);
        timed_out.map(Wait::TimedOut).or(extended).unwrap_or(Wait::Completed)
    }

    /// What the warm pool's machines do while they wait. A history does not say.
    pub fn pool_state(&self) -> PoolState {
        self.scenario.group.warm_pool_configuration.as_ref().map_or(PoolState::Stopped, |pool| pool.pool_state)
    }

    /// The deregistration delay, which is zero without a load balancer.
    pub fn deregistration_delay(&self) -> Span {
        self.scenario.load_balancer.as_ref().map_or(Span::ZERO, |balancer| balancer.deregistration_delay)
    }

    /// The warmup that a launch's activity includes: that of the policy which asked for it, or else the group's. A launch
    /// that is shorter than that dates from other settings, and is taken to have none.
    pub fn warmup_of(&self, launch: &Activity) -> Span {
        let policy = launch.cause.sentences().find_map(|sentence| match sentence {
            Sentence::Desired { trigger: Trigger::Alarm { policy, .. } | Trigger::Executed { policy }, .. } => {
                self.scenario.scaling_policies.iter().find(|it| it.name == policy.as_str())
            }
            _ => None,
        });
        let own = policy.and_then(|policy| policy.estimated_instance_warmup);
        let warmup = own.or(self.scenario.group.default_instance_warmup.0);
        warmup.filter(|warmup| launch.length() >= Some(*warmup)).unwrap_or_default()
    }
}
