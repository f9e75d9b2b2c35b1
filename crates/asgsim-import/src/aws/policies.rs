//! `describe-policies`.

use asgsim_scenario::*;

use super::alarms::watched;
use super::predictive;
use crate::Error;
use crate::description::{GroupPart, Policy, WatchedMetric};
use crate::json::{Object, seconds};
use crate::notes::{Notes, excerpt};

/// Members that a policy of another type may carry, to no effect.
const IGNORED_MEMBERS: &[&str] = &[
    "AdjustmentType",
    "Cooldown",
    "EstimatedInstanceWarmup",
    "MetricAggregationType",
    "MinAdjustmentMagnitude",
    "MinAdjustmentStep",
    "PredictiveScalingConfiguration",
    "ScalingAdjustment",
];

pub(super) fn read(mut object: Object<'_>, notes: &mut Notes) -> Result<GroupPart<Policy>, Error> {
    let name: Name = object.required("PolicyName")?;
    let word = object.optional::<String>("PolicyType")?;
    let mut keys = ScalingPolicyKeys::named(name.clone());
    keys.policy_type = word.as_deref().map_or(Some(PolicyType::Simple), PolicyType::parse);
    keys.enabled = object.optional("Enabled")?.filter(|enabled: &bool| !enabled);
    let (mut tracked, mut specification) = (None, None);
    match keys.policy_type {
        Some(PolicyType::Simple) => {
            adjustment(&mut object, &mut keys, notes)?;
            keys.scaling_adjustment = object.optional("ScalingAdjustment")?;
            keys.cooldown = object.optional("Cooldown")?.map(seconds);
        }
        Some(PolicyType::Step) => {
            adjustment(&mut object, &mut keys, notes)?;
            keys.step_adjustments =
                object.objects("StepAdjustments")?.into_iter().map(step).collect::<Result<_, _>>()?;
            keys.metric_aggregation_type = (object.word("MetricAggregationType", Statistic::parse, notes)?)
                .filter(|statistic| *statistic != Statistic::Average);
        }
        Some(PolicyType::TargetTracking) => {
            if let Some(configuration) = object.object("TargetTrackingConfiguration")? {
                tracked = tracking(configuration, &mut keys, notes)?;
            }
        }
        Some(PolicyType::Predictive) => {
            let configuration = object.object_or_empty("PredictiveScalingConfiguration")?;
            let (own, load) = predictive::configuration(configuration, &mut keys, notes)?;
            (specification, tracked) = (Some(own), load);
        }
        _ => notes
            .add(format!("Policy {name} is left out: its type `{}` is unknown.", excerpt(&word.unwrap_or_default()))),
    }
    if matches!(keys.policy_type, Some(PolicyType::Step | PolicyType::TargetTracking)) {
        keys.estimated_instance_warmup = object.optional("EstimatedInstanceWarmup")?.map(seconds);
    }
    let alarms = object.objects("Alarms")?.into_iter().map(|mut alarm| alarm.required("AlarmName"));
    let part = Policy {
        alarms: alarms.collect::<Result<_, _>>()?,
        arn: object.optional("PolicyARN")?,
        keys: keys.policy_type.map(|_| keys),
        tracked,
        specification,
    };
    let group = object.optional("AutoScalingGroupName")?;
    object.finish("the policies", IGNORED_MEMBERS, notes);
    Ok(GroupPart { group, name, part })
}

fn adjustment(object: &mut Object<'_>, keys: &mut ScalingPolicyKeys, notes: &mut Notes) -> Result<(), Error> {
    keys.adjustment_type = object.word("AdjustmentType", AdjustmentType::parse, notes)?;
    let least = object.optional("MinAdjustmentMagnitude")?.or(object.optional("MinAdjustmentStep")?);
    keys.min_adjustment_magnitude =
        least.filter(|least| *least > 0 && keys.adjustment_type == Some(AdjustmentType::Percent));
    Ok(())
}

/// None if a part of it is unresolved, as a bound that is left out would mean infinity.
fn step(mut object: Object<'_>) -> Result<Option<StepAdjustment>, Error> {
    const BOUNDS: [&str; 2] = ["MetricIntervalLowerBound", "MetricIntervalUpperBound"];
    let is_whole = !BOUNDS.iter().any(|bound| object.has_unknown(bound));
    let (lower, upper) = (object.optional(BOUNDS[0])?, object.optional(BOUNDS[1])?);
    Ok(object.optional("ScalingAdjustment")?.filter(|_| is_whole).map(|scaling_adjustment| StepAdjustment {
        metric_interval_lower_bound: lower,
        metric_interval_upper_bound: upper,
        scaling_adjustment,
    }))
}

/// Fills in `keys`, and returns the metric unless it is one of the group's work.
fn tracking(
    mut object: Object<'_>,
    keys: &mut ScalingPolicyKeys,
    notes: &mut Notes,
) -> Result<Option<WatchedMetric>, Error> {
    keys.target_value = object.optional("TargetValue")?;
    keys.disable_scale_in = object.optional("DisableScaleIn")?.filter(|disabled| *disabled);
    let mut tracked = None;
    if let Some(mut predefined) = object.object("PredefinedMetricSpecification")? {
        keys.metric = predefined.optional("PredefinedMetricType")?;
    }
    if let Some(mut custom) = object.object("CustomizedMetricSpecification")? {
        keys.period = custom.optional("Period")?.filter(|secs| *secs > 0).map(seconds);
        tracked = Some(watched(&mut custom, &keys.name)?);
    }
    object.finish("the policies", &[], notes);
    Ok(tracked)
}
