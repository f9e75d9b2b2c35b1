//! The keys of the providers' APIs that are not the format's own, and what becomes of each.

use KeyHandling::*;

/// What becomes of a provider's key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeyHandling {
    /// It is read as this key.
    Renamed(&'static str),
    /// Its keys are read as if they stood beside it. It may be a list of one table.
    Flattened,
    /// It names the group that the entry belongs to, which must be the scenario's group.
    NamesGroup,
    /// It has no effect on anything that asgsim simulates.
    NoEffect,
    /// It has no effect on a run either, but is kept for the clients of `asgsim serve`.
    Served,
    /// It has an effect that is not modelled. The text says what a run does instead.
    Unmodelled(&'static str),
    /// A run would be wrong without it, so it is an error. The text says what to write instead.
    Refused(&'static str),
}

impl KeyHandling {
    pub fn has_no_effect_on_runs(self) -> bool {
        matches!(self, NoEffect | Served)
    }
}

/// The providers' keys that a scenario has and a run ignores.
pub(crate) type Ignored = indexmap::IndexMap<&'static str, KeyHandling>;

const ZONES: KeyHandling =
    Unmodelled("The group's zones are its `availability_zones`, or else those of its listed instances.");
const BALANCER: KeyHandling = Unmodelled("The group's only load balancer is what [load_balancer] describes.");
const PRICE_LIMIT: KeyHandling = Unmodelled("Spot is launched at any price; `spot_depth = 0` rules a type out.");
const SIGNAL: KeyHandling = Refused("set `metric` to a metric of the group's work, or to one of the [[signals]]");

/// What becomes of `group.tags` in a form that asgsim does not know. The first release took any form.
pub(crate) const UNREADABLE_TAGS: KeyHandling =
    Unmodelled(r#"The group has no tags. Write them as { team = "ci" } or [{ key = "team", value = "ci" }]."#);

type Keys = &'static [(&'static [&'static str], KeyHandling)];

/// The keys, listed under the name of the table that they appear in or, for an action, under its command.
const KEYS: &[(&[&str], Keys)] = &[
    (
        &["group"],
        &[
            (&["auto_scaling_group_name", "scaling_group_name"], Renamed("name")),
            (&["tags"], Served),
            (
                &["instance_id", "auto_scaling_group_arn", "created_time", "predicted_capacity", "warm_pool_size"],
                NoEffect,
            ),
            (
                &["enabled_metrics", "metrics_collection", "notification_configuration", "notification_configurations"],
                NoEffect,
            ),
            (
                &["lifecycle_hook_specification_list"],
                Refused("write each hook, with these keys, as [[lifecycle_hooks]]"),
            ),
        ],
    ),
    (&["group", "update-auto-scaling-group"], GROUP),
    (&["update-auto-scaling-group"], &[(&["tags"], NoEffect)]),
    (&["warm_pool_configuration"], &[(&["auto_scaling_group_name", "status"], NoEffect)]),
    (
        &["update-stack"],
        &[(&["launch_configuration_name"], Renamed("launch_configuration")), (&["stack_name"], NoEffect)],
    ),
    (
        &["update_policy"],
        &[
            (&["auto_scaling_scheduled_action"], NoEffect),
            (&["auto_scaling_instance_refresh"], Refused("write it as a start-instance-refresh action")),
        ],
    ),
    (&["instances_distribution"], &[(&["spot_max_price"], PRICE_LIMIT)]),
    (&["overrides", "launch_template_overrides"], INSTANCE_TYPE),
    (&["instances"], INSTANCE),
    (
        &["lifecycle_hooks"],
        &[(&["lifecycle_hook_name"], Renamed("name")), (&["lifecycle_transition"], Renamed("transition"))],
    ),
    (&["put-lifecycle-hook"], &[(&["transition"], Renamed("lifecycle_transition"))]),
    (
        &["lifecycle_hooks", "put-lifecycle-hook"],
        &[(&["notification_arn"], NoEffect), (&["notification_target_arn", "role_arn"], Served)],
    ),
    (&["lifecycle_hooks", "scaling_policies", "scheduled_actions"], &[(&["auto_scaling_group_name"], NamesGroup)]),
    (&["load_balancer"], LOAD_BALANCER),
    (&["scaling_policies"], POLICY),
    (&["alarm", "alarms"], ALARM),
    (&["alarm"], &[(&["alarm_actions"], NoEffect), (&["actions_enabled"], Refused("it takes true or false"))]),
    (
        &["alarms"],
        &[
            (&["actions_enabled"], NoEffect),
            (&["alarm_actions"], Unmodelled("To have an alarm invoke a policy, write it as that policy's `alarm`.")),
        ],
    ),
    (
        &["scheduled_actions"],
        &[(&["scheduled_action_name"], Renamed("name")), (&["time"], Refused("use `start_time`"))],
    ),
    (&["node_termination_handler"], TERMINATION_HANDLER),
    (&["cluster_autoscaler"], AUTOSCALER),
    (&["services"], SERVICE),
    (&["deployment_configuration"], &[(&["alarms", "deployment_circuit_breaker"], NoEffect)]),
    (
        &["capacity_provider"],
        &[(&["auto_scaling_group_provider"], Flattened), (&["auto_scaling_group_arn", "name"], NoEffect)],
    ),
    (&["update-container-instances-state", "update-service"], &[(&["cluster"], NoEffect)]),
    (
        &["update-container-instances-state"],
        &[(&["container_instances"], Refused("name the EC2 instances in `instance_ids`"))],
    ),
    (
        &["workloads"],
        &[(&["concurrency"], Refused("set `slots`, the number of jobs or requests that an instance handles at once"))],
    ),
    (&["detach-instances"], &[(&["decrease_desired_capacity"], Renamed("should_decrement_desired_capacity"))]),
    (
        &["terminate-instance-in-auto-scaling-group"],
        &[(&["instance_ids"], Refused("write one action for each instance, with `instance_id`, at the same time"))],
    ),
    (
        &["terminate-instances"],
        &[
            (
                &["force"],
                Unmodelled("A machine never hangs as it shuts down; `skip_os_shutdown` cuts its work at once."),
            ),
            (&["dry_run"], Refused("remove it or, as a dry run changes nothing, the whole action")),
        ],
    ),
];

const GROUP: Keys = &[
    (&["launch_configuration_name"], Renamed("launch_configuration")),
    (&["health_check_types"], Renamed("health_check_type")),
    (&["context", "custom_policy_arn", "db_instance_ids", "placement_group", "service_linked_role_arn"], NoEffect),
    (&["availability_zone_ids", "v_switch_ids", "vpc_zone_identifier"], ZONES),
    (&["load_balancer_ids", "load_balancer_names", "server_groups", "target_group_arns", "traffic_sources"], BALANCER),
    (&["desired_capacity_type"], Unmodelled("Sizes count instances, or their `weighted_capacity`.")),
    (&["availability_zone_impairment_policy", "skip_zonal_shift_validation"], Unmodelled("There is no zonal shift.")),
    (&["capacity_reservation_specification"], Unmodelled("Launches neither use nor need a reservation.")),
];

const INSTANCE_TYPE: Keys = &[
    (&["image_id"], NoEffect),
    (&["spot_price_limit"], PRICE_LIMIT),
    (&["launch_template_specification"], Unmodelled("Every type is launched from the group's template.")),
    (&["instance_requirements"], Refused("list the types that fit, each as an entry with an `instance_type`")),
];

const INSTANCE: Keys = &[
    (&["instance_id"], Renamed("id")),
    (&["availability_zone"], Renamed("zone")),
    (&["lifecycle_state"], Renamed("state")),
    (&["protected_from_scale_in"], Renamed("protected")),
    (&["launch_configuration_name"], Renamed("launch_configuration")),
    (&["availability_zone_id", "image_id"], NoEffect),
];

const LOAD_BALANCER: Keys = &[
    (&["health_check_interval_seconds"], Renamed("health_check_interval")),
    (&["healthy_threshold_count"], Renamed("healthy_threshold")),
    (&["unhealthy_threshold_count"], Renamed("unhealthy_threshold")),
    (&["health_check_path", "health_check_port", "health_check_protocol", "matcher", "target_control_port"], NoEffect),
    (&["ip_address_type", "name", "port", "protocol_version", "tags", "target_type", "vpc_id"], NoEffect),
    (
        &["health_check_enabled", "health_check_timeout_seconds"],
        Unmodelled("Probes are always sent, and take no time."),
    ),
    (&["protocol"], Refused(r#"set `type`: "application" for HTTP and HTTPS, or else "network""#)),
];

const POLICY: Keys = &[
    (&["policy_name", "scaling_rule_name"], Renamed("name")),
    (&["scaling_rule_type"], Renamed("policy_type")),
    (&["adjustment_value"], Renamed("scaling_adjustment")),
    (&["min_adjustment_step"], Renamed("min_adjustment_magnitude")),
    (&["metric_name", "predefined_metric_type"], Renamed("metric")),
    (&["scale_out_evaluation_count"], Renamed("scale_out_datapoints")),
    (&["scale_in_evaluation_count"], Renamed("scale_in_datapoints")),
    (&["predefined_metric_specification", "target_tracking_configuration"], Flattened),
    (&["resource_label"], NoEffect),
    (&["customized_metric_specification"], SIGNAL),
    (&["predictive_scaling_configuration", "metric_specifications"], Flattened),
    (&["predefined_metric_pair_specification", "predefined_scaling_metric_specification"], Flattened),
    // The forecast is the scaling metric's total over its target, whichever load it is correlated with.
    (&["predefined_load_metric_specification", "customized_load_metric_specification"], NoEffect),
    (
        &["customized_capacity_metric_specification", "customized_scaling_metric_specification"],
        Unmodelled("Give the policy a `capacity_forecast`, or a signal as its `metric`."),
    ),
];

const TERMINATION_HANDLER: Keys = &[
    (&["enable_sqs_termination_draining"], Refused(r#"set `mode`: "queue" for true, or "imds""#)),
    (&["queue_url", "aws_region", "taint_node", "emit_kubernetes_events", "webhook_url", "log_level"], NoEffect),
    (&["check_tag_before_draining", "managed_tag"], Unmodelled("Every instance is taken to have the managed tag.")),
    (&["enable_scheduled_event_draining"], Unmodelled("There are no scheduled maintenance events.")),
];

const AUTOSCALER: Keys = &[
    (&["cloud_provider", "node_group_auto_discovery", "cordon_node_before_terminating"], NoEffect),
    (&["expander", "balance_similar_node_groups"], Unmodelled("This group is the only one that it scales.")),
];

const SERVICE: Keys = &[
    (&["service_name"], Renamed("name")),
    (&["ordered_placement_strategy"], Renamed("placement_strategy")),
    (&["cluster", "health_check_grace_period_seconds", "network_configuration", "tags"], NoEffect),
    (&["availability_zone_rebalancing"], Unmodelled("A running task is moved only by a drain.")),
    (&["task_definition"], Refused("give its `cpu`, `memory` and `stop_timeout` here")),
    (&["load_balancers"], Refused("give the target group's `deregistration_delay` here")),
    (&["capacity_provider_strategy"], Refused("remove it: a service with no `launch_type` uses the group's provider")),
];

const ALARM: Keys = &[
    (&["alarm_name"], Renamed("name")),
    (&["metric_name"], Renamed("metric")),
    (&["statistics"], Renamed("statistic")),
    (&["evaluation_count"], Renamed("evaluation_periods")),
    (&["alarm_description", "evaluate_low_sample_count_percentile", "tags", "unit"], NoEffect),
    (&["dimensions", "namespace"], Unmodelled("A metric goes by its name alone, and is this group's.")),
    (&["insufficient_data_actions", "ok_actions"], Unmodelled("An alarm acts only while it is in ALARM.")),
    (&["evaluation_criteria", "evaluation_interval", "metrics", "threshold_metric_id"], SIGNAL),
    (&["extended_statistic"], Refused("give the percentile's values as one of the [[signals]], and watch that")),
];

/// The keys in and around `[group]` that AWS's API does not have, by the key of the table that they stand in.
const ASGSIM_ONLY_KEYS: &[(&str, &[&str])] = &[
    ("group", &["name", "launch_configuration", "launch_history", "cooldown_starts", "custom_policy", "zone_ties"]),
    ("group", &["hourly_price", "spot_price", "stopped_hourly_price", "billing"]),
    ("overrides", &["hourly_price", "spot_price", "spot_depth", "on_demand_available", "vcpus"]),
    ("overrides", &["allocatable", "registered_resources"]),
];

pub(crate) fn is_asgsim_only(owner: &str, key: &str) -> bool {
    ASGSIM_ONLY_KEYS.iter().any(|(table, keys)| *table == owner && keys.contains(&key))
}

/// The provider's keys for the table that `owner` names.
pub(crate) fn all_for(owner: &str) -> impl Iterator<Item = (&'static str, KeyHandling)> {
    let rows = KEYS.iter().filter(move |(owners, _)| owners.contains(&owner)).flat_map(|(_, rows)| *rows);
    rows.flat_map(|(keys, handling)| keys.iter().map(|key| (*key, *handling)))
}

pub(crate) fn find(owner: &str, key: &str) -> Option<(&'static str, KeyHandling)> {
    all_for(owner).find(|(known, _)| *known == key)
}

/// The format's name for a key.
pub(crate) fn scenario_key<'a>(owner: &str, key: &'a str) -> &'a str {
    match find(owner, key) {
        Some((_, Renamed(ours))) => ours,
        _ => key,
    }
}
