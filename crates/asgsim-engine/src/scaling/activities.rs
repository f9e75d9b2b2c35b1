//! Scaling activities, where a provider has them: which of them run alone, and the cooldown after them.

use std::fmt;

use asgsim_kernel::{Span, Time};

use super::View;
use crate::cx::Cx;
use crate::settings::ScalingModel;
use crate::timer::{Timer, WakeReason};

#[derive(Clone, Debug, Default)]
pub(super) struct Activities {
    is_disabled: bool,
    alarm_activity: Option<AlarmActivity>,
    /// Whether an instance has joined or left in the activity under way.
    has_changed_membership: bool,
    /// The cooldown of the rule behind that activity, if it has its own.
    rule_cooldown: Option<Span>,
    cooldown_ends: Time,
}

/// How far an activity that an alarm has started has come. It has the group to itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum AlarmActivity {
    /// The group is starting its launches or removals.
    Starting,
    /// It has, and starts nothing else until those instances have joined or left.
    Finishing,
}

/// What keeps any other activity from starting. It displays as a clause that can follow "since".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exclusive {
    Disabled,
    AlarmActivity,
    Rebalance,
    SpotReplacement,
}

impl fmt::Display for Exclusive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Disabled => "the group is disabled",
            Self::AlarmActivity => "an alarm's scaling activity is in progress",
            Self::Rebalance => "a rebalance is in progress",
            Self::SpotReplacement => "a spot instance is being replaced",
        })
    }
}

impl Activities {
    pub fn is_disabled(&self) -> bool {
        self.is_disabled
    }

    /// Disabling or enabling the group ends its cooldown.
    pub fn set_disabled(&mut self, disabled: bool) {
        (self.is_disabled, self.cooldown_ends) = (disabled, Time::ZERO);
    }

    pub fn blocks_group(&self) -> bool {
        self.is_disabled || self.alarm_activity == Some(AlarmActivity::Finishing)
    }

    pub fn exclusive(&self, view: View<'_>) -> Option<Exclusive> {
        match view.settings.dialect().scaling {
            ScalingModel::Policies => None,
            ScalingModel::Activities if self.is_disabled => Some(Exclusive::Disabled),
            ScalingModel::Activities if self.alarm_activity.is_some() => Some(Exclusive::AlarmActivity),
            ScalingModel::Activities if view.group.is_rebalancing => Some(Exclusive::Rebalance),
            ScalingModel::Activities => view.group.is_replacing_spot.then_some(Exclusive::SpotReplacement),
        }
    }

    /// An alarm's rule runs only in a group that is doing nothing else, and is past its cooldown.
    pub fn rejects_alarms(&self, now: Time, view: View<'_>) -> bool {
        now < self.cooldown_ends || is_busy(view) || self.exclusive(view).is_some()
    }

    pub fn has_alarm_activity(&self) -> bool {
        self.alarm_activity.is_some()
    }

    pub fn begin_alarm_activity(&mut self) {
        debug_assert!(!self.is_disabled && self.alarm_activity.is_none(), "an alarm's activity runs alone");
        self.alarm_activity = Some(AlarmActivity::Starting);
    }

    /// The activity under way is followed by this cooldown, or else by the group's.
    pub fn use_cooldown(&mut self, cooldown: Option<Span>) {
        self.rule_cooldown = cooldown;
    }

    pub fn note_membership_change(&mut self) {
        self.has_changed_membership = true;
    }

    pub fn review_alarm_activity(&mut self, view: View<'_>) {
        if self.alarm_activity.is_some() && !view.group.is_about_to_act {
            self.alarm_activity = view.totals.has_activity().then_some(AlarmActivity::Finishing);
        }
    }

    /// Starts the cooldown once the last instance has joined or left, if any did.
    pub fn review_cooldown(&mut self, cx: &mut Cx, view: View<'_>) {
        if is_busy(view) {
            return;
        }
        let cooldown = self.rule_cooldown.take().unwrap_or(view.settings.group().default_cooldown);
        if std::mem::take(&mut self.has_changed_membership) && view.settings.has_scaling_policies() {
            self.cooldown_ends = cx.set_timer_after(cooldown, Timer::Wake(WakeReason::CooldownOver)).at();
        }
    }
}

fn is_busy(view: View<'_>) -> bool {
    view.totals.has_activity() || view.group.is_about_to_act
}
