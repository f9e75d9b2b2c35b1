//! What the files say, in the scenario's terms, before a group is chosen. Every reader fills this.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use asgsim_scenario::*;

use crate::aws::node_groups::{GroupTags, NodeGroup};
use crate::aws::predictive::MetricSpecification;
use crate::json::Object;
use crate::kubernetes::Cluster;
use crate::missing::MissingParts;
use crate::notes::Notes;
use crate::unused::Unused;
use crate::{Error, ecs};

#[derive(Default)]
pub(crate) struct Description {
    pub groups: Vec<FromFile<Group>>,
    pub hooks: Vec<FromFile<GroupPart<HookKeys>>>,
    pub policies: Vec<FromFile<GroupPart<Policy>>>,
    pub alarms: Vec<FromFile<Alarm>>,
    pub schedules: Vec<FromFile<GroupPart<Option<ScheduledAction>>>>,
    pub forecasts: Vec<FromFile<GroupPart<Forecast>>>,
    /// Warm pools that are described apart from their group. One that is being deleted is `None`.
    pub pools: Vec<FromFile<GroupPart<Option<WarmPoolKeys>>>>,
    /// The instances in a warm pool, by the page of output, if that has the list.
    pub pooled: Vec<FromFile<GroupPart<Option<Vec<InstanceKeys>>>>>,
    /// Instances that are listed apart from their group.
    pub members: Vec<FromFile<GroupPart<Option<InstanceKeys>>>>,
    pub machines: BTreeMap<InstanceId, Machine>,
    pub balancers: Vec<FromFile<Balancer>>,
    /// Balancers' attributes, from outputs that do not say whose they are.
    pub drain_settings: Vec<FromFile<DrainSettings>>,
    /// The types of the load balancers that are listed.
    pub balancer_kinds: Vec<BalancerKind>,
    /// Balancers that are attached apart from their group.
    pub attachments: Vec<FromFile<GroupPart<Vec<Attached>>>>,
    /// Scaling activities and hooks' notices, if any file is of those.
    pub records: Option<asgsim_history::Records>,
    /// The Kubernetes objects, if any file is of those.
    pub cluster: Option<Cluster>,
    pub ecs: ecs::Records,
    /// Whether the scenario repeats a history, which has what ECS did in it already.
    pub is_for_history: bool,
    /// Whether a plan is read as things stand before it is applied.
    pub takes_prior_state: bool,
    /// Whether any file is a Terraform plan.
    pub has_plan: bool,
    /// The resources of templates and plans that are not imported.
    pub unused: Vec<Unused>,
    /// The lists that a file gives as empty. An empty list shows that there are none, whereas a missing one shows
    /// nothing.
    pub empty_lists: BTreeSet<&'static str>,
    /// The references that may name any of several resources.
    pub ambiguities: Vec<AmbiguousReference>,
    /// The launch templates and configurations that ask for Spot, by every name that they have.
    pub spot_sources: BTreeSet<String>,
    /// The resources of templates whose conditions are false.
    pub switched_off: Vec<SwitchedOff>,
    /// What each file turned out to be, for the error if none of them has a group.
    pub contents: Notes,
    /// Advice on how to get a file that has a group, for the tools that these files came from.
    pub how_to_get_a_group: Notes,
    /// Notes on files that are one page of more, which may be why a group is missing.
    pub truncated: Notes,
    /// Notes on whole files, which hold whichever group is chosen.
    pub notes: Notes,
    /// What the files lack of the chosen group, which joining finds out.
    pub missing: MissingParts,
}

impl Description {
    /// The addresses of every resource that can belong to a group.
    pub fn parts_of_groups(&self) -> impl Iterator<Item = &str> {
        fn addresses<T>(list: &[FromFile<T>]) -> impl Iterator<Item = &str> {
            list.iter().map(|found| found.address.as_str())
        }
        let sources = self.ambiguities.iter().filter(|ambiguity| ambiguity.role == Role::LaunchSource);
        (addresses(&self.hooks).chain(addresses(&self.policies)).chain(addresses(&self.schedules)))
            .chain(addresses(&self.attachments).chain(addresses(&self.balancers)))
            .chain(addresses(&self.pools).chain(addresses(&self.pooled)).chain(addresses(&self.forecasts)))
            .chain(addresses(&self.ecs.providers))
            .chain(sources.flat_map(|ambiguity| ambiguity.among.iter().map(String::as_str)))
    }
}

/// A reference of which a plan shows only what it may name.
#[derive(Clone)]
pub(crate) struct AmbiguousReference {
    /// The address of the resource that has the reference.
    pub holder: String,
    pub role: Role,
    /// The addresses of what it may name. There is at least one, and many ambiguities may share them.
    pub among: Rc<BTreeSet<String>>,
    /// Whether there is a sign that it names none of them.
    pub seems_unused: bool,
}

impl AmbiguousReference {
    pub fn new(holder: &str, role: Role, among: Rc<BTreeSet<String>>) -> Self {
        Self { holder: holder.into(), role, among, seems_unused: false }
    }
}

/// The kind of resource that a reference is meant to name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Group,
    Policy,
    Balancer,
    LaunchSource,
}

/// A resource that a false condition leaves out.
pub(crate) struct SwitchedOff {
    pub is_group: bool,
    pub address: String,
    /// The name of the group that it is, or is for.
    pub name: Option<String>,
    pub condition: String,
    /// The parameters that the condition rests on.
    pub parameters: BTreeSet<String>,
}

/// Something read from a file, with the notes that matter only if it is used.
pub(crate) struct FromFile<T> {
    pub file: String,
    /// Its address in a template or plan, and else its file.
    pub address: String,
    pub item: T,
    pub notes: Notes,
}

/// Reads `object` into `list`, adding to the `notes` that there are on it already.
pub(crate) fn add<T>(
    list: &mut Vec<FromFile<T>>,
    object: Object<'_>,
    mut notes: Notes,
    read: impl FnOnce(Object<'_>, &mut Notes) -> Result<T, Error>,
) -> Result<(), Error> {
    let (file, address, unresolved) = (object.file.into(), object.address.into(), object.unresolved.clone());
    let item = read(object, &mut notes)?;
    notes.append(unresolved.take());
    list.push(FromFile { file, address, item, notes });
    Ok(())
}

#[derive(PartialEq)]
pub(crate) struct Group {
    pub name: Name,
    /// Its other identifier: a Terraform address, a logical id or an Alibaba id.
    pub address: Option<Name>,
    /// Why its name is not known, if a template gives it one that only a deployment can work out.
    pub why_unnamed: Option<String>,
    pub source: Source,
    pub settings: GroupKeys,
    /// None where the file does not say, as opposed to listing none.
    pub instances: Option<Vec<InstanceKeys>>,
    pub attached: Vec<Attached>,
    /// The hooks that it is created with.
    pub initial_hooks: Vec<HookKeys>,
    /// The instance refresh that a deployment starts.
    pub refresh: Option<aws_api::Refresh>,
    /// How a deployment replaces its instances by itself, in place of a refresh.
    pub stack_update: Option<StackUpdate>,
    /// The group as it is now, if a plan starts its refresh or the update of its node group.
    pub before_planned_rollout: Option<OldGroup>,
    /// The managed node group that it belongs to.
    pub node_group: Option<NodeGroup>,
    pub tags: GroupTags,
}

impl Group {
    /// A group of which only these are known.
    pub fn new(name: Name, source: Source, settings: GroupKeys) -> Self {
        let (address, why_unnamed, instances, attached, initial_hooks, refresh, stack_update, node_group, tags) =
            Default::default();
        Self {
            name,
            address,
            why_unnamed,
            source,
            settings,
            instances,
            attached,
            initial_hooks,
            refresh,
            stack_update,
            before_planned_rollout: None,
            node_group,
            tags,
        }
    }

    /// Its unique identifier: its address if it has one, and otherwise its name.
    pub fn label(&self) -> &Name {
        self.address.as_ref().unwrap_or(&self.name)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || *self.label() == name
    }
}

/// An update of a group's stack by CloudFormation, or a replacement of the group by Terraform.
#[derive(Clone, PartialEq)]
pub(crate) struct StackUpdate {
    /// The action's keys, without what the group is to launch from.
    pub keys: UpdateStack,
    /// The group that a plan replaces. Without it, the files describe the group as it is before the update.
    pub old_group: Option<OldGroup>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct OldGroup {
    pub desired_capacity: Option<u32>,
    pub launch_template: Option<LaunchTemplate>,
    pub launch_configuration: Option<Name>,
    /// The hooks that it still has when it is deleted.
    pub hooks: BTreeSet<Name>,
}

impl OldGroup {
    /// Whether it launches from the same as the `new` group, as far as is known.
    pub fn has_source_of(&self, new: &GroupKeys) -> bool {
        let own = (self.launch_template.clone(), self.launch_configuration.clone());
        own == (None, None)
            || own == (new.launch_template.clone().flatten(), new.launch_configuration.clone().flatten())
    }
}

/// The kind of file that a group is from, which decides what more there is to ask for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    AwsCli,
    Terraform,
    CloudFormation,
    AlibabaCli,
}

impl Source {
    pub fn provider(self) -> Provider {
        match self {
            Self::AwsCli | Self::Terraform | Self::CloudFormation => Provider::Aws,
            Self::AlibabaCli => Provider::Alibaba,
        }
    }
}

/// A part of a group that is described apart from it.
#[derive(PartialEq)]
pub(crate) struct GroupPart<T> {
    /// The group's name or address, if the file gives it.
    pub group: Option<Name>,
    pub name: Name,
    pub part: T,
}

#[derive(PartialEq)]
pub(crate) struct Policy {
    /// What alarms call it.
    pub arn: Option<String>,
    /// The alarms that are said to invoke it.
    pub alarms: Vec<Name>,
    /// Its keys, without the alarm, and without the metric unless that is predefined. `None` if a scenario cannot
    /// express the policy.
    pub keys: Option<ScalingPolicyKeys>,
    pub tracked: Option<WatchedMetric>,
    /// What it forecasts from, if it is predictive.
    pub specification: Option<MetricSpecification>,
}

/// What a predictive policy has forecast.
pub(crate) struct Forecast {
    /// What it was made from, unless `--query` has left that out.
    pub specification: Option<MetricSpecification>,
    /// Each hour with its capacity.
    pub capacity: Vec<(Date, f64)>,
}

#[derive(PartialEq)]
pub(crate) struct Alarm {
    pub name: Name,
    pub watched: WatchedMetric,
    /// `None` if a scenario cannot express the alarm.
    pub keys: Option<AlarmKeys>,
    /// What it invokes as it goes off.
    pub actions: Vec<String>,
    pub has_unresolved_action: bool,
    /// What it invokes in its other states.
    pub other_actions: Vec<String>,
    pub is_enabled: bool,
}

/// A CloudWatch metric, or a formula over several.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WatchedMetric {
    pub namespace: String,
    pub name: String,
    /// Each with its value, unless that is unresolved.
    pub dimensions: BTreeMap<String, Option<String>>,
}

/// A target group or a classic load balancer, as a group refers to it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Attached {
    pub id: String,
    pub is_classic: bool,
}

/// A target group or a classic load balancer.
pub(crate) struct Balancer {
    pub id: String,
    /// Its type and health checks.
    pub keys: LoadBalancerKeys,
    pub draining: Option<DrainSettings>,
}

impl Balancer {
    pub fn attached(&self) -> Attached {
        Attached { id: self.id.clone(), is_classic: self.keys.kind == Some(BalancerKind::Classic) }
    }
}

impl FromFile<Balancer> {
    /// A template refers to a balancer by its address, whatever its name.
    pub fn is_named(&self, id: &str) -> bool {
        self.item.id == id || self.address == id
    }
}

/// The attributes of a target group or a classic load balancer.
#[derive(Clone, Copy)]
pub(crate) struct DrainSettings {
    pub is_classic: bool,
    pub delay: Span,
    pub connection_termination: Option<bool>,
    pub algorithm: Option<Algorithm>,
}

/// What the compute service, rather than the group, knows of an instance.
pub(crate) struct Machine {
    pub launch_time: Option<Date>,
    pub market: Market,
    pub instance_type: Option<Name>,
    pub state: MachineState,
    pub notes: Notes,
}

/// EC2's state of a machine. The variants are ordered so that a later state compares greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MachineState {
    Running,
    Stopped,
    Terminated,
}
