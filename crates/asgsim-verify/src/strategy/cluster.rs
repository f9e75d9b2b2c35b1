//! Giving a scenario either kind of cluster, and having some of its handlers, work and actions use that.

use asgsim_scenario::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

pub(super) const APPS: [&str; 3] = ["api", "db", "cache"];

/// `files` have their cluster already. A handler that is made to drain waits for one of the `moments`.
pub(super) fn in_use(
    files: impl Strategy<Value = ScenarioFile> + 'static,
    command: BoxedStrategy<Command>,
    moments: &'static [Moment],
) -> BoxedStrategy<ScenarioFile> {
    let drains = proptest::array::uniform3(proptest::option::of(proptest::sample::select(moments)));
    let add = |(mut file, commands, drains, serves): (ScenarioFile, Vec<(Index, _)>, [Option<_>; 3], [bool; 3])| {
        let terminating =
            file.lifecycle_hooks.iter_mut().filter(|hook| hook.transition == Some(Transition::Terminating));
        for (hook, moment) in terminating.zip(drains) {
            if let (Some(handler), Some(moment)) = (&mut hook.handler, moment) {
                handler.completes_after = Completion::When(moment);
            }
        }
        let apps: Vec<_> = file.apps().map(|app| app.name().clone()).collect();
        for ((workload, app), _) in file.workloads.iter_mut().zip(apps).zip(serves).filter(|(_, serves)| *serves) {
            (workload.served_by, workload.worker) = (Some(app), None);
        }
        // Each falls on the instant of another action, or on the start, so that the run's quiet end stays quiet.
        for (place, command) in commands {
            let place = place.index(file.actions.len() + 1);
            let at = place.checked_sub(1).map_or(Time::ZERO, |before| file.actions[before].at);
            if suits(&command, &file) {
                file.actions.insert(place, Action::new(at, command));
            }
        }
        file
    };
    (files, vec((any::<Index>(), command), 0..=6), drains, any::<[bool; 3]>()).prop_map(add).boxed()
}

fn suits(command: &Command, file: &ScenarioFile) -> bool {
    match command {
        Command::Scale { app, .. } | Command::UpdateService { service: app, .. } => {
            file.apps().any(|it| it.name() == app && it.kind().is_scalable())
        }
        Command::UpdateNodegroupVersion { .. } => {
            file.kubernetes.as_ref().is_some_and(|it| it.managed_node_group.is_some())
        }
        _ => true,
    }
}

/// Neither a managed node group nor managed scaling can have them.
pub(super) fn has_weights(file: &ScenarioFile) -> bool {
    let listed = file.group.mixed_instances_policy.iter().flatten().flat_map(|it| &it.launch_template);
    let lists = listed.map(|it| &it.overrides).chain([&file.group.launch_template_overrides]);
    lists.flatten().flatten().any(|it| it.weighted_capacity.is_some())
}
