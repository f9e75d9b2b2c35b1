//! The keys of `update-stack`: a change to what the group launches, as CloudFormation or Terraform applies it.

use asgsim_kernel::Span;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Group, GroupKeys, LaunchSource, LaunchTemplate, Name, Process};

/// The keys of `update-stack`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(!deny_unknown_fields)]
pub struct UpdateStack {
    /// The new launch template. CloudFormation refuses the one that the group already has. With neither this key nor
    /// `launch_configuration`, every instance counts as outdated, as when the subnets change. Default: the group's.
    pub launch_template: Option<LaunchTemplate>,
    /// The new launch configuration, instead of a template. Default: the group's.
    pub launch_configuration: Option<Name>,
    /// How CloudFormation replaces the running instances. Default: they are not replaced.
    pub update_policy: Option<UpdatePolicy>,
    /// The signals that a replacing update waits for. As in CloudFormation, it has no effect on a rolling update.
    /// Default: the update waits only for InService, for up to an hour.
    pub creation_policy: Option<CreationPolicy>,
    /// When a new instance sends its signal. With `started`, it signals once its application has started. With
    /// `healthy`, it also waits until the load balancer finds it healthy, as a script that polls the target's health
    /// does. Default: `"started"`.
    pub signals_when: Option<SignalsWhen>,
    /// Has Terraform replace the group. It cannot be combined with `update_policy` or `creation_policy`.
    pub terraform: Option<TerraformReplacement>,
    /// The desired capacity that the stack's template states, or `"none"` if it states none. Default:
    /// `group.desired_capacity` if the scenario gives it; otherwise `"none"`.
    pub configured_capacity: Option<ConfiguredCapacity>,
}

keyword_enum! {
    /// When a new instance sends CloudFormation its signal.
    pub enum SignalsWhen {
        /// Its application has started.
        Started = "started",
        /// The load balancer, if there is one, has also found it healthy.
        Healthy = "healthy",
    }
}

/// How a stack update treats the running instances.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UpdateMethod<'a> {
    /// They stay, and only later launches have the new version.
    LeaveInstances,
    /// CloudFormation replaces them in batches.
    Rolling(&'a RollingUpdate),
    /// CloudFormation creates a second group, and then deletes the first.
    Replacing(Option<&'a CreationPolicy>),
    /// Terraform replaces the group.
    Terraform(&'a TerraformReplacement),
}

impl UpdateStack {
    /// The name by which `desired` events tell of its changes.
    pub const NAME: &str = "update-stack";
    /// How long CloudFormation gives a new instance to be InService.
    pub const IN_SERVICE_TIMEOUT: Span = Span::HOUR;

    /// The desired capacity that its template states, if it states one. `usual` is the scenario's.
    pub fn stated_capacity(&self, usual: ConfiguredCapacity) -> Option<u32> {
        self.configured_capacity.unwrap_or(usual).0
    }

    /// The desired capacity of the group that is created in place of this one.
    pub fn new_group_size(&self, usual: ConfiguredCapacity, group: &Group) -> u32 {
        self.stated_capacity(usual).unwrap_or(group.min_size).clamp(group.min_size, group.max_size)
    }

    /// Whether the old group is deleted without being emptied first.
    pub fn deletes_by_force(&self) -> bool {
        self.terraform.is_some_and(|terraform| terraform.force_delete)
    }

    /// Whether there is no group from its start until the old one is gone.
    pub fn destroys_first(&self) -> bool {
        self.terraform.is_some_and(|terraform| !terraform.create_before_destroy)
    }

    /// What the group is to launch from, if that changes.
    pub fn launch_source(&self) -> Option<LaunchSource> {
        LaunchSource::either(self.launch_template.as_ref(), self.launch_configuration.as_ref())
    }

    /// The same, as an update to the group.
    pub fn keys(&self) -> GroupKeys {
        GroupKeys {
            launch_template: self.launch_template.clone().map(Some),
            launch_configuration: self.launch_configuration.clone().map(Some),
            ..GroupKeys::default()
        }
    }

    /// Which of its policies applies. A replacing update outranks a rolling one.
    pub fn method(&self) -> UpdateMethod<'_> {
        let policy = self.update_policy.as_ref();
        let rolling = policy.and_then(|policy| policy.auto_scaling_rolling_update.as_ref());
        let replacing = policy.and_then(|policy| policy.auto_scaling_replacing_update);
        if let Some(terraform) = &self.terraform {
            UpdateMethod::Terraform(terraform)
        } else if replacing.is_some_and(|it| it.will_replace.unwrap_or(rolling.is_none())) {
            UpdateMethod::Replacing(self.creation_policy.as_ref())
        } else {
            rolling.map_or(UpdateMethod::LeaveInstances, UpdateMethod::Rolling)
        }
    }
}

/// CloudFormation's `UpdatePolicy`. Give either table, or both. For `AutoScalingInstanceRefresh`, use the
/// `start-instance-refresh` action.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct UpdatePolicy {
    /// Replaces the instances in batches.
    pub auto_scaling_rolling_update: Option<RollingUpdate>,
    /// Replaces the whole group.
    pub auto_scaling_replacing_update: Option<ReplacingUpdate>,
}

/// CloudFormation's `AutoScalingRollingUpdate`, which replaces the instances in batches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct RollingUpdate {
    /// The most instances that one batch terminates. Range: 1 to 100.
    pub max_batch_size: u32,
    /// How many instances must stay InService during the update, in capacity units if the group has weights. The update
    /// is refused unless this is below the group's `max_size`.
    pub min_instances_in_service: u32,
    /// How long each batch waits for signals or, without signals, how long it pauses. The time runs from when the
    /// batch's new instances are InService. CloudFormation's form, such as `"PT5M"`, works too. Range: 0 to 1h.
    /// Default: 5m with signals; otherwise 0.
    pub pause_time: Option<StackTime>,
    /// Whether each batch waits for a signal from every new instance.
    pub wait_on_resource_signals: bool,
    /// With signals, the percentage of the instances being updated that must send one. A new instance sends none if a
    /// scale-in terminates it or prevents its launch. Range: 0 to 100.
    pub min_successful_instances_percent: u32,
    /// The percentage of the desired capacity that must be InService an hour into a batch. Range: 0 to 100.
    pub min_active_instances_percent: u32,
    /// The processes that are suspended until the update ends.
    pub suspend_processes: Vec<Process>,
}

impl Default for RollingUpdate {
    fn default() -> Self {
        Self {
            max_batch_size: 1,
            min_instances_in_service: 0,
            pause_time: None,
            wait_on_resource_signals: false,
            min_successful_instances_percent: 100,
            min_active_instances_percent: 100,
            suspend_processes: Vec::new(),
        }
    }
}

impl RollingUpdate {
    /// The longest `pause_time`.
    pub const LONGEST_PAUSE: Span = Span::HOUR;
    /// The greatest `max_batch_size`.
    pub const LARGEST_BATCH: u32 = 100;

    /// Why CloudFormation would refuse it for a group of this `max_size`, if it would.
    pub fn refusal(&self, max_size: u32) -> Option<String> {
        let kept = self.min_instances_in_service;
        (kept >= max_size).then(|| {
            format!("MinInstancesInService ({kept}) must be less than the autoscaling group's MaxSize ({max_size})")
        })
    }

    /// The most instances that a round terminates in a group of this `max_size`.
    pub fn batch_size(&self, max_size: u32) -> u32 {
        self.max_batch_size.min(max_size.saturating_sub(self.min_instances_in_service)).max(1)
    }

    /// Its `pause_time`, or the default.
    pub fn pause(&self) -> Span {
        let usual = if self.wait_on_resource_signals { USUAL_SIGNAL_TIMEOUT } else { Span::ZERO };
        self.pause_time.map_or(usual, |time| time.0)
    }
}

const USUAL_SIGNAL_TIMEOUT: Span = Span::from_secs(300);

/// CloudFormation's `AutoScalingReplacingUpdate`, which creates a second group and then deletes the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ReplacingUpdate {
    /// Whether the group is replaced. If `true`, this takes precedence over a rolling update. Default: `true`, unless
    /// there is a rolling update too.
    pub will_replace: Option<bool>,
}

/// CloudFormation's `CreationPolicy`, which says when the new group of a replacing update is ready.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct CreationPolicy {
    /// How many signals CloudFormation waits for, and for how long.
    pub resource_signal: ResourceSignal,
    /// What percentage of those signals is enough.
    pub auto_scaling_creation_policy: AutoScalingCreationPolicy,
}

impl CreationPolicy {
    /// How many signals it takes for the new group to count as created.
    pub fn signals_needed(&self) -> u64 {
        let percent = self.auto_scaling_creation_policy.min_successful_instances_percent;
        (u64::from(self.resource_signal.count) * u64::from(percent)).div_ceil(100)
    }
}

/// The signals that the new group's instances must send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ResourceSignal {
    /// How many signals CloudFormation waits for.
    pub count: u32,
    /// How long CloudFormation waits for the signals. Its own form, such as `"PT5M"`, works too. Range: 0 to 12h.
    pub timeout: StackTime,
}

impl ResourceSignal {
    /// The longest `timeout`.
    pub const LONGEST_TIMEOUT: Span = Span::from_secs(12 * 3600);
}

impl Default for ResourceSignal {
    fn default() -> Self {
        Self { count: 1, timeout: StackTime(USUAL_SIGNAL_TIMEOUT) }
    }
}

/// Lets the new group count as created with only some of its signals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct AutoScalingCreationPolicy {
    /// The percentage of `resource_signal.count` that must arrive. Range: 0 to 100.
    pub min_successful_instances_percent: u32,
}

impl Default for AutoScalingCreationPolicy {
    fn default() -> Self {
        Self { min_successful_instances_percent: 100 }
    }
}

/// The arguments of `aws_autoscaling_group` that decide how Terraform replaces the group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct TerraformReplacement {
    /// Whether the new group is created first. Otherwise the old group is gone before the new one launches anything.
    pub create_before_destroy: bool,
    /// How long Terraform waits for the new group's instances to be InService and Healthy, or 0 not to wait. If the
    /// wait times out, both groups remain.
    pub wait_for_capacity_timeout: Span,
    /// Terraform also waits for this many instances to be healthy at the load balancer. Default: none.
    pub min_elb_capacity: Option<u32>,
    /// The same as `min_elb_capacity`, over which it takes precedence. Default: none.
    pub wait_for_elb_capacity: Option<u32>,
    /// Whether the old group is deleted without being emptied first. Hook waits that are already open are discarded,
    /// but the other old instances still run their hooks.
    pub force_delete: bool,
    /// The resource's `timeouts` block.
    pub timeouts: TerraformTimeouts,
}

impl Default for TerraformReplacement {
    fn default() -> Self {
        Self {
            create_before_destroy: false,
            wait_for_capacity_timeout: USUAL_TERRAFORM_TIMEOUT,
            min_elb_capacity: None,
            wait_for_elb_capacity: None,
            force_delete: false,
            timeouts: TerraformTimeouts::default(),
        }
    }
}

const USUAL_TERRAFORM_TIMEOUT: Span = Span::from_secs(600);

/// The `timeouts` block of `aws_autoscaling_group`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct TerraformTimeouts {
    /// How long the old group may take to empty. If it takes longer, the update fails, although the drains continue. If
    /// the old group was to be destroyed first, no new group is created.
    pub delete: Span,
}

impl Default for TerraformTimeouts {
    fn default() -> Self {
        Self { delete: USUAL_TERRAFORM_TIMEOUT }
    }
}

/// A length of time that may also be written as CloudFormation does, such as `PT5M`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(title = "duration", inline, with = "serde_json::Value", extend("type" = ["string", "number"]))]
pub struct StackTime(pub Span);

impl<'de> Deserialize<'de> for StackTime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        if !text.trim().starts_with(['P', 'p']) {
            return text.parse().map(Self).map_err(D::Error::custom);
        }
        let length = text.trim().parse::<jiff::SignedDuration>().ok().filter(|length| !length.is_negative());
        let length = length.ok_or_else(|| D::Error::custom(format!("{text:?} is not a time such as \"PT5M30S\"")))?;
        Ok(Self(length.unsigned_abs().into()))
    }
}

/// The desired capacity that a template states, if it states one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(inline, with = "serde_json::Value", extend("type" = ["string", "integer"]))]
pub struct ConfiguredCapacity(pub Option<u32>);

const NO_CAPACITY: &str = "none";

impl Serialize for ConfiguredCapacity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(capacity) => serializer.serialize_u32(capacity),
            None => serializer.serialize_str(NO_CAPACITY),
        }
    }
}

impl<'de> Deserialize<'de> for ConfiguredCapacity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        if text.eq_ignore_ascii_case(NO_CAPACITY) {
            return Ok(Self(None));
        }
        let neither = |_| D::Error::custom(format!("expected a whole number or {NO_CAPACITY:?}, not {text:?}"));
        text.parse().map(|capacity| Self(Some(capacity))).map_err(neither)
    }
}
