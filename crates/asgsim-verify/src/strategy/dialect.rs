//! Parts of a scenario are drawn alike for both providers. This translates the whole to one provider's keys.

use asgsim_scenario::*;

pub(super) fn for_provider(mut file: ScenarioFile) -> ScenarioFile {
    if file.provider == Provider::Alibaba {
        group(&mut file.group);
        file.alarms.clear();
        file.instances.iter_mut().for_each(|keys| {
            // Alibaba has no `disable_api_termination`, so its random value is reused for `entrusted`.
            keys.entrusted = std::mem::take(&mut keys.disable_api_termination) && keys.attached;
        });
        file.faults
            .retain(|fault| !matches!(fault.kind, FaultKind::ImpairInstance | FaultKind::RebalanceRecommendation));
        file.scaling_policies.iter_mut().for_each(policy);
        file.actions.iter_mut().for_each(|action| command(&mut action.command));
    } else {
        file.instances.iter_mut().for_each(|keys| keys.vcpu_price = None);
    }
    if file.alarms.is_empty() {
        file.actions.iter_mut().for_each(|action| watch_no_alarm(&mut action.command));
    }
    file
}

fn watch_no_alarm(command: &mut Command) {
    if let Command::StartInstanceRefresh { preferences, .. } = command {
        preferences.alarm_specification.alarms.clear();
    }
}

fn group(keys: &mut GroupKeys) {
    keys.group_deletion_protection = keys.deletion_protection.take().map(|it| it != DeletionProtection::None);
}

fn command(command: &mut Command) {
    match command {
        Command::UpdateAutoScalingGroup(keys) => group(keys),
        Command::SetInstanceHealth { should_respect_grace_period, .. } => *should_respect_grace_period = None,
        _ => {}
    }
}

fn policy(keys: &mut ScalingPolicyKeys) {
    keys.policy_type = keys.policy_type.map(|kind| match kind {
        PolicyType::Step => PolicyType::StepRule,
        PolicyType::TargetTracking => PolicyType::TargetTrackingRule,
        _ => PolicyType::SimpleRule,
    });
    keys.adjustment_type = keys.adjustment_type.map(|kind| match kind {
        AdjustmentType::Change => AdjustmentType::Quantity,
        AdjustmentType::Exact => AdjustmentType::Total,
        same => same,
    });
    for step in keys.step_adjustments.iter_mut().flatten() {
        step.scaling_adjustment = step.scaling_adjustment.max(-100);
    }
    if let Some(alarm) = &mut keys.alarm {
        (alarm.statistic, alarm.datapoints_to_alarm, alarm.treat_missing_data) = (None, None, None);
        alarm.period = alarm.period.map(|period| if period < Span::MINUTE { Span::from_secs(15) } else { period });
    }
}
