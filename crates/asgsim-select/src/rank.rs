//! Where each instance stands under each ranking rule. The lowest key goes first.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::policy::Plan;
use crate::{Age, Instance, Policy, Rule, Source, Unknown};

/// A tier in the top 32 bits, then a value. Any `Duration` fits the value, in nanoseconds.
pub(crate) type Key = u128;

const VALUE_BITS: u32 = 96;
const MAX_VALUE: u128 = (1 << VALUE_BITS) - 1;
pub(crate) const HOUR: u128 = Duration::from_hours(1).as_nanos();
/// An attached instance goes after every instance that has a source.
const ATTACHED: Rank = Rank::Exact(Key::MAX);
/// The rank of an instance that a custom function returned. The others rank after it.
pub(crate) const RETURNED: Key = 0;

const fn key(tier: u32, value: u128) -> Key {
    (tier as u128) << VALUE_BITS | value
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Rank {
    Exact(Key),
    Within(Bounds),
}

/// The keys that an instance could have, ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bounds {
    pub low: Key,
    pub high: Key,
    pub unknown: Unknown,
    /// A number for the source, if the unknown value is the source's own. Its instances then tie whatever it is.
    pub source: Option<usize>,
}

impl Rank {
    fn within(low: Key, high: Key, unknown: Unknown) -> Self {
        Self::Within(Bounds { low, high, unknown, source: None })
    }
}

pub(crate) struct Ranker<'a> {
    plan: &'a Plan,
    current: Source<'a>,
    /// Empty unless a rule goes by the group's history.
    source_ranks: BTreeMap<Source<'a>, Rank>,
}

impl<'a> Ranker<'a> {
    pub fn new(policy: &Policy<'a>, plan: &'a Plan, fleet: &[Instance<'a>]) -> Self {
        let uses = |rule| plan.rankings.iter().any(|ranking| ranking.rule == rule);
        let source_ranks = if uses(Rule::OldestScalingConfiguration) {
            by_history(policy, fleet)
        } else if uses(Rule::OldestLaunchConfiguration) {
            by_configuration(policy, fleet)
        } else {
            BTreeMap::new()
        };
        Self { plan, current: policy.current, source_ranks }
    }

    /// The instance's rank under each of the plan's rankings.
    pub fn ranks(&self, instance: &Instance<'a>, returned: bool) -> impl Iterator<Item = Rank> {
        let applied = self.plan.rankings_for(instance.source).len();
        self.plan.rankings.iter().enumerate().map(move |(index, ranking)| {
            if index < applied { self.rank(ranking.rule, instance, returned) } else { Rank::Exact(0) }
        })
    }

    fn rank(&self, rule: Rule, instance: &Instance<'a>, returned: bool) -> Rank {
        if let Some(rule) = AgeRule::of(rule) {
            return rule.rank(instance.age);
        }
        match rule {
            Rule::AllocationStrategy => Rank::Exact((u32::MAX - instance.allocation_rank).into()),
            Rule::LaunchConfigurationFirst => {
                Rank::Exact((!matches!(instance.source, Source::Configuration(_))).into())
            }
            Rule::OldestLaunchTemplate => by_template(instance, self.current),
            Rule::OldestLaunchConfiguration | Rule::OldestScalingConfiguration => {
                self.source_ranks.get(&instance.source).copied().unwrap_or(ATTACHED)
            }
            Rule::HighestPrice => highest_price_first(instance.vcpu_price),
            Rule::CustomPolicy => Rank::Exact(if returned { RETURNED } else { RETURNED + 1 }),
            Rule::ClosestToNextInstanceHour | Rule::OldestInstance | Rule::OldestFirst | Rule::NewestInstance => {
                unreachable!("{rule} ranks by age")
            }
            Rule::Eligible
            | Rule::Requested
            | Rule::Custom
            | Rule::Fits
            | Rule::PurchaseOption
            | Rule::ZoneBalance
            | Rule::RandomZone => unreachable!("{rule} does not rank"),
        }
    }
}

/// A ranking that looks at an instance's age and at nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AgeRule {
    ClosestToNextHour,
    Oldest,
    Newest,
}

impl AgeRule {
    pub fn of(rule: Rule) -> Option<Self> {
        match rule {
            Rule::ClosestToNextInstanceHour => Some(Self::ClosestToNextHour),
            Rule::OldestInstance | Rule::OldestFirst => Some(Self::Oldest),
            Rule::NewestInstance => Some(Self::Newest),
            _ => None,
        }
    }

    /// The rank of a known age.
    pub fn key(self, age: Duration) -> Key {
        match self {
            Self::ClosestToNextHour => HOUR - age.as_nanos() % HOUR,
            Self::Oldest => MAX_VALUE - age.as_nanos(),
            Self::Newest => age.as_nanos(),
        }
    }

    fn rank(self, age: Age) -> Rank {
        match (self, age) {
            (_, Age::Known(age)) => Rank::Exact(self.key(age)),
            (Self::ClosestToNextHour, Age::AtLeast(_)) => Rank::within(1, HOUR, Unknown::Age),
            (Self::Oldest, Age::AtLeast(age)) => Rank::within(0, self.key(age), Unknown::Age),
            (Self::Newest, Age::AtLeast(age)) => Rank::within(self.key(age), MAX_VALUE, Unknown::Age),
        }
    }
}

fn highest_price_first(price: Option<f64>) -> Rank {
    match price {
        // The bits of floats that are not negative sort as the floats do. `abs` turns -0 into 0.
        Some(price) if price >= 0.0 => Rank::Exact((!price.abs().to_bits()).into()),
        _ => Rank::within(0, MAX_VALUE, Unknown::Price),
    }
}

fn by_template(instance: &Instance<'_>, current: Source<'_>) -> Rank {
    match (instance.source, current) {
        (Source::Attached, _) => ATTACHED,
        (Source::Template { name, version }, Source::Template { name: current, .. }) if name == current => {
            match version {
                Some(version) => Rank::Exact(key(1, version.into())),
                None => Rank::Within(Bounds {
                    low: key(1, instance.least_version.into()),
                    high: key(1, MAX_VALUE),
                    unknown: Unknown::Version,
                    source: Some(0),
                }),
            }
        }
        _ => Rank::Exact(key(0, 0)),
    }
}

/// Ranks first the sources that the history lacks, by their oldest instance, then the history, then the current one.
fn by_history<'a>(policy: &Policy<'a>, fleet: &[Instance<'a>]) -> BTreeMap<Source<'a>, Rank> {
    let mut oldest = BTreeMap::new();
    for instance in fleet {
        let age = oldest.entry(instance.source).or_insert(instance.age);
        *age = older(*age, instance.age);
    }
    let mut ranks = BTreeMap::new();
    for (place, &source) in policy.history.iter().chain([&policy.current]).enumerate() {
        ranks.entry(source).or_insert(Rank::Exact(key(1, place as u128)));
    }
    for (number, (source, age)) in oldest.into_iter().enumerate() {
        ranks.entry(source).or_insert(match AgeRule::Oldest.rank(age) {
            Rank::Within(bounds) => Rank::Within(Bounds { source: Some(number), ..bounds }),
            exact => exact,
        });
    }
    ranks.remove(&Source::Attached);
    ranks
}

/// Ranks first the earlier launch configurations, by history, then all templates, then the current configuration.
fn by_configuration<'a>(policy: &Policy<'a>, fleet: &[Instance<'a>]) -> BTreeMap<Source<'a>, Rank> {
    let mut ranks = by_history(policy, fleet);
    for (source, rank) in &mut ranks {
        if let Source::Template { .. } = source {
            *rank = Rank::Exact(key(2, 0));
        } else if *source == policy.current {
            *rank = Rank::Exact(key(3, 0));
        }
    }
    ranks
}

fn older(a: Age, b: Age) -> Age {
    match (a, b) {
        (Age::Known(a), Age::Known(b)) => Age::Known(a.max(b)),
        (Age::Known(a) | Age::AtLeast(a), Age::Known(b) | Age::AtLeast(b)) => Age::AtLeast(a.max(b)),
    }
}
