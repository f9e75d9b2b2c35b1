//! Which actions the explorer may add, and a plausible use of each at a given moment.

use asgsim_scenario::{
    AnyApp, Command, ContainerInstanceStatus, DesiredConfiguration, Drain, Group, GroupKeys, Health, Hook, HookContext,
    HookResult, InstanceId, LaunchSource, LaunchTemplate, Market, MultiAzPolicy, Name, Process, Provider,
    ProviderRules, PutHook, RefreshStrategy, RemovePolicy, Scenario, Span, State, Target, UpdateStack, Version,
};

use super::intent::Intent;
use super::snapshot::Snapshot;

/// These do harm in any group, since they kill a machine, shrink an app or take away the very safeguard under test.
const ONLY_ON_REQUEST: [&str; 9] = [
    "crash-instance",
    "spot-interruption",
    "zone-outage",
    "terminate-instances",
    "delete-auto-scaling-group",
    "put-lifecycle-hook",
    "delete-lifecycle-hook",
    "scale",
    "update-service",
];

/// The names of the actions that may be added.
pub(super) fn allowed(scenario: &Scenario) -> Vec<&'static str> {
    if let Some(listed) = &scenario.explore.actions {
        return listed.iter().map(|name| name.as_str()).collect();
    }
    let by_default = |name: &&str| match *name {
        "complete-lifecycle-action" | "record-lifecycle-action-heartbeat" => {
            scenario.lifecycle_hooks.iter().any(|hook| may_answer(scenario, hook))
        }
        "rebalance-recommendation" => scenario.group.capacity_rebalance,
        other => !ONLY_ON_REQUEST.contains(&other),
    };
    suitable(scenario).filter(by_default).collect()
}

/// The names of the actions that the provider has, and that the scenario has something for.
pub(super) fn suitable(scenario: &Scenario) -> impl Iterator<Item = &'static str> {
    Command::NAMES.iter().copied().filter(|name| missing_requirement(scenario, name).is_none())
}

/// What an action needs that the scenario does not have.
pub(super) fn missing_requirement(scenario: &Scenario, name: &str) -> Option<&'static str> {
    let in_any_version = |test: fn(&Group) -> bool| scenario.groups().iter().any(test);
    let has_spot = || {
        scenario.instances.iter().any(|instance| instance.market == Market::Spot)
            || in_any_version(|group| group.purchase_split().is_some_and(|(_, on_demand)| on_demand < 100))
    };
    let is_aws = scenario.provider == Provider::Aws;
    Some(match name {
        "start-instance-refresh"
        | "cancel-instance-refresh"
        | "rollback-instance-refresh"
        | "update-stack"
        | "impair-instance"
        | "rebalance-recommendation"
            if !is_aws =>
        {
            "an AWS group"
        }
        "remove-instances" | "rebalance-instances" | "disable-scaling-group" | "enable-scaling-group" if is_aws => {
            "an Alibaba group"
        }
        "complete-lifecycle-action"
        | "record-lifecycle-action-heartbeat"
        | "put-lifecycle-hook"
        | "delete-lifecycle-hook"
            if scenario.lifecycle_hooks.is_empty() =>
        {
            "a lifecycle hook"
        }
        "drain" | "cordon" | "uncordon" if scenario.kubernetes.is_none() => "a Kubernetes cluster",
        "scale" if scenario.kubernetes.is_none() || !scenario.apps().any(|app| app.kind().is_scalable()) => {
            "a Deployment or a StatefulSet"
        }
        "update-container-instances-state" if scenario.ecs.is_none() => "an ECS cluster",
        "update-service" if scenario.ecs.is_none() || scenario.apps().all(AnyApp::is_daemon) => {
            "an ECS service that is no daemon"
        }
        "update-nodegroup-version" if scenario.kubernetes.as_ref().is_none_or(|it| it.managed_node_group.is_none()) => {
            "a managed node group"
        }
        // A policy of the explorer's own invention would say nothing about the user's stack.
        "update-stack" if scenario.stack_updates().next().is_none() => "an update-stack action to take the policy from",
        "execute-policy" if scenario.scaling_policies.is_empty() => "a scaling policy",
        "fail-app" if scenario.load_balancer.is_none() => "a load balancer",
        "spot-interruption" | "rebalance-recommendation" if !has_spot() => "a Spot instance",
        "rollback-instance-refresh" if !in_any_version(|group| group.launch_template.is_some()) => "a launch template",
        "rebalance-instances"
            if !in_any_version(|group| group.multi_az_policy == MultiAzPolicy::Balance || group.az_balance) =>
        {
            "a policy that balances zones"
        }
        _ => return None,
    })
}

/// Whether a call may be added on this hook's waits. Unless the user lists the actions, a handler's are left to it.
pub(super) fn may_answer(scenario: &Scenario, hook: &Hook) -> bool {
    let is_served = hook.handler.is_some() || scenario.orchestrator().is_some_and(|it| it.completes(hook));
    scenario.explore.actions.is_some() || !is_served
}

/// An intent, and all that is known of the moment on which it falls.
pub(super) struct ActionContext<'a> {
    pub scenario: &'a Scenario,
    pub snapshot: Snapshot,
    pub intent: &'a Intent,
    /// The instance that the moment is about.
    pub focus: Option<&'a InstanceId>,
}

impl ActionContext<'_> {
    /// The action of this name, if one makes sense at this moment.
    pub fn command(&self, name: &str) -> Option<Command> {
        let calls = [Self::on_group, Self::on_instance, Self::on_hook, Self::on_cluster, Self::fault];
        calls.iter().find_map(|call| call(self, name)).filter(|command| command.check(self.scenario.provider).is_ok())
    }

    fn on_group(&self, name: &str) -> Option<Command> {
        let (Intent { subject, amount, flag, .. }, snapshot) = (*self.intent, &self.snapshot);
        let process = |suspended: bool| {
            let listed = self.scenario.explore.scaling_processes.as_deref();
            // With this one suspended no new instance ever gets traffic, which breaks any group behind a balancer.
            let is_allowed = |process: &Process| listed.is_some() || *process != Process::AddToLoadBalancer;
            let allowed = listed.unwrap_or(self.scenario.provider.rules().processes).iter().copied().filter(is_allowed);
            let fit = allowed.filter(|process| snapshot.group().suspended_processes.contains(process) == suspended);
            subject.among(fit).map(|process| vec![process])
        };
        Some(match name {
            "set-desired-capacity" => {
                let desired_capacity = self.another_capacity(snapshot.group().min_size, snapshot.group().max_size)?;
                Command::SetDesiredCapacity { desired_capacity, honor_cooldown: false }
            }
            "update-auto-scaling-group" => Command::UpdateAutoScalingGroup(Box::new(self.update()?)),
            "suspend-processes" => Command::SuspendProcesses { scaling_processes: process(false)? },
            "resume-processes" => Command::ResumeProcesses { scaling_processes: process(true)? },
            "execute-policy" => {
                let policy = subject.among(&self.scenario.scaling_policies)?;
                // Only a step policy takes a breach, and a call that does not suit its policy is refused and left out.
                let breach = amount.of(101) as f64 - 50.0;
                Command::ExecutePolicy {
                    policy_name: policy.name.clone(),
                    honor_cooldown: false,
                    metric_value: flag.then_some(50.0 + breach),
                    breach_threshold: flag.then_some(50.0),
                }
            }
            "start-instance-refresh" if snapshot.rollout.is_none() => Command::StartInstanceRefresh {
                strategy: RefreshStrategy::default(),
                desired_configuration: self.next_template().filter(|_| flag).map(|template| {
                    Box::new(DesiredConfiguration { launch_template: Some(template), mixed_instances_policy: None })
                }),
                preferences: Box::default(),
            },
            "cancel-instance-refresh" if snapshot.is_refreshing() => {
                Command::CancelInstanceRefresh { wait_for_transitioning_instances: None }
            }
            "rollback-instance-refresh" if snapshot.is_refreshing() => Command::RollbackInstanceRefresh {},
            "update-stack" if snapshot.rollout.is_none() => Command::UpdateStack(Box::new(UpdateStack {
                launch_template: self.next_template(),
                launch_configuration: None,
                ..subject.among(self.scenario.stack_updates())?.clone()
            })),
            "rebalance-instances" if snapshot.group().balances_zones => Command::RebalanceInstances {},
            "disable-scaling-group" => Command::DisableScalingGroup {},
            "enable-scaling-group" => Command::EnableScalingGroup {},
            "delete-auto-scaling-group" => Command::DeleteAutoScalingGroup { force_delete: true },
            _ => return None,
        })
    }

    /// A capacity within these bounds and the user's, other than the desired one.
    fn another_capacity(&self, min: u32, max: u32) -> Option<u32> {
        let (range, now) = (self.scenario.explore.desired_capacity.within(min, max), self.snapshot.desired);
        let (low, high) = (*range.start(), *range.end());
        let step = |distance: u32| self.intent.amount.up_to(distance.into()) as u32;
        let down = (low < now).then(|| now - step(now - low));
        let up = (high > now).then(|| now + step(high - now));
        let moved = if self.intent.flag { up.or(down) } else { down.or(up) };
        moved.filter(|_| !range.is_empty()).map(|capacity| capacity.clamp(low, high))
    }

    /// A new bound within the scenario's own, a new template, or one of its zones taken away or given back.
    fn update(&self) -> Option<GroupKeys> {
        let (first, now, none) = (&self.scenario.group, self.snapshot.group(), GroupKeys::default);
        let bound = self.another_capacity(first.min_size, first.max_size).map(|size| {
            let (min_size, max_size) =
                if size > self.snapshot.desired { (Some(size), None) } else { (None, Some(size)) };
            GroupKeys { min_size, max_size, ..none() }
        });
        let template = self.next_template().map(|next| GroupKeys { launch_template: Some(Some(next)), ..none() });
        let zones = self.intent.amount.among(&first.availability_zones).and_then(|zone| {
            let mut zones = now.availability_zones.clone();
            match zones.iter().position(|other| other == zone) {
                Some(index) => _ = zones.remove(index),
                None => zones.push(zone.clone()),
            }
            (!zones.is_empty()).then(|| GroupKeys { availability_zones: Some(zones), ..none() })
        });
        self.intent.subject.among([bound, template, zones].into_iter().flatten())
    }

    fn next_template(&self) -> Option<LaunchTemplate> {
        let Some(LaunchSource::Template(template)) = &self.snapshot.group().launches_from else { return None };
        let Version::Number(version) = template.version else { return None };
        Some(LaunchTemplate { name: template.name.clone(), version: Version::Number(version.checked_add(1)?) })
    }

    fn on_instance(&self, name: &str) -> Option<Command> {
        let (flag, serving) = (self.intent.flag, || self.target(State::is_in_service));
        Some(match name {
            "set-instance-protection" => {
                let id = self.instance(|state, _| state.is_in_service() || state == State::Standby)?;
                let protected_from_scale_in = !self.snapshot.fleet.get(&id)?.protected;
                Command::SetInstanceProtection { instance_ids: vec![id.into()], protected_from_scale_in }
            }
            "enter-standby" => Command::EnterStandby {
                instance_ids: vec![serving()?],
                should_decrement_desired_capacity: (self.scenario.provider == Provider::Aws).then(|| self.decrements()),
            },
            "exit-standby" => Command::ExitStandby { instance_ids: vec![self.target(|it| it == State::Standby)?] },
            "detach-instances" => Command::DetachInstances {
                instance_ids: vec![serving()?],
                should_decrement_desired_capacity: Some(self.decrements()),
                lifecycle_hook: false,
            },
            "attach-instances" if self.snapshot.desired < self.snapshot.group().max_size => Command::AttachInstances {
                instance_ids: vec![self.instance(|it, _| it == State::Detached)?],
                entrusted: false,
                lifecycle_hook: false,
            },
            "remove-instances" => Command::RemoveInstances {
                instance_ids: vec![serving()?],
                decrease_desired_capacity: Some(self.decrements()),
                remove_policy: RemovePolicy::default(),
                lifecycle_hook_context: HookContext::default(),
            },
            "set-instance-health" => Command::SetInstanceHealth {
                instance_id: serving()?,
                health_status: if flag && self.focus.is_some() { Health::Healthy } else { Health::Unhealthy },
                should_respect_grace_period: None,
            },
            "terminate-instance-in-auto-scaling-group" => Command::TerminateInstanceInAutoScalingGroup {
                instance_id: self.target(|state| !state.is_gone() && !state.without_pool().is_leaving())?,
                should_decrement_desired_capacity: Some(self.decrements()),
            },
            _ => return None,
        })
    }

    fn on_cluster(&self, name: &str) -> Option<Command> {
        let Intent { subject, amount, flag, .. } = *self.intent;
        self.scenario.orchestrator().filter(|_| missing_requirement(self.scenario, name).is_none())?;
        let resized = || {
            let app = subject.among(self.scenario.apps().filter(|app| app.kind().is_scalable()))?;
            Some((app.name().clone(), amount.of(2 * u64::from(app.starting_replicas()) + 2) as u32))
        };
        let node = |is_cordoned: bool| {
            let nodes = self.snapshot.nodes.iter().filter(|(_, cordoned)| **cordoned == is_cordoned);
            self.choose(nodes.map(|(id, _)| (id, ()))).map(|(id, ())| Target::Id(id.clone()))
        };
        Some(match name {
            "drain" => Command::Drain(Drain::of(node(false)?).into()),
            "cordon" => Command::Cordon { instance_id: node(false)? },
            "uncordon" => Command::Uncordon { instance_id: node(true)? },
            "scale" => resized().map(|(app, replicas)| Command::Scale { app, replicas })?,
            "update-service" => {
                resized().map(|(service, desired_count)| Command::UpdateService { service, desired_count })?
            }
            "update-container-instances-state" => {
                let activated = node(true).filter(|_| flag).map(|id| (id, ContainerInstanceStatus::Active));
                let (id, status) = activated.or_else(|| Some((node(false)?, ContainerInstanceStatus::Draining)))?;
                Command::UpdateContainerInstancesState { instance_ids: vec![id], status }
            }
            "update-nodegroup-version" if self.snapshot.rollout.is_none() => Command::UpdateNodegroupVersion {
                launch_template: self.next_template(),
                force: false,
                update_config: None,
            },
            _ => return None,
        })
    }

    fn decrements(&self) -> bool {
        self.intent.flag && self.snapshot.desired > self.snapshot.group().min_size
    }

    fn on_hook(&self, name: &str) -> Option<Command> {
        let (Intent { subject, amount, .. }, rules) = (*self.intent, self.scenario.provider.rules());
        let hook = || subject.among(&self.scenario.lifecycle_hooks);
        let result = || amount.among(rules.results.iter().copied()).unwrap_or(HookResult::Continue);
        Some(match name {
            "complete-lifecycle-action" => {
                let (instance_id, lifecycle_hook_name) = self.wait()?;
                Command::CompleteLifecycleAction {
                    lifecycle_hook_name,
                    instance_id,
                    lifecycle_action_token: None,
                    lifecycle_action_result: Some(result()),
                }
            }
            "record-lifecycle-action-heartbeat" => {
                let (instance_id, lifecycle_hook_name) = self.wait()?;
                Command::RecordLifecycleActionHeartbeat {
                    lifecycle_hook_name,
                    instance_id,
                    lifecycle_action_token: None,
                    heartbeat_timeout: None,
                }
            }
            "put-lifecycle-hook" => {
                let (hook, step) = (hook()?, ProviderRules::SHORTEST_HEARTBEAT_TIMEOUT);
                let steps = amount.up_to(rules.longest_heartbeat_timeout.as_secs() / step.as_secs());
                Command::PutLifecycleHook(Box::new(PutHook {
                    lifecycle_hook_name: hook.name.clone(),
                    lifecycle_transition: None,
                    heartbeat_timeout: Some(step * steps),
                    default_result: None,
                    notification_metadata: None,
                    notification_target_arn: None,
                    role_arn: None,
                    handler: None,
                }))
            }
            "delete-lifecycle-hook" => Command::DeleteLifecycleHook { lifecycle_hook_name: hook()?.name.clone() },
            _ => return None,
        })
    }

    fn wait(&self) -> Option<(Option<Target>, Name)> {
        let is_barred = |name: &Name| {
            self.scenario.lifecycle_hooks.iter().any(|hook| hook.name == *name && !may_answer(self.scenario, hook))
        };
        let open = self.snapshot.waits.iter().filter(|(_, hook)| !is_barred(hook));
        let (id, hook) = self.choose(open.map(|(id, hook)| (id, hook)))?;
        Some((Some(id.clone().into()), hook.clone()))
    }

    fn fault(&self, name: &str) -> Option<Command> {
        let member = || self.target(|state| !state.is_gone());
        let spot = || self.instance(|state, market| !state.is_gone() && market == Market::Spot).map(Target::Id);
        let longest = self.scenario.explore.longest_fault;
        let lasts = (Span::MINUTE * self.intent.amount.up_to(longest.as_secs().div_ceil(60))).min(longest);
        Some(match name {
            "terminate-instances" => {
                Command::TerminateInstances { instance_ids: vec![member()?], skip_os_shutdown: false }
            }
            "crash-instance" => Command::CrashInstance { instance_id: member()? },
            "fail-app" => Command::FailApp { instance_id: member()?, lasts: Some(lasts) },
            "impair-instance" => Command::ImpairInstance { instance_id: member()?, lasts: Some(lasts) },
            "spot-interruption" => Command::SpotInterruption { instance_id: spot()? },
            "rebalance-recommendation" => Command::RebalanceRecommendation {
                instance_id: spot()?,
                // A notice kills the machine, so one follows only where the scenario's own faults say so.
                notice_after: self.scenario.faults.iter().find_map(|fault| fault.notice_after.clone()),
            },
            "zone-outage" => Command::ZoneOutage {
                zone: self.intent.subject.among(&self.snapshot.group().availability_zones)?.clone(),
                lasts,
            },
            _ => return None,
        })
    }

    fn target(&self, fits: impl Fn(State) -> bool) -> Option<Target> {
        self.instance(|state, _| fits(state)).map(Target::Id)
    }

    fn instance(&self, fits: impl Fn(State, Market) -> bool) -> Option<InstanceId> {
        let fit = self.snapshot.fleet.iter().filter(|(_, member, ())| fits(member.state, member.market));
        self.choose(fit.map(|(id, ..)| (id, ()))).map(|(id, _)| id.clone())
    }

    /// One of some things that are each about an instance, which must be one that the user lets be named.
    fn choose<'i, T: Copy>(&self, fit: impl Iterator<Item = (&'i InstanceId, T)>) -> Option<(&'i InstanceId, T)> {
        let listed = self.scenario.explore.instance_ids.as_ref();
        let fit: Vec<_> = fit.filter(|(id, _)| listed.is_none_or(|listed| listed.contains(id))).collect();
        let in_focus = fit.iter().copied().find(|(id, _)| self.intent.aimed && Some(*id) == self.focus);
        in_focus.or_else(|| self.intent.subject.among(fit))
    }
}
