//! Alibaba Cloud's `DescribeScalingGroups`, `DescribeScalingInstances` and `DescribeLifecycleHooks`.

use std::collections::BTreeSet;

use asgsim_scenario::*;
use indexmap::IndexSet;
use serde_json::Value;

use crate::Error;
use crate::aws::{self, commands::shell_word};
use crate::declared::ZONES;
use crate::description::{self, Description, GroupPart, Source, add};
use crate::json::{Object, known, seconds};
use crate::notes::{Notes, excerpt};

const GROUPS: &str = "ScalingGroups";
pub(crate) const INSTANCES: &str = "ScalingInstances";
const HOOKS: &str = aws::HOOKS.list;

/// Members of a group with no bearing on the lifecycle, or that only count its instances.
const IGNORED_MEMBERS: &[&str] = &[
    "ActiveCapacity",
    "CreationTime",
    "CurrentHostName",
    "CustomPolicyARN",
    "DBInstanceIds",
    "DBInstances",
    "GroupType",
    "InitCapacity",
    "IsElasticStrengthInAlarm",
    "ModificationTime",
    "MonitorGroupId",
    "PendingCapacity",
    "PendingWaitCapacity",
    "ProtectedCapacity",
    "RegionId",
    "RemovingCapacity",
    "RemovingWaitCapacity",
    "ResourceGroupId",
    "SpotCapacity",
    "StandbyCapacity",
    "StoppedCapacity",
    "Tags",
    "TotalInstanceCount",
    "VSwitchId",
    "VpcId",
    "Weighted",
];

pub(crate) fn describe(list: &str, group: &description::Group) -> String {
    format!("aliyun ess Describe{list} --ScalingGroupId {} --PageSize 50", shell_word(group.label().as_str()))
}

pub(crate) fn is_output(value: &Value) -> bool {
    let hooks = &value[HOOKS];
    let has_own_hooks = hooks.is_object()
        || hooks[0].get("ScalingGroupId").is_some()
        || (hooks.is_array() && value.get("TotalCount").is_some());
    has_own_hooks || [GROUPS, INSTANCES].iter().any(|list| value.get(list).is_some())
}

pub(crate) fn read(file: &str, mut value: Value, description: &mut Description) -> Result<(), Error> {
    unwrap_lists(&mut value);
    let Value::Object(members) = value else { unreachable!("only an object is taken for Alibaba's output") };
    let list = [GROUPS, INSTANCES].into_iter().find(|list| members.contains_key(*list)).unwrap_or(HOOKS);
    let mut page = Object::top(file, members);
    let entries = page.objects(list)?;
    let empty = if entries.is_empty() { ", with an empty list" } else { "" };
    description.contents.add(format!("{file} is the output of Alibaba's Describe{list}{empty}"));
    description
        .how_to_get_a_group
        .add("save the group with `aliyun ess DescribeScalingGroups`, and check its --RegionId");
    description.empty_lists.extend(entries.is_empty().then_some(list));
    if let Some(total) = page.optional::<usize>("TotalCount")?.filter(|total| *total > entries.len()) {
        description.truncated.add(format!(
            "{file} lists {} of {total}, so it is truncated. Unless its other pages are given too, ask for each \
             --PageNumber.",
            entries.len()
        ));
    }
    entries.into_iter().try_for_each(|entry| match list {
        GROUPS => add(&mut description.groups, entry, Notes::default(), group),
        INSTANCES => add(&mut description.members, entry, Notes::default(), instance),
        _ => add(&mut description.hooks, entry, Notes::default(), hook),
    })
}

/// The API of 2014 writes a list as `"Things": {"Thing": [...]}`, and that of 2022 as `"Things": [...]`.
fn unwrap_lists(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(unwrap_lists),
        Value::Object(members) => {
            for member in members.values_mut() {
                let only =
                    member.as_object_mut().filter(|inner| inner.len() == 1).and_then(|inner| inner.values_mut().next());
                if let Some(list) = only.filter(|only| only.is_array()).map(Value::take) {
                    *member = list;
                }
                unwrap_lists(member);
            }
        }
        _ => {}
    }
}

fn words<T>(
    object: &mut Object<'_>,
    key: &str,
    parse: fn(&str) -> Option<T>,
    notes: &mut Notes,
) -> Result<Vec<T>, Error> {
    Ok(object.list::<String>(key)?.iter().filter_map(|word| known(key, word, parse, notes)).collect())
}

fn group(mut object: Object<'_>, notes: &mut Notes) -> Result<description::Group, Error> {
    let id: Name = object.required("ScalingGroupId")?;
    let name: Name = object.optional("ScalingGroupName")?.unwrap_or_else(|| id.clone());
    let (template, configuration) = (template(&mut object, notes)?, object.optional("ActiveScalingConfigurationId")?);
    let process = |word: &str| Process::parse(word).filter(|it| Provider::Alibaba.rules().processes.contains(it));
    let processes = words(&mut object, "SuspendedProcesses", process, notes)?;
    let policies = words(&mut object, "RemovalPolicies", RemovalPolicy::parse, notes)?;
    if policies.contains(&RemovalPolicy::CustomPolicy) {
        notes.add(
            "A function chooses which instances to terminate, and asgsim cannot see its code. Say what it returns \
             under [group.custom_policy], such as returns = \"idle\"; until then, a scale-in removes nothing.",
        );
    }
    let switches = object.list::<String>("VSwitchIds")?.len();
    let mut settings = GroupKeys {
        name: Some(name.clone()),
        min_size: Some(object.required("MinSize")?),
        max_size: Some(object.required("MaxSize")?),
        availability_zones: Some(ZONES.iter().take(switches.max(1)).map(|zone| (*zone).into()).collect()),
        launch_configuration: configuration.filter(|_| template.is_none()).map(Some),
        launch_template: template.map(Some),
        suspended_processes: (!processes.is_empty()).then(|| processes.into_iter().collect()),
        removal_policies: (!policies.is_empty()).then_some(policies),
        health_check_type: health_checks(&mut object, notes)?,
        default_cooldown: object.optional("DefaultCooldown")?.map(seconds),
        max_instance_lifetime: object.optional("MaxInstanceLifetime")?.filter(|secs| *secs > 0).map(seconds),
        scaling_policy: object.word("ScalingPolicy", ReclaimMode::parse, notes)?,
        stop_instance_timeout: object.optional("StopInstanceTimeout")?.filter(|secs| *secs > 0).map(seconds).map(Some),
        group_deletion_protection: object.optional("GroupDeletionProtection")?.filter(|on| *on),
        ..GroupKeys::default()
    };
    settings.desired_capacity = desired_capacity(&mut object, &settings, notes)?;
    placement(&mut object, &mut settings, notes)?;
    note_unmodelled(&mut object, notes)?;
    object.finish("the group", IGNORED_MEMBERS, notes);
    Ok(description::Group { address: Some(id), ..description::Group::new(name, Source::AlibabaCli, settings) })
}

fn desired_capacity(object: &mut Object<'_>, sizes: &GroupKeys, notes: &mut Notes) -> Result<Option<u32>, Error> {
    let is_enabled = object.optional("EnableDesiredCapacity")?.unwrap_or(true);
    let desired = object.optional::<i64>("DesiredCapacity")?.and_then(|desired| u32::try_from(desired).ok());
    let total = object.optional::<u32>("TotalCapacity")?;
    if let Some(desired) = desired.filter(|_| is_enabled) {
        return Ok(Some(desired));
    }
    notes.add(
        "The group has no desired capacity, and a scenario always has one: it starts at the group's present size.",
    );
    Ok(total.max(sizes.min_size).min(sizes.max_size))
}

fn template(object: &mut Object<'_>, notes: &mut Notes) -> Result<Option<LaunchTemplate>, Error> {
    let version = object.word("LaunchTemplateVersion", |word| word.parse().ok(), notes)?.unwrap_or(Version::Default);
    Ok(object.optional("LaunchTemplateId")?.map(|name| LaunchTemplate { name, version }))
}

fn health_checks(object: &mut Object<'_>, notes: &mut Notes) -> Result<Option<HealthChecks>, Error> {
    use HealthCheck::{Ecs, LoadBalancer};
    let parse =
        |word: &str| HealthCheck::parse(word).filter(|check| matches!(check, Ecs | LoadBalancer | HealthCheck::None));
    let single = object.word("HealthCheckType", parse, notes)?;
    let mut checks: BTreeSet<_> = words(object, "HealthCheckTypes", parse, notes)?.into_iter().collect();
    checks.extend(single.filter(|_| checks.is_empty()));
    Ok((!checks.is_empty()).then_some(HealthChecks(checks)))
}

/// The API lists the keys of every `MultiAZPolicy`, whichever is in force.
fn placement(object: &mut Object<'_>, settings: &mut GroupKeys, notes: &mut Notes) -> Result<(), Error> {
    settings.multi_az_policy = object.word("MultiAZPolicy", MultiAzPolicy::parse, notes)?;
    let is_composable = settings.multi_az_policy == Some(MultiAzPolicy::Composable);
    let is_cheapest = settings.multi_az_policy == Some(MultiAzPolicy::CostOptimized);
    let splits = is_composable || is_cheapest;
    settings.az_balance = object.optional("AzBalance")?.filter(|_| is_composable);
    settings.on_demand_base_capacity = object.optional("OnDemandBaseCapacity")?.filter(|_| splits);
    settings.on_demand_percentage_above_base_capacity =
        object.optional("OnDemandPercentageAboveBaseCapacity")?.filter(|_| splits).map(Some);
    settings.allocation_strategy =
        object.word("AllocationStrategy", AllocationStrategy::parse, notes)?.filter(|_| is_composable);
    settings.spot_allocation_strategy =
        object.word("SpotAllocationStrategy", AllocationStrategy::parse, notes)?.filter(|_| is_composable);
    settings.spot_instance_pools = object.optional("SpotInstancePools")?.filter(|pools| splits && *pools > 0);
    settings.compensate_with_on_demand = object.optional("CompensateWithOnDemand")?.filter(|_| is_cheapest);
    settings.spot_instance_remedy = object.optional("SpotInstanceRemedy")?.filter(|on| *on);
    settings.auto_rebalance = object.optional("AutoRebalance")?.filter(|on| *on);
    settings.balance_mode = object.word("BalanceMode", BalanceMode::parse, notes)?;
    let types = object.objects("LaunchTemplateOverrides")?.into_iter().map(|mut entry| {
        Ok(InstanceType::new(
            entry.required("InstanceType")?,
            entry.optional("WeightedCapacity")?.filter(|weight| *weight > 0),
        ))
    });
    settings.launch_template_overrides = Some(types.collect::<Result<_, Error>>()?);
    if is_cheapest {
        notes.add(
            "The group removes its most expensive instances first, and the files have no prices. Give each a \
             vcpu_price.",
        );
    }
    Ok(())
}

fn note_unmodelled(object: &mut Object<'_>, notes: &mut Notes) -> Result<(), Error> {
    let balancers = ["LoadBalancerIds", "LoadBalancerConfigs", "VServerGroups", "AlbServerGroups", "ServerGroups"];
    if balancers.map(|key| object.take(key)).iter().flatten().any(|list| list.get(0).is_some()) {
        notes.add(
            "The group has a load balancer, whose draining and health checks are not in the files. Describe it under \
             [load_balancer].",
        );
    }
    if let Some(state) = object.optional::<String>("LifecycleState")?.filter(|state| state != "Active") {
        notes.add(format!("The group's state is `{}`; the scenario has it working as usual.", excerpt(&state)));
    }
    if object.optional("SystemSuspended")?.unwrap_or(false) {
        notes.add("Alibaba has suspended the group; the scenario has it working as usual.");
    }
    notes.add(
        "Alibaba's scaling rules and scheduled tasks are not imported. Add any under [[scaling_policies]] and \
         [[scheduled_actions]].",
    );
    Ok(())
}

/// A group names only its vSwitches, so its zones are those of its instances, or else stand-ins.
pub(crate) fn assume_zones(group: &mut description::Group, notes: &mut Notes) {
    let instances = group.instances.as_deref_mut().unwrap_or_default();
    let zones = group.settings.availability_zones.get_or_insert_default();
    let mut named: IndexSet<_> = instances.iter().filter_map(|keys| keys.zone.clone()).collect();
    named.sort();
    if !named.is_empty() {
        *zones = named.into_iter().collect();
    }
    notes.add(
        "The group's zones and their order are assumed, as the files name only its vSwitches. Put availability_zones \
         in the order of those.",
    );
    for keys in instances.iter_mut().filter(|keys| keys.zone.is_none()) {
        notes.add("Instances with no ZoneId are put in the first zone.");
        keys.zone = zones.first().cloned();
    }
}

fn instance(mut object: Object<'_>, notes: &mut Notes) -> Result<GroupPart<Option<InstanceKeys>>, Error> {
    let (name, group) = (object.required::<Name>("InstanceId")?, object.optional("ScalingGroupId")?);
    let is_member = |state: State| Provider::Alibaba.rules().states.contains(&state) && !state.is_gone();
    let state = aws::fleet::state(&mut object, is_member, notes)?;
    let attached = object.optional::<String>("CreationType")?.is_some_and(|kind| kind != "AutoCreated");
    let launch_template = template(&mut object, notes)?.filter(|_| !attached);
    let is_spot = object.optional::<String>("SpotStrategy")?.is_some_and(|strategy| strategy != "NoSpot");
    let keys = InstanceKeys {
        zone: object.optional("ZoneId")?,
        // Both give when the instance joined the group: `CreatedTime` to the second, and `CreationTime` to the minute.
        launch_time: object.optional("CreatedTime")?.or(object.optional("CreationTime")?),
        state,
        launch_configuration: object
            .optional("ScalingConfigurationId")?
            .filter(|_| !attached && launch_template.is_none()),
        launch_template,
        attached,
        entrusted: attached && object.optional("Entrusted")?.unwrap_or(false),
        market: if is_spot { Market::Spot } else { Market::OnDemand },
        instance_type: object.optional("InstanceType")?,
        weighted_capacity: object.optional("WeightedCapacity")?.filter(|weight| *weight > 1),
        health_status: object.word("HealthStatus", Health::parse, notes)?.unwrap_or_default(),
        ..InstanceKeys::new(name.as_str().into())
    };
    Ok(GroupPart { group, name, part: state.map(|_| keys) })
}

fn hook(mut object: Object<'_>, notes: &mut Notes) -> Result<GroupPart<HookKeys>, Error> {
    let mut keys = aws::hooks::keys(&mut object, Provider::Alibaba, notes)?;
    if object.optional::<String>("LifecycleHookStatus")?.is_some_and(|status| status.eq_ignore_ascii_case("inactive")) {
        notes.add(format!("Hook {} is left out: it is inactive.", keys.name));
        keys.transition = None;
    }
    let group = object.optional("ScalingGroupId")?;
    object.finish("the hooks", &["LifecycleHookId", "NotificationArn", "NotificationMetadata"], notes);
    Ok(GroupPart { group, name: keys.name.clone(), part: keys })
}
