//! The calls by which a deployment replaces the group's instances.

use std::mem;

use asgsim_scenario::aws_api::Refresh;
use asgsim_scenario::{
    Action, Command, ConfiguredCapacity, DesiredConfiguration, GroupKeys, HookKeys, LaunchTemplate, Name,
    RefreshStrategy, Scenario, ScenarioFile, Span, Time, Transition, UpdateMethod, UpdateStack, Version,
};

use crate::declared::NO_DESIRED_CAPACITY;
use crate::description::{Group, OldGroup, Source, StackUpdate};
use crate::notes::{Notes, some_of};
use crate::{Actions, refresh_size, stack_update};

pub(crate) struct Rollout {
    /// What the calls are, for the comment above them.
    pub about: &'static str,
    /// The last one starts a refresh or updates the stack.
    pub commands: Vec<Command>,
}

impl Rollout {
    pub fn stack_update(&self) -> Option<&UpdateStack> {
        if let Some(Command::UpdateStack(update)) = self.commands.last() { Some(update) } else { None }
    }

    /// Why it would be refused in a group of this `max_size`, if it would.
    pub fn refusal(&self, max_size: u32) -> Option<String> {
        let UpdateMethod::Rolling(rolling) = self.stack_update()?.method() else { return None };
        rolling.refusal(max_size)
    }

    pub fn noun(&self) -> &'static str {
        if self.stack_update().is_some() { "stack update" } else { "instance refresh" }
    }

    /// About the longest that it can take.
    pub fn length(&self, scenario: &Scenario) -> Span {
        self.stack_update().map_or_else(|| self.refresh(scenario).length(), |it| stack_update::length(it, scenario))
    }

    /// The least capacity that it keeps in a group of this size.
    pub fn floor(&self, scenario: &Scenario, desired: u32) -> u32 {
        match self.stack_update() {
            Some(update) => stack_update::floor(update, &scenario.group, desired),
            None => self.refresh(scenario).band(desired).0,
        }
    }

    fn refresh<'a>(&'a self, scenario: &'a Scenario) -> refresh_size::Refresh<'a> {
        let Some(Command::StartInstanceRefresh { preferences, .. }) = self.commands.last() else {
            unreachable!("a rollout that updates no stack ends by starting its refresh")
        };
        refresh_size::Refresh { scenario, preferences }
    }
}

/// What a deployment would call, if it replaces instances. Where a plan replaces the group, `file` becomes the old one.
pub(super) fn of(group: &Group, actions: Actions, file: &mut ScenarioFile, notes: &mut Notes) -> Option<Rollout> {
    let rollout = match group.stack_update.clone() {
        _ if actions == Actions::AfterRollout => return None,
        None => return refresh(group, actions == Actions::Rollout, file, notes),
        Some(StackUpdate { keys, old_group: None }) => next_stack(keys, group),
        Some(StackUpdate { keys, old_group: Some(old) })
            if keys.terraform.is_none() && old.has_source_of(&file.group) =>
        {
            return None;
        }
        Some(StackUpdate { keys, old_group: Some(old) }) => replacement(keys, old, group, file, notes),
    };
    if let Some(why) = validation_problems(&rollout, file) {
        notes.add_gap(format!("The stack update is left out, as a deployment would refuse it: {why}."));
        return None;
    }
    if let Some(why) = file.group.max_size.and_then(|max_size| rollout.refusal(max_size)) {
        notes.add(format!("A deployment would refuse the stack update, and so does a run: {why}."));
    }
    Some(rollout)
}

/// What would keep `file` from loading, if it had the rollout's commands as its actions.
fn validation_problems(rollout: &Rollout, file: &ScenarioFile) -> Option<String> {
    let actions = rollout.commands.iter().map(|command| Action::new(Time::ZERO, command.clone())).collect();
    Some(some_of(ScenarioFile { actions, ..file.clone() }.check().err()?.problems()))
}

/// CloudFormation's update to the next version of what the group launches from.
fn next_stack(keys: UpdateStack, group: &Group) -> Rollout {
    let template = group.settings.launch_template.clone().flatten();
    let configuration = group.settings.launch_configuration.clone().flatten();
    let update = UpdateStack {
        launch_template: template.map(|it| next_version(&it, group.source)),
        launch_configuration: configuration.and_then(|name| format!("{name}-2").parse().ok()),
        ..keys
    };
    Rollout {
        about: "Deploy a new version under the template's UpdatePolicy. To try a slow or a broken one, describe it under \
                [[versions]]. Or try something else.",
        commands: vec![Command::UpdateStack(update.into())],
    }
}

/// Terraform's change of the `old` group into the one in `file`, in place or by replacing it.
fn replacement(
    mut update: UpdateStack,
    old: OldGroup,
    group: &Group,
    file: &mut ScenarioFile,
    notes: &mut Notes,
) -> Rollout {
    let keys = &mut file.group;
    if let Some(new) = start_from_old_source(&old, keys) {
        (update.launch_template, update.launch_configuration) = new;
    }
    if update.terraform.is_none() {
        notes.add(
            "The plan changes what the group launches, so the scenario starts with the old version, in the pool too.",
        );
        return Rollout {
            about: "Change the version, as applying the plan does.",
            commands: vec![Command::UpdateStack(update.into())],
        };
    }
    notes.add("The plan replaces the group, so the scenario starts with the old one's size and version.");
    if let (Some(desired), Some(min_size), Some(max_size)) = (old.desired_capacity, keys.min_size, keys.max_size) {
        notes.withdraw(NO_DESIRED_CAPACITY);
        keys.desired_capacity = Some(desired);
        if !(min_size..=max_size).contains(&desired) {
            notes.add(format!(
                "The old group's {desired} instances are outside the new bounds of {min_size} and {max_size}, so the \
                 scenario's are widened to hold them."
            ));
            (keys.min_size, keys.max_size) = (Some(min_size.min(desired)), Some(max_size.max(desired)));
            let configured = update.configured_capacity.and_then(|capacity| capacity.0);
            update.configured_capacity = Some(ConfiguredCapacity(Some(configured.unwrap_or(min_size))));
        }
    }

    let is_absent = |hook: &&HookKeys| match hook.transition {
        Some(Transition::Launching) => group.initial_hooks.iter().all(|initial| initial.name != hook.name),
        _ => !old.hooks.contains(&hook.name),
    };
    let absent: Vec<_> = file.lifecycle_hooks.iter().filter(is_absent).map(|hook| hook.name.clone()).collect();
    if !absent.is_empty() {
        notes.add(format!(
            "These hooks miss the replacement, so an action deletes each first: {}. Terraform destroys a hook resource \
             before the old group, and creates it after the new one. Only an initial_lifecycle_hook of the old group \
             holds its instances as they leave, and only one of the new group holds its first launches.",
            some_of(&absent)
        ));
    }
    let deletions = absent.into_iter().map(|lifecycle_hook_name| Command::DeleteLifecycleHook { lifecycle_hook_name });
    Rollout {
        about: "Replace the group, as applying the plan does.",
        commands: deletions.chain([Command::UpdateStack(update.into())]).collect(),
    }
}

/// Has the group start with what the `old` one launches from. Gives its own template and configuration, if they differ.
fn start_from_old_source(old: &OldGroup, keys: &mut GroupKeys) -> Option<(Option<LaunchTemplate>, Option<Name>)> {
    (!old.has_source_of(keys)).then(|| {
        let template = mem::replace(&mut keys.launch_template, old.launch_template.clone().map(Some));
        let configuration = mem::replace(&mut keys.launch_configuration, old.launch_configuration.clone().map(Some));
        (template.flatten(), configuration.flatten())
    })
}

fn next_version(template: &LaunchTemplate, source: Source) -> LaunchTemplate {
    let version = match template.version {
        Version::Number(number) => Version::Number(number.saturating_add(1)),
        // Terraform starts no refresh when `$Latest` or `$Default` moves, so the version is kept.
        kept if source == Source::Terraform => kept,
        _ => Version::Number(2),
    };
    LaunchTemplate { version, ..template.clone() }
}

/// The instance refresh that deploying the next version of the group's template starts, if it starts one.
///
/// If it `is_run`, and a plan starts it by changing what the group launches, `file` gets the old version.
fn refresh(group: &Group, is_run: bool, file: &mut ScenarioFile, notes: &mut Notes) -> Option<Rollout> {
    let Refresh { preferences, .. } = group.refresh.clone()?;
    let old = group.before_planned_rollout.as_ref();
    if !is_run {
        let starter = if old.is_some() { "The plan" } else { "A deployment" };
        notes.add(format!(
            "{starter} starts an instance refresh (instance_refresh or UpdatePolicy). Pass --rollout to simulate it. \
             An imported scenario has it at the end, commented out."
        ));
    }
    let planned = old.filter(|_| is_run).and_then(|old| start_from_old_source(old, &mut file.group));
    let current = group.settings.launch_template.clone().flatten();
    let following = current.as_ref().map(|template| next_version(template, group.source));
    let is_changed = planned.is_some() || following != current;
    let (next, configuration) = planned.unwrap_or((following, None));
    let (about, has_desired_configuration) = match (group.source, preferences.auto_rollback) {
        (Source::Terraform, true) => (
            "The instance refresh that a deployment starts. Terraform updates the group first, so the rollback goes \
             back to the new version, not to the old one.",
            true,
        ),
        (source, _) => {
            ("The instance refresh that a deployment starts.", source != Source::Terraform && next.is_some())
        }
    };
    let update = (group.source == Source::Terraform && is_changed).then(|| {
        let (launch_template, launch_configuration) = (next.clone().map(Some), configuration.map(Some));
        Command::UpdateAutoScalingGroup(
            GroupKeys { launch_template, launch_configuration, ..GroupKeys::default() }.into(),
        )
    });
    let desired = DesiredConfiguration { launch_template: next, mixed_instances_policy: None };
    let refresh = Command::StartInstanceRefresh {
        strategy: RefreshStrategy::Rolling,
        desired_configuration: has_desired_configuration.then(|| desired.into()),
        preferences: preferences.into(),
    };
    Some(Rollout { about, commands: update.into_iter().chain([refresh]).collect() })
}
