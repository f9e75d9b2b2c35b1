//! The order in which rules apply, and the repeated picking.

use crate::policy::Plan;
use crate::pool::{Candidates, Entries, Pool, Queues};
use crate::round::{Prefix, Round};
use crate::{Pick, Policy, PurchaseSplit, Rule, Selection, Step, ZoneTies};

/// A selection under way.
pub(crate) struct Removal<'p, Q> {
    plan: &'p Plan,
    split: Option<PurchaseSplit>,
    zone_ties: ZoneTies,
    pool: Pool,
    pub queues: Q,
    weighted: bool,
    /// Whether the caller named the candidates. It then wants them replaced, even those of the on-demand base.
    restricted: bool,
    /// The capacity that is still to be removed.
    pub left: u64,
}

/// One way that a pick can go: there is one for each zone that could be drawn.
struct Branch<'r> {
    round: Round<'r>,
    /// What the filters left for the policies to choose from, if the caller wants to know.
    filtered: Vec<Prefix>,
}

impl<'p, Q: Queues> Removal<'p, Q> {
    pub fn new(
        policy: &Policy<'_>,
        plan: &'p Plan,
        entries: Entries<'_, '_>,
        amount: u64,
        queue_up: impl FnOnce(Candidates) -> Q,
    ) -> Self {
        let (mut pool, candidates) = Pool::new(policy, plan, entries);
        let mut queues = queue_up(candidates);
        (0..pool.buckets.len()).for_each(|bucket| pool.find_leaders(bucket, &mut queues));
        let weighted = pool.buckets.iter().any(|bucket| bucket.weight > 1);
        let (Policy { split, zone_ties, .. }, restricted) = (*policy, entries.requested.is_some());
        Self { plan, split, zone_ties, pool, queues, weighted, restricted, left: amount }
    }

    /// Picks until the amount is removed or no candidate is left.
    pub fn finish(mut self, mut draw: impl FnMut(usize) -> usize) -> Selection {
        let mut selection = Selection::default();
        while self.left > 0 && selection.blocked.is_empty() {
            match self.pick(&mut draw, None) {
                Ok(pick) => selection.picks.push(pick),
                Err(steps) => selection.blocked = steps,
            }
        }
        Selection { shortfall: self.left, ..selection }
    }

    /// Removes one instance, or gives the steps that left none.
    ///
    /// `filtered` is set to what the filters left for this pick, before the instance was removed.
    pub fn pick(
        &mut self,
        draw: &mut impl FnMut(usize) -> usize,
        filtered: Option<&mut Vec<Prefix>>,
    ) -> Result<Pick, Vec<Step>> {
        let mut draw = |n| if n > 1 { draw(n) % n } else { 0 };
        let lists = self.queues.lists_to_explain();
        let round = self.narrow_to_zones(lists.as_deref());

        let (mut ties, mut tied, mut unknown_ages) = (0, lists.as_ref().map(|_| Vec::new()), false);
        let mut rank = |round| {
            let branch = self.rank(round, filtered.is_some());
            if branch.round.len() > 0 {
                ties += branch.round.len();
                tied.iter_mut().for_each(|tied| tied.extend(branch.round.listed()));
                unknown_ages |= branch.round.met_unknown_ages();
            }
            branch
        };
        let draws_zone = self.plan.balances_zones && self.zone_ties == ZoneTies::Random;
        let zones = if draws_zone { round.zones() } else { Vec::new() };
        let branch = if zones.len() > 1 {
            let in_zone = |zone| {
                let mut round = round.fork();
                round.keep_buckets(Rule::RandomZone, |bucket| bucket.zone == zone);
                rank(round)
            };
            draw_branch(zones.into_iter().map(in_zone).collect(), &mut draw)
        } else {
            rank(round)
        };
        if ties == 0 {
            return Err(branch.round.into_steps());
        }

        let (bucket, offset) = match branch.round.preferred() {
            Some(bucket) => (bucket, 0),
            None => branch.round.locate(draw(branch.round.len())),
        };
        let steps = branch.round.into_steps();
        if let Some(filtered) = filtered {
            *filtered = branch.filtered;
        }
        tied.iter_mut().for_each(|tied| tied.sort_unstable());
        Ok(Pick { instance: self.take(bucket, offset), steps, ties, tied, unknown_ages })
    }

    /// Applies the rules up to zone balance.
    fn narrow_to_zones<'r>(&'r self, lists: Option<&'r [&'r [usize]]>) -> Round<'r> {
        let draws_zone = self.zone_ties == ZoneTies::Random;
        let optional = [self.weighted, self.split.is_some(), self.plan.balances_zones, draws_zone];
        let most_steps =
            self.pool.gates.len() + optional.map(usize::from).iter().sum::<usize>() + self.plan.rankings.len();
        let mut round = Round::new(&self.pool, lists, most_steps);
        // This looks for Spot before `Fits` does its work, so the base is safe even when all Spot is too heavy.
        let protects_base = !self.restricted && round.has_spot();
        if self.weighted {
            round.keep_buckets(Rule::Fits, |bucket| bucket.weight <= self.left);
        }
        if let Some(split) = self.split {
            round.keep_purchase_option(split, protects_base);
        }
        if self.plan.balances_zones {
            round.keep_fullest_zones();
        }
        round
    }

    /// Applies the rankings.
    fn rank<'r>(&self, mut round: Round<'r>, wants_filtered: bool) -> Branch<'r> {
        let mut rankings = self.plan.rankings.iter().copied().enumerate();
        for (index, ranking) in rankings.by_ref().take(self.plan.filters) {
            round.keep_best(index, ranking);
        }
        let filtered = if wants_filtered { round.survivors.clone() } else { Vec::new() };
        for (index, ranking) in rankings {
            round.keep_best(index, ranking);
        }
        Branch { round, filtered }
    }

    fn take(&mut self, bucket: usize, offset: usize) -> usize {
        let instance = self.queues.take(bucket, offset);
        self.pool.remove_leader(bucket);
        self.left -= self.pool.buckets[bucket].weight;
        if self.left > 0 {
            self.pool.find_leaders(bucket, &mut self.queues);
        }
        instance
    }
}

/// Draws among the branches that have a survivor. If none has, the first is given to explain why.
fn draw_branch<'r>(mut branches: Vec<Branch<'r>>, draw: &mut impl FnMut(usize) -> usize) -> Branch<'r> {
    if branches.iter().all(|branch| branch.round.len() == 0) {
        return branches.swap_remove(0);
    }
    branches.retain(|branch| branch.round.len() > 0);
    let preferred = branches.iter().position(|branch| branch.round.preferred().is_some());
    branches.swap_remove(preferred.unwrap_or_else(|| draw(branches.len())))
}
