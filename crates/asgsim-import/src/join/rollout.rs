//! The calls by which a deployment replaces the group's instances.

use asgsim_scenario::aws_api::Refresh;
use asgsim_scenario::{Command, DesiredConfiguration, GroupKeys, LaunchTemplate, RefreshStrategy, Scenario, Version};

use crate::description::{Group, Source};
use crate::refresh_size;

pub(crate) struct Rollout {
    /// What the calls are, for the comment above them.
    pub about: &'static str,
    pub commands: Vec<Command>,
}

impl Rollout {
    /// Its refresh, of this scenario's group.
    pub fn refresh<'a>(&'a self, scenario: &'a Scenario) -> refresh_size::Refresh<'a> {
        let Some(Command::StartInstanceRefresh { preferences, .. }) = self.commands.last() else {
            unreachable!("a rollout ends by starting its refresh")
        };
        refresh_size::Refresh { scenario, preferences }
    }
}

/// What deploying the next version of the group's template would call, if that starts an instance refresh.
pub(super) fn of(group: &Group) -> Option<Rollout> {
    let Refresh { preferences, .. } = group.refresh.clone()?;
    let current = group.settings.launch_template.clone().flatten();
    let next = |template: &LaunchTemplate| match template.version {
        Version::Number(number) => {
            LaunchTemplate { version: Version::Number(number.saturating_add(1)), ..template.clone() }
        }
        // Terraform starts no refresh when `$Latest` or `$Default` moves, so the version is kept.
        _ if group.source == Source::Terraform => template.clone(),
        _ => LaunchTemplate { version: Version::Number(2), ..template.clone() },
    };
    let next = current.as_ref().map(next);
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
    let update = (group.source == Source::Terraform && next != current).then(|| {
        Command::UpdateAutoScalingGroup(
            GroupKeys { launch_template: Some(next.clone()), ..GroupKeys::default() }.into(),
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
