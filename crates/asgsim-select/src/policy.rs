//! The group's settings, and the rules they come down to.

use crate::{Rule, Source, Standing};

/// Everything about a group that bears on who goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy<'a> {
    /// Whose rules apply, with that provider's own settings.
    pub provider: Provider<'a>,
    /// What the group launches from now.
    pub current: Source<'a>,
    /// What it launched from before, in the order it took them.
    ///
    /// Sources missing from the list count as earlier still, in the order of their oldest
    /// instances. The current source is the newest, unless the provider is Alibaba and it is listed
    /// here. AWS orders only launch configurations this way.
    pub history: &'a [Source<'a>],
    /// The mix of on-demand and Spot capacity, for a group that has one.
    pub split: Option<PurchaseSplit>,
    /// What happens when several zones are the fullest.
    pub zone_ties: ZoneTies,
}

/// A provider, with the settings that only it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Provider<'a> {
    /// Amazon EC2 Auto Scaling.
    Aws {
        /// Applied in order. An empty list means `Default`.
        termination_policies: &'a [TerminationPolicy],
    },
    /// Alibaba Cloud Auto Scaling.
    Alibaba {
        /// The filter that comes before the removal policies.
        multi_az_policy: MultiAzPolicy,
        /// Applied in order. An empty list means `OldestScalingConfiguration`, `OldestInstance`.
        removal_policies: &'a [RemovalPolicy],
    },
}

/// An AWS termination policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TerminationPolicy {
    /// The allocation strategy (with a purchase split), outdated sources, then the billing hour.
    Default,
    /// The highest [`allocation_rank`](crate::Instance::allocation_rank).
    AllocationStrategy,
    /// Anything but the current template, then its oldest version.
    OldestLaunchTemplate,
    /// The oldest launch configuration, with the current one last.
    OldestLaunchConfiguration,
    /// The least time left in the current billing hour.
    ClosestToNextInstanceHour,
    /// The lowest age.
    NewestInstance,
    /// The highest age.
    OldestInstance,
    /// A Lambda function. It applies first, wherever it is listed.
    Custom,
}

/// An Alibaba removal policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RemovalPolicy {
    /// The configuration or template version that the group took first.
    OldestScalingConfiguration,
    /// The highest age.
    OldestInstance,
    /// The lowest age.
    NewestInstance,
    /// A Function Compute function. It applies first, wherever it is listed.
    CustomPolicy,
}

/// An Alibaba scaling policy, as it bears on scale-in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MultiAzPolicy {
    /// No filter.
    #[default]
    Priority,
    /// The fullest zone.
    Balance,
    /// The highest price per vCPU.
    CostOptimized,
    /// Either filter or both, zones first.
    Composable {
        /// Keep the fullest zone.
        az_balance: bool,
        /// Keep the highest price per vCPU: the allocation strategy is `lowestPrice`.
        lowest_price: bool,
    },
}

/// What happens when several zones are the fullest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ZoneTies {
    /// The policies compare instances across all of them.
    #[default]
    Pooled,
    /// One is drawn, and the policies look only there.
    Random,
}

/// How a group divides its capacity between on-demand and Spot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PurchaseSplit {
    /// The capacity that is on-demand before the percentage applies.
    pub on_demand_base: u32,
    /// The on-demand share of the rest. More than 100 is read as 100.
    pub on_demand_percentage: u32,
}

impl PurchaseSplit {
    /// How many of `total` capacity units should be on-demand. Fractions round up.
    pub fn on_demand(self, total: u64) -> u64 {
        let above = total.saturating_sub(self.on_demand_base.into());
        let percentage = u64::from(self.on_demand_percentage.min(100));
        // The whole hundreds are divided before they are multiplied, so that no total overflows.
        total - above + above / 100 * percentage + (above % 100 * percentage).div_ceil(100)
    }
}

impl<'a> Policy<'a> {
    /// An AWS group with an unnamed source, no history, no split and pooled zone ties.
    pub fn aws(termination_policies: &'a [TerminationPolicy]) -> Self {
        Self::new(Provider::Aws { termination_policies })
    }

    /// An Alibaba group with an unnamed source, no history, no split and pooled zone ties.
    pub fn alibaba(multi_az_policy: MultiAzPolicy, removal_policies: &'a [RemovalPolicy]) -> Self {
        Self::new(Provider::Alibaba { multi_az_policy, removal_policies })
    }

    fn new(provider: Provider<'a>) -> Self {
        let zone_ties = ZoneTies::Pooled;
        Self { provider, current: Source::UNNAMED, history: &[], split: None, zone_ties }
    }

    /// Whether a custom function has a say, so that selection needs its answer.
    pub fn is_custom(&self) -> bool {
        match self.provider {
            Provider::Aws { termination_policies } => termination_policies.contains(&TerminationPolicy::Custom),
            Provider::Alibaba { removal_policies, .. } => removal_policies.contains(&RemovalPolicy::CustomPolicy),
        }
    }

    pub(crate) fn plan(&self) -> Plan {
        match self.provider {
            Provider::Aws { termination_policies } => self.aws_plan(termination_policies),
            Provider::Alibaba { multi_az_policy, removal_policies } => {
                self.alibaba_plan(multi_az_policy, removal_policies)
            }
        }
    }

    fn aws_plan(&self, policies: &[TerminationPolicy]) -> Plan {
        use TerminationPolicy as P;
        let mut plan = Plan { balances_zones: true, custom_is_a_gate: self.is_custom(), ..Plan::default() };
        for policy in policies {
            match policy {
                P::Default => self.push_aws_default(&mut plan),
                P::AllocationStrategy => plan.push(Rule::AllocationStrategy),
                P::OldestLaunchTemplate => plan.push(Rule::OldestLaunchTemplate),
                P::OldestLaunchConfiguration => plan.push(Rule::OldestLaunchConfiguration),
                P::ClosestToNextInstanceHour => plan.push(Rule::ClosestToNextInstanceHour),
                P::NewestInstance => plan.push(Rule::NewestInstance),
                P::OldestInstance => plan.push(Rule::OldestInstance),
                P::Custom => {}
            }
        }
        if plan.rankings.is_empty() {
            self.push_aws_default(&mut plan);
        }
        plan
    }

    fn push_aws_default(&self, plan: &mut Plan) {
        let listed = plan.rankings.len();
        if self.split.is_some() {
            plan.push(Rule::AllocationStrategy);
        }
        if let Source::Template { .. } = self.current {
            plan.push(Rule::LaunchConfigurationFirst);
            plan.push(Rule::OldestLaunchTemplate);
        } else {
            plan.push(Rule::OldestLaunchConfiguration);
        }
        plan.push(Rule::ClosestToNextInstanceHour);
        plan.rankings[listed..].iter_mut().for_each(|ranking| ranking.in_default = true);
    }

    fn alibaba_plan(&self, multi_az_policy: MultiAzPolicy, policies: &[RemovalPolicy]) -> Plan {
        use RemovalPolicy as P;
        let (balances_zones, by_price) = match multi_az_policy {
            MultiAzPolicy::Priority => (false, false),
            MultiAzPolicy::Balance => (true, false),
            MultiAzPolicy::CostOptimized => (false, true),
            MultiAzPolicy::Composable { az_balance, lowest_price } => (az_balance, lowest_price),
        };
        let mut plan = Plan { balances_zones, counts_standby: true, ..Plan::default() };
        if by_price {
            plan.push(Rule::HighestPrice);
        }
        plan.filters = plan.rankings.len();
        if self.is_custom() {
            plan.push(Rule::CustomPolicy);
        }
        let default = [P::OldestScalingConfiguration, P::OldestInstance];
        for policy in if policies.is_empty() { &default } else { policies } {
            match policy {
                P::OldestScalingConfiguration => plan.push(Rule::OldestScalingConfiguration),
                P::OldestInstance => plan.push(Rule::OldestInstance),
                P::NewestInstance => plan.push(Rule::NewestInstance),
                P::CustomPolicy => {}
            }
        }
        // Alibaba's worked example names one instance where this second step would leave a tie.
        if let [_, P::OldestScalingConfiguration] = policies {
            plan.push(Rule::OldestFirst);
        }
        plan
    }
}

/// A policy as a list of rules, so that the rest of the crate need not know the provider.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub balances_zones: bool,
    pub counts_standby: bool,
    /// Whether a custom function's answer applies first, and so overrides the purchase option and zone balance.
    pub custom_is_a_gate: bool,
    pub rankings: Vec<Ranking>,
    /// How many of the first rankings are filters, which narrow what a custom function is offered.
    pub filters: usize,
}

/// A rule that puts instances in order and keeps the first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ranking {
    pub rule: Rule,
    pub in_default: bool,
}

impl Plan {
    /// A rule drops nothing the second time, so it is listed once.
    fn push(&mut self, rule: Rule) {
        if self.rankings.iter().all(|ranking| ranking.rule != rule) {
            self.rankings.push(Ranking { rule, in_default: false });
        }
    }

    /// The rankings that tell apart instances of a source. Under the rest they all tie.
    pub fn rankings_for(&self, source: Source<'_>) -> &[Ranking] {
        // Alibaba draws among hand-added instances once `OldestScalingConfiguration` has left only those.
        let is_last = |ranking: &Ranking| ranking.rule == Rule::OldestScalingConfiguration;
        let last = if source == Source::Attached { self.rankings.iter().position(is_last) } else { None };
        last.map_or(&self.rankings, |last| &self.rankings[..=last])
    }

    /// Whether an instance counts toward its zone's size and the purchase split.
    pub fn counts(&self, standing: Standing) -> bool {
        match standing {
            Standing::InService | Standing::Protected | Standing::Pending => true,
            Standing::Standby => self.counts_standby,
            Standing::NotCounted => false,
        }
    }
}
