//! Chooses the group, and joins to it what the other files say.

mod balancer;
pub(crate) mod choose;
mod ecs;
mod forecasts;
mod kubernetes;
mod markets;
mod owner_options;
mod owners;
pub(crate) mod rollout;
mod room;
mod scaling;
mod warm_pool;

use std::collections::{BTreeMap, BTreeSet};

use asgsim_scenario::{
    Command, Date, GroupKeys, HookKeys, HookResult, InstanceId, InstanceKeys, Name, Scenario, ScenarioFile, State, Time,
};
use jiff::{RoundMode, Timestamp, TimestampRound, Unit};

use self::rollout::Rollout;
use crate::aws::{self, commands};
use crate::description::{Description, FromFile, Group, GroupPart, MachineState, Source};
use crate::missing::MissingParts;
use crate::notes::{Notes, some_of};
use crate::plan::Step;
use crate::{Actions, Deployment, Error, Options, alibaba, unused};

/// One group, whole and valid.
pub(crate) struct Joined {
    /// The group's address, or else its name.
    pub label: Name,
    /// The keys to write, without actions.
    pub file: ScenarioFile,
    /// The same with its defaults filled in, and with the group's real sizes.
    pub scenario: Scenario,
    /// Actions at the start, for facts that no key can state.
    pub opening: Vec<Step>,
    /// Instances that are in service though their machine is not running.
    pub dead: BTreeSet<InstanceId>,
    /// How a deployment replaces the instances.
    pub rollout: Option<Rollout>,
    /// Whether the files are a plan that starts that rollout, or the update of its managed node group.
    pub is_rollout_planned: bool,
    pub actions: Actions,
    /// Whether a deployment forces the update of its managed node group.
    pub forces_updates: bool,
    /// Whether it starts with a forecast, and not at the time of the import.
    pub starts_with_forecast: bool,
    /// Whether the deregistration delay is only assumed.
    pub assumes_delay: bool,
    pub notes: Notes,
    pub missing: MissingParts,
}

impl Joined {
    pub fn deployment(&self) -> Option<Deployment> {
        let is_node_group = self.scenario.kubernetes.as_ref().is_some_and(|it| it.managed_node_group.is_some());
        (self.rollout.is_some() || is_node_group).then_some(Deployment { is_planned: self.is_rollout_planned })
    }

    /// Whether a rollout among the actions is what the files or the user call for, and not a mere sample.
    pub fn is_rollout_meant(&self) -> bool {
        self.is_rollout_planned || self.actions == Actions::Rollout
    }
}

pub(crate) fn join(mut description: Description, options: &Options) -> Result<Joined, Error> {
    let chosen = choose::group(&mut description, options.group.as_deref())?;
    join_to(chosen, description, options)
}

pub(crate) fn join_to(
    mut chosen: FromFile<Group>,
    mut description: Description,
    options: &Options,
) -> Result<Joined, Error> {
    owners::resolve(&mut description, &mut chosen, &options.owners)?;
    let cluster = description.cluster.take();
    cluster.iter().for_each(|cluster| kubernetes::adopt_instances(cluster, &mut chosen));
    let FromFile { file: origin, item: mut group, notes: own, .. } = chosen;
    name_watched_alarms(&mut group, &description);
    let mut notes = std::mem::take(&mut description.truncated);
    notes.append(std::mem::take(&mut description.notes));
    notes.append(own);
    find_missing_parts(&mut description, &group);
    markets::apply_spot_source(&mut group.settings, &description.spot_sources, &mut notes);
    if group.source == Source::AlibabaCli {
        group.instances = members(&mut description, &group, &mut notes)?;
        alibaba::assume_zones(&mut group, &mut notes);
    }
    warm_pool::join(&mut description, &mut group, &mut notes)?;
    let is_listed = group.instances.is_some();
    let lifecycle_hooks = hooks(&mut description, &group, &mut notes)?;
    let (load_balancer, is_delay_given) = balancer::join(&mut description, &group, &mut notes).unzip();
    let mut file = ScenarioFile {
        provider: group.source.provider(),
        group: group.settings.clone(),
        instances: group.instances.clone().unwrap_or_default(),
        lifecycle_hooks,
        load_balancer,
        ..ScenarioFile::default()
    };
    let has_pods = cluster.is_some() || group.node_group.is_some();
    let drains = match ecs_obstacle(&description, &group, has_pods) {
        None => ecs::join(&mut description, &group, &mut file, &mut notes)?,
        Some(why) => {
            if !description.ecs.is_empty() {
                notes.add(format!("Ignored what the files say of ECS, as {why}."));
            }
            Vec::new()
        }
    };
    scaling::join(&mut description, &group, &mut file, &mut notes)?;
    unused::note(&description.unused, &group, file.ecs.is_some(), &mut notes);
    let down = match group.source {
        Source::AwsCli | Source::Terraform | Source::CloudFormation => {
            machines(&mut description, &mut file, &group.name, &mut notes)
        }
        Source::AlibabaCli => BTreeMap::new(),
    };
    markets::infer_distribution(&mut file, group.source, &mut notes);
    let latest_launch = file.instances.iter().filter_map(|keys| keys.launch_time).max();
    let present = start(options.now, latest_launch.map_or(Timestamp::UNIX_EPOCH, |latest| latest.0));
    file.start = (latest_launch.is_some() || !file.scheduled_actions.is_empty()).then_some(present);
    let starts_with_forecast = !description.is_for_history && forecasts::cover_start(&mut file, present, &mut notes);
    let cordons = kubernetes::join(cluster.as_ref(), &group, &mut file, &mut notes)?;
    warm_pool::fit(&mut file, &mut notes);
    let rollout = rollout::of(&group, options.actions, &mut file, &mut notes);
    let replaces_group = group.stack_update.as_ref().is_some_and(|update| update.old_group.is_some());
    let scenario = checked(&file, &format!("{origin}: group {}", group.name))?;
    if !description.is_for_history {
        warm_pool::note_assumptions(&file, &scenario.group, &mut notes);
    }

    let mut opening: Vec<_> = down.iter().map(|(id, machine_state)| machine_down(id, *machine_state)).collect();
    opening.extend(cordons.into_iter().chain(drains));
    if file.instances.is_empty() && scenario.group.desired_capacity > 0 {
        if is_listed {
            opening.push(start_empty(&mut file.group, &mut notes));
        } else {
            notes.add(
                "The files list no instances, so the scenario starts with placeholder instances: i-1, i-2 and so on.",
            );
        }
    }
    let missing = description.missing;
    missing.note().into_iter().for_each(|note| notes.add(note));
    Ok(Joined {
        label: group.label().clone(),
        is_rollout_planned: group.before_planned_rollout.is_some() || replaces_group && rollout.is_some(),
        actions: options.actions,
        file,
        scenario,
        opening,
        dead: down.into_keys().collect(),
        rollout,
        starts_with_forecast,
        forces_updates: group.node_group.is_some_and(|node_group| node_group.forces_updates),
        assumes_delay: is_delay_given == Some(false),
        notes,
        missing,
    })
}

/// Why the scenario can have no `[ecs]` table, if it cannot.
fn ecs_obstacle(description: &Description, group: &Group, has_pods: bool) -> Option<&'static str> {
    let obstacles = [
        (description.is_for_history, "a history does not say where the tasks were"),
        (has_pods, "the group's instances are taken to be Kubernetes nodes"),
        (group.source == Source::AlibabaCli, "the group is not on AWS"),
    ];
    obstacles.into_iter().find_map(|(holds, why)| holds.then_some(why))
}

pub(crate) fn checked(file: &ScenarioFile, what: &str) -> Result<Scenario, Error> {
    file.check().map_err(|invalid| {
        let error = Error::new(format!("{what} cannot be simulated as described"));
        invalid.problems().fold(error, |error, problem| error.help(problem.to_string()))
    })
}

/// Records the parts that the files say nothing about. A CLI has a separate command for each, so the group may still
/// have them.
fn find_missing_parts(description: &mut Description, group: &Group) {
    let parts = [
        ("hooks", aws::HOOKS.list, "lifecycle-hooks", choose::has_part(&description.hooks, group)),
        ("policies", aws::POLICIES.list, "policies", choose::has_part(&description.policies, group)),
        ("schedules", aws::SCHEDULES.list, "scheduled-actions", choose::has_part(&description.schedules, group)),
    ];
    for (part, list, command, is_listed) in parts {
        match group.source {
            _ if is_listed || description.empty_lists.contains(list) => {}
            Source::AwsCli => description.missing.add(part, commands::describe(command, &group.name)),
            Source::AlibabaCli if list == aws::HOOKS.list => {
                description.missing.add(part, alibaba::describe(list, group))
            }
            Source::AlibabaCli | Source::Terraform | Source::CloudFormation => {}
        }
    }
}

/// A template refers to an alarm by its address, and a scenario by its name.
fn name_watched_alarms(group: &mut Group, description: &Description) {
    for name in group.refresh.iter_mut().flat_map(|refresh| &mut refresh.preferences.alarm_specification.alarms) {
        if let Some(alarm) = description.alarms.iter().find(|alarm| alarm.address == name.as_str()) {
            name.clone_from(&alarm.item.name);
        }
    }
}

/// The group's hooks, in order of name. One that is declared apart is put after the group is created, and so changes an
/// initial hook of the same name.
fn hooks(description: &mut Description, group: &Group, notes: &mut Notes) -> Result<Vec<HookKeys>, Error> {
    let mut hooks: BTreeMap<_, _> = group.initial_hooks.iter().map(|keys| (keys.name.clone(), keys.clone())).collect();
    for GroupPart { name, part: mut keys, .. } in
        choose::parts(&mut description.hooks, group, ("hook", "hooks"), notes)?
    {
        if let Some(initial) = hooks.get(&name) {
            keys.heartbeat_timeout = keys.heartbeat_timeout.or(initial.heartbeat_timeout);
            keys.default_result = keys.default_result.or(initial.default_result);
        }
        hooks.insert(name, keys);
    }
    let mut hooks: Vec<_> = hooks.into_values().filter(|keys| keys.transition.is_some()).collect();
    match group.source {
        // It decides what a timeout leads to, so it is written even where the files leave it to AWS.
        Source::AwsCli | Source::Terraform | Source::CloudFormation => {
            hooks.iter_mut().for_each(|keys| _ = keys.default_result.get_or_insert(HookResult::Abandon));
        }
        Source::AlibabaCli => {}
    }
    Ok(hooks)
}

fn members(
    description: &mut Description,
    group: &Group,
    notes: &mut Notes,
) -> Result<Option<Vec<InstanceKeys>>, Error> {
    let members = choose::parts(&mut description.members, group, ("instance", "instances"), notes)?;
    if members.is_empty() && !description.empty_lists.contains(alibaba::INSTANCES) {
        description.missing.add("instances", alibaba::describe(alibaba::INSTANCES, group));
        return Ok(None);
    }
    Ok(Some(members.into_iter().filter_map(|member| member.part).collect()))
}

/// Gives the instances their launch times and markets, and returns those in service whose machine is down.
fn machines(
    Description { machines, missing, .. }: &mut Description,
    file: &mut ScenarioFile,
    group: &Name,
    notes: &mut Notes,
) -> BTreeMap<InstanceId, MachineState> {
    markets::infer_instance_markets(file, &machines.keys().cloned().collect(), notes);
    let mut down = BTreeMap::new();
    for keys in &mut file.instances {
        let Some(machine) = machines.remove(&keys.id) else { continue };
        (keys.launch_time, keys.market) = (machine.launch_time, machine.market);
        keys.instance_type = keys.instance_type.take().or(machine.instance_type);
        notes.append(machine.notes);
        if machine.state != MachineState::Running && keys.state.is_none_or(State::is_in_service) {
            down.insert(keys.id.clone(), machine.state);
        }
    }
    if !machines.is_empty() {
        notes.add(format!("Ignored EC2 instances that are not in the group: {}.", some_of(machines.keys())));
    }
    if !down.is_empty() {
        notes.add(format!(
            "In service for the group, but stopped or terminated for EC2: {}. An action at 0s takes each machine down.",
            some_of(down.keys())
        ));
    }
    let ageless: Vec<_> =
        file.instances.iter().filter(|keys| keys.launch_time.is_none()).map(|keys| &keys.id).collect();
    if !ageless.is_empty() {
        missing.add("launch times (so ages tie)", commands::describe_machines(group));
        if ageless.len() < file.instances.len() {
            notes.add(format!("The files give no launch time for {}, so their ages tie.", some_of(ageless)));
        }
    }
    down
}

/// The present, in whole minutes, but never before a launch: the clocks may disagree.
fn start(now: Timestamp, latest_launch: Timestamp) -> Date {
    let whole =
        |time: Timestamp, mode| time.round(TimestampRound::new().smallest(Unit::Minute).mode(mode)).unwrap_or(time);
    Date(whole(now, RoundMode::Floor).max(whole(latest_launch, RoundMode::Ceil)))
}

fn machine_down(id: &InstanceId, machine_state: MachineState) -> Step {
    let target = id.clone().into();
    let (state, command) = match machine_state {
        MachineState::Terminated => {
            ("terminated", Command::TerminateInstances { instance_ids: vec![target], skip_os_shutdown: false })
        }
        _ => ("stopped", Command::CrashInstance { instance_id: target }),
    };
    Step::new(Time::ZERO, format!("EC2 lists this machine as {state}; the group has yet to act on that."), command)
}

/// A scenario that lists no instances starts with stand-ins, so a group that truly has none must start at size zero.
fn start_empty(group: &mut GroupKeys, notes: &mut Notes) -> Step {
    notes.add(
        "The group wants instances but has none. To start as empty, the scenario has min_size and desired_capacity \
         at 0, and an action at 0s gives them their real values.",
    );
    let real = GroupKeys {
        min_size: group.min_size.replace(0),
        desired_capacity: group.desired_capacity.replace(0),
        ..GroupKeys::default()
    };
    Step::new(Time::ZERO, "The group's real sizes.", Command::UpdateAutoScalingGroup(Box::new(real)))
}

/// A name that needs no quotes in `--set` or in `[expect]`, and has room for a number.
fn as_key(name: &str) -> String {
    let bare = name.chars().map(|c| if c.is_alphanumeric() || c == '_' { c } else { '-' });
    bare.take(asgsim_scenario::limits::NAME_CHARS - 10).collect()
}
