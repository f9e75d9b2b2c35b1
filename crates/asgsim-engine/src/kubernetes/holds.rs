//! Where a drain's time goes, so that its end can say what held it up.

use asgsim_kernel::{Span, Time};

use super::budgets::{BlockedTime, Budget, Budgets};
use crate::event::{BudgetReason, Hold};
use crate::keys::BudgetKey;

#[derive(Clone, Default)]
pub(super) struct HoldTracker {
    /// The budgets that still refuse some of its evictions.
    refusing: Vec<Refusing>,
    /// The longest of the holds that are over.
    longest: Option<Hold>,
    /// What dooms the drain, however long it waits.
    pub error: Option<Hold>,
}

#[derive(Clone)]
struct Refusing {
    budget: BudgetKey,
    evictions: u32,
    since: Time,
    first_reason: Option<BudgetReason>,
    blocked_before: BlockedTime,
}

impl Refusing {
    fn hold(&self, budget: &Budget, now: Time) -> Hold {
        let blocked = budget.blocked(now);
        let time_of = |reason: BudgetReason| blocked[reason as usize] - self.blocked_before[reason as usize];
        let reasons = BudgetReason::ALL.iter().copied();
        let reason = reasons.max_by_key(|reason| (time_of(*reason), Some(*reason) == self.first_reason));
        Hold::Budget {
            budget: budget.name().clone(),
            lasted: now - self.since,
            reason: reason.expect("there are some"),
        }
    }
}

impl HoldTracker {
    pub fn note_refusal(&mut self, key: BudgetKey, budgets: &Budgets, now: Time) {
        if let Some(refusing) = self.refusing.iter_mut().find(|it| it.budget == key) {
            refusing.evictions += 1;
            return;
        }
        let budget = budgets.get(key);
        let (first_reason, blocked_before) = (budget.reason(), budget.blocked(now));
        self.refusing.push(Refusing { budget: key, evictions: 1, since: now, first_reason, blocked_before });
    }

    /// One of the evictions that a budget refused no longer waits.
    pub fn note_release(&mut self, key: BudgetKey, budgets: &Budgets, now: Time) {
        let index = self.refusing.iter().position(|it| it.budget == key).expect("the budget has refused");
        self.refusing[index].evictions -= 1;
        if self.refusing[index].evictions == 0 {
            let hold = self.refusing.swap_remove(index).hold(budgets.get(key), now);
            self.note(hold);
        }
    }

    /// Of two holds that are as long, a budget's is kept, since that is the one that a user can be surprised by.
    pub fn note(&mut self, hold: Hold) {
        let rank = |hold: &Hold| match hold {
            Hold::Budget { lasted, .. } => (*lasted, true),
            Hold::Stopping { lasted, .. } => (*lasted, false),
            _ => (Span::ZERO, false),
        };
        if rank(&hold) > self.longest.as_ref().map_or((Span::ZERO, false), rank) {
            self.longest = Some(hold);
        }
    }

    pub fn has_refusals(&self) -> bool {
        !self.refusing.is_empty() || self.error.is_some()
    }

    /// What has held the drain up the most so far.
    pub fn worst(mut self, budgets: &Budgets, now: Time) -> Option<Hold> {
        for refusing in std::mem::take(&mut self.refusing) {
            self.note(refusing.hold(budgets.get(refusing.budget), now));
        }
        self.error.or(self.longest)
    }
}
