//! EKS's managed node groups. Each is read as the group that EKS makes for it, and gives way to that group's own
//! description if the files have one.

use asgsim_scenario::{Name, UpdateConfig, UpdateStrategy};
use heck::ToPascalCase;
use serde_json::{Value, json};

use super::commands::{describe_group, shell_word};
use crate::Error;
use crate::declared::{Kind, Resource, Zones};
use crate::description::{Description, FromFile, Group, Source};
use crate::json::{Object, entries, members, scalar, why_unknown};
use crate::notes::{Notes, excerpt};

/// The member under which a group that stands for a node group keeps the rest of it.
const OWN_MEMBER: &str = "Nodegroup";
const UPDATE_CONFIG: &str = "UpdateConfig";

#[derive(Clone, Default, PartialEq)]
pub(crate) struct NodeGroup {
    pub name: Option<Name>,
    cluster: Option<Name>,
    /// The name of its group.
    group: Option<Name>,
    /// `None` if only a tag tells of the node group.
    pub update_config: Option<UpdateConfig>,
    /// Whether a deployment updates it with `force`.
    pub forces_updates: bool,
    /// Whether the group that has it was made up from it.
    stands_in: bool,
}

/// Whether a group has the tags by which a cluster's controllers know what to act on.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct GroupTags {
    pub has_autoscaler: bool,
    pub has_termination_handler: bool,
    pub has_capacity_provider: bool,
}

/// Whether `value` is the output of `eks describe-nodegroup`, or what `--query nodegroup` leaves of it.
pub(crate) fn is_output(value: &Value) -> bool {
    value.get("nodegroup").unwrap_or(value).get("nodegroupName").is_some()
}

pub(crate) fn read(file: &str, output: &Value, description: &mut Description) -> Result<(), Error> {
    let members = in_pascal_case(output.get("nodegroup").unwrap_or(output));
    let names: Vec<_> = ["ClusterName", "NodegroupName"].iter().filter_map(|key| scalar(&members[key])).collect();
    let address = names.join("/");
    if let Some(status) = scalar(&members["Status"]).filter(|status| status != "ACTIVE") {
        let status = excerpt(&status);
        description.notes.add(format!("Node group {address} has the status `{status}`, which is not modelled."));
    }
    Resource::new(Kind::NodeGroup, &address, members).read(file, Source::AwsCli, &Zones::new(), description)
}

/// EKS's API has CloudFormation's names, in camelCase.
fn in_pascal_case(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(in_pascal_case).collect(),
        Value::Object(_) => members(value).map(|(key, inner)| (key.to_pascal_case(), in_pascal_case(inner))).collect(),
        _ => value.clone(),
    }
}

/// The members of the group that EKS makes for a node group, as far as the node group's own show them.
pub(crate) fn as_group(node_group: &Value) -> Value {
    let within = |outer: &str, key: &str| match &node_group[outer] {
        unknown if why_unknown(unknown).is_some() => unknown.clone(),
        known => known[key].clone(),
    };
    // CloudFormation lets the sizes be left out.
    let size = |key, default: u32| {
        if node_group["ScalingConfig"].is_null() { default.into() } else { within("ScalingConfig", key) }
    };
    let groups = &node_group["Resources"]["AutoScalingGroups"];
    let group_name = scalar(&groups.get(0).unwrap_or(groups)["Name"]);
    let mut group = json!({
        "AutoScalingGroupName": group_name.clone().or_else(|| scalar(&node_group["NodegroupName"])),
        "MinSize": size("MinSize", 1),
        "MaxSize": size("MaxSize", 2),
        "DesiredCapacity": size("DesiredSize", 2),
        "VPCZoneIdentifier": node_group["Subnets"],
        OWN_MEMBER: {
            "NodegroupName": node_group["NodegroupName"],
            "ClusterName": scalar(&node_group["ClusterName"]),
            "AutoScalingGroupName": group_name,
            UPDATE_CONFIG: node_group[UPDATE_CONFIG],
            "ForceUpdateEnabled": node_group["ForceUpdateEnabled"],
            "CapacityType": node_group["CapacityType"],
            "InstanceTypes": node_group["InstanceTypes"],
        },
    });
    if !node_group["LaunchTemplate"].is_null() {
        // Terraform's arguments already have the names that a group gives them.
        let [id, name, version] = ["Id", "Name", "Version"].map(|key| match within("LaunchTemplate", key) {
            Value::Null => within("LaunchTemplate", &format!("LaunchTemplate{key}")),
            given => given,
        });
        let version = if version.is_null() { "$Default".into() } else { version };
        group["LaunchTemplate"] = json!({ "LaunchTemplateId": id, "LaunchTemplateName": name, "Version": version });
    }
    let types = entries(&node_group["InstanceTypes"]).iter().filter_map(scalar);
    let types: Vec<_> = types.map(|name| json!({ "InstanceType": name })).collect();
    if !types.is_empty() {
        group["MixedInstancesPolicy"]["LaunchTemplate"]["Overrides"] = types.into();
    }
    if node_group["CapacityType"] == "SPOT" {
        group["MixedInstancesPolicy"]["InstancesDistribution"] =
            json!({ "OnDemandPercentageAboveBaseCapacity": 0, "SpotAllocationStrategy": "price-capacity-optimized" });
    }
    group
}

/// The node group that a group stands for or, by its tags, belongs to.
pub(super) fn of_group(group: &mut Object<'_>) -> Result<(Option<NodeGroup>, GroupTags), Error> {
    let tags = group.members_mut().get("Tags").cloned().unwrap_or_default();
    let tag = |key: &str| entries(&tags).iter().find(|tag| tag["Key"] == key);
    let value = |key: &str| scalar(&tag(key)?["Value"])?.parse::<Name>().ok();
    let known = GroupTags {
        has_autoscaler: tag("k8s.io/cluster-autoscaler/enabled").is_some(),
        has_termination_handler: tag("aws-node-termination-handler/managed").is_some(),
        has_capacity_provider: tag("AmazonECSManaged").is_some(),
    };
    let Some(mut own) = group.object(OWN_MEMBER)? else {
        let cluster = value("eks:cluster-name");
        let tagged =
            value("eks:nodegroup-name").map(|name| NodeGroup { name: Some(name), cluster, ..Default::default() });
        return Ok((tagged, known));
    };
    // These two have been put to use already, and are taken only so that an unresolved one gets its note.
    own.take("CapacityType");
    own.list::<Name>("InstanceTypes")?;
    let mut config = own.object_or_empty(UPDATE_CONFIG)?;
    // Terraform's state has 0 for the one that is not set.
    let update_config = UpdateConfig {
        max_unavailable: config.optional("MaxUnavailable")?.filter(|nodes| *nodes > 0),
        max_unavailable_percentage: config.optional("MaxUnavailablePercentage")?.filter(|percent| *percent > 0),
        update_strategy: config.keyword("UpdateStrategy", UpdateStrategy::parse)?.unwrap_or_default(),
    };
    let node_group = NodeGroup {
        name: own.optional("NodegroupName")?,
        cluster: own.optional("ClusterName")?,
        group: own.optional("AutoScalingGroupName")?,
        update_config: Some(update_config),
        forces_updates: own.optional("ForceUpdateEnabled")? == Some(true),
        stands_in: true,
    };
    Ok((Some(node_group), known))
}

/// Hands each node group over to its own group, where the files describe that too.
pub(crate) fn merge(groups: &mut Vec<FromFile<Group>>) {
    let stands_in = |found: &mut FromFile<Group>| found.item.node_group.as_ref().is_some_and(|it| it.stands_in);
    let stand_ins: Vec<_> = groups.extract_if(.., stands_in).collect();
    let mut alone = Vec::new();
    for mut stand_in in stand_ins {
        let node_group = stand_in.item.node_group.clone().expect("a stand-in is for a node group");
        let mut own =
            groups.iter_mut().filter(|found| is_group_of(&found.item, &node_group, stand_in.item.source)).peekable();
        if own.peek().is_none() {
            note_missing_group(&node_group, &mut stand_in.notes);
            alone.push(stand_in);
            continue;
        }
        for FromFile { item: group, notes, .. } in own {
            // Hooks and schedules in a plan refer to the node group by its address.
            group.address = group.address.take().or_else(|| stand_in.item.address.clone());
            group.node_group = Some(NodeGroup { stands_in: false, ..node_group.clone() });
            group.before_planned_rollout.clone_from(&stand_in.item.before_planned_rollout);
            // Its other notes are on settings that the group's own description now gives.
            stand_in.notes.iter().filter(|note| note.contains(UPDATE_CONFIG)).for_each(|note| notes.add(note));
        }
    }
    groups.append(&mut alone);
}

fn is_group_of(group: &Group, node_group: &NodeGroup, source: Source) -> bool {
    let Some(name) = &node_group.group else {
        // In a template, the cluster is often a logical id.
        let is_in_cluster = |cluster: &Name| {
            source == Source::CloudFormation || node_group.cluster.as_ref().is_none_or(|it| it == cluster)
        };
        return group
            .node_group
            .as_ref()
            .is_some_and(|tagged| tagged.name == node_group.name && tagged.cluster.as_ref().is_none_or(is_in_cluster));
    };
    group.name == *name
}

fn note_missing_group(node_group: &NodeGroup, notes: &mut Notes) {
    let command = match (&node_group.group, &node_group.name) {
        (Some(group), _) => describe_group(group),
        (None, name) => {
            let filter = format!("Name=tag:eks:nodegroup-name,Values={}", name.as_ref().map_or("NAME", Name::as_str));
            format!("aws autoscaling describe-auto-scaling-groups --filters {}", shell_word(&filter))
        }
    };
    notes.add(format!(
        "A node group does not show its group's termination policies or health checks, so these are AWS's defaults. \
         For the real ones, import the output of `{command}` too."
    ));
}
