//! Asking the user's own termination function. The engine never calls out: it stops with a question, and goes on
//! when it has the answer.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{InstanceKind, Market, Returns};

use super::rebalance::Imbalance;
use super::{Move, View};
use crate::Reply;
use crate::cx::Cx;
use crate::event::{Cause, EventKind};
use crate::instances::Fleet;
use crate::keys::Key;
use crate::notice::HeldWork;
use crate::timer::{Timer, WakeReason};

/// How soon a function that offered too little is asked again, as observed on AWS.
const ASK_AGAIN_AFTER: Span = Span::from_secs(11);

/// One that times out is called three times, two seconds apart, and then again 17 s after the first.
const PAUSES_AFTER_TIMEOUTS: [Span; 3] = [Span::from_secs(2), Span::from_secs(2), Span::from_secs(13)];

#[derive(Clone, Debug, Default)]
pub(super) struct CustomPolicy {
    open: Option<PendingMove>,
    /// When it can next be asked for each cause, so that one that is stuck does not starve the others.
    not_before: BTreeMap<Cause, Time>,
    timeouts_in_a_row: usize,
}

/// A move that waits for the function.
#[derive(Clone, Copy, Debug)]
pub(super) struct PendingMove {
    pub next: Move,
    pub capacity: u64,
    cause: Cause,
}

/// What the function offers, and how long it is left alone if that is too little.
#[derive(Debug)]
pub(super) struct PolicyAnswer {
    pub offered: BTreeSet<Key>,
    pub pause: Span,
}

impl PendingMove {
    /// The cause that the function is told. It sees the end of a zone rebalance as a scale-in.
    pub fn stated_cause(&self) -> Cause {
        if self.ends_a_rebalance() { Cause::ScaleIn } else { self.cause }
    }

    /// Whether it is about taking back what a zone rebalance has launched.
    fn ends_a_rebalance(&self) -> bool {
        matches!(self.next, Move::Retire(..)) && self.cause == Cause::ZoneRebalance
    }
}

impl CustomPolicy {
    pub fn pending_move(&self) -> Option<&PendingMove> {
        self.open.as_ref()
    }

    pub fn take_pending_move(&mut self) -> Option<PendingMove> {
        self.open.take()
    }

    /// Whether a move for this cause can be made now. Without a custom policy it always can.
    pub fn may_ask(&self, view: View<'_>, cause: Cause) -> bool {
        self.not_before.get(&cause).is_none_or(|at| view.now >= *at) || !view.has_custom_policy()
    }

    /// Opens a question if a move needs the function's answer, and says whether it does.
    pub fn ask_about(&mut self, view: View<'_>, next: Move) -> bool {
        let (cause, capacity) = match next {
            Move::ScaleIn(surplus) => (Cause::ScaleIn, surplus),
            Move::Retire(replacement, room) if replacement.can_wait => (replacement.cause, room),
            Move::BeginRebalance(Imbalance::Zones) => {
                (Cause::ZoneRebalance, view.totals().heaviest_removable().unwrap_or(1))
            }
            _ => return false,
        };
        self.open = view.has_custom_policy().then_some(PendingMove { next, capacity, cause });
        self.open.is_some()
    }

    /// The answer that the real function's reply comes to.
    pub fn read_reply(&mut self, cx: &mut Cx, fleet: &Fleet, reply: &Reply) -> PolicyAnswer {
        let timeouts = std::mem::take(&mut self.timeouts_in_a_row);
        if let Some(reason) = reply.failure() {
            cx.emit(EventKind::PolicyFailed { reason: reason.into() });
        }
        let pause = if *reply == Reply::TimedOut {
            self.timeouts_in_a_row = timeouts + 1;
            PAUSES_AFTER_TIMEOUTS[timeouts % PAUSES_AFTER_TIMEOUTS.len()]
        } else {
            ASK_AGAIN_AFTER
        };
        PolicyAnswer { offered: offered_in(fleet, reply), pause }
    }

    /// Leaves the function alone for a while, if its answer led to less than was asked for.
    pub fn pace(&mut self, cx: &mut Cx, pending: PendingMove, taken: u64, pause: Span) {
        // A function can undo a rebalance by offering the wrong instance, so those are paced too.
        if taken < pending.capacity || pending.ends_a_rebalance() {
            let timer = cx.set_timer_after(pause, Timer::Wake(WakeReason::AskCustomPolicyAgain));
            self.not_before.insert(pending.cause, timer.at());
        }
    }

    /// A command from outside may change the model's answer, so the calls that were to be skipped are made after all.
    pub fn ask_again_soon(&mut self, cx: &mut Cx) {
        let soon = cx.now() + ASK_AGAIN_AFTER;
        if self.not_before.values().any(|at| *at > soon) {
            self.not_before.values_mut().for_each(|at| *at = soon.min(*at));
            cx.set_timer(soon, Timer::Wake(WakeReason::AskCustomPolicyAgain));
        }
    }
}

/// The answer of the scenario's model of the function. If it offers nobody who can go, it goes on doing so until
/// `quiet_until`, when something next happens, so the calls before then are skipped.
pub(super) fn answer_by_model(view: View<'_>, work: &dyn HeldWork, quiet_until: Option<Time>) -> PolicyAnswer {
    let offered = offered_by_model(view, work);
    let is_stuck = !offered.iter().any(|key| view.fleet[*key].status.is_removable());
    let quiet = quiet_until.filter(|_| is_stuck).map_or(Span::ZERO, |at| at - view.now);
    PolicyAnswer { offered, pause: quiet.ceil_to(ASK_AGAIN_AFTER).max(ASK_AGAIN_AFTER) }
}

/// What the scenario's model of the function would return now.
pub(crate) fn offered_by_model(view: View<'_>, work: &dyn HeldWork) -> BTreeSet<Key> {
    match view.settings.group().custom_policy.as_ref().map(|model| &model.returns) {
        None => BTreeSet::new(),
        Some(Returns::List(ids)) => ids.iter().filter_map(|id| view.fleet.find(id)).collect(),
        Some(Returns::Text(kind)) => {
            let fits = |key: &Key| match kind {
                InstanceKind::Idle => work.held_by(*key).is_idle(),
                InstanceKind::Spot => view.fleet.spec_of(*key).market == Market::Spot,
            };
            view.fleet.iter().map(|(key, _)| key).filter(fits).collect()
        }
    }
}

pub(crate) fn offered_in(fleet: &Fleet, reply: &Reply) -> BTreeSet<Key> {
    let Reply::Offers(ids) = reply else { return BTreeSet::new() };
    ids.iter().filter_map(|id| fleet.find(id)).collect()
}
