//! Asking the user's own termination function. The engine never calls out: it stops with a question, and goes on
//! when it has the answer.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{InstanceKind, Market, Returns};

use super::capacity::Move;
use super::rebalance::Imbalance;
use super::selection::Scope;
use crate::event::{Cause, EventKind};
use crate::fleet::Key;
use crate::member::Member;
use crate::timer::Timer;
use crate::{Engine, Question, Reply, Suggestion};

/// How soon a function that offered too little is asked again, as observed on AWS.
const ASK_AGAIN_AFTER: Span = Span::from_secs(11);
/// One that overruns is called three times, two seconds apart, and then again 17 s after the first.
const PAUSES_AFTER_OVERRUNS: [Span; 3] = [Span::from_secs(2), Span::from_secs(2), Span::from_secs(13)];

#[derive(Debug, Default)]
pub(crate) struct Consultation {
    open: Option<Inquiry>,
    /// When it can next be asked for each cause, so that one that is stuck does not starve the others.
    not_before: BTreeMap<Cause, Time>,
    overruns_in_a_row: usize,
}

/// A move that waits for the function.
#[derive(Clone, Copy, Debug)]
struct Inquiry {
    next: Move,
    cause: Cause,
    capacity: u64,
}

impl Inquiry {
    /// Whether it is about taking back what a zone rebalance has launched.
    fn ends_a_rebalance(&self) -> bool {
        matches!(self.next, Move::Retire(..)) && self.cause == Cause::ZoneRebalance
    }
}

impl Engine {
    /// The question that the group waits to have answered, if any. Unless [`reply`](Self::reply) comes before the next
    /// step or command, the scenario's own model of the function answers it.
    pub fn question(&self) -> Option<Question> {
        let inquiry = self.control.consultation.open?;
        let within = match &inquiry.next {
            Move::Retire(replacement, capacity) => self.candidates_for(replacement, *capacity, None),
            _ => None,
        };
        let cause = if inquiry.ends_a_rebalance() { Cause::ScaleIn } else { inquiry.cause };
        Some(self.question_about(cause, inquiry.capacity, within))
    }

    pub(crate) fn question_about(&self, cause: Cause, capacity: u64, within: Option<BTreeSet<Key>>) -> Question {
        let scope = Scope { within, offered: Some(BTreeSet::new()) };
        let market = |market| if market == asgsim_select::Market::Spot { Market::Spot } else { Market::OnDemand };
        let (_, question) = self.with_selector(&scope, |selector, keys, draw| {
            let request = selector.custom_request(capacity, draw);
            let suggest = |index: &usize| {
                let member @ Member { spec, .. } = &self.fleet[keys[*index]];
                let zone = self.fleet.zone(member.zone).clone();
                Suggestion { id: member.id(), zone, instance_type: spec.instance_type.clone(), market: spec.market }
            };
            Question {
                group: self.group.name.clone(),
                cause,
                capacity: request
                    .capacity
                    .iter()
                    .map(|part| (part.zone.into(), market(part.market), part.capacity))
                    .collect(),
                instances: request.instances.iter().map(suggest).collect(),
                has_more_instances: request.has_more,
            }
        });
        question
    }

    /// Whether there is a [`question`](Self::question). This costs nothing to ask.
    pub fn has_question(&self) -> bool {
        self.control.consultation.open.is_some()
    }

    /// Answers the open [`question`](Self::question), if there is one.
    pub fn reply(&mut self, reply: &Reply) {
        let Some(inquiry) = self.control.consultation.open.take() else { return };
        let _stamp = self.stamp_logs();
        let overruns = std::mem::take(&mut self.control.consultation.overruns_in_a_row);
        if let Some(reason) = reply.failure() {
            self.emit(EventKind::PolicyFailed { reason: reason.into() });
        }
        let pause = if *reply == Reply::TimedOut {
            self.control.consultation.overruns_in_a_row = overruns + 1;
            PAUSES_AFTER_OVERRUNS[overruns % PAUSES_AFTER_OVERRUNS.len()]
        } else {
            ASK_AGAIN_AFTER
        };
        let offered = self.offered_in(reply);
        self.conclude(inquiry, offered, pause);
        self.take_stock();
    }

    pub(crate) fn offered_in(&self, reply: &Reply) -> BTreeSet<Key> {
        let Reply::Offers(ids) = reply else { return BTreeSet::new() };
        ids.iter().filter_map(|id| self.fleet.find(id)).collect()
    }

    /// Lets the scenario's model answer the open question, if there is one. Says whether there was.
    pub(crate) fn reply_by_model(&mut self) -> bool {
        let Some(inquiry) = self.control.consultation.open.take() else { return false };
        let _stamp = self.stamp_logs();
        let offered = self.modelled_answer();
        // A model that offers nobody goes on doing so until something happens, so the calls before then are skipped.
        let stuck = !offered.iter().any(|key| self.fleet.status(*key).is_removable()) && self.control.refresh.is_none();
        let quiet = self.next_deadline().filter(|_| stuck).map_or(Span::ZERO, |at| at - self.now);
        self.conclude(inquiry, offered, quiet.ceil_to(ASK_AGAIN_AFTER).max(ASK_AGAIN_AFTER));
        self.take_stock();
        true
    }

    /// A command from outside ends any quiet that the model was counting on.
    pub(crate) fn resume_questions(&mut self) {
        let (soon, times) = (self.now + ASK_AGAIN_AFTER, &mut self.control.consultation.not_before);
        if times.values().any(|at| *at > soon) {
            times.values_mut().for_each(|at| *at = soon.min(*at));
            self.set_timer(soon, Timer::Resume);
        }
    }

    fn conclude(&mut self, inquiry: Inquiry, offered: BTreeSet<Key>, pause: Span) {
        tracing::debug!(offered = offered.len(), cause = %inquiry.cause, "the custom policy answers");
        let taken = self.make(inquiry.next, Some(offered));
        // A function can undo a rebalance by offering the wrong instance, so those are paced too.
        if taken < inquiry.capacity || inquiry.ends_a_rebalance() {
            self.control.consultation.not_before.insert(inquiry.cause, self.now + pause);
            self.set_timer(self.now + pause, Timer::Resume);
        }
        self.react();
    }

    /// Opens a question if a move needs the function's answer, and says whether it does.
    pub(super) fn consult_about(&mut self, next: Move) -> bool {
        let (cause, capacity) = match next {
            Move::ScaleIn(surplus) => (Cause::ScaleIn, surplus),
            Move::Retire(replacement, room) if replacement.consults => (replacement.cause, room),
            Move::BeginRebalance(Imbalance::Zones) => {
                (Cause::ZoneRebalance, self.fleet.totals().heaviest_removable().unwrap_or(1))
            }
            _ => return false,
        };
        self.control.consultation.open = self.group.has_custom_policy().then_some(Inquiry { next, cause, capacity });
        self.has_question()
    }

    pub(super) fn may_consult(&self, cause: Cause) -> bool {
        self.control.consultation.not_before.get(&cause).is_none_or(|at| self.now >= *at)
            || !self.group.has_custom_policy()
    }

    /// What the scenario's model of the function would return now.
    pub(crate) fn modelled_answer(&self) -> BTreeSet<Key> {
        match self.group.custom_policy.as_ref().map(|model| &model.returns) {
            None => BTreeSet::new(),
            Some(Returns::List(ids)) => ids.iter().filter_map(|id| self.fleet.find(id)).collect(),
            Some(Returns::Text(kind)) => {
                let fits = |key: &Key| match kind {
                    InstanceKind::Idle => self.is_idle(*key),
                    InstanceKind::Spot => self.fleet[*key].spec.market == Market::Spot,
                };
                self.fleet.iter().map(|(key, ..)| key).filter(fits).collect()
            }
        }
    }
}
