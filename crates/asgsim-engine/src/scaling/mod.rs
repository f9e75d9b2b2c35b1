//! What moves the desired capacity by itself: alarms with their policies, scheduled actions, a forecast and a queue
//! scaler.
//!
//! It knows the instances only by their totals. `alarms` keeps time for each `alarm`, `policies` turns those that are
//! on into a new desired capacity, and `cooldown` restrains them. Where a provider scales in activities, `rules` and
//! `activities` take the places of the last two. The other files are arithmetic.

mod activities;
mod adjustment;
mod alarm;
mod alarms;
mod cooldown;
mod datapoints;
mod evaluation;
mod history;
mod policies;
mod predictive;
mod rules;
mod scaler;
mod schedule;
mod series;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use asgsim_kernel::{Span, Time};
use asgsim_scenario::{Name, Process, ScalingPolicy, ScalingRule, Scenario};

use self::activities::Activities;
pub(crate) use self::activities::Exclusive;
pub(crate) use self::adjustment::step_for;
use self::alarm::Invocation;
use self::alarms::Alarms;
use self::cooldown::Cooldown;
use self::history::History;
use self::policies::{Policies, Proposal};
use self::predictive::Predictor;
use self::scaler::Scaler;
use self::schedule::Schedule;
pub(crate) use self::schedule::refusal_of;
use crate::cx::Cx;
use crate::event::{Cause, DesiredCause};
use crate::instances::Totals;
use crate::notice::Change;
use crate::order::{GroupOrder, Order, ScalingOrder};
use crate::settings::{ScalingModel, Settings};
use crate::timer::{ScalingTimer, Timer, WakeReason};
use crate::work::Meters;

/// What scaling may read.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub settings: &'a Settings,
    pub totals: &'a Totals,
    pub group: GroupActivity,
}

/// What the group is doing by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct GroupActivity {
    /// It has something to do, and its reaction time or the delay of a launch is not over.
    pub is_about_to_act: bool,
    pub is_rebalancing: bool,
    /// It has launched ahead, or is about to, for a Spot instance that is under notice.
    pub is_replacing_spot: bool,
    /// The capacity above the desired one that stays, because weights leave no instance that could go for it.
    pub kept_surplus: u64,
}

#[derive(Clone)]
pub(crate) struct Scaling {
    policies: Arc<[ScalingPolicy]>,
    alarms: Alarms,
    cooldown: Cooldown,
    activities: Activities,
    history: History,
    schedule: Schedule,
    predictor: Option<Box<Predictor>>,
    scaler: Option<Box<Scaler>>,
    /// The desired capacity that a policy is scaling out to, and the warmup that it gives the instances.
    scale_out: Option<(u64, Span)>,
}

impl Scaling {
    pub fn new(cx: &Cx, scenario: &Scenario) -> Self {
        Self {
            policies: scenario.scaling_policies.as_slice().into(),
            alarms: Alarms::new(cx, scenario),
            cooldown: Cooldown::default(),
            activities: Activities::default(),
            history: History::default(),
            schedule: Schedule::new(scenario),
            predictor: Predictor::new(scenario).map(Box::new),
            scaler: Scaler::new(scenario).map(Box::new),
            scale_out: None,
        }
    }

    pub fn start(&self, cx: &mut Cx) {
        self.schedule.plan(cx);
        self.predictor.iter().for_each(|predictor| predictor.start(cx));
    }

    #[inline]
    pub fn hear(&mut self, cx: &mut Cx, change: &Change) {
        match change {
            // An instance that never got to join starts no cooldown by leaving.
            Change::Departed(Some(Cause::LaunchAbandoned)) => {}
            Change::LaunchSucceeded | Change::AttachedWithoutHooks | Change::Departed(_) => {
                self.activities.note_membership_change();
            }
            Change::UnstatedWarmupStarted => {
                for warmup in self.policies.iter().filter_map(|policy| policy.estimated_instance_warmup) {
                    cx.set_timer_after(warmup, Timer::Wake(WakeReason::PolicyWarmupOver));
                }
            }
            _ => {}
        }
    }

    pub fn fire(&mut self, cx: &mut Cx, view: View<'_>, meters: &mut impl Meters, timer: ScalingTimer) -> Vec<Order> {
        match timer {
            ScalingTimer::EvaluateAlarms if view.settings.is_deleted() => {
                self.alarms.clear();
                Vec::new()
            }
            ScalingTimer::EvaluateAlarms => {
                let invocations = self.alarms.evaluate(cx, meters);
                let orders = self.invoke_policies(cx.now(), view, &invocations);
                self.alarms.plan_next_step(cx, meters, !orders.is_empty(), self.history.last_change());
                orders
            }
            ScalingTimer::ScheduledActionsDue => self.schedule.run_due(cx, view.settings, self.exclusive(view)),
            ScalingTimer::Forecast => {
                Vec::from_iter(self.predictor.as_mut().and_then(|it| it.fire(cx, view.settings, meters)))
            }
            ScalingTimer::Scaler => {
                Vec::from_iter(self.scaler.as_mut().and_then(|it| it.look(cx, view.settings, meters)))
            }
        }
    }

    pub fn carry_out(&mut self, cx: &Cx, view: View<'_>, order: ScalingOrder) -> Option<Order> {
        match order {
            ScalingOrder::ExecutePolicy { index, amount } => {
                let policies = self.policies(cx.now(), view);
                let to = match view.settings.dialect().scaling {
                    ScalingModel::Policies => policies.execute(index, amount),
                    ScalingModel::Activities => rules::execute(&policies, index, amount),
                };
                self.apply(view, Proposal { policy: index, to: to? })
            }
            ScalingOrder::SetDisabled(disabled) => {
                self.activities.set_disabled(disabled);
                None
            }
        }
    }

    /// Whether there is anything for [`release_blocked`](Self::release_blocked) to look at.
    pub fn is_blocking(&self) -> bool {
        self.activities.has_alarm_activity() || self.schedule.has_blocked()
    }

    /// After each step, and before the group looks at it: ends an alarm's activity, and runs what that had blocked.
    pub fn release_blocked(&mut self, cx: &mut Cx, view: View<'_>) -> Vec<Order> {
        self.activities.review_alarm_activity(view);
        self.schedule.retry_blocked(cx, view.settings, self.exclusive(view))
    }

    /// After each step, and after the group has looked at it: starts cooldowns, and wakes the alarms and the scaler.
    pub fn review(&mut self, cx: &mut Cx, view: View<'_>, meters: &mut impl Meters) {
        let (totals, desired) = (view.totals, view.settings.desired());
        self.scale_out.take_if(|(to, _)| *to != desired || totals.capacity - totals.pending >= desired);
        self.cooldown.review(cx, view, totals.capacity < self.history.latest);
        if totals.capacity != self.history.latest {
            self.history.record(cx.now(), totals.capacity, self.alarms.staleness());
        }
        if view.settings.dialect().scaling == ScalingModel::Activities {
            self.activities.review_cooldown(cx, view);
        }
        self.alarms.stay_awake(cx, meters);
        if let Some(scaler) = &mut self.scaler {
            scaler.review(cx, view.settings, meters);
        }
    }

    /// Of the policies that alarms invoke at one instant, the one that leaves the most capacity wins.
    fn invoke_policies(&mut self, now: Time, view: View<'_>, invocations: &[Invocation]) -> Vec<Order> {
        if invocations.is_empty() || view.settings.suspends(Process::AlarmNotification) {
            return Vec::new();
        }
        let policies = self.policies(now, view);
        match view.settings.dialect().scaling {
            ScalingModel::Policies => {
                policies.choose(invocations).and_then(|proposal| self.apply(view, proposal)).into_iter().collect()
            }
            ScalingModel::Activities if self.activities.rejects_alarms(now, view) => Vec::new(),
            ScalingModel::Activities => {
                let Some(proposal) = rules::choose(&policies, invocations) else { return Vec::new() };
                self.activities.begin_alarm_activity();
                self.apply(view, proposal).into_iter().chain([Order::Group(GroupOrder::ReactNow)]).collect()
            }
        }
    }

    fn policies<'a>(&'a self, now: Time, view: View<'a>) -> Policies<'a> {
        let Self { policies, alarms, cooldown, history, .. } = self;
        Policies { now, view, all: policies, alarms, cooldown, history }
    }

    /// Sets the desired capacity for a policy, within the group's bounds. It scales in no further than the forecast.
    fn apply(&mut self, view: View<'_>, proposal: Proposal) -> Option<Order> {
        let (policy, group) = (&self.policies[proposal.policy], view.settings.group());
        let desired = view.settings.desired();
        let floor = self.predictor.as_ref().map_or(0, |predictor| predictor.floor().min(desired));
        let to = proposal.to.max(floor).clamp(group.min_size.into(), group.max_size.into());
        if to > desired {
            self.scale_out = policy.estimated_instance_warmup.map(|warmup| (to, warmup));
        }
        if let ScalingRule::Simple { cooldown, .. } = policy.rule {
            match view.settings.dialect().scaling {
                ScalingModel::Policies if to == desired => {}
                ScalingModel::Policies => self.cooldown.begin_simple(cooldown.unwrap_or(group.default_cooldown)),
                ScalingModel::Activities => self.activities.use_cooldown(cooldown),
            }
        }
        (to != desired).then(|| Order::set_desired(to as u32, DesiredCause::Policy, Some(&policy.name)))
    }
}

/// What the other parts read.
impl Scaling {
    /// The policy of this name, and its index.
    pub fn policy(&self, name: &Name) -> Option<(usize, &ScalingPolicy)> {
        self.policies.iter().enumerate().find(|(_, policy)| policy.name == *name)
    }

    pub fn is_in_alarm(&self, name: &Name) -> bool {
        self.alarms.is_in_alarm(name)
    }

    /// Whether simple policies, and calls that honour the cooldown, have to wait.
    pub fn is_cooling_down(&self, now: Time, group: GroupActivity) -> bool {
        self.cooldown.is_running(now, group)
    }

    /// The warmup of an instance that is launched now, if the policy that asked for it names one.
    pub fn policy_warmup(&self) -> Option<Span> {
        self.scale_out.map(|(_, warmup)| warmup)
    }

    pub fn is_disabled(&self) -> bool {
        self.activities.is_disabled()
    }

    /// Whether the group must start nothing for now.
    pub fn blocks_group(&self) -> bool {
        self.activities.blocks_group()
    }

    /// What keeps any other scaling activity from starting, if anything does.
    pub fn exclusive(&self, view: View<'_>) -> Option<Exclusive> {
        self.activities.exclusive(view)
    }
}
