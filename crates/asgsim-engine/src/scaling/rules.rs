//! Scaling rules, where a provider scales in activities. Each reckons from the instances that have joined, whatever the
//! desired capacity was. Nothing here changes anything.

use asgsim_scenario::{Adjustment, AdjustmentType, Comparison, Process, ScalingRule};

use super::adjustment::{Baseline, step_for};
use super::policies::largest;
use super::{Invocation, Policies, Proposal, View};

/// The most that one activity adds or removes.
const MOST_MOVED: u64 = 1000;

/// The rule that leaves the most capacity, of those that alarms invoke and that the group does not reject.
pub(super) fn choose(policies: &Policies<'_>, invocations: &[Invocation]) -> Option<Proposal> {
    let view = policies.view;
    let invoked = invocations.iter().filter(|call| policies.all[call.policy].enabled);
    let proposals = invoked
        .filter_map(|call| Some(Proposal { policy: call.policy, to: within_reach(view, propose(policies, call)?) }));
    let direction = |to| if to > joined(view) { Process::ScaleOut } else { Process::ScaleIn };
    largest(proposals.filter(|it| it.to != policies.desired() && !view.settings.suspends(direction(it.to))))
}

/// What a rule that is run by hand comes to.
pub(super) fn execute(policies: &Policies<'_>, index: usize, amount: i32) -> Option<u64> {
    Some(within_reach(policies.view, changed_by(policies.view, &policies.all[index].rule, amount)?))
}

fn propose(policies: &Policies<'_>, call: &Invocation) -> Option<u64> {
    let (view, rule) = (policies.view, &policies.all[call.policy].rule);
    match rule {
        ScalingRule::Simple { amount, .. } => changed_by(view, rule, *amount),
        ScalingRule::Step { steps, .. } => {
            changed_by(view, rule, step_for(steps, call.value?, call.threshold, call.operator)?)
        }
        ScalingRule::TargetTracking { high, .. } if call.operator == Comparison::Above => {
            let base = Baseline { desired: policies.desired(), growing: warm(view), shrinking: warm(view) };
            Some(base.tracking_up(call.value?, high.threshold))
        }
        ScalingRule::TargetTracking { .. } => Some(policies.tracking_scale_in(std::slice::from_ref(call))?.to),
        _ => None,
    }
}

fn changed_by(view: View<'_>, rule: &ScalingRule, amount: i32) -> Option<u64> {
    match *rule {
        // What is warming up already answers a part of an increase, and is left alone by a decrease.
        ScalingRule::Step { adjustment, .. } if adjustment.kind != AdjustmentType::Exact => {
            let to = adjusted(warm(view), adjustment, amount);
            Some(if amount >= 0 { to.max(joined(view)) } else { to + view.totals.warming })
        }
        ScalingRule::Simple { adjustment, .. } | ScalingRule::Step { adjustment, .. } => {
            Some(adjusted(joined(view), adjustment, amount))
        }
        _ => None,
    }
}

/// The capacity that is InService, Protected or in Standby.
fn joined(view: View<'_>) -> u64 {
    view.totals.capacity - view.totals.pending
}

/// The part of that which is not warming up. Step and target tracking rules reckon from it.
fn warm(view: View<'_>) -> u64 {
    joined(view) - view.totals.warming
}

fn within_reach(view: View<'_>, to: u64) -> u64 {
    let (group, joined) = (view.settings.group(), joined(view));
    to.clamp(joined.saturating_sub(MOST_MOVED), joined + MOST_MOVED).clamp(group.min_size.into(), group.max_size.into())
}

/// A percentage is rounded to the nearest instance, and a half away from zero.
fn adjusted(base: u64, adjustment: Adjustment, amount: i32) -> u64 {
    let size = u64::from(amount.unsigned_abs());
    let change = match adjustment.kind {
        AdjustmentType::Exact => return size,
        AdjustmentType::Percent if amount != 0 => ((base * size + 50) / 100).max(adjustment.min_magnitude.into()),
        _ => size,
    };
    if amount < 0 { base.saturating_sub(change) } else { base + change }
}
