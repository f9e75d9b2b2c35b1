//! What can happen in a scenario, so that a clean search lists only the gaps that are real.
//!
//! Each test errs toward "possible": to list something needlessly does less harm than to hide it.

use std::collections::{BTreeMap, BTreeSet};

use asgsim_engine::event::{Cause, EndedBy};
use asgsim_scenario::{
    Command, Completion, Group, Hook, HookResult, Moment, Name, Origin, Provider, Retention, Scenario, State,
    Transition, UpdateStack,
};
use serde::Serialize;

use super::{Coverage, actions};

/// What could have happened in a search, and never did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unreached {
    /// The states that no instance was ever in.
    pub states: Vec<State>,
    /// The causes for which no instance ever came or went.
    pub causes: Vec<Cause>,
    /// For each of the scenario's hooks, how its waits never ended.
    pub hooks: Vec<UnreachedEndings>,
    /// The actions that could be added, but were never possible at the moment that was drawn.
    pub actions: Vec<&'static str>,
    /// Those of them that never could, each with what it needs and the scenario lacks.
    pub needs: BTreeMap<&'static str, &'static str>,
    /// The actions that suit the scenario, but that the search was not allowed to add.
    pub excluded_actions: Vec<&'static str>,
}

/// How a hook's waits could have ended, and never did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct UnreachedEndings {
    /// The hook.
    pub hook: Name,
    /// What never ended one.
    pub by: Vec<EndedBy>,
    /// The results that none had. A cancelled wait has no result.
    pub results: Vec<HookResult>,
}

impl Coverage {
    /// What a search of this scenario never reached, leaving out what its settings and actions rule out.
    pub fn unreached(&self, scenario: &Scenario) -> Unreached {
        let added = self.actions.keys().copied().filter(|_| scenario.explore.max_actions > 0);
        let (reachability, rules) = (Reachability::new(scenario, added.clone()), scenario.provider.rules());
        let endings = |Hook { name, .. }: &Hook| {
            let ended = || self.endings.iter().filter(|(hook, ..)| hook == name);
            let had = |result| ended().any(|it| it.1 != EndedBy::Cancelled && it.2 == result);
            UnreachedEndings {
                hook: name.clone(),
                by: filtered(EndedBy::ALL, |by| reachability.can_end_by(name, by) && ended().all(|it| it.1 != by)),
                results: filtered(rules.results, |result| reachability.can_end_in(name, result) && !had(result)),
            }
        };
        let actions: Vec<_> = added.filter(|name| self.actions[name] == 0).collect();
        Unreached {
            states: filtered(rules.states, |state| reachability.can_reach(state) && !self.states.contains(&state)),
            causes: filtered(Cause::ALL, |cause| reachability.can_cause(cause) && !self.causes.contains(&cause)),
            hooks: scenario.lifecycle_hooks.iter().map(endings).collect(),
            needs: actions
                .iter()
                .filter_map(|name| Some((*name, actions::missing_requirement(scenario, name)?)))
                .collect(),
            actions,
            excluded_actions: actions::suitable(scenario).filter(|name| !self.actions.contains_key(name)).collect(),
        }
    }
}

fn filtered<T: Copy>(all: &[T], fits: impl Fn(T) -> bool) -> Vec<T> {
    all.iter().copied().filter(|it| fits(*it)).collect()
}

struct Reachability<'a> {
    scenario: &'a Scenario,
    /// The group and its hooks in every version that the scenario's own actions give them.
    groups: Vec<Group>,
    hooks: Vec<Hook>,
    added: BTreeSet<&'static str>,
}

impl<'a> Reachability<'a> {
    fn new(scenario: &'a Scenario, added: impl Iterator<Item = &'static str>) -> Self {
        let mut hooks = scenario.lifecycle_hooks.clone();
        for action in &scenario.actions {
            if let Command::PutLifecycleHook(put) = &action.command {
                let existing = hooks.iter().rfind(|hook| hook.name == put.lifecycle_hook_name);
                hooks.extend(Hook::put(&put.keys(), existing, scenario.provider));
            }
        }
        Self { scenario, groups: scenario.groups(), hooks, added: added.collect() }
    }

    fn is_scripted(&self, name: &str) -> bool {
        self.scenario.actions.iter().any(|action| action.command.name() == name)
    }

    fn can_call(&self, name: &str) -> bool {
        self.added.contains(name) || self.is_scripted(name)
    }

    /// Whether a call on a wait can reach this version of a hook.
    fn can_call_on(&self, hook: &Hook, name: &str) -> bool {
        self.is_scripted(name) || (self.added.contains(name) && actions::may_answer(self.scenario, hook))
    }

    fn has_hook_on(&self, transition: Transition) -> bool {
        self.hooks.iter().any(|hook| hook.transition == transition)
    }

    fn in_any_version(&self, test: impl Fn(&Group) -> bool) -> bool {
        self.groups.iter().any(test)
    }

    fn starts_in(&self, state: State) -> bool {
        self.scenario.instances.iter().any(|instance| instance.state == state)
    }

    fn versions_of(&self, name: &Name) -> impl Iterator<Item = &Hook> {
        self.hooks.iter().filter(move |hook| hook.name == *name)
    }

    fn can_reach(&self, state: State) -> bool {
        use State::*;
        let is_alibaba = self.scenario.provider == Provider::Alibaba;
        let retains = |group: &Group| {
            group.instance_lifecycle_policy.retention_triggers.terminate_hook_abandon == Retention::Retain
        };
        self.starts_in(state)
            || match state {
                PendingWait => self.has_hook_on(Transition::Launching),
                PendingProceed => self.can_reach(PendingWait),
                TerminatingWait | RemovingWait => self.has_hook_on(Transition::Terminating),
                TerminatingProceed => self.can_reach(TerminatingWait),
                TerminatingRetained => self.can_reach(TerminatingProceed) && self.in_any_version(retains),
                EnteringStandby => self.can_call("enter-standby"),
                Standby => self.can_reach(EnteringStandby),
                Detaching => self.can_call("detach-instances"),
                Detached => self.can_reach(Detaching) || (is_alibaba && self.has_borrowed()),
                Protected => {
                    self.can_call("set-instance-protection")
                        || self.scenario.instances.iter().any(|instance| instance.protected)
                        || self.scenario.workloads.iter().any(|workload| workload.worker.protects_while_busy)
                }
                Stopped => {
                    self.in_any_version(|group| group.scaling_policy.recycles()) || self.is_scripted("remove-instances")
                }
                WarmedStopped | WarmedRunning | WarmedHibernated => self.pools_as(state),
                WarmedPendingProceed => self.can_reach(WarmedPendingWait),
                WarmedTerminatingProceed => self.can_reach(WarmedTerminatingWait),
                WarmedTerminatingRetained => self.can_reach(WarmedTerminatingProceed) && self.in_any_version(retains),
                Returning | ReturningWait | ReturningProceed | ReturningRetained => {
                    self.in_any_version(Group::reuses_on_scale_in) && self.can_reach(state.without_pool())
                }
                WarmedPendingWait => self.has_pool() && self.has_hook_on(Transition::Launching),
                WarmedTerminatingWait => self.has_pool() && self.has_hook_on(Transition::Terminating),
                WarmedPending | WarmedTerminating | WarmedTerminated => self.has_pool(),
                _ => true,
            }
    }

    fn has_pool(&self) -> bool {
        self.in_any_version(|group| group.warm_pool_configuration.is_some())
            || self.scenario.instances.iter().any(|instance| instance.state.is_pooled())
    }

    /// Whether an instance can arrive in the warm pool in this state. One that is listed without a pool is stopped.
    fn pools_as(&self, state: State) -> bool {
        let state_in = |group: &Group| group.warm_pool_configuration.as_ref().map(|it| it.pool_state.lifecycle_state());
        self.has_pool() && self.in_any_version(|group| state_in(group).unwrap_or(State::WarmedStopped) == state)
    }

    /// Whether an instance can have been added by hand.
    fn has_borrowed(&self) -> bool {
        let listed = self.scenario.instances.iter().any(|it| it.origin == Origin::Attached);
        listed || self.is_scripted("attach-instances")
    }

    fn can_cause(&self, cause: Cause) -> bool {
        const BY_NAME: [&str; 6] = [
            "terminate-instance-in-auto-scaling-group",
            "remove-instances",
            "detach-instances",
            "enter-standby",
            "exit-standby",
            "update-nodegroup-version",
        ];
        match cause {
            Cause::Other => false,
            Cause::Attached => {
                self.is_scripted("attach-instances")
                    || (self.can_call("attach-instances") && self.can_reach(State::Detached))
            }
            Cause::User => {
                let is_autoscaled = self.scenario.kubernetes.as_ref().is_some_and(|it| it.cluster_autoscaler.is_some());
                BY_NAME.iter().any(|name| self.can_call(name)) || is_autoscaled || self.scenario.has_workers_that_quit()
            }
            // A machine that was kept for reuse, or in the pool, and cannot start again is released for the same cause.
            Cause::LaunchAbandoned => {
                self.can_reach(State::PendingWait) || self.can_reach(State::Stopped) || self.has_pool()
            }
            Cause::StackUpdate => self.can_call("update-stack"),
            Cause::WarmPool => self.has_pool(),
            Cause::ZoneRebalance => {
                let listed = self.scenario.instances.iter().map(|instance| &instance.zone);
                let zones: BTreeSet<_> =
                    self.groups.iter().flat_map(|it| &it.availability_zones).chain(listed).collect();
                let is_asked =
                    self.in_any_version(|group| group.auto_rebalance) || self.can_call("rebalance-instances");
                zones.len() > 1 && (self.scenario.provider == Provider::Aws || is_asked)
            }
            Cause::InstanceRefresh => self.can_call("start-instance-refresh"),
            Cause::MaxLifetime => self.in_any_version(|group| !group.max_instance_lifetime.is_zero()),
            Cause::CapacityRebalance => {
                self.in_any_version(|group| group.capacity_rebalance || group.spot_instance_remedy)
            }
            Cause::GroupDeleted => self.can_call("delete-auto-scaling-group"),
            _ => true,
        }
    }

    fn is_completed_by_orchestrator(&self, hook: &Hook) -> bool {
        self.scenario.orchestrator().is_some_and(|it| it.completes(hook))
    }

    fn gets_heartbeats_from_orchestrator(&self, hook: &Hook) -> bool {
        let serving = self.scenario.kubernetes.as_ref().filter(|it| it.termination_handler_completes(hook));
        serving.and_then(|it| it.node_termination_handler.as_ref()?.heartbeat_interval.0).is_some()
            || self.scenario.ecs.as_ref().is_some_and(|ecs| ecs.completes(hook))
    }

    fn can_end_by(&self, name: &Name, by: EndedBy) -> bool {
        self.versions_of(name).any(|hook| match by {
            EndedBy::Handler => completes(hook).is_some() || self.is_completed_by_orchestrator(hook),
            EndedBy::Action => {
                self.can_call_on(hook, "complete-lifecycle-action") || self.can_call("delete-lifecycle-hook")
            }
            EndedBy::HeartbeatTimeout => true,
            EndedBy::GlobalTimeout => {
                hook.handler.as_ref().is_some_and(|handler| handler.heartbeat_every.is_some())
                    || self.gets_heartbeats_from_orchestrator(hook)
                    || self.can_call_on(hook, "record-lifecycle-action-heartbeat")
            }
            EndedBy::Cancelled => {
                hook.transition == Transition::Launching
                    || self.hooks.iter().any(|other| other.name != *name && other.transition == hook.transition)
                    || self.can_call("delete-auto-scaling-group")
                    || self.scenario.stack_updates().any(UpdateStack::deletes_by_force)
            }
            _ => true,
        })
    }

    fn can_end_in(&self, name: &Name, result: HookResult) -> bool {
        self.versions_of(name).any(|hook| {
            let is_any = self.can_call_on(hook, "complete-lifecycle-action") || self.can_call("delete-lifecycle-hook");
            let by_orchestrator = result == HookResult::Continue && self.is_completed_by_orchestrator(hook);
            is_any || by_orchestrator || hook.default_result == result || completes(hook) == Some(result)
        })
    }
}

/// The result that a hook's handler gives, if it ever gives one.
fn completes(hook: &Hook) -> Option<HookResult> {
    let handler = hook.handler.as_ref()?;
    let is_never = |is_warm_start| *handler.completion(is_warm_start) == Completion::When(Moment::Never);
    let never = is_never(false) && is_never(true) && handler.only_market.is_none();
    (!never).then_some(handler.result)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn all_that_a_run_reaches_counts_as_reachable(file in crate::strategy::scenario()) {
            let (scenario, mut events, mut reached) = (file.check().unwrap(), Vec::new(), Coverage::default());
            asgsim_engine::run(&scenario, &mut events)?;
            events.iter().for_each(|event| reached.add_event(event));
            let reachability = Reachability::new(&scenario, std::iter::empty());
            prop_assert_eq!(reached.states.iter().find(|state| !reachability.can_reach(**state)), None);
            prop_assert_eq!(reached.causes.iter().find(|cause| !reachability.can_cause(**cause)), None);
            for (hook, by, result) in &reached.endings {
                let is_reachable = reachability.can_end_by(hook, *by) && (*by == EndedBy::Cancelled || reachability.can_end_in(hook, *result));
                prop_assert!(is_reachable, "{hook} was ended by {by} in {result}");
            }
        }
    }
}
