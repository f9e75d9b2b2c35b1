//! The AWS CLI's output.

mod alarms;
mod balancers;
pub(crate) mod commands;
pub(crate) mod fleet;
pub(crate) mod group;
pub(crate) mod hooks;
mod machines;
pub(crate) mod node_groups;
mod policies;
pub(crate) mod predictive;
mod schedules;
pub(crate) mod templates;
pub(crate) mod warm_pool;

use serde_json::{Map, Value};

use crate::description::{Description, add};
use crate::json::{Object, into_map};
use crate::notes::{Notes, excerpt, some_of};
use crate::{Error, ecs};

/// One command's output.
pub(crate) struct Output {
    command: &'static str,
    /// The member that holds its list.
    pub list: &'static str,
    /// A member that only the list's entries have, by which they are known when `--query` has unwrapped them.
    distinctive_member: &'static str,
    /// Reads one entry, given the notes that there are on it already.
    pub read: fn(Object<'_>, Notes, &mut Description) -> Result<(), Error>,
}

macro_rules! outputs {
    ($($name:ident = $command:literal, $list:literal, $member:literal, $read:expr;)+) => {
        $(pub(crate) const $name: Output =
            Output { command: $command, list: $list, distinctive_member: $member, read: $read };)+
        const OUTPUTS: &[Output] = &[$($name),+];
    };
}

// A scheduled action has a group's sizes too, so it comes first. Likewise a task has its container instance's ARN.
outputs! {
    SCHEDULES = "describe-scheduled-actions", "ScheduledUpdateGroupActions", "ScheduledActionName",
        |entry, notes, all| add(&mut all.schedules, entry, notes, schedules::read);
    GROUPS = "describe-auto-scaling-groups", "AutoScalingGroups", "MaxSize",
        |entry, notes, all| add(&mut all.groups, entry, notes, group::read);
    HOOKS = "describe-lifecycle-hooks", "LifecycleHooks", "LifecycleHookName",
        |entry, notes, all| add(&mut all.hooks, entry, notes, hooks::read);
    POLICIES = "describe-policies", "ScalingPolicies", "PolicyName",
        |entry, notes, all| add(&mut all.policies, entry, notes, policies::read);
    ALARMS = "cloudwatch describe-alarms", "MetricAlarms", "AlarmName",
        |entry, notes, all| add(&mut all.alarms, entry, notes, alarms::read);
    TARGET_GROUPS = "elbv2 describe-target-groups", "TargetGroups", "TargetGroupArn",
        |entry, notes, all| add(&mut all.balancers, entry, notes, balancers::target_group);
    BALANCERS = "elbv2 describe-load-balancers", "LoadBalancers", "LoadBalancerArn", balancers::kind;
    CLASSIC_BALANCERS = "elb describe-load-balancers", "LoadBalancerDescriptions", "ListenerDescriptions",
        |entry, notes, all| add(&mut all.balancers, entry, notes, balancers::classic);
    RESERVATIONS = "ec2 describe-instances", "Reservations", "ReservationId", machines::read;
    MACHINES = "ec2 describe-instances", "Instances", "LaunchTime", machines::read_bare;
    TEMPLATE_VERSIONS = "ec2 describe-launch-template-versions", "LaunchTemplateVersions", "LaunchTemplateData",
        ecs::agent::template_version;
    ECS_SERVICES = "ecs describe-services", "services", "serviceName",
        |entry, notes, all| add(&mut all.ecs.services, entry, notes, ecs::service::read);
    TASK_DEFINITIONS = "ecs describe-task-definition", "taskDefinition", "containerDefinitions",
        |entry, notes, all| add(&mut all.ecs.task_definitions, entry, notes, ecs::task_definition::read);
    CAPACITY_PROVIDERS = "ecs describe-capacity-providers", "capacityProviders", "capacityProviderArn",
        ecs::provider::read;
    ECS_CLUSTERS = "ecs describe-clusters", "clusters", "clusterName",
        |entry, notes, all| add(&mut all.ecs.clusters, entry, notes, ecs::provider::cluster);
    TASKS = "ecs describe-tasks", "tasks", "lastStatus", ecs::layout::task;
    CONTAINER_INSTANCES = "ecs describe-container-instances", "containerInstances", "ec2InstanceId",
        ecs::layout::container_instance;
    SCALABLE_TARGETS = "application-autoscaling describe-scalable-targets", "ScalableTargets", "ScalableDimension",
        |entry, notes, all| add(&mut all.ecs.scalable_targets, entry, notes, ecs::service::scalable_target);
}

pub(crate) use balancers::attachment;

/// Outputs that are easily saved by mistake, by the member that holds their list.
const OTHER_OUTPUTS: &[(&str, &str)] = &[
    ("AutoScalingInstances", "describe-auto-scaling-instances"),
    ("InstanceRefreshes", "describe-instance-refreshes"),
    ("InstanceStatuses", "ec2 describe-instance-status"),
    ("LaunchConfigurations", "describe-launch-configurations"),
    ("LaunchTemplates", "ec2 describe-launch-templates"),
    ("LifecycleHookTypes", "describe-lifecycle-hook-types"),
    ("MetricDataResults", "cloudwatch get-metric-data"),
    ("Datapoints", "cloudwatch get-metric-statistics"),
    ("clusterArns", "ecs list-clusters"),
    ("containerInstanceArns", "ecs list-container-instances"),
    ("serviceArns", "ecs list-services"),
    ("taskArns", "ecs list-tasks"),
    ("taskDefinitionArns", "ecs list-task-definitions"),
    ("nodegroups", "eks list-nodegroups"),
    ("StackResources", "cloudformation describe-stack-resources"),
    ("Stacks", "cloudformation describe-stacks"),
    ("TargetHealthDescriptions", "elbv2 describe-target-health"),
];

pub(crate) fn read(file: &str, value: Value, description: &mut Description) -> Result<(), Error> {
    description.how_to_get_a_group.add(commands::SAVE_GROUPS);
    description
        .how_to_get_a_group
        .add("if that lists no group, check its --region and --profile, and the group's name");
    let mut entries = Vec::new();
    flatten(value, &mut entries);
    let Some(first) = entries.first() else {
        description.contents.add(format!("{file} is an empty list"));
        description.notes.add(format!("{file} is an empty list, and adds nothing."));
        return Ok(());
    };
    if first.get("Key").is_some() {
        let page = Map::from_iter([("Attributes".into(), entries.into())]);
        return balancers::attributes(Object::top(file, page), description);
    }
    if let Some(output) = OUTPUTS.iter().find(|output| first.get(output.distinctive_member).is_some()) {
        return read_output(
            output,
            Object::top(file, Map::from_iter([(output.list.into(), entries.into())])),
            description,
        );
    }
    let pages = warm_pool::rewrapped(&entries).map_or(entries, |page| vec![page]);
    pages.into_iter().try_for_each(|page| match (output_of_page(&page), page) {
        (Some(output), Value::Object(members)) => read_output(output, Object::top(file, members), description),
        (_, Value::Object(members))
            if ["Attributes", "LoadBalancerAttributes"].iter().any(|key| members.contains_key(*key)) =>
        {
            balancers::attributes(Object::top(file, members), description)
        }
        (_, page) if warm_pool::is_output(&page) => warm_pool::read(Object::top(file, into_map(page)), description),
        (_, page) if predictive::is_forecast(&page) => {
            predictive::read_forecast(Object::top(file, into_map(page)), description)
        }
        (_, other) => Err(unknown_output(file, &other)),
    })
}

/// `--query` nests lists as deep as its path has lists.
fn flatten(value: Value, entries: &mut Vec<Value>) {
    match value {
        Value::Array(items) => items.into_iter().for_each(|item| flatten(item, entries)),
        entry => entries.push(entry),
    }
}

fn output_of_page(page: &Value) -> Option<&'static Output> {
    // Several commands give lists of these names, so only the entries can tell which it was.
    let fits = |output: &&Output| match page.get(output.list) {
        Some(list) if ["Instances", "LoadBalancers"].contains(&output.list) => {
            list[0].get(output.distinctive_member).is_some()
        }
        list => list.is_some(),
    };
    OUTPUTS.iter().find(fits)
}

fn read_output(output: &Output, mut page: Object<'_>, description: &mut Description) -> Result<(), Error> {
    // `describe-task-definition` gives one entry and no list.
    if let Some(only) = page.members_mut().get_mut(TASK_DEFINITIONS.list).filter(|only| only.is_object()) {
        *only = vec![only.take()].into();
    }
    let (file, command, entries) = (page.file, output.command, page.objects(output.list)?);
    let empty = if entries.is_empty() { ", with an empty list" } else { "" };
    description.contents.add(format!("{file} is the output of {command}{empty}"));
    description.empty_lists.extend(entries.is_empty().then_some(output.list));
    note_truncation(&mut page, command, description);
    let failed: Vec<_> =
        page.objects("failures")?.iter_mut().map(|it| it.optional::<String>("arn")).collect::<Result<_, _>>()?;
    if !failed.is_empty() {
        let names = some_of(failed.iter().map(|arn| arn.as_deref().map_or("(no ARN)", ecs::short_name)));
        description.notes.add(format!("{file} says that {command} failed for these, so they are missing: {names}."));
    }
    page.finish(file, &["ResponseMetadata", "OwnerId", "RequesterId", "Groups", "tags"], &mut description.notes);
    entries.into_iter().try_for_each(|entry| (output.read)(entry, Notes::default(), description))
}

fn note_truncation(page: &mut Object<'_>, command: &str, description: &mut Description) {
    let file = page.file;
    if page.take("NextToken").or(page.take("NextMarker")).or(page.take("nextToken")).is_some_and(|token| token != "") {
        description.truncated.add(format!(
            "{file} has a NextToken, so it is truncated. Unless its other pages are given too, run {command} again \
             without --max-items or --no-paginate."
        ));
    }
}

fn unknown_output(file: &str, value: &Value) -> Error {
    let other = OTHER_OUTPUTS.iter().find(|(list, _)| value.get(list).is_some());
    let cause = match (other, value["Error"]["Code"].as_str().or(value["Code"].as_str()), value.as_object()) {
        (Some((_, command)), ..) => format!("is the output of {command}, which asgsim does not import"),
        (_, Some(code), _) => format!("holds the provider's error, {}, in place of a description", excerpt(code)),
        (.., Some(members)) if members.is_empty() => "is an empty object".into(),
        (.., Some(members)) => format!("is not an output that asgsim imports: it has {}", some_of(members.keys())),
        _ => "is a list of plain values, as --query may leave".into(),
    };
    Error::new(format!("{file}: {cause}"))
        .help("import reads what the AWS and Alibaba CLIs say of a group, its activities and its ECS cluster, `terraform show -json`, CloudFormation templates and Kubernetes objects")
        .help(commands::SAVE_GROUPS)
}

/// The cause and its cure, if `text` is something other than JSON that the CLI prints.
pub(crate) fn not_json(text: &str) -> Option<(String, &'static str)> {
    const ERRORS: &[&str] = &[
        "An error occurred",
        "aws: ",
        "usage: aws",
        "Unable to locate credentials",
        "You must specify a region",
        "Could not connect to the endpoint",
        "Error when retrieving",
        "Error loading SSO",
        "The config profile",
    ];
    let first = text.trim_start().lines().next()?.trim_end();
    if ERRORS.iter().any(|error| first.starts_with(error)) {
        let cause = format!("holds an error from the AWS CLI in place of its output: {}", excerpt(first));
        return Some((cause, "fix that error, and save the command's output again"));
    }
    if first.starts_with("<?xml") || first.starts_with("<Describe") {
        return Some(("is the API's XML, not JSON".into(), "make the same call with the AWS CLI and `--output json`"));
    }
    let lists = || OUTPUTS.iter().map(|output| output.list).chain(["Activities", "nodegroup"]);
    let format = if lists().any(|list| first.starts_with(&format!("{}\t", list.to_uppercase()))) {
        "text"
    } else if first.starts_with("-----") {
        "table"
    } else {
        let first = text.trim_start().trim_start_matches(['-', ' ', '\r', '\n']);
        lists().any(|list| first.starts_with(&format!("{list}:"))).then_some("yaml")?
    };
    Some((format!("is the AWS CLI's `--output {format}`, not JSON"), "run the same command with `--output json`"))
}
