//! One mechanism for every replacement: some capacity that should go, and a band that the group keeps to meanwhile.
//!
//! Instances are retired while ready capacity is above the band's floor, and launched ahead up to its ceiling. What is
//! retired first is replaced because the group is then short. Health, Spot, refresh, rebalancing and lifetime differ
//! only in whom they want gone and in their band. Spot and lifetime keep no state, and so are here.

use asgsim_scenario::Process;

use super::View;
use super::band::Band;
use super::rebalance::Imbalance;
use crate::event::Cause;
use crate::instances::List;
use crate::settings::SpotReplacement;

/// The instances that are marked Unhealthy, for any reason.
pub(super) const UNHEALTHY: &[List] = &[List::NotRunning, List::MarkedUnhealthy, List::FailingChecks];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Replacement {
    pub cause: Cause,
    pub targets: Targets,
    /// The capacity that should go now.
    pub wanted: u64,
    /// The weight of one instance that could go.
    pub step: u64,
    /// The most that may go in one selection.
    pub most_at_once: u64,
    /// The capacity that counts toward the floor.
    pub ready: u64,
    pub band: Band,
    /// The capacity that has waited out the replacement's delay, if it has one.
    pub due: u64,
    /// Whether it can wait: a custom termination policy has a say, and a scale-in goes first.
    pub can_wait: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Targets {
    /// Everyone on these lists, together, with no policy asked.
    AllOf(&'static [List]),
    /// Those on these lists, in the order that the termination policies give.
    SomeOf(&'static [List]),
    /// Whoever the rebalance under way has too many of.
    Unbalanced(Imbalance),
}

impl Replacement {
    /// A replacement of those on some lists, if there are any. `band` is given the least weight among them.
    pub fn of_lists(
        view: View<'_>,
        cause: Cause,
        lists: &'static [List],
        band: impl FnOnce(u64) -> Band,
    ) -> Option<Self> {
        let step = view.totals().lightest_on(lists)?;
        Some(Self {
            cause,
            targets: Targets::SomeOf(lists),
            wanted: view.totals().capacity_on(lists),
            step,
            most_at_once: u64::MAX,
            ready: counted_as_ready(view),
            band: band(step),
            due: u64::MAX,
            can_wait: false,
        })
    }

    /// Everyone on these lists goes now, whatever that leaves.
    pub fn at_once(view: View<'_>, cause: Cause, lists: &'static [List]) -> Option<Self> {
        Self::of_lists(view, cause, lists, |_| Band::NONE).map(|all| Self { targets: Targets::AllOf(lists), ..all })
    }

    /// How much the band lets it retire, if that is any instance.
    pub fn room(&self) -> Option<u64> {
        // With no floor there is nothing to keep, however little is ready.
        let spare = if self.band.floor == 0 { u64::MAX } else { self.ready.saturating_sub(self.band.floor) };
        Some(self.wanted.min(spare).min(self.most_at_once)).filter(|room| *room >= self.step)
    }

    /// The part of that which may be retired now.
    pub fn due_room(&self) -> Option<u64> {
        Some(self.room()?.min(self.due)).filter(|room| *room >= self.step)
    }

    /// How far above the desired capacity the group launches for it.
    pub fn surge(&self, desired: u64) -> u64 {
        self.wanted.min(self.band.ceiling.saturating_sub(desired))
    }
}

/// What counts toward the floor of a replacement that is not about health. Without a maintenance policy that includes
/// unhealthy instances which the group will not replace, or it would wait for them for ever.
pub(super) fn counted_as_ready(view: View<'_>) -> u64 {
    let totals = view.totals();
    match view.settings.maintenance_percentages() {
        Some(_) => totals.ready,
        None if replaces_unhealthy(view) => {
            totals.passed - (totals.capacity_on(UNHEALTHY) - totals[List::NeverHealthy].capacity)
        }
        None => totals.passed,
    }
}

pub(super) fn replaces_unhealthy(view: View<'_>) -> bool {
    !view.suspends(Process::ReplaceUnhealthy) && !view.suspends(Process::Terminate)
}

/// Spot instances under notice, where they are terminated at once.
pub(super) fn of_interrupted(view: View<'_>) -> Option<Replacement> {
    if view.settings.strategy().spot_replacement != SpotReplacement::OnRecommendation || !view.settings.can_replace() {
        return None;
    }
    Replacement::at_once(view, Cause::CapacityRebalance, &[List::Interrupted])
}

/// Spot instances under notice, where each serves on until its replacement is ready.
pub(super) fn of_interrupted_and_serving(view: View<'_>) -> Option<Replacement> {
    if view.settings.strategy().spot_replacement != SpotReplacement::OnNotice || !view.settings.can_replace() {
        return None;
    }
    let band = |_| Band { floor: view.desired(), ceiling: u64::MAX };
    Replacement::of_lists(view, Cause::CapacityRebalance, &[List::Interrupted], band)
}

/// Spot instances with a rebalance recommendation. With `Terminate` suspended the group still launches, also for those
/// under notice, and nobody leaves.
pub(super) fn of_at_risk(view: View<'_>) -> Option<Replacement> {
    if view.settings.strategy().spot_replacement != SpotReplacement::OnRecommendation || view.suspends(Process::Launch)
    {
        return None;
    }
    let (desired, max_size) = (view.desired(), view.settings.group().max_size.into());
    let band = |step| {
        Band::of_maintenance_policy(view, step).unwrap_or(Band::launching_first(desired, max_size, desired / 10, step))
    };
    let (lists, most_at_once): (&[List], _) =
        if view.settings.can_replace() { (&[List::AtRisk], u64::MAX) } else { (&[List::AtRisk, List::Interrupted], 0) };
    Replacement::of_lists(view, Cause::CapacityRebalance, lists, band).map(|all| Replacement { most_at_once, ..all })
}

/// Instances that are past the maximum lifetime.
pub(super) fn of_expired(view: View<'_>) -> Option<Replacement> {
    let band = |step| Band::of_maintenance_policy(view, step).unwrap_or(Band::in_tenths(view.desired(), step));
    let all = Replacement::of_lists(view, Cause::MaxLifetime, &[List::Expired], band)?;
    view.settings.can_replace().then_some(Replacement { can_wait: true, ..all })
}
