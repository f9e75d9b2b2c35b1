//! Random scenarios of both providers, with every action and fault that removes an instance.

use asgsim_kernel::{Seed, Stream};

use crate::harness::*;

struct Choices(Stream);

impl Choices {
    fn of<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.0.below(choices.len())]
    }

    /// One of the choices, one time in `rarity`, and otherwise nothing.
    fn seldom<'a>(&mut self, rarity: usize, choices: &[&'a str]) -> &'a str {
        if self.0.below(rarity) == 0 { self.of(choices) } else { "" }
    }
}

const LENGTHS: &[&str] = &[
    "2",
    "25",
    "100",
    "'8m'",
    "'40m'",
    "{ uniform = [1, 400] }",
    "{ exponential = 20 }",
    "{ exponential = '5m' }",
    "{ p50 = 5, p99 = 90 }",
    "{ p50 = '2m', p99 = '20m', max = '1h' }",
];

const SETTINGS: &[&str] = &[
    "timing.preset=instant",
    "timing.shutdown_grace=30",
    "timing.startup=6m",
    "group.availability_zones=['a','b']",
    "group.availability_zones=['a','b','c']",
    "group.custom_policy.returns=idle",
    "group.termination_policies=['Custom']",
    "group.new_instances_protected_from_scale_in=true",
    "group.suspended_processes=['AZRebalance']",
    "group.suspended_processes=['Terminate']",
    "group.suspended_processes=['ScaleIn','HealthCheck']",
    "group.mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity=50",
    "group.capacity_rebalance=true",
    "group.max_instance_lifetime=1d",
    "group.default_instance_warmup=3m",
    "group.instance_lifecycle_policy.retention_triggers.terminate_hook_abandon=retain",
    "group.multi_az_policy=BALANCE",
    "group.multi_az_policy=COST_OPTIMIZED",
    "group.spot_instance_remedy=true",
    "group.scaling_policy=forcerelease",
    "scaling_policies.cpu={ policy_type = 'TargetTrackingScaling', metric = 'ASGAverageCPUUtilization', target_value = 60 }",
    "scheduled_actions.night={ recurrence = '40 * * * *', desired_capacity = 1 }",
    "faults=[{ do = 'spot-interruption', every = '3h' }]",
    "faults=[{ do = 'impair-instance', every = '3h' }]",
    "faults=[{ do = 'fail-app', every = '3h', lasts = '4m' }]",
];

const ACTIONS: &[(&str, &str)] = &[
    ("set-desired-capacity", "desired_capacity = 1"),
    ("set-desired-capacity", "desired_capacity = 2"),
    ("set-desired-capacity", "desired_capacity = 8"),
    ("update-auto-scaling-group", "availability_zones = ['c']"),
    ("update-auto-scaling-group", "min_size = 0, max_size = 1, desired_capacity = 0"),
    ("terminate-instance-in-auto-scaling-group", "instance_id = TARGET, should_decrement_desired_capacity = false"),
    ("terminate-instance-in-auto-scaling-group", "instance_id = TARGET, should_decrement_desired_capacity = true"),
    ("set-instance-health", "instance_id = TARGET, health_status = 'Unhealthy'"),
    ("enter-standby", "instance_ids = [TARGET], should_decrement_desired_capacity = false"),
    ("detach-instances", "instance_ids = [TARGET], should_decrement_desired_capacity = false"),
    ("remove-instances", "instance_ids = [TARGET]"),
    ("remove-instances", "instance_ids = [TARGET], lifecycle_hook_context.disable_lifecycle_hook = true"),
    ("rebalance-instances", ""),
    ("start-instance-refresh", ""),
    (
        "start-instance-refresh",
        "preferences = { min_healthy_percentage = 0, scale_in_protected_instances = 'Refresh' }",
    ),
    ("delete-auto-scaling-group", "force_delete = true"),
    ("delete-lifecycle-hook", "lifecycle_hook_name = 'drain'"),
    ("resume-processes", ""),
    ("terminate-instances", "instance_ids = [TARGET]"),
    ("crash-instance", "instance_id = TARGET"),
    ("impair-instance", "instance_id = TARGET"),
    ("fail-app", "instance_id = TARGET"),
    ("spot-interruption", "instance_id = TARGET"),
    ("rebalance-recommendation", "instance_id = TARGET"),
    ("zone-outage", "zone = 'a', lasts = '10m'"),
];

const ECS_SETTINGS: &[&str] = &[
    "timing.preset=instant",
    "timing.startup=6m",
    "group.availability_zones=['a','b','c']",
    "group.max_instance_lifetime=1d",
    "group.mixed_instances_policy.instances_distribution.on_demand_percentage_above_base_capacity=50",
    "group.capacity_rebalance=true",
    "ecs.registered_resources.cpu=1024",
    "ecs.registered_resources.cpu=2048",
    "ecs.enable_spot_instance_draining=true",
    "ecs.services.logs={ scheduling_strategy = 'DAEMON' }",
    "scheduled_actions.night={ recurrence = '40 0 * * *', desired_capacity = 2 }",
    "lifecycle_hooks.logs={ transition = 'terminating', heartbeat_timeout = 200, handler.completes_after = 30 }",
    "workloads.jobs={ kind = 'jobs', rate = '4/h', service_time = '8m' }",
    "workloads.web={ kind = 'requests', served_by = 'api', rate = '6/m', service_time = 40, slots = 50 }",
];

const ECS_DRAINERS: &[&str] = &[
    "ecs.capacity_provider={}",
    "ecs.capacity_provider.managed_scaling={}",
    "ecs.capacity_provider.managed_scaling={ target_capacity = 80, maximum_scaling_step_size = 1 }",
    "ecs.capacity_provider={ managed_scaling = {}, managed_termination_protection = 'ENABLED' }",
    "ecs.capacity_provider={ managed_scaling = {}, managed_draining = 'DISABLED' }",
    "lifecycle_hooks.drain={ transition = 'terminating', heartbeat_timeout = 300, handler.completes_after = 'drained' }",
    "lifecycle_hooks.drain={ transition = 'terminating', handler.completes_after = 'drained' }",
    "lifecycle_hooks.drain={ transition = 'terminating', handler.completes_after = 'no-running-tasks' }",
];

const ECS_ACTIONS: &[(&str, &str)] = &[
    ("set-desired-capacity", "desired_capacity = 2"),
    ("set-desired-capacity", "desired_capacity = 6"),
    ("terminate-instance-in-auto-scaling-group", "instance_id = 'i-1', should_decrement_desired_capacity = true"),
    ("set-instance-health", "instance_id = 'random', health_status = 'Unhealthy'"),
    ("start-instance-refresh", ""),
    (
        "start-instance-refresh",
        "preferences = { min_healthy_percentage = 50, scale_in_protected_instances = 'Refresh' }",
    ),
    ("update-container-instances-state", "instance_ids = ['i-2'], status = 'DRAINING'"),
    ("update-service", "service = 'api', desired_count = 1"),
    ("update-service", "service = 'api', desired_count = 9"),
    ("spot-interruption", "instance_id = 'random'"),
];

/// An ECS cluster in which no machine crashes, so that a setting is to blame for each task that is killed. Its actions come
/// early, since no instance joins after `duration`.
pub fn random_cluster(number: u64) -> Case {
    let mut pick = Choices(Seed::new(18).numbered(number).stream());
    let (size, most) = (pick.of(&["2", "3", "4"]), pick.of(&["4", "12"]));
    let mut case =
        scenario(&format!("duration = '6h'\ngroup = {{ min_size = 1, max_size = {most}, desired_capacity = {size} }}"));
    let mut add =
        |change: &dyn Fn(&Case) -> Case| case = Some(change(&case)).filter(Case::is_valid).unwrap_or(case.clone());
    for name in ["api", pick.seldom(2, &["worker"])].into_iter().filter(|it| !it.is_empty()) {
        let keys = [
            pick.of(&["desired_count = 1", "desired_count = 2", "desired_count = 4"]),
            pick.of(&[", cpu = 256", ", cpu = 512", ", cpu = 1024"]),
            pick.of(&[
                "",
                ", deregistration_delay = 10",
                ", deregistration_delay = 60",
                ", deregistration_delay = 300",
            ]),
            pick.seldom(3, &[", stops_after = 5", ", stops_after = { uniform = [1, 40] }", ", ready_after = '4m'"]),
            pick.seldom(4, &[", launch_type = 'EC2'", ", placement_constraints = [{ type = 'distinctInstance' }]"]),
            pick.seldom(
                3,
                &[
                    ", deployment_configuration.maximum_percent = 100",
                    ", deployment_configuration.maximum_percent = 150",
                    ", deployment_configuration = { minimum_healthy_percent = 50, maximum_percent = 100 }",
                ],
            ),
        ];
        add(&|case| case.set(&format!("ecs.services.{name}={{ {} }}", keys.concat())));
    }
    for setting in [ECS_DRAINERS, ECS_SETTINGS, ECS_SETTINGS, ECS_SETTINGS, ECS_SETTINGS].map(|all| pick.of(all)) {
        add(&|case| case.set(setting));
    }
    for at in [600, 700, 3000] {
        let (command, keys) = ECS_ACTIONS[pick.0.below(ECS_ACTIONS.len())];
        if pick.0.below(3) > 0 {
            add(&|case| case.act(at, command, keys));
        }
    }
    case
}

const ROLLOUT_SETTINGS: &[&str] = &[
    "timing.preset=instant",
    "timing.startup={ uniform = ['1m', '6m'] }",
    "group.availability_zones=['a','b','c']",
    "group.new_instances_protected_from_scale_in=true",
    "group.warm_pool_configuration={}",
    "group.warm_pool_configuration={ max_group_prepared_capacity = 5, instance_reuse_policy.reuse_on_scale_in = true }",
    "group.warm_pool_configuration={ min_size = 1, max_group_prepared_capacity = 0, pool_state = 'Hibernated' }",
    "versions=[{ name = 'web:2', startup = '7m' }]",
    "versions=[{ name = 'web:2', app_fails = true }]",
    "load_balancer={ deregistration_delay = 30 }",
    "workloads.jobs={ kind = 'jobs', rate = '12/h', service_time = '8m' }",
    "workloads.jobs={ kind = 'jobs', rate = '30/h', service_time = 90, worker.protects_while_busy = true }",
    "scaler={}",
    "scaler={ scale_in = false }",
    "scaling_policies.cpu={ policy_type = 'TargetTrackingScaling', metric = 'ASGAverageCPUUtilization', target_value = 60 }",
    "lifecycle_hooks.boot={ transition = 'launching', handler = { completes_after = '3m', warm_completes_after = 20 } }",
    "lifecycle_hooks.drain={ transition = 'terminating', handler.completes_after = 'idle' }",
];

/// A stack update, with any of a pool, a version that differs and something that scales.
pub fn random_update(number: u64) -> Case {
    let mut pick = Choices(Seed::new(19).numbered(number).stream());
    let mut case = group(1 + pick.0.below(6) as u32).set("timing={}").set("group.min_size=1").set("group.max_size=8");
    for _ in 0..5 {
        case = Some(case.set(pick.of(ROLLOUT_SETTINGS))).filter(Case::is_valid).unwrap_or(case);
    }
    let rolling = [
        pick.of(&["max_batch_size = 1", "max_batch_size = 4"]),
        pick.of(&["", ", min_instances_in_service = 1", ", min_instances_in_service = 4"]),
        pick.of(&["", ", wait_on_resource_signals = true"]),
        pick.of(&["", ", pause_time = '10m'"]),
    ];
    match pick.0.below(4) {
        0 => case.replacing(pick.of(&["", "creation_policy = {}", "creation_policy.resource_signal.count = 3"])),
        1 => case.terraform(pick.of(&["", "force_delete = true", "create_before_destroy = true"])),
        _ => case.rolling(&rolling.concat()),
    }
}

/// Whatever the provider does not accept is left out.
pub fn random_scenario(number: u64) -> Case {
    let mut pick = Choices(Seed::new(15).numbered(number).stream());
    let (provider, size) = (pick.of(&["aws", "aws", "alibaba"]), pick.of(&["1", "2", "3", "4", "8", "20"]));
    let group = format!("group = {{ min_size = 1, max_size = 24, desired_capacity = {size} }}");
    let mut case = scenario(&format!("provider = '{provider}'\nduration = '2h'\n{group}"));
    let mut add =
        |change: &dyn Fn(&Case) -> Case| case = Some(change(&case)).filter(Case::is_valid).unwrap_or(case.clone());
    for _ in 0..4 {
        let setting = pick.of(SETTINGS);
        add(&|case| case.set(setting));
    }
    for kind in [pick.of(&["jobs", "jobs", "requests", "connections"]), pick.seldom(4, &["jobs", "requests"])] {
        let source = pick.of(&[
            "rate = '3/h'",
            "rate = '1/m'",
            "rate = '6/m'",
            "rate = [[0, '1/h'], ['20m', '4/m']]",
            "arrivals = [590, 595, 1190, 1500]",
        ]);
        let worker = pick.seldom(
            3,
            &[
                "worker.protects_while_busy = true,",
                "worker.terminates_when_idle_for = 300,",
                "worker = { protects_while_busy = true, protection_delay = 10 },",
            ],
        );
        let worker = if kind == "jobs" { worker } else { "" };
        let keys =
            format!("{worker} service_time = {}, slots = {}, {source}", pick.of(LENGTHS), pick.of(&["1", "4", "50"]));
        if !kind.is_empty() {
            add(&|case| case.work(kind, &keys));
        }
    }
    let (kind, delay) = (pick.of(&["", "application", "network", "classic"]), pick.of(&["0", "30", "300", "3600"]));
    add(&|case| case.set(&format!("load_balancer={{ type = '{kind}', deregistration_delay = {delay} }}")));
    for name in
        [pick.of(&["drain", "drain", "drain", ""]), pick.seldom(6, &["logs"])].into_iter().filter(|it| !it.is_empty())
    {
        let handler = [
            pick.of(&[
                "completes_after = 'idle'",
                "completes_after = 'idle'",
                "completes_after = 'idle'",
                "completes_after = 200",
            ]),
            pick.seldom(2, &[", heartbeat_every = 20", ", heartbeat_every = 400"]),
            pick.seldom(
                4,
                &[", starts_on = ['terminating']", ", starts_on = ['wait', 'spot-notice']", ", runs_on = 'outside'"],
            ),
            pick.seldom(
                4,
                &[
                    ", gives_up_after = 900",
                    ", result = 'ABANDON'",
                    ", closes_over = 80",
                    ", concurrency = 1",
                    ", miss_probability = 0.03",
                    ", only_market = 'spot'",
                ],
            ),
        ];
        let keys = format!(
            "heartbeat_timeout = {}, handler = {{ {} }}",
            pick.of(&["60", "600", "3600", "7200"]),
            handler.concat()
        );
        add(&|case| case.hook(name, "terminating", &keys));
    }
    for at in [600, 1200, 1300, 4000] {
        let (command, keys) = ACTIONS[pick.0.below(ACTIONS.len())];
        let keys = keys.replace("TARGET", pick.of(&["'i-1'", "'i-2'", "'busy'", "'random'", "'idle'"]));
        if pick.0.below(3) > 0 {
            add(&|case| case.act(at, command, &keys));
        }
    }
    case
}
