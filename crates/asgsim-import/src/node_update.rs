//! The action that makes the first run of a managed node group show an update, and how long that run needs.

use asgsim_scenario::*;

use crate::join::Joined;
use crate::plan::{Plan, Step};
use crate::refresh_size::longest_timeout;

const UPDATE_AT: Time = Time::from_secs(60);
/// EKS gives new nodes 15 minutes to join and a drain as long again, and then waits for a minute.
const BATCH: Span = Span::from_secs(31 * 60);

/// Turns the plan for a first drain into one for an update, if the group is a managed node group with nodes to update.
pub(crate) fn instead_of(drain: Plan, joined: &Joined) -> Plan {
    let Joined { scenario, forces_updates, .. } = joined;
    let node_group = scenario.kubernetes.as_ref().and_then(|kubernetes| kubernetes.managed_node_group.as_ref());
    let Some(node_group) = node_group.filter(|_| drain.serving > 0) else { return drain };
    let nodes = scenario.group.desired_capacity.max(drain.serving);
    let batches = nodes.div_ceil(node_group.update_config.unavailable_of(nodes));
    // Afterwards the group shrinks back to its size, which drains the nodes that it added.
    let length = BATCH * u64::from(batches + 1) + longest_timeout(scenario, Transition::Terminating);
    let update = Command::UpdateNodegroupVersion { launch_template: None, force: *forces_updates, update_config: None };
    let plan = Plan {
        duration: length.ceil_to(Span::MINUTE * 30).max(drain.duration).min(limits::DURATION),
        why: "Long enough for an update in which each launch and drain takes all the time that EKS allows.".into(),
        left: nodes,
        steps: vec![Step::new(UPDATE_AT, "Replace every node, as an upgrade does. Or try something else.", update)],
        ..drain
    };
    if joined.is_rollout_meant() { plan.with_rollout_named() } else { plan }
}
