//! From the policies that are invoked together to one new desired capacity. Nothing here changes anything.

use asgsim_kernel::Time;
use asgsim_scenario::{Alarm, AlarmMetric, Comparison, Process, ScalingPolicy, ScalingRule};

use super::adjustment::{Baseline, step_for};
use super::{Alarms, Cooldown, History, Invocation, View};

/// The index of a policy, and the desired capacity that it asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Proposal {
    pub policy: usize,
    pub to: u64,
}

/// The group's policies, with all that they look at.
pub(super) struct Policies<'a> {
    pub now: Time,
    pub view: View<'a>,
    pub all: &'a [ScalingPolicy],
    pub alarms: &'a Alarms,
    pub cooldown: &'a Cooldown,
    pub history: &'a History,
}

impl Policies<'_> {
    /// The proposal that leaves the most capacity, of the policies that do not have to wait.
    pub fn choose(&self, invocations: &[Invocation]) -> Option<Proposal> {
        let invoked = invocations.iter().filter(|call| self.all[call.policy].enabled);
        let proposals = invoked.filter_map(|call| Some(Proposal { policy: call.policy, to: self.propose(call)? }));
        largest(proposals.chain(self.tracking_scale_in(invocations)))
    }

    /// What a simple or step policy's adjustment comes to, unless it is a scale-in that has to wait.
    pub fn execute(&self, index: usize, amount: i32) -> Option<u64> {
        let policy = &self.all[index];
        match policy.rule {
            ScalingRule::Simple { adjustment, .. } => Some(self.simple_base().adjusted(adjustment, amount)),
            ScalingRule::Step { adjustment, .. } => Some(self.dynamic_base(policy).adjusted(adjustment, amount))
                .filter(|to| *to >= self.desired() || !self.holds_scale_in()),
            _ => None,
        }
    }

    /// Target tracking scales in only when every such policy that may agrees, and then by the least that any would.
    pub fn tracking_scale_in(&self, invocations: &[Invocation]) -> Option<Proposal> {
        // Each alarm has its own second of the minute. The first policy's sets the pace, and the others need only be on.
        let scales_in =
            |it: &ScalingPolicy| it.enabled && matches!(it.rule, ScalingRule::TargetTracking { low: Some(_), .. });
        let pacing = self.all.iter().position(scales_in)?;
        if !invocations.iter().any(|call| call.policy == pacing && call.operator == Comparison::Below) {
            return None;
        }
        let mut proposals = Vec::new();
        for (index, policy) in self.all.iter().enumerate().filter(|(_, policy)| policy.enabled) {
            if let ScalingRule::TargetTracking { high, low: Some(_), max_scale_in_percent } = &policy.rule {
                let low = self.alarms.low_alarm(index, self.now)?;
                let (base, value) = (self.scale_in_base(policy, high, &low), low.value?);
                let lightest = self.view.totals.lightest_removable().unwrap_or(1);
                if lightest > 1 && !base.can_spare(lightest, value, high.threshold) {
                    return None;
                }
                let to = base.tracking_down(value, high.threshold, *max_scale_in_percent);
                proposals.push(Proposal { policy: index, to });
            }
        }
        largest(proposals.into_iter()).filter(|least| least.to < self.desired() && !self.holds_scale_in())
    }

    pub fn desired(&self) -> u64 {
        self.view.settings.desired()
    }

    /// What a policy asks for on its own, unless it has to wait or has nothing to say.
    fn propose(&self, call: &Invocation) -> Option<u64> {
        let policy = &self.all[call.policy];
        match &policy.rule {
            ScalingRule::Simple { amount, .. } if !self.cooldown.is_running(self.now, self.view.group) => {
                self.execute(call.policy, *amount)
            }
            ScalingRule::Step { steps, .. } => {
                self.execute(call.policy, step_for(steps, call.value?, call.threshold, call.operator)?)
            }
            ScalingRule::TargetTracking { high, .. } if call.operator == Comparison::Above => {
                // The datapoint can date from before the newcomers took any load, and the group then overshoots, as AWS does.
                Some(self.dynamic_base(policy).tracking_up(call.value?, high.threshold))
            }
            _ => None,
        }
    }

    /// Whether step and target tracking policies have to wait before they scale in.
    fn holds_scale_in(&self) -> bool {
        let totals = self.view.totals;
        let is_about_to_launch = totals.capacity < self.desired() && !self.view.settings.suspends(Process::Launch);
        is_about_to_launch || totals.pending + totals.warming > 0 || self.cooldown.holds_scale_in(self.now)
    }

    /// A simple policy reckons from the desired capacity, with whatever the instances' weights overshoot it by.
    fn simple_base(&self) -> Baseline {
        let size = self.desired() + self.view.group.kept_surplus;
        Baseline { desired: self.desired(), growing: size, shrinking: size }
    }

    /// Step and target tracking policies leave out what is still coming and count what is still going, so that a
    /// breach that lasts is answered once.
    fn dynamic_base(&self, policy: &ScalingPolicy) -> Baseline {
        let totals = self.view.totals;
        let growing = totals.capacity - totals.pending - self.warming_to(policy);
        Baseline { desired: self.desired(), growing, shrinking: totals.capacity + totals.terminating }
    }

    /// The capacity that a policy takes to be warming. An instance that nothing gave a warmup holds back scale-in for
    /// the cooldown, but is warm to a policy once that policy's own warmup is over.
    fn warming_to(&self, policy: &ScalingPolicy) -> u64 {
        let totals = self.view.totals;
        let own = policy.estimated_instance_warmup.filter(|own| *own <= self.now.elapsed());
        totals.warming - own.map_or(0, |own| totals.unstated_warming_entered_by(self.now - own))
    }

    /// A low datapoint of the work may date from a larger group. Taking it for today's would scale in past the target.
    fn scale_in_base(&self, policy: &ScalingPolicy, alarm: &Alarm, call: &Invocation) -> Baseline {
        let mut base = self.dynamic_base(policy);
        if let AlarmMetric::Work(_) = alarm.metric {
            base.shrinking = base.shrinking.max(self.history.greatest_since(call.measured_from));
        }
        base
    }
}

/// The proposal that leaves the most capacity. Of equals, it is the first.
pub(super) fn largest(proposals: impl Iterator<Item = Proposal>) -> Option<Proposal> {
    proposals.reduce(|best, next| if next.to > best.to { next } else { best })
}
