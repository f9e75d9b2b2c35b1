//! A scenario prepared for finding hazards: the changes that its actions make are applied, and each distribution of
//! times is reduced to one value.

use super::fix::entry;
use crate::*;

/// Outcomes rarer than this are ignored, so a distribution is represented by its 1st or 99th percentile.
pub(super) const RARE: f64 = 0.01;

/// The 99th percentile.
pub(super) fn p99(time: &Distribution) -> Span {
    rounded_quantile(time, 1.0 - RARE)
}

/// The 1st percentile.
pub(super) fn p1(time: &Distribution) -> Span {
    rounded_quantile(time, RARE)
}

/// What a fix allows for: the longest draw or, if the tail has no end, the 99th percentile.
pub(super) fn longest_or_p99(time: &Distribution) -> Span {
    time.longest().unwrap_or_else(|| p99(time))
}

fn rounded_quantile(time: &Distribution, share: f64) -> Span {
    let exact = time.quantile(share);
    let step = if exact < Span::SECOND * 10 { Span::from_millis(1) } else { Span::SECOND };
    if time.longest() == Some(exact) { exact } else { exact.round_to(step) }
}

/// The 99th percentile as text, marked `(p99)` if the time varies.
pub(super) fn describe_p99(time: &Distribution) -> String {
    if p1(time) == p99(time) { p99(time).to_string() } else { format!("{} (p99)", p99(time)) }
}

/// A hook, and the keys by which `--set` reaches it.
#[derive(Clone)]
pub(super) struct KeyedHook {
    pub hook: Hook,
    pub key: String,
    pub handler_key: String,
}

pub(super) struct Setup<'a> {
    pub scenario: &'a Scenario,
    pub rules: &'static ProviderRules,
    /// The group's settings at the start, and after each change.
    pub groups: Vec<Group>,
    /// The hooks as they stand at the first action that does not put or delete one.
    pub hooks: Vec<KeyedHook>,
    /// The actions that run, in time order, each with its position in the file.
    actions: Vec<(usize, &'a Command)>,
}

impl<'a> Setup<'a> {
    pub fn new(scenario: &'a Scenario) -> Self {
        let runs = |action: &Action| scenario.duration.is_none_or(|duration| action.at.elapsed() < duration);
        let mut actions: Vec<_> = scenario.actions.iter().enumerate().filter(|(_, action)| runs(action)).collect();
        actions.sort_by_key(|(_, action)| action.at);
        let actions: Vec<_> = actions.into_iter().map(|(index, action)| (index, &action.command)).collect();
        let hooks = hooks_in_force(scenario, &actions);
        Self { scenario, rules: scenario.provider.rules(), groups: scenario.groups(), hooks, actions }
    }

    pub fn commands(&self) -> impl Iterator<Item = &'a Command> {
        self.actions.iter().map(|(_, command)| *command)
    }

    pub fn hooks_on(&self, transition: Transition) -> impl Iterator<Item = &KeyedHook> {
        self.hooks.iter().filter(move |keyed| keyed.hook.transition == transition)
    }

    /// The workloads whose pieces can be lost.
    pub fn workloads(&self) -> impl Iterator<Item = &'a Workload> + use<'a> {
        self.scenario.workloads.iter().filter(|workload| workload.kind != WorkKind::Load)
    }

    /// Whether a process is suspended from start to end.
    pub fn suspends(&self, process: Process) -> bool {
        let covers = |listed: &[Process]| listed.is_empty() || listed.iter().any(|it| it.in_aws_terms() == process);
        let at_start = self.scenario.actions.iter().filter(|action| action.at == Time::ZERO).any(|action| {
            matches!(&action.command, Command::SuspendProcesses { scaling_processes } if covers(scaling_processes))
        });
        let resumed = self.commands().any(
            |command| matches!(command, Command::ResumeProcesses { scaling_processes } if covers(scaling_processes)),
        );
        (at_start || self.groups.iter().all(|group| group.suspends(process))) && !resumed
    }

    /// The markets that the group has instances in, or can launch in.
    pub fn markets(&self) -> Vec<Market> {
        let is_listed = |market| self.scenario.instances.iter().any(|it| it.market == market && !it.state.is_gone());
        let launches = |market| {
            self.groups.iter().any(|group| match market {
                Market::OnDemand => group.purchase_split() != Some((0, 0)),
                Market::Spot => group.launches_spot(),
            })
        };
        [Market::OnDemand, Market::Spot].into_iter().filter(|market| is_listed(*market) || launches(*market)).collect()
    }

    /// Whether no action changes this setting, so that a `--set` of the group's key holds to the end.
    pub fn never_changes<T: PartialEq>(&self, setting: fn(&Group) -> T) -> bool {
        self.groups.iter().all(|group| setting(group) == setting(&self.scenario.group))
    }

    /// The most capacity that one instance gives.
    pub fn max_weight(&self) -> u32 {
        let types = self.groups.iter().flat_map(Group::instance_types).filter_map(|it| it.weighted_capacity);
        types.chain(self.scenario.instances.iter().map(|it| it.weight)).fold(1, u32::max)
    }

    /// The most capacity that one action or scheduled action takes away.
    pub fn largest_scale_in(&self) -> u32 {
        let (mut group, mut largest) = (self.scenario.group.clone(), 0);
        for command in self.commands() {
            let before = group.desired_capacity;
            match command {
                Command::SetDesiredCapacity { desired_capacity, .. } => group.desired_capacity = *desired_capacity,
                Command::UpdateAutoScalingGroup(keys) => group = group.updated(keys),
                _ => {}
            }
            largest = largest.max(before.saturating_sub(group.desired_capacity));
        }
        let start = &self.scenario.group;
        let sizes = || self.scenario.scheduled_actions.iter().map(|it| start.updated(&it.keys()).desired_capacity);
        let most = sizes().fold(start.desired_capacity, u32::max);
        sizes().map(|size| most - size).fold(largest, u32::max)
    }

    /// How long a handler can take to hear of an instance.
    pub fn notification(&self, handler: &Handler) -> Span {
        p99(&self.scenario.timing.notification_for(handler.runs_on))
    }

    /// How long the balancer holds a leaving instance. One that stops draining when idle holds it only if it has
    /// `routed` work.
    pub fn deregistration(&self, routed: bool) -> Span {
        let holding = self.scenario.load_balancer.as_ref().filter(|balancer| routed || !balancer.ends_when_idle);
        holding.map_or(Span::ZERO, |balancer| balancer.deregistration_delay)
    }
}

fn hooks_in_force(scenario: &Scenario, actions: &[(usize, &Command)]) -> Vec<KeyedHook> {
    let place = |(index, hook): (usize, &Hook)| {
        let key = entry("lifecycle_hooks", hook.name.as_str(), index);
        KeyedHook { hook: hook.clone(), handler_key: format!("{key}.handler"), key }
    };
    let mut hooks: Vec<_> = scenario.lifecycle_hooks.iter().enumerate().map(place).collect();
    for (index, command) in actions {
        match command {
            Command::PutLifecycleHook(put) => {
                let old =
                    hooks.iter().position(|it| it.hook.name == put.lifecycle_hook_name).map(|at| hooks.remove(at));
                let hook = Hook::put(&put.keys(), old.as_ref().map(|old| &old.hook), scenario.provider);
                let key = format!("actions.{index}");
                let kept = old.filter(|_| put.handler.is_none()).map(|old| old.handler_key);
                let handler_key = kept.unwrap_or_else(|| format!("{key}.handler"));
                hooks.extend(hook.map(|hook| KeyedHook { hook, key, handler_key }));
            }
            Command::DeleteLifecycleHook { lifecycle_hook_name } => {
                hooks.retain(|keyed| keyed.hook.name != *lifecycle_hook_name);
            }
            _ => break,
        }
        hooks.truncate(scenario.provider.rules().most_hooks);
    }
    hooks
}
