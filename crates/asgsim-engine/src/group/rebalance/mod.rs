//! Evening out zones, or a changed split between On-Demand and Spot: launch where the group has too little, then
//! scale in where it has too much. It goes in rounds, each as large as the band allows.

mod split;
#[cfg(test)]
mod tests;
mod zones;

use std::collections::BTreeSet;

use asgsim_scenario::{Market, Process};

use self::split::NewSplit;
pub(crate) use self::zones::are_uneven as zones_are_uneven;
use super::band::Band;
use super::delay::Delay;
use super::replacement::{Replacement, Targets, counted_as_ready};
use super::{Candidates, Chooser, Scope, View, base};
use crate::cx::Cx;
use crate::event::Cause;
use crate::keys::Key;
use crate::settings::{Changed, ZoneChoice};
use crate::timer::DelayedMove;

/// What a rebalance evens out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Imbalance {
    Zones,
    Split,
}

impl Imbalance {
    /// A changed split has no cause of its own: its instances leave by an ordinary scale-in.
    pub fn cause(self) -> Cause {
        match self {
            Self::Zones => Cause::ZoneRebalance,
            Self::Split => Cause::ScaleIn,
        }
    }

    /// The Spot capacity that a round could retire.
    pub fn spot_to_go(self, view: View<'_>) -> u64 {
        match self {
            Self::Zones => zones::misplaced_spot(view),
            Self::Split => view.totals().removable(Market::Spot).capacity(),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Rebalance {
    /// The wait before each termination of a round that evens out the zones.
    pub delay: Delay,
    /// The round under way. Without it, what it has launched would look like a surplus.
    round: Option<Round>,
    new_split: Option<NewSplit>,
    /// How many more instances a rebalance that was asked for may replace.
    requested: Option<u64>,
    /// Whether it has retired first, and the group is still short of that.
    awaits_launches: bool,
}

#[derive(Clone, Copy, Debug)]
struct Round {
    imbalance: Imbalance,
    /// The capacity that it has yet to retire.
    left: u64,
    /// The On-Demand capacity among those that it is about to retire, if the base could not do without that.
    base_to_move: u64,
}

impl Default for Rebalance {
    fn default() -> Self {
        Self {
            delay: Delay::new(DelayedMove::RebalanceTermination),
            round: None,
            new_split: None,
            requested: None,
            awaits_launches: false,
        }
    }
}

impl Rebalance {
    /// After each step: starts the wait of whatever the round has become free to retire.
    pub fn review(&mut self, cx: &mut Cx, view: View<'_>) {
        self.awaits_launches &= view.shortage() > 0;
        if self.round.is_some_and(|round| round.imbalance == Imbalance::Zones) {
            self.delay.follow(cx, view, self.replacement(view));
        }
    }

    pub fn follow_settings(&mut self, changed: Changed) {
        if changed.split {
            self.new_split = Some(NewSplit::default());
        }
    }

    pub fn request(&mut self, most: u64) {
        self.requested = Some(most);
    }

    /// The group has nothing to do, so a request that is between rounds has been met as far as it can be. Says whether
    /// there was one.
    pub fn end_request(&mut self) -> bool {
        self.requested.take_if(|_| self.round.is_none()).is_some()
    }

    pub fn is_under_way(&self) -> bool {
        self.round.is_some() || self.requested.is_some()
    }

    /// Whether a launch for this cause is one that evens out the zones.
    pub fn needs_launch_in_emptiest_zone(&self, cause: Cause) -> bool {
        cause == Cause::ZoneRebalance || self.awaits_launches
    }

    /// What a new round would even out, if anything.
    pub fn next_imbalance(&self, view: View<'_>) -> Option<Imbalance> {
        let exists = |imbalance| match imbalance {
            Imbalance::Zones => self.requested != Some(0) && zones::are_uneven(view),
            Imbalance::Split => self.new_split.is_some(),
        };
        let mut all = [Imbalance::Zones, Imbalance::Split].into_iter().filter(|_| self.round.is_none());
        all.find(|imbalance| exists(*imbalance) && self.is_allowed(view, *imbalance))
    }

    /// Starts a round, and says how large. A custom policy must have offered an instance whose going would help.
    pub fn begin(
        &mut self,
        view: View<'_>,
        chooser: &mut Chooser,
        imbalance: Imbalance,
        offered: Option<BTreeSet<Key>>,
    ) -> u64 {
        debug_assert!(self.round.is_none(), "one round follows another");
        let step = view.heaviest_weight();
        let band = band(view, step);
        let most = (band.ceiling - band.floor).min(self.requested.map_or(u64::MAX, |left| left.max(1) * step));
        let capacity = match imbalance {
            Imbalance::Zones => zones::misplaced(view, step, most, offered.as_ref()),
            Imbalance::Split => {
                let (moved, after) = self.new_split.and_then(|split| split.next_round(view, most)).unzip();
                self.new_split = after;
                moved.unwrap_or(0)
            }
        };
        tracing::info!(?imbalance, capacity, "rebalancing");
        self.requested = self.requested.map(|left| left.saturating_sub(capacity / step));
        self.round = (capacity > 0).then_some(Round { imbalance, left: capacity, base_to_move: 0 });
        // Among equal weights, the totals tell which market to launch ahead in. Among others, only a selection does.
        if imbalance == Imbalance::Zones && step > 1 {
            let first_batch = zones::batch(view).max(step).min(capacity);
            self.check_base(view, chooser, first_batch, &Scope { candidates: zones::candidates(view), offered });
        }
        capacity
    }

    /// What the round under way wants replaced.
    pub fn replacement(&self, view: View<'_>) -> Option<Replacement> {
        let Round { imbalance, left, base_to_move } = self.allowed_round(view)?;
        let (totals, step) = (view.totals(), step_within(view, left));
        let is_base_unready = self.needs_on_demand(view)
            || (base_to_move > 0 && totals.pending > 0)
            || (imbalance == Imbalance::Zones && base::depends_on_pending(view, left));
        let most_at_once = match imbalance {
            _ if view.suspends(Process::Terminate) || totals.lightest_removable().is_none() || is_base_unready => 0,
            Imbalance::Zones => zones::batch(view).max(step),
            Imbalance::Split => u64::MAX,
        };
        Some(Replacement {
            cause: imbalance.cause(),
            targets: Targets::Unbalanced(imbalance),
            wanted: left,
            step,
            most_at_once,
            ready: counted_as_ready(view),
            band: band(view, step),
            due: if imbalance == Imbalance::Zones { self.delay.due(view) } else { u64::MAX },
            can_wait: true,
        })
    }

    /// Whom a round may retire. A custom policy that offers none of them gets its way all the same.
    pub fn candidates(&self, view: View<'_>, imbalance: Imbalance, offered: Option<&BTreeSet<Key>>) -> Candidates {
        let candidates = match imbalance {
            Imbalance::Zones => zones::candidates(view),
            Imbalance::Split => self.new_split.map_or(Candidates::Removable, |split| split.candidates(view)),
        };
        let is_offered = offered.is_none_or(|offered| offered.iter().any(|key| candidates.allows(view, *key)));
        if is_offered { candidates } else { Candidates::Removable }
    }

    /// Rehearses retiring `capacity`, to see whether that would open a gap in the On-Demand base. A launch ahead can only
    /// guess whom it replaces, so if it would, the round first launches for the base too.
    pub fn check_base(&mut self, view: View<'_>, chooser: &mut Chooser, capacity: u64, scope: &Scope) {
        let Some(round) = self.round.as_mut().filter(|round| round.imbalance == Imbalance::Zones) else { return };
        round.base_to_move = 0;
        if !base::has_gap_without(view, 0) && base::has_gap_without(view, capacity) {
            let chosen = chooser.dry_run(view, capacity, scope, 0);
            let on_demand = chosen.picked().filter(|key| view.fleet.spec_of(*key).market == Market::OnDemand);
            let taken = on_demand.map(|key| u64::from(view.fleet[key].status.weight)).sum();
            round.base_to_move = if base::has_gap_without(view, taken) { taken } else { 0 };
        }
    }

    /// Whether the round has yet to launch the On-Demand capacity that is to take over the base, and has room to.
    pub fn needs_on_demand(&self, view: View<'_>) -> bool {
        self.allowed_round(view).is_some_and(|Round { left, base_to_move, .. }| {
            base_to_move > 0
                && base::has_gap_without(view, base_to_move)
                && view.totals().capacity < band(view, step_within(view, left)).ceiling
        })
    }

    /// Whether the round is replacing a part of the On-Demand base.
    pub fn is_moving_base(&self, view: View<'_>) -> bool {
        self.allowed_round(view).is_some_and(|round| round.base_to_move > 0)
    }

    pub fn note_retired(&mut self, view: View<'_>, capacity: u64) {
        self.awaits_launches = true;
        // If nobody fitted in what was left, the round is over. A custom policy is asked again instead.
        let is_hopeless = capacity == 0 && !view.has_custom_policy();
        let unfinished = self.round.filter(|round| round.left > capacity && !is_hopeless);
        self.round = unfinished.map(|round| Round { left: round.left - capacity, base_to_move: 0, ..round });
        self.delay.use_up(capacity);
        self.delay.keep_at_most(self.round.map_or(0, |round| round.left));
    }

    /// Whether there is a round that is no longer allowed, or that no instance fits in.
    pub fn is_stuck(&self, view: View<'_>) -> bool {
        self.round.is_some_and(|Round { imbalance, left, .. }| {
            let totals = view.totals();
            let nobody_fits = totals.pending == 0 && totals.lightest_removable().is_none_or(|lightest| lightest > left);
            nobody_fits || !self.is_allowed(view, imbalance)
        })
    }

    /// Drops the round under way. It counts as no attempt at a new split, unless weights are all that stopped it.
    pub fn abandon(&mut self, view: View<'_>) {
        if self.allowed_round(view).is_none() || view.totals().lightest_removable().is_none() {
            self.new_split = self.new_split.map(|_| NewSplit::default());
        }
        self.round = None;
        self.delay.keep_at_most(0);
    }

    fn allowed_round(&self, view: View<'_>) -> Option<Round> {
        self.round.filter(|round| self.is_allowed(view, round.imbalance))
    }

    fn is_allowed(&self, view: View<'_>, imbalance: Imbalance) -> bool {
        let settings = view.settings;
        !settings.suspends(Process::Launch)
            && (settings.can_replace() || !settings.dialect().rebalances_as_one_activity)
            && !settings.is_deleted()
            && (imbalance == Imbalance::Split || self.may_even_zones(view))
    }

    fn may_even_zones(&self, view: View<'_>) -> bool {
        let strategy = view.settings.strategy();
        let launches_would_fail = strategy.zone_choice == ZoneChoice::EmptiestOfAll
            && view.settings.enabled_zones().iter().any(|zone| view.is_down(*zone));
        let is_wanted = strategy.rebalances_zones || self.requested.is_some();
        is_wanted && !view.suspends(Process::AzRebalance) && !launches_would_fail
    }
}

/// The weight of one instance that could go, in a round that has so much `left` to retire.
fn step_within(view: View<'_>, left: u64) -> u64 {
    let totals = view.totals();
    totals.heaviest_removable().unwrap_or(1).min(left).max(totals.lightest_removable().unwrap_or(1))
}

fn band(view: View<'_>, step: u64) -> Band {
    let max_size = u64::from(view.settings.group().max_size);
    let allowance =
        if view.settings.dialect().rebalances_as_one_activity { max_size.div_ceil(10) } else { max_size / 10 };
    Band::of_maintenance_policy(view, step).unwrap_or(Band::launching_first(view.desired(), max_size, allowance, step))
}
