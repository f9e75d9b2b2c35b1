//! Joins ECS to the group: its capacity provider, the services that have tasks on it, and where those run.

mod caveats;
mod layout;
mod membership;
mod provider;
mod services;
mod share;
mod targets;
mod tasks;

use asgsim_scenario::*;

use self::layout::Layout;
use self::membership::Membership;
use self::provider::Managed;
use self::services::Context;
use self::targets::Targets;
use crate::Error;
use crate::description::{Description, Group, Source};
use crate::ecs::Records;
use crate::ecs::agent::{Agent, SPOT_DRAINING, STOP_TIMEOUT, UserData};
use crate::missing::MissingParts;
use crate::notes::{Notes, some_of};
use crate::plan::Step;

/// Gives `file` its `[ecs]` table if it needs one, and returns the actions that drain instances at the start.
///
/// It takes the hook and the policy that ECS put on the group out of `file` and `description`.
pub(super) fn join(
    description: &mut Description,
    group: &Group,
    file: &mut ScenarioFile,
    notes: &mut Notes,
) -> Result<Vec<Step>, Error> {
    let mut records = std::mem::take(&mut description.ecs);
    let managed = Managed::find(&mut records, description, group, file, notes)?;
    let (agent, layout) = (agent_of(&records.user_data, &group.settings), Layout::new(&records, &file.instances));
    let membership = Membership::new(&records, managed.as_ref(), agent, &layout);
    let is_plain = managed.is_none() && layout.ours.is_empty();
    if is_plain && !has_tasks(&records, agent, &layout, notes) {
        return Ok(Vec::new());
    }

    let mut ecs = Ecs::default();
    ecs.enable_spot_instance_draining = agent.and_then(|agent| agent.drains_spot).unwrap_or(false);
    ecs.capacity_provider = managed.map(|managed| managed.table);
    let targets = Targets::new(description, &records, group);
    let context = Context { records: &records, membership: &membership, layout: &layout, targets: &targets, agent };
    let drafts = services::drafts(&context, &ecs, notes)?;
    if is_plain && drafts.is_empty() {
        return Ok(Vec::new());
    }
    if targets.uses_loose_attributes() {
        notes.withdraw(super::balancer::ATTRIBUTES_PASSED_OVER);
    }
    ecs.registered_resources = layout.registered_resources(file, notes);
    let lacking = services::list(drafts, &mut ecs, file, notes);
    layout.note_what_is_left(&records, &ecs, file, notes);
    note_agent(agent, &ecs, notes);
    if group.source == Source::AwsCli {
        let has_template = matches!(group.settings.launch_template, Some(Some(_)));
        find_missing_parts(&records, description, has_template && agent.is_none() && !ecs.services.is_empty());
        lacking.into_iter().for_each(|(part, command)| description.missing.add(part, command));
    }
    file.ecs = Some(ecs);
    Ok(layout.drains(&file.instances, notes))
}

/// Whether a group that has neither a capacity provider nor a container instance may still run the files' services.
fn has_tasks(records: &Records, agent: Option<&Agent>, layout: &Layout<'_>, notes: &mut Notes) -> bool {
    let joins_a_cluster = |agent: &Agent| agent.cluster.is_some();
    let mut agents = records.user_data.iter().filter_map(|user_data| user_data.agent.as_ref());
    if records.services.is_empty() {
        if agent.is_some_and(joins_a_cluster) {
            notes.add(
                "The group's instances join an ECS cluster, but the files have none of its services, so no task holds \
                 up a drain. Import the output of `aws ecs describe-services` too.",
            );
        }
        false
    } else if layout.lists_instances && !records.container_instances.is_empty() {
        notes.add("Ignored the ECS services, as none of the container instances in the files is the group's.");
        false
    } else if agent.is_some_and(|agent| !agent.is_mentioned) && agents.any(joins_a_cluster) {
        notes.add("Ignored the ECS services, as the group's user data, unlike another's, joins no cluster.");
        false
    } else {
        true
    }
}

/// The agent's settings in the group's launch template or configuration, if the files show them.
fn agent_of<'r>(all: &'r [UserData], group: &GroupKeys) -> Option<&'r Agent> {
    let template = group.launch_template.as_ref().and_then(Option::as_ref);
    let name = template.map(|it| &it.name).or(group.launch_configuration.as_ref().and_then(Option::as_ref))?;
    let is_the_version = |(number, is_default)| match template.map(|template| template.version) {
        Some(Version::Number(wanted)) => number == wanted,
        Some(Version::Default) => is_default,
        Some(Version::Latest) | None => true,
    };
    let named = all.iter().filter(|user_data| user_data.names.iter().any(|it| it == name.as_str()));
    named.filter(|it| it.version.is_none_or(is_the_version)).max_by_key(|it| it.version)?.agent.as_ref()
}

fn note_agent(agent: Option<&Agent>, ecs: &Ecs, notes: &mut Notes) {
    match agent {
        _ if ecs.services.is_empty() => {}
        None => notes.add(format!(
            "The files do not show the group's user data, so the ECS agent is taken to have its defaults. If it sets \
             {} or {}, set each service's stop_timeout or ecs.enable_spot_instance_draining.",
            STOP_TIMEOUT[0], SPOT_DRAINING[0]
        )),
        Some(Agent { unreadable, .. }) if !unreadable.is_empty() => notes.add(format!(
            "The user data gives these settings of the ECS agent a value that is unresolved or not valid, so they take \
             their defaults: {}.",
            some_of(unreadable)
        )),
        Some(_) => {}
    }
}

fn find_missing_parts(
    records: &Records,
    Description { missing, empty_lists, .. }: &mut Description,
    lacks_user_data: bool,
) {
    let lists = [
        ("ECS services", "services", "services --cluster CLUSTER --services NAME...", records.services.is_empty()),
        (
            "container instances",
            "containerInstances",
            "container-instances --cluster CLUSTER --container-instances ARN...",
            records.container_instances.is_empty(),
        ),
        ("tasks", "tasks", "tasks --cluster CLUSTER --tasks ARN...", records.tasks.is_empty()),
    ];
    for (part, _, command, _) in lists.into_iter().filter(|(_, list, _, lacks)| *lacks && !empty_lists.contains(list)) {
        add_missing(missing, part, command);
    }
    if lacks_user_data {
        missing.add("user data", "aws ec2 describe-launch-template-versions --launch-template-name NAME --output json");
    }
}

fn add_missing(missing: &mut MissingParts, part: &'static str, command: &str) {
    missing.add(part, format!("aws ecs describe-{command} --output json"));
}
