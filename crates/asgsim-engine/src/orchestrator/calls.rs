//! The calls that the cluster's controllers make to the group. A call on a wait that has ended is left out.

use asgsim_scenario::{Command, GroupKeys, HookResult, Name, Target};

use super::View;
use crate::act::Act;
use crate::cluster::Cluster;
use crate::cx::Cx;
use crate::event::{Drainer, EventKind, HandlerPhase};
use crate::keys::{HookKey, Key};
use crate::order::Caller;

fn wait(view: View<'_>, key: Key, hook: HookKey) -> Option<(Name, Option<Target>)> {
    let instance = &view.fleet[key];
    Some((instance.wait_for(hook)?.hook.name.clone(), Some(instance.id.clone().into())))
}

pub(crate) fn complete(cluster: &mut Cluster, view: View<'_>, key: Key, hook: HookKey) {
    let Some((lifecycle_hook_name, instance_id)) = wait(view, key, hook) else { return };
    let command = Command::CompleteLifecycleAction {
        lifecycle_hook_name,
        instance_id,
        lifecycle_action_token: None,
        lifecycle_action_result: Some(HookResult::Continue),
    };
    cluster.act(Act::Call(Some(key), command, Caller::Handler));
}

pub(crate) fn heartbeat(cluster: &mut Cluster, view: View<'_>, key: Key, hook: HookKey) {
    let Some((lifecycle_hook_name, instance_id)) = wait(view, key, hook) else { return };
    let command = Command::RecordLifecycleActionHeartbeat {
        lifecycle_hook_name,
        instance_id,
        lifecycle_action_token: None,
        heartbeat_timeout: None,
    };
    cluster.act(Act::Call(Some(key), command, Caller::Handler));
}

pub(crate) fn announce(cx: &mut Cx, view: View<'_>, key: Key, hook: HookKey, phase: HandlerPhase) {
    if let Some((hook, _)) = wait(view, key, hook) {
        cx.emit(EventKind::Handler { instance: view.fleet[key].id.clone(), hook, phase });
    }
}

pub(crate) fn terminate(cluster: &mut Cluster, view: View<'_>, key: Key, by: Drainer, decrements: bool) {
    let command = Command::TerminateInstanceInAutoScalingGroup {
        instance_id: view.fleet[key].id.clone().into(),
        should_decrement_desired_capacity: Some(decrements),
    };
    cluster.act(Act::Call(Some(key), command, Caller::Controller(by)));
}

pub(crate) fn set_desired_capacity(cluster: &mut Cluster, by: Drainer, desired_capacity: u32) {
    let command = Command::SetDesiredCapacity { desired_capacity, honor_cooldown: false };
    cluster.act(Act::Call(None, command, Caller::Controller(by)));
}

pub(crate) fn update_group(cluster: &mut Cluster, by: Drainer, keys: GroupKeys) {
    cluster.act(Act::Call(None, Command::UpdateAutoScalingGroup(Box::new(keys)), Caller::Controller(by)));
}
