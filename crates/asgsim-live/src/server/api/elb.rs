//! The load balancer's calls that a handler makes to see an instance out of it: those on a target group, and the same
//! on a Classic Load Balancer.

use asgsim_engine::event::TargetState;
use asgsim_scenario::{BalancerKind, InstanceId};
use serde_json::{Value, json};

use super::{Answer, ApiError, Call};

/// A scenario has no ports.
const PORT: u32 = 80;

pub fn perform(mut call: Call<'_>, action: &str) -> Answer<Value> {
    let result = match action {
        "DescribeTargetGroups" => target_groups(&mut call)?,
        "DescribeTargetHealth" => {
            json!({ "TargetHealthDescriptions": Vec::from_iter(targets(&mut call)?.iter().map(health)) })
        }
        "DeregisterTargets" if call.params.has("Targets") => {
            require_leaving(&targets(&mut call)?).map(|()| json!({}))?
        }
        "DeregisterTargets" => return Err(ApiError::invalid("The parameter Targets is required.")),
        _ => return Err(ApiError::unsupported(action)),
    };
    call.params.finish().map(|()| result)
}

pub fn perform_classic(mut call: Call<'_>, action: &str) -> Answer<Value> {
    let result = match action {
        "DescribeLoadBalancers" => classic_balancers(&mut call)?,
        "DescribeInstanceHealth" => {
            json!({ "InstanceStates": Vec::from_iter(instances(&mut call)?.iter().map(classic_health)) })
        }
        "DeregisterInstancesFromLoadBalancer" => {
            require_leaving(&instances(&mut call)?)?;
            json!({ "Instances": ids_of(states(&call, Vec::new())) })
        }
        _ => return Err(ApiError::unsupported(action)),
    };
    call.params.finish().map(|()| result)
}

type Registration = (InstanceId, TargetState);

/// The states of these instances or, if there are none, of all that are registered.
fn states(call: &Call<'_>, ids: Vec<InstanceId>) -> Vec<Registration> {
    let machines = &call.server.journal().machines;
    if ids.is_empty() {
        return machines
            .iter()
            .filter(|it| it.target != TargetState::Unused)
            .map(|it| (it.id.clone(), it.target))
            .collect();
    }
    let state_of = |id: &InstanceId| machines.get(id.as_str()).map_or(TargetState::Unused, |instance| instance.target);
    ids.into_iter().map(|id| (id.clone(), state_of(&id))).collect()
}

/// The group deregisters an instance before its hook begins, so a handler's call finds nothing left to do.
fn require_leaving(targets: &[Registration]) -> Answer<()> {
    let serving = targets.iter().find(|(_, state)| !matches!(state, TargetState::Draining | TargetState::Unused));
    serving.map_or(Ok(()), |(id, _)| {
        Err(ApiError::invalid(format!("To deregister {id}, which is in service, is not supported by asgsim.")))
    })
}

fn target_groups(Call { server, params, .. }: &mut Call<'_>) -> Answer<Value> {
    let (arns, names): (Vec<String>, Vec<String>) = (params.list("TargetGroupArns")?, params.list("Names")?);
    params.discard(&["PageSize"]);
    let (account, own) = (&server.account, server.account.target_group_arn());
    let is_own = |name: &String| own.is_some() && account.group == name.as_str();
    if !(arns.iter().all(|arn| own.as_ref() == Some(arn)) && names.iter().all(is_own)) {
        return Err(no_target_group());
    }
    let described = own.map(|arn| {
        json!({
            "TargetGroupArn": arn,
            "TargetGroupName": account.group,
            "Protocol": if account.balancer == Some(BalancerKind::Network) { "TCP" } else { "HTTP" },
            "Port": PORT,
            "TargetType": "instance",
        })
    });
    Ok(json!({ "TargetGroups": Vec::from_iter(described) }))
}

fn no_target_group() -> ApiError {
    ApiError::new("TargetGroupNotFound", "One or more target groups not found")
}

/// The targets that a call on the target group names.
fn targets(call: &mut Call<'_>) -> Answer<Vec<Registration>> {
    if Some(call.params.require("TargetGroupArn")?) != call.server.account.target_group_arn() {
        return Err(no_target_group());
    }
    let ids = call.params.entries("Targets", |params, key| {
        params.get::<u32>(&format!("{key}.Port"))?;
        params.require(&format!("{key}.Id"))
    })?;
    Ok(states(call, ids))
}

fn health((id, state): &Registration) -> Value {
    let reason = match state {
        TargetState::Healthy => None,
        TargetState::Initial => Some("Elb.InitialHealthChecking"),
        TargetState::Unhealthy => Some("Target.FailedHealthChecks"),
        TargetState::Draining => Some("Target.DeregistrationInProgress"),
        _ => Some("Target.NotRegistered"),
    };
    json!({ "Target": { "Id": id, "Port": PORT }, "TargetHealth": { "State": state, "Reason": reason } })
}

fn classic_balancers(call: &mut Call<'_>) -> Answer<Value> {
    call.params.discard(&["PageSize"]);
    call.params.list::<String>("LoadBalancerNames")?.iter().try_for_each(|name| require_classic(call, name))?;
    let described = (call.server.account.classic_balancer())
        .map(|name| json!({ "LoadBalancerName": name, "Instances": ids_of(states(call, Vec::new())) }));
    Ok(json!({ "LoadBalancerDescriptions": Vec::from_iter(described) }))
}

fn require_classic(call: &Call<'_>, name: &str) -> Answer<()> {
    let missing = || ApiError::new("LoadBalancerNotFound", format!("There is no ACTIVE Load Balancer named '{name}'"));
    call.server.account.classic_balancer().filter(|own| **own == name).map(drop).ok_or_else(missing)
}

/// The instances that a call on the Classic Load Balancer names.
fn instances(call: &mut Call<'_>) -> Answer<Vec<Registration>> {
    let name: String = call.params.require("LoadBalancerName")?;
    require_classic(call, &name)?;
    let ids = call.params.entries("Instances", |params, key| params.require(&format!("{key}.InstanceId")))?;
    Ok(states(call, ids))
}

fn ids_of(registered: Vec<Registration>) -> Vec<Value> {
    registered.into_iter().map(|(id, _)| json!({ "InstanceId": id })).collect()
}

/// A Classic Load Balancer shows an instance as in service until its connections have drained.
fn classic_health((id, state): &Registration) -> Value {
    let is_in_service = matches!(state, TargetState::Healthy | TargetState::Draining);
    json!({ "InstanceId": id, "State": if is_in_service { "InService" } else { "OutOfService" } })
}
