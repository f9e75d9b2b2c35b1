//! What became of one node's replicas: who drained it, what held them up, and which replicas were killed.

use std::mem::discriminant;

use asgsim_engine::event::{DrainChange, DrainPhase, Drainer, Hold, Holds};
use asgsim_kernel::Span;

use super::Kills;
use crate::story::push_tightly;

/// The drains and kills on one node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeStory {
    /// One for each drainer, in the order in which their last attempts ended.
    pub drains: Vec<Drain>,
    /// One for each way in which replicas were killed.
    pub kills: Vec<Kills>,
}

/// One drainer's attempts at one node, told as one.
#[derive(Clone, Debug, PartialEq)]
pub struct Drain {
    /// Who.
    pub by: Drainer,
    /// How the last attempt ended. A retry that is cut short is one more failure.
    pub outcome: DrainPhase,
    /// How many attempts there were. One that follows a success is no retry, and does not count.
    pub attempts: u32,
    /// The sum of their lengths.
    pub lasted: Span,
    holds: Holds,
}

impl NodeStory {
    /// Whether a replica was killed, or a drain did not succeed.
    pub fn is_troubled(&self) -> bool {
        !self.kills.is_empty() || self.drains.iter().any(Drain::is_trouble)
    }

    /// How long it was being drained.
    pub fn drain_time(&self) -> Span {
        self.drains.iter().fold(Span::ZERO, |sum, drain| sum + drain.lasted)
    }

    pub(super) fn drain_by(&self, drainer: Drainer) -> Option<&Drain> {
        self.drains.iter().find(|drain| drain.by == drainer)
    }

    /// Returns all the attempts of that drainer, this one included.
    pub(super) fn add_attempt(&mut self, attempt: Drain) -> &Drain {
        let earlier = self.drains.extract_if(.., |drain| drain.by == attempt.by).next();
        let all = match earlier {
            Some(earlier) => earlier.followed_by(attempt),
            None => attempt,
        };
        push_tightly(&mut self.drains, all);
        &self.drains[self.drains.len() - 1]
    }
}

impl Drain {
    /// The one attempt that has ended with this change.
    pub(super) fn attempt(end: &DrainChange, lasted: Span) -> Self {
        let mut holds = Holds::default();
        holds.extend(end.held_by.clone());
        Self { by: end.by, outcome: end.phase, attempts: 1, lasted, holds }
    }

    pub fn has_succeeded(&self) -> bool {
        self.outcome == DrainPhase::Succeeded
    }

    /// Whether it did not succeed, and not because it was called off.
    pub fn is_trouble(&self) -> bool {
        !matches!(self.outcome, DrainPhase::Succeeded | DrainPhase::Cancelled)
    }

    /// What held it up the most.
    pub fn hold(&self) -> Option<Hold> {
        self.holds.worst()
    }

    /// Whether one line can describe both. It does not tell budgets or apps apart, as a cluster can have thousands.
    pub(super) fn is_like(&self, later: &Self) -> bool {
        let kind = |hold: Hold| match hold {
            Hold::Budget { reason, .. } | Hold::Service { reason, .. } => (discriminant(&hold), Some(reason)),
            _ => (discriminant(&hold), None),
        };
        self.by == later.by
            && self.has_succeeded() == later.has_succeeded()
            && (self.has_succeeded()
                || later.attempts > 1
                || (self.outcome == later.outcome && self.hold().map(kind) == later.hold().map(kind)))
    }

    fn followed_by(mut self, next: Self) -> Self {
        self.holds.extend(next.holds);
        let attempts = self.attempts + u32::from(!self.has_succeeded());
        let has_failed_again = (self.outcome, next.outcome) == (DrainPhase::Failed, DrainPhase::CutShort);
        let outcome = if has_failed_again { DrainPhase::Failed } else { next.outcome };
        Self { outcome, attempts, lasted: self.lasted + next.lasted, ..self }
    }
}

#[cfg(test)]
mod tests {
    use asgsim_engine::event::HoldReason::{NoRoom, Starting};

    use super::*;

    #[test]
    fn a_budgets_refusals_are_summed_over_the_attempts_and_keep_their_main_reason() {
        let refusal = |reason, secs| Hold::Budget { budget: "api".into(), lasted: Span::from_secs(secs), reason };
        let mut node = NodeStory::default();
        for hold in [refusal(NoRoom, 80), refusal(NoRoom, 80), refusal(Starting, 120)] {
            let (by, phase) = (Drainer::TerminationHandler, DrainPhase::Failed);
            let end = DrainChange { instance: "i-1".into(), by, phase, held_by: Some(hold) };
            node.add_attempt(Drain::attempt(&end, Span::from_secs(120)));
        }
        let [drain] = &node.drains[..] else { panic!("the attempts are told as one") };
        assert_eq!((drain.attempts, drain.lasted.as_secs(), drain.hold()), (3, 360, Some(refusal(NoRoom, 280))));
    }
}
