//! The providers, and the limits and defaults in which they differ.
//!
//! Code that depends on the provider reads a field of [`ProviderRules`] or matches on every [`Provider`]. It does not
//! compare with one provider, because a new provider would then compile and silently behave like another.

use asgsim_kernel::Span;

use crate::{HookResult, Process, State};

keyword_enum! {
    /// Whose rules the group follows.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Provider {
        /// Amazon EC2 Auto Scaling.
        #[default]
        Aws = "aws",
        /// Alibaba Cloud Auto Scaling.
        Alibaba = "alibaba",
    }
}

/// A provider's limits and defaults.
#[derive(Debug)]
#[non_exhaustive]
pub struct ProviderRules {
    /// The provider's name in a sentence.
    pub title: &'static str,
    /// The lifecycle states that its instances pass through.
    pub states: &'static [State],
    /// The processes that can be suspended.
    pub processes: &'static [Process],
    /// How many hooks a group can have.
    pub most_hooks: usize,
    /// The heartbeat timeout of a hook that names none.
    pub default_heartbeat_timeout: Span,
    /// The longest heartbeat timeout that the provider's API accepts.
    pub longest_heartbeat_timeout: Span,
    /// No wait is longer, whatever its heartbeats.
    pub longest_wait: Span,
    /// A wait also ends after this many times its heartbeat timeout.
    pub most_timeouts_a_wait: Option<u64>,
    /// How often one wait can be extended.
    pub most_heartbeats: Option<u32>,
    /// How long a heartbeat extends a wait if it names no timeout. `None` where a heartbeat restarts the hook's own
    /// timeout.
    pub heartbeat_extends_by: Option<Span>,
    /// The period and the count of evaluations of an alarm that names none.
    pub alarm_defaults: (Span, u32),
    /// The warmup of a step or target tracking policy that sets none. `None` where the group's settings decide it.
    pub default_warmup: Option<Span>,
    /// The most that target tracking removes at once, in percent, for a policy that does not say.
    pub max_scale_in_percent: u32,
    /// The result of a hook that names none.
    pub default_result: HookResult,
    /// The results that a hook can have.
    pub results: &'static [HookResult],
    /// How long before a Spot machine is taken back its notice comes.
    pub spot_notice: Span,
    /// A Spot machine that is taken back sooner than this after its start costs nothing.
    pub spot_free_within: Span,
    /// Whether instances in Standby count toward the desired capacity.
    pub standby_counts: bool,
    /// Whether every type of scaling policy waits for the activity in progress, and not only simple scaling.
    pub all_policies_wait_for_activity: bool,
    /// Whether removing an instance by hand is refused if that would leave fewer than `min_size`.
    pub manual_removal_keeps_min_size: bool,
    /// Whether these have no default: `should_decrement_desired_capacity`, `lifecycle_action_result` and an alarm's
    /// `comparison_operator`.
    pub requires_explicit_arguments: bool,
}

impl ProviderRules {
    /// The shortest heartbeat timeout, at either provider.
    pub const SHORTEST_HEARTBEAT_TIMEOUT: Span = Span::from_secs(30);

    /// The longest that a hook with this heartbeat timeout can hold an instance.
    pub fn global_timeout(&self, heartbeat_timeout: Span) -> Span {
        self.most_timeouts_a_wait.map_or(self.longest_wait, |most| self.longest_wait.min(heartbeat_timeout * most))
    }
}

impl Provider {
    /// Its limits and defaults.
    pub const fn rules(self) -> &'static ProviderRules {
        match self {
            Self::Aws => &AWS,
            Self::Alibaba => &ALIBABA,
        }
    }
}

const AWS: ProviderRules = ProviderRules {
    title: "AWS",
    states: &[
        State::Pending,
        State::PendingWait,
        State::PendingProceed,
        State::InService,
        State::EnteringStandby,
        State::Standby,
        State::Detaching,
        State::Detached,
        State::Terminating,
        State::TerminatingWait,
        State::TerminatingProceed,
        State::TerminatingRetained,
        State::Terminated,
        State::WarmedPending,
        State::WarmedPendingWait,
        State::WarmedPendingProceed,
        State::WarmedStopped,
        State::WarmedRunning,
        State::WarmedHibernated,
        State::WarmedTerminating,
        State::WarmedTerminatingWait,
        State::WarmedTerminatingProceed,
        State::WarmedTerminatingRetained,
        State::WarmedTerminated,
        State::Returning,
        State::ReturningWait,
        State::ReturningProceed,
        State::ReturningRetained,
    ],
    processes: &[
        Process::Launch,
        Process::Terminate,
        Process::AddToLoadBalancer,
        Process::AlarmNotification,
        Process::AzRebalance,
        Process::HealthCheck,
        Process::InstanceRefresh,
        Process::ReplaceUnhealthy,
        Process::ScheduledActions,
    ],
    most_hooks: 50,
    default_heartbeat_timeout: Span::HOUR,
    longest_heartbeat_timeout: Span::from_secs(7200),
    longest_wait: Span::from_secs(48 * 3600),
    most_timeouts_a_wait: Some(100),
    most_heartbeats: None,
    heartbeat_extends_by: None,
    alarm_defaults: (Span::MINUTE, 1),
    default_warmup: None,
    max_scale_in_percent: 10,
    default_result: HookResult::Abandon,
    results: &[HookResult::Continue, HookResult::Abandon],
    spot_notice: Span::from_secs(120),
    spot_free_within: Span::HOUR,
    standby_counts: false,
    all_policies_wait_for_activity: false,
    manual_removal_keeps_min_size: false,
    requires_explicit_arguments: true,
};

const ALIBABA: ProviderRules = ProviderRules {
    title: "Alibaba",
    states: &[
        State::Pending,
        State::PendingWait,
        State::InService,
        State::Protected,
        State::Standby,
        State::Stopped,
        State::Removing,
        State::RemovingWait,
        State::Removed,
        State::Detached,
    ],
    processes: &[
        Process::ScaleOut,
        Process::ScaleIn,
        Process::HealthCheck,
        Process::AlarmNotification,
        Process::ScheduledAction,
    ],
    most_hooks: 10,
    default_heartbeat_timeout: Span::from_secs(600),
    longest_heartbeat_timeout: Span::from_secs(6 * 3600),
    longest_wait: Span::from_secs(6 * 3600),
    most_timeouts_a_wait: None,
    most_heartbeats: Some(20),
    heartbeat_extends_by: Some(Span::from_secs(600)),
    alarm_defaults: (Span::from_secs(300), 3),
    default_warmup: Some(Span::from_secs(300)),
    max_scale_in_percent: 100,
    default_result: HookResult::Continue,
    results: HookResult::ALL,
    spot_notice: Span::from_secs(300),
    spot_free_within: Span::ZERO,
    standby_counts: true,
    all_policies_wait_for_activity: true,
    manual_removal_keeps_min_size: true,
    requires_explicit_arguments: false,
};
