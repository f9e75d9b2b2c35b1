//! A group's scaling activities among the files: whose they are, and the scenario that repeats them.

mod choose;
mod counterparts;
mod hooks;
mod moves;
mod scenario;
mod script;
mod timing;
mod warm_pool;

use asgsim_history::{Described, History, Known, Member, NoActivity, Records, Window};
use asgsim_scenario::{GroupKeys, Name, State};

pub(crate) use self::scenario::repeat;
use crate::aws::{self, commands};
use crate::description::{Description, FromFile, Group, Source};
use crate::join::{self, Joined};
use crate::notes::{Notes, some_of};
use crate::{Error, Options};

/// A history, and its group as the other files describe it, with no instances and its least and desired sizes at zero.
pub(crate) struct JoinedHistory {
    pub history: History,
    pub joined: Joined,
    pub known: Known,
    /// The group's own `min_size`.
    pub min_size: u32,
}

/// The error for files that were to hold a history.
pub(crate) fn none_in(description: &Description) -> Error {
    let contents = Some(some_of(description.contents.iter())).filter(|contents| !contents.is_empty());
    let contents = contents.map(|contents| format!(": {contents}")).unwrap_or_default();
    Error::new(format!("no scaling activities are in the files{contents}")).help(commands::SAVE_ACTIVITIES)
}

pub(crate) fn join(
    mut records: Records,
    mut description: Description,
    options: &Options,
) -> Result<JoinedHistory, Error> {
    let (name, described) = choose::group(&records, &mut description, options.group.as_deref())?;
    pass_over_unusable(&mut records, &mut description.notes);
    let is_described = described.is_some();
    let mut group = described.unwrap_or_else(|| undescribed(&name, &mut description));
    let listed = take_instances(&mut group.item, &mut description);
    let history = History::new(records, name.clone(), options.window, &listed)
        .map_err(|none| no_activity(&name, options.window, none))?;

    // The history measures the hooks as they really ran, which a simulated drain would not repeat.
    (group.item.node_group, group.item.stack_update) = (None, None);
    if description.cluster.take().is_some() {
        description.notes.add("Ignored the Kubernetes objects, as a history does not say where the pods were.");
    }
    description.is_for_history = true;
    let settings = &mut group.item.settings;
    let min_size = settings.min_size.replace(0).unwrap_or(0);
    settings.desired_capacity = Some(0);
    // The history has what the policies and schedules did, so their absence is not worth a note.
    description.empty_lists.extend([aws::POLICIES.list, aws::SCHEDULES.list]);
    let joined = join::join_to(group, description, options)?;
    let known = Known {
        group: is_described,
        hooks: !joined.missing.lacks("hooks"),
        draining: is_described && !joined.assumes_delay,
    };
    Ok(JoinedHistory { history, joined, known, min_size })
}

/// Drops the activities that could be any group's, and notes all that was passed over or taken for granted.
fn pass_over_unusable(records: &mut Records, notes: &mut Notes) {
    if !records.passed_over.is_empty() {
        notes.add(format!("Ignored what is no activity or hook notice: {}.", some_of(&records.passed_over)));
    }
    if records.lacks_status {
        notes.add(
            "Some activities have no StatusCode. Each is taken as Successful, unless its description says otherwise.",
        );
    }
    if records.groups().len() > 1 && records.activities.iter().any(|activity| activity.group.is_none()) {
        notes.add("Ignored activities with no AutoScalingGroupName, as the files hold several groups.");
        records.activities.retain(|activity| activity.group.is_some());
    }
}

fn undescribed(name: &Name, description: &mut Description) -> FromFile<Group> {
    description.missing.add("settings", commands::describe_group(name));
    let settings = GroupKeys { name: Some(name.clone()), max_size: Some(0), ..GroupKeys::default() };
    let item = Group::new(name.clone(), Source::AwsCli, settings);
    FromFile { file: "the history".into(), address: name.to_string(), item, notes: Notes::default() }
}

/// The instances that the group is described with are those of a later time, so they only add facts to the history's.
fn take_instances(group: &mut Group, description: &mut Description) -> Described {
    let (instances, machines) = (group.instances.take().unwrap_or_default(), std::mem::take(&mut description.machines));
    let types = group.settings.mixed_instances_policy.iter().flatten().flat_map(|mixed| &mixed.launch_template);
    let types = types.flat_map(|template| template.overrides.iter().flatten()).map(|it| it.weighted_capacity);
    let is_weighted = types.chain(instances.iter().map(|keys| keys.weighted_capacity)).any(|weight| weight > Some(1));
    let members = instances.into_iter().filter_map(|keys| {
        let state = keys.state.unwrap_or(State::InService);
        let in_standby = matches!(state, State::Standby | State::EnteringStandby);
        (in_standby || state.is_in_service() || state.is_pending()).then(|| Member {
            launched: machines.get(&keys.id).and_then(|machine| machine.launch_time).map(|date| date.0),
            id: keys.id,
            zone: keys.zone,
            in_standby,
            protected: keys.protected,
        })
    });
    Described { instances: members.collect(), is_weighted }
}

fn no_activity(group: &Name, window: Window, NoActivity { recorded }: NoActivity) -> Error {
    let Some((first, last)) = recorded else {
        return Error::new("the files hold no scaling activity")
            .help("AWS keeps activities for six weeks, and gives a deleted group's only with --include-deleted-groups")
            .help("check the command's --region and --profile, and the group's name");
    };
    let bounds = [("at or after", window.since), ("at or before", window.until)];
    let bounds: Vec<_> = bounds.into_iter().filter_map(|(side, date)| Some(format!("{side} {}", date?))).collect();
    Error::new(format!("no activity of group {group} began {}", bounds.join(" and ")))
        .help(format!("its activities began from {first:.0} to {last:.0}; a date with no offset is UTC"))
}
