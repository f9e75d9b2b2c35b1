//! The warm pool: whom a launch takes from it, and what keeps it at its size.

use std::collections::BTreeSet;

use asgsim_scenario::Process;
use slotmap::SecondaryMap;

use super::View;
use super::band::Band;
use super::replacement::replaces_unhealthy;
use crate::event::Cause;
use crate::instances::Instance;
use crate::keys::{Key, ZoneKey};
use crate::settings::ZoneChoice;

/// The instances that have arrived in the pool, in the order in which they are taken.
#[derive(Clone, Debug, Default)]
pub(super) struct WarmPool {
    members: BTreeSet<Member>,
    by_key: SecondaryMap<Key, Member>,
}

/// They sort by condition, then by zone, and then the oldest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    condition: Condition,
    zone: ZoneKey,
    born: i64,
    key: Key,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Condition {
    Usable,
    /// A rollout is to replace it, so a launch that took it would have to be made again.
    Outdated,
    Unhealthy,
}

/// One thing that the group does for its pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PoolMove {
    Terminate(Key, Cause),
    /// Removes so many, by the Default termination policy.
    Trim(u64),
    Fill,
}

impl WarmPool {
    pub fn at_start(view: View<'_>) -> Self {
        let mut pool = Self::default();
        if view.totals().pool.warm > 0 {
            view.fleet.iter().for_each(|(key, instance)| pool.follow(key, instance));
        }
        pool
    }

    /// An instance's status has changed.
    #[inline]
    pub fn follow(&mut self, key: Key, instance: &Instance) {
        if let Some(earlier) = self.by_key.remove(key) {
            self.members.remove(&earlier);
        }
        let status = &instance.status;
        if status.state.is_warm() && !status.superseded {
            let condition = match status.unhealthy {
                Some(_) => Condition::Unhealthy,
                None if status.outdated => Condition::Outdated,
                None => Condition::Usable,
            };
            let member = Member { condition, zone: status.zone, born: instance.born(), key };
            self.members.insert(member);
            self.by_key.insert(key, member);
        }
    }

    /// Whom a launch takes: the oldest in the emptiest zone that has any. A launch that must even out the zones takes
    /// none from a fuller zone than it could start cold in, or the rebalance would never end.
    pub fn next_to_leave(&self, view: View<'_>, evens_zones: bool) -> Option<Key> {
        self.members.first()?;
        let size = |zone: ZoneKey| view.totals().zone(zone).capacity;
        let zones = || view.settings.enabled_zones().iter().copied();
        let working = || zones().filter(|zone| !view.is_down(*zone));
        let fullest_allowed = match view.settings.strategy().zone_choice {
            ZoneChoice::EmptiestOfAll => zones().map(size).min()?,
            _ if evens_zones => working().map(size).min()?,
            _ => u64::MAX,
        };
        let allowed = working().filter(|zone| size(*zone) <= fullest_allowed);
        let oldest = allowed.filter_map(|zone| self.oldest(Condition::Usable, zone));
        oldest.min_by_key(|member| (size(member.zone), member.born, member.key)).map(|member| member.key)
    }

    /// What the pool needs now. A refresh that has come to the pool gives the `band` that it keeps to.
    pub fn next_move(&self, view: View<'_>, band: Option<Band>, may_launch: bool) -> Option<PoolMove> {
        let (pool, size) = (view.totals().pool, view.settings.pool_size());
        let wanted = size + band.map_or(0, |band| pool.outdated.min(band.ceiling.saturating_sub(size)));
        let removal = if pool.warm > 0 { self.removal(view, band, wanted) } else { None };
        removal.or((pool.size < wanted && may_launch).then_some(PoolMove::Fill))
    }

    fn removal(&self, view: View<'_>, band: Option<Band>, wanted: u64) -> Option<PoolMove> {
        if view.suspends(Process::Terminate) {
            return None;
        }
        let (warm, zones) = (view.totals().pool.warm, || view.settings.known_zones());
        let oldest_of = |condition| zones().filter_map(|zone| self.oldest(condition, zone)).min_by_key(|it| it.born);
        let has_unhealthy = self.members.last().is_some_and(|member| member.condition == Condition::Unhealthy);
        if has_unhealthy && replaces_unhealthy(view) {
            return oldest_of(Condition::Unhealthy).map(|member| PoolMove::Terminate(member.key, Cause::Unhealthy));
        }
        if band.is_some_and(|band| warm > band.floor)
            && let Some(member) = oldest_of(Condition::Outdated).or_else(|| self.unhealthy_and_outdated(view))
        {
            return Some(PoolMove::Terminate(member.key, Cause::InstanceRefresh));
        }
        // No launch could take one from a zone that the group has given up.
        let mut dropped = zones().filter(|zone| !view.settings.enabled_zones().contains(zone));
        if let Some(member) = dropped.find_map(|zone| self.oldest(Condition::Usable, zone)) {
            return Some(PoolMove::Terminate(member.key, Cause::WarmPool));
        }
        // Those that the group is short of are about to be taken, or wait for launches to be resumed.
        Some(warm.saturating_sub(wanted + view.shortage())).filter(|excess| *excess > 0).map(PoolMove::Trim)
    }

    /// A refresh replaces these too, where the group itself does not.
    fn unhealthy_and_outdated(&self, view: View<'_>) -> Option<&Member> {
        let mut unhealthy = self.members.iter().rev().take_while(|member| member.condition == Condition::Unhealthy);
        unhealthy.find(|member| view.fleet[member.key].status.outdated)
    }

    fn oldest(&self, condition: Condition, zone: ZoneKey) -> Option<&Member> {
        let before_all = Member { condition, zone, born: i64::MIN, key: Key::default() };
        self.members.range(before_all..).next().filter(|member| member.condition == condition && member.zone == zone)
    }
}
