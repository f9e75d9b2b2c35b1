//! The nested parameters of an update to the group or its warm pool, and of an instance refresh.

use asgsim_scenario::aws_api::{self, Read, Reason, Refresh, Unread};
use asgsim_scenario::*;

use super::{Answer, ApiError};
use crate::server::account::Account;
use crate::server::api::Params;
use crate::server::api::error::as_parameter;
use crate::server::api::params::in_range;

pub fn group_keys(params: &mut Params, group: &Group) -> Answer<GroupKeys> {
    params.discard(&["SkipZonalShiftValidation"]);
    if params.peek("DesiredCapacityType") == Some("units") {
        params.discard(&["DesiredCapacityType"]);
    }
    // The last three appear in a group's description, but only other calls can change them, so they are left to be
    // refused.
    let members =
        params.take_all_except(&["AutoScalingGroupName", "SuspendedProcesses", "Tags", "WarmPoolConfiguration"]);
    let mut keys = require_all_read(aws_api::group(&members))?;
    keys.availability_zones.take_if(|zones| zones.is_empty());
    keys.termination_policies.take_if(|policies| policies.is_empty());
    match &mut keys.mixed_instances_policy {
        Some(Some(policy)) => keep_known_types(policy, group),
        // A template or configuration that stands alone takes the place of a mixed instances policy.
        policy if keys.launch_template.is_some() || keys.launch_configuration.is_some() => {
            *policy = group.mixed_instances_policy.as_ref().map(|_| None);
        }
        _ => {}
    }
    Ok(keys)
}

/// What `PutWarmPool` leaves out keeps its value.
pub fn warm_pool(params: &mut Params, account: &Account) -> Answer<GroupKeys> {
    let reuse_on_scale_in = params.get("InstanceReusePolicy.ReuseOnScaleIn")?;
    if account.has_ecs_cluster && reuse_on_scale_in == Some(true) {
        return Err(ApiError::invalid("ECS does not support ReuseOnScaleIn."));
    }
    let most = limits::INSTANCES;
    let max_group_prepared_capacity = params.get("MaxGroupPreparedCapacity")?;
    if max_group_prepared_capacity.is_some_and(|capacity| !(-1..=most as i32).contains(&capacity)) {
        return Err(ApiError::invalid(format!("MaxGroupPreparedCapacity must be from -1 to {most}.")));
    }
    let pool = WarmPoolKeys {
        min_size: in_range("MinSize", params.get("MinSize")?, 0..=most)?,
        max_group_prepared_capacity,
        pool_state: params.get("PoolState")?,
        instance_reuse_policy: Some(InstanceReusePolicyKeys { reuse_on_scale_in }),
    };
    Ok(GroupKeys { warm_pool_configuration: Some(Some(pool)), ..GroupKeys::default() })
}

pub fn refresh(params: &mut Params, group: &Group, alarms: &[Name]) -> Answer<Command> {
    let Refresh { strategy, mut desired_configuration, preferences } =
        require_all_read(aws_api::refresh(&params.take_all_except(&["AutoScalingGroupName"])))?;
    if strategy != RefreshStrategy::Rolling {
        return Err(ApiError::invalid(format!("The strategy {strategy} is not supported by asgsim.")));
    }
    if let Some(unknown) = preferences.alarm_specification.alarms.iter().find(|name| !alarms.contains(name)) {
        return Err(ApiError::invalid(format!("The scenario has no alarm named {unknown}.")));
    }
    if let Some(DesiredConfiguration { mixed_instances_policy: Some(policy), .. }) = &mut desired_configuration {
        keep_known_types(policy, group);
    }
    let desired_configuration = desired_configuration.map(Box::new);
    Ok(Command::StartInstanceRefresh { strategy, desired_configuration, preferences: preferences.into() })
}

/// Refuses the call if any of its parameters could not be read.
fn require_all_read<T>(Read { value, unread }: Read<T>) -> Answer<T> {
    let Some(Unread { path, reason, .. }) = unread.into_iter().next() else {
        return Ok(value.expect("a value is lacking only if a member is unread"));
    };
    let path = as_parameter(&path);
    Err(ApiError::invalid(match reason {
        Reason::Unmodelled => format!("The parameter {path} is not supported by asgsim."),
        Reason::UnknownWord(word) => format!("The value of {path} is not valid: {word:?} is not known here."),
        Reason::Incomplete(why) | Reason::Invalid(why) => format!("The value of {path} is not valid: {why}."),
    }))
}

/// The scenario may know a type's prices, which the API cannot say. An empty list of types changes nothing.
fn keep_known_types(policy: &mut MixedInstancesPolicyKeys, group: &Group) {
    let Some(InstanceTypesKeys { overrides }) = &mut policy.launch_template else { return };
    overrides.take_if(|types| types.is_empty());
    for listed in overrides.iter_mut().flatten() {
        if let Some(known) = group.listed_type(Some(&listed.instance_type)) {
            *listed = InstanceType { weighted_capacity: listed.weighted_capacity, ..known.clone() };
        }
    }
}
