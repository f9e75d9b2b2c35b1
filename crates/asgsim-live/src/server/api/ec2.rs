//! EC2's calls on instances, their tags and the group's launch template.

use asgsim_engine::event::Machine;
use asgsim_scenario::{Command, Group, InstanceId, LaunchSource, Market, Version};
use serde_json::{Value, json};

use super::filters::{Filter, Tag};
use super::paging::{Paging, by_id};
use super::{Answer, ApiError, Call, Params, apply};
use crate::server::account::{self, Account};
use crate::server::dates::to_millisecond;
use crate::server::machines::Ec2Instance;

const GROUP_TAG: &str = "aws:autoscaling:groupName";
const INSTANCE_FILTERS: &[&str] = &[
    "availability-zone",
    "instance-id",
    "instance-lifecycle",
    "instance-state-name",
    "instance-type",
    "private-dns-name",
    "private-ip-address",
    "tag-key",
    "tag-value",
    "tag:",
];

pub fn perform(mut call: Call<'_>, action: &str) -> Answer<Value> {
    if call.params.get("DryRun")? == Some(true) {
        return Err(ApiError::invalid("The parameter DryRun is not supported by asgsim."));
    }
    call.params.discard(&["IncludeManagedResources"]);
    let result = match action {
        "DescribeInstances" => describe_instances(&mut call)?,
        "DescribeTags" => describe_tags(&mut call)?,
        "DescribeLaunchTemplateVersions" => describe_template(&mut call)?,
        "TerminateInstances" => terminate(&mut call)?,
        _ => return Err(ApiError::unsupported(action)),
    };
    call.params.finish().map(|()| result)
}

fn not_found(id: &InstanceId) -> ApiError {
    ApiError::new("InvalidInstanceID.NotFound", format!("The instance ID '{id}' does not exist"))
}

fn describe_instances(Call { engine, server, params }: &mut Call<'_>) -> Answer<Value> {
    let mut ids: Vec<InstanceId> = params.numbered("InstanceId", Params::require)?;
    if !ids.is_empty() && params.has("MaxResults") {
        let message = "The parameter MaxResults cannot be used with instance ids.";
        return Err(ApiError::new("InvalidParameterCombination", message));
    }
    ids.sort();
    ids.dedup();
    let (filters, paging) = (Filter::read_all_of_ec2(params)?, Paging::read_of_ec2(params)?);
    Filter::allow_only(&filters, INSTANCE_FILTERS)?;
    if let [id] = &ids[..] {
        server.note_asked_about(engine, id);
    }
    let (journal, now, group) = (server.journal(), engine.now(), engine.group());
    let find =
        |id: &InstanceId| journal.machines.get(id.as_str()).filter(|it| it.is_listed(now)).ok_or_else(|| not_found(id));
    let mut instances = ids.iter().map(find).collect::<Answer<Vec<_>>>()?;
    if ids.is_empty() {
        instances.extend(journal.machines.iter().filter(|instance| instance.is_listed(now)));
    }
    instances.retain(|instance| filters.iter().all(|filter| passes(instance, group, filter)));
    let keyed = instances.into_iter().map(|instance| (by_id(&instance.id), instance));
    Ok(paging.page("reservationSet", keyed, |instance| reservation(instance, group)))
}

fn passes(instance: &Ec2Instance, group: &Group, filter: &Filter) -> bool {
    match filter.name.as_str() {
        "availability-zone" => filter.admits(instance.zone.as_str()),
        "instance-id" => filter.admits(instance.id.as_str()),
        "instance-lifecycle" => instance.market == Market::Spot && filter.admits("spot"),
        "instance-state-name" => filter.admits(state(instance.machine).1.as_str()),
        "instance-type" => filter.admits(instance.instance_type.as_str()),
        "private-dns-name" => !instance.is_terminated() && filter.admits(&instance.private_dns_name()),
        "private-ip-address" => !instance.is_terminated() && filter.admits(&instance.private_ip().to_string()),
        _ => tags(instance, group).any(|tag| filter.admits_tag(tag)),
    }
}

fn tags<'a>(instance: &Ec2Instance, group: &'a Group) -> impl Iterator<Item = Tag<'a>> + use<'a> {
    let propagated = group.tags.0.iter().filter(|tag| tag.propagate_at_launch && tag.key != GROUP_TAG);
    let membership = (!instance.is_detached).then_some((GROUP_TAG, group.name.as_str()));
    propagated.map(|tag| (tag.key.as_str(), tag.value.as_str())).chain(membership)
}

fn reservation(instance: &Ec2Instance, group: &Group) -> Value {
    let has_address = !instance.is_terminated();
    let item = json!({
        "instanceId": instance.id,
        "imageId": account::IMAGE,
        "instanceState": state_members(instance.machine),
        "privateDnsName": if has_address { instance.private_dns_name() } else { String::new() },
        "privateIpAddress": has_address.then(|| instance.private_ip()),
        "instanceType": instance.instance_type,
        "instanceLifecycle": (instance.market == Market::Spot).then_some("spot"),
        "launchTime": to_millisecond(instance.launch_time),
        "placement": { "availabilityZone": instance.zone },
        "tagSet": Vec::from_iter(tags(instance, group).map(|(key, value)| json!({ "key": key, "value": value }))),
    });
    json!({ "reservationId": format!("r-{:017x}", instance.number), "ownerId": account::NUMBER, "instancesSet": [item] })
}

fn describe_tags(Call { engine, server, params }: &mut Call<'_>) -> Answer<Value> {
    let (filters, paging) = (Filter::read_all_of_ec2(params)?, Paging::read_of_ec2(params)?);
    Filter::allow_only(&filters, &["resource-id", "resource-type", "key", "value", "tag:"])?;
    let passes = |(id, tag): &(&InstanceId, Tag<'_>)| {
        filters.iter().all(|filter| match filter.name.as_str() {
            "resource-id" => filter.admits(id.as_str()),
            "resource-type" => filter.admits("instance"),
            _ => filter.admits_tag(*tag),
        })
    };
    let journal = server.journal();
    let listed = journal.machines.iter().filter(|instance| instance.is_listed(engine.now()));
    let all = listed.flat_map(|instance| tags(instance, engine.group()).map(|tag| (&instance.id, tag)));
    let keyed = all.filter(passes).map(|(id, tag)| (format!("{} {}", by_id(id), tag.0), (id, tag)));
    Ok(paging.page(
        "tagSet",
        keyed,
        |(id, (key, value))| json!({ "resourceId": id, "resourceType": "instance", "key": key, "value": value }),
    ))
}

/// A scenario knows nothing of a template's contents, so every version has the same instance type.
fn describe_template(Call { engine, server, params }: &mut Call<'_>) -> Answer<Value> {
    let (name, missing): (String, _) = match params.get("LaunchTemplateId")? {
        Some(id) => (id, "InvalidLaunchTemplateId.NotFound"),
        None => (params.require("LaunchTemplateName")?, "InvalidLaunchTemplateName.NotFoundException"),
    };
    let sources = engine.group().launch_source().into_iter().chain(engine.group().launch_history.iter().cloned());
    let mut templates = sources.filter_map(|it| if let LaunchSource::Template(it) = it { Some(it) } else { None });
    let template = templates.find(|template| template.name == name.as_str());
    let template =
        template.ok_or_else(|| ApiError::new(missing, format!("The launch template {name} does not exist.")))?;
    let own = if let Version::Number(number) = template.version { number } else { 1 };
    let mut numbers = params.numbered("LaunchTemplateVersion", |params, key| match params.peek(key) {
        Some("$Latest" | "$Default") => params.require::<String>(key).map(|_| own),
        _ => params.require(key),
    })?;
    numbers.extend(numbers.is_empty().then_some(own));
    let versions = numbers.into_iter().map(|number| template_version(&server.account, &name, number, number == own));
    Ok(json!({ "launchTemplateVersionSet": Vec::from_iter(versions) }))
}

fn template_version(account: &Account, name: &str, number: u32, is_default: bool) -> Value {
    json!({
        "launchTemplateId": name.starts_with("lt-").then_some(name),
        "launchTemplateName": name,
        "versionNumber": number,
        "defaultVersion": is_default,
        "createTime": to_millisecond(account.created),
        "launchTemplateData": { "instanceType": account.instance_type, "imageId": account::IMAGE },
    })
}

fn terminate(Call { engine, server, params }: &mut Call<'_>) -> Answer<Value> {
    let ids: Vec<InstanceId> = params.numbered("InstanceId", Params::require)?;
    let skip_os_shutdown = params.get("SkipOsShutdown")?.unwrap_or(false);
    params.finish()?;
    let change = |id| {
        let was = engine.instance(id).ok_or_else(|| not_found(id))?.machine;
        let is = if was == Machine::Terminated { was } else { Machine::ShuttingDown };
        Ok(json!({ "instanceId": id, "currentState": state_members(is), "previousState": state_members(was) }))
    };
    let changes = ids.iter().map(change).collect::<Answer<Vec<_>>>()?;
    let instance_ids = ids.into_iter().map(Into::into).collect();
    let refused = |refusal: ApiError| ApiError::new("OperationNotPermitted", refusal.message);
    apply(engine, server, &Command::TerminateInstances { instance_ids, skip_os_shutdown }).map_err(refused)?;
    Ok(json!({ "instancesSet": changes }))
}

/// EC2's code for a machine's state, and the state that it shows.
fn state(machine: Machine) -> (u8, Machine) {
    match machine {
        Machine::Pending => (0, machine),
        Machine::Running => (16, machine),
        Machine::ShuttingDown => (32, machine),
        Machine::Terminated => (48, machine),
        Machine::Stopping | Machine::Hibernating => (64, Machine::Stopping),
        // Stopped, which is also the nearest code for any later state.
        _ => (80, machine),
    }
}

fn state_members(machine: Machine) -> Value {
    let (code, name) = state(machine);
    json!({ "code": code, "name": name })
}
