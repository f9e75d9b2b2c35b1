//! Turns a group's settings and its history into the scenario that repeats the history.

use std::collections::BTreeMap;

use asgsim_history::{Effect, Fleet, History, Settings, Status};
use asgsim_scenario::*;

use super::script::{self, Script};
use super::{JoinedHistory, timing, warm_pool};
use crate::join::{Joined, checked};
use crate::notes::Notes;
use crate::plan::{Plan, Purpose};
use crate::{Error, Repeated};

/// How long the run goes on after the history, so that its last launch can serve.
const MARGIN: Span = Span::from_secs(600);

pub(crate) fn repeat(recorded: JoinedHistory) -> Result<(Joined, Plan, Repeated), Error> {
    let JoinedHistory { history, mut joined, known, min_size } = recorded;
    let (file, what) = (&mut joined.file, format!("the history of group {}", history.group));
    if history.time(history.end).elapsed() > limits::DURATION {
        let dates = format!("from {} to {}", history.start, history.end);
        return Err(Error::new(format!("{what} runs {dates}, which is past the limit of ten years"))
            .help("narrow it with --since and --until"));
    }
    // The note on missing files is followed by their commands, so it stays last.
    let (missing, mut notes) = (joined.missing.note(), Notes::default());
    joined.notes.iter().filter(|note| Some(*note) != missing.as_ref()).for_each(|note| notes.add(note));

    if !known.hooks {
        add_notified_hooks(&history, file, &mut notes);
    }
    let has_abandoned = history.with_effect(Effect::Launch).any(|(_, launch)| launch.status == Status::Cancelled);
    if has_abandoned && !file.lifecycle_hooks.iter().any(|hook| hook.transition == Some(Transition::Launching)) {
        add_hook(&"abandons-launches".into(), Transition::Launching, file);
    }
    let settings = Settings { scenario: checked(file, &what)?, known };
    leave_to_the_history(file, &settings.scenario.group, &mut notes);
    warm_pool::note(&history, &mut notes);
    let scripted_hook = settings.longest_hook(Transition::Launching).filter(|_| has_abandoned);
    timing::measure(&history, &settings, scripted_hook, file, &mut notes);
    let zones = zones(&history, &settings);
    file.instances = starting_fleet(&history, &zones, &mut notes);
    let Script { steps, least_desired: least, most_desired: most } =
        script::write(&history, &settings, &file.instances, scripted_hook.map(|hook| &hook.name), timing::pace(file));
    if steps.iter().any(|step| matches!(step.action.command, Command::SpotInterruption { .. })) {
        make_spot(file, &mut notes);
    }
    let serving = history.fleet.capacity();
    let group = &mut file.group;
    (group.min_size, group.desired_capacity) = (Some(min_size.min(least)), Some(serving));
    (group.max_size, group.availability_zones) = (group.max_size.max(Some(most)), Some(zones));
    file.start = Some(Date(history.start));
    let last = steps.last().map_or(Time::ZERO, |step| step.action.at).max(history.time(history.end));
    let duration = (last.elapsed() + MARGIN).ceil_to(Span::MINUTE);
    file.duration = Some(duration);

    joined.scenario = checked(file, &what)?;
    missing.into_iter().for_each(|note| notes.add(note));
    (joined.notes, joined.rollout) = (notes, None);
    let why =
        "As long as the history, and ten minutes more. Instances that are leaving then are followed to their end.";
    let plan = Plan {
        purpose: Purpose::History,
        duration,
        why: why.into(),
        serving,
        left: least.midpoint(most).max(1),
        steps,
    };
    let [launched, terminated] = [Effect::Launch, Effect::Terminate].map(|it| history.with_effect(it).count() as u64);
    Ok((joined, plan, Repeated { launched, terminated }))
}

/// A notice gives a hook's name and kind, though not its timeout.
fn add_notified_hooks(history: &History, file: &mut ScenarioFile, notes: &mut Notes) {
    let hooks: BTreeMap<_, _> = history.notices.iter().map(|notice| (&notice.hook, notice.transition)).collect();
    for (name, transition) in hooks {
        notes.add(format!("Hook {name} is known only from its notices, so its timeout and result are AWS's defaults."));
        add_hook(name, transition, file);
    }
}

fn add_hook(name: &Name, transition: Transition, file: &mut ScenarioFile) {
    file.lifecycle_hooks.push(HookKeys {
        name: name.clone(),
        transition: Some(transition),
        heartbeat_timeout: None,
        default_result: None,
        notification_metadata: None,
        notification_target_arn: None,
        role_arn: None,
        handler: None,
    });
}

/// Takes out whatever would make the run launch, terminate or hold back by itself. The actions have its real effects.
fn leave_to_the_history(file: &mut ScenarioFile, group: &Group, notes: &mut Notes) {
    let keys = &mut file.group;
    let policies = keys.termination_policies.iter_mut();
    policies.for_each(|policies| policies.retain(|listed| listed.policy != TerminationPolicy::Custom));
    keys.termination_policies.take_if(|policies| policies.is_empty());
    let left_out = [
        (!std::mem::take(&mut file.scaling_policies).is_empty(), "scaling policies"),
        (!std::mem::take(&mut file.scheduled_actions).is_empty(), "schedules"),
        (group.has_custom_policy(), "custom termination policy"),
        (keys.new_instances_protected_from_scale_in.take() == Some(true), "scale-in protection"),
        (keys.max_instance_lifetime.take().is_some_and(|it| !it.is_zero()), "maximum lifetime"),
        (keys.capacity_rebalance.take() == Some(true), "capacity rebalancing"),
        (keys.instance_maintenance_policy.take().is_some(), "maintenance policy"),
        (keys.warm_pool_configuration.take().is_some(), "warm pool"),
        (keys.mixed_instances_policy.take().is_some(), "mix of instances"),
        (
            keys.instance_lifecycle_policy
                .take()
                .is_some_and(|_| group.instance_lifecycle_policy != Default::default()),
            "retention",
        ),
        (!group.suspended_processes.is_empty(), "suspended processes"),
    ];
    (file.alarms, file.signals) = Default::default();
    keys.suspended_processes = Some([Process::AzRebalance].into());
    let left_out = listed(left_out.into_iter().filter_map(|(was_there, what)| was_there.then_some(what)));
    let left_out = if left_out.is_empty() { left_out } else { format!(", and the group's {left_out} left out") };
    notes.add(format!(
        "AZRebalance is suspended{left_out}, since the actions already repeat all that the group decided."
    ));
}

/// The group's zones, and any others that its history has.
fn zones(history: &History, settings: &Settings) -> Vec<Zone> {
    let described = settings.scenario.group.availability_zones.iter().filter(|_| settings.known.group);
    let named = history.fleet.named.iter().map(|member| &member.zone);
    let seen = named.chain(history.activities.iter().map(|activity| &activity.zone)).flatten();
    let zones = std::collections::BTreeSet::from_iter(described.chain(seen));
    if zones.is_empty() {
        settings.scenario.group.availability_zones.clone()
    } else {
        zones.into_iter().cloned().collect()
    }
}

/// The fleet at the start. An instance whose zone is not known goes to the emptiest.
fn starting_fleet(history: &History, zones: &[Zone], notes: &mut Notes) -> Vec<InstanceKeys> {
    let named = history.fleet.named.iter().map(|member| InstanceKeys {
        zone: member.zone.clone(),
        launch_time: member.launched.map(|launched| Date(launched.min(history.start))),
        state: member.in_standby.then_some(State::Standby),
        ..InstanceKeys::new(member.id.clone())
    });
    let mut fleet: Vec<_> =
        named.chain((0..history.fleet.unnamed).map(Fleet::stand_in).map(InstanceKeys::new)).collect();
    let mut sizes: BTreeMap<_, usize> = zones.iter().map(|zone| (zone, 0)).collect();
    for zone in fleet.iter().filter_map(|keys| keys.zone.as_ref()) {
        *sizes.get_mut(zone).expect("the zones include the fleet's") += 1;
    }
    for keys in fleet.iter_mut().filter(|keys| keys.zone.is_none()) {
        let (zone, size) = sizes.iter_mut().min_by_key(|(_, size)| **size).expect("there is a zone");
        (keys.zone, *size) = (Some((*zone).clone()), *size + 1);
    }
    if history.fleet.unnamed > 0 {
        notes.add(format!(
            "Going by an activity's Cause, the group began with {} more than the files name. The placeholder instances \
             are unnamed-1 and so on, and their ages tie.",
            history.fleet.unnamed
        ));
    }
    fleet
}

/// Only a Spot machine can be interrupted, and a history does not say which were.
fn make_spot(file: &mut ScenarioFile, notes: &mut Notes) {
    notes.add("The history has Spot interruptions, so every instance is taken as Spot, and replaced on its notice.");
    let distribution =
        InstancesDistributionKeys { on_demand_percentage_above_base_capacity: Some(0), ..Default::default() };
    let mixed = MixedInstancesPolicyKeys { instances_distribution: Some(distribution), ..Default::default() };
    (file.group.mixed_instances_policy, file.group.capacity_rebalance) = (Some(Some(mixed)), Some(true));
    file.instances.iter_mut().for_each(|keys| keys.market = Market::Spot);
}
