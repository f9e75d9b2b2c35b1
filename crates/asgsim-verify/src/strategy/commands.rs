//! Calls to the provider, and faults.

use asgsim_scenario::{Choice, Command, Health, HookContext, Name, Provider, PutHook, RemovePolicy, Span, Target};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::fleet::instance_id;
use super::{HOOK_NAMES, LARGEST, POLICY_NAME, ZONES, group, hooks, named, refresh, timing};

/// Any command that is well formed for the provider. Whether the group will take it is left to chance.
pub fn command(provider: Provider) -> impl Strategy<Value = Command> {
    let own = if provider == Provider::Aws {
        prop_oneof![3 => refresh::start(), 1 => refresh::stop()].boxed()
    } else {
        of_alibaba()
    };
    prop_oneof![8 => on_group(provider), 7 => on_instances(provider), 4 => on_hooks(provider), 4 => on_machines(provider), 2 => own]
}

fn of_alibaba() -> BoxedStrategy<Command> {
    let context = (proptest::bool::weighted(0.2), vec(named(&HOOK_NAMES), 0..=1));
    let remove = |(
        instance_ids,
        decrease_desired_capacity,
        remove_policy,
        (disable_lifecycle_hook, ignored_lifecycle_hook_ids),
    )| {
        let lifecycle_hook_context = HookContext { disable_lifecycle_hook, ignored_lifecycle_hook_ids };
        Command::RemoveInstances { instance_ids, decrease_desired_capacity, remove_policy, lifecycle_hook_context }
    };
    prop_oneof![
        4 => (targets(), any::<Option<bool>>(), select(RemovePolicy::ALL), context).prop_map(remove),
        4 => Just(Command::RebalanceInstances {}),
        1 => Just(Command::DisableScalingGroup {}),
        2 => Just(Command::EnableScalingGroup {}),
    ]
    .boxed()
}

fn on_group(provider: Provider) -> BoxedStrategy<Command> {
    let processes = || group::processes(provider);
    let honors = || proptest::bool::weighted(0.2).prop_map(move |honors| honors && provider == Provider::Aws);
    prop_oneof![
        20 => (0..=LARGEST, honors()).prop_map(|(desired_capacity, honor_cooldown)| Command::SetDesiredCapacity { desired_capacity, honor_cooldown }),
        8 => group::update(provider).prop_map(|keys| Command::UpdateAutoScalingGroup(Box::new(keys))),
        5 => processes().prop_map(|scaling_processes| Command::SuspendProcesses { scaling_processes }),
        6 => processes().prop_map(|scaling_processes| Command::ResumeProcesses { scaling_processes }),
        2 => proptest::bool::weighted(0.8).prop_map(|force_delete| Command::DeleteAutoScalingGroup { force_delete }),
        2 => honors().prop_map(|honor_cooldown| Command::ExecutePolicy {
            policy_name: POLICY_NAME.into(),
            honor_cooldown,
            metric_value: None,
            breach_threshold: None,
        }),
    ]
    .boxed()
}

pub(super) fn on_instances(provider: Provider) -> BoxedStrategy<Command> {
    let protect = |(instance_ids, protected_from_scale_in)| Command::SetInstanceProtection {
        instance_ids,
        protected_from_scale_in,
    };
    let stand_by = move |(instance_ids, decrement)| Command::EnterStandby {
        instance_ids,
        should_decrement_desired_capacity: (provider == Provider::Aws).then_some(decrement),
    };
    let is_alibaba = provider == Provider::Alibaba;
    let detach = move |(instance_ids, decrement, hooked)| Command::DetachInstances {
        instance_ids,
        lifecycle_hook: hooked && is_alibaba,
        should_decrement_desired_capacity: Some(decrement),
    };
    let attach = move |(instance_ids, [entrusted, hooked]): (_, [bool; 2])| Command::AttachInstances {
        instance_ids,
        entrusted: entrusted && is_alibaba,
        lifecycle_hook: hooked && is_alibaba,
    };
    let terminate = |(instance_id, decrement)| Command::TerminateInstanceInAutoScalingGroup {
        instance_id,
        should_decrement_desired_capacity: Some(decrement),
    };
    let mark = |(instance_id, health_status, should_respect_grace_period)| Command::SetInstanceHealth {
        instance_id,
        health_status,
        should_respect_grace_period,
    };
    prop_oneof![
        (targets(), any::<bool>()).prop_map(protect),
        (targets(), any::<bool>()).prop_map(stand_by),
        instance_id().prop_map(|id| Command::ExitStandby { instance_ids: vec![id.into()] }),
        (targets(), any::<bool>(), any::<bool>()).prop_map(detach),
        (vec(instance_id(), 1..=2), any::<[bool; 2]>()).prop_map(attach),
        (target(), any::<bool>()).prop_map(terminate),
        (target(), select(Health::ALL), any::<Option<bool>>()).prop_map(mark),
    ]
    .boxed()
}

pub(super) fn on_hooks(provider: Provider) -> BoxedStrategy<Command> {
    let name = || named::<Name>(&HOOK_NAMES);
    let complete = (name(), instance_id(), hooks::result(provider)).prop_map(|(name, id, result)| {
        Command::CompleteLifecycleAction {
            lifecycle_hook_name: name,
            instance_id: Some(id.into()),
            lifecycle_action_token: None,
            lifecycle_action_result: Some(result),
        }
    });
    let timeout = option::of(select(&[30, 60]).prop_map(Span::from_secs));
    let heartbeat =
        (name(), instance_id(), timeout).prop_map(move |(name, id, timeout)| Command::RecordLifecycleActionHeartbeat {
            lifecycle_hook_name: name,
            instance_id: Some(id.into()),
            lifecycle_action_token: None,
            heartbeat_timeout: timeout.filter(|_| provider == Provider::Alibaba),
        });
    let put = (name(), hooks::hook(provider)).prop_map(|(name, hook)| {
        Command::PutLifecycleHook(Box::new(PutHook {
            lifecycle_hook_name: name,
            lifecycle_transition: hook.transition,
            heartbeat_timeout: hook.heartbeat_timeout,
            default_result: hook.default_result,
            notification_metadata: None,
            notification_target_arn: None,
            role_arn: None,
            handler: hook.handler,
        }))
    });
    let delete = name().prop_map(|lifecycle_hook_name| Command::DeleteLifecycleHook { lifecycle_hook_name });
    prop_oneof![2 => complete, 2 => heartbeat, 1 => put, 1 => delete].boxed()
}

pub(super) fn on_machines(provider: Provider) -> BoxedStrategy<Command> {
    let terminate = |(instance_ids, skip_os_shutdown)| Command::TerminateInstances { instance_ids, skip_os_shutdown };
    let only_on_aws = move |instance_id, command| {
        if provider == Provider::Aws { command } else { Command::SpotInterruption { instance_id } }
    };
    let impair = move |(instance_id, lasts): (Target, _)| {
        only_on_aws(instance_id.clone(), Command::ImpairInstance { instance_id, lasts })
    };
    let recommend = move |(instance_id, notice_after): (Target, _)| {
        only_on_aws(instance_id.clone(), Command::RebalanceRecommendation { instance_id, notice_after })
    };
    prop_oneof![
        target().prop_map(|instance_id| Command::CrashInstance { instance_id }),
        (targets(), any::<bool>()).prop_map(terminate),
        target().prop_map(|instance_id| Command::SpotInterruption { instance_id }),
        (target(), option::of(timing::latency())).prop_map(recommend),
        (named(&ZONES), timing::span())
            .prop_map(|(zone, lasts)| Command::ZoneOutage { zone, lasts: lasts + Span::SECOND }),
        (target(), option::of(timing::span())).prop_map(impair),
        (target(), option::of(timing::span())).prop_map(|(instance_id, lasts)| Command::FailApp { instance_id, lasts }),
    ]
    .boxed()
}

pub(super) fn target() -> impl Strategy<Value = Target> {
    prop_oneof![2 => instance_id().prop_map(Target::Id), 1 => select(Choice::ALL).prop_map(Target::Any)]
}

fn targets() -> impl Strategy<Value = Vec<Target>> {
    prop_oneof![3 => vec(target(), 1), 1 => vec(target(), 2..=3)]
}
