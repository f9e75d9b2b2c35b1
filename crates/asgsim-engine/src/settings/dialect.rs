//! The one place where the engine tells the providers apart. The other parts ask a [`Dialect`] what to do, and never
//! which provider it is.

use asgsim_scenario::{Group, HookResult, Provider, ProviderRules, State, Transition};

use super::{Strategy, alibaba, aws};
use crate::event::Policy;

/// How one provider's groups behave. The engine's own states are AWS's.
#[derive(Debug)]
pub(crate) struct Dialect {
    pub provider: Provider,
    /// The limits and defaults, which the scenario's reader knows too.
    pub rules: &'static ProviderRules,
    /// Reads the keys of a group that only this provider has.
    pub(super) strategy: fn(&Group) -> Strategy,
    /// A group's termination policies, as the `group` event lists them.
    pub(super) policies: fn(&Group) -> Vec<Policy>,
    /// The provider's name for a state of the engine, given whether the instance is protected.
    pub state_name: fn(State, bool) -> State,
    /// Whether one hook ending with this result ends an instance's other waits too.
    pub ends_other_waits: fn(Transition, HookResult) -> bool,
    /// The result of a wait whose hook is deleted, or `None` for the hook's default result.
    pub result_of_deleted_hook: fn(Transition) -> Option<HookResult>,
    /// A protected instance's health is neither checked nor acted on.
    pub protection_stops_health_checks: bool,
    /// Unhealthy instances all go at once, rather than in batches.
    pub removes_unhealthy_at_once: bool,
    /// A machine that was added by hand is the group's to release only if it was entrusted.
    pub needs_entrusting: bool,
    /// An attached instance's age runs from when it joins.
    pub ages_from_joining: bool,
    /// Terminating hooks do not run for an instance that is pending or stopped.
    pub hooks_skip_pending_and_stopped: bool,
    /// Waits that begin together share a token.
    pub shares_tokens: bool,
    /// Adding and removing by hand must keep the capacity within the bounds, and heed a suspended scale-in.
    pub limits_manual_changes: bool,
    /// An update that moves a bound past the desired capacity takes that along. If not, it is refused.
    pub bounds_move_desired: bool,
    /// A rebalance needs both launches and terminations, and its allowance above `max_size` is rounded up.
    pub rebalances_as_one_activity: bool,
    /// An instance joins the CPU metric with the first whole period after its warmup, rather than at the warmup's end.
    pub measures_whole_periods: bool,
    pub scaling: ScalingModel,
}

/// How alarms and calls turn into a desired capacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalingModel {
    /// Policies reckon from the desired capacity, and may act while instances are launching.
    Policies,
    /// Rules reckon from the instances in service, and run in scaling activities, some of which run alone.
    Activities,
}

impl Dialect {
    #[deny(clippy::wildcard_enum_match_arm, reason = "a new provider needs a dialect of its own")]
    pub fn of(provider: Provider) -> &'static Self {
        match provider {
            Provider::Aws => &aws::DIALECT,
            Provider::Alibaba => &alibaba::DIALECT,
            _ => unreachable!("the engine has no dialect for {provider}"),
        }
    }

    /// Whether an instance in this state counts toward the desired capacity.
    pub fn counts(&self, state: State) -> bool {
        state.counts(self.provider)
    }
}

/// The engine's state for one that a scenario lists, or `None` if the instance takes no part in the run.
pub(crate) fn engine_state(listed: State) -> Option<State> {
    match listed {
        State::Terminated | State::Removed | State::WarmedTerminated | State::Quarantined => None,
        state if state.is_returning() || state == State::ReturningRetained => Some(state.without_pool()),
        State::Protected | State::ReplacingRootVolume => Some(State::InService),
        State::Removing => Some(State::Terminating),
        State::RemovingWait => Some(State::TerminatingWait),
        same => Some(same),
    }
}
