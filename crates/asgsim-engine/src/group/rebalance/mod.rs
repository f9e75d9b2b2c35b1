//! Evening out zones, or a changed split between On-Demand and Spot: launch where the group has too little, then
//! scale in where it has too much. It goes in rounds, each as large as the band allows.

mod split;
mod zones;

use std::collections::BTreeSet;

use asgsim_scenario::Process;

use self::split::NewSplit;
use super::band::Band;
use super::capacity::Move;
use super::replacement::{Replacement, Whom};
use super::selection::Scope;
use crate::Engine;
use crate::event::Cause;
use crate::fleet::Key;

/// What a rebalance evens out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Imbalance {
    Zones,
    Split,
}

impl Imbalance {
    /// A changed split has no cause of its own: its instances leave by an ordinary scale-in.
    fn cause(self) -> Cause {
        match self {
            Self::Zones => Cause::ZoneRebalance,
            Self::Split => Cause::ScaleIn,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Rebalance {
    /// The round under way. Without it, what it has launched would look like a surplus.
    round: Option<Round>,
    /// A change of the split that the fleet has not yet been brought to.
    new_split: Option<NewSplit>,
    /// How many more instances a rebalance that was asked for may replace.
    pub requested: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
struct Round {
    imbalance: Imbalance,
    /// The capacity that it has yet to retire.
    owed: u64,
    /// The On-Demand capacity among those that it is about to retire, if the base could not do without that.
    base_at_stake: u64,
}

impl Rebalance {
    pub fn note_new_split(&mut self) {
        self.new_split = Some(NewSplit::default());
    }

    pub fn is_under_way(&self) -> bool {
        self.round.is_some() || self.requested.is_some()
    }

    /// The group has nothing to do, so a request that is between rounds has been met as far as it can be. Says
    /// whether one has.
    pub fn rest(&mut self) -> bool {
        self.requested.take_if(|_| self.round.is_none()).is_some()
    }
}

impl Engine {
    pub(super) fn of_unbalanced(&self) -> Option<Replacement> {
        let Round { imbalance, owed, base_at_stake } = self.round()?;
        let (totals, step) = (self.fleet.totals(), self.step_within(owed));
        let is_base_unready = self.awaits_on_demand()
            || base_at_stake > 0 && totals.pending > 0
            || imbalance == Imbalance::Zones && self.base_is_pending(owed);
        let most_at_once =
            if self.group.suspends(Process::Terminate) || totals.lightest_removable().is_none() || is_base_unready {
                0
            } else if imbalance == Imbalance::Zones {
                self.batch_for_zones().max(step)
            } else {
                u64::MAX
            };
        Some(Replacement {
            cause: imbalance.cause(),
            whom: Whom::Surplus(imbalance),
            wanted: owed,
            step,
            most_at_once,
            ready: self.ready_or_kept(),
            band: self.rebalance_band(step),
            consults: true,
        })
    }

    /// The round under way, if it may go on.
    fn round(&self) -> Option<Round> {
        self.control.rebalance.round.filter(|round| self.may_rebalance(round.imbalance))
    }

    /// The weight of one instance that could go, of a round that owes so much.
    fn step_within(&self, owed: u64) -> u64 {
        let totals = self.fleet.totals();
        totals.heaviest_removable().unwrap_or(1).min(owed).max(totals.lightest_removable().unwrap_or(1))
    }

    /// Whether the round has yet to launch the On-Demand capacity that is to take over the base, and has room to.
    pub(super) fn awaits_on_demand(&self) -> bool {
        self.round().is_some_and(|Round { owed, base_at_stake, .. }| {
            base_at_stake > 0
                && self.lacks_base(base_at_stake)
                && self.fleet.totals().capacity < self.rebalance_band(self.step_within(owed)).ceiling
        })
    }

    fn rebalance_band(&self, step: u64) -> Band {
        let max_size = u64::from(self.group.max_size);
        let allowance = if self.ways().rebalances_as_one_activity { max_size.div_ceil(10) } else { max_size / 10 };
        self.maintained_band(step).unwrap_or(Band::launching_first(self.desired(), max_size, allowance, step))
    }

    /// What rebalancing would do, in a group that has nothing more pressing to do.
    pub(super) fn rebalancing_move(&self) -> Option<Move> {
        let (totals, rebalance) = (self.fleet.totals(), &self.control.rebalance);
        if let Some(Round { imbalance, owed, .. }) = rebalance.round {
            let stuck = totals.pending == 0 && totals.lightest_removable().is_none_or(|lightest| lightest > owed);
            return (stuck || !self.may_rebalance(imbalance)).then_some(Move::AbandonRebalance);
        }
        if self.shortage() + totals.pending > 0 || self.unwanted_surplus(0) >= totals.lightest_removable()? {
            return None;
        }
        let exists = |imbalance| match imbalance {
            Imbalance::Zones => rebalance.requested != Some(0) && self.zones_are_uneven(),
            Imbalance::Split => rebalance.new_split.is_some(),
        };
        let imbalance =
            [Imbalance::Zones, Imbalance::Split].into_iter().find(|it| exists(*it) && self.may_rebalance(*it))?;
        self.may_consult(imbalance.cause()).then_some(Move::BeginRebalance(imbalance))
    }

    fn may_rebalance(&self, imbalance: Imbalance) -> bool {
        !self.group.suspends(Process::Launch)
            && (self.can_swap() || !self.ways().rebalances_as_one_activity)
            && !self.control.deleted
            && (imbalance == Imbalance::Split || self.may_even_zones())
    }

    /// Starts a round, and says how large. A custom policy must have offered an instance whose going would help.
    pub(super) fn begin_rebalance(&mut self, imbalance: Imbalance, offered: Option<BTreeSet<Key>>) -> u64 {
        let step = self.heaviest_weight();
        let band = self.rebalance_band(step);
        let allowed = self.control.rebalance.requested.map_or(u64::MAX, |left| left.max(1) * step);
        let most = (band.ceiling - band.floor).min(allowed);
        let owed = match imbalance {
            Imbalance::Zones => self.in_wrong_zones(step, most, offered.as_ref()),
            Imbalance::Split => self.attempt_split(most),
        };
        tracing::info!(?imbalance, capacity = owed, "rebalancing");
        let rebalance = &mut self.control.rebalance;
        rebalance.requested = rebalance.requested.map(|left| left.saturating_sub(owed / step));
        rebalance.round = (owed > 0).then_some(Round { imbalance, owed, base_at_stake: 0 });
        // Among equal weights, the totals tell which market to launch ahead in. Among others, only a selection does.
        if imbalance == Imbalance::Zones && step > 1 {
            let first_batch = self.batch_for_zones().max(step).min(owed);
            self.update_base_at_stake(first_batch, &Scope { within: self.steered_donors(), offered });
        }
        owed
    }

    /// Drops the round under way. It counts as no attempt, unless weights are all that stopped it.
    pub(super) fn abandon_rebalance(&mut self) {
        let was_free = self.control.rebalance.round.take().is_some_and(|round| self.may_rebalance(round.imbalance));
        if !was_free || self.fleet.totals().lightest_removable().is_none() {
            self.control.rebalance.new_split = self.control.rebalance.new_split.map(|_| NewSplit::default());
        }
    }

    fn update_base_at_stake(&mut self, capacity: u64, scope: &Scope) {
        let at_stake = self.base_at_stake(capacity, scope);
        if let Some(round) = &mut self.control.rebalance.round {
            round.base_at_stake = at_stake;
        }
    }

    /// Whether the round is replacing a part of the On-Demand base. If so, its new instances are not scaled in before
    /// the old ones retire.
    pub(super) fn is_moving_base(&self) -> bool {
        self.round().is_some_and(|round| round.base_at_stake > 0)
    }

    /// Retires up to `capacity` for the round, and says how much went. A launch ahead can only guess whom it replaces,
    /// so if those turn out to be a part of the On-Demand base, none goes until the round has launched for that too.
    pub(super) fn retire_unbalanced(&mut self, capacity: u64, scope: &Scope, cause: Cause) -> u64 {
        if cause == Cause::ZoneRebalance {
            self.update_base_at_stake(capacity, scope);
        }
        if self.awaits_on_demand() {
            return 0;
        }
        let removed = self.remove_surplus(capacity, scope, cause);
        // If nobody fitted what was left, the round is over; a custom policy is asked again instead.
        let hopeless = removed == 0 && !self.group.has_custom_policy();
        let unfinished = self.control.rebalance.round.filter(|round| round.owed > removed && !hopeless);
        self.control.rebalance.round =
            unfinished.map(|round| Round { owed: round.owed - removed, base_at_stake: 0, ..round });
        removed
    }
}
