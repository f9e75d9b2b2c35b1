//! Which instance type a launch takes, and which types a scale-in would sooner lose. One order serves both.

use asgsim_scenario::{Group, InstanceType, Market, Name};

/// Under [`TypeOrder::CheapestOfDeep`], a pool is deep if its score is this close to the best.
const NEARLY_AS_DEEP: u32 = 2;

/// An allocation strategy, in no provider's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TypeOrder {
    Listed,
    /// So many of the cheapest count as equally good.
    Cheapest {
        pools: u32,
        per: Per,
    },
    Deepest,
    DeepestThenListed,
    CheapestOfDeep,
}

/// What prices are divided by before they are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Per {
    Unit,
    Vcpu,
}

/// The types of one market, as a strategy sees them.
pub(crate) struct Allocation<'a> {
    pub group: &'a Group,
    pub market: Market,
    pub order: TypeOrder,
}

/// Lower is better.
type Score = (u64, u64);

impl<'a> Allocation<'a> {
    /// The types that a launch could equally well take, best first.
    pub fn best(&self, usable: impl Fn(&InstanceType) -> bool) -> Vec<&'a InstanceType> {
        let mut types: Vec<_> = self.scores().filter(|(listed, _)| usable(listed)).collect();
        types.sort_by_key(|(_, score)| *score);
        match self.order {
            TypeOrder::Cheapest { pools, .. } if self.market == Market::Spot => types.truncate(pools as usize),
            _ => types.truncate(types.partition_point(|(_, score)| *score == types[0].1)),
        }
        types.into_iter().map(|(listed, _)| listed).collect()
    }

    /// The rank of each type under the strategy, where 0 is best. Equal types rank equal, and one that is not listed ranks last.
    pub fn ranks(&self) -> impl Fn(Option<&Name>) -> u32 + use<'a> {
        let scores: Vec<_> = self.scores().collect();
        let shared = if let TypeOrder::Cheapest { pools, .. } = self.order { pools } else { 1 };
        let rank = |score: &Score| scores.iter().filter(|(_, other)| other < score).count() as u32;
        let ranks: Vec<_> = scores
            .iter()
            .map(|(listed, score)| (&listed.instance_type, rank(score).saturating_sub(shared - 1)))
            .collect();
        move |name| ranks.iter().find(|(listed, _)| Some(*listed) == name).map_or(ranks.len() as u32, |(_, rank)| *rank)
    }

    fn scores(&self) -> impl Iterator<Item = (&'a InstanceType, Score)> {
        let types = self.group.instance_types();
        let deepest = types.iter().map(InstanceType::depth).max().unwrap_or(0);
        types.iter().zip(0..).map(move |(listed, place)| {
            let shallowness = deepest - listed.depth();
            let score = match self.order {
                TypeOrder::Listed => (place, 0),
                TypeOrder::Cheapest { per, .. } => (self.price(listed, per), 0),
                TypeOrder::Deepest => (shallowness.into(), 0),
                TypeOrder::DeepestThenListed => (shallowness.into(), place),
                TypeOrder::CheapestOfDeep => {
                    (shallowness.saturating_sub(NEARLY_AS_DEEP).into(), self.price(listed, Per::Unit))
                }
            };
            (listed, score)
        })
    }

    /// In billionths. An unknown price is the dearest.
    fn price(&self, listed: &InstanceType, per: Per) -> u64 {
        let size = match per {
            Per::Unit => listed.weighted_capacity,
            Per::Vcpu => listed.vcpus,
        };
        let price = self.group.price_of(Some(&listed.instance_type), self.market);
        price.map_or(u64::MAX, |price| billionths(price, size.unwrap_or(1)) as u64)
    }
}

/// The price of one vCPU of a type, if both its price and its size are known.
pub(crate) fn vcpu_price(group: &Group, instance_type: Option<&Name>, market: Market) -> Option<f64> {
    Some(billionths(group.price_of(instance_type, market)?, group.listed_type(instance_type)?.vcpus?) / 1e9)
}

/// Rounded, so that 0.3 for three ties with 0.1 for one.
fn billionths(price: f64, size: u32) -> f64 {
    (price / f64::from(size) * 1e9).round()
}
