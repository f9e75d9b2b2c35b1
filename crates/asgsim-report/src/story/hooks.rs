//! Who completes each of a scenario's hooks.

use std::collections::BTreeSet;

use asgsim_scenario::{Command, Handler, Hook, Moment, Name, Scenario};

/// The names of the hooks of each kind, at any time in the run.
#[derive(Debug)]
pub(super) struct HookKinds {
    /// Those that have a modelled handler.
    pub handled: BTreeSet<Name>,
    /// Those whose handler waits only until no ECS task is RUNNING.
    pub hasty: BTreeSet<Name>,
    /// Those that the orchestrator or one of its controllers completes, once it has drained the instance.
    pub served: BTreeSet<Name>,
    pub is_ecs: bool,
}

impl HookKinds {
    pub fn new(scenario: &Scenario) -> Self {
        let puts = || {
            scenario.actions.iter().filter_map(|action| match &action.command {
                Command::PutLifecycleHook(put) => Some(put),
                _ => None,
            })
        };
        let with_handler = |fits: fn(&Handler) -> bool| {
            let listed = scenario.lifecycle_hooks.iter().filter(|hook| hook.handler.as_ref().is_some_and(fits));
            let put = puts().filter(|put| put.handler.as_ref().is_some_and(fits));
            listed.map(|hook| &hook.name).chain(put.map(|put| &put.lifecycle_hook_name)).cloned().collect()
        };
        let put = puts().filter_map(|put| {
            let existing = scenario.lifecycle_hooks.iter().find(|hook| hook.name == put.lifecycle_hook_name);
            Hook::put(&put.keys(), existing, scenario.provider)
        });
        let is_served = |hook: &Hook| scenario.orchestrator().is_some_and(|it| it.completes(hook));
        Self {
            handled: with_handler(|_| true),
            hasty: with_handler(|handler| handler.drains_until() == Some(Moment::NoRunningTasks)),
            served: scenario.lifecycle_hooks.iter().cloned().chain(put).filter(is_served).map(|it| it.name).collect(),
            is_ecs: scenario.ecs.is_some(),
        }
    }

    /// Whether this is the hook of ECS's managed draining.
    pub fn is_managed(&self, hook: &Name) -> bool {
        self.is_ecs && self.served.contains(hook)
    }
}
