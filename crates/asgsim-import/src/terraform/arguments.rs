//! A resource's arguments, with sensitive values hidden, and with what is unknown until apply worked out.
//!
//! A plan shows an argument as unknown for two reasons. It may rest on a resource that is yet to be made, and then it
//! is replaced by that resource's identity. Or it is null or empty and the provider will fill it in, and then it is
//! not set.

use std::collections::BTreeSet;

use asgsim_scenario::TerminationPolicy;
use serde_json::{Map, Value, json};

use super::address::Key;
use super::link::{Arity, Link, identity};
use super::plan::{Instance, Plan};
use super::referents::Referents;
use super::resolve::Resolver;
use crate::description::{AmbiguousReference, Role};
use crate::json::{entries, members, scalar, unknown, why_unknown};

/// The arguments that asgsim reads, and that the provider fills in when they are null or empty.
const COMPUTED: &[&str] = &[
    "availability_zones",
    "capacity_type",
    "connection_termination",
    "default_cooldown",
    "default_result",
    "desired_capacity",
    "end_time",
    "health_check_type",
    "instance_types",
    "instance_warmup_period",
    "launch_type",
    "load_balancers",
    "load_balancing_algorithm_type",
    "managed_draining",
    "managed_termination_protection",
    "maximum_scaling_step_size",
    "metric_aggregation_type",
    "minimum_scaling_step_size",
    "name",
    "network_mode",
    "node_group_name",
    "on_demand_allocation_strategy",
    "on_demand_base_capacity",
    "on_demand_percentage_above_base_capacity",
    "recurrence",
    "spot_allocation_strategy",
    "spot_instance_pools",
    "start_time",
    "status",
    "target_capacity",
    "target_group_arns",
    "time_zone",
    "vpc_zone_identifier",
];

/// Blocks that the provider never fills in. One that is unknown is a dynamic block over something unknown.
const WRITTEN_BLOCKS: &[&str] = &[
    "capacity_provider_strategy",
    "default_capacity_provider_strategy",
    "initial_lifecycle_hook",
    "instance_maintenance_policy",
    "instance_refresh",
    "load_balancer",
    "metric_query",
    "metric_specification",
    "ordered_placement_strategy",
    "placement_constraints",
    "predictive_scaling_configuration",
    "step_adjustment",
    "target_tracking_configuration",
    "warm_pool",
];

/// Blocks that form a set, which a plan lists in another order than they are written in.
const SETS: &[&str] = &["capacity_provider_strategy", "default_capacity_provider_strategy", "load_balancer"];

const GROUP: &str = "autoscaling_group_name";

pub(super) struct Arguments<'t, 'p, 'a> {
    plan: &'p Plan<'a>,
    resolver: &'t mut Resolver<'p, 'a>,
    instance: &'p Instance<'a>,
    ambiguities: &'t mut Vec<AmbiguousReference>,
}

impl<'t, 'p, 'a> Arguments<'t, 'p, 'a> {
    /// References that may name any of several resources are added to `ambiguities`.
    pub fn new(
        plan: &'p Plan<'a>,
        resolver: &'t mut Resolver<'p, 'a>,
        instance: &'p Instance<'a>,
        ambiguities: &'t mut Vec<AmbiguousReference>,
    ) -> Self {
        Self { plan, resolver, instance, ambiguities }
    }

    pub fn resolve(mut self) -> Value {
        let instance = self.instance;
        let mut values = Value::Object(instance.values.as_object().cloned().unwrap_or_default());
        for mask in instance.sensitive() {
            for (key, mask) in members(mask) {
                values.get_mut(key).into_iter().for_each(|value| hide(value, mask, &instance.change["before"][key]));
            }
        }
        static NONE_WRITTEN: Value = Value::Bool(false);
        let expressions = self.plan.module(instance.module).block(instance.block).get("expressions");
        let expressions = expressions.unwrap_or(&NONE_WRITTEN);
        self.block("", &mut values, instance.unknown(), expressions);
        // Groups in different regions may share a name, so a reference says more than the name does.
        if let Some(expression) = expressions.get(GROUP).filter(|_| instance.values[GROUP].is_string())
            && let Some(group) =
                self.referents(expression, Link::Group).candidates.only().map(|id| self.plan.instance(id))
            && group.values["name"] == instance.values[GROUP]
        {
            values[GROUP] = identity(group).into();
        }
        for key in ["cooldown", "estimated_instance_warmup", "default_cooldown", "default_instance_warmup"] {
            if (values[key] == 0 || values[key] == "0") && !self.is_zero_sent(key, &expressions[key]) {
                values[key] = Value::Null;
            }
        }
        values
    }

    fn referents(&mut self, expression: &'a Value, link: Link) -> Referents<'a> {
        self.resolver.argument(self.instance, expression, link)
    }

    /// Whether AWS has the 0 that this argument shows. A state has 0 for a number that was never set, and the provider
    /// leaves a group's zeros out when it creates the group.
    fn is_zero_sent(&mut self, key: &str, expression: &'a Value) -> bool {
        let before = &self.instance.change["before"][key];
        let is_changed = !before.is_null() && before != 0 && before != "0";
        match key {
            "default_cooldown" => !self.instance.is_new(),
            "default_instance_warmup" => !self.instance.is_new() && is_changed && self.is_zero(expression),
            _ => self.instance.is_new() || self.is_zero(expression),
        }
    }

    fn is_zero(&mut self, expression: &'a Value) -> bool {
        self.referents(expression, Link::Nothing).constant.is_some_and(|value| value == 0 || value == "0")
    }

    /// Works out the unknown values of one block. A dynamic block has no `expressions`.
    fn block(&mut self, name: &str, values: &mut Value, mask: &Value, expressions: &'a Value) {
        if !values.is_object() || why_unknown(values).is_some() {
            return;
        }
        for (key, mask) in members(mask) {
            // A map has one expression for all its members.
            let expression = if expressions.get("references").is_some() { expressions } else { &expressions[key] };
            if mask == true || entries(mask).contains(&Value::Bool(true)) {
                let is_written =
                    !expression.is_null() || expressions.is_null() || WRITTEN_BLOCKS.contains(&key.as_str());
                if is_written {
                    values[key] = self.argument(name, key, values, expression);
                }
            } else if let Some(Value::Array(blocks)) = values.get_mut(key) {
                if SETS.contains(&key.as_str()) && expression.is_array() {
                    self.set(key, blocks, mask, entries(expression));
                    continue;
                }
                for (index, block) in blocks.iter_mut().enumerate() {
                    self.block(key, block, &mask[index], &expression[index]);
                }
            } else if let Some(map) = values.get_mut(key) {
                self.block(key, map, mask, expression);
            }
        }
    }

    /// Works out the unknown values in a set of blocks. Each is paired with a `written` one by its known values.
    fn set(&mut self, name: &str, blocks: &mut [Value], masks: &Value, written: &'a [Value]) {
        let mut unpaired: Vec<_> = written.iter().collect();
        for (block, mask) in blocks.iter_mut().zip(entries(masks)).filter(|(block, _)| block.is_object()) {
            let unknown_keys = || members(mask).filter(|(_, is_unknown)| *is_unknown == true).map(|(key, _)| key);
            if unknown_keys().next().is_none() {
                continue;
            }
            let fits: Vec<_> = unpaired.iter().map(|written| self.fit(block, mask, written)).collect();
            // Which of a service's load balancers is which makes no difference.
            let is_free = name == "load_balancer" || fits.iter().filter(|fit| **fit != Some(false)).count() == 1;
            let exact = fits.iter().position(|fit| *fit == Some(true));
            match exact.or(fits.iter().position(Option::is_none).filter(|_| is_free)) {
                Some(at) => self.block(name, block, mask, unpaired.remove(at)),
                None => unknown_keys().for_each(|key| block[key] = unresolved()),
            }
        }
    }

    /// Whether a block can be the one that is `written` so. `None` if nothing is against it, but not all is shown.
    fn fit(&mut self, block: &Value, mask: &Value, written: &'a Value) -> Option<bool> {
        let mut is_shown = true;
        for key in members(block).chain(members(mask)).map(|(key, _)| key) {
            let is_set = mask[key] == true || scalar(&block[key]).is_some_and(|it| !["", "0"].contains(&it.as_str()));
            let found = written.get(key).map(|expression| self.referents(expression, Link::Nothing));
            let agrees = match found {
                None => !is_set,
                Some(Referents { constant: Some(value), .. }) => {
                    mask[key] != true && scalar(value) == scalar(&block[key])
                }
                Some(found) if mask[key] == true && !found.is_opaque => found.rests_on_unknown,
                Some(_) => {
                    is_shown = false;
                    true
                }
            };
            if !agrees {
                return Some(false);
            }
        }
        is_shown.then_some(true)
    }

    /// The value of an unknown argument. `siblings` has the block's values, and so any entries of it that are known.
    fn argument(&mut self, block: &str, key: &str, siblings: &Value, expression: &'a Value) -> Value {
        let known = || entries(&siblings[key]).iter().filter(|entry| !entry.is_null()).cloned();
        let is_schedules_size = self.instance.block.type_name == "aws_autoscaling_schedule" && key.ends_with("_size");
        match (key, Link::of(block, key)) {
            // A template goes by its id or by its name, and the provider fills in the other.
            (_, Some((Link::LaunchTemplate, _))) if names_a_template(siblings) => Value::Null,
            (_, Some((link, Arity::One))) => self.one(key, expression, link),
            (_, Some((link, Arity::Many))) => known().chain(self.many(key, expression, link)).collect(),
            ("version", _) => self.version(expression),
            ("dimensions", _) if !self.referents(expression, Link::Group).is_empty() => {
                const NAME: &str = "AutoScalingGroupName";
                Map::from_iter([(NAME.into(), self.one(NAME, expression, Link::Group))]).into()
            }
            // Of the termination policies, only a function's ARN can be unknown, and it has to come first.
            ("termination_policies", _)
                if siblings[key].get(0).is_some_and(Value::is_null) || mentions_a_function(expression) =>
            {
                [json!(TerminationPolicy::Custom)].into_iter().chain(known()).collect()
            }
            _ if (COMPUTED.contains(&key) || is_schedules_size)
                && !self.referents(expression, Link::Nothing).rests_on_unknown =>
            {
                Value::Null
            }
            _ => unresolved(),
        }
    }

    fn one(&mut self, key: &str, expression: &'a Value, link: Link) -> Value {
        let found = self.referents(expression, link);
        let pending = found.candidates.pending(self.plan);
        let candidates = if pending.members.is_empty() && !found.is_opaque { &found.candidates } else { pending };
        if let Some(only) = candidates.only() {
            return identity(self.plan.instance(only)).into();
        }
        let role = match link {
            _ if candidates.members.is_empty() => None,
            Link::Group if [GROUP, "auto_scaling_group_arn"].contains(&key) => Some(Role::Group),
            Link::TargetGroup | Link::ClassicBalancer | Link::TrafficSource => Some(Role::Balancer),
            Link::LaunchTemplate | Link::LaunchConfiguration => Some(Role::LaunchSource),
            _ => None,
        };
        self.ambiguities.extend(
            role.map(|role| AmbiguousReference::new(&self.instance.address, role, candidates.addresses(self.plan))),
        );
        if matches!(role, Some(Role::Group | Role::Balancer)) { Value::Null } else { unresolved() }
    }

    /// The entries of a list that are unknown.
    fn many(&mut self, key: &str, expression: &'a Value, link: Link) -> Vec<Value> {
        let (plan, found) = (self.plan, self.referents(expression, link));
        let unknown_rest = found.rests_on_unknown.then(unresolved);
        let can_be_empty = COMPUTED.contains(&key);
        // A list of things that exist already would be known, so this one has none of them.
        if found.candidates.pending(plan).members.is_empty()
            && unknown_rest.is_none()
            && (found.is_choice || can_be_empty)
        {
            return Vec::new();
        }
        let is_whole = !found.is_choice && !self.may_be_filtered(&found);
        let is_certain = is_whole || (found.candidates.only().is_some() && !can_be_empty && unknown_rest.is_none());
        if is_certain || found.is_empty() {
            return found
                .candidates
                .members
                .iter()
                .map(|id| identity(plan.instance(*id)).into())
                .chain(unknown_rest)
                .collect();
        }
        let role = match (link, key) {
            (Link::TargetGroup | Link::ClassicBalancer, _) => Role::Balancer,
            (_, "alarm_actions") => Role::Policy,
            _ => return vec![unresolved()],
        };
        let ambiguity = AmbiguousReference::new(&self.instance.address, role, found.candidates.addresses(plan));
        // A resource with a `count` is most often made under the same condition that it is used under.
        let is_counted =
            found.candidates.only().is_some_and(|only| matches!(plan.instance(only).key, Some(Key::Index(_))));
        let seems_unused = found.has_false_switch || (found.is_conditional && !is_counted);
        self.ambiguities.push(AmbiguousReference { seems_unused, ..ambiguity });
        unknown_rest.into_iter().collect()
    }

    /// Whether the list may hold only some of the target groups. A map becomes a list only through a function or a
    /// `for`, either of which may filter it. That matters only if the target groups have different delays.
    fn may_be_filtered(&self, found: &Referents<'a>) -> bool {
        let instances = || found.candidates.members.iter().map(|id| self.plan.instance(*id));
        let is_in_a_map =
            |instance: &Instance<'_>| instance.path.iter().any(|step| matches!(step.key(), Some(Key::Text(_))));
        let delays: BTreeSet<_> =
            instances().map(|instance| scalar(&instance.values["deregistration_delay"])).collect();
        found.is_collection
            && delays.len() > 1
            && instances().any(|it| is_in_a_map(it) && !matches!(it.key, Some(Key::Index(_))))
    }

    /// A template's first version is 1, and each change to it adds one.
    fn version(&mut self, expression: &'a Value) -> Value {
        let found = self.referents(expression, Link::LaunchTemplate);
        let pending = found.candidates.pending(self.plan);
        match pending.only().map(|id| self.plan.instance(id)) {
            None if pending.members.is_empty() && !found.rests_on_unknown => Value::Null,
            Some(template) if template.is_new() => json!(1),
            template => {
                let before = template.and_then(|template| template.change["before"]["latest_version"].as_u64());
                before.map_or(json!("$Latest"), |before| json!(before.saturating_add(1)))
            }
        }
    }
}

fn unresolved() -> Value {
    unknown("is unknown until apply")
}

fn mentions_a_function(expression: &Value) -> bool {
    entries(&expression["references"])
        .iter()
        .filter_map(Value::as_str)
        .any(|reference| reference.contains("aws_lambda_"))
}

/// Whether a template's id or name is there already. The provider writes `unknown` for the one that it will fill in.
fn names_a_template(block: &Value) -> bool {
    let keys = ["id", "name", "launch_template_id", "launch_template_name"];
    keys.iter().any(|key| !block[key].is_null() && block[key] != "" && block[key] != "unknown")
}

/// Makes unknown each part of `value` that `mask` marks as sensitive. It says which differ from what there was `before`.
pub(super) fn hide(value: &mut Value, mask: &Value, before: &Value) {
    match (value, mask) {
        (Value::Null, _) => {}
        (value, Value::Bool(true)) if why_unknown(value).is_some() => {}
        (value, Value::Bool(true)) if !before.is_null() && value != before => {
            *value = unknown("is sensitive, and never copied, though the plan changes it");
        }
        (value, Value::Bool(true)) => *value = unknown("is sensitive, and never copied"),
        (Value::Array(items), _) => items.iter_mut().enumerate().for_each(|(at, it)| hide(it, &mask[at], &before[at])),
        (Value::Object(all), _) => all.iter_mut().for_each(|(key, value)| hide(value, &mask[key], &before[key])),
        _ => {}
    }
}
