//! The wait between the group seeing that it can launch or terminate some capacity, and doing so.
//!
//! Only amounts wait. Who is launched or terminated, and whether that is still wanted, is decided when the wait is over.

use std::collections::BTreeMap;

use asgsim_kernel::{Distribution, Span, Time};

use super::View;
use super::replacement::Replacement;
use crate::cx::Cx;
use crate::timer::{DelayedMove, Timer};

#[derive(Clone, Debug)]
pub(super) struct Delay {
    of: DelayedMove,
    /// The capacity that waits, by when its wait ends.
    ends: BTreeMap<Time, u64>,
    /// The sum of that.
    waiting: u64,
    /// The capacity whose wait is over.
    due: u64,
}

impl Delay {
    pub fn new(of: DelayedMove) -> Self {
        Self { of, ends: BTreeMap::new(), waiting: 0, due: 0 }
    }

    pub fn waiting(&self) -> u64 {
        self.waiting
    }

    /// The capacity that need wait no longer. Without a delay, that is all there is.
    pub fn due(&self, view: View<'_>) -> u64 {
        if self.is_off(view) { u64::MAX } else { self.due }
    }

    /// Starts the wait of some more capacity.
    pub fn begin(&mut self, cx: &mut Cx, view: View<'_>, capacity: u64) {
        let (concern, latency) = self.latency(view);
        let drawn = cx.dice().latency(cx.seed().named(concern).numbered(view.now.as_nanos()), latency);
        let length = match self.of {
            DelayedMove::Launch => drawn,
            // These were observed as whole gaps, so the reaction time runs within them.
            DelayedMove::RefreshTermination | DelayedMove::RebalanceTermination => drawn.max(reaction_time(cx, view)),
        };
        *self.ends.entry(cx.set_timer_after(length, Timer::DelayOver(self.of)).at()).or_default() += capacity;
        self.waiting += capacity;
    }

    /// Ends the wait that is over now. Says whether there still was one.
    pub fn end(&mut self, now: Time) -> bool {
        let capacity = self.ends.remove(&now).unwrap_or(0);
        (self.waiting, self.due) = (self.waiting - capacity, self.due + capacity);
        capacity > 0
    }

    /// Up to so much of what was due has been dealt with.
    pub fn use_up(&mut self, capacity: u64) {
        self.due = self.due.saturating_sub(capacity);
    }

    /// Whatever is wanted from now on has to wait afresh.
    pub fn forget_due(&mut self) {
        self.due = 0;
    }

    /// Forgets what is no longer wanted, beginning with what has the longest to wait.
    pub fn keep_at_most(&mut self, wanted: u64) {
        self.due = self.due.min(wanted);
        while self.due + self.waiting > wanted {
            let mut last = self.ends.last_entry().expect("some capacity waits");
            let dropped = (self.due + self.waiting - wanted).min(*last.get());
            self.waiting -= dropped;
            *last.get_mut() -= dropped;
            if *last.get() == 0 {
                last.remove();
            }
        }
    }

    /// After each step: starts a wait for capacity that has become free to retire, and drops waits that are not needed.
    pub fn follow(&mut self, cx: &mut Cx, view: View<'_>, replacement: Option<Replacement>) {
        let room = replacement.filter(|_| !self.is_off(view)).and_then(|it| it.room()).unwrap_or(0);
        self.keep_at_most(room);
        if room > self.due + self.waiting {
            self.begin(cx, view, room - self.due - self.waiting);
        }
    }

    fn is_off(&self, view: View<'_>) -> bool {
        self.latency(view).1.as_fixed() == Some(Span::ZERO)
    }

    /// The name of its draws, and what they are drawn from.
    fn latency<'a>(&self, view: View<'a>) -> (&'static str, &'a Distribution) {
        let timing = view.settings.timing();
        match self.of {
            DelayedMove::Launch => ("launch-delay", &timing.launch_delay),
            DelayedMove::RefreshTermination => ("refresh-delay", &timing.refresh_delay),
            DelayedMove::RebalanceTermination => ("rebalance-delay", &timing.rebalance_delay),
        }
    }
}

/// How long the group takes to act on a reason that it has now.
pub(super) fn reaction_time(cx: &Cx, view: View<'_>) -> Span {
    cx.dice().latency(cx.seed().named("reaction").numbered(view.now.as_nanos()), &view.settings.timing().reaction)
}
