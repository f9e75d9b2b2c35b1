//! The cooldown that follows each spell of launching or terminating, and that simple policies wait for.

use asgsim_kernel::{Span, Time};
use asgsim_scenario::CooldownStart;

use super::{GroupActivity, View};
use crate::cx::Cx;
use crate::timer::{Timer, WakeReason};

#[derive(Clone, Debug, Default)]
pub(super) struct Cooldown {
    activity: Option<Activity>,
    ends: Time,
    /// The end of the last cooldown that a simple policy began. It holds back other policies' scale-in too.
    simple_ends: Time,
}

/// A spell of launching or terminating.
#[derive(Clone, Copy, Debug)]
enum Activity {
    BySimplePolicy { cooldown: Span },
    Other,
}

impl Cooldown {
    /// A simple policy has changed the desired capacity, and this cooldown is to follow.
    pub fn begin_simple(&mut self, cooldown: Span) {
        self.activity = Some(Activity::BySimplePolicy { cooldown });
    }

    /// Whether an activity, or the cooldown after one, is under way.
    pub fn is_running(&self, now: Time, group: GroupActivity) -> bool {
        self.activity.is_some() || group.is_about_to_act || now < self.ends
    }

    pub fn holds_scale_in(&self, now: Time) -> bool {
        now < self.simple_ends
    }

    /// Notices an activity's start, and starts the cooldown at its end. A scale-in can begin and end within one step,
    /// and then only `has_shrunk` shows it.
    pub fn review(&mut self, cx: &mut Cx, view: View<'_>, has_shrunk: bool) {
        let (totals, group) = (view.totals, view.settings.group());
        let leaving = match (view.settings.balancer(), group.cooldown_starts) {
            (None, _) => totals.terminating,
            (Some(_), CooldownStart::DrainEnd) => totals.draining,
            (Some(_), CooldownStart::DrainStart) => 0,
        };
        let is_busy = totals.pending + leaving > 0;
        if is_busy || has_shrunk {
            self.activity.get_or_insert(Activity::Other);
        }
        // The group has one cooldown, which the latest activity sets, so a later one can cut a simple policy's short.
        let (length, simple_ends) = match self.activity.take_if(|_| !is_busy && !view.group.is_about_to_act) {
            Some(Activity::BySimplePolicy { cooldown }) => (cooldown, Time::NEVER),
            Some(Activity::Other) => (group.default_cooldown, self.simple_ends),
            None => return,
        };
        self.ends = cx.now() + length;
        self.simple_ends = self.ends.min(simple_ends);
        if view.settings.has_scaling_policies() {
            tracing::debug!(ends = %self.ends, "a cooldown starts");
            cx.set_timer(self.ends, Timer::Wake(WakeReason::CooldownOver));
        }
    }
}
