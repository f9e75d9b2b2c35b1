//! The settings that say how an activity's length divides, and how many of them are known.

use asgsim_scenario::{Hook, Scenario, Span, Transition};

use crate::Activity;
use crate::wording::{Sentence, Trigger};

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

impl Settings {
    /// The hook of this kind with the longest timeout. Hooks wait side by side, so it sets the longest wait.
    pub fn longest_hook(&self, transition: Transition) -> Option<&Hook> {
        let hooks = self.scenario.lifecycle_hooks.iter().filter(|hook| hook.transition == transition);
        hooks.max_by_key(|hook| hook.heartbeat_timeout)
    }

    /// The deregistration delay, which is zero without a load balancer.
    pub fn deregistration_delay(&self) -> Span {
        self.scenario.load_balancer.as_ref().map_or(Span::ZERO, |balancer| balancer.deregistration_delay)
    }

    /// The warmup that a launch's activity includes: that of the policy which asked for it, or else the group's.
    pub fn warmup_of(&self, launch: &Activity) -> Span {
        let policy = launch.cause.sentences().find_map(|sentence| match sentence {
            Sentence::Desired { trigger: Trigger::Alarm { policy, .. } | Trigger::Executed { policy }, .. } => {
                self.scenario.scaling_policies.iter().find(|it| it.name == policy.as_str())
            }
            _ => None,
        });
        let own = policy.and_then(|policy| policy.estimated_instance_warmup);
        own.or(self.scenario.group.default_instance_warmup.0).unwrap_or_default()
    }
}
