//! The control loop: after every step, see whether anything needs doing, and do it a reaction time later.

use std::collections::BTreeSet;

use asgsim_kernel::Time;
use asgsim_scenario::Process;

use super::base::Base;
use super::custom::Consultation;
use super::launching::Launching;
use super::overweight::Overweight;
use super::rebalance::{Imbalance, Rebalance};
use super::refresh::Refresh;
use super::replacement::Replacement;
use super::selection::Scope;
use crate::Engine;
use crate::event::{Cause, EventKind, Obstacle};
use crate::fleet::Key;
use crate::member::draw_latency;
use crate::timer::Timer;

/// What the control loop remembers.
#[derive(Debug, Default)]
pub(crate) struct Control {
    /// Whether the group has something to do, and is yet to start on it.
    pub reacting: bool,
    pub deleted: bool,
    /// How many selections have been made, which keys the next one's draws.
    pub selections: u64,
    /// The instant of the last call, and how many came before it then, which keys its draws.
    pub last_call: (Time, u64),
    pub reported_obstacle: Option<Obstacle>,
    /// Idle workers that the group would not let go.
    pub refused_workers: BTreeSet<Key>,
    /// How far the group's own launches have taken it above the desired capacity.
    pub overshoot: u64,
    pub overweight: Overweight,
    pub base: Base,
    /// The capacity that has left in a batch of unhealthy instances, and that no launch has made good yet.
    pub unmended: u64,
    /// Those that the last refresh did not get to. The next one takes them first.
    pub unrefreshed: BTreeSet<Key>,
    pub launching: Launching,
    pub consultation: Consultation,
    pub rebalance: Rebalance,
    pub refresh: Option<Refresh>,
}

/// One thing that the group does.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Move {
    /// Retires up to this much of what a replacement wants gone.
    Retire(Replacement, u64),
    Launch(Cause),
    /// Removes up to this much capacity.
    ScaleIn(u64),
    Report(Obstacle),
    BeginRebalance(Imbalance),
    AbandonRebalance,
}

impl Engine {
    pub(crate) fn plan_reaction(&mut self) {
        self.control.overshoot = self.control.overshoot.min(self.surplus());
        self.review_overweight();
        self.control.unmended = self.control.unmended.min(self.shortage());
        self.review_base();
        if self.control.reacting {
            return;
        }
        if self.next_move().is_none() {
            return self.note_nothing_to_launch();
        }
        self.control.reacting = true;
        let delay = draw_latency(self.seed.named("reaction").numbered(self.now.as_nanos()), &self.timing.reaction);
        self.set_timer(self.now + delay, Timer::React);
    }

    /// The capacity above the desired one.
    pub(super) fn surplus(&self) -> u64 {
        self.fleet.totals().capacity.saturating_sub(self.desired())
    }

    pub(super) fn shortage(&self) -> u64 {
        self.desired().saturating_sub(self.fleet.totals().capacity)
    }

    /// Makes every move that there is, unless one has to wait for the custom policy's answer.
    pub(crate) fn react(&mut self) {
        while let Some(next) = self.next_move() {
            tracing::debug!(capacity = self.fleet.totals().capacity, desired = self.desired(), "next move: {next:?}");
            // The next step finds the same, and ends the run with that error.
            if matches!(next, Move::Launch(_)) && self.keep_within_memory().is_err() {
                break;
            }
            if self.consult_about(next) {
                return;
            }
            self.make(next, None);
        }
        self.control.reacting = false;
    }

    /// Makes a move, given the instances that a custom policy has offered if it was asked. Says what capacity that took.
    pub(super) fn make(&mut self, next: Move, offered: Option<BTreeSet<Key>>) -> u64 {
        // An earlier move of the same reaction may have made the base whole.
        self.review_base();
        match next {
            Move::Retire(replacement, capacity) => return self.retire(&replacement, capacity, offered),
            Move::ScaleIn(surplus) => {
                return self.remove_surplus(surplus, &Scope { within: None, offered }, Cause::ScaleIn);
            }
            Move::BeginRebalance(imbalance) => return self.begin_rebalance(imbalance, offered),
            Move::Launch(cause) => self.try_launch(cause),
            Move::Report(obstacle) => self.report(obstacle),
            Move::AbandonRebalance => self.abandon_rebalance(),
        }
        0
    }

    /// What the group would do now. It reads only totals, and each move changes what led to it.
    fn next_move(&self) -> Option<Move> {
        if self.is_held() {
            return None;
        }
        let (mut ahead, mut launch_cause, mut routine) = (0, Cause::ScaleOut, None);
        for replacement in self.replacements() {
            match replacement.room() {
                Some(room) if !replacement.consults => return Some(Move::Retire(replacement, room)),
                Some(room) if routine.is_none() && self.may_consult(replacement.cause) => {
                    routine = Some(Move::Retire(replacement, room));
                }
                _ => {}
            }
            if replacement.ahead(self.desired()) > ahead {
                (ahead, launch_cause) = (replacement.ahead(self.desired()), replacement.cause);
            }
        }
        let (totals, overshoot) = (self.fleet.totals(), self.control.overshoot);
        let scale_in_beyond = |kept: u64| self.move_against(self.unwanted_surplus(ahead.max(kept)));
        if routine.is_some() {
            // A scale-in goes first, or the room that it makes would be taken for the replacement's.
            return scale_in_beyond(overshoot).or(routine);
        }
        if totals.capacity < self.desired() + ahead && self.may_launch() {
            return Some(Move::Launch(if totals.capacity < self.desired() { Cause::ScaleOut } else { launch_cause }));
        }
        if self.may_launch() {
            if self.awaits_on_demand() {
                return Some(Move::Launch(Cause::ZoneRebalance));
            } else if self.is_short_of_base() {
                return Some(Move::Launch(Cause::ScaleOut));
            }
        }
        // Even if its reason has passed, a launch pushes nobody out until the newcomer is ready to take over.
        let kept = if self.is_moving_base() { overshoot } else { overshoot.min(totals.capacity - totals.settled) };
        scale_in_beyond(kept).or_else(|| self.rebalancing_move())
    }

    fn move_against(&self, surplus: u64) -> Option<Move> {
        let totals = self.fleet.totals();
        if surplus == 0 || self.group.suspends(Process::Terminate) {
            return None;
        }
        // What the group's own launches overshot by is trimmed only once the new part of the base is in service.
        if self.control.overshoot > 0 && self.base_is_pending(surplus) && surplus < self.heaviest_weight() {
            return None;
        }
        match totals.lightest_removable() {
            Some(lightest) => {
                (lightest <= surplus && self.may_consult(Cause::ScaleIn)).then_some(Move::ScaleIn(surplus))
            }
            // An instance that is still launching may yet be the one to go.
            None => (totals.pending == 0 && self.control.reported_obstacle != Some(Obstacle::Protection))
                .then_some(Move::Report(Obstacle::Protection)),
        }
    }

    /// Removes up to `amount` of what the group has too much of, and tells once of a custom policy that holds it back.
    pub(super) fn remove_surplus(&mut self, amount: u64, scope: &Scope, cause: Cause) -> u64 {
        let on_demand = self.fleet.totals().on_demand;
        let removed = self.remove_by_policy(amount, scope, cause);
        let is_scale_in = cause == Cause::ScaleIn && scope.within.is_none();
        if is_scale_in && self.fleet.totals().on_demand < on_demand {
            self.note_on_demand_scaled_in();
        }
        if is_scale_in && scope.offered.is_none() {
            self.excuse_spared_base(amount - removed);
        }
        if removed > 0 {
            self.control.reported_obstacle = None;
        }
        let is_held_back = removed < amount && scope.offered.is_some() && self.surplus() > 0;
        if is_held_back && self.control.reported_obstacle != Some(Obstacle::CustomPolicy) {
            self.report(Obstacle::CustomPolicy);
        }
        removed
    }

    fn report(&mut self, reason: Obstacle) {
        let surplus = self.surplus();
        tracing::info!(surplus, %reason, "scale-in is blocked");
        self.control.reported_obstacle = Some(reason);
        self.emit(EventKind::Blocked { surplus, reason });
    }
}
