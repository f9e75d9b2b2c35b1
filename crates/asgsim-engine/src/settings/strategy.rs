//! What a group's provider-specific keys come down to, in no provider's words.

use asgsim_kernel::Span;
use asgsim_select as select;

use super::TypeOrder;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Strategy {
    pub zone_choice: ZoneChoice,
    pub on_demand_order: TypeOrder,
    pub spot_order: TypeOrder,
    /// Whether the group launches On-Demand when it can get no Spot.
    pub falls_back_to_on_demand: bool,
    /// Whether its scale-in takes from the fullest zones.
    pub balances_zones: bool,
    /// Whether it evens out its zones without being asked.
    pub rebalances_zones: bool,
    /// Whether a call can ask it to.
    pub rebalances_on_request: bool,
    pub spot_replacement: SpotReplacement,
    pub shutdown: Shutdown,
    pub policies: TerminationPolicies,
}

/// How a launch chooses among the zones that are up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ZoneChoice {
    First,
    Emptiest,
    /// The emptiest, unless one that is down is emptier.
    EmptiestOfAll,
    /// The emptiest, until it has its share of the desired capacity.
    OwnShare,
}

/// When the group launches ahead for a Spot instance that is still running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpotReplacement {
    Never,
    /// On a rebalance recommendation. An instance that gets its interruption notice is terminated at once.
    OnRecommendation,
    /// On an interruption notice. The instance serves on until its replacement is ready.
    OnNotice,
}

/// What the group does with the machine of an instance that it removes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Shutdown {
    /// A scale-in stops the machine and keeps it for the next scale-out.
    pub keeps_for_reuse: bool,
    /// The machine's work gets no shutdown grace.
    pub is_forced: bool,
    /// How long the group waits for the machine to stop, if it does not wait to the end.
    pub timeout: Option<Span>,
}

/// The termination policies, in the selector's terms.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TerminationPolicies {
    Termination(Vec<select::TerminationPolicy>),
    Removal(select::MultiAzPolicy, Vec<select::RemovalPolicy>),
}

impl TerminationPolicies {
    pub fn for_selector(&self) -> select::Policy<'_> {
        match self {
            Self::Termination(policies) => select::Policy::aws(policies),
            Self::Removal(filter, policies) => select::Policy::alibaba(*filter, policies),
        }
    }

    /// The other policies, for a selection in which the custom one has no say.
    pub fn without_custom(&self) -> Self {
        let mut others = self.clone();
        match &mut others {
            Self::Termination(policies) => policies.retain(|policy| *policy != select::TerminationPolicy::Custom),
            Self::Removal(_, policies) => policies.retain(|policy| *policy != select::RemovalPolicy::CustomPolicy),
        }
        others
    }
}
